//! What a call puts at risk, and so what is saved before it.

use crate::system::AbsPath;

#[derive(Clone, Debug, PartialEq)]
pub struct Risk {
    pub path: AbsPath,
    pub exposure: Exposure,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// git throws it away, with what the index has of it.
    Discarded,
    /// It and all below it would be gone.
    Lost,
    /// Other content takes its place.
    Replaced,
    /// git may throw it away, or may not.
    MaybeDiscarded,
    /// Some unknown files below it would be gone, so all of it is saved.
    Partly,
    /// Its new content is made from the old.
    Edited,
    /// It moves within the project, so it is saved if that is cheap.
    Moved,
    /// As `Partly`, of the files that git tracks.
    Tracked,
}

impl Exposure {
    /// Whether it isn't known which files are meant.
    pub fn is_vague(self) -> bool {
        matches!(self, Self::Partly | Self::Tracked)
    }

    pub fn is_by_git(self) -> bool {
        matches!(self, Self::Discarded | Self::MaybeDiscarded)
    }

    /// Whether the path itself loses its content.
    pub fn is_certain(self) -> bool {
        !self.is_vague() && self != Self::Moved
    }
}

/// Something that the repository of the work tree at `top` would drop.
#[derive(Clone, Debug, PartialEq)]
pub struct Doomed {
    pub top: AbsPath,
    pub thing: GitThing,
}

/// A `*` in a name stands for any text.
#[derive(Clone, Debug, PartialEq)]
pub enum GitThing {
    /// `None`: the current branch, or the detached `HEAD`.
    Branch(Option<String>),
    Tag(String),
    /// As git names it, such as `stash@{1}`. `None`: every stash.
    Stash(Option<String>),
    /// What the index has for this path from the top.
    Staged(String),
}
