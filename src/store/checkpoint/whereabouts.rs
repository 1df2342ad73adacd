//! Which store is whose. A store is named after its project's path, and follows the project when that is moved.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Store, git_at};
use crate::system::folders::Folders;
use crate::system::git::run::Git;
use crate::system::{AbsPath, os};
use crate::value::digest::short_hash;

/// What a store says of its project.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Whereabouts {
    identity: Option<String>,
    /// For a linked worktree, the git directory that has its objects.
    repository: Option<String>,
}

/// The store of another project of this user.
pub struct OtherStore {
    pub directory: PathBuf,
    pub root: AbsPath,
}

pub fn store_directory(folders: &Folders, root: &AbsPath) -> PathBuf {
    let readable: String = root.name().chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    let readable = if root.is_root() { "outside" } else { &readable };
    folders.state.join("projects").join(&format!("{readable}-{}", short_hash(root.as_str()))).to_os()
}

/// Whether the project at `root` has a checkpoint in its private store.
pub fn has_any(folders: &Folders, root: &AbsPath) -> bool {
    !root.is_root()
        && fs::read_dir(store_directory(folders, root).join("records"))
            .is_ok_and(|mut records| records.next().is_some())
}

impl Whereabouts {
    pub fn of(store: &Path) -> Self {
        let bytes = fs::read(store.join("project.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn repository(&self) -> Option<AbsPath> {
        AbsPath::parse(self.repository.as_ref()?)
    }
}

impl Store<'_> {
    pub(super) fn whereabouts_file(&self) -> PathBuf {
        self.directory.join("project.json")
    }

    pub(super) fn note_whereabouts(&self) -> io::Result<()> {
        // Another process may have written it just now.
        let _ = os::write_pointer(&self.top, &self.directory.join("project"));
        let linked = self.repo.iter().map(|(repo, _)| repo).find(|repo| repo.git_dir != repo.common_dir);
        let repository = linked.map(|repo| repo.common_dir.as_str().to_owned());
        let whereabouts = Whereabouts { identity: os::identity(&self.top), repository };
        self.write_file(&self.whereabouts_file(), &serde_json::to_vec(&whereabouts)?)
    }

    /// Every other store of this user.
    pub(super) fn other_stores(&self) -> impl Iterator<Item = OtherStore> {
        let stores = self.directory.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        stores.map(|store| store.path()).filter(|directory| *directory != self.directory).filter_map(|directory| {
            Some(OtherStore { root: AbsPath::from_os(os::read_pointer(&directory.join("project")).ok()?)?, directory })
        })
    }

    /// Takes over the store that this project had under another path.
    pub(super) fn follow_move(&self) -> io::Result<()> {
        if self.is_outside() || self.directory.exists() || !self.top.exists() {
            return Ok(());
        }
        let (stores, identity): (Vec<OtherStore>, _) = (self.other_stores().collect(), os::identity(&self.top));
        let is_same_folder = |found: &&OtherStore| {
            identity.is_some()
                && Whereabouts::of(&found.directory).identity == identity
                // The same folder may be seen under two paths at once.
                && os::identity(&found.root.to_os()) != identity
        };
        let mut former = stores.iter().find(is_same_folder);
        let gone: Vec<&OtherStore> = stores.iter().filter(|found| !found.root.to_os().exists()).collect();
        if former.is_none() && !gone.is_empty() {
            // A move to another disk makes a new folder, but its refs still name the old store's records.
            let own: Vec<_> = self.refs()?.into_iter().filter_map(|found| found.own).collect();
            let has_record = |found: &&OtherStore| {
                own.iter().any(|record| {
                    let text =
                        fs::read_to_string(found.directory.join("records").join(format!("{}.json", record.name)));
                    text.is_ok_and(|text| record.commit.as_ref().is_some_and(|commit| text.contains(commit)))
                })
            };
            former = gone.into_iter().find(has_record);
        }
        let Some(former) = former else { return Ok(()) };
        fs::rename(&former.directory, &self.directory)?;
        fs::remove_file(self.directory.join("project"))?;
        self.note_whereabouts()
    }

    /// Whether the root is a work tree that can be saved whole, and not `/` or a worktree that has been removed.
    pub(super) fn is_work_tree(&self) -> bool {
        !self.is_outside()
            && (self.repo.is_some() || (self.top.exists() && Whereabouts::of(&self.directory).repository.is_none()))
    }

    /// The repository that has the objects which the private store leaves out.
    pub(super) fn keeper_of_objects(&self) -> Option<Git> {
        let directory =
            if self.repo.is_some() { Some(self.root.clone()) } else { Whereabouts::of(&self.directory).repository() };
        Some(git_at(self.disk, &directory?))
    }
}
