//! Statements.

use std::rc::Rc;

use super::object::{Code, Object};
use super::state::State;
use super::syntax::{Body, Chain, Expression, Kind, Leaving, Logic, Operator, Statement};
use super::{EXITED, Flow, PowerShell, Scope, THROWN};
use crate::effect::What;
use crate::effect::gap::Cause;
use crate::limits::Limit;
use crate::replay::machine::{Branch, FAILURE, Outcome, SUCCESS, Status};
use crate::replay::programs::{self, Concern};
use crate::value::{Span, Unknown, Value, text};

impl PowerShell<'_, '_> {
    pub(super) fn body(&mut self, body: &[Statement], state: State) -> Flow {
        let (holes, frame) = (self.machine.holes, Rc::clone(self.machine.frame()));
        let has_trap = body.iter().any(|statement| matches!(statement.kind, Kind::Trap(_)));
        let (mut last, mut left) = (Flow::success(state), Flow::default());
        for statement in body {
            let code = statement.span.of(&frame.text);
            if self.machine.skims_over(statement.span) {
                last = last.map_states(|state| self.forget(state, code));
                continue;
            }
            // `cd x; if (-not $?) { exit }` ties the status to the location, so the two are kept apart there.
            let starts = match reads_status(code) && !self.machine.budget.should_summarise() {
                true => [SUCCESS, FAILURE]
                    .map(|outcome| Some((last.take(outcome, holes)?, Object::Flag(outcome == SUCCESS)))),
                false => [last.take_done(holes).map(|state| (state, Object::Unset)), None],
            };
            left.gather(std::mem::take(&mut last), holes);
            for (mut state, status) in starts.into_iter().flatten() {
                state.set_in(0, "?", status);
                let flow = self.statement(statement, state);
                last.absorb(self.after_statement(flow));
            }
            if has_trap && let Some(state) = last.take(THROWN, holes) {
                last.absorb(Flow::failure(state.clone()));
                last.add(THROWN, state);
            }
        }
        left.absorb(last);
        left
    }

