//! `rootfence undo`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::arguments::Undo;
use super::checkpoint::{heading, newer, report, way_back};
use super::timeline::Timeline;
use super::{Consent, diff};
use crate::guard::Guard;
use crate::policy::secrets;
use crate::store::checkpoint::{Comparison, Newer, Plan, Restored, Store};
use crate::system::AbsPath;
use crate::value::text;

/// What is to be restored in one store.
pub struct Part<'a> {
    pub store: Store<'a>,
    pub plan: Plan,
}

pub fn run(guard: &Guard<'_>, arguments: &Undo, out: &mut dyn Write) -> io::Result<ExitCode> {
    Timeline::open(guard, |timeline| {
        timeline.catch_up();
        let parts = match &arguments.paths[..] {
            [] => newest_loss(timeline, newer(arguments.exact))?,
            paths => at_paths(timeline, paths)?,
        };
        let restore = |part: &Part<'_>| Comparison::new(&part.store, timeline.watch).restore(part.plan.clone());
        if arguments.json {
            let restored = |part| if arguments.yes { restore(part).map(Some) } else { Ok(None) };
            let done = parts.iter().map(|part| Ok((part, restored(part)?))).collect::<io::Result<Vec<_>>>()?;
            super::print_json(
                out,
                &done.iter().map(|(part, done)| as_json(timeline, part, done.as_ref())).collect::<Vec<_>>(),
            )?;
            let is_whole = |done: &Option<Restored>| done.as_ref().is_some_and(Restored::is_whole);
            return Ok(super::status(!done.is_empty() && done.iter().all(|(_, done)| is_whole(done))));
        } else if parts.is_empty() {
            return writeln!(out, "Nothing to undo: {} {}.", timeline.store.root, why_not(timeline))
                .map(|()| ExitCode::FAILURE);
        }
        for Part { store, plan } in &parts {
            if store.is_outside() {
                writeln!(out, "Outside the project:")?;
            } else if store.root != timeline.store.root {
                writeln!(out, "In {}, which has checkpoints of its own:", store.root)?;
            }
            writeln!(out, "Checkpoint {}:", heading(&plan.record))?;
            diff::summary(store, plan, out)?;
        }
        if !Consent::of(arguments.yes).is_given_to("Restore?")? {
            return writeln!(out, "Nothing was changed.").map(|()| ExitCode::FAILURE);
        }
        let mut is_whole = true;
        for part in &parts {
            let restored = restore(part)?;
            report(timeline, &part.store, &part.plan, &restored, out)?;
            is_whole &= restored.is_whole();
        }
        Ok(super::status(is_whole))
    })
}

fn why_not(timeline: &Timeline<'_>) -> &'static str {
    let records = timeline.store.records().0;
    let comparison = Comparison::new(&timeline.store, timeline.watch);
    if !timeline.guard.config.checkpoints.enabled {
        "has checkpoints switched off in the config"
    } else if records.is_empty() {
        "has no checkpoints yet"
    } else if records.iter().any(|record| comparison.is_of_another_branch(record)) {
        "has no checkpoint that would change anything, but for those from before a switch, reset or merge; \
         `rootfence history` shows them"
    } else {
        "has no earlier checkpoint that would change anything"
    }
}

/// The newest loss of this work tree or of those that concern it, with what the same call cost in the others.
pub fn newest_loss<'a>(timeline: &Timeline<'a>, newer: Newer) -> io::Result<Vec<Part<'a>>> {
    let mut parts = Vec::new();
    for source in timeline.sources() {
        let plan = Comparison::new(&source.store, timeline.watch)
            .undo(&source.records, newer, |record| source.counts(record))?;
        parts.extend(plan.map(|plan| Part { store: source.store, plan }));
    }
    // A last resort of one store comes after a loss in another, however old.
    let Some(newest) =
        parts.iter().map(|part| &part.plan).max_by_key(|plan| (!plan.is_last_resort, plan.record.moment()))
    else {
        return Ok(parts);
    };
    let (moment, call) = (newest.record.moment(), newest.record.story.call.clone());
    parts.retain(|part| {
        part.plan.record.moment() == moment || (!call.is_empty() && part.plan.record.story.call == call)
    });
    Ok(parts)
}

