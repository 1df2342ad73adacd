//! What is written in a piece of shell code, as sifting needs to know it.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Frame, Machine, Work};
use crate::replay::programs::signs::{self, Signs, Use};
use crate::value::Span;

#[derive(Default)]
pub(super) struct Surveys {
    /// By a hash of the code. Scripts repeat their lines, and are run or sourced again.
    known: FxHashMap<u64, Rc<Survey>>,
    /// Most of a survey's lists are empty, and share this one.
    no_names: Names,
}

/// Sorted, and each once.
pub type Names = Rc<[Rc<str>]>;

/// What is written in a piece of code.
pub struct Survey {
    pub signs: Signs,
    pub bytes: usize,
    /// Whether it expands `$@`, `$1` or the like.
    pub has_arguments: bool,
    /// A here-document's lines follow its command, so they may lie outside what has been surveyed.
    pub has_here_document: bool,
    /// The variables that it expands.
    pub expanded: Names,
    /// Those of them that are in a path which may be used or removed.
    pub in_paths: Names,
    /// For each of its commands that begin with variables, those in their order.
    pub run: Vec<Vec<Box<str>>>,
    pub assigned: Names,
    pub local: Names,
    /// The words that may be commands' names.
    names: Names,
    calls: RefCell<Calls>,
    /// Its grave lines, and the programs in it that the user's own rules are about.
    pub grave: Names,
}

/// Those of a survey's names that are functions.
struct Calls {
    names: Names,
    /// How many functions had been defined when they were picked. Another definition puts them out of date.
    defined: usize,
}

impl Machine<'_> {
    /// As `survey`, of a part of a text, which is looked through only once.
    pub fn survey_at(&mut self, frame: &Frame, span: Span) -> Rc<Survey> {
        let mut known = frame.surveys.borrow_mut();
        Rc::clone(known.entry(span).or_insert_with(|| self.survey(span.of(&frame.text))))
    }

    pub fn survey(&mut self, code: &str) -> Rc<Survey> {
        let key = hash_of(code);
        if let Some(known) = self.surveys.known.get(&key) {
            return Rc::clone(known);
        }
        let survey = Rc::new(self.survey_anew(code));
        Rc::clone(self.surveys.known.entry(key).or_insert(survey))
    }

    /// The functions that the code calls itself. One may have been defined since it was surveyed.
    pub fn functions_in(&self, survey: &Survey) -> Names {
        let (mut calls, defined) = (survey.calls.borrow_mut(), self.unread.functions.len());
        if calls.defined != defined {
            *calls =
                Calls { names: survey.names.iter().filter(|name| self.is_function(name)).cloned().collect(), defined };
        }
        Rc::clone(&calls.names)
    }

    fn survey_anew(&mut self, code: &str) -> Survey {
        self.budget.spend(code.len(), Work::Parsed);
        let mut words = Vec::new();
        let signs = Signs::of(code, |word, how| {
            if matches!(how, Use::Name | Use::Word) && self.scene.watched.iter().any(|shape| shape.program == word) {
                words.push((Use::Grave, word));
            }
            words.extend((how != Use::Word).then_some((how, word)));
        });
        words.sort_unstable();
        words.dedup();
        let used = |wanted: Use| words.iter().filter(move |(how, _)| *how == wanted).map(|(_, word)| *word);
        let names = |wanted: Use| match used(wanted).next() {
            Some(_) => used(wanted).map(Rc::from).collect(),
            None => Rc::clone(&self.surveys.no_names),
        };
        let leading_variables =
            |command: &str| command.split_whitespace().map_while(signs::whole_variable).map(Box::from).collect();
        let is_argument = |at: usize| code[at + 1..].trim_start_matches('{').starts_with(|c| "@*123456789".contains(c));
        Survey {
            signs: Signs { is_grave: used(Use::Grave).next().is_some(), ..signs },
            bytes: code.len(),
            has_arguments: memchr::memchr_iter(b'$', code.as_bytes()).any(is_argument),
            has_here_document: code.contains("<<"),
            expanded: names(Use::Expanded),
            in_paths: names(Use::InPath),
            run: used(Use::Run).map(leading_variables).collect(),
            assigned: names(Use::Assigned),
            local: names(Use::Local),
            names: names(Use::Name),
            calls: RefCell::new(Calls { names: Rc::clone(&self.surveys.no_names), defined: 0 }),
            grave: names(Use::Grave),
        }
    }
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
