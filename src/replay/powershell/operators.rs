//! Operators and casts.

use regex_lite::Regex;

use super::PowerShell;
use super::object::Object;
use super::paths::wildcard;
use super::state::State;
use super::syntax::{Comparison, Operator};
use crate::limits;
use crate::replay::machine::{Succeeds, Work};
use crate::system::Kind;
use crate::value::pattern::{Case, Pattern};
use crate::value::{regex, text};

impl PowerShell<'_, '_> {
    pub(super) fn prefixed(&mut self, state: &mut State, operator: Operator, value: Object) -> Object {
        match operator {
            Operator::Not => {
                let holds = self.tested(state, &value);
                self.flag(holds.negated())
            }
            Operator::Join => self.operate(state, operator, value, &"".into()),
            Operator::Split(_) => self.operate(state, operator, self.text(&value).trim().into(), &r"\s+".into()),
            _ => self.operate(state, operator, Object::Number(0), &value),
        }
    }

    pub(super) fn operate(&mut self, state: &mut State, operator: Operator, left: Object, right: &Object) -> Object {
        let numbers = self.number(&left).zip(self.number(right));
        let counted = |result: Option<i64>| result.map_or_else(|| self.some_number(), Object::Number);
        match (operator, &left) {
            (Operator::Coalesce, Object::Null) | (Operator::Add, Object::Null) => right.clone(),
            (Operator::Coalesce, _) => {
                let is_there = self.tested(state, &left) == Succeeds::Yes;
                if is_there { left } else { left.join(right, self.machine.holes) }
            }
            (Operator::Add, Object::List(items)) => {
                self.bounded(Object::list(items.iter().cloned().chain(right.items())))
            }
            (Operator::Add, Object::Table(ours)) if let Object::Table(theirs) = right => {
                self.bounded(Object::Table(ours.iter().chain(theirs.iter()).cloned().collect()))
            }
            (Operator::Add, Object::Number(_)) => counted(numbers.and_then(|(one, other)| one.checked_add(other))),
            (Operator::Add, _) if left == self.some_number() && self.number(right).is_some() => left,
            (Operator::Add, _) => self.affordable(self.text(&left) + &self.text(right)),
            (Operator::Subtract, _) => counted(numbers.and_then(|(one, other)| one.checked_sub(other))),
            (Operator::Multiply, Object::Number(_)) => counted(numbers.and_then(|(one, other)| one.checked_mul(other))),
            (Operator::Range, _) => {
                match numbers.filter(|(from, to)| from.abs_diff(*to) < limits::COUNTED_WORDS as u64) {
                    Some((from, to)) if from <= to => self.bounded(Object::list((from..=to).map(Object::Number))),
                    Some((from, to)) => self.bounded(Object::list((to..=from).rev().map(Object::Number))),
                    None => Object::list([self.some_number(), self.some_number()].iter().map(Object::perhaps)),
                }
            }
            (Operator::Format, _) => self.formatted(&self.text(&left), &right.items()),
            (Operator::Join, _) => self.joined(&left.items(), &self.text(right)),
            (Operator::As, _) => self.cast(state, &self.text(right), left),
            (Operator::Is { is_negated }, _) => self.flag(negated_if(is_negated, is_of_type(&left, &self.text(right)))),
            (Operator::Split(case), _) => self.split(&left, &right.items(), case),
            (Operator::Replace(case), _) => self.replaced(&left, &right.items(), case),
            (Operator::Compare { by, case, is_negated }, _) => {
                self.compared(state, (by, case, is_negated), &left, right)
            }
            _ => self.derived("a calculation", &[]),
        }
    }

    pub(super) fn joined(&mut self, items: &[Object], separator: &str) -> Object {
        if items.len().saturating_mul(separator.len()) > limits::VALUE_BYTES {
            return self.derived("-join", items);
        }
        let texts = items.iter().map(|item| {
            if item.is_choice() {
                self.shown(std::slice::from_ref(item)).trim_end().to_owned()
            } else {
                self.text(item)
            }
        });
        self.affordable(Vec::from_iter(texts).join(separator))
    }

