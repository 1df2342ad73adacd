//! Noting what the agent makes outside the project, and which files there the user lets it write to. Before a call the
//! paths that it may reach are put down; after it, those that it did make or change count. Whatever fails here only
//! means that the user is asked.

use std::time::{Duration, SystemTime};

use super::steps;
use crate::guard::{self, Guard, Report};
use crate::hosts::ToolCall;
use crate::policy::place::Place;
use crate::policy::rules;
use crate::store::memory::{Memory, UnderWay};
use crate::system::{AbsPath, FileSystem};

/// A file's times come from a clock that may lag by this much.
const TICK: Duration = Duration::from_millis(11);
/// Of one call, and the calls that haven't been reported as done.
const MOST_NOTED: usize = 64;

/// A moment that parts the files changed before it from those changed after this has returned.
fn moment() -> SystemTime {
    let now = SystemTime::now();
    std::thread::sleep(TICK);
    now
}

/// For a call that may run. One that stays in the project and in temporary folders doesn't open the memory.
pub fn before_call(guard: &Guard<'_>, call: &ToolCall, report: &Report) {
    let (context, places) = (guard.context, &guard.places);
    let is_outside = |path: &AbsPath| matches!(places.of(path), Place::Outside | Place::HomeChild | Place::TopLevel);
    let is_device =
        |path: &AbsPath| path.ancestors().any(|above| places.disk.platform().made_up.contains(&above.as_str()));
    let is_new_repository = |path: &AbsPath| path.name() == ".git" && places.of(path) == Place::Project;
    let is_of_note = |path: &&AbsPath| !is_device(path) && (is_outside(path) || is_new_repository(path));
    let here = Some(&context.cwd).filter(|cwd| !cwd.is_within(&context.project) && guard::may_change_files(call));
    let reached: Vec<&AbsPath> = report.reached.iter().chain(report.changed()).chain(here).filter(is_of_note).collect();
    if reached.is_empty() || context.session.is_empty() || context.session == super::TRIAL_SESSION {
        return;
    }
    let policy = guard.policy();
    let first_missing =
        |path: &&AbsPath| path.ancestors().take_while(|above| places.disk.metadata(above).is_none()).last();
    let asked = report.findings.iter().filter(|finding| finding.rule == rules::OVERWRITE_OUTSIDE.id);
    let mut under_way = UnderWay {
        call: steps::key(context, call),
        start: SystemTime::now(),
        missing: texts(reached.iter().filter_map(first_missing)),
        asked: texts(asked.filter_map(|finding| finding.origin.path.clone())),
        is_in_own: reached.iter().any(|path| policy.session.has_made(path)),
    };
    // Moved to another disk, the user's file is born anew there.
    if report.moved().any(|path| places.disk.metadata(path).is_some() && !policy.is_own(path)) {
        (under_way.missing, under_way.is_in_own) = (Vec::new(), false);
    }
    if under_way.is_in_own || !under_way.missing.is_empty() || !under_way.asked.is_empty() {
        under_way.start = moment();
        let _ = Memory::update(&context.folders, &context.session, |memory| {
            memory.under_way.retain(|earlier| earlier.call != under_way.call);
            memory.under_way.insert(0, under_way);
            memory.under_way.truncate(MOST_NOTED);
        });
    }
}

pub fn after_call(guard: &Guard<'_>, call: &ToolCall) {
    let (context, key) = (guard.context, steps::key(guard.context, call));
    if Memory::of(&context.folders, &context.session).under_way.iter().all(|noted| noted.call != key) {
        return;
    }
    let end = moment();
    let _ = Memory::update(&context.folders, &context.session, |memory| {
        let Some(position) = memory.under_way.iter().position(|noted| noted.call == key) else { return };
        let UnderWay { start, mut missing, mut asked, is_in_own, .. } = memory.under_way.remove(position);
        let times = |path: &String| context.disk().times(&AbsPath::parse(path)?);
        missing.retain(|path| times(path).is_some_and(|times| times.changed >= start));
        // Some hosts also report a call that the user has refused.
        asked.retain(|path| times(path).is_some_and(|times| times.changed >= start) && !memory.approved.contains(path));
        if is_in_own || !missing.is_empty() {
            memory.at_work.push((start, end));
        }
        memory.made.retain(|path| times(path).is_some() && !missing.contains(path));
        memory.made.extend(missing);
        memory.approved.extend(asked);
    });
}

fn texts(paths: impl Iterator<Item = AbsPath>) -> Vec<String> {
    let distinct = std::collections::BTreeSet::from_iter(paths);
    distinct.into_iter().take(MOST_NOTED).map(|path| path.as_str().to_owned()).collect()
}
