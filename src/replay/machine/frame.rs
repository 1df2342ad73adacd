//! A text that is being replayed, and how the line got there.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Machine, Survey};
use crate::effect::Author;
use crate::limits;
use crate::replay::programs::{Concern, concern};
use crate::system::AbsPath;
use crate::value::Span;

pub struct Frame {
    pub text: Box<str>,
    chain: String,
    /// The command of the line that leads here. `None` for the line itself.
    pub(super) origin: Option<Span>,
    pub author: Author,
    /// The files on the disk that it is from. None if the call itself brings it.
    files: Rc<[AbsPath]>,
    /// The first destructive word in it, once that has been looked for.
    word: OnceCell<Option<&'static str>>,
    /// For sifting: whether all its files are established, and what has been found in its parts.
    pub(super) is_established: OnceCell<bool>,
    pub(super) surveys: RefCell<FxHashMap<Span, Rc<Survey>>>,
    /// Where each line ends, for a text that is a file.
    lines: Option<OnceCell<Vec<usize>>>,
}

/// What kind of text a new frame holds.
pub(super) enum Inner<'a> {
    /// An argument or input of the current command, such as that of `sh -c`.
    Inline,
    /// A script by the name that it was given, and its path unless the line has written it.
    File(&'a str, Option<AbsPath>),
    /// One entry of these files, such as an npm script.
    Entry(&'a str, Rc<[AbsPath]>),
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.origin == other.origin && self.text == other.text
    }
}

impl Frame {
    pub(super) fn of_line(text: &str) -> Self {
        Self {
            text: text.into(),
            chain: String::new(),
            origin: None,
            author: Author::Line,
            files: Rc::default(),
            word: OnceCell::new(),
            is_established: OnceCell::new(),
            surveys: RefCell::default(),
            lines: None,
        }
    }

    pub fn is_script(&self) -> bool {
        self.author == Author::Script
    }

    pub fn files(&self) -> Rc<[AbsPath]> {
        Rc::clone(&self.files)
    }

    pub(super) fn destructive_word(&self) -> Option<&'static str> {
        let word_in = |line| if let Concern::Destroys(word) = concern(line) { Some(word) } else { None };
        *self.word.get_or_init(|| super::excerpt::statements(&self.text).find_map(word_in))
    }

    /// A part of the same file whose position in it isn't known, put down to `author`.
    pub fn excerpted(&self, text: &str, author: Author) -> Rc<Self> {
        let origin = self.origin.or(Some(Span::default()));
        Rc::new(Self { origin, author, chain: self.chain.clone(), files: self.files(), ..Self::of_line(text) })
    }

    pub(super) fn chain_at(&self, span: Span) -> String {
        let Some(lines) = &self.lines else { return self.chain.clone() };
        let ends = lines.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        format!("{}:{}", self.chain, ends.partition_point(|end| *end < span.start) + 1)
    }
}

impl Machine<'_> {
    /// Runs `body` as one entry of `files`, such as an npm script.
    pub fn in_entry<T>(&mut self, name: &str, files: Rc<[AbsPath]>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.in_frame(self.inner_frame("", &Inner::Entry(name, files)), body)
    }

    /// A frame for `text`, which the current command runs.
    pub(super) fn inner_frame(&self, text: &str, inner: &Inner<'_>) -> Rc<Frame> {
        let outer = &self.frame;
        let mut chain = outer.chain_at(self.current.span);
        let (name, author, files) = match inner {
            Inner::Inline if chain.is_empty() => (Some(&*self.current.program), outer.author, outer.files()),
            Inner::Inline => (None, outer.author, outer.files()),
            Inner::File(name, None) => (Some(*name), Author::Line, Rc::default()),
            Inner::File(name, Some(path)) => (Some(*name), Author::Script, Rc::from([path.clone()])),
            Inner::Entry(name, files) => (Some(*name), Author::Script, Rc::clone(files)),
        };
        if chain.is_empty() && !matches!(inner, Inner::Inline) && Some(self.current.span.of(&outer.text)) != name {
            chain = self.written(self.current.span);
        }
        if let Some(name) = name.filter(|_| chain.len() < limits::PATH_BYTES) {
            chain = if chain.is_empty() { self.shown(name) } else { format!("{chain} → {}", self.shown(name)) };
        }
        let lines = matches!(inner, Inner::File(..)).then(OnceCell::new);
        let origin = outer.origin.or(Some(self.current.span));
        Rc::new(Frame { chain, origin, author, files, lines, ..Frame::of_line(text) })
    }
}
