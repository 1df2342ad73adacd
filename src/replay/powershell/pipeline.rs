//! Pipelines, redirections, and where output goes. Each stage is replayed whole before the next.

use super::blocks::Scoping;
use super::object::Object;
use super::state::State;
use super::syntax::{Form, Redirect, Stage, Work};
use super::{Ended, Evaluated, Flow, PowerShell, Scope, cmdlets};
use crate::effect::Action;
use crate::replay::machine::Outcome;
use crate::replay::programs::Arg;

impl PowerShell<'_, '_> {
    pub(super) fn pipeline(&mut self, stages: &[Stage], mut state: State) -> Flow {
        let Some((last, earlier)) = stages.split_last() else { return Flow::success(state) };
        let is_only_shown = !self.scope.captures && !self.machine.sink().wanted;
        let showing = stages.iter().rposition(|stage| !cmdlets::only_shows(stage)).map_or(0, |at| at + 1);
        let (mut input, mut left) = (None, Flow::default());
        for (position, stage) in earlier.iter().enumerate() {
            if self.machine.skims_operand(earlier.len() - position) {
                continue;
            }
            let is_unneeded = is_only_shown && position + 1 >= showing;
            let mut shell = PowerShell::new(self.machine, self.scope);
            let output = shell.capture(&mut state, |shell, state| shell.stage(stage, input.take(), is_unneeded, state));
            left.gather(shell.escaped, self.machine.holes);
            let Ok(output) = output else { return left };
            input = Some(output);
        }
        left.absorb(self.stage(last, input, is_only_shown && last.redirects.is_empty(), state));
        left
    }

    /// What `body` puts out. The ways on which it leaves are kept for the statement around it.
    pub(super) fn capture(
        &mut self,
        state: &mut State,
        body: impl FnOnce(&mut Self, State) -> Flow,
    ) -> Evaluated<Vec<Object>> {
        let outer = state.output.clone();
        let start = State { output: imbl::Vector::new(), ..state.clone() };
        let mut flow = self.with_scope(Scope { captures: true, ..self.scope }, |shell| body(shell, start));
        let end = flow.take_done(self.machine.holes);
        self.escaped.absorb(flow.map_states(|state| state.output = outer.clone()));
        *state = end.ok_or(Ended::Left)?;
        Ok(std::mem::replace(&mut state.output, outer).into_iter().collect())
    }

    pub(super) fn emit(&mut self, state: &mut State, objects: impl IntoIterator<Item = Object>) {
        if self.scope.captures {
            state.output.extend(objects);
        } else if self.machine.sink().wanted || self.machine.holes.is_any_secret.get() {
            let shown = self.shown(&Vec::from_iter(objects));
            self.machine.print(&mut state.world, &shown);
        }
    }

    /// If its output `is_unneeded`, that is shown and nothing depends on it.
    fn stage(&mut self, stage: &Stage, input: Option<Vec<Object>>, is_unneeded: bool, state: State) -> Flow {
        self.in_step(stage.span, state, |shell, mut state| {
            let run = |shell: &mut PowerShell<'_, '_>, mut state: State| match &stage.work {
                Work::Command { name, is_dotted, elements } => shell.command(
                    name,
                    if *is_dotted { Scoping::Same } else { Scoping::New },
                    elements,
                    input.clone(),
                    is_unneeded && stage.redirects.is_empty(),
                    state,
                ),
                Work::Expression(expression) => {
                    let value = shell.evaluate(&mut state, expression)?;
                    if !matches!(expression.form, Form::Step(..)) {
                        shell.emit(&mut state, value.items());
                    }
                    Ok(Flow::success(state))
                }
            };
            let mut destination = None;
            for (later, redirect) in (0..stage.redirects.len()).rev().zip(&stage.redirects) {
                if shell.machine.skims_operand(later) {
                    continue;
                }
                let file = shell.open(&mut state, redirect)?;
                destination = if redirect.takes_output { Some(file) } else { destination };
            }
            let Some(file) = destination else { return run(shell, state) };
            let outer = std::mem::take(&mut state.output);
            let flow = shell.with_scope(Scope { captures: true, ..shell.scope }, |shell| run(shell, state))?;
            Ok(flow.map_each(shell.machine.holes, |outcome: Outcome, mut state| {
                let output = Vec::from_iter(std::mem::replace(&mut state.output, outer.clone()));
                if let Some(file) = &file {
                    shell.write(&mut state, &Action::Append, file, &output);
                }
                Flow::of(outcome, state)
            }))
        })
    }

    /// The file, unless the stream goes to `$null`.
    fn open(&mut self, state: &mut State, redirect: &Redirect) -> Evaluated<Option<Arg>> {
        let written = self.evaluate(state, &redirect.file)?;
        let file = self.file(state, &written, redirect.file.span).filter(|file| file.text != "/dev/null");
        if let Some(file) = file.as_ref().filter(|_| !redirect.appends) {
            let outer = std::mem::replace(&mut self.machine.current.program, "the redirection".into());
            self.write(state, &Action::Overwrite, file, &[]);
            self.machine.current.program = outer;
        }
        Ok(file)
    }
}
