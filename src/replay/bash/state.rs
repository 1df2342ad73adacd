//! Everything that a shell remembers from one command to the next. Cloning is cheap.

use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::syntax::Command;
use crate::replay::machine::{Branch, Flow, Frame, SUCCESS, Script, Status, Variable, World, union};
use crate::replay::programs::{Dialect, ShellOptions};
use crate::value::Holes;

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub world: World,
    pub functions: Functions,
    /// After an `export -f`, child shells are taken to get every function.
    pub exports_functions: bool,
    /// The variables that the running function's locals hide.
    pub shadowed: OrdMap<Rc<str>, Variable>,
    pub dialect: Dialect,
    pub options: ShellOptions,
    /// Each signal with its handler's text.
    pub traps: Vec<(Rc<str>, Rc<Script>)>,
    /// `$?`, if it is the same on every way to here.
    pub status: Option<Status>,
    /// Whether the last command succeeded only by what the disk says now.
    pub has_predicted_success: bool,
}

/// The bodies that each function may have. `None`: it isn't defined.
pub(super) type Functions = OrdMap<Rc<str>, Vec<Option<Function>>>;

#[derive(Clone)]
pub(super) struct Function {
    pub body: Rc<Command>,
    pub frame: Rc<Frame>,
    /// The [flags](super::Scope::flags) of the text that defines it.
    pub flags: Rc<BTreeSet<String>>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
    }
}

impl State {
    pub fn new(world: World, dialect: Dialect) -> Self {
        Self {
            world,
            functions: OrdMap::new(),
            exports_functions: false,
            shadowed: OrdMap::new(),
            dialect,
            options: ShellOptions::default(),
            traps: Vec::new(),
            status: None,
            has_predicted_success: false,
        }
    }

    pub fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    /// This shell after something that it had the machine do.
    pub fn in_worlds(&self, flow: Flow<World>) -> Flow<Self> {
        flow.map(|outcome, world| Self { world, has_predicted_success: outcome == SUCCESS, ..self.clone() })
    }
}

impl Branch for State {
    fn world(&self) -> &World {
        &self.world
    }

    fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    fn join(mut self, other: &Self, holes: &Holes) -> Self {
        holes.count_joined(self.traps.len() * other.traps.len());
        for difference in self.functions.clone().diff(&other.functions) {
            let (name, ours, theirs) = match difference {
                DiffItem::Add(name, bodies) | DiffItem::Remove(name, bodies) => (name, bodies, &vec![None]),
                DiffItem::Update { old: (name, ours), new: (_, theirs) } => (name, ours, theirs),
            };
            holes.count_joined(ours.len() * theirs.len());
            self.functions.insert(Rc::clone(name), union(ours, theirs));
        }
        for difference in self.shadowed.clone().diff(&other.shadowed) {
            if let DiffItem::Add(name, hidden) | DiffItem::Update { new: (name, hidden), .. } = difference {
                self.shadowed.insert(Rc::clone(name), hidden.clone());
            }
        }
        Self {
            world: self.world.join(&other.world, holes),
            exports_functions: self.exports_functions || other.exports_functions,
            options: self.options.join(other.options),
            traps: union(&self.traps, &other.traps),
            status: if self.status == other.status { self.status } else { None },
            has_predicted_success: self.has_predicted_success || other.has_predicted_success,
            ..self
        }
    }
}
