//! What a host demands of a settings file. It leaves out the whole of one that falls short, hooks included.

use std::fmt;

use serde_json::Value;

pub struct Schema {
    /// What it reads besides plain JSON.
    pub tolerates: &'static [Laxity],
    /// In bytes.
    pub largest: Option<usize>,
    /// What a value must be, and where. A place is keys joined by dots; `a|b` is either key, `*` any member, and `[]`
    /// any item of a list. A place that the file doesn't have is no fault.
    pub expects: &'static [(Expect, &'static [&'static str])],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Laxity {
    Comments,
    ByteOrderMark,
}

#[derive(Clone, Copy)]
pub enum Expect {
    Text,
    Flag,
    Number,
    Whole {
        least: u64,
    },
    /// A number above 0.
    Positive,
    /// A number from 0 to 1.
    Share,
    OneOf(&'static [&'static str]),
    List,
    ListOf(&'static Expect),
    Object,
    /// An object with at least these keys.
    HasKeys(&'static [&'static str]),
    /// An object with no other keys.
    OnlyKeys(&'static [&'static str]),
    /// An object whose `type` is one of these, with the key that this type needs.
    Typed(&'static [(&'static str, &'static str)]),
    Either(&'static [Expect]),
    OrNull(&'static Expect),
    /// An event that has been written outside `hooks`.
    Absent,
}

/// A value that a host rejects.
pub struct Fault {
    pub place: Vec<Step>,
    pub expected: Expect,
}

#[derive(Clone)]
pub enum Step {
    Key(String),
    Item(usize),
}

impl Schema {
    pub fn faults(&self, settings: &Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (expected, places) in self.expects {
            for (place, value) in places.iter().flat_map(|place| values_at(settings, place)) {
                if !expected.is_met_by(value) {
                    faults.push(Fault { place, expected: *expected });
                }
            }
        }
        faults
    }
}

fn values_at<'v>(settings: &'v Value, place: &str) -> Vec<(Vec<Step>, &'v Value)> {
    let mut found = vec![(Vec::new(), settings)];
    for part in place.split_terminator('.') {
        let below = |(above, value): (Vec<Step>, &'v Value)| {
            children(value, part).into_iter().map(move |(step, child)| ([&above[..], &[step]].concat(), child))
        };
        found = found.into_iter().flat_map(below).collect();
    }
    found
}

fn children<'v>(value: &'v Value, part: &str) -> Vec<(Step, &'v Value)> {
    match value {
        Value::Array(items) if part == "[]" => (0..).map(Step::Item).zip(items).collect(),
        Value::Object(members) => {
            let named = members.iter().filter(|(key, _)| part == "*" || part.split('|').any(|name| name == *key));
            named.map(|(key, member)| (Step::Key(key.clone()), member)).collect()
        }
        _ => Vec::new(),
    }
}

impl Expect {
    fn is_met_by(self, value: &Value) -> bool {
        let (number, members) = (value.as_f64(), value.as_object());
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Whole { least } => number.is_some_and(|number| number.fract() == 0.0 && number >= least as f64),
            Self::Positive => number.is_some_and(|number| number > 0.0),
            Self::Share => number.is_some_and(|number| (0.0..=1.0).contains(&number)),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Self::List => value.is_array(),
            Self::ListOf(item) => value.as_array().is_some_and(|items| items.iter().all(|one| item.is_met_by(one))),
            Self::Object => value.is_object(),
            Self::HasKeys(keys) => members.is_some_and(|members| keys.iter().all(|key| members.contains_key(*key))),
            Self::OnlyKeys(keys) => members.is_some_and(|members| members.keys().all(|key| keys.contains(&&**key))),
            Self::Typed(types) => types.iter().any(|(name, key)| value["type"] == *name && value[*key].is_string()),
            Self::Either(choices) => choices.iter().any(|choice| choice.is_met_by(value)),
            Self::OrNull(expected) => value.is_null() || expected.is_met_by(value),
            Self::Absent => false,
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |words: &[&str]| words.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(", ");
        match *self {
            Self::Text => f.write_str("a string"),
            Self::Flag => f.write_str("true or false"),
            Self::Number => f.write_str("a number"),
            Self::Whole { least } => write!(f, "a whole number of {least} or more"),
            Self::Positive => f.write_str("a number above 0"),
            Self::Share => f.write_str("a number from 0 to 1"),
            Self::OneOf([word]) => write!(f, "\"{word}\""),
            Self::OneOf(words) => write!(f, "one of {}", quoted(words)),
            Self::List => f.write_str("a list"),
            Self::ListOf(item) => write!(f, "a list in which each item is {item}"),
            Self::Object => f.write_str("an object"),
            Self::HasKeys(keys) => write!(f, "an object with {}", quoted(keys)),
            Self::OnlyKeys(keys) => write!(f, "an object with no keys but {}", quoted(keys)),
            Self::Typed(types) => {
                let (name, key) = types.first().copied().unwrap_or_default();
                write!(f, "an object with a known \"type\" and what that needs, such as \"{name}\" with a \"{key}\"")
            }
            Self::Either(choices) => {
                f.write_str(&choices.iter().map(Self::to_string).collect::<Vec<_>>().join(", or "))
            }
            Self::OrNull(expected) => expected.fmt(f),
            Self::Absent => f.write_str("under \"hooks\""),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.place.iter().map(|step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Item(index) => format!("[{index}]"),
        });
        match steps.collect::<String>().strip_prefix('.') {
            Some(place) => write!(f, "`{place}` must be {}", self.expected),
            None => write!(f, "the file must be {}", self.expected),
        }
    }
}
