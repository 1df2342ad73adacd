//! Dropping old checkpoints, by age, count and size.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::objects::Id;
use super::record::Record;
use super::scan::MEGABYTE;
use super::{Store, refs, tree};

const DAY: i64 = 24 * 60 * 60;
/// A project may only be on a disk that isn't mounted.
const ORPHAN_DAYS: u64 = 90;

impl Store<'_> {
    /// Whether so many have piled up since the last prompt that a command should wait for a prune.
    pub fn is_overdue(&self) -> bool {
        /// Both kinds at their limit, and as many again of one.
        const TIMES_THE_COUNT: usize = 3;
        self.record_names().len() > self.config.checkpoints.keep_count.saturating_mul(TIMES_THE_COUNT)
    }

    /// Prunes if the oldest record is past the age, or there are too many or too much. Sweeping reads every tree, so
    /// a day's or a tenth extra are let be.
    pub fn prune_if_due(&self) -> io::Result<()> {
        let records: Vec<Record> = self.record_names().iter().filter_map(|name| self.read_record(name).ok()).collect();
        let partial = records.iter().filter(|record| record.paths.is_some()).count();
        let most = self.config.checkpoints.keep_count;
        // A new store may be that of a moved project, whose older checkpoints are only refs.
        let is_due = records.len() == 1
            || partial.max(records.len() - partial) > most.saturating_add(most / 10)
            || records.first().is_some_and(|oldest| oldest.time < self.oldest_kept() - DAY)
            || records.iter().map(|record| record.added_bytes).sum::<u64>() > self.most_bytes();
        if is_due && !self.config.has_unknown_retention { self.prune().map(drop) } else { Ok(()) }
    }

    fn oldest_kept(&self) -> i64 {
        Timestamp::now().as_second() - i64::from(self.config.checkpoints.keep_days) * DAY
    }

    fn most_bytes(&self) -> u64 {
        self.config.checkpoints.max_store_mb.saturating_mul(MEGABYTE)
    }

    /// The checkpoints that stay, and those that go.
    fn sort_out<'r>(&self, records: &'r [Record]) -> (Vec<&'r Record>, Vec<&'r Record>) {
        let (mut kept, mut dropped, mut bytes) = (Vec::new(), Vec::new(), 0);
        // Whole checkpoints are counted apart and get their room first, so that a busy turn can't push out every prompt's.
        let (whole, partial): (Vec<&Record>, Vec<&Record>) =
            records.iter().rev().partition(|record| record.paths.is_none());
        for newest_first in [whole, partial] {
            let mut staying = 0;
            for (position, record) in newest_first.iter().enumerate().take(self.config.checkpoints.keep_count.max(1)) {
                // An unchanged work tree adds no checkpoint, so a whole one ages from when the next was made.
                let time =
                    if record.paths.is_none() { newest_first[position.saturating_sub(1)].time } else { record.time };
                if position > 0 && (time < self.oldest_kept() || bytes + record.added_bytes > self.most_bytes()) {
                    break;
                }
                (staying, bytes) = (position + 1, bytes + record.added_bytes);
            }
            kept.extend(&newest_first[..staying]);
            dropped.extend(&newest_first[staying..]);
        }
        (kept, dropped)
    }

    /// Gives the checkpoints that were dropped. Does nothing while another process is saving or restoring.
    pub fn prune(&self) -> io::Result<Vec<Record>> {
        if self.config.has_unknown_retention {
            return Err(io::Error::other("the config is broken, and may say to keep more; mend it first"));
        }
        let Some(_alone) = self.try_lock_alone()? else { return Ok(Vec::new()) };
        let (records, unreadable) = self.checkpoints()?;
        let (kept, dropped) = self.sort_out(&records);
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
        let age =
            Duration::from_secs(u64::from(self.config.checkpoints.keep_days).max(ORPHAN_DAYS) * DAY.unsigned_abs());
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
