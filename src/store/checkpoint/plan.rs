//! What restoring one checkpoint comes to, once all that would make things worse is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::compare::{Change, Comparison, Kind, Newer};
use super::dropped::Thing;
use super::objects::Id;
use super::record::{Cause, How, Observed, Record};
use super::{below, listing, main_file, tree};
use crate::policy::transient;
use crate::system::case;
use crate::system::os::Seen;
use crate::value::text;

#[derive(Clone)]
pub struct Plan {
    pub record: Record,
    /// Parents before their children.
    pub changes: Vec<Change>,
    /// What is made again in the repository.
    pub things: Vec<Thing>,
    pub left: Vec<Left>,
    /// The paths that were asked for. `None` for all of the checkpoint, which `undo` then moves past.
    pub paths: Option<Vec<Vec<u8>>>,
    /// Whether `undo` has only come to it for want of a loss.
    pub is_last_resort: bool,
}

/// A file that differs from the checkpoint and stays as it is, unless it is asked for by its path.
#[derive(Clone)]
pub struct Left {
    pub path: Vec<u8>,
    pub why: &'static str,
}

const IGNORED: &str = "git ignores it, and it may have moved on";
const LIVE: &str = "a running program seems to write it";
const WORKED_ON: &str = "it has been changed again since";

impl Plan {
    fn empty(record: &Record) -> Self {
        Self {
            record: record.clone(),
            changes: Vec::new(),
            things: Vec::new(),
            left: Vec::new(),
            paths: None,
            is_last_resort: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.things.is_empty()
    }

    /// Keeps the changes that pass the test, and the directories that they need. A journal follows its database.
    pub fn keep(&mut self, mut is_wanted: impl FnMut(&Change) -> bool) {
        let mut wanted: BTreeMap<&[u8], bool> =
            self.changes.iter().map(|change| (&change.path[..], is_wanted(change))).collect();
        for change in &self.changes {
            if let Some(&as_database) = main_file(&change.path).and_then(|main| wanted.get(main)) {
                wanted.insert(&change.path, as_database);
            }
        }
        let wanted = wanted.into_iter().filter(|(_, is_wanted)| *is_wanted);
        let needed: BTreeSet<Vec<u8>> =
            wanted.flat_map(|(path, _)| tree::ancestors(path)).map(<[u8]>::to_vec).collect();
        self.changes.retain(|change| needed.contains(&change.path));
    }

    /// Adds the changes for the paths that it has none for yet.
    pub fn add(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
        self.put_in_order();
    }

    /// Keeps the first change for each path, and none below a file. Parents then come before their children, and
    /// deletions last.
    fn put_in_order(&mut self) {
        let mut is_directory_at: BTreeMap<Vec<u8>, bool> = BTreeMap::new();
        self.changes.retain(|change| {
            let is_below_file =
                tree::ancestors(&change.path).skip(1).any(|above| is_directory_at.get(above) == Some(&false));
            if is_below_file || is_directory_at.contains_key(&change.path) {
                return false;
            }
            is_directory_at.insert(change.path.clone(), change.is_directory());
            true
        });
        let key = |change: &Change| [&change.path[..], if change.is_directory() { b"/" } else { b"" }].concat();
        self.changes.sort_by_cached_key(|change| (change.kind == Kind::Delete, key(change)));
    }

    /// Adds a plan for other paths of the same checkpoint.
    pub fn join(&mut self, other: Self) {
        self.add(other.changes);
        self.things.extend(other.things);
        self.paths.get_or_insert_default().extend(other.paths.into_iter().flatten());
    }

    fn leave(&mut self, why: &'static str, is_left: impl Fn(&Change) -> bool) {
        let left: BTreeSet<Vec<u8>> =
            self.changes.iter().filter(|change| is_left(change)).map(|change| change.path.clone()).collect();
        self.changes.retain(|change| !tree::ancestors(&change.path).any(|above| left.contains(above)));
        self.left.extend(left.into_iter().map(|path| Left { path, why }));
    }
}

/// What the steps after a checkpoint have seen of each file.
pub struct Since<'r> {
    seen: BTreeMap<Vec<u8>, Vec<(&'r Record, &'r Observed)>>,
    earlier: &'r [Record],
}

