//! Sifting: once a call has used its first steps, a script that is committed and unchanged, or installed, is replayed
//! only where a loss can be. The rest of it counts as an unknown program.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::survey::hash_of;
use super::{Machine, World};
use crate::effect::What;
use crate::effect::gap::{Cause, Content, Gap, Part};
use crate::limits::{self, Limit};
use crate::replay::programs::signs::{self, Signs};
use crate::system::AbsPath;
use crate::system::path::below;
use crate::value::{Span, Unknown, text};

#[derive(Default)]
pub(super) struct Sifting {
    is_established: BTreeMap<AbsPath, bool>,
    /// Each piece that has been replayed, with a hash of what it depended on each time.
    replayed: HashMap<Box<str>, HashSet<u64>>,
    /// The scripts of which something has been left out.
    sifted: BTreeSet<Rc<[AbsPath]>>,
    commands: RefCell<FxHashMap<Rc<str>, AsCommand>>,
}

/// What a variable's value is at the start of a command.
#[derive(Clone, Copy)]
pub struct AsCommand {
    pub is_grave: bool,
    /// Whether it is just a path such as `./tidy`. `is_grave` then goes by the name alone.
    pub is_file_here: bool,
    /// As [`signs::is_program`].
    pub is_program: bool,
}

impl Machine<'_> {
    /// Whether the code of `files` is sifted from here on.
    pub fn sifts(&mut self, files: &[AbsPath]) -> bool {
        let (known, oracle) = (&mut self.sifting.is_established, self.scene.oracle);
        let mut is_established = |file: &AbsPath| match known.get(file) {
            Some(known) => *known,
            None => *known.entry(file.clone()).or_insert(oracle.is_established(file)),
        };
        self.budget.has_used(limits::STEPS_IN_FULL) && !files.is_empty() && files.iter().all(&mut is_established)
    }

    /// Whether sifting has itself taken so long that it lets even less through.
    pub fn sifts_finely(&self) -> bool {
        self.budget.has_used(limits::STEPS_IN_FULL * 3 / 2)
    }

    /// Whether the current text is known to be sifted.
    pub(super) fn is_in_sifted(&self) -> bool {
        self.frame.is_established.get() == Some(&true)
    }

    /// As `sifts`, of the current text.
    pub fn is_sifting(&mut self) -> bool {
        let frame = Rc::clone(&self.frame);
        self.budget.has_used(limits::STEPS_IN_FULL) && *frame.is_established.get_or_init(|| self.sifts(&frame.files()))
    }

    pub fn as_command(&self, value: &Rc<str>) -> AsCommand {
        *self.sifting.commands.borrow_mut().entry(Rc::clone(value)).or_insert_with(|| {
            let name = value.strip_prefix("./").filter(|name| !name.contains(char::is_whitespace));
            AsCommand {
                is_grave: name.unwrap_or(value).split_whitespace().any(|word| Signs::of(word, |_, _| {}).is_grave),
                is_file_here: name.is_some(),
                is_program: signs::is_program(value),
            }
        })
    }

    /// Whether something may be at a relative path. A program that the build has yet to make isn't.
    pub fn may_be_here(&self, world: &World, path: &str) -> bool {
        let known = |cwd: &Rc<str>| AbsPath::parse(&below(cwd, path)).filter(|path| text::is_known(path.as_str()));
        world.cwd.strings().iter().any(|cwd| known(cwd).is_none_or(|path| self.view(world).node(&path).kind.is_some()))
    }

    /// Whether `text`, as a path, may lie outside the directory that the call began in, or be a hidden file.
    pub fn may_lead_out(&self, text: &str) -> bool {
        let inside = text.strip_prefix(self.scene.cwd.as_str()).and_then(|rest| rest.strip_prefix('/'));
        let has_outward_choice = |(_, unknown)| match unknown {
            // These nest, and looking into all of them could take without end.
            Unknown::OneOf(strings) => {
                strings.len() > limits::ALTERNATIVES
                    || strings.iter().any(|string| !text::is_known(string) || self.may_lead_out(string))
            }
            // A variable that nothing sets may be the start of any path.
            Unknown::Variable(_) => text.contains('/'),
            _ => false,
        };
        (text != self.scene.cwd.as_str() && signs::leads_out(inside.unwrap_or(text)))
            || self.holes.within(text).any(has_outward_choice)
    }

    /// Whether `code` hasn't been replayed in this directory with these values yet.
    pub fn is_new_to_sifting(&mut self, world: &World, code: &str, values: &[Rc<str>]) -> bool {
        self.sifting.replayed.entry(code.into()).or_default().insert(circumstances(world, values))
    }

    /// Whether `command` holds no variable, and has been replayed in this directory.
    pub fn would_repeat(&self, world: &World, command: &str) -> bool {
        !command.contains('$')
            && self.sifting.replayed.get(command).is_some_and(|seen| seen.contains(&circumstances(world, &[])))
    }

    pub fn times_sifted(&self, code: &str) -> usize {
        self.sifting.replayed.get(code).map_or(0, HashSet::len)
    }

    /// Records that some code of `files` has been sifted out.
    pub fn sift_out(&mut self, files: Rc<[AbsPath]>) {
        if self.sifting.sifted.insert(Rc::clone(&files)) {
            let part = Part::Code { files, content: Content::Unknown };
            self.record(What::Unchecked(Gap { cause: Cause::Limit(Limit::StepsInFull), part }), Span::default());
        }
    }
}

fn circumstances(world: &World, values: &[Rc<str>]) -> u64 {
    hash_of((world.cwd.strings(), values))
}
