//! Putting files back. The present state is saved first, and what can't be saved is left alone.

use std::fs;
use std::io;
use std::path::Path;

use super::below;
use super::compare::{Change, Comparison, Kind, Newer};
use super::record::{Cause, Record, Skipped};
use super::save::{Extent, Request};
use super::tree::{self, Entry};
use crate::system::os;
use crate::value::text;

pub struct Restored {
    /// The checkpoint of the state before.
    pub way_back: String,
    pub done: Vec<Change>,
    /// What stands in the way and couldn't be saved.
    pub blocked: Vec<Skipped>,
}

/// How much of a checkpoint is restored.
#[derive(Clone, Copy, PartialEq)]
pub enum Portion {
    All,
    /// Some paths, which leaves `undo` where it was.
    Some,
}

fn is_within(path: &[u8], directory: &[u8]) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}

/// The changes at or below any of `paths`, and the directories that they need.
pub fn only_within(mut changes: Vec<Change>, paths: &[Vec<u8>]) -> Vec<Change> {
    let is_wanted = |change: &Change| paths.iter().any(|path| path.is_empty() || is_within(&change.path, path));
    let wanted: Vec<Vec<u8>> =
        paths.iter().filter(|path| changes.iter().any(|change| is_within(&change.path, path))).cloned().collect();
    changes.retain(|change| {
        is_wanted(change) || (change.is_directory() && wanted.iter().any(|path| is_within(path, &change.path)))
    });
    changes
}

