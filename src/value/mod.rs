//! Strings that may be partly unknown, and small sets of them.

pub mod credential;
pub mod digest;
pub mod escape;
pub mod marked;
pub mod pattern;
pub mod regex;
pub mod secret;
pub mod text;
mod unknown;

use std::rc::Rc;

pub use unknown::{Holes, Producer, Selection, Token, Unknown};

use crate::limits::{self, Limit};

/// What the alternatives behind one hole may hold together.
const MERGED_BYTES: usize = 64 << 10;

/// A range of bytes in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The spanned part of `text`. Spans inside backticks can be a little off, so this never splits a character.
    pub fn of(self, text: &str) -> &str {
        let start = text.floor_char_boundary(self.start);
        &text[start..text.ceil_char_boundary(self.end).max(start)]
    }
}

/// The strings that something may be. Never an empty set.
#[derive(Clone, Debug, PartialEq)]
pub struct Value(Rc<[Rc<str>]>);

impl Value {
    pub fn one(text: impl Into<Rc<str>>) -> Self {
        Self(Rc::new([text.into()]))
    }

    /// The set of `strings`, or the empty string if there are none. Too many widen into one unknown.
    pub fn any_of(strings: impl IntoIterator<Item = impl Into<Rc<str>>>, holes: &Holes) -> Self {
        let mut strings: Vec<Rc<str>> = strings.into_iter().map(Into::into).collect();
        strings.sort_unstable();
        strings.dedup();
        match strings.len() {
            0 => Self::one(""),
            1..=limits::ALTERNATIVES => Self(strings.into()),
            _ => Self::one(Self(strings.into()).merged(holes)),
        }
    }

    pub fn strings(&self) -> &[Rc<str>] {
        &self.0
    }

    pub fn only(&self) -> Option<&Rc<str>> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        if Rc::ptr_eq(&self.0, &other.0) || self == other {
            return self.clone();
        }
        Self::any_of(self.0.iter().chain(other.0.iter()).cloned(), holes)
    }

    /// One string that stands for all the alternatives.
    pub fn merged(&self, holes: &Holes) -> Rc<str> {
        // A line end that they share stays outside the hole, so that the result still reads as a line.
        if let Some(end) = ['\n', '\0'].into_iter().find(|end| self.0.iter().all(|string| string.ends_with(*end))) {
            let lines = || self.0.iter().flat_map(|string| string.split_terminator(end));
            if lines().nth(limits::MERGED_LINES).is_some() {
                holes.count_joined(limits::MERGED_LINES);
                let limit = Limit::Count(limits::MERGED_LINES, "lines in the alternatives of a value");
                return format!("{}{end}", holes.hole(Unknown::Exceeded(limit))).into();
            }
            return format!("{}{end}", Self(lines().map(Into::into).collect()).merged_words(holes)).into();
        }
        self.merged_words(holes)
    }

    fn merged_words(&self, holes: &Holes) -> Rc<str> {
        let mut all: Vec<Rc<str>> = Vec::new();
        for string in self.0.iter() {
            match holes.within(string).next() {
                Some((0, Unknown::OneOf(inner))) if string.chars().nth(1).is_none() => {
                    all.extend(inner.iter().cloned())
                }
                _ => all.push(Rc::clone(string)),
            }
        }
        holes.count_joined(all.len());
        all.sort_unstable();
        all.dedup();
        let bytes: usize = all.iter().map(|string| string.len()).sum();
        match all.as_slice() {
            [only] => Rc::clone(only),
            _ if all.len() > limits::MERGED_STRINGS => self.replaced_by(
                Unknown::OneOfMany(Limit::Count(limits::MERGED_STRINGS, "alternatives of a value")),
                holes,
            ),
            _ if bytes > MERGED_BYTES => self.replaced_by(
                Unknown::OneOfMany(Limit::Count(MERGED_BYTES, "bytes in the alternatives of a value")),
                holes,
            ),
            _ => holes.text(Unknown::OneOf(all.into())).into(),
        }
    }

    /// One string for a value that keeps changing, which people know as `what`.
    pub fn widened(&self, what: &str, holes: &Holes) -> Rc<str> {
        self.replaced_by(Unknown::Varying(what.into()), holes)
    }

    /// Puts `unknown` for the alternatives, keeping the directory that they share and whether all are numbers.
    fn replaced_by(&self, unknown: Unknown, holes: &Holes) -> Rc<str> {
        fn is_number(string: &str, holes: &Holes) -> bool {
            let digit = |c: char| match holes.meaning(c) {
                Some(Unknown::OneOf(strings)) => strings.iter().all(|string| string.parse::<i64>().is_ok()),
                Some(unknown) => unknown.is_name(),
                None => c.is_ascii_digit() || c == '-',
            };
            (1..=limits::PATH_BYTES).contains(&string.len()) && string.chars().all(digit)
        }
        if self.0.iter().all(|string| is_number(string, holes)) {
            return holes.text(Unknown::Token(Token::Number)).into();
        }
        let first = text::known_prefix(&self.0[0]);
        let shared = |end: &usize| self.0.iter().all(|string| string.starts_with(&first[..*end]));
        let ends = first.match_indices('/').map(|(at, _)| at + 1).take_while(|end| *end < limits::PATH_BYTES);
        let prefix = &first[..ends.take_while(shared).last().unwrap_or(0)];
        format!("{prefix}{}", holes.hole(unknown)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_lines_are_kept_apart_up_to_their_limit() {
        let holes = Holes::default();
        let merged = |lines: usize| {
            let text = Value::any_of(["a\n".repeat(lines - 1), "b\n".to_owned()], &holes).merged(&holes);
            holes.only(text.strip_suffix('\n').unwrap()).unwrap()
        };
        assert_eq!(merged(limits::MERGED_LINES), Unknown::OneOf(["a".into(), "b".into()].into()));
        assert!(matches!(merged(limits::MERGED_LINES + 1), Unknown::Exceeded(Limit::Count(limits::MERGED_LINES, _))));
    }
}
