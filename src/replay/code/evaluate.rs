//! One pass over a program's tokens that follows names bound to paths, and collects the calls made on them.
//!
//! Control flow is ignored: every call counts, and a name has the value last assigned to it.

use std::collections::{BTreeMap, BTreeSet};

use super::library::{self, Surroundings};
use super::object::{Argument, Object, join_or_restart};
use super::{calls, databases};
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
    assigned_in_branch: BTreeSet<&'a str>,
    pub ops: Vec<Op>,
    depth: usize,
    /// What the values that were made take in memory.
    bytes: usize,
    exceeded: Option<Limit>,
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
    fn eat(&mut self, symbol: char) -> bool {
        self.rest.first() == Some(&Token::Symbol(symbol)) && self.rest.split_off_first().is_some()
    }

    /// Reads an import, a binding, a loop header or an expression, and always makes progress.
    fn statement(&mut self) {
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

    /// Counts `value` against the budget, and ends the pass once that is spent.
    fn charge(&mut self, value: &Object) {
        self.bytes += value.bytes();
        if self.bytes > limits::EXPANDED_BYTES {
            (self.rest, self.exceeded) = (&[], Some(Limit::Expansion));
        }
    }

    /// A value from before an `if` or `else` may still hold after it.
    fn assign(&mut self, name: &'a str, mut value: Object) {
        if let (true, Some(old), Object::Text(strings) | Object::Path(strings)) =
            (self.assigned_in_branch.insert(name), self.names.get(name).and_then(Object::strings), &mut value)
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

    fn expression(&mut self) -> Object {
        if self.depth > limits::NESTING {
            return Object::Unknown;
        }
        self.depth += 1;
        if self.depth > limits::NESTING {
            self.exceeded = Some(Limit::Nesting);
        }
        let mut value = self.operand();
        loop {
            if self.eat('+') {
                value = value.combine(&self.operand(), |a, b| [a, b].concat());
            } else if self.eat('/') {
                value = value.combine(&self.operand(), join_or_restart);
            } else if self.eat('%') {
                value = value.combine(&self.operand(), |format, part| format.replacen("%s", part, 1));
            } else {
                self.depth -= 1;
                let changed = matches!(self.rest.first(), Some(Token::Symbol('*' | '?') | Token::Name("if")));
                return if changed { Object::Unknown } else { value };
            }
            self.charge(&value);
        }
    }

    fn operand(&mut self) -> Object {
        let is_script = matches!(self.language, Language::Perl | Language::Ruby);
        let mut value = match self.rest {
            // A call without brackets.
            [Token::Name(name @ "system"), Token::Symbol('!'), Token::Symbol('('), rest @ ..]
            | [Token::Name(name @ "system"), Token::Symbol('!'), rest @ ..]
            | [Token::Name(name @ ("system" | "sh" | "exec" | "spawn")), rest @ ..]
                if is_script && matches!(rest.first(), Some(Token::Text(_) | Token::Template(_))) =>
            {
                self.rest = rest;
                let mut words = vec![self.expression()];
                while self.eat(',') {
                    words.push(self.expression());
                }
                return self.run_words(name, words);
            }
            [Token::Name("puts"), rest @ ..] if is_script && rest.first() != Some(&Token::Symbol('(')) => {
                self.rest = rest;
                let printed = self.expression();
                self.ops.extend(self.secrets_in(&printed).map(Op::Print));
                return Object::Unknown;
            }
            [Token::Command(line), rest @ ..] => {
                self.rest = rest;
                let line = self.interpolate(line);
                self.run_words("system", vec![line])
            }
            [Token::Name(tag), Token::Template(template), rest @ ..] if self.language == Language::JavaScript => {
                self.rest = rest;
                let tagged = self.names.get(*tag).cloned().unwrap_or(Object::Unknown);
                self.tagged(&tagged, tag, template)
            }
            [Token::Name("await"), Token::Name(_), Token::Template(_), ..] => {
                self.rest = &self.rest[1..];
                return self.operand();
            }
            [Token::Name("await" | "new"), Token::Name(name), rest @ ..] | [Token::Name(name), rest @ ..] => {
                self.rest = rest;
                self.names.get(*name).cloned().unwrap_or_else(|| self.member(Object::Named(String::new()), name))
            }
            [Token::Text(string), rest @ ..] => {
                self.rest = rest;
                Object::text(string)
            }
            [Token::Template(template), rest @ ..] => {
                self.rest = rest;
                self.interpolate(template)
            }
            [Token::Symbol(opener @ ('[' | '(')), rest @ ..] => {
                self.rest = rest;
                self.list(if *opener == '[' { ']' } else { ')' })
            }
            _ => return Object::Unknown,
        };
        loop {
            self.charge(&value);
            value = match self.rest {
                [Token::Symbol('.'), Token::Name(name), Token::Symbol('('), rest @ ..]
                    if !matches!(value, Object::Named(_)) =>
                {
                    self.rest = rest;
                    self.method(value, name)
                }
                [Token::Symbol('.'), Token::Name(tag), Token::Template(template), rest @ ..] => {
                    self.rest = rest;
                    self.tagged(&value, tag, template)
                }
                [Token::Symbol('.'), Token::Name(name), rest @ ..] => {
                    self.rest = rest;
                    self.member(value, name)
                }
                [Token::Symbol('('), rest @ ..] => {
                    self.rest = rest;
                    self.call(&value)
                }
                [Token::Symbol('['), rest @ ..] => {
                    self.rest = rest;
                    let key = self.arguments(']').into_iter().next().map(|argument| argument.value);
                    match key {
                        Some(Object::Text(keys)) => self.member(value, &keys[0]),
                        Some(Object::Named(number)) => self.member(value, &number),
                        _ => Object::Unknown,
                    }
                }
                _ => return value,
            };
        }
    }

    /// A template after a name, as in sql`DROP TABLE t`.
    fn tagged(&mut self, receiver: &Object, tag: &str, template: &str) -> Object {
        let value = self.interpolate(template);
        if tag == "$" {
            return self.run_words("system", vec![value]);
        }
        self.hand_on(receiver, tag, &[Argument { keyword: None, value, tokens: &[] }]);
        Object::Unknown
    }

    /// Runs a command line, or a program with its arguments.
    fn run_words(&mut self, function: &str, words: Vec<Object>) -> Object {
        let arguments = Vec::from_iter(words.into_iter().map(|value| Argument { keyword: None, value, tokens: &[] }));
        self.ops.extend(calls::plan("Kernel", function, &arguments, self.surroundings.elsewhere));
        Object::Unknown
    }

    fn list(&mut self, closer: char) -> Object {
        let mut items = self.arguments(closer);
        if closer == ')' && items.len() == 1 {
            return items.remove(0).value;
        }
        let computed = [self.surroundings.computed.to_string()];
        Object::List(items.iter().map(|item| item.value.strings().unwrap_or(&computed).to_vec()).collect())
    }

    pub fn arguments(&mut self, closer: char) -> Vec<Argument<'a>> {
        let mut arguments = Vec::new();
        while !self.rest.is_empty() && !self.eat(closer) && self.depth <= limits::NESTING {
            let (start, mut keyword) = (self.rest, None);
            self.eat('{');
            if let [Token::Name(name), Token::Symbol('=' | ':'), rest @ ..] = self.rest {
                (keyword, self.rest) = (Some(*name), rest);
            } else if let [Token::Name("cwd"), Token::Symbol(',' | '}'), ..] = self.rest {
                keyword = (self.language == Language::JavaScript && !arguments.is_empty()).then_some("cwd");
            }
            let mut value = self.expression();
            self.eat('}');
            // A secret that is there is the value of `secret || "unset"`.
            let has_default = self.secrets_in(&value).is_some()
                && matches!(
                    self.rest,
                    [Token::Name("or"), ..] | [Token::Symbol('|' | '?'), Token::Symbol('|' | '?'), ..]
                );
            // The rest of a comprehension or callback may hold calls, and makes the value unknown.
            while self.rest.first().is_some_and(|token| ![Token::Symbol(','), Token::Symbol(closer)].contains(token)) {
                self.statement();
                value = if has_default { value } else { Object::Unknown };
            }
            arguments.push(Argument { keyword, value, tokens: &start[..start.len() - self.rest.len()] });
            self.eat(',');
        }
        arguments
    }

    fn interpolate(&mut self, template: &str) -> Object {
        let mut value = Object::text("");
        let mut rest = template;
        while let Some((literal, after)) = rest.split_once('{').filter(|_| template.len() < limits::PATH_BYTES) {
            let (code, after) = after.split_once('}').filter(|_| !after.starts_with('{')).unwrap_or(("", ""));
            let tokens = lexer::tokens(code, self.language);
            let (names, ops) = (std::mem::take(&mut self.names), Vec::new());
            let mut inner = Evaluator {
                rest: &tokens,
                names,
                assigned_in_branch: BTreeSet::new(),
                ops,
                depth: self.depth + 1,
                ..*self
            };
            let part = inner.expression();
            (self.names, self.bytes, self.exceeded) = (inner.names, inner.bytes, inner.exceeded);
            self.ops.extend(inner.ops);
            value = value.combine(&part, |before, part| [before, literal, part].concat());
            rest = after;
        }
        value.map(|before| [before, rest].concat())
    }
}
