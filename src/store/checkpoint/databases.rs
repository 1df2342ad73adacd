//! A database and its journal are one thing: either alone lacks rows, and a journal of another time corrupts it.

use std::collections::BTreeSet;

use super::compare::{Change, Kind};
use super::{Store, below};
use crate::policy::build_output::names_database;
use crate::system::os::Seen;

const JOURNALS: [&[u8]; 3] = [b"-wal", b"-journal", b".wal"];
/// SQLite's index of its `-wal`, which it makes again.
const SHARED_MEMORY: &[u8] = b"-shm";

/// The database that `path` would be the journal of.
pub fn main_file(path: &[u8]) -> Option<&[u8]> {
    JOURNALS.iter().chain([&SHARED_MEMORY]).find_map(|ending| path.strip_suffix(*ending))
}

/// Whether such a journal has committed rows until its database takes them in.
pub fn holds_rows(journal: &[u8]) -> bool {
    journal.ends_with(b"wal")
}

/// Where the journals of a file named like a database would be.
pub fn journal_paths(path: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    JOURNALS.iter().filter(|_| names_database(path)).map(move |ending| [path, ending].concat())
}

impl Store<'_> {
    fn has_anything_at(&self, path: &[u8]) -> bool {
        Seen::at(&below(&self.top, path)).is_ok()
    }

    fn is_database(&self, path: &[u8]) -> bool {
        names_database(path) || self.has_anything_at(&[path, SHARED_MEMORY].concat())
    }

    /// The journals that the file at `path` has on the disk.
    pub(super) fn journals(&self, path: &[u8]) -> Vec<Vec<u8>> {
        let endings = if self.is_database(path) { &JOURNALS[..] } else { &[] };
        endings.iter().map(|ending| [path, ending].concat()).filter(|journal| self.has_anything_at(journal)).collect()
    }

    pub(super) fn is_database_in_use(&self, path: &[u8]) -> bool {
        !self.journals(main_file(path).unwrap_or(path)).is_empty()
    }

    /// Makes `changes` bring back a journal only with its database or where `is_named`, and remove the journals that a
    /// database didn't have when it was saved. `is_saved` says whether the checkpoint has a path.
    pub(super) fn pair_journals(
        &self,
        changes: &mut Vec<Change>,
        is_named: impl Fn(&[u8]) -> bool,
        mut is_saved: impl FnMut(&[u8]) -> bool,
    ) {
        let written = changes.iter().filter(|change| change.entry().is_some() && !change.is_directory());
        let written: BTreeSet<Vec<u8>> = written.map(|change| change.path.clone()).collect();
        changes.retain(|change| {
            let is_alone =
                |main: &[u8]| !written.contains(main) && self.has_anything_at(main) && self.is_database(main);
            !main_file(&change.path).is_some_and(is_alone) || is_named(&change.path)
        });
        for path in written.iter().filter(|path| main_file(path).is_none() && self.is_database(path)) {
            let present = JOURNALS.iter().chain([&SHARED_MEMORY]).map(|ending| [&path[..], ending].concat());
            let stale = present.filter(|journal| self.has_anything_at(journal) && !is_saved(journal));
            for path in stale.collect::<Vec<_>>() {
                changes.retain(|change| change.path != path);
                changes.push(Change { path, kind: Kind::Delete });
            }
        }
    }
}
