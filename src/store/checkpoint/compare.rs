//! What restoring a checkpoint would change on the disk.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read, Write};
use std::rc::Rc;

use super::objects::{Batch, Id};
use super::record::{Cause, Record};
use super::save::{Extent, Request};
use super::stamps::Stamps;
use super::tree::{self, Entry};
use super::{Store, Watch, below};
use crate::hosts;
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
    reader: Option<Batch>,
    stamps: Stamps,
    compared: HashMap<(Vec<u8>, Id), Rc<[Change]>>,
}

impl Change {
    pub fn is_directory(&self) -> bool {
        matches!(self.kind, Kind::Create(entry) | Kind::Replace(entry) if tree::kind(entry.mode) == tree::DIRECTORY)
    }
}

impl<'s, 'a> Comparison<'s, 'a> {
    pub fn new(store: &'s Store<'a>, watch: &'s Watch<'s>) -> Self {
        Self {
            store,
            watch,
            reader: None,
            stamps: Stamps::load(&store.stamps_file(), store.id_length),
            compared: HashMap::new(),
        }
    }

    /// Copies an object's content to `out`, and checks that it is what was saved.
    pub fn copy(&mut self, id: Id, kind: &str, out: &mut dyn Write) -> io::Result<()> {
        let mut verified = |size, content: &mut dyn Read| {
            let mut body = SkipHeader { out: &mut *out, in_header: true };
            let is_intact = Id::of(id.as_bytes().len(), kind, size, content, &mut body)? == id;
            if is_intact { Ok(()) } else { Err(io::Error::other(format!("the stored object {id} is damaged"))) }
        };
        if let Some((size, mut content)) = self.store.objects().open(id)? {
            return verified(size, &mut content);
        }
        let missing =
            || io::Error::new(io::ErrorKind::NotFound, format!("the object {id} is gone from the repository"));
        let reader = match &mut self.reader {
            Some(reader) => reader,
            empty => empty.insert(Batch::start(&self.store.repo.as_ref().ok_or_else(missing)?.1, "--batch")?),
        };
        let (_, size) = reader.find(&id.to_string())?.ok_or_else(missing)?;
        let copied = verified(size, &mut reader.content(size));
        // A copy that stopped halfway leaves the rest of the object in the pipe.
        self.reader.take_if(|_| copied.is_err());
        copied
    }

    fn entries(&mut self, directory: &[u8], tree: Id) -> io::Result<Vec<(Vec<u8>, Entry)>> {
        let mut bytes = Vec::new();
        self.copy(tree, "tree", &mut bytes)?;
        let mut entries = tree::parse(&bytes, tree.as_bytes().len())?;
        // Checkpoints of earlier releases hold the placeholders of a host's sandbox.
        let empty = Id::of(tree.as_bytes().len(), "blob", 0, &mut io::empty(), &mut io::sink())?;
        let is_placeholder = |name: &[u8], entry: &Entry| {
            entry.id == empty
                && tree::kind(entry.mode) == tree::FILE
                && hosts::is_placeholder(&[directory, name].concat(), 0, entry.mode)
        };
        entries.retain(|(name, entry)| entry.mode != tree::SUBMODULE && !is_placeholder(name, entry));
        Ok(entries)
    }

    /// The changes that bring back `record`, parents before their children.
    pub fn changes(&mut self, record: &Record, newer: Newer) -> io::Result<Vec<Change>> {
        let tree = Id::parse(&record.tree)?;
        let mut changes = self.compare(b"", tree)?.to_vec();
        if newer == Newer::Go {
            let made_since = self.made_since(record, &changes)?;
            changes.extend(made_since.into_iter().map(|path| Change { path, kind: Kind::Delete }));
        }
        Ok(changes)
    }

