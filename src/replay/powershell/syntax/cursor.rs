//! The parser's place in the text, and what lies between tokens.

use crate::limits::{self, Limit};
use crate::value::Span;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Syntax,
    Limit(Limit),
}

pub(super) type Parse<T> = Result<T, Fault>;

pub(super) struct Parser<'t> {
    text: &'t str,
    pub at: usize,
    /// Where the outermost statement that is being parsed begins.
    pub statement_start: usize,
    pub commands: Vec<Span>,
    /// How many assignments and calls of methods there have been.
    pub changes: usize,
    pub depth: usize,
    pub nodes: usize,
}

// PowerShell takes a word processor's quotes and dashes for its own.
pub(super) fn is_single_quote(c: char) -> bool {
    matches!(c, '\'' | '\u{2018}'..='\u{201b}')
}

pub(super) fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '\u{201c}'..='\u{201e}')
}

pub(super) fn is_quote(c: char) -> bool {
    is_single_quote(c) || is_double_quote(c)
}

pub(super) fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2013}'..='\u{2015}')
}

pub(super) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `c` ends a word that isn't quoted.
pub(super) fn ends_word(c: char) -> bool {
    c.is_whitespace() || "{}();,|&".contains(c)
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, statement_start: 0, commands: Vec::new(), changes: 0, depth: 0, nodes: 0 }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn second(&self) -> Option<char> {
        self.rest().chars().nth(1)
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    pub fn take_if(&mut self, test: impl Fn(char) -> bool) -> bool {
        self.peek().is_some_and(test) && self.take().is_some()
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.rest().starts_with(token);
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    /// Takes `token` if only blanks come before it, and else nothing.
    pub fn eat_on_line(&mut self, token: &str) -> bool {
        let before = self.at;
        self.skip_blanks();
        let is_there = self.eat(token);
        self.at = if is_there { self.at } else { before };
        is_there
    }

    /// Takes `token`, which may stand on a later line.
    pub fn expect(&mut self, token: &str) -> Parse<()> {
        self.skip_lines();
        if self.eat(token) { Ok(()) } else { Err(Fault::Syntax) }
    }

    pub fn since(&self, start: usize) -> Span {
        Span { start, end: start + self.text[start..self.at].trim_end().len() }
    }

    /// Skips blanks, comments and continued line ends.
    pub fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| (c.is_whitespace() && c != '\n' && c != '\r') || c == '\u{feff}');
            if self.eat("<#") {
                // PowerShell runs nothing of a text in which one isn't closed.
                let Some(end) = self.rest().find("#>") else { return self.at = self.text.len() };
                self.at += end + "#>".len();
            } else if self.eat("#") {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if !(self.eat("`\r\n") || self.eat("`\n") || self.eat("`\r") || self.eat("` ")) {
                return;
            }
        }
    }

    /// Skips those, and line ends.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.take_if(|c| c == '\n' || c == '\r') {
            self.skip_blanks();
        }
    }

    pub fn skip_separators(&mut self) {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
    }

    pub fn is_at_statement_end(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(|c| "\n\r;)}".contains(c))
    }

    /// The word here in lower case, if it is only letters and so may be a keyword.
    pub fn keyword(&self) -> String {
        const LONGEST: usize = "dynamicparam".len();
        let length = self.rest().bytes().take(LONGEST).take_while(u8::is_ascii_alphabetic).count();
        let (word, rest) = self.rest().split_at(length);
        if rest.chars().next().is_none_or(|c| ends_word(c) || c == '[' || c == '#') {
            word.to_ascii_lowercase()
        } else {
            String::new()
        }
    }

    /// Takes `keyword` if it comes next, on this line or a later one.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let before = self.at;
        self.skip_lines();
        let is_there = self.keyword() == keyword;
        self.at = if is_there { self.at + keyword.len() } else { before };
        is_there
    }

    pub fn count_node(&mut self) -> Parse<()> {
        self.nodes += 1;
        if self.nodes > limits::SYNTAX_NODES { Err(Fault::Limit(Limit::SyntaxNodes)) } else { Ok(()) }
    }

    /// Parses something that stands inside another construct.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= limits::NESTING {
            return Err(Fault::Limit(Limit::Nesting));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses items with commas between them, up to and with `close`.
    pub fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        self.skip_lines();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
                self.skip_lines();
            }
            items.push(self.nested(&mut item)?);
            self.skip_lines();
        }
        Ok(items)
    }
}
