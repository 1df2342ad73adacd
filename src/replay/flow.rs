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

    pub fn take_all(&mut self, wanted: impl Fn(Outcome) -> bool, holes: &Holes) -> Option<State> {
        let taken = self.0.extract_if(.., |(outcome, _)| wanted(*outcome));
        taken.map(|(_, state)| state).reduce(|all, state| all.join(&state, holes))
    }

    pub fn map_outcomes(mut self, change: impl Fn(Outcome) -> Outcome) -> Self {
        self.0.iter_mut().for_each(|(outcome, _)| *outcome = change(*outcome));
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
