//! Where `HEAD` is, and whether it has left a place. Files saved on one branch mustn't be poured into another.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Store;
use super::compare::Change;
use super::objects::Id;
use crate::limits;
use crate::system::AbsPath;
use crate::value::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// `None` where it is detached, or isn't known.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

impl Store<'_> {
    /// It is read from git's files where they are plain, since a command is waiting.
    pub(super) fn head(&self) -> Option<Head> {
        let (repo, git) = self.repo.as_ref()?;
        let line =
            |file: AbsPath| Some(text::from_file(&self.disk.read(&file, limits::PATH_BYTES).ok()?).trim().to_owned());
        let head = line(repo.git_dir.join("HEAD"))?;
        let (branch, commit) = match head.strip_prefix("ref: refs/heads/") {
            // A repository that keeps its refs in a table has this in every such file.
            Some(".invalid") => (git.current_branch().ok()?, None),
            Some(branch) => (Some(branch.to_owned()), line(repo.common_dir.join("refs/heads").join(branch))),
            None => (None, Some(head)),
        };
        let commit = match commit.filter(|commit| Id::parse(commit).is_ok()) {
            Some(commit) => Some(commit),
            None => git.look_up(&["rev-parse", "--quiet", "--verify", "HEAD"]).ok()?,
        };
        Some(Head { branch, commit })
    }
}

pub enum Fit {
    All,
    /// The branch is the same, and a reset, merge or rebase has changed these files.
    AllBut(BTreeSet<Vec<u8>>),
    None,
}

impl Fit {
    pub fn takes(&self, change: &Change) -> bool {
        match self {
            Self::All => true,
            Self::AllBut(moved) => !change.is_directory() && !moved.contains(&change.path),
            Self::None => false,
        }
    }
}

/// The way by which `HEAD` has come to where it is.
pub struct Trail<'s, 'a> {
    store: &'s Store<'a>,
    pub now: Option<Head>,
    /// The commits from which it has come by nothing but committing.
    committed_from: OnceCell<BTreeSet<String>>,
}

impl<'s, 'a> Trail<'s, 'a> {
    pub fn new(store: &'s Store<'a>) -> Self {
        Self { store, now: store.head(), committed_from: OnceCell::new() }
    }

    /// Whether a switch, reset, merge or the like has changed the work tree since `HEAD` was at `then`.
    pub fn has_left(&self, then: Option<&Head>) -> bool {
        let commit = |head: Option<&Head>| head.and_then(|head| head.commit.clone());
        let Some((then, now)) = commit(then).zip(commit(self.now.as_ref())) else { return false };
        then != now && !self.committed_from.get_or_init(|| self.read_log(&now)).contains(&then)
    }

    fn read_log(&self, now: &str) -> BTreeSet<String> {
        let args =
            ["log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %gs", "HEAD", "--"];
        let log = self.store.repo.as_ref().and_then(|(_, git)| git.text(&args).ok()).unwrap_or_default();
        let moves: Vec<(&str, &str)> = log.lines().filter_map(|line| line.split_once(' ')).collect();
        // Only the last time that `HEAD` went from a commit counts.
        let (mut by_commit, mut at) = (BTreeMap::new(), now);
        for [(to, why), (from, _)] in moves.array_windows().filter(|[(to, _), (from, _)]| to != from) {
            let is_commit = *to == at && why.starts_with("commit") && !why.starts_with("commit (merge)");
            at = if is_commit { from } else { at };
            by_commit.entry(*from).or_insert(is_commit);
        }
        by_commit.into_iter().filter(|(_, is_commit)| *is_commit).map(|(from, _)| from.to_owned()).collect()
    }

    /// Which of the files that were saved with `HEAD` at `then` belong here.
    pub fn fit(&self, then: Option<&Head>) -> Fit {
        let moved = || {
            let (then, now) = then.zip(self.now.as_ref())?;
            then.branch.as_ref().filter(|_| then.branch == now.branch)?;
            let (_, git) = self.store.repo.as_ref()?;
            let args = ["diff-tree", "-r", "-z", "--name-only", then.commit.as_ref()?, now.commit.as_ref()?, "--"];
            Some(git.run(&args, Vec::new()).ok()?.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect())
        };
        if self.has_left(then) { moved().map_or(Fit::None, Fit::AllBut) } else { Fit::All }
    }
}
