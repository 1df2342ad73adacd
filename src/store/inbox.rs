//! What one process of the hook leaves for another: calls that still need their step, asks whose answer isn't known,
//! and losses that haven't been told yet. It is one flat folder, usually empty, so that looking into it costs next to
//! nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::system::AbsPath;
use crate::system::folders::{Folders, drop_older, write_private};
use crate::value::digest::short_hash;

/// How long a file stays in the inbox. Its session has surely ended by then.
const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Inbox<'a>(pub &'a Folders);

/// A call that may have changed files.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub session: String,
    pub call: String,
    /// The call as it may be kept.
    pub detail: String,
    /// The root of the agent's project, if the call was made in another work tree.
    pub home: Option<String>,
    /// A hash of each word in the call that may be a file's name.
    words: BTreeSet<String>,
    #[serde(skip)]
    file: PathBuf,
}

/// That the only copy of something has gone, or is about to, and has been saved.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notice {
    /// The call as it may be kept. Empty if none is known.
    pub detail: String,
    /// The first few lost files, and how many there are.
    pub files: Vec<String>,
    pub count: usize,
    /// What the repository lost, in words.
    pub things: Vec<String>,
    /// Whether it is told before the call runs.
    pub is_ahead: bool,
    /// The call that must have run before this is true. It waits for the user's yes.
    pub after_call: Option<String>,
    /// Whether the user has heard it, and only the agent hasn't.
    pub is_shown: bool,
    /// Instead of all that: a message for the user, which waits until the host can show it.
    pub held_back: Option<String>,
}

/// A store's root, and a name there.
pub type Checkpoint = (String, String);

/// A call that the user was asked about, and that isn't known to have run.
pub struct Unanswered {
    pub checkpoints: Vec<Checkpoint>,
    file: PathBuf,
}

/// What lies in the inbox at one moment.
pub struct Contents(Vec<(String, PathBuf)>);

pub fn session_key(session: &str) -> String {
    if session.is_empty() { String::new() } else { short_hash(session) }
}

impl Job {
    /// `text` is all in the call that may name a file.
    pub fn new(session: String, call: String, detail: String, text: &str) -> Self {
        const WORDS: usize = 200;
        let words = text.split(|c: char| c.is_whitespace() || "/\\'\"`;&|<>()=,".contains(c));
        let words: BTreeSet<&str> = words.filter(|word| !word.is_empty()).take(WORDS).collect();
        Self { session, call, detail, words: words.into_iter().map(short_hash).collect(), ..Self::default() }
    }

    /// If this fails, the next step only names the call again.
    pub fn strike_off(&self) {
        let _ = fs::remove_file(&self.file);
    }

    /// Whether the call has this file name in it.
    pub fn names(&self, name: &str) -> bool {
        name.split_whitespace().all(|word| self.words.contains(&short_hash(word)))
    }
}

impl Notice {
    /// No more than this many paths are named.
    pub const NAMED: usize = 3;

    pub fn of_files(detail: &str, lost: Vec<AbsPath>) -> Self {
        let files = lost.iter().take(Self::NAMED).map(|path| path.as_str().to_owned()).collect();
        Self { detail: detail.to_owned(), files, count: lost.len(), ..Self::default() }
    }
}

impl Unanswered {
    fn read(file: &Path) -> Option<Self> {
        Some(Self { checkpoints: serde_json::from_slice(&fs::read(file).ok()?).ok()?, file: file.to_owned() })
    }

    /// If this fails, the ask is only looked at again.
    pub fn strike_off(&self) {
        let _ = fs::remove_file(&self.file);
    }
}

impl Contents {
    pub fn asks(&self, session: &str) -> Vec<Unanswered> {
        self.starting_with(|| format!("ask.{}.", session_key(session)))
            .filter_map(|file| Unanswered::read(file))
            .collect()
    }

    pub fn has_jobs(&self) -> bool {
        self.0.iter().any(|(name, _)| name.starts_with("job."))
    }

    /// Takes out the session's notices that pass the test, oldest first. Of hooks that run at once, one gets each.
    pub fn take_notices(&self, session: &str, is_due: impl Fn(&Notice) -> bool) -> Vec<Notice> {
        let files = self.starting_with(|| format!("notice.{}.", session_key(session)));
        let read = files.filter_map(|file| Some((serde_json::from_slice(&fs::read(file).ok()?).ok()?, file)));
        read.filter(|(notice, file)| is_due(notice) && fs::remove_file(file).is_ok())
            .map(|(notice, _)| notice)
            .collect()
    }

    /// `start` is only called if there are files, which spares an ordinary call a hash.
    fn starting_with<F: Fn() -> String>(&self, start: F) -> impl Iterator<Item = &PathBuf> + use<'_, F> {
        let start = if self.0.is_empty() { String::new() } else { start() };
        self.0.iter().filter(move |(name, _)| name.starts_with(&start)).map(|(_, file)| file)
    }
}

impl Inbox<'_> {
    fn folder(self) -> PathBuf {
        self.0.state.join("inbox").to_os()
    }

    pub fn contents(self) -> Contents {
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect();
        files.sort_unstable();
        Contents(files)
    }

    fn put(self, kind: &str, key: &str, value: &impl Serialize) -> io::Result<()> {
        let name = format!("{kind}.{key}.{:020}.{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        write_private(&self.folder().join(name), &serde_json::to_vec(value)?)
    }

    pub fn add_job(self, root: &AbsPath, job: &Job) -> io::Result<()> {
        self.put("job", &short_hash(root.as_str()), job)
    }

    /// The jobs for the work tree at `root`, oldest first.
    pub fn jobs(self, root: &AbsPath) -> Vec<Job> {
        let contents = self.contents();
        let files = contents.starting_with(|| format!("job.{}.", short_hash(root.as_str())));
        let read = |file: &PathBuf| {
            Some(Job { file: file.clone(), ..serde_json::from_slice(&fs::read(file).ok()?).unwrap_or_default() })
        };
        files.filter_map(read).collect()
    }

    fn ask_file(self, session: &str, call: &str) -> PathBuf {
        self.folder().join(format!("ask.{session}.{call}"))
    }

    pub fn add_ask(self, session: &str, call: &str, checkpoints: &[Checkpoint]) -> io::Result<()> {
        write_private(&self.ask_file(session, call), &serde_json::to_vec(checkpoints)?)
    }

    /// The ask about this call, if there was one.
    pub fn ask(self, session: &str, call: &str) -> Option<Unanswered> {
        Unanswered::read(&self.ask_file(session, call))
    }

    /// `session` is the session's key.
    pub fn post(self, session: &str, notice: &Notice) -> io::Result<()> {
        self.put("notice", session, notice)
    }

    pub fn drop_stale(self) {
        drop_older(&self.folder(), KEPT);
    }
}
