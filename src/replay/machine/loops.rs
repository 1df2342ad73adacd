//! Loops. Known rounds are unrolled; unknown ones are repeated on a joined state until that stops changing.

use std::rc::Rc;

use super::{Branch, Flow, Machine, Outcome};
use crate::limits::Limit;

/// Rounds that are joined before what still changes is widened. Enough for `cd ..` to climb to the root.
const JOINED_ROUNDS: usize = 6;
/// Widening settles in two or three rounds, unless the loop makes new files in each.
const WIDENED_ROUNDS: usize = 4;
/// Rounds that are unrolled of a loop that counts, rather than reads its input.
const COUNTED_ROUNDS: usize = 256;

impl Machine<'_> {
    /// Repeats `round`, which breaks to end the loop.
    pub fn repeat<S: Branch + PartialEq>(
        &mut self,
        mut state: S,
        mut round: impl FnMut(&mut Self, S) -> Flow<S>,
    ) -> Flow<S> {
        let mut result = Flow::default();
        let (mut counted, mut joined) = (0, 0);
        loop {
            let mut flow = round(self, state.clone());
            let next = flow.take_all(Outcome::goes_on, self.holes);
            let may_end = flow.has(|_| true);
            result.gather(flow.out_of_loop(), self.holes);
            let Some(next) = next else { return result };
            let reads_on = next.world().input != state.world().input;
            counted += usize::from(!reads_on);
            let is_certain = joined == 0 && (reads_on || !may_end) && counted < COUNTED_ROUNDS;
            let is_sifting = self.is_sifting();
            let next = if is_certain && !is_sifting && !self.budget.should_summarise() {
                next
            } else {
                joined = if is_sifting && next.world().cwd == state.world().cwd {
                    (JOINED_ROUNDS - 1).max(joined + 1)
                } else {
                    joined + 1
                };
                if joined < JOINED_ROUNDS {
                    state.clone().join(&next, self.holes)
                } else {
                    state.widen(&next, self.holes)
                }
            };
            let is_cut_short = next != state && self.budget.is_spent();
            if is_cut_short {
                self.leave_unrepeated(Limit::Steps, &Rc::clone(self.frame()));
                result.absorb(Flow::either(next.clone()));
            }
            if next == state || is_cut_short || joined > JOINED_ROUNDS + WIDENED_ROUNDS {
                // A loop that seems endless is waiting for something that replay can't see, so what follows is judged too.
                if !result.has(|outcome| matches!(outcome, Outcome::Done(_))) {
                    let mut after = next;
                    after.world_mut().unsettle();
                    result.absorb(Flow::success(after));
                }
                return result;
            }
            state = next;
        }
    }
}
