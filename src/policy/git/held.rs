//! Whether what git would drop is held elsewhere. That is decided by content, never by a name.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::Subject;
use crate::policy::Policy;
use crate::system::Kind;
use crate::system::git::content::{Edit, Version};
use crate::system::git::query::Difference;
use crate::system::git::run::Git;
use crate::system::{self, AbsPath, Visit};

/// The files, and their bytes, that are compared for one command. More count as held nowhere.
const COMPARED_FILES: usize = 500;
const COMPARED_BYTES: u64 = 32 << 20;
/// How many fork points are tried. A branch has one more for each time that it has merged its base.
const DEPARTURES: usize = 3;
/// While one of these is in the git directory, both sides of a conflict come from commits.
const MERGING: [&str; 5] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"];

/// Which of a changed file's contents a command drops.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dropped {
    /// That in the work tree. The index keeps its own.
    Working,
    WorkingAndStaged,
}

impl Policy<'_> {
    /// The paths of those `changes` whose content no commit has, and that git didn't make by itself in a conflict.
    pub(super) fn held_nowhere(
        &self,
        subject: &Subject<'_>,
        changes: &[Difference],
        dropped: Dropped,
    ) -> io::Result<Vec<AbsPath>> {
        let files = changes.iter().map(|change| Some((&change.path, self.files_at(subject, &change.path)?)));
        let files: BTreeMap<&String, Vec<String>> = files.take(COMPARED_FILES).flatten().collect();
        let Some(mut versions) = self.working_versions(subject, files.values().flatten())? else {
            return Ok(subject.paths_of(changes));
        };
        let staged = changes.iter().filter(|change| change.staged && !change.conflicted);
        let staged = staged.filter(|change| dropped == Dropped::WorkingAndStaged && files.contains_key(&change.path));
        versions.extend(versions_at(&subject.git, ":0", staged.map(|change| change.path.as_str()))?);

        let unheld: BTreeSet<String> =
            self.in_no_commit(subject, versions)?.into_iter().map(|lost| lost.path).collect();
        let is_held = |path: &String| {
            !unheld.contains(path) && files.get(path).is_some_and(|all| all.iter().all(|file| !unheld.contains(file)))
        };
        Ok(changes
            .iter()
            .filter(|change| !is_held(&change.path))
            .map(|change| subject.top.join(&change.path))
            .collect())
    }

    /// The plain files at or below `path`. `None` if what is there by then can't be compared.
    fn files_at(&self, subject: &Subject<'_>, path: &str) -> Option<Vec<String>> {
        let (disk, whole) = (self.places.disk, subject.top.join(path));
        if subject.progress.may_have_added_work || subject.progress.written().any(|file| file.is_within(&whole)) {
            return None;
        }
        let mut entries = Vec::from_iter(disk.kind(&whole).map(|kind| (whole.clone(), kind)));
        let collect = |entry: &AbsPath, kind| {
            entries.push((entry.clone(), kind));
            Visit::Enter
        };
        if disk.kind(&whole) == Some(Kind::Directory) {
            system::walk(disk, &whole, &mut { COMPARED_FILES }, collect).ok()?;
        }
        let files = entries.iter().filter(|(_, kind)| *kind != Kind::Directory);
        files
            .map(|(file, kind)| file.relative_to(&subject.top).filter(|_| *kind == Kind::File).map(Into::into))
            .collect()
    }

    /// `None` if these plain files are too many or too large.
    fn working_versions<'p>(
        &self,
        subject: &Subject<'_>,
        paths: impl Iterator<Item = &'p String>,
    ) -> io::Result<Option<Vec<Version>>> {
        let (disk, paths) = (self.places.disk, Vec::from_iter(paths));
        let files: Vec<AbsPath> = paths.iter().map(|path| subject.top.join(path)).collect();
        let bytes: u64 = files.iter().filter_map(|file| disk.metadata(file)).map(|metadata| metadata.size).sum();
        if files.len() > COMPARED_FILES || bytes > COMPARED_BYTES {
            return Ok(None);
        }
        let on_host: Vec<String> = files.iter().map(|file| crate::value::text::from_os(disk.host_path(file))).collect();
        let blobs = if files.is_empty() { Vec::new() } else { subject.git.hashes(&on_host)? };
        Ok(Some(paths.into_iter().zip(blobs).map(|(path, blob)| Version { path: path.clone(), blob }).collect()))
    }

    /// Those of `versions` that no commit has which stays reachable, and that can't be made again from a conflict's sides.
    pub(super) fn in_no_commit(&self, subject: &Subject<'_>, versions: Vec<Version>) -> io::Result<Vec<Version>> {
        if versions.is_empty() {
            return Ok(versions);
        }
        // git has never seen most uncommitted work, which spares the search.
        let known = subject.git.ids(&versions.iter().map(|version| version.blob.clone()).collect::<Vec<_>>())?;
        let paths: BTreeSet<&str> =
            versions.iter().zip(known).filter_map(|(version, id)| id.map(|_| version.path.as_str())).collect();
        if paths.is_empty() {
            return Ok(versions);
        }
        let mut held: BTreeSet<Version> =
            versions_at(&subject.git, "HEAD", paths.iter().copied())?.into_iter().collect();
        held.extend(self.made_by_merge(subject, &paths)?);
        if versions.iter().any(|version| paths.contains(version.path.as_str()) && !held.contains(version)) {
            let keepers = [subject.progress.remaining_refs(None), vec!["HEAD".to_owned()]].concat();
            held.extend(subject.git.versions(&subject.git.recent_commits(&keepers)?, &paths)?);
        }
        Ok(versions.into_iter().filter(|version| !held.contains(version)).collect())
    }

    /// In a conflict between commits or with a stash: the sides of `paths`, and what git wrote into them.
    fn made_by_merge(&self, subject: &Subject<'_>, paths: &BTreeSet<&str>) -> io::Result<Vec<Version>> {
        let git = &subject.git;
        // A merge that went well leaves `AUTO_MERGE` behind too, even that of a stash which is gone.
        let conflicted = git.conflicted_paths()?;
        let Some(repo) = subject.repo(self).filter(|_| !conflicted.is_empty()) else { return Ok(Vec::new()) };
        let of = |commit| versions_at(git, commit, conflicted.iter().map(String::as_str));
        let is_of_commits = MERGING.iter().any(|name| repo.disk.metadata(&repo.git_dir.join(name)).is_some());
        if !is_of_commits && (subject.progress.has_changed_stashes || of(":3")? != of("refs/stash")?) {
            return Ok(Vec::new());
        }
        let sides = ["AUTO_MERGE", ":2", ":3"].map(|side| versions_at(git, side, paths.iter().copied()));
        Ok(sides.into_iter().collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// Whether the work tree or a commit has all that the stash of this name does.
    pub(super) fn is_stash_held(&self, subject: &Subject<'_>, stash: &str) -> io::Result<bool> {
        let git = &subject.git;
        // git would read `stash@{0}^3^{commit}` as a date.
        let Some(stash) = &git.ids(&[stash.to_owned()])?.pop().flatten() else { return Ok(false) };
        let [base, index, untracked] = [1, 2, 3].map(|parent| format!("{stash}^{parent}"));
        let tracked = git.versions_after([&base, stash])?;
        let mut others = git.versions_after([&base, &index])?;
        others.retain(|staged| !tracked.contains(staged));
        if git.is_commit(&untracked)? {
            others.extend(git.versions_of_root(&untracked)?);
        }
        let all = [&tracked[..], &others].concat();
        let is_plain = |path: &&String| self.places.disk.kind(&subject.top.join(path)) == Some(Kind::File);
        let there = all.iter().map(|version| &version.path).filter(|_| subject.progress.keeps_files()).filter(is_plain);
        let Some(working) = self.working_versions(subject, there)?.filter(|_| all.len() <= COMPARED_FILES) else {
            return Ok(false);
        };
        let missing = self.in_no_commit(subject, all.into_iter().filter(|one| !working.contains(one)).collect())?;
        if missing.is_empty() || missing.iter().any(|version| others.contains(version)) {
            return Ok(missing.is_empty());
        }
        // On a later base the files differ, but have had the same edits.
        let paths: Vec<String> = missing.into_iter().map(|version| version.path).collect();
        let since = [subject.progress.remaining_refs(None), vec!["HEAD".to_owned(), format!("^{base}")]].concat();
        let mut made = git.edits_by(&git.recent_commits(&since)?, &paths)?;
        if subject.progress.keeps_files() {
            made.extend(git.uncommitted_edits(&paths)?);
        }
        Ok(are_among(&git.edits_over([&base, stash], &paths)?, &made))
    }
}

/// How many commits `HEAD` leads to, and no branch or tag does.
pub(super) fn count_only_at_head(git: &Git) -> io::Result<usize> {
    git.count_commits(&["HEAD", "--not", "--branches", "--tags", "--remotes"].map(str::to_owned))
}

/// `paths` as they are in a commit, or in a stage of the index such as `:0`.
pub(super) fn versions_at<'p>(
    git: &Git,
    commit: &str,
    paths: impl Iterator<Item = &'p str>,
) -> io::Result<Vec<Version>> {
    let paths = Vec::from_iter(paths);
    let names: Vec<String> = paths.iter().map(|path| format!("{commit}:{path}")).collect();
    let blobs = if names.is_empty() { Vec::new() } else { git.ids(&names)? };
    Ok(paths
        .into_iter()
        .zip(blobs)
        .filter_map(|(path, blob)| Some(Version { path: path.into(), blob: blob? }))
        .collect())
}

