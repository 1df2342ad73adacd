//! What sed, awk and cut do to each line, as one small script.

use std::ops::{Range, RangeInclusive};

use crate::effect::Order;
use crate::value::marked::Marked;
use crate::value::pattern::Case;
use crate::value::regex::{self, Finder};
use crate::value::text;

#[derive(PartialEq)]
pub struct Script {
    /// Each is applied to every line in turn. Nothing is printed unless one says so.
    pub steps: Vec<Step>,
    pub fidelity: Fidelity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fidelity {
    Exact,
    /// The real program prints some of the same lines.
    SomeLines,
    /// It prints nothing else of its input, but maybe in another form.
    SomeParts,
    /// A regular expression in it may mean something else to the real program.
    Unsure,
}

#[derive(PartialEq)]
pub struct Step {
    pub when: When,
    pub does: Does,
}

#[derive(PartialEq)]
pub enum When {
    Always,
    /// Counted from one.
    Lines(RangeInclusive<usize>),
    Matches(Fields, Expression),
    Not(Box<Self>),
    Maybe,
}

#[derive(PartialEq)]
pub struct Expression {
    /// In the syntax of the regex crate.
    pub translated: String,
    pub case: Case,
}

#[derive(PartialEq)]
pub enum Does {
    Substitute {
        expression: Expression,
        with: Vec<Piece>,
        most: usize,
    },
    Print(Vec<Piece>),
    /// Goes on with the next line.
    Skip,
}

#[derive(Clone, PartialEq)]
pub enum Piece {
    Text(String),
    /// A group of a substitution's match.
    Group(usize),
    Of(Fields),
}

/// Some parts of a line, counted from one.
#[derive(Clone, PartialEq)]
pub enum Fields {
    All,
    /// As `cut` takes them: a line without the delimiter passes whole.
    Delimited(char, Vec<RangeInclusive<usize>>),
    Characters(Vec<RangeInclusive<usize>>),
    /// As awk takes one: a space stands for any run of blanks, and no position for the last.
    Column {
        separator: String,
        position: Option<usize>,
    },
}

impl Step {
    pub fn always(does: Does) -> Self {
        Self { when: When::Always, does }
    }
}

impl Does {
    pub fn print(fields: Fields) -> Self {
        Self::Print(vec![Piece::Of(fields)])
    }
}

impl Expression {
    pub fn exact(translated: String) -> Self {
        Self { translated, case: Case::Exact }
    }
}

impl Fields {
    fn of(&self, line: &Marked) -> Marked {
        let text = line.as_str();
        let place = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            start..start + part.len()
        };
        let (parts, between): (Vec<Range<usize>>, String) = match self {
            Self::Delimited(delimiter, wanted) if text.contains(*delimiter) => {
                (chosen(text.split(*delimiter).map(place), wanted), delimiter.to_string())
            }
            Self::All | Self::Delimited(..) => return line.clone(),
            Self::Characters(wanted) => (chosen(text.split_inclusive(|_| true).map(place), wanted), String::new()),
            Self::Column { separator, position } => {
                let fields: Vec<&str> = match separator.as_str() {
                    " " => text.split([' ', '\t']).filter(|field| !field.is_empty()).collect(),
                    _ => text.split(separator).collect(),
                };
                let field = position.map_or(fields.last(), |position| fields.get(position - 1));
                (field.map(|field| place(field)).into_iter().collect(), String::new())
            }
        };
        let mut out = Marked::default();
        for (count, part) in parts.iter().enumerate() {
            // The delimiter between two neighbours is the line's own, and may be part of a secret.
            match count.checked_sub(1).map(|before| parts[before].end) {
                Some(end) if end + between.len() == part.start => out.push_part(line, end..part.start),
                Some(_) => out.push_str(&between),
                None => {}
            }
            out.push_part(line, part.clone());
        }
        out
    }
}

fn chosen<T>(items: impl Iterator<Item = T>, wanted: &[RangeInclusive<usize>]) -> Vec<T> {
    items.zip(1..).filter(|(_, at)| wanted.iter().any(|range| range.contains(at))).map(|(item, _)| item).collect()
}

/// Whether a step applies to a line.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Yes,
    No,
    Maybe,
}

impl Holds {
    fn when(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }

    fn negated(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
        }
    }
}

