//! From a makefile that has been read to the commands for its goals.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::makefile::{HANDED_DOWN, INCLUDES, Makefile, first_word};
use super::rules::Rules;
use super::variables::Variables;
use crate::limits::Limit;
use crate::system::AbsPath;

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

impl Makefile<'_, '_> {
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
        if !recipes.commands.is_empty() {
            for name in self.exported.clone() {
                let value = self.variable(&name);
                recipes.environment.push((name, self.as_run(&value)));
            }
        }
        recipes.exceeded = match self.budget {
            0 => Some(Limit::Expansion),
            _ => (self.includes > INCLUDES).then_some(Limit::Count(INCLUDES, "included makefiles")),
        };
        let Self { outside, exported, rules, made, .. } = self;
        (recipes, Reading { files: outside.files(), variables, exported, rules, made })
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
