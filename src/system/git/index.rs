//! Reading git's index as a stream, per gitformat-index(5).
//!
//! A full parser allocates for every entry, which in a 5,000-file repository costs more than the rest of the hook.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::ControlFlow;

use super::Repo;
use crate::system::AbsPath;
use crate::value::digest::hex;

const STAT_BYTES: usize = 40;
const ASSUMED_UNCHANGED: u16 = 0x8000;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;
const NAME_LENGTH: u16 = 0x0fff;
/// Of the extended flags.
const SKIP_WORK_TREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

pub struct Entry<'a> {
    pub path: &'a [u8],
    pub id: &'a [u8],
    /// The stat data and the mode, as ten big-endian numbers.
    stat: &'a [u8],
    /// Whether the id is that of the file's content: not so in a conflict or after `add -N`.
    pub is_settled: bool,
    /// Whether a sparse checkout leaves it out of the work tree.
    pub is_sparse: bool,
    pub is_assumed_unchanged: bool,
}

/// What git compares to tell that a file hasn't changed, each cut to 32 bits. A time is seconds and nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub changed: (u32, u32),
    pub modified: (u32, u32),
    pub inode: u32,
    pub size: u32,
}

impl Entry<'_> {
    fn numbers(&self) -> [u32; 10] {
        std::array::from_fn(|position| self.stat.as_chunks().0.get(position).copied().map_or(0, u32::from_be_bytes))
    }

    pub fn mode(&self) -> u32 {
        let [.., mode, _user, _group, _size] = self.numbers();
        mode
    }

    pub fn stamp(&self) -> Stamp {
        let [ctime, ctime_nanos, mtime, mtime_nanos, _device, inode, .., size] = self.numbers();
        Stamp { changed: (ctime, ctime_nanos), modified: (mtime, mtime_nanos), inode, size }
    }
}

pub type Visitor<'v> = dyn FnMut(&Entry<'_>) -> ControlFlow<()> + 'v;

impl Repo<'_> {
    /// Visits every entry. Of a split index it visits both parts, so a path may come twice or be out of date.
    pub fn scan_index(&self, visit: &mut Visitor<'_>) -> io::Result<ControlFlow<()>> {
        let id_length = self.id_length();
        match self.scan_file(&self.git_dir.join("index"), id_length, visit) {
            Ok(ControlFlow::Continue(Some(shared))) => {
                Ok(self.scan_file(&shared, id_length, visit)?.map_continue(drop))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(ControlFlow::Continue(())),
            other => other.map(|flow| flow.map_continue(drop)),
        }
    }

    /// Continues with the shared index, if this file names one.
    fn scan_file(
        &self,
        file: &AbsPath,
        id_length: usize,
        visit: &mut Visitor<'_>,
    ) -> io::Result<ControlFlow<(), Option<AbsPath>>> {
        let mut reader = BufReader::with_capacity(16 << 10, self.disk.open(file)?);
        let (signature, version, count) = (bytes::<4>(&mut reader)?, number(&mut reader)?, number(&mut reader)?);
        if &signature != b"DIRC" || !(2..=4).contains(&version) {
            return Err(io::Error::new(ErrorKind::InvalidData, "the index has an unknown format"));
        }
        let (mut fixed, mut path) = (vec![0; STAT_BYTES + id_length + 2], Vec::new());
        for _ in 0..count {
            reader.read_exact(&mut fixed)?;
            let flags = u16::from_be_bytes([fixed[fixed.len() - 2], fixed[fixed.len() - 1]]);
            let extended = if flags & EXTENDED == 0 { None } else { Some(u16::from_be_bytes(bytes(&mut reader)?)) };
            read_path(&mut reader, &mut path, version, flags, fixed.len() + extended.map_or(0, |_| 2))?;
            let (stat, id) = fixed[..STAT_BYTES + id_length].split_at(STAT_BYTES);
            let extended = extended.unwrap_or(0);
            let is_settled = flags & STAGE == 0 && extended & INTENT_TO_ADD == 0;
            let is_sparse = extended & SKIP_WORK_TREE != 0;
            let is_assumed_unchanged = flags & ASSUMED_UNCHANGED != 0;
            if !path.is_empty()
                && visit(&Entry { path: &path, id, stat, is_settled, is_sparse, is_assumed_unchanged }).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        // git writes the extension that names a shared index first, after at most an offset table.
        while let (Ok(name @ ([b'I', b'E', b'O', b'T'] | [b'l', b'i', b'n', b'k'])), Ok(size)) =
            (bytes::<4>(&mut reader), number(&mut reader))
        {
            let mut data = Vec::new();
            reader.by_ref().take(size.into()).read_to_end(&mut data)?;
            if let (b"link", Some(id)) = (&name, data.get(..id_length).filter(|id| id.iter().any(|byte| *byte != 0))) {
                return Ok(ControlFlow::Continue(Some(self.git_dir.join(&format!("sharedindex.{}", hex(id))))));
            }
        }
        Ok(ControlFlow::Continue(None))
    }
}

fn read_path(reader: &mut impl BufRead, path: &mut Vec<u8>, version: u32, flags: u16, before: usize) -> io::Result<()> {
    if version < 4 && flags & NAME_LENGTH != NAME_LENGTH {
        let length = usize::from(flags & NAME_LENGTH);
        path.resize(length + 8 - (before + length) % 8, 0);
        reader.read_exact(path)?;
        path.truncate(length);
        return Ok(());
    }
    // Version 4 gives how much of the previous path to drop, then the rest.
    let dropped = if version == 4 { varint(reader)? } else { path.len() };
    path.truncate(path.len().saturating_sub(dropped));
    reader.read_until(0, path)?;
    path.pop();
    let padding = if version == 4 { 0 } else { 7 - (before + path.len()) % 8 };
    reader.read_exact(&mut [0; 8][..padding])
}

fn varint(reader: &mut impl Read) -> io::Result<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = bytes(reader)?;
        value = value.wrapping_shl(7) | usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Ok(value);
        }
        value = value.wrapping_add(1);
    }
}

fn bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

fn number(reader: &mut impl Read) -> io::Result<u32> {
    bytes(reader).map(u32::from_be_bytes)
}
