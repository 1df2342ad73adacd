//! A makefile's variables and rules.

use std::collections::{BTreeMap, BTreeSet};

use super::Make;
use crate::limits;
use crate::programs::listed;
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

#[derive(Clone, Default)]
struct Rule {
    prerequisites: Vec<String>,
    recipe: Vec<String>,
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
    rules: BTreeMap<String, Rule>,
    first_goal: Option<String>,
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
}

/// Whether a branch of a conditional is read; nothing if its condition is unknown, so that both are.
type Branch = Option<bool>;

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
            rules: BTreeMap::new(),
            first_goal: None,
            includes: 0,
            is_refused: false,
        };
        makefile.read(text);
        let default = makefile.variables.get(".DEFAULT_GOAL").or(makefile.first_goal.as_ref()).cloned();
        let goals = if make.goals.is_empty() { default.into_iter().collect() } else { make.goals.clone() };
        let mut recipes = Recipes::default();
        for target in makefile.order(if makefile.is_refused { Vec::new() } else { goals }) {
            let commands = makefile.commands(&target);
            recipes.commands.extend(commands.into_iter().map(|command| (target.clone(), command)));
        }
        for name in makefile.exported.clone() {
            recipes.environment.push((name.clone(), makefile.variable(&name)));
        }
        recipes
    }

    fn read(&mut self, text: &str) {
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut lines = joined.lines();
        let (mut targets, mut branches): (Vec<String>, Vec<Branch>) = (Vec::new(), Vec::new());
        while let Some(raw) = lines.next() {
            let active = !branches.contains(&Some(false));
            if let Some(command) = raw.strip_prefix('\t').filter(|_| !targets.is_empty()) {
                for target in targets.iter().filter(|_| active) {
                    self.rules.entry(target.clone()).or_default().recipe.push(command.to_owned());
                }
                continue;
            }
            let line = raw.split('#').next().unwrap_or("").trim();
            let (word, rest) = line.split_once([' ', '\t']).map_or((line, ""), |(word, rest)| (word, rest.trim()));
            match word {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => branches.push(self.condition(word, rest)),
                "else" => {
                    let taken = branches.pop().flatten();
                    branches.push(if rest.is_empty() || taken == Some(true) {
                        taken.map(|taken| !taken)
                    } else {
                        None
                    });
                }
                "endif" => drop(branches.pop()),
                "define" => {
                    let body: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.variables.insert(rest.trim_end_matches([' ', '=', ':']).to_owned(), body.join("\n"));
                }
                _ if !active => {}
                "$(error" if !branches.contains(&None) => self.is_refused = true,
                "include" | "-include" | "sinclude" => self.include(rest),
                "export" | "override" => self.export(rest),
                _ if self.assign(line).is_some() => targets.clear(),
                _ => targets = self.rule(line),
            }
        }
    }

    fn condition(&mut self, kind: &str, operands: &str) -> Branch {
        let mut side = |text: &str| {
            let expanded = self.expand(text.trim());
            Some(self.outside.without_unassigned(&expanded)).filter(|side| text::is_known(side))
        };
        if listed("ifdef ifndef", kind) {
            return Some(side(&format!("$({operands})"))?.is_empty() == (kind == "ifndef"));
        }
        let sides = super::expand::split_arguments(operands.strip_prefix('(')?.strip_suffix(')')?, 2);
        Some((side(sides.first()?)? == side(sides.get(1)?)?) == (kind == "ifeq"))
    }

    fn include(&mut self, names: &str) {
        for name in self.expand(names).split_whitespace() {
            self.includes += 1;
            if let Some(text) = (self.includes <= limits::NESTING).then(|| self.outside.read(name)).flatten() {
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
        let old = self.variables.get(name).cloned();
        let stored = match operator {
            _ if self.overridden.contains(name) => old?,
            "?" => old
                .or_else(|| Some(self.outside.variable(name)).filter(|set| text::is_known(set)))
                .unwrap_or_else(|| value.to_owned()),
            "+" => old.map_or_else(|| value.to_owned(), |old| format!("{old} {value}")),
            "!" => format!("$(shell {value})"),
            "" => value.to_owned(),
            _ => self.expand(value).replace('$', "$$"),
        };
        self.budget = self.budget.saturating_sub(stored.len());
        if self.budget > 0 {
            self.variables.insert(name.to_owned(), stored);
        }
        Some(name.to_owned())
    }

    /// Records a rule's first line, and gives its targets.
    fn rule(&mut self, line: &str) -> Vec<String> {
        let (head, command) = line.split_once(';').map_or((line, None), |(head, command)| (head, Some(command)));
        let head = self.expand(head);
        let Some((targets, prerequisites)) = head.split_once(':') else { return Vec::new() };
        // A variable for one target is taken to hold for all.
        self.assign(prerequisites.trim());
        let targets: Vec<String> = targets.split_whitespace().take(limits::WAYS).map(str::to_owned).collect();
        for target in &targets {
            let rule = self.rules.entry(target.clone()).or_default();
            rule.prerequisites.extend(prerequisites.trim_start_matches(':').split_whitespace().map(str::to_owned));
            rule.recipe.extend(command.map(str::to_owned));
            if self.first_goal.is_none() && !target.starts_with('.') && !target.contains('%') {
                self.first_goal = Some(target.clone());
            }
        }
        targets
    }

    /// The goals and their prerequisites, each once, prerequisites first. All are taken to be out of date.
    fn order(&self, goals: Vec<String>) -> Vec<String> {
        let mut pending: Vec<(String, bool)> = goals.into_iter().rev().map(|goal| (goal, false)).collect();
        let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
        while let Some((target, ready)) = pending.pop() {
            if ready {
                order.push(target);
            } else if let Some((rule, _)) = self.rule_for(&target).filter(|_| seen.insert(target.clone())) {
                pending.push((target, true));
                pending.extend(rule.prerequisites.iter().rev().map(|name| (name.clone(), false)));
            }
        }
        order
    }

    /// The rule for `target`, with the stem if it is a pattern rule that begins with a literal, as `clean-%` does.
    fn rule_for(&self, target: &str) -> Option<(&Rule, String)> {
        self.rules.get(target).map(|rule| (rule, String::new())).or_else(|| {
            self.rules.iter().take(limits::SPELLED_OUT).find_map(|(pattern, rule)| {
                let stem = target.strip_prefix(pattern.strip_suffix('%').filter(|prefix| !prefix.is_empty())?)?;
                Some((rule, stem.to_owned()))
            })
        })
    }

    fn commands(&mut self, target: &str) -> Vec<String> {
        let Some((rule, stem)) = self.rule_for(target).map(|(rule, stem)| (rule.clone(), stem)) else {
            return Vec::new();
        };
        let first = rule.prerequisites.first().cloned().unwrap_or_default();
        let automatic = [("@", target.to_owned()), ("<", first), ("^", rule.prerequisites.join(" ")), ("*", stem)];
        self.variables.extend(automatic.map(|(name, value)| (name.to_owned(), value)));
        let expanded: Vec<String> = rule.recipe.iter().map(|line| self.expand(line)).collect();
        let lines = expanded.iter().flat_map(|line| line.lines());
        let commands: Vec<String> =
            lines.map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()).collect();
        if self.rules.contains_key(".ONESHELL") { vec![commands.join("\n")] } else { commands }
    }
}
