//! What there is to lose at a target: a bounded count of files and bytes.

use crate::fs::{self, FileSystem, Kind, Visit};
use crate::guard::{Does, Target};
use crate::policy::Verdict;
use crate::value::text;

const ENTRIES_A_TARGET: usize = 10_000;
const ENTRIES_IN_ALL: usize = 50_000;

pub struct Census<'a> {
    disk: &'a dyn FileSystem,
    left: usize,
}

impl<'a> Census<'a> {
    pub fn new(disk: &'a dyn FileSystem) -> Self {
        Self { disk, left: ENTRIES_IN_ALL }
    }

    pub fn stake(&mut self, target: &Target) -> String {
        let Some(path) = &target.origin.path else { return String::new() };
        match self.disk.metadata(path) {
            _ if target.verdict == Verdict::Allow => "ignored build output".to_owned(),
            None if matches!(target.does, Does::Append | Does::Overwrite) => "a new file".to_owned(),
            None => "not there now".to_owned(),
            Some(_) if target.does == Does::Append => "added to".to_owned(),
            Some(metadata) => match metadata.kind {
                Kind::File => format!("1 file, {}", text::size(metadata.size)),
                Kind::Symlink => "a link".to_owned(),
                Kind::Special => "a device".to_owned(),
                Kind::Directory => self.count(path),
            },
        }
    }

    fn count(&mut self, top: &fs::AbsPath) -> String {
        let allowance = self.left.min(ENTRIES_A_TARGET);
        let (mut budget, mut files, mut bytes) = (allowance, 0, 0);
        let finished = fs::walk(self.disk, top, &mut budget, |path, kind| {
            if kind == Kind::File {
                files += 1;
                bytes += self.disk.metadata(path).map_or(0, |metadata| metadata.size);
            }
            if ["/proc", "/sys", "/dev"].contains(&path.as_str()) { Visit::Skip } else { Visit::Enter }
        });
        self.left -= allowance - budget;
        format!("{}{}, {}", if finished { "" } else { "at least " }, text::count(files, "file"), text::size(bytes))
    }
}
