//! `rootfence trial`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::{arguments, trace};
use crate::guard::Guard;
use crate::setup::trial::{self, Stops, Tally, Trial};
use crate::system::AbsPath;
use crate::value::text::{self, count, printable};

const REDRAWN_AFTER: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn run(guard: &Guard<'_>, arguments: &arguments::Trial, out: &mut dyn Write) -> io::Result<ExitCode> {
    if let Some(missing) = arguments.paths.iter().find(|path| !path.exists()) {
        return Err(io::Error::other(format!("{}: there is no such file or folder", missing.display())));
    }
    let places = if arguments.paths.is_empty() { trial::usual_folders() } else { arguments.paths.clone() };
    let mut trial = Trial::new(arguments.since, arguments.examples);
    let transcripts = Vec::from_iter(places.iter().filter(|place| place.exists()).flat_map(|place| trial.find(place)));

    let (is_watched, mut drawn) = (io::stderr().is_terminal(), Instant::now());
    for (done, transcript) in transcripts.iter().enumerate() {
        trial.read(transcript, &mut |calls| {
            if is_watched && drawn.elapsed() > REDRAWN_AFTER {
                eprint!("{CLEAR_LINE}transcript {} of {}, {}", done + 1, transcripts.len(), count(calls, "call"));
                drawn = Instant::now();
            }
        });
    }
    eprint!("{}", if is_watched { CLEAR_LINE } else { "" });

    let tally = trial.finish();
    for problem in guard.config.errors.iter().chain(&tally.unread) {
        eprintln!("warning: {}", printable(problem));
    }
    if transcripts.is_empty() {
        let places = Vec::from_iter(places.iter().map(|place| place.display().to_string())).join(", ");
        return Err(io::Error::other(format!("there is no transcript of Claude Code or Codex in {places}")));
    }
    if tally.calls == 0 && arguments.since.is_none() {
        eprintln!("warning: no call was found; only the transcripts of Claude Code and Codex can be read");
    }
    if arguments.json { super::print_json(out, &tally) } else { print(&tally, &guard.places.home, out) }?;
    Ok(ExitCode::SUCCESS)
}

fn print(tally: &Tally, home: &AbsPath, out: &mut dyn Write) -> io::Result<()> {
    let Tally { calls, denied, asked, .. } = *tally;
    tally.rules.iter().try_for_each(|stops| print_rule(stops, home, out))?;
    write!(out, "Of {} in {}, rootfence would have ", count(calls, "call"), count(tally.transcripts, "transcript"))?;
    match denied + asked {
        0 => writeln!(out, "stopped none.")?,
        all => writeln!(out, "denied {denied} and asked about {asked} ({:.2}%).", 100.0 * all as f64 / calls as f64)?,
    }
    writeln!(
        out,
        "Nothing was run or saved. Each call was judged against today's disk, which may differ from that of its day."
    )?;
    if tally.in_missing_directories > 0 {
        writeln!(out, "The directory of {} is no longer there.", count(tally.in_missing_directories, "call"))?;
    }
    if tally.damaged_lines > 0 {
        writeln!(out, "Skipped {} that couldn't be read.", count(tally.damaged_lines, "line"))?;
    }
    Ok(())
}

fn print_rule(stops: &Stops, home: &AbsPath, out: &mut dyn Write) -> io::Result<()> {
    let (style, verdict) = (trace::style(stops.verdict), stops.verdict.name());
    writeln!(out, "{style}{verdict}[{}]{style:#}: {}", printable(&stops.rule), count(stops.calls, "call"))?;
    for example in &stops.examples {
        let time = example.time.as_ref().and_then(|time| time.parse().ok()).map(super::local_time);
        let directory = AbsPath::parse(&example.directory).map(|directory| directory.abbreviated(home));
        let heading = Vec::from_iter([time, Some(example.host.to_owned()), directory].into_iter().flatten());
        writeln!(out, "  {}", printable(&heading.join("  ")))?;
        writeln!(out, "    {}", printable(&text::shorten(&example.command, 200)))?;
        writeln!(out, "    → {}", printable(&example.reason))?;
    }
    writeln!(out)
}
