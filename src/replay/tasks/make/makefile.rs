//! Reading a makefile, and working out its recipes.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Make;
use super::expand::{outside_brackets, split_arguments};
use super::outside::{Existence, Outside};
use super::rules::{Rule, Rules};
use super::variables::{Variable, Variables};
use crate::limits::{self, Limit};
use crate::replay::machine::Succeeds;
use crate::system::AbsPath;
use crate::value::text;

pub struct Makefile<'o, 'a> {
    pub(super) outside: Outside<'o, 'a>,
    pub(super) variables: Variables,
    /// Bytes that expansion may still produce.
    pub(super) budget: usize,
    pub(super) depth: usize,
    pub(super) overridden: BTreeSet<String>,
    exported: BTreeSet<String>,
    rules: Rc<Rules>,
    made: BTreeSet<String>,
    /// The conditionals that are open.
    branches: Vec<Branch>,
    includes: usize,
    /// The lines of recipes, as written, that have come to nothing grave for some target.
    idle_lines: BTreeSet<String>,
    /// Whether make has certainly come to an `$(error)`, and so runs nothing more.
    pub(super) is_refused: bool,
    rehearses: bool,
}

/// The commands that `make` would run, and the variables that it exports to them.
#[derive(Default)]
pub struct Recipes {
    /// Each with its target, if that is known.
    pub commands: Vec<(Option<String>, String)>,
    pub environment: Vec<(String, String)>,
    /// The limit that kept part of the makefile from being read.
    pub exceeded: Option<Limit>,
}

/// What a makefile has come to, for a later make that needn't read it again.
#[derive(Clone)]
pub struct Reading {
    pub files: Rc<[AbsPath]>,
    variables: Variables,
    exported: BTreeSet<String>,
    rules: Rc<Rules>,
    /// The targets whose recipes have been worked out.
    made: BTreeSet<String>,
}

/// Where reading stands in a conditional.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No condition has held so far.
    NotYet,
    /// An earlier branch was taken, or the whole conditional is in one that isn't.
    Past,
    /// A condition isn't known, so this branch and the later ones are all read.
    Unknown,
}

/// Included files that are read.
const INCLUDES: usize = 256;
/// Holds the names of the variables from make's command line, which a make that it starts can't change either.
const HANDED_DOWN: &str = "MAKEOVERRIDES";

