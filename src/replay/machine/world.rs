//! Everything about a process and the disk that can differ between two branches. Cloning is cheap.

use super::flow::Branch;
use super::history::History;
use super::stream::{Input, Stream};
use super::sweeps::Sweeps;
use super::variables::Variables;
use crate::system::{AbsPath, Overlay};
use crate::value::{Holes, Value};

#[derive(Clone, PartialEq)]
pub struct World {
    pub variables: Variables,
    /// The logical working directory.
    pub cwd: Value,
    pub overlay: Overlay,
    pub input: Input,
    pub output: Stream,
    pub(super) history: History,
    pub(super) sweeps: Sweeps,
}

impl World {
    pub fn new(cwd: &AbsPath) -> Self {
        Self {
            variables: Variables::default(),
            cwd: Value::one(cwd.as_str()),
            overlay: Overlay::default(),
            input: Input::Terminal,
            output: Stream::default(),
            history: History::default(),
            sweeps: Sweeps::default(),
        }
    }

    /// This world after a child process has ended in `child`. Its variables and directory end with it.
    pub fn after(&self, child: Self) -> Self {
        Self { variables: self.variables.clone(), cwd: self.cwd.clone(), ..child }
    }

    /// As `after`, for a child whose output was captured, so that this world keeps its own streams.
    pub(super) fn after_captured(&self, child: Self) -> Self {
        Self { input: self.input.clone(), output: self.output.clone(), ..self.after(child) }
    }

    /// Takes no listing so far to have been acted on whole, as after a filter whose result isn't known.
    pub fn forget_listings(&mut self) {
        self.sweeps = Sweeps::default();
    }

    /// Gives up on whatever has changed since `before`, so that a loop comes to rest.
    pub fn forget_changes(&mut self, before: &Self, holes: &Holes) {
        self.variables.widen(&before.variables, holes);
        if self.cwd != before.cwd {
            self.cwd = Value::one(self.cwd.widened("a directory that changes in a loop", holes));
        }
    }
}

impl Branch for World {
    fn world(&self) -> &World {
        self
    }

    fn world_mut(&mut self) -> &mut World {
        self
    }

    fn join(self, other: &Self, holes: &Holes) -> Self {
        Self {
            variables: self.variables.join(&other.variables, holes),
            cwd: self.cwd.join(&other.cwd, holes),
            overlay: self.overlay.join(&other.overlay, holes),
            input: self.input.join(&other.input, holes),
            output: self.output.join(&other.output, holes),
            history: self.history.join(&other.history),
            sweeps: self.sweeps.join(&other.sweeps),
        }
    }
}

pub fn union<T: Clone + PartialEq>(ours: &[T], theirs: &[T]) -> Vec<T> {
    ours.iter().chain(theirs.iter().filter(|item| !ours.contains(item))).cloned().collect()
}
