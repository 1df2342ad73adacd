//! The shape of a command line: its first operands, and the options that it has or lacks.

use super::options::Options;
use super::{Arg, listed};
use crate::value::pattern;

pub(super) struct Form<'a> {
    words: &'a [Word<'a>],
    /// Whether no operand may follow them.
    is_alone: bool,
    /// It needs one of these options, if there are any, by their keys.
    pub with: &'a [&'a str],
    pub unless: &'a [&'a str],
}

/// One operand, or with `Gap` any number.
pub(super) enum Word<'a> {
    Is(&'a [&'a str]),
    Not(&'a [&'a str]),
    Starts(&'a [&'a str]),
    /// One of these tasks, or one below it: `db:drop:all` is `db:drop`.
    Task(&'a [&'a str]),
    /// This word, alone or after a topic: `apps:destroy`.
    Verb(&'a str),
    /// A word that this glob matches.
    Matches(&'a str),
    /// One of these kinds of resource among those that kubectl is given: `pods,ns` or `ns/shop`.
    Kind(&'a [&'a str]),
    Any,
    Gap,
}

/// After one of these a word is a name, and no subcommand.
const ONLY_LOOKING: &[&str] = &["list", "read", "describe", "show", "logs", "help"];

pub(super) const fn form<'a>(words: &'a [Word<'a>]) -> Form<'a> {
    Form { words, is_alone: false, with: &[], unless: &[] }
}

impl<'a> Form<'a> {
    pub const fn with(self, options: &'a [&'a str]) -> Self {
        Self { with: options, ..self }
    }

    pub const fn unless(self, options: &'a [&'a str]) -> Self {
        Self { unless: options, ..self }
    }

    pub const fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    pub fn fits(&self, options: &Options) -> bool {
        let has_any = |keys: &[&str]| options.keys().any(|key| listed(keys, key));
        (self.with.is_empty() || has_any(self.with))
            && !has_any(self.unless)
            && (!self.is_alone || options.operands.len() == self.words.len())
            && begin_with(&options.operands, self.words)
    }
}

fn begin_with(operands: &[Arg], words: &[Word<'_>]) -> bool {
    match words {
        [] => true,
        [Word::Gap, rest @ ..] => {
            let passable = operands.iter().take_while(|operand| !listed(ONLY_LOOKING, &operand.text)).count();
            (0..=passable).any(|skipped| begin_with(&operands[skipped..], rest))
        }
        [word, rest @ ..] => {
            operands.split_first().is_some_and(|(first, others)| word.fits(&first.text) && begin_with(others, rest))
        }
    }
}

impl Word<'_> {
    fn fits(&self, operand: &str) -> bool {
        match *self {
            Self::Is(words) => listed(words, operand),
            Self::Not(words) => !listed(words, operand),
            Self::Starts(starts) => starts.iter().any(|start| operand.starts_with(start)),
            Self::Task(tasks) => tasks
                .iter()
                .filter_map(|task| operand.strip_prefix(task))
                .any(|rest| rest.is_empty() || rest.starts_with(':')),
            Self::Verb(verb) => operand.rsplit(':').next() == Some(verb),
            Self::Kind(kinds) => {
                operand.split(',').filter_map(|one| one.split(['/', '.']).next()).any(|kind| listed(kinds, kind))
            }
            Self::Matches(glob) => pattern::matches(glob, operand),
            Self::Any | Self::Gap => true,
        }
    }
}
