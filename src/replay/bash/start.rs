//! How a shell starts: as the agent's own, or as a program that something runs.

use std::rc::Rc;

use super::expand::ARGUMENTS;
use super::functions::Functions;
use super::state::State;
use super::{Bash, Flow, Scope, plain, syntax};
use crate::replay::machine::{self, Binding, Input, Languages, Machine, Status, Work, World};
use crate::replay::programs::{self, Arg, Dialect, Op, Shell, Source, Start, texts};

/// Replays the machine's line. `set -e` does nothing in it unless the host `honours_errexit`.
pub fn run_line(machine: &mut Machine<'_>, world: World, dialect: Dialect, honours_errexit: bool) {
    machine.budget.spend(machine.frame().text.len(), Work::Byte);
    let list = syntax::parse(&machine.frame().text);
    if let Some(commands) = plain::commands(&list, machine.scene.oracle) {
        machine.await_plain(commands);
    }
    let scope = Scope { is_tested: !honours_errexit, ..Scope::default() };
    Bash::new(machine, scope).subshell(&State::new(world, dialect), |bash, state| bash.list(&list, state));
}

/// Replays a new shell, which only exported variables reach.
pub fn start(machine: &mut Machine<'_>, world: World, shell: &Shell) -> machine::Flow {
    start_with(machine, world, shell, &Functions::default())
}

fn start_with(machine: &mut Machine<'_>, world: World, shell: &Shell, functions: &Functions) -> machine::Flow {
    machine.each_way(world, |machine, mut parent| {
        let Some(script) = machine.source(&mut parent, &shell.source) else {
            return Ok(machine.perform(Op::Opaque, parent));
        };
        let child = State {
            functions: functions.clone(),
            exports_functions: !functions.is_empty(),
            options: shell.options,
            status: Some(Status::Success),
            ..State::new(childs_world(&parent, shell), shell.dialect)
        };
        let flow = Bash::new(machine, Scope::default()).subshell(&child, |bash, state| bash.run_script(&script, state));
        Ok(flow.map(|_, end| parent.after(end.world)))
    })
}

fn childs_world(parent: &World, shell: &Shell) -> World {
    let mut world = parent.clone();
    world.variables = parent.variables.environment();
    if let Some((name, args)) = shell.args.split_first() {
        world.variables.bind("0", Binding::Text(name.text.as_str().into()));
        world.variables.bind(ARGUMENTS, Binding::array(texts(args)));
    }
    match &shell.source {
        Source::File(file) => world.variables.bind("BASH_SOURCE", Binding::array([file.text.as_str()])),
        Source::Input => world.input = Input::Terminal,
        Source::Text(_) => {}
    }
    world
}

/// The languages as the programs of a shell with exported functions see them: a shell that they start has those too.
struct Exporting {
    functions: Functions,
    others: Rc<dyn Languages>,
}

impl Languages for Exporting {
    fn start(&self, machine: &mut Machine<'_>, world: World, start: &Start) -> machine::Flow {
        match start {
            Start::Shell(shell) => start_with(machine, world, shell, &self.functions),
            other => self.others.start(machine, world, other),
        }
    }
}

impl Bash<'_, '_> {
    /// Hands a program to the machine.
    pub(super) fn run_program(&mut self, state: State, argv: &[Arg]) -> Flow {
        let run = |machine: &mut Machine<'_>| machine.run_program(state.world.clone(), argv);
        let flow = if state.exports_functions {
            self.machine.with_languages(|others| Rc::new(Exporting { functions: state.functions.clone(), others }), run)
        } else {
            run(self.machine)
        };
        let only_prints = argv.first().is_some_and(|program| programs::only_prints(&program.text));
        state.in_worlds(flow).map_states(|state| state.has_predicted_success &= !only_prints)
    }
}
