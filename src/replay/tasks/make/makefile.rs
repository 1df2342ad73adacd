//! Reading a makefile, and working out its recipes.

use std::collections::{BTreeMap, BTreeSet};

use super::Make;
use super::rules::{Rule, Rules};
use crate::limits::{self, Limit};
use crate::replay::programs::listed;
use crate::value::text;

/// What a makefile needs from beyond its text.
pub trait Outside {
    /// What a shell command prints.
    fn shell(&mut self, command: &str) -> String;
    fn read(&mut self, path: &str) -> Option<String>;
    /// A variable of the environment, or a hole if nothing sets it.
    fn variable(&mut self, name: &str) -> String;
    /// A hole for a function that isn't modelled.
    fn unknown(&mut self, function: &str) -> String;
    /// `text` as it is when no unassigned variable is set.
    fn without_unassigned(&self, text: &str) -> String;
}

pub struct Makefile<'a> {
    pub(super) outside: &'a mut dyn Outside,
    /// Unexpanded; `:=` stores its result with every `$` doubled.
    pub(super) variables: BTreeMap<String, String>,
    /// Bytes that expansion may still produce.
    pub(super) budget: usize,
    pub(super) depth: usize,
    overridden: BTreeSet<String>,
    exported: BTreeSet<String>,
    rules: Rules,
    includes: usize,
    /// Whether reading it certainly ends in `$(error)`.
    is_refused: bool,
}

/// The commands that `make` would run, and the variables that it exports to them.
#[derive(Default)]
pub struct Recipes {
    /// Each with its target.
    pub commands: Vec<(String, String)>,
    pub environment: Vec<(String, String)>,
    /// The limit that kept part of the makefile from being read.
    pub exceeded: Option<Limit>,
}

/// Where reading stands in a conditional.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No condition has held so far.
    NotYet,
    /// An earlier branch was taken.
    Past,
    /// A condition isn't known, so this branch and the later ones are all read.
    Unknown,
}

/// Included files that are read.
const INCLUDES: usize = 256;

impl<'a> Makefile<'a> {
    pub fn recipes(text: &str, make: &Make, directory: &str, outside: &'a mut dyn Outside) -> Recipes {
        let built_in = [
            ("RM", "rm -f"),
            ("MAKE", "make"),
            ("CC", "cc"),
            ("DESTDIR", ""),
            ("CURDIR", directory),
            ("MAKEFILE_LIST", "Makefile"),
        ];
        let built_in = built_in.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let overridden: BTreeSet<String> = make.overrides.iter().map(|(name, _)| name.clone()).collect();
        let mut makefile = Self {
            outside,
            variables: built_in.into_iter().chain(make.overrides.iter().cloned()).collect(),
            budget: limits::VALUE_BYTES,
            depth: 0,
            exported: overridden.clone(),
            overridden,
            rules: Rules::default(),
            includes: 0,
            is_refused: false,
        };
        makefile.read(text);
        let default = makefile.variables.get(".DEFAULT_GOAL").or(makefile.rules.first_goal.as_ref()).cloned();
        let goals = if make.goals.is_empty() { default.into_iter().collect() } else { make.goals.clone() };
        let mut recipes = Recipes::default();
        let targets = makefile.rules.order(if makefile.is_refused { Vec::new() } else { goals });
        // A target's own variables hold for its prerequisites too, and are taken to hold for the whole run.
        for assignment in makefile.rules.assignments(&targets) {
            makefile.assign(&assignment);
        }
        for target in targets {
            let commands = makefile.commands(&target);
            recipes.commands.extend(commands.into_iter().map(|command| (target.clone(), command)));
        }
        for name in makefile.exported.clone() {
            recipes.environment.push((name.clone(), makefile.variable(&name)));
        }
        recipes.exceeded = match makefile.budget {
            0 => Some(Limit::Expansion),
            _ => (makefile.includes > INCLUDES).then_some(Limit::Count(INCLUDES, "included makefiles")),
        };
        recipes
    }

    fn read(&mut self, text: &str) {
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut lines = joined.lines();
        let (mut is_in_rule, mut branches) = (false, Vec::new());
        while let Some(raw) = lines.next() {
            let active = branches.iter().all(|branch| matches!(branch, Branch::Taken | Branch::Unknown));
            if let Some(command) = raw.strip_prefix('\t').filter(|_| is_in_rule) {
                if active {
                    self.rules.extend_latest(command);
                }
                continue;
            }
            let line = raw.split('#').next().unwrap_or("").trim();
            let (word, rest) = line.split_once([' ', '\t']).map_or((line, ""), |(word, rest)| (word, rest.trim()));
            match word {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => branches.push(self.branch(line)),
                "else" => match branches.last_mut() {
                    Some(branch @ Branch::Taken) => *branch = Branch::Past,
                    Some(branch @ Branch::NotYet) => *branch = self.branch(rest),
                    _ => {}
                },
                "endif" => drop(branches.pop()),
                "define" => {
                    let body: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    if active {
                        self.variables.insert(rest.trim_end_matches([' ', '=', ':']).to_owned(), body.join("\n"));
                    }
                }
                _ if !active => {}
                "$(error" if !branches.contains(&Branch::Unknown) => self.is_refused = true,
                "include" | "-include" | "sinclude" => self.include(rest),
                "export" | "override" => self.export(rest),
                _ if self.assign(line).is_some() => is_in_rule = false,
                _ => is_in_rule = self.rule(line).is_some(),
            }
        }
    }

