//! cmd.exe's syntax. It sees only text. Any text parses, as it does for cmd.exe, whose commands take their own arguments apart.

use crate::limits::{self, Limit};
use crate::value::Span;

pub struct Command {
    pub span: Span,
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

pub enum Kind {
    /// With its quotes, and without its carets and redirections.
    Simple(String),
    /// Each with what joins it to the one before.
    List(Vec<(Joint, Command)>),
    If {
        is_negated: bool,
        test: Test,
        then: Box<Command>,
        otherwise: Option<Box<Command>>,
    },
    For(Box<For>),
    Label(String),
    Unread(Limit),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Joint {
    Then,
    Or,
    And,
    Pipe,
}

pub enum Test {
    Exists(String),
    Defined(String),
    Equal {
        left: String,
        right: String,
        ignores_case: bool,
    },
    /// `errorlevel 1`.
    Failed,
    Unknown,
}

pub struct For {
    /// The switches, in lower case.
    pub switches: Vec<String>,
    /// The folder of `/r`, or the options of `/f`.
    pub option: Option<String>,
    pub variable: char,
    pub set: String,
    pub body: Command,
}

pub struct Redirect {
    pub direction: Direction,
    /// Whether it is of the standard input or output.
    pub is_standard: bool,
    pub file: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
    Append,
}

impl Command {
    /// One that stands nowhere in the text.
    pub fn simple(text: &str) -> Self {
        Self { span: Span::default(), kind: Kind::Simple(text.to_owned()), redirects: Vec::new() }
    }
}

/// Reads a text one statement at a time, since each is expanded just before it runs.
pub struct Parser<'t> {
    text: &'t str,
    at: usize,
    /// The groups that are open, and all constructs.
    groups: usize,
    depth: usize,
    nodes: usize,
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | ',' | ';' | '=')
}

