//! One step: what has changed in the work tree, which call did it, and whether that was a loss.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use super::head::Trail;
use super::manifest::{Manifest, Row};
use super::objects::{Id, Type};
use super::reader::Reader;
use super::record::{Cause, How, LISTED, Observed, Record, Worth};
use super::snapshot::{Snapshot, Standing, Storage};
use super::{Occasion, Store, below, databases, tree};
use crate::policy::build_output::names_database;
use crate::policy::config::MEGABYTE;
use crate::store::inbox::{Job, Notice};
use crate::system::AbsPath;
use crate::system::os::Seen;
use crate::value::text;

/// From the root, in order.
type Paths<'m> = Vec<&'m [u8]>;

/// A file that isn't as it was.
pub struct Altered<'m> {
    pub path: &'m [u8],
    pub before: Option<Row>,
    pub after: Option<Row>,
}

pub struct Step<'s, 'a> {
    pub store: &'s Store<'a>,
    pub manifest: &'s Manifest,
    pub snapshot: &'s Snapshot,
    pub trail: &'s Trail<'s, 'a>,
    pub jobs: &'s [Job],
}

impl Step<'_, '_> {
    pub fn record(&self, altered: &[Altered<'_>], occasion: Occasion) -> io::Result<()> {
        let (store, mut reader) = (self.store, Reader::new(self.store));
        let details: Vec<&str> = self.jobs.iter().map(|job| job.detail.as_str()).collect();
        let mut record = store.new_record(Cause::Step, details.join("; "));
        if let Some(job) = self.jobs.last() {
            (record.story.session, record.story.call) = (job.session.clone(), job.call.clone());
        }
        let has_left = self.trail.has_left(self.manifest.header.head.as_ref());
        let mut unheld = self.unheld(altered)?;
        unheld.retain(|change| self.keep_privately(change, &mut reader));
        let lost = self.losses(&unheld, altered, has_left)?;
        let (unforeseen, news) = self.compare_with_checkpoints(lost, has_left, &mut reader)?;

        // What git holds of another branch is git's to bring back.
        let kept: Vec<&Altered<'_>> = if has_left { unheld } else { altered.iter().collect() };
        let entries = kept.iter().filter_map(|change| Some((change.path, change.before?.entry)));
        let modes = self.manifest.header.modes.iter().map(|(path, mode)| (text::to_bytes(path).into_owned(), *mode));
        let trees = tree::build(entries.clone(), &modes.collect(), store.id_length)?;
        record.added_bytes = store.store_trees(trees.iter())?;
        (record.tree, record.paths) = (tree::top(&trees)?.to_string(), Some(Vec::new()));

        let mut changes: Vec<Observed> = altered.iter().map(|change| self.observed(change, altered.len())).collect();
        changes.sort_by_key(|change| change.how);
        record.story.more_changes = changes.len().saturating_sub(LISTED);
        changes.truncate(LISTED);
        record.story.changes = changes;
        record.story.worth = if unforeseen.is_empty() { Worth::Edit } else { Worth::OnlyCopy };
        record.story.lost = unforeseen.iter().map(|path| text::from_bytes(path).into_owned()).collect();
        store.add_record(&mut record)?;
        if let Some(home) = self.jobs.iter().find_map(|job| AbsPath::parse(job.home.as_ref()?)) {
            // Without the note, `undo PATH` still finds it.
            let _ = store.other(home).note_elsewhere(&store.root, &record.name);
        }
        let only_copies = entries.filter(|(path, _)| unforeseen.binary_search(path).is_ok());
        store.sync(&record, only_copies.map(|(_, entry)| entry.id).collect(), &trees)?;

        if !news.is_empty() && (!self.jobs.is_empty() || occasion == Occasion::DuringTurn) {
            let lost = news.iter().map(|path| store.absolute(path)).collect();
            store.inbox().post(&record.story.session, &Notice::of_files(&record.detail, lost))?;
        }
        Ok(())
    }

    fn is_named(&self, path: &[u8]) -> bool {
        self.jobs.iter().any(|job| job.names(&text::from_bytes(tree::name(path))))
    }

    fn observed(&self, change: &Altered<'_>, changes: usize) -> Observed {
        let how = match (change.before, change.after) {
            (None, _) => How::Made,
            (_, None) => How::Removed,
            (_, Some(after)) if after.size == 0 => How::Emptied,
            (Some(before), Some(after)) if changes <= LISTED && self.has_grown(change.path, &before, &after) => {
                How::Appended
            }
            _ => How::Edited,
        };
        Observed {
            path: text::from_bytes(change.path).into_owned(),
            how,
            is_named: self.is_named(change.path),
            is_tracked: change.after.or(change.before).is_some_and(|row| row.standing.is_tracked()),
        }
    }

    /// Whether the file still begins with all that it held.
    fn has_grown(&self, path: &[u8], before: &Row, after: &Row) -> bool {
        const READ_BYTES: u64 = 10 * MEGABYTE;
        let on_disk = below(&self.store.top, path);
        let start = || {
            let (_, content) = Seen::at(&on_disk)?.open(&on_disk)?;
            Id::of(self.store.id_length, Type::Blob, before.size, content.take(before.size), &mut io::sink())
        };
        before.size < after.size && before.size <= READ_BYTES && start().is_ok_and(|id| id == before.entry.id)
    }

    /// The changes whose earlier content neither `HEAD`, then or now, nor the index or the stash has at that path.
    fn unheld<'c, 'm>(&self, altered: &'c [Altered<'m>]) -> io::Result<Vec<&'c Altered<'m>>> {
        // git has such a file in another form, or in another repository.
        let is_held_otherwise = |row: Row| row.standing == Standing::Clean && row.storage != Storage::Index;
        let is_held =
            |path: &[u8], row: Row| is_held_otherwise(row) || self.snapshot.staged.get(path) == Some(&row.entry.id);
        let mut unheld: Vec<&Altered<'_>> =
            altered.iter().filter(|change| change.before.is_some_and(|row| !is_held(change.path, row))).collect();
        self.drop_held_by(&Vec::from_iter(self.old_commit()), &mut unheld)?;
        // A stash's third parent has the untracked files.
        self.drop_held_by(&["HEAD", "refs/stash", "refs/stash^3"], &mut unheld)?;
        Ok(unheld)
    }