/// What `undo` brings back at `path`, from the store that has the newest.
fn at_path<'a>(timeline: &Timeline<'a>, path: &AbsPath) -> Option<Part<'a>> {
    let found = timeline.sources_around(path).into_iter().filter_map(|source| {
        let inside = source.store.relative(path)?;
        let plan = Comparison::new(&source.store, timeline.watch).undo_path(&source.records, &inside)?;
        Some(Part { store: source.store, plan })
    });
    found.max_by_key(|part| part.plan.record.moment())
}

/// Nothing is restored if a path is neither there nor saved, since it may be misspelled.
fn at_paths<'a>(timeline: &Timeline<'a>, paths: &[PathBuf]) -> io::Result<Vec<Part<'a>>> {
    let none_saved = |what: &str, written: &PathBuf| {
        let written = text::printable(&text::from_os(written));
        let why = if secrets::is_named_as_secret(&written) {
            "a secret never is"
        } else {
            "`rootfence history` shows what has"
        };
        io::Error::other(format!("no {what} {written} has been saved; {why}"))
    };
    let (mut parts, mut unchanged): (Vec<Part<'a>>, _) = (Vec::new(), Vec::new());
    for written in paths {
        let readings = timeline.readings(written);
        let Some(newest) = readings.iter().find_map(|path| at_path(timeline, path)) else {
            if readings.iter().all(|path| timeline.guard.places.disk.metadata(path).is_none()) {
                return Err(none_saved("copy of", written));
            }
            unchanged.push(none_saved("earlier version of", written));
            continue;
        };
        let is_same = |part: &&mut Part<'_>| {
            part.store.root == newest.store.root && part.plan.record.name == newest.plan.record.name
        };
        match parts.iter_mut().find(is_same) {
            Some(part) => part.plan.join(newest.plan),
            None => parts.push(newest),
        }
    }
    let error = unchanged.pop_if(|_| parts.is_empty());
    unchanged.iter().for_each(|error| eprintln!("warning: {error}"));
    error.map_or(Ok(parts), Err)
}

fn as_json(timeline: &Timeline<'_>, Part { store, plan }: &Part<'_>, restored: Option<&Restored>) -> Value {
    let path = |path: &[u8]| text::lossy(&store.absolute(path).native());
    let changes = restored.map_or(&plan.changes, |restored| &restored.done);
    let changes = diff::shown(changes).map(|change| json!({"path": path(&change.path), "action": diff::verb(change)}));
    let left = plan.left.iter().map(|left| json!({"path": path(&left.path), "why": left.why}));
    let blocked = restored.iter().flat_map(|restored| &restored.blocked);
    let blocked =
        blocked.map(|skipped| json!({"path": path(&text::to_bytes(&skipped.path)), "why": skipped.to_string()}));
    let failed = restored.iter().flat_map(|restored| &restored.failed);
    let failed = failed.map(|failure| json!({"path": path(&failure.path), "why": failure.error.to_string()}));
    json!({
        "checkpoint": timeline.name_of(store, &plan.record.name),
        "time": super::time_of(&plan.record).to_string(),
        "cause": plan.record.cause,
        "detail": plan.record.detail,
        "changes": changes.collect::<Vec<_>>(),
        "git": restored.map_or(&plan.things, |restored| &restored.things).iter().map(ToString::to_string).collect::<Vec<_>>(),
        "left": left.chain(blocked).chain(failed).collect::<Vec<_>>(),
        "restored": restored.is_some(),
        "way_back": restored.map(|restored| way_back(timeline, store, plan, restored)),
    })
}
