//! Where bare `undo` goes: to the newest loss or prompt, past routine.

use std::io;

use super::compare::{Change, Comparison, Kind, Newer};
use super::head::Fit;
use super::main_file;
use super::plan::{Plan, Since};
use super::record::{Cause, Record, Worth};
use super::tree::is_within;
use crate::policy::transient;
use crate::value::text;

/// How readily `undo` takes a checkpoint that would change something.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// At once.
    Stop,
    /// If no older loss lies between it and the prompt before it.
    BeforeItsPrompt,
    /// When there is nothing else.
    Last,
}

/// Whether a change brings back one of the files that `record` has the only copy of.
pub(super) fn regains(record: &Record) -> impl Fn(&Change) -> bool + use<> {
    let lost = record.lost_paths();
    move |change| change.entry().is_some() && lost.contains(&change.path)
}

fn claim(record: &Record, records: &[Record]) -> Option<Claim> {
    let is_observed =
        || records.iter().any(|other| other.cause == Cause::Step && other.story.call == record.story.call);
    match (record.cause, record.story.worth) {
        (Cause::Restore | Cause::Turn, _) => None,
        (Cause::Step, worth) => (worth == Worth::OnlyCopy).then_some(Claim::Stop),
        (_, Worth::OnlyCopy | Worth::Removal) => Some(Claim::Stop),
        (_, Worth::Log) => Some(Claim::Last),
        // Where no step follows a call, its checkpoint is all that there is of the work since the prompt.
        (_, Worth::Edit) if is_observed() => Some(Claim::Last),
        (_, Worth::Edit | Worth::Replacement) => Some(Claim::BeforeItsPrompt),
    }
}

impl Comparison<'_, '_> {
    /// What bare `undo` does, with the records that pass the test. It goes on from where earlier restores have got to.
    pub fn undo(
        &mut self,
        records: &[Record],
        newer: Newer,
        counts: impl Fn(&Record) -> bool,
    ) -> io::Result<Option<Plan>> {
        let (mut last_restore, mut before_prompt, mut last): (Option<&Record>, _, _) = (None, None, None);
        for record in records.iter().rev() {
            let reached = last_restore.and_then(|restore| restore.restored.as_ref());
            if reached.is_some_and(|reached| record.name > *reached) {
                continue;
            } else if record.restored.is_some() {
                last_restore = Some(record);
            }
            let Some(mut claim) = claim(record, records).filter(|_| counts(record)) else { continue };
            if record.is_whole() && record.cause != Cause::Command && before_prompt.is_some() {
                break;
            } else if (claim == Claim::Last && last.is_some())
                || (claim == Claim::BeforeItsPrompt && before_prompt.is_some())
            {
                continue;
            }
            let Some(plan) = self.plan_on_this_branch(records, record, newer)? else { continue };
            let restore = last_restore.filter(|_| reached == Some(&record.name));
            if restore.is_some_and(|restore| is_done(&plan, restore, records)) {
                continue;
            } else if record.is_whole() && is_routine(&plan, records) {
                claim = Claim::Last;
            }
            match claim {
                Claim::Stop => return Ok(Some(plan)),
                Claim::BeforeItsPrompt => before_prompt = Some(plan),
                Claim::Last => last = last.or(Some(Plan { is_last_resort: true, ..plan })),
            }
        }
        Ok(before_prompt.or(last))
    }

    /// `None` if it would bring nothing back.
    fn plan_on_this_branch(&mut self, records: &[Record], record: &Record, newer: Newer) -> io::Result<Option<Plan>> {
        let later = &records[records.partition_point(|other| other.name <= record.name)..];
        // If `HEAD` is still where such a call left it, going back is what is meant.
        let is_just_done = record.story.is_for_git
            && later.iter().all(|other| other.story.call == record.story.call && other.story.head == self.trail.now);
        let fit = if is_just_done { Fit::All } else { self.trail.fit(record.story.head.as_ref()) };
        if matches!(fit, Fit::None) && record.story.lost.is_empty() && record.story.dropped.is_empty() {
            return Ok(None);
        }
        let (mut plan, regains) = match self.plan(records, record, newer) {
            // Its objects are in a repository that can't be read now, which the caller has already said.
            Err(_) if record.commit.is_some() && self.store.refs().is_err() => return Ok(None),
            plan => (plan?, regains(record)),
        };
        let brings_back_ref = plan.things.iter().any(|thing| !thing.is_staged());
        if !matches!(fit, Fit::All) && !brings_back_ref {
            let may_replace = record.story.is_for_git;
            plan.keep(|change| fit.takes(change) || ((change.is_creation() || may_replace) && regains(change)));
            plan.things.clear();
        }
        if !record.is_whole() || record.story.was_harmless {
            // What has changed since the call did nothing, or since its file came back, isn't that call's doing.
            let is_settled =
                |path: &[u8]| record.story.was_harmless || later.iter().any(|other| other.has_restored(path));
            plan.keep(|change| change.is_creation() || !is_settled(&change.path));
        }
        let is_wanted = match record.cause {
            Cause::Step => plan.changes.iter().any(regains),
            _ => brings_back_ref || !plan.changes.is_empty(),
        };
        Ok(is_wanted.then_some(plan))
    }

    pub fn has_new_commits(&self, record: &Record) -> bool {
        self.trail.now != record.story.head
    }

    /// Whether a switch, reset or merge has come between `record` and now.
    pub fn is_of_another_branch(&self, record: &Record) -> bool {
        self.trail.has_left(record.story.head.as_ref())
    }
}

/// Whether `restore` has already done all that `plan` could. What it had to leave alone, or what a watcher has written
/// again since, would otherwise hold `undo` at this checkpoint for ever.
fn is_done(plan: &Plan, restore: &Record, records: &[Record]) -> bool {
    let since = Since::new(records, &restore.name);
    let is_blocked =
        |change: &Change| restore.skipped.iter().any(|skipped| is_within(&text::to_bytes(&skipped.path), &change.path));
    let is_new_damage = |change: &Change| match change.kind {
        // A database that is closed takes its journal in.
        Kind::Create(_) => main_file(&change.path).is_none(),
        _ => plan.record.is_whole() && since.is_changed_by_call(&change.path),
    };
    plan.things.iter().all(|thing| thing.is_staged())
        && plan.changes.iter().all(|change| is_blocked(change) || !is_new_damage(change))
}

fn is_routine(plan: &Plan, records: &[Record]) -> bool {
    let since = Since::new(records, &plan.record.name);
    let is_routine = |change: &Change| {
        since.has_only_grown(&change.path) || (change.is_creation() && transient::is_log(&change.path))
    };
    plan.things.is_empty() && plan.changes.iter().all(is_routine)
}
