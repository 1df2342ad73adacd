//! `rootfence checkpoint`, and what `rootfence undo` shares with it.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;

use super::arguments::Checkpoint;
use super::{Format, diff};
use crate::guard::{Context, Guard, absolute};
use crate::store::checkpoint::{
    self, Cause, Change, Comparison, Newer, Portion, Record, Request, Restored, Store, Watch,
};
use crate::system::git::Repo;
use crate::system::{Follow, Overlay, View};
use crate::value::text;

/// Without git, the project is the nearest directory at or above this one that has checkpoints.
pub fn context() -> Context {
    let context = Context::new(".");
    let disk = context.disk();
    let has_store = |directory: &_| checkpoint::has_any(&context.folders, directory);
    let found =
        context.cwd.ancestors().find(|directory| has_store(directory) || Repo::at(&disk, directory.clone()).is_some());
    match found.filter(has_store) {
        Some(root) => context.project(root.to_os()),
        None => context,
    }
}

pub fn newer(exact: bool) -> Newer {
    if exact { Newer::Go } else { Newer::Stay }
}

/// Opens the project's checkpoints for `work`, which reports progress once it has taken a while.
pub fn with_store(
    guard: &Guard<'_>,
    work: impl FnOnce(&Store<'_>, &Watch<'_>) -> io::Result<ExitCode>,
) -> io::Result<ExitCode> {
    guard.config.errors.iter().for_each(|error| eprintln!("warning: {error}"));
    // A configured root inside another repository has a store of its own.
    let own_store =
        Some(guard.context.project.clone()).filter(|root| checkpoint::has_any(&guard.context.folders, root));
    let root = own_store.or_else(|| guard.work_tree()).ok_or_else(|| {
        io::Error::other("home and / are never a project, so they have no checkpoints; run this in a project")
    })?;
    let (is_terminal, next) = (io::stderr().is_terminal(), Cell::new(Instant::now() + Duration::from_secs(1)));
    let progress = |files: usize| {
        if Instant::now() > next.get() {
            // On a terminal the cursor goes back, so that the next line covers this one.
            eprint!("{files} files…{}", if is_terminal { "\r" } else { "\n" });
            next.set(Instant::now() + Duration::from_millis(if is_terminal { 100 } else { 2000 }));
        }
    };
    work(&Store::new(guard, &guard.policy(), root), &Watch::reporting(&progress))
}

pub fn records(store: &Store<'_>) -> io::Result<Vec<Record>> {
    let (records, unreadable) = store.checkpoints()?;
    unreadable.iter().for_each(|error| eprintln!("warning: {}", text::printable(&error.to_string())));
    Ok(records)
}

fn named<'r>(records: &'r [Record], name: &str) -> io::Result<&'r Record> {
    let found = records.iter().find(|record| record.name == name.trim_start_matches("refs/checkpoints/"));
    found.ok_or_else(|| {
        io::Error::other(format!("there is no checkpoint `{name}` here; `rootfence checkpoint list` shows them"))
    })
}

pub fn heading(record: &Record) -> String {
    format!(
        "{} ({}, {})",
        record.name,
        super::local_time(Timestamp::from_second(record.time).unwrap_or_default()),
        record.describe()
    )
}

pub fn report(restored: &Restored, paths: &[PathBuf], out: &mut dyn Write) -> io::Result<ExitCode> {
    restored
        .blocked
        .iter()
        .try_for_each(|skipped| writeln!(out, "Left as it is, because it couldn't be saved first: {skipped}."))?;
    let exact = if restored.done.iter().any(|change| matches!(change.kind, checkpoint::Kind::Create(_))) {
        " --exact"
    } else {
        ""
    };
    let paths: String = paths
        .iter()
        .map(|path| format!(" {}", text::printable(&shell_words::quote(&path.to_string_lossy()))))
        .collect();
    writeln!(
        out,
        "Restored {}. To go back: rootfence checkpoint restore {}{paths}{exact}",
        text::count(diff::count(&restored.done), "file"),
        restored.way_back
    )?;
    Ok(super::status(restored.blocked.is_empty()))
}