impl<'o, 'a> Makefile<'o, 'a> {
    pub fn new(make: &Make, mut outside: Outside<'o, 'a>) -> Self {
        let (directory, goals) = (outside.absolute(".", Existence::Any), make.goals.join(" "));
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
        }
    }

    /// Whether there was such a file.
    pub fn read_file(&mut self, name: &str, existence: Existence) -> bool {
        let Some(text) = (self.includes <= INCLUDES).then(|| self.outside.read(name, existence)).flatten() else {
            return false;
        };
        self.includes += 1;
        let list = self.variable("MAKEFILE_LIST");
        self.variables.set("MAKEFILE_LIST", format!("{list} {name}").trim_start());
        let before = self.budget;
        self.read(&text);
        self.outside.spend(before - self.budget);
        true
    }

    /// Goes on from an earlier reading, with this make's own variables. What that has made isn't made again.
    pub fn resume(&mut self, earlier: Reading) {
        let own = std::mem::replace(&mut self.variables, earlier.variables);
        for name in self.overridden.iter().map(String::as_str).chain([HANDED_DOWN, "MAKECMDGOALS"]) {
            self.variables.put(name, own.get(name).cloned());
        }
        self.exported.extend(earlier.exported);
        (self.rules, self.made) = (earlier.rules, earlier.made);
        self.outside.take_as_read(&earlier.files);
    }

    pub fn recipes(mut self, goals: &[String]) -> (Recipes, Reading) {
        let variables = self.variables.clone();
        let default = self.variables.get(".DEFAULT_GOAL").is_some().then(|| self.variable(".DEFAULT_GOAL"));
        let default = default.or(self.rules.first_goal.clone());
        let goals = if goals.is_empty() { default.into_iter().collect() } else { goals.to_vec() };
        let mut recipes = Recipes::default();
        let mut targets = self.rules.order(if self.is_refused { Vec::new() } else { goals });
        targets.retain(|target| self.made.insert(target.clone()));
        recipes.commands.extend(self.outside.unread.drain(..).map(|text| (None, text)));
        // A target's own variables hold for its prerequisites too, and are taken to hold for the whole run.
        for assignment in self.rules.assignments(&targets) {
            self.statement(&assignment);
        }
        for target in targets {
            // make expands all of a recipe before it runs any of it.
            let commands = self.commands(&target);
            if self.is_refused {
                break;
            }
            recipes.commands.extend(commands.into_iter().map(|command| (Some(target.clone()), command)));
        }
        for name in if recipes.commands.is_empty() { BTreeSet::new() } else { self.exported.clone() } {
            let value = self.variable(&name);
            recipes.environment.push((name, self.as_run(&value)));
        }
        recipes.exceeded = match self.budget {
            0 => Some(Limit::Expansion),
            _ => (self.includes > INCLUDES).then_some(Limit::Count(INCLUDES, "included makefiles")),
        };
        let Self { outside, exported, rules, made, .. } = self;
        (recipes, Reading { files: outside.files(), variables, exported, rules, made })
    }

    pub(super) fn read(&mut self, text: &str) {
        let joined = text.replace("\\\n", " ");
        let (mut lines, mut is_in_rule, outer) = (joined.lines(), false, self.branches.len());
        while let Some(raw) = lines.next() {
            if let Some(command) = raw.strip_prefix('\t').filter(|_| is_in_rule) {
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
                "-include" | "sinclude" => self.include(rest, Existence::Any),
                _ if self.statement(line.trim()) => is_in_rule = false,
                _ => is_in_rule = self.rule(line.trim()).is_some(),
            }
        }
        self.branches.truncate(outer);
    }

    pub(super) fn is_certainly_active(&self) -> bool {
        !self.branches.contains(&Branch::Unknown)
    }

    fn is_active(&self) -> bool {
        self.branches.iter().all(|branch| matches!(branch, Branch::Taken | Branch::Unknown))
    }

    /// The branch that starts with this condition. A plain `else` has none.
    fn branch(&mut self, kind: &str, operands: &str) -> Branch {
        let holds = match kind {
            "ifdef" | "ifndef" => self.is_defined(operands),
            "ifeq" | "ifneq" => self.are_equal(operands),
            _ => return Branch::Taken,
        };
        match holds {
            Succeeds::Maybe => Branch::Unknown,
            _ if holds == Succeeds::when(!kind.starts_with("ifn")) => Branch::Taken,
            _ => Branch::NotYet,
        }
    }

    fn is_defined(&mut self, name: &str) -> Succeeds {
        let name = self.expand(name);
        let values = match self.variables.get(&name) {
            Some(variable) => variable.values.clone(),
            None => vec![self.variable(&name).into()],
        };
        agreed(values.iter().map(|value| self.is_true(value)))
    }

    fn are_equal(&mut self, operands: &str) -> Succeeds {
        let sides = match operands.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')) {
            Some(inside) => split_arguments(inside, 2),
            None => operands.split(['"', '\'']).skip(1).step_by(2).collect(),
        };
        let [left, right] = sides[..] else { return Succeeds::Maybe };
        let (lefts, rights) = (self.expansions(left.trim()), self.expansions(right.trim()));
        let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| [left, right]));
        agreed(pairs.map(|sides| match sides.map(|side| self.defined_part(side).trim().to_owned()) {
            [left, right] if text::is_known(&left) && text::is_known(&right) => Succeeds::when(left == right),
            [empty, other] | [other, empty] if empty.is_empty() && self.is_true(&other) == Succeeds::Yes => {
                Succeeds::No
            }
            _ => Succeeds::Maybe,
        }))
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
    fn statement(&mut self, line: &str) -> bool {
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
            ("?", Some(old)) if self.branches.contains(&Branch::Unknown) || old.values.len() > 1 => {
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
        let before = self.variables.get(name).filter(|_| self.branches.contains(&Branch::Unknown));
        self.variables.put(name, Some(variable.or(before)));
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

    fn commands(&mut self, target: &str) -> Vec<String> {
        let (rules, stem) = self.rules.of(target);
        let always_runs = |line: &str| {
            line.trim_start_matches(['@', '-', ' ']).starts_with('+')
                || line.contains("$(MAKE)")
                || line.contains("${MAKE}")
        };
        let recipe = rules.iter().flat_map(|rule| &rule.recipe).filter(|line| !self.rehearses || always_runs(line));
        let recipe: Vec<String> = recipe.cloned().collect();
        if recipe.is_empty() || self.budget == 0 {
            return Vec::new();
        }
        let prerequisites: Vec<&str> = rules.iter().flat_map(|rule| &rule.prerequisites).map(String::as_str).collect();
        let all = prerequisites.join(" ");
        self.budget = self.budget.saturating_sub(all.len());
        for (name, value) in
            [("@", target), ("<", prerequisites.first().copied().unwrap_or("")), ("^", &all), ("*", stem)]
        {
            self.variables.set(name, value);
        }
        let mut expanded = Vec::new();
        for line in recipe {
            if self.idle_lines.contains(&line) && self.outside.sifts_out() {
                continue;
            }
            let before = self.budget;
            let commands = self.expansions(&line);
            self.outside.spend(before - self.budget);
            if commands.iter().all(|command| self.outside.is_idle(command)) {
                self.idle_lines.insert(line);
            }
            expanded.extend(commands);
        }
        let lines = expanded.iter().flat_map(|line| line.lines()).map(|line| self.as_run(line));
        let as_command = |line: String| {
            let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
            let may_fail = line[..line.len() - command.len()].contains('-');
            if may_fail && is_guard(command) { format!("({command}) || :") } else { command.to_owned() }
        };
        let commands: Vec<String> = lines.map(as_command).collect();
        if self.rules.of(".ONESHELL").0.is_empty() { commands } else { vec![commands.join("\n")] }
    }
}

/// Whether the command is there to stop make unless something holds, as `test -n "$(DIR)"` is.
pub fn is_guard(command: &str) -> bool {
    matches!(first_word(command.trim_start_matches("if ")).0, "test" | "[")
}

fn first_word(line: &str) -> (&str, &str) {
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

/// What holds for all the values that a condition may have.
fn agreed(answers: impl Iterator<Item = Succeeds>) -> Succeeds {
    answers.reduce(|all, one| if all == one { all } else { Succeeds::Maybe }).unwrap_or(Succeeds::Maybe)
}
