//! A makefile's rules, and the order in which their targets are made.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub(super) struct Rule {
    pub prerequisites: Vec<String>,
    pub recipe: Vec<String>,
    /// The `NAME = value` of a line that sets a variable for its targets.
    pub assignment: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    all: Vec<Rule>,
    /// Each target's positions in `all`. A rule with many targets is stored once.
    by_target: BTreeMap<String, Vec<usize>>,
    /// What stands before and after the `%` of each pattern.
    patterns: BTreeSet<(String, String)>,
    pub first_goal: Option<String>,
}

/// Each is tried for every target that has no rule of its own.
const PATTERNS: usize = 256;

enum Visit<'r> {
    Enter(&'r str),
    Make(&'r str),
}

impl Rules {
    pub fn add<'t>(&mut self, targets: impl Iterator<Item = &'t str>, rule: Rule) {
        for target in targets {
            self.by_target.entry(target.to_owned()).or_default().push(self.all.len());
            let pattern = target.split_once('%').filter(|_| target != "%" && self.patterns.len() < PATTERNS);
            self.patterns.extend(pattern.map(|(prefix, suffix)| (prefix.to_owned(), suffix.to_owned())));
            if self.first_goal.is_none()
                && rule.assignment.is_none()
                && !target.starts_with('.')
                && !target.contains('%')
            {
                self.first_goal = Some(target.to_owned());
            }
        }
        self.all.push(rule);
    }

    pub fn extend_latest(&mut self, command: &str) {
        if let Some(rule) = self.all.last_mut() {
            rule.recipe.push(command.to_owned());
        }
    }

    /// Of the patterns that fit, make takes the one with the shortest stem.
    fn positions<'t>(&self, target: &'t str) -> (&[usize], &'t str) {
        let by_pattern = || {
            let fitting = self.patterns.iter().filter_map(|(prefix, suffix)| {
                Some((prefix, suffix, target.strip_prefix(prefix)?.strip_suffix(suffix)?))
            });
            let (prefix, suffix, stem) =
                fitting.filter(|(.., stem)| !stem.is_empty()).min_by_key(|(.., stem)| stem.len())?;
            Some((self.by_target.get(&format!("{prefix}%{suffix}"))?.as_slice(), stem))
        };
        self.by_target.get(target).map(|positions| (positions.as_slice(), "")).or_else(by_pattern).unwrap_or_default()
    }

    /// The rules for `target`, with the stem if they are a pattern's.
    pub fn of<'t>(&self, target: &'t str) -> (Vec<&Rule>, &'t str) {
        let (positions, stem) = self.positions(target);
        (positions.iter().map(|position| &self.all[*position]).collect(), stem)
    }

    pub fn assignments(&self, targets: &[String]) -> Vec<String> {
        let mut positions: BTreeSet<usize> =
            targets.iter().flat_map(|target| self.positions(target).0).copied().collect();
        for (pattern, of_pattern) in &self.by_target {
            if let Some((prefix, suffix)) = pattern.split_once('%')
                && of_pattern.iter().any(|position| self.all[*position].assignment.is_some())
                && targets.iter().any(|target| target.starts_with(prefix) && target.ends_with(suffix))
            {
                positions.extend(of_pattern);
            }
        }
        positions.into_iter().filter_map(|position| self.all[position].assignment.clone()).collect()
    }

    /// The goals and their prerequisites, each once, prerequisites first. All are taken to be out of date.
    pub fn order(&self, goals: Vec<String>) -> Vec<String> {
        let mut pending: Vec<Visit<'_>> = goals.iter().rev().map(|goal| Visit::Enter(goal)).collect();
        let (mut seen_targets, mut seen_rules, mut order) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Make(target) => order.push(target.to_owned()),
                Visit::Enter(target) if seen_targets.insert(target) => {
                    let (positions, stem) = self.positions(target);
                    // A pattern with an ending, such as `%.o`, is how a build compiles its thousands of files.
                    if !target.ends_with(stem) && !goals.iter().take(PATTERNS).any(|goal| goal == target) {
                        continue;
                    }
                    pending.extend((!positions.is_empty()).then_some(Visit::Make(target)));
                    for position in positions.iter().rev().filter(|position| seen_rules.insert(**position)) {
                        pending.extend(self.all[*position].prerequisites.iter().rev().map(|name| Visit::Enter(name)));
                    }
                    pending.extend(self.named_by_stem(positions, stem).map(Visit::Enter));
                }
                Visit::Enter(_) => {}
            }
        }
        order
    }

    /// The prerequisites of a pattern that have a rule of their own, once the stem is put in.
    fn named_by_stem<'r>(&'r self, positions: &'r [usize], stem: &'r str) -> impl Iterator<Item = &'r str> {
        let written = positions.iter().flat_map(|position| &self.all[*position].prerequisites);
        let patterns = written.take(if stem.is_empty() { 0 } else { PATTERNS }).filter(|name| name.contains('%'));
        patterns.filter_map(move |name| Some(self.by_target.get_key_value(&name.replacen('%', stem, 1))?.0.as_str()))
    }
}
