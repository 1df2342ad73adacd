//! Searching code that isn't replayed, line by line, for what is plainly written in it.

use std::collections::BTreeSet;

use crate::effect::gap::Content;
use crate::limits::Limit;
use crate::replay::programs::{self, Concern, concern};
use crate::value::text;

/// Bytes kept of the lines of one text that hold a destructive word or change the directory.
const DESTROYING_BYTES: usize = 2 << 20;
/// Bytes kept of the lines that may act otherwise, and as many of those that assign.
const ACTING_BYTES: usize = 64 << 10;
/// A longer line has been minified, and is taken apart at its semicolons.
const LINE_BYTES: usize = 4 << 10;

/// The lines of unread code that matter, in order.
#[must_use]
#[derive(Clone, Default)]
pub struct Excerpt {
    /// Those that may do something, which are still to be judged.
    pub lines: Vec<String>,
    /// Those that set a variable, each with its name.
    pub assignments: Vec<(String, String)>,
    /// The bound that kept the code from being replayed.
    pub limit: Option<Limit>,
}

pub(super) struct Searched {
    pub excerpt: Excerpt,
    pub content: Content,
    /// Whether lines with a destructive word had to be left out.
    pub is_cut: bool,
}

impl Excerpt {
    pub fn add(&mut self, other: Self) {
        self.lines.extend(other.lines);
        self.assignments.extend(other.assignments);
        self.limit = self.limit.or(other.limit);
    }
}

/// The lines that aren't comments in any of the languages. `--all)` is a shell's pattern, and `//bin/rm` a path.
pub(super) fn statements(code: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| {
        let after_mark = ["//", "--"].iter().find_map(|mark| line.strip_prefix(mark));
        line.starts_with('#') || after_mark.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let pieces = code.lines().flat_map(|line| line.split_inclusive(|c| c == ';' && line.len() > LINE_BYTES));
    pieces.map(str::trim).filter(move |line| !is_comment(line))
}

pub(super) fn search(code: &str) -> Searched {
    let joined = code.replace("\\\n", " ");
    let (mut excerpt, mut seen, mut content) = (Excerpt::default(), BTreeSet::new(), Content::Harmless);
    let (mut destroying, mut acting, mut assigning, mut printed_until) = (0, 0, 0, None);
    for line in statements(&joined) {
        let concern = concern(line);
        if let (Concern::Destroys(word), Content::Harmless) = (concern, content) {
            content = Content::Holds(word);
        }
        if let Some(end) = printed_until {
            printed_until = (line != end).then_some(end);
            continue;
        }
        printed_until = end_of_printed_text(line);
        if let Some(name) = assigned_name(line).filter(|_| assigning <= ACTING_BYTES) {
            assigning += line.len();
            excerpt.assignments.push((name.to_owned(), line.to_owned()));
        }
        let moves = concern == Concern::Acts && programs::changes_directory(line);
        let (taken, most) = match concern {
            Concern::None => continue,
            Concern::Acts if !moves => (&mut acting, ACTING_BYTES),
            Concern::Acts | Concern::Destroys(_) => (&mut destroying, DESTROYING_BYTES),
        };
        if *taken <= most && seen.insert(line) {
            *taken += line.len();
            excerpt.lines.push(line.to_owned());
        }
    }
    Searched { excerpt, content, is_cut: destroying > DESTROYING_BYTES }
}

/// The line that ends the here-document which `line` hands to `cat` alone.
fn end_of_printed_text(line: &str) -> Option<&str> {
    let (_, after) = line.strip_prefix("cat ").filter(|rest| !rest.contains('|'))?.split_once("<<")?;
    let word = after.trim_start_matches(['-', ' ']).split(' ').next()?.trim_matches(['\'', '"']);
    text::is_name(word).then_some(word)
}

fn assigned_name(line: &str) -> Option<&str> {
    let (left, _) = line.trim_start_matches("export ").split_once('=')?;
    Some(left.trim_end_matches([' ', ':', '?', '+'])).filter(|name| text::is_name(name))
}
