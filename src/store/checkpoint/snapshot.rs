//! The files that a scan has read: the id of each, where its content is kept, and what git makes of it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io;

use super::objects::Id;
use super::record::Skipped;
use super::tree::{self, Entry, Tree};
use super::unlisted::Uncovered;
use super::{Store, below};
use crate::system::git::index::Stamp;
use crate::system::os::Seen;

#[derive(Default)]
pub struct Snapshot {
    /// By path from the root. An empty directory's ends in a slash.
    pub files: BTreeMap<Vec<u8>, File>,
    /// What the commit keeps from the index in place of what is on the disk.
    pub withheld: BTreeMap<Vec<u8>, Entry>,
    /// What the index has for the files that differ from it.
    pub staged: BTreeMap<Vec<u8>, Id>,
    /// The mode of each directory, once that has been asked for.
    pub(super) modes: OnceCell<BTreeMap<Vec<u8>, u32>>,
    pub skipped: Vec<Skipped>,
    pub uncovered: Uncovered,
    /// The length of the files that were new to the private store.
    pub added_bytes: u64,
    /// What they take there on the disk.
    pub added_room: u64,
}

#[derive(Clone, Copy)]
pub struct File {
    pub entry: Entry,
    pub size: u64,
    pub stamp: Stamp,
    pub storage: Storage,
    pub standing: Standing,
}

/// Where a file's content is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// The repository has it already.
    Index,
    /// In the private store, and with a whole checkpoint in the repository too.
    Repository,
    Private,
}

/// What git makes of a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Clean,
    Modified,
    Untracked,
    Ignored,
}

impl Snapshot {
    pub fn unignored(&self) -> impl Iterator<Item = (&Vec<u8>, &File)> + Clone {
        self.files.iter().filter(|(_, file)| file.standing != Standing::Ignored)
    }

    pub fn ignored(&self) -> impl Iterator<Item = (&Vec<u8>, &File)> + Clone {
        self.files.iter().filter(|(_, file)| file.standing == Standing::Ignored)
    }
}

impl Standing {
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Clean | Self::Modified)
    }
}

impl File {
    pub fn new(seen: &Seen, id: Id, storage: Storage, standing: Standing) -> Self {
        let mode = if seen.is(tree::SYMLINK) { tree::SYMLINK } else { seen.mode };
        Self { entry: Entry { mode, id }, size: seen.size, stamp: seen.stamp, storage, standing }
    }
}

impl Store<'_> {
    /// The mode of each directory that has one of the files below it, by its path with a trailing slash.
    pub(super) fn directory_modes<'s>(&self, snapshot: &'s Snapshot) -> &'s BTreeMap<Vec<u8>, u32> {
        snapshot.modes.get_or_init(|| self.look_up_modes(snapshot))
    }

    fn look_up_modes(&self, snapshot: &Snapshot) -> BTreeMap<Vec<u8>, u32> {
        let (mut modes, mut previous) = (BTreeMap::new(), &b""[..]);
        for directory in snapshot.files.keys().map(|path| tree::parent(path)) {
            if directory == previous {
                continue;
            }
            previous = directory;
            for above in memchr::memchr_iter(b'/', directory).map(|end| &directory[..=end]) {
                if !modes.contains_key(above) {
                    let mode = Seen::at(&below(&self.top, above)).map_or(tree::USUAL_DIRECTORY, |found| found.mode);
                    modes.insert(above.to_vec(), mode);
                }
            }
        }
        modes
    }

    /// The trees of `files` with every permission bit, which a commit's trees don't keep.
    pub(super) fn exact_trees<'f>(
        &self,
        files: impl Iterator<Item = (&'f Vec<u8>, &'f File)>,
        modes: &BTreeMap<Vec<u8>, u32>,
    ) -> io::Result<Vec<Tree>> {
        tree::build(files.map(|(path, file)| (&path[..], file.entry)), modes, self.id_length)
    }
}
