//! Lists, pipelines and subshells, and the way from a compound command to the code for its kind.

use std::rc::Rc;

use super::expand::is_true;
use super::functions::Function;
use super::state::State;
use super::syntax::{Command, Item, Kind, List, Logic, Pipeline, Redirect};
use super::{Bash, Flow, Scope};
use crate::effect::What;
use crate::limits::{self, Limit};
use crate::replay::machine::{
    Audience, FAILURE, Input, Machine, Outcome, Pipes, SUCCESS, Sink, Status, Stream, Succeeds,
};
use crate::replay::programs::{self, Arg, ShellOption};
use crate::value::Span;

/// A command whose status the disk predicts. It may end otherwise all the same, so what runs then is judged too, though
/// the state doesn't flow on from there.
pub(super) struct Doubt {
    /// The outcome that the disk speaks against: failure, for the `cd` in `cd src || rm x` where `src` exists.
    pub otherwise: Outcome,
    pub before: State,
}

impl Doubt {
    pub fn after(flow: &Flow, before: State) -> Option<Self> {
        let otherwise = match flow.succeeds() {
            Succeeds::Yes => FAILURE,
            Succeeds::No => SUCCESS,
            Succeeds::Maybe => return None,
        };
        flow.any_state(|state| state.has_predicted_success).then_some(Self { otherwise, before })
    }
}

impl Bash<'_, '_> {
    pub(super) fn list(&mut self, list: &[Item], state: State) -> Flow {
        let Some((first, rest)) = list.split_first() else { return Flow::success(state) };
        let (mut last, mut left) = (self.item(first, state), Flow::default());
        for item in rest {
            if self.skips(item.span(), &mut last) {
                continue;
            }
            // `cd x; [ $? = 0 ] || exit` ties the status to the directory, so the two are kept apart there.
            let starts = match item.reads_status() && !self.machine.budget.should_summarise() {
                true => [SUCCESS, FAILURE].map(|outcome| last.take(outcome, self.machine.holes)),
                false => [last.take_done(self.machine.holes), None],
            };
            left.gather(std::mem::take(&mut last), self.machine.holes);
            for state in starts.into_iter().flatten() {
                last.absorb(self.item(item, state));
            }
        }
        left.absorb(last);
        left
    }

    fn item(&mut self, item: &Item, state: State) -> Flow {
        if !item.background {
            return self.and_or(item, state);
        }
        let flow = self.subshell(&state, |bash, state| bash.and_or(item, state));
        // The next command may start before or after the job has done its work.
        with_statuses(Flow::success(flow.or_not_yet(state, self.machine.holes)))
    }

    fn and_or(&mut self, item: &Item, state: State) -> Flow {
        let Some(last) = item.rest.len().checked_sub(1) else { return self.pipeline(&item.first, state) };
        let mut flow = self.testing(|bash| bash.pipeline(&item.first, state.clone()));
        let mut doubt = Doubt::after(&flow, state);
        for (position, (logic, pipeline)) in item.rest.iter().enumerate() {
            if self.skips(pipeline.span(), &mut flow) {
                continue;
            }
            let run = |bash: &mut Bash<'_, '_>, state| match position == last {
                true => bash.pipeline(pipeline, state),
                false => bash.testing(|bash| bash.pipeline(pipeline, state)),
            };
            let wanted = if *logic == Logic::And { SUCCESS } else { FAILURE };
            if let Some(state) = flow.take(wanted, self.machine.holes) {
                let next = run(self, state.clone());
                doubt = Doubt::after(&next, state).or(doubt.filter(|doubt| doubt.otherwise != wanted));
                flow.gather(next, self.machine.holes);
            } else if let Some(Doubt { before, .. }) = doubt.take_if(|doubt| doubt.otherwise == wanted) {
                let mut fallback = run(self, before);
                // A fallback may have one of its own.
                doubt = fallback.take(wanted, self.machine.holes).map(|before| Doubt { otherwise: wanted, before });
            }
        }
        flow
    }

    /// Replays `body` where `set -e` ignores a failure.
    fn testing(&mut self, body: impl FnOnce(&mut Bash<'_, '_>) -> Flow) -> Flow {
        self.with_scope(Scope { is_tested: true, ..self.scope.clone() }, body)
    }

