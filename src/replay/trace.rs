//! The record of a replay: its effects, where each comes from, and the steps that `explain` shows.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Replay;
use super::stream::Audience;
use crate::effect::{Author, Effect, Location, Resolved, Site, Step, Target, What};
use crate::limits::{self, Limit};
use crate::system::AbsPath;
use crate::value::{Span, text};

/// More than anybody reads; effects are recorded regardless.
const STEPS_SHOWN: usize = 500;
const NOTES_SHOWN: usize = 4;
const COMMAND_SHOWN: usize = 60;

/// A text that is being replayed, and how the line got there.
pub(super) struct Frame {
    pub text: Box<str>,
    chain: String,
    /// The command of the line that leads here; nothing for the line itself.
    origin: Option<Span>,
    author: Author,
    /// Where each line starts, for a text that is a file.
    lines: Option<OnceCell<Vec<usize>>>,
}

/// What kind of text a new frame holds.
pub(super) enum Inner<'a> {
    /// An argument or input of the current command, such as that of `sh -c`.
    Inline,
    File(&'a str, Author),
    /// One entry of a file, such as an npm script.
    Entry(&'a str),
}

#[derive(Clone, Default)]
pub(super) struct Current {
    pub span: Span,
    pub program: Rc<str>,
    /// The program with its arguments, if it may do something that they tell apart and no path does.
    pub invocation: Rc<str>,
    step: usize,
    /// The word being expanded.
    pub word: Span,
    /// Who gets what a substitution in that word prints.
    pub audience: Audience,
    /// Whether the last substitution succeeded, which is the status of a bare assignment.
    pub substituted: Option<bool>,
    /// Whether its arguments came from `find` or `xargs`, rather than from the agent.
    pub has_listed_arguments: bool,
    /// The variables that its words have read.
    pub reads: Vec<(Span, Rc<str>, Rc<str>)>,
}

#[derive(Default)]
pub(super) struct Trace {
    pub effects: Vec<Effect>,
    pub steps: Vec<Step>,
    pub gathers_files: bool,
    seen: BTreeSet<(What, Span, Rc<str>)>,
    step_at: BTreeMap<(String, Span), usize>,
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.origin == other.origin && self.text == other.text
    }
}

impl Frame {
    pub fn of_line(text: &str) -> Self {
        Self { text: text.into(), chain: String::new(), origin: None, author: Author::Line, lines: None }
    }

    pub fn is_script(&self) -> bool {
        self.author == Author::Script
    }

    /// Whether this is a script that somewhere sets `name` to a constant, as a flag is set.
    pub fn assigns(&self, name: &str) -> bool {
        /// Larger scripts aren't searched for each variable that they read.
        const SEARCHED: usize = 64 << 10;
        let is_flag = |(at, assignment): (usize, &str)| {
            let value = self.text[at + assignment.len()..].trim_start_matches(['"', '\'']);
            self.text[..at].ends_with(char::is_whitespace)
                && ["1", "true", "yes", "y"].iter().any(|flag| value.starts_with(flag))
        };
        self.is_script() && self.text.len() <= SEARCHED && self.text.match_indices(&format!("{name}=")).any(is_flag)
    }

    /// The same file where positions in it aren't known.
    pub fn without_lines(&self) -> Rc<Self> {
        Rc::new(Self { text: "".into(), chain: self.chain.clone(), lines: None, ..*self })
    }

    fn chain_at(&self, span: Span) -> String {
        let Some(lines) = &self.lines else { return self.chain.clone() };
        let ends = lines.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        format!("{}:{}", self.chain, ends.partition_point(|end| *end < span.start) + 1)
    }
}

