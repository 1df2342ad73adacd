//! The repository's side of a whole checkpoint: the trees and blobs that its commit needs.

use std::collections::{BTreeMap, HashSet};
use std::io;

use super::lent::Lender;
use super::objects::{Batch, Id, Type};
use super::snapshot::{Snapshot, Storage};
use super::tree::{self, Entry, Tree, parent};
use super::{Store, Watch, below};
use crate::system::os::Seen;

pub struct Public {
    pub trees: Vec<Tree>,
    pub lender: Lender,
}

impl Store<'_> {
    /// Writes into the repository what the commit needs and it lacks. `None` without a repository.
    pub(super) fn store_public(&self, snapshot: &Snapshot, watch: &Watch<'_>) -> io::Result<Option<Public>> {
        let Some((repo, git)) = &self.repo else { return Ok(None) };
        let mut finder = Batch::for_finding(git)?;
        let trees = self.trees_of_commit(snapshot)?;
        let lacking = lacking_trees(&trees, &mut finder)?;
        let lacking_paths: HashSet<&[u8]> = lacking.iter().map(|tree| &tree.path[..]).collect();
        let mut lender = self.lender(repo)?;
        let unsure = snapshot
            .files
            .iter()
            .filter(|(path, file)| file.storage == Storage::Repository && lacking_paths.contains(parent(path)));
        for (path, file) in finder.lacking(unsure.collect(), |(_, file)| file.entry.id)? {
            watch.tick()?;
            self.lend_blob(&mut lender, path, file.entry.id)?;
        }
        for tree in lacking.into_iter().rev() {
            lender.write(tree.id, Type::Tree, tree.bytes.len() as u64, &tree.bytes[..])?;
        }
        Ok(Some(Public { trees, lender }))
    }

    fn trees_of_commit(&self, snapshot: &Snapshot) -> io::Result<Vec<Tree>> {
        let files = snapshot.files.iter().filter(|(_, file)| file.storage != Storage::Private);
        let mut entries: Vec<(&[u8], Entry)> = files
            .map(|(path, file)| (&path[..], Entry { mode: tree::git_mode(file.entry.mode), ..file.entry }))
            .collect();
        // A sparse index has one entry for a whole directory, and its path ends in a slash.
        entries.extend(snapshot.withheld.iter().map(|(path, entry)| (&path[..], *entry)));
        entries.sort_by_key(|(path, _)| *path);
        let entries = entries.into_iter().map(|(path, entry)| (path.strip_suffix(b"/").unwrap_or(path), entry));
        tree::build(entries, &BTreeMap::new(), self.id_length)
    }

    /// Copies the content of the file at `path` from the private store into the repository.
    fn lend_blob(&self, lender: &mut Lender, path: &[u8], id: Id) -> io::Result<()> {
        let private = self.objects();
        let copied = private.open(id).and_then(|object| {
            let (size, content) = object.ok_or(io::ErrorKind::NotFound)?;
            lender.write(id, Type::Blob, size, content)
        });
        if copied.is_err() {
            // The private copy may be damaged, and then the file itself mends it.
            let on_disk = below(&self.top, path);
            let open = || Seen::at(&on_disk)?.open(&on_disk);
            open().and_then(|(size, content)| private.write(id, Type::Blob, size, content))?;
            open().and_then(|(size, content)| lender.write(id, Type::Blob, size, content))?;
        }
        Ok(())
    }
}

/// Those of `trees` that the repository lacks, parents before their children. A tree that it has is complete, so
/// nothing below that is looked for.
fn lacking_trees<'t>(trees: &'t [Tree], finder: &mut Batch) -> io::Result<Vec<&'t Tree>> {
    let mut lacking = Vec::new();
    let mut level: Vec<&Tree> = trees.last().into_iter().collect();
    while !level.is_empty() {
        // git claims to have the empty tree even where it doesn't, and fsck then misses it.
        let new = if level[0].bytes.is_empty() { level } else { finder.lacking(level, |tree| tree.id)? };
        let paths: HashSet<&[u8]> = new.iter().map(|tree| &tree.path[..]).collect();
        level = trees
            .iter()
            .filter(|tree| tree.path.split_last().is_some_and(|(_, path)| paths.contains(parent(path))))
            .collect();
        lacking.extend(new);
    }
    Ok(lacking)
}
