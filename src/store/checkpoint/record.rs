//! What is known of a checkpoint besides its files. `docs/format.md` gives the format.

use std::collections::BTreeSet;
use std::fs;
use std::io;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use super::dropped::Dropped;
use super::head::Head;
use super::locks::Lock;
use super::tree::is_within;
use crate::value::text;

pub const FORMAT: u32 = 2;
/// The changed files that a record lists. Its tree has them all.
pub const LISTED: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub name: String,
    /// Seconds since 1970.
    pub time: i64,
    pub cause: Cause,
    /// A hash of the prompt, the command with its credentials redacted, or the user's message.
    pub detail: String,
    pub tree: String,
    /// The commit at `refs/checkpoints/NAME`, which holds some of the tree's objects.
    pub commit: Option<String>,
    /// What a partial checkpoint covers. `None` for the whole work tree.
    pub paths: Option<Vec<String>>,
    /// Files that were there but were not saved.
    pub skipped: Vec<Skipped>,
    pub added_bytes: u64,
    /// The checkpoint that was then restored, once that has finished.
    pub restored: Option<String>,
    #[serde(flatten)]
    pub story: Story,
    /// Whether only its commit is left, which has no modes, and for a file with a filter only what git keeps.
    #[serde(skip)]
    pub is_only_ref: bool,
}

/// What format 2 adds to a record.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    /// The fraction of a second that [`Record::time`] leaves out.
    pub nanosecond: i32,
    /// Hashes that stand for the agent's session and for its call. Empty if there is none.
    pub session: String,
    pub call: String,
    /// How the prompt began, with its credentials redacted.
    pub words: String,
    /// For a step, as it was afterwards.
    pub head: Option<Head>,
    pub worth: Worth,
    /// The files of which the tree has the only copy.
    pub lost: Vec<String>,
    /// What a step has seen, and how many changes there was no room for.
    pub changes: Vec<Observed>,
    pub more_changes: usize,
    /// The tree of a whole checkpoint's ignored files.
    pub ignored: Option<String>,
    pub dropped: Dropped,
    /// What it added to the repository.
    pub lent_bytes: u64,
    /// The files that were then restored, or if they are many their folders, where that wasn't all of the checkpoint.
    pub restored_paths: Vec<String>,
    /// Whether its call was asked about, and had changed nothing by the next call or the end of the turn.
    pub was_harmless: bool,
    /// Whether it was saved for what git would discard, which may well move `HEAD` too.
    pub is_for_git: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Prompt,
    Command,
    #[default]
    Manual,
    Restore,
    /// Files have changed since the last look. Its tree has them as they were.
    Step,
    /// A prompt at which nothing had changed. It holds no files.
    Turn,
}

/// What the call that a record is about does, at its worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Worth {
    Log,
    /// Edits or moves a file.
    Edit,
    /// Replaces a file that git holds.
    Replacement,
    #[default]
    Removal,
    OnlyCopy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    pub path: String,
    pub how: How,
    /// Whether the call has the file's name in it, and so meant to change it.
    pub is_named: bool,
    pub is_tracked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Removed,
    Emptied,
    Edited,
    Appended,
    Made,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    Secret,
    TooLarge,
    OverTotal,
    Unreadable,
    Busy,
    Repository,
}

impl How {
    pub fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Emptied => "emptied",
            Self::Edited => "edited",
            Self::Appended => "added to",
            Self::Made => "made",
        }
    }
}

impl Why {
    /// Whether such a file is never saved, rather than couldn't be this time.
    pub fn is_deliberate(self) -> bool {
        matches!(self, Self::Secret | Self::Repository)
    }
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Command => "command",
            Self::Manual => "manual",
            Self::Restore => "restore",
            Self::Step => "step",
            Self::Turn => "turn",
        }
    }
}

impl Record {
    pub fn is_whole(&self) -> bool {
        self.paths.is_none()
    }

    /// Whether it is only part of the history, and no checkpoint to be listed.
    pub fn is_observation(&self) -> bool {
        matches!(self.cause, Cause::Step | Cause::Turn)
    }

    /// What orders the records of different work trees. Their names only do so to the second.
    pub fn moment(&self) -> (i64, i32) {
        (self.time, self.story.nanosecond)
    }

    /// Whether it was saved before a restore that wasn't whole, and brought back `path`.
    pub fn has_restored(&self, path: &[u8]) -> bool {
        self.story.restored_paths.iter().any(|restored| is_within(path, &text::to_bytes(restored)))
    }

