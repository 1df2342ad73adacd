//! Dropping old checkpoints, by age, count and size.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::objects::Id;
use super::record::Record;
use super::{Store, refs, tree};

const DAY: i64 = 24 * 60 * 60;

impl Store<'_> {
    /// Whether so many have piled up since the last prompt that a command should wait for a prune.
    pub fn is_overdue(&self) -> bool {
        self.record_names().len() > self.limits.keep_count.saturating_mul(3)
    }

    /// Prunes if the oldest record is past the age, or there are too many or too much. Sweeping reads every tree, so
    /// a few extra are let be.
    pub fn prune_if_due(&self) -> io::Result<()> {
        let records: Vec<Record> = self.record_names().iter().filter_map(|name| self.read_record(name).ok()).collect();
        let (partial, most) = (
            records.iter().filter(|record| record.paths.is_some()).count(),
            self.limits.keep_count.saturating_mul(11) / 10,
        );
        let is_due = records.len() == 1
            || partial.max(records.len() - partial) > most
            || records.first().is_some_and(|oldest| oldest.time < self.oldest_kept() - DAY)
            || records.iter().map(|record| record.added_bytes).sum::<u64>()
                > self.limits.max_store_mb.saturating_mul(1_000_000);
        if is_due { self.prune().map(drop) } else { Ok(()) }
    }

    fn oldest_kept(&self) -> i64 {
        Timestamp::now().as_second() - i64::from(self.limits.keep_days) * DAY
    }

    /// Gives the checkpoints that were dropped. Does nothing while another process is saving or restoring.
    pub fn prune(&self) -> io::Result<Vec<Record>> {
        let Some(_alone) = self.try_lock_alone()? else { return Ok(Vec::new()) };
        let (records, unreadable) = self.checkpoints()?;
        let oldest = self.oldest_kept();
        let (mut counts, mut bytes) = ([0, 0], 0);
        let (kept, dropped): (Vec<&Record>, Vec<&Record>) = records.iter().rev().partition(|record| {
            // Whole and partial checkpoints are counted apart, so that a busy turn can't push out every prompt's.
            let count = &mut counts[usize::from(record.paths.is_some())];
            (*count, bytes) = (*count + 1, bytes + record.added_bytes);
            *count == 1
                || (*count <= self.limits.keep_count
                    && record.time >= oldest
                    && bytes <= self.limits.max_store_mb.saturating_mul(1_000_000))
        });
        if dropped.is_empty() {
            return Ok(Vec::new());
        }
        if let Some((_, git)) = &self.repo {
            refs::delete(git, &dropped)?;
        }
        for record in dropped.iter().filter(|record| self.record_path(&record.name).exists()) {
            fs::remove_file(self.record_path(&record.name))?;
        }
        // A record that can't be read may need any object.
        if unreadable.is_empty() {
            self.sweep(&kept)?;
        }
        self.drop_orphans();
        Ok(dropped.into_iter().cloned().collect())
    }

    /// Removes the private objects that no checkpoint needs, and what killed processes left behind.
    fn sweep(&self, kept: &[&Record]) -> io::Result<()> {
        let (objects, mut needed) = (self.objects(), HashSet::new());
        let mut trees = kept.iter().map(|record| Id::parse(&record.tree)).collect::<io::Result<Vec<Id>>>()?;
        let mut visited = HashSet::new();
        while let Some(id) = trees.pop() {
            let Some((_, mut content)) = visited.insert(id).then(|| objects.open(id)).transpose()?.flatten() else {
                continue;
            };
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            for (_, entry) in tree::parse(&bytes, id.as_bytes().len())? {
                needed.insert(entry.id);
                trees.extend((tree::kind(entry.mode) == tree::DIRECTORY).then_some(entry.id));
            }
        }
        let needed: HashSet<_> = needed.into_iter().chain(visited).map(|id| objects.path(id)).collect();
        let directories = entries(&objects.directory).chain([self.scratch()]);
        directories
            .flat_map(|directory| entries(&directory))
            .filter(|file| !needed.contains(file))
            .try_for_each(fs::remove_file)
    }

    /// A project that is gone never prunes its own store, so the others do once its checkpoints have aged out.
    fn drop_orphans(&self) {
        let age = Duration::from_secs(u64::from(self.limits.keep_days).max(90) * DAY.unsigned_abs());
        for store in self.directory.parent().into_iter().flat_map(entries) {
            let is_old = fs::metadata(store.join("records"))
                .and_then(|records| records.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age));
            if is_old && fs::metadata(store.join("project")).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            {
                // It is tried again at the next prune.
                let _ = fs::remove_dir_all(store);
            }
        }
    }
}

fn entries(directory: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
