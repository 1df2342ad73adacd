//! Assignments, and the builtins that declare and unset variables.

use std::rc::Rc;

use crate::limits::Limit;
use crate::replay::bash::state::State;
use crate::replay::bash::syntax::{Assigned, Assignment, Element, is_name};
use crate::replay::bash::{Bash, Flow};
use crate::replay::machine::{Attributes, Binding, Expanded, Listed, Variable};
use crate::replay::programs::options::Options;
use crate::replay::programs::{self, Arg};
use crate::value::Unknown;

type Entries = Vec<(Rc<str>, Rc<str>)>;

impl Bash<'_, '_> {
    pub(in crate::replay::bash) fn assignment(&mut self, state: &mut State, assignment: &Assignment) -> Expanded<()> {
        let binding = self.assigned_binding(state, assignment)?;
        self.bind_noting(state, &assignment.name, binding);
        Ok(())
    }

    fn bind_noting(&mut self, state: &mut State, name: &str, binding: Binding) {
        match binding {
            Binding::Text(text) => {
                self.trace(state, [&*text]);
                self.assign_text(state, name, &text);
            }
            other => self.assign(state, name, other),
        }
    }

    fn assigned_binding(&mut self, state: &mut State, assignment: &Assignment) -> Expanded<Binding> {
        let name = &assignment.name;

        let keeps_old = assignment.append || assignment.index.is_some();
        let old = if keeps_old { self.lookup(state, name) } else { Binding::Unset };
        let mut entries: Entries = match &old {
            Binding::Array(entries) if self.machine.budget.affords(size_of_val(entries.as_slice())) => entries.to_vec(),
            Binding::Array(_) => {
                vec![("0".into(), self.machine.holes.text(Unknown::Exceeded(Limit::Expansion)).into())]
            }
            // `list+=(x)` on a variable that the line never set starts a new list.
            _ => old
                .first()
                .filter(|text| crate::value::text::is_known(text))
                .map(|text| ("0".into(), text))
                .into_iter()
                .collect(),
        };
        match (&assignment.value, &assignment.index) {
            (Assigned::Scalar(word), None) => {
                let text = self.expander(state).text(&word.parts)?;
                return Ok(Binding::Text(match old.first() {
                    Some(old) if self.machine.budget.affords(old.len()) => [&old, text.as_str()].concat().into(),
                    Some(_) => self.machine.holes.text(Unknown::Exceeded(Limit::Expansion)).into(),
                    None => text.into(),
                }));
            }
            (Assigned::Scalar(word), Some(index)) => {
                let (index, text) = (self.expander(state).text(index)?, self.expander(state).text(&word.parts)?);
                let key = self.expander(state).key(name, entries.len(), &index);
                put(&mut entries, key, text);
            }
            (Assigned::Array(elements), _) => self.add_elements(state, name, elements, &mut entries)?,
        }
        Ok(Binding::Array(Rc::new(entries)))
    }

    fn add_elements(
        &mut self,
        state: &mut State,
        name: &str,
        elements: &[Element],
        entries: &mut Entries,
    ) -> Expanded<()> {
        for element in elements {
            if let Some(key) = &element.key {
                let (index, text) = (self.expander(state).text(key)?, self.expander(state).text(&element.value.parts)?);
                let key = self.expander(state).key(name, entries.len(), &index);
                put(entries, key, text);
            } else {
                self.expander(state)
                    .arguments(std::slice::from_ref(&element.value))?
                    .into_iter()
                    .for_each(|arg| put(entries, None, arg.text));
            }
        }
        Ok(())
    }

    /// With no name, `export` and `declare` list variables.
    pub(in crate::replay::bash) fn list_variables(&mut self, state: &mut State, argv: &[Arg]) {
        let listed = match programs::texts(argv).join(" ").as_str() {
            "export" | "export -p" | "declare -x" | "declare -xp" | "declare -px" | "typeset -x" => Listed::Exports,
            "declare" | "declare -p" | "typeset" | "typeset -p" => Listed::All,
            _ => return,
        };
        self.machine.print_secret_variables(&mut state.world, listed);
        self.machine.print_unknown(&mut state.world);
    }

