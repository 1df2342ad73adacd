//! Running script blocks, functions and scripts.

use std::rc::Rc;

use super::binding::{Bound, Given, Takes, Wanted};
use super::object::{Code, Object};
use super::state::State;
use super::syntax::{self, Kind, Parameter};
use super::{EXITED, Ended, Evaluated, Flow, PowerShell, Scope};
use crate::effect::Author;
use crate::limits::{self, Limit};
use crate::replay::machine::{Binding, Excerpt, Frame, Outcome, SUCCESS, Script, Succeeds, Work};
use crate::replay::programs::{Arg, Op};
use crate::system::path::{dirname, normalized};
use crate::value::text;

/// Whether code gets variables of its own, or shares its caller's as after a dot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scoping {
    New,
    Same,
}

/// The machine takes a call for an endless one if the world is the same, so the arguments are put there.
const ARGUMENTS: &str = "<arguments>";

fn has_mark(parameter: &Parameter, name: &str, argument: &str) -> bool {
    let is_given =
        |given: &syntax::Expression| given.as_text().is_some_and(|text| text.to_lowercase().starts_with(argument));
    parameter
        .marks
        .iter()
        .any(|mark| mark.name.ends_with(name) && (argument.is_empty() || mark.args.iter().any(is_given)))
}

fn wanted(parameter: &Parameter) -> Wanted<'_> {
    let aliases = parameter.marks.iter().filter(|mark| mark.name == "alias").flat_map(|mark| &mark.args);
    let names =
        std::iter::once(parameter.name.as_str()).chain(aliases.filter_map(syntax::Expression::as_text)).collect();
    Wanted { names, takes: if has_mark(parameter, "switch", "") { Takes::Nothing } else { Takes::Position } }
}

impl PowerShell<'_, '_> {
    pub(super) fn compiled(&mut self, script: &Script) -> Code {
        self.machine.budget.spend(script.frame.text.len(), Work::Parsed);
        Code { block: Rc::new(syntax::parse(&script.frame.text)), frame: Rc::clone(&script.frame) }
    }

    pub(super) fn run_file(
        &mut self,
        file: &Arg,
        given: &[Given],
        input: Option<Vec<Object>>,
        scoping: Scoping,
        mut state: State,
    ) -> Flow {
        let path = self.file(&mut state, &file.text.as_str().into(), file.span).unwrap_or_default();
        let Some(script) = self.machine.script(&mut state.world, &path) else {
            state.world.variables.sourced_unknown |= scoping == Scoping::Same;
            return state.in_worlds(self.machine.perform(Op::Opaque, state.world.clone()));
        };
        let full = normalized(self.machine.absolute(&mut state.world, &path.text));
        let (own, folder) = (Object::from(self.machine.spelled(&full)), self.machine.spelled(dirname(&full)).into());
        let command = Object::table([("Path", own.clone()), ("Definition", own.clone()), ("Source", own.clone())]);
        let automatic = [
            ("psscriptroot", folder),
            ("pscommandpath", own),
            ("myinvocation", Object::table([("MyCommand", command)])),
        ];
        let outer = Vec::from_iter(automatic.iter().map(|(name, _)| (*name, state.get(name).unwrap_or(Object::Unset))));
        automatic.into_iter().for_each(|(name, value)| state.set(name, value));
        let scope = Scope {
            script: if scoping == Scoping::New { state.scopes.len() } else { self.scope.script },
            ..self.scope
        };
        let flow = self.with_scope(scope, |shell| shell.run_script(&script, given, input, scoping, state));
        let ended = |outcome| if outcome == EXITED { SUCCESS } else { outcome };
        flow.map_outcomes(ended)
            .map_states(|state| outer.iter().for_each(|(name, value)| state.set(name, value.clone())))
    }

    pub(super) fn run_script(
        &mut self,
        script: &Script,
        given: &[Given],
        input: Option<Vec<Object>>,
        scoping: Scoping,
        state: State,
    ) -> Flow {
        let state = self.skim(&script.frame, &script.excerpt, state);
        if !self.machine.budget.affords(script.frame.text.len()) {
            let excerpt = self.machine.leave_unread(Limit::Expansion, script.frame.files(), &script.frame.text);
            return Flow::either(self.skim(&script.frame, &excerpt, state));
        }
        let code = self.compiled(script);
        self.invoke(&code, given, input, scoping, state)
    }

