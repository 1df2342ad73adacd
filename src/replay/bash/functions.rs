//! The functions that a shell has, and which of them a command may come to.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sift::SMALL_BYTES;
use super::syntax::Command;
use crate::replay::machine::{Frame, Machine, Names, Survey, Work, union};
use crate::replay::programs::signs::Signs;
use crate::value::Holes;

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

/// Cloning is cheap.
#[derive(Clone, Default)]
pub(super) struct Functions(Rc<Table>);

/// The bodies that each function may have. `None`: it isn't defined.
type Bodies = OrdMap<Rc<str>, Vec<Option<Function>>>;

#[derive(Default)]
struct Table {
    bodies: Bodies,
    /// By the names that a command calls. It holds for these bodies only, so a definition makes a new table.
    called: RefCell<FxHashMap<Names, Rc<Called>>>,
}

/// The functions that a command may call, directly or not.
pub(super) struct Called {
    /// The names of those that the command calls itself.
    pub names: Names,
    pub all: Vec<Rc<Survey>>,
    /// The short ones that take arguments, and that the command comes to through such ones alone.
    pub handing_on: Vec<Rc<Survey>>,
    /// Of all of them together.
    pub signs: Signs,
    pub bytes: usize,
    assigned: OnceCell<Vec<Rc<str>>>,
}

impl Called {
    /// The variables that they may assign, other than their own locals.
    pub fn assigned(&self) -> &[Rc<str>] {
        self.assigned.get_or_init(|| {
            let global =
                self.all.iter().flat_map(|survey| survey.assigned.iter().filter(|name| !survey.local.contains(name)));
            BTreeSet::from_iter(global.cloned()).into_iter().collect()
        })
    }
}

impl PartialEq for Functions {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0.bodies == other.0.bodies
    }
}

impl Functions {
    fn of(bodies: Bodies) -> Self {
        Self(Rc::new(Table { bodies, called: RefCell::default() }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.bodies.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.bodies.contains_key(name)
    }

    /// The bodies that `name` may have. `None`: it isn't defined.
    pub fn bodies(&self, name: &str) -> &[Option<Function>] {
        const UNDEFINED: &[Option<Function>] = &[None];
        self.0.bodies.get(name).map_or(UNDEFINED, Vec::as_slice)
    }

    pub fn define(&mut self, name: &str, function: Function) {
        *self = Self::of(self.0.bodies.update(name.into(), vec![Some(function)]));
    }

    pub fn remove(&mut self, name: &str) {
        if self.has(name) {
            *self = Self::of(self.0.bodies.without(name));
        }
    }

    pub fn join(self, other: &Self, holes: &Holes) -> Self {
        if Rc::ptr_eq(&self.0, &other.0) {
            return self;
        }
        let mut joined = self.0.bodies.clone();
        for difference in self.0.bodies.diff(&other.0.bodies) {
            let (name, ours, theirs) = match difference {
                DiffItem::Add(name, bodies) | DiffItem::Remove(name, bodies) => (name, bodies, &vec![None]),
                DiffItem::Update { old: (name, ours), new: (_, theirs) } => (name, ours, theirs),
            };
            holes.count_joined(ours.len() * theirs.len());
            joined.insert(Rc::clone(name), union(ours, theirs));
        }
        Self::of(joined)
    }

    /// What the code of `caller` may come to.
    pub fn called(&self, machine: &mut Machine<'_>, caller: &Survey) -> Rc<Called> {
        let names = machine.functions_in(caller);
        if let Some(known) = self.0.called.borrow().get(&names) {
            return Rc::clone(known);
        }
        let all = self.reached(machine, &names, |_| true);
        machine.budget.spend(all.len(), Work::Word);
        let called = Called {
            names: Rc::clone(&names),
            handing_on: self.reached(machine, &names, |survey| survey.bytes <= SMALL_BYTES && survey.has_arguments),
            signs: all.iter().fold(Signs::default(), |signs, survey| signs.with(survey.signs)),
            bytes: all.iter().map(|survey| survey.bytes).sum(),
            all,
            assigned: OnceCell::new(),
        };
        Rc::clone(self.0.called.borrow_mut().entry(names).or_insert(Rc::new(called)))
    }

    /// The functions with these `names` and all that they call, but only as far as each `counts`.
    fn reached(&self, machine: &mut Machine<'_>, names: &Names, counts: fn(&Survey) -> bool) -> Vec<Rc<Survey>> {
        let (mut seen, mut pending) = (FxHashSet::from_iter(names.iter().cloned()), names.to_vec());
        let mut reached = Vec::new();
        while let Some(name) = pending.pop() {
            for function in self.bodies(&name).iter().flatten() {
                let survey = machine.survey_at(&function.frame, function.body.span);
                if counts(&survey) {
                    let next = machine.functions_in(&survey);
                    pending.extend(next.iter().filter(|name| seen.insert(Rc::clone(name))).cloned());
                    reached.push(survey);
                }
            }
        }
        reached
    }
}
