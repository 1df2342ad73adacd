//! What is left of the work that one replay may do. It counts steps and bytes and never looks at a clock, so a busy
//! machine replays as far as a quiet one.
//!
//! A step is a command, or about as much other work. As they run out, replay does less and less, in [`Stage`]s.

use std::cell::Cell;
use std::rc::Rc;

use crate::limits;
use crate::value::Holes;

pub struct Budget {
    /// In [`PARTS`] of a step.
    work: usize,
    /// See [`Holes::joined`].
    joined: Rc<Cell<usize>>,
    bytes: usize,
    entries: usize,
    /// Constructs that are open.
    pub depth: usize,
    pub(super) git_commands: usize,
    pub(super) git_precautions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    Fresh,
    /// Loops are summarised instead of unrolled.
    Summarising,
    /// Loops and calls are no longer repeated, so what remains is replayed once.
    Spent,
    /// Only a text's end is replayed, and the commands that may act by their words.
    Skimming,
    /// Only the end, and once each the commands with a destructive word or a function's name.
    Finishing,
    /// Only the end, and a command's last operands.
    Exhausted,
}

/// The steps after which each stage begins.
const STAGES: [(usize, Stage); 5] = [
    (limits::STEPS / 2, Stage::Summarising),
    (limits::STEPS, Stage::Spent),
    (limits::STEPS * 9 / 8, Stage::Skimming),
    (limits::STEPS * 10 / 8, Stage::Finishing),
    (limits::STEPS * 11 / 8, Stage::Exhausted),
];

/// What each kind of work costs, in [`PARTS`] of a step. `cargo bench -- limits` shows whether that is about right.
#[derive(Clone, Copy)]
pub enum Work {
    /// A name of a path that is resolved.
    Name = 64,
    /// A directory entry that is read.
    Entry = 128,
    /// Something in which two branches differ where they are joined.
    Joined = 96,
    /// A word that is expanded.
    Word = 160,
    /// A byte of text that is made.
    Byte = 1,
    /// A byte that is parsed or searched.
    Parsed = 3,
    /// A regular expression that is compiled.
    Expression = 768,
    /// A variable that a skipped command may have set, which every later join has to carry.
    Forgotten = 1024,
    Command = PARTS as isize,
    /// A path that a command acts on, which policy then has to judge too.
    Target = 3 * PARTS as isize / 2,
}

const PARTS: usize = 2048;
/// Entries that any one listing may still read when the budget is spent, so that a small glob late in a line works.
const LAST_ENTRIES: usize = 256;
/// A string of at most this size is afforded even when the budget is spent.
const SMALL_BYTES: usize = 256;

impl Budget {
    pub fn new(holes: &Holes) -> Self {
        Self {
            work: 0,
            joined: Rc::clone(&holes.joined),
            bytes: 0,
            entries: 0,
            depth: 0,
            git_commands: 0,
            git_precautions: 0,
        }
    }

    pub fn spend(&mut self, count: usize, work: Work) {
        self.work = self.work.saturating_add(count.saturating_mul(work as usize));
    }

    pub fn has_used(&self, steps: usize) -> bool {
        self.work.saturating_add(self.joined.get().saturating_mul(Work::Joined as usize)) > steps * PARTS
    }

    pub fn stage(&self) -> Stage {
        STAGES.iter().rfind(|(steps, _)| self.has_used(*steps)).map_or(Stage::Fresh, |(_, stage)| *stage)
    }

    pub fn should_summarise(&self) -> bool {
        self.stage() >= Stage::Summarising
    }

    pub fn is_spent(&self) -> bool {
        self.stage() >= Stage::Spent
    }

    pub fn is_exhausted(&self) -> bool {
        self.stage() == Stage::Exhausted
    }

    pub fn is_too_deep(&self) -> bool {
        self.depth >= limits::REPLAY_DEPTH
    }

    /// Whether a string of this size may still be made. If so, it is paid for.
    pub fn affords(&mut self, bytes: usize) -> bool {
        let fits = bytes <= limits::VALUE_BYTES && self.bytes + bytes <= limits::EXPANDED_BYTES;
        if fits {
            self.bytes += bytes;
            self.spend(bytes, Work::Byte);
        }
        fits || bytes <= SMALL_BYTES
    }

    /// How many directory entries a new glob or `find` may read: half of what is left, so that none starves the rest.
    pub fn entries(&self) -> usize {
        let left = if self.is_spent() { 0 } else { limits::DIRECTORY_ENTRIES.saturating_sub(self.entries) };
        (left / 2).max(LAST_ENTRIES)
    }

    pub fn spend_entries(&mut self, entries: usize) {
        self.entries += entries;
        self.spend(entries, Work::Entry);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn fresh() -> Budget {
        Budget::new(&Holes::default())
    }

    /// The figures are those of `docs/limits.md`.
    #[rstest]
    #[case(20_000, Stage::Summarising)]
    #[case(40_000, Stage::Spent)]
    #[case(45_000, Stage::Skimming)]
    #[case(50_000, Stage::Finishing)]
    #[case(55_000, Stage::Exhausted)]
    fn a_stage_begins_just_past_its_steps(#[case] steps: usize, #[case] stage: Stage) {
        let mut budget = fresh();
        budget.spend(steps, Work::Command);
        assert!(budget.stage() < stage);
        assert_eq!((budget.should_summarise(), budget.is_spent()), (steps > 20_000, steps > 40_000));
        budget.spend(1, Work::Byte);
        assert_eq!((budget.stage(), budget.should_summarise(), budget.is_spent()), (stage, true, steps >= 40_000));
    }

    #[test]
    fn two_targets_cost_three_commands() {
        let (mut targets, mut commands) = (fresh(), fresh());
        targets.spend(2, Work::Target);
        commands.spend(3, Work::Command);
        assert_eq!(targets.work, commands.work);
    }

    #[test]
    fn text_is_afforded_up_to_its_limits_and_a_small_string_always() {
        let mut budget = fresh();
        assert!(!budget.affords(limits::VALUE_BYTES + 1));
        assert!((0..limits::EXPANDED_BYTES / limits::VALUE_BYTES).all(|_| budget.affords(limits::VALUE_BYTES)));
        assert!(!budget.affords(SMALL_BYTES + 1) && budget.affords(SMALL_BYTES));
        assert!(budget.is_spent());
    }

    #[test]
    fn a_listing_gets_half_of_the_entries_that_are_left() {
        let mut budget = fresh();
        assert_eq!(budget.entries(), 100_000);
        [60_000, 40_000].into_iter().for_each(|entries| budget.spend_entries(entries));
        assert_eq!(budget.entries(), 50_000);
        budget.spend(limits::STEPS, Work::Command);
        assert_eq!(budget.entries(), LAST_ENTRIES);
    }

    #[test]
    fn depth_is_bounded() {
        let is_too_deep = |depth| Budget { depth, ..fresh() }.is_too_deep();
        assert!(!is_too_deep(limits::REPLAY_DEPTH - 1) && is_too_deep(limits::REPLAY_DEPTH));
    }
}
