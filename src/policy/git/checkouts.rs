//! Linked worktrees and clones, which may go as a whole if all in them is held elsewhere.

use std::io;

use super::Subject;
use super::held::Dropped;
use super::progress::Progress;
use crate::effect::git::Address;
use crate::policy::{Exposure, Policy, Ruling, rules, transient};
use crate::system::git::Repo;
use crate::system::{AbsPath, View};

/// The looks at worktrees and clones for one call, each of which starts git several times.
const CHECKOUTS: usize = 64;

/// What a work tree has besides its commits and build output.
struct Leftovers {
    /// Every file with uncommitted changes, and those whose content is held nowhere else.
    changed: Vec<AbsPath>,
    only_there: Vec<AbsPath>,
    /// Ignored paths that are no cache or log.
    ignored: Vec<AbsPath>,
}

impl Policy<'_> {
    /// `git worktree remove --force`.
    pub(super) fn worktree(&self, subject: &Subject<'_>, name: &str) -> io::Result<Ruling> {
        let disk = self.places.disk;
        let named = View::real_path(disk, &subject.address.directory.join(name));
        let is_meant = |top: &AbsPath| {
            *top == named || top.as_str().ends_with(&format!("/{name}")) || (name.ends_with('*') && *top != subject.top)
        };
        let worktrees = subject.repo(self).map(|repo| repo.worktrees()).unwrap_or_default();
        let mut ruling = Ruling::default();
        for top in worktrees.into_iter().filter(|top| is_meant(top) && disk.metadata(top).is_some()) {
            let Leftovers { changed, only_there, ignored } = self.leftovers(&top, &subject.progress)?;
            let work = self.losing(&rules::GIT_REMOVE_WORKTREE, "discards uncommitted work in", only_there, &top);
            ruling = ruling.and(work).risking(changed, Exposure::Discarded);
            ruling = ignored.into_iter().map(|path| self.as_removal(path)).fold(ruling, Ruling::and);
        }
        Ok(ruling)
    }

    /// The ruling on removing the linked worktree at `top` by other means than git, unless work would go with it.
    pub(in crate::policy) fn spent_worktree(&self, top: &AbsPath) -> Option<Ruling> {
        let repo = self.checkout_at(top).filter(|repo| repo.git_dir != repo.common_dir)?;
        let Leftovers { changed, only_there, ignored } = self.leftovers(top, &Progress::default()).ok()?;
        let only_head = ["HEAD", "--not", "--branches", "--tags", "--remotes"].map(str::to_owned);
        if !only_there.is_empty() || !self.shows_all(&repo) || self.git_at(top).count_commits(&only_head).ok()? > 0 {
            return None;
        }
        let ruling =
            self.by(&rules::REMOVE_CLEAN_CHECKOUT, format!("would remove {top}, a worktree without work of its own"));
        let ruling = ignored.into_iter().map(|path| self.as_removal(path)).fold(ruling, Ruling::and);
        Some(ruling.risking(changed, Exposure::Discarded))
    }

    /// Whether a remote has all that the clone at `top` does.
    pub(in crate::policy) fn is_clean_clone(&self, top: &AbsPath) -> bool {
        let is_clean = |repo: Repo<'_>| -> io::Result<bool> {
            let git = self.git_at(top);
            // A remote on this disk may have gone since, or go with the clone.
            let is_elsewhere = |url: &&str| {
                let path = View::real_path(repo.disk, &top.join(url.trim_start_matches("file://")));
                (url.contains(':') && !url.starts_with("file://"))
                    || (!path.is_within(top) && repo.disk.metadata(&path).is_some())
            };
            let urls = git.remote_urls()?;
            let unpushed = ["--exclude=refs/checkpoints/*", "--all", "--not", "--remotes"].map(str::to_owned);
            if urls.is_empty() || !urls.iter().all(is_elsewhere) || git.count_commits(&unpushed)? > 0 {
                return Ok(false);
            }
            let left = self.leftovers(top, &Progress::default())?;
            Ok(left.changed.is_empty() && left.ignored.is_empty() && self.shows_all(&repo))
        };
        let repo = self.checkout_at(top).filter(|repo| repo.git_dir == top.join(".git"));
        repo.filter(|repo| repo.worktrees().len() == 1).is_some_and(|repo| is_clean(repo).unwrap_or(false))
    }

    /// `None` also once this call has looked at too many.
    fn checkout_at(&self, top: &AbsPath) -> Option<Repo<'_>> {
        let repo = Repo::at(self.places.disk, top.clone())?;
        self.checkouts.set(self.checkouts.get() + 1);
        (self.checkouts.get() <= CHECKOUTS).then_some(repo)
    }

    /// `git status` overlooks what is in a submodule, and a file that it was told to.
    fn shows_all(&self, repo: &Repo<'_>) -> bool {
        self.git_at(&repo.top).overlooked_paths().is_ok_and(|paths| {
            let is_empty = |path: &AbsPath| repo.disk.list(path, 0).is_ok() && !self.holds_work(path);
            paths
                .iter()
                .map(|path| repo.top.join(path))
                .all(|path| repo.disk.metadata(&path).is_none() || is_empty(&path))
        })
    }

    fn leftovers(&self, top: &AbsPath, progress: &Progress<'_>) -> io::Result<Leftovers> {
        let address = Address::of(top.clone());
        let subject =
            Subject { git: self.git(&address), address: &address, top: top.clone(), progress: progress.refs_only() };
        let mut changes = subject.git.changes(&[])?;
        changes.retain(|change| {
            change.staged || change.unstaged || (change.untracked && self.holds_work(&top.join(&change.path)))
        });
        let changed = changes.iter().map(|change| top.join(&change.path)).collect();
        let only_there = self.held_nowhere(&subject, changes, Dropped::WorkingAndStaged)?;
        let ignored = subject.git.ignored_paths()?.into_iter().map(|path| top.join(&path));
        Ok(Leftovers {
            changed,
            only_there: only_there.iter().map(|change| top.join(&change.path)).collect(),
            ignored: ignored.filter(|path| !transient::is_made_by_tools(path) && self.holds_work(path)).collect(),
        })
    }
}
