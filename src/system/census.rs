//! How much there is at a path: a bounded count of files and bytes.

use std::fmt;

use super::{AbsPath, FileSystem, Kind, Visit, walk};
use crate::value::text;

const ENTRIES_A_PATH: usize = 10_000;
const ENTRIES_IN_ALL: usize = 50_000;

pub struct Census<'a> {
    disk: &'a dyn FileSystem,
    left: usize,
}

pub struct Count {
    files: usize,
    bytes: u64,
    is_whole: bool,
    /// The tops of the git repositories that were met. Their own files aren't counted.
    pub repositories: Vec<AbsPath>,
}

impl<'a> Census<'a> {
    pub fn new(disk: &'a dyn FileSystem) -> Self {
        Self { disk, left: ENTRIES_IN_ALL }
    }

    /// `None` unless `top` is a file or a directory.
    pub fn count(&mut self, top: &AbsPath) -> Option<Count> {
        let metadata = self.disk.metadata(top)?;
        let mut count = Count { files: 0, bytes: 0, is_whole: true, repositories: Vec::new() };
        match metadata.kind {
            Kind::File => return Some(Count { files: 1, bytes: metadata.size, ..count }),
            Kind::Symlink | Kind::Special => return None,
            Kind::Directory => {}
        }
        let allowance = self.left.min(ENTRIES_A_PATH);
        let mut budget = allowance;
        count.is_whole = walk(self.disk, top, &mut budget, |path, kind| {
            if path.name() == ".git" {
                count.repositories.extend(path.parent());
                return Visit::Skip;
            } else if kind == Kind::File {
                count.files += 1;
                count.bytes += self.disk.metadata(path).map_or(0, |metadata| metadata.size);
            }
            if self.disk.platform().made_up.contains(&path.as_str()) { Visit::Skip } else { Visit::Enter }
        })
        .is_ok();
        self.left -= allowance - budget;
        Some(count)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at_least = if self.is_whole { "" } else { "at least " };
        write!(f, "{at_least}{}, {}", text::count(self.files, "file"), text::size(self.bytes))
    }
}
