//! bash and zsh: walks a syntax tree the way the shell would, and hands the programs that it runs to the machine.
//!
//! One joined [`State`] is kept for each outcome, so cost is linear in the text. A simple command is replayed once
//! for each combination of the alternatives that it really reads, so expansion sees plain strings.

mod branches;
mod builtins;
mod command;
mod control;
mod expand;
mod expanding;
mod functions;
mod looking;
mod loops;
mod plain;
mod redirect;
mod sift;
mod skim;
mod start;
mod state;
pub mod syntax;
mod variables;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use self::looking::only_looks;
pub use self::start::{run_line, start};
use self::state::State;
use super::machine::{self, Expanded, Machine, Sink, Succeeds};
use crate::value::Span;

type Flow = machine::Flow<State>;

struct Bash<'m, 'a> {
    machine: &'m mut Machine<'a>,
    scope: Scope,
    /// Whether the last substitution of this command succeeded, which is the status of a bare assignment.
    last_substitution: Succeeds,
}

/// What encloses the current command in its own shell.
#[derive(Clone, Default)]
struct Scope {
    /// Whether a failure here is tested, so that `set -e` ignores it.
    is_tested: bool,
    /// The loops that are open in the innermost function.
    loops: usize,
    is_in_function: bool,
    is_sourced: bool,
    /// In a script, the variables that it somewhere switches on. Until it has, they are taken to be unset.
    flags: Rc<BTreeSet<String>>,
}

impl<'m, 'a> Bash<'m, 'a> {
    fn new(machine: &'m mut Machine<'a>, scope: Scope) -> Self {
        Self { machine, scope, last_substitution: Succeeds::Yes }
    }

    fn with_scope<T>(&mut self, scope: Scope, body: impl FnOnce(&mut Bash<'_, 'a>) -> T) -> T {
        body(&mut Bash::new(self.machine, scope))
    }

    /// As [`Machine::each_way`].
    fn each_way(&mut self, state: State, mut run: impl FnMut(&mut Bash<'_, 'a>, State) -> Expanded<Flow>) -> Flow {
        self.machine.each_way(state, |machine, state| run(&mut Bash::new(machine, self.scope.clone()), state))
    }

    /// As [`Machine::in_step`].
    fn in_step(
        &mut self,
        span: Span,
        state: State,
        mut run: impl FnMut(&mut Bash<'_, 'a>, State) -> Expanded<Flow>,
    ) -> Flow {
        self.machine.in_step(span, state, |machine, state| run(&mut Bash::new(machine, self.scope.clone()), state))
    }

    fn with_sink<T>(&mut self, sink: Sink, body: impl FnOnce(&mut Bash<'_, 'a>) -> T) -> T {
        self.machine.with_sink(sink, |machine| body(&mut Bash::new(machine, self.scope.clone())))
    }
}