impl Replay<'_> {
    /// A frame for `text`, which the current command runs.
    pub(super) fn inner_frame(&self, text: &str, inner: &Inner<'_>) -> Rc<Frame> {
        let outer = &self.frame;
        let mut chain = outer.chain_at(self.current.span);
        let (name, author) = match *inner {
            Inner::Inline if chain.is_empty() => (Some(&*self.current.program), outer.author),
            Inner::Inline => (None, outer.author),
            Inner::File(name, author) => (Some(name), author),
            Inner::Entry(name) => (Some(name), Author::Script),
        };
        if chain.is_empty() && !matches!(inner, Inner::Inline) && Some(self.current.span.of(&outer.text)) != name {
            chain = self.written(self.current.span);
        }
        if let Some(name) = name.filter(|_| chain.len() < limits::PATH_BYTES) {
            chain = if chain.is_empty() { self.shown(name) } else { format!("{chain} → {}", self.shown(name)) };
        }
        let lines = matches!(inner, Inner::File(..)).then(OnceCell::new);
        Rc::new(Frame { text: text.into(), chain, origin: outer.origin.or(Some(self.current.span)), author, lines })
    }

    /// The start of a command's step. A command that is replayed again keeps its step.
    pub(super) fn step(&mut self, span: Span) -> Current {
        let next = self.trace.steps.len();
        let mut step = next;
        if next < STEPS_SHOWN {
            let chain = self.frame.chain_at(span);
            step = *self.trace.step_at.entry((chain.clone(), span)).or_insert(next);
            if step == next {
                self.trace.steps.push(Step { chain, command: self.written(span), notes: Vec::new() });
            }
        }
        Current { span, program: "the shell".into(), step, ..Current::default() }
    }

    pub(super) fn note(&mut self, note: impl FnOnce(&Self) -> String) {
        if self.trace.steps.get(self.current.step).is_some_and(|step| step.notes.len() < NOTES_SHOWN) {
            let note = note(self);
            let notes = &mut self.trace.steps[self.current.step].notes;
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }

    /// Records an effect of the word at `span`, or of the whole command if that is empty.
    pub(super) fn record(&mut self, what: What, span: Span) {
        let span = self.frame.origin.unwrap_or(if span.start == span.end { self.current.span } else { span });
        let has_room =
            self.trace.effects.len() < limits::EFFECTS || matches!(what, What::Exceeded(_)) || self.is_grave(&what);
        let what = if has_room { what } else { What::Exceeded(Limit::Effects) };
        // Each limit is said once.
        let invocation = if matches!(what, What::Hazard(..)) { Rc::clone(&self.current.invocation) } else { "".into() };
        let key = (
            what.clone(),
            if matches!(what, What::Exceeded(_)) { Span::default() } else { span },
            Rc::clone(&invocation),
        );
        if self.trace.seen.insert(key) {
            let program = if matches!(what, What::Exceeded(_)) {
                "this command".into()
            } else {
                Rc::clone(&self.current.program)
            };
            let chain = self.frame.chain_at(self.current.span);
            let site = Site { span, program, invocation, chain, author: self.frame.author, step: self.current.step };
            self.trace.effects.push(Effect { what, site });
        }
    }

    /// Effects that are kept even past the limit, so that a flood of small ones can't turn a deny into an ask.
    fn is_grave(&self, what: &What) -> bool {
        let What::Path(action, Target { location: Location::Resolved(Resolved { path, .. }), .. }) = what else {
            return false;
        };
        let is_near_top = path.parent().is_none_or(|parent| parent.is_root() || self.setting.home.is_within(&parent));
        action.takes_away() && (is_near_top || self.setting.cwd.is_within(path) || path.name() == ".git")
    }

    pub(super) fn exceed(&mut self, limit: Limit) {
        self.record(What::Exceeded(limit), Span::default());
    }

    /// The text at `span` as it was written, cut short.
    pub(super) fn written(&self, span: Span) -> String {
        self.shown(span.of(&self.frame.text))
    }

    pub(super) fn shown(&self, text: &str) -> String {
        self.holes.describe(&text::shorten(text, COMMAND_SHOWN))
    }

    pub(super) fn quoted(&self, text: &str) -> String {
        format!("\"{}\"", self.shown(text))
    }

    pub(super) fn shown_path(&self, path: &str) -> String {
        self.holes
            .describe(&AbsPath::parse(path).map_or_else(|| path.to_owned(), |path| path.abbreviated(self.setting.home)))
    }
}
