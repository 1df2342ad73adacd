//! `rootfence history`: the prompts and calls in order, and what each changed or lost.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::arguments::History;
use super::timeline::{Source, Timeline};
use crate::guard::Guard;
use crate::store::checkpoint::{Cause, How, Record};
use crate::system::AbsPath;
use crate::value::text;

/// The files that get a line under a call.
const LISTED: usize = 6;

/// One prompt, call or restore. A call's checkpoint and its step are one.
#[derive(Serialize)]
struct Happening {
    time: String,
    kind: Kind,
    /// The prompt's first words, the call, the message, or the checkpoint that was restored.
    text: String,
    branch: Option<String>,
    /// The name under which its files, as they were before, can be restored.
    checkpoint: Option<String>,
    files: Vec<File>,
    more_files: usize,
    /// The refs and stash entries that were saved from it.
    git: Vec<String>,
    #[serde(skip)]
    record: Record,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Prompt,
    Call,
    /// No call is known to have made it.
    Change,
    Manual,
    Restore,
}

#[derive(Serialize)]
struct File {
    /// From the project's root, or else in full.
    path: String,
    /// `None` if it was saved before the call, and no step has seen what became of it.
    change: Option<How>,
    only_copy: bool,
    #[serde(skip)]
    location: AbsPath,
}

impl Happening {
    fn new(timeline: &Timeline<'_>, source: &Source<'_>, record: &Record) -> Self {
        let (story, root) = (&record.story, &source.store.root);
        let file = |path: &String, change, only_copy| {
            let location = root.join(path);
            let short = location.relative_to(&timeline.store.root).filter(|_| !timeline.store.is_outside());
            let whole = location.native();
            let path = short.map_or(&*whole, |short| if short.is_empty() { "." } else { short });
            File { path: text::lossy(path), change, only_copy, location: location.clone() }
        };
        let named = if record.cause == Cause::Command {
            record.paths.as_deref().unwrap_or_default()
        } else {
            &story.restored_paths
        };
        let (kind, text) = match record.cause {
            Cause::Prompt | Cause::Turn => (Kind::Prompt, &story.words),
            Cause::Step if record.detail.is_empty() => (Kind::Change, &record.detail),
            Cause::Command | Cause::Step => (Kind::Call, &record.detail),
            Cause::Manual => (Kind::Manual, &record.detail),
            Cause::Restore => (Kind::Restore, &record.detail),
        };
        let mut happening = Self {
            time: super::time_of(record).to_string(),
            kind,
            text: text.clone(),
            branch: story.head.as_ref().and_then(|head| head.branch.as_deref()).map(text::lossy),
            checkpoint: (record.cause != Cause::Turn).then(|| timeline.name_of(&source.store, &record.name)),
            files: story.lost.iter().map(|path| file(path, None, true)).collect(),
            more_files: story.more_changes,
            git: story.dropped.things.iter().map(ToString::to_string).collect(),
            record: record.clone(),
        };
        happening.add_files(story.changes.iter().map(|change| file(&change.path, Some(change.how), false)).collect());
        let saved = named.iter().filter(|path| record.skipped.iter().all(|skipped| skipped.path != **path));
        happening.add_files(saved.map(|path| file(path, None, false)).collect());
        if story.was_harmless {
            (happening.files, happening.git) = (Vec::new(), Vec::new());
        }
        happening
    }

    /// A folder that was saved isn't named besides the files in it.
    fn add_files(&mut self, files: Vec<File>) {
        let mut all = std::mem::take(&mut self.files);
        all.extend(files);
        all.sort_by(|a, b| a.location.as_str().split('/').cmp(b.location.as_str().split('/')));
        for file in all {
            match self.files.last_mut() {
                Some(last) if last.location == file.location => {
                    (last.change, last.only_copy) = (last.change.or(file.change), last.only_copy || file.only_copy);
                }
                Some(last) if file.location.is_below(&last.location) && last.change.is_none() && !last.only_copy => {
                    *last = file
                }
                _ => self.files.push(file),
            }
        }
        self.files.sort_by_key(|file| (!file.only_copy, file.change));
    }

