//! The fields that a word turns into, and field splitting.

use std::ops::Range;

use crate::limits::{self, Limit};
use crate::replay::programs::Arg;
use crate::value::{Holes, Span, Unknown};

/// Where in a word a piece stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Bare,
    /// In the word of an unquoted `${name:-word}`, whose text is split too.
    Operand,
    Double,
}

#[derive(Default)]
pub struct Field {
    pub text: String,
    pub span: Span,
    /// The parts of the text in which wildcards are live.
    live: Vec<Range<usize>>,
    /// Quotes make a field even of nothing.
    quoted: bool,
}

pub(super) struct Fields {
    done: Vec<Field>,
    open: Field,
    splits: bool,
}

impl Field {
    pub(super) fn may_glob(&self) -> bool {
        self.live.iter().any(|range| self.text[range.clone()].contains(['*', '?', '[', '(', '^']))
    }

    /// The text as a pattern, with the quoted parts written by `escape`.
    pub(super) fn pattern(&self, escape: impl Fn(&mut String, &str)) -> String {
        let (mut pattern, mut at) = (String::new(), 0);
        for range in &self.live {
            escape(&mut pattern, &self.text[at..range.start]);
            pattern.push_str(&self.text[range.clone()]);
            at = range.end;
        }
        escape(&mut pattern, &self.text[at..]);
        pattern
    }
}

impl From<Field> for Arg {
    fn from(field: Field) -> Self {
        Self { text: field.text, span: field.span, is_quoted: field.quoted, ..Self::default() }
    }
}

impl Fields {
    pub fn splitting() -> Self {
        Self { done: Vec::new(), open: Field::default(), splits: true }
    }

    pub fn single() -> Self {
        Self { splits: false, ..Self::splitting() }
    }

    pub fn splits(&self) -> bool {
        self.splits
    }

    pub fn push_quoted(&mut self, text: &str) {
        self.open.text.push_str(text);
        self.open.quoted = true;
    }

    pub fn push_live(&mut self, text: &str) {
        let start = self.open.text.len();
        self.open.text.push_str(text);
        self.open.live.push(start..self.open.text.len());
    }

    /// Adds `text`, starting a new field at each separator. Blanks among the separators run together.
    pub fn push_split(&mut self, text: &str, separators: &str, holes: &Holes) {
        let (mut start, mut after_blank) = (0, false);
        for (at, separator) in text.match_indices(|c| separators.contains(c)) {
            if self.done.len() > limits::EFFECTS {
                return self.push_quoted(&holes.text(Unknown::Exceeded(Limit::Expansion)));
            }
            self.push_live(&text[start..at]);
            let is_blank = separator.trim().is_empty();
            self.open.quoted |= !is_blank && (at > start || !after_blank);
            after_blank = is_blank && (at > start || after_blank);
            self.next_field();
            start = at + separator.len();
        }
        self.push_live(&text[start..]);
    }

    /// Ends the field, as between the items of `"$@"`. A single string gets a space instead.
    pub fn next_field(&mut self) {
        if !self.splits {
            return self.push_quoted(" ");
        }
        let field = std::mem::take(&mut self.open);
        if field.quoted || !field.text.is_empty() {
            self.done.push(field);
        }
    }

    pub fn finish(mut self, span: Span) -> Vec<Field> {
        self.splits = true;
        self.next_field();
        self.done.iter_mut().for_each(|field| field.span = span);
        self.done
    }
}
