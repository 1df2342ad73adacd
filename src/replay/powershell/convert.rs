//! An object as a string, a number or a truth value.

use super::PowerShell;
use super::object::Object;
use crate::replay::machine::Succeeds;
use crate::value::{Unknown, Value, text};

impl PowerShell<'_, '_> {
    /// The lines in which `objects` may be printed.
    pub(super) fn shown(&self, objects: &[Object]) -> String {
        objects.iter().flat_map(Object::leaves).map(|leaf| self.text(&leaf) + "\n").collect()
    }

    /// `object` as a string.
    pub(super) fn text(&self, object: &Object) -> String {
        let one_of = |options: &[Object]| {
            Value::any_of(options.iter().map(|option| self.text(option)), self.machine.holes)
                .merged(self.machine.holes)
                .to_string()
        };
        match object {
            Object::Null | Object::Unset => String::new(),
            Object::Flag(holds) => (if *holds { "True" } else { "False" }).to_owned(),
            Object::Number(number) => number.to_string(),
            Object::Text(text) | Object::Type(text) => text.to_string(),
            Object::List(items) if !items.is_empty() && items.iter().all(Object::is_choice) => one_of(&object.leaves()),
            Object::List(items) => Vec::from_iter(items.iter().map(|item| self.text(item))).join(" "),
            Object::Table(properties) => {
                let pairs = properties
                    .iter()
                    .map(|(name, value)| format!("{name}={}", self.shown(std::slice::from_ref(value)).trim_end()));
                format!("@{{{}}}", Vec::from_iter(pairs).join("; "))
            }
            Object::Code(code) => code.block.span.of(&code.frame.text).to_owned(),
            Object::Item(item) => self.machine.spelled(&item.path),
            Object::Either(options) => one_of(options),
        }
    }

    /// Its text with the secrets in it spelled out, if all of that is known. It is only for comparing, and must never
    /// become an object or reach a reason.
    pub(super) fn real_text(&self, object: &Object) -> Option<String> {
        let text = self.text(object);
        let real = if self.machine.holes.has_secret(&text) {
            self.machine.holes.unveiled(&text)?.as_str().to_owned()
        } else {
            text
        };
        text::is_known(&real).then_some(real)
    }

    pub(super) fn number(&self, object: &Object) -> Option<i64> {
        match object {
            Object::Number(number) => Some(*number),
            Object::Null | Object::Flag(false) => Some(0),
            Object::Flag(true) => Some(1),
            Object::Text(text) if text.is_empty() => Some(0),
            Object::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// Whether as an item it may stand for any number of them.
    pub(super) fn may_repeat(&self, object: &Object) -> bool {
        match object {
            Object::Text(text) => {
                self.machine.holes.within(text).any(|(_, unknown)| unknown.may_repeat() && !unknown.is_name())
            }
            Object::Item(item) => item.kind.is_none() && !text::is_known(&item.path),
            _ => object.is_choice(),
        }
    }

    pub(super) fn truth(&self, object: &Object) -> Succeeds {
        match object {
            Object::Null | Object::Unset => Succeeds::No,
            Object::Flag(holds) => Succeeds::when(*holds),
            Object::Number(number) => Succeeds::when(*number != 0),
            // A variable that nothing sets counts as set here, since its being empty is replayed as another way.
            Object::Text(text)
                if matches!(self.machine.holes.only(text), Some(Unknown::Variable(_) | Unknown::Settled(_))) =>
            {
                Succeeds::Yes
            }
            Object::Text(text) if text.starts_with(text::is_hole) => Succeeds::Maybe,
            Object::Text(text) => Succeeds::when(!text.is_empty()),
            Object::List(items) => match &items[..] {
                [only] => self.truth(only),
                _ if items.iter().filter(|item| !self.may_repeat(item)).count() > 1 => Succeeds::Yes,
                [] => Succeeds::No,
                _ => Succeeds::Maybe,
            },
            Object::Either(options) => {
                options.iter().map(|option| self.truth(option)).reduce(Succeeds::either).unwrap_or(Succeeds::No)
            }
            _ if self.may_repeat(object) => Succeeds::Maybe,
            _ => Succeeds::Yes,
        }
    }
}
