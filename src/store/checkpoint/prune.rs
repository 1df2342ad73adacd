//! Dropping the records that there is no room for, and sweeping up after them.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::objects::Id;
use super::record::Record;
use super::{Store, refs, retention, room_of};
use crate::system::os;

const DAY: i64 = 24 * 60 * 60;
/// A project may only be on a disk that isn't mounted.
const ORPHAN_DAYS: u64 = 90;
/// Pruning reads every tree. So that it isn't due again at once, it leaves one part in this many of the size limit free.
const SLACK: u64 = 10;

impl Store<'_> {
    /// What the last prune left, and then what each save has added, in eight bytes each.
    fn tally_file(&self) -> PathBuf {
        self.directory.join("tally")
    }

    /// Notes what new objects take on the disk, in the whole blocks that a prune counts.
    pub(super) fn tally(&self, added_room: u64) -> io::Result<()> {
        if added_room == 0 {
            Ok(())
        } else {
            os::open_to_append(&self.tally_file())?.write_all(&added_room.to_le_bytes())
        }
    }

    fn is_too_large(&self) -> bool {
        let tally = fs::read(self.tally_file()).unwrap_or_default();
        let mut sizes = tally.as_chunks().0.iter().map(|size| u64::from_le_bytes(*size));
        let (left, added) = (sizes.next().unwrap_or(0), sizes.fold(0, u64::saturating_add));
        let most = self.config.checkpoints.max_store_bytes();
        left.saturating_add(added) > most && added > most / SLACK / 2
    }

    /// Whether so much has piled up that a prune can't wait for the next prompt. It reads no record.
    pub fn is_overdue(&self) -> bool {
        /// A prune keeps up to `keep_count` records in each of three groups. This leaves room for one more such lot.
        const TIMES_THE_COUNT: usize = 4;
        self.is_too_large()
            || self.record_names().len() > self.config.checkpoints.keep_count.saturating_mul(TIMES_THE_COUNT)
    }

    /// Prunes if the oldest record is past the age, there are too many or too much, or a save was cut off. So that
    /// not every prompt prunes, the age may be passed by a day, and the count by a tenth.
    pub fn prune_if_due(&self) -> io::Result<()> {
        let records: Vec<Record> = self.record_names().iter().filter_map(|name| self.read_record(name).ok()).collect();
        let most = self.config.checkpoints.keep_count;
        // A new store may be that of a copied project, whose older checkpoints are only refs.
        let is_due = records.len() == 1
            || retention::largest_group(&records) > most.saturating_add(most / 10)
            || records.first().is_some_and(|oldest| oldest.time < self.oldest_kept() - DAY)
            || self.is_too_large()
            || entries(&self.scratch()).next().is_some();
        if is_due && !self.config.has_unknown_retention { self.prune().map(drop) } else { Ok(()) }
    }

    fn oldest_kept(&self) -> i64 {
        Timestamp::now().as_second() - i64::from(self.config.checkpoints.keep_days) * DAY
    }

    /// What the files at the top of the store take, of which the list of the work tree is the largest.
    pub(super) fn room_of_lists(&self) -> u64 {
        entries(&self.directory).map(|file| room_of(&file)).sum()
    }

    /// Gives the records that were dropped. Does nothing while another process is saving or restoring.
    pub fn prune(&self) -> io::Result<Vec<Record>> {
        if self.config.has_unknown_retention {
            return Err(io::Error::other("the config is broken, and may say to keep more; mend it first"));
        }
        let Some(_alone) = self.try_lock_alone()? else { return Ok(Vec::new()) };
        let (records, unreadable) = self.records();
        let most = self.config.checkpoints.max_store_bytes();
        let slack = most / SLACK;
        let retained = self.retain(&records, most - slack, self.oldest_kept())?;
        if let Some(git) = self.keeper_of_objects() {
            refs::delete(&git, &retained.dropped)?;
        }
        for record in retained.dropped.iter().filter(|record| !record.is_only_ref) {
            fs::remove_file(self.record_path(&record.name))?;
        }
        // A record that can't be read may need any object.
        if unreadable.is_empty() {
            self.sweep(&retained.needed)?;
            self.take_back(retained.lent_bytes + slack / 2)?;
        }
        self.write_file(&self.tally_file(), &(retained.private_bytes + retained.lent_bytes).to_le_bytes())?;
        self.drop_orphans();
        Ok(retained.dropped.into_iter().cloned().collect())
    }

    /// Removes the private objects that aren't `needed`, and what killed processes left behind.
    fn sweep(&self, needed: &HashSet<Id>) -> io::Result<()> {
        let objects = self.objects();
        let needed: HashSet<_> = needed.iter().map(|id| objects.path(*id)).collect();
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

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
