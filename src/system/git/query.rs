//! The questions that are put to git about a repository's state.

use std::collections::BTreeSet;
use std::io;

use super::run::{Git, words};
use crate::value::escape::{Escapes, unescape};

/// A file that differs from `HEAD` in a way that holds content. A deletion holds none.
#[derive(Clone, Debug)]
pub struct Difference {
    /// From the top of the work tree.
    pub path: String,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    /// Whether the index has the sides of a conflict for it.
    pub conflicted: bool,
}

/// Why `git status` doesn't look at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlooked {
    Submodule,
    /// `--assume-unchanged`: git writes over it as if it had no changes.
    AssumedUnchanged,
    /// `--skip-worktree`: git mostly leaves it alone.
    Skipped,
}

impl Difference {
    pub fn untracked(path: &str) -> Self {
        Self { path: path.to_owned(), staged: false, unstaged: false, untracked: true, conflicted: false }
    }
}

impl Git {
    /// The changes among `paths`; everywhere if there are none.
    pub fn changes(&self, paths: &[String]) -> io::Result<Vec<Difference>> {
        let options = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=all",
            "--",
        ];
        let listing = self.text(&words(&options, paths))?;
        let changes = listing.split_terminator('\0').filter_map(|line| {
            let (&[index, tree, _], path) = (line.as_bytes().first_chunk()?, line.get(3..)?);
            let holds = |state: u8| !b" D?".contains(&state);
            let conflicted = index == b'U' || tree == b'U' || (index, tree) == (b'A', b'A');
            Some(Difference {
                path: path.trim_end_matches('/').to_owned(),
                staged: holds(index),
                unstaged: holds(tree) || conflicted,
                untracked: index == b'?',
                conflicted,
            })
        });
        Ok(changes.collect())
    }

    /// The paths that are in a conflict, from the top of the work tree.
    pub fn conflicted_paths(&self) -> io::Result<Vec<String>> {
        let listing = self.text(&["ls-files", "--unmerged", "--full-name", "-z", "--", ":/"])?;
        let mut paths: Vec<String> =
            listing.split_terminator('\0').filter_map(|line| Some(line.split_once('\t')?.1.to_owned())).collect();
        paths.dedup();
        Ok(paths)
    }

    /// The paths from the top whose changes `git status` doesn't show, among `paths` or everywhere.
    pub fn overlooked_paths(&self, paths: &[String]) -> io::Result<Vec<(String, Overlooked)>> {
        let paths = if paths.is_empty() { vec![":/"] } else { paths.iter().map(String::as_str).collect() };
        let listing =
            self.text(&[&["ls-files", "--cached", "--stage", "-v", "--full-name", "-z", "--"], &paths[..]].concat())?;
        let overlooked = listing.split_terminator('\0').filter_map(|line| {
            let (entry, path) = line.split_once('\t')?;
            let how = match entry.split_once(' ')? {
                (_, rest) if rest.starts_with("160000") => Overlooked::Submodule,
                ("h", _) => Overlooked::AssumedUnchanged,
                ("S" | "s", _) => Overlooked::Skipped,
                _ => return None,
            };
            Some((path.to_owned(), how))
        });
        Ok(overlooked.collect())
    }

    /// Those of `paths`, from the top, that `commit` has and the index doesn't. A branch may be only a remote's so far.
    pub fn paths_only_in(&self, commit: &str, paths: &[String]) -> io::Result<Vec<String>> {
        let only_in = |commit: &str| {
            let options = [
                "diff-index",
                "--cached",
                "--name-only",
                "--no-renames",
                "--diff-filter=D",
                "-z",
                "--end-of-options",
                commit,
                "--",
            ];
            self.entries(&words(&options, paths))
        };
        only_in(commit).or_else(|_| only_in(&format!("refs/remotes/origin/{commit}")))
    }

    /// The paths from the top that are added or changed in `range`.
    pub fn paths_changed_in(&self, range: &str) -> io::Result<Vec<String>> {
        let options = [
            "diff",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--diff-filter=d",
            "-z",
            "--end-of-options",
            range,
            "--",
        ];
        self.entries(&options)
    }

    /// The paths that git ignores. A folder that is ignored as a whole is given without its entries.
    pub fn ignored_paths(&self) -> io::Result<Vec<String>> {
        let listing = self.text(&["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"])?;
        let paths: Vec<&str> = listing.split_terminator('\0').collect();
        // A folder in which all happens to be ignored is listed together with its entries.
        let has_entries =
            |at: usize| paths[at].ends_with('/') && paths.get(at + 1).is_some_and(|next| next.starts_with(paths[at]));
        Ok((0..paths.len()).filter(|at| !has_entries(*at)).map(|at| paths[at].to_owned()).collect())
    }

    /// What `git clean` would remove, from git's working directory.
    pub fn cleanable(&self, options: &[String], paths: &[String]) -> io::Result<Vec<String>> {
        let listing = self.text(&[words(&["clean", "--dry-run"], options), words(&["--"], paths)].concat())?;
        let unquoted = |path: &str| match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
            Some(quoted) => unescape(quoted, Escapes::AnsiC),
            None => path.to_owned(),
        };
        Ok(listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).map(unquoted).collect())
    }

    /// How many commits `rev-list` finds for these arguments. A name that doesn't exist stands for none.
    pub fn count_commits(&self, revisions: &[String]) -> io::Result<usize> {
        let args = [words(&["rev-list", "--count", "--ignore-missing"], revisions), vec!["--"]].concat();
        self.text(&args)?.trim().parse().map_err(io::Error::other)
    }

    /// How many commits of the local branches no remote has.
    pub fn unpushed(&self) -> io::Result<usize> {
        self.count_commits(&["--branches", "--not", "--remotes"].map(str::to_owned))
    }

    pub fn is_commit(&self, name: &str) -> io::Result<bool> {
        let commit = format!("{name}^{{commit}}");
        Ok(self.look_up(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])?.is_some())
    }

    /// Whether the file at `path` from the top has just the bytes that `HEAD` has for it. The index isn't asked, since
    /// it can be told to overlook a change.
    pub fn is_as_committed(&self, path: &str) -> io::Result<bool> {
        let committed = self.look_up(&["rev-parse", "--quiet", "--verify", &format!("HEAD:{path}")])?;
        Ok(committed.is_some() && committed == self.look_up(&["hash-object", "--no-filters", "--", path])?)
    }

    /// The paths whose entry in the index isn't that of `HEAD`.
    pub fn staged_paths(&self) -> io::Result<BTreeSet<String>> {
        Ok(self.entries(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?.into_iter().collect())
    }

    pub fn count_stashes(&self) -> io::Result<usize> {
        Ok(if self.is_commit("refs/stash")? {
            self.count_commits(&["-g", "refs/stash"].map(str::to_owned))?
        } else {
            0
        })
    }

    /// The ref that a symbolic one stands for.
    pub fn link_target(&self, name: &str) -> io::Result<Option<String>> {
        self.look_up(&["symbolic-ref", "--quiet", name])
    }

    /// `None` where `HEAD` is detached.
    pub fn current_branch(&self) -> io::Result<Option<String>> {
        self.look_up(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }
}
