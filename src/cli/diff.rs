//! Showing changes to files.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use similar::TextDiff;

use crate::limits;
use crate::store::checkpoint::{Change, Kind, Plan, Store};
use crate::value::text;

pub const LISTED: usize = 30;

/// The changes worth a line: a directory is left out where something in it is listed.
pub fn shown(changes: &[Change]) -> impl Iterator<Item = &Change> {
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

pub fn verb(change: &Change) -> &'static str {
    match change.kind {
        Kind::Create(_) => "bring back",
        Kind::Replace(_) => "revert",
        Kind::SetMode(_) => "set mode",
        Kind::Delete => "delete",
    }
}

fn line(verb: &str, color: AnsiColor, what: &str) -> String {
    let style = color.on_default();
    format!("  {style}{verb:10}{style:#}  {what}")
}

pub fn summary(store: &Store<'_>, plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let name = |path: &[u8]| {
        if store.is_outside() { store.absolute(path).to_string() } else { text::printable(&text::from_bytes(path)) }
    };
    for thing in plan.things.iter().take(LISTED) {
        writeln!(out, "{}", line("bring back", AnsiColor::Green, &thing.to_string()))?;
    }
    // What would be replaced or deleted matters more to the decision than what comes back.
    let mut sorted: Vec<&Change> = shown(&plan.changes).collect();
    sorted.sort_by_key(|change| change.is_creation());
    for change in sorted.iter().take(LISTED) {
        let color = match change.kind {
            Kind::Create(_) => AnsiColor::Green,
            Kind::Replace(_) | Kind::SetMode(_) => AnsiColor::Yellow,
            Kind::Delete => AnsiColor::Red,
        };
        let slash = if change.is_directory() { "/" } else { "" };
        writeln!(out, "{}{slash}", line(verb(change), color, &name(&change.path)))?;
    }
    if sorted.len() > LISTED {
        writeln!(out, "  and {} more; `rootfence checkpoint diff` shows all", sorted.len() - LISTED)?;
    }
    for left in plan.left.iter().take(LISTED) {
        writeln!(out, "{} ({})", line("leave", AnsiColor::Blue, &name(&left.path)), left.why)?;
    }
    match plan.left.len() {
        0 => Ok(()),
        1..=LISTED => writeln!(out, "  `rootfence undo PATH` reverts a file that is left."),
        all => writeln!(out, "  and {} more that are left; `rootfence undo PATH` reverts one.", all - LISTED),
    }
}

pub fn unified(before: &str, after: &str, out: &mut dyn Write) -> io::Result<()> {
    let patch = TextDiff::configure().timeout(limits::GIT_TIME).diff_lines(before, after).unified_diff().to_string();
    patch.split_terminator('\n').try_for_each(|line| {
        let (line, end) = line.strip_suffix('\r').map_or((line, ""), |line| (line, "\r"));
        let color = [('+', AnsiColor::Green), ('-', AnsiColor::Red), ('@', AnsiColor::Cyan)]
            .into_iter()
            .find(|(mark, _)| line.starts_with(*mark));
        let style = color.map_or(Style::new(), |(_, color)| color.on_default());
        writeln!(out, "{style}{}{style:#}{end}", line.split('\t').map(text::printable).collect::<Vec<_>>().join("\t"))
    })
}
