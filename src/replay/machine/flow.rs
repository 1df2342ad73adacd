//! The ways in which a command can end, each with its state.

use super::world::World;
use crate::value::Holes;

/// The state of one branch: a [`World`], and whatever a language remembers besides.
pub trait Branch: Clone {
    fn world(&self) -> &World;

    fn world_mut(&mut self) -> &mut World;

    /// A state that stands for both.
    fn join(self, other: &Self, holes: &Holes) -> Self;

    /// Joins the state after another round of a loop, giving up on whatever is still changing.
    fn widen(&self, next: &Self, holes: &Holes) -> Self {
        let mut wide = self.clone().join(next, holes);
        wide.world_mut().forget_changes(self.world(), holes);
        wide
    }
}

/// Whether an operation succeeds, or a test holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Succeeds {
    Yes,
    No,
    Maybe,
}

impl Succeeds {
    pub fn when(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
        }
    }

    /// Whether this or `other` does.
    pub fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }

    /// What is known if either of the two may be the case.
    pub fn either(self, other: Self) -> Self {
        if self == other { self } else { Self::Maybe }
    }

    /// Whether this and `other` both do.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Yes, Self::Yes) => Self::Yes,
            _ => Self::Maybe,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success,
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Done(Status),
    /// With the number of loops left.
    Break(usize),
    Continue(usize),
    Return(Status),
    Exit(Status),
    /// An error of PowerShell's that ends the statement around it, and no more.
    Aborted,
}

pub const SUCCESS: Outcome = Outcome::Done(Status::Success);
pub const FAILURE: Outcome = Outcome::Done(Status::Failure);

/// States with the same outcome are joined when they are taken out.
pub struct Flow<S = World>(Vec<(Outcome, S)>);

impl<S> Default for Flow<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl Outcome {
    /// Whether the innermost loop has another round after it.
    pub fn goes_on(self) -> bool {
        matches!(self, Self::Done(_) | Self::Continue(1))
    }

    pub fn status(self) -> Status {
        match self {
            Self::Done(status) | Self::Return(status) | Self::Exit(status) => status,
            Self::Break(_) | Self::Continue(_) => Status::Success,
            Self::Aborted => Status::Failure,
        }
    }
}

/// A join costs as much as its two states differ, and neighbours differ little.
fn joined_by_halves<S: Branch>(mut states: Vec<S>, holes: &Holes) -> Option<S> {
    if states.len() < 2 {
        return states.pop();
    }
    let later = joined_by_halves(states.split_off(states.len() / 2), holes)?;
    Some(joined_by_halves(states, holes)?.join(&later, holes))
}

impl<S: Branch> Flow<S> {
    pub fn of(outcome: Outcome, state: S) -> Self {
        Self(vec![(outcome, state)])
    }

    pub fn success(state: S) -> Self {
        Self::of(SUCCESS, state)
    }

    pub fn failure(state: S) -> Self {
        Self::of(FAILURE, state)
    }

    pub fn either(state: S) -> Self {
        Self(vec![(SUCCESS, state.clone()), (FAILURE, state)])
    }

    pub fn decided(succeeds: Succeeds, state: S) -> Self {
        match succeeds {
            Succeeds::Yes => Self::success(state),
            Succeeds::No => Self::failure(state),
            Succeeds::Maybe => Self::either(state),
        }
    }

    pub fn add(&mut self, outcome: Outcome, state: S) {
        self.absorb(Self::of(outcome, state));
    }

    pub fn absorb(&mut self, other: Self) {
        // States are large, and most flows have only one.
        if self.0.is_empty() { *self = other } else { self.0.extend(other.0) }
    }

    /// As `absorb`, for a flow that grows with the text. Joining as it grows lets the budget see that work.
    pub fn gather(&mut self, other: Self, holes: &Holes) {
        const KEPT_APART: usize = 128;
        self.absorb(other);
        if self.0.len() > KEPT_APART {
            let mut apart = std::mem::take(self);
            while let Some(&(outcome, _)) = apart.0.last() {
                self.0.extend(apart.take(outcome, holes).map(|state| (outcome, state)));
            }
        }
    }

    pub fn has(&self, wanted: impl Fn(Outcome) -> bool) -> bool {
        self.0.iter().any(|(outcome, _)| wanted(*outcome))
    }

    pub fn any_state(&self, test: impl Fn(&S) -> bool) -> bool {
        self.0.iter().any(|(_, state)| test(state))
    }

    pub fn take(&mut self, wanted: Outcome, holes: &Holes) -> Option<S> {
        self.take_all(|outcome| outcome == wanted, holes)
    }

    /// The state in which the next command starts, whatever the status.
    pub fn take_done(&mut self, holes: &Holes) -> Option<S> {
        self.take_all(|outcome| matches!(outcome, Outcome::Done(_)), holes)
    }

    /// The state after a command whose status doesn't matter, or `before` if it never ends.
    pub fn carry_on(mut self, before: S, holes: &Holes) -> S {
        self.take_done(holes).unwrap_or(before)
    }

    /// The state when the command may or may not have done its work yet.
    pub fn or_not_yet(mut self, before: S, holes: &Holes) -> S {
        match self.take_done(holes) {
            Some(after) => before.join(&after, holes),
            None => before,
        }
    }

    pub fn take_all(&mut self, wanted: impl Fn(Outcome) -> bool, holes: &Holes) -> Option<S> {
        let mut taken = self.0.extract_if(.., |(outcome, _)| wanted(*outcome)).map(|(_, state)| state);
        // The oldest may hold many earlier joins, so it is joined only once.
        let oldest = taken.next()?;
        Some(match joined_by_halves(taken.collect(), holes) {
            Some(rest) => oldest.join(&rest, holes),
            None => oldest,
        })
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

    /// The same outcomes with other states.
    pub fn map<T>(self, mut change: impl FnMut(Outcome, S) -> T) -> Flow<T> {
        Flow(self.0.into_iter().map(|(outcome, state)| (outcome, change(outcome, state))).collect())
    }

    /// Whether the command ends in success, if it ends.
    pub fn succeeds(&self) -> Succeeds {
        match (self.has(|outcome| outcome == SUCCESS), self.has(|outcome| outcome == FAILURE)) {
            (true, false) => Succeeds::Yes,
            (false, true) => Succeeds::No,
            _ => Succeeds::Maybe,
        }
    }

    /// The flow of a whole process, which leaves nothing but its status and what `leave` makes of its last state.
    pub fn exited<T: Branch>(mut self, holes: &Holes, mut leave: impl FnMut(S) -> T) -> Flow<T> {
        let mut flow = Flow::default();
        for status in [Status::Success, Status::Failure] {
            if let Some(end) = self.take_all(|outcome| outcome.status() == status, holes) {
                flow.add(Outcome::Done(status), leave(end));
            }
        }
        flow
    }

    /// What `run` goes on to from the state of each outcome.
    pub fn map_each(mut self, holes: &Holes, mut run: impl FnMut(Outcome, S) -> Self) -> Self {
        let mut flow = Self::default();
        while let Some(&(outcome, _)) = self.0.last() {
            self.take(outcome, holes).into_iter().for_each(|state| flow.absorb(run(outcome, state)));
        }
        flow
    }

    pub fn map_states(mut self, mut change: impl FnMut(&mut S)) -> Self {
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
