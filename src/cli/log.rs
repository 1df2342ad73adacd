//! `rootfence log`.

use std::io::{self, Write};
use std::process::ExitCode;

use jiff::{Span, Timestamp, ZonedDateTime};

use super::arguments::Log;
use crate::guard::{Guard, absolute};
use crate::policy::place::Project;
use crate::store::log::{self, Entry};
use crate::system::{AbsPath, View};
use crate::value::text::{self, printable};

/// A date, a time, or a span such as `2h` back from now.
pub fn moment(written: &str) -> Result<Timestamp, &'static str> {
    let now = ZonedDateTime::now();
    let ago = written.parse::<Span>().and_then(|span| now.checked_sub(span.abs()));
    let local =
        || written.parse::<jiff::civil::DateTime>().and_then(|time| time.to_zoned_datetime(now.time_zone().clone()));
    let moment = written.parse::<Timestamp>().or_else(|_| ago.or_else(|_| local()).map(|time| time.timestamp()));
    moment.map_err(|_| "give a date such as 2026-03-01, or a time span such as 30m, 2h or 7d")
}

pub fn run(guard: &Guard<'_>, arguments: &Log, out: &mut dyn Write) -> io::Result<ExitCode> {
    let (disk, home) = (guard.places.disk, &guard.places.home);
    let project = arguments.project.as_ref().map(|directory| View::real_path(disk, &absolute(directory)));
    let project =
        project.map(|directory| Project::find(disk, &directory, home).map_or(directory, |project| project.root));
    let (mut entries, damaged) = log::read(&guard.context.folders)?;
    let logged = entries.len();
    entries.retain(|entry| {
        arguments.verdict.as_ref().is_none_or(|verdict| *verdict == entry.verdict)
            && (arguments.rule.is_none() || arguments.rule == entry.rule)
            && project.as_ref().is_none_or(|root| text::lossy(root.as_str()) == entry.project)
            && arguments.since.is_none_or(|since| entry.time.parse().is_ok_and(|time: Timestamp| time >= since))
    });
    let earlier = entries.len().saturating_sub(arguments.limit);
    if damaged > 0 {
        eprintln!("warning: {} of the log couldn't be read", text::count(damaged, "line"));
    }
    if earlier > 0 {
        eprintln!("{earlier} earlier entries are left out; `--limit` shows more");
    }
    match &entries[earlier..] {
        shown if arguments.json => super::print_json(out, &shown)?,
        [] if logged == 0 => writeln!(out, "Nothing has been denied, asked or saved yet.")?,
        [] if let Some(id) = arguments.rule.as_ref().filter(|id| crate::policy::rules::find(id).is_none()) => {
            writeln!(
                out,
                "No entry matches, and `{}` isn't a built-in rule; `rootfence rules` lists them.",
                printable(id)
            )?;
        }
        [] => writeln!(out, "No entry matches.")?,
        shown => shown.iter().try_for_each(|entry| print(entry, home, out))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(entry: &Entry, home: &AbsPath, out: &mut dyn Write) -> io::Result<()> {
    let short =
        |path: &str| printable(&AbsPath::parse(path).map_or_else(|| path.to_owned(), |path| path.abbreviated(home)));
    let time = entry.time.parse().map_or_else(|_| printable(&entry.time), super::local_time);
    let style = crate::cli::trace::style(
        serde_json::from_value(entry.verdict.clone().into()).unwrap_or(crate::policy::Verdict::Silent),
    );
    let details = [
        entry.rule.as_deref().map(printable),
        entry.path.as_deref().map(short),
        entry.checkpoint.as_ref().map(|name| format!("checkpoint {}", printable(name))),
    ];
    let details = details.into_iter().flatten().collect::<Vec<_>>().join("  ");
    writeln!(out, "{time}  {style}{:8}{style:#}  {}  {details}", printable(&entry.verdict), short(&entry.project))?;
    writeln!(out, "    {}", printable(&text::shorten(&entry.command, 200)))
}
