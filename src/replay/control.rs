//! Lists, pipelines, subshells and branches.

use std::rc::Rc;

use super::Replay;
use super::flow::{FAILURE, Flow, Outcome, SUCCESS, Status};
use super::state::{Function, State};
use super::stream::{Audience, Input, Sink};
use crate::effect::What;
use crate::limits::{self, Limit};
use crate::replay::bash::syntax::{Arm, ArmEnd, Command, Item, Kind, List, Logic, Pipeline, Redirect, Word};
use crate::replay::programs::{self, Arg};
use crate::value::Span;

impl Replay<'_> {
    pub(super) fn list(&mut self, list: &[Item], state: State) -> Flow {
        let Some((first, rest)) = list.split_first() else { return Flow::success(state) };
        let (mut last, mut left) = (self.item(first, state), Flow::default());
        for item in rest {
            if self.skims_over(item.span()) {
                continue;
            }
            // `cd x; [ $? = 0 ] || exit` ties the status to the directory, so the two are kept apart there.
            let starts = match self.mentions_status(item.span()) && !self.budget.should_summarise() {
                true => [SUCCESS, FAILURE].map(|outcome| last.take(outcome, self.holes)),
                false => [last.take_done(self.holes), None],
            };
            left.gather(std::mem::take(&mut last), self.holes);
            for state in starts.into_iter().flatten() {
                last.absorb(self.item(item, state));
            }
        }
        left.absorb(last);
        left
    }

    fn mentions_status(&self, span: Span) -> bool {
        /// `$?` is of use only in the first command, and a long one may be nested many times over.
        const SEARCHED: usize = 80;
        Span { end: span.end.min(span.start + SEARCHED), ..span }.of(&self.frame.text).contains("$?")
    }

    fn item(&mut self, item: &Item, state: State) -> Flow {
        if !item.background {
            return self.and_or(item, state);
        }
        let flow = self.subshell(&state, |replay, state| replay.and_or(item, state));
        // The next command may start before or after the job has done its work.
        Flow::success(flow.or_not_yet(state, self.holes)).with_statuses()
    }

    fn and_or(&mut self, item: &Item, state: State) -> Flow {
        let Some(last) = item.rest.len().checked_sub(1) else { return self.pipeline(&item.first, state) };
        let mut flow = self.testing(|replay| replay.pipeline(&item.first, state));
        for (position, (logic, pipeline)) in item.rest.iter().enumerate() {
            if self.skims_over(pipeline.span()) {
                continue;
            }
            if let Some(state) = flow.take(if *logic == Logic::And { SUCCESS } else { FAILURE }, self.holes) {
                let next = match position == last {
                    true => self.pipeline(pipeline, state),
                    false => self.testing(|replay| replay.pipeline(pipeline, state)),
                };
                flow.gather(next, self.holes);
            }
        }
        flow
    }

    /// Replays `body` where `set -e` ignores a failure.
    fn testing(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.with(|replay| &mut replay.scope.is_tested, true, body)
    }

    pub(super) fn condition(&mut self, list: &List, state: State) -> Flow {
        self.testing(|replay| replay.list(list, state))
    }

    fn pipeline(&mut self, pipeline: &Pipeline, state: State) -> Flow {
        // A group or branch that ends in failure had that failure tested inside, or it would have exited there.
        let is_compound = |command: &Command| {
            !matches!(command.kind, Kind::Simple(_) | Kind::Subshell(_) | Kind::Test(_) | Kind::Arithmetic(_))
        };
        let exits = state.has("errexit")
            && !self.scope.is_tested
            && !matches!(&pipeline.stages[..], [only] if is_compound(only));
        let run = |replay: &mut Self| match pipeline.stages.as_slice() {
            [] => Flow::success(state),
            [only] => replay.command(only, state),
            stages => replay.stages(stages, state),
        };
        let flow = if pipeline.negated {
            self.testing(run).negated()
        } else if exits {
            run(self).map_outcomes(|outcome| if outcome == FAILURE { Outcome::Exit(Status::Failure) } else { outcome })
        } else {
            run(self)
        };
        flow.with_statuses()
    }

    fn stages(&mut self, stages: &[Command], mut state: State) -> Flow {
        let Some((last, earlier)) = stages.split_last() else { return Flow::success(state) };
        let (input, output) = (state.input.clone(), state.output.clone());
        let last_reader = match stages.len() {
            ..=limits::NESTING => stages.iter().rposition(|stage| acts_on_input(stage, &state)),
            length => Some(length),
        };
        let mut failed = false;
        for (position, stage) in earlier.iter().enumerate() {
            if self.skims_over(stage.span) {
                continue;
            }
            let audience = match &self.sink.audience {
                _ if program(&stages[position + 1]).is_some_and(|name| programs::is_inert(&name)) => Audience::Nobody,
                Audience::Variables => Audience::Variables,
                _ => Audience::Conversation,
            };
            let sink =
                Sink { wanted: self.sink.wanted || last_reader.is_some_and(|reader| reader > position), audience };
            let flow = self.with_sink(sink, |replay| {
                replay.subshell(&Self::collecting(&state), |replay, state| replay.command(stage, state))
            });
            failed |= flow.has(|outcome| outcome == FAILURE);
            state = flow.carry_on(state, self.holes);
            state.input = Input::Piped(std::mem::replace(&mut state.output, output.clone()));
        }
        let mut flow = match state.is_zsh() || state.has("lastpipe") {
            true => self.command(last, state.clone()),
            false => self.subshell(&state, |replay, state| replay.command(last, state)),
        };
        if let Some(state) = (failed && state.has("pipefail")).then(|| flow.take(SUCCESS, self.holes)).flatten() {
            flow.absorb(Flow::either(state));
        }
        flow.map_states(|state| state.input = input.clone())
    }

    /// Replays `body` in a child process. Its traps run at its end, and only its changes to the world remain.
    pub(super) fn subshell(&mut self, parent: &State, body: impl FnOnce(&mut Self, State) -> Flow) -> Flow {
        let mut inside = body(self, State { traps: Vec::new(), ..parent.clone() });
        let mut flow = Flow::default();
        for status in [Status::Success, Status::Failure] {
            if let Some(end) = inside.take_all(|outcome| outcome.status() == status, self.holes) {
                let mut state = parent.clone();
                state.inherit(self.run_traps(end));
                flow.add(Outcome::Done(status), state);
            }
        }
        flow
    }

    /// Every handler is judged with the values at exit, whatever its signal.
    fn run_traps(&mut self, mut state: State) -> State {
        for (_, handler) in std::mem::take(&mut state.traps) {
            let after = self.run_frame(handler, State { status: None, ..state.clone() }).take_all(|_| true, self.holes);
            state = after.unwrap_or(state);
        }
        state
    }

    pub(super) fn command(&mut self, command: &Command, state: State) -> Flow {
        if self.budget.depth >= limits::REPLAY_DEPTH {
            self.exceed(Limit::Nesting);
            return Flow::either(state);
        }
        self.budget.depth += 1;
        let flow = match &command.kind {
            Kind::Simple(simple) => self.simple(command, simple, state),
            _ if command.redirects.is_empty() => self.compound(command, state),
            _ => self.in_step(command.span, state, |replay, state| {
                replay.redirected(&command.redirects, state, |replay, state| replay.compound(command, state))
            }),
        };
        self.budget.depth -= 1;
        flow
    }

    fn compound(&mut self, command: &Command, mut state: State) -> Flow {
        match &command.kind {
            Kind::Simple(_) => self.command(command, state),
            Kind::Subshell(list) => self.subshell(&state, |replay, state| replay.list(list, state)),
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
            Kind::Arithmetic(parts) => self.each_way(state, |replay, mut state| {
                let value = replay.arithmetic(&mut state, parts)?;
                Ok(Flow::decided(value.map(|value| value != 0), state))
            }),
            Kind::Coprocess(inner) => self.subshell(&state, |replay, state| replay.command(inner, state)),
            Kind::Function { name, body } => {
                let function = Function { body: Rc::clone(body), frame: Rc::clone(&self.frame) };
                state.functions.insert(name.as_str().into(), vec![Some(function)]);
                Flow::success(state)
            }
            Kind::Unparsed(limit) => {
                let word = || programs::destructive_word(command.span.of(&self.frame.text));
                if let Some(what) = limit.map(What::Exceeded).or_else(|| word().map(What::Unparsed)) {
                    self.record(what, command.span);
                }
                state.overlay.unsettled = true;
                Flow::either(state)
            }
        }
    }

    fn branches(&mut self, branches: &[(List, List)], otherwise: Option<&List>, state: State) -> Flow {
        let (mut flow, mut untaken) = (Flow::default(), Some(state));
        for (condition, body) in branches {
            let Some(state) = untaken else { return flow };
            let mut tested = self.condition(condition, state);
            untaken = tested.take(FAILURE, self.holes);
            if let Some(state) = tested.take(SUCCESS, self.holes) {
                flow.absorb(self.list(body, state));
            }
            flow.gather(tested, self.holes);
        }
        if let Some(state) = untaken {
            flow.absorb(self.list(otherwise.map_or(&[], Vec::as_slice), state));
        }
        flow
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], state: State) -> Flow {
        self.each_way(state, |replay, mut state| {
            let subject = replay.text(&mut state, &subject.parts)?;
            let (mut flow, mut testing, mut falling) = (Flow::default(), Some(state), None::<State>);
            for arm in arms {
                if replay.skims_over(arm.span()) {
                    continue;
                }
                let mut tested =
                    testing.take().map_or_else(Flow::default, |state| replay.arm_matches(&subject, arm, state));
                falling.take().into_iter().for_each(|state| tested.add(SUCCESS, state));
                if let Some(state) = tested.take(SUCCESS, replay.holes) {
                    let mut body = replay.list(&arm.body, state);
                    match arm.end {
                        ArmEnd::Done => {}
                        ArmEnd::FallThrough => falling = body.take_done(replay.holes),
                        ArmEnd::KeepTesting => {
                            body.take_done(replay.holes).into_iter().for_each(|state| tested.add(FAILURE, state))
                        }
                    }
                    flow.absorb(body);
                }
                testing = tested.take(FAILURE, replay.holes);
                flow.gather(tested, replay.holes);
            }
            testing.into_iter().chain(falling).for_each(|state| flow.add(SUCCESS, state));
            Ok(flow)
        })
    }

    fn arm_matches(&mut self, subject: &str, arm: &Arm, state: State) -> Flow {
        self.each_way(state, |replay, mut state| {
            let mut matches = Some(false);
            for word in &arm.patterns {
                let pattern = replay.pattern(&mut state, &word.parts)?;
                match replay.pattern_matches(&pattern, subject) {
                    Some(true) => return Ok(Flow::success(state)),
                    Some(false) => {}
                    None => matches = None,
                }
            }
            Ok(Flow::decided(matches, state))
        })
    }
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
fn acts_on_input(stage: &Command, state: &State) -> bool {
    let writes_file = stage.redirects.iter().any(Redirect::writes_output_to_file);
    if !writes_file
        && !state.functions.contains_key("xargs")
        && written_arguments(stage).is_some_and(|argv| programs::only_counts_or_names(&argv))
    {
        return false;
    }
    writes_file
        || program(stage).is_none_or(|name| {
            programs::acts_on_input(&name)
                || super::builtins::exists(&name)
                || state.functions.contains_key(name.as_str())
        })
}
