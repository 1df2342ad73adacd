//! The regular expressions of grep, sed and `[[ =~ ]]`.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::marked::Marked;
use super::pattern::Case;
use super::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flavor {
    Fixed,
    Basic,
    Extended,
    /// `grep -P`, and ripgrep.
    Perl,
}

/// `pattern` in the syntax of the regex crate.
pub fn translate(pattern: &str, flavor: Flavor) -> String {
    if flavor == Flavor::Fixed {
        return regex_lite::escape(pattern);
    }
    // In a basic expression these are operators only after a backslash.
    let flipped = |c: char| flavor == Flavor::Basic && "(){}|+?".contains(c);
    let mut translated = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let is_last = |rest: &str| rest.is_empty() || rest.starts_with("\\|") || rest.starts_with("\\)");
        let is_first = translated.is_empty() || translated.ends_with(['|', '(', '[']);
        // In a basic expression, `^` is an anchor only at the start and `$` only at the end.
        let is_plain = flavor == Flavor::Basic && ((c == '$' && !is_last(chars.as_str())) || (c == '^' && !is_first));
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some(next)) if flipped(next) => translated.push(next),
            (_, Some(next)) => translated.extend([c, next]),
            _ if flipped(c) || is_plain => translated.extend(['\\', c]),
            _ => translated.push(c),
        }
    }
    translated
}

/// `None` if the expression is partly unknown, too large, or uses what the crate lacks, such as back-references.
pub fn compile(translated: &str, case: Case) -> Option<Regex> {
    const COMPILED_BYTES: usize = 1 << 16;
    if !text::is_known(translated) {
        return None;
    }
    RegexBuilder::new(translated).case_insensitive(case == Case::Folded).size_limit(COMPILED_BYTES).build().ok()
}

/// Whether the expression matches just itself.
pub fn is_plain_text(translated: &str) -> bool {
    !translated.contains(['\\', '.', '+', '*', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$'])
}

/// Whether the crate takes `pattern` to mean what a POSIX program does. `\d`, `.*?` and `[^\s]` are where they differ.
pub fn is_read_alike(pattern: &str, flavor: Flavor) -> bool {
    let is_odd_set = |rest: &str| {
        let set = rest.get(2..).and_then(|after| after.find(']')).map_or(rest, |end| &rest[..end + 2]);
        set.contains('\\') || ["&&", "--", "~~"].iter().any(|operator| set.contains(operator))
    };
    let is_odd_escape = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() && !"sSwWbB".contains(c));
    let is_lazy =
        flavor == Flavor::Extended && ["*?", "+?", "??", "}?", "(?"].iter().any(|lazy| pattern.contains(lazy));
    let has_odd_set = pattern.replace("\\\\", "\\_").replace("\\[", "\\_").split('[').skip(1).any(is_odd_set);
    matches!(flavor, Flavor::Fixed | Flavor::Perl)
        || !(is_lazy || has_odd_set || pattern.split('\\').skip(1).any(is_odd_escape))
}

/// Finds what grep and sed would. Of the matches that begin at one place they take the longest, and the crate the first.
pub struct Finder {
    regex: Regex,
    whole: Regex,
}

impl Finder {
    pub fn new(translated: &str, case: Case) -> Option<Self> {
        Some(Self { regex: compile(translated, case)?, whole: compile(&format!("^(?:{translated})$"), case)? })
    }

    /// The first `most` matches in `line`. `None` if the line holds a secret and grep or sed may find a longer match.
    pub fn matches<'l>(&self, line: &'l Marked, most: usize) -> Option<Vec<Captures<'l>>> {
        const MOST_TRIES: usize = 16_000;
        let matches: Vec<_> = self.regex.captures_iter(line.as_str()).take(most).collect();
        if !line.is_marked() {
            return Some(matches);
        }
        let (line, mut tries) = (line.as_str(), 0);
        for found in matches.iter().filter_map(|captures| captures.get(0)) {
            tries += line.len() - found.end();
            let mut longer = (found.end() + 1..=line.len()).filter_map(|end| line.get(found.start()..end));
            if tries > MOST_TRIES || longer.any(|longer| self.whole.is_match(longer)) {
                return None;
            }
        }
        Some(matches)
    }
}
