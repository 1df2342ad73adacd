//! The questions that are put to git about where else some content is kept. None of them writes an object.

use std::collections::BTreeSet;
use std::io;

use super::run::{Git, words};
use crate::value::text;

/// The latest commits that are looked through for a copy. One that is older isn't found.
const RECENT_COMMITS: &str = "--max-count=1000";
/// One line of context tells where in the file a change is, and a merge without conflicts leaves that line alone.
const AS_PATCH: [&str; 5] = ["-r", "--patch", "--unified=1", "--full-index", "--no-renames"];

/// A file's content, by the id that git gives it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// From the top of the work tree.
    pub path: String,
    pub blob: String,
}

/// What a commit, or a run of them, does to one file.
#[derive(Debug, PartialEq)]
pub struct Edit {
    /// The line of the patch that names the file.
    heading: String,
    /// The id of what it leaves.
    blob: String,
    /// Without their numbers, so that the same edit is the same on another base.
    lines: String,
}

/// Two commits or trees, the older first.
pub type Range<'a> = [&'a str; 2];

impl Edit {
    /// Whether it leaves the same file as `other`, or changes the same lines in the same way.
    pub fn is_like(&self, other: &Self) -> bool {
        self.heading == other.heading
            && ((!self.blob.is_empty() && self.blob == other.blob) || self.lines == other.lines)
    }
}

fn edits_in(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.split_terminator('\n') {
        match edits.last_mut() {
            _ if line.starts_with("diff --git ") => {
                edits.push(Edit { heading: line.to_owned(), blob: String::new(), lines: String::new() });
            }
            Some(edit) if let Some(ids) = line.strip_prefix("index ") => {
                edit.blob = ids.split(['.', ' ']).nth(2).unwrap_or(ids).to_owned();
            }
            // All changes to a binary file read alike.
            Some(edit) if line.starts_with("Binary files ") => edit.lines.push_str(&edit.blob),
            Some(edit) => edit.lines.extend([if line.starts_with("@@") { "@@" } else { line }, "\n"]),
            None => {}
        }
    }
    edits
}

fn as_pathspecs<'p>(paths: impl IntoIterator<Item = &'p str>) -> Vec<String> {
    paths.into_iter().map(|path| format!(":(top,literal){path}")).collect()
}

impl Git {
    /// The commits that `rev-list` finds for these arguments, the latest first. A name that doesn't exist stands for none.
    pub fn recent_commits(&self, revisions: &[String]) -> io::Result<Vec<String>> {
        let args = [words(&["rev-list", "--ignore-missing", RECENT_COMMITS], revisions), vec!["--"]].concat();
        Ok(self.text(&args)?.lines().map(str::to_owned).collect())
    }

    /// The id of each object, which is named as in `HEAD:src/main.js`. `None` for one that isn't there.
    pub fn ids(&self, names: &[String]) -> io::Result<Vec<Option<String>>> {
        if names.iter().any(|name| name.contains('\n')) {
            return Err(io::Error::other("a name has a line break in it"));
        }
        let answers = self.for_lines(&["cat-file", "--batch-check=%(objectname)"], names)?;
        Ok(answers.lines().map(|answer| (!answer.contains(' ')).then(|| answer.to_owned())).collect())
    }

    /// The id that each of these plain files would get.
    pub fn hashes(&self, files: &[String]) -> io::Result<Vec<String>> {
        Ok(self.text(&words(&["hash-object", "--"], files))?.lines().map(str::to_owned).collect())
    }

    /// Every version of `paths` that one of `commits` has brought in.
    pub fn versions(&self, commits: &[String], paths: &BTreeSet<&str>) -> io::Result<BTreeSet<Version>> {
        let pathspecs = as_pathspecs(paths.iter().copied());
        let args = words(&["diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-z", "--"], &pathspecs);
        Ok(versions_in(&self.for_lines(&args, commits)?).into_iter().collect())
    }

