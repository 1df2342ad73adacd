//! git commands, judged by what the repository would really lose.

mod checkouts;
mod files;
mod held;
mod progress;
mod refs;
mod unlisted;

use std::io;

use self::held::Dropped;
use self::progress::Progress;
use super::{Doomed, GitThing, Policy, Rule, Ruling, rules};
use crate::effect::git::{Address, Call, Discard};
use crate::system::git::Repo;
use crate::system::git::query::Difference;
use crate::system::git::run::Git;
use crate::system::{AbsPath, Kind};

/// One repository, and what the line has done to it so far.
struct Subject<'a> {
    git: Git,
    address: &'a Address,
    top: AbsPath,
    progress: Progress<'a>,
}

impl Subject<'_> {
    fn repo<'p>(&self, policy: &Policy<'p>) -> Option<Repo<'p>> {
        Repo::at(policy.places.disk, self.top.clone())
    }

    fn paths_of(&self, changes: &[Difference]) -> Vec<AbsPath> {
        changes.iter().map(|change| self.top.join(&change.path)).collect()
    }

    /// `ruling`, with `things` to be saved first.
    fn dooming(&self, ruling: Ruling, things: impl IntoIterator<Item = GitThing>) -> Ruling {
        let doomed = things.into_iter().map(|thing| Doomed { top: self.top.clone(), thing });
        ruling.or(Ruling { doomed: doomed.collect(), ..Ruling::default() })
    }
}

fn rule_for(discard: &Discard) -> &'static Rule {
    match discard {
        Discard::Changes(_)
        | Discard::Paths { .. }
        | Discard::CommitOrPaths(_)
        | Discard::InTheWay { .. }
        | Discard::InSubmodules(..)
        | Discard::Unsure
        | Discard::Overlooked
        | Discard::Conflicted => &rules::GIT_DISCARD_CHANGES,
        Discard::Branch { .. } | Discard::Tags(_) | Discard::DetachedHead | Discard::Rebased(_) => {
            &rules::GIT_LOSE_COMMITS
        }
        Discard::RemoteRef { .. } => &rules::GIT_DELETE_REMOTE,
        Discard::Untracked { .. } => &rules::GIT_CLEAN,
        Discard::Stash(_) | Discard::AllStashes => &rules::GIT_DROP_STASH,
        Discard::Worktree(..) => &rules::GIT_REMOVE_WORKTREE,
    }
}

impl Policy<'_> {
    pub(super) fn judge_git(&self, call: &Call) -> Ruling {
        let rule = rule_for(&call.discard);
        let Some(address) = &call.address else {
            if call.discard.is_precaution() {
                return Ruling::default();
            }
            return self.by(rule, "may discard work, in a directory that can't be known before it runs".to_owned());
        };
        let disk = self.places.disk;
        let found = || {
            disk.metadata(&address.directory).and_then(|_| Repo::around(disk, &address.directory)).map(|repo| repo.top)
        };
        let named = address.work_tree.clone().or_else(|| address.git_dir.as_ref().map(|_| address.directory.clone()));
        let top = match (named.or_else(found), &call.discard) {
            (Some(top), _) => top,
            // A clone that the line makes has a remote too.
            (None, Discard::RemoteRef { .. }) => {
                return self.by(rule, "would delete a branch or tag on the remote".into());
            }
            (None, _) => return Ruling::default(),
        };
        let progress = Progress::of(&call.earlier, |path| self.belongs_to(path, &top));
        let subject = Subject { git: self.git(address), address, top, progress };
        let ruling = match self.loss(&subject, &call.discard) {
            Ok(ruling) => ruling,
            Err(_) if call.discard.is_precaution() => Ruling::default(),
            Err(error) => self.by(rule, format!("may discard work, and the repository can't be read ({error})")),
        };
        // A linked worktree shares its branches and stashes with a repository that may be the user's.
        let is_local = match call.discard {
            Discard::RemoteRef { .. } | Discard::Worktree(..) => false,
            Discard::Branch { .. } | Discard::Stash(_) | Discard::AllStashes => {
                disk.kind(&subject.top.join(".git")) == Some(Kind::Directory)
            }
            _ => true,
        };
        if is_local { self.unless_own(ruling, rule, &subject.top) } else { ruling }
    }

    /// `ruling` without its match of `rule`, if all in the work tree at `top` is the agent's own.
    fn unless_own(&self, mut ruling: Ruling, rule: &Rule, top: &AbsPath) -> Ruling {
        if ruling.matched.as_ref().is_some_and(|matched| matched.rule == rule.id) && self.is_own(top) {
            ruling.matched = ruling.besides.pop();
        }
        ruling
    }

    pub fn git(&self, address: &Address) -> Git {
        Git::new(self.places.disk, address).sharing_stall(&self.is_git_stalled)
    }

    pub fn git_at(&self, top: &AbsPath) -> Git {
        self.git(&Address::of(top.clone()))
    }

    /// Whether `path` is in the work tree at `top`, and not in a repository nested in that.
    fn belongs_to(&self, path: &AbsPath, top: &AbsPath) -> bool {
        let mut between = path.ancestors().take_while(|above| above.is_below(top));
        path.is_within(top) && between.all(|above| self.places.disk.metadata(&above.join(".git")).is_none())
    }

    fn loss(&self, subject: &Subject<'_>, discard: &Discard) -> io::Result<Ruling> {
        match discard {
            Discard::Changes(_) => self.changes(subject, &[], Dropped::WorkingAndStaged),
            Discard::Paths { source: None, paths } => self.changes(subject, paths, Dropped::Working),
            Discard::Paths { source: Some(_), paths } => self.changes(subject, paths, Dropped::WorkingAndStaged),
            Discard::CommitOrPaths(words) => self.checkout(subject, words),
            Discard::Untracked { options, paths } => self.untracked(subject, options, paths),
            Discard::Branch { name, to } => self.branch(subject, name.as_deref(), to.as_deref()),
            Discard::RemoteRef { remote, name } => self.remote_ref(subject, remote, name),
            Discard::Tags(names) => Ok(subject.dooming(Ruling::default(), names.iter().cloned().map(GitThing::Tag))),
            Discard::Stash(name) => self.stash(subject, name.as_deref()),
            Discard::AllStashes => self.all_stashes(subject),
            Discard::Worktree(name, force) => self.worktree(subject, name, *force),
            Discard::InTheWay { arrival, paths, force } => self.in_the_way(subject, arrival, paths, *force),
            Discard::InSubmodules(how, paths) => self.in_submodules(subject, *how, paths),
            Discard::Unsure => self.unsure(subject),
            Discard::Conflicted => self.saving_conflicted(subject),
            Discard::Overlooked => self.saving_overlooked(subject),
            Discard::DetachedHead => self.detached_head(subject),
            Discard::Rebased(branch) => self.rebased(subject, branch.as_deref()),
        }
    }
}
