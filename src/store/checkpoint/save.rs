//! Making a checkpoint: objects first, then the ref, then the record, so that a kill at any point loses nothing.

use std::collections::{BTreeMap, HashSet};
use std::io;

use jiff::Timestamp;

use super::objects::{Batch, Id, Loose};
use super::record::{self, Cause, FORMAT, Record, Skipped};
use super::scan::{Depth, File, Home, Scan, Snapshot};
use super::stamps::Stamps;
use super::tree::{self, Entry, Tree, parent};
use super::{Store, Watch, below, refs};
use crate::system::os::Seen;
use crate::value::text;

pub struct Request {
    pub cause: Cause,
    pub detail: String,
    pub extent: Extent,
    /// Paths from the root that are saved with all below them, ignored or not.
    pub paths: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    WorkTree,
    PathsOnly,
}

pub struct Saved {
    pub record: Record,
    /// False if nothing had changed since that checkpoint.
    pub is_new: bool,
    pub files: usize,
    /// What wasn't saved this time, and had been or wasn't there the time before.
    pub newly_skipped: Vec<Skipped>,
}

/// The commit's side of a snapshot.
struct Public {
    trees: Vec<Tree>,
    objects: Loose,
    head: Option<Id>,
}

impl Request {
    pub fn work_tree(cause: Cause, detail: String) -> Self {
        Self { cause, detail, extent: Extent::WorkTree, paths: Vec::new() }
    }
}

