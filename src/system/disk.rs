//! The real file system.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use rustix::fs::{Access, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::platform::NATIVE;
use super::{AbsPath, Cut, Entries, FileSystem, Kind, Listing, Metadata, Partial, Platform, listing};
use crate::limits;
use crate::system::os;
use crate::value::pattern::Case;
use crate::value::text;

/// Remembers what it has looked up, so one `Disk` serves one event.
#[derive(Debug, Default)]
pub struct Disk {
    /// A directory that stands for `/`, to judge against a copy of a machine.
    top: Option<PathBuf>,
    seen: RefCell<FxHashMap<AbsPath, Option<Metadata>>>,
    /// The entries of directories that ignore letter case, by their names in lower case.
    folded: RefCell<BTreeMap<AbsPath, BTreeMap<String, String>>>,
}

impl Disk {
    pub fn mounted_at(top: Option<PathBuf>) -> Self {
        Self { top, ..Self::default() }
    }

    /// Breaks off where there are more than `most`.
    fn read_entries(&self, directory: &AbsPath, most: usize, entries: &mut Entries) -> Result<ControlFlow<()>, Errno> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        // rustix starts with a small buffer, so a glance into a huge directory doesn't pay for 32 kB of entries.
        for entry in Dir::new(rustix::fs::open(self.host_path(directory), flags, Mode::empty())?)? {
            let entry = entry?;
            let name = text::from_bytes(entry.file_name().to_bytes()).into_owned();
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => continue,
                _ if entries.len() == most => return Ok(ControlFlow::Break(())),
                FileType::Unknown => self.kind(&directory.join(&name)),
                known => Some(kind_of(known)),
            };
            entries.extend(kind.map(|kind| (name, kind)));
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The entry that `path` names, if its directory ignores letter case.
    fn folded_entry(&self, path: &AbsPath) -> Option<String> {
        let (directory, name) = (path.parent()?, path.name());
        let lower = name.to_lowercase();
        let respelled = directory.join(&if name == lower { name.to_uppercase() } else { lower.clone() });
        if respelled == *path || self.metadata(path).is_none() || self.metadata(&respelled).is_none() {
            return None;
        }
        let mut folded = self.folded.borrow_mut();
        let entries = folded.entry(directory).or_insert_with_key(|directory| {
            // A name that isn't among them keeps the spelling that it was given.
            let (listed, _) = listing::apart(self.list(directory, limits::DIRECTORY_ENTRIES));
            let entries: BTreeMap<_, _> = listed.iter().map(|(name, _)| (name.to_lowercase(), name.clone())).collect();
            // Two names that differ only in case show that it doesn't.
            if entries.len() == listed.len() { entries } else { BTreeMap::new() }
        });
        entries.get(&lower).cloned()
    }
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        _ => Kind::Special,
    }
}

impl FileSystem for Disk {
    fn platform(&self) -> &'static Platform {
        NATIVE
    }

    fn metadata(&self, path: &AbsPath) -> Option<Metadata> {
        *self.seen.borrow_mut().entry(path.clone()).or_insert_with(|| {
            let stat = match rustix::fs::lstat(self.host_path(path)) {
                // What the user may not look at can be there all the same, and `sudo` can remove it.
                Err(Errno::ACCESS) => return Some(Metadata { kind: Kind::File, size: 1 }),
                found => found.ok()?,
            };
            Some(Metadata { kind: kind_of(FileType::from_raw_mode(stat.st_mode)), size: stat.st_size.unsigned_abs() })
        })
    }

    fn read_link(&self, path: &AbsPath) -> Option<String> {
        std::fs::read_link(self.host_path(path)).ok().map(text::from_os)
    }

    fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        let mut entries = Vec::new();
        match self.read_entries(directory, most, &mut entries) {
            Ok(ControlFlow::Continue(())) | Err(Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG) => Ok(entries),
            Ok(ControlFlow::Break(())) => Err(Partial { entries, cut: Cut::TooMany }),
            Err(_) => Err(Partial { entries, cut: Cut::Unreadable(directory.clone()) }),
        }
    }

    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>> {
        let path = self.host_path(path);
        if FileType::from_raw_mode(rustix::fs::stat(&path)?.st_mode) != FileType::RegularFile {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a plain file"));
        }
        // Should the file become a FIFO in between, opening it still mustn't block.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
        Ok(Box::new(File::from(rustix::fs::open(&path, flags, Mode::empty())?)))
    }

    fn is_writable(&self, path: &AbsPath) -> bool {
        rustix::fs::access(self.host_path(path), Access::WRITE_OK).is_ok()
    }

    fn stored_name(&self, path: &AbsPath) -> Option<String> {
        let stored = if NATIVE.case == Case::Folded {
            // realpath gives the stored spelling there, but would follow a link.
            let real = std::fs::canonicalize(self.host_path(path)).ok()?;
            text::from_os(real.file_name().filter(|_| self.kind(path) != Some(Kind::Symlink))?)
        } else if NATIVE.folding_mounts.iter().any(|mount| path.as_str().starts_with(mount)) {
            // Other disks aren't worth a second look-up for every component.
            self.folded_entry(path)?
        } else {
            return None;
        };
        (stored != path.name()).then_some(stored)
    }

    fn host_path(&self, path: &AbsPath) -> PathBuf {
        match &self.top {
            Some(top) => top.join(os::name_of(&path.as_str()[1..])),
            None => path.to_os(),
        }
    }
}
