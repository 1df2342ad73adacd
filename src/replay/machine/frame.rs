//! A text that is being replayed, and how the line got there.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Machine;
use crate::effect::Author;
use crate::limits;
use crate::value::Span;

pub struct Frame {
    pub text: Box<str>,
    chain: String,
    /// The command of the line that leads here; nothing for the line itself.
    pub(super) origin: Option<Span>,
    pub(super) author: Author,
    /// Where each line starts, for a text that is a file.
    lines: Option<OnceCell<Vec<usize>>>,
}

/// What kind of text a new frame holds.
pub enum Inner<'a> {
    /// An argument or input of the current command, such as that of `sh -c`.
    Inline,
    File(&'a str, Author),
    /// One entry of a file, such as an npm script.
    Entry(&'a str),
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.origin == other.origin && self.text == other.text
    }
}

impl Frame {
    pub(super) fn of_line(text: &str) -> Self {
        Self { text: text.into(), chain: String::new(), origin: None, author: Author::Line, lines: None }
    }

    pub fn is_script(&self) -> bool {
        self.author == Author::Script
    }

    /// The same file where positions in it aren't known.
    pub fn without_lines(&self) -> Rc<Self> {
        Rc::new(Self { text: "".into(), chain: self.chain.clone(), lines: None, ..*self })
    }

    pub(super) fn chain_at(&self, span: Span) -> String {
        let Some(lines) = &self.lines else { return self.chain.clone() };
        let ends = lines.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        format!("{}:{}", self.chain, ends.partition_point(|end| *end < span.start) + 1)
    }
}

impl Machine<'_> {
    /// A frame for `text`, which the current command runs.
    pub fn inner_frame(&self, text: &str, inner: &Inner<'_>) -> Rc<Frame> {
        let outer = &self.frame;
        let mut chain = outer.chain_at(self.current.span);
        let (name, author) = match *inner {
            Inner::Inline if chain.is_empty() => (Some(&*self.current.program), outer.author),
            Inner::Inline => (None, outer.author),
            Inner::File(name, author) => (Some(name), author),
            Inner::Entry(name) => (Some(name), Author::Script),
        };
        if chain.is_empty() && !matches!(inner, Inner::Inline) && Some(self.current.span.of(&outer.text)) != name {
            chain = self.written(self.current.span);
        }
        if let Some(name) = name.filter(|_| chain.len() < limits::PATH_BYTES) {
            chain = if chain.is_empty() { self.shown(name) } else { format!("{chain} → {}", self.shown(name)) };
        }
        let lines = matches!(inner, Inner::File(..)).then(OnceCell::new);
        Rc::new(Frame { text: text.into(), chain, origin: outer.origin.or(Some(self.current.span)), author, lines })
    }
}
