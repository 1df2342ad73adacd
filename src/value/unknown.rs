//! Text that replay can't know, and why.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::secret::Secret;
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
    /// A value that code in another language works out, which is taken not to be empty.
    Computed,
    /// What a program prints.
    Output(Producer),
    /// What a program fetched from the network.
    Download(Rc<str>),
    /// The content of the file at this path, which is too large or can't be read.
    Unread(Rc<str>),
    Secret(Rc<Secret>),
    Token(Token),
    /// The random part of a name that `mktemp` chose, which nothing had before.
    Fresh(usize),
    /// One path below the directory written before it.
    Below(Selection),
    /// One of these strings: a value with too many alternatives to follow apart.
    OneOf(Rc<[Rc<str>]>),
    /// A value that keeps changing, or an expansion that isn't modelled.
    Varying(Rc<str>),
    /// One of more strings than this limit lets a hole keep. As a path it is like `Varying`, and as code like `Exceeded`.
    OneOfMany(Limit),
    Exceeded(Limit),
}

/// The program that prints something unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Producer {
    /// For people.
    pub name: Rc<str>,
    /// A destructive word in the template from which it builds its lines, as `rm` is in `sed 's/^/rm /'`.
    pub destructive_word: Option<&'static str>,
    /// Whether a test has shown that it printed something.
    pub has_printed: bool,
}

/// A number, a date or the like: never empty, and without a slash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Token {
    Number,
    /// What a program such as `date` prints.
    Printed(Rc<str>),
    /// A variable that the shell or a task runner sets itself, such as `RANDOM`.
    Variable(Rc<str>),
    /// Such a variable that holds the shell's own process id.
    OwnProcess(Rc<str>),
    /// The status of the last command.
    Status,
    /// The status of a command that failed: some number above zero.
    FailedStatus,
}

impl Token {
    /// Whether a file that exists may have it in its name, as a dated backup does.
    pub fn may_name_old_file(&self) -> bool {
        !matches!(self, Self::Variable(_) | Self::OwnProcess(_))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number => f.write_str("number"),
            Self::Printed(program) => f.write_str(program),
            Self::Variable(name) | Self::OwnProcess(name) => write!(f, "${name}"),
            Self::Status => f.write_str("status"),
            Self::FailedStatus => f.write_str("failure"),
        }
    }
}

impl fmt::Display for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.destructive_word {
            Some(word) => write!(f, "{} … {word} …", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// Which paths below a directory are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    All,
    /// Those that `*` matches, which are none at present or can't be listed.
    Visible,
    /// Some that replay doesn't follow one by one.
    Some,
    /// Any, secrets too, since the listing failed.
    Unlisted,
    /// Some that git tracks.
    Tracked,
    /// Those that a name test matches, which are none at present.
    NoneYet,
}

impl Unknown {
    pub fn output_of(program: impl Into<Rc<str>>) -> Self {
        Self::Output(Producer { name: program.into(), destructive_word: None, has_printed: false })
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Settled(_) | Self::Computed | Self::Token(_) | Self::Fresh(_) | Self::Below(_) => false,
            Self::Output(producer) => !producer.has_printed,
            Self::Secret(secret) => !secret.is_known(),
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
        match self {
            Self::Fresh(_) | Self::Variable(_) | Self::Settled(_) | Self::Computed | Self::TempDir => false,
            Self::Secret(secret) => !secret.is_known(),
            _ => true,
        }
    }

    /// What stands for it in text for people.
    pub fn label(&self) -> String {
        match self {
            Self::Computed => "<a value that the code works out>".to_owned(),
            Self::Variable(name) | Self::Settled(name) => format!("${{{name}}}"),
            Self::TempDir => "${TMPDIR}".to_owned(),
            Self::Output(producer) => format!("<output of {producer}>"),
            Self::Download(program) => format!("<output of {program}>"),
            Self::Unread(path) => format!("<content of {path}>"),
            Self::Secret(_) => "<secret>".to_owned(),
            Self::Token(token) => format!("<{token}>"),
            Self::Varying(what) => format!("<{what}>"),
            Self::OneOfMany(_) => "<one of many values>".to_owned(),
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
    /// The strings and the like that joining branches has handled. That is work which no command accounts for.
    pub joined: Rc<Cell<usize>>,
    /// Whether any hole stands for a secret.
    pub is_any_secret: Cell<bool>,
}

impl Holes {
    pub fn count_joined(&self, items: usize) {
        self.joined.update(|joined| joined.saturating_add(items));
    }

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

    /// The unknown that is all of `text`.
    pub fn only(&self, text: &str) -> Option<Unknown> {
        self.meaning(text.parse().ok()?)
    }

    pub fn may_be_empty(&self, text: &str) -> bool {
        text.chars().all(|c| self.meaning(c).is_some_and(|unknown| unknown.may_be_empty()))
    }

    /// `text` with each hole that `fill` gives a string for replaced by it.
    pub fn fill(&self, text: &str, mut fill: impl FnMut(&Unknown) -> Option<String>) -> String {
        if text::is_known(text) {
            return text.to_owned();
        }
        let mut filled = String::with_capacity(text.len());
        for c in text.chars() {
            match self.meaning(c).and_then(|unknown| fill(&unknown)) {
                Some(string) => filled.push_str(&string),
                None => filled.push(c),
            }
        }
        filled
    }

    /// `text` without each hole that may be empty.
    pub fn emptied(&self, text: &str) -> String {
        self.fill(text, |unknown| unknown.may_be_empty().then(String::new))
    }

    /// `text` after a filter: a hole for all the paths below a directory becomes one for only some of them.
    pub fn narrowed(&self, text: &str) -> String {
        self.fill(text, |unknown| match unknown {
            Unknown::Below(Selection::All) => Some(self.text(Unknown::Below(Selection::Some))),
            Unknown::Below(Selection::Visible) => Some(self.text(Unknown::Below(Selection::NoneYet))),
            _ => None,
        })
    }

    /// `text` for people, with each hole named.
    pub fn describe(&self, text: &str) -> String {
        self.fill(text, |unknown| Some(unknown.label()))
    }
}
