//! A project's timeline: checkpoints before harm is done, steps that observe it afterwards, and the way back.
//! Saving never touches a branch, the index or the stash.
//!
//! Everything is a record and a tree in the project's private store. A checkpoint of the whole work tree is also a
//! commit at `refs/checkpoints/NAME`, which holds whatever may be in the repository.

mod advance;
mod compare;
mod databases;
mod dropped;
mod elsewhere;
mod head;
mod lent;
mod listing;
mod locks;
mod manifest;
mod objects;
mod plan;
mod private;
mod prune;
mod public;
mod reader;
mod record;
mod refs;
mod restore;
mod retention;
mod save;
mod scan;
mod snapshot;
mod stamps;
mod step;
mod tree;
mod undo;
mod undo_path;
mod unlisted;
mod versions;
mod watch;
mod whereabouts;
mod worth;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::advance::Occasion;
pub use self::compare::{Change, Comparison, Kind, Newer};
pub use self::databases::main_file;
pub use self::elsewhere::Related;
pub use self::manifest::has_been_seen;
use self::objects::Loose;
pub use self::plan::Plan;
pub use self::record::{Cause, How, Observed, Record};
pub use self::restore::Restored;
pub use self::save::{Extent, Request, Saved};
use self::scan::{Pace, Scan};
pub use self::tree::is_within;
pub use self::unlisted::Uncovered;
pub use self::versions::{Version, Versions};
pub use self::watch::Watch;
pub use self::whereabouts::has_any;
pub use self::worth::Threat;
use super::inbox::{self, Inbox};
use crate::effect::git::Address;
use crate::guard::Guard;
use crate::policy::Policy;
use crate::policy::config::Config;
use crate::system::folders::Folders;
use crate::system::git::run::{self, Git};
use crate::system::git::{Repo, SHA1_BYTES};
use crate::system::platform::NATIVE;
use crate::system::{AbsPath, FileSystem, os};
use crate::value::text;

/// Listing a huge work tree takes git longer than answering a question does.
const GIT_PATIENCE: Duration = Duration::from_secs(60);

/// The checkpoints of one work tree. The store whose root is `/` has what lay outside every project.
pub struct Store<'a> {
    pub root: AbsPath,
    top: PathBuf,
    disk: &'a dyn FileSystem,
    repo: Option<(Repo<'a>, Git)>,
    id_length: usize,
    folders: &'a Folders,
    pub directory: PathBuf,
    /// The hash of the session that this process serves. Empty outside one.
    session: String,
    exclusions: &'a dyn Exclusions,
    config: &'a Config,
}

/// What is never saved. Only `Policy` implements it: that is invariant in its lifetime, which a trait object hides.
trait Exclusions {
    fn is_secret(&self, path: &AbsPath) -> bool;
    fn may_hold_secret_folder(&self, root: &AbsPath) -> bool;
    fn is_build_output(&self, path: &AbsPath) -> bool;
}

impl Exclusions for Policy<'_> {
    fn is_secret(&self, path: &AbsPath) -> bool {
        Policy::is_secret(self, path)
    }

    fn may_hold_secret_folder(&self, root: &AbsPath) -> bool {
        self.has_secrets_of_any_name_near(root)
    }

    fn is_build_output(&self, path: &AbsPath) -> bool {
        self.build_output.holds(path)
    }
}

fn below(top: &Path, path: &[u8]) -> PathBuf {
    // The store for all that is outside has every drive below its top.
    if NATIVE.is_windows() && top == Path::new("/") {
        return AbsPath::root().join(&text::from_bytes(path)).to_os();
    }
    top.join(os::name(path))
}

/// What a file takes on the disk: whole blocks, of the size that most file systems use.
fn room_of(file: &Path) -> u64 {
    const BLOCK: u64 = 4096;
    file.metadata().map_or(0, |file| file.len().next_multiple_of(BLOCK))
}

fn git_at(disk: &dyn FileSystem, directory: &AbsPath) -> Git {
    Git::new(disk, &Address::of(directory.clone())).with_patience(GIT_PATIENCE)
}

impl<'a> Store<'a> {
    /// The checkpoints of the work tree at `root`. If that has been moved there, they follow it now.
    pub fn new(guard: &'a Guard<'_>, policy: &'a Policy<'_>, root: AbsPath) -> Self {
        let session = inbox::session_key(&guard.context.session);
        Self::open(policy.places.disk, &guard.context.folders, policy, &guard.config, session, root)
    }

