//! Commands that live in a project's files: package scripts and make's recipes.

pub mod make;
pub mod package;

use super::machine::{Flow, Inner, Machine, World};
use super::programs::{Arg, Op};

/// Hands a command line to `sh`, as the entry of a file that has this name.
fn run_entry(machine: &mut Machine<'_>, world: World, name: &str, line: &str) -> Flow {
    let entry = machine.inner_frame("", &Inner::Entry(name));
    machine.in_frame(entry, |machine| machine.perform(Op::shell_line(Arg::new(line)), world))
}
