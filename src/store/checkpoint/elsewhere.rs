//! The checkpoints that a project's agent has caused in other work trees: a worktree, a root, an added directory.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::{Record, Store};
use crate::system::AbsPath;
use crate::system::folders::{drop_older, write_private};
use crate::value::digest::short_hash;
use crate::value::text;

impl Store<'_> {
    /// Notes that the checkpoint `name` of the work tree at `root` was saved for a call in this project.
    pub fn note_elsewhere(&self, root: &AbsPath, name: &str) -> io::Result<()> {
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        let _makes_the_store = self.lock_shared()?;
        let folder = self.directory.join("elsewhere");
        drop_older(&folder, DAY * self.config.checkpoints.keep_days.max(1));
        write_private(&folder.join(format!("{name}.{}", short_hash(root.as_str()))), &text::to_bytes(root.as_str()))
    }

    /// The names of those checkpoints, by work tree.
    pub fn elsewhere(&self) -> BTreeMap<AbsPath, BTreeSet<String>> {
        let mut found: BTreeMap<AbsPath, BTreeSet<String>> = BTreeMap::new();
        for note in
            fs::read_dir(self.directory.join("elsewhere")).into_iter().flatten().flatten().map(|note| note.path())
        {
            if let Some(root) = fs::read(&note).ok().and_then(|root| AbsPath::parse(&text::from_bytes(&root))) {
                found.entry(root).or_default().extend(note.file_stem().map(text::from_os));
            }
        }
        found
    }

    /// What orders the checkpoints of different work trees. Their names only do so to the second.
    pub fn made_at(&self, record: &Record) -> (i64, Option<SystemTime>) {
        (record.time, fs::metadata(self.record_path(&record.name)).and_then(|file| file.modified()).ok())
    }
}
