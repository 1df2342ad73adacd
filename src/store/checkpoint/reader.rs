//! Reading what has been saved, from the private store or else from the repository.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::rc::Rc;

use super::Store;
use super::objects::{Batch, Id, Type};
use super::tree::{self, Entry};
use crate::hosts;
use crate::system::case;

type Entries = Rc<[(Vec<u8>, Entry)]>;

pub struct Reader<'s, 'a> {
    store: &'s Store<'a>,
    repository: Option<Batch>,
    /// The trees that have been searched.
    searched: HashMap<Id, Entries>,
}

fn damaged(id: Id) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the stored object {id} is damaged"))
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn new(store: &'s Store<'a>) -> Self {
        Self { store, repository: None, searched: HashMap::new() }
    }

    /// Copies an object's content to `out`, and checks that it is what was saved.
    pub fn copy(&mut self, id: Id, kind: Type, out: &mut dyn Write) -> io::Result<()> {
        let mut verified = |size, content: &mut dyn Read| {
            let mut body = SkipHeader { out: &mut *out, in_header: true };
            match Id::of(id.as_bytes().len(), kind, size, content, &mut body) {
                Ok(found) if found == id => Ok(()),
                Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error),
                _ => Err(damaged(id)),
            }
        };
        if let Some((size, mut content)) = self.store.objects().open(id)? {
            return verified(size, &mut content);
        }
        let missing =
            || io::Error::new(io::ErrorKind::NotFound, format!("only git had it, and its object {id} is gone"));
        let repository = match &mut self.repository {
            Some(repository) => repository,
            empty => empty.insert(Batch::for_reading(&self.store.keeper_of_objects().ok_or_else(missing)?)?),
        };
        let (_, size) = repository.find(&id.to_string())?.ok_or_else(missing)?;
        let copied = verified(size, &mut repository.content(size));
        // A copy that stopped halfway leaves the rest of the object in the pipe.
        if copied.is_err() {
            self.repository = None;
        }
        copied
    }

    pub fn bytes(&mut self, id: Id, kind: Type) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(id, kind, &mut bytes).map(|()| bytes)
    }

    /// What there is to restore in the tree of `directory`, whose path ends in a slash unless it is the root.
    pub fn entries(&mut self, directory: &[u8], tree: Id) -> io::Result<Vec<(Vec<u8>, Entry)>> {
        let mut entries = tree::parse(&self.bytes(tree, Type::Tree)?, tree.as_bytes().len())?;
        if !self.store.is_outside() && entries.iter().any(|(name, _)| case::is_guarded_by(name, ".git")) {
            return Err(damaged(tree));
        }
        // Checkpoints of earlier releases hold the placeholders of a host's sandbox.
        let is_placeholder = |name: &[u8], entry: &Entry| {
            tree::kind(entry.mode) == tree::FILE
                && hosts::is_placeholder(&[directory, name].concat(), 0, entry.mode)
                && entry.id.is_empty_blob()
        };
        entries.retain(|(name, entry)| entry.mode != tree::SUBMODULE && !is_placeholder(name, entry));
        Ok(entries)
    }

    /// What the tree has at `path`.
    pub fn find(&mut self, tree: Id, path: &[u8]) -> io::Result<Option<Entry>> {
        let (mut found, mut start) = (Entry { mode: tree::DIRECTORY, id: tree }, 0);
        for name in path.split(|byte| *byte == b'/').filter(|name| !name.is_empty()) {
            if tree::kind(found.mode) != tree::DIRECTORY {
                return Ok(None);
            } else if !self.searched.contains_key(&found.id) {
                let mut entries = self.entries(&path[..start], found.id)?;
                entries.sort_by(|(a, _), (b, _)| a.cmp(b));
                self.searched.insert(found.id, entries.into());
            }
            let entries = &self.searched[&found.id];
            let Ok(position) = entries.binary_search_by(|(other, _)| other[..].cmp(name)) else { return Ok(None) };
            (found, start) = (entries[position].1, start + name.len() + 1);
        }
        Ok(Some(found))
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
