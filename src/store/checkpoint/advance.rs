//! Bringing the timeline up to now: the work tree is compared with the manifest, and a difference becomes a step.
//!
//! The record is written before the manifest moves on and the calls are struck off, so a kill only repeats a step.

use std::cmp::Ordering;
use std::io;

use super::head::Trail;
use super::locks::Lock;
use super::manifest::{Header, Manifest, Row, Rows};
use super::record::Why;
use super::scan::{Pace, Scan};
use super::snapshot::Snapshot;
use super::step::{Altered, Step};
use super::{Store, Watch, below, tree};
use crate::policy::transient;
use crate::store::inbox::Job;
use crate::system::os::Seen;
use crate::value::text;

/// When the work tree is looked at, which decides who hears of a loss that no reported call explains.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The agent is at work, so the session is told.
    DuringTurn,
    /// It may well be the user's own doing.
    BetweenTurns,
}

impl<'a> Store<'a> {
    /// Records a step for the calls that have been reported, unless another process already has.
    pub fn step_for_calls(&self, watch: &Watch<'_>) -> io::Result<()> {
        let _keeps_prune_away = self.lock_shared()?;
        let _one_step_at_a_time = self.lock_in_time(Lock::Steps, watch)?;
        if self.inbox().jobs(&self.root).is_empty() {
            return Ok(());
        }
        let looked = self.look_and_step(Pace::Quick, Occasion::BetweenTurns, watch);
        self.tally(looked?.snapshot.added_room)
    }

    /// Brings the timeline up to now, if it has begun.
    pub fn catch_up(&self, occasion: Occasion, watch: &Watch<'_>) -> io::Result<()> {
        if !self.is_followed() {
            return Ok(());
        }
        let _keeps_prune_away = self.lock_shared()?;
        self.tally(self.observe(Pace::Quick, occasion, watch)?.snapshot.added_room)
    }

    fn is_followed(&self) -> bool {
        self.config.checkpoints.enabled
            && self.is_work_tree()
            && (self.manifest_file().exists() || !self.inbox().jobs(&self.root).is_empty())
    }

    /// Reads the work tree, and records a step if it has changed.
    pub(super) fn observe<'s>(
        &'s self,
        pace: Pace,
        occasion: Occasion,
        watch: &'s Watch<'s>,
    ) -> io::Result<Scan<'s, 'a>> {
        let _one_step_at_a_time = self.lock_in_time(Lock::Steps, watch)?;
        self.look_and_step(pace, occasion, watch)
    }

    /// Takes the work tree as it is now for the last one seen, so that a restore doesn't count as a call's doing.
    pub(super) fn pass_over_changes(&self, watch: &Watch<'_>) -> io::Result<()> {
        if !self.is_followed() {
            return Ok(());
        }
        let _one_step_at_a_time = self.lock_in_time(Lock::Steps, watch)?;
        let (snapshot, manifest) = (Scan::of_work_tree(self, Pace::Quick, watch)?.snapshot, self.manifest());
        let (_, rows) = self.differences(manifest.as_ref(), &snapshot, Pace::Quick);
        self.move_on(manifest.as_ref(), rows, &snapshot, &Trail::new(self))
    }

    fn look_and_step<'s>(&'s self, pace: Pace, occasion: Occasion, watch: &'s Watch<'s>) -> io::Result<Scan<'s, 'a>> {
        let jobs = self.inbox().jobs(&self.root);
        let stepped = Scan::of_work_tree(self, pace, watch).and_then(|scan| {
            let (manifest, trail) = (self.manifest(), Trail::new(self));
            let (altered, rows) = self.differences(manifest.as_ref(), &scan.snapshot, pace);
            if let Some(manifest) = manifest.as_ref().filter(|_| !altered.is_empty()) {
                let step = Step { store: self, manifest, snapshot: &scan.snapshot, trail: &trail, jobs: &jobs };
                step.record(&altered, occasion)?;
            }
            self.move_on(manifest.as_ref(), rows, &scan.snapshot, &trail).map(|()| scan)
        });
        // Only lack of time is worth another try. Otherwise every call would wait for a step that can't be made.
        if !stepped.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::TimedOut) {
            jobs.iter().for_each(Job::strike_off);
        }
        stepped
    }

    /// What has changed, and the rows of the next manifest.
    fn differences<'m>(
        &self,
        manifest: Option<&'m Manifest>,
        snapshot: &'m Snapshot,
        pace: Pace,
    ) -> (Vec<Altered<'m>>, Rows) {
        let (mut altered, mut rows) = (Vec::new(), Rows::like(manifest));
        let mut old = manifest.into_iter().flat_map(Manifest::rows).peekable();
        let mut new = snapshot.files.iter().map(|(path, file)| (&path[..], Row::of(file))).peekable();
        loop {
            let order = match (old.peek(), new.peek()) {
                (Some((old, _)), Some((new, _))) => old.cmp(new),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (before, after) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
            let Some((path, _)) = before.or(after) else { break };
            let (before, mut after) = (before.map(|(_, row)| row), after.map(|(_, row)| row));
            if after.is_none() && self.has_file_at(path) {
                // It wasn't read this time. Its last version is better than none.
                let why = snapshot.skipped.iter().find(|skipped| *text::to_bytes(&skipped.path) == *path);
                match why.map(|skipped| skipped.why) {
                    Some(Why::Secret) => continue,
                    Some(Why::Busy) => after = before,
                    _ if pace == Pace::Quick => after = before,
                    _ => continue,
                }
            }
            if let Some(row) = &after {
                rows.push(path, row);
            }
            let is_log = || before.or(after).is_some_and(|row| !row.standing.is_tracked()) && transient::is_log(path);
            if before.map(|row| row.entry.id) != after.map(|row| row.entry.id) && !is_log() {
                altered.push(Altered { path, before, after });
            }
        }
        (altered, rows)
    }

    /// Whether a file or link is at `path`, and not beyond a link.
    fn has_file_at(&self, path: &[u8]) -> bool {
        let is = |path: &[u8], kind| Seen::at(&below(&self.top, path)).is_ok_and(|seen| seen.is(kind));
        (is(path, tree::FILE) || is(path, tree::SYMLINK))
            && tree::ancestors(path).skip(1).all(|above| above.is_empty() || is(above, tree::DIRECTORY))
    }

    fn move_on(
        &self,
        old: Option<&Manifest>,
        rows: Rows,
        snapshot: &Snapshot,
        trail: &Trail<'_, '_>,
    ) -> io::Result<()> {
        let odd = self.directory_modes(snapshot).iter().filter(|(_, mode)| **mode != tree::USUAL_DIRECTORY);
        let bytes = rows.with_header(&Header {
            id_length: self.id_length,
            head: trail.now.clone(),
            mark: self.record_names().pop().unwrap_or_default(),
            modes: odd.map(|(path, mode)| (text::from_bytes(path).into_owned(), *mode)).collect(),
        })?;
        if old.is_some_and(|old| old.bytes == bytes) { Ok(()) } else { self.write_file(&self.manifest_file(), &bytes) }
    }
}