impl<'r> Since<'r> {
    pub fn new(records: &'r [Record], name: &str) -> Self {
        let mut seen: BTreeMap<Vec<u8>, Vec<_>> = BTreeMap::new();
        let (earlier, later) = records.split_at(records.partition_point(|record| *record.name <= *name));
        for record in later {
            for change in &record.story.changes {
                seen.entry(text::to_bytes(&change.path).into_owned()).or_default().push((record, change));
            }
        }
        Self { seen, earlier }
    }

    fn of(&self, path: &[u8]) -> &[(&'r Record, &'r Observed)] {
        self.seen.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether an untracked file keeps changing although no call names it. Two calls may each rewrite it on
    /// purpose, so it takes three changes. Two are enough if one came while no call ran, or if the file only grew.
    fn is_live(&self, path: &[u8]) -> bool {
        let seen = self.of(path);
        let is_unasked = |change: &Observed| {
            !change.is_tracked && !change.is_named && matches!(change.how, How::Edited | How::Appended | How::Made)
        };
        let is_between_calls = |(record, _): &(&Record, _)| record.story.call.is_empty();
        let has_changed_during_call = || {
            let mut changes = self
                .earlier
                .iter()
                .filter(|record| !record.story.call.is_empty())
                .flat_map(|record| &record.story.changes);
            changes.rfind(|change| *text::to_bytes(&change.path) == *path).is_some_and(is_unasked)
        };
        let least = match seen {
            // Its last change during a call, before the checkpoint, is the other one.
            [only] if is_between_calls(only) && has_changed_during_call() => 1,
            _ if seen.iter().any(is_between_calls) || self.has_only_grown(path) => 2,
            _ => 3,
        };
        seen.len() >= least && seen.iter().all(|(_, change)| is_unasked(change))
    }

    /// Whether nothing has happened to an untracked file but that something was added to its end.
    pub fn has_only_grown(&self, path: &[u8]) -> bool {
        let seen = self.of(path);
        !seen.is_empty()
            && seen.iter().all(|(_, change)| change.how == How::Appended && !change.is_tracked && !change.is_named)
    }

    pub fn is_changed_by_call(&self, path: &[u8]) -> bool {
        self.of(path).iter().any(|(record, _)| !record.story.call.is_empty())
    }
}

impl Comparison<'_, '_> {
    /// Restoring all of `record`, which is one of `records`.
    pub fn plan(&mut self, records: &[Record], record: &Record, newer: Newer) -> io::Result<Plan> {
        let mut plan = Plan {
            changes: self.changes(&record.tree, b"")?,
            things: self.store.missing(&record.story.dropped)?,
            ..Plan::empty(record)
        };
        if newer == Newer::Go && record.cause != Cause::Step {
            let made_since = self.made_since(record, &plan.changes)?;
            plan.changes.extend(made_since);
        }
        if let Some(ignored) = &record.story.ignored {
            let own: BTreeSet<Vec<u8>> = plan.changes.iter().map(|change| change.path.clone()).collect();
            plan.add(self.changes(ignored, b"")?);
            plan.leave(IGNORED, |change| !change.is_creation() && !own.contains(&change.path));
        }
        let since = Since::new(records, &record.name);
        if matches!(record.cause, Cause::Prompt | Cause::Manual | Cause::Step) {
            self.leave_what_moved_on(&mut plan, &since);
        }
        // A journal that was lost alone still fits its database until that changes.
        let journals = record
            .lost_paths()
            .into_iter()
            .filter(|path| main_file(path).is_some_and(|main| since.of(main).is_empty()));
        self.make_safe(&mut plan, journals.collect())?;
        Ok(plan)
    }

