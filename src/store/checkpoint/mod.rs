//! Saves and restores a project's files. It never touches a branch, the index or the stash.
//!
//! Every checkpoint is a record and a tree in the project's private store. One of the whole work tree is also a commit
//! at `refs/checkpoints/NAME`, which holds whatever may be in the repository.

mod compare;
mod elsewhere;
mod listing;
mod locks;
mod objects;
mod prune;
mod record;
mod refs;
mod restore;
mod save;
mod scan;
mod stamps;
mod tree;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

pub use self::compare::{Change, Comparison, Kind, Newer};
use self::objects::Loose;
pub use self::record::{Cause, Record};
pub use self::restore::{Portion, Restored, only_within};
pub use self::save::{Extent, Request, Saved};
pub use self::watch::Watch;
use crate::effect::git::Address;
use crate::guard::Guard;
use crate::policy::Policy;
use crate::policy::config::Config;
use crate::system::AbsPath;
use crate::system::folders::Folders;
use crate::system::git::run::Git;
use crate::system::git::{Repo, SHA1_BYTES};
use crate::system::os;
use crate::value::digest::short_hash;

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
    config: &'a Config,
}

/// What is never saved. It stands for a policy, whose lifetime can't be shortened to a store's.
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
    top.join(os::name(path))
}

/// Where the private store of the project at `root` is.
fn store_directory(folders: &Folders, root: &AbsPath) -> PathBuf {
    let readable: String = root.name().chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    folders.state.join("projects").join(&format!("{readable}-{}", short_hash(root.as_str()))).to_os()
}

/// Whether the project at `root` has a checkpoint in its private store.
pub fn has_any(folders: &Folders, root: &AbsPath) -> bool {
    fs::read_dir(store_directory(folders, root).join("records")).is_ok_and(|mut records| records.next().is_some())
}

impl<'a> Store<'a> {
    /// The checkpoints of the work tree at `root`.
    pub fn new(guard: &'a Guard<'_>, policy: &'a Policy<'_>, root: AbsPath) -> Self {
        let (disk, folders, config) = (policy.places.disk, &guard.context.folders, &guard.config);
        let repo = Repo::at(disk, root.clone())
            .map(|repo| (repo, Git::new(disk, &Address::of(root.clone())).with_patience(GIT_PATIENCE)));
        Self {
            top: disk.host_path(&root),
            id_length: repo.as_ref().map_or(SHA1_BYTES, |(repo, _)| repo.id_length()),
            directory: store_directory(folders, &root),
            state: folders.state.clone(),
            root,
            repo,
            exclusions: policy,
            config,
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
}