    pub(super) fn condition(&mut self, list: &List, state: State) -> Flow {
        self.testing(|bash| bash.list(list, state))
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut state: State) -> Flow {
        state.has_predicted_success = false;
        // A group or branch that ends in failure had that failure tested inside, or it would have exited there.
        let is_compound = |command: &Command| {
            !matches!(command.kind, Kind::Simple(_) | Kind::Subshell(_) | Kind::Test(_) | Kind::Arithmetic(_))
        };
        let exits = state.options.has(ShellOption::ErrExit)
            && !self.scope.is_tested
            && !matches!(&pipeline.stages[..], [only] if is_compound(only));
        let run = |bash: &mut Bash<'_, '_>| match pipeline.stages.as_slice() {
            [] => Flow::success(state),
            [only] => bash.command(only, state),
            stages => {
                let scope = bash.scope.clone();
                let run = |machine: &mut Machine<'_>, pipes| {
                    Bash::new(machine, scope.clone()).stages(stages, pipes, state.clone())
                };
                bash.machine.following_secrets(run)
            }
        };
        let flow = if pipeline.negated {
            self.testing(run).negated()
        } else if exits {
            run(self).map_outcomes(|outcome| if outcome == FAILURE { Outcome::Exit(Status::Failure) } else { outcome })
        } else {
            run(self)
        };
        with_statuses(flow)
    }

    fn stages(&mut self, stages: &[Command], pipes: Pipes, mut state: State) -> Flow {
        let Some((last, earlier)) = stages.split_last() else { return Flow::success(state) };
        let (input, output) = (state.world.input.clone(), state.world.output.clone());
        let last_reader = match stages.len() {
            ..=limits::NESTING if pipes == Pipes::AsNeeded => {
                stages.iter().rposition(|stage| acts_on_input(stage, &state, self.machine))
            }
            length => Some(length),
        };
        let mut failed = false;
        for (position, stage) in earlier.iter().enumerate() {
            if self.machine.skims_over(stage.span) {
                continue;
            }
            let is_only_counted = program(&stages[position + 1]).is_some_and(|name| programs::is_inert(&name));
            let sink = Sink {
                wanted: self.machine.sink().wanted || last_reader.is_some_and(|reader| reader > position),
                audience: if is_only_counted { Audience::Nobody } else { Audience::Pipe },
                errors: self.machine.sink().errors.clone(),
            };
            let mut collecting = state.clone();
            collecting.world.output = Stream::default();
            let flow =
                self.with_sink(sink, |bash| bash.subshell(&collecting, |bash, state| bash.command(stage, state)));
            failed |= flow.has(|outcome| outcome == FAILURE);
            state = flow.carry_on(state, self.machine.holes);
            state.world.input = Input::Piped(std::mem::replace(&mut state.world.output, output.clone()));
        }
        let mut flow = match state.is_zsh() || state.options.has(ShellOption::LastPipe) {
            true => self.command(last, state.clone()),
            false => self.subshell(&state, |bash, state| bash.command(last, state)),
        };
        if failed
            && state.options.has(ShellOption::PipeFail)
            && let Some(state) = flow.take(SUCCESS, self.machine.holes)
        {
            flow.absorb(Flow::either(state));
        }
        flow.map_states(|state| state.world.input = input.clone())
    }

    /// Replays `body` in a child process. Its traps run at its end, and only its changes to the world remain.
    pub(super) fn subshell(&mut self, parent: &State, body: impl FnOnce(&mut Self, State) -> Flow) -> Flow {
        let inside = body(self, State { traps: Vec::new(), ..parent.clone() });
        inside.exited(self.machine.holes, |end| State {
            has_predicted_success: end.has_predicted_success,
            world: parent.world.after(self.run_traps(end).world),
            ..parent.clone()
        })
    }

    /// Every handler is judged with the values at exit, whatever its signal.
    fn run_traps(&mut self, mut state: State) -> State {
        for (_, handler) in std::mem::take(&mut state.traps) {
            let after = self
                .run_script(&handler, State { status: None, ..state.clone() })
                .take_all(|_| true, self.machine.holes);
            state = after.unwrap_or(state);
        }
        state
    }

    pub(super) fn command(&mut self, command: &Command, mut state: State) -> Flow {
        if self.machine.budget.is_too_deep() {
            return self.unread(Limit::Nesting, command.span, state);
        }
        if let Some(succeeds) = self.sift(command, &mut state) {
            return Flow::decided(succeeds, state);
        }
        self.machine.budget.depth += 1;
        let flow = match &command.kind {
            Kind::Simple(simple) => self.simple(command, simple, state),
            _ if command.redirects.is_empty() => self.compound(command, state),
            _ => self.in_step(command.span, state, |bash, state| {
                bash.redirected(&command.redirects, state, |bash, state| bash.compound(command, state))
            }),
        };
        self.machine.budget.depth -= 1;
        flow
    }

    fn compound(&mut self, command: &Command, mut state: State) -> Flow {
        match &command.kind {
            Kind::Simple(_) => self.command(command, state),
            Kind::Subshell(list) => self.subshell(&state, |bash, state| bash.list(list, state)),
            Kind::Group(list) => self.list(list, state),
            Kind::If { branches, otherwise } => self.branches(branches, otherwise.as_ref(), state),
            Kind::While { condition, body } => self.conditional_loop(condition, Status::Success, body, state),
            Kind::Until { condition, body } => self.conditional_loop(condition, Status::Failure, body, state),
            Kind::For { name, words, body } | Kind::Select { name, words, body } => {
                self.for_loop(command.span, name, words.as_deref(), body, state)
            }
            Kind::ArithmeticFor { header, body } => self.arithmetic_loop(header, body, state),
            Kind::Case { subject, arms } => self.case(subject, arms, state),
            Kind::Test(condition) => self.double_brackets(condition, state),
            Kind::Arithmetic(parts) => self.each_way(state, |bash, mut state| {
                let value = bash.expander(&mut state).arithmetic(parts)?;
                Ok(Flow::decided(is_true(value), state))
            }),
            Kind::Coprocess(inner) => self.subshell(&state, |bash, state| bash.command(inner, state)),
            Kind::Function { name, body } => {
                let function = Function {
                    body: Rc::clone(body),
                    frame: Rc::clone(self.machine.frame()),
                    flags: Rc::clone(&self.scope.flags),
                };
                self.machine.note_function(name);
                state.functions.define(name, function);
                Flow::success(state)
            }
            Kind::Unparsed(Some(limit)) => self.unread(*limit, command.span, state),
            Kind::Unparsed(None) => {
                if let Some(word) = programs::destructive_word(command.span.of(&self.machine.frame().text)) {
                    self.machine.record(What::Unparsed(word), command.span);
                }
                state.world.unsettle();
                Flow::either(state)
            }
        }
    }

    /// Leaves the text at `span` unread, but for what is plainly written in it.
    fn unread(&mut self, limit: Limit, span: Span, mut state: State) -> Flow {
        let frame = Rc::clone(self.machine.frame());
        let excerpt = self.machine.leave_unread(limit, frame.files(), span.of(&frame.text));
        self.machine.leave_unrepeated(limit, &frame);
        state.world.unsettle();
        Flow::either(if self.machine.budget.is_too_deep() { state } else { self.skim(&frame, &excerpt, state) })
    }
}

