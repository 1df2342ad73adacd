//! Putting files back. The present state is saved first, and what can't be saved is left alone.

use std::collections::HashSet;
use std::path::Path;
use std::{fmt, fs, io};

use super::compare::{Change, Comparison, Kind, Newer};
use super::dropped::Thing;
use super::objects::Type;
use super::plan::Plan;
use super::record::{Cause, LISTED, Record, Skipped, Why};
use super::save::{Extent, Request};
use super::tree::{self, Entry, is_within};
use super::{Store, below};
use crate::system::os;
use crate::system::platform::NATIVE;
use crate::value::text;

pub struct Restored {
    /// The checkpoint of the state before.
    pub way_back: String,
    pub done: Vec<Change>,
    /// What has been made again in the repository, as it is now.
    pub things: Vec<Thing>,
    /// What stands in the way and couldn't be saved.
    pub blocked: Vec<Skipped>,
    pub failed: Vec<Failure>,
}

/// A file that couldn't be put back.
pub struct Failure {
    pub path: Vec<u8>,
    pub error: io::Error,
}

impl Restored {
    pub fn files(&self) -> impl Iterator<Item = &[u8]> {
        files(&self.done)
    }

    pub fn is_whole(&self) -> bool {
        self.blocked.is_empty() && self.failed.is_empty()
    }
}

impl Failure {
    /// Whether the saved copy is gone or damaged, so that another try is of no use.
    fn is_final(&self) -> bool {
        matches!(self.error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidData)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", text::printable(&text::from_bytes(&self.path)), self.error)?;
        if NATIVE.is_windows() && self.error.kind() == io::ErrorKind::PermissionDenied {
            f.write_str(". Another program may have it open")?;
        }
        Ok(())
    }
}

/// The paths that are changed, but for the directories that are only made again.
fn files(changes: &[Change]) -> impl Iterator<Item = &[u8]> {
    changes.iter().filter(|change| !(change.is_directory() && change.is_creation())).map(|change| &change.path[..])
}

fn paths<'c>(changes: impl Iterator<Item = &'c Change>) -> Vec<Vec<u8>> {
    changes.map(|change| change.path.clone()).collect()
}

impl Store<'_> {
    /// Saves the work tree, or where that can't be done, as with a broken repository, all that `plan` touches.
    fn save_before(&self, plan: &Plan, watch: &super::Watch<'_>) -> io::Result<Record> {
        let request =
            |extent, paths| Request { extent, paths, ..Request::work_tree(Cause::Restore, plan.record.name.clone()) };
        let in_the_way = paths(plan.changes.iter().filter(|change| !change.is_creation()));
        let whole = self.is_work_tree().then(|| self.save(&request(Extent::WorkTree, in_the_way), watch));
        match whole {
            Some(Ok(saved)) => Ok(saved.record),
            _ => Ok(self.save(&request(Extent::PathsOnly, paths(plan.changes.iter())), watch)?.record),
        }
    }
}