    /// The branch that starts with `condition`, which a plain `else` lacks.
    fn branch(&mut self, condition: &str) -> Branch {
        let Some((kind, operands)) = condition.split_once([' ', '\t']) else { return Branch::Taken };
        match self.condition(kind, operands.trim()) {
            Some(true) => Branch::Taken,
            Some(false) => Branch::NotYet,
            None => Branch::Unknown,
        }
    }

    fn condition(&mut self, kind: &str, operands: &str) -> Option<bool> {
        let mut side = |text: &str| {
            let expanded = self.expand(text.trim());
            Some(self.outside.without_unassigned(&expanded)).filter(|side| text::is_known(side))
        };
        if listed(&["ifdef", "ifndef"], kind) {
            return Some(side(&format!("$({operands})"))?.is_empty() == (kind == "ifndef"));
        }
        let sides = super::expand::split_arguments(operands.strip_prefix('(')?.strip_suffix(')')?, 2);
        Some((side(sides.first()?)? == side(sides.get(1)?)?) == (kind == "ifeq"))
    }

    fn include(&mut self, names: &str) {
        // A compiler's dependency files, of which there is one for each source, hold no commands.
        let mut files = Vec::new();
        for name in self.expand(names).split_whitespace().filter(|name| !name.ends_with(".d")) {
            files.push(if name.contains(['*', '?', '[']) {
                self.outside.shell(&format!("ls -d {name}"))
            } else {
                name.to_owned()
            });
        }
        for name in files.iter().flat_map(|files| files.lines()) {
            if let Some(text) = (self.includes <= INCLUDES).then(|| self.outside.read(name)).flatten() {
                self.includes += 1;
                self.read(&text);
            }
        }
    }

    fn export(&mut self, rest: &str) {
        let names = self.assign(rest).unwrap_or_else(|| rest.to_owned());
        self.exported.extend(names.split_whitespace().map(str::to_owned));
    }

    /// Carries out `line` if it is an assignment, and gives the variable's name.
    fn assign(&mut self, line: &str) -> Option<String> {
        let (left, value) = line.split_once('=')?;
        let name = left.trim_end_matches([':', '?', '+', '!']);
        let (operator, name, value) = (&left[name.len()..], name.trim(), value.trim());
        if name.contains([':', ' ']) {
            return None;
        }
        let stored = match operator {
            _ if self.overridden.contains(name) => return Some(name.to_owned()),
            "?" if self.variables.contains_key(name) => return Some(name.to_owned()),
            "?" => {
                Some(self.outside.variable(name)).filter(|set| text::is_known(set)).unwrap_or_else(|| value.to_owned())
            }
            "+" if let Some(old) = self.variables.remove(name) => old + " " + value,
            "!" => format!("$(shell {value})"),
            "" | "+" => value.to_owned(),
            _ => self.expand(value).replace('$', "$$"),
        };
        self.variables.insert(name.to_owned(), stored);
        Some(name.to_owned())
    }

    /// Records a rule's first line, if `line` is one.
    fn rule(&mut self, line: &str) -> Option<()> {
        let (head, command) = line.split_once(';').map_or((line, None), |(head, command)| (head, Some(command)));
        let assigns = super::expand::outside_brackets(head).any(|(_, c)| c == '=');
        let head = self.expand(head);
        let (targets, rest) = head.split_once(':')?;
        let rest = rest.trim_start_matches(':').trim();
        let rule = match assigns {
            true => Rule { assignment: Some(rest.to_owned()), ..Rule::default() },
            false => Rule {
                prerequisites: rest.split_whitespace().map(str::to_owned).collect(),
                recipe: command.map(str::to_owned).into_iter().collect(),
                assignment: None,
            },
        };
        self.rules.add(targets.split_whitespace(), rule);
        Some(())
    }

    fn commands(&mut self, target: &str) -> Vec<String> {
        let (rules, stem) = self.rules.of(target);
        let recipe: Vec<String> = rules.iter().flat_map(|rule| &rule.recipe).cloned().collect();
        if recipe.is_empty() || self.budget == 0 {
            return Vec::new();
        }
        let prerequisites: Vec<&str> = rules.iter().flat_map(|rule| &rule.prerequisites).map(String::as_str).collect();
        let all = prerequisites.join(" ");
        self.budget = self.budget.saturating_sub(all.len());
        let automatic = [("@", target), ("<", prerequisites.first().copied().unwrap_or("")), ("^", &all), ("*", stem)];
        self.variables.extend(automatic.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let expanded: Vec<String> = recipe.iter().map(|line| self.expand(line)).collect();
        let lines = expanded.iter().flat_map(|line| line.lines());
        let commands: Vec<String> =
            lines.map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()).collect();
        if self.rules.of(".ONESHELL").0.is_empty() { commands } else { vec![commands.join("\n")] }
    }
}
