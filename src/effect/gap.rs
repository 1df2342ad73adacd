//! What couldn't be checked. It is an effect like any other, so that policy decides what that means.

use std::fmt;
use std::rc::Rc;

use crate::limits::Limit;
use crate::system::{AbsPath, Cut};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub cause: Cause,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Limit(Limit),
    Unreadable(AbsPath),
    /// A question that git didn't answer, with what it said instead.
    Git(String),
}

/// What was left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// Code that runs. `files` hold it on the disk; there are none if the call itself brings it.
    Code { files: Rc<[AbsPath]>, content: Content },
    /// Some of a command's targets, or anything else.
    Other,
}

/// What a search of unread code found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Harmless,
    /// This destructive word.
    Holds(&'static str),
    /// It couldn't be searched.
    Unknown,
}

impl From<Cut> for Cause {
    fn from(cut: Cut) -> Self {
        match cut {
            Cut::TooMany => Self::Limit(Limit::DirectoryEntries),
            Cut::Unreadable(directory) => Self::Unreadable(directory),
        }
    }
}

/// Follows "this command".
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => write!(f, "goes past {limit}"),
            Self::Unreadable(path) => write!(f, "depends on {path}, which can't be read"),
            Self::Git(error) => write!(f, "depends on an answer that git didn't give ({error})"),
        }
    }
}
