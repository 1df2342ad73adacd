//! The other stores that a project's user may need: its agent reaches into other work trees and outside, an agent
//! started further up reaches into it, and its worktrees get removed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use std::{fs, io};

use super::whereabouts::Whereabouts;
use super::{Cause, Record, Store, is_within};
use crate::system::AbsPath;
use crate::system::folders::{drop_older, write_private};
use crate::value::digest::short_hash;
use crate::value::text;

/// Why a store's records may concern another project.
#[derive(Default)]
pub struct Related {
    /// The checkpoints that were saved for calls in that project.
    noted: BTreeSet<String>,
    /// The project's path within the store's root, if it lies there.
    below: Option<Vec<u8>>,
    is_removed_worktree: bool,
}

impl Related {
    /// Whether `record`, which is one of `records`, is part of that project's story.
    pub fn concerns(&self, record: &Record, records: &[Record]) -> bool {
        let is_below = |below: &Vec<u8>| record.mentioned().any(|path| is_within(&text::to_bytes(path), below));
        // Only the call that removed it counts. The rest of its story ended with it.
        let is_last = || records.iter().all(|other| other.name <= record.name || other.cause == Cause::Restore);
        self.noted.contains(&record.name)
            || self.below.as_ref().is_some_and(is_below)
            || (self.is_removed_worktree && record.cause == Cause::Command && is_last())
    }
}

impl Store<'_> {
    /// Notes that the checkpoint `name` of the work tree at `root` was saved for a call in this project.
    pub fn note_elsewhere(&self, root: &AbsPath, name: &str) -> io::Result<()> {
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        let _makes_the_store = self.lock_shared()?;
        let folder = self.directory.join("elsewhere");
        drop_older(&folder, DAY * self.config.checkpoints.keep_days.max(1));
        write_private(&folder.join(format!("{name}.{}", short_hash(root.as_str()))), &text::to_bytes(root.as_str()))
    }

    /// The roots of the stores that may concern this project.
    pub fn related(&self) -> BTreeMap<AbsPath, Related> {
        let mut found: BTreeMap<AbsPath, Related> = BTreeMap::new();
        for note in
            fs::read_dir(self.directory.join("elsewhere")).into_iter().flatten().flatten().map(|note| note.path())
        {
            if let Some(root) = fs::read(&note).ok().and_then(|root| AbsPath::parse(&text::from_bytes(&root))) {
                found.entry(root).or_default().noted.extend(note.file_stem().map(text::from_os));
            }
        }
        let repository = self.repo.as_ref().map(|(repo, _)| repo.common_dir.clone());
        for other in self.other_stores() {
            let is_removed = || self.disk.metadata(&other.root.join(".git")).is_none();
            if let Some(below) = self.root.relative_to(&other.root) {
                found.entry(other.root.clone()).or_default().below = Some(text::to_bytes(below).into_owned());
            } else if repository.is_some()
                && is_removed()
                && Whereabouts::of(&other.directory).repository() == repository
            {
                found.entry(other.root).or_default().is_removed_worktree = true;
            }
        }
        found
    }

    /// The roots of the other stores that may hold `path`.
    pub fn others_around(&self, path: &AbsPath) -> Vec<AbsPath> {
        self.other_stores().map(|other| other.root).filter(|root| path.is_within(root)).collect()
    }

    /// The name by which one of this store's checkpoints is found from any project.
    pub fn full_name(&self, name: &str) -> String {
        format!("{name}@{}", short_hash(self.root.as_str()))
    }

    /// The root of the store that a full name points to, and the checkpoint's name there.
    pub fn locate<'n>(&self, name: &'n str) -> (AbsPath, &'n str) {
        let elsewhere = name.split_once('@').and_then(|(name, hash)| {
            let mut roots = self.other_stores().map(|other| other.root).chain([self.root.clone()]);
            Some((roots.find(|root| short_hash(root.as_str()) == hash)?, name))
        });
        elsewhere.unwrap_or((self.root.clone(), name))
    }
}
