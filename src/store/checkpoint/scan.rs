//! Reading files into a snapshot. Whatever the repository doesn't have is copied into the private store as it is read.

use std::fs;
use std::io;

use super::listing::{self, Listed, Listing};
use super::objects::{Id, Loose, Type};
use super::record::{Skipped, Why};
use super::snapshot::{File, Snapshot, Standing, Storage};
use super::stamps::Stamps;
use super::tree::{self, Entry};
use super::{Store, Watch, below, git_at, unlisted};
use crate::hosts;
use crate::policy::build_output::ALWAYS_BUILT;
use crate::policy::config::MEGABYTE;
use crate::policy::{secrets, transient};
use crate::system::case;
use crate::system::git::Repo;
use crate::system::os::Seen;
use crate::value::text;

/// A larger file stays out of the repository, which keeps every version until git's next clean-up.
const PUBLIC_BYTES: u64 = MEGABYTE;

/// Whether build output below a directory is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Everything,
    WithoutBuildOutput,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Thorough,
    /// Passes over untracked logs that have changed.
    Quick,
}

/// How far an object that the store already has is trusted.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    IfThere,
    /// For a file that is about to go.
    IfIntact,
}

/// How a secret is looked for. A private key may have any name, so a file that neither git nor an earlier save has seen
/// is opened.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    AtName,
    Inside,
}

pub struct Scan<'s, 'a> {
    store: &'s Store<'a>,
    watch: &'s Watch<'s>,
    objects: Loose,
    stamps: Stamps,
    pub snapshot: Snapshot,
    pace: Pace,
    trust: Trust,
    /// Whether the root lies in or above a folder of secrets, where any name can be one.
    is_in_secret_folder: bool,
}

impl<'s, 'a> Scan<'s, 'a> {
    /// The store's shared lock must be held until a record or the manifest has what is read.
    pub fn new(store: &'s Store<'a>, watch: &'s Watch<'s>) -> Self {
        Self {
            store,
            watch,
            objects: store.objects(),
            stamps: Stamps::new(store.id_length),
            snapshot: Snapshot::default(),
            pace: Pace::Thorough,
            trust: Trust::IfThere,
            is_in_secret_folder: store.exclusions.may_hold_secret_folder(&store.root),
        }
    }

    /// Reads everything that git tracks or doesn't ignore, and of the rest what matters and fits.
    pub fn of_work_tree(store: &'s Store<'a>, pace: Pace, watch: &'s Watch<'s>) -> io::Result<Self> {
        if store.config.has_unknown_secrets {
            return Err(io::Error::other("the config's `secrets` can't be read, and one might be saved"));
        }
        let stamps = Stamps::load(&store.stamps_file(), store.id_length);
        let mut scan = Self { stamps, pace, ..Self::new(store, watch) };
        let Listing { files, others } = store.listing()?;
        scan.add_repository(files)?;
        let is_listed = |path: &[u8]| scan.snapshot.files.contains_key(path);
        let (rest, uncovered) = unlisted::choose(store, others, &is_listed, watch)?;
        let standing = if store.repo.is_some() { Standing::Ignored } else { Standing::Untracked };
        for (path, seen) in rest {
            if let Some(file) = scan.read(&path, seen, standing, None)? {
                scan.snapshot.files.insert(path, file);
            }
        }
        scan.snapshot.uncovered = uncovered;
        if let Some(bytes) = scan.stamps.to_keep() {
            store.write_file(&store.stamps_file(), &bytes)?;
        }
        Ok(scan)
    }

    fn add_repository(&mut self, listed: Vec<Listed>) -> io::Result<()> {
        let mut pending = self.add_listed(b"", listed)?;
        // The files of submodules and nested repositories can't be in the commit, so they are kept privately.
        while let Some(path) = pending.pop() {
            let (top, disk) = (self.store.absolute(&path), self.store.disk);
            let is_other =
                |nested: &Repo<'_>| self.store.repo.iter().all(|(own, _)| nested.common_dir != own.common_dir);
            let Some(nested) = Repo::at(disk, top.clone()).filter(is_other) else { continue };
            match listing::list(&nested, &git_at(disk, &top), &self.store.folders.home) {
                Ok(listing) => pending.extend(self.add_listed(&[&path[..], b"/"].concat(), listing.files)?),
                Err(_) => self.skip(&path, Why::Unreadable),
            }
        }
        Ok(())
    }

