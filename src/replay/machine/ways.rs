//! Replaying one command once for each combination of the alternatives that it reads.
//!
//! The command's code calls [`Machine::choose`] wherever a value has several alternatives and carries on with one.
//! [`Machine::each_way`] runs it again with the next choices, like an odometer, until all have been seen.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::flow::{Branch, Flow, Outcome, Status};
use super::process::Ends;
use super::world::World;
use super::{Machine, Work};
use crate::limits;
use crate::value::{Span, Value};

/// In a script that is sifted. A path is still judged under each alternative that is merged.
const SIFTED_WAYS: usize = 3;

#[derive(Default)]
pub(super) struct Ways {
    /// Each choice of this run, and how many there were to choose from.
    choices: Vec<(usize, usize)>,
    next: usize,
    /// The world that each substitution last started in, and how it ended.
    pub substituted: FxHashMap<Span, (World, Ends)>,
}

/// An expansion error, such as `${NAME:?}` on an empty value, which ends the shell.
pub struct Abort;

pub type Expanded<T> = Result<T, Abort>;

impl Ways {
    fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((chosen, count)) = self.choices.pop() {
            if chosen + 1 < count {
                self.choices.push((chosen + 1, count));
                return true;
            }
        }
        false
    }
}

impl Machine<'_> {
    pub fn each_way<S: Branch>(&mut self, state: S, mut run: impl FnMut(&mut Self, S) -> Expanded<Flow<S>>) -> Flow<S> {
        let outer = std::mem::take(&mut self.ways);
        let mut flow = Flow::default();
        loop {
            self.budget.spend(1, Work::Command);
            match run(self, state.clone()) {
                Ok(way) => flow.absorb(way),
                Err(Abort) => flow.add(Outcome::Exit(Status::Failure), state.clone()),
            }
            if !self.ways.advance() || (self.budget.is_exhausted() && self.skip_unseen()) {
                self.ways = outer;
                return flow;
            }
        }
    }

    /// Which of `count` alternatives this way takes. `None` if there would be too many ways.
    pub fn choose(&mut self, count: usize) -> Option<usize> {
        self.choose_within(if self.is_in_sifted() { SIFTED_WAYS } else { limits::WAYS }, count)
    }

    fn choose_within(&mut self, most_ways: usize, count: usize) -> Option<usize> {
        if count <= 1 {
            return Some(0);
        }
        if self.ways.next == self.ways.choices.len() {
            let ways: usize = self.ways.choices.iter().map(|(_, count)| count).product();
            if ways * count > most_ways || self.budget.is_spent() {
                return None;
            }
            self.ways.choices.push((0, count));
        }
        let (chosen, _) = self.ways.choices[self.ways.next];
        self.ways.next += 1;
        // A repeated run can meet fewer alternatives than the first did, if the budget ran low in between.
        Some(chosen.min(count - 1))
    }

    pub fn pick(&mut self, value: &Value) -> Rc<str> {
        match self.choose(value.strings().len()) {
            Some(chosen) => Rc::clone(&value.strings()[chosen]),
            None => value.merged(self.holes),
        }
    }

    /// The working directory on this way.
    pub fn cwd(&mut self, world: &mut World) -> Rc<str> {
        self.uses_of_paths += 1;
        if let Some(only) = world.cwd.only() {
            return Rc::clone(only);
        }
        // Merged, it would multiply with every later `cd`, so sifting keeps it apart too.
        let cwd = match self.choose_within(limits::WAYS, world.cwd.strings().len()) {
            Some(chosen) => Rc::clone(&world.cwd.strings()[chosen]),
            None => world.cwd.merged(self.holes),
        };
        world.cwd = Value::one(Rc::clone(&cwd));
        cwd
    }
}
