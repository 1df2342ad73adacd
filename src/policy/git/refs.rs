//! Branches and stashes that a command would drop, here or on a remote.

use std::io;

use super::{Subject, held};
use crate::policy::{GitThing, Policy, Ruling, rules};
use crate::value::text;

/// The branches that work is merged into.
const TRUNKS: [&str; 5] = ["main", "master", "trunk", "develop", "dev"];
/// How the names of other branches begin that people or deployments follow, so that they matter without a commit of
/// their own.
const FOLLOWED: [&str; 7] = ["release", "stable", "staging", "production", "prod", "next", "gh-pages"];

impl Policy<'_> {
    /// A branch is moved `to` a commit, or deleted. Without a name it is the current branch.
    pub(super) fn branch(&self, subject: &Subject<'_>, name: Option<&str>, to: Option<&str>) -> io::Result<Ruling> {
        let Subject { git, progress, .. } = subject;
        let saved = |ruling| subject.dooming(ruling, [GitThing::Branch(name.or(progress.head).map(str::to_owned))]);
        let losing = |loss| Ok(saved(self.by(&rules::GIT_LOSE_COMMITS, loss)));
        let needs_current = name.or(progress.head).is_none() || progress.committed_on.contains(&None);
        let current = if needs_current { git.current_branch()? } else { None };
        let branch = name.or(progress.head).or(current.as_deref());
        let label = branch.map_or_else(|| "the detached HEAD".to_owned(), text::printable);
        if progress.committed_on.iter().any(|head| head.or(current.as_deref()) == branch) {
            return losing(format!("drops the commit that this command makes on {label}"));
        }
        let is_unknown = branch.is_some_and(|name| name.contains('*'));
        let (tip, mut keepers) = match branch {
            // A name with a hole in it may be any branch but the current one.
            Some(glob) if is_unknown => {
                (format!("--branches={glob}"), ["HEAD", "--tags", "--remotes"].map(str::to_owned).to_vec())
            }
            Some(branch) => (format!("refs/heads/{branch}"), progress.remaining_refs(Some(branch))),
            None => ("HEAD".to_owned(), progress.remaining_refs(None)),
        };
        keepers.extend(
            to.map(|to| progress.at_head(to)).into_iter().chain(progress.kept(branch)).filter(|name| is_name(name)),
        );
        let count = git.count_commits(&[&[tip.clone(), "--not".to_owned()], &keepers[..]].concat())?;
        let commits = text::count(count, "commit");
        if count == 0 {
            // What holds it may be a remote's branch that the fetch finds gone.
            Ok(if progress.has_fetched && to.is_none() { saved(Ruling::default()) } else { Ruling::default() })
        } else if is_unknown {
            losing(format!(
                "may drop up to {commits} that nothing else holds, as the branch can't be known before it runs"
            ))
        } else if branch.is_some_and(|branch| progress.squashed.contains(&branch))
            || held::is_merged(git, &tip, &keepers)?
        {
            Ok(saved(Ruling::default()))
        } else {
            losing(format!("drops {commits} that only {label} holds"))
        }
    }

    /// A branch or tag is deleted on a remote. Only what was last fetched of it is known.
    pub(super) fn remote_ref(&self, subject: &Subject<'_>, remote: &str, name: &str) -> io::Result<Ruling> {
        let (git, name) = (&subject.git, name.strip_prefix("refs/heads/").unwrap_or(name));
        let losing = |why: &str| {
            let what = text::printable(&format!("would delete {name} on the remote {remote}{why}"));
            self.by(&rules::GIT_DELETE_REMOTE, what)
        };
        let tip = format!("refs/remotes/{remote}/{name}");
        if !is_name(&tip) || !git.is_commit(&tip)? {
            return Ok(losing(", and what it holds there isn't known"));
        }
        let default = format!("refs/remotes/{remote}/HEAD");
        if is_followed(name) || git.link_target(&default)?.as_ref() == Some(&tip) {
            return Ok(
                losing(", a branch that others follow").advising("Check that nothing is built or deployed from it.")
            );
        }
        let trunks =
            TRUNKS.iter().flat_map(|trunk| [format!("refs/remotes/{remote}/{trunk}"), format!("refs/heads/{trunk}")]);
        let keepers: Vec<String> =
            trunks.chain([default]).chain(subject.progress.merged().filter(|name| is_name(name))).collect();
        match git.count_commits(&[&[tip.clone(), "--not".to_owned()], &keepers[..]].concat())? {
            0 => Ok(Ruling::default()),
            _ if held::is_merged(git, &tip, &keepers)? => Ok(Ruling::default()),
            count => Ok(losing(&format!(", with {} not merged", text::count(count, "commit")))),
        }
    }

    /// A stash is dropped. Without a name it is the latest.
    pub(super) fn stash(&self, subject: &Subject<'_>, name: Option<&str>) -> io::Result<Ruling> {
        let progress = &subject.progress;
        // Once the line has changed the list, or where the name has a hole, any entry may be meant.
        let is_certain = !progress.has_changed_stashes && name.is_none_or(|name| !name.contains('*'));
        let name = name.filter(|name| !name.contains('*')).unwrap_or("0");
        let name = if name.starts_with("stash") { name.to_owned() } else { format!("stash@{{{name}}}") };
        // A stash that is named in another way, such as by its date, is there if any is.
        let position: usize = name.trim_start_matches("stash@{").trim_end_matches('}').parse().unwrap_or(0);
        let is_applied = progress.has_applied_latest_stash && name == "stash@{0}";
        if is_applied || (!progress.has_stashed && position >= subject.git.count_stashes()?) {
            return Ok(Ruling::default());
        }
        let ruling = if is_certain && self.is_stash_held(subject, &name)? {
            Ruling::default()
        } else {
            self.by(&rules::GIT_DROP_STASH, format!("discards the work in {name}"))
        };
        Ok(subject.dooming(ruling, [GitThing::Stash(is_certain.then_some(name))]))
    }

    pub(super) fn all_stashes(&self, subject: &Subject<'_>) -> io::Result<Ruling> {
        /// Each starts git several times.
        const COMPARED: usize = 5;
        let count = subject.git.count_stashes()?;
        let mut is_lost = subject.progress.has_stashed || count > COMPARED;
        if count == 0 && !is_lost {
            return Ok(Ruling::default());
        }
        for position in 0..count {
            is_lost = is_lost || !self.is_stash_held(subject, &format!("stash@{{{position}}}"))?;
        }
        let ruling = if is_lost {
            self.by(&rules::GIT_DROP_STASH, "discards the work in every stash".to_owned())
        } else {
            Ruling::default()
        };
        Ok(subject.dooming(ruling, [GitThing::Stash(None)]))
    }
}

/// `release`, `release/any` and `release-1.2`, but not `release-notes`.
fn is_followed(branch: &str) -> bool {
    let is_of_kind = |rest: &str| {
        rest.is_empty() || rest.starts_with('/') || rest.trim_start_matches(['-', 'v']).starts_with(char::is_numeric)
    };
    TRUNKS.contains(&branch) || FOLLOWED.iter().filter_map(|kind| branch.strip_prefix(kind)).any(is_of_kind)
}

/// Whether git takes it for one revision, and not for an option or a pattern.
fn is_name(revision: &str) -> bool {
    !revision.starts_with('-') && !revision.contains('*')
}
