//! PowerShell: walks a syntax tree the way it would, carries out its cmdlets as operations, and hands the programs
//! that it runs to the machine.
//!
//! As in `bash`, one joined [`State`] is kept for each outcome, and a command is replayed once for each combination of
//! the alternatives that it reads. A terminating error is the outcome [`THROWN`].

mod binding;
mod blocks;
mod cmdlets;
mod command;
mod control;
mod convert;
mod dotnet;
mod evaluate;
mod loops;
mod members;
mod native;
mod object;
mod operators;
mod ops;
mod paths;
mod pipeline;
mod plain;
mod state;
pub mod syntax;
mod variables;

use std::rc::Rc;

use self::binding::Given;
use self::blocks::Scoping;
use self::object::Object;
use self::state::State;
use super::machine::{self, FAILURE, Input, Machine, Outcome, Status, Succeeds, Work, World};
use super::programs::{self, Op, Source};
use crate::value::Span;

type Flow = machine::Flow<State>;

const THROWN: Outcome = Outcome::Exit(Status::Failure);
/// `exit`, whatever its status.
const EXITED: Outcome = Outcome::Exit(Status::Success);

/// Why an expression has no value on this way.
enum Ended {
    /// An error ends its statement, and the next one runs.
    Failed,
    /// All that it ran has left, by `throw` or the like.
    Left,
}

type Evaluated<T = Object> = Result<T, Ended>;

struct PowerShell<'m, 'a> {
    machine: &'m mut Machine<'a>,
    scope: Scope,
    /// The ways on which statements inside the current expression have left it.
    escaped: Flow,
}

/// What encloses the current statement.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// Whether its output is taken as objects. If not, it is printed.
    captures: bool,
    is_in_try: bool,
    /// Which of the state's scopes `$script:` means.
    script: usize,
}

/// Replays the machine's line.
pub fn run_line(machine: &mut Machine<'_>, world: World) {
    machine.budget.spend(machine.frame().text.len(), Work::Parsed);
    let block = syntax::parse(&machine.frame().text);
    if let Some(commands) = plain::commands(&block, machine.drives().is_some()) {
        machine.await_plain(commands);
    }
    let code = object::Code { block: Rc::new(block), frame: Rc::clone(machine.frame()) };
    PowerShell::new(machine, Scope::default())
        .each_way(State::new(world), |shell, state| Ok(shell.run_parts(&code, &[], None, state)));
}

/// Replays a new PowerShell, which only the environment reaches.
pub fn start(machine: &mut Machine<'_>, world: World, start: &programs::PowerShell) -> machine::Flow {
    machine.each_way(world, |machine, mut parent| {
        let mut child = State::new(parent.clone());
        child.world.variables = parent.variables.environment();
        let given = Vec::from_iter(start.args.iter().map(Given::of_word));
        let mut flow = match &start.source {
            Source::File(file) if file.text != "-" => {
                PowerShell::new(machine, Scope::default()).run_file(file, &given, None, Scoping::Same, child)
            }
            source => {
                let Some(script) = machine.source(&mut parent, source) else {
                    return Ok(machine.perform(Op::Opaque, parent));
                };
                if *source == Source::Input {
                    child.world.input = Input::Terminal;
                }
                PowerShell::new(machine, Scope::default()).run_script(&script, &given, None, Scoping::Same, child)
            }
        };
        let end = flow.take_all(|_| true, machine.holes);
        Ok(machine::Flow::either(end.map_or(parent.clone(), |end| parent.after(end.world))))
    })
}

impl<'m, 'a> PowerShell<'m, 'a> {
    fn new(machine: &'m mut Machine<'a>, scope: Scope) -> Self {
        Self { machine, scope, escaped: Flow::default() }
    }

    /// Whether this PowerShell is one of Windows, as one that WSL starts may be too.
    fn is_windows(&self) -> bool {
        self.machine.drives().is_some()
    }

    fn with_scope<T>(&mut self, scope: Scope, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = body(self);
        self.scope = outer;
        result
    }

    /// As [`Machine::each_way`].
    fn each_way(
        &mut self,
        state: State,
        mut run: impl FnMut(&mut PowerShell<'_, 'a>, State) -> Evaluated<Flow>,
    ) -> Flow {
        let scope = self.scope;
        self.machine.each_way(state, |machine, state| Ok(PowerShell::new(machine, scope).one_way(state, &mut run)))
    }

    /// As [`Machine::in_step`].
    fn in_step(
        &mut self,
        span: Span,
        state: State,
        mut run: impl FnMut(&mut PowerShell<'_, 'a>, State) -> Evaluated<Flow>,
    ) -> Flow {
        let scope = self.scope;
        self.machine.in_step(span, state, |machine, state| Ok(PowerShell::new(machine, scope).one_way(state, &mut run)))
    }

    fn one_way(mut self, state: State, run: impl FnOnce(&mut Self, State) -> Evaluated<Flow>) -> Flow {
        let mut flow = match run(&mut self, state.clone()) {
            Ok(flow) => flow,
            Err(Ended::Left) => Flow::default(),
            Err(Ended::Failed) => Flow::of(Outcome::Aborted, state),
        };
        flow.absorb(self.escaped);
        flow
    }

    /// `flow` after a statement, at whose end an error that has aborted it is caught or passed over.
    fn after_statement(&self, mut flow: Flow) -> Flow {
        match flow.take(Outcome::Aborted, self.machine.holes) {
            Some(state) if self.scope.is_in_try => flow.add(THROWN, state),
            Some(state) => flow.absorb(self.on_error(Flow::failure(state), None)),
            None => {}
        }
        flow
    }

    /// Takes note that something which isn't worked out may throw here. That matters only where it is caught.
    fn may_throw(&mut self, state: &State) {
        if self.scope.is_in_try {
            self.escaped.add(THROWN, state.clone());
        }
    }

    /// `flow` with each failure thrown if `action`, or else the preference, says to stop.
    fn on_error(&self, mut flow: Flow, action: Option<&Object>) -> Flow {
        if let Some(state) = flow.take(FAILURE, self.machine.holes) {
            let action = action.cloned().or_else(|| state.get("erroractionpreference")).unwrap_or(Object::Null);
            let is_stop =
                |option: &Object| ["stop", "1"].iter().any(|word| self.text(option).eq_ignore_ascii_case(word));
            let stops = action.options().iter().map(|option| Succeeds::when(is_stop(option))).reduce(Succeeds::either);
            flow.absorb(
                Flow::decided(stops.unwrap_or(Succeeds::No), state)
                    .map_outcomes(|outcome| if outcome == FAILURE { outcome } else { THROWN }),
            );
        }
        flow
    }
}
