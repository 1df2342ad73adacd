//! Where `undo PATH` goes: to what was lost there, and after that through every other version, newest first.

use super::compare::{Change, Comparison, Newer};
use super::dropped::Thing;
use super::head::Fit;
use super::objects::Id;
use super::plan::Plan;
use super::record::{Cause, How, Record, Worth};
use super::tree::is_within;
use super::undo::regains;
use crate::value::text;

/// The records that have versions, newest first. A call's checkpoint is later than what its step last saw.
fn newest_first(records: &[Record]) -> Vec<&Record> {
    let mut order: Vec<&Record> = records.iter().filter(|record| record.cause != Cause::Restore).collect();
    for at in 1..order.len() {
        let (first, second) = (order[at - 1], order[at]);
        if (first.cause, second.cause) == (Cause::Command, Cause::Step) && first.story.call == second.story.call {
            order.swap(at - 1, at);
        }
    }
    order.reverse();
    order
}

/// Whether the record's call lost or removed something at or below `path`.
fn takes_from(record: &Record, path: &[u8]) -> bool {
    let (story, is_here) = (&record.story, |other: &String| is_within(&text::to_bytes(other), path));
    let is_named = |other: &String| is_here(other) || is_within(path, &text::to_bytes(other));
    let is_removal = record.cause == Cause::Command && story.worth >= Worth::Removal;
    let is_taken = story.lost.iter().any(is_here)
        || story.changes.iter().any(|change| change.how == How::Removed && is_here(&change.path))
        || (is_removal && record.paths.iter().flatten().any(is_named));
    is_taken && !story.was_harmless
}

fn after<'r>(restores: &'r [&'r Record], record: &Record) -> &'r [&'r Record] {
    &restores[restores.partition_point(|restore| restore.name <= record.name)..]
}

/// Removing a file that had been emptied mustn't hide what it held before.
fn has_content(plan: &Plan) -> bool {
    plan.changes
        .iter()
        .any(|change| !change.is_directory() && change.entry().is_some_and(|entry| !entry.id.is_empty_blob()))
}

impl Comparison<'_, '_> {
    pub fn undo_path(&mut self, records: &[Record], path: &[u8]) -> Option<Plan> {
        let restores: Vec<&Record> = records.iter().filter(|record| record.cause == Cause::Restore).collect();
        let is_undone = |record: &Record| {
            let has_reached = |restore: &Record| restore.restored.as_ref().is_some_and(|name| *name <= record.name);
            after(&restores, record).iter().any(|restore| has_reached(restore))
        };
        let order = newest_first(records);
        let mut losses = order.iter().filter(|record| takes_from(record, path) && !is_undone(record));
        let loss = losses.find_map(|record| {
            let mut plan = self.version(record, path, &restores)?;
            plan.keep(|change| !after(&restores, record).iter().any(|restore| restore.has_restored(&change.path)));
            has_content(&plan).then_some(plan)
        });
        let Some(mut plan) = loss else {
            return order.iter().find_map(|record| self.version(record, path, &restores));
        };
        // Earlier calls may have taken other files from the same folder.
        for record in losses {
            if let Some(mut earlier) = self.version(record, path, &restores) {
                let regains = regains(record);
                earlier.keep(|change| change.is_creation() && regains(change));
                plan.add(earlier.changes);
            }
        }
        Some(plan)
    }

    /// What `record` has at `path`, unless a later `undo PATH` has already moved past that. A checkpoint that has lost
    /// its objects has nothing, so that it doesn't hide the others.
    fn version(&mut self, record: &Record, path: &[u8], restores: &[&Record]) -> Option<Plan> {
        let mut plan = self.plan_paths(record, &[path.to_vec()], Newer::Stay).ok().filter(|plan| !plan.is_empty())?;
        let mut is_passed = |change: &Change| {
            let later = after(restores, record).iter().filter(|restore| restore.has_restored(&change.path));
            let mut replaced =
                later.filter_map(|restore| self.reader.find(Id::parse(&restore.tree).ok()?, &change.path).ok()?);
            !change.is_creation() && replaced.any(|version| Some(version) == change.entry())
        };
        plan.keep(|change| !is_passed(change));
        let (fit, regains) = (self.trail.fit(record.story.head.as_ref()), regains(record));
        // A file may be asked for from another branch, but not a folder's worth.
        let is_asked_for = |change: &Change| change.path == path && !change.is_directory();
        plan.keep(|change| change.entry().is_some() && (fit.takes(change) || regains(change) || is_asked_for(change)));
        if plan.is_empty() {
            return None;
        } else if !matches!(fit, Fit::None) {
            let is_staged_here = |thing: &Thing| matches!(thing, Thing::Staged { path: file, .. } if is_within(&text::to_bytes(file), path));
            plan.things = self.store.missing(&record.story.dropped).unwrap_or_default();
            plan.things.retain(is_staged_here);
        }
        Some(plan)
    }
}
