//! The parameter operators that rewrite a value. A hole counts as one ordinary character to their patterns.

use std::rc::Rc;

use super::parameter::Held;
use super::{Expander, Shell};
use crate::limits::Limit;
use crate::replay::bash::syntax::{Length, Operator, Parameter, ReplaceScope, Side};
use crate::replay::machine::Expanded;
use crate::system::Follow;
use crate::system::path::{basename, dirname};
use crate::value::pattern::{Case, Pattern};
use crate::value::{Unknown, Value, text};

/// The letter of the zsh modifier that `text` starts with, and the text after it.
pub(super) fn zsh_modifier(text: &str) -> Option<(char, &str)> {
    let mut chars = text.strip_prefix(':')?.chars();
    Some((chars.next().filter(|letter| "htreaAlu".contains(*letter))?, chars.as_str()))
}

impl<S: Shell> Expander<'_, S> {
    pub(super) fn operate(&mut self, held: Held, parameter: &Parameter) -> Expanded<Held> {
        Ok(match &parameter.operator {
            Operator::Unbraced | Operator::Plain | Operator::Fallback { .. } => held,
            Operator::Length => {
                let is_list = matches!(held, Held::Many(_));
                let items = held.items();
                let length = if is_list { items.len() } else { items.concat().chars().count() };
                Held::One(self.number(items.iter().all(|item| text::is_known(item)).then_some(length as i64)).into())
            }
            Operator::Trim { side, length, pattern } => {
                let pattern = self.pattern(pattern)?;
                self.rewrite(held, &pattern, |text| trim(text, &pattern, *side, *length))
            }
            Operator::Replace { scope, pattern, with } => {
                let (pattern, with) = (self.pattern(pattern)?, self.text(with)?);
                self.rewrite(held, &[&*pattern, &with].concat(), |text| replace(text, &pattern, *scope, &with))
            }
            Operator::Slice(parts) => {
                let range = format!(":{}", self.text(parts)?);
                self.slice(held, &range, &parameter.name)
            }
            Operator::Other(parts) => match self.text(parts)?.as_str() {
                "^^" | "@U" => self.modified(held, 'u'),
                ",," | "@L" => self.modified(held, 'l'),
                "^" => self.rewrite(held, "", |text| change_first(text, str::to_uppercase)),
                "," => self.rewrite(held, "", |text| change_first(text, str::to_lowercase)),
                "@Q" => self.rewrite(held, "", |text| shell_words::quote(text).into_owned()),
                _ => self.unmodelled(),
            },
        })
    }

    pub(super) fn unmodelled(&self) -> Held {
        Held::One(self.holes.text(Unknown::Varying("an expansion that isn't modelled".into())).into())
    }

    /// Applies `change` to each item, and to each alternative of a summarised one.
    fn rewrite(&mut self, held: Held, operand: &str, change: impl Fn(&str) -> String) -> Held {
        /// Matching is quadratic, and this many of its steps cost what one byte of the budget stands for.
        const STEPS_A_BYTE: usize = 64;
        self.map_held(held, |expander, item| {
            let cost = item.len().saturating_mul(operand.len() + 1).saturating_mul(1 + item.len() / STEPS_A_BYTE);
            match expander.holes.within(&item).next() {
                _ if !expander.shell.budget().affords(cost) => {
                    expander.holes.text(Unknown::Exceeded(Limit::Expansion)).into()
                }
                Some((0, Unknown::OneOf(strings))) if item.chars().count() == 1 => {
                    Value::any_of(strings.iter().map(|string| change(string)), expander.holes).merged(expander.holes)
                }
                _ if expander.holes.has_secret(&item) => expander.holes.changed(&item, &change).into(),
                _ => expander.keeping_doubt(&item, change(&item)).into(),
            }
        })
    }

    /// `changed`, unless the change swallowed a hole as if that were one character and so made an unknown path known.
    fn keeping_doubt(&self, item: &str, changed: String) -> String {
        match self.holes.within(item).find(|(_, unknown)| !unknown.is_name()) {
            Some((_, Unknown::Below(_))) if text::is_known(&changed) => self.holes.narrowed(item),
            Some(_) if changed.is_empty() => item.to_owned(),
            _ => changed,
        }
    }

    pub(super) fn modified(&mut self, held: Held, modifier: char) -> Held {
        if modifier == 'a' || modifier == 'A' {
            let follow = if modifier == 'A' { Follow::Last } else { Follow::NotLast };
            return self.map_held(held, |expander, path| {
                expander.shell.locate(&path, follow).map_or(path, |real| real.as_str().into())
            });
        }
        self.rewrite(held, "", |text| {
            let extension = text.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'));
            match modifier {
                'h' => dirname(text).to_owned(),
                't' => basename(text).to_owned(),
                'r' => extension.map_or(text, |(stem, _)| stem).to_owned(),
                'e' => extension.map_or("", |(_, extension)| extension).to_owned(),
                'l' => text.to_lowercase(),
                _ => text.to_uppercase(),
            }
        })
    }

    fn slice(&mut self, mut held: Held, mut range: &str, name: &str) -> Held {
        while let Some((modifier, rest)) = zsh_modifier(range).filter(|_| self.is_zsh) {
            (held, range) = (self.modified(held, modifier), rest);
        }
        let mut bounds = range.split(':').skip(1).map(|bound| self.evaluate(bound)).collect::<Vec<_>>().into_iter();
        let (offset, length) = match (bounds.next(), bounds.next()) {
            (None, _) => return held,
            (Some(Some(offset)), None) => (offset, None),
            (Some(Some(offset)), Some(Some(length))) => (offset, Some(length)),
            _ => return self.unmodelled(),
        };
        match held {
            // `$0` comes first in a slice of the positional parameters.
            Held::Many(items) if matches!(name, "@" | "*") && offset > 0 => {
                Held::Many(window(&items, offset - 1, length).to_vec())
            }
            Held::Many(items) => Held::Many(window(&items, offset, length).to_vec()),
            Held::One(text) if text::is_known(&text) => Held::One(Rc::from(
                window(&text.chars().collect::<Vec<_>>(), offset, length).iter().collect::<String>(),
            )),
            Held::One(text) if self.holes.has_secret(&text) => {
                let sliced = self.holes.unveiled(&text).filter(|marked| marked.as_str().is_ascii()).map(|marked| {
                    let kept = window(&Vec::from_iter(0..marked.as_str().len()), offset, length).to_vec();
                    self.holes.veiled(&marked.part(kept.first().map_or(0..0, |first| *first..first + kept.len())))
                });
                Held::One(sliced.map_or(text, Into::into))
            }
            Held::One(_) => self.unmodelled(),
            Held::Unset => Held::Unset,
        }
    }
}

