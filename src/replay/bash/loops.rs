//! `while`, `until` and `for`.

use super::expand::{ARGUMENTS, is_true};
use super::state::State;
use super::syntax::{List, Part, Word};
use super::{Bash, Flow, Scope};
use crate::limits;
use crate::replay::machine::{Outcome, Status};
use crate::value::{Span, Value};

/// In a script that is sifted, a loop over more items is summarised.
const SIFTED_ITEMS: usize = 8;

impl Bash<'_, '_> {
    /// As [`Machine::repeat`](crate::replay::machine::Machine::repeat).
    fn repeat(&mut self, state: State, mut round: impl FnMut(&mut Bash<'_, '_>, State) -> Flow) -> Flow {
        self.machine.repeat(state, |machine, state| round(&mut Bash::new(machine, self.scope.clone()), state))
    }

    /// One round: `body` if the condition ends in `continues`, else the end of the loop.
    fn round(&mut self, mut condition: Flow, continues: Status, body: &List) -> Flow {
        let entered = condition.take(Outcome::Done(continues), self.machine.holes);
        let mut flow = condition
            .map_outcomes(|outcome| if matches!(outcome, Outcome::Done(_)) { Outcome::Break(1) } else { outcome });
        if let Some(state) = entered {
            flow.absorb(self.loop_body(body, state));
        }
        flow
    }

    fn loop_body(&mut self, body: &List, state: State) -> Flow {
        self.with_scope(Scope { loops: self.scope.loops + 1, ..self.scope.clone() }, |bash| bash.list(body, state))
    }

    pub(super) fn conditional_loop(&mut self, condition: &List, continues: Status, body: &List, state: State) -> Flow {
        self.repeat(state, |bash, state| {
            let tested = bash.condition(condition, state);
            bash.round(tested, continues, body)
        })
    }

    pub(super) fn arithmetic_loop(&mut self, header: &[Part], body: &List, state: State) -> Flow {
        let clause = |bash: &mut Bash<'_, '_>, position: usize, state: State| {
            bash.each_way(state, |bash, mut state| {
                let header = bash.expander(&mut state).text(header)?;
                let clause = header.split(';').nth(position).filter(|clause| !clause.trim().is_empty()).unwrap_or("1");
                let value = bash.expander(&mut state).evaluate(clause);
                Ok(Flow::decided(is_true(value), state))
            })
        };
        let Some(state) = clause(self, 0, state).take_done(self.machine.holes) else { return Flow::default() };
        self.repeat(state, |bash, state| {
            let tested = clause(bash, 1, state);
            let mut flow = bash.round(tested, Status::Success, body);
            if let Some(state) = flow.take_all(Outcome::goes_on, bash.machine.holes) {
                flow.absorb(clause(bash, 2, state));
            }
            flow
        })
    }

    pub(super) fn for_loop(
        &mut self,
        span: Span,
        name: &str,
        words: Option<&[Word]>,
        body: &List,
        state: State,
    ) -> Flow {
        let header =
            Span { end: words.and_then(<[Word]>::last).map_or(span.start + "for".len(), |last| last.span.end), ..span };
        self.in_step(header, state, |bash, mut state| {
            let items = match words {
                Some(words) => bash.expander(&mut state).arguments(words)?.into_iter().map(|arg| arg.text).collect(),
                None => bash.lookup(&mut state, ARGUMENTS).items().iter().map(ToString::to_string).collect(),
            };
            Ok(bash.for_each(items, state, |bash, item, mut state| {
                bash.assign_text(&mut state, name, item);
                bash.loop_body(body, state)
            }))
        })
    }

    /// Replays `round` for each item. An item with a hole stands for any number of items.
    fn for_each(
        &mut self,
        mut items: Vec<String>,
        mut state: State,
        mut round: impl FnMut(&mut Bash<'_, '_>, &str, State) -> Flow,
    ) -> Flow {
        if items.len() > limits::FOLLOWED_ITEMS {
            items = self.machine.summary_of(&mut state.world, &items).unwrap_or(items);
        }
        let (mut result, mut last) = (Flow::default(), Flow::success(state));
        let is_long = items.len() > limits::FOLLOWED_ITEMS;
        let mut items = items.into_iter();
        while let Some(mut item) = items.next() {
            let Some(state) = last.take_all(Outcome::goes_on, self.machine.holes) else { break };
            result.gather(last, self.machine.holes);
            if is_long
                || self.machine.budget.should_summarise()
                || (items.len() >= SIFTED_ITEMS && self.machine.is_sifting())
            {
                item = Value::any_of(items.by_ref().chain([item]), self.machine.holes)
                    .merged(self.machine.holes)
                    .to_string();
            }
            last = if self.machine.holes.within(&item).all(|(_, unknown)| !unknown.may_repeat()) {
                round(self, &item, state)
            } else {
                // The inner loop mustn't take the body's `break` for its own.
                self.repeat(state, |bash, state| {
                    let mut flow = round(bash, &item, state.clone()).map_outcomes(|outcome| match outcome {
                        Outcome::Break(levels) => Outcome::Break(levels + 1),
                        Outcome::Continue(levels) if levels > 1 => Outcome::Continue(levels + 1),
                        other => other,
                    });
                    flow.add(Outcome::Break(1), state);
                    flow
                })
            };
        }
        result.absorb(last);
        result.out_of_loop()
    }
}
