//! The private store's side of a checkpoint: its exact trees, and seeing an only copy onto the disk.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::Store;
use super::objects::{Id, Type};
use super::public::Public;
use super::record::Record;
use super::snapshot::{File, Snapshot, Storage};
use super::tree::{self, Tree, top};
use crate::system::os;

impl Store<'_> {
    /// Writes the exact trees, and names them in `record`. Gives those of them that the repository lacks.
    pub(super) fn store_private(
        &self,
        snapshot: &Snapshot,
        public: Option<&Public>,
        record: &mut Record,
    ) -> io::Result<Vec<Tree>> {
        let modes = self.directory_modes(snapshot);
        record.added_bytes = snapshot.added_bytes;
        if snapshot.ignored().next().is_some() {
            let trees = self.exact_trees(snapshot.ignored(), modes)?;
            record.added_bytes += self.store_trees(trees.iter())?;
            record.story.ignored = Some(top(&trees)?.to_string());
        }
        let is_usual =
            |file: &File| file.storage != Storage::Private && file.entry.mode == tree::git_mode(file.entry.mode);
        let is_all_in_commit = snapshot.withheld.is_empty()
            && snapshot.unignored().all(|(_, file)| is_usual(file))
            && modes.values().all(|mode| *mode == tree::USUAL_DIRECTORY);
        if let Some(public) = public.filter(|_| is_all_in_commit) {
            record.tree = top(&public.trees)?.to_string();
            return Ok(Vec::new());
        }
        let mut trees = self.exact_trees(snapshot.unignored(), modes)?;
        record.tree = top(&trees)?.to_string();
        let in_repository: HashSet<Id> = public.iter().flat_map(|public| &public.trees).map(|tree| tree.id).collect();
        trees.retain(|tree| !in_repository.contains(&tree.id));
        record.added_bytes += self.store_trees(trees.iter())?;
        Ok(trees)
    }

    pub(super) fn add_blob(&self, bytes: &[u8]) -> io::Result<Id> {
        let objects = self.objects();
        let id = objects.add(self.id_length, Type::Blob, bytes)?;
        self.tally(objects.room([id]))?;
        Ok(id)
    }

    /// Gives how many bytes were new.
    pub(super) fn store_trees<'t>(&self, trees: impl Iterator<Item = &'t Tree>) -> io::Result<u64> {
        let (objects, mut added, mut room) = (self.objects(), 0, 0);
        for tree in trees.filter(|tree| !objects.has_intact(tree.id, Type::Tree)) {
            objects.write(tree.id, Type::Tree, tree.bytes.len() as u64, &tree.bytes[..])?;
            added += tree.bytes.len() as u64;
            room += objects.room([tree.id]);
        }
        self.tally(room)?;
        Ok(added)
    }

    /// Waits until `record` and the `only_copies` in it would outlast a power cut.
    pub(super) fn sync(&self, record: &Record, only_copies: Vec<Id>, trees: &[Tree]) -> io::Result<()> {
        /// For more files it is quicker to sync their whole disk.
        const SINGLY: usize = 32;
        let are_many = only_copies.len() + trees.len() > SINGLY;
        if only_copies.is_empty() || (are_many && os::sync_disk(&self.directory)?) {
            return Ok(());
        }
        let objects = self.objects();
        let ids = only_copies.into_iter().chain(trees.iter().map(|tree| tree.id)).filter(|id| objects.has(*id));
        let files: Vec<PathBuf> = ids.map(|id| objects.path(id)).chain([self.record_path(&record.name)]).collect();
        let folders = files
            .iter()
            .flat_map(|file| file.ancestors().skip(1).take_while(|above| above.starts_with(&self.directory)));
        let folders: BTreeSet<&Path> = folders.collect();
        files.iter().map(PathBuf::as_path).chain(folders).try_for_each(os::sync)
    }
}
