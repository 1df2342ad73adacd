//! Files that aren't the agent's fresh work: those that are committed and unchanged, and those that are installed.

use std::collections::{BTreeMap, BTreeSet};

use super::Policy;
use super::place::Place;
use crate::system::AbsPath;
use crate::system::git::Repo;

/// What git has said so far.
#[derive(Default)]
pub(super) struct Committed {
    files: BTreeMap<AbsPath, bool>,
    /// The paths whose entry in the index differs from `HEAD`, by the top of their work tree.
    staged: BTreeMap<AbsPath, Option<BTreeSet<String>>>,
}

impl Policy<'_> {
    pub fn is_established(&self, file: &AbsPath) -> bool {
        self.is_installed(file) || self.is_committed(file)
    }

    /// Whether a package manager or an installer has put `file` there.
    fn is_installed(&self, file: &AbsPath) -> bool {
        let (home, platform) = (&self.places.home, self.places.disk.platform());
        match (self.places.of(file), file.relative_to(home)) {
            (Place::Project, _) => self.build_output.is_package(file),
            (Place::Outside, Some(in_home)) => in_home.starts_with('.'),
            (Place::Outside, None) => platform.installed.iter().any(|folder| file.as_str().starts_with(folder)),
            _ => false,
        }
    }

    /// Whether `file` is just as the last commit of its repository has it.
    pub(super) fn is_committed(&self, file: &AbsPath) -> bool {
        let Committed { files, staged } = &mut *self.committed.borrow_mut();
        let mut ask_git = || {
            let repo = Repo::around(self.places.disk, &file.parent()?)?;
            let (git, path) = (self.git_at(&repo.top), file.relative_to(&repo.top)?);
            if !repo.is_as_staged(file) {
                return Some(repo.tracks(file)? && git.is_as_committed(path).ok()?);
            }
            let staged = staged.entry(repo.top.clone()).or_insert_with(|| git.staged_paths().ok());
            Some(!staged.as_ref()?.contains(path))
        };
        *files.entry(file.clone()).or_insert_with(|| ask_git() == Some(true))
    }
}
