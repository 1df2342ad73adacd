//! From a command's name to an alias, a function, a cmdlet, a script or a program.

use super::binding::{Given, Spelling};
use super::blocks::Scoping;
use super::object::{Code, Object};
use super::state::State;
use super::syntax::{Element, Expression, Form};
use super::{Evaluated, Flow, PowerShell, cmdlets};
use crate::replay::machine::SUCCESS;
use crate::replay::programs::Arg;
use crate::system::case;
use crate::value::{Unknown, text};

/// The verbs of the cmdlets that change no file.
#[rustfmt::skip]
const LOOKING: &[&str] = &["get", "test", "format", "write", "convertto", "convertfrom", "compare", "group", "measure", "select", "out", "wait", "read"];

/// A command with its arguments evaluated.
pub(super) struct Invocation {
    pub given: Vec<Given>,
    pub input: Option<Vec<Object>>,
    pub scoping: Scoping,
    /// Whether its output is only shown, so that nothing depends on it.
    pub is_unneeded: bool,
}

impl PowerShell<'_, '_> {
    pub(super) fn command(
        &mut self,
        name: &Expression,
        scoping: Scoping,
        elements: &[Element],
        input: Option<Vec<Object>>,
        is_unneeded: bool,
        mut state: State,
    ) -> Evaluated<Flow> {
        let (command, given) = (self.evaluate(&mut state, name)?, self.arguments(&mut state, elements)?);
        let call = Invocation { given, input, scoping, is_unneeded };
        if let Object::Code(code) = &command {
            return Ok(self.invoke(code, &call.given, call.input, call.scoping, state));
        }
        let mut name = Arg { span: name.span, ..Arg::new(self.text(&command)) };
        if let Some(Object::Text(meant)) = self.defined(&state, "alias", &name.text) {
            name.text = meant.to_string();
        }
        match self.defined(&state, "function", &name.text) {
            Some(Object::Code(code)) => Ok(self.invoke(&code, &call.given, call.input, call.scoping, state)),
            _ => self.run_named(&name, call, state),
        }
    }

    fn defined(&mut self, state: &State, drive: &str, name: &str) -> Option<Object> {
        state.get(&format!("{drive}:{}", name.to_lowercase())).map(|defined| self.chosen(defined))
    }

    fn arguments(&mut self, state: &mut State, elements: &[Element]) -> Evaluated<Vec<Given>> {
        let mut given = Vec::new();
        for element in elements {
            match element {
                Element::Parameter(span, name, value) => {
                    let value = value.as_ref().map(|value| self.evaluate(state, value)).transpose()?;
                    given.push(Given { span: *span, name: Some(name.clone()), value, spelling: Spelling::Word });
                }
                Element::Argument(argument) => {
                    let spelling =
                        if matches!(argument.form, Form::Word(_)) { Spelling::Word } else { Spelling::Quoted };
                    given.push(Given {
                        span: argument.span,
                        spelling,
                        ..Given::of_value(self.evaluate(state, argument)?)
                    });
                }
                Element::Splat(span, variable) => match self.read(state, variable)? {
                    Object::Table(entries) => given.extend(entries.iter().map(|(name, value)| Given {
                        span: *span,
                        name: Some(name.to_string()),
                        ..Given::of_value(value.clone())
                    })),
                    // `$args` keeps its parameters for what they were.
                    other => given.extend(other.items().into_iter().map(|item| match &item {
                        Object::Text(word) if variable.name.eq_ignore_ascii_case("args") => {
                            Given::of_word(&Arg::new(&**word))
                        }
                        _ => Given { span: *span, ..Given::of_value(item) },
                    })),
                },
                Element::Verbatim(rest) => {
                    let rest = self.with_percents_expanded(state, rest);
                    given.push(Given { spelling: Spelling::Verbatim, ..Given::of_value(rest.into()) });
                }
            }
        }
        Ok(given)
    }

    fn run_named(&mut self, name: &Arg, mut call: Invocation, mut state: State) -> Evaluated<Flow> {
        let is_windows = self.is_windows();
        let written = name.text.as_str();
        // These are functions that PowerShell defines.
        let location = match written.as_bytes() {
            [_, b':'] if is_windows => Some(written),
            _ => ["cd..", "cd\\", "cd~"]
                .iter()
                .find(|known| known.eq_ignore_ascii_case(written))
                .map(|known| &known["cd".len()..]),
        };
        call.given.extend(location.map(|location| Given::of_value(location.into())));
        if let Some(cmdlet) = cmdlets::named(if location.is_some() { "cd" } else { written }, is_windows, &call.given) {
            return self.run_cmdlet(cmdlet, call, state);
        }
        self.may_throw(&state);
        let is_path = written.contains(['/', '\\']) || call.scoping == Scoping::Same;
        let completed = is_path
            .then(|| self.machine.with_ending(&mut state.world, &written.replace('\\', "/"), &[".ps1", ".cmd", ".bat"]))
            .flatten();
        let name = completed.map_or(name.clone(), |file| name.with(file));
        if case::ends_with(name.text.as_bytes(), ".ps1")
            || (call.scoping == Scoping::Same && !text::is_known(&name.text))
        {
            return Ok(self.run_file(&name, &call.given, call.input, call.scoping, state));
        }
        match name
            .text
            .split_once('-')
            .filter(|(verb, _)| verb.starts_with(char::is_uppercase) || LOOKING.contains(verb))
        {
            _ if matches!(self.machine.holes.within(&name.text).next(), Some((_, Unknown::Download(_)))) => {
                self.machine.run_download();
                Ok(Flow::either(state))
            }
            Some((verb, _)) if !is_path => {
                Ok(self.run_unknown_cmdlet(&name.text, LOOKING.contains(&verb.to_lowercase().as_str()), call, state))
            }
            _ => Ok(self.run_native(&name, &call, state)),
        }
    }

    /// It may run each block that it is given, and show whatever it is piped.
    fn run_unknown_cmdlet(&mut self, name: &str, only_looks: bool, call: Invocation, mut state: State) -> Flow {
        self.machine.current.program = self.machine.shown(name).into();
        let values = Vec::from_iter(call.given.iter().filter_map(|given| given.value.clone()));
        let words = call.given.iter().flat_map(|given| self.words_of(given));
        self.machine.apply_own_rules(|shape| shape.program.eq_ignore_ascii_case(name), &Vec::from_iter(words));
        cmdlets::hazard_of(name, &call.given).into_iter().for_each(|hazard| self.perform(&mut state, hazard));
        for value in &values {
            if let Object::Code(code) = value {
                state = self.may_run(code, &[], state);
            }
        }
        state.world.overlay.unsettled |= !only_looks;
        let shown = [call.input.unwrap_or_default(), if only_looks { values } else { Vec::new() }].concat();
        self.emit(&mut state, [self.derived(name, &shown)]);
        self.on_error(Flow::either(state), None)
    }

    /// The state after something has perhaps run `code`, with variables of its own.
    pub(super) fn may_run(&mut self, code: &Code, given: &[Given], state: State) -> State {
        let unknown = self.derived("the command before", &[]);
        let flow = self
            .with_current(&unknown, state.clone(), |shell, state| shell.invoke(code, given, None, Scoping::New, state));
        flow.map_outcomes(|_| SUCCESS).or_not_yet(state, self.machine.holes)
    }
}
