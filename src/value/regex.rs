//! The regular expressions of grep, sed and `[[ =~ ]]`.

use regex_lite::{Regex, RegexBuilder};

use super::pattern::Case;
use super::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flavor {
    Fixed,
    Basic,
    Extended,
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
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some(next)) if flipped(next) => translated.push(next),
            (_, Some(next)) => translated.extend([c, next]),
            _ if flipped(c) => translated.extend(['\\', c]),
            _ => translated.push(c),
        }
    }
    translated
}

/// `None` if the expression is partly unknown, too large, or uses what the crate lacks, such as back-references.
pub fn compile(translated: &str, case: Case) -> Option<Regex> {
    const COMPILED_BYTES: usize = 1 << 16;
    let mut builder = RegexBuilder::new(translated);
    builder.case_insensitive(case == Case::Folded).size_limit(COMPILED_BYTES);
    text::is_known(translated).then(|| builder.build().ok()).flatten()
}