/// The arguments of a built-in command, with their quotes.
pub fn words(text: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let separates = move |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && (is_blank(c) || c == '\n')
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

impl Iterator for Parser<'_> {
    type Item = Command;

    /// A line, with those that its parentheses take in.
    fn next(&mut self) -> Option<Command> {
        self.skip(|c| is_blank(c) || c == '\n');
        let start = self.at;
        let parsed = (!self.rest().is_empty()).then(|| self.list(Joint::Then))?;
        Some(parsed.unwrap_or_else(|limit| {
            (self.groups, self.depth) = (0, 0);
            // The last lines of a text are read however many commands it has.
            if limit == Limit::SyntaxNodes {
                self.at += self.rest().floor_char_boundary(self.rest().len().saturating_sub(limits::PARSED_TAIL));
                self.nodes = 0;
            }
            self.at = self.line_end();
            self.command_since(start, Kind::Unread(limit))
        }))
    }
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, groups: 0, depth: 0, nodes: 0 }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn line_end(&self) -> usize {
        self.rest().find('\n').map_or(self.text.len(), |end| self.at + end)
    }

    fn skip(&mut self, is_skipped: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(is_skipped).len();
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.rest().get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token));
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip(|c| c == ' ' || c == '\t');
        let is_ended = self
            .rest()
            .get(keyword.len()..)
            .is_some_and(|after| after.chars().next().is_none_or(|c| is_blank(c) || "(/\n".contains(c)));
        is_ended && self.eat(keyword)
    }

    fn command_since(&self, start: usize, kind: Kind) -> Command {
        Command {
            span: Span { start, end: start + self.text[start..self.at].trim_end().len() },
            kind,
            redirects: Vec::new(),
        }
    }

    fn joint(&mut self) -> Option<(Joint, usize)> {
        self.skip(is_blank);
        let joints = [("&&", Joint::And), ("||", Joint::Or), ("&", Joint::Then), ("|", Joint::Pipe)];
        joints.into_iter().find(|(token, _)| self.rest().starts_with(token)).map(|(token, joint)| (joint, token.len()))
    }

    /// Commands with joints between them that bind at least as tightly as `loosest`.
    fn list(&mut self, loosest: Joint) -> Result<Command, Limit> {
        let start = self.at;
        let part = |parser: &mut Self| match loosest {
            Joint::Then => parser.list(Joint::Or),
            Joint::Or => parser.list(Joint::And),
            Joint::And => parser.list(Joint::Pipe),
            Joint::Pipe => parser.nested(),
        };
        let mut parts = vec![(Joint::Then, part(self)?)];
        while let Some((joint, length)) = self.joint().filter(|(joint, _)| *joint == loosest) {
            self.at += length;
            parts.push((joint, part(self)?));
        }
        Ok(if parts.len() == 1 { parts.remove(0).1 } else { self.command_since(start, Kind::List(parts)) })
    }

    fn nested(&mut self) -> Result<Command, Limit> {
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        if self.depth > limits::NESTING {
            return Err(Limit::Nesting);
        } else if self.nodes > limits::SYNTAX_NODES {
            return Err(Limit::SyntaxNodes);
        }
        let command = self.command();
        self.depth -= 1;
        command
    }

    fn command(&mut self) -> Result<Command, Limit> {
        self.skip(|c| is_blank(c) || c == '@');
        let (start, mut redirects) = (self.at, Vec::new());
        while self.redirect(&mut redirects) {
            self.skip(is_blank);
        }
        let kind = if self.eat("(") {
            let group = self.group()?;
            self.skip(is_blank);
            while self.redirect(&mut redirects) {
                self.skip(is_blank);
            }
            group
        } else if self.eat(":") || self.eat_keyword("rem") {
            let is_label = self.text[start..].starts_with(':');
            let name = words(&self.text[self.at..self.line_end()])
                .first()
                .filter(|_| is_label)
                .map(|name| name.to_lowercase());
            self.at = self.line_end();
            Kind::Label(name.unwrap_or_default())
        } else if self.eat_keyword("if") {
            self.conditional()?
        } else if self.eat_keyword("for") {
            self.for_loop()?
        } else {
            Kind::Simple(self.text_until(|_| false, &mut redirects))
        };
        Ok(Command { redirects, ..self.command_since(start, kind) })
    }

    fn group(&mut self) -> Result<Kind, Limit> {
        let mut parts = Vec::new();
        self.groups += 1;
        loop {
            self.skip(|c| is_blank(c) || c == '\n');
            if self.rest().is_empty() || self.eat(")") {
                self.groups -= 1;
                return Ok(Kind::List(parts));
            }
            parts.push((Joint::Then, self.list(Joint::Then)?));
        }
    }

    /// Text up to the end of a command, or to a character outside quotes that `ends` it.
    fn text_until(&mut self, ends: fn(char) -> bool, redirects: &mut Vec<Redirect>) -> String {
        let (mut text, mut is_quoted, is_whole) = (String::new(), false, !ends(' '));
        while let Some(c) = self.rest().chars().next().filter(|c| *c != '\n') {
            let may_redirect = !is_quoted && (matches!(c, '<' | '>') || text.ends_with(is_blank));
            if may_redirect && is_whole && self.redirect(redirects) {
                continue;
            } else if !is_quoted && (ends(c) || "&|<>".contains(c) || (c == ')' && self.groups > 0)) {
                break;
            }
            self.at += c.len_utf8();
            is_quoted ^= c == '"';
            if c == '^' && !is_quoted {
                let _continues = self.eat("\r\n") || self.eat("\n");
                let escaped = self.rest().chars().next();
                self.at += escaped.map_or(0, char::len_utf8);
                text.extend(escaped);
            } else if c != '\r' {
                text.push(c);
            }
        }
        text
    }

    fn word(&mut self) -> String {
        self.skip(is_blank);
        self.text_until(is_blank, &mut Vec::new())
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        let handle = self.rest().bytes().next().filter(u8::is_ascii_digit);
        if !self.rest()[usize::from(handle.is_some())..].starts_with(['<', '>']) {
            return false;
        }
        self.at += usize::from(handle.is_some());
        let directions = [(">>", Direction::Append), (">", Direction::Write), ("<", Direction::Read)];
        let direction = directions
            .into_iter()
            .find(|(token, _)| self.eat(token))
            .map_or(Direction::Read, |(_, direction)| direction);
        if self.eat("&") {
            self.skip(|c| c.is_ascii_digit());
        } else {
            redirects.push(Redirect {
                direction,
                is_standard: matches!(handle, None | Some(b'0' | b'1')),
                file: self.word(),
            });
        }
        true
    }

    /// All the rest of the line belongs to the last branch, after a `&` too.
    fn conditional(&mut self) -> Result<Kind, Limit> {
        let ignores_case = self.eat_keyword("/i");
        let (mut is_negated, left) = (self.eat_keyword("not"), self.word());
        self.skip(|c| c == ' ');
        let test = match left.to_lowercase().as_str() {
            "exist" => Test::Exists(self.word()),
            "defined" => Test::Defined(self.word()),
            "errorlevel" => {
                if self.word() == "1" {
                    Test::Failed
                } else {
                    Test::Unknown
                }
            }
            _ => {
                let operator = if self.eat("==") { "equ".to_owned() } else { self.word().to_lowercase() };
                is_negated ^= operator == "neq";
                let right = self.word();
                if operator == "equ" || operator == "neq" {
                    Test::Equal { left, right, ignores_case }
                } else {
                    Test::Unknown
                }
            }
        };
        let then = Box::new(self.list(Joint::Then)?);
        let otherwise = self.eat_keyword("else").then(|| self.list(Joint::Then)).transpose()?;
        Ok(Kind::If { is_negated, test, then, otherwise: otherwise.map(Box::new) })
    }

    fn for_loop(&mut self) -> Result<Kind, Limit> {
        let (mut switches, mut option, mut word) = (Vec::new(), None, self.word());
        let is_variable = |word: &str| word.starts_with('%') && word.trim_start_matches('%').chars().count() == 1;
        while !word.is_empty() && !is_variable(&word) {
            if word.len() == 2 && word.starts_with('/') {
                switches.push(word.to_lowercase())
            } else {
                option = Some(word)
            }
            word = self.word();
        }
        self.eat_keyword("in");
        self.skip(is_blank);
        self.eat("(");
        let mut set = String::new();
        self.groups += 1;
        while !self.rest().is_empty() && !self.eat(")") {
            set += &self.text_until(|c| c == ' ', &mut Vec::new());
            if let Some(c) = self.rest().chars().next().filter(|c| *c != ')') {
                self.at += c.len_utf8();
                set.push(c);
            }
        }
        self.groups -= 1;
        self.eat_keyword("do");
        let (variable, body) = (word.chars().next_back().unwrap_or('%'), self.list(Joint::Then)?);
        Ok(Kind::For(Box::new(For { switches, option, variable, set, body })))
    }
}
