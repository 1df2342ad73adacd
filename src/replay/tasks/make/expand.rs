//! make's variable references and functions.

use super::Makefile;
use crate::limits;
use crate::system::path::basename;

impl Makefile<'_> {
    pub(super) fn expand(&mut self, text: &str) -> String {
        /// What a call costs besides its text.
        const CALL_BYTES: usize = 64;
        self.budget = self.budget.saturating_sub(text.len() + CALL_BYTES);
        if self.depth > limits::NESTING || self.budget == 0 {
            return self.outside.unknown("a variable that never ends");
        }
        self.depth += 1;
        let (mut out, mut rest) = (String::new(), text);
        while let Some((literal, after)) = rest.split_once('$') {
            out.push_str(literal);
            let reference;
            (reference, rest) = split_reference(after);
            out.push_str(&if reference == "$" { "$".to_owned() } else { self.reference(reference) });
        }
        self.depth -= 1;
        out + rest
    }

    pub(super) fn variable(&mut self, name: &str) -> String {
        match self.variables.get(name).filter(|_| self.budget > 0).cloned() {
            Some(value) => self.expand(&value),
            None if is_automatic(name) => self.outside.unknown(name),
            None => self.outside.variable(name),
        }
    }

    fn reference(&mut self, inside: &str) -> String {
        if let Some((function, arguments)) = inside.split_once(' ').filter(|(name, _)| !name.contains(['$', ':'])) {
            return self.function(function, arguments);
        }
        let name = self.expand(inside);
        match name.split_once(':').and_then(|(name, change)| Some((name, change.split_once('=')?))) {
            Some((name, (from, to))) => {
                let stem = if from.contains('%') { "" } else { "%" };
                each_word(&self.variable(name), |word| substitute(&[stem, from].concat(), &[stem, to].concat(), word))
            }
            None => self.variable(&name),
        }
    }

    fn function(&mut self, name: &str, arguments: &str) -> String {
        let count = match name {
            "subst" | "patsubst" | "foreach" => 3,
            "addprefix" | "addsuffix" => 2,
            "call" => usize::MAX,
            _ => 1,
        };
        let written = split_arguments(arguments, count);
        if let ("foreach", [variable, list, body]) = (name, written.as_slice()) {
            let mut results = Vec::new();
            for word in self.expand(list).split_whitespace() {
                if self.budget == 0 {
                    break;
                }
                self.variables.insert(variable.trim().to_owned(), word.to_owned());
                results.push(self.expand(body));
            }
            return results.join(" ");
        }
        let values: Vec<String> = written.iter().map(|argument| self.expand(argument)).collect();
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        match (name, values.as_slice()) {
            _ if largest_result(name, &values) > limits::VALUE_BYTES => {
                self.budget = 0;
                self.outside.unknown(name)
            }
            ("shell", [command]) => self.outside.shell(command).replace('\n', " "),
            ("realpath", [paths]) => self.outside.shell(&format!("realpath -e {paths}")).replace('\n', " "),
            ("abspath", [paths]) => self.outside.shell(&format!("realpath -s {paths}")).replace('\n', " "),
            ("wildcard", [globs]) => self.outside.shell(&format!("ls -d {globs}")).replace('\n', " "),
            ("dir", [paths]) => each_word(paths, |path| path.rfind('/').map_or("./", |at| &path[..=at]).to_owned()),
            ("notdir", [paths]) => each_word(paths, |path| basename(path).to_owned()),
            ("strip" | "sort", [words]) => each_word(words, str::to_owned),
            ("firstword", [words]) => words.split_whitespace().next().unwrap_or("").to_owned(),
            ("lastword", [words]) => words.split_whitespace().last().unwrap_or("").to_owned(),
            ("addprefix", [prefix, words]) => each_word(words, |word| [prefix.trim(), word].concat()),
            ("addsuffix", [suffix, words]) => each_word(words, |word| [word, suffix.trim()].concat()),
            ("subst", [from, to, text]) => text.replace(from, to),
            ("patsubst", [from, to, words]) => each_word(words, |word| substitute(from.trim(), to.trim(), word)),
            ("call", [function, values @ ..]) => {
                self.variables
                    .extend(values.iter().zip(1..).map(|(value, n)| (format!("{n}"), value.replace('$', "$$"))));
                self.variable(function.trim())
            }
            ("info" | "warning" | "error" | "eval", _) => String::new(),
            _ => self.outside.unknown(name),
        }
    }
}

/// An upper bound on the size of a function's result, where that can be many times its arguments'.
fn largest_result(function: &str, arguments: &[&str]) -> usize {
    match (function, arguments) {
        ("subst", [from, to, text]) => text.matches(from).count().saturating_mul(to.len()),
        ("patsubst", [_, added, words]) | ("addprefix" | "addsuffix", [added, words]) => {
            words.split_whitespace().count().saturating_mul(added.len())
        }
        _ => 0,
    }
}

/// Automatic variables that aren't modelled, such as `$(@D)`: make sets them, so they aren't unassigned.
fn is_automatic(name: &str) -> bool {
    name.starts_with(['@', '<', '^', '?', '*', '+', '|', '%'])
}

fn each_word(words: &str, change: impl FnMut(&str) -> String) -> String {
    words.split_whitespace().map(change).collect::<Vec<_>>().join(" ")
}

fn substitute(from: &str, to: &str, word: &str) -> String {
    let (prefix, suffix) = from.split_once('%').unwrap_or((from, ""));
    let stem = word.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    stem.map_or_else(|| word.to_owned(), |stem| to.replacen('%', stem, 1))
}

/// The reference that follows a `$`, without its brackets, and the text after it.
fn split_reference(text: &str) -> (&str, &str) {
    let Some(inside) = text.strip_prefix(['(', '{']) else { return text.split_at(text.ceil_char_boundary(1)) };
    match outside_brackets(inside).find(|(_, c)| ")}".contains(*c)) {
        Some((end, _)) => (&inside[..end], &inside[end + 1..]),
        None => (inside, ""),
    }
}

/// At most `most` arguments, split at the commas outside brackets.
pub(super) fn split_arguments(text: &str, most: usize) -> Vec<&str> {
    let commas = outside_brackets(text).filter(|(_, c)| *c == ',').map(|(at, _)| at).take(most - 1);
    let mut start = 0;
    commas.chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

pub(super) fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut open = 0_usize;
    text.char_indices().filter(move |(_, c)| {
        let outside = open == 0;
        match c {
            '(' | '{' => open += 1,
            ')' | '}' => open = open.saturating_sub(1),
            _ => {}
        }
        outside
    })
}