    /// The files that `record` would hold if it were made now, and that `changes` don't already replace.
    fn made_since(&mut self, record: &Record, changes: &[Change]) -> io::Result<Vec<Vec<u8>>> {
        let paths = record.paths.iter().flatten().map(|path| text::to_bytes(path).into_owned()).collect();
        let extent = if record.paths.is_some() { Extent::PathsOnly } else { Extent::WorkTree };
        let present =
            self.store.scan(&Request { cause: Cause::Manual, detail: String::new(), extent, paths }, self.watch)?;

        let saved = self.all_below(b"", Id::parse(&record.tree)?)?.into_iter().filter(|change| !change.is_directory());
        let skipped = record.skipped.iter().map(|skipped| text::to_bytes(&skipped.path).into_owned());
        let found = |path: &[u8]| Seen::at(&below(&self.store.top, path));
        let replaced =
            changes.iter().filter(|change| !found(&change.path).is_ok_and(|found| found.is(tree::DIRECTORY))).cloned();
        let kept: BTreeSet<Vec<u8>> = saved.chain(replaced).map(|change| change.path).chain(skipped).collect();
        let is_kept =
            |path: &[u8]| kept.contains(path) || memchr::memchr_iter(b'/', path).any(|end| kept.contains(&path[..end]));
        // A file that was ignored then isn't in the checkpoint, and yet wasn't made since. The disk's clock may lag a tick.
        let is_newer = |path: &[u8]| found(path).is_ok_and(|found| i64::from(found.stamp.changed.0) + 1 >= record.time);
        Ok(present.files.into_keys().filter(|path| !path.ends_with(b"/") && !is_kept(path) && is_newer(path)).collect())
    }

    fn compare(&mut self, directory: &[u8], tree: Id) -> io::Result<Rc<[Change]>> {
        if let Some(known) = self.compared.get(&(directory.to_vec(), tree)) {
            return Ok(Rc::clone(known));
        }
        let mut changes = Vec::new();
        for (name, entry) in self.entries(directory, tree)? {
            self.watch.tick()?;
            let path = [directory, &name].concat();
            let on_disk = below(&self.store.top, &path);
            let (inner, is_directory) = ([&path[..], b"/"].concat(), tree::kind(entry.mode) == tree::DIRECTORY);
            let kind = match Seen::at(&on_disk) {
                Ok(found) if is_directory && found.is(tree::DIRECTORY) => {
                    changes.extend_from_slice(&self.compare(&inner, entry.id)?);
                    continue;
                }
                Ok(found) if !found.is(tree::kind(entry.mode)) => Kind::Replace(entry),
                Ok(found) if self.stamps.id(&on_disk, &found).ok() != Some(entry.id) => Kind::Replace(entry),
                Ok(found) if found.is(tree::FILE) && found.mode != entry.mode => Kind::SetMode(entry.mode),
                Ok(_) => continue,
                Err(_) => Kind::Create(entry),
            };
            changes.push(Change { path, kind });
            if is_directory {
                changes.extend(self.all_below(&inner, entry.id)?);
            }
        }
        Ok(Rc::clone(self.compared.entry((directory.to_vec(), tree)).or_insert(changes.into())))
    }

    /// The creation of everything in a tree.
    fn all_below(&mut self, directory: &[u8], tree: Id) -> io::Result<Vec<Change>> {
        let mut changes = Vec::new();
        for (name, entry) in self.entries(directory, tree)? {
            let path = [directory, &name].concat();
            changes.push(Change { path: path.clone(), kind: Kind::Create(entry) });
            if tree::kind(entry.mode) == tree::DIRECTORY {
                changes.extend(self.all_below(&[&path[..], b"/"].concat(), entry.id)?);
            }
        }
        Ok(changes)
    }
}

/// Passes on an object's content without the header that precedes it.
struct SkipHeader<'w> {
    out: &'w mut dyn Write,
    in_header: bool,
}

impl Write for SkipHeader<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let start = if self.in_header { memchr::memchr(0, bytes).map(|end| end + 1) } else { Some(0) };
        self.in_header = start.is_none();
        self.out.write_all(&bytes[start.unwrap_or(bytes.len())..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
