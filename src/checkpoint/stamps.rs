//! The ids of files that have been hashed before, by their stat data, so that unchanged files aren't read again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use jiff::Timestamp;
use rustix::fs::OFlags;

use super::objects::Id;
use crate::repo::index::Stamp;

/// A file this young may change again within one tick of the disk's clock, which is two seconds on FAT.
const SETTLING_SECONDS: i64 = 2;

pub struct Stamps {
    id_length: usize,
    known: HashMap<Stamp, Id>,
    /// Those that this run has used, which are all that is kept.
    used: HashMap<Stamp, Id>,
    started: i64,
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    let m = metadata;
    [m.ctime(), m.ctime_nsec(), m.mtime(), m.mtime_nsec(), m.ino() as i64, m.size() as i64].map(|field| field as u32)
}

/// A file's or link's size and content. It never follows a link or waits on a FIFO.
pub fn open(path: &Path, metadata: &Metadata) -> io::Result<(u64, Box<dyn Read>)> {
    if metadata.is_symlink() {
        let target = fs::read_link(path)?.into_os_string().into_vec();
        return Ok((target.len() as u64, Box::new(io::Cursor::new(target))));
    }
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    Ok((metadata.len(), Box::new(File::options().read(true).custom_flags(flags).open(path)?)))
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
            (std::array::from_fn(|field| u32::from_le_bytes(stamp.as_chunks().0[field])), Id::from_bytes(id))
        });
        Self { known: known.collect(), ..Self::new(id_length) }
    }

    pub fn id(&mut self, path: &Path, metadata: &Metadata) -> io::Result<Id> {
        let stamp = stamp(metadata);
        let id = match self.known.get(&stamp) {
            Some(id) => *id,
            None => open(path, metadata)
                .and_then(|(size, content)| Id::of(self.id_length, "blob", size, content, &mut io::sink()))?,
        };
        if metadata.ctime().max(metadata.mtime()) + SETTLING_SECONDS < self.started {
            self.used.insert(stamp, id);
        }
        Ok(id)
    }

    pub fn keep(&self, file: &Path, scratch: &Path) -> io::Result<()> {
        if self.used.keys().all(|stamp| self.known.contains_key(stamp)) {
            return Ok(());
        }
        let mut bytes = vec![self.id_length as u8];
        for (stamp, id) in &self.used {
            bytes.extend(stamp.iter().flat_map(|field| field.to_le_bytes()).chain(id.as_bytes().iter().copied()));
        }
        let mut new = tempfile::NamedTempFile::new_in(scratch)?;
        new.write_all(&bytes)?;
        new.persist(file).map(drop).map_err(io::Error::from)
    }
}