    /// `prefix` is empty for the project's own repository. Gives the directories among `listed`, which are
    /// repositories of their own.
    fn add_listed(&mut self, prefix: &[u8], listed: Vec<Listed>) -> io::Result<Vec<Vec<u8>>> {
        let (mut nested, mut files) = (Vec::new(), Vec::with_capacity(listed.len()));
        let is_own = prefix.is_empty();
        for Listed { path, seen, indexed, is_clean, is_vouched_for, is_withheld } in listed {
            let path = if is_own { path } else { [prefix, &path].concat() };
            let may_be_public = is_own && !is_withheld;
            let standing = match indexed {
                _ if is_clean => Standing::Clean,
                Some(_) => Standing::Modified,
                None => Standing::Untracked,
            };
            let stored = indexed.map(|indexed| indexed.id).filter(|_| is_own);
            self.snapshot.staged.extend(stored.filter(|_| !is_clean).map(|id| (path.clone(), id)));
            let mut file = match (seen, stored) {
                (Some(found), _) if found.is(tree::DIRECTORY) => {
                    nested.push(path.clone());
                    None
                }
                (Some(found), Some(id)) if is_vouched_for => self
                    .is_wanted(&path, &found, Look::AtName)?
                    .then(|| File::new(&found, id, Storage::Index, standing)),
                (Some(found), _) => self.read(&path, found, standing, stored)?,
                (None, _) => None,
            };
            if let Some(file) = file.as_mut().filter(|file| file.storage == Storage::Private) {
                if indexed.is_some_and(|indexed| indexed.id == file.entry.id) {
                    file.standing = Standing::Clean;
                }
                if may_be_public && file.size <= PUBLIC_BYTES {
                    file.storage = Storage::Repository;
                }
            }
            let stays_as_indexed = |indexed: &Entry| match &seen {
                Some(found) => {
                    found.is(tree::DIRECTORY) == (indexed.mode == tree::SUBMODULE)
                        && file.is_none_or(|file| file.storage == Storage::Private)
                }
                None => is_withheld,
            };
            if let Some(indexed) = indexed.filter(|indexed| is_own && stays_as_indexed(indexed)) {
                self.snapshot.withheld.insert(path.clone(), indexed);
            }
            files.extend(file.map(|file| (path, file)));
        }
        self.snapshot.files.append(&mut files.into_iter().collect());
        Ok(nested)
    }

