//! Reading a makefile: its variables, rules and includes.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Make;
use super::conditions::Branch;
use super::expand::outside_brackets;
use super::outside::{Existence, Outside};
use super::rules::{Rule, Rules};
use super::variables::{Variable, Variables};
use crate::limits;
use crate::value::text;

pub struct Makefile<'o, 'a> {
    pub(super) outside: Outside<'o, 'a>,
    pub(super) variables: Variables,
    /// Bytes that expansion may still produce.
    pub(super) budget: usize,
    pub(super) depth: usize,
    pub(super) overridden: BTreeSet<String>,
    pub(super) exported: BTreeSet<String>,
    pub(super) rules: Rc<Rules>,
    pub(super) made: BTreeSet<String>,
    /// The conditionals that are open.
    pub(super) branches: Vec<Branch>,
    pub(super) includes: usize,
    /// The lines of recipes, as written, that have come to nothing grave for some target.
    pub(super) idle_lines: BTreeSet<String>,
    /// Whether make has certainly come to an `$(error)`, and so runs nothing more.
    pub(super) is_refused: bool,
    /// Whether this is `make -n`, which still runs the lines that start with `+` or name `$(MAKE)`.
    pub(super) rehearses: bool,
    /// What the lines of a recipe begin with.
    recipe_prefix: char,
}

/// Included files that are read.
pub(super) const INCLUDES: usize = 256;
/// Holds the names of the variables from make's command line, which a make that it starts can't change either.
pub(super) const HANDED_DOWN: &str = "MAKEOVERRIDES";

impl<'o, 'a> Makefile<'o, 'a> {
    pub fn new(make: &Make, mut outside: Outside<'o, 'a>) -> Self {
        let (directory, goals) = (outside.absolute("."), make.goals.join(" "));
        let built_in = [
            ("RM", "rm -f"),
            ("MAKE", if make.rehearses { "make -n" } else { "make" }),
            ("CC", "cc"),
            ("CXX", "c++"),
            ("AR", "ar"),
            ("CPP", "cc -E"),
            ("COMPILE.c", "cc -c"),
            ("COMPILE.cc", "c++ -c"),
            ("COMPILE.cpp", "c++ -c"),
            ("COMPILE.S", "cc -c"),
            ("LINK.c", "cc"),
            ("LINK.cc", "c++"),
            ("LINK.cpp", "c++"),
            ("LINK.o", "cc"),
            ("SHELL", "/bin/sh"),
            ("DESTDIR", ""),
            ("CURDIR", &directory),
            ("MAKECMDGOALS", &goals),
            ("MAKEFILE_LIST", ""),
        ];
        let mut variables = Variables::default();
        built_in.into_iter().for_each(|(name, value)| drop(variables.set(name, value)));
        let handed_down = Some(outside.variable(HANDED_DOWN)).filter(|names| text::is_known(names)).unwrap_or_default();
        let mut overridden: BTreeSet<String> = handed_down.split_whitespace().map(str::to_owned).collect();
        overridden.iter().for_each(|name| drop(variables.set(name, &outside.variable(name))));
        for (name, value) in &make.overrides {
            variables.put(name, Some(Variable::recursive(value)));
            overridden.insert(name.clone());
        }
        variables.set(HANDED_DOWN, &Vec::from_iter(overridden.iter().cloned()).join(" "));
        Self {
            outside,
            variables,
            budget: limits::VALUE_BYTES,
            depth: 0,
            exported: overridden.iter().cloned().chain([HANDED_DOWN.to_owned()]).collect(),
            overridden,
            rules: Rc::default(),
            made: BTreeSet::new(),
            branches: Vec::new(),
            includes: 0,
            idle_lines: BTreeSet::new(),
            is_refused: false,
            rehearses: make.rehearses,
            recipe_prefix: '\t',
        }
    }

    /// Whether there was such a file.
    pub fn read_file(&mut self, name: &str, existence: Existence) -> bool {
        if self.includes > INCLUDES {
            return false;
        }
        let Some(text) = self.outside.read(name, existence) else { return false };
        self.includes += 1;
        let list = self.variable("MAKEFILE_LIST");
        self.variables.set("MAKEFILE_LIST", format!("{list} {name}").trim_start());
        let before = self.budget;
        self.read(&text);
        self.outside.spend(before - self.budget);
        true
    }

