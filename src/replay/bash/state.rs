//! Everything that a shell remembers from one command to the next. Cloning is cheap.

use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::functions::Functions;
use crate::replay::machine::{Branch, Flow, SUCCESS, Script, Status, Variable, World, union};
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

impl State {
    pub fn new(world: World, dialect: Dialect) -> Self {
        Self {
            world,
            functions: Functions::default(),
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
        for difference in self.shadowed.clone().diff(&other.shadowed) {
            if let DiffItem::Add(name, hidden) | DiffItem::Update { new: (name, hidden), .. } = difference {
                self.shadowed.insert(Rc::clone(name), hidden.clone());
            }
        }
        Self {
            world: self.world.join(&other.world, holes),
            functions: self.functions.join(&other.functions, holes),
            exports_functions: self.exports_functions || other.exports_functions,
            options: self.options.join(other.options),
            traps: union(&self.traps, &other.traps),
            status: if self.status == other.status { self.status } else { None },
            has_predicted_success: self.has_predicted_success || other.has_predicted_success,
            ..self
        }
    }
}
