//! Making a checkpoint: objects first, then the ref, then the record, so that a kill at any point loses nothing.

use std::collections::{BTreeMap, HashSet};
use std::io;

use super::lent::Lender;
use super::objects::{Batch, Id};
use super::record::{self, Cause, Record, Skipped};
use super::scan::{Depth, File, Home, Pace, Scan, Snapshot};
use super::tree::{self, Entry, Tree, parent, top};
use super::{Occasion, Store, Threat, Uncovered, Watch, below, refs};
use crate::system::os::Seen;
use crate::value::text;

pub struct Request {
    pub cause: Cause,
    pub detail: String,
    pub extent: Extent,
    /// Paths from the root that are saved with all below them, ignored or not.
    pub paths: Vec<Vec<u8>>,
    /// The hash that stands for the call, and what that would do.
    pub call: Option<(String, Threat)>,
    /// How the prompt began.
    pub words: String,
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
    pub uncovered: Uncovered,
}

/// The commit's side of a snapshot.
struct Public {
    trees: Vec<Tree>,
    lender: Lender,
}

impl Request {
    pub fn work_tree(cause: Cause, detail: String) -> Self {
        Self { cause, detail, extent: Extent::WorkTree, paths: Vec::new(), call: None, words: String::new() }
    }
}

impl Store<'_> {
    pub fn save(&self, request: &Request, watch: &Watch<'_>) -> io::Result<Saved> {
        let _keeps_prune_away = self.lock_shared()?;
        // If this stays behind, the next prune knows to sweep up.
        let mut under_way = tempfile::NamedTempFile::new_in(self.scratch())?;
        let saved = self.scan(request, watch).and_then(|snapshot| self.store(request, snapshot, watch));
        under_way.disable_cleanup(saved.is_err());
        saved
    }

    fn scan(&self, request: &Request, watch: &Watch<'_>) -> io::Result<Snapshot> {
        let occasion = if request.cause == Cause::Command { Occasion::DuringTurn } else { Occasion::BetweenTurns };
        let mut scan = match request.extent {
            Extent::WorkTree => self.observe(Pace::Thorough, occasion, watch)?,
            Extent::PathsOnly => Scan::new(self, watch),
        };
        let depth = if request.cause == Cause::Restore { Depth::Everything } else { Depth::WithoutBuildOutput };
        for path in &request.paths {
            scan.add_below(path, depth)?;
            self.journals(path).iter().try_for_each(|journal| scan.add_below(journal, depth))?;
        }
        let Snapshot { files, skipped, .. } = &mut scan.snapshot;
        skipped.retain(|skipped| !files.contains_key(&*text::to_bytes(&skipped.path)));
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup();
        Ok(scan.snapshot)
    }

    fn store(&self, request: &Request, snapshot: Snapshot, watch: &Watch<'_>) -> io::Result<Saved> {
        let is_whole = request.extent == Extent::WorkTree;
        let mut record = self.new_record(request.cause, request.detail.clone());
        let mut public = if is_whole { self.store_public(&snapshot, watch)? } else { None };
        let trees = self.store_private(&snapshot, public.as_ref(), &mut record)?;
        record.paths =
            (!is_whole).then(|| request.paths.iter().map(|path| text::from_bytes(path).into_owned()).collect());
        record.story.words.clone_from(&request.words);
        let mut only_copies = Vec::new();
        if let Some((call, threat)) = &request.call {
            let (worth, lost) = self.weigh(threat, &snapshot);
            (record.story.call, record.story.worth) = (call.clone(), worth);
            record.story.lost = lost.iter().map(|path| text::from_bytes(path).into_owned()).collect();
            record.story.is_for_git = threat.exposures.values().any(|exposure| exposure.is_by_git());
            record.story.dropped = self.save_doomed(&threat.doomed)?;
            only_copies.extend(lost.iter().filter_map(|path| Some(snapshot.files.get(path)?.entry.id)));
            only_copies.extend(record.story.dropped.pack.as_deref().map(Id::parse).transpose()?);
        }
        let files = snapshot.files.keys().filter(|path| !path.ends_with(b"/")).count();
        if is_whole {
            // Freeing a large work tree's paths takes a while, which the rest needn't wait for.
            let _ = std::thread::Builder::new().spawn(move || drop(snapshot.files));
        }
        record.skipped = snapshot.skipped;
        let mut saved = Saved { record, is_new: true, files, newly_skipped: Vec::new(), uncovered: snapshot.uncovered };
        self.publish(&mut saved, public.as_mut())?;
        self.tally(snapshot.added_room + public.map_or(0, |public| public.lender.bytes))?;
        self.sync(&saved.record, only_copies, &trees)?;
        Ok(saved)
    }

    /// Gives the record its name and its ref, or puts in its place the earlier one that it would repeat.
    fn publish(&self, saved: &mut Saved, mut public: Option<&mut Public>) -> io::Result<()> {
        /// Another worktree may take a name first, or a killed git may have left its lock on one.
        const NAMES_TRIED: usize = 8;
        let record = &mut saved.record;
        let _one_name_at_a_time = self.lock("names.lock")?;
        let (names, refs) = (self.record_names(), if public.is_some() { self.refs()? } else { Vec::new() });
        let mut earlier = names.iter().rev().filter_map(|name| self.read_record(name).ok());
        let previous = earlier.find(|earlier| !record.is_whole() || earlier.is_whole());
        let is_new = |skipped: &&Skipped| previous.as_ref().is_none_or(|previous| !previous.skipped.contains(skipped));
        saved.newly_skipped = record.skipped.iter().filter(is_new).cloned().collect();

        let is_intact = |previous: &Record| public.is_none() || refs.iter().any(|found| found.name == previous.name);
        if let Some(previous) = previous.filter(|previous| is_repeat(record, previous) && is_intact(previous)) {
            *record = Record { skipped: std::mem::take(&mut record.skipped), ..previous };
            saved.is_new = false;
            return Ok(());
        }
        let latest = names.iter().chain(refs.iter().filter(|found| found.own.is_some()).map(|found| &found.name)).max();
        let candidates = record::names_after(record.time, latest.map_or("", String::as_str));
        let mut failure = record::no_free_name();
        for name in candidates.filter(|name| refs.iter().all(|found| found.name != *name)).take(NAMES_TRIED) {
            record.name = name;
            if let Some(((repo, git), public)) = self.repo.as_ref().zip(public.as_mut()) {
                match refs::publish(repo, git, &mut public.lender, record, top(&public.trees)?) {
                    Ok(commit) => {
                        (record.commit, record.story.lent_bytes) = (Some(commit.to_string()), public.lender.bytes)
                    }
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

    /// Adds to the history a prompt at which nothing had changed.
    pub fn note_turn(&self, request: &Request) -> io::Result<()> {
        let _keeps_prune_away = self.lock_shared()?;
        let mut record = self.new_record(Cause::Turn, request.detail.clone());
        record.tree = self.objects().add(self.id_length, "tree", b"")?.to_string();
        (record.paths, record.story.words) = (Some(Vec::new()), request.words.clone());
        self.add_record(&mut record)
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
        let (mut lender, private) = (self.lender(repo)?, self.objects());
        let unsure = files.filter(|(path, file)| file.home == Home::Repository && lacking_paths.contains(parent(path)));
        for (path, file) in finder.lacking(unsure.collect(), |(_, file)| file.entry.id)? {
            watch.tick()?;
            let id = file.entry.id;
            let copied = private.open(id).and_then(|object| {
                let (size, content) = object.ok_or(io::ErrorKind::NotFound)?;
                lender.write(id, "blob", size, content)
            });
            if copied.is_err() {
                // The private copy may be damaged, and then the file itself mends it.
                let on_disk = below(&self.top, path);
                let open = || Seen::at(&on_disk)?.open(&on_disk);
                open().and_then(|(size, content)| private.write(id, "blob", size, content))?;
                open().and_then(|(size, content)| lender.write(id, "blob", size, content))?;
            }
        }
        for tree in lacking.into_iter().rev() {
            lender.write(tree.id, "tree", tree.bytes.len() as u64, &tree.bytes[..])?;
        }
        Ok(Some(Public { trees, lender }))
    }

    /// Writes the exact trees, and names them in `record`. Gives those of them that the repository lacks.
    fn store_private(
        &self,
        snapshot: &Snapshot,
        public: Option<&Public>,
        record: &mut Record,
    ) -> io::Result<Vec<Tree>> {
        let modes = self.directory_modes(snapshot);
        record.added_bytes = snapshot.added_bytes;
        if snapshot.ignored().next().is_some() {
            let trees = self.exact_trees(snapshot.ignored(), modes)?;
            record.added_bytes += self.store_trees(trees.iter())?;
            record.story.ignored = Some(top(&trees)?.to_string());
        }
        let is_usual = |file: &File| file.home != Home::Private && file.entry.mode == tree::git_mode(file.entry.mode);
        let is_all_in_commit = snapshot.withheld.is_empty()
            && snapshot.unignored().all(|(_, file)| is_usual(file))
            && modes.values().all(|mode| *mode == tree::USUAL_DIRECTORY);
        if let Some(public) = public.filter(|_| is_all_in_commit) {
            record.tree = top(&public.trees)?.to_string();
            return Ok(Vec::new());
        }
        let mut trees = self.exact_trees(snapshot.unignored(), modes)?;
        record.tree = top(&trees)?.to_string();
        let in_repository: HashSet<Id> = public.iter().flat_map(|public| &public.trees).map(|tree| tree.id).collect();
        trees.retain(|tree| !in_repository.contains(&tree.id));
        record.added_bytes += self.store_trees(trees.iter())?;
        Ok(trees)
    }

    pub(super) fn add_blob(&self, bytes: &[u8]) -> io::Result<Id> {
        let objects = self.objects();
        let id = objects.add(self.id_length, "blob", bytes)?;
        self.tally(objects.room([id]))?;
        Ok(id)
    }

    /// Gives how many bytes were new.
    pub(super) fn store_trees<'t>(&self, trees: impl Iterator<Item = &'t Tree>) -> io::Result<u64> {
        let (objects, mut added, mut room) = (self.objects(), 0, 0);
        for tree in trees.filter(|tree| !objects.has_intact(tree.id, "tree")) {
            objects.write(tree.id, "tree", tree.bytes.len() as u64, &tree.bytes[..])?;
            added += tree.bytes.len() as u64;
            room += objects.room([tree.id]);
        }
        self.tally(room)?;
        Ok(added)
    }

    pub(super) fn directory_modes<'s>(&self, snapshot: &'s Snapshot) -> &'s BTreeMap<Vec<u8>, u32> {
        snapshot.modes.get_or_init(|| self.look_up_modes(snapshot))
    }

    fn look_up_modes(&self, snapshot: &Snapshot) -> BTreeMap<Vec<u8>, u32> {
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

    pub(super) fn exact_trees<'f>(
        &self,
        files: impl Iterator<Item = (&'f Vec<u8>, &'f File)>,
        modes: &BTreeMap<Vec<u8>, u32>,
    ) -> io::Result<Vec<Tree>> {
        tree::build(files.map(|(path, file)| (&path[..], file.entry)), modes, self.id_length)
    }
}

/// Whether `record` would add nothing to `previous`. A restore marks where `undo` stands, and a message is worth keeping.
fn is_repeat(record: &Record, previous: &Record) -> bool {
    let (new, old) = (&record.story, &previous.story);
    let has_new_message =
        record.cause == Cause::Manual && !record.detail.is_empty() && record.detail != previous.detail;
    let is_same_call = record.cause == previous.cause && new.call == old.call && new.worth == old.worth;
    (&record.tree, &new.ignored, &new.head, &new.lost, &new.dropped)
        == (&previous.tree, &old.ignored, &old.head, &old.lost, &old.dropped)
        && (record.is_whole() || is_same_call)
        && ![record.cause, previous.cause].contains(&Cause::Restore)
        && !has_new_message
        && !old.was_harmless
}