    /// Makes unknown what `code`, which is skipped, may have changed.
    pub(super) fn forget(&mut self, state: &mut State, code: &str) {
        let unknown = self.machine.holes.text(Unknown::Varying("something in the part that wasn't read".into()));
        (state.world.overlay.unsettled, state.world.variables.sourced_unknown) = (true, true);
        if self.machine.budget.is_exhausted() {
            return;
        } else if programs::changes_directory(code) {
            state.world.cwd = Value::one(unknown.as_str());
        }
        for after in code.split('$').skip(1) {
            let (name, rest) = after.split_at(text::name_length(after));
            if rest.trim_start_matches([' ', '+']).starts_with('=') && state.scope_of(&name.to_lowercase()).is_some() {
                state.set(&name.to_lowercase(), unknown.as_str().into());
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement, state: State) -> Flow {
        if self.machine.budget.is_too_deep() {
            self.machine.leave_unknown(Cause::Limit(Limit::Nesting), self.machine.frame().files());
            return Flow::either(state);
        }
        self.machine.budget.depth += 1;
        let flow = self.statement_of_kind(statement, state);
        self.machine.budget.depth -= 1;
        flow
    }

    fn statement_of_kind(&mut self, statement: &Statement, mut state: State) -> Flow {
        let span = statement.span;
        match &statement.kind {
            Kind::Chain(chain) => self.chain(chain, state),
            Kind::Assign { target, operator, value } => self.in_step(span, state, |shell, mut state| {
                shell.assignment(&mut state, target, *operator, value)?;
                Ok(Flow::success(state))
            }),
            Kind::If { clauses, otherwise } => self.conditional(clauses, otherwise, state),
            Kind::Loop(repeated) => self.conditional_loop(repeated, state),
            Kind::ForEach { variable, items, body } => self.for_loop(variable, items, body, state),
            Kind::Switch { operator, subject, clauses } => self.switch(*operator, subject, clauses, state),
            Kind::Try { body, handlers, finally } => self.attempt(body, handlers, finally, state),
            Kind::Trap(body) => {
                self.handler(body, state.clone());
                Flow::success(state)
            }
            Kind::Define(functions) => {
                for (name, block) in functions {
                    self.machine.note_function(name);
                    let code = Code { block: Rc::clone(block), frame: Rc::clone(self.machine.frame()) };
                    state.set(&format!("function:{}", name.to_lowercase()), Object::Code(code));
                }
                Flow::success(state)
            }
            Kind::Leave(leaving, value) => self.leave(*leaving, value.as_deref(), state),
            Kind::Group(body) => self.body(body, state),
            Kind::Unparsed => self.unparsed(span, state),
            Kind::Unread(limit) => {
                let frame = Rc::clone(self.machine.frame());
                let excerpt = self.machine.leave_unread(*limit, frame.files(), span.of(&frame.text));
                self.forget(&mut state, span.of(&frame.text));
                Flow::either(self.skim(&frame, &excerpt, state))
            }
        }
    }

    fn unparsed(&mut self, span: Span, mut state: State) -> Flow {
        let frame = Rc::clone(self.machine.frame());
        if let Concern::Destroys(word) = programs::concern(&span.of(&frame.text).replace('\\', " ").replace('`', "")) {
            self.machine.record(What::Unparsed(word), span);
        }
        (state.world.overlay.unsettled, state.world.variables.sourced_unknown) = (true, true);
        Flow::either(state)
    }

    fn chain(&mut self, chain: &Chain, state: State) -> Flow {
        let holes = self.machine.holes;
        let mut flow = self.pipeline(&chain.first, state.clone());
        for (later, (logic, stages)) in (0..chain.rest.len()).rev().zip(&chain.rest) {
            if self.machine.skims_operand(later) {
                continue;
            }
            match flow.take(if *logic == Logic::And { SUCCESS } else { FAILURE }, holes) {
                Some(state) => flow.gather(self.pipeline(stages, state), holes),
                // A fallback is judged even where success looks certain, since the disk may change.
                None if *logic == Logic::Or => drop(self.pipeline(stages, state.clone())),
                None => {}
            }
        }
        if !chain.is_job {
            return flow;
        }
        let end = flow.take_all(|_| true, holes).map(|end| state.world.after(end.world));
        Flow::success(State {
            world: end.into_iter().fold(state.world.clone(), |all, end| all.join(&end, holes)),
            ..state
        })
    }

    /// The states in which `condition` holds as a success, and the others as a failure.
    pub(super) fn test(&mut self, condition: &Statement, state: State) -> Flow {
        self.in_step(condition.span, state, |shell, mut state| {
            let value = shell.value_of(&mut state, condition)?;
            Ok(Flow::decided(shell.tested(&mut state, &value), state))
        })
    }

    fn conditional(&mut self, clauses: &[(Statement, Body)], otherwise: &Body, mut state: State) -> Flow {
        let (holes, mut flow) = (self.machine.holes, Flow::default());
        for (later, (condition, body)) in (0..clauses.len()).rev().zip(clauses) {
            if self.machine.skims_operand(later) {
                continue;
            }
            let mut tested = self.test(condition, state);
            let (entered, passed) = (tested.take(SUCCESS, holes), tested.take(FAILURE, holes));
            flow.gather(tested, holes);
            if let Some(entered) = entered {
                flow.gather(self.body(body, entered), holes);
            }
            let Some(passed) = passed else { return flow };
            state = passed;
        }
        flow.absorb(self.body(otherwise, state));
        flow
    }

    fn switch(
        &mut self,
        operator: Operator,
        subject: &Statement,
        clauses: &[(Option<Expression>, Body)],
        state: State,
    ) -> Flow {
        self.in_step(subject.span, state, |shell, mut state| {
            let value = shell.value_of(&mut state, subject)?;
            let items = if value == Object::Null { vec![value] } else { value.items() };
            Ok(shell.for_each(items, state, |shell, item, state| {
                shell.with_current(item, state, |shell, state| shell.clauses(operator, item, clauses, state))
            }))
        })
    }

    /// Every clause that matches runs, and the default if none has.
    fn clauses(
        &mut self,
        operator: Operator,
        item: &Object,
        clauses: &[(Option<Expression>, Body)],
        state: State,
    ) -> Flow {
        let holes = self.machine.holes;
        // A failure stands for the states in which none has matched.
        let (mut pending, mut left) = (Flow::failure(state), Flow::default());
        for (later, (pattern, body)) in (0..clauses.len()).rev().zip(clauses) {
            let Some(pattern) = pattern.as_ref().filter(|_| !self.machine.skims_operand(later)) else { continue };
            for (so_far, state) in [SUCCESS, FAILURE].map(|outcome| (outcome, pending.take(outcome, holes))) {
                let Some(state) = state else { continue };
                let mut tested = self.each_way(state, |shell, mut state| {
                    let matched = match shell.evaluate(&mut state, pattern)? {
                        Object::Code(code) => shell.value_for(&mut state, &code, item)?,
                        pattern => shell.operate(&mut state, operator, item.clone(), &pattern),
                    };
                    Ok(Flow::decided(shell.truth(&matched), state))
                });
                tested.take(FAILURE, holes).into_iter().for_each(|passed| pending.add(so_far, passed));
                if let Some(entered) = tested.take(SUCCESS, holes) {
                    tested.absorb(self.body(body, entered));
                }
                tested.take_done(holes).into_iter().for_each(|after| pending.add(SUCCESS, after));
                left.gather(tested, holes);
            }
        }
        if let Some((_, default)) = clauses.iter().find(|(pattern, _)| pattern.is_none())
            && let Some(state) = pending.take(FAILURE, holes)
        {
            left.absorb(self.body(default, state));
        }
        left.absorb(pending);
        left
    }

    fn attempt(&mut self, body: &Body, handlers: &[Body], finally: &Body, state: State) -> Flow {
        let holes = self.machine.holes;
        let mut flow =
            self.with_scope(Scope { is_in_try: true, ..self.scope }, |shell| shell.body(body, state.clone()));
        let thrown = if handlers.is_empty() { None } else { flow.take(THROWN, holes) };
        for handler in handlers {
            // It is judged even where nothing is seen to throw, since almost anything may.
            let handled =
                self.handler(handler, thrown.clone().map_or(state.clone(), |thrown| thrown.join(&state, holes)));
            if thrown.is_some() {
                flow.absorb(handled);
            }
        }
        flow.map_each(holes, |outcome, state| {
            self.body(finally, state).map_outcomes(|last| if matches!(last, Outcome::Done(_)) { outcome } else { last })
        })
    }

    fn handler(&mut self, body: &Body, state: State) -> Flow {
        let error = self.hole(Unknown::Varying("the error".into()));
        self.with_current(&error, state, |shell, state| shell.body(body, state))
    }

    fn leave(&mut self, leaving: Leaving, value: Option<&Statement>, state: State) -> Flow {
        /// A label is taken to name any of so many loops around it.
        const LABELLED_LOOPS: usize = 4;
        let outcome = match leaving {
            Leaving::BreakTo | Leaving::ContinueTo => {
                let mut flow = Flow::default();
                (1..=LABELLED_LOOPS).for_each(|loops| {
                    flow.add(
                        if leaving == Leaving::BreakTo { Outcome::Break(loops) } else { Outcome::Continue(loops) },
                        state.clone(),
                    )
                });
                return flow;
            }
            Leaving::Break => Outcome::Break(1),
            Leaving::Continue => Outcome::Continue(1),
            Leaving::Return => Outcome::Return(Status::Success),
            Leaving::Throw => THROWN,
            Leaving::Exit => EXITED,
        };
        let flow = value.map_or_else(|| Flow::success(state.clone()), |value| self.statement(value, state.clone()));
        flow.map_outcomes(|last| if matches!(last, Outcome::Done(_)) { outcome } else { last })
    }
}

/// Whether a statement reads `$?` before it has run anything else.
fn reads_status(code: &str) -> bool {
    const NEAR_START: usize = 40;
    code[..code.floor_char_boundary(NEAR_START)].contains("$?")
}
