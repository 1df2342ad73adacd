//! `rootfence checkpoint`, and how a restore is reported.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::arguments::Checkpoint;
use super::timeline::{Source, Timeline};
use super::{Format, diff, patch};
use crate::guard::Guard;
use crate::store::checkpoint::{Cause, Change, Comparison, Newer, Plan, Record, Request, Restored, Store, is_within};
use crate::value::text;

pub fn newer(exact: bool) -> Newer {
    if exact { Newer::Go } else { Newer::Stay }
}

pub fn heading(record: &Record) -> String {
    format!("{} ({}, {})", record.name, super::local_time(super::time_of(record)), record.describe())
}

/// The command that takes a restore back. It names the files or their folders if they are few, so that it leaves later work alone.
pub fn way_back(timeline: &Timeline<'_>, store: &Store<'_>, plan: &Plan, restored: &Restored) -> String {
    const NAMED: usize = 8;
    let from_here = |path: &[u8]| {
        let path = store.absolute(path);
        let short =
            path.relative_to(&timeline.guard.context.cwd).filter(|short| !short.is_empty() && !short.starts_with('-'));
        format!(" {}", text::printable(&shell_words::quote(short.unwrap_or(&path.typable()))))
    };
    let mut tops: Vec<&[u8]> = Vec::new();
    for change in &restored.done {
        if tops.len() <= NAMED && !tops.iter().any(|top| is_within(&change.path, top)) {
            tops.push(&change.path);
        }
    }
    let is_typable = |path: &&[u8]| str::from_utf8(path).is_ok_and(|path| text::printable(path) == path);
    let is_few = |paths: &Vec<&[u8]>| (1..=NAMED).contains(&paths.len()) && paths.iter().all(is_typable);
    let asked_for = || plan.paths.iter().flatten().map(Vec::as_slice).collect();
    let paths = [restored.files().collect(), tops].into_iter().find(is_few).unwrap_or_else(asked_for);
    let paths: String = paths.into_iter().map(from_here).collect();
    let exact = if restored.done.iter().any(Change::is_creation) { " --exact" } else { "" };
    format!("rootfence checkpoint restore {}{paths}{exact}", timeline.name_of(store, &restored.way_back))
}

pub fn report(
    timeline: &Timeline<'_>,
    store: &Store<'_>,
    plan: &Plan,
    restored: &Restored,
    out: &mut dyn Write,
) -> io::Result<()> {
    for skipped in &restored.blocked {
        writeln!(out, "Left as it is, because it couldn't be saved first: {skipped}.")?;
    }
    for failure in restored.failed.iter().take(diff::LISTED) {
        writeln!(out, "Couldn't restore {failure}.")?;
    }
    if let more @ 1.. = restored.failed.len().saturating_sub(diff::LISTED) {
        writeln!(out, "Nor {more} more.")?;
    }
    for (wanted, made) in plan.things.iter().filter(|thing| !thing.is_staged()).zip(&restored.things) {
        match wanted == made {
            true => writeln!(out, "Brought back {made}.")?,
            false => writeln!(out, "Left {wanted} where it is now, and made {made} for what it had.")?,
        }
    }
    if restored.done.is_empty() && !(restored.things.is_empty() && restored.failed.is_empty()) {
        return Ok(());
    }
    let files = text::count(diff::count(&restored.done), "file");
    writeln!(out, "Restored {files}. To go back: {}", way_back(timeline, store, plan, restored))
}

