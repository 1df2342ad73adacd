//! Handing operations to the machine: touching, writing and reading files.

use super::PowerShell;
use super::object::Object;
use super::state::State;
use crate::effect::Action;
use crate::replay::machine::{Input, Stream, Succeeds};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Data, Op};

impl PowerShell<'_, '_> {
    /// Has the machine carry out `op`, whatever comes of it.
    pub(super) fn perform(&mut self, state: &mut State, op: Op) {
        self.attempt_op(state, op);
    }

    /// As `perform`, and gives whether it succeeds.
    pub(super) fn attempt_op(&mut self, state: &mut State, op: Op) -> Succeeds {
        let flow = self.machine.perform(op, state.world.clone());
        let succeeds = flow.succeeds();
        state.world = flow.carry_on(state.world.clone(), self.machine.holes);
        succeeds
    }

    pub(super) fn act(&mut self, state: &mut State, action: &Action, path: &Arg) {
        self.perform(state, Op::Touch(action.clone(), path.clone()));
    }

    /// Writes `objects` to a file, one on each line.
    pub(super) fn write(&mut self, state: &mut State, action: &Action, file: &Arg, objects: &[Object]) {
        let outer = std::mem::replace(&mut state.world.input, Input::Piped(Stream::of(self.shown(objects))));
        self.perform(state, Op::Write(action.clone(), file.clone(), Data::Input));
        state.world.input = outer;
    }

    /// A file's text, with a hole for each secret.
    pub(super) fn content(&mut self, state: &mut State, file: &Arg) -> String {
        let read = Op::Filter(Filter::Copy, vec![file.clone()]);
        let content = self.machine.capture_any(&mut state.world, |machine, world| machine.perform(read, world));
        self.machine.pick(&content).to_string()
    }

    pub(super) fn lines(&mut self, content: &str) -> Vec<Object> {
        self.bounded(Object::list(content.lines().map(Object::from))).items()
    }
}
