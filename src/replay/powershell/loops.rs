//! Loops, and going through the objects of a list.

use super::object::Object;
use super::state::State;
use super::syntax::{Body, Loop, Statement, Test, Variable};
use super::{Flow, PowerShell};
use crate::limits;
use crate::replay::machine::{FAILURE, Outcome, SUCCESS};

impl PowerShell<'_, '_> {
    /// As [`Machine::repeat`](crate::replay::machine::Machine::repeat).
    fn repeat(&mut self, state: State, mut round: impl FnMut(&mut PowerShell<'_, '_>, State) -> Flow) -> Flow {
        let scope = self.scope;
        self.machine.repeat(state, |machine, state| round(&mut PowerShell::new(machine, scope), state))
    }

    /// `flow`, with `next` after each of its states that goes on with the loop.
    fn then(&mut self, mut flow: Flow, next: impl FnOnce(&mut Self, State) -> Flow) -> Flow {
        if let Some(state) = flow.take_all(Outcome::goes_on, self.machine.holes) {
            flow.absorb(next(self, state));
        }
        flow
    }

    pub(super) fn conditional_loop(&mut self, repeated: &Loop, state: State) -> Flow {
        let ends = if repeated.test == Test::Until { SUCCESS } else { FAILURE };
        let test = |shell: &mut PowerShell<'_, '_>, state| match &repeated.condition {
            Some(condition) => shell
                .test(condition, state)
                .map_outcomes(|outcome| if outcome == ends { Outcome::Break(1) } else { outcome }),
            None => Flow::success(state),
        };
        let started = self.body(repeated.start.as_slice(), state);
        self.then(started, |shell, state| {
            shell.repeat(state, |shell, state| {
                let entered = if repeated.test == Test::Before { test(shell, state) } else { Flow::success(state) };
                let flow = shell.then(entered, |shell, state| shell.body(&repeated.body, state));
                shell.then(flow, |shell, state| {
                    if repeated.test == Test::Before {
                        shell.body(repeated.step.as_slice(), state)
                    } else {
                        test(shell, state)
                    }
                })
            })
        })
    }

    pub(super) fn for_loop(&mut self, variable: &Variable, items: &Statement, body: &Body, state: State) -> Flow {
        self.in_step(items.span, state, |shell, mut state| {
            let items = shell.value_of(&mut state, items)?.items();
            Ok(shell.for_each(items, state, |shell, item, mut state| {
                match shell.assign(&mut state, variable, item.clone()) {
                    Ok(()) => shell.body(body, state),
                    Err(_) => Flow::of(Outcome::Break(1), state),
                }
            }))
        })
    }

    /// Replays `round` for each item. One that isn't known stands for any number of them.
    pub(super) fn for_each(
        &mut self,
        items: Vec<Object>,
        mut state: State,
        mut round: impl FnMut(&mut PowerShell<'_, '_>, &Object, State) -> Flow,
    ) -> Flow {
        let holes = self.machine.holes;
        let mut items = self.shortened(&mut state, items).into_iter();
        let (mut result, mut last, mut is_summarised) = (Flow::default(), Flow::success(state), false);
        loop {
            if !is_summarised
                && items.len() > 1
                && (items.len() > limits::FOLLOWED_ITEMS || self.machine.budget.should_summarise())
            {
                let summary = Object::summary(items.as_slice(), holes, |texts| texts.merged(holes));
                (items, is_summarised) = (summary.leaves().into_iter(), true);
            }
            let Some(item) = items.next() else { break };
            let Some(state) = last.take_all(Outcome::goes_on, holes) else { break };
            result.gather(std::mem::take(&mut last), holes);
            for option in item.options() {
                last.absorb(match option {
                    Object::List(inner) if item.is_choice() && inner.is_empty() => Flow::success(state.clone()),
                    Object::List(inner) if item.is_choice() => self.each_of(inner, state.clone(), &mut round),
                    _ if self.may_repeat(option) => self.any_number_of(option, state.clone(), &mut round),
                    _ => round(self, option, state.clone()),
                });
            }
        }
        result.absorb(last);
        result.out_of_loop()
    }

    fn each_of(
        &mut self,
        items: &[Object],
        state: State,
        round: &mut impl FnMut(&mut PowerShell<'_, '_>, &Object, State) -> Flow,
    ) -> Flow {
        let leaves = items.iter().flat_map(Object::leaves);
        leaves.fold(Flow::success(state), |flow, leaf| self.then(flow, |shell, state| round(shell, &leaf, state)))
    }

    fn any_number_of(
        &mut self,
        item: &Object,
        state: State,
        round: &mut impl FnMut(&mut PowerShell<'_, '_>, &Object, State) -> Flow,
    ) -> Flow {
        self.repeat(state, |shell, state| {
            // This loop mustn't take the body's `break` for its own.
            let mut flow = round(shell, item, state.clone()).map_outcomes(|outcome| match outcome {
                Outcome::Break(levels) => Outcome::Break(levels + 1),
                Outcome::Continue(levels) if levels > 1 => Outcome::Continue(levels + 1),
                other => other,
            });
            flow.add(Outcome::Break(1), state);
            flow
        })
    }

    /// What stands for `items`, if they are too many files of one folder to be followed.
    pub(super) fn shortened(&mut self, state: &mut State, items: Vec<Object>) -> Vec<Object> {
        if items.len() <= limits::FOLLOWED_ITEMS {
            return items;
        }
        let path = |leaf: Object| if let Object::Item(item) = leaf { Some(item.path.clone()) } else { None };
        let paths: Option<Vec<String>> = items.iter().flat_map(Object::leaves).map(path).collect();
        match paths.and_then(|paths| self.machine.summary_of(&mut state.world, &paths)) {
            Some(summary) => summary.into_iter().map(|path| Object::item(path, None)).collect(),
            None => items,
        }
    }

    /// Replays `body` with `item` as `$_`.
    pub(super) fn with_current(
        &mut self,
        item: &Object,
        mut state: State,
        body: impl FnOnce(&mut Self, State) -> Flow,
    ) -> Flow {
        let outer = state.replace_current(item);
        body(self, state).map_states(|state| state.set("_", outer.clone()))
    }
}
