//! `if` and `case`.

use super::control::Doubt;
use super::state::State;
use super::syntax::{Arm, ArmEnd, List, Word};
use super::{Bash, Flow};
use crate::replay::machine::{FAILURE, SUCCESS, Succeeds};

impl Bash<'_, '_> {
    pub(super) fn branches(&mut self, branches: &[(List, List)], otherwise: Option<&List>, state: State) -> Flow {
        let (mut flow, mut untaken) = (Flow::default(), Some(state));
        for (position, (condition, body)) in branches.iter().enumerate() {
            let Some(state) = untaken else { return flow };
            let mut tested = self.condition(condition, state.clone());
            match Doubt::after(&tested, state) {
                Some(Doubt { otherwise: SUCCESS, before }) => drop(self.list(body, before)),
                Some(Doubt { before, .. }) => drop(self.branches(&branches[position + 1..], otherwise, before)),
                None => {}
            }
            untaken = tested.take(FAILURE, self.machine.holes);
            if let Some(state) = tested.take(SUCCESS, self.machine.holes) {
                flow.absorb(self.list(body, state));
            }
            flow.gather(tested, self.machine.holes);
        }
        if let Some(state) = untaken {
            flow.absorb(self.list(otherwise.map_or(&[], Vec::as_slice), state));
        }
        flow
    }

    pub(super) fn case(&mut self, subject: &Word, arms: &[Arm], state: State) -> Flow {
        self.each_way(state, |bash, mut state| {
            let subject = bash.expander(&mut state).text(&subject.parts)?;
            let (mut flow, mut testing, mut falling) = (Flow::default(), Some(state), None::<State>);
            for arm in arms {
                let mut skipped = testing.clone().map_or_else(Flow::default, Flow::success);
                if bash.skips(arm.span(), &mut skipped) {
                    testing = skipped.take_done(bash.machine.holes);
                    continue;
                }
                let mut tested =
                    testing.take().map_or_else(Flow::default, |state| bash.arm_matches(&subject, arm, state));
                falling.take().into_iter().for_each(|state| tested.add(SUCCESS, state));
                if let Some(state) = tested.take(SUCCESS, bash.machine.holes) {
                    let mut body = bash.list(&arm.body, state);
                    match arm.end {
                        ArmEnd::Done => {}
                        ArmEnd::FallThrough => falling = body.take_done(bash.machine.holes),
                        ArmEnd::KeepTesting => {
                            body.take_done(bash.machine.holes).into_iter().for_each(|state| tested.add(FAILURE, state))
                        }
                    }
                    flow.absorb(body);
                }
                testing = tested.take(FAILURE, bash.machine.holes);
                flow.gather(tested, bash.machine.holes);
            }
            testing.into_iter().chain(falling).for_each(|state| flow.add(SUCCESS, state));
            Ok(flow)
        })
    }

    fn arm_matches(&mut self, subject: &str, arm: &Arm, state: State) -> Flow {
        self.each_way(state, |bash, mut state| {
            let (mut expander, mut matches) = (bash.expander(&mut state), Succeeds::No);
            for word in &arm.patterns {
                let pattern = expander.pattern(&word.parts)?;
                if pattern.is_empty() && arm.patterns.len() == 1 {
                    return Ok(bash.unary(state, "-z", subject));
                }
                match expander.pattern_matches(&pattern, subject) {
                    Succeeds::Yes => return Ok(Flow::success(state)),
                    Succeeds::No => {}
                    Succeeds::Maybe => matches = Succeeds::Maybe,
                }
            }
            Ok(Flow::decided(matches, state))
        })
    }
}
