//! Making a checkpoint: objects first, then the ref, then the record, so that a kill at any point loses nothing.

use std::io;

use super::locks::Lock;
use super::objects::{Id, Type};
use super::public::Public;
use super::record::{self, Cause, Record, Skipped};
use super::scan::{Depth, Pace, Scan};
use super::snapshot::Snapshot;
use super::tree::top;
use super::{Occasion, Store, Threat, Uncovered, Watch, refs};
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
        let _one_name_at_a_time = self.lock(Lock::Names)?;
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
        record.tree = self.objects().add(self.id_length, Type::Tree, b"")?.to_string();
        (record.paths, record.story.words) = (Some(Vec::new()), request.words.clone());
        self.add_record(&mut record)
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
