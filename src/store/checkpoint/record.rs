//! What is known of a checkpoint besides its files. `docs/checkpoints.md` gives the format.

use std::fs;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::value::text;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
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
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Prompt,
    Command,
    Manual,
    Restore,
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
    Repository,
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
        }
    }
}

impl Record {
    pub fn describe(&self) -> String {
        let detail = text::printable(&text::shorten(&self.detail, 60));
        match self.cause {
            Cause::Prompt => format!("prompt {detail}"),
            Cause::Command => format!("before `{detail}`"),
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
            Why::Repository => "is a repository's history, which isn't saved",
        };
        write!(f, "{} {why}", text::printable(&self.path))
    }
}

/// The names to try for a checkpoint made at `time`, all of which sort after `latest`.
pub fn names_after(time: Timestamp, latest: &str) -> impl Iterator<Item = String> + use<> {
    const SECOND: usize = "YYYYmmdd-HHMMSS".len();
    let now = time.strftime("%Y%m%d-%H%M%S").to_string();
    // If the clock has been set back, the order still holds.
    let (stem, latest) = (now.as_str().max(latest.get(..SECOND).unwrap_or("")).to_owned(), latest.to_owned());
    let names = (1..10_000).map(move |count| if count == 1 { stem.clone() } else { format!("{stem}-{count:04}") });
    names.filter(move |name| *name > latest)
}

impl Store<'_> {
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
        let record: serde_json::Value =
            serde_json::from_slice(&fs::read(&path)?).map_err(|error| damaged(error.to_string()))?;
        if record["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(damaged("a newer rootfence wrote this checkpoint; upgrade to read it".to_owned()));
        }
        serde_json::from_value(record).map_err(|error| damaged(error.to_string()))
    }

    pub(super) fn write_record(&self, record: &Record) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.scratch())?;
        file.write_all(&serde_json::to_vec(record)?)?;
        file.persist(self.record_path(&record.name)).map(drop).map_err(io::Error::from)
    }
}
