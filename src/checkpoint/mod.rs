//! Saves and restores a project's files. It never touches a branch, the index or the stash.
//!
//! Every checkpoint is a record and a tree in the project's private store. One of the whole work tree is also a commit
//! at `refs/checkpoints/NAME`, which holds whatever may be in the repository.

mod compare;
mod listing;
mod objects;
mod prune;
mod record;
mod refs;
mod restore;
mod save;
mod scan;
mod stamps;
mod tree;

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

pub use self::compare::{Change, Comparison, Kind, Newer};
use self::objects::Loose;
pub use self::record::{Cause, Record};
pub use self::restore::only_within;
pub use self::save::{Extent, Request, Saved};
use crate::config::{Checkpoints, Folders};
use crate::effect::git::Address;
use crate::fs::{AbsPath, FileSystem};
use crate::policy::Policy;
use crate::repo::Repo;
use crate::repo::git::Git;
use crate::repo::index::hex;

/// Listing a huge work tree takes git longer than answering a question does.
const GIT_PATIENCE: Duration = Duration::from_secs(60);

/// The checkpoints of one work tree.
pub struct Store<'a> {
    pub root: AbsPath,
    top: PathBuf,
    repo: Option<(Repo<'a>, Git)>,
    id_length: usize,
    state: AbsPath,
    pub directory: PathBuf,
    exclusions: &'a dyn Exclusions,
    limits: &'a Checkpoints,
}

/// What is never saved.
pub trait Exclusions {
    fn is_secret(&self, path: &AbsPath) -> bool;
    /// Two quick tests, which between them hold for every secret.
    fn may_name_secret(&self, name: &[u8]) -> bool;
    fn may_hold_secret_folder(&self, root: &AbsPath) -> bool;
    fn is_build_output(&self, path: &AbsPath) -> bool;
}

impl Exclusions for Policy<'_> {
    fn is_secret(&self, path: &AbsPath) -> bool {
        Policy::is_secret(self, path)
    }

    fn may_name_secret(&self, name: &[u8]) -> bool {
        crate::policy::secrets::may_be_named(name)
    }

    fn may_hold_secret_folder(&self, root: &AbsPath) -> bool {
        self.has_secrets_of_any_name_near(root)
    }

    fn is_build_output(&self, path: &AbsPath) -> bool {
        self.build_output.holds(path)
    }
}

/// Counts the files that long work has handled, reports that, and ends the work at a deadline.
pub struct Watch<'w> {
    deadline: Option<Instant>,
    progress: &'w dyn Fn(usize),
    count: Cell<usize>,
}

impl<'w> Watch<'w> {
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), progress: &|_| {}, count: Cell::new(0) }
    }

    pub fn reporting(progress: &'w dyn Fn(usize)) -> Self {
        Self { deadline: None, progress, count: Cell::new(0) }
    }

    fn tick(&self) -> io::Result<()> {
        self.count.set(self.count.get() + 1);
        (self.progress)(self.count.get());
        match self.deadline {
            Some(deadline) if Instant::now() > deadline => {
                Err(io::Error::new(io::ErrorKind::TimedOut, "there is too much to save in time"))
            }
            _ => Ok(()),
        }
    }
}

fn below(top: &Path, path: &[u8]) -> PathBuf {
    top.join(OsStr::from_bytes(path))
}

/// Twelve hex digits that stand for `text`.
pub fn short_hash(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}

/// Where the private store of the project at `root` is.
pub fn store_directory(folders: &Folders, root: &AbsPath) -> PathBuf {
    let readable: String = root.name().chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    folders.state.join("projects").join(&format!("{readable}-{}", short_hash(root.as_str()))).to_os()
}

impl<'a> Store<'a> {
    pub fn new(
        disk: &'a dyn FileSystem,
        root: AbsPath,
        exclusions: &'a dyn Exclusions,
        folders: &Folders,
        limits: &'a Checkpoints,
    ) -> Self {
        let repo = Repo::at(disk, root.clone())
            .map(|repo| (repo, Git::new(disk, &Address::of(root.clone())).with_patience(GIT_PATIENCE)));
        Self {
            top: disk.host_path(&root),
            id_length: repo.as_ref().map_or(20, |(repo, _)| repo.id_length()),
            directory: store_directory(folders, &root),
            state: folders.state.clone(),
            root,
            repo,
            exclusions,
            limits,
        }
    }

    /// Every checkpoint, oldest first, and why any record couldn't be read. A ref counts even without its record, as
    /// when the project has been moved.
    pub fn checkpoints(&self) -> io::Result<(Vec<Record>, Vec<io::Error>)> {
        let (mut records, mut unreadable) = (Vec::new(), Vec::new());
        for name in self.record_names() {
            self.read_record(&name).map_or_else(|error| unreadable.push(error), |record| records.push(record));
        }
        let refs: Vec<Record> = self.refs()?.into_iter().filter_map(|found| found.own).collect();
        // Without its ref a commit's objects may be gone, and the user who deleted the ref meant that.
        records.retain(|record| record.commit.is_none() || refs.iter().any(|found| found.commit == record.commit));
        let adopted: Vec<Record> =
            refs.into_iter().filter(|found| records.iter().all(|record| record.name != found.name)).collect();
        records.extend(adopted);
        records.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((records, unreadable))
    }

    /// Whether the work tree differs from what `record` holds.
    pub fn has_changed_since(&self, record: &Record, watch: &Watch<'_>) -> io::Result<bool> {
        let snapshot = self.scan(&Request::work_tree(Cause::Manual, String::new()), watch)?;
        Ok(save::top(&self.exact_trees(&snapshot, &self.directory_modes(&snapshot))?)?.to_string() != record.tree)
    }

    /// Fails if a checkpoint couldn't be written, without making one.
    pub fn check_writable(&self) -> io::Result<()> {
        self.lock_shared()?;
        tempfile::tempfile_in(self.scratch())?;
        self.refs()?;
        let Some((repo, _)) = &self.repo else { return Ok(()) };
        ["objects", "refs"]
            .into_iter()
            .try_for_each(|name| tempfile::tempfile_in(repo.disk.host_path(&repo.common_dir.join(name))).map(drop))
    }

    fn objects(&self) -> Loose {
        Loose { directory: self.directory.join("objects") }
    }

    fn scratch(&self) -> PathBuf {
        self.directory.join("scratch")
    }

    fn stamps_file(&self) -> PathBuf {
        self.directory.join("stamps")
    }

    /// Opens a lock file, and makes the store first if it is new. The kernel frees a killed process's locks.
    fn lock_file(&self, name: &str) -> io::Result<File> {
        if !self.scratch().is_dir() {
            let unwritable =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.directory.display()));
            DirBuilder::new().recursive(true).mode(0o700).create(self.directory.join("records")).map_err(unwritable)?;
            // It only tells people, and `prune`, whose store this is.
            let _ = std::os::unix::fs::symlink(&self.top, self.directory.join("project"));
            fs::create_dir_all(self.scratch())?;
        }
        File::options().create(true).append(true).open(self.directory.join(name))
    }

    fn lock(&self, name: &str) -> io::Result<File> {
        let file = self.lock_file(name)?;
        file.lock().map(|()| file)
    }

    fn lock_shared(&self) -> io::Result<File> {
        let file = self.lock_file("objects.lock")?;
        file.lock_shared().map(|()| file)
    }

    fn try_lock_alone(&self) -> io::Result<Option<File>> {
        let file = self.lock_file("objects.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
