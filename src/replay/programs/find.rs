//! `find` and its expression grammar.

use super::*;
use crate::limits;
use crate::system::Kind;
use crate::system::path::{basename, below, dirname};
use crate::value::pattern::{Case, Pattern};
use crate::value::regex::{self, Flavor};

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

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        Self { yes: holds, no: !holds }
    }
}

impl Find {
    pub(super) fn parse(args: &[Arg]) -> Self {
        let mut find = Self {
            args: args.to_vec(),
            roots: Vec::new(),
            links: Links::None,
            depths: 0..=usize::MAX,
            expression: Expression::Constant(true),
            excluded: Vec::new(),
            actions: Vec::new(),
            unfiltered: usize::MAX,
            prunes: true,
        };
        let mut parser = Parser { rest: args, find: &mut find, depth: 0, flavor: Flavor::Extended };
        let mut expressions = vec![parser.sequence()];
        // After a stray parenthesis find refuses to run, but another find may not: nothing is dropped.
        while parser.next().is_some() {
            expressions.push(parser.sequence());
        }
        find.expression = Expression::Sequence(expressions);
        if find.actions.is_empty() {
            find.actions.push(FindAction::Print('\n'));
            find.expression = Expression::All(vec![find.expression, Expression::Act(0)]);
        }
        if find.roots.is_empty() {
            find.roots.push(Arg::new("."));
        }
        find
    }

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
                let all = matches!(self, Self::All(_));
                let (mut goes_on, mut stops) = (true, false);
                for part in parts {
                    let truth = part.evaluate(file, surely, decision);
                    goes_on = if all { truth.yes } else { truth.no };
                    stops |= if all { truth.no } else { truth.yes };
                    surely &= !stops;
                    if !goes_on {
                        break;
                    }
                }
                if all { Truth { yes: goes_on, no: stops } } else { Truth { yes: stops, no: goes_on } }
            }
            Self::Sequence(parts) => parts.iter().fold(EITHER, |_, part| part.evaluate(file, surely, decision)),
            Self::Not(inner) => {
                let truth = inner.evaluate(file, surely, decision);
                Truth { yes: truth.no, no: truth.yes }
            }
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

#[rustfmt::skip]
const VALUED_TESTS: &[&str] = &[
    "-mtime", "-atime", "-ctime", "-Btime", "-mmin", "-amin", "-cmin", "-Bmin", "-newer", "-anewer", "-cnewer", "-size",
    "-user", "-group", "-uid", "-gid", "-perm", "-links", "-inum", "-samefile", "-fstype", "-lname", "-ilname", "-used",
    "-flags", "-xtype", "-since", "-asince", "-Bsince", "-csince", "-msince", "-xattrname", "-Bnewer", "-mnewer",
    "-context", "-files0-from", "-limit",
];

#[rustfmt::skip]
const ALWAYS_TRUE: &[&str] = &[
    "-a", "-and", "-true", "-xdev", "-mount", "-noleaf", "-daystart", "-quit", "-ignore_readdir_race", "-P", "-E", "-X",
    "-x", "-s", "-f", "--", "-O1", "-O2", "-O3", "-unique", "-nocolor", "-nowarn",
];