    fn is_same_call(&self, next: &Self) -> bool {
        self.record.cause == Cause::Command
            && !next.record.story.call.is_empty()
            && self.record.story.call == next.record.story.call
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        const INDENT: usize = "YYYY-mm-dd HH:MM:SS      ".len();
        let text = text::printable(&text::shorten(&self.text, 70));
        let branch = self.branch.as_ref().map_or(String::new(), |branch| format!(" on {}", text::printable(branch)));
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        let line = match self.kind {
            Kind::Prompt if text.is_empty() => format!("{bold}a prompt{bold:#}{branch}"),
            Kind::Prompt => format!("{bold}\"{text}\"{bold:#}{branch}"),
            Kind::Call if self.record.story.was_harmless => format!("  {text} (asked about; it changed nothing)"),
            Kind::Call => format!("  {text}"),
            Kind::Change => "  (no call is known to have done this)".to_owned(),
            Kind::Manual => self.record.describe(),
            Kind::Restore => format!("restored {text}"),
        };
        let name = self.checkpoint.as_ref().map_or(String::new(), |name| format!("  {dim}[{name}]{dim:#}"));
        writeln!(out, "{}  {line}{name}", super::local_time(super::time_of(&self.record)))?;
        self.git.iter().try_for_each(|thing| writeln!(out, "{:INDENT$}{:9} {thing}", "", "saved"))?;
        for file in self.files.iter().take(LISTED) {
            let verb = file.change.map_or(if self.kind == Kind::Restore { "restored" } else { "saved" }, How::name);
            let red = AnsiColor::Red.on_default();
            let mark = if file.only_copy { format!(" {red}(the only copy){red:#}") } else { String::new() };
            writeln!(out, "{:INDENT$}{verb:9} {}{mark}", "", text::printable(&file.path))?;
        }
        match self.files.len().saturating_sub(LISTED) + self.more_files {
            0 => Ok(()),
            more => writeln!(out, "{:INDENT$}and {more} more", ""),
        }
    }
}

pub fn run(guard: &Guard<'_>, arguments: &History, out: &mut dyn Write) -> io::Result<ExitCode> {
    Timeline::open(guard, |timeline| {
        timeline.catch_up();
        let path = arguments.path.as_ref().map(|path| timeline.locate(path));
        let is_elsewhere = |path: &&AbsPath| !path.is_within(&timeline.store.root);
        let sources =
            path.as_ref().filter(is_elsewhere).map_or_else(|| timeline.sources(), |path| timeline.sources_around(path));
        let mut story = story(timeline, &sources);
        if let Some(path) = &path {
            story = only_about(story, path);
        }
        let earlier = story.len().saturating_sub(arguments.limit);
        match (&story[earlier..], &arguments.path) {
            (story, _) if arguments.json => super::print_json(out, &story)?,
            ([], Some(path)) => {
                writeln!(out, "Nothing is known to have happened to {}.", text::printable(&text::from_os(path)))?
            }
            ([], None) => {
                writeln!(out, "{} has no history yet. It begins with the agent's next prompt.", timeline.store.root)?
            }
            (story, _) => {
                if earlier > 0 {
                    writeln!(out, "({earlier} earlier; `-n` shows more)")?;
                }
                story.iter().try_for_each(|happening| happening.write(out))?;
                if story.iter().flat_map(|happening| &happening.files).any(|file| file.only_copy) {
                    writeln!(out, "\nWhat is marked as the only copy is saved: `rootfence undo PATH` brings it back.")?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Oldest first.
fn story(timeline: &Timeline<'_>, sources: &[Source<'_>]) -> Vec<Happening> {
    let mut records: Vec<(&Source<'_>, &Record)> = Vec::new();
    for source in sources {
        records.extend(source.records.iter().filter(|record| source.counts(record)).map(|record| (source, record)));
    }
    records.sort_by_key(|(_, record)| record.moment());
    let mut story: Vec<Happening> = Vec::new();
    for next in records.into_iter().map(|(source, record)| Happening::new(timeline, source, record)) {
        match story.last_mut().filter(|last| last.is_same_call(&next)) {
            Some(last) => {
                last.add_files(next.files);
                last.git.extend(next.git);
                last.more_files += next.more_files;
                last.record.cause = next.record.cause;
            }
            None => story.push(next),
        }
    }
    story
}

/// What has happened at or below `path`, each time after the prompt that led to it.
fn only_about(story: Vec<Happening>, path: &AbsPath) -> Vec<Happening> {
    let (mut kept, mut prompt) = (Vec::new(), None);
    for mut happening in story {
        happening.files.retain(|file| file.location.is_within(path) || path.is_below(&file.location));
        (happening.more_files, happening.git) = (0, Vec::new());
        if happening.kind == Kind::Prompt {
            prompt = Some(happening);
        } else if !happening.files.is_empty() {
            kept.extend(prompt.take().into_iter().chain([happening]));
        }
    }
    kept
}