    /// `{0}` is the first argument. One with a format of its own is a date or a number.
    pub(super) fn formatted(&mut self, template: &str, args: &[Object]) -> Object {
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            let (field, rest) = piece.split_once('}').unwrap_or(("", piece));
            text += &match field.split([':', ',']).next().and_then(|at| args.get(at.parse::<usize>().ok()?)) {
                Some(_) if field.contains(':') => self.text(&self.some_number()),
                Some(arg) => self.text(arg),
                None => "{".to_owned(),
            };
            text += rest;
            if text.len() > limits::VALUE_BYTES {
                break;
            }
        }
        self.affordable(text)
    }

    fn regex(&mut self, expression: &Object, case: Case) -> Option<Regex> {
        self.machine.budget.spend(1, Work::Expression);
        regex::compile(&self.text(expression), case)
    }

    /// What `change` makes of each item's text. A hole is one character to it. The result isn't known for an item with a
    /// hole that may stand for several lines or words.
    fn on_each_text(
        &mut self,
        subject: &Object,
        maker: &str,
        change: impl Fn(&str) -> Option<Vec<Object>>,
    ) -> Vec<Object> {
        let mut changed = Vec::new();
        for item in if *subject == Object::Null { vec!["".into()] } else { subject.items() } {
            let text = self.text(&item);
            let is_affordable = self.machine.budget.affords(text.len());
            self.machine.budget.spend(text.len(), Work::Parsed);
            let is_plain = is_affordable
                && self.machine.holes.within(&text).all(|(_, unknown)| !unknown.may_repeat() || unknown.is_name());
            changed.extend(
                is_plain.then(|| change(&text)).flatten().unwrap_or_else(|| vec![self.derived(maker, &[item])]),
            );
        }
        changed
    }

    pub(super) fn split(&mut self, subject: &Object, args: &[Object], case: Case) -> Object {
        let separator = args.first().and_then(|separator| self.regex(separator, case));
        let most = args.get(1).and_then(|most| usize::try_from(self.number(most)?).ok()).filter(|most| *most > 0);
        let parts = self.on_each_text(subject, "-split", |text| {
            let parts = Vec::from_iter(
                separator.as_ref()?.splitn(text, most.unwrap_or(limits::DIRECTORY_ENTRIES)).map(Object::from),
            );
            (parts.len() < limits::DIRECTORY_ENTRIES).then_some(parts)
        });
        self.bounded(Object::list(parts))
    }

    pub(super) fn replaced(&mut self, subject: &Object, args: &[Object], case: Case) -> Object {
        let pattern = args
            .first()
            .and_then(|pattern| self.regex(pattern, case))
            .filter(|_| !matches!(args.get(1), Some(Object::Code(_))));
        // .NET reads `$1x` as the first group and an `x`.
        let with = args.get(1).map_or(String::new(), |with| self.text(with));
        let groups = with.contains('$').then(|| Regex::new(r"\$(\d+)").ok()).flatten();
        let with = groups.map_or(with.clone(), |groups| groups.replace_all(&with, "$${$1}").into_owned());
        let texts = self.on_each_text(subject, "-replace", |text| {
            let is_small = text.len().saturating_mul(with.len()) < limits::VALUE_BYTES;
            Some(vec![pattern.as_ref().filter(|_| is_small)?.replace_all(text, with.as_str()).as_ref().into()])
        });
        self.bounded(if matches!(subject, Object::List(_)) { Object::list(texts) } else { Object::of_output(texts) })
    }

    fn compared(&mut self, state: &mut State, how: (Comparison, Case, bool), left: &Object, right: &Object) -> Object {
        let (by, case, is_negated) = how;
        let holds = match (by, left) {
            (Comparison::Contains, _) => self.is_among(right, &left.items(), case),
            (Comparison::In, _) => self.is_among(left, &right.items(), case),
            (_, Object::List(items)) => {
                let expression = (by == Comparison::Match).then(|| self.regex(right, case)).flatten();
                self.machine.budget.spend(items.len(), Work::Name);
                let test =
                    |item: &Object| negated_if(is_negated, self.compare(by, case, item, right, expression.as_ref()));
                let tests = Vec::from_iter(items.iter().map(test));
                return Object::list(self.selected(state, items, &tests));
            }
            (Comparison::Match, _) => {
                let expression = self.regex(right, case);
                let holds = self.compare(by, case, left, right, expression.as_ref());
                if holds != Succeeds::No {
                    state.set("matches", self.groups(left, expression.as_ref()));
                }
                holds
            }
            _ => {
                if [left, right].iter().any(|side| self.text(side).is_empty()) {
                    [left, right].into_iter().for_each(|side| _ = self.tested(state, side));
                }
                self.compare(by, case, left, right, None)
            }
        };
        self.flag(negated_if(is_negated, holds))
    }

    /// Those of `items` whose test holds, and perhaps those for which that isn't known.
    pub(super) fn selected(&self, state: &mut State, items: &[Object], tests: &[Succeeds]) -> Vec<Object> {
        if tests.contains(&Succeeds::Maybe) {
            state.world.forget_listings();
        }
        let keep = |(item, holds): (&Object, &Succeeds)| match (holds, item) {
            (Succeeds::No, _) => None,
            (Succeeds::Yes, _) => Some(item.clone()),
            (Succeeds::Maybe, Object::Item(item)) if item.kind.is_none() => {
                Some(Object::item(self.machine.narrowed_blindly(&item.path), None))
            }
            (Succeeds::Maybe, _) if super::cmdlets::is_every_process(item) => {
                Some(self.derived("a filter", &[]).perhaps())
            }
            (Succeeds::Maybe, _) => Some(item.perhaps()),
        };
        items.iter().zip(tests).filter_map(keep).collect()
    }

    /// Some of `items`, of which it isn't known which.
    pub(super) fn some_of(&self, state: &mut State, items: &[Object]) -> Vec<Object> {
        self.selected(state, items, &vec![Succeeds::Maybe; items.len()])
    }

    /// What `$Matches` holds.
    fn groups(&self, subject: &Object, expression: Option<&Regex>) -> Object {
        let text = self.text(subject);
        let Some((expression, found)) =
            expression.and_then(|expression| Some((expression, expression.captures(&text)?)))
        else {
            return self.derived("-match", std::slice::from_ref(subject));
        };
        let named = expression
            .capture_names()
            .enumerate()
            .map(|(at, name)| (name.map_or(at.to_string(), str::to_owned), found.get(at)));
        Object::Table(named.filter_map(|(name, group)| Some((name.into(), group?.as_str().into()))).collect())
    }

    pub(super) fn is_among(&self, wanted: &Object, items: &[Object], case: Case) -> Succeeds {
        let tests = items.iter().map(|item| self.compare(Comparison::Equal, case, item, wanted, None));
        tests.fold(Succeeds::No, Succeeds::or)
    }

    pub(super) fn compare(
        &self,
        by: Comparison,
        case: Case,
        left: &Object,
        right: &Object,
        expression: Option<&Regex>,
    ) -> Succeeds {
        let is_empty = |side: &Object| matches!(side, Object::Null) || *side == Object::from("");
        let (Some(one), Some(other)) = (self.real_text(left), self.real_text(right)) else {
            let is_something = |side: &Object| self.truth(side) == Succeeds::Yes;
            let differ = (is_empty(left) && is_something(right)) || (is_empty(right) && is_something(left));
            return if by == Comparison::Equal && differ { Succeeds::No } else { Succeeds::Maybe };
        };
        let numbers = self.number(left).zip(self.number(right)).filter(|_| matches!(left, Object::Number(_)));
        let folded = |text: &str| if case == Case::Folded { text.to_lowercase() } else { text.to_owned() };
        Succeeds::when(match (by, numbers) {
            (Comparison::Like, _) => Pattern::new(&wildcard(&other), case).matches(&one),
            (Comparison::Match, _) if let Some(expression) = expression => expression.is_match(&one),
            (Comparison::Equal, _) if *left == Object::Null || *right == Object::Null => left == right,
            (Comparison::Equal, _) if let Object::Flag(holds) = left => Succeeds::when(*holds) == self.truth(right),
            (Comparison::Equal, Some((one, other))) => one == other,
            (Comparison::Equal, None) => folded(&one) == folded(&other),
            (Comparison::Less, Some((one, other))) => one < other,
            (Comparison::Greater, Some((one, other))) => one > other,
            _ => return Succeeds::Maybe,
        })
    }

    pub(super) fn cast(&mut self, state: &mut State, name: &str, value: Object) -> Object {
        match name {
            "void" => Object::Null,
            "string" => self.text(&value).into(),
            "bool" | "boolean" | "switch" => {
                let holds = self.tested(state, &value);
                self.flag(holds)
            }
            "int" | "long" | "int32" | "int64" if let Some(number) = self.number(&value) => Object::Number(number),
            "int" | "long" | "int32" | "int64" => {
                self.may_throw(state);
                self.some_number()
            }
            "char" if let Object::Number(code @ 0..0xD800) = value => {
                char::from_u32(code as u32).map_or(Object::Null, |c| c.to_string().into())
            }
            "io.fileinfo" | "io.directoryinfo" => {
                let path = self.process_path(state, &value);
                self.item_at(state, path)
            }
            _ if name == "array" || name.ends_with("[]") || name.contains("list") => Object::list(value.items()),
            _ => value,
        }
    }
}

fn negated_if(is_negated: bool, holds: Succeeds) -> Succeeds {
    if is_negated { holds.negated() } else { holds }
}

fn is_of_type(object: &Object, name: &str) -> Succeeds {
    match (object, name) {
        (Object::Item(item), "io.fileinfo" | "io.directoryinfo") if let Some(kind) = item.kind => {
            Succeeds::when((kind == Kind::Directory) == (name == "io.directoryinfo"))
        }
        (Object::Text(text), "string") if text::is_known(text) => Succeeds::Yes,
        _ => Succeeds::Maybe,
    }
}
