//! Recording what replay leaves out, as a gap for policy to weigh.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::budget::{Stage, Work};
use super::excerpt::{self, Searched};
use super::{Excerpt, Frame, Machine};
use crate::effect::What;
use crate::effect::gap::{Cause, Content, Gap, Part};
use crate::limits::{self, Limit};
use crate::replay::programs::{Concern, concern};
use crate::system::AbsPath;
use crate::value::{Span, text};

#[derive(Default)]
pub(super) struct Unread {
    /// The line, and every file that has been read as code.
    pub texts: Vec<Rc<Frame>>,
    /// What was found in each file that was too large.
    pub searched: BTreeMap<AbsPath, Excerpt>,
    /// The names of the functions that have been defined, on any branch.
    pub functions: FxHashSet<Box<str>>,
    /// The commands that have been replayed while finishing.
    finished: BTreeSet<Box<str>>,
    /// The text in which a command was last skipped, and whether that may act.
    last_skipped: Option<(Rc<Frame>, bool)>,
    /// The files of the texts in which something was skipped without a look at it.
    skipped_unseen: BTreeSet<Rc<[AbsPath]>>,
}

impl Unread {
    pub fn of_line(line: &Rc<Frame>) -> Self {
        Self { texts: vec![Rc::clone(line)], ..Self::default() }
    }
}

impl Machine<'_> {
    /// Records that some targets of the current command, or something else that isn't code, weren't checked.
    pub fn leave_unchecked(&mut self, cause: Cause) {
        self.record(What::Unchecked(Gap { cause, part: Part::Other }), Span::default());
    }

    /// Records a file that couldn't be parsed, and so might run anything that it holds.
    pub fn leave_unparsed(&mut self, concern: Concern) {
        if let Concern::Destroys(word) = concern {
            self.record(What::Unparsed(word), Span::default());
        }
    }

    pub fn exceed(&mut self, limit: Limit) {
        self.leave_unchecked(Cause::Limit(limit));
    }

    /// Records that code of `files` wasn't replayed, and that its text can't be had.
    pub fn leave_unknown(&mut self, cause: Cause, files: Rc<[AbsPath]>) {
        self.record_code(cause, files, Content::Unknown);
    }

    /// Records that `code`, which is in `files`, isn't replayed.
    pub fn leave_unread(&mut self, limit: Limit, files: Rc<[AbsPath]>, code: &str) -> Excerpt {
        if code.len() > limits::SEARCHED_BYTES || self.budget.is_exhausted() {
            self.leave_unknown(Cause::Limit(limit), files);
            return Excerpt::default();
        }
        self.budget.spend(code.len(), Work::Parsed);
        let Searched { excerpt, content, is_cut } = excerpt::search(code);
        if is_cut {
            self.exceed(limit);
        }
        self.record_code(Cause::Limit(limit), files, content);
        Excerpt { limit: Some(limit), ..excerpt }
    }

    /// Records that code of `frame` isn't replayed again. It may lead to a function of any text that has been read.
    pub fn leave_unrepeated(&mut self, limit: Limit, frame: &Rc<Frame>) {
        let texts = std::iter::once(frame).chain(self.open_frames()).chain(&self.unread.texts);
        let content =
            texts.filter_map(|frame| frame.destructive_word()).map(Content::Holds).next().unwrap_or(Content::Harmless);
        self.record_code(Cause::Limit(limit), frame.files(), content);
    }

    fn record_code(&mut self, cause: Cause, files: Rc<[AbsPath]>, content: Content) {
        self.record(What::Unchecked(Gap { cause, part: Part::Code { files, content } }), Span::default());
    }

    /// Takes note that a command of this name may do more than its words say.
    pub fn note_function(&mut self, name: &str) {
        self.unread.functions.insert(name.into());
    }

    pub(super) fn is_function(&self, name: &str) -> bool {
        self.unread.functions.contains(name)
    }

    /// Whether the budget leaves no room for the commands at `span`. A giant early in a line mustn't hide a removal
    /// after it.
    pub fn skims_over(&mut self, span: Span) -> bool {
        let (stage, frame) = (self.budget.stage(), Rc::clone(&self.frame));
        if stage < Stage::Skimming || span.end + limits::REPLAYED_TAIL >= frame.text.len() {
            return false;
        } else if stage == Stage::Exhausted {
            return self.skip_unseen();
        }
        let code = span.of(&frame.text);
        // What is inside a long command is skimmed in turn.
        if code.len() > limits::PARSED_TAIL {
            return false;
        }
        self.budget.spend(code.len(), Work::Parsed);
        let calls_function = || {
            code.split(|c: char| c.is_whitespace() || ";&|(){}`".contains(c))
                .any(|word| self.unread.functions.contains(word))
        };
        let concern = concern(code);
        if (matches!(concern, Concern::Destroys(_)) || calls_function())
            && (stage == Stage::Skimming || self.unread.finished.insert(code.into()))
        {
            return false;
        }
        let may_act = match concern {
            Concern::Acts if stage == Stage::Skimming => return false,
            Concern::None => !text::is_known(code),
            Concern::Acts | Concern::Destroys(_) => true,
        };
        let last = self.unread.last_skipped.replace((Rc::clone(&frame), may_act));
        match last {
            Some((last, acted)) if Rc::ptr_eq(&last, &frame) && acted == may_act => {}
            _ if may_act => self.leave_unknown(Cause::Limit(Limit::Steps), frame.files()),
            _ => self.leave_unrepeated(Limit::Steps, &frame),
        }
        true
    }

    /// Whether the budget leaves no room for an operand that has `later` more after it.
    pub fn skims_operand(&mut self, later: usize) -> bool {
        later >= limits::LAST_OPERANDS && self.budget.is_exhausted() && self.skip_unseen()
    }

    /// Records that something of the current text is skipped without a look at it. Always `true`, so that it can end
    /// the condition for skipping.
    pub fn skip_unseen(&mut self) -> bool {
        let files = self.frame.files();
        if self.unread.skipped_unseen.insert(Rc::clone(&files)) {
            match self.sifts(&files) {
                true => self.leave_unknown(Cause::Limit(Limit::Steps), files),
                false => self.exceed(Limit::Steps),
            }
        }
        true
    }

    /// Calls `act` for each operand that the budget leaves room for.
    pub fn for_operands<T>(&mut self, operands: &[T], mut act: impl FnMut(&mut Self, &T)) {
        for (later, operand) in (0..operands.len()).rev().zip(operands) {
            if !self.skims_operand(later) {
                act(self, operand);
            }
        }
    }
}
