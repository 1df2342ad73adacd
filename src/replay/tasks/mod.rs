//! Commands that live in a project's files: package scripts, and the recipes of make and its like.

pub mod composer;
pub mod just;
pub mod make;
pub mod package;
pub mod rake;
mod runner;
pub mod taskfile;
pub mod turbo;
mod workspaces;

use std::rc::Rc;

use super::machine::{Flow, Machine, World};
use super::programs::{Arg, Op};
use crate::system::AbsPath;

/// Hands a command line to `sh`, as the entry of `files` that has this name.
fn run_entry(machine: &mut Machine<'_>, world: World, (name, files): (&str, Rc<[AbsPath]>), line: &str) -> Flow {
    machine.in_entry(name, files, |machine| machine.perform(Op::shell_line(Arg::new(line)), world))
}
