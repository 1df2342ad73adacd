//! The record of a replay: its effects, where each comes from, and the steps that `explain` shows.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Machine;
use crate::effect::{Effect, Location, Resolved, Site, Target, Traced, What};
use crate::limits::{self, Limit};
use crate::system::AbsPath;
use crate::value::{Span, text};

/// More than anybody reads; effects are recorded regardless.
const STEPS_SHOWN: usize = 500;
const NOTES_SHOWN: usize = 4;
const COMMAND_SHOWN: usize = 60;

/// What a call does, and how that was found.
#[derive(Default)]
pub struct Replayed {
    pub effects: Vec<Effect>,
    pub steps: Vec<Traced>,
    /// Whether the line does nothing but these effects: all of it was replayed, and it is only `cd`, plain assignments
    /// and the system's removal programs.
    pub is_plain: bool,
    /// Whether it has git stage or stash files.
    pub gathers_files: bool,
    /// The directories that it makes or works in, and the paths that it hands to programs which may make them.
    pub reached: BTreeSet<AbsPath>,
}

#[derive(Clone, Default)]
pub struct Current {
    pub span: Span,
    pub program: Rc<str>,
    /// The variables that its words have read: each word, with a name and its value.
    pub reads: Vec<(Span, Rc<str>, Rc<str>)>,
    /// The last variable that it has read whose value isn't known.
    pub last_unknown_read: Option<Rc<str>>,
    /// The program with its arguments, if it may do something that they tell apart and no path does.
    pub(super) invocation: Rc<str>,
    /// A destructive word in the template from which the program builds its lines.
    pub(super) templates_word: Option<&'static str>,
    /// Whether its arguments came from `find` or `xargs`, rather than from the agent.
    pub(super) has_listed_arguments: bool,
    step: usize,
}

#[derive(Default)]
pub(super) struct Trace {
    effects: Vec<Effect>,
    steps: Vec<Traced>,
    pub gathers_files: bool,
    pub reached: BTreeSet<AbsPath>,
    /// The commands of the line that have to be replayed for it to be plain. `None` if it can't be.
    awaited: Option<BTreeSet<Span>>,
    seen: BTreeSet<(What, Span, Rc<str>)>,
    step_at: BTreeMap<(String, Span), usize>,
}

impl Machine<'_> {
    pub fn finish(self) -> Replayed {
        let Trace { effects, steps, gathers_files, reached, awaited, .. } = self.trace;
        Replayed {
            effects,
            steps,
            gathers_files,
            reached,
            is_plain: awaited.is_some_and(|commands| commands.is_empty()),
        }
    }

    /// Takes the line to be plain once each of its `commands` has been replayed.
    pub fn await_plain(&mut self, commands: BTreeSet<Span>) {
        self.trace.awaited = Some(commands);
    }

    /// The start of a command's step. A command that is replayed again keeps its step.
    pub(super) fn step(&mut self, span: Span) -> Current {
        if let Some(awaited) = &mut self.trace.awaited {
            awaited.remove(&span);
        }
        let next = self.trace.steps.len();
        let mut step = next;
        if next < STEPS_SHOWN {
            let chain = self.frame.chain_at(span);
            step = *self.trace.step_at.entry((chain.clone(), span)).or_insert(next);
            if step == next {
                self.trace.steps.push(Traced { chain, command: self.written(span), notes: Vec::new() });
            }
        }
        Current { span, program: "the shell".into(), step, ..Current::default() }
    }

    pub fn note(&mut self, note: impl FnOnce(&Self) -> String) {
        if self.trace.steps.get(self.current.step).is_some_and(|step| step.notes.len() < NOTES_SHOWN) {
            let note = note(self);
            let notes = &mut self.trace.steps[self.current.step].notes;
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }

    /// Records an effect of the word at `span`, or of the whole command if that is empty.
    pub fn record(&mut self, what: What, span: Span) {
        let span = self.frame.origin.unwrap_or(if span.start == span.end { self.current.span } else { span });
        let what = match what {
            What::Hazard(hazard, phrase) => What::Hazard(hazard, phrase + &self.whereabouts()),
            other => other,
        };
        let is_gap = matches!(what, What::Unchecked(_));
        if self.trace.effects.len() >= limits::EFFECTS && !is_gap && !self.may_be_catastrophe(&what) {
            return self.exceed(Limit::Effects);
        }
        let invocation = if matches!(what, What::Hazard(..)) { Rc::clone(&self.current.invocation) } else { "".into() };
        // Each gap is said once.
        if self.trace.seen.insert((what.clone(), if is_gap { Span::default() } else { span }, Rc::clone(&invocation))) {
            let program = if is_gap { "this command".into() } else { Rc::clone(&self.current.program) };
            let chain = self.frame.chain_at(self.current.span);
            let site = Site { span, program, invocation, chain, author: self.frame.author, step: self.current.step };
            self.trace.effects.push(Effect { what, site });
        }
    }

    /// Effects that are kept even past the limit, so that a flood of small ones can't turn a deny into an ask.
    fn may_be_catastrophe(&self, what: &What) -> bool {
        let What::Path(action, Target { location: Location::Resolved(Resolved { path, .. }), .. }) = what else {
            return false;
        };
        let is_top = |path: &AbsPath| path.is_root() || self.platform().drive_of(path.as_str()) == Some(path.as_str());
        let is_near_top =
            is_top(path) || path.parent().is_some_and(|parent| is_top(&parent) || self.scene.home.is_within(&parent));
        action.takes_away() && (is_near_top || self.scene.cwd.is_within(path) || path.name() == ".git")
    }

    /// The text at `span` as it was written, cut short.
    pub(super) fn written(&self, span: Span) -> String {
        self.shown(span.of(&self.frame.text))
    }

    pub fn shown(&self, text: &str) -> String {
        self.holes.describe(&text::shorten(text, COMMAND_SHOWN))
    }

    pub fn quoted(&self, text: &str) -> String {
        format!("\"{}\"", self.shown(text))
    }

    pub fn shown_path(&self, path: &str) -> String {
        self.holes
            .describe(&AbsPath::parse(path).map_or_else(|| path.to_owned(), |path| path.abbreviated(self.scene.home)))
    }
}
