//! Variables, those of the environment among them: their storage, their joining, and reading one.

use std::rc::Rc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};

use super::Machine;
use super::world::{World, union};
use crate::limits;
use crate::value::{Holes, Producer, Unknown, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// Whatever the agent's shell had.
    Inherited,
    Unset,
    Text(Rc<str>),
    /// Keys with their values, in order.
    Array(Rc<Vec<(Rc<str>, Rc<str>)>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub bindings: Vec<Binding>,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    pub exported: bool,
    pub readonly: bool,
    pub associative: bool,
    /// Whether its value names another variable, which is then meant.
    pub reference: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Variables {
    /// A change copies the entries beside its own, so they are shared.
    all: OrdMap<Rc<str>, Rc<Variable>>,
    /// Inherited variables that are known not to be empty.
    settled: OrdSet<Rc<str>>,
    /// After `env -i`, nothing is inherited.
    cleared: bool,
    /// Whether code that replay couldn't read may have assigned anything.
    pub sourced_unknown: bool,
    /// If it inherits secrets from where rootfence can't look, what a reason calls them: "the pod's variables".
    pub unseen_secrets: Option<&'static str>,
}

impl Binding {
    pub fn array(items: impl IntoIterator<Item = impl Into<Rc<str>>>) -> Self {
        Self::Array(Rc::new(
            items.into_iter().enumerate().map(|(at, item)| (at.to_string().into(), item.into())).collect(),
        ))
    }

    pub fn items(&self) -> Vec<Rc<str>> {
        match self {
            Self::Inherited | Self::Unset => Vec::new(),
            Self::Text(text) => vec![Rc::clone(text)],
            Self::Array(entries) => entries.iter().map(|(_, item)| Rc::clone(item)).collect(),
        }
    }

    pub fn first(&self) -> Option<Rc<str>> {
        match self {
            Self::Array(entries) => entries.first().map(|(_, item)| Rc::clone(item)),
            other => other.items().pop(),
        }
    }
}

impl Variables {
    pub fn empty_environment() -> Self {
        Self { cleared: true, ..Self::default() }
    }

    /// Those of a process of which nothing is known.
    pub fn unknown() -> Self {
        Self { sourced_unknown: true, ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Variable {
        let inherited = || Variable { bindings: vec![Binding::Inherited], attributes: Attributes::default() };
        self.all.get(name).map_or_else(inherited, |variable| Variable::clone(variable))
    }

    pub fn bindings(&self, name: &str) -> &[Binding] {
        const INHERITED: &[Binding] = &[Binding::Inherited];
        self.all.get(name).map_or(INHERITED, |variable| &variable.bindings)
    }

    pub fn attributes(&self, name: &str) -> Attributes {
        self.all.get(name).map(|variable| variable.attributes).unwrap_or_default()
    }

    pub fn put(&mut self, name: &str, variable: Variable) {
        self.all.insert(name.into(), Rc::new(variable));
    }

    /// Binds `name`, keeping its attributes.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.put(name, Variable { bindings: vec![binding], attributes: self.attributes(name) });
    }

    pub fn set_attributes(&mut self, name: &str, change: impl FnOnce(&mut Attributes)) {
        let mut variable = self.get(name);
        change(&mut variable.attributes);
        self.put(name, variable);
    }

    pub fn export(&mut self, name: &str, text: &str) {
        let attributes = Attributes { exported: true, ..Attributes::default() };
        self.put(name, Variable { bindings: vec![Binding::Text(text.into())], attributes });
    }

    /// The first text that a child process may find under `name`, if the line has put one there.
    pub fn exported(&self, name: &str) -> Option<Rc<str>> {
        self.all.get(name).filter(|variable| variable.attributes.exported)?.bindings.first()?.first()
    }

    /// All that the line's own variables may hold.
    pub fn texts(&self) -> impl Iterator<Item = Rc<str>> {
        self.all.values().flat_map(|variable| &variable.bindings).flat_map(Binding::items)
    }

    /// Each text that one of the line's own variables may hold, if its attributes are `wanted`, with its name.
    pub fn named_texts(&self, wanted: impl Fn(Attributes) -> bool) -> impl Iterator<Item = (Rc<str>, Rc<str>)> {
        let variables = self.all.iter().filter(move |(_, variable)| wanted(variable.attributes));
        variables.flat_map(|(name, variable)| {
            variable.bindings.iter().flat_map(Binding::items).map(|text| (Rc::clone(name), text))
        })
    }

    pub fn may_inherit(&self, name: &str) -> bool {
        !self.cleared && self.bindings(name).contains(&Binding::Inherited)
    }

    /// What a child process gets. A variable that was unset stays so.
    pub fn environment(&self) -> Self {
        let crosses = |variable: &Variable| variable.attributes.exported || variable.bindings == [Binding::Unset];
        let all = self.all.iter().filter(|(_, variable)| crosses(variable));
        Self { all: all.map(|(name, variable)| (Rc::clone(name), Rc::clone(variable))).collect(), ..self.clone() }
    }

    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        let mut joined = self.clone();
        for name in differing(&self.all, &other.all) {
            let (ours, theirs) = (self.get(name), other.get(name));
            holes.count_joined(ours.bindings.len() + theirs.bindings.len());
            let mut bindings = union(&ours.bindings, &theirs.bindings);
            if bindings.len() > limits::ALTERNATIVES {
                bindings = summary(bindings, |value| value.merged(holes), holes);
            }
            let exported = ours.attributes.exported || theirs.attributes.exported;
            let readonly = ours.attributes.readonly && theirs.attributes.readonly;
            joined.put(name, Variable { bindings, attributes: Attributes { exported, readonly, ..ours.attributes } });
        }

        if self.settled != other.settled {
            joined.settled = self.settled.clone().intersection(other.settled.clone());
        }
        joined.sourced_unknown |= other.sourced_unknown;
        joined
    }

    /// Makes unknown each variable that differs from what it was `before`.
    pub fn widen(&mut self, before: &Self, holes: &Holes) {
        for name in differing(&before.all, &self.all.clone()) {
            let variable = self.get(name);
            let what = format!("${name}, which changes in a loop");
            self.put(
                name,
                Variable {
                    bindings: summary(variable.bindings, |value| value.widened(&what, holes), holes),
                    ..variable
                },
            );
        }
    }
}

fn differing<'a>(
    ours: &'a OrdMap<Rc<str>, Rc<Variable>>,
    theirs: &'a OrdMap<Rc<str>, Rc<Variable>>,
) -> impl Iterator<Item = &'a Rc<str>> {
    ours.diff(theirs).map(|difference| match difference {
        DiffItem::Add(name, _) | DiffItem::Remove(name, _) | DiffItem::Update { old: (name, _), .. } => name,
    })
}

