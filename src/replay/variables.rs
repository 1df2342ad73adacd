//! Shell variables: their storage, their joining, and reading one.

use std::rc::Rc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};

use super::Replay;
use super::flow::Status;
use super::state::{State, union};
use crate::limits;
use crate::value::{Holes, Unknown, Value};

/// The positional parameters are an array under this name.
pub(super) const ARGUMENTS: &str = "@";
/// Names the unknown that `$?` is after a failure: some number above zero.
pub(super) const FAILED_STATUS: &str = "failure";
const USUAL_SEPARATORS: &str = " \t\n";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Binding {
    /// Whatever the agent's shell had.
    Inherited,
    Unset,
    Text(Rc<str>),
    /// Keys with their values, in order.
    Array(Rc<Vec<(Rc<str>, Rc<str>)>>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variable {
    pub bindings: Vec<Binding>,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Attributes {
    pub exported: bool,
    pub readonly: bool,
    pub associative: bool,
    /// `declare -n`: the value names another variable.
    pub reference: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Variables {
    all: OrdMap<Rc<str>, Variable>,
    /// What the running function's locals hide.
    pub shadowed: OrdMap<Rc<str>, Variable>,
    /// Inherited variables that are known not to be empty.
    pub settled: OrdSet<Rc<str>>,
    /// After `env -i`, nothing is inherited.
    cleared: bool,
    /// Whether code that replay couldn't read may have assigned anything.
    pub sourced_unknown: bool,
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

    pub fn get(&self, name: &str) -> Variable {
        let inherited = || Variable { bindings: vec![Binding::Inherited], attributes: Attributes::default() };
        self.all.get(name).cloned().unwrap_or_else(inherited)
    }

    pub fn put(&mut self, name: &str, variable: Variable) {
        self.all.insert(name.into(), variable);
    }

    /// Binds `name`, keeping its attributes.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.put(name, Variable { bindings: vec![binding], ..self.get(name) });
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

    /// What a child process gets. A variable that was unset stays so.
    pub fn environment(&self) -> Self {
        let crosses = |variable: &Variable| variable.attributes.exported || variable.bindings == [Binding::Unset];
        let all = self.all.iter().filter(|(_, variable)| crosses(variable));
        Self {
            all: all.map(|(name, variable)| (Rc::clone(name), variable.clone())).collect(),
            shadowed: OrdMap::new(),
            ..self.clone()
        }
    }

    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        let mut joined = self.clone();
        for name in differing(&self.all, &other.all) {
            let (ours, theirs) = (self.get(name), other.get(name));
            let mut bindings = union(&ours.bindings, &theirs.bindings);
            if bindings.len() > limits::ALTERNATIVES {
                bindings = summary(bindings, |value| value.merged(holes), holes);
            }
            let exported = ours.attributes.exported || theirs.attributes.exported;
            let readonly = ours.attributes.readonly && theirs.attributes.readonly;
            joined.put(name, Variable { bindings, attributes: Attributes { exported, readonly, ..ours.attributes } });
        }
        for name in differing(&self.shadowed, &other.shadowed) {
            joined.shadowed.extend(other.shadowed.get(name).map(|hidden| (Rc::clone(name), hidden.clone())));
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
    ours: &'a OrdMap<Rc<str>, Variable>,
    theirs: &'a OrdMap<Rc<str>, Variable>,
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

impl Replay<'_> {
    /// One of the variable's alternatives, which it keeps for the rest of this way. Never `Inherited`.
    pub(super) fn lookup(&mut self, state: &mut State, name: &str) -> Binding {
        let name = &*referent(state, name);
        let mut bindings = state.variables.get(name).bindings;
        let binding = match self.choose(bindings.len()) {
            Some(chosen) => {
                if bindings.len() > 1 {
                    state.variables.bind(name, bindings[chosen].clone());
                }
                bindings.swap_remove(chosen)
            }
            None => {
                let spelled = |binding| match binding {
                    Binding::Inherited => {
                        self.inherited(state, name).first().map_or(Binding::Text("".into()), Binding::Text)
                    }
                    Binding::Unset => Binding::Text("".into()),
                    other => other,
                };
                let bindings = bindings.into_iter().map(spelled).collect();
                summary(bindings, |value| value.merged(self.holes), self.holes).pop().unwrap_or(Binding::Unset)
            }
        };
        if binding == Binding::Inherited { self.inherited(state, name) } else { binding }
    }

    /// A variable's text, or the empty string.
    pub(super) fn text_of(&mut self, state: &mut State, name: &str) -> Rc<str> {
        self.lookup(state, name).first().unwrap_or_else(|| "".into())
    }

    /// The characters at which fields are split.
    pub(super) fn separators(&mut self, state: &mut State) -> Rc<str> {
        self.lookup(state, "IFS").first().unwrap_or_else(|| USUAL_SEPARATORS.into())
    }

    fn inherited(&mut self, state: &mut State, name: &str) -> Binding {
        let unknown = |unknown| self.holes.text(unknown);
        let text = match name {
            "PWD" => self.cwd(state).to_string(),
            "?" => match state.status {
                Some(Status::Success) => "0".to_owned(),
                Some(Status::Failure) => unknown(Unknown::Token(FAILED_STATUS.into())),
                None => unknown(Unknown::Token("status".into())),
            },
            "#" => self.lookup(state, ARGUMENTS).items().len().to_string(),
            "0" => if state.is_zsh() { "zsh" } else { "bash" }.to_owned(),
            "IFS" => USUAL_SEPARATORS.to_owned(),
            "OPTIND" => "1".to_owned(),
            "$" | "!" | "-" | "RANDOM" | "SRANDOM" | "BASHPID" | "PPID" | "UID" | "EUID" | "SECONDS" | "LINENO"
            | "EPOCHSECONDS" | "OSTYPE" | "HOSTNAME" | "BASH_VERSION" => {
                unknown(Unknown::Token(format!("${name}").into()))
            }
            ARGUMENTS | "DIRSTACK" | "CDPATH" | "GLOBIGNORE" | "BASH_SOURCE" => return Binding::Unset,
            _ if state.variables.cleared => return Binding::Unset,
            "HOME" if self.elsewhere.is_none() => self.setting.home.as_str().to_owned(),
            "USER" | "LOGNAME" => {
                self.setting.oracle.variable("USER").unwrap_or_else(|| self.setting.home.name().to_owned())
            }
            "TMPDIR" => self
                .setting
                .oracle
                .variable(name)
                .filter(|set| !set.is_empty())
                .unwrap_or_else(|| unknown(Unknown::TempDir)),
            _ if state.variables.sourced_unknown && self.frame.is_script() => {
                unknown(Unknown::Varying(format!("${name}").into()))
            }
            // A script's own flag, on a way where it hasn't been set.
            _ if self.frame.assigns(name) && self.setting.oracle.variable(name).is_none() => return Binding::Unset,
            _ => unknown(Unknown::Variable(name.into())),
        };
        Binding::Text(text.into())
    }

    pub(super) fn assign(&mut self, state: &mut State, name: &str, binding: Binding) {
        let name = referent(state, name);
        let mut attributes = state.variables.get(&name).attributes;
        if attributes.readonly {
            return;
        }
        // Assigning to a variable that came from the environment changes the environment.
        attributes.exported |=
            state.has("allexport") || &*name == "HOME" || self.setting.oracle.variable(&name).is_some();
        state.variables.put(&name, Variable { bindings: vec![binding], attributes });
        self.assigned.insert(name);
    }

    pub(super) fn assign_text(&mut self, state: &mut State, name: &str, text: &str) {
        self.note(|replay| format!("{name} is {}", replay.quoted(text)));
        self.assign(state, name, Binding::Text(text.into()));
    }

    /// `text` with the variables that are now known not to be empty marked so.
    pub(super) fn with_settled(&self, state: &State, text: Rc<str>) -> Rc<str> {
        if state.variables.settled.is_empty() || crate::value::text::is_known(&text) {
            return text;
        }
        let settle = |unknown: &Unknown| match unknown {
            Unknown::Variable(name) if state.variables.settled.contains(name) => {
                Some(self.holes.text(Unknown::Settled(Rc::clone(name))))
            }
            _ => None,
        };
        self.holes.fill(&text, settle).into()
    }

    /// Records that `text` is not empty on this way.
    pub(super) fn settle(&self, state: &mut State, text: &str) {
        if let (Some((_, Unknown::Variable(name))), 1) = (self.holes.within(text).next(), text.chars().count()) {
            state.variables.settled.insert(name);
        }
    }
}

fn referent(state: &State, name: &str) -> Rc<str> {
    let variable = state.variables.all.get(name).filter(|variable| variable.attributes.reference);
    variable.and_then(|variable| variable.bindings.first()?.first()).unwrap_or_else(|| name.into())
}
