//! The shape of a command line: its first operands, and the options that it has or lacks.

use super::options::Options;
use super::{Arg, listed};

pub(super) struct Form {
    words: &'static [Word],
    /// Whether no operand may follow them.
    is_alone: bool,
    /// It needs one of these options, if there are any, by their keys.
    pub with: &'static [&'static str],
    pub unless: &'static [&'static str],
}

/// One operand, or with `Gap` any number.
pub(super) enum Word {
    Is(&'static [&'static str]),
    Not(&'static [&'static str]),
    Starts(&'static [&'static str]),
    /// One of these tasks, or one below it: `db:drop:all` is `db:drop`.
    Task(&'static [&'static str]),
    /// This word, alone or after a topic: `apps:destroy`.
    Verb(&'static str),
    /// One of these kinds of resource among those that kubectl is given: `pods,ns` or `ns/shop`.
    Kind(&'static [&'static str]),
    Any,
    Gap,
}

/// After one of these a word is a name, and no subcommand.
const ONLY_LOOKING: &[&str] = &["list", "read", "describe", "show", "logs", "help"];

pub(super) const fn form(words: &'static [Word]) -> Form {
    Form { words, is_alone: false, with: &[], unless: &[] }
}

impl Form {
    pub const fn with(self, options: &'static [&'static str]) -> Self {
        Self { with: options, ..self }
    }

    pub const fn unless(self, options: &'static [&'static str]) -> Self {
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

fn begin_with(operands: &[Arg], words: &[Word]) -> bool {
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

impl Word {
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
            Self::Any | Self::Gap => true,
        }
    }
}
