//! The cmdlets that are carried out, as rows. One file a family.

mod content;
mod items;
mod listing;
mod locations;
mod objects;
mod running;
mod system;

pub(super) use self::system::{ending_of, hazard_of, is_every_process};
use super::binding::{Bound, Given, parameters};
use super::command::Invocation;
use super::object::Object;
use super::state::State;
use super::syntax::{Element, Form, Stage, Work};
use super::{Evaluated, Flow, PowerShell};
use crate::replay::machine::{Branch, Succeeds};

pub(super) struct Cmdlet {
    pub name: &'static str,
    /// Separated by spaces. One that ends in `!` is there only on Windows, and elsewhere names a program.
    aliases: &'static str,
    /// As for [`parameters`].
    parameters: &'static str,
    run: Run,
}

#[derive(Clone, Copy)]
enum Run {
    /// It changes nothing outside PowerShell, and puts out these objects.
    Gives(fn(&mut PowerShell<'_, '_>, &mut State, &Bound) -> Evaluated<Vec<Object>>),
    /// It changes something, unless it gets `-WhatIf`. A block for a parameter is run for each object that is piped in.
    Changes(fn(&mut PowerShell<'_, '_>, &mut State, &Bound) -> Succeeds),
    /// It may end in different states.
    Flows(fn(&mut PowerShell<'_, '_>, State, &Bound) -> Evaluated<Flow>),
}

const fn cmdlet(name: &'static str, aliases: &'static str, parameters: &'static str, run: Run) -> Cmdlet {
    Cmdlet { name, aliases, parameters, run }
}

const FAMILIES: [&[Cmdlet]; 7] = [
    items::CMDLETS,
    listing::CMDLETS,
    locations::CMDLETS,
    objects::CMDLETS,
    content::CMDLETS,
    running::CMDLETS,
    system::CMDLETS,
];

/// The cmdlet that `written` names.
pub(super) fn named(written: &str, is_windows: bool, given: &[Given]) -> Option<&'static Cmdlet> {
    let written = written
        .strip_prefix("Microsoft.PowerShell.")
        .and_then(|rest| Some(rest.split_once('\\')?.1))
        .unwrap_or(written);
    // These are aliases only in Windows PowerShell, so the arguments tell which is meant.
    let is_for_cmdlet = |given: &Given| {
        given
            .name
            .as_ref()
            .is_some_and(|name| ["uri", "outfile", "usebasicparsing"].contains(&name.to_lowercase().as_str()))
    };
    let written = if matches!(written, "curl" | "wget") && given.iter().any(is_for_cmdlet) { "iwr" } else { written };
    let is_alias =
        |alias: &str| alias.strip_suffix('!').filter(|_| is_windows).unwrap_or(alias).eq_ignore_ascii_case(written);
    let mut all = FAMILIES.into_iter().flatten();
    all.find(|cmdlet| {
        cmdlet.name.eq_ignore_ascii_case(written) || cmdlet.aliases.split_ascii_whitespace().any(is_alias)
    })
}

/// Whether a stage of a pipeline only picks among its objects, or shows them.
pub(super) fn only_shows(stage: &Stage) -> bool {
    const SHOWING: [&str; 6] =
        ["Where-Object", "Select-Object", "Sort-Object", "Measure-Object", "Format-Table", "Out-Null"];
    let Work::Command { name, elements, .. } = &stage.work else { return false };
    let is_harmless = |element: &Element| match element {
        Element::Argument(argument) if let Form::Block(block) = &argument.form => block.is_only_operators,
        Element::Argument(argument) => matches!(argument.form, Form::Word(_) | Form::Expanded(_) | Form::List(_)),
        // `-OutVariable` and `-PipelineVariable` keep the objects for later, which `-Property` doesn't.
        Element::Parameter(_, name, _) => {
            !name.to_lowercase().starts_with(['o', 'p']) || name.to_lowercase().starts_with("pro")
        }
        Element::Splat(..) | Element::Verbatim(_) => false,
    };
    let cmdlet = name.as_text().and_then(|name| named(name, true, &[]));
    stage.redirects.is_empty()
        && cmdlet.is_some_and(|cmdlet| SHOWING.contains(&cmdlet.name))
        && elements.iter().all(is_harmless)
}

