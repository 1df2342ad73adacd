//! A search through files' content, as grep and ripgrep do it.

use crate::system::path::basename;
use crate::value::credential::Naming;
use crate::value::marked::Marked;
use crate::value::pattern::{self, Case};
use crate::value::regex::{self, Finder};
use crate::value::text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Search {
    /// In the syntax of the regex crate.
    pub expression: String,
    pub case: Case,
    pub inverted: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub reach: Reach,
    pub layout: Layout,
}

/// What a search prints for a line that matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    pub extent: Extent,
    /// How many lines before it and after it.
    pub context: (usize, usize),
    pub is_numbered: bool,
    pub is_named: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    #[default]
    Line,
    /// The line, or maybe not, as with a limit on their number.
    SomeLines,
    /// This group of each match.
    Group(usize),
    /// Anything of the file.
    Unknown,
}

/// Whether some lines are all that there are, in their real order.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Known,
    Unknown,
}

/// Which files below a directory are searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    pub hidden: bool,
    pub ignored: bool,
}

impl Search {
    /// Whether it asks, among lines of `NAME=value`, for whole names that say nothing of a secret or of a URL.
    pub fn is_for_plain_settings(&self) -> bool {
        const ONE_WORD: &[&str] = &["PORT", "PATH", "HOME", "HOST", "LANG", "TZ", "DEBUG", "ENV", "VERSION"];
        let is_plain = |written: &str| {
            let name = written.trim_matches(['^', '(', ')', '?', ':', '=']);
            let is_whole =
                written.ends_with('=') || name.rsplit('_').next().is_some_and(|last| ONE_WORD.contains(&last));
            let may_hold_login = ["URL", "URI", "DSN", "CONNECTION"].iter().any(|word| name.contains(word));
            text::is_name(name) && is_whole && !may_hold_login && Naming::of(name) <= Naming::Silent
        };
        !self.inverted && self.layout.context == (0, 0) && self.expression.split('|').all(is_plain)
    }

    /// Nothing follows the end of a line, so this expression matches none.
    pub const NO_LINE: &str = "$.";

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
        // The crate is as slow for plain text as for any expression.
        let is_plain = self.case == Case::Exact && regex::is_plain_text(&self.expression);
        Some(move |line: &str| {
            (if is_plain { line.contains(regex.as_str()) } else { regex.is_match(line) }) != inverted
        })
    }

    /// What it may print of the `lines` of the file with this name. `None` if that can't be worked out.
    pub fn output(&self, file: &str, lines: &[Marked], order: Order) -> Option<Marked> {
        let Layout { extent, context: (before, after), is_numbered, is_named } = &self.layout;
        let test = self.line_test().filter(|_| *extent != Extent::Unknown)?;
        let matches: Vec<bool> =
            lines.iter().map(|line| !text::is_known(line.as_str()) || test(line.as_str())).collect();
        let finder = if let Extent::Group(_) = extent { Some(Finder::new(&self.expression, self.case)?) } else { None };
        let mut out = Marked::default();
        for (at, line) in lines.iter().enumerate() {
            let near = match order {
                Order::Unknown if before + after > 0 => &matches[..],
                _ => &matches[at.saturating_sub(*after)..=at.saturating_add(*before).min(lines.len() - 1)],
            };
            let parts = match (extent, &finder) {
                _ if !near.contains(&true) => continue,
                (Extent::Group(group), Some(finder)) => {
                    let found = finder.matches(line, usize::MAX)?;
                    let ranges = found.iter().filter_map(|captures| captures.get(*group)).map(|part| part.range());
                    ranges.filter(|range| !range.is_empty()).map(|range| line.part(range)).collect()
                }
                _ => vec![line.clone()],
            };
            let separator = if matches[at] { ":" } else { "-" };
            let labels = [is_named.then(|| file.to_owned()), is_numbered.then(|| (at + 1).to_string())];
            for part in parts {
                labels.iter().flatten().for_each(|label| out.push_str(&[label, separator].concat()));
                out.push_line(&part);
            }
        }
        Some(out)
    }

    pub fn may_match(&self) -> bool {
        self.expression != Self::NO_LINE
    }

    /// Whether [`output`](Self::output) is all that it prints.
    pub fn is_exact(&self) -> bool {
        self.layout.context == (0, 0) && self.layout.extent != Extent::SomeLines
    }
}
