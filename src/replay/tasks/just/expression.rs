//! The values of a justfile's expressions.

use super::Just;
use super::justfile::Token::{self, Command, Name, Symbol, Text};
use super::justfile::statement;
use crate::replay::tasks::runner::DEPTH;
use crate::system::path::{basename, below, dirname};
use crate::value::text;

fn eat(tokens: &mut &[Token], symbol: char) -> bool {
    tokens.first() == Some(&Symbol(symbol)) && tokens.split_off_first().is_some()
}

impl Just<'_, '_, '_> {
    /// `text` with each `{{…}}` filled in.
    pub(super) fn interpolated(&mut self, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("{{") {
            filled.push_str(before);
            let (value, rest) = match after.strip_prefix("{{") {
                Some(rest) => ("{{".to_owned(), rest),
                None => {
                    let (code, rest) = after.split_once("}}").unwrap_or((after, ""));
                    (self.expression(&mut &statement(code).0[..]), rest)
                }
            };
            filled = self.runner.bounded(filled + &value);
            text = rest;
        }
        filled + text
    }

    pub(super) fn expression(&mut self, tokens: &mut &[Token]) -> String {
        let mut value = if tokens.first() == Some(&Symbol('/')) { String::new() } else { self.term(tokens) };
        loop {
            value = match tokens {
                [Symbol(operator @ ('+' | '/')), rest @ ..] => {
                    *tokens = rest;
                    [value, if *operator == '/' { "/" } else { "" }.to_owned(), self.term(tokens)].concat()
                }
                [Symbol('|'), Symbol('|'), rest @ ..] => {
                    *tokens = rest;
                    let default = self.term(tokens);
                    self.runner.or_default(value, default)
                }
                _ => return value,
            };
            value = self.runner.bounded(value);
        }
    }

    pub(super) fn term(&mut self, tokens: &mut &[Token]) -> String {
        let Some(first) = tokens.split_off_first().filter(|_| self.depth < DEPTH) else {
            return self.runner.unknown("a deep expression");
        };
        self.depth += 1;
        let value = match (first, *tokens) {
            (Text(text), _) => text.clone(),
            (Name(prefix), [Text(text), rest @ ..]) if prefix == "f" || prefix == "x" => {
                *tokens = rest;
                self.interpolated(&text.replacen('~', &self.home, usize::from(prefix == "x")))
            }
            (Command(line), _) => self.runner.printed(&self.site, line),
            (Name(word), _) if word == "if" => self.conditional(tokens),
            (Name(function), [Symbol('('), rest @ ..]) => {
                *tokens = rest;
                let mut arguments = Vec::new();
                while !tokens.is_empty() && !eat(tokens, ')') {
                    arguments.push(self.expression(tokens));
                    eat(tokens, ',');
                }
                self.call(function, &arguments)
            }
            (Name(name), _) => self.variable(name),
            (Symbol('(' | '{'), _) => {
                let value = self.expression(tokens);
                tokens.split_off_first();
                value
            }
            (Symbol(symbol), _) => self.runner.unknown(&symbol.to_string()),
        };
        self.depth -= 1;
        value
    }

    /// What follows `if`.
    fn conditional(&mut self, tokens: &mut &[Token]) -> String {
        let left = self.expression(tokens);
        let operator = tokens.split_off(..2).unwrap_or_default();
        let right = self.expression(tokens);
        let yes = self.term(tokens);
        tokens.split_off_first();
        let no = self.term(tokens);
        match operator {
            [Symbol(sign), Symbol('=')] if text::is_known(&left) && text::is_known(&right) => {
                if (left == right) == (*sign == '=') { yes } else { no }
            }
            _ => self.runner.any_of([yes, no]),
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> String {
        if let Some(known) = self.parameters.get(name).or_else(|| self.values.get(name)) {
            return known.clone();
        }
        let Some(tokens) = self.justfile.variables.get(name) else { return self.runner.unknown(name) };
        let parameters = std::mem::take(&mut self.parameters);
        let value = self.expression(&mut &tokens[..]);
        self.parameters = parameters;
        self.values.entry(name.to_owned()).or_insert(value).clone()
    }

    fn call(&mut self, function: &str, arguments: &[String]) -> String {
        match (function.replace("_directory", "_dir").as_str(), arguments) {
            ("env" | "env_var", [name]) => self.runner.variable(name),
            ("env" | "env_var_or_default", [name, default]) => {
                let value = self.runner.variable(name);
                self.runner.or_default(value, default.clone())
            }
            ("justfile" | "source_file", []) => self.file.as_str().to_owned(),
            ("justfile_dir" | "source_dir", []) => dirname(self.file.as_str()).to_owned(),
            ("invocation_dir" | "invocation_dir_native", []) => {
                self.runner.machine.cwd(&mut self.runner.world).to_string()
            }
            ("home_dir", []) => self.home.clone(),
            ("just_executable", []) => "just".to_owned(),
            ("join", [first, rest @ ..]) => {
                rest.iter().fold(
                    first.clone(),
                    |path, name| if name.starts_with('/') { name.clone() } else { below(&path, name) },
                )
            }
            ("absolute_path" | "canonicalize", [path]) if !path.starts_with('/') => below(&self.site.directory, path),
            ("absolute_path" | "canonicalize" | "clean" | "trim", [text]) => text.trim().to_owned(),
            ("parent_dir", [path]) => dirname(path).to_owned(),
            ("file_name", [path]) => basename(path).to_owned(),
            ("quote", [text]) => format!("'{}'", text.replace('\'', r"'\''")),
            ("shell", [line]) => self.runner.printed(&self.site, line),
            _ => self.runner.unknown(function),
        }
    }
}
