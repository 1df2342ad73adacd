//! Judging the calls in transcripts of past sessions, a line at a time. Nothing is run or written.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use crate::guard::{Context, Guard};
use crate::hosts::transcripts::{FORMATS, Reader};
use crate::hosts::{Event, Host, Request};
use crate::limits;
use crate::policy::Verdict;
use crate::store::log;
use crate::value::text;

/// A session that is resumed repeats earlier calls. The ids of this many are remembered, to count each once.
const REMEMBERED: usize = 2_000_000;

#[derive(Default, Serialize)]
pub struct Tally {
    pub transcripts: usize,
    pub calls: usize,
    pub denied: usize,
    pub asked: usize,
    /// Calls whose directory is no longer there.
    pub in_missing_directories: usize,
    pub damaged_lines: usize,
    /// The transcripts that couldn't be read to their end, each with the cause.
    pub unread: Vec<String>,
    /// Strictest first, and then by their number of calls.
    pub rules: Vec<Stops>,
}

/// The calls that one rule would have stopped.
#[derive(Serialize)]
pub struct Stops {
    pub rule: String,
    pub verdict: Verdict,
    pub calls: usize,
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub struct Example {
    pub time: Option<String>,
    pub host: &'static str,
    pub directory: String,
    pub command: String,
    pub reason: String,
}

pub struct Trial {
    since: Option<Timestamp>,
    /// How many are kept for each rule.
    examples: usize,
    seen: HashSet<u64>,
    stops: BTreeMap<(Verdict, String), Stops>,
    tally: Tally,
}

/// Where the hosts keep their transcripts.
pub fn usual_folders() -> Vec<PathBuf> {
    let of_host = |host, folder: &str| Context::new(".").of_host(host).host_folder().join(folder).to_os();
    FORMATS.iter().flat_map(|format| format.folders.iter().map(|folder| of_host(format.host, folder))).collect()
}

impl Trial {
    pub fn new(since: Option<Timestamp>, examples: usize) -> Self {
        Self { since, examples, seen: HashSet::new(), stops: BTreeMap::new(), tally: Tally::default() }
    }

    /// `path` if it is a file, or else the transcripts below it. No link in there is followed.
    pub fn find(&mut self, path: &Path) -> Vec<PathBuf> {
        if path.is_file() {
            return vec![path.to_owned()];
        }
        let entries = fs::read_dir(path).map_err(|error| self.note_unread(path, &error));
        let mut found = Vec::new();
        for entry in entries.into_iter().flatten().flatten() {
            let name = text::from_os(entry.file_name());
            let is_transcript = name.trim_end_matches(".zst").ends_with(".jsonl");
            if entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_file() && is_transcript)) {
                found.extend(self.find(&entry.path()));
            }
        }
        found.sort();
        found
    }

    /// `progress` is told the number of calls so far, after each line.
    pub fn read(&mut self, transcript: &Path, progress: &mut dyn FnMut(usize)) {
        self.tally.transcripts += 1;
        if let Err(error) = open(transcript).and_then(|lines| self.read_lines(lines, progress)) {
            self.note_unread(transcript, &error);
        }
    }

    pub fn finish(self) -> Tally {
        let mut rules = Vec::from_iter(self.stops.into_values());
        rules.sort_by_key(|stops| std::cmp::Reverse((stops.verdict, stops.calls)));
        Tally { rules, ..self.tally }
    }

    fn note_unread(&mut self, path: &Path, error: &io::Error) {
        self.tally.unread.push(format!("{}: {error}", path.display()));
    }

    fn read_lines(&mut self, mut lines: impl BufRead, progress: &mut dyn FnMut(usize)) -> io::Result<()> {
        let (mut reader, mut line) = (Reader::default(), Vec::new());
        while lines.by_ref().take(limits::PAYLOAD_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
            if line.len() == limits::PAYLOAD_BYTES && !line.ends_with(b"\n") {
                lines.skip_until(b'\n')?;
            }
            match reader.events(&line) {
                Ok(events) => events.iter().for_each(|(host, event)| self.judge(host, event, &reader)),
                Err(_) => self.tally.damaged_lines += usize::from(!line.trim_ascii().is_empty()),
            }
            progress(self.tally.calls);
            line.clear();
        }
        Ok(())
    }

    fn is_repeat(&mut self, id: &str) -> bool {
        let hash = self.seen.hasher().hash_one(id);
        let is_repeat = self.seen.contains(&hash);
        self.seen.extend((self.seen.len() < REMEMBERED).then_some(hash));
        is_repeat
    }

    fn judge(&mut self, host: &'static Host, event: &Event, reader: &Reader) {
        let Request::Tool(call) = &event.request else { return };
        let time = reader.time.as_ref().and_then(|time| time.parse::<Timestamp>().ok());
        if time.zip(self.since).is_some_and(|(time, since)| time < since)
            || (!call.id.is_empty() && self.is_repeat(&[&call.id, call.label()].concat()))
        {
            return;
        }
        let cwd = event.cwd.as_ref().map_or(".", |cwd| cwd.as_str());
        let context = Context::new(cwd).project(reader.project.as_deref().unwrap_or(cwd)).of_host(host);
        let disk = context.disk();
        let guard = Guard::new(&context, &disk);
        let report = guard.call(call);
        self.tally.calls += 1;
        self.tally.in_missing_directories += usize::from(!Path::new(cwd).is_dir());
        let Some(finding) = report.findings.first().filter(|_| report.verdict.stops()) else { return };

        *if report.verdict == Verdict::Deny { &mut self.tally.denied } else { &mut self.tally.asked } += 1;
        let new = || Stops { rule: finding.rule.clone(), verdict: report.verdict, calls: 0, examples: Vec::new() };
        let stops = self.stops.entry((report.verdict, finding.rule.clone())).or_insert_with(new);
        stops.calls += 1;
        if stops.examples.len() < self.examples {
            let command = log::safe_for_call(&guard, &report, call.label());
            let reason = finding.reason.lines().next().unwrap_or("");
            let reason = log::safe_to_keep(&guard, reason.split_once("]: ").map_or(reason, |(_, what)| what));
            if !stops.examples.iter().any(|known| known.command == command && known.reason == reason) {
                let (time, directory) = (time.map(|time| format!("{time:.0}")), context.cwd.native().into_owned());
                stops.examples.push(Example { time, host: host.name, directory, command, reason });
            }
        }
    }
}

/// Codex may compress its older ones.
fn open(transcript: &Path) -> io::Result<BufReader<Box<dyn Read>>> {
    let file = File::open(transcript)?;
    Ok(BufReader::new(if transcript.extension().is_some_and(|ending| ending == "zst") {
        Box::new(ruzstd::decoding::StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?)
    } else {
        Box::new(file)
    }))
}
