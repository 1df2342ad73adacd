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

use super::machine::{Flow, Frame, Machine, World};
use super::programs::{Arg, Op};
use crate::system::AbsPath;

/// The files on disk that a runner's commands come from. They decide whether the commands are established.
enum Sources {
    OnDisk(Vec<AbsPath>),
    /// The line has written one of them itself, so none counts.
    Written,
}

impl Sources {
    /// Adds the files of a text that has been read.
    fn add(&mut self, frame: &Frame) {
        match self {
            Self::OnDisk(files) if !frame.files().is_empty() => files.extend_from_slice(&frame.files()),
            _ => *self = Self::Written,
        }
    }

    fn files(&self) -> Rc<[AbsPath]> {
        match self {
            Self::OnDisk(files) => files.as_slice().into(),
            Self::Written => Rc::new([]),
        }
    }
}

/// Hands a command line to `sh`, as the entry of `files` that has this name.
fn run_entry(machine: &mut Machine<'_>, world: World, name: &str, files: Rc<[AbsPath]>, line: &str) -> Flow {
    machine.in_entry(name, files, |machine| machine.perform(Op::shell_line(Arg::new(line)), world))
}