    /// Replays each line of `excerpt` by itself, since nothing is known of the conditions and variables around it.
    pub(super) fn skim(&mut self, frame: &Frame, excerpt: &Excerpt, mut state: State) -> State {
        for line in &excerpt.lines {
            if self.machine.budget.is_exhausted() && self.machine.skip_unseen() {
                break;
            }
            self.forget(&mut state, line);
            let mut body = syntax::parse(line).end;
            body.retain(|statement| !matches!(statement.kind, Kind::Unparsed | Kind::Unread(_)));
            let inside = State { scopes: State::new(state.world.clone()).scopes, ..state.clone() };
            self.machine.in_frame(frame.excerpted(line, Author::Script), |machine| {
                PowerShell::new(machine, Scope::default()).body(&body, inside)
            });
        }
        state
    }

    pub(super) fn invoke(
        &mut self,
        code: &Code,
        given: &[Given],
        input: Option<Vec<Object>>,
        scoping: Scoping,
        mut state: State,
    ) -> Flow {
        let values = Vec::from_iter(given.iter().filter_map(|given| given.value.clone()).chain(state.get("_")));
        let (outer, depth, scope) = (state.world.variables.get(ARGUMENTS), state.scopes.len(), self.scope);
        let shown = self.shown(&values);
        self.machine.budget.spend(shown.len(), Work::Byte);
        state.world.variables.bind(ARGUMENTS, Binding::Text(text::shorten(&shown, limits::PATH_BYTES).as_ref().into()));
        if scoping == Scoping::New {
            state.scopes.push(Default::default());
        }
        let entered = self.machine.enter(Rc::clone(&code.frame), code.block.span, state, |machine, state| {
            PowerShell::new(machine, scope).run_parts(code, given, input, state)
        });
        let flow = entered.unwrap_or_else(|(state, excerpt)| Flow::either(self.skim(&code.frame, &excerpt, *state)));
        flow.map_states(|state| {
            state.scopes.truncate(depth);
            state.world.variables.put(ARGUMENTS, outer.clone());
        })
    }

    /// Binds the block's parameters, and runs its beginning, what it has for each object, and its end.
    pub(super) fn run_parts(&mut self, code: &Code, given: &[Given], input: Option<Vec<Object>>, state: State) -> Flow {
        let (block, holes) = (&code.block, self.machine.holes);
        let returned = |flow: Flow| {
            flow.map_outcomes(
                |outcome| if let Outcome::Return(status) = outcome { Outcome::Done(status) } else { outcome },
            )
        };
        let piped = Vec::from_iter(
            block.parameters.iter().filter(|parameter| has_mark(parameter, "parameter", "valuefrompipeline")),
        );
        let has_arguments = !block.parameters.is_empty() || !given.is_empty() || input.is_some();
        let mut flow = match has_arguments {
            true => self.each_way(state, |shell, mut state| {
                shell.bind(&mut state, code, given, input.as_deref()).map(|()| Flow::success(state))
            }),
            false => Flow::success(state),
        };
        // PowerShell refuses a call whose arguments aren't valid.
        let Some(state) = flow.take(SUCCESS, holes) else { return flow };
        flow.absorb(returned(self.body(&block.begin, state)));
        if let Some(process) = &block.process
            && let Some(state) = flow.take_done(holes)
        {
            flow.absorb(self.for_each(input.clone().unwrap_or(vec![Object::Null]), state, |shell, item, mut state| {
                for parameter in piped.iter().filter(|_| input.is_some()) {
                    let property = has_mark(parameter, "parameter", "valuefrompipelineby")
                        .then(|| shell.member(&mut state, item, &parameter.name.to_lowercase()));
                    state.set(
                        &parameter.name.to_lowercase(),
                        property.filter(|value| *value != Object::Null).unwrap_or(item.clone()),
                    );
                }
                shell.with_current(item, state, |shell, state| returned(shell.body(process, state)))
            }));
        }
        if let Some(state) = flow.take_done(holes) {
            flow.absorb(returned(self.body(&block.end, state)));
        }
        flow
    }

