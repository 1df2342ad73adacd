//! The parser's position in the text, and the token-level moves that every rule shares.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::heredoc::PendingHeredoc;
use super::tree::Span;
use crate::limits::{self, Limit};

/// Why a rule gave up. The parser's position says where.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure(pub Option<Limit>);

pub(super) const INVALID: Failure = Failure(None);

pub(super) type Parsed<T> = Result<T, Failure>;

pub(super) struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    /// Where `text` starts in the outermost text, for the inside of backticks.
    offset: usize,
    depth: usize,
    nodes: Rc<Cell<usize>>,
    /// The variables that the text somewhere switches on.
    pub flags: BTreeSet<String>,
    pub pending: Vec<PendingHeredoc>,
    pub open_substitutions: usize,
    /// Once a limit has been met, the text is read from wherever a command may start.
    is_past_limit: bool,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            at: 0,
            offset: 0,
            depth: 0,
            nodes: Rc::default(),
            flags: BTreeSet::new(),
            pending: Vec::new(),
            open_substitutions: 0,
            is_past_limit: false,
        }
    }

    /// A parser for `text`, which stands at `start` in this one's, under the same limits.
    pub fn inner<'i>(&self, text: &'i str, start: usize) -> Parser<'i> {
        Parser { offset: self.offset + start, depth: self.depth, nodes: Rc::clone(&self.nodes), ..Parser::new(text) }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn looking_at(&self, token: &str) -> bool {
        // Tokens are a few bytes long, and mostly differ in the first, so a call of `memcmp` would cost more.
        token.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.looking_at(token);
        if found {
            self.at += token.len();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(INVALID) }
    }

    /// Consumes the first of `tokens` that is next, and gives its meaning.
    pub fn eat_any<T: Copy>(&mut self, tokens: &[(&str, T)]) -> Option<T> {
        tokens.iter().find(|(token, _)| self.eat(token)).map(|(_, meaning)| *meaning)
    }

    /// The next word as written, if it is short enough to be a reserved one.
    pub fn keyword(&self) -> &'t str {
        const LONGER_THAN_ANY: usize = 10;
        let rest = self.rest();
        let length = rest.bytes().take(LONGER_THAN_ANY).take_while(|byte| !ends_word(*byte)).count();
        let word = rest.get(..length).unwrap_or("");
        match word.strip_suffix('\\') {
            Some(joined) if rest[length..].starts_with("\n ") || rest[length..].starts_with("\n\t") => joined,
            _ => word,
        }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(INVALID) }
    }

    /// Skips blanks, line continuations and a comment, but not the end of the line.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.peek_at(1) == Some(b'\n') => self.at += 2,
                Some(b'#') => self.at = self.line_end(),
                _ => return,
            }
        }
    }

    /// Skips blanks and line ends, reading the heredocs that each line opened.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }

    pub fn line_end(&self) -> usize {
        self.rest().find('\n').map_or(self.text.len(), |length| self.at + length)
    }

    /// Moves to where parsing goes on, now that the command at `start` has failed.
    pub fn recover(&mut self, start: usize, failure: Failure) {
        self.is_past_limit |= failure.0.is_some();
        match failure.0 {
            Some(Limit::SyntaxNodes) if self.depth > 0 => self.at = self.text.len(),
            Some(Limit::SyntaxNodes) => {
                // The tail is too short to use up a new allowance.
                self.nodes.set(0);
                let tail = self.text.ceil_char_boundary(self.text.len().saturating_sub(limits::PARSED_TAIL));
                self.at = start.max(tail);
                if start < tail {
                    self.skip_past_separator();
                }
            }
            _ if self.is_past_limit => self.skip_past_separator(),
            _ => self.at = self.line_end(),
        }
    }

    fn skip_past_separator(&mut self) {
        let from_separator = self.rest().trim_start_matches(|c| !matches!(c, ';' | '&' | '|' | '\n'));
        self.at = self.text.len() - from_separator.trim_start_matches([';', '&', '|']).len();
    }

    /// Fails at the end of the text, for a quote or bracket that is never closed.
    pub fn unclosed<T>(&mut self) -> Parsed<T> {
        self.at = self.text.len();
        Err(INVALID)
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span { start: self.offset + start, end: self.offset + self.at }
    }

    pub fn count_node(&mut self) -> Parsed<()> {
        self.nodes.set(self.nodes.get() + 1);
        if self.nodes.get() > limits::SYNTAX_NODES {
            return Err(Failure(Some(Limit::SyntaxNodes)));
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.count_node()?;
        if self.depth >= limits::NESTING {
            return Err(Failure(Some(Limit::Nesting)));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }
}
