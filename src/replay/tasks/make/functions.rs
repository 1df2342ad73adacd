//! Those of make's functions that only work on the text of their arguments.

use std::collections::BTreeSet;

use crate::system::path::basename;
use crate::value::text;

/// How many arguments a function has. Commas in the last are text.
pub(super) fn arity(function: &str) -> usize {
    match function {
        "subst" | "patsubst" | "foreach" | "if" | "wordlist" => 3,
        "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" | "join" => 2,
        "call" | "and" | "or" => usize::MAX,
        _ => 1,
    }
}

/// Whether the function looks for something in its arguments, so that an undefined variable in them is plainly empty.
pub(super) fn searches(function: &str) -> bool {
    matches!(function, "filter" | "filter-out" | "findstring" | "words" | "word" | "wordlist" | "firstword")
}

/// `None` for a function that isn't modelled, and where the result depends on what isn't known.
pub(super) fn apply(function: &str, arguments: &[&str]) -> Option<String> {
    let is_known = arguments.iter().all(|argument| text::is_known(argument));
    let number = |text: &str| text.trim().parse::<usize>().ok();
    Some(match (function, arguments) {
        ("dir", [paths]) => each_word(paths, |path| path.rfind('/').map_or("./", |at| &path[..=at]).to_owned()),
        ("notdir", [paths]) => each_word(paths, |path| basename(path).to_owned()),
        ("basename", [paths]) => each_word(paths, |path| split_suffix(path).0.to_owned()),
        ("suffix", [paths]) => each_word(paths, |path| split_suffix(path).1.to_owned()),
        ("strip", [words]) => joined(words.split_whitespace()),
        ("sort", [words]) => joined(words.split_whitespace().collect::<BTreeSet<_>>()),
        ("firstword", [words]) => joined(words.split_whitespace().next()),
        ("lastword", [words]) => joined(words.split_whitespace().next_back()),
        ("words", [words]) if is_known => words.split_whitespace().count().to_string(),
        ("word", [at, words]) if is_known => joined(words.split_whitespace().nth(number(at)?.checked_sub(1)?)),
        ("wordlist", [first, last, words]) if is_known => {
            joined(words.split_whitespace().take(number(last)?).skip(number(first)?.checked_sub(1)?))
        }
        ("addprefix", [prefix, words]) => each_word(words, |word| [prefix.trim(), word].concat()),
        ("addsuffix", [suffix, words]) => each_word(words, |word| [word, suffix.trim()].concat()),
        ("subst", [from, to, text]) => text.replace(from, to),
        ("patsubst", [from, to, words]) => each_word(words, |word| substitute(from.trim(), to.trim(), word)),
        ("findstring", [wanted, text]) if is_known => joined(text.contains(wanted).then_some(*wanted)),
        // A word that isn't known stays, as it may.
        ("filter" | "filter-out", [patterns, words]) if text::is_known(patterns) => {
            let matches = |word: &str| patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
            let is_kept = |word: &&str| matches(word) == (function == "filter") || !text::is_known(word);
            let is_unsure =
                function == "filter" && words.split_whitespace().any(|word| !matches(word) && is_kept(&word));
            Some(joined(words.split_whitespace().filter(is_kept))).filter(|_| !is_unsure)?
        }
        ("info" | "warning", _) => String::new(),
        _ => return None,
    })
}

/// An upper bound on the size of a function's result, or of its work, where that can be many times its arguments'.
pub(super) fn largest_result(function: &str, arguments: &[&str]) -> usize {
    match (function, arguments) {
        ("subst", [from, to, text]) => text.matches(from).count().saturating_mul(to.len()),
        ("patsubst", [_, added, words]) | ("addprefix" | "addsuffix" | "filter" | "filter-out", [added, words]) => {
            words.split_whitespace().count().saturating_mul(added.len())
        }
        _ => 0,
    }
}

pub(super) fn each_word(words: &str, change: impl FnMut(&str) -> String) -> String {
    words.split_whitespace().map(change).collect::<Vec<_>>().join(" ")
}

pub(super) fn substitute(from: &str, to: &str, word: &str) -> String {
    stem(from, word).map_or_else(|| word.to_owned(), |stem| to.replacen('%', stem, 1))
}

/// What the `%` of `pattern` stands for, if `word` matches.
fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => word.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (word == pattern).then_some(""),
    }
}

fn split_suffix(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['.', '/']).filter(|at| path[*at..].starts_with('.')).unwrap_or(path.len()))
}

fn joined<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    Vec::from_iter(words).join(" ")
}
