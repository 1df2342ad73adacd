//! What git commands do to a repository. Whether that loses anything depends on its state, which policy reads.

use crate::system::AbsPath;
pub use crate::system::git::run::Address;

/// A git command that may discard work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    /// `None` if replay doesn't know where it runs.
    pub address: Option<Address>,
    pub discard: Discard,
    /// What the line did before it, each with the directory or file concerned.
    pub earlier: Vec<(AbsPath, Event)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Discard {
    /// All changes to tracked files, on the way to this commit: `reset --hard`, `checkout -f`.
    Changes(Option<String>),
    /// Changes to these paths. From the index, staged changes survive; from a commit they don't.
    Paths {
        source: Option<String>,
        paths: Vec<String>,
    },
    /// `checkout` without `--`, whose first operand may be a commit or a path.
    CommitOrPaths(Vec<String>),
    /// The commits that only this branch holds, when it is moved to `to` or, without one, deleted.
    Branch {
        name: Option<String>,
        to: Option<String>,
    },
    /// A branch or tag that `git push` deletes.
    RemoteRef {
        remote: String,
        name: String,
    },
    /// What `git clean` removes with these options and paths.
    Untracked {
        options: Vec<String>,
        paths: Vec<String>,
    },
    Stash(Option<String>),
    AllStashes,
    Tags(Vec<String>),
    /// A linked worktree, by its path or the end of that.
    Worktree(String, Force),
    /// The untracked files among these paths that lie where a file arrives.
    InTheWay {
        arrival: Arrival,
        paths: Vec<String>,
        force: Force,
    },
    /// What is uncommitted in the submodules among these paths.
    InSubmodules(Submodules, Vec<String>),
    /// Any uncommitted work, or none.
    Unsure,
    /// The changes that git was told not to look for.
    Overlooked,
    /// The edits to files that are in a conflict, which git doesn't check for.
    Conflicted,
    /// The commits that only a detached `HEAD` holds.
    DetachedHead,
    /// Some commits of this branch, or else of the one that is checked out or being rebased.
    Rebased(Option<String>),
}

/// The files that a command brings into the work tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    /// All that this commit has.
    Whole(String),
    /// Those that change in this range, as `git diff` takes it.
    Between(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Submodules {
    Reset,
    /// If `submodule.recurse` is set.
    ResetIfConfigured,
    Removed(Force),
}

impl Arrival {
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Whole(name) | Self::Between(name) if name.contains('*'))
    }
}

/// Unless it is forced, git removes no worktree that has changes, and writes over no untracked file. Ignored files don't count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    Forced,
    Careful,
}

/// A change that later commands of the line see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Wrote,
    /// A pop, patch or soft reset, which may have put any change into the work tree.
    AddedWork,
    Stash(Gathered),
    /// Stashed a part of the changes.
    StashedSome,
    /// Applied the latest stash, and kept it.
    AppliedStash,
    DroppedStash,
    /// Staged these paths, or with none all that the scope covers.
    Stage(Gathered, Vec<String>),
    Unstage,
    Commit,
    ResetHard,
    /// `HEAD` is now this branch or commit.
    Switch(String),
    DeletedBranch(String),
    /// This commit has been merged into the current branch.
    Merged(String),
    /// The changes of this branch have been staged, for the next commit to take.
    Squashed(String),
    /// Branches that a remote no longer has may have gone.
    Fetched,
    /// A new branch, tag or merge now holds this commit.
    Keep {
        name: Option<String>,
        commit: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gathered {
    Tracked,
    Untracked,
    Ignored,
}

impl Discard {
    /// Whether it is looked into only to be safe, so that it is no reason to ask where that can't be done.
    pub fn is_precaution(&self) -> bool {
        matches!(
            self,
            Self::InSubmodules(Submodules::ResetIfConfigured | Submodules::Removed(Force::Careful), _)
                | Self::Tags(_)
                | Self::InTheWay { .. }
                | Self::Unsure
                | Self::Overlooked
                | Self::Conflicted
                | Self::DetachedHead
                | Self::Rebased(_)
        )
    }

    /// The same with `change` applied to every commit, name and path in it.
    pub fn map_text(mut self, change: impl Fn(&str) -> String) -> Self {
        let texts: Vec<&mut String> = match &mut self {
            Self::Changes(text) | Self::Stash(text) | Self::Rebased(text) => text.iter_mut().collect(),
            Self::Paths { source, paths } => source.iter_mut().chain(paths).collect(),
            Self::CommitOrPaths(paths) | Self::Untracked { paths, .. } | Self::Tags(paths) => {
                paths.iter_mut().collect()
            }
            Self::Branch { name, to } => name.iter_mut().chain(to).collect(),
            Self::RemoteRef { remote, name } => vec![remote, name],
            Self::Worktree(path, _) => vec![path],
            Self::InTheWay { arrival: Arrival::Whole(name) | Arrival::Between(name), paths, .. } => {
                paths.iter_mut().chain([name]).collect()
            }
            Self::InSubmodules(_, paths) => paths.iter_mut().collect(),
            Self::AllStashes | Self::Unsure | Self::Overlooked | Self::Conflicted | Self::DetachedHead => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = change(text));
        self
    }
}

impl Event {
    /// Whether it puts work out of harm's way, so that it counts only where it certainly happened.
    pub fn saves_work(&self) -> bool {
        !matches!(
            self,
            Self::Wrote
                | Self::AddedWork
                | Self::StashedSome
                | Self::DroppedStash
                | Self::DeletedBranch(_)
                | Self::Fetched
                | Self::Unstage
        )
    }
}