/// Folds all texts and array items into one string.
fn summary(bindings: Vec<Binding>, fold: impl Fn(&Value) -> Rc<str>, holes: &Holes) -> Vec<Binding> {
    let is_array = bindings.iter().any(|binding| matches!(binding, Binding::Array(_)));
    let strings: Vec<Rc<str>> = bindings.iter().flat_map(Binding::items).collect();
    let folded = (!strings.is_empty()).then(|| fold(&Value::any_of(strings, holes)));
    let mut kept: Vec<Binding> =
        bindings.into_iter().filter(|binding| matches!(binding, Binding::Inherited | Binding::Unset)).collect();
    kept.extend(folded.map(|text| if is_array { Binding::array([text]) } else { Binding::Text(text) }));
    kept
}

impl Machine<'_> {
    /// One of the variable's alternatives, which it keeps for the rest of this way. Never `Inherited`: `inherited`
    /// says what that means in the caller's language.
    pub fn lookup(
        &mut self,
        world: &mut World,
        name: &str,
        inherited: impl Fn(&mut Self, &mut World, &str) -> Binding,
    ) -> Binding {
        let name = &*referent(world, name);
        let mut bindings = world.variables.bindings(name).to_vec();
        let binding = match self.choose(bindings.len()) {
            Some(chosen) => {
                if bindings.len() > 1 {
                    world.variables.bind(name, bindings[chosen].clone());
                }
                bindings.swap_remove(chosen)
            }
            None => {
                let spelled = |binding| match binding {
                    Binding::Inherited => {
                        inherited(self, world, name).first().map_or(Binding::Text("".into()), Binding::Text)
                    }
                    Binding::Unset => Binding::Text("".into()),
                    other => other,
                };
                let bindings = bindings.into_iter().map(spelled).collect();
                summary(bindings, |value| value.merged(self.holes), self.holes).pop().unwrap_or(Binding::Unset)
            }
        };
        if binding == Binding::Inherited { inherited(self, world, name) } else { binding }
    }

    /// The text that a program finds in a variable, or the empty string.
    pub fn variable(&mut self, world: &mut World, name: &str) -> Rc<str> {
        self.lookup(world, name, Self::inherited).first().unwrap_or_else(|| "".into())
    }

    /// What a variable holds that the line hasn't set.
    pub fn inherited(&mut self, world: &mut World, name: &str) -> Binding {
        let unknown = |unknown| self.holes.text(unknown);
        let from_hook = |name| self.scene.oracle.variable(name);
        let text = match name {
            "PWD" => self.cwd(world).to_string(),
            _ if world.variables.cleared => return Binding::Unset,
            "HOME" if self.elsewhere.is_none() => self.scene.home.as_str().to_owned(),
            "USER" | "LOGNAME" => from_hook("USER").unwrap_or_else(|| self.scene.home.name().to_owned()),
            "TMPDIR" => from_hook(name).filter(|set| !set.is_empty()).unwrap_or_else(|| unknown(Unknown::TempDir)),
            // A backslash would be an escape in a pattern.
            _ if let Some(set) = self.windows_variable(&name.to_ascii_uppercase()) => set.replace('\\', "/"),
            _ if let Some(secret) = self.inherited_secret(world, name) => secret,
            _ if world.variables.sourced_unknown && self.frame.is_script() => {
                unknown(Unknown::Varying(format!("${name}").into()))
            }
            _ => unknown(Unknown::Variable(name.into())),
        };
        Binding::Text(text.into())
    }

    /// As `inherited`, for a shell that reads no start-up file and so has just the hook's environment. `Inherited` if
    /// that lacks the variable.
    pub fn in_environment(&mut self, world: &mut World, name: &str) -> Binding {
        let own = || self.scene.oracle.variable(name).filter(|_| self.elsewhere.is_none());
        match self.windows_variable(name).or_else(|| self.inherited_secret(world, name)).or_else(own) {
            // What it is changed to is then seen to hold the old one.
            _ if name == "PATH" => Binding::Text(self.holes.text(Unknown::Settled(name.into())).into()),
            _ if world.variables.cleared => Binding::Unset,
            Some(text) => Binding::Text(text.into()),
            None if name == "HOME" && self.drives().is_none() => self.inherited(world, name),
            None => Binding::Inherited,
        }
    }

    /// Gives the variable that was assigned, unless it is read-only.
    pub fn assign(&mut self, world: &mut World, name: &str, binding: Binding) -> Option<Rc<str>> {
        let name = referent(world, name);
        let mut attributes = world.variables.attributes(&name);
        if attributes.readonly {
            return None;
        }
        // Assigning to a variable that came from the environment changes the environment.
        attributes.exported |= &*name == "HOME" || self.scene.oracle.variable(&name).is_some();
        let binding = match binding {
            Binding::Text(text) if self.holes.has_secret(&text) => Binding::Text(self.holes.as_values(&text).into()),
            other => other,
        };
        world.variables.put(&name, Variable { bindings: vec![binding], attributes });
        self.assigned.insert(Rc::clone(&name));
        Some(name)
    }

    /// `text` with the variables that are now known not to be empty marked so.
    pub fn with_settled(&self, world: &World, text: Rc<str>) -> Rc<str> {
        if world.variables.settled.is_empty() || crate::value::text::is_known(&text) {
            return text;
        }
        let settle = |unknown: &Unknown| match unknown {
            Unknown::Variable(name) if world.variables.settled.contains(name) => {
                Some(self.holes.text(Unknown::Settled(Rc::clone(name))))
            }
            _ => None,
        };
        self.holes.fill(&text, settle).into()
    }

    /// Records that `text` is not empty on this way.
    pub fn settle(&self, world: &mut World, text: &str) {
        match self.holes.only(text) {
            Some(Unknown::Variable(name)) => drop(world.variables.settled.insert(name)),
            // All that one program prints has the same hole, so this is known only of the variable that was tested.
            Some(Unknown::Output(producer))
                if let Some(name) = &self.current.last_unknown_read
                    && world.variables.bindings(name) == [Binding::Text(text.into())] =>
            {
                let printed = self.holes.text(Unknown::Output(Producer { has_printed: true, ..producer }));
                world.variables.bind(name, Binding::Text(printed.into()));
            }
            _ => {}
        }
    }
}

fn referent(world: &World, name: &str) -> Rc<str> {
    let variable = world.variables.all.get(name).filter(|variable| variable.attributes.reference);
    variable.and_then(|variable| variable.bindings.first()?.first()).unwrap_or_else(|| name.into())
}
