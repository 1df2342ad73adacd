//! Showing changes to files.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use similar::TextDiff;

use crate::guard::Guard;
use crate::limits;
use crate::store::checkpoint::{Change, Comparison, Kind, Store};
use crate::value::text;

const LISTED: usize = 30;

/// The changes worth a line: a directory is left out where something in it is listed.
fn shown(changes: &[Change]) -> impl Iterator<Item = &Change> {
    let is_implied = |at: usize| {
        changes[at].is_directory()
            && matches!(changes[at].kind, Kind::Create(_))
            && changes.get(at + 1).is_some_and(|next| next.path.starts_with(&[&changes[at].path[..], b"/"].concat()))
    };
    changes.iter().enumerate().filter(move |(at, _)| !is_implied(*at)).map(|(_, change)| change)
}

pub fn count(changes: &[Change]) -> usize {
    shown(changes).count()
}

fn line(change: &Change) -> String {
    let (verb, color) = match change.kind {
        Kind::Create(_) => ("bring back", AnsiColor::Green),
        Kind::Replace(_) => ("revert", AnsiColor::Yellow),
        Kind::SetMode(_) => ("set mode", AnsiColor::Yellow),
        Kind::Delete => ("delete", AnsiColor::Red),
    };
    let style = color.on_default();
    format!(
        "  {style}{verb:10}{style:#}  {}{}",
        text::printable(&text::from_bytes(&change.path)),
        if change.is_directory() { "/" } else { "" }
    )
}

pub fn summary(changes: &[Change], out: &mut dyn Write) -> io::Result<()> {
    // What would be replaced or deleted matters more to the decision than what comes back.
    let mut sorted: Vec<&Change> = shown(changes).collect();
    sorted.sort_by_key(|change| matches!(change.kind, Kind::Create(_)));
    sorted.iter().take(LISTED).try_for_each(|change| writeln!(out, "{}", line(change)))?;
    match sorted.len().saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more; `rootfence checkpoint diff` shows all"),
    }
}

pub fn patches(
    guard: &Guard<'_>,
    store: &Store<'_>,
    comparison: &mut Comparison<'_, '_>,
    changes: &[Change],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (disk, policy) = (guard.places.disk, guard.policy());
    for change in shown(changes) {
        writeln!(out, "{}", line(change))?;
        let (Kind::Create(entry) | Kind::Replace(entry)) = change.kind else { continue };
        let path = store.root.join(&text::from_bytes(&change.path));
        let now = match disk.kind(&path) {
            _ if change.is_directory() || policy.is_secret(&path) => continue,
            Some(crate::system::Kind::File) => disk.read(&path, limits::SCRIPT_BYTES).ok(),
            _ => Some(disk.read_link(&path).unwrap_or_default().into_bytes()),
        };
        let mut buffer = vec![0; limits::SCRIPT_BYTES];
        let mut then = io::Cursor::new(&mut buffer[..]);
        let then = comparison
            .copy(entry.id, "blob", &mut then)
            .ok()
            .map(|()| then.position() as usize)
            .map(|length| &buffer[..length]);
        match now.as_deref().zip(then).filter(|(now, then)| !now.contains(&0) && !then.contains(&0)) {
            Some((now, then)) => unified(&text::from_bytes(now), &text::from_bytes(then), out)?,
            None => writeln!(out, "(binary, or too large to show)")?,
        }
    }
    Ok(())
}

pub fn unified(before: &str, after: &str, out: &mut dyn Write) -> io::Result<()> {
    let patch = TextDiff::configure().timeout(limits::GIT_TIME).diff_lines(before, after).unified_diff().to_string();
    patch.lines().try_for_each(|line| {
        let color = [('+', AnsiColor::Green), ('-', AnsiColor::Red), ('@', AnsiColor::Cyan)]
            .into_iter()
            .find(|(mark, _)| line.starts_with(*mark));
        let style = color.map_or(Style::new(), |(_, color)| color.on_default());
        writeln!(out, "{style}{}{style:#}", line.split('\t').map(text::printable).collect::<Vec<_>>().join("\t"))
    })
}
