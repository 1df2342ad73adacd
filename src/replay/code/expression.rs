//! The value of an expression, and the calls that are made on the way to it.

use std::collections::BTreeSet;

use super::calls;
use super::evaluate::Evaluator;
use super::object::{Argument, Object, join_or_restart};
use crate::limits::{self, Limit};
use crate::replay::programs::Op;
use crate::replay::programs::interpreters::Language;
use crate::replay::programs::lexer::{self, Token};

impl<'a> Evaluator<'a> {
    /// Counts `value` against the budget, and ends the pass once that is spent.
    fn charge(&mut self, value: &Object) {
        self.bytes += value.bytes();
        if self.bytes > limits::EXPANDED_BYTES {
            (self.rest, self.exceeded) = (&[], Some(Limit::Expansion));
        }
    }

    pub(super) fn expression(&mut self) -> Object {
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
