//! The real file system.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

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
    /// The directories that have been listed whole. A command with many globs lists the same one for each.
    listed: RefCell<FxHashMap<AbsPath, Entries>>,
    /// The entries of directories that ignore letter case, by their names in lower case.
    folded: RefCell<BTreeMap<AbsPath, BTreeMap<String, String>>>,
}

impl Disk {
    pub fn mounted_at(top: Option<PathBuf>) -> Self {
        Self { top, ..Self::default() }
    }

    /// Breaks off where there are more than `most`.
    fn read_entries(&self, directory: &AbsPath, most: usize, entries: &mut Entries) -> io::Result<ControlFlow<()>> {
        for entry in os::entries(&self.host_path(directory))? {
            let (name, kind) = entry?;
            if name == "." || name == ".." {
                continue;
            } else if entries.len() == most {
                return Ok(ControlFlow::Break(()));
            }
            entries.extend(kind.or_else(|| self.kind(&directory.join(&name))).map(|kind| (name, kind)));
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

/// On Windows, whether `path` lies on no drive, as Git Bash's `/usr` does.
fn is_on_no_drive(path: &AbsPath) -> bool {
    NATIVE.is_windows() && NATIVE.drive_of(path.as_str()).is_none()
}

/// What Git Bash finds at such a path, as far as that matters.
fn kind_on_no_drive(path: &AbsPath) -> Option<Kind> {
    match path.as_str() {
        "/" => Some(Kind::Directory),
        "/tmp" => Some(Kind::Symlink),
        "/dev/null" => Some(Kind::Special),
        _ => None,
    }
}

impl FileSystem for Disk {
    fn platform(&self) -> &'static Platform {
        NATIVE
    }

    fn metadata(&self, path: &AbsPath) -> Option<Metadata> {
        if is_on_no_drive(path) {
            return kind_on_no_drive(path).map(|kind| Metadata { kind, size: 0 });
        }
        *self.seen.borrow_mut().entry(path.clone()).or_insert_with(|| match os::metadata(&self.host_path(path)) {
            // What the user may not look at can be there all the same, and `sudo` can remove it.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Some(Metadata { kind: Kind::File, size: 1 }),
            found => found.ok(),
        })
    }

    fn read_link(&self, path: &AbsPath) -> Option<String> {
        let target =
            if is_on_no_drive(path) { std::env::temp_dir() } else { std::fs::read_link(self.host_path(path)).ok()? };
        let target = text::from_os(target);
        Some(if NATIVE.is_windows() { path.parent()?.join(&target).as_str().to_owned() } else { target })
    }

    fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        const MISSING: [ErrorKind; 3] = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::InvalidFilename];
        let mut entries = Vec::new();
        if is_on_no_drive(directory) {
            return Ok(entries);
        } else if let Some(known) = self.listed.borrow().get(directory).filter(|known| known.len() <= most) {
            return Ok(known.clone());
        }
        match self.read_entries(directory, most, &mut entries) {
            Ok(ControlFlow::Continue(())) => {
                entries.sort_unstable();
                self.listed.borrow_mut().insert(directory.clone(), entries.clone());
                Ok(entries)
            }
            Ok(ControlFlow::Break(())) => Err(Partial { entries, cut: Cut::TooMany }),
            Err(error) if MISSING.contains(&error.kind()) => Ok(entries),
            Err(_) => Err(Partial { entries, cut: Cut::Unreadable(directory.clone()) }),
        }
    }

    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>> {
        match os::open_plain(&self.host_path(path))? {
            Some(file) => Ok(Box::new(file)),
            None => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a plain file")),
        }
    }

    fn is_writable(&self, path: &AbsPath) -> bool {
        os::is_writable(&self.host_path(path))
    }

    fn stored_name(&self, path: &AbsPath) -> Option<String> {
        let stored = if NATIVE.drive_of(path.as_str()) == Some(path.as_str()) {
            path.name().to_ascii_lowercase()
        } else if is_on_no_drive(path) {
            return None;
        } else if NATIVE.case == Case::Folded {
            // realpath gives the stored spelling there, but would follow a link.
            let real = std::fs::canonicalize(self.host_path(path)).ok()?;
            text::from_os(real.file_name().filter(|_| self.kind(path) != Some(Kind::Symlink))?)
        } else if NATIVE.drive_of(path.as_str()).is_some() {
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
