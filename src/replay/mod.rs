//! Walks a syntax tree the way a shell would, and yields its effects with a trace. It runs nothing and judges nothing.
//!
//! One joined [`State`] is kept for each outcome, so cost is linear in the text. A simple command is replayed once
//! for each combination of the alternatives that it really reads (see [`ways`]), so expansion sees plain strings.

pub mod bash;
mod budget;
mod builtins;
mod command;
mod control;
mod elsewhere;
mod expand;
mod flow;
mod loops;
mod ops;
mod plain;
pub mod programs;
mod readings;
mod redirect;
mod state;
mod stream;
mod sweeps;
mod target;
mod trace;
mod variables;
mod ways;

use std::rc::Rc;

use self::budget::Budget;
use self::flow::Flow;
use self::state::State;
use self::stream::Sink;
use self::trace::{Frame, Trace};
use crate::effect::git::Address;
use crate::effect::{Action, Effect, Step};
use crate::limits::Limit;
use crate::replay::bash::syntax;
use crate::replay::programs::Arg;
pub use crate::replay::programs::Dialect;
use crate::system::path::after_tilde;
use crate::system::{AbsPath, FileSystem};
use crate::value::{Holes, Span};

/// Where a command starts.
pub struct Setting<'a> {
    pub disk: &'a dyn FileSystem,
    pub home: &'a AbsPath,
    pub cwd: &'a AbsPath,
    pub dialect: Dialect,
    /// Claude Code runs the line left of an `&&`, where `set -e` does nothing.
    pub honours_errexit: bool,
    /// Programs whose every run is an effect, for the user's own rules.
    pub watched: Vec<&'a str>,
    pub oracle: &'a dyn Oracle,
}

/// What replay can't learn from the disk alone.
pub trait Oracle {
    /// A variable of the hook's environment.
    fn variable(&self, name: &str) -> Option<String>;
    /// A secret's content is never read, so it can't reach a reason, a trace or the log.
    fn is_secret(&self, path: &AbsPath) -> bool;
    fn top_level(&self, directory: &AbsPath) -> Option<AbsPath>;
    fn git_alias(&self, address: &Address, name: &str) -> Result<Option<String>, Limit>;
    /// The output of `git ls-files` or `git diff --name-only`.
    fn git_listing(&self, address: &Address, args: &[String]) -> Option<String>;
}

#[derive(Default)]
pub struct Replayed {
    pub effects: Vec<Effect>,
    pub steps: Vec<Step>,
    /// Whether the whole line was replayed, and is only `cd`, plain assignments and the system's removal programs.
    pub is_plain: bool,
    /// Whether it has git stage or stash files.
    pub gathers_files: bool,
}

struct Replay<'a> {
    setting: &'a Setting<'a>,
    holes: &'a Holes,
    budget: Budget,
    trace: Trace,
    /// The text being replayed.
    frame: Rc<Frame>,
    /// The simple command being replayed.
    current: trace::Current,
    ways: ways::Ways,
    sink: Sink,
    scope: Scope,
    /// The functions and scripts that have been entered and not left.
    calls: Vec<command::Entered>,
    sweeps: sweeps::Sweeps,
    /// The bind mounts, as place and source, while replaying a command in a container or on another machine.
    elsewhere: Option<Vec<(AbsPath, String)>>,
    /// Every variable that anything has assigned, on any branch.
    assigned: std::collections::BTreeSet<Rc<str>>,
}

/// What encloses the current command in its own shell.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// Whether a failure here is tested, so that `set -e` ignores it.
    is_tested: bool,
    /// The loops that are open in the innermost function.
    loops: usize,
    is_in_function: bool,
    is_sourced: bool,
}

pub fn replay(command: &str, setting: &Setting<'_>) -> Replayed {
    let holes = Holes::default();
    // Parsing counts against the budget's time.
    let mut replay = Replay::new(command, setting, &holes);
    let list = syntax::parse(command);
    replay.subshell(&State::new(setting), |replay, state| replay.list(&list, state));
    let is_plain = plain::count(&list, setting.oracle) == Some(replay.trace.steps.len());
    Replayed {
        effects: replay.trace.effects,
        steps: replay.trace.steps,
        is_plain,
        gathers_files: replay.trace.gathers_files,
    }
}

/// What can be told of a script that the host's tool of this name gives to PowerShell.
pub fn powershell(tool: &str, script: &str, setting: &Setting<'_>) -> Replayed {
    let holes = Holes::default();
    let mut replay = Replay::new(script, setting, &holes);
    replay.current.program = tool.into();
    let source = crate::replay::programs::Source::Text(Arg::new(script));
    replay.each_way(State::new(setting), |replay, state| Ok(replay.powershell(state, &source)));
    Replayed { effects: replay.trace.effects, ..Replayed::default() }
}

/// The effects of one of a host's own tools on a path.
pub fn touch(tool: &str, action: &Action, path: &str, setting: &Setting<'_>) -> Vec<Effect> {
    let holes = Holes::default();
    let mut replay = Replay::new(path, setting, &holes);
    replay.current.program = tool.into();
    let expanded = match after_tilde(path) {
        Some(rest) => [setting.home.as_str(), rest].concat(),
        None => path.to_owned(),
    };
    let arg = Arg { text: expanded, span: Span { start: 0, end: path.len() } };
    replay.each_way(State::new(setting), |replay, mut state| {
        replay.touch(&mut state, action, &arg);
        Ok(Flow::default())
    });
    replay.trace.effects
}

impl<'a> Replay<'a> {
    fn new(text: &str, setting: &'a Setting<'a>, holes: &'a Holes) -> Self {
        Self {
            setting,
            holes,
            budget: Budget::new(),
            trace: Trace::default(),
            frame: Rc::new(Frame::of_line(text)),
            current: trace::Current::default(),
            ways: ways::Ways::default(),
            sink: Sink::CONVERSATION,
            scope: Scope { is_tested: !setting.honours_errexit, ..Scope::default() },
            calls: Vec::new(),
            sweeps: sweeps::Sweeps::default(),
            elsewhere: None,
            assigned: std::collections::BTreeSet::new(),
        }
    }

    /// Replays the command at `span` as a step of the trace, once for each way.
    fn in_step(&mut self, span: Span, state: State, run: impl FnMut(&mut Self, State) -> ways::Expanded<Flow>) -> Flow {
        let step = self.step(span);
        self.with(|replay| &mut replay.current, step, |replay| replay.each_way(state, run))
    }

    fn with_sink<T>(&mut self, sink: Sink, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|replay| &mut replay.sink, sink, body)
    }

    fn with_scope<T>(&mut self, scope: Scope, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|replay| &mut replay.scope, scope, body)
    }

    fn in_frame<T>(&mut self, frame: Rc<Frame>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|replay| &mut replay.frame, frame, body)
    }

    /// Runs `body` with one field of the replay set to `value`.
    fn with<F, T>(&mut self, field: fn(&mut Self) -> &mut F, value: F, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(field(self), value);
        let result = body(self);
        *field(self) = outer;
        result
    }
}
