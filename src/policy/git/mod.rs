//! git commands, judged by what the repository would really lose.

mod progress;

use std::io;

use self::progress::Progress;
use super::{Doomed, Exposure, GitThing, Policy, Rule, Ruling, rules};
use crate::effect::git::{Address, Call, Discard};
use crate::system::git::Repo;
use crate::system::git::query::Difference;
use crate::system::git::run::Git;
use crate::system::{self, AbsPath, Kind, View, Visit};
use crate::value::{pattern, text};

/// One repository, and what the line has done to it so far.
struct Subject<'a> {
    git: Git,
    address: &'a Address,
    top: AbsPath,
    progress: Progress<'a>,
}

impl Subject<'_> {
    fn dooming(&self, ruling: Ruling, things: impl IntoIterator<Item = GitThing>) -> Ruling {
        let doomed = things.into_iter().map(|thing| Doomed { top: self.top.clone(), thing });
        ruling.or(Ruling { doomed: doomed.collect(), ..Ruling::default() })
    }
}

fn rule_for(discard: &Discard) -> &'static Rule {
    match discard {
        Discard::Changes(_) | Discard::Paths { .. } | Discard::CommitOrPaths(_) => &rules::GIT_DISCARD_CHANGES,
        Discard::Branch { .. } | Discard::Tags(_) => &rules::GIT_LOSE_COMMITS,
        Discard::Untracked { .. } => &rules::GIT_CLEAN,
        Discard::Stash(_) | Discard::AllStashes => &rules::GIT_DROP_STASH,
        Discard::Worktree(_) => &rules::GIT_REMOVE_WORKTREE,
    }
}