    /// Restoring what `record` has at or below `paths`.
    pub fn plan_paths(&mut self, record: &Record, paths: &[Vec<u8>], newer: Newer) -> io::Result<Plan> {
        let mut plan = Plan { paths: Some(paths.to_vec()), ..Plan::empty(record) };
        let journals = paths.iter().flat_map(|path| super::databases::journal_paths(path));
        for path in paths.iter().cloned().chain(journals) {
            for tree in record.trees() {
                let changes = self.changes(tree, &path)?;
                plan.changes.extend(changes);
            }
        }
        if newer == Newer::Go {
            let made_since = self.made_since(record, &plan.changes)?;
            plan.changes.extend(
                made_since.into_iter().filter(|change| paths.iter().any(|path| tree::is_within(&change.path, path))),
            );
        }
        plan.put_in_order();
        self.make_safe(&mut plan, paths.to_vec())?;
        Ok(plan)
    }

    fn leave_what_moved_on(&self, plan: &mut Plan, since: &Since<'_>) {
        let store = self.store;
        let lost = plan.record.lost_paths();
        let is_kept_up =
            |change: &Change| !change.is_creation() && !change.is_directory() && !lost.contains(&change.path);
        let is_log = |path: &[u8]| {
            transient::is_log(path)
                && store.repo.iter().all(|(repo, _)| repo.tracks(&store.absolute(path)) == Some(false))
        };
        plan.leave(LIVE, |change| {
            is_kept_up(change)
                && (is_log(&change.path) || since.is_live(&change.path) || store.is_database_in_use(&change.path))
        });
        if plan.record.cause == Cause::Step {
            plan.leave(WORKED_ON, |change| is_kept_up(change) && !since.of(&change.path).is_empty());
        }
    }

    /// `named` is what is meant in particular, besides the record's own paths.
    fn make_safe(&mut self, plan: &mut Plan, mut named: Vec<Vec<u8>>) -> io::Result<()> {
        let (store, record) = (self.store, &plan.record);
        named.extend(record.paths.iter().flatten().map(|path| text::to_bytes(path).into_owned()));
        let trees: Vec<Id> = record.trees().flat_map(Id::parse).collect();
        let is_saved = |path: &[u8]| trees.iter().any(|tree| matches!(self.reader.find(*tree, path), Ok(Some(_))));
        store.pair_journals(&mut plan.changes, |path| named.iter().any(|named| named == path), is_saved);
        if store.is_outside() {
            // Old refs and an old index would undo whatever has been committed there since.
            plan.changes.retain(|change| {
                let is_git = |above: &&[u8]| case::is_guarded_by(tree::name(above), ".git");
                let is_meant = |git: &[u8]| named.iter().any(|named| tree::is_within(named, git) && named != git);
                tree::ancestors(&change.path)
                    .find(is_git)
                    .is_none_or(|git| is_meant(git) || !below(&store.top, git).exists())
            });
        }
        if record.is_only_ref { self.keep_to_what_git_knows(&mut plan.changes) } else { Ok(()) }
    }

    /// A commit has a filtered file in git's form, and of a mode only whether it is executable.
    fn keep_to_what_git_knows(&self, changes: &mut Vec<Change>) -> io::Result<()> {
        let Some((_, git)) = self.store.repo.as_ref().filter(|_| !changes.is_empty()) else { return Ok(()) };
        let mut filtered = listing::are_filtered(git, changes.iter().map(|change| &change.path[..]))?.into_iter();
        changes.retain(|change| {
            (filtered.next() != Some(true) || change.is_directory()) && !matches!(change.kind, Kind::SetMode(_))
        });
        for change in changes {
            if let (Kind::Replace(entry), Ok(present)) =
                (&mut change.kind, Seen::at(&below(&self.store.top, &change.path)))
                && tree::git_mode(present.mode) == entry.mode
            {
                entry.mode = present.mode;
            }
        }
        Ok(())
    }
}