impl Store<'_> {
    pub fn save(&self, request: &Request, watch: &Watch<'_>) -> io::Result<Saved> {
        /// Another agent may be writing to the tree, but seldom to the same file three times over.
        const TRIES: usize = 3;
        if request.extent == Extent::WorkTree && self.config.has_unknown_secrets {
            return Err(io::Error::other("the config's `secrets` can't be read, and one might be saved"));
        }
        let _keeps_prune_away = self.lock_shared()?;
        let mut tries = (0..TRIES).map(|_| self.try_to_save(request, watch));
        let is_final = |result: &io::Result<Saved>| {
            !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted)
        };
        tries.find(is_final).unwrap_or_else(|| Err(io::Error::other("files kept changing while they were being saved")))
    }

    pub(super) fn scan(&self, request: &Request, watch: &Watch<'_>) -> io::Result<Snapshot> {
        let is_whole = request.extent == Extent::WorkTree;
        let stamps =
            if is_whole { Stamps::load(&self.stamps_file(), self.id_length) } else { Stamps::new(self.id_length) };
        let mut scan = Scan::new(self, stamps, watch);
        if is_whole {
            scan.add_work_tree()?;
        }
        for path in &request.paths {
            scan.add_below(
                path,
                if request.cause == Cause::Restore { Depth::Everything } else { Depth::WithoutBuildOutput },
            )?;
        }
        if is_whole && self.scratch().exists() {
            scan.stamps.keep(&self.stamps_file(), &self.scratch())?;
        }
        scan.snapshot.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        scan.snapshot.skipped.dedup();
        Ok(scan.snapshot)
    }

    fn try_to_save(&self, request: &Request, watch: &Watch<'_>) -> io::Result<Saved> {
        let snapshot = self.scan(request, watch)?;
        let public =
            (request.extent == Extent::WorkTree).then(|| self.store_public(&snapshot, watch)).transpose()?.flatten();
        let (tree, added_bytes) = self.store_private(&snapshot, public.as_ref(), watch)?;
        let files = snapshot.files.keys().filter(|path| !path.ends_with(b"/")).count();
        let now = Timestamp::now();
        let mut record = Record {
            format: FORMAT,
            name: String::new(),
            time: now.as_second(),
            cause: request.cause,
            detail: request.detail.clone(),
            tree: tree.to_string(),
            commit: None,
            paths: (request.extent == Extent::PathsOnly)
                .then(|| request.paths.iter().map(|path| text::from_bytes(path).into_owned()).collect()),
            skipped: snapshot.skipped,
            added_bytes,
            restored: None,
        };

        let _one_name_at_a_time = self.lock("names.lock")?;
        let (names, refs) = (self.record_names(), if public.is_some() { self.refs()? } else { Vec::new() });
        let previous = self.previous(&record, &names);
        let newly_skipped = record
            .skipped
            .iter()
            .filter(|skipped| previous.as_ref().is_none_or(|previous| !previous.skipped.contains(skipped)))
            .cloned()
            .collect();
        let is_intact = |previous: &Record| public.is_none() || refs.iter().any(|found| found.name == previous.name);
        if let Some(previous) = previous.filter(|previous| is_repeat(&record, previous) && is_intact(previous)) {
            return Ok(Saved {
                record: Record { skipped: record.skipped, ..previous },
                is_new: false,
                files,
                newly_skipped,
            });
        }
        let latest = names.iter().chain(refs.iter().filter(|found| found.own.is_some()).map(|found| &found.name)).max();
        let candidates = record::names_after(now, latest.map_or("", String::as_str))
            .filter(|name| refs.iter().all(|found| found.name != *name));
        self.publish(&mut record, candidates, public.as_ref())?;
        Ok(Saved { record, is_new: true, files, newly_skipped })
    }

    /// The record to compare `record` with: the latest, or for a whole one the latest whole one.
    fn previous(&self, record: &Record, names: &[String]) -> Option<Record> {
        let mut earlier = names.iter().rev().filter_map(|name| self.read_record(name).ok());
        earlier.find(|earlier| record.paths.is_some() || earlier.paths.is_none())
    }

    fn publish(
        &self,
        record: &mut Record,
        names: impl Iterator<Item = String>,
        public: Option<&Public>,
    ) -> io::Result<()> {
        /// Another worktree may take a name first, or a killed git may have left its lock on one.
        const NAMES_TRIED: usize = 8;
        let mut failure = io::Error::other("there is no free name for a checkpoint");
        for name in names.take(NAMES_TRIED) {
            record.name = name;
            if let Some(((repo, git), public)) = self.repo.as_ref().zip(public) {
                match refs::publish(repo, git, &public.objects, record, top(&public.trees)?, public.head) {
                    Ok(commit) => record.commit = Some(commit.to_string()),
                    Err(error) => {
                        failure = error;
                        continue;
                    }
                }
            }
            return self.write_record(record);
        }
        Err(failure)
    }

    /// Writes into the repository what the commit needs and it lacks.
    fn store_public(&self, snapshot: &Snapshot, watch: &Watch<'_>) -> io::Result<Option<Public>> {
        let Some((repo, git)) = &self.repo else { return Ok(None) };
        let mut finder = Batch::start(git, "--batch-check")?;
        let files = snapshot.files.iter().filter(|(_, file)| file.home != Home::Private);
        let mut entries: Vec<(&[u8], Entry)> = files
            .clone()
            .map(|(path, file)| (&path[..], Entry { mode: tree::git_mode(file.entry.mode), ..file.entry }))
            .collect();
        // A sparse index has one entry for a whole directory, and its path ends in a slash.
        entries.extend(snapshot.withheld.iter().map(|(path, entry)| (&path[..], *entry)));
        entries.sort_by_key(|(path, _)| *path);
        let trees = tree::build(
            entries.into_iter().map(|(path, entry)| (path.strip_suffix(b"/").unwrap_or(path), entry)),
            &BTreeMap::new(),
            self.id_length,
        )?;

        // A tree that the repository has is complete, so nothing below it is looked for.
        let (mut lacking, mut lacking_paths) = (Vec::new(), HashSet::new());
        let mut level: Vec<&Tree> = trees.last().into_iter().collect();
        while !level.is_empty() {
            // git claims to have the empty tree even where it doesn't, and fsck then misses it.
            let new = if level[0].bytes.is_empty() { level } else { finder.lacking(level, |tree| tree.id)? };
            let paths: HashSet<&[u8]> = new.iter().map(|tree| &tree.path[..]).collect();
            level = trees
                .iter()
                .filter(|tree| tree.path.split_last().is_some_and(|(_, path)| paths.contains(parent(path))))
                .collect();
            lacking_paths.extend(paths);
            lacking.extend(new);
        }
        let objects = Loose { directory: repo.disk.host_path(&repo.common_dir.join("objects")) };
        let unsure = files.filter(|(path, file)| file.home == Home::Repository && lacking_paths.contains(parent(path)));
        for (path, file) in finder.lacking(unsure.collect(), |(_, file)| file.entry.id)? {
            self.store_file(&objects, path, file, watch)?;
        }
        for tree in lacking.into_iter().rev() {
            objects.write(tree.id, "tree", tree.bytes.len() as u64, &tree.bytes[..])?;
        }
        let head = finder.find("HEAD")?.map(|(id, _)| id);
        Ok(Some(Public { trees, objects, head }))
    }

    /// Writes the exact tree and the private files. Gives the tree, and how many bytes were new.
    fn store_private(&self, snapshot: &Snapshot, public: Option<&Public>, watch: &Watch<'_>) -> io::Result<(Id, u64)> {
        let (objects, mut added) = (self.objects(), 0);
        for (path, file) in
            snapshot.files.iter().filter(|(path, file)| file.home == Home::Private && !path.ends_with(b"/"))
        {
            if !objects.has(file.entry.id) {
                self.store_file(&objects, path, file, watch)?;
                added += file.size;
            }
        }
        let modes = self.directory_modes(snapshot);
        let is_usual = |file: &File| file.home != Home::Private && file.entry.mode == tree::git_mode(file.entry.mode);
        let is_all_in_commit = snapshot.withheld.is_empty()
            && snapshot.files.values().all(is_usual)
            && modes.values().all(|mode| *mode == tree::USUAL_DIRECTORY);
        if let Some(public) = public.filter(|_| is_all_in_commit) {
            return Ok((top(&public.trees)?, added));
        }
        let trees = self.exact_trees(snapshot, &modes)?;
        let in_repository: HashSet<Id> = public.iter().flat_map(|public| &public.trees).map(|tree| tree.id).collect();
        for tree in trees.iter().filter(|tree| !in_repository.contains(&tree.id) && !objects.has(tree.id)) {
            objects.write(tree.id, "tree", tree.bytes.len() as u64, &tree.bytes[..])?;
            added += tree.bytes.len() as u64;
        }
        Ok((top(&trees)?, added))
    }

    pub(super) fn directory_modes(&self, snapshot: &Snapshot) -> BTreeMap<Vec<u8>, u32> {
        let (mut modes, mut last) = (BTreeMap::new(), &b""[..]);
        for directory in snapshot
            .files
            .keys()
            .map(|path| parent(path))
            .filter(|directory| std::mem::replace(&mut last, directory) != *directory)
        {
            for above in memchr::memchr_iter(b'/', directory).map(|end| &directory[..=end]) {
                if !modes.contains_key(above) {
                    modes.insert(
                        above.to_vec(),
                        Seen::at(&below(&self.top, above)).map_or(tree::USUAL_DIRECTORY, |found| found.mode),
                    );
                }
            }
        }
        modes
    }

    pub(super) fn exact_trees(&self, snapshot: &Snapshot, modes: &BTreeMap<Vec<u8>, u32>) -> io::Result<Vec<Tree>> {
        tree::build(snapshot.files.iter().map(|(path, file)| (&path[..], file.entry)), modes, self.id_length)
    }

    fn store_file(&self, objects: &Loose, path: &[u8], file: &File, watch: &Watch<'_>) -> io::Result<()> {
        watch.tick()?;
        let path = below(&self.top, path);
        let opened = Seen::at(&path).and_then(|seen| seen.open(&path));
        let (size, content) = opened.map_err(|error| io::Error::new(io::ErrorKind::Interrupted, error))?;
        objects.write(file.entry.id, "blob", size, content)
    }
}

/// Whether `record` would add nothing to `previous`. A restore marks where `undo` stands, and a message is worth keeping.
fn is_repeat(record: &Record, previous: &Record) -> bool {
    let has_new_message =
        record.cause == Cause::Manual && !record.detail.is_empty() && record.detail != previous.detail;
    record.tree == previous.tree && ![record.cause, previous.cause].contains(&Cause::Restore) && !has_new_message
}

pub(super) fn top(trees: &[Tree]) -> io::Result<Id> {
    trees.last().map(|tree| tree.id).ok_or_else(|| io::Error::other("a snapshot has no top"))
}
