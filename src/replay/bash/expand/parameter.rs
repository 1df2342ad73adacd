//! Parameter expansion: finding the value, and the operators that choose between it and a word.

use std::rc::Rc;

use super::ARGUMENTS;
use super::fields::{Fields, Quoting};
use super::operators;
use super::{Expander, Shell};
use crate::limits::{self, Limit};
use crate::replay::bash::syntax::{Fallback, Operator, Parameter, Part};
use crate::replay::machine::{Abort, Binding, Expanded, Succeeds};
use crate::replay::programs::ShellOption;
use crate::value::{Unknown, Value};

/// A parameter's value.
pub(super) enum Held {
    Unset,
    One(Rc<str>),
    /// `$@` and `${array[@]}`.
    Many(Vec<Rc<str>>),
}

impl Held {
    pub fn items(self) -> Vec<Rc<str>> {
        match self {
            Self::Unset => Vec::new(),
            Self::One(text) => vec![text],
            Self::Many(items) => items,
        }
    }

    fn joined(&self) -> Rc<str> {
        match self {
            Self::Unset => "".into(),
            Self::One(text) => Rc::clone(text),
            Self::Many(items) => items.join(" ").into(),
        }
    }
}

impl<S: Shell> Expander<'_, S> {
    /// Expands `parameter` into `out`, and gives how much of the text `following` it belonged to it.
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        following: &str,
        quoting: Quoting,
        out: &mut Fields,
    ) -> Expanded<usize> {
        let mut index = parameter.index.as_ref().map(|parts| self.text(parts)).transpose()?;
        let mut rest = if self.is_zsh && matches!(parameter.operator, Operator::Unbraced) { following } else { "" };
        let offered = rest.len();
        if let Some((subscript, after)) = rest.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
            (index, rest) = (Some(subscript.to_owned()), after);
        }
        let mut held = self.held(parameter, index.as_deref());
        if let Operator::Fallback { kind, colon, word } = &parameter.operator {
            match self.fallback(parameter, held, (*kind, *colon), word)? {
                Some(value) => held = value,
                None => {
                    let inner = if quoting == Quoting::Double {
                        Quoting::Double
                    } else if self.is_zsh {
                        Quoting::Bare
                    } else {
                        Quoting::Operand
                    };
                    return self.parts(word, inner, out).map(|()| 0);
                }
            }
        } else if matches!(held, Held::Unset) && self.options.has(ShellOption::NoUnset) {
            return Err(Abort);
        }
        if let (Held::One(value), Some(word)) = (&held, self.word) {
            self.shell.note_read(word, &parameter.name, value);
        }
        held = self.operate(held, parameter)?;
        while let Some((modify, after)) = operators::zsh_modifier(rest) {
            (held, rest) = (self.modified(held, modify), after);
        }
        let is_starred = parameter.name == "*" || index.as_deref() == Some("*");
        self.push_held(held, parameter, is_starred, quoting, out);
        Ok(offered - rest.len())
    }

    fn held(&mut self, parameter: &Parameter, index: Option<&str>) -> Held {
        let is_all = matches!(index, Some("@" | "*"));
        let name: Rc<str> =
            if parameter.indirect && !is_all { self.text_of(&parameter.name) } else { parameter.name.as_str().into() };
        let held = match (&*name, name.parse::<usize>()) {
            ("", _) => self.unmodelled(),
            _ if !crate::value::text::is_known(&name) => Held::One(name),
            ("@" | "*", _) => Held::Many(self.shell.lookup(ARGUMENTS).items()),
            (_, Ok(position @ 1..)) => {
                self.shell.lookup(ARGUMENTS).items().into_iter().nth(position - 1).map_or(Held::Unset, Held::One)
            }
            _ => match (self.shell.lookup(&name), index) {
                (Binding::Array(entries), _) if is_all && parameter.indirect => {
                    Held::Many(entries.iter().map(|(key, _)| Rc::clone(key)).collect())
                }
                (binding, _) if is_all => Held::Many(binding.items()),
                (Binding::Array(entries), Some(index)) => self.element(&name, &entries, index),
                (binding @ Binding::Array(_), None) if self.is_zsh => Held::Many(binding.items()),
                // In bash an array's name stands for its item 0, and a text is an array of just that item.
                (Binding::Array(entries), None) => self.element(&name, &entries, "0"),
                (Binding::Text(text), Some(index)) if !self.is_zsh => self.element(&name, &[("0".into(), text)], index),
                (binding, _) => binding.first().map_or(Held::Unset, Held::One),
            },
        };
        self.map_held(held, |expander, text| expander.shell.with_settled(text))
    }

    fn element(&mut self, name: &str, entries: &[(Rc<str>, Rc<str>)], index: &str) -> Held {
        let summarised = entries.len() == 1 && !crate::value::text::is_known(&entries[0].1);
        match self.key(name, entries.len(), index).filter(|_| !summarised) {
            Some(key) => entries
                .iter()
                .find(|(known, _)| **known == key)
                .map_or(Held::Unset, |(_, item)| Held::One(Rc::clone(item))),
            None => {
                Held::One(Value::any_of(entries.iter().map(|(_, item)| Rc::clone(item)), self.holes).merged(self.holes))
            }
        }
    }

    /// The key that a subscript means in an array of `length` items, if it is known.
    pub fn key(&mut self, name: &str, length: usize, index: &str) -> Option<String> {
        if self.shell.is_associative(name) {
            return crate::value::text::is_known(index).then(|| index.to_owned());
        }
        let position = self.evaluate(index)?;
        Some(if position < 0 { position + length as i64 } else { position - i64::from(self.is_zsh) }.to_string())
    }

    /// The value that `${name:-word}` and its like give. `None` if they give the word.
    fn fallback(
        &mut self,
        parameter: &Parameter,
        held: Held,
        (kind, colon): (Fallback, bool),
        word: &[Part],
    ) -> Expanded<Option<Held>> {
        let value = held.joined();
        let is_inherited =
            matches!(self.holes.within(&value).next(), Some((_, Unknown::Variable(_) | Unknown::TempDir)));
        // Whether the parameter is unset or, with the colon, empty.
        let lacks = match held {
            Held::Unset => Succeeds::Yes,
            _ if value.is_empty() => Succeeds::when(colon || matches!(held, Held::Many(_))),
            _ if !self.holes.may_be_empty(&value) || !(colon || is_inherited) => Succeeds::No,
            _ if matches!(kind, Fallback::Use | Fallback::Assign)
                && !word.is_empty()
                && matches!(self.holes.only(&value), Some(Unknown::Variable(name)) if self.shell.is_left_to_default(&name)) =>
            {
                Succeeds::Yes
            }
            _ => self.shell.choose(2).map_or(Succeeds::Maybe, |way| Succeeds::when(way == 1)),
        };
        // The shell goes on after `${name:?}` only if the value isn't empty.
        let has_value = lacks == Succeeds::No || (lacks == Succeeds::Maybe && kind == Fallback::Require);
        let held = if colon && has_value {
            self.shell.settle(&value);
            self.map_held(held, |expander, text| expander.certainly_set(text))
        } else {
            held
        };
        Ok(match (kind, lacks) {
            (Fallback::Require, Succeeds::Yes) => return self.text(word).and(Err(Abort)),
            (Fallback::Alternative, Succeeds::Yes) => Some(Held::One("".into())),
            (Fallback::Alternative, Succeeds::No) | (Fallback::Use, Succeeds::Yes) => None,
            (Fallback::Require, _) | (_, Succeeds::No) => Some(held),
            (Fallback::Assign, Succeeds::Yes) => {
                let text = self.text(word)?;
                self.shell.assign(&parameter.name, Binding::Text(text.as_str().into()));
                Some(Held::One(text.into()))
            }
            (_, Succeeds::Maybe) => {
                Some(Held::One(Value::any_of([value, self.text(word)?.into()], self.holes).merged(self.holes)))
            }
        })
    }

    /// `text` on a way where it is known not to be empty.
    fn certainly_set(&self, text: Rc<str>) -> Rc<str> {
        if *text == self.holes.text(Unknown::TempDir) {
            self.shell.usual_temporary().into()
        } else {
            self.shell.with_settled(text)
        }
    }

    pub(super) fn map_held(&mut self, held: Held, mut change: impl FnMut(&mut Self, Rc<str>) -> Rc<str>) -> Held {
        match held {
            Held::Unset => Held::Unset,
            Held::One(text) => Held::One(change(self, text)),
            Held::Many(items) => Held::Many(items.into_iter().map(|item| change(self, item)).collect()),
        }
    }

    fn push_held(&mut self, held: Held, parameter: &Parameter, is_starred: bool, quoting: Quoting, out: &mut Fields) {
        let items = match held {
            Held::Many(items) if is_starred && quoting == Quoting::Double => {
                let separator: String = self.text_of("IFS").chars().take(1).collect();
                vec![items.join(&separator).into()]
            }
            Held::Unset => vec!["".into()],
            held if parameter.flags.contains('f') => held.joined().lines().map(Into::into).collect(),
            held => held.items(),
        };
        let affordable = self.shell.budget().affords(items.iter().map(|item| item.len() + limits::WORD_BYTES).sum());
        let items = if affordable { items } else { vec![self.holes.text(Unknown::Exceeded(Limit::Expansion)).into()] };
        // zsh neither splits nor globs a parameter's value unless asked to.
        let stays_whole = self.is_zsh
            && quoting != Quoting::Double
            && !self.options.has(ShellOption::ShWordSplit)
            && !parameter.flags.contains('=');
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                out.next_field();
            }
            if !stays_whole {
                self.push_result(item, quoting, out);
            } else if parameter.flags.contains('~') || item.is_empty() {
                out.push_live(item);
            } else {
                out.push_quoted(item);
            }
        }
    }
}