/// Whether `keepers` have, in commits of their own, what the commits do that only `tip` leads to: all of it at once, as
/// after a squash, or that of each, as after a rebase.
pub(super) fn is_merged(git: &Git, tip: &str, keepers: &[String]) -> io::Result<bool> {
    let only_there = [&[tip.to_owned(), "--not".to_owned()], keepers].concat();
    let listed = git.recent_commits(&[&["--boundary".to_owned()], &only_there[..]].concat())?;
    let (departures, own): (Vec<String>, Vec<String>) = listed.into_iter().partition(|commit| commit.starts_with('-'));
    let theirs = git.recent_commits(&[keepers, &[format!("^{tip}")]].concat())?;
    if theirs.is_empty() || own.len() > COMPARED_FILES {
        return Ok(false);
    }
    for departure in departures.iter().take(DEPARTURES) {
        let range = [departure.trim_start_matches('-'), tip];
        let paths = git.changed_paths(range)?;
        if paths.is_empty() || paths.len() > COMPARED_FILES {
            continue;
        }
        let made = git.edits_by(&theirs, &paths)?;
        // A merge may bring content of its own, which no edit shows.
        let has_merges = || git.count_commits(&[&["--merges".to_owned()], &only_there[..]].concat());
        if !made.is_empty()
            && (are_among(&git.edits_over(range, &[])?, &made)
                || (has_merges()? == 0 && are_among(&git.edits_by(&own, &paths)?, &made)))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether each of `edits` has a match of its own in `made`. If they could share one, a change that was made, undone
/// and made again would count as held by its first making.
fn are_among(edits: &[Edit], made: &[Edit]) -> bool {
    let mut unused: Vec<&Edit> = made.iter().collect();
    let mut take = |edit: &Edit| unused.iter().position(|other| other.is_like(edit)).map(|at| unused.remove(at));
    !edits.is_empty() && edits.iter().all(|edit| take(edit).is_some())
}
