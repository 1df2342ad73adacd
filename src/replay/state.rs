//! Everything that a shell remembers from one command to the next. Cloning is cheap.

use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::flow::Status;
use super::stream::{Input, Stream};
use super::trace::Frame;
use super::variables::Variables;
use super::{Dialect, Setting};
use crate::effect::git::Event;
use crate::replay::bash::syntax::Command;
use crate::system::{AbsPath, Overlay};
use crate::value::{Holes, Value};

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub variables: Variables,
    /// The bodies that each function may have; nothing stands for "not defined".
    pub functions: OrdMap<Rc<str>, Vec<Option<Function>>>,
    /// After an `export -f`, child shells are taken to get every function.
    pub exported_functions: bool,
    /// The logical working directory.
    pub cwd: Value,
    pub dialect: Dialect,
    /// The names given to `set -o` and `shopt -s`.
    pub options: Rc<BTreeSet<String>>,
    /// Each signal with its handler's text.
    pub traps: Vec<(Rc<str>, Rc<Frame>)>,
    /// `$?`, if it is the same on every way to here.
    pub status: Option<Status>,
    pub overlay: Overlay,
    pub history: History,
    pub input: Input,
    pub output: Stream,
}

#[derive(Clone)]
pub(super) struct Function {
    pub body: Rc<Command>,
    pub frame: Rc<Frame>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
    }
}

/// What the line has done so far that bears on git, in order.
#[derive(Clone, Default, PartialEq)]
pub(super) struct History(OrdMap<usize, (AbsPath, Event)>);

/// Options that make a command do less, and so hold after a join only if both sides have them.
const RESTRAINING: [&str; 5] = ["errexit", "nounset", "noglob", "noclobber", "pipefail"];

impl State {
    pub fn new(setting: &Setting<'_>) -> Self {
        Self {
            variables: Variables::default(),
            functions: OrdMap::new(),
            exported_functions: false,
            cwd: Value::one(setting.cwd.as_str()),
            dialect: setting.dialect,
            options: Rc::default(),
            traps: Vec::new(),
            status: None,
            overlay: Overlay::default(),
            history: History::default(),
            input: Input::Terminal,
            output: Stream::default(),
        }
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.contains(option)
    }

    pub fn turn_on(&mut self, option: &str) {
        Rc::make_mut(&mut self.options).insert(option.to_owned());
    }

    pub fn turn_off(&mut self, option: &str) {
        Rc::make_mut(&mut self.options).remove(option);
    }

    pub fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    /// Takes over from a child process what outlives it.
    pub fn inherit(&mut self, child: Self) {
        (self.overlay, self.history, self.input, self.output) =
            (child.overlay, child.history, child.input, child.output);
    }

    pub fn join(mut self, other: &Self, holes: &Holes) -> Self {
        self.variables = self.variables.join(&other.variables, holes);
        for difference in self.functions.clone().diff(&other.functions) {
            let (name, ours, theirs) = match difference {
                DiffItem::Add(name, bodies) | DiffItem::Remove(name, bodies) => (name, bodies, &vec![None]),
                DiffItem::Update { old: (name, ours), new: (_, theirs) } => (name, ours, theirs),
            };
            self.functions.insert(Rc::clone(name), union(ours, theirs));
        }
        if self.options != other.options {
            let holds = |name: &&String| !RESTRAINING.contains(&name.as_str()) || (self.has(name) && other.has(name));
            self.options = Rc::new(self.options.union(&other.options).filter(holds).cloned().collect());
        }
        self.exported_functions |= other.exported_functions;
        self.cwd = self.cwd.join(&other.cwd, holes);
        self.traps = union(&self.traps, &other.traps);
        self.status = self.status.filter(|_| self.status == other.status);
        self.overlay = self.overlay.join(&other.overlay, holes);
        self.history = self.history.join(&other.history);
        self.input = self.input.join(&other.input, holes);
        self.output = self.output.join(&other.output, holes);
        self
    }

    /// Joins the state after another round of a loop, giving up on whatever is still changing.
    pub fn widen(&self, next: &Self, holes: &Holes) -> Self {
        let mut wide = self.clone().join(next, holes);
        wide.variables.widen(&self.variables, holes);
        if wide.cwd != self.cwd {
            wide.cwd = Value::one(wide.cwd.widened("a directory that changes in a loop", holes));
        }
        wide
    }
}

pub(super) fn union<T: Clone + PartialEq>(ours: &[T], theirs: &[T]) -> Vec<T> {
    ours.iter().chain(theirs.iter().filter(|item| !ours.contains(item))).cloned().collect()
}

impl History {
    pub fn push(&mut self, path: AbsPath, event: Event) {
        const RECENT: usize = 8;
        let entry = (path, event);
        // A loop that does the same again must reach a state that no longer changes.
        if !self.0.values().rev().take(RECENT).take_while(|(_, event)| !event.saves_work()).any(|last| *last == entry) {
            self.0.insert(self.0.get_max().map_or(0, |(last, _)| last + 1), entry);
        }
    }

    pub fn events(&self) -> Vec<(AbsPath, Event)> {
        self.0.values().cloned().collect()
    }

    /// Keeps what both sides did, and of the rest what may have added work.
    fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        let mut unsure = Vec::new();
        for difference in self.0.diff(&other.0) {
            let (ours, theirs) = match difference {
                DiffItem::Add(_, theirs) => (None, Some(theirs)),
                DiffItem::Remove(position, ours) => (Some((position, ours)), None),
                DiffItem::Update { old, new: (_, theirs) } => (Some(old), Some(theirs)),
            };
            if let Some((position, _)) = ours.filter(|(_, (_, event))| event.saves_work()) {
                joined.0.remove(position);
            }
            unsure.extend(theirs.filter(|(_, event)| !event.saves_work()));
        }
        for (path, event) in unsure {
            joined.push(path.clone(), event.clone());
        }
        joined
    }
}
