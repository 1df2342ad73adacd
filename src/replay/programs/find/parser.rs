//! The grammar of find's arguments, for GNU's, BSD's and bfs at once.

use super::{Execute, Expression, Find, FindAction, Links, WRITING};
use crate::limits;
use crate::replay::programs::{Arg, listed};
use crate::value::pattern::{Case, Pattern};
use crate::value::regex::{self, Flavor};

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

impl Find {
    pub(in crate::replay::programs) fn parse(args: &[Arg]) -> Self {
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
}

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
