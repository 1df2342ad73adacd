//! How a saved tree differs from the disk.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::rc::Rc;

use super::head::Trail;
use super::objects::Id;
use super::reader::Reader;
use super::record::Record;
use super::scan::{Depth, Pace, Scan};
use super::stamps::Stamps;
use super::tree::{self, Entry};
use super::{Store, Watch, below};
use crate::system::os::Seen;
use crate::value::text;

#[derive(Clone)]
pub struct Change {
    /// From the root.
    pub path: Vec<u8>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Create(Entry),
    /// Something else is there now.
    Replace(Entry),
    SetMode(u32),
    Delete,
}

/// Whether files that were made since the checkpoint stay.
#[derive(Clone, Copy, PartialEq)]
pub enum Newer {
    Stay,
    Go,
}

/// Compares checkpoints with the disk as it is now. They share most of their trees, so each is compared once.
pub struct Comparison<'s, 'a> {
    pub(super) store: &'s Store<'a>,
    pub(super) watch: &'s Watch<'s>,
    pub reader: Reader<'s, 'a>,
    pub(super) trail: Trail<'s, 'a>,
    stamps: Stamps,
    compared: HashMap<(Vec<u8>, Id), Rc<[Change]>>,
}

impl Change {
    /// What it puts at the path.
    pub fn entry(&self) -> Option<Entry> {
        if let Kind::Create(entry) | Kind::Replace(entry) = self.kind { Some(entry) } else { None }
    }

    pub fn is_directory(&self) -> bool {
        self.entry().is_some_and(|entry| tree::kind(entry.mode) == tree::DIRECTORY)
    }

    pub fn is_creation(&self) -> bool {
        matches!(self.kind, Kind::Create(_))
    }
}

impl<'s, 'a> Comparison<'s, 'a> {
    pub fn new(store: &'s Store<'a>, watch: &'s Watch<'s>) -> Self {
        Self {
            store,
            watch,
            reader: Reader::new(store),
            trail: Trail::new(store),
            stamps: Stamps::load(&store.stamps_file(), store.id_length),
            compared: HashMap::new(),
        }
    }

    /// The changes that bring back what `tree` has at or below `path`, parents before their children.
    pub(super) fn changes(&mut self, tree: &str, path: &[u8]) -> io::Result<Vec<Change>> {
        let tree = Id::parse(tree)?;
        if path.is_empty() {
            return Ok(self.compare(b"", tree)?.to_vec());
        }
        let Some(wanted) = self.reader.find(tree, path)? else { return Ok(Vec::new()) };
        let mut changes = Vec::new();
        for above in memchr::memchr_iter(b'/', path).map(|end| &path[..end]) {
            let Some(entry) = self.reader.find(tree, above)? else { continue };
            match Seen::at(&below(&self.store.top, above)) {
                Ok(found) if changes.is_empty() && found.is(tree::DIRECTORY) => {}
                Ok(_) if changes.is_empty() => {
                    changes.push(Change { path: above.to_vec(), kind: Kind::Replace(entry) })
                }
                _ => changes.push(Change { path: above.to_vec(), kind: Kind::Create(entry) }),
            }
        }
        if changes.is_empty() {
            self.compare_entry(path.to_vec(), wanted, &mut changes)?;
        } else {
            self.create(path.to_vec(), wanted, &mut changes)?;
        }
        Ok(changes)
    }

