//! One pass over a program's tokens that follows names bound to paths, and collects the calls made on them.
//!
//! Control flow is ignored: every call counts, and a name has the value last assigned to it.

use std::collections::{BTreeMap, BTreeSet};

use super::databases;
use super::library::{self, Surroundings};
use super::object::{Object, join_or_restart};
use crate::limits::{self, Limit};
use crate::replay::programs::Op;
use crate::replay::programs::interpreters::Language;
use crate::replay::programs::lexer::{self, Token};

pub(super) struct Evaluator<'a> {
    pub rest: &'a [Token<'a>],
    pub language: Language,
    pub surroundings: &'a Surroundings<'a>,
    pub names: BTreeMap<String, Object>,
    /// The names assigned since the last branch began.
    pub assigned_in_branch: BTreeSet<&'a str>,
    pub ops: Vec<Op>,
    pub depth: usize,
    /// What the values that were made take in memory.
    pub bytes: usize,
    pub exceeded: Option<Limit>,
}

/// What `code` does, and the limit that kept part of it from being read.
pub fn plan(language: Language, code: &str, surroundings: &Surroundings<'_>) -> (Vec<Op>, Option<Limit>) {
    let tokens = lexer::tokens(code, language);
    let mut evaluator = Evaluator {
        rest: &tokens,
        language,
        surroundings,
        names: BTreeMap::new(),
        assigned_in_branch: BTreeSet::new(),
        ops: Vec::new(),
        depth: 0,
        bytes: 0,
        exceeded: (tokens.len() >= lexer::MOST_TOKENS).then_some(Limit::SyntaxNodes),
    };
    evaluator.ops = databases::wipes(code, &tokens);
    while !evaluator.rest.is_empty() && evaluator.ops.len() < limits::EFFECTS {
        evaluator.statement();
    }
    let exceeded = evaluator.exceeded.or((!evaluator.rest.is_empty()).then_some(Limit::Effects));
    (evaluator.ops, exceeded)
}

impl<'a> Evaluator<'a> {
    pub(super) fn eat(&mut self, symbol: char) -> bool {
        self.rest.first() == Some(&Token::Symbol(symbol)) && self.rest.split_off_first().is_some()
    }

    /// Reads an import, a binding, a loop header or an expression, and always makes progress.
    pub(super) fn statement(&mut self) {
        use Token::{Name, Symbol};
        match self.rest {
            [Name("from"), Name(module), Name("import"), rest @ ..] => {
                self.rest = rest;
                while let [Name(name), rest @ ..] = self.rest {
                    self.rest = rest;
                    self.bind_import(name, format!("{module}.{name}"));
                    self.eat(',');
                }
            }
            [Name(module), Name("as"), ..] => {
                self.rest = &self.rest[1..];
                self.bind_import(module, (*module).to_owned());
            }
            [Name("for"), Name(name), Name("in"), rest @ ..]
            | [Name("for"), Symbol('('), Name(_), Name(name), Name("of"), rest @ ..] => {
                self.rest = rest;
                let each = match self.expression() {
                    Object::List(items) if !items.is_empty() => Object::Path(items.concat()),
                    _ => Object::Unknown,
                };
                self.names.insert((*name).to_owned(), each);
            }
            [Name("def" | "function"), Name(_), Symbol('('), rest @ ..] => {
                let parameters = rest.iter().take_while(|token| **token != Symbol(')'));
                for token in parameters.clone() {
                    if let Name(name) = token {
                        self.names.remove(*name);
                    }
                }
                self.rest = &rest[parameters.count()..];
            }
            [Name("if" | "elif" | "else" | "except" | "catch"), rest @ ..] => {
                self.rest = rest.strip_prefix(&[Symbol(':')]).unwrap_or(rest);
                self.assigned_in_branch.clear();
            }
            [Name(name), Symbol('='), rest @ ..]
            | [Name(name), Symbol(':'), Name("str" | "Path" | "string" | "Final"), Symbol('='), rest @ ..]
                if !matches!(rest.first(), Some(Symbol('=' | '>'))) =>
            {
                self.rest = rest;
                let value = self.expression();
                self.assign(name, value);
            }
            [Name(first), Symbol(','), Name(second), Symbol('='), rest @ ..] => {
                self.rest = rest;
                let values = [self.expression(), if self.eat(',') { self.expression() } else { Object::Unknown }];
                [first, second].into_iter().zip(values).for_each(|(name, value)| self.assign(name, value));
            }
            [Name(name), Symbol(operator @ ('+' | '/')), Symbol('='), rest @ ..] => {
                self.rest = rest;
                let (old, added) = (self.names.remove(*name).unwrap_or(Object::Unknown), self.expression());
                self.assign(
                    name,
                    old.combine(&added, |a, b| if *operator == '+' { [a, b].concat() } else { join_or_restart(a, b) }),
                );
            }
            [Symbol('{'), rest @ ..] => {
                self.rest = rest;
                self.destructure();
            }
            [Name(_) | Token::Text(_) | Token::Template(_) | Token::Command(_) | Symbol('(' | '['), ..] => {
                let before = self.rest.len();
                let value = self.expression();
                self.rest = &self.rest[usize::from(self.rest.len() == before)..];
                // `with … as name`
                if let [Name("as"), Name(name), rest @ ..] = self.rest
                    && (value.strings().is_some() || matches!(value, Object::Database(_)))
                {
                    self.rest = rest;
                    self.assign(name, value);
                }
            }
            _ => self.rest = &self.rest[1..],
        }
    }

    /// Reads the rest of `{ exec, rmSync: remove } = require("…")` or `{ rm as remove } from "…"`, if that is next.
    fn destructure(&mut self) {
        use Token::{End, Name, Symbol};
        let length = self.rest.iter().take_while(|token| matches!(token, Name(_) | Symbol(',' | ':') | End)).count();
        let (members, after) = self.rest.split_at(length);
        let owner = match after {
            [Symbol('}'), Name("from"), Token::Text(name), rest @ ..] => {
                self.rest = rest;
                library::module(name)
            }
            [Symbol('}'), Symbol('='), rest @ ..] => {
                self.rest = rest;
                self.expression()
            }
            _ => return,
        };
        let owner = if matches!(owner, Object::Named(_)) { owner } else { Object::Named(String::new()) };
        for member in members.split(|token| *token == Symbol(',')) {
            let mut names = member.iter().filter_map(|token| if let Name(name) = token { Some(*name) } else { None });
            let Some(name) = names.next() else { continue };
            let alias = names.next_back().unwrap_or(name);
            // Scopes aren't followed, so a path that the name holds elsewhere stays.
            if self.names.get(alias).and_then(Object::strings).is_none() {
                self.names.insert(alias.to_owned(), self.member(owner.clone(), name));
            }
        }
    }

    /// A value from before an `if` or `else` may still hold after it.
    fn assign(&mut self, name: &'a str, mut value: Object) {
        let is_first_in_branch = self.assigned_in_branch.insert(name);
        if is_first_in_branch
            && let Some(old) = self.names.get(name).and_then(Object::strings)
            && let Object::Text(strings) | Object::Path(strings) = &mut value
        {
            strings.extend(old.iter().take(limits::WAYS).cloned());
        }
        self.names.insert(name.to_owned(), value);
    }

    fn bind_import(&mut self, mut name: &'a str, dotted: String) {
        if let [Token::Name("as"), Token::Name(alias), rest @ ..] = self.rest {
            (name, self.rest) = (alias, rest);
        }
        self.names.insert(name.to_owned(), Object::Named(dotted));
    }
}
