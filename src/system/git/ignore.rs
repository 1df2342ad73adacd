//! Whether git ignores a path.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use super::run::{Address, Git};
use super::{Repo, read_text};
use crate::limits;
use crate::system::path::after_tilde;
use crate::system::{AbsPath, Kind};
use crate::value::text;

/// The pattern files that have been read so far.
#[derive(Default)]
pub(super) struct Ignores {
    by_directory: RefCell<BTreeMap<AbsPath, Search>>,
    everywhere: OnceCell<Search>,
    case: OnceCell<Case>,
}

impl Repo<'_> {
    /// Whether `path`, or a directory above it, is ignored. A path that doesn't exist is taken for a directory.
    pub fn ignores(&self, path: &AbsPath, home: &AbsPath) -> bool {
        path.ancestors().take_while(|entry| entry.is_below(&self.top)).any(|entry| self.names_ignored(&entry, home))
    }

    fn names_ignored(&self, path: &AbsPath, home: &AbsPath) -> bool {
        let is_directory = self.disk.kind(path).is_none_or(|kind| kind == Kind::Directory);
        let folds = || matches!(self.own_setting("ignorecase").as_deref(), Some("true" | "yes" | "on" | "1"));
        let case = *self.ignores.case.get_or_init(|| if folds() { Case::Fold } else { Case::Sensitive });
        let verdict = |search: &Search, base: &AbsPath| {
            let relative = text::to_bytes(path.relative_to(base)?);
            let found = search.pattern_matching_relative_path((*relative).into(), Some(is_directory), case)?;
            Some(!found.pattern.is_negative())
        };
        let mut by_directory = self.ignores.by_directory.borrow_mut();
        let mut directories = path.ancestors().skip(1).take_while(|directory| directory.is_within(&self.top));
        let nearest = directories.find_map(|directory| {
            let read = |directory: &AbsPath| {
                // git doesn't follow a link here.
                let file = Some(directory.join(".gitignore")).filter(|file| self.disk.kind(file) == Some(Kind::File));
                self.patterns(file)
            };
            verdict(by_directory.entry(directory.clone()).or_insert_with_key(read), &directory)
        });
        let everywhere =
            || self.patterns(self.users_ignore_file(home).into_iter().chain([self.common_dir.join("info/exclude")]));
        nearest.or_else(|| verdict(self.ignores.everywhere.get_or_init(everywhere), &self.top)).unwrap_or(false)
    }

    /// The file that `core.excludesFile` names, or the usual one. Only git reads its config as git does, with quotes,
    /// comments and conditional includes, so it is asked wherever a file may set that key. `None` if it can't say.
    fn users_ignore_file(&self, home: &AbsPath) -> Option<AbsPath> {
        let moved = |name| std::env::var_os(name).and_then(AbsPath::from_os);
        let folder = moved("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let configs = [
            self.common_dir.join("config"),
            self.git_dir.join("config.worktree"),
            moved("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig")),
            folder.join("config"),
            moved("GIT_CONFIG_SYSTEM").unwrap_or_else(|| home.join("/etc/gitconfig")),
        ];
        let may_set =
            |config: String| ["excludesfile", "[include"].iter().any(|word| config.to_ascii_lowercase().contains(word));
        if !configs.iter().filter_map(|file| read_text(self.disk, file)).any(may_set) {
            return Some(folder.join("ignore"));
        }
        let git = Git::new(self.disk, &Address::of(self.top.clone())).with_home(self.disk.host_path(home));
        Some(match git.look_up(&["config", "--get", "core.excludesFile"]).ok()? {
            Some(file) => {
                after_tilde(&file).map_or_else(|| self.top.join(&file), |rest| home.join(rest.trim_start_matches('/')))
            }
            None => folder.join("ignore"),
        })
    }

    fn patterns(&self, files: impl IntoIterator<Item = AbsPath>) -> Search {
        let mut search = Search::default();
        for bytes in files.into_iter().filter_map(|file| self.disk.read(&file, limits::SCRIPT_BYTES).ok()) {
            // A file that can't be used ignores nothing, which errs towards saving and asking.
            let _ = search.add_patterns_buffer(&bytes, "", None, gix_ignore::search::Ignore::default());
        }
        search
    }
}
