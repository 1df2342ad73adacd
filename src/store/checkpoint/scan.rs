//! Reading files into a snapshot: their modes and ids, and which store each belongs in.

use std::collections::BTreeMap;
use std::fs;
use std::io;

use super::listing::{self, Listed};
use super::objects::Id;
use super::record::{Skipped, Why};
use super::stamps::Stamps;
use super::tree::{self, Entry};
use super::{Store, Watch, below};
use crate::effect::git::Address;
use crate::hosts;
use crate::policy::build_output::OFTEN_BUILT;
use crate::policy::secrets;
use crate::system::AbsPath;
use crate::system::case;
use crate::system::git::Repo;
use crate::system::git::run::Git;
use crate::system::os::Seen;
use crate::value::text;

pub(super) const MEGABYTE: u64 = 1_000_000;

#[derive(Default)]
pub struct Snapshot {
    /// By path from the root. An empty directory's ends in a slash.
    pub files: BTreeMap<Vec<u8>, File>,
    /// What the commit keeps from the index in place of what is on the disk.
    pub withheld: BTreeMap<Vec<u8>, Entry>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Copy)]
pub struct File {
    pub entry: Entry,
    pub size: u64,
    pub home: Home,
}

/// Where a file's content is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// The repository has it already.
    Index,
    Repository,
    Private,
}

/// Whether build output below a directory is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Everything,
    WithoutBuildOutput,
    /// For a project without git, where nothing says which of the usual names are build output.
    WithoutLikelyBuildOutput,
}

pub struct Scan<'s, 'a> {
    store: &'s Store<'a>,
    watch: &'s Watch<'s>,
    pub stamps: Stamps,
    pub snapshot: Snapshot,
    /// Whether the root lies in or above a folder of secrets, where any name can be one.
    is_in_secret_folder: bool,
    /// Bytes that may still be taken in.
    room: u64,
}

impl<'s, 'a> Scan<'s, 'a> {
    pub fn new(store: &'s Store<'a>, stamps: Stamps, watch: &'s Watch<'s>) -> Self {
        Self {
            store,
            watch,
            stamps,
            snapshot: Snapshot::default(),
            is_in_secret_folder: store.exclusions.may_hold_secret_folder(&store.root),
            room: store.config.checkpoints.max_save_mb.saturating_mul(MEGABYTE),
        }
    }

    /// Adds everything that git tracks or doesn't ignore; without git, all but build output.
    pub fn add_work_tree(&mut self) -> io::Result<()> {
        let Some((repo, git)) = &self.store.repo else { return self.add_below(b"", Depth::WithoutLikelyBuildOutput) };
        let mut pending = self.add_listed(b"", listing::list(repo, git)?, Home::Repository)?;
        // The files of submodules and nested repositories can't be in the commit, so they are kept privately.
        while let Some(path) = pending.pop() {
            let top = self.absolute(&path);
            let Some(nested) = Repo::at(repo.disk, top.clone()).filter(|nested| nested.common_dir != repo.common_dir)
            else {
                continue;
            };
            match listing::list(&nested, &Git::new(repo.disk, &Address::of(top))) {
                Ok(listed) => pending.extend(self.add_listed(&[&path[..], b"/"].concat(), listed, Home::Private)?),
                Err(_) => self.skip(&path, Why::Unreadable),
            }
        }
        Ok(())
    }

    /// Gives the directories among `listed`, which are repositories of their own.
    fn add_listed(&mut self, prefix: &[u8], listed: Vec<Listed>, home: Home) -> io::Result<Vec<Vec<u8>>> {
        let (mut nested, mut files) = (Vec::new(), Vec::with_capacity(listed.len()));
        for Listed { path, seen, indexed, is_vouched_for, is_withheld } in listed {
            let path = if prefix.is_empty() { path } else { [prefix, &path].concat() };
            let file = match &seen {
                Some(found) if found.is(tree::DIRECTORY) => {
                    nested.push(path.clone());
                    None
                }
                Some(found) if home == Home::Repository && is_vouched_for => {
                    self.read(&path, found, Home::Index, indexed.map(|indexed| indexed.id))?
                }
                Some(found) if is_withheld => self.read(&path, found, Home::Private, None)?,
                Some(found) => self.read(&path, found, home, indexed.map(|indexed| indexed.id))?,
                None => None,
            };
            let stays_as_indexed = |indexed: &Entry| match &seen {
                Some(found) => {
                    found.is(tree::DIRECTORY) == (indexed.mode == tree::SUBMODULE)
                        && file.is_none_or(|file| file.home == Home::Private)
                }
                None => is_withheld,
            };
            if let Some(indexed) = indexed.filter(|indexed| home == Home::Repository && stays_as_indexed(indexed)) {
                self.snapshot.withheld.insert(path.clone(), indexed);
            }
            files.extend(file.map(|file| (path, file)));
        }
        self.snapshot.files.append(&mut files.into_iter().collect());
        Ok(nested)
    }