struct Parser<'a> {
    rest: &'a [Arg],
    find: &'a mut Find,
    depth: usize,
    flavor: Flavor,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Arg> {
        self.rest.split_off_first()
    }

    fn peek_in(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|next| listed(words, &next.text))
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.peek_in(words) && self.next().is_some()
    }

    fn value(&mut self) -> &'a str {
        self.next().map_or("", |arg| &arg.text)
    }

    fn sequence(&mut self) -> Expression {
        let mut parts = vec![self.alternatives()];
        while self.eat(&[","]) {
            parts.push(self.alternatives());
        }
        Expression::Sequence(parts)
    }

    fn alternatives(&mut self) -> Expression {
        let mut any = Vec::new();
        loop {
            let mut all = Vec::new();
            while !self.rest.is_empty() && !self.peek_in(&[")", ",", "-o", "-or"]) {
                all.push(self.term());
            }
            any.push(Expression::All(all));
            if !self.eat(&["-o", "-or"]) {
                return Expression::Any(any);
            }
        }
    }

    fn term(&mut self) -> Expression {
        let mut negated = false;
        while self.eat(&["!", "-not"]) {
            negated = !negated;
        }
        if self.depth < limits::NESTING && self.eat(&["-exclude"]) {
            // What is left out doesn't narrow the actions: they still take everything else.
            let unfiltered = self.find.unfiltered;
            self.depth += 1;
            let excluded = self.term();
            self.depth -= 1;
            self.find.excluded.push(excluded);
            self.find.unfiltered = unfiltered;
            return Expression::Constant(true);
        }
        let term = if self.depth < limits::NESTING && self.eat(&["("]) {
            self.depth += 1;
            let inner = self.sequence();
            self.depth -= 1;
            self.eat(&[")"]);
            inner
        } else {
            self.primary()
        };
        let narrows = match &term {
            Expression::Name(pattern) | Expression::Path(pattern) => !pattern.is_indiscriminate(),
            other => matches!(other, Expression::Regex(_) | Expression::Empty),
        };
        if narrows {
            self.find.unfiltered = self.find.unfiltered.min(self.find.actions.len());
        }
        if negated { Expression::Not(Box::new(term)) } else { term }
    }

    fn primary(&mut self) -> Expression {
        // bfs takes a path anywhere.
        if let Some(root) = self.rest.first().filter(|word| !word.text.starts_with('-') && word.text != "(") {
            self.find.roots.push(root.clone());
            self.next();
            return Expression::Constant(true);
        }
        let word = self.value();
        let case = if word.starts_with("-i") { Case::Folded } else { Case::Exact };
        match word {
            "-name" | "-iname" => Expression::Name(Pattern::new(self.value(), case)),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => Expression::Path(Pattern::new(self.value(), case)),
            "-regex" | "-iregex" => self.regex(case),
            "-type" => Expression::Type(self.value().to_owned()),
            "-empty" => Expression::Empty,
            "-prune" => Expression::Prune,
            "-false" => Expression::Constant(false),
            "-hidden" => Expression::Name(Pattern::new(".?*", case)),
            "-delete" | "-rm" => {
                self.find.prunes = false;
                self.act(FindAction::Delete)
            }
            "-print" => self.act(FindAction::Print('\n')),
            "-print0" => self.act(FindAction::Print('\0')),
            "-ls" | "-printx" => self.act(FindAction::PrintUnknown),
            _ if listed(WRITING, word) => {
                self.rest = self.rest.get(1 + usize::from(word == "-fprintf")..).unwrap_or_default();
                self.act(FindAction::PrintUnknown)
            }
            "-printf" => match self.value() {
                r"%p\n" => self.act(FindAction::Print('\n')),
                r"%p\0" => self.act(FindAction::Print('\0')),
                _ => self.act(FindAction::PrintUnknown),
            },
            "-exec" | "-ok" | "-execdir" | "-okdir" => self.execute(word),
            _ if self.setting(word) => Expression::Constant(true),
            _ => {
                if listed(VALUED_TESTS, word) || word.starts_with("-newer") {
                    self.next();
                }
                Expression::Undecided
            }
        }
    }

    /// Options that stand among the tests and are always true.
    fn setting(&mut self, word: &str) -> bool {
        let (least, most) = self.find.depths.clone().into_inner();
        match word {
            "-maxdepth" => self.find.depths = least..=self.value().parse().unwrap_or(most),
            "-mindepth" => self.find.depths = self.value().parse().unwrap_or(least)..=most,
            "-regextype" => self.flavor = if self.value().contains("basic") { Flavor::Basic } else { Flavor::Extended },
            "-follow" | "-L" => self.find.links = Links::All,
            "-H" => self.find.links = Links::Roots,
            "-nohidden" => self.find.excluded.push(Expression::Name(Pattern::new(".?*", Case::Exact))),
            "-D" | "-S" => drop(self.next()),
            // To BSD's find and to bfs, with a number after it, it is a test.
            "-depth" if self.rest.first().is_some_and(|next| next.text.parse::<i32>().is_ok()) => {
                self.next();
                return false;
            }
            "-depth" | "-d" => self.find.prunes = false,
            _ => return listed(ALWAYS_TRUE, word),
        }
        true
    }

    fn regex(&mut self, case: Case) -> Expression {
        let written = self.value();
        // The default syntax is Emacs's, which groups as a basic expression does.
        let flavor = if written.contains(r"\(") || written.contains(r"\|") { Flavor::Basic } else { self.flavor };
        let anchored = format!("^(?:{})$", regex::translate(written, flavor));
        regex::compile(&anchored, case).map_or(Expression::Undecided, Expression::Regex)
    }

    fn execute(&mut self, word: &str) -> Expression {
        let ends = |at: usize| {
            self.rest[at].text == ";" || (self.rest[at].text == "+" && at > 0 && self.rest[at - 1].text == "{}")
        };
        let length = (0..self.rest.len()).find(|at| ends(*at)).unwrap_or(self.rest.len());
        let argv = self.rest.split_off(..length).unwrap_or_default().to_vec();
        let batched = self.value() == "+";
        let act = self.act(FindAction::Execute(Execute { argv, batched, in_directory: word.ends_with("dir") }));
        // The command's status is the test's result.
        Expression::All(vec![act, if batched { Expression::Constant(true) } else { Expression::Undecided }])
    }

    fn act(&mut self, action: FindAction) -> Expression {
        self.find.actions.push(action);
        Expression::Act(self.find.actions.len() - 1)
    }
}
