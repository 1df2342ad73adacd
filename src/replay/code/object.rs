//! The values that code is followed with.

use crate::limits;
use crate::replay::programs::database::Database;
use crate::replay::programs::lexer::Token;
use crate::replay::programs::listed;
use crate::system::drives;
use crate::system::path::below;

/// Strings that joining two values may give.
const COMBINATIONS: usize = 2_000;

#[derive(Clone)]
pub(super) enum Object {
    /// Any of these strings, of which there is at least one; several where a loop goes over a list.
    Text(Vec<String>),
    Path(Vec<String>),
    /// Each item with its alternatives.
    List(Vec<Vec<String>>),
    /// A module, or something in one, by its dotted name.
    Named(String),
    /// A connection to it, or a cursor or the like that comes from one.
    Database(Database),
    Unknown,
}

pub(super) struct Argument<'a> {
    pub keyword: Option<&'a str>,
    pub value: Object,
    pub tokens: &'a [Token<'a>],
}

impl Argument<'_> {
    pub fn mentions(&self, name: &str) -> bool {
        self.keyword == Some(name) || self.tokens.contains(&Token::Name(name))
    }
}

/// The first argument that is given under one of `keywords`.
pub(super) fn by_keyword<'a>(arguments: &'a [Argument<'_>], keywords: &[&str]) -> Option<&'a Object> {
    let is_named = |argument: &&Argument<'_>| argument.keyword.is_some_and(|keyword| listed(keywords, keyword));
    arguments.iter().find(is_named).map(|argument| &argument.value)
}

impl Object {
    pub fn text(string: impl Into<String>) -> Self {
        Self::Text(vec![string.into()])
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::List(items.into_iter().map(|item| vec![item.into()]).collect())
    }

    pub fn strings(&self) -> Option<&[String]> {
        if let Self::Text(strings) | Self::Path(strings) = self { Some(strings) } else { None }
    }

    /// About what a copy of it takes in memory.
    pub fn bytes(&self) -> usize {
        let of = |strings: &[String]| strings.iter().map(|string| size_of::<String>() + string.len()).sum::<usize>();
        match self {
            Self::List(items) => items.iter().map(|item| of(item)).sum(),
            other => other.strings().map_or(0, of),
        }
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        self.combine(&Self::text(""), |string, _| change(string))
    }

    pub fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let is_long = |strings: &[String]| strings.iter().any(|string| string.len() > limits::PATH_BYTES);
        match (self.strings(), other.strings()) {
            (Some(left), Some(right)) if is_long(left) || is_long(right) => Self::Unknown,
            (Some(left), Some(right)) => {
                let joined = match left.len() * right.len() {
                    ..=COMBINATIONS => left.iter().flat_map(|a| right.iter().map(|b| join(a, b))).collect(),
                    // Of too many combinations, enough are kept for each alternative to be in one.
                    _ => left
                        .iter()
                        .cycle()
                        .zip(right.iter().cycle())
                        .take(left.len().max(right.len()))
                        .map(|(a, b)| join(a, b))
                        .collect(),
                };
                if matches!(self, Self::Path(_)) { Self::Path(joined) } else { Self::Text(joined) }
            }
            _ => Self::Unknown,
        }
    }

    pub fn joined(self, rest: &[Argument<'_>], join: fn(&str, &str) -> String) -> Self {
        rest.iter().fold(self, |path, argument| path.combine(&argument.value, join))
    }
}

/// Python's way to join paths, where an absolute part discards what came before.
pub(super) fn join_or_restart(directory: &str, path: &str) -> String {
    if drives::is_rooted(path) { path.to_owned() } else { below(directory, path) }
}