impl Comparison<'_, '_> {
    pub fn restore(&mut self, mut plan: Plan) -> io::Result<Restored> {
        let store = self.store;
        let _keeps_prune_away = store.lock_shared()?;
        let mut before = store.save_before(&plan, self.watch)?;
        // The work tree may be a worktree that has been removed.
        fs::create_dir_all(&store.top)?;
        let in_the_way = paths(plan.changes.iter().filter(|change| !change.is_creation()));
        let obstacle =
            |skipped: &Skipped| in_the_way.iter().find(|path| is_within(&text::to_bytes(&skipped.path), path));
        let blocked: Vec<Skipped> =
            before.skipped.iter().filter(|skipped| obstacle(skipped).is_some()).cloned().collect();
        let obstacles: Vec<&Vec<u8>> = blocked.iter().filter_map(obstacle).collect();

        let (things, failed) = self.put_back(&mut plan, &obstacles).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("{error}; the state before this restore is checkpoint {}", before.name),
            )
        })?;
        let given_up = failed.iter().filter(|failure| failure.is_final());
        before.skipped.extend(
            given_up
                .map(|failure| Skipped { path: text::from_bytes(&failure.path).into_owned(), why: Why::Unreadable }),
        );
        // Only now does `undo` move past the checkpoint, so an interrupted restore is finished by the next one.
        match &plan.paths {
            None => before.restored = Some(plan.record.name.clone()),
            Some(asked_for) => {
                let files: Vec<&[u8]> = files(&plan.changes).collect();
                let paths = if files.len() <= LISTED { files } else { asked_for.iter().map(Vec::as_slice).collect() };
                before.story.restored_paths = paths.iter().map(|path| text::from_bytes(path).into_owned()).collect();
            }
        }
        store.write_record(&before)?;
        // If this fails, the next step finds these changes, and the checkpoint above explains them.
        let _ = store.pass_over_changes(self.watch);
        Ok(Restored { way_back: before.name, done: plan.changes, things, blocked, failed })
    }

    /// Refs come first, since moving the checked-out branch changes the files that the rest is put on.
    fn put_back(&mut self, plan: &mut Plan, obstacles: &[&Vec<u8>]) -> io::Result<(Vec<Thing>, Vec<Failure>)> {
        let store = self.store;
        if !plan.things.is_empty() {
            store.unpack(&plan.record.story.dropped)?;
        }
        let refs = plan.things.iter().filter(|thing| !thing.is_staged());
        let mut things = refs.map(|thing| store.make_again(thing)).collect::<io::Result<Vec<_>>>()?;
        if !things.is_empty() && store.head() != self.trail.now {
            *self = Self::new(store, self.watch);
            *plan = self.plan(&[], &plan.record, Newer::Stay)?;
        }
        plan.changes.retain(|change| !obstacles.iter().any(|path| is_within(&change.path, path)));
        let mut failed = Vec::new();
        let mut note = |change: &Change, result: io::Result<()>| {
            failed.extend(result.err().map(|error| Failure { path: change.path.clone(), error }));
        };
        for change in &plan.changes {
            self.watch.tick()?;
            note(change, self.apply(change));
        }
        // A directory gets its mode last, as that may forbid writing into it.
        for change in plan.changes.iter().rev().filter(|change| change.is_directory()) {
            let mode = change.entry().map(|entry| entry.mode).filter(|mode| *mode != tree::DIRECTORY);
            let path = below(&store.top, &change.path);
            if fs::symlink_metadata(&path).is_ok_and(|made| made.is_dir()) {
                note(change, os::set_mode(&path, mode.unwrap_or(tree::USUAL_DIRECTORY)));
            }
        }
        for staged in plan.things.iter().filter(|thing| thing.is_staged()) {
            things.push(store.make_again(staged)?);
        }
        let undone: HashSet<&[u8]> = failed.iter().flat_map(|failure| tree::ancestors(&failure.path)).collect();
        plan.changes.retain(|change| !undone.contains(&change.path[..]));
        Ok((things, failed))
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
            Kind::SetMode(mode) => os::set_mode(&path, mode),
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
                if present.is_some() {
                    fs::remove_file(&path)?;
                }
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
                let target = self.reader.bytes(entry.id, Type::Blob)?;
                builder.make_in(directory, |link| os::symlink(os::name(&target), link))?.into_temp_path()
            } else {
                let mut file = builder.tempfile_in(directory)?;
                self.reader.copy(entry.id, Type::Blob, file.as_file_mut())?;
                os::set_mode(file.path(), entry.mode)?;
                file.into_temp_path()
            };
            if present.is_some_and(fs::Metadata::is_dir) && path.exists() {
                fs::remove_dir_all(path)?;
            }
            new.persist(path).map_err(io::Error::from)
        };
        if !same_disk {
            return write_in(directory);
        }
        // Two mounts of one disk have the same device, and still refuse a rename between them.
        match write_in(&scratch) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => write_in(directory),
            written => written,
        }
    }
}
