//! From a call's text to its effects, with a trace. It runs nothing and judges nothing.
//!
//! A language (`bash`, `powershell`, `cmd`, `code`, `tasks`) works out which programs its text runs, and with which
//! arguments. `programs` turns those arguments into operations, and the `machine` carries them out.

pub mod bash;
pub mod cmd;
mod code;
mod machine;
pub mod powershell;
pub mod programs;
mod tasks;

use std::rc::Rc;

use self::machine::{Flow, Languages, Machine, World};
pub use self::machine::{Oracle, Replayed, Scene};
use self::programs::{Arg, Dialect, Start};
use crate::effect::{Action, Effect, ShellKind};
use crate::system::path::after_tilde;
use crate::value::{Holes, Span, pattern};

struct AllLanguages;

impl Languages for AllLanguages {
    fn start(&self, machine: &mut Machine<'_>, world: World, start: &Start) -> Flow {
        match start {
            Start::Shell(shell) => machine.in_shell(ShellKind::Bash, |machine| bash::start(machine, world, shell)),
            Start::PowerShell(shell) => {
                machine.in_shell(ShellKind::PowerShell, |machine| powershell::start(machine, world, shell))
            }
            Start::Cmd(batch) => machine.in_shell(ShellKind::Cmd, |machine| {
                machine.as_windows_process(|machine| cmd::start(machine, world, batch))
            }),
            Start::Code(code) => code::start(machine, world, code),
            Start::Package(package) => tasks::package::start(machine, world, package),
            Start::Turbo(package) => tasks::turbo::start(machine, world, package),
            Start::Composer(package) => tasks::composer::start(machine, world, package),
            Start::Just(recipes) => tasks::just::start(machine, world, recipes),
            Start::Task(recipes) => tasks::taskfile::start(machine, world, recipes),
            Start::Rake(goals) => tasks::rake::start(machine, world, goals),
            Start::Make(make) => tasks::make::start(machine, world, make),
        }
    }
}

/// The shell that the host gives the agent's command to.
#[derive(Clone, Copy)]
pub struct TopShell {
    pub kind: ShellKind,
    /// Claude Code runs the line left of an `&&`, where `set -e` does nothing.
    pub honours_errexit: bool,
}

/// What a command line does when the agent's shell runs it.
pub fn command(line: &str, shell: TopShell, scene: &Scene<'_>) -> Replayed {
    replay(line, scene, |machine, world| {
        machine.in_shell(shell.kind, |machine| match shell.kind {
            ShellKind::Bash => bash::run_line(machine, world, Dialect::Bash, shell.honours_errexit),
            ShellKind::Zsh => bash::run_line(machine, world, Dialect::Zsh, shell.honours_errexit),
            ShellKind::PowerShell => powershell::run_line(machine, world),
            ShellKind::Cmd => machine.as_windows_process(|machine| cmd::run_line(machine, world)),
        })
    })
}

/// The effects of one of a host's own tools on a path.
pub fn touch(tool: &str, action: &Action, path: &str, scene: &Scene<'_>) -> Vec<Effect> {
    let slashed = if scene.disk.platform().is_windows() { path.replace('\\', "/") } else { path.to_owned() };
    let expanded = match after_tilde(&slashed) {
        Some(rest) => [scene.home.as_str(), rest].concat(),
        None => path.to_owned(),
    };
    let arg = Arg { span: Span { start: 0, end: path.len() }, ..Arg::new(expanded) };
    of_tool(tool, path, scene, |machine, mut world| {
        machine.touch(&mut world, action, &arg);
        Flow::default()
    })
}

/// The effects of a call of an MCP server's tool.
pub fn server_tool(tool: &str, input: &serde_json::Value, scene: &Scene<'_>) -> Vec<Effect> {
    of_tool(tool, tool, scene, |machine, world| {
        machine.apply_own_rules(|shape| pattern::matches(&shape.tool, tool), &programs::servers::as_arguments(input));
        machine.perform_all(programs::servers::plan(tool, input, scene.home.as_str()), world)
    })
}

fn of_tool(tool: &str, text: &str, scene: &Scene<'_>, run: impl Fn(&mut Machine<'_>, World) -> Flow) -> Vec<Effect> {
    let replayed = replay(text, scene, |machine, world| {
        machine.current.program = tool.into();
        machine.each_way(world, |machine, world| Ok(run(machine, world)));
    });
    replayed.effects
}

fn replay(text: &str, scene: &Scene<'_>, run: impl FnOnce(&mut Machine<'_>, World)) -> Replayed {
    let holes = Holes::default();
    let mut machine = Machine::new(text, scene, &holes, Rc::new(AllLanguages));
    run(&mut machine, World::new(scene.cwd));
    machine.finish()
}