pub fn run(guard: &Guard<'_>, command: Checkpoint, out: &mut dyn Write) -> io::Result<ExitCode> {
    Timeline::open(guard, |timeline| {
        match command {
            Checkpoint::Save { message } => save(timeline, message.unwrap_or_default(), out)?,
            Checkpoint::List { json } => list(timeline, Format::of(json), out)?,
            Checkpoint::Prune => {
                let dropped = timeline.store.prune()?.into_iter().filter(|record| !record.is_observation());
                writeln!(out, "Dropped {}.", text::count(dropped.count(), "checkpoint"))?;
            }
            Checkpoint::Diff { name, paths } => show_diff(timeline, name.as_deref(), &paths, out)?,
            Checkpoint::Restore { name, paths, exact, .. } => {
                return restore(timeline, &name, &paths, newer(exact), out);
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn save(timeline: &Timeline<'_>, message: String, out: &mut dyn Write) -> io::Result<()> {
    if timeline.store.is_outside() {
        return Err(io::Error::other(
            "home and / are never a project, so they have no checkpoints; run this in a project",
        ));
    }
    let saved = timeline.store.save(&Request::work_tree(Cause::Manual, message), timeline.watch)?;
    saved.record.skipped.iter().try_for_each(|skipped| writeln!(out, "Left out: {skipped}."))?;
    if !saved.uncovered.is_empty() {
        writeln!(out, "Left out, as `checkpoints.max-ignored-mb` leaves no room: {}.", saved.uncovered)?;
    }
    match saved.is_new {
        true => writeln!(out, "Saved {} as {}.", text::count(saved.files, "file"), saved.record.name),
        false => writeln!(out, "Nothing has changed since {}.", saved.record.name),
    }
}

/// What restoring the checkpoint of this name would do at `paths`, or without any everywhere.
fn named<'a>(timeline: &Timeline<'a>, name: &str, paths: &[PathBuf], newer: Newer) -> io::Result<(Store<'a>, Plan)> {
    let (root, own_name) = timeline.store.locate(name.trim_start_matches("refs/checkpoints/"));
    let Source { store, records, .. } = timeline.source(root);
    let record = records.iter().find(|record| record.name == own_name).ok_or_else(|| {
        io::Error::other(format!("there is no checkpoint `{name}` here; `rootfence checkpoint list` shows them"))
    })?;
    let inside = |path: &PathBuf| {
        let outside = || io::Error::other(format!("{} is outside the project {}", path.display(), store.root));
        store.relative(&timeline.locate(path)).ok_or_else(outside)
    };
    let mut comparison = Comparison::new(&store, timeline.watch);
    let plan = match &paths.iter().map(inside).collect::<io::Result<Vec<_>>>()?[..] {
        [] => comparison.plan(&records, record, newer)?,
        paths => comparison.plan_paths(record, paths, newer)?,
    };
    drop(comparison);
    Ok((store, plan))
}

fn show_diff(timeline: &Timeline<'_>, name: Option<&str>, paths: &[PathBuf], out: &mut dyn Write) -> io::Result<()> {
    let (store, plan) = match name {
        Some(name) => named(timeline, name, paths, Newer::Stay)?,
        None => {
            timeline.catch_up();
            let newest = super::undo::newest_loss(timeline, Newer::Stay)?.into_iter().next();
            newest
                .map(|part| (part.store, part.plan))
                .ok_or_else(|| io::Error::other("no checkpoint would change anything"))?
        }
    };
    writeln!(
        out,
        "Restoring {} would change {}.",
        heading(&plan.record),
        text::count(diff::count(&plan.changes), "file")
    )?;
    plan.things.iter().try_for_each(|thing| writeln!(out, "It would bring back {thing}."))?;
    let mut comparison = Comparison::new(&store, timeline.watch);
    diff::shown(&plan.changes).try_for_each(|change| patch::write(&change.path, comparison.versions(change), out))
}

fn restore(
    timeline: &Timeline<'_>,
    name: &str,
    paths: &[PathBuf],
    newer: Newer,
    out: &mut dyn Write,
) -> io::Result<ExitCode> {
    let (store, plan) = named(timeline, name, paths, newer)?;
    let mut comparison = Comparison::new(&store, timeline.watch);
    diff::summary(&store, &plan, out)?;
    if !plan.is_empty() {
        if comparison.is_of_another_branch(&plan.record) {
            writeln!(out, "This checkpoint is from before a switch, reset or merge.")?;
        }
        let restored = comparison.restore(plan.clone())?;
        return report(timeline, &store, &plan, &restored, out).map(|()| super::status(restored.is_whole()));
    } else if let Some(path) = paths.iter().find(|path| path.symlink_metadata().is_err()) {
        return Err(io::Error::other(format!("checkpoint {} has nothing at {}", plan.record.name, path.display())));
    }
    let rest = if plan.left.is_empty() { "the" } else { "the other" };
    writeln!(out, "Nothing to restore: {rest} files are as checkpoint {} has them.", plan.record.name)?;
    Ok(ExitCode::SUCCESS)
}

fn list(timeline: &Timeline<'_>, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let Source { store, records, .. } = timeline.source(timeline.store.root.clone());
    let mut comparison = Comparison::new(&store, timeline.watch);
    let checkpoints: Vec<&Record> = records.iter().rev().filter(|record| !record.is_observation()).collect();
    let counted = checkpoints.iter().map(|record| {
        (
            *record,
            comparison
                .plan(&records, record, Newer::Stay)
                .ok()
                .map(|plan| diff::count(&plan.changes) + plan.things.len()),
        )
    });
    if format == Format::Json {
        let row = |(record, changes): (&Record, _)| {
            json!({
                "name": record.name, "time": super::time_of(record).to_string(), "cause": record.cause,
                "detail": record.detail, "partial": !record.is_whole(), "changes": changes,
            })
        };
        return super::print_json(out, &counted.map(row).collect::<Vec<_>>());
    } else if checkpoints.is_empty() {
        return writeln!(
            out,
            "{} has no checkpoints yet. One is saved on each prompt, and before a command destroys a file.",
            store.root
        );
    }
    for (record, changes) in counted {
        let changes = changes.map_or_else(|| "unreadable".to_owned(), |count| text::count(count, "change"));
        let time = super::local_time(super::time_of(record));
        writeln!(out, "{:20}  {time}  {changes:>12}  {}", record.name, record.describe())?;
    }
    Ok(())
}
