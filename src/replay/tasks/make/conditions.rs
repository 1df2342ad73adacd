//! `ifeq`, `ifdef` and their like: which lines of a makefile count.

use super::expand::split_arguments;
use super::makefile::Makefile;
use crate::replay::machine::Succeeds;
use crate::value::text;

/// Where reading stands in a conditional.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branch {
    Taken,
    /// No condition has held so far.
    NotYet,
    /// An earlier branch was taken, or the whole conditional is in one that isn't.
    Past,
    /// A condition isn't known, so this branch and the later ones are all read.
    Unknown,
}

impl Makefile<'_, '_> {
    pub(super) fn is_certainly_active(&self) -> bool {
        !self.branches.contains(&Branch::Unknown)
    }

    pub(super) fn is_active(&self) -> bool {
        self.branches.iter().all(|branch| matches!(branch, Branch::Taken | Branch::Unknown))
    }

    /// The branch that starts with this condition. A plain `else` has none.
    pub(super) fn branch(&mut self, kind: &str, operands: &str) -> Branch {
        let holds = match kind {
            "ifdef" | "ifndef" => self.is_defined(operands),
            "ifeq" | "ifneq" => self.are_equal(operands),
            _ => return Branch::Taken,
        };
        match holds {
            Succeeds::Maybe => Branch::Unknown,
            _ if holds == Succeeds::when(!kind.starts_with("ifn")) => Branch::Taken,
            _ => Branch::NotYet,
        }
    }

    fn is_defined(&mut self, name: &str) -> Succeeds {
        let name = self.expand(name);
        let values = match self.variables.get(&name) {
            Some(variable) => variable.values.clone(),
            None => vec![self.variable(&name).into()],
        };
        agreed(values.iter().map(|value| self.is_true(value)))
    }

    fn are_equal(&mut self, operands: &str) -> Succeeds {
        let sides = match operands.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')) {
            Some(inside) => split_arguments(inside, 2),
            None => operands.split(['"', '\'']).skip(1).step_by(2).collect(),
        };
        let [left, right] = sides[..] else { return Succeeds::Maybe };
        let (lefts, rights) = (self.expansions(left.trim()), self.expansions(right.trim()));
        let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| [left, right]));
        agreed(pairs.map(|sides| match sides.map(|side| self.defined_part(side).trim().to_owned()) {
            [left, right] if text::is_known(&left) && text::is_known(&right) => Succeeds::when(left == right),
            [empty, other] | [other, empty] if empty.is_empty() && self.is_true(&other) == Succeeds::Yes => {
                Succeeds::No
            }
            _ => Succeeds::Maybe,
        }))
    }
}

/// What holds for all the values that a condition may have.
fn agreed(answers: impl Iterator<Item = Succeeds>) -> Succeeds {
    answers.reduce(Succeeds::either).unwrap_or(Succeeds::Maybe)
}
