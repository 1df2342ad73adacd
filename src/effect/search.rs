//! A search through files' content, as grep and ripgrep do it.

use crate::system::path::basename;
use crate::value::pattern::{self, Case};
use crate::value::regex;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Search {
    /// In the syntax of the regex crate.
    pub expression: String,
    pub case: Case,
    pub inverted: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub reach: Reach,
    /// Whether a listing gave its files, so that a secret among them wasn't asked for by name.
    pub is_sweeping: bool,
}

/// Which files below a directory are searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    pub hidden: bool,
    pub ignored: bool,
}

impl Search {
    /// Adds one of ripgrep's globs. Of a path only the last name counts, so the search reaches at least as much.
    pub fn add_glob(&mut self, glob: &str) {
        let as_pattern = |glob: &str| pattern::braces_as_groups(glob.trim_start_matches("**/").trim_end_matches("/**"));
        match glob.strip_prefix('!') {
            Some(excluded) => self.exclude.push(as_pattern(excluded)),
            None if glob.contains('{') || glob.ends_with("/**") => self.include.push(as_pattern(glob)),
            None => self.include.push(as_pattern(basename(glob))),
        }
    }

    pub fn skips(&self, name: &str) -> bool {
        (name.starts_with('.') && !self.reach.hidden && !self.names(name))
            || self.exclude.iter().any(|glob| pattern::matches(glob, name))
    }

    /// Whether one of the search's own globs asks for this name.
    pub fn names(&self, name: &str) -> bool {
        self.include.iter().any(|glob| pattern::matches(glob, name))
    }

    pub fn opens(&self, name: &str) -> bool {
        !self.skips(name) && (self.include.is_empty() || self.names(name))
    }

    /// A test for the lines that would be printed, if the expression is understood.
    pub fn line_test(&self) -> Option<impl Fn(&str) -> bool + use<>> {
        let (regex, inverted) = (regex::compile(&self.expression, self.case)?, self.inverted);
        Some(move |line: &str| regex.is_match(line) != inverted)
    }
}