    /// Adds `path` and all below it, ignored or not.
    pub fn add_below(&mut self, path: &[u8], depth: Depth) -> io::Result<()> {
        (self.pace, self.trust) = (Pace::Thorough, Trust::IfIntact);
        self.snapshot.modes.take();
        let mut pending = vec![path.to_vec()];
        while let Some(path) = pending.pop() {
            let on_disk = below(&self.store.top, &path);
            let seen = match Seen::at(&on_disk) {
                Ok(seen) => seen,
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                    continue;
                }
                Err(_) => {
                    self.skip(&path, Why::Unreadable);
                    continue;
                }
            };
            if !seen.is(tree::DIRECTORY) {
                self.add_named(path, seen)?;
                continue;
            }
            let Ok(entries) = fs::read_dir(&on_disk) else {
                self.skip(&path, Why::Unreadable);
                continue;
            };
            let directory = tree::prefix_below(&path);
            for entry in entries {
                let entry = entry?;
                let inner = [&directory, entry.file_name().as_encoded_bytes()].concat();
                // Outside the project a repository is a victim like any other.
                if case::is_guarded_by(entry.file_name().as_encoded_bytes(), ".git") && !self.store.is_outside() {
                    self.skip(&inner, Why::Repository);
                } else if !(entry.file_type()?.is_dir() && self.is_left_out(&inner, depth)) {
                    pending.push(inner);
                }
            }
            if !directory.is_empty() {
                let file = File::new(&seen, Id::from_bytes(&[]), Storage::Private, Standing::Untracked);
                self.snapshot.files.insert(directory, file);
            }
        }
        Ok(())
    }

    fn add_named(&mut self, path: Vec<u8>, seen: Seen) -> io::Result<()> {
        match self.snapshot.files.get_mut(&path) {
            Some(file) if file.storage == Storage::Index => {}
            Some(file) if self.objects.has_intact(file.entry.id, Type::Blob) => {
                if file.standing == Standing::Ignored {
                    file.standing = Standing::Untracked;
                }
            }
            _ => {
                if let Some(file) = self.read(&path, seen, Standing::Untracked, None)? {
                    self.snapshot.files.insert(path, file);
                }
            }
        }
        Ok(())
    }

    fn is_left_out(&self, directory: &[u8], depth: Depth) -> bool {
        let path = self.store.absolute(directory);
        let is_built = || {
            if self.store.is_outside() {
                ALWAYS_BUILT.contains(&path.name())
            } else {
                self.store.exclusions.is_build_output(&path)
            }
        };
        path == self.store.folders.state || (depth == Depth::WithoutBuildOutput && is_built())
    }

    fn skip(&mut self, path: &[u8], why: Why) {
        self.snapshot.skipped.push(Skipped { path: text::from_bytes(path).into_owned(), why });
    }

    /// Whether it is a file or link that may be saved.
    fn is_wanted(&mut self, path: &[u8], seen: &Seen, look: Look) -> io::Result<bool> {
        self.watch.tick()?;
        let name = tree::name(path);
        let is_secret = seen.is(tree::FILE)
            && (self.is_in_secret_folder
                || secrets::may_be_named(name)
                || (look == Look::Inside && secrets::may_be_key(name, seen.size)))
            && self.store.exclusions.is_secret(&self.store.absolute(path));
        if hosts::is_placeholder(path, seen.size, seen.mode) {
            return Ok(false);
        } else if is_secret {
            self.skip(path, Why::Secret);
        }
        Ok(!is_secret && (seen.is(tree::FILE) || seen.is(tree::SYMLINK)))
    }

    /// `stored` is what the repository has for the file, which needn't be copied.
    fn read(
        &mut self,
        path: &[u8],
        mut seen: Seen,
        standing: Standing,
        stored: Option<Id>,
    ) -> io::Result<Option<File>> {
        /// A file that changes during so many readings is being written all the time.
        const TRIES: usize = 3;
        let is_log = !standing.is_tracked() && transient::is_log(path);
        let is_new = !self.stamps.knows(&seen);
        let look = if is_new { Look::Inside } else { Look::AtName };
        if (self.pace == Pace::Quick && is_log && is_new) || !self.is_wanted(path, &seen, look)? {
            return Ok(None);
        }
        for _ in 0..TRIES {
            match self.copy(path, &seen, stored)? {
                Ok(id) if stored == Some(id) => return Ok(Some(File::new(&seen, id, Storage::Index, Standing::Clean))),
                Ok(id) => return Ok(Some(File::new(&seen, id, Storage::Private, standing))),
                Err(Why::Busy) => self.stamps.forget(&seen),
                Err(why) => {
                    self.skip(path, why);
                    return Ok(None);
                }
            }
            match Seen::at(&below(&self.store.top, path)) {
                Ok(now) if now.is(tree::kind(seen.mode)) => seen = now,
                _ => return Ok(None),
            }
        }
        self.skip(path, Why::Busy);
        Ok(None)
    }

    /// The file's id, once the store or the repository has its content. The inner error leaves out this one file; the
    /// outer one, such as a full disk, ends the scan.
    fn copy(&mut self, path: &[u8], seen: &Seen, stored: Option<Id>) -> io::Result<Result<Id, Why>> {
        let (limits, on_disk) = (&self.store.config.checkpoints, below(&self.store.top, path));
        let fits = self.snapshot.added_bytes + seen.size <= limits.max_save_bytes();
        if seen.size > limits.max_file_bytes() {
            return Ok(Err(Why::TooLarge));
        } else if !fits && stored.is_none() && !self.stamps.knows(seen) {
            return Ok(Err(Why::OverTotal));
        }
        let why = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::Interrupted => Why::Busy,
            _ => Why::Unreadable,
        };
        let id = match self.stamps.id(&on_disk, seen) {
            Ok(id) => id,
            Err(error) => return Ok(Err(why(error))),
        };
        let is_kept = || match self.trust {
            Trust::IfThere => self.objects.has(id),
            Trust::IfIntact => self.objects.has_intact(id, Type::Blob),
        };
        if stored == Some(id) || is_kept() {
            return Ok(Ok(id));
        } else if !fits {
            return Ok(Err(Why::OverTotal));
        }
        match seen.open(&on_disk).map(|(size, content)| self.objects.write(id, Type::Blob, size, content)) {
            Ok(Ok(())) => {
                self.snapshot.added_bytes += seen.size;
                self.snapshot.added_room += self.objects.room([id]);
            }
            Ok(Err(error)) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            Ok(Err(error)) | Err(error) => return Ok(Err(why(error))),
        }
        Ok(Ok(id))
    }
}
