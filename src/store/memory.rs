//! What is remembered of one session of an agent. The hook writes it, and judging only reads it.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::policy::session::{Session, Turn};
use crate::system::AbsPath;
use crate::system::folders::{Folders, drop_older, make_private, write_private};
use crate::system::os;
use crate::value::digest::short_hash;

const FORMAT: u32 = 1;
/// As long as Claude Code keeps a session to be resumed.
const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    format: u32,
    /// The directories that the user has added during the session.
    pub directories: Vec<String>,
    /// A hash of each warning that the user has been shown.
    pub warnings: Vec<String>,
    /// Four digits of a hash of each masked value that git doesn't hold, the latest first.
    pub uncommitted: Vec<String>,
    /// As in [`Session`].
    pub made: Vec<String>,
    pub at_work: Vec<(SystemTime, SystemTime)>,
    pub approved: Vec<String>,
    /// The calls that may add to those, and haven't been reported as done. The latest comes first.
    pub under_way: Vec<UnderWay>,
    pub turn: Option<TurnStart>,
}

#[derive(Serialize, Deserialize)]
pub struct UnderWay {
    /// The hash that stands for the call.
    pub call: String,
    pub start: SystemTime,
    /// What it may make.
    pub missing: Vec<String>,
    /// The files that it writes to if the user says yes.
    pub asked: Vec<String>,
    /// Whether it works in what the agent has made before.
    pub is_in_own: bool,
}

/// As [`Turn`].
#[derive(Serialize, Deserialize)]
pub struct TurnStart {
    pub time: SystemTime,
    pub top: String,
    pub commit: String,
}

fn folder(folders: &Folders) -> PathBuf {
    folders.state.join("sessions").to_os()
}

fn file(folders: &Folders, session: &str) -> PathBuf {
    folder(folders).join(format!("{}.json", short_hash(session)))
}

impl Memory {
    /// Empty for a session without a name, and if the file can't be read, which errs towards asking and warning.
    pub fn of(folders: &Folders, session: &str) -> Self {
        let bytes = if session.is_empty() { None } else { fs::read(file(folders, session)).ok() };
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn into_session(self) -> Session {
        let paths = |texts: Vec<String>| texts.iter().filter_map(|text| AbsPath::parse(text)).collect();
        let turn = |TurnStart { time, top, commit }| Some(Turn { time, top: AbsPath::parse(&top)?, commit });
        Session {
            directories: paths(self.directories),
            made: paths(self.made),
            at_work: self.at_work.into_iter().map(|(start, end)| start..=end).collect(),
            approved: paths(self.approved),
            turn: self.turn.and_then(turn),
        }
    }

    pub fn update(folders: &Folders, session: &str, change: impl FnOnce(&mut Self)) -> io::Result<()> {
        if session.is_empty() {
            return Err(io::Error::other("the host didn't name the session"));
        }
        make_private(&folder(folders))?;
        let _one_hook_at_a_time = os::lock_folder(&folder(folders))?;
        let mut memory = Self { format: FORMAT, ..Self::of(folders, session) };
        change(&mut memory);
        drop_older(&folder(folders), KEPT);
        write_private(&file(folders, session), &serde_json::to_vec(&memory)?)
    }
}
