//! Text that replay can't know, and why.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::text::{self, FIRST_BYTE, FIRST_HOLE};
use crate::limits::Limit;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    /// A variable that the line never assigned, which may be empty.
    Variable(Rc<str>),
    /// Such a variable after `${NAME:?}` or `[ -n "$NAME" ]`.
    Settled(Rc<str>),
    /// `$TMPDIR` where the hook doesn't see it set: a temporary folder, or empty.
    TempDir,
    /// What a program prints, described for people.
    Output(Rc<str>),
    /// What a program fetched from the network.
    Download(Rc<str>),
    /// The content of the secret at this path, which replay never reads.
    Secret(Rc<str>),
    /// A number, a date or the like: never empty, and without a slash.
    Token(Rc<str>),
    /// The random part of a name that `mktemp` chose, which nothing had before.
    Fresh(usize),
    /// One path below the directory written before it.
    Below(Selection),
    /// One of these strings: a value with too many alternatives to follow apart.
    OneOf(Rc<[Rc<str>]>),
    /// A value that keeps changing, or an expansion that isn't modelled.
    Varying(Rc<str>),
    Exceeded(Limit),
}

/// Which paths below a directory are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    All,
    /// Those that `*` matches, which are none at present or can't be listed.
    Visible,
    /// Some that replay couldn't list.
    Some,
    /// Those that a name test matches, which are none at present.
    NoneYet,
}

impl Unknown {
    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Settled(_) | Self::Token(_) | Self::Fresh(_) | Self::Below(_) => false,
            Self::OneOf(strings) => strings.iter().any(|string| text::known_prefix(string).is_empty()),
            _ => true,
        }
    }

    /// Whether it stays within one component of a path, and within one word.
    pub fn is_name(&self) -> bool {
        matches!(self, Self::Token(_) | Self::Fresh(_))
    }

    /// Whether, as a line or a word, it may stand for any number of them.
    pub fn may_repeat(&self) -> bool {
        !matches!(self, Self::Fresh(_) | Self::Variable(_) | Self::Settled(_) | Self::TempDir)
    }

    /// What stands for it in text for people.
    pub fn label(&self) -> String {
        match self {
            Self::Settled(what) if what.contains(' ') => format!("<{what}>"),
            Self::Variable(name) | Self::Settled(name) => format!("${{{name}}}"),
            Self::TempDir => "${TMPDIR}".to_owned(),
            Self::Output(what) | Self::Download(what) => format!("<output of {what}>"),
            Self::Secret(_) => "<secret>".to_owned(),
            Self::Token(what) | Self::Varying(what) => format!("<{what}>"),
            Self::Fresh(_) => "XXXXXX".to_owned(),
            Self::Below(Selection::Visible) => "*".to_owned(),
            Self::Below(_) | Self::OneOf(_) | Self::Exceeded(_) => "…".to_owned(),
        }
    }
}

/// The unknowns of one replay. Each is written in strings as one reserved character, its *hole*, so unknown text
/// passes through concatenation, `eval` and other languages' literals like any other.
#[derive(Default)]
pub struct Holes {
    meanings: RefCell<Vec<Unknown>>,
    holes: RefCell<BTreeMap<Unknown, char>>,
}

impl Holes {
    /// The hole for `unknown`. Equal unknowns share one, so that states can be compared.
    pub fn hole(&self, unknown: Unknown) -> char {
        let (mut meanings, mut holes) = (self.meanings.borrow_mut(), self.holes.borrow_mut());
        let next = FIRST_HOLE + meanings.len() as u32;
        let unknown = if next + 1 < FIRST_BYTE || holes.contains_key(&unknown) {
            unknown
        } else {
            Unknown::Exceeded(Limit::Expansion)
        };
        *holes.entry(unknown).or_insert_with_key(|unknown| {
            meanings.push(unknown.clone());
            char::from_u32(next).unwrap_or(char::REPLACEMENT_CHARACTER)
        })
    }

    pub fn text(&self, unknown: Unknown) -> String {
        self.hole(unknown).to_string()
    }

    pub fn meaning(&self, c: char) -> Option<Unknown> {
        let index = u32::from(c).checked_sub(FIRST_HOLE)?;
        self.meanings.borrow().get(index as usize).cloned()
    }

    /// Every unknown in `text`, with its byte position.
    pub fn within<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, Unknown)> + 'a {
        let searched = if text::is_known(text) { "" } else { text };
        searched.char_indices().filter_map(|(at, c)| Some((at, self.meaning(c)?)))
    }

    pub fn may_be_empty(&self, text: &str) -> bool {
        text.chars().all(|c| self.meaning(c).is_some_and(|unknown| unknown.may_be_empty()))
    }

    /// `text` with each hole that `fill` gives a string for replaced by it.
    pub fn fill(&self, text: &str, mut fill: impl FnMut(&Unknown) -> Option<String>) -> String {
        let mut filled = String::with_capacity(text.len());
        for c in text.chars() {
            match self.meaning(c).and_then(|unknown| fill(&unknown)) {
                Some(string) => filled.push_str(&string),
                None => filled.push(c),
            }
        }
        filled
    }

    /// `text` for people, with each hole named.
    pub fn describe(&self, text: &str) -> String {
        self.fill(text, |unknown| Some(unknown.label()))
    }
}
