//! What is left of the work that one replay may do.
//!
//! Running out first stops repetition, so the rest of the line is still judged once. A line that is too large even for
//! that is skimmed, and asks.

use std::time::Instant;

use super::Machine;
use crate::limits::{self, Limit};
use crate::replay::programs;
use crate::value::Span;

pub struct Budget {
    started: Instant,
    /// Commands and operands.
    steps: usize,
    commands: usize,
    bytes: usize,
    entries: usize,
    /// Constructs that are open.
    pub depth: usize,
    pub(super) git_commands: usize,
    has_skimmed: bool,
}

/// Entries that any one listing may still read when the budget is spent, so that a small glob late in a line works.
pub const LAST_ENTRIES: usize = 256;
/// Likewise, the size of a string that is never refused.
const SMALL_BYTES: usize = 256;
/// A line with fewer of these that is slow all the same is waiting for the disk, and skimming wouldn't help.
const MANY_COMMANDS: usize = 200;
const MANY_STEPS: usize = 10_000;

impl Budget {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            steps: 0,
            commands: 0,
            has_skimmed: false,
            bytes: 0,
            entries: 0,
            depth: 0,
            git_commands: 0,
        }
    }

    pub fn count_command(&mut self) {
        self.commands += 1;
        self.steps += 1;
    }

    pub fn count_operand(&mut self) {
        self.steps += 1;
    }

    pub fn is_too_deep(&self) -> bool {
        self.depth >= limits::REPLAY_DEPTH
    }

    pub fn should_summarise(&self) -> bool {
        self.steps > limits::UNROLLED_STEPS || self.started.elapsed() > limits::REPLAY_TIME / 2
    }

    pub fn is_spent(&self) -> bool {
        self.steps > limits::STEPS || self.started.elapsed() > limits::REPLAY_TIME
    }

    fn is_huge(&self) -> bool {
        self.commands > MANY_COMMANDS
            || self.steps > MANY_STEPS
            || self.bytes > limits::VALUE_BYTES
            || self.entries > limits::DIRECTORY_ENTRIES
    }

    fn is_skimming(&self) -> bool {
        self.is_huge() && self.started.elapsed() > limits::SKIM_TIME
    }

    pub fn is_finishing(&self) -> bool {
        self.is_huge() && self.started.elapsed() > limits::FINISH_TIME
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

impl Machine<'_> {
    /// Whether there is no time for the commands at `span`. A giant early in a line mustn't hide a removal after it.
    pub fn skims_over(&mut self, span: Span) -> bool {
        let may_matter = |text: &str| {
            text.len() > limits::PARSED_TAIL || text.contains("cd ") || programs::destructive_word(text).is_some()
        };
        let is_skipped = self.budget.is_skimming()
            && span.end + limits::REPLAYED_TAIL < self.frame.text.len()
            && (self.budget.is_finishing() || !may_matter(span.of(&self.frame.text)));
        self.noting_skim(is_skipped)
    }

    /// Whether there is no time for an operand that has `later` more after it.
    pub fn skims_operand(&mut self, later: usize) -> bool {
        self.noting_skim(later >= limits::LAST_OPERANDS && self.budget.is_skimming())
    }

    /// Calls `act` for each operand that there is time for.
    pub fn for_operands<T>(&mut self, operands: &[T], mut act: impl FnMut(&mut Self, &T)) {
        for (later, operand) in (0..operands.len()).rev().zip(operands) {
            if !self.skims_operand(later) {
                act(self, operand);
            }
        }
    }

    fn noting_skim(&mut self, is_skipped: bool) -> bool {
        if is_skipped && !std::mem::replace(&mut self.budget.has_skimmed, true) {
            self.exceed(Limit::Steps);
        }
        is_skipped
    }
}