impl When {
    /// Whether it holds for each line.
    fn of(&self, lines: &[Marked], order: Order) -> Vec<Holds> {
        let each = |holds: &dyn Fn(&Marked, usize) -> Holds| {
            lines.iter().zip(1..).map(|(line, number)| holds(line, number)).collect()
        };
        match self {
            Self::Always => each(&|_, _| Holds::Yes),
            Self::Lines(range) if order == Order::Known => each(&|_, number| Holds::when(range.contains(&number))),
            Self::Matches(fields, Expression { translated, case }) => {
                let regex = regex::compile(translated, *case);
                each(&|line, _| match &regex {
                    Some(regex) if text::is_known(line.as_str()) => {
                        Holds::when(regex.is_match(fields.of(line).as_str()))
                    }
                    _ => Holds::Maybe,
                })
            }
            Self::Not(when) => when.of(lines, order).into_iter().map(Holds::negated).collect(),
            Self::Lines(_) | Self::Maybe => each(&|_, _| Holds::Maybe),
        }
    }
}

impl Script {
    pub fn exact(steps: Vec<Step>) -> Self {
        Self { steps, fidelity: Fidelity::Exact }
    }

    /// Whether it makes one line of each line, whatever that holds and wherever it stands.
    pub fn only_rewrites(&self) -> bool {
        let prints = self.steps.iter().filter(|step| matches!(step.does, Does::Print(_))).count();
        let is_plain = |step: &Step| matches!(step.when, When::Always) && !matches!(step.does, Does::Skip);
        self.fidelity == Fidelity::Exact && prints == 1 && self.steps.iter().all(is_plain)
    }

    /// Whether it prints some of the lines as they are.
    pub fn only_selects(&self) -> bool {
        let selects = |step: &Step| match &step.does {
            Does::Print(pieces) => matches!(pieces[..], [Piece::Of(Fields::All)]),
            Does::Skip => true,
            Does::Substitute { .. } => false,
        };
        self.fidelity != Fidelity::SomeParts && self.steps.iter().all(selects)
    }

    /// What it prints for each of `lines`, and whether that is surely all printed. `None` if that can't be worked out.
    pub fn run(&self, mut lines: Vec<Marked>, order: Order) -> Option<(Vec<Marked>, Order)> {
        if self.fidelity == Fidelity::Unsure {
            return None;
        }
        let (mut printed, mut is_skipped) = (vec![Marked::default(); lines.len()], vec![false; lines.len()]);
        let mut is_sure = self.fidelity == Fidelity::Exact;
        for Step { when, does } in &self.steps {
            let finder = match does {
                Does::Substitute { expression, .. } => Some(Finder::new(&expression.translated, expression.case)?),
                _ => None,
            };
            for (at, holds) in when.of(&lines, order).into_iter().enumerate() {
                if is_skipped[at] || holds == Holds::No {
                    continue;
                }
                is_sure &= holds == Holds::Yes;
                match does {
                    Does::Print(pieces) => printed[at].push_line(&filled(pieces, &lines[at], |_| None)),
                    Does::Skip => is_skipped[at] = holds == Holds::Yes,
                    Does::Substitute { .. } if holds == Holds::Maybe => return None,
                    Does::Substitute { with, most, .. } => {
                        lines[at] = substituted(&lines[at], finder.as_ref()?, with, *most)?
                    }
                }
            }
        }
        Some((printed, if is_sure { order } else { Order::Unknown }))
    }
}

fn filled(pieces: &[Piece], line: &Marked, group: impl Fn(usize) -> Option<Range<usize>>) -> Marked {
    let mut out = Marked::default();
    for piece in pieces {
        match piece {
            Piece::Text(text) => out.push_str(text),
            Piece::Group(number) => out.push_part(line, group(*number).unwrap_or(0..0)),
            Piece::Of(fields) => out.push(&fields.of(line)),
        }
    }
    out
}

fn substituted(line: &Marked, finder: &Finder, with: &[Piece], most: usize) -> Option<Marked> {
    /// Substitutions can double a line again and again.
    const LONGEST: usize = 1 << 20;
    let (mut out, mut at) = (Marked::default(), 0);
    for captures in finder.matches(line, most)? {
        let found = captures.get(0).filter(|_| out.as_str().len() < LONGEST)?.range();
        out.push_part(line, at..found.start);
        out.push(&filled(with, line, |number| Some(captures.get(number)?.range())));
        at = found.end;
    }
    out.push_part(line, at..line.as_str().len());
    Some(out)
}
