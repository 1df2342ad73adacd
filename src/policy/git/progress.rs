//! What the earlier commands of a line do to a repository before the one being judged runs.

use crate::effect::git::{Event, Gathered};
use crate::system::AbsPath;
use crate::system::git::query::Difference;

#[derive(Default)]
pub(super) struct Progress<'a> {
    events: Vec<&'a (AbsPath, Event)>,
    /// The branch that the line has switched to.
    pub head: Option<&'a str>,
    /// The branches that have a new commit which nothing else holds. `None`: the one that the line began on.
    pub committed_on: Vec<Option<&'a str>>,
    /// New branches, tags and merges, each with the commit that it holds.
    keepers: Vec<(Option<&'a str>, String)>,
    /// The branches that the line has deleted, and the commits that it has merged.
    deleted: Vec<&'a str>,
    merged: Vec<&'a str>,
    /// The branches whose changes the line has staged, and of those the ones that it has then committed.
    staged_squashes: Vec<&'a str>,
    pub squashed: Vec<&'a str>,
    pub has_fetched: bool,
    pub may_have_added_work: bool,
    pub has_stashed: bool,
    pub has_stashed_ignored: bool,
    pub has_changed_stashes: bool,
    pub has_applied_latest_stash: bool,
}

impl<'a> Progress<'a> {
    /// The events that count are those at a path that `is_here`.
    pub fn of(earlier: &'a [(AbsPath, Event)], is_here: impl Fn(&AbsPath) -> bool) -> Self {
        let mut progress = Self::default();
        for step @ (_, event) in earlier.iter().filter(|(path, _)| is_here(path)) {
            progress.events.push(step);
            progress.has_changed_stashes |= matches!(event, Event::Stash(_) | Event::StashedSome | Event::DroppedStash);
            match event {
                Event::AddedWork => progress.may_have_added_work = true,
                Event::Stash(scope) => {
                    progress.has_stashed = true;
                    progress.has_applied_latest_stash = false;
                    progress.may_have_added_work = false;
                    progress.has_stashed_ignored |= *scope == Gathered::Ignored;
                }
                Event::StashedSome => (progress.has_stashed, progress.has_applied_latest_stash) = (true, false),
                Event::AppliedStash => progress.has_applied_latest_stash = true,
                Event::DroppedStash => progress.has_applied_latest_stash = false,
                Event::DeletedBranch(name) => progress.deleted.push(name),
                Event::Merged(commit) => progress.merged.push(commit),
                Event::Squashed(branch) => progress.staged_squashes.push(branch),
                Event::Fetched => progress.has_fetched = true,
                Event::Commit => {
                    progress.committed_on.push(progress.head);
                    progress.squashed.append(&mut progress.staged_squashes);
                }
                Event::ResetHard | Event::Unstage => progress.staged_squashes.clear(),
                Event::Switch(branch) => progress.head = Some(branch),
                Event::Keep { name, commit } => {
                    let kept = if commit == "HEAD" { progress.head } else { Some(commit.as_str()) };
                    progress.committed_on.retain(|branch| *branch != kept);
                    progress.keepers.push((name.as_deref(), progress.at_head(commit)));
                }
                Event::Wrote | Event::Stage(..) => {}
            }
        }
        progress
    }

    /// What of this bears on the repository's other work trees.
    pub fn refs_only(&self) -> Self {
        Self { deleted: self.deleted.clone(), ..Self::default() }
    }

    /// Whether the files of the work tree are by then as they are now.
    pub fn keeps_files(&self) -> bool {
        let keeps = |event: &Event| {
            matches!(event, Event::Stage(..) | Event::Unstage | Event::Commit | Event::DeletedBranch(_))
        };
        self.events.iter().all(|(_, event)| keeps(event))
    }

    pub fn written(&self) -> impl Iterator<Item = &AbsPath> {
        self.events.iter().filter(|(_, event)| *event == Event::Wrote).map(|(path, _)| path)
    }

    pub fn merged(&self) -> impl Iterator<Item = String> {
        self.merged.iter().map(|commit| (*commit).to_owned())
    }

    /// As arguments of `rev-list`, the branches and tags that are left by then, other than `branch`.
    pub fn remaining_refs(&self, branch: Option<&str>) -> Vec<String> {
        let gone = self.deleted.iter().copied().chain(branch).map(|name| format!("--exclude={name}"));
        gone.chain(["--branches", "--tags", "--remotes"].map(str::to_owned)).collect()
    }

    /// `revision` with `HEAD` as it will be by then.
    pub fn at_head(&self, revision: &str) -> String {
        let is_new = |head: &&str| self.keepers.iter().any(|(name, _)| name == &Some(*head));
        match self.head.filter(|head| !is_new(head)).zip(revision.strip_prefix("HEAD")) {
            Some((head, rest)) => format!("{head}{rest}"),
            None => revision.to_owned(),
        }
    }

    /// The commits that the line has put a ref on, other than `branch` itself.
    pub fn kept(&self, branch: Option<&str>) -> impl Iterator<Item = String> {
        self.keepers.iter().filter(move |(name, _)| name.is_none() || *name != branch).map(|(_, commit)| commit.clone())
    }

    /// The changes after the events. `tracked` says of a written file whether git tracks it, if it counts at all.
    pub fn apply(
        &self,
        mut changes: Vec<Difference>,
        top: &AbsPath,
        tracked: impl Fn(&AbsPath) -> Option<bool>,
    ) -> Vec<Difference> {
        for (at, event) in &self.events {
            match event {
                Event::Wrote if let (Some(is_tracked), Some(path)) = (tracked(at), at.relative_to(top)) => {
                    changes.retain(|change| change.path != path || change.staged);
                    changes.push(Difference {
                        unstaged: is_tracked,
                        untracked: !is_tracked,
                        ..Difference::untracked(path)
                    });
                }
                Event::Stash(Gathered::Tracked) | Event::ResetHard => changes.retain(|change| change.untracked),
                Event::Stash(_) => changes.clear(),
                Event::Stage(scope, paths) => {
                    let is_named = |change: &Difference| {
                        paths.is_empty() || paths.iter().any(|path| top.join(&change.path).is_within(&at.join(path)))
                    };
                    for change in changes
                        .iter_mut()
                        .filter(|change| is_named(change) && (!change.untracked || *scope != Gathered::Tracked))
                    {
                        (change.staged, change.unstaged, change.untracked) = (true, false, false);
                    }
                }
                Event::Unstage => changes.iter_mut().for_each(|change| change.unstaged |= change.staged),
                Event::Commit => changes.iter_mut().for_each(|change| change.staged = false),
                _ => {}
            }
        }
        changes
    }
}