/// Negative bounds count from the end.
fn window<T>(items: &[T], offset: i64, length: Option<i64>) -> &[T] {
    let count = items.len() as i64;
    let start = if offset < 0 { count.saturating_add(offset) } else { offset };
    let end = length.map_or(count, |length| {
        if length < 0 { count.saturating_add(length) } else { start.saturating_add(length).min(count) }
    });
    usize::try_from(start)
        .ok()
        .zip(usize::try_from(end).ok())
        .and_then(|(start, end)| items.get(start..end))
        .unwrap_or_default()
}

fn change_first(text: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    change(first) + rest
}

/// How many characters at that side of `text` the pattern matches.
fn matched(text: &[char], pattern: &str, side: Side, length: Length) -> Option<usize> {
    let pattern = Pattern::new(pattern, Case::Exact);
    let ends = match side {
        Side::Start => pattern.ends(text),
        Side::End => pattern.reversed().ends(&text.iter().rev().copied().collect::<Vec<_>>()),
    };
    match length {
        Length::Shortest => ends.first().copied(),
        Length::Longest => ends.last().copied(),
    }
}

fn trim(text: &str, pattern: &str, side: Side, length: Length) -> String {
    let chars: Vec<char> = text.chars().collect();
    let count = matched(&chars, pattern, side, length).unwrap_or(0);
    match side {
        Side::Start => chars[count..].iter().collect(),
        Side::End => chars[..chars.len() - count].iter().collect(),
    }
}

fn replace(text: &str, pattern: &str, scope: ReplaceScope, with: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    if let ReplaceScope::Anchored(side) = scope {
        let with = matched(&chars, pattern, side, Length::Longest).map_or("", |_| with);
        let rest = trim(text, pattern, side, Length::Longest);
        return if side == Side::Start { [with, &rest] } else { [&rest, with] }.concat();
    }
    let pattern = Pattern::new(pattern, Case::Exact);
    let (mut out, mut rest) = (String::new(), chars.as_slice());
    while let Some(first) = rest.first() {
        let length = pattern.ends(rest).last().copied().unwrap_or(0);
        if length == 0 {
            out.push(*first);
        } else {
            out.push_str(with);
        }
        rest = &rest[length.max(1)..];
        if length > 0 && scope == ReplaceScope::First {
            break;
        }
    }
    out.extend(rest);
    out
}