impl Policy<'_> {
    pub(super) fn judge_git(&self, call: &Call) -> Ruling {
        let rule = rule_for(&call.discard);
        let Some(address) = &call.address else {
            if matches!(call.discard, Discard::Tags(_)) {
                return Ruling::default();
            }
            return self.by(rule, "may discard work, in a directory that can't be known before it runs".to_owned());
        };
        let disk = self.places.disk;
        let found = || {
            disk.metadata(&address.directory).and_then(|_| Repo::around(disk, &address.directory)).map(|repo| repo.top)
        };
        let named = address.work_tree.clone().or_else(|| address.git_dir.as_ref().map(|_| address.directory.clone()));
        let Some(top) = named.or_else(found) else { return Ruling::default() };
        let progress = Progress::of(&call.earlier, |path| self.belongs_to(path, &top));
        let loss = self.loss(rule, &Subject { git: self.git(address), address, top, progress }, &call.discard);
        loss.unwrap_or_else(|error| {
            self.by(rule, format!("may discard work, and the repository can't be read ({error})"))
        })
    }

    pub fn git(&self, address: &Address) -> Git {
        Git::new(self.places.disk, address).sharing_stall(&self.is_git_stalled)
    }

    /// Whether `path` is in the work tree at `top`, and not in a repository nested in that.
    fn belongs_to(&self, path: &AbsPath, top: &AbsPath) -> bool {
        let mut between = path.ancestors().take_while(|above| above.is_below(top));
        path.is_within(top) && between.all(|above| self.places.disk.metadata(&above.join(".git")).is_none())
    }

    fn loss(&self, rule: &Rule, subject: &Subject<'_>, discard: &Discard) -> io::Result<Ruling> {
        let said = |loss: Option<String>, thing: GitThing| {
            loss.map_or_else(Ruling::default, |loss| subject.dooming(self.by(rule, loss), [thing]))
        };
        match discard {
            Discard::Changes(_) => self.changes(subject, &[], |change| change.staged || change.unstaged),
            Discard::Paths { source: None, paths } => self.changes(subject, paths, |change| change.unstaged),
            Discard::Paths { source: Some(_), paths } => {
                self.changes(subject, paths, |change| change.staged || change.unstaged)
            }
            Discard::CommitOrPaths(words) => self.checkout(rule, subject, words),
            Discard::Untracked { options, paths } => self.untracked(subject, options, paths),
            Discard::Branch { name, to } => {
                let branch = GitThing::Branch(name.as_deref().or(subject.progress.head).map(str::to_owned));
                Ok(said(lost_commits(subject, name.as_deref(), to.as_deref())?, branch))
            }
            Discard::Tags(names) => Ok(subject.dooming(Ruling::default(), names.iter().cloned().map(GitThing::Tag))),
            Discard::Stash(name) => {
                // Once the line has changed the list, or where the name has a hole, any entry may be meant.
                let is_certain =
                    !subject.progress.has_changed_stashes && !name.as_ref().is_some_and(|name| name.contains('*'));
                let name = stash_name(name.as_deref());
                Ok(said(lost_stash(subject, &name)?, GitThing::Stash(is_certain.then_some(name))))
            }
            Discard::AllStashes => {
                let has_any = subject.progress.has_stashed || subject.git.count_stashes()? > 0;
                Ok(said(has_any.then(|| "discards the work in every stash".to_owned()), GitThing::Stash(None)))
            }
            Discard::Worktree(name) => self.worktree(subject, name),
        }
    }

    /// `git checkout` without `--`, whose first word is a commit if git knows one of that name.
    fn checkout(&self, rule: &Rule, subject: &Subject<'_>, words: &[String]) -> io::Result<Ruling> {
        // A word that names nothing on the disk can't cost a file, and most are branches.
        let is_there = |word: &String| {
            word.contains(['*', '?', '[', ':'])
                || self.places.disk.metadata(&subject.address.directory.join(word)).is_some()
        };
        let (source, paths) = match words.split_first() {
            _ if !words.iter().any(is_there) => return Ok(Ruling::default()),
            Some((first, paths)) if subject.git.is_commit(first)? => (Some(first.clone()), paths),
            _ => (None, words),
        };
        if paths.is_empty() {
            return Ok(Ruling::default());
        }
        self.loss(rule, subject, &Discard::Paths { source, paths: paths.to_vec() })
    }

    fn changes(&self, subject: &Subject<'_>, paths: &[String], is_lost: fn(&Difference) -> bool) -> io::Result<Ruling> {
        let changes = self.changes_by_then(subject, paths, subject.git.changes(paths)?);
        let lost: Vec<AbsPath> =
            changes.iter().filter(|change| is_lost(change)).map(|change| subject.top.join(&change.path)).collect();
        Ok(match lost.is_empty() {
            true if subject.progress.may_have_added_work => self.by(
                &rules::GIT_DISCARD_CHANGES,
                "may discard work that an earlier step of this command brings in".to_owned(),
            ),
            true => Ruling::default(),
            false => {
                let unstages =
                    is_lost(&Difference { path: String::new(), staged: true, unstaged: false, untracked: false });
                let staged = changes.iter().filter(|change| change.staged && unstages);
                let ruling = self.losing(&rules::GIT_DISCARD_CHANGES, "discards changes in", lost, &subject.top);
                subject.dooming(ruling, staged.map(|change| GitThing::Staged(change.path.clone())))
            }
        })
    }

    /// `now`, after what the line does first. Of the files that it writes, those among `paths` count.
    fn changes_by_then(&self, subject: &Subject<'_>, paths: &[String], now: Vec<Difference>) -> Vec<Difference> {
        let repo = Repo::at(self.places.disk, subject.top.clone());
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

    fn untracked(&self, subject: &Subject<'_>, options: &[String], paths: &[String]) -> io::Result<Ruling> {
        let listed =
            subject.git.cleanable(options, paths)?.into_iter().map(|path| subject.address.directory.join(&path));
        let repo = Repo::at(self.places.disk, subject.top.clone());
        let (ignored, unignored): (Vec<AbsPath>, Vec<AbsPath>) =
            listed.partition(|path| repo.as_ref().is_some_and(|repo| repo.ignores(path, &self.places.home)));
        let as_change = |path: &AbsPath| {
            Some(Difference {
                path: path.relative_to(&subject.top)?.to_owned(),
                staged: false,
                unstaged: false,
                untracked: true,
            })
        };
        let left = self.changes_by_then(subject, paths, unignored.iter().filter_map(as_change).collect());
        let left = left
            .iter()
            .filter(|change| change.untracked && !options.iter().any(|option| option == "-X"))
            .map(|change| subject.top.join(&change.path));
        let ignored = ignored.into_iter().filter(|_| !subject.progress.has_stashed_ignored);
        let lost: Vec<AbsPath> = left.chain(ignored).filter(|path| self.holds_work(path)).collect();
        Ok(match lost.is_empty() {
            true if subject.progress.may_have_added_work => {
                self.by(&rules::GIT_CLEAN, "may delete files that an earlier step of this command brings in".to_owned())
            }
            true => Ruling::default(),
            false => self.losing(&rules::GIT_CLEAN, "deletes", lost, &subject.top),
        })
    }

    /// Whether `path` is, or has below it, a file that isn't build output.
    fn holds_work(&self, path: &AbsPath) -> bool {
        if self.build_output.holds(path) {
            return false;
        } else if self.places.disk.kind(path) != Some(Kind::Directory) {
            return true;
        }
        let mut found = false;
        /// Of more empty directories, one is taken to hold a file.
        const ENTRIES: usize = 2_000;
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

    fn worktree(&self, subject: &Subject<'_>, name: &str) -> io::Result<Ruling> {
        let disk = self.places.disk;
        let named = View::real_path(disk, &subject.address.directory.join(name));
        let is_meant = |top: &AbsPath| {
            *top == named || top.as_str().ends_with(&format!("/{name}")) || (name.ends_with('*') && *top != subject.top)
        };
        let worktrees = Repo::at(disk, subject.top.clone()).map(|repo| repo.worktrees()).unwrap_or_default();
        for top in worktrees.into_iter().filter(|top| is_meant(top) && disk.metadata(top).is_some()) {
            let changes = self.git(&Address::of(top.clone())).changes(&[])?;
            let changes = changes.iter().filter(|change| change.staged || change.unstaged || change.untracked);
            let lost: Vec<AbsPath> = changes.map(|change| top.join(&change.path)).collect();
            if !lost.is_empty() {
                return Ok(self.losing(&rules::GIT_REMOVE_WORKTREE, "discards uncommitted work in", lost, &top));
            }
        }
        Ok(Ruling::default())
    }

    fn losing(&self, rule: &Rule, verb: &str, lost: Vec<AbsPath>, top: &AbsPath) -> Ruling {
        const NAMED: usize = 3;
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
        let ruling = ruling.and(secret.map(unsaved).unwrap_or_default());
        ruling.risking(lost, Exposure::Discarded)
    }
}

/// Without a name it is the latest.
fn stash_name(name: Option<&str>) -> String {
    let name = name.filter(|name| !name.contains('*')).unwrap_or("0");
    if name.starts_with("stash") { name.to_owned() } else { format!("stash@{{{name}}}") }
}

/// What is lost when a stash is dropped.
fn lost_stash(subject: &Subject<'_>, name: &str) -> io::Result<Option<String>> {
    // A stash that is named in another way, such as by its date, is there if any is.
    let position: usize = name.trim_start_matches("stash@{").trim_end_matches('}').parse().unwrap_or(0);
    let is_applied = subject.progress.has_applied_latest_stash && name == "stash@{0}";
    let is_lost = !is_applied && (subject.progress.has_stashed || position < subject.git.count_stashes()?);
    Ok(is_lost.then(|| format!("discards the work in {name}")))
}

/// What is lost when a branch is moved `to` a commit, or deleted. Without a name it is the current branch.
fn lost_commits(subject: &Subject<'_>, name: Option<&str>, to: Option<&str>) -> io::Result<Option<String>> {
    let Subject { git, progress, .. } = subject;
    let needs_current = name.or(progress.head).is_none() || progress.committed_on.contains(&None);
    let current = if needs_current { git.current_branch()? } else { None };
    let branch = name.or(progress.head).or(current.as_deref()).map(str::to_owned);
    let label = branch.as_deref().map_or_else(|| "the detached HEAD".to_owned(), text::printable);
    if progress.committed_on.iter().any(|head| head.or(current.as_deref()) == branch.as_deref()) {
        return Ok(Some(format!("drops the commit that this command makes on {label}")));
    }
    let is_unknown = branch.as_ref().is_some_and(|name| name.contains('*'));
    let mut revisions = match &branch {
        // A name with a hole in it may be any branch but the current one.
        Some(glob) if is_unknown => vec![format!("--branches={glob}"), "--not".to_owned(), "HEAD".to_owned()],
        Some(branch) => vec![
            format!("refs/heads/{branch}"),
            "--not".to_owned(),
            format!("--exclude={branch}"),
            "--branches".to_owned(),
        ],
        None => ["HEAD", "--not", "--branches"].map(str::to_owned).to_vec(),
    };
    let keepers = to.map(|to| progress.at_head(to)).into_iter().chain(progress.kept(branch.as_deref()));
    revisions.extend(
        ["--tags", "--remotes"]
            .map(str::to_owned)
            .into_iter()
            .chain(keepers.filter(|name| !name.starts_with('-') && !name.contains('*'))),
    );
    let count = git.count_commits(&revisions)?;
    let commits = text::count(count, "commit");
    Ok((count > 0).then(|| match is_unknown {
        true => {
            format!("may drop up to {commits} that nothing else holds, as the branch can't be known before it runs")
        }
        false => format!("drops {commits} that only {label} holds"),
    }))
}
