//! The ways in which a command can end, each with its state.

use super::state::State;
use crate::value::Holes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Status {
    Success,
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Done(Status),
    /// With the number of loops left.
    Break(usize),
    Continue(usize),
    Return(Status),
    Exit(Status),
}

pub(super) const SUCCESS: Outcome = Outcome::Done(Status::Success);
pub(super) const FAILURE: Outcome = Outcome::Done(Status::Failure);

/// States with the same outcome are joined when they are taken out.
#[derive(Default)]
pub(super) struct Flow(Vec<(Outcome, State)>);

impl Outcome {
    pub fn status(self) -> Status {
        match self {
            Self::Done(status) | Self::Return(status) | Self::Exit(status) => status,
            Self::Break(_) | Self::Continue(_) => Status::Success,
        }
    }
}

impl Flow {
    pub fn of(outcome: Outcome, state: State) -> Self {
        Self(vec![(outcome, state)])
    }

    pub fn success(state: State) -> Self {
        Self::of(SUCCESS, state)
    }

    pub fn failure(state: State) -> Self {
        Self::of(FAILURE, state)
    }

    pub fn either(state: State) -> Self {
        Self(vec![(SUCCESS, state.clone()), (FAILURE, state)])
    }

    /// Success or failure by `succeeds`, or both if that isn't known.
    pub fn decided(succeeds: Option<bool>, state: State) -> Self {
        match succeeds {
            Some(true) => Self::success(state),
            Some(false) => Self::failure(state),
            None => Self::either(state),
        }
    }

    pub fn add(&mut self, outcome: Outcome, state: State) {
        self.0.push((outcome, state));
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// As `absorb`, for a flow that grows with the text. Joining as it grows lets the budget see that work.
    pub fn gather(&mut self, other: Self, holes: &Holes) {
        const KEPT_APART: usize = 128;
        self.absorb(other);
        if self.0.len() > KEPT_APART {
            let mut states = std::mem::take(&mut self.0);
            while let Some((outcome, last)) = states.pop() {
                // Neighbours differ little, so the oldest, which holds the earlier joins, comes last.
                let alike: Vec<_> = states.extract_if(.., |(other, _)| *other == outcome).collect();
                self.add(outcome, alike.into_iter().rfold(last, |later, (_, earlier)| earlier.join(&later, holes)));
            }
        }
    }

    pub fn has(&self, wanted: impl Fn(Outcome) -> bool) -> bool {
        self.0.iter().any(|(outcome, _)| wanted(*outcome))
    }

    pub fn take(&mut self, wanted: Outcome, holes: &Holes) -> Option<State> {
        self.take_all(|outcome| outcome == wanted, holes)
    }

    /// The state in which the next command starts, whatever the status.
    pub fn take_done(&mut self, holes: &Holes) -> Option<State> {
        self.take_all(|outcome| matches!(outcome, Outcome::Done(_)), holes)
    }

    /// The state after a command whose status doesn't matter, or `before` if it never ends.
    pub fn carry_on(mut self, before: State, holes: &Holes) -> State {
        self.take_done(holes).unwrap_or(before)
    }

    /// The state when the command may or may not have done its work yet.
    pub fn or_not_yet(mut self, before: State, holes: &Holes) -> State {
        match self.take_done(holes) {
            Some(after) => before.join(&after, holes),
            None => before,
        }
    }

    pub fn take_all(&mut self, wanted: impl Fn(Outcome) -> bool, holes: &Holes) -> Option<State> {
        let taken = self.0.extract_if(.., |(outcome, _)| wanted(*outcome));
        taken.map(|(_, state)| state).reduce(|all, state| all.join(&state, holes))
    }

    pub fn map_outcomes(mut self, change: impl Fn(Outcome) -> Outcome) -> Self {
        self.0.iter_mut().for_each(|(outcome, _)| *outcome = change(*outcome));
        self
    }

    pub fn negated(self) -> Self {
        self.map_outcomes(|outcome| match outcome {
            SUCCESS => FAILURE,
            FAILURE => SUCCESS,
            other => other,
        })
    }

    /// Sets each state's `$?`.
    pub fn with_statuses(mut self) -> Self {
        self.0.iter_mut().for_each(|(outcome, state)| state.status = Some(outcome.status()));
        self
    }

    pub fn map_states(mut self, mut change: impl FnMut(&mut State)) -> Self {
        self.0.iter_mut().for_each(|(_, state)| change(state));
        self
    }

    /// The flow as seen from outside a loop, once the rounds that go on have been taken out.
    pub fn out_of_loop(self) -> Self {
        self.map_outcomes(|outcome| match outcome {
            Outcome::Break(1) | Outcome::Continue(1) => SUCCESS,
            Outcome::Break(levels) => Outcome::Break(levels - 1),
            Outcome::Continue(levels) => Outcome::Continue(levels - 1),
            other => other,
        })
    }
}
