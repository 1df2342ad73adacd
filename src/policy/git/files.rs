//! The files that a git command would put back or delete.

use std::io;

use super::Subject;
use super::held::{self, Dropped};
use crate::effect::{Action, Presence, Resolved};
use crate::policy::place::Place;
use crate::policy::{Exposure, GitThing, Policy, Rule, Ruling, rules, transient};
use crate::system::git::query::{Difference, Overlooked};
use crate::system::git::run::Git;
use crate::system::{self, AbsPath, Kind, Visit};
use crate::value::{pattern, text};

/// A package manager writes these again.
#[rustfmt::skip]
const LOCK_FILES: &[&str] = &[
    "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "deno.lock",
    "Cargo.lock", "go.sum", "go.work.sum", "poetry.lock", "uv.lock", "pdm.lock", "Pipfile.lock", "pixi.lock",
    "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "Podfile.lock", "Package.resolved", "flake.lock",
    "packages.lock.json", "gradle.lockfile", ".terraform.lock.hcl",
];

impl Policy<'_> {
    /// `git checkout` without `--`, whose first word is a commit if git knows one of that name.
    pub(super) fn checkout(&self, subject: &Subject<'_>, words: &[String]) -> io::Result<Ruling> {
        // A word that names nothing on the disk can't cost a file, and most are branches.
        let is_there = |word: &String| {
            word.contains(['*', '?', '[', ':'])
                || self.places.disk.metadata(&subject.address.directory.join(word)).is_some()
        };
        let (dropped, paths) = match words.split_first() {
            _ if !words.iter().any(is_there) => return Ok(Ruling::default()),
            Some((first, paths)) if subject.git.is_commit(first)? => (Dropped::WorkingAndStaged, paths),
            _ => (Dropped::Working, words),
        };
        if paths.is_empty() { Ok(Ruling::default()) } else { self.changes(subject, paths, dropped) }
    }

    /// The changes among `paths` are discarded; everywhere if there are none.
    pub(super) fn changes(&self, subject: &Subject<'_>, paths: &[String], dropped: Dropped) -> io::Result<Ruling> {
        let unstages = dropped == Dropped::WorkingAndStaged;
        let mut now = subject.git.changes(paths)?;
        now.extend(self.overlooked(subject, paths, |how| how == Overlooked::AssumedUnchanged)?);
        let mut changes = self.changes_by_then(subject, paths, now.clone());
        changes.retain(|change| change.unstaged || (change.staged && unstages));
        if changes.is_empty() && subject.progress.may_have_added_work {
            let consequence = "may discard work that an earlier step of this command brings in".to_owned();
            return Ok(self.by(&rules::GIT_DISCARD_CHANGES, consequence));
        }
        let staged = changes.iter().filter(|change| change.staged && unstages);
        let staged: Vec<GitThing> = staged.map(|change| GitThing::Staged(change.path.clone())).collect();
        let discarded = subject.paths_of(&changes);
        let taken_back = self.own_edits(subject, paths, &changes, &now, dropped)?;
        changes.retain(|change| !taken_back.contains(&change.path));
        let lost = self.held_nowhere(subject, &changes, dropped)?;
        let ruling = self.losing(&rules::GIT_DISCARD_CHANGES, "discards changes in", lost, &subject.top);
        let ruling = self.with_working_advice(&subject.git, ruling)?;
        Ok(subject.dooming(ruling, staged).risking(discarded, Exposure::Discarded))
    }

    /// The paths of those `changes` that are named one by one, and are lock files or hold nothing but the agent's own
    /// edits: all that the user had in them when the turn began stays in git.
    fn own_edits(
        &self,
        subject: &Subject<'_>,
        operands: &[String],
        changes: &[Difference],
        now: &[Difference],
        dropped: Dropped,
    ) -> io::Result<Vec<String>> {
        let named = changes.iter().map(|change| change.path.as_str()).filter(|path| {
            let file = subject.top.join(path);
            self.is_named(subject, operands, &file) && !self.is_secret(&file) && !subject.progress.may_have_added_work
        });
        let is_own = |path: &&str| {
            LOCK_FILES.contains(&system::path::basename(path)) || now.iter().all(|change| change.path != *path)
        };
        let (mut own, others): (Vec<&str>, Vec<&str>) = named.partition(is_own);
        let turn = if others.is_empty() { None } else { self.session.turn_in(&subject.top) };
        let Some(turn) = turn else { return Ok(own.into_iter().map(str::to_owned).collect()) };
        let at_start = held::versions_at(&subject.git, &turn.commit, others.into_iter())?;
        let mut unheld = self.in_no_commit(subject, at_start.clone())?;
        if dropped == Dropped::Working {
            let staged = held::versions_at(&subject.git, ":0", unheld.iter().map(|version| version.path.as_str()))?;
            unheld.retain(|version| !staged.contains(version));
        }
        own.extend(at_start.iter().filter(|version| !unheld.contains(version)).map(|version| version.path.as_str()));
        Ok(own.into_iter().map(str::to_owned).collect())
    }

    /// Whether one of `operands` is just this path of the project.
    fn is_named(&self, subject: &Subject<'_>, operands: &[String], path: &AbsPath) -> bool {
        operands.iter().any(|operand| subject.address.directory.join(operand) == *path)
            && self.places.of(path) == Place::Project
    }

    /// The rules' advice is to stash, which git refuses in a conflict and before the first commit.
    pub(super) fn with_working_advice(&self, git: &Git, ruling: Ruling) -> io::Result<Ruling> {
        Ok(match ruling.matched {
            None => ruling,
            _ if !git.conflicted_paths()?.is_empty() => {
                ruling.advising("Copy what is worth keeping aside first, since git can't stash during a conflict.")
            }
            _ if !git.is_commit("HEAD")? => ruling.advising("Commit what is worth keeping first."),
            _ => ruling,
        })
    }

    /// `now`, after what the line does first. Of the files that it writes, those among `paths` count.
    fn changes_by_then(&self, subject: &Subject<'_>, paths: &[String], now: Vec<Difference>) -> Vec<Difference> {
        let repo = subject.repo(self);
        subject.progress.apply(now, &subject.top, |written| {
            let is_named = |path: &String| {
                let named = subject.address.directory.join(path);
                written.is_within(&named) || path.starts_with(':') || pattern::matches(named.as_str(), written.as_str())
            };
            let is_tracked = repo.as_ref().and_then(|repo| repo.tracks(written)).unwrap_or(true);
            let is_ignored = !is_tracked && repo.as_ref().is_some_and(|repo| repo.ignores(written, &self.places.home));
            ((paths.is_empty() || paths.iter().any(is_named)) && !is_ignored).then_some(is_tracked)
        })
    }

    /// What `git clean` removes with these options and paths.
    pub(super) fn untracked(&self, subject: &Subject<'_>, options: &[String], paths: &[String]) -> io::Result<Ruling> {
        let listed =
            subject.git.cleanable(options, paths)?.into_iter().map(|path| subject.address.directory.join(&path));
        let repo = subject.repo(self);
        let (mut ignored, unignored): (Vec<AbsPath>, Vec<AbsPath>) =
            listed.partition(|path| repo.as_ref().is_some_and(|repo| repo.ignores(path, &self.places.home)));
        ignored.retain(|path| !subject.progress.has_stashed_ignored && self.holds_work(path));
        let as_change = |path: &AbsPath| Some(Difference::untracked(path.relative_to(&subject.top)?));
        let mut left = self.changes_by_then(subject, paths, unignored.iter().filter_map(as_change).collect());
        let takes_only_ignored = options.iter().any(|option| option == "-X");
        left.retain(|change| {
            change.untracked && !takes_only_ignored && self.holds_work(&subject.top.join(&change.path))
        });
        if left.is_empty() && ignored.is_empty() && subject.progress.may_have_added_work {
            let consequence = "may delete files that an earlier step of this command brings in".to_owned();
            return Ok(self.by(&rules::GIT_CLEAN, consequence));
        }
        // What is ignored isn't uncommitted work. If it is named, or a cache, git does no more than `rm` would.
        let is_like_rm = |path: &AbsPath| {
            self.is_named(subject, paths, path) || (self.places.of(path) == Place::Project && transient::is_any(path))
        };
        let (mut removed, ignored): (Vec<AbsPath>, Vec<AbsPath>) = ignored.into_iter().partition(is_like_rm);
        let is_own = |path: &AbsPath| self.is_named(subject, paths, path) && self.is_new_in_turn(&subject.top, path);
        let (own, left): (Vec<_>, Vec<_>) =
            left.into_iter().partition(|change| is_own(&subject.top.join(&change.path)));
        removed.extend(subject.paths_of(&own));

        let mut lost = self.held_nowhere(subject, &left, Dropped::Working)?;
        lost.extend_from_slice(&ignored);
        let mut ruling = self.losing(&rules::GIT_CLEAN, "deletes", lost, &subject.top);
        if !ignored.is_empty() {
            ruling = ruling.advising("`git stash -a` puts ignored files aside too.");
        }
        let ruling = self.with_working_advice(&subject.git, ruling)?;
        let ruling = removed.into_iter().map(|path| self.as_removal(path)).fold(ruling, Ruling::and);
        Ok(ruling.risking(subject.paths_of(&left).into_iter().chain(ignored), Exposure::Discarded))
    }

    /// The ruling that `rm -rf` of it would get.
    pub(super) fn as_removal(&self, path: AbsPath) -> Ruling {
        let presence = self.places.disk.kind(&path).map_or(Presence::Missing, Presence::There);
        let target = Resolved { spelled: path.clone(), path, presence, because: Vec::new() };
        let mut ruling = self.judge_change(&Action::RemoveTree, &target);
        ruling.matched.take_if(|matched| !matched.verdict.stops());
        ruling
    }

    /// Whether `path` is, or has below it, a file that isn't build output.
    pub(super) fn holds_work(&self, path: &AbsPath) -> bool {
        /// If this many entries are all directories, the rest is taken to hold a file.
        const ENTRIES: usize = 2_000;
        if self.build_output.holds(path) {
            return false;
        } else if self.places.disk.kind(path) != Some(Kind::Directory) {
            return true;
        }
        let mut found = false;
        let walked = system::walk(self.places.disk, path, &mut { ENTRIES }, |entry, kind| {
            found = kind != Kind::Directory;
            if found {
                Visit::Stop
            } else if self.build_output.holds(entry) {
                Visit::Skip
            } else {
                Visit::Enter
            }
        });
        found || walked.is_err()
    }

    /// No ruling if nothing is `lost`.
    pub(super) fn losing(&self, rule: &Rule, verb: &str, lost: Vec<AbsPath>, top: &AbsPath) -> Ruling {
        const NAMED: usize = 3;
        if lost.is_empty() {
            return Ruling::default();
        }
        let names: Vec<&str> = lost.iter().take(NAMED).filter_map(|path| path.relative_to(top)).collect();
        let noun =
            if lost.iter().any(|path| self.places.disk.kind(path) == Some(Kind::Directory)) { "path" } else { "file" };
        let more = if lost.len() > NAMED { ", …" } else { "" };
        let ruling = self.by(
            rule,
            format!("{verb} {}: {}{more}", text::count(lost.len(), noun), text::printable(&names.join(", "))),
        );
        // A secret isn't saved with the rest, so it is told apart.
        let secret = lost.iter().find(|path| ruling.verdict().stops() && self.is_secret(path));
        let unsaved =
            |secret| self.by(&rules::CHANGE_SECRET, format!("would lose what is in {secret}, which holds credentials"));
        ruling.and(secret.map(unsaved).unwrap_or_default())
    }
}