    /// The ids of its trees: its own, and that of the ignored files if it has one.
    pub(super) fn trees(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.tree).chain(&self.story.ignored).map(String::as_str)
    }

    /// The files of which it has the only copy.
    pub(super) fn lost_paths(&self) -> BTreeSet<Vec<u8>> {
        self.story.lost.iter().map(|path| text::to_bytes(path).into_owned()).collect()
    }

    /// The paths that it says were changed, or were about to be.
    pub fn mentioned(&self) -> impl Iterator<Item = &str> {
        let named = self.paths.iter().flatten().filter(|_| self.cause == Cause::Command);
        let observed = self.story.changes.iter().map(|change| &change.path);
        named.chain(&self.story.lost).chain(observed).map(String::as_str)
    }

    pub fn describe(&self) -> String {
        let detail = text::printable(&text::shorten(&self.detail, 60));
        match self.cause {
            Cause::Prompt | Cause::Turn if self.story.words.is_empty() => format!("prompt {detail}"),
            Cause::Prompt | Cause::Turn => format!("prompt \"{}\"", text::printable(&self.story.words)),
            Cause::Step if detail.is_empty() => "before a change that no call is known to have made".to_owned(),
            Cause::Command | Cause::Step => format!("before `{detail}`"),
            Cause::Manual if detail.is_empty() => "saved by hand".to_owned(),
            Cause::Manual => format!("saved by hand: {detail}"),
            Cause::Restore => format!("before restoring {detail}"),
        }
    }
}

impl std::fmt::Display for Skipped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let why = match self.why {
            Why::Secret => "holds credentials, which are never saved",
            Why::TooLarge => "is past the size limit for a file (`checkpoints.max-file-mb`)",
            Why::OverTotal => "is past the size limit for one save (`checkpoints.max-save-mb`)",
            Why::Unreadable => "can't be read",
            Why::Busy => "kept changing while it was being saved",
            Why::Repository => "is a repository's history, which isn't saved",
        };
        write!(f, "{} {why}", text::printable(&self.path))
    }
}

pub fn no_free_name() -> io::Error {
    io::Error::other("there is no free name for a checkpoint")
}

/// The names to try for a checkpoint made at `time`, all of which sort after `latest`.
pub fn names_after(time: i64, latest: &str) -> impl Iterator<Item = String> + use<> {
    const SECOND: usize = "YYYYmmdd-HHMMSS".len();
    let now = Timestamp::from_second(time).unwrap_or_default().strftime("%Y%m%d-%H%M%S").to_string();
    // If the clock has been set back, the order still holds.
    let (stem, latest) = (now.as_str().max(latest.get(..SECOND).unwrap_or("")).to_owned(), latest.to_owned());
    let names = (1..10_000).map(move |count| if count == 1 { stem.clone() } else { format!("{stem}-{count:04}") });
    names.filter(move |name| *name > latest)
}

impl Store<'_> {
    /// A record of this moment, which has no name or files yet.
    pub(super) fn new_record(&self, cause: Cause, detail: String) -> Record {
        let now = Timestamp::now();
        let story = Story {
            nanosecond: now.subsec_nanosecond(),
            session: self.session.clone(),
            head: self.head(),
            ..Story::default()
        };
        Record { format: FORMAT, time: now.as_second(), cause, detail, story, ..Record::default() }
    }

    /// Names a record that has no ref, and writes it.
    pub(super) fn add_record(&self, record: &mut Record) -> io::Result<()> {
        let _one_name_at_a_time = self.lock(Lock::Names)?;
        let latest = self.record_names().pop().unwrap_or_default();
        record.name = names_after(record.time, &latest).next().ok_or_else(no_free_name)?;
        self.write_record(record)
    }

    /// The names of the records, oldest first.
    pub(super) fn record_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.directory.join("records")).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect();
        names.sort_unstable();
        names
    }

    pub(super) fn record_path(&self, name: &str) -> std::path::PathBuf {
        self.directory.join("records").join(format!("{name}.json"))
    }

    pub(super) fn read_record(&self, name: &str) -> io::Result<Record> {
        let path = self.record_path(name);
        let damaged =
            |cause: String| io::Error::new(io::ErrorKind::InvalidData, format!("{}: {cause}", path.display()));
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let bytes = fs::read(&path)?;
        if serde_json::from_slice(&bytes).is_ok_and(|Versioned { format }| format > FORMAT) {
            return Err(damaged("a newer rootfence wrote this checkpoint; upgrade to read it".to_owned()));
        }
        serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))
    }

    pub(super) fn write_record(&self, record: &Record) -> io::Result<()> {
        self.write_file(&self.record_path(&record.name), &serde_json::to_vec(record)?)
    }
}