impl PowerShell<'_, '_> {
    pub(super) fn run_cmdlet(&mut self, cmdlet: &Cmdlet, call: Invocation, mut state: State) -> Evaluated<Flow> {
        self.machine.current.program = cmdlet.name.into();
        if !self.machine.scene.watched.is_empty() {
            let words = Vec::from_iter(call.given.iter().flat_map(|given| self.words_of(given)));
            self.machine.apply_own_rules(|shape| shape.program.eq_ignore_ascii_case(cmdlet.name), &words);
        }
        let mut bound = Bound::new(parameters(cmdlet.parameters), &call.given);
        (bound.input, bound.is_unneeded) =
            (call.input, call.is_unneeded && bound.get("OutVariable").or(bound.get("PipelineVariable")).is_none());
        let flow = match cmdlet.run {
            _ if bound.unknown.iter().any(|name| name == "?") => Flow::success(state),
            Run::Gives(give) => {
                let objects = give(self, &mut state, &bound)?;
                let succeeds = if objects.is_empty() || objects.iter().any(Object::is_choice) {
                    Succeeds::Maybe
                } else {
                    Succeeds::Yes
                };
                for name in self.texts_of(&bound, "OutVariable") {
                    state.set(&name.to_lowercase(), Object::list(objects.clone()));
                }
                for name in self.texts_of(&bound, "PipelineVariable") {
                    state.set(&name.to_lowercase(), Object::list(objects.iter().map(Object::perhaps)));
                }
                self.emit(&mut state, objects);
                Flow::decided(succeeds, state)
            }
            Run::Changes(_) if self.only_rehearses(&state, &bound) => Flow::success(state),
            Run::Changes(change) => self.change_each(change, &bound, state),
            Run::Flows(run) => run(self, state, &bound)?,
        };
        Ok(self.on_error(flow, bound.get("ErrorAction")))
    }

    fn only_rehearses(&self, state: &State, bound: &Bound) -> bool {
        let what_if = bound.get("WhatIf").cloned().or_else(|| state.get("whatifpreference"));
        what_if.is_some_and(|what_if| self.truth(&what_if) == Succeeds::Yes)
    }

    fn change_each(
        &mut self,
        change: fn(&mut PowerShell<'_, '_>, &mut State, &Bound) -> Succeeds,
        bound: &Bound,
        mut state: State,
    ) -> Flow {
        let delayed = Vec::from_iter(
            bound
                .all()
                .filter_map(|(name, value)| if let Object::Code(code) = value { Some((name, code)) } else { None }),
        );
        let Some(input) = bound.input.clone().filter(|_| !delayed.is_empty()) else {
            let before = state.clone();
            let succeeds = change(self, &mut state, bound);
            // What it did to an object that may be missing may not have happened.
            let is_uncertain = bound
                .input
                .iter()
                .flatten()
                .chain(bound.all().map(|(_, value)| value))
                .any(|given| given.items().iter().any(Object::is_choice));
            return Flow::decided(succeeds, if is_uncertain { before.join(&state, self.machine.holes) } else { state });
        };
        self.for_each(input, state, |shell, item, state| {
            shell.each_way(state, |shell, mut state| {
                let mut own = bound.for_one(item);
                for (name, code) in &delayed {
                    own.set(name, bound.span(name), shell.value_for(&mut state, code, item)?);
                }
                Ok(Flow::decided(change(shell, &mut state, &own), state))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_and_alias_leads_to_its_own_row() {
        for cmdlet in FAMILIES.into_iter().flatten() {
            for name in cmdlet.aliases.split_ascii_whitespace().chain([cmdlet.name]) {
                assert_eq!(
                    named(name.trim_end_matches('!'), true, &[]).map(|found| found.name),
                    Some(cmdlet.name),
                    "{name}"
                );
            }
        }
    }
}
