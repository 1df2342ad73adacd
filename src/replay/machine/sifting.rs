//! Sifting: once a call has used its first steps, a script that is committed and unchanged, or installed, is replayed
//! only where a loss can be. The rest of it counts as an unknown program.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Frame, Machine, Work, World};
use crate::effect::What;
use crate::effect::gap::{Cause, Content, Gap, Part};
use crate::limits::{self, Limit};
use crate::replay::programs::signs::{self, Signs, Use};
use crate::system::AbsPath;
use crate::value::{Span, Unknown};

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
    /// As [`signs::is_program`].
    pub is_program: bool,
}

/// What is written in a piece of code.
#[derive(Default)]
pub struct Survey {
    pub signs: Signs,
    pub bytes: usize,
    /// Whether it expands `$@`, `$1` or the like.
    pub has_arguments: bool,
    /// The variables that it expands.
    pub expanded: BTreeSet<Box<str>>,
    /// Those of them that are in a path which may be used or removed.
    pub in_paths: BTreeSet<Box<str>>,
    /// Its commands that begin with a variable.
    pub run: BTreeSet<Box<str>>,
    pub assigned: BTreeSet<Box<str>>,
    pub local: BTreeSet<Box<str>>,
    /// The functions that it calls.
    pub calls: BTreeSet<Rc<str>>,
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

    /// As `survey`, of a part of a text, which is looked through only once.
    pub fn survey_at(&mut self, frame: &Frame, span: Span) -> Rc<Survey> {
        let mut known = frame.surveys.borrow_mut();
        Rc::clone(known.entry(span).or_insert_with(|| Rc::new(self.survey(span.of(&frame.text)))))
    }

    pub fn survey(&mut self, code: &str) -> Survey {
        self.budget.spend(code.len(), Work::Parsed);
        let (mut survey, mut is_watched) = (Survey::default(), false);
        let signs = Signs::of(code, |word, how| match how {
            Use::Expanded => drop(survey.expanded.insert(word.into())),
            Use::InPath => drop(survey.in_paths.insert(word.into())),
            Use::Run => drop(survey.run.insert(word.into())),
            Use::Local => drop(survey.local.insert(word.into())),
            Use::Assigned => drop(survey.assigned.insert(word.into())),
            Use::Name if self.is_function(word) => drop(survey.calls.insert(word.into())),
            Use::Name | Use::Word => is_watched |= self.scene.watched.iter().any(|shape| shape.program == word),
        });
        let has_arguments =
            code.split('$').skip(1).any(|rest| rest.trim_start_matches('{').starts_with(|c| "@*123456789".contains(c)));
        Survey {
            bytes: code.len(),
            has_arguments,
            signs: Signs { is_grave: signs.is_grave || is_watched, ..signs },
            ..survey
        }
    }

    pub fn as_command(&self, value: &Rc<str>) -> AsCommand {
        *self.sifting.commands.borrow_mut().entry(Rc::clone(value)).or_insert_with(|| AsCommand {
            is_grave: value.split_whitespace().any(|word| Signs::of(word, |_, _| {}).is_grave),
            is_program: signs::is_program(value),
        })
    }

    /// Whether `text`, as a path, may lie outside the directory that the call began in, or be a hidden file.
    pub fn may_lead_out(&self, text: &str) -> bool {
        let inside = text.strip_prefix(self.scene.cwd.as_str()).and_then(|rest| rest.strip_prefix('/'));
        let has_outward_choice = |(_, unknown)| match unknown {
            // These nest, and looking into all of them could take without end.
            Unknown::OneOf(strings) => {
                strings.len() > limits::ALTERNATIVES
                    || strings.iter().any(|string| !crate::value::text::is_known(string) || self.may_lead_out(string))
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
        let mut hasher = DefaultHasher::new();
        (world.cwd.strings(), values).hash(&mut hasher);
        self.sifting.replayed.entry(code.into()).or_default().insert(hasher.finish())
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
