//! make's variable references, and the functions that need more than their arguments.

use std::borrow::Cow;

use super::functions::{self, each_word, substitute};
use super::makefile::Makefile;
use crate::limits;
use crate::replay::machine::Succeeds;

impl Makefile<'_, '_> {
    /// What `text` may come to, by the values that its variables may have.
    pub(super) fn expansions(&mut self, text: &str) -> Vec<String> {
        let outer = (self.variables.choice, std::mem::replace(&mut self.variables.choices, 1));
        let mut all: Vec<String> = Vec::new();
        self.variables.choice = 0;
        while self.variables.choice < self.variables.choices {
            let expanded = self.expand(text);
            if !all.contains(&expanded) {
                all.push(expanded);
            }
            self.variables.choice += 1;
        }
        (self.variables.choice, self.variables.choices) = outer;
        all
    }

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
        match self.variables.value(name) {
            Some(value) => self.expand(&value),
            None if let Some(part) = self.part_of_automatic(name) => part,
            None if name.starts_with(AUTOMATIC) => self.outside.unknown(name),
            // An argument that a `call` wasn't given.
            None if name.starts_with(|c: char| c.is_ascii_digit()) => String::new(),
            None => {
                let inherited = self.outside.variable(name);
                if self.outside.is_undefined(name, &inherited) {
                    self.variables.undefined.insert(name.to_owned());
                }
                inherited
            }
        }
    }

    /// `$(@D)` and the like.
    fn part_of_automatic(&mut self, name: &str) -> Option<String> {
        let (whole, part) = name.split_at_checked(1).filter(|(whole, _)| whole.starts_with(AUTOMATIC))?;
        let paths = self.variables.value(whole)?;
        match part {
            "D" => Some(each_word(&paths, |path| crate::system::path::dirname(path).to_owned())),
            "F" => functions::apply("notdir", &[&paths]),
            _ => None,
        }
    }

    /// `text` without the variables that are undefined.
    pub(super) fn defined_part(&self, text: &str) -> String {
        self.outside.without(&self.variables.undefined, text)
    }

    fn reference(&mut self, inside: &str) -> String {
        if let Some((function, arguments)) =
            inside.split_once([' ', '\t']).filter(|(name, _)| !name.contains(['$', ':']))
        {
            return self.function(function, &split_arguments(arguments.trim_start(), functions::arity(function)));
        }
        let name = self.expand(inside);
        let name = self.defined_part(&name);
        match name.split_once(':').and_then(|(name, change)| Some((name, change.split_once('=')?))) {
            Some((name, (from, to))) => {
                let stem = if from.contains('%') { "" } else { "%" };
                let (from, to, words) = ([stem, from].concat(), [stem, to].concat(), self.variable(name));
                each_word(&self.defined_part(&words), |word| substitute(&from, &to, word))
            }
            None if crate::value::text::is_known(&name) => self.variable(&name),
            None => self.outside.unknown("a variable whose name isn't known"),
        }
    }

    fn function(&mut self, name: &str, written: &[&str]) -> String {
        match (name, written) {
            ("foreach", [variable, list, body]) => return self.for_each(variable.trim(), list, body),
            ("if", [condition, branches @ ..]) => return self.choose(condition, branches),
            ("and" | "or", _) => return self.first_deciding(name, written),
            _ => {}
        }
        let mut values: Vec<String> = written.iter().map(|argument| self.expand(argument)).collect();
        if functions::searches(name) {
            values = values.iter().map(|value| self.defined_part(value)).collect();
        } else if let ("patsubst" | "addprefix" | "addsuffix" | "dir" | "wildcard", Some(words)) =
            (name, values.last_mut())
        {
            // An undefined list has no words.
            *words =
                each_word(words, |word| if self.defined_part(word).is_empty() { String::new() } else { word.into() });
        }
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        match (name, values.as_slice()) {
            _ if functions::largest_result(name, &values) > limits::VALUE_BYTES => {
                self.budget = 0;
                self.outside.unknown(name)
            }
            ("shell", [command]) => {
                let printed = self.outside.shell(&self.as_run(command));
                printed.strings()[self.variables.choose(printed.strings().len())].trim_end().replace('\n', " ")
            }
            ("realpath", [paths]) => each_word(paths, |path| self.outside.real_path(path)),
            ("abspath", [paths]) => each_word(paths, |path| self.outside.absolute(path)),
            ("wildcard", [globs]) => {
                each_word(&self.defined_part(globs), |glob| self.outside.wildcard(glob)).trim().into()
            }
            ("call", [function, arguments @ ..]) => self.call(function.trim(), arguments),
            ("value", [name]) if let Some(value) = self.variables.value(name.trim()) => value.to_string(),
            ("origin", [name]) => self.origin(name.trim()),
            ("error", _) => {
                self.is_refused |= self.variables.choices == 1 && self.is_certainly_active();
                String::new()
            }
            // It takes effect once, and not again for each other value that a variable may have.
            ("eval", [text]) => {
                if self.variables.choice == 0 {
                    self.read(text);
                }
                String::new()
            }
            _ => functions::apply(name, &values).unwrap_or_else(|| self.outside.unknown(name)),
        }
    }

    fn for_each(&mut self, variable: &str, list: &str, body: &str) -> String {
        let (list, outer) = (self.expand(list), self.variables.get(variable).cloned());
        let mut results = Vec::new();
        for word in self.defined_part(&list).split_whitespace() {
            if self.budget == 0 {
                break;
            }
            self.variables.set(variable, word);
            results.push(self.expand(body));
        }
        self.variables.put(variable, outer);
        results.join(" ")
    }

    fn call(&mut self, function: &str, arguments: &[&str]) -> String {
        /// `$(1)` to `$(9)` are emptied if they aren't given, so that an outer call's don't show through.
        const HIDDEN: usize = 9;
        let numbers = (1..=arguments.len().max(HIDDEN)).map(|number| (number.to_string(), arguments.get(number - 1)));
        let outer: Vec<_> =
            numbers.map(|(name, value)| (self.variables.set(&name, value.unwrap_or(&"")), name)).collect();
        let result = self.variable(function);
        outer.into_iter().for_each(|(variable, name)| drop(self.variables.put(&name, variable)));
        result
    }

    /// `$(if)`. Where the condition isn't known, the branches are like two values of a variable.
    fn choose(&mut self, condition: &str, branches: &[&str]) -> String {
        let condition = self.expand(condition);
        let taken = match self.is_true(&condition) {
            Succeeds::Yes => 0,
            Succeeds::No => 1,
            Succeeds::Maybe => self.variables.choose(2),
        };
        self.expand(branches.get(taken).unwrap_or(&""))
    }

    fn first_deciding(&mut self, function: &str, arguments: &[&str]) -> String {
        let mut value = String::new();
        for argument in arguments {
            value = self.expand(argument.trim());
            match (function, self.is_true(&value)) {
                ("or", Succeeds::Yes) => break,
                ("and", Succeeds::No) => return String::new(),
                ("or", Succeeds::Maybe) if self.variables.choose(2) == 0 => break,
                _ => {}
            }
        }
        value
    }

    /// Whether `text` is more than blanks.
    pub(super) fn is_true(&self, text: &str) -> Succeeds {
        let text: String = self.defined_part(text).split_whitespace().collect();
        if !text.is_empty() && self.outside.may_be_empty(&text) {
            Succeeds::Maybe
        } else {
            Succeeds::when(!text.is_empty())
        }
    }

    fn origin(&mut self, name: &str) -> String {
        let inherited = self.outside.variable(name);
        match self.variables.get(name) {
            _ if self.overridden.contains(name) => "command line".to_owned(),
            Some(_) => "file".to_owned(),
            None if self.outside.is_undefined(name, &inherited) => "undefined".to_owned(),
            None => self.outside.unknown("origin"),
        }
    }

    /// A command as the shell gets it, where an undefined variable is empty. One that begins a path is left in, so that
    /// it is the variable that is asked about, and not a folder of the system that nobody meant.
    pub(super) fn as_run<'c>(&self, command: &'c str) -> String {
        let is_separator = |c: char| c.is_whitespace() || "=<>".contains(c);
        let as_run = |word: &'c str| -> Cow<'c, str> {
            if crate::value::text::is_known(word) {
                return word.into();
            }
            let defined = self.defined_part(word);
            let is_rooted = |word: &str| word.replace(['"', '\''], "").starts_with('/');
            if is_rooted(&defined) && !is_rooted(word) { word.into() } else { defined.into() }
        };
        if crate::value::text::is_known(command) {
            command.into()
        } else {
            command.split_inclusive(is_separator).map(as_run).collect()
        }
    }
}

/// How the names of make's automatic variables begin.
const AUTOMATIC: [char; 8] = ['@', '<', '^', '?', '*', '+', '|', '%'];

/// The reference that follows a `$`, without its brackets, and the text after it.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.as_bytes().first() {
        Some(b'(') => (b'(', b')'),
        Some(b'{') => (b'{', b'}'),
        _ => return text.split_at(text.ceil_char_boundary(1)),
    };
    // make counts only brackets of the kind that began the reference.
    let mut depth = 0_usize;
    let end = text.bytes().position(|byte| {
        depth = depth + usize::from(byte == open) - usize::from(byte == close);
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}

/// At most `most` arguments, split at the commas outside brackets.
pub(super) fn split_arguments(text: &str, most: usize) -> Vec<&str> {
    let commas = outside_brackets(text).filter(|(_, byte)| *byte == b',').map(|(at, _)| at).take(most - 1);
    let mut start = 0;
    commas.chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

pub(super) fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut open = 0_usize;
    text.bytes().enumerate().filter(move |(_, byte)| {
        let outside = open == 0;
        match byte {
            b'(' | b'{' => open += 1,
            b')' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        outside
    })
}
