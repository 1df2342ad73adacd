//! Everything about a process and the disk that can differ between two branches. Cloning is cheap.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::flow::Branch;
use super::history::History;
use super::stream::{Input, Stream};
use super::sweeps::Sweeps;
use super::variables::Variables;
use crate::system::{AbsPath, Overlay};
use crate::value::{Holes, Value};

/// Its parts are read and changed as if they were its own fields. Most commands change none of them, so they are shared
/// between copies until one does.
#[derive(Clone)]
pub struct World(Rc<Parts>);

#[derive(Clone, PartialEq)]
pub struct Parts {
    pub variables: Variables,
    /// The logical working directory.
    pub cwd: Value,
    pub overlay: Overlay,
    pub input: Input,
    pub output: Stream,
    pub(super) history: History,
    pub(super) sweeps: Sweeps,
}

impl Deref for World {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut Parts {
        Rc::make_mut(&mut self.0)
    }
}

impl PartialEq for World {
    fn eq(&self, other: &Self) -> bool {
        self.is_copy_of(other) || self.0 == other.0
    }
}

impl World {
    pub fn new(cwd: &AbsPath) -> Self {
        Self(Rc::new(Parts {
            variables: Variables::default(),
            cwd: Value::one(cwd.as_str()),
            overlay: Overlay::default(),
            input: Input::Terminal,
            output: Stream::default(),
            history: History::default(),
            sweeps: Sweeps::default(),
        }))
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn with_input(mut self, input: Input) -> Self {
        self.input = input;
        self
    }

    /// This world with nothing printed yet, so that what is printed next can be taken from it.
    pub fn collecting(&self) -> Self {
        let mut world = self.clone();
        world.output = Stream::default();
        world
    }

    /// This world after a child process has ended in `child`. Its variables and directory end with it.
    pub fn after(&self, mut child: Self) -> Self {
        if !self.is_copy_of(&child) {
            (child.variables, child.cwd) = (self.variables.clone(), self.cwd.clone());
        }
        child
    }

    /// As `after`, for a child whose output was captured, so that this world keeps its own streams.
    pub(super) fn after_captured(&self, child: Self) -> Self {
        let mut world = self.after(child);
        (world.input, world.output) = (self.input.clone(), self.output.clone());
        world
    }

    /// Takes note that a program has run that may have made or removed anything.
    pub fn unsettle(&mut self) {
        // Even a write that changes nothing would copy the parts.
        if !self.overlay.unsettled {
            self.overlay.unsettled = true;
        }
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
        if self.is_copy_of(other) {
            return self;
        }
        Self(Rc::new(Parts {
            variables: self.variables.join(&other.variables, holes),
            cwd: self.cwd.join(&other.cwd, holes),
            overlay: self.overlay.join(&other.overlay, holes),
            input: self.input.join(&other.input, holes),
            output: self.output.join(&other.output, holes),
            history: self.history.join(&other.history),
            sweeps: self.sweeps.clone().join(&other.sweeps),
        }))
    }
}

pub fn union<T: Clone + PartialEq>(ours: &[T], theirs: &[T]) -> Vec<T> {
    ours.iter().chain(theirs.iter().filter(|item| !ours.contains(item))).cloned().collect()
}