    /// `export`, `declare`, `typeset`, `local` and `readonly`.
    pub(in crate::replay::bash) fn declare(
        &mut self,
        mut state: State,
        argv: &[Arg],
        declared: &[Assignment],
    ) -> Expanded<Flow> {
        let (builtin, options) = (argv[0].text.as_str(), Options::parse("", &argv[1..]));
        if options.has("p") && builtin != "export" {
            options.operands.iter().for_each(|name| self.machine.print_variable(&mut state.world, &name.text));
        }
        if options.has("f F p") {
            if builtin == "export" || options.has("x") {
                state.exports_functions = true;
            }
            return Ok(Flow::either(state));
        }
        if options.has("A") {
            for assignment in declared {
                state.world.variables.set_attributes(&assignment.name, |attributes| attributes.associative = true);
            }
        }
        // Every value is expanded before any name is declared, so `local x=$x` reads the outer one.
        let mut bindings: Vec<(&str, Option<Binding>)> = Vec::new();
        for assignment in declared {
            bindings.push((&assignment.name, Some(self.assigned_binding(&mut state, assignment)?)));
        }
        for operand in &options.operands {
            let (name, text) =
                operand.text.split_once('=').map_or((&*operand.text, None), |(name, text)| (name, Some(text)));
            state.world.variables.sourced_unknown |= !crate::value::text::is_known(name);
            bindings.extend(is_name(name).then(|| (name, text.map(|text| Binding::Text(text.into())))));
        }
        // In zsh, `readonly` is `typeset -r`.
        let is_global = builtin == "export" || (builtin == "readonly" && !state.is_zsh());
        let is_local = !is_global && !options.has("g") && self.scope.is_in_function;
        for (name, binding) in bindings {
            if is_local && !state.shadowed.contains_key(name) {
                let outer = state.world.variables.get(name);
                let attributes = Attributes { exported: outer.attributes.exported, ..Attributes::default() };
                state.shadowed.insert(name.into(), outer);
                state.world.variables.put(name, Variable { bindings: vec![Binding::Unset], attributes });
            }
            match binding {
                Some(Binding::Text(text)) if options.has("i") => {
                    self.expander(&mut state).evaluate(&format!("{name}={text}"));
                }
                Some(binding) => self.bind_noting(&mut state, name, binding),
                None if options.has("a A") => self.assign(&mut state, name, Binding::Array(Rc::default())),
                None => {}
            }
            state.world.variables.set_attributes(name, |attributes| {
                attributes.exported =
                    if builtin == "export" { !options.has("n") } else { attributes.exported || options.has("x") };
                attributes.readonly |= builtin == "readonly" || options.has("r");
                attributes.associative |= options.has("A");
                attributes.reference |= builtin != "export" && options.has("n");
            });
        }
        Ok(Flow::success(state))
    }
}

/// Sets the item under `key`, or without one adds an item at the end.
fn put(entries: &mut Entries, key: Option<String>, text: String) {
    match key.as_ref().and_then(|key| entries.iter_mut().find(|(known, _)| **known == **key)) {
        Some((_, item)) => *item = text.into(),
        None => {
            let next = entries
                .last()
                .map_or(0, |(last, _)| last.parse().map_or(entries.len(), |last: usize| last.saturating_add(1)));
            let key = key.unwrap_or_else(|| next.to_string());
            let is_later =
                |known: &str| known.parse::<usize>().ok().zip(key.parse().ok()).is_some_and(|(known, new)| known > new);
            let later = entries.iter().rev().take_while(|(known, _)| is_later(known)).count();
            entries.insert(entries.len() - later, (key.into(), text.into()));
        }
    }
}

pub(super) fn unset(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let options = Options::parse("", args);
    for operand in &options.operands {
        match operand.text.strip_suffix(']').and_then(|element| element.split_once('[')) {
            _ if options.has("f") => state.functions.remove(&operand.text),
            Some((name, index)) if let Binding::Array(entries) = bash.lookup(&mut state, name) => {
                let key = bash.expander(&mut state).key(name, entries.len(), index);
                let kept = entries.iter().filter(|(known, _)| Some(&**known) != key.as_deref()).cloned().collect();
                bash.assign(&mut state, name, Binding::Array(Rc::new(kept)));
            }
            _ if state.world.variables.attributes(&operand.text).readonly => {}
            // Without a variable of that name, bash takes it for a function's.
            _ if !options.has("v")
                && state.functions.has(operand.text.as_str())
                && state.world.variables.bindings(&operand.text).iter().all(|binding| binding.first().is_none()) =>
            {
                state.functions.remove(operand.text.as_str());
            }
            _ => {
                bash.machine.note(|_| format!("{} is unset", operand.text));
                state
                    .world
                    .variables
                    .put(&operand.text, Variable { bindings: vec![Binding::Unset], attributes: Attributes::default() });
            }
        }
    }
    Flow::success(state)
}