/// Sets each state's `$?`.
fn with_statuses(flow: Flow) -> Flow {
    flow.map(|outcome, state| State { status: Some(outcome.status()), ..state })
}

fn program(stage: &Command) -> Option<String> {
    let Kind::Simple(simple) = &stage.kind else { return None };
    simple.words.first()?.bare().filter(|name| !name.contains('/')).map(programs::name_of)
}

/// The words of a simple command, with the empty string for each that is quoted or expanded.
fn written_arguments(stage: &Command) -> Option<Vec<Arg>> {
    let Kind::Simple(simple) = &stage.kind else { return None };
    Some(simple.words.iter().map(|word| Arg::new(word.bare().unwrap_or(""))).collect())
}

/// Whether the stage may do more with its input than print something.
fn acts_on_input(stage: &Command, state: &State, machine: &Machine<'_>) -> bool {
    let userland = machine.platform().userland;
    let writes_file = stage.redirects.iter().any(Redirect::writes_output_to_file);
    if !writes_file
        && !state.functions.has("xargs")
        && written_arguments(stage).is_some_and(|argv| programs::only_counts_or_names(&argv, userland))
    {
        return false;
    }
    writes_file
        || program(stage).is_none_or(|name| {
            programs::acts_on_input(&name, stage.span.of(&machine.frame().text))
                || super::builtins::exists(&name)
                || state.functions.has(name.as_str())
        })
}