    /// Adds `path` and all below it, privately. What the snapshot has already stays as it is.
    pub fn add_below(&mut self, path: &[u8], depth: Depth) -> io::Result<()> {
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
                if !self.snapshot.files.contains_key(&path)
                    && let Some(file) = self.read(&path, &seen, Home::Private, None)?
                {
                    self.snapshot.files.insert(path, file);
                }
                continue;
            }
            let Ok(entries) = fs::read_dir(&on_disk) else {
                self.skip(&path, Why::Unreadable);
                continue;
            };
            let directory = if path.is_empty() { path } else { [&path[..], b"/"].concat() };
            for entry in entries {
                let entry = entry?;
                let inner = [&directory, entry.file_name().as_encoded_bytes()].concat();
                if case::is_guarded_by(entry.file_name().as_encoded_bytes(), ".git") {
                    self.skip(&inner, Why::Repository);
                } else if !(entry.file_type()?.is_dir() && self.is_left_out(&inner, depth)) {
                    pending.push(inner);
                }
            }
            if !directory.is_empty() {
                let entry = Entry { mode: seen.mode, id: Id::from_bytes(&[]) };
                self.snapshot.files.insert(directory, File { entry, size: 0, home: Home::Private });
            }
        }
        Ok(())
    }

    fn is_left_out(&self, directory: &[u8], depth: Depth) -> bool {
        let path = self.absolute(directory);
        let is_likely = depth == Depth::WithoutLikelyBuildOutput && OFTEN_BUILT.contains(&path.name());
        path == self.store.state
            || is_likely
            || (depth != Depth::Everything && self.store.exclusions.is_build_output(&path))
    }

    fn is_secret(&self, path: &[u8]) -> bool {
        let name = &path[tree::parent(path).len()..];
        (self.is_in_secret_folder || secrets::may_be_named(name))
            && self.store.exclusions.is_secret(&self.absolute(path))
    }

    fn absolute(&self, path: &[u8]) -> AbsPath {
        self.store.root.join(&text::from_bytes(path))
    }

    fn skip(&mut self, path: &[u8], why: Why) {
        self.snapshot.skipped.push(Skipped { path: text::from_bytes(path).into_owned(), why });
    }

    /// `indexed` is the id that the index has, which at `Home::Index` is known to be the file's.
    fn read(&mut self, path: &[u8], seen: &Seen, home: Home, indexed: Option<Id>) -> io::Result<Option<File>> {
        self.watch.tick()?;
        let id = match indexed {
            _ if !seen.is(tree::FILE) && !seen.is(tree::SYMLINK) => return Ok(None),
            _ if hosts::is_placeholder(path, seen.size, seen.mode) => return Ok(None),
            _ if seen.is(tree::FILE) && self.is_secret(path) => Err(Why::Secret),
            Some(id) if home == Home::Index => Ok(Some(id)),
            _ => self.hash(path, seen, indexed.filter(|_| home == Home::Repository)),
        };
        let mode = if seen.is(tree::SYMLINK) { tree::SYMLINK } else { seen.mode };
        match id {
            Ok(id) => Ok(id.map(|id| File { entry: Entry { mode, id }, size: seen.size, home })),
            Err(why) => {
                self.skip(path, why);
                Ok(None)
            }
        }
    }

    /// `None` if the file has gone. It takes up room unless it is the object `stored`.
    fn hash(&mut self, path: &[u8], seen: &Seen, stored: Option<Id>) -> Result<Option<Id>, Why> {
        if seen.size > self.store.config.checkpoints.max_file_mb.saturating_mul(MEGABYTE) {
            return Err(Why::TooLarge);
        } else if seen.size > self.room && stored.is_none() {
            return Err(Why::OverTotal);
        }
        let id = match self.stamps.id(&below(&self.store.top, path), seen) {
            Ok(id) => id,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(_) => return Err(Why::Unreadable),
        };
        if stored != Some(id) {
            self.room = self.room.checked_sub(seen.size).ok_or(Why::OverTotal)?;
        }
        Ok(Some(id))
    }
}
