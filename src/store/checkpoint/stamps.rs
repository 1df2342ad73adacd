//! The ids of files that have been hashed before, by their stat data, so that unchanged files aren't read again.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::Path;

use jiff::Timestamp;

use super::objects::{Id, Type};
use super::tree;
use crate::system::git::index::Stamp;
use crate::system::os;
use crate::system::os::Seen;

/// A file this young may change again within one tick of the disk's clock, which is two seconds on FAT.
const SETTLING_SECONDS: i64 = 2;

pub struct Stamps {
    id_length: usize,
    known: HashMap<Stamp, Id>,
    /// Those that this run has used, which are all that is kept.
    used: HashMap<Stamp, Id>,
    started: i64,
}

impl Seen {
    pub fn is(&self, kind: u32) -> bool {
        tree::kind(self.mode) == kind
    }

    /// The file's or link's size and content. It never follows a link or waits on a FIFO.
    pub fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read>)> {
        if self.is(tree::SYMLINK) {
            let target = os::link_target(path)?;
            return Ok((target.len() as u64, Box::new(io::Cursor::new(target))));
        }
        Ok((self.size, Box::new(os::open_itself(path)?)))
    }
}

impl Stamps {
    pub fn new(id_length: usize) -> Self {
        Self { id_length, known: HashMap::new(), used: HashMap::new(), started: Timestamp::now().as_second() }
    }

    /// A missing or damaged file only costs time.
    pub fn load(file: &Path, id_length: usize) -> Self {
        let bytes = fs::read(file).unwrap_or_default();
        let rows = bytes
            .split_first()
            .filter(|(length, _)| usize::from(**length) == id_length)
            .map_or(&[][..], |(_, rows)| rows);
        let known = rows.chunks_exact(size_of::<Stamp>() + id_length).map(|row| {
            let (stamp, id) = row.split_at(size_of::<Stamp>());
            let field = |at: usize| u32::from_le_bytes(stamp.as_chunks().0[at]);
            (
                Stamp {
                    changed: (field(0), field(1)),
                    modified: (field(2), field(3)),
                    inode: field(4),
                    size: field(5),
                },
                Id::from_bytes(id),
            )
        });
        Self { known: known.collect(), ..Self::new(id_length) }
    }

    pub fn knows(&self, seen: &Seen) -> bool {
        self.known.contains_key(&seen.stamp)
    }

    /// For a file whose content has turned out to be another than its stamp says.
    pub fn forget(&mut self, seen: &Seen) {
        self.known.remove(&seen.stamp);
        self.used.remove(&seen.stamp);
    }

    pub fn id(&mut self, path: &Path, seen: &Seen) -> io::Result<Id> {
        self.id_of_length(path, seen, self.id_length)
    }

    /// The file's id by the same kind of hash as `other`, which may be that of a repository that is gone.
    pub fn id_like(&mut self, path: &Path, seen: &Seen, other: Id) -> io::Result<Id> {
        self.id_of_length(path, seen, other.as_bytes().len())
    }

    fn id_of_length(&mut self, path: &Path, seen: &Seen, length: usize) -> io::Result<Id> {
        let stamp = seen.stamp;
        let id = match self.known.get(&stamp).or_else(|| self.used.get(&stamp)) {
            Some(id) if id.as_bytes().len() == length => *id,
            _ => seen
                .open(path)
                .and_then(|(size, content)| Id::of(length, Type::Blob, size, content, &mut io::sink()))?,
        };

        if i64::from(stamp.changed.0.max(stamp.modified.0)) + SETTLING_SECONDS < self.started {
            self.used.insert(stamp, id);
        }
        Ok(id)
    }

    /// The file's new content, if there is anything to add to it.
    pub fn to_keep(&self) -> Option<Vec<u8>> {
        if self.used.keys().all(|stamp| self.known.contains_key(stamp)) {
            return None;
        }
        let mut bytes = vec![self.id_length as u8];
        for (Stamp { changed, modified, inode, size }, id) in &self.used {
            let fields = [changed.0, changed.1, modified.0, modified.1, *inode, *size];
            bytes.extend(fields.iter().flat_map(|field| field.to_le_bytes()).chain(id.as_bytes().iter().copied()));
        }
        Some(bytes)
    }
}
