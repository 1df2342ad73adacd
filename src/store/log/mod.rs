//! The record of what was denied, asked and saved: one JSON object a line, private and bounded.

pub mod calls;
pub mod redact;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::guard::{Guard, Report};
use crate::policy::secrets::known;
use crate::system::folders::{Folders, make_private};
use crate::system::os;
use crate::value::text;

pub const FORMAT: u32 = 1;
/// Past this the log starts again, and the one before it is kept.
const LARGEST: u64 = 2 << 20;
const COMMAND_CHARS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub format: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    /// `deny`, `ask`, `approved`, `observed` or `saved`.
    pub verdict: String,
    pub host: String,
    pub project: String,
    pub command: String,
    pub path: Option<String>,
    pub rule: Option<String>,
    pub checkpoint: Option<String>,
}

/// `text`, which is of the call that `report` is about, as it may be kept.
pub fn safe_for_call(guard: &Guard<'_>, report: &Report, text: &str) -> String {
    let is_name_of_tool = text::is_name(text);
    if !is_name_of_tool && guard.writes_secret(report) {
        "[a command that writes a secret]".to_owned()
    } else {
        safe_to_keep(guard, text)
    }
}

/// The start of a command, with its credentials taken out.
pub fn safe_to_keep(guard: &Guard<'_>, command: &str) -> String {
    redacted_start(guard, command, COMMAND_CHARS)
}

pub fn redacted_start(guard: &Guard<'_>, command: &str, chars: usize) -> String {
    // Cutting first could leave half a credential that no longer looks like one.
    let start = &command[..command.ceil_char_boundary(4 * chars + 512)];
    let mut known = guard.known_secrets(start).values_in(start);
    text::shorten(&redact::redact(&known::replaced(start, &mut known, |_| redact::HIDDEN.to_owned())), chars)
        .into_owned()
}

fn files(folders: &Folders) -> [PathBuf; 2] {
    ["log.1.jsonl", "log.jsonl"].map(|name| folders.state.join(name).to_os())
}

/// One `write` to a file opened for appending, so that lines from parallel hooks never mix.
pub fn append(folders: &Folders, entry: &Entry) -> io::Result<()> {
    let [older, current] = files(folders);
    let open = || os::open_to_append(&current);
    let mut file = open().or_else(|_| make_private(&folders.state.to_os()).and_then(|()| open()))?;
    file.write_all(&[serde_json::to_vec(entry)?, b"\n".to_vec()].concat())?;
    // Only one of several hooks may rename it, and only while it is still the file that they wrote to.
    if file.metadata()?.len() > LARGEST && file.try_lock().is_ok() && os::is_same_file(&file, &current)? {
        fs::rename(current, older)?;
    }
    Ok(())
}

/// Every entry, oldest first, and how many lines couldn't be read.
pub fn read(folders: &Folders) -> io::Result<(Vec<Entry>, usize)> {
    let (mut entries, mut damaged) = (Vec::new(), 0);
    for file in files(folders).iter().filter(|file| file.is_file()) {
        for line in text::from_file(&fs::read(file)?).lines().filter(|line| !line.trim().is_empty()) {
            match serde_json::from_str(line) {
                Ok(entry) => entries.push(entry),
                Err(_) => damaged += 1,
            }
        }
    }
    Ok((entries, damaged))
}
