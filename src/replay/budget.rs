//! What is left of the work that one replay may do.
//!
//! Running out stops repetition, never the walk itself: the rest of the line is still judged once.

use std::time::Instant;

use crate::limits;

pub(super) struct Budget {
    started: Instant,
    steps: usize,
    bytes: usize,
    entries: usize,
    pub depth: usize,
    pub git_commands: usize,
}

/// Entries that any one listing may still read when the budget is spent, so that a small glob late in a line works.
const LAST_ENTRIES: usize = 256;
/// Likewise, the size of a string that is never refused.
const SMALL_BYTES: usize = 256;

impl Budget {
    pub fn new() -> Self {
        Self { started: Instant::now(), steps: 0, bytes: 0, entries: 0, depth: 0, git_commands: 0 }
    }

    pub fn spend_steps(&mut self, steps: usize) {
        self.steps += steps;
    }

    pub fn should_summarise(&self) -> bool {
        self.steps > limits::UNROLLED_STEPS || self.started.elapsed() > limits::REPLAY_TIME / 2
    }

    pub fn is_spent(&self) -> bool {
        self.steps > limits::STEPS || self.started.elapsed() > limits::REPLAY_TIME
    }

    /// Whether a string of this size may still be made.
    pub fn affords(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        bytes <= SMALL_BYTES || (bytes <= limits::VALUE_BYTES && self.bytes <= limits::EXPANDED_BYTES)
    }

    /// How many directory entries a new glob or `find` may read: half of what is left, so that none starves the rest.
    pub fn entries(&self) -> usize {
        if self.is_spent() {
            LAST_ENTRIES
        } else {
            (limits::DIRECTORY_ENTRIES.saturating_sub(self.entries) / 2).max(LAST_ENTRIES)
        }
    }

    pub fn spend_entries(&mut self, entries: usize) {
        self.entries += entries;
    }
}
