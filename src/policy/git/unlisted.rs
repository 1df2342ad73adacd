//! What a git command costs that `git status` doesn't show, or that is hard to tell.

use std::io;

use super::Subject;
use super::held::{self, Dropped};
use crate::effect::Action;
use crate::effect::git::{Address, Arrival, Force, Submodules};
use crate::policy::{Exposure, GitThing, Policy, Ruling, rules};
use crate::system::git::query::{Difference, Overlooked};
use crate::system::{AbsPath, Kind};
use crate::value::text;

impl Policy<'_> {
    /// Has `files` saved, without a question. A secret can't be saved, so it gets the ruling on losing it.
    fn saving(&self, files: impl IntoIterator<Item = AbsPath>, exposure: Exposure) -> Ruling {
        let ruling = |file: AbsPath| {
            if self.is_secret(&file) {
                self.lost_secret(&Action::Overwrite, &file)
            } else {
                Ruling::default().risking([file], exposure)
            }
        };
        files.into_iter().map(ruling).fold(Ruling::default(), Ruling::and)
    }

    /// Any uncommitted work may go, so all of the work tree is saved.
    pub(super) fn unsure(&self, subject: &Subject<'_>) -> io::Result<Ruling> {
        let mut changes = subject.git.changes(&[])?;
        changes.retain(|change| !change.untracked);
        let ruling = self.saving(subject.paths_of(&changes), Exposure::MaybeDiscarded);
        Ok(ruling.or(self.saving_overlooked(subject)?).risking([subject.top.clone()], Exposure::Tracked))
    }

    /// The files among `paths` that git was told not to look at, and that may have changed.
    pub(super) fn overlooked(
        &self,
        subject: &Subject<'_>,
        paths: &[String],
        is_wanted: impl Fn(Overlooked) -> bool,
    ) -> io::Result<Vec<Difference>> {
        let Some(repo) = subject.repo(self).filter(|repo| repo.may_overlook_files()) else { return Ok(Vec::new()) };
        let is_touched = |file: &AbsPath| self.places.disk.kind(file) == Some(Kind::File) && !repo.is_as_staged(file);
        let overlooked = subject.git.overlooked_paths(paths)?.into_iter();
        let touched = overlooked.filter(|(path, how)| is_wanted(*how) && is_touched(&subject.top.join(path)));
        Ok(touched
            .map(|(path, _)| Difference { unstaged: true, untracked: false, ..Difference::untracked(&path) })
            .collect())
    }

    /// A command that spares what it sees to have changed may still cost these files.
    pub(super) fn saving_overlooked(&self, subject: &Subject<'_>) -> io::Result<Ruling> {
        let overlooked = self.overlooked(subject, &[], |how| how != Overlooked::Submodule)?;
        let files = subject.paths_of(&overlooked).into_iter();
        // Such a loss is rare, so a secret among them isn't worth a question.
        Ok(self.saving(files.filter(|file| !self.is_secret(file)), Exposure::MaybeDiscarded))
    }

    pub(super) fn saving_conflicted(&self, subject: &Subject<'_>) -> io::Result<Ruling> {
        let files = subject.git.conflicted_paths()?.into_iter().map(|path| subject.top.join(&path));
        Ok(self.saving(files.filter(|file| !self.is_secret(file)), Exposure::MaybeDiscarded))
    }

    /// The untracked files that lie where `arrival` puts one. Unless it is forced, git spares those that it doesn't ignore.
    pub(super) fn in_the_way(
        &self,
        subject: &Subject<'_>,
        arrival: &Arrival,
        paths: &[String],
        force: Force,
    ) -> io::Result<Ruling> {
        let (Some(repo), disk) = (subject.repo(self), self.places.disk) else { return Ok(Ruling::default()) };
        let arriving = match arrival {
            Arrival::Whole(commit) => subject.git.paths_only_in(&subject.progress.at_head(commit), paths),
            Arrival::Between(range) => subject.git.paths_changed_in(range),
        };
        // What a fetch in this line brings, or a name that isn't known, may put a file anywhere.
        let is_unseen = force == Force::Forced && (subject.progress.has_fetched || arrival.is_unknown());
        let arriving = match arriving {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
            // git knows no such commit yet.
            other => other.unwrap_or_default(),
        };
        let blocking = arriving.into_iter().filter_map(|path| {
            let path = subject.top.join(&path);
            let file_above = || {
                path.ancestors()
                    .find(|above| disk.kind(above).is_some())
                    .filter(|above| disk.kind(above) != Some(Kind::Directory))
            };
            if disk.kind(&path).is_some() { Some(path.clone()) } else { file_above() }
        });
        let (ignored, others): (Vec<AbsPath>, Vec<AbsPath>) =
            blocking.partition(|path| repo.ignores(path, &self.places.home));
        let is_untracked = |path: &AbsPath| disk.kind(path) == Some(Kind::Directory) || repo.tracks(path) != Some(true);
        let ignored = ignored.into_iter().filter(|path| is_untracked(path) && self.holds_work(path));
        let (folders, others): (Vec<AbsPath>, Vec<AbsPath>) =
            others.into_iter().partition(|path| disk.kind(path) == Some(Kind::Directory));
        let folders = folders.into_iter().filter(|folder| disk.metadata(&folder.join(".git")).is_none());
        let saved = self
            .saving(ignored, Exposure::Discarded)
            .and(self.saving(folders, Exposure::MaybeDiscarded))
            .or(self.saving_overlooked(subject)?)
            .risking(is_unseen.then(|| subject.top.clone()), Exposure::Tracked);
        if force == Force::Careful {
            return Ok(saved);
        }
        let untracked =
            others.iter().filter(|path| is_untracked(path)).filter_map(|path| path.relative_to(&subject.top));
        let mut left = subject.progress.apply(untracked.map(Difference::untracked).collect(), &subject.top, |_| None);
        left.retain(|change| change.untracked);
        let lost = self.held_nowhere(subject, &left, Dropped::Working)?;
        let ruling = self.losing(&rules::GIT_DISCARD_CHANGES, "writes over untracked work in", lost, &subject.top);
        Ok(ruling
            .advising("`git stash -u` puts untracked files aside instead.")
            .and(saved)
            .risking(subject.paths_of(&left), Exposure::Discarded))
    }

    /// The submodules among `paths` are reset or removed.
    pub(super) fn in_submodules(&self, subject: &Subject<'_>, how: Submodules, paths: &[String]) -> io::Result<Ruling> {
        if self.places.disk.metadata(&subject.top.join(".gitmodules")).is_none()
            || (how == Submodules::ResetIfConfigured && !subject.git.recurses_into_submodules()?)
        {
            return Ok(Ruling::default());
        }
        let submodules =
            subject.git.overlooked_paths(paths)?.into_iter().filter(|(_, how)| *how == Overlooked::Submodule);
        let mut ruling = Ruling::default();
        let is_checked_out = |top: &AbsPath| self.places.disk.metadata(&top.join(".git")).is_some();
        for top in submodules.map(|(path, _)| subject.top.join(&path)).filter(is_checked_out) {
            self.checkout_at(&top).ok_or_else(|| io::Error::other("there are too many submodules to look at"))?;
            let address = Address::of(top.clone());
            let inner = Subject { git: self.git(&address), address: &address, top, progress: Default::default() };
            let mut loss = match how {
                Submodules::Removed(force) => self.removal_of_checkout(&inner.top, &inner.progress, force)?,
                _ => self.changes(&inner, &[], Dropped::WorkingAndStaged)?.and(self.in_submodules(
                    &inner,
                    Submodules::Reset,
                    &[],
                )?),
            };
            let name = inner.top.relative_to(&subject.top).unwrap_or("");
            if let Some(matched) = &mut loss.matched {
                matched.consequence += &text::printable(&format!(", in the submodule {name}"));
            }
            ruling = ruling.and(loss);
        }
        Ok(ruling)
    }

    /// The commits that only a detached `HEAD` holds stay in the reflog when it moves on, and are saved too.
    pub(super) fn detached_head(&self, subject: &Subject<'_>) -> io::Result<Ruling> {
        let is_detached = subject.repo(self).is_some_and(|repo| repo.is_detached()) && subject.progress.head.is_none();
        if is_detached && !subject.progress.committed_on.is_empty() {
            return Ok(subject.dooming(self.unsure(subject)?, [GitThing::Branch(None)]));
        }
        let is_alone = is_detached && held::count_only_at_head(&subject.git)? > 0;
        Ok(subject.dooming(Ruling::default(), is_alone.then_some(GitThing::Branch(None))))
    }

    /// A rebase may leave out some of a branch's commits, so the branch is saved.
    pub(super) fn rebased(&self, subject: &Subject<'_>, branch: Option<&str>) -> io::Result<Ruling> {
        let branch = branch.map(str::to_owned).or_else(|| subject.repo(self)?.branch_being_rebased());
        Ok(subject.dooming(self.detached_head(subject)?, [GitThing::Branch(branch)]))
    }
}
