//! Linked worktrees and clones, which may go as a whole if all in them is held elsewhere.

use std::io;

use super::Subject;
use super::held::{self, Dropped};
use super::progress::Progress;
use crate::effect::git::{Address, Force};
use crate::limits;
use crate::policy::{Exposure, Match, Policy, Ruling, rules, transient};
use crate::system::git::Repo;
use crate::system::{AbsPath, Kind, View};
use crate::value::text;

/// How many worktrees and clones are looked at for one call. Each starts git several times.
const CHECKOUTS: usize = 64;

/// What a work tree has besides its commits and build output.
struct Leftovers {
    /// Every file with uncommitted changes, and those whose content is held nowhere else.
    changed: Vec<AbsPath>,
    only_there: Vec<AbsPath>,
    /// Ignored paths that are no cache, log or copy of the project's.
    ignored: Vec<AbsPath>,
}

impl Policy<'_> {
    /// `git worktree remove`.
    pub(super) fn worktree(&self, subject: &Subject<'_>, name: &str, force: Force) -> io::Result<Ruling> {
        let disk = self.places.disk;
        let named = View::real_path(disk, &subject.address.directory.join(name));
        let is_meant = |top: &AbsPath| {
            *top == named || top.as_str().ends_with(&format!("/{name}")) || (name.ends_with('*') && *top != subject.top)
        };
        let worktrees = subject.repo(self).map(|repo| repo.worktrees()).unwrap_or_default();
        let mut ruling = Ruling::default();
        for top in worktrees.into_iter().filter(|top| is_meant(top) && disk.kind(&top.join(".git")) == Some(Kind::File))
        {
            ruling = ruling.and(self.removal_of_checkout(&top, &subject.progress, force)?);
        }
        Ok(ruling)
    }

    /// git removes the worktree or submodule at `top`.
    pub(super) fn removal_of_checkout(
        &self,
        top: &AbsPath,
        progress: &Progress<'_>,
        force: Force,
    ) -> io::Result<Ruling> {
        let left = self.leftovers(top, progress)?;
        if force == Force::Careful && !left.changed.is_empty() {
            return Ok(Ruling::default());
        }
        let ignored = self.loss_of_ignored(top, &left.ignored);
        Ok(self.loss_of_worktree(top, left)?.and(ignored))
    }

    fn loss_of_worktree(&self, top: &AbsPath, left: Leftovers) -> io::Result<Ruling> {
        let (git, rule) = (self.git_at(top), &rules::GIT_REMOVE_WORKTREE);
        let work = self.losing(rule, "discards uncommitted work in", left.only_there, top);
        let mut ruling = self.unless_own(self.with_working_advice(&git, work)?, rule, top);
        let commits = held::count_only_at_head(&git)?;
        if commits > 0 {
            let consequence =
                format!("drops {} that only the detached HEAD of {top} holds", text::count(commits, "commit"));
            ruling = ruling.and(self.by(&rules::GIT_LOSE_COMMITS, consequence));
        }
        let ruling = left.ignored.into_iter().map(|path| self.as_removal(path)).fold(ruling, Ruling::and);
        Ok(ruling.risking(left.changed, Exposure::Discarded))
    }

    /// `undo` would have these files, but not the worktree that they belong in.
    fn loss_of_ignored(&self, top: &AbsPath, ignored: &[AbsPath]) -> Ruling {
        let rule = &rules::GIT_REMOVE_WORKTREE;
        let kept = ignored.iter().filter(|path| !self.is_secret(path) && !transient::is_any(path));
        let kept = self.losing(rule, "deletes what git ignores in", kept.cloned().collect(), top);
        self.unless_own(kept.advising("Move what is worth keeping out of it first."), rule, top)
    }

    /// The ruling on removing the linked worktree at `top` by other means than git, unless work would go with it.
    pub(in crate::policy) fn spent_worktree(&self, top: &AbsPath) -> Option<Ruling> {
        let repo = self.checkout_at(top).filter(|repo| repo.git_dir != repo.common_dir)?;
        let left = self.leftovers(top, &Progress::default()).ok()?;
        let ignored = self.loss_of_ignored(top, &left.ignored);
        let loss = self.loss_of_worktree(top, left).ok()?;
        let is_work = |matched: &Match| {
            [&rules::GIT_REMOVE_WORKTREE, &rules::GIT_LOSE_COMMITS].iter().any(|rule| rule.id == matched.rule)
        };
        if loss.matches().any(is_work) || !self.shows_all(&repo) {
            return None;
        }
        let consequence = format!("would remove {top}, a worktree without work of its own");
        Some(self.by(&rules::REMOVE_CLEAN_CHECKOUT, consequence).or(loss.and(ignored)))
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
    pub(super) fn checkout_at(&self, top: &AbsPath) -> Option<Repo<'_>> {
        let repo = Repo::at(self.places.disk, top.clone())?;
        self.checkouts.set(self.checkouts.get() + 1);
        (self.checkouts.get() <= CHECKOUTS).then_some(repo)
    }

    /// Whether `git status` shows all there is. It overlooks what is in a submodule, and files that it was told to skip.
    fn shows_all(&self, repo: &Repo<'_>) -> bool {
        self.git_at(&repo.top).overlooked_paths(&[]).is_ok_and(|paths| {
            let is_empty = |path: &AbsPath| repo.disk.list(path, 0).is_ok() && !self.holds_work(path);
            paths
                .iter()
                .map(|(path, _)| repo.top.join(path))
                .all(|path| repo.disk.metadata(&path).is_none() || is_empty(&path))
        })
    }

    fn leftovers(&self, top: &AbsPath, progress: &Progress<'_>) -> io::Result<Leftovers> {
        let address = Address::of(top.clone());
        let subject =
            Subject { git: self.git(&address), address: &address, top: top.clone(), progress: progress.refs_only() };
        // Packages are often shared between work trees through a link.
        let has_content = |path: &AbsPath| self.places.disk.kind(path) != Some(Kind::Symlink) && self.holds_work(path);
        let mut changes = subject.git.changes(&[])?;
        changes.retain(|change| {
            change.staged || change.unstaged || (change.untracked && has_content(&top.join(&change.path)))
        });
        let only_there = self.held_nowhere(&subject, &changes, Dropped::WorkingAndStaged)?;
        let read = |file: &AbsPath| self.places.disk.read(file, limits::SCRIPT_BYTES).ok();
        let in_project = |path: &AbsPath| Some(self.places.project.as_ref()?.root.join(path.relative_to(top)?));
        let is_copy = |path: &AbsPath| {
            in_project(path).is_some_and(|own| own != *path && read(path).is_some() && read(path) == read(&own))
        };
        let ignored = subject.git.ignored_paths()?.into_iter().map(|path| top.join(&path));
        Ok(Leftovers {
            changed: subject.paths_of(&changes),
            only_there,
            ignored: ignored
                .filter(|path| !transient::is_made_by_tools(path) && has_content(path) && !is_copy(path))
                .collect(),
        })
    }
}