impl Comparison<'_, '_> {
    /// The checkpoint that `undo` goes to: the newest that would change something, passing over those that an
    /// earlier restore has already gone back beyond.
    pub fn undo_target<'r>(
        &mut self,
        records: &'r [Record],
        newer: Newer,
    ) -> io::Result<Option<(&'r Record, Vec<Change>)>> {
        let mut last_restore: Option<&Record> = None;
        for record in records.iter().rev() {
            let reached = last_restore.and_then(|restore| restore.restored.as_ref());
            if reached.is_some_and(|reached| record.name > *reached) {
                continue;
            } else if record.cause == Cause::Restore {
                last_restore = record.restored.as_ref().map(|_| record).or(last_restore);
                continue;
            }
            let changes = self.changes(record, newer)?;
            // What that restore had to leave alone would hold `undo` at this checkpoint for ever.
            let left =
                last_restore.iter().filter(|_| reached == Some(&record.name)).flat_map(|restore| &restore.skipped);
            let is_left = |change: &Change| {
                left.clone().map(|skipped| text::to_bytes(&skipped.path)).any(|path| is_within(&path, &change.path))
            };
            if !changes.iter().all(is_left) {
                return Ok(Some((record, changes)));
            }
        }
        Ok(None)
    }

    pub fn restore(&mut self, record: &Record, mut changes: Vec<Change>, portion: Portion) -> io::Result<Restored> {
        let store = self.store;
        let _keeps_prune_away = store.lock_shared()?;
        // The work tree may be a worktree that has been removed.
        fs::create_dir_all(&store.top)?;
        let in_the_way: Vec<Vec<u8>> = changes
            .iter()
            .filter(|change| !matches!(change.kind, Kind::Create(_)))
            .map(|change| change.path.clone())
            .collect();
        let (extent, paths) = match store.config.has_unknown_secrets {
            true => (Extent::PathsOnly, changes.iter().map(|change| change.path.clone()).collect()),
            false => (Extent::WorkTree, in_the_way.clone()),
        };
        let request = Request { cause: Cause::Restore, detail: record.name.clone(), extent, paths };
        let mut before = store.save(&request, self.watch)?.record;

        let obstacle =
            |skipped: &Skipped| in_the_way.iter().find(|path| is_within(&text::to_bytes(&skipped.path), path));
        let blocked: Vec<Skipped> =
            before.skipped.iter().filter(|skipped| obstacle(skipped).is_some()).cloned().collect();
        let obstacles: Vec<&Vec<u8>> = blocked.iter().filter_map(obstacle).collect();
        changes.retain(|change| !obstacles.iter().any(|path| is_within(&change.path, path)));

        let failed = |change: &Change, error: io::Error| {
            let path = text::printable(&text::from_bytes(&change.path));
            io::Error::new(
                error.kind(),
                format!("{path}: {error}; the state before this restore is checkpoint {}", before.name),
            )
        };
        for change in &changes {
            self.watch.tick()?;
            self.apply(change).map_err(|error| failed(change, error))?;
        }
        // A directory gets its mode last, as that may forbid writing into it.
        for change in changes.iter().rev().filter(|change| change.is_directory()) {
            if let Kind::Create(entry) | Kind::Replace(entry) = change.kind {
                let mode = if entry.mode == tree::DIRECTORY { tree::USUAL_DIRECTORY } else { entry.mode };
                fs::set_permissions(below(&store.top, &change.path), os::permissions(mode))
                    .map_err(|error| failed(change, error))?;
            }
        }
        // Only now does `undo` move past the checkpoint, so an interrupted restore is finished by the next one.
        before.restored = (portion == Portion::All).then(|| record.name.clone());
        store.write_record(&before)?;
        Ok(Restored { way_back: before.name, done: changes, blocked })
    }

    fn apply(&mut self, change: &Change) -> io::Result<()> {
        let path = below(&self.store.top, &change.path);
        let mut above = path.ancestors().skip(1).take_while(|directory| *directory != self.store.top);
        if !above.all(|directory| fs::symlink_metadata(directory).is_ok_and(|found| found.is_dir())) {
            return Err(io::Error::other("a directory above it has just been replaced"));
        }
        let present = fs::symlink_metadata(&path).ok();
        match change.kind {
            Kind::Create(_) if change.is_directory() && present.as_ref().is_some_and(fs::Metadata::is_dir) => Ok(()),
            Kind::Create(_) if present.is_some() => Err(io::Error::other("it has just been made, and isn't saved")),
            Kind::SetMode(_) if present.as_ref().is_none_or(|found| !found.is_file()) => {
                Err(io::Error::other("it has just been replaced"))
            }
            Kind::SetMode(mode) => fs::set_permissions(&path, os::permissions(mode)),
            Kind::Delete => {
                fs::remove_file(&path)?;
                // As in git, a directory goes with its last file.
                for directory in path.ancestors().skip(1).take_while(|directory| *directory != self.store.top) {
                    if fs::remove_dir(directory).is_err() {
                        break;
                    }
                }
                Ok(())
            }
            Kind::Create(_) | Kind::Replace(_) if change.is_directory() => {
                present.map_or(Ok(()), |_| fs::remove_file(&path))?;
                fs::create_dir(&path)
            }
            Kind::Create(entry) | Kind::Replace(entry) => self.put(entry, &path, present.as_ref()),
        }
    }

    /// Writes the entry beside the store if that is on the same disk, so that a kill leaves nothing in the project,
    /// and then renames it into place, which never follows a link.
    fn put(&mut self, entry: Entry, path: &Path, present: Option<&fs::Metadata>) -> io::Result<()> {
        let (scratch, directory) = (self.store.scratch(), path.parent().unwrap_or(path));
        let same_disk = os::is_same_disk(&scratch, directory)?;
        let mut write_in = |directory: &Path| -> io::Result<()> {
            let mut builder = tempfile::Builder::new();
            builder.prefix(".rootfence-");
            let new = if entry.mode == tree::SYMLINK {
                let mut target = Vec::new();
                self.copy(entry.id, "blob", &mut target)?;
                builder.make_in(directory, |link| os::symlink(os::name(&target), link))?.into_temp_path()
            } else {
                let mut file = builder.tempfile_in(directory)?;
                self.copy(entry.id, "blob", file.as_file_mut())?;
                file.as_file().set_permissions(os::permissions(entry.mode))?;
                file.into_temp_path()
            };
            if present.is_some_and(fs::Metadata::is_dir) && path.exists() {
                fs::remove_dir_all(path)?;
            }
            new.persist(path).map_err(io::Error::from)
        };
        // Two mounts of one disk have the same device, and still refuse a rename between them.
        match if same_disk { write_in(&scratch) } else { Err(io::ErrorKind::CrossesDevices.into()) } {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => write_in(directory),
            written => written,
        }
    }
}
