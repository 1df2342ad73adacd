//! What is left of the work that one replay may do. It counts steps and bytes and never looks at a clock, so the same
//! call on the same disk always gets the same verdict.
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
    /// Of those, only the ones with a destructive word or a function's name, each once.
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
    Command = PARTS as isize,
    /// A path that a command acts on, which policy then has to judge too.
    Target = 3 * PARTS as isize / 2,
}

const PARTS: usize = 2048;
/// Entries that any one listing may still read when the budget is spent, so that a small glob late in a line works.
const LAST_ENTRIES: usize = 256;
/// Likewise, the size of a string that is never refused.
const SMALL_BYTES: usize = 256;

impl Budget {
    pub fn new(holes: &Holes) -> Self {
        Self { work: 0, joined: Rc::clone(&holes.joined), bytes: 0, entries: 0, depth: 0, git_commands: 0 }
    }

    pub fn spend(&mut self, count: usize, work: Work) {
        self.work = self.work.saturating_add(count.saturating_mul(work as usize));
    }

    pub fn stage(&self) -> Stage {
        let work = self.work.saturating_add(self.joined.get().saturating_mul(Work::Joined as usize));
        STAGES.iter().rfind(|(steps, _)| work > steps * PARTS).map_or(Stage::Fresh, |(_, stage)| *stage)
    }

    pub fn should_summarise(&self) -> bool {
        self.stage() >= Stage::Summarising
    }

    pub fn is_spent(&self) -> bool {
        self.stage() >= Stage::Spent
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