    /// The files that `record` would hold if it were made now, and that `changes` don't already replace.
    pub(super) fn made_since(&mut self, record: &Record, changes: &[Change]) -> io::Result<Vec<Change>> {
        let _keeps_prune_away = self.store.lock_shared()?;
        let mut scan = match &record.paths {
            None => Scan::of_work_tree(self.store, Pace::Thorough, self.watch)?,
            Some(_) => Scan::new(self.store, self.watch),
        };
        for path in record.paths.iter().flatten() {
            scan.add_below(&text::to_bytes(path), Depth::WithoutBuildOutput)?;
        }
        let mut saved = Vec::new();
        for tree in record.trees() {
            self.create_all_below(b"", Id::parse(tree)?, &mut saved)?;
        }
        let saved = saved.into_iter().filter(|change| !change.is_directory());
        let skipped = record.skipped.iter().map(|skipped| text::to_bytes(&skipped.path).into_owned());
        let found = |path: &[u8]| Seen::at(&below(&self.store.top, path));
        let replaced =
            changes.iter().filter(|change| !found(&change.path).is_ok_and(|found| found.is(tree::DIRECTORY))).cloned();
        let kept: BTreeSet<Vec<u8>> = saved.chain(replaced).map(|change| change.path).chain(skipped).collect();
        let is_kept = |path: &[u8]| tree::ancestors(path).any(|above| kept.contains(above));
        // A file that was ignored then may not be in the checkpoint, and yet wasn't made since. The disk's clock may lag a tick.
        let is_newer = |path: &[u8]| found(path).is_ok_and(|found| i64::from(found.stamp.changed.0) + 1 >= record.time);
        let present = scan.snapshot.unignored().map(|(path, _)| path);
        let new = present.filter(|path| !path.ends_with(b"/") && !is_kept(path) && is_newer(path));
        Ok(new.map(|path| Change { path: path.clone(), kind: Kind::Delete }).collect())
    }

    fn compare(&mut self, directory: &[u8], tree: Id) -> io::Result<Rc<[Change]>> {
        if let Some(known) = self.compared.get(&(directory.to_vec(), tree)) {
            return Ok(Rc::clone(known));
        }
        let mut changes = Vec::new();
        for (name, entry) in self.reader.entries(directory, tree)? {
            self.compare_entry([directory, &name].concat(), entry, &mut changes)?;
        }
        Ok(Rc::clone(self.compared.entry((directory.to_vec(), tree)).or_insert(changes.into())))
    }

    fn compare_entry(&mut self, path: Vec<u8>, entry: Entry, changes: &mut Vec<Change>) -> io::Result<()> {
        self.watch.tick()?;
        let on_disk = below(&self.store.top, &path);
        let (inner, is_directory) = ([&path[..], b"/"].concat(), tree::kind(entry.mode) == tree::DIRECTORY);
        let kind = match Seen::at(&on_disk) {
            Ok(found) if is_directory && found.is(tree::DIRECTORY) => {
                changes.extend_from_slice(&self.compare(&inner, entry.id)?);
                return Ok(());
            }
            Ok(found) if !found.is(tree::kind(entry.mode)) => Kind::Replace(entry),
            Ok(found) if self.stamps.id_like(&on_disk, &found, entry.id).ok() != Some(entry.id) => Kind::Replace(entry),
            Ok(found) if found.is(tree::FILE) && found.mode != entry.mode => Kind::SetMode(entry.mode),
            Ok(_) => return Ok(()),
            Err(_) => Kind::Create(entry),
        };
        changes.push(Change { path, kind });
        if is_directory { self.create_all_below(&inner, entry.id, changes) } else { Ok(()) }
    }

    fn create(&mut self, path: Vec<u8>, entry: Entry, changes: &mut Vec<Change>) -> io::Result<()> {
        let inner = [&path[..], b"/"].concat();
        changes.push(Change { path, kind: Kind::Create(entry) });
        if tree::kind(entry.mode) == tree::DIRECTORY {
            self.create_all_below(&inner, entry.id, changes)
        } else {
            Ok(())
        }
    }

    fn create_all_below(&mut self, directory: &[u8], tree: Id, changes: &mut Vec<Change>) -> io::Result<()> {
        let entries = self.reader.entries(directory, tree)?;
        entries.into_iter().try_for_each(|(name, entry)| self.create([directory, &name].concat(), entry, changes))
    }
}
