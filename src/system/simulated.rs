//! A file system in memory on any platform. For tests.

use std::io::{self, Read};
use std::path::PathBuf;

use super::{AbsPath, Cut, FileSystem, Kind, Listing, Metadata, Partial, Platform};
use crate::value::pattern::Case;

pub struct Simulated {
    platform: &'static Platform,
    entries: Vec<(AbsPath, Kind, String)>,
}

fn is_locked(path: &AbsPath) -> bool {
    path.name().starts_with("locked")
}

impl Simulated {
    /// One entry a line: `/dir/`, `/file`, `/file = text` or `/link -> target`. A name that begins
    /// with `locked` can't be read.
    pub fn new(platform: &'static Platform, description: &str) -> Self {
        let mut entries = Vec::new();
        for line in description.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (path, kind, data) = match (line.split_once(" -> "), line.split_once(" = ")) {
                (Some((path, target)), _) => (path, Kind::Symlink, target),
                (_, Some((path, text))) => (path, Kind::File, text),
                _ => (line, if line.ends_with('/') { Kind::Directory } else { Kind::File }, ""),
            };
            let path = AbsPath::parse(path).unwrap();
            entries.extend(path.ancestors().skip(1).map(|above| (above, Kind::Directory, String::new())));
            entries.push((path, kind, data.to_owned()));
        }
        entries.sort();
        entries.dedup();
        Self { platform, entries }
    }

    fn find(&self, path: &AbsPath) -> Option<&(AbsPath, Kind, String)> {
        self.entries.iter().find(|(stored, ..)| match self.platform.case {
            Case::Exact => stored == path,
            Case::Folded => stored.as_str().eq_ignore_ascii_case(path.as_str()),
        })
    }
}

impl FileSystem for Simulated {
    fn platform(&self) -> &'static Platform {
        self.platform
    }

    fn metadata(&self, path: &AbsPath) -> Option<Metadata> {
        self.find(path).map(|(_, kind, data)| Metadata { kind: *kind, size: data.len() as u64 + 1 })
    }

    fn read_link(&self, path: &AbsPath) -> Option<String> {
        self.find(path).map(|(.., target)| target.clone())
    }

    fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        if is_locked(directory) {
            return Err(Partial { entries: Vec::new(), cut: Cut::Unreadable(directory.clone()) });
        }
        let entries = self.entries.iter().filter(|(path, ..)| path.parent().as_ref() == Some(directory));
        let entries: Vec<_> = entries.map(|(path, kind, _)| (path.name().to_owned(), *kind)).collect();
        if entries.len() > most {
            Err(Partial { entries: entries[..most].to_vec(), cut: Cut::TooMany })
        } else {
            Ok(entries)
        }
    }

    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>> {
        let (.., text) = self.find(path).ok_or(io::ErrorKind::NotFound)?;
        if is_locked(path) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(Box::new(io::Cursor::new(text.clone())))
    }

    fn is_writable(&self, _: &AbsPath) -> bool {
        true
    }

    fn stored_name(&self, path: &AbsPath) -> Option<String> {
        self.find(path).map(|(stored, ..)| stored.name().to_owned()).filter(|stored| stored != path.name())
    }

    fn host_path(&self, _: &AbsPath) -> PathBuf {
        PathBuf::from("/nonexistent")
    }
}