    pub(super) fn read(&mut self, text: &str) {
        let joined = text.replace("\\\n", " ");
        let (mut lines, mut is_in_rule, outer) = (joined.lines(), false, self.branches.len());
        while let Some(raw) = lines.next() {
            if let Some(command) = raw.strip_prefix(self.recipe_prefix).filter(|_| is_in_rule) {
                // An `$(error)` that may not be part of the recipe mustn't end it.
                if self.is_active() && (self.is_certainly_active() || !command.contains("$(error")) {
                    Rc::make_mut(&mut self.rules).extend_latest(command);
                }
                continue;
            }
            let line = without_comment(raw);
            let (word, rest) = first_word(line.trim());
            match word {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    let branch = if self.is_active() { self.branch(word, rest) } else { Branch::Past };
                    self.branches.push(branch);
                }
                "else" | "endif" if self.branches.len() == outer => {}
                "else" => {
                    let (kind, operands) = first_word(rest);
                    let next = match self.branches.pop() {
                        Some(Branch::NotYet) => self.branch(kind, operands),
                        Some(Branch::Unknown) => Branch::Unknown,
                        _ => Branch::Past,
                    };
                    self.branches.push(next);
                }
                "endif" => drop(self.branches.pop()),
                _ if word == "define" || first_word(rest).0 == "define" => {
                    let body: Vec<&str> =
                        lines.by_ref().take_while(|line| first_word(line.trim()).0 != "endef").collect();
                    let name = rest.trim_start_matches("define ").trim_end_matches([' ', '=', ':', '?', '+']);
                    if self.is_active() {
                        self.store(name, Variable::recursive(&body.join("\n")));
                    }
                }
                _ if !self.is_active() => {}
                "include" => self.include(rest, Existence::Required),
                "-include" | "sinclude" => self.include(rest, Existence::Optional),
                _ if self.statement(line.trim()) => is_in_rule = false,
                _ => is_in_rule = self.rule(line.trim()).is_some(),
            }
        }
        self.branches.truncate(outer);
    }

    fn include(&mut self, names: &str, existence: Existence) {
        // A compiler's dependency files, of which there is one for each source, hold no commands.
        let names = self.expand(names);
        for name in self.defined_part(&names).split_whitespace().filter(|name| !name.ends_with(".d")) {
            let files = if name.contains(['*', '?', '[']) { self.outside.wildcard(name) } else { name.to_owned() };
            for file in files.split_whitespace() {
                self.read_file(file, existence);
            }
        }
    }

    /// Carries out `line` if it is about variables, and says whether it was.
    pub(super) fn statement(&mut self, line: &str) -> bool {
        let (word, rest) = first_word(line);
        match word {
            _ if rest.starts_with(['=', ':', '?', '+']) => return self.assign(line).is_some(),
            "export" => {
                let names = self.assign(rest).unwrap_or_else(|| self.expand(rest));
                self.exported.extend(names.split_whitespace().map(str::to_owned));
            }
            "override" => {
                self.overridden.remove(rest.split([' ', '\t', '=', ':', '?', '+']).next().unwrap_or(""));
                self.statement(rest);
            }
            "unexport" | "vpath" => {}
            _ => return self.assign(line).is_some(),
        }
        true
    }

    /// Carries out `line` if it is an assignment, and gives the variable's name.
    fn assign(&mut self, line: &str) -> Option<String> {
        let (sign, _) = outside_brackets(line).find(|(_, byte)| *byte == b'=')?;
        let (left, value) = (&line[..sign], line[sign + 1..].trim());
        let name = left.trim_end_matches([':', '?', '+', '!']);
        let operator = &left[name.len()..];
        if outside_brackets(name.trim()).any(|(_, byte)| b": \t".contains(&byte)) {
            return None;
        }
        let name = self.expand(name.trim());
        let (name, old) = (self.defined_part(&name), self.variables.get(&name).cloned());
        let simple =
            |makefile: &mut Self, text: &str| Variable::simple(makefile.expansions(text).iter().map(String::as_str));
        match (operator, old) {
            _ if self.overridden.contains(&name) => {}
            // What was added under a condition that isn't known stays, since a longer list only has more to judge.
            ("+", Some(old)) => {
                let more = if old.is_simple { simple(self, value) } else { Variable::recursive(value) };
                self.budget = self.budget.saturating_sub(old.values.iter().map(|value| value.len() / 64).sum());
                self.variables.put(&name, Some(old.followed_by(&more)));
            }
            ("?", Some(old)) if !self.is_certainly_active() || old.values.len() > 1 => {
                self.variables.put(&name, Some(old.or(Some(&Variable::recursive(value)))));
            }
            ("?", Some(_)) => {}
            ("?", None) if let Some(set) = self.outside.set_by_line(&name) => drop(self.variables.set(&name, &set)),
            ("" | "+" | "?", _) => self.store(&name, Variable::recursive(value)),
            _ => {
                let variable =
                    if operator == "!" { simple(self, &format!("$(shell {value})")) } else { simple(self, value) };
                self.store(&name, variable);
            }
        }
        Some(name)
    }

    fn store(&mut self, name: &str, variable: Variable) {
        let before = self.variables.get(name).filter(|_| !self.is_certainly_active());
        self.variables.put(name, Some(variable.or(before)));
        if name == ".RECIPEPREFIX" {
            self.recipe_prefix = self.variable(name).chars().next().unwrap_or('\t');
        }
    }

    /// Records a rule's first line, if `line` is one.
    fn rule(&mut self, line: &str) -> Option<()> {
        let position = |wanted: u8| outside_brackets(line).find(|(_, byte)| *byte == wanted).map(|(at, _)| at);
        let end = position(b';').unwrap_or(line.len());
        if let (Some(colon), Some(_)) = (position(b':'), position(b'=').filter(|sign| *sign < end)) {
            let (targets, assignment) = (self.expand(&line[..colon]), line[colon..].trim_start_matches(':').trim());
            Rc::make_mut(&mut self.rules)
                .add(targets.split_whitespace(), Rule { assignment: Some(assignment.into()), ..Rule::default() });
            return Some(());
        }
        let head = self.expand(&line[..end]);
        let head = self.defined_part(&head);
        let (targets, rest) = head.split_once(':')?;
        let rule = Rule {
            prerequisites: rest.trim_start_matches(':').split_whitespace().map(str::to_owned).collect(),
            recipe: line.get(end + 1..).map(str::to_owned).into_iter().collect(),
            assignment: None,
        };
        Rc::make_mut(&mut self.rules).add(targets.split_whitespace(), rule);
        Some(())
    }
}

pub(super) fn first_word(line: &str) -> (&str, &str) {
    line.split_once([' ', '\t']).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}

/// A `#` begins a comment, unless it is escaped or in a reference.
fn without_comment(line: &str) -> std::borrow::Cow<'_, str> {
    if !line.contains('#') {
        return line.into();
    }
    let start = outside_brackets(line).find(|(at, byte)| *byte == b'#' && !line[..*at].ends_with('\\'));
    line[..start.map_or(line.len(), |(at, _)| at)].replace("\\#", "#").into()
}
