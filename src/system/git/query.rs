//! The questions that are put to git about a repository's state.

use std::collections::BTreeSet;
use std::io;

use super::run::Git;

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
        let listing = self.text(&options.into_iter().chain(paths.iter().map(String::as_str)).collect::<Vec<_>>())?;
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

    /// From the top of the work tree.
    pub fn conflicted_paths(&self) -> io::Result<Vec<String>> {
        let listing = self.text(&["ls-files", "--unmerged", "--full-name", "-z", "--", ":/"])?;
        let mut paths: Vec<String> = paths_of_entries(&listing, |_| true).collect();
        paths.dedup();
        Ok(paths)
    }

    /// The submodules, and the files whose changes git was told not to look for.
    pub fn overlooked_paths(&self) -> io::Result<Vec<String>> {
        let listing = self.text(&["ls-files", "--stage", "-v", "-z"])?;
        Ok(paths_of_entries(&listing, |entry| !entry.starts_with("H ") || entry.starts_with("H 160000")).collect())
    }

    /// Of a folder that is ignored as a whole, only the folder.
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
        let words = options.iter().map(String::as_str).chain(["--"]).chain(paths.iter().map(String::as_str));
        let listing = self.text(&["clean", "--dry-run"].into_iter().chain(words).collect::<Vec<_>>())?;
        let unquoted = |path: &str| match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
            Some(quoted) => crate::value::escape::unescape(quoted, crate::value::escape::Escapes::AnsiC),
            None => path.to_owned(),
        };
        Ok(listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).map(unquoted).collect())
    }

    /// How many commits `rev-list` finds for these arguments. A name that doesn't exist stands for none.
    pub fn count_commits(&self, revisions: &[String]) -> io::Result<usize> {
        let words = ["rev-list", "--count", "--ignore-missing"]
            .into_iter()
            .chain(revisions.iter().map(String::as_str))
            .chain(["--"]);
        self.text(&words.collect::<Vec<_>>())?.trim().parse().map_err(io::Error::other)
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
        let listing = self.text(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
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

/// The paths of those entries of `ls-files` whose part before the tab `is_wanted`.
fn paths_of_entries(listing: &str, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = String> {
    let entries = listing.split_terminator('\0').filter_map(|line| line.split_once('\t'));
    entries.filter(move |(entry, _)| is_wanted(entry)).map(|(_, path)| path.to_owned())
}