pub fn run(guard: &Guard<'_>, command: Checkpoint, out: &mut dyn Write) -> io::Result<ExitCode> {
    with_store(guard, |store, watch| {
        match command {
            Checkpoint::Save { message } => save(store, watch, message.unwrap_or_default(), out)?,
            Checkpoint::List { json } => list(store, &mut Comparison::new(store, watch), Format::of(json), out)?,
            Checkpoint::Prune => writeln!(out, "Dropped {}.", text::count(store.prune()?.len(), "checkpoint"))?,
            Checkpoint::Diff { name, paths } => show_diff(guard, store, watch, name.as_deref(), &paths, out)?,
            Checkpoint::Restore { name, paths, exact, .. } => {
                return restore(guard, store, watch, &name, &paths, newer(exact), out);
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn save(store: &Store<'_>, watch: &Watch<'_>, message: String, out: &mut dyn Write) -> io::Result<()> {
    let saved = store.save(&Request::work_tree(Cause::Manual, message), watch)?;
    saved.record.skipped.iter().try_for_each(|skipped| writeln!(out, "Left out: {skipped}."))?;
    match saved.is_new {
        true => writeln!(out, "Saved {} as {}.", text::count(saved.files, "file"), saved.record.name),
        false => writeln!(out, "Nothing has changed since {}.", saved.record.name),
    }
}

fn show_diff(
    guard: &Guard<'_>,
    store: &Store<'_>,
    watch: &Watch<'_>,
    name: Option<&str>,
    paths: &[PathBuf],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (records, mut comparison) = (records(store)?, Comparison::new(store, watch));
    let record = match name {
        Some(name) => named(&records, name)?,
        None => {
            comparison
                .undo_target(&records, Newer::Stay)?
                .ok_or_else(|| io::Error::other("no checkpoint would change anything"))?
                .0
        }
    };
    let changes = within(guard, store, comparison.changes(record, Newer::Stay)?, paths)?;
    writeln!(out, "Restoring {} would change {}.", heading(record), text::count(diff::count(&changes), "file"))?;
    diff::patches(guard, store, &mut comparison, &changes, out)
}

fn restore(
    guard: &Guard<'_>,
    store: &Store<'_>,
    watch: &Watch<'_>,
    name: &str,
    paths: &[PathBuf],
    newer: Newer,
    out: &mut dyn Write,
) -> io::Result<ExitCode> {
    let (records, mut comparison) = (records(store)?, Comparison::new(store, watch));
    let record = named(&records, name)?;
    let changes = within(guard, store, comparison.changes(record, newer)?, paths)?;
    if !changes.is_empty() {
        diff::summary(&changes, out)?;
        let portion = if paths.is_empty() { Portion::All } else { Portion::Some };
        return report(&comparison.restore(record, changes, portion)?, paths, out);
    } else if let Some(path) = paths.iter().find(|path| path.symlink_metadata().is_err()) {
        return Err(io::Error::other(format!("checkpoint {} has nothing at {}", record.name, path.display())));
    }
    writeln!(out, "Nothing to restore: the files are as checkpoint {} has them.", record.name)?;
    Ok(ExitCode::SUCCESS)
}

/// The changes at or below `paths`, which are written from the current directory.
fn within(guard: &Guard<'_>, store: &Store<'_>, changes: Vec<Change>, paths: &[PathBuf]) -> io::Result<Vec<Change>> {
    let view = View { disk: guard.places.disk, overlay: &Overlay::default() };
    let relative = |path: &PathBuf| {
        let written = absolute(path);
        let real = if written.is_within(&store.root) {
            Some(written)
        } else {
            view.resolve(&store.root, written.as_str(), Follow::NotLast)
        };
        let inside = real.and_then(|real| Some(text::to_bytes(real.relative_to(&store.root)?).into_owned()));
        inside.ok_or_else(|| io::Error::other(format!("{} is outside the project {}", path.display(), store.root)))
    };
    let paths = paths.iter().map(relative).collect::<io::Result<Vec<_>>>()?;
    Ok(if paths.is_empty() { changes } else { checkpoint::only_within(changes, &paths) })
}

fn list(store: &Store<'_>, comparison: &mut Comparison<'_, '_>, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let records = records(store)?;
    let counted = records
        .iter()
        .rev()
        .map(|record| (record, comparison.changes(record, Newer::Stay).ok().map(|changes| diff::count(&changes))));
    let time = |record: &Record| Timestamp::from_second(record.time).unwrap_or_default();
    if format == Format::Json {
        let row = |(record, changes): (&Record, _)| {
            json!({
                "name": record.name, "time": time(record).to_string(), "cause": record.cause, "detail": record.detail,
                "partial": record.paths.is_some(), "changes": changes,
            })
        };
        return super::print_json(out, &counted.map(row).collect::<Vec<_>>());
    } else if records.is_empty() {
        return writeln!(
            out,
            "{} has no checkpoints yet. One is saved on each prompt, and before a command destroys a file.",
            store.root
        );
    }
    for (record, changes) in counted {
        let changes = changes.map_or_else(|| "unreadable".to_owned(), |count| text::count(count, "change"));
        writeln!(out, "{:20}  {}  {changes:>12}  {}", record.name, super::local_time(time(record)), record.describe())?;
    }
    Ok(())
}
