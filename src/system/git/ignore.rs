//! Whether git ignores a path.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use super::Repo;
use crate::limits;
use crate::system::{AbsPath, Kind};
use crate::value::text;

/// The pattern files that have been read so far.
#[derive(Default)]
pub(super) struct Ignores {
    by_directory: RefCell<BTreeMap<AbsPath, Search>>,
    everywhere: OnceCell<Search>,
}

impl Repo<'_> {
    /// Whether `path`, or a directory above it, is ignored. A path that doesn't exist is taken for a directory.
    pub fn ignores(&self, path: &AbsPath, home: &AbsPath) -> bool {
        path.ancestors().take_while(|entry| entry.is_below(&self.top)).any(|entry| self.names_ignored(&entry, home))
    }

    fn names_ignored(&self, path: &AbsPath, home: &AbsPath) -> bool {
        let is_directory = self.disk.kind(path).is_none_or(|kind| kind == Kind::Directory);
        let verdict = |search: &Search, base: &AbsPath| {
            let relative = text::to_bytes(path.relative_to(base)?);
            let found =
                search.pattern_matching_relative_path((*relative).into(), Some(is_directory), Case::Sensitive)?;
            Some(!found.pattern.is_negative())
        };
        let mut by_directory = self.ignores.by_directory.borrow_mut();
        let nearest =
            path.ancestors().skip(1).take_while(|directory| directory.is_within(&self.top)).find_map(|directory| {
                verdict(
                    by_directory
                        .entry(directory.clone())
                        .or_insert_with(|| self.patterns(&[directory.join(".gitignore")])),
                    &directory,
                )
            });
        let everywhere = || {
            let configured =
                self.setting(home, "core", "excludesfile").map(|file| home.join(file.trim_start_matches("~/")));
            self.patterns(&[
                configured.unwrap_or_else(|| home.join(".config/git/ignore")),
                self.common_dir.join("info/exclude"),
            ])
        };
        nearest.or_else(|| verdict(self.ignores.everywhere.get_or_init(everywhere), &self.top)).unwrap_or(false)
    }

    fn patterns(&self, files: &[AbsPath]) -> Search {
        let mut search = Search::default();
        for bytes in files.iter().filter_map(|file| self.disk.read(file, limits::SCRIPT_BYTES).ok()) {
            // A file that can't be used ignores nothing, which errs towards saving and asking.
            let _ = search.add_patterns_buffer(&bytes, "", None, gix_ignore::search::Ignore::default());
        }
        search
    }
}