    fn bind(&mut self, state: &mut State, code: &Code, given: &[Given], input: Option<&[Object]>) -> Evaluated<()> {
        let parameters = &code.block.parameters;
        let bound = Bound::new(parameters.iter().map(wanted).collect(), given);
        for parameter in parameters {
            let value = match (bound.get(&parameter.name), &parameter.default) {
                (Some(value), _) if has_mark(parameter, "parameter", "valuefromremaining") => {
                    Object::list([value.items(), bound.rest.clone()].concat())
                }
                (Some(value), _) => value.clone(),
                (None, _)
                    if let Some(last) = input
                        .and_then(<[Object]>::last)
                        .filter(|_| has_mark(parameter, "parameter", "valuefrompipeline")) =>
                {
                    last.clone()
                }
                (None, Some(default)) => self.evaluate(state, default)?,
                (None, None) => Object::Null,
            };
            let value = parameter.marks.iter().rev().fold(value, |value, mark| self.cast(state, &mark.name, value));
            if has_mark(parameter, "validatenotnullorempty", "")
                && bound.get(&parameter.name).is_some()
                && self.tested(state, &value) == Succeeds::No
            {
                return Err(Ended::Failed);
            }
            state.set(&parameter.name.to_lowercase(), value);
        }
        let heeds_what_if = code.block.span.of(&code.frame.text).to_lowercase().contains("supportsshouldprocess");
        if let Some(what_if) = bound.get("WhatIf").filter(|_| heeds_what_if) {
            state.set("whatifpreference", what_if.clone());
        }
        // A block without parameters gets the others as they were written.
        let as_written = |given: &Given| {
            given
                .name
                .iter()
                .map(|name| Object::from(format!("-{name}")))
                .chain(given.value.clone())
                .collect::<Vec<_>>()
        };
        let args = if parameters.is_empty() { given.iter().flat_map(as_written).collect() } else { bound.rest.clone() };
        state.set("args", Object::list(args));
        state.set("psboundparameters", Object::table(bound.all().map(|(name, value)| (name, value.clone()))));
        state.set("input", Object::list(input.unwrap_or_default().iter().cloned()));
        Ok(())
    }

    /// Runs `code` for each item, as `ForEach-Object` does.
    pub(super) fn for_each_object(&mut self, items: Vec<Object>, code: &Code, state: State) -> Flow {
        self.for_each(items, state, |shell, item, state| {
            shell.with_current(item, state, |shell, state| shell.invoke(code, &[], None, Scoping::Same, state))
        })
    }

    /// The value of `code` with `item` as `$_`. Most are one expression, which is far quicker to replay than a call.
    pub(super) fn value_for(&mut self, state: &mut State, code: &Code, item: &Object) -> Evaluated {
        if let [only] = &code.block.end[..]
            && let Some(expression) = only.as_expression().filter(|_| Rc::ptr_eq(&code.frame, self.machine.frame()))
        {
            let outer = state.replace_current(item);
            let value = self.evaluate(state, expression);
            state.set("_", outer);
            return value;
        }
        let output = self.capture(state, |shell, state| {
            shell.with_current(item, state, |shell, state| shell.invoke(code, &[], None, Scoping::Same, state))
        })?;
        Ok(Object::of_output(output))
    }

    /// The items for which `code` holds.
    pub(super) fn filtered(&mut self, state: &mut State, items: Vec<Object>, code: &Code) -> Evaluated<Vec<Object>> {
        self.filtered_by(state, items, |shell, state, item| shell.value_for(state, code, item))
    }

    pub(super) fn filtered_by(
        &mut self,
        state: &mut State,
        items: Vec<Object>,
        test: impl Fn(&mut Self, &mut State, &Object) -> Evaluated,
    ) -> Evaluated<Vec<Object>> {
        let mut tests = Vec::new();
        for item in &items {
            // The first is always tested, in case the test does something.
            let is_affordable = tests.is_empty() || !self.machine.budget.should_summarise();
            let options = item.options().iter().filter(|option| **option != Object::nothing());
            let mut holds = None;
            for option in options.filter(|_| is_affordable) {
                let one = match test(self, state, option) {
                    Ok(value) => self.truth(&value),
                    Err(Ended::Failed) => Succeeds::No,
                    Err(left) => return Err(left),
                };
                holds = Some(holds.map_or(one, |other: Succeeds| other.either(one)));
            }
            tests.push(holds.unwrap_or(Succeeds::Maybe));
        }
        Ok(self.selected(state, &items, &tests))
    }
}
