//! `find`: its expression, and what that decides for one file.

mod parser;

use super::*;
use crate::system::Kind;
use crate::system::path::{basename, below, dirname};
use crate::value::pattern::Pattern;

pub const PROGRAMS: Family = &[(&["find", "bfs"], find)];

/// The actions that write a list into the file after them.
const WRITING: &[&str] = &["-fprint", "-fprint0", "-fls", "-fprintf"];

fn find(call: &Call<'_>) -> Vec<Op> {
    let lists = call.args.windows(2).filter(|pair| listed(WRITING, &pair[0].text));
    let writes = lists.map(|pair| writers::overwrite(pair[1].clone(), Data::Unknown));
    then(writes.collect(), Op::Find(Find::parse(call.args)))
}

pub struct Find {
    args: Vec<Arg>,
    pub roots: Vec<Arg>,
    pub links: Links,
    pub depths: std::ops::RangeInclusive<usize>,
    pub expression: Expression,
    /// bfs's `-exclude`: what one of these matches is left out, with all below it.
    excluded: Vec<Expression>,
    pub actions: Vec<FindAction>,
    /// How many of the actions come before any name, path or `-empty` test, and so take everything.
    pub unfiltered: usize,
    /// With `-depth`, which `-delete` implies, `-prune` does nothing.
    prunes: bool,
}

impl PartialEq for Find {
    fn eq(&self, other: &Self) -> bool {
        self.args == other.args
    }
}

/// Which symbolic links are followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    None,
    Roots,
    All,
}

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Sequence(Vec<Expression>),
    Not(Box<Expression>),
    Constant(bool),
    Name(Pattern),
    Path(Pattern),
    Regex(regex_lite::Regex),
    Type(String),
    Empty,
    /// A test of age, size, owner or the like.
    Undecided,
    Prune,
    /// An index into the actions.
    Act(usize),
}

pub enum FindAction {
    Delete,
    Print(char),
    PrintUnknown,
    Execute(Execute),
}

/// `-exec` and its like.
pub struct Execute {
    pub argv: Vec<Arg>,
    pub batched: bool,
    in_directory: bool,
}

impl Execute {
    /// The commands that are run for `items`, which were found below `root`.
    pub fn runs(&self, root: &Arg, items: &[String]) -> Vec<Run> {
        match self.argv.split_last() {
            Some((_, fixed)) if self.batched && !self.in_directory => {
                let argv = fixed.iter().cloned().chain(items.iter().map(|item| root.with(item))).collect();
                vec![Run { argv, ..Run::default() }]
            }
            _ => items.iter().map(|item| self.run_for(root, item)).collect(),
        }
    }

    fn run_for(&self, root: &Arg, item: &str) -> Run {
        let (directory, item) = if self.in_directory {
            (Some(Arg::new(dirname(item))), below(".", basename(item)))
        } else {
            (None, item.to_owned())
        };
        let fill =
            |arg: &Arg| if arg.text == "{}" { root.with(&item) } else { arg.with(arg.text.replace("{}", &item)) };
        Run { argv: self.argv.iter().map(fill).collect(), directory, ..Run::default() }
    }
}

/// A file as the expression sees it.
pub struct Candidate<'a> {
    pub path: &'a str,
    pub kind: Kind,
    pub is_empty: &'a dyn Fn() -> bool,
}

/// What the expression may do with one file.
#[derive(Default)]
pub struct Decision {
    pub actions: Vec<usize>,
    /// Whether what is below it is left out.
    pub pruned: bool,
}

/// The results that an expression may have.
#[derive(Clone, Copy)]
struct Truth {
    yes: bool,
    no: bool,
}

const EITHER: Truth = Truth { yes: true, no: true };

impl Truth {
    fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        Self { yes: holds, no: !holds }
    }
}

impl Find {
    pub fn decide(&self, candidate: &Candidate<'_>, depth: usize) -> Decision {
        let mut decision = Decision::default();
        if self.excluded.iter().any(|excluded| !excluded.evaluate(candidate, true, &mut Decision::default()).no) {
            decision.pruned = true;
        } else if depth >= *self.depths.start() {
            self.expression.evaluate(candidate, true, &mut decision);
            decision.pruned &= self.prunes;
        }
        decision
    }

    /// The patterns that it tests names against, unless it turns a test around.
    pub fn names(&self) -> Vec<&str> {
        let is_turned = self.args.iter().any(|arg| listed(&["!", "-not", "-prune"], &arg.text));
        let tests = self.args.windows(2).filter(|pair| listed(&["-name", "-iname"], &pair[0].text) && !is_turned);
        tests.map(|pair| pair[1].text.as_str()).collect()
    }
}

impl Expression {
    /// `surely` is false where only an undecided test leads here.
    fn evaluate(&self, file: &Candidate<'_>, mut surely: bool, decision: &mut Decision) -> Truth {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                // `a -o b` is `! ( ! a ! b )`.
                let as_for_all = |truth: Truth| if matches!(self, Self::All(_)) { truth } else { truth.negated() };
                let mut whole = Truth::from(true);
                for part in parts {
                    let truth = as_for_all(part.evaluate(file, surely, decision));
                    whole = Truth { yes: truth.yes, no: whole.no || truth.no };
                    surely &= !whole.no;
                    if !whole.yes {
                        break;
                    }
                }
                as_for_all(whole)
            }
            Self::Sequence(parts) => parts.iter().fold(EITHER, |_, part| part.evaluate(file, surely, decision)),
            Self::Not(inner) => inner.evaluate(file, surely, decision).negated(),
            Self::Constant(holds) => (*holds).into(),
            Self::Name(pattern) => pattern.matches(basename(file.path)).into(),
            Self::Path(pattern) => pattern.matches(file.path).into(),
            Self::Regex(regex) => regex.is_match(file.path).into(),
            Self::Empty => (file.is_empty)().into(),
            Self::Type(letters) => match file.kind {
                Kind::File => letters.contains('f').into(),
                Kind::Directory => letters.contains('d').into(),
                Kind::Symlink => letters.contains('l').into(),
                Kind::Special => EITHER,
            },
            Self::Undecided => EITHER,
            Self::Prune => {
                decision.pruned |= surely;
                true.into()
            }
            Self::Act(index) => {
                decision.actions.push(*index);
                true.into()
            }
        }
    }
}
