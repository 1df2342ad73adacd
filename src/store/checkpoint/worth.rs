//! What a call is about to cost: whether it takes the only copy of something, or has turned out to take nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::ops::ControlFlow;

use super::record::Worth;
use super::snapshot::{File, Snapshot};
use super::{Comparison, Newer, Store, Watch, databases, tree};
use crate::policy::{Exposure, GitThing, Verdict, transient};
use crate::system::git::Repo;
use crate::value::text;

/// What a call would do in one work tree.
pub struct Threat {
    /// By path from the root.
    pub exposures: BTreeMap<Vec<u8>, Exposure>,
    /// What it also copies. Where it removes that, only its step can tell whether the last copy has gone.
    pub copied: BTreeSet<Vec<u8>>,
    pub doomed: Vec<GitThing>,
    pub verdict: Verdict,
}

impl Threat {
    /// A journal goes as its database does.
    fn exposure_of(&self, path: &[u8]) -> Option<Exposure> {
        let known = |path: &[u8]| tree::ancestors(path).find_map(|above| self.exposures.get(above).copied());
        known(path).or_else(|| known(databases::main_file(path)?))
    }
}

impl Store<'_> {
    /// What the call does at its worst, and the files of which it takes the only copy.
    pub(super) fn weigh(&self, threat: &Threat, snapshot: &Snapshot) -> (Worth, Vec<Vec<u8>>) {
        let files = snapshot.files.iter().filter(|(path, _)| !path.ends_with(b"/"));
        let victims: Vec<_> = files.filter_map(|(path, file)| Some((path, file, threat.exposure_of(path)?))).collect();
        let going = victims.iter().filter(|(_, _, exposure)| matches!(exposure, Exposure::Lost | Exposure::Replaced));
        let (tracked, held) = self.in_index(threat, going.map(|(path, file, _)| (&path[..], *file)).collect());
        let (mut worst, mut lost) = (None, Vec::new());
        for (path, file, exposure) in victims {
            let is_tracked = tracked.contains(&path[..]) || exposure == Exposure::Discarded;
            let is_copied =
                || exposure == Exposure::Lost && tree::ancestors(path).any(|above| threat.copied.contains(above));
            let is_spare = || {
                file.size == 0
                    || is_copied()
                    || held.contains(&path[..])
                    || (!tracked.contains(&path[..]) && self.is_cache(path))
            };
            let worth = match exposure {
                Exposure::Partly | Exposure::Tracked | Exposure::MaybeDiscarded => Worth::Removal,
                _ if transient::is_log(path) && !is_tracked => Worth::Log,
                Exposure::Edited | Exposure::Moved => Worth::Edit,
                Exposure::Replaced if is_spare() => Worth::Replacement,
                _ if is_spare() => Worth::Removal,
                _ => Worth::OnlyCopy,
            };
            if worth == Worth::OnlyCopy {
                lost.push(path.clone());
            }
            worst = worst.max(Some(worth));
        }
        let least = if !threat.verdict.stops() {
            worst.unwrap_or(Worth::Removal)
        } else if threat.doomed.is_empty() {
            Worth::Removal
        } else {
            Worth::OnlyCopy
        };
        (worst.map_or(least, |worst| worst.max(least)), lost)
    }

    /// Those of `files` that the repository they are in tracks, and those that its index has as they are. A repository
    /// that goes with them doesn't count.
    fn in_index<'f>(
        &self,
        threat: &Threat,
        files: BTreeMap<&'f [u8], &File>,
    ) -> (HashSet<&'f [u8]>, HashSet<&'f [u8]>) {
        let (mut tracked, mut held) = (HashSet::new(), HashSet::new());
        let Some((last, _)) = files.last_key_value() else { return (tracked, held) };
        let folders: BTreeSet<&[u8]> = threat.exposures.keys().map(|path| tree::parent(path)).collect();
        let repos = folders.into_iter().filter_map(|folder| Repo::around(self.disk, &self.absolute(folder)));
        let repos: BTreeMap<_, _> = repos.filter_map(|repo| Some((self.relative(&repo.top)?, repo))).collect();
        for (top, repo) in repos {
            let mut path = tree::prefix_below(&top);
            let prefix = path.len();
            // An index that can't be read holds nothing, which errs towards telling and keeping.
            let _ = repo.scan_index(&mut |entry| {
                path.truncate(prefix);
                path.extend_from_slice(entry.path);
                if let Some((path, file)) = files.get_key_value(&path[..]) {
                    tracked.insert(*path);
                    // Where git converts a file, only its stat data can match.
                    let is_same = entry.id == file.entry.id.as_bytes() || entry.stamp() == file.stamp;
                    if entry.is_settled && is_same {
                        held.insert(*path);
                    }
                }
                if path[..] > **last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        (tracked, held)
    }

    fn is_cache(&self, path: &[u8]) -> bool {
        let mut folders = tree::parent(path).split(|byte| *byte == b'/');
        let is_named = transient::is_cache(path) || folders.any(|name| transient::is_folder(&text::from_bytes(name)));
        is_named && self.repo.as_ref().is_some_and(|(repo, _)| repo.ignores(&self.absolute(path), &self.folders.home))
    }

    /// Notes in the checkpoint `name` that its call has cost nothing, if all is still as it was saved. Gives whether so.
    pub fn mark_if_harmless(&self, name: &str, watch: &Watch<'_>) -> io::Result<bool> {
        let _keeps_prune_away = self.lock_shared()?;
        let mut record = self.read_record(name)?;
        if !record.story.was_harmless && Comparison::new(self, watch).plan(&[], &record, Newer::Stay)?.is_empty() {
            record.story.was_harmless = true;
            self.write_record(&record)?;
        }
        Ok(record.story.was_harmless)
    }

    /// For a call that has run after all.
    pub fn unmark_harmless(&self, name: &str) -> io::Result<()> {
        let _keeps_prune_away = self.lock_shared()?;
        let mut record = self.read_record(name)?;
        if record.story.was_harmless {
            record.story.was_harmless = false;
            self.write_record(&record)?;
        }
        Ok(())
    }
}
