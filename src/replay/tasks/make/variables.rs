//! A makefile's variables. Where a condition isn't known, one may have several values.

use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::OrdMap;

/// Past this many, the oldest values are forgotten.
const ALTERNATIVES: usize = 4;

#[derive(Clone)]
pub(super) struct Variable {
    /// Unexpanded, the latest first. `:=` stores its result with every `$` doubled.
    pub values: Vec<Rc<str>>,
    /// Whether it was made by `:=`, so that what is added to it is expanded at once too.
    pub is_simple: bool,
}

#[derive(Clone, Default)]
pub(super) struct Variables {
    /// Each make that goes on from a reading has a copy.
    all: OrdMap<Rc<str>, Variable>,
    /// Which of their values the variables give at present. One that has fewer gives its last.
    pub choice: usize,
    /// The most values among the variables that have been read.
    pub choices: usize,
    /// Those that have been read, and that neither the makefile nor the environment has.
    pub undefined: BTreeSet<String>,
}

impl Variable {
    pub fn recursive(value: &str) -> Self {
        Self { values: vec![value.into()], is_simple: false }
    }

    pub fn simple<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        Self { values: texts.into_iter().map(|text| text.replace('$', "$$").into()).collect(), is_simple: true }
    }

    /// This, or what it was `before`.
    pub fn or(mut self, before: Option<&Self>) -> Self {
        for value in before.into_iter().flat_map(|before| &before.values) {
            self.values.extend((!self.values.contains(value)).then(|| Rc::clone(value)));
        }
        self.values.truncate(ALTERNATIVES);
        self
    }

    pub fn followed_by(&self, more: &Self) -> Self {
        let pairs = (0..self.values.len().max(more.values.len())).map(|at| [self, more].map(|part| part.value(at)));
        Self { values: pairs.map(|[first, second]| format!("{first} {second}").trim_start().into()).collect(), ..*self }
    }

    fn value(&self, choice: usize) -> Rc<str> {
        self.values.get(choice).or(self.values.last()).cloned().unwrap_or_default()
    }
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.all.get(name)
    }

    pub fn value(&mut self, name: &str) -> Option<Rc<str>> {
        let choice = self.choose(self.all.get(name)?.values.len());
        Some(self.all.get(name)?.value(choice))
    }

    /// Which of `count` alternatives is meant at present.
    pub fn choose(&mut self, count: usize) -> usize {
        self.choices = self.choices.max(count);
        self.choice.min(count - 1)
    }

    /// Gives what it was.
    pub fn put(&mut self, name: &str, variable: Option<Variable>) -> Option<Variable> {
        match variable {
            Some(variable) => self.all.insert(name.into(), variable),
            None => self.all.remove(name),
        }
    }

    /// Gives what it was.
    pub fn set(&mut self, name: &str, text: &str) -> Option<Variable> {
        self.put(name, Some(Variable::simple([text])))
    }
}