    fn drop_held_by(&self, revisions: &[&str], changes: &mut Vec<&Altered<'_>>) -> io::Result<()> {
        let found = self.look_up(revisions, changes)?;
        let mut found = found.chunks(revisions.len().max(1));
        changes.retain(|change| !found.next().is_some_and(|ids| ids.contains(&change.before.map(|row| row.entry.id))));
        Ok(())
    }

    fn old_commit(&self) -> Option<&str> {
        self.manifest.header.head.as_ref()?.commit.as_deref()
    }

    /// What each of `revisions` has at the path of each change.
    fn look_up(&self, revisions: &[&str], changes: &[&Altered<'_>]) -> io::Result<Vec<Option<Id>>> {
        let mut questions = Vec::new();
        for change in changes {
            // git reads one question a line. For a path with a line break it is asked about `.git`, which no tree has.
            let path = if change.path.contains(&b'\n') { b".git" } else { change.path };
            revisions.iter().for_each(|revision| questions.extend([revision.as_bytes(), b":", path, b"\n"].concat()));
        }
        let Some((_, git)) = self.store.repo.as_ref().filter(|_| !questions.is_empty()) else { return Ok(Vec::new()) };
        let answers = git.run(&["cat-file", "--batch-check=%(objectname)"], questions)?;
        Ok(text::from_bytes(&answers).lines().map(|answer| Id::parse(answer).ok()).collect())
    }

    /// Whether the private store has the earlier content, or could get it. git will drop what was only staged.
    fn keep_privately(&self, change: &Altered<'_>, reader: &mut Reader<'_, '_>) -> bool {
        let Some(id) = change.before.map(|row| row.entry.id) else { return false };
        self.store.objects().has(id)
            || reader.bytes(id, Type::Blob).and_then(|bytes| self.store.add_blob(&bytes)).is_ok()
    }

    /// Whether a call has left at most half of a file that it didn't name, or of a database.
    fn is_gutted(&self, change: &Altered<'_>) -> bool {
        change.before.zip(change.after).is_some_and(|(before, after)| after.size <= before.size / 2)
            && !self.jobs.is_empty()
            && (names_database(change.path) || !self.is_named(change.path))
    }

    /// Whether it is a journal that its database, which is still there, has no more need of.
    fn is_spent_journal(&self, path: &[u8], altered: &[Altered<'_>]) -> bool {
        let has_changed = |main: &[u8]| altered.binary_search_by_key(&main, |change| change.path).is_ok();
        databases::main_file(path).is_some_and(|main| {
            self.snapshot.files.contains_key(main) && (has_changed(main) || !databases::holds_rows(path))
        })
    }

    /// Those of `unheld` that are gone, empty, gutted, or set back to what git has by a call that didn't name them.
    fn losses<'m>(&self, unheld: &[&Altered<'m>], altered: &[Altered<'_>], has_left: bool) -> io::Result<Paths<'m>> {
        let is_clean = |change: &&Altered<'_>| change.after.is_some_and(|row| row.standing == Standing::Clean);
        let cleaned: Vec<&Altered<'_>> = unheld.iter().copied().filter(is_clean).collect();
        let committed = self.look_up(&Vec::from_iter(self.old_commit()), &cleaned)?;
        let committed: BTreeMap<&[u8], Option<Id>> = cleaned.iter().map(|change| change.path).zip(committed).collect();
        let is_lost = |change: &Altered<'_>| match change.after {
            _ if change.before.is_some_and(|row| row.size == 0) => false,
            _ if self.is_spent_journal(change.path, altered) => false,
            None => true,
            Some(after) if after.size == 0 || self.is_gutted(change) => true,
            Some(after) => committed
                .get(change.path)
                .is_some_and(|id| (has_left || *id == Some(after.entry.id)) && !self.is_named(change.path)),
        };
        let mut lost: Vec<&Altered<'_>> = unheld.iter().copied().filter(|change| is_lost(change)).collect();
        if !lost.is_empty() {
            let present: HashSet<Id> = self.snapshot.files.values().map(|file| file.entry.id).collect();
            lost.retain(|change| change.before.is_some_and(|row| !present.contains(&row.entry.id)));
        }
        // The call may have committed them on a branch that it has left again.
        if let Some((_, git)) = self.store.repo.as_ref().filter(|_| !lost.is_empty()) {
            let newest = git.text(&[
                "for-each-ref",
                "--sort=-committerdate",
                "--count=3",
                "--format=%(objectname)",
                "refs/heads/",
            ])?;
            self.drop_held_by(&newest.lines().collect::<Vec<_>>(), &mut lost)?;
        }
        Ok(lost.into_iter().map(|change| change.path).collect())
    }

    /// The checkpoints that were saved for what has happened since the last look, newest first.
    fn checkpoints(&self) -> Vec<Record> {
        /// While the user thinks about an ask, other calls may add this many records.
        const RECENT: usize = 32;
        let names = self.store.record_names();
        let recent = names.iter().rev().take(RECENT).filter_map(|name| self.store.read_record(name).ok());
        let is_for_this = |record: &Record| {
            record.name > self.manifest.header.mark || self.jobs.iter().any(|job| job.call == record.story.call)
        };
        recent.filter(|record| matches!(record.cause, Cause::Command | Cause::Restore)).filter(is_for_this).collect()
    }

    /// Of the `lost` paths, those that no such checkpoint has, and those that nobody has been told of.
    fn compare_with_checkpoints<'m>(
        &self,
        mut lost: Paths<'m>,
        has_left: bool,
        reader: &mut Reader<'_, '_>,
    ) -> io::Result<(Paths<'m>, Paths<'m>)> {
        let mut news = lost.clone();
        if lost.is_empty() {
            return Ok((lost, news));
        }
        for mut record in self.checkpoints() {
            let tree = Id::parse(&record.tree)?;
            let (saved, rest): (Vec<&[u8]>, _) =
                lost.iter().partition(|path| matches!(reader.find(tree, path), Ok(Some(_))));
            let told = record.lost_paths();
            let is_restore = record.cause == Cause::Restore;
            news.retain(|path| !(told.contains(*path) || (is_restore && saved.binary_search(path).is_ok())));
            // `undo` won't use that checkpoint on another branch.
            if has_left && record.story.dropped.is_empty() && !is_restore {
                continue;
            }
            let untold: Vec<_> = saved.iter().filter(|path| !told.contains(**path) && !is_restore).collect();
            if !untold.is_empty() {
                record.story.lost.extend(untold.into_iter().map(|path| text::from_bytes(path).into_owned()));
                record.story.worth = Worth::OnlyCopy;
                self.store.write_record(&record)?;
            }
            lost = rest;
        }
        Ok((lost, news))
    }
}
