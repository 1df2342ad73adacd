//! Everything that PowerShell remembers from one statement to the next. Cloning is cheap.

use std::rc::Rc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, Vector};

use super::object::Object;
use crate::replay::machine::{Branch, Flow, World};
use crate::value::Holes;

/// Under their names in lower case. A function is the variable `function:NAME`, and an alias `alias:NAME`.
type Variables = OrdMap<Rc<str>, Object>;

/// PowerShell's own state is kept in global variables, under names that no script would use.
pub(super) const LOCATIONS: &str = "<locations>";
pub(super) const LAST_LOCATION: &str = "<last location>";
/// .NET reads relative paths from here, and `Set-Location` doesn't change it.
pub(super) const PROCESS_DIRECTORY: &str = "<process directory>";
pub(super) const STRICT_MODE: &str = "<strict mode>";

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub world: World,
    /// The global scope first.
    pub scopes: Vec<Variables>,
    /// What has been put out and not yet taken.
    pub output: Vector<Object>,
}

impl State {
    pub fn new(world: World) -> Self {
        let directories = world.cwd.strings().iter().cloned().map(Object::Text);
        let start = if let Some(only) = world.cwd.only() {
            Object::Text(Rc::clone(only))
        } else {
            Object::Either(directories.collect())
        };
        Self { world, scopes: vec![OrdMap::unit(PROCESS_DIRECTORY.into(), start)], output: Vector::new() }
    }

    /// The innermost scope that may have the variable.
    pub fn scope_of(&self, name: &str) -> Option<usize> {
        self.scopes.iter().rposition(|scope| scope.contains_key(name))
    }

    pub fn get(&self, name: &str) -> Option<Object> {
        self.scopes[self.scope_of(name)?].get(name).cloned()
    }

    pub fn set(&mut self, name: &str, value: Object) {
        self.set_in(self.scopes.len() - 1, name, value);
    }

    pub fn set_in(&mut self, scope: usize, name: &str, value: Object) {
        if value == Object::Unset {
            self.scopes[scope].remove(name);
        } else {
            self.scopes[scope].insert(name.into(), value);
        }
    }

    /// Makes `item` the innermost scope's `$_`, and gives what that was.
    pub fn replace_current(&mut self, item: &Object) -> Object {
        let outer = self.scopes[self.scopes.len() - 1].get("_").cloned().unwrap_or(Object::Unset);
        self.set("_", item.clone());
        outer
    }

    /// This state after something that it had the machine do.
    pub fn in_worlds(&self, flow: Flow<World>) -> Flow<Self> {
        flow.map(|_, world| Self { world, scopes: self.scopes.clone(), output: self.output.clone() })
    }

    /// Replaces each variable that differs in `other` by what `combine` makes of the two.
    fn combine(&mut self, other: &Self, combine: impl Fn(&str, &Object, &Object) -> Object) {
        for (ours, theirs) in self.scopes.iter_mut().zip(&other.scopes) {
            for difference in ours.clone().diff(theirs) {
                let (name, one, another) = match difference {
                    DiffItem::Add(name, value) | DiffItem::Remove(name, value) => (name, value, &Object::Unset),
                    DiffItem::Update { old: (name, one), new: (_, another) } => (name, one, another),
                };
                ours.insert(Rc::clone(name), combine(name, one, another));
            }
        }
    }
}

/// What follows the beginning that two outputs share may be missing, unless it is one object in each.
fn joined_output(ours: &Vector<Object>, theirs: &Vector<Object>, holes: &Holes) -> Vector<Object> {
    if ours.ptr_eq(theirs) {
        return ours.clone();
    }
    let shared = ours.iter().zip(theirs).take_while(|(one, another)| one == another).count();
    holes.count_joined(shared / 16 + ours.len() + theirs.len() - 2 * shared);
    let (mut joined, ours, theirs) = (ours.take(shared), ours.skip(shared), theirs.skip(shared));
    match (ours.len(), theirs.len()) {
        (1, 1) => joined.push_back(ours[0].join(&theirs[0], holes)),
        _ => joined.extend(ours.iter().chain(&theirs).map(Object::perhaps)),
    }
    joined
}

impl Branch for State {
    fn world(&self) -> &World {
        &self.world
    }

    fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    fn join(mut self, other: &Self, holes: &Holes) -> Self {
        self.combine(other, |_, one, another| one.join(another, holes));
        Self {
            output: joined_output(&self.output, &other.output, holes),
            world: self.world.join(&other.world, holes),
            ..self
        }
    }

    fn widen(&self, next: &Self, holes: &Holes) -> Self {
        let mut wide = Self { world: self.world.widen(&next.world, holes), ..self.clone().join(next, holes) };
        wide.combine(self, |name, one, another| {
            let what = format!("${name}, which changes in a loop");
            Object::summary(&[one.clone(), another.clone()], holes, |texts| texts.widened(&what, holes))
        });
        wide
    }
}
