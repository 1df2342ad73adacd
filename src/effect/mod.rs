//! What a command does: the output of replay, and the input of policy.

pub mod gap;
pub mod git;
pub mod program;
mod search;
mod shell;
pub mod verdict;

use std::rc::Rc;

pub use search::{Extent, Layout, Order, Reach, Search};
pub use shell::ShellKind;

use crate::system::{AbsPath, Kind};
use crate::value::secret::Source;
use crate::value::{Selection, Span, Unknown};

#[derive(Clone, Debug)]
pub struct Effect {
    pub what: What,
    pub site: Site,
}

/// Where an effect comes from.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// The word in the line, or the command of the line that leads to it.
    pub span: Span,
    pub program: Rc<str>,
    /// For a hazard, the program with its arguments.
    pub invocation: Rc<str>,
    /// The calls that lead there, as in `npm run clean → package.json → ./tidy.sh:4`. Empty in the line itself.
    pub chain: String,
    pub author: Author,
    /// The index of the command's step in the trace.
    pub step: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// The agent, just now. A script that the line writes is part of the line.
    #[default]
    Line,
    /// Whoever wrote a script earlier.
    Script,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum What {
    Path(Action, Target),
    Git(git::Call),
    /// A loss that isn't a path, with a phrase for it: "drop the table users".
    Hazard(Hazard, String),
    /// An action on a path that isn't on this machine's disk.
    Remote(Action, Remote),
    /// Matches the user's own rule at this position.
    OwnRule(usize),
    /// A secret's value comes out.
    Leak(Source, Outlet),
    /// Writes one of rootfence's own masks into this file, in the place of a value.
    WritesMask(AbsPath),
    /// Text that doesn't parse and holds this destructive word.
    Unparsed(&'static str),
    Unchecked(gap::Gap),
    /// Destroys this path, which couldn't be saved first for this reason.
    Unsaved(AbsPath, String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remote {
    /// For people: it may begin with `~`, with `.` for a directory that isn't known, or with an unknown part.
    pub path: String,
    /// "on vps", "in the container db".
    pub place: String,
    /// A variable in it that nothing sets on the side where it expands, and the path if that is empty.
    pub unset: Option<(String, String)>,
}

/// Where a secret's value goes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlet {
    Conversation,
    Network,
    File(AbsPath),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Removes a file or link, and fails on a directory.
    Remove,
    RemoveTree,
    RemoveEmptyDirectory,
    /// Removes everything in a directory.
    Empty,
    /// Removes all of a directory that a listing such as `*` gave. Each entry has its own effect as well.
    Sweep,
    /// Moves it, to the given path if that is known.
    Move(Option<AbsPath>),
    Overwrite,
    /// Overwrites it as `mv`, `shred` and `mkfs` do, which are held to the rules for removals where it isn't known.
    Clobber,
    /// Writes it anew from what it holds, as `sed -i` does.
    Edit,
    /// Wipes data in a database that is this file, with a phrase for the statement.
    Wipe(String),
    /// Creates it or adds to it, which loses nothing.
    Append,
    /// Changes the mode or owner of it alone.
    ChangeAccess,
    ChangeAccessBelow,
    /// Shows its content to the agent.
    Read,
    /// Sends its content to the network.
    Send,
    /// Sends it and all below it, except the names that these patterns match.
    SendAll(Rc<[String]>),
    /// Gives it to git, for the next commit, with these of the files below it.
    Stage(Reach),
    Copy(Option<AbsPath>),
    /// Puts its content into the shell's variables.
    Load,
    Search(Rc<Search>),
}

impl Action {
    /// Whether what is at the path is gone from there afterwards.
    pub fn takes_away(&self) -> bool {
        matches!(
            self,
            Self::Remove | Self::RemoveTree | Self::RemoveEmptyDirectory | Self::Empty | Self::Sweep | Self::Move(_)
        )
    }

    pub fn destroys(&self) -> bool {
        self.takes_away() || matches!(self, Self::Overwrite | Self::Clobber | Self::Edit | Self::Wipe(_))
    }

    /// Whether a file with new content is at the path afterwards.
    pub fn writes(&self) -> bool {
        matches!(self, Self::Overwrite | Self::Clobber | Self::Edit | Self::Append)
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read | Self::Copy(_) | Self::Load | Self::Search(_) | Self::Stage(_)) || self.sends()
    }

    pub fn sends(&self) -> bool {
        matches!(self, Self::Send | Self::SendAll(_))
    }

    /// Whether it applies to everything below a directory too.
    pub fn descends(&self) -> bool {
        matches!(self, Self::RemoveTree | Self::Empty | Self::Move(_) | Self::ChangeAccessBelow)
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Remove | Self::RemoveTree | Self::RemoveEmptyDirectory => "remove",
            Self::Empty | Self::Sweep => "empty",
            Self::Move(_) => "move",
            Self::Overwrite | Self::Clobber | Self::Edit => "overwrite",
            Self::Wipe(_) => "wipe",
            Self::Append => "write",
            Self::ChangeAccess | Self::ChangeAccessBelow => "change access to",
            Self::Read => "read",
            Self::Send | Self::SendAll(_) => "send",
            Self::Stage(_) => "stage",
            Self::Copy(_) => "copy",
            Self::Load => "load",
            Self::Search(_) => "search",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// As it was written.
    pub word: Rc<str>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Resolved(Resolved),
    Unresolved(Unresolved),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resolved {
    pub path: AbsPath,
    /// The path before links were followed. A secret or a start-up file is known by this name too.
    pub spelled: AbsPath,
    pub presence: Presence,
    /// How the word came to mean this, where that isn't plain: `D is ".."`.
    pub because: Vec<String>,
}

/// What the disk has at a path before the line runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    There(Kind),
    Missing,
    /// It is missing, and the line itself makes it.
    MadeByLine,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    /// The path for people, with its unknown parts named.
    pub described: String,
    /// The least certain of its unknown parts.
    pub unknown: Unknown,
    /// The directory that it is known to lie in.
    pub directory: Option<AbsPath>,
    /// What it means if its unknown parts are empty.
    pub if_empty: Option<AbsPath>,
    /// The known start of the name that follows that directory: `app-` in `dist/app-$V/bin/x`.
    pub start: String,
    /// The whole names after its last unknown part: `bin/x` in `dist/app-$V/bin/x`. Empty if there are none.
    pub end: String,
    /// Whether only its last name is in doubt, as in `app-$(version).tgz`.
    pub is_one_name: bool,
    /// Whether it is nothing but that one unknown.
    pub is_wholly_unknown: bool,
    /// The shell in which it was written.
    pub shell: ShellKind,
}

impl Unresolved {
    /// Whether it may be any file below its directory.
    pub fn may_be_any(&self) -> bool {
        matches!(self.unknown, Unknown::Below(Selection::All | Selection::Unlisted)) && self.end.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    ForcePush,
    DeleteRemoteRef,
    RewriteHistory,
    ExpireHistory,
    DeleteCheckpoints,
    WipeDatabase,
    DeleteVolumes,
    DeleteContainers,
    DeleteStorage,
    DeleteSchedule,
    DestroyInfrastructure,
    Unpublish,
    DeleteByTool,
    EndProcesses,
    ChangeSystem,
    DisableHooks,
    Scaffold,
    FormatDevice,
    RunDownload,
    SyncToUnknown,
    ControlGuard,
    SelfApprove,
    UnreadShell,
}

/// One command as replay saw it, for `explain`.
#[derive(Clone, Debug, PartialEq)]
pub struct Traced {
    pub chain: String,
    pub command: String,
    /// What it changed in the shell: "now in ~/src".
    pub notes: Vec<String>,
}
