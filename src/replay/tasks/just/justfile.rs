//! The syntax of a justfile.

use std::collections::BTreeMap;

use crate::value::escape::{Escapes, unescape};

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Name(String),
    Text(String),
    /// In backticks.
    Command(String),
    Symbol(char),
}

use Token::{Command, Name, Symbol, Text};

#[derive(Default)]
pub(super) struct Justfile {
    /// Each with the tokens of its value.
    pub variables: BTreeMap<String, Vec<Token>>,
    pub settings: BTreeMap<String, Vec<Token>>,
    pub exported: Vec<String>,
    pub aliases: BTreeMap<String, String>,
    pub recipes: Vec<Recipe>,
    pub imports: Vec<String>,
    /// Each with its path, if that is given.
    pub modules: BTreeMap<String, Option<String>>,
}

pub(super) struct Recipe {
    pub name: String,
    /// The tokens of its attributes, its parameters, and the recipes that run before and after it.
    pub attributes: Vec<Token>,
    pub parameters: Vec<Token>,
    pub dependencies: Vec<Token>,
    pub body: String,
}

const QUOTES: [&str; 6] = ["'''", "\"\"\"", "```", "'", "\"", "`"];

/// The tokens of the statement at the start of `text`, which goes on past a line end inside brackets, and the rest.
pub(super) fn statement(mut text: &str) -> (Vec<Token>, &str) {
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    while let Some(c) = text.chars().next().filter(|c| *c != '\n' || depth > 0) {
        let name = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len());
        text = if let Some(quote) = QUOTES.iter().find(|quote| text.starts_with(**quote)) {
            let inside = &text[quote.len()..];
            let is_end = |(at, _): &(usize, &str)| {
                !quote.starts_with('"') || !inside[..*at].ends_with('\\') || inside[..*at].ends_with("\\\\")
            };
            let end = inside.match_indices(quote).find(is_end).map_or(inside.len(), |(at, _)| at);
            tokens.push(match c {
                '`' => Command(inside[..end].to_owned()),
                '"' => Text(unescape(&inside[..end], Escapes::Format)),
                _ => Text(inside[..end].to_owned()),
            });
            inside.get(end + quote.len()..).unwrap_or("")
        } else if c == '#' {
            &text[text.find('\n').unwrap_or(text.len())..]
        } else if name > 0 {
            tokens.push(Name(text[..name].to_owned()));
            &text[name..]
        } else {
            depth = (depth + usize::from("([{".contains(c))).saturating_sub(usize::from(")]}".contains(c)));
            tokens.extend((!c.is_whitespace() && c != '\\').then_some(Symbol(c)));
            text.strip_prefix("\\\n").unwrap_or(&text[c.len_utf8()..])
        };
    }
    (tokens, text.strip_prefix('\n').unwrap_or(text))
}

impl Justfile {
    pub fn read(&mut self, mut text: &str) {
        let mut attributes = Vec::new();
        while !text.is_empty() {
            let (tokens, rest) = statement(text);
            text = rest;
            match &tokens[..] {
                [] => {}
                [Symbol('['), ..] => attributes.extend(tokens),
                [Name(word), rest @ ..] if self.declare(word, rest) => attributes.clear(),
                [Symbol('@'), Name(name), rest @ ..] | [Name(name), rest @ ..] => {
                    let lines = text.split_inclusive('\n').take_while(|line| line.starts_with([' ', '\t', '\n']));
                    let (body, after) = text.split_at(lines.map(str::len).sum());
                    let colon = rest.iter().position(|token| *token == Symbol(':')).unwrap_or(rest.len());
                    self.recipes.push(Recipe {
                        name: name.clone(),
                        attributes: std::mem::take(&mut attributes),
                        parameters: rest[..colon].to_vec(),
                        dependencies: rest.get(colon + 1..).unwrap_or_default().to_vec(),
                        body: unindented(body),
                    });
                    text = after;
                }
                _ => {}
            }
        }
    }

    /// Whether the statement is anything but a recipe's header.
    fn declare(&mut self, word: &str, rest: &[Token]) -> bool {
        match (word, rest.strip_prefix(&[Symbol('?')]).unwrap_or(rest)) {
            (_, [Symbol(':'), Symbol('='), value @ ..]) => drop(self.variables.insert(word.to_owned(), value.to_vec())),
            ("export", [Name(name), Symbol(':'), Symbol('='), value @ ..]) => {
                self.exported.push(name.clone());
                self.variables.insert(name.clone(), value.to_vec());
            }
            ("alias", [Name(name), Symbol(':'), Symbol('='), Name(recipe)]) => {
                drop(self.aliases.insert(name.clone(), recipe.clone()))
            }
            ("set", [Name(name), Symbol(':'), Symbol('='), value @ ..]) => {
                drop(self.settings.insert(name.clone(), value.to_vec()))
            }
            ("set", [Name(name)]) => drop(self.settings.insert(name.clone(), Vec::new())),
            ("import", [Text(path)]) => self.imports.push(path.clone()),
            ("mod", [Name(name)]) => drop(self.modules.insert(name.clone(), None)),
            ("mod", [Name(name), Text(path)]) => drop(self.modules.insert(name.clone(), Some(path.clone()))),
            _ => return !rest.contains(&Symbol(':')),
        }
        true
    }

    pub fn is_set(&self, setting: &str) -> bool {
        self.settings.get(setting).is_some_and(|value| value[..] != [Name("false".to_owned())])
    }
}

impl Recipe {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|token| matches!(token, Name(name) if name == attribute))
    }
}

fn unindented(body: &str) -> String {
    let first = body.lines().find(|line| !line.trim().is_empty()).unwrap_or("");
    let indent = &first[..first.len() - first.trim_start().len()];
    body.trim().lines().flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect()
}