    /// The files that differ at the end of `range`, as they are there. A deleted one has no version.
    pub fn versions_after(&self, [from, to]: Range<'_>) -> io::Result<Vec<Version>> {
        Ok(versions_in(&self.text(&["diff-tree", "-r", "-z", "--diff-filter=d", from, to, "--"])?))
    }

    /// All the files of a commit that has no parent.
    pub fn versions_of_root(&self, commit: &str) -> io::Result<Vec<Version>> {
        Ok(versions_in(&self.text(&["diff-tree", "--no-commit-id", "--root", "-r", "-z", commit, "--"])?))
    }

    /// The paths that differ between the ends of `range`.
    pub fn changed_paths(&self, [from, to]: Range<'_>) -> io::Result<Vec<String>> {
        self.entries(&["diff-tree", "-r", "-z", "--name-only", from, to, "--"])
    }

    /// What all of `range` does to `paths`, or to all files if there are none.
    pub fn edits_over(&self, range: Range<'_>, paths: &[String]) -> io::Result<Vec<Edit>> {
        let pathspecs = as_pathspecs(paths.iter().map(String::as_str));
        Ok(edits_in(&self.text(&words(&[&["diff-tree"], &AS_PATCH[..], &range, &["--"]].concat(), &pathspecs))?))
    }

    /// What each of `commits` does to `paths`, or to all files if there are none. A merge does nothing.
    pub fn edits_by(&self, commits: &[String], paths: &[String]) -> io::Result<Vec<Edit>> {
        let pathspecs = as_pathspecs(paths.iter().map(String::as_str));
        let fixed = [&["diff-tree", "--stdin", "--no-commit-id", "--root"], &AS_PATCH[..], &["--"]].concat();
        Ok(edits_in(&self.for_lines(&words(&fixed, &pathspecs), commits)?))
    }

    /// How `paths` in the work tree differ from `HEAD`.
    pub fn uncommitted_edits(&self, paths: &[String]) -> io::Result<Vec<Edit>> {
        let pathspecs = as_pathspecs(paths.iter().map(String::as_str));
        Ok(edits_in(&self.text(&words(&[&["diff-index"], &AS_PATCH[1..], &["HEAD", "--"]].concat(), &pathspecs))?))
    }

    fn for_lines(&self, args: &[&str], lines: &[String]) -> io::Result<String> {
        let input = lines.iter().flat_map(|line| [text::to_bytes(line).into_owned(), vec![b'\n']]).flatten();
        Ok(text::from_bytes(&self.run(args, input.collect())?).into_owned())
    }
}

/// From entries such as `:100644 100644 OLD NEW M`, each with its path after it.
fn versions_in(raw: &str) -> Vec<Version> {
    let fields: Vec<&str> = raw.split_terminator('\0').collect();
    let version = |[entry, path]: &[&str; 2]| {
        Some(Version { path: (*path).to_owned(), blob: entry.split(' ').nth(3)?.to_owned() })
    };
    fields.as_chunks().0.iter().filter_map(version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(ids: &str, rest: &str) -> Edit {
        edits_in(&format!("diff --git a/f b/f\nindex {ids} 100644\n{rest}")).pop().unwrap()
    }

    #[test]
    fn an_edit_is_the_same_at_another_line_number_but_not_with_other_blanks() {
        let first = edit("1..2", "@@ -1,2 +1,3 @@ f()\n a\n+b\n");
        assert!(first.is_like(&edit("3..4", "@@ -7,2 +7,3 @@ g()\n a\n+b\n")));
        assert!(!first.is_like(&edit("3..4", "@@ -1,2 +1,3 @@ f()\n a\n+ b\n")));
        assert!(!first.is_like(&edit("3..4", "@@ -1,2 +1,3 @@ f()\n z\n+b\n")));
    }

    #[test]
    fn binary_files_are_alike_only_by_what_is_left() {
        let binary = |ids| edit(ids, "Binary files a/f and b/f differ\n");
        assert!(binary("1..2").is_like(&binary("3..2")) && !binary("1..2").is_like(&binary("1..3")));
    }
}