    /// The checkpoints of another work tree, for the same user.
    pub fn other(&self, root: AbsPath) -> Self {
        Self::open(self.disk, self.folders, self.exclusions, self.config, self.session.clone(), root)
    }

    fn open(
        disk: &'a dyn FileSystem,
        folders: &'a Folders,
        exclusions: &'a dyn Exclusions,
        config: &'a Config,
        session: String,
        root: AbsPath,
    ) -> Self {
        let repo = Repo::at(disk, root.clone())
            .filter(|_| !root.is_root() && run::program().is_some())
            .map(|repo| (repo, git_at(disk, &root)));
        let store = Self {
            top: disk.host_path(&root),
            disk,
            id_length: repo.as_ref().map_or(SHA1_BYTES, |(repo, _)| repo.id_length()),
            directory: whereabouts::store_directory(folders, &root),
            folders,
            session,
            root,
            repo,
            exclusions,
            config,
        };
        // Whatever fails here, the refs still hold the whole checkpoints.
        let _ = store.follow_move();
        store
    }

    pub fn has_git(&self) -> bool {
        self.repo.is_some()
    }

    pub fn is_outside(&self) -> bool {
        self.root.is_root()
    }

    /// Every record, oldest first, and what couldn't be read. A ref counts even without its record, as in a copy of
    /// the project.
    pub fn records(&self) -> (Vec<Record>, Vec<io::Error>) {
        let (mut records, mut unreadable) = (Vec::new(), Vec::new());
        for name in self.record_names() {
            match self.read_record(&name) {
                Ok(record) => records.push(record),
                // It has just been pruned.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => unreadable.push(error),
            }
        }
        match self.refs() {
            Ok(_) if self.repo.is_none() => {}
            Ok(refs) => join(&mut records, refs.into_iter().filter_map(|found| found.own).collect()),
            Err(error) => unreadable.push(error),
        }
        (records, unreadable)
    }

    /// Whether the work tree differs from what `record` holds.
    pub fn has_changed_since(&self, record: &Record, watch: &Watch<'_>) -> io::Result<bool> {
        let _keeps_prune_away = self.lock_shared()?;
        let snapshot = Scan::of_work_tree(self, Pace::Thorough, watch)?.snapshot;
        let trees = self.exact_trees(snapshot.unignored(), self.directory_modes(&snapshot))?;
        Ok(tree::top(&trees)?.to_string() != record.tree)
    }

    /// Fails if a checkpoint couldn't be written, without making one.
    pub fn check_writable(&self) -> io::Result<()> {
        self.lock_shared()?;
        tempfile::tempfile_in(self.scratch())?;
        self.refs()?;
        let Some((repo, _)) = &self.repo else { return Ok(()) };
        ["objects", "refs"]
            .into_iter()
            .try_for_each(|name| tempfile::tempfile_in(self.disk.host_path(&repo.common_dir.join(name))).map(drop))
    }

    /// Where a path from the root is.
    pub fn absolute(&self, path: &[u8]) -> AbsPath {
        self.root.join(&text::from_bytes(path))
    }

    /// The path from the root, if it lies within that.
    pub fn relative(&self, path: &AbsPath) -> Option<Vec<u8>> {
        Some(text::to_bytes(path.relative_to(&self.root)?).into_owned())
    }

    fn inbox(&self) -> Inbox<'a> {
        Inbox(self.folders)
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

    /// Puts one of the store's own files in place in one step.
    fn write_file(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut new = tempfile::NamedTempFile::new_in(self.scratch())?;
        new.write_all(bytes)?;
        new.persist(file).map(drop).map_err(io::Error::from)
    }
}

/// Adds to `records` what the refs say.
fn join(records: &mut Vec<Record>, refs: Vec<Record>) {
    // Without its ref a commit's objects may be gone, and the user who deleted the ref meant that.
    records.retain(|record| record.commit.is_none() || refs.iter().any(|found| found.commit == record.commit));
    for found in refs {
        match records.iter_mut().find(|record| record.name == found.name) {
            Some(record) => record.story.head = record.story.head.take().or(found.story.head),
            None => records.push(found),
        }
    }
    records.sort_by(|a, b| a.name.cmp(&b.name));
}
