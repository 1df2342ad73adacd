//! PowerShell's values.

use std::rc::Rc;

use super::PowerShell;
use super::syntax::Block;
use crate::limits::{self, Limit};
use crate::replay::machine::{Frame, Succeeds, Work};
use crate::system::Kind;
use crate::value::{Holes, Token, Unknown, Value};

#[derive(Clone, PartialEq)]
pub(super) enum Object {
    Null,
    /// As an alternative of a variable: it wasn't set on that branch.
    Unset,
    Flag(bool),
    Number(i64),
    /// A string. With a hole in it, it is also any object that isn't known.
    Text(Rc<str>),
    List(Rc<[Object]>),
    /// A hash table, or an object with these properties.
    Table(Rc<[(Rc<str>, Object)]>),
    Code(Code),
    /// A file or folder.
    Item(Rc<Item>),
    Type(Rc<str>),
    /// One of these, none of which is itself a choice. In a list, an item that may be missing is a choice with an empty list.
    Either(Rc<[Object]>),
}

/// A block, and the text that it is in.
#[derive(Clone)]
pub(super) struct Code {
    pub block: Rc<Block>,
    pub frame: Rc<Frame>,
}

#[derive(PartialEq)]
pub(super) struct Item {
    /// Absolute, and as the machine spells it.
    pub path: String,
    /// `None` if that isn't known.
    pub kind: Option<Kind>,
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.block, &other.block)
    }
}

impl<T: Into<Rc<str>>> From<T> for Object {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Object {
    pub fn nothing() -> Self {
        Self::List(Rc::new([]))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn table<'n>(properties: impl IntoIterator<Item = (&'n str, Self)>) -> Self {
        Self::Table(properties.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    pub fn item(path: String, kind: Option<Kind>) -> Self {
        Self::Item(Rc::new(Item { path, kind }))
    }

    /// The value of what a pipeline puts out.
    pub fn of_output(mut output: Vec<Self>) -> Self {
        match output.len() {
            0 => Self::Null,
            1 => output.remove(0),
            _ => Self::list(output),
        }
    }

    /// What a pipeline or a loop gets of it.
    pub fn items(&self) -> Vec<Self> {
        match self {
            Self::List(items) => items.to_vec(),
            Self::Null | Self::Unset => Vec::new(),
            other => vec![other.clone()],
        }
    }

    pub fn options(&self) -> &[Self] {
        if let Self::Either(options) = self { options } else { std::slice::from_ref(self) }
    }

    /// All that may be in it, at any depth.
    pub fn leaves(&self) -> Vec<Self> {
        match self {
            Self::List(inner) | Self::Either(inner) => inner.iter().flat_map(Self::leaves).collect(),
            other => other.items(),
        }
    }

    pub fn is_choice(&self) -> bool {
        matches!(self, Self::Either(_))
    }

    /// As an item that may be missing.
    pub fn perhaps(&self) -> Self {
        let others = self.options().iter().filter(|option| **option != Self::nothing()).cloned();
        Self::Either(others.chain([Self::nothing()]).collect())
    }

    pub fn property(&self, name: &str) -> Option<&Self> {
        let Self::Table(properties) = self else { return None };
        properties.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// One that stands for both. Of too many texts that is a hole, and of too many others a list of all that they hold.
    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        let mut options = self.options().to_vec();
        options.extend(other.options().iter().filter(|option| !self.options().contains(option)).cloned());
        holes.count_joined(options.len());
        match options.len() {
            1 => options.remove(0),
            ..=limits::ALTERNATIVES => Self::Either(options.into()),
            _ => Self::summary(&options, holes, |texts| texts.merged(holes)),
        }
    }

    /// One that stands for all of `objects`, with their texts folded into one.
    pub fn summary(objects: &[Self], holes: &Holes, fold: impl Fn(&Value) -> Rc<str>) -> Self {
        let (mut texts, mut paths, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let leaves = Vec::from_iter(objects.iter().flat_map(Self::leaves));
        holes.count_joined(leaves.len());
        for leaf in leaves {
            match leaf {
                Self::Text(text) => texts.push(text),
                Self::Number(number) => texts.push(number.to_string().into()),
                Self::Item(item) => paths.push(item.path.as_str().into()),
                other if others.contains(&other) => {}
                other if others.len() < limits::ALTERNATIVES / 2 => others.push(other),
                _ => texts.push(holes.text(Unknown::Varying("one of many objects".into())).into()),
            }
        }
        let folded = |all: Vec<Rc<str>>| (!all.is_empty()).then(|| fold(&Value::any_of(all, holes)));
        others.extend(folded(texts).map(Self::Text));
        others.extend(folded(paths).map(|path| Self::item(path.to_string(), None)));
        let is_list = objects
            .iter()
            .flat_map(Self::options)
            .any(|object| matches!(object, Self::List(items) if !items.is_empty()));
        let mut options = if is_list { vec![Self::list(others.iter().map(Self::perhaps))] } else { others };
        options.extend(
            [Self::Null, Self::Unset]
                .into_iter()
                .filter(|none| objects.iter().any(|object| object.options().contains(none))),
        );
        match options.len() {
            0 => Self::nothing(),
            1 => options.remove(0),
            _ => Self::Either(options.into()),
        }
    }

    /// Takes its size from `room`. `None` if it is larger, or nested too deeply.
    fn measure(&self, room: &mut usize, depth: usize) -> Option<()> {
        *room = room.checked_sub(limits::WORD_BYTES).filter(|_| depth < limits::NESTING)?;
        match self {
            Self::Text(text) => *room = room.checked_sub(text.len())?,
            Self::List(inner) | Self::Either(inner) => inner.iter().try_for_each(|one| one.measure(room, depth + 1))?,
            Self::Table(properties) => properties.iter().try_for_each(|(_, one)| one.measure(room, depth + 1))?,
            _ => {}
        }
        Some(())
    }
}

impl PowerShell<'_, '_> {
    /// `object`, which has just been put together, unless it is too large.
    pub(super) fn bounded(&mut self, object: Object) -> Object {
        let mut room = limits::VALUE_BYTES;
        let fits = object.measure(&mut room, 0).is_some();
        self.machine.budget.spend(limits::VALUE_BYTES - room, Work::Byte);
        let is_affordable = !self.machine.budget.is_spent() || limits::VALUE_BYTES - room < limits::PATH_BYTES;
        if fits && is_affordable { object } else { self.hole(Unknown::Exceeded(Limit::Expansion)) }
    }

    pub(super) fn hole(&self, unknown: Unknown) -> Object {
        self.machine.holes.text(unknown).into()
    }

    pub(super) fn some_number(&self) -> Object {
        self.hole(Unknown::Token(Token::Number))
    }

    pub(super) fn flag(&self, holds: Succeeds) -> Object {
        match holds {
            Succeeds::Maybe => self.hole(Unknown::Varying("true or false".into())),
            known => Object::Flag(known == Succeeds::Yes),
        }
    }

    /// What `maker` makes of `sources`, which isn't known. It holds their secrets, and is still a download if they are.
    pub(super) fn derived(&self, maker: &str, sources: &[Object]) -> Object {
        let (holes, shown) = (self.machine.holes, self.shown(sources));
        let is_marked =
            |unknown: &Unknown| matches!(unknown, Unknown::Download(_) | Unknown::Unread(_) | Unknown::Exceeded(_));
        let mark = holes.within(&shown).map(|(_, unknown)| unknown).find(is_marked);
        let secrets = holes.secrets(&shown).take(limits::LAST_OPERANDS).map(|secret| holes.secret(secret.garbled()));
        String::from_iter([holes.text(mark.unwrap_or_else(|| Unknown::output_of(maker)))].into_iter().chain(secrets))
            .into()
    }

    /// The alternative of `object` that this way takes.
    pub(super) fn chosen(&mut self, object: Object) -> Object {
        let Object::Either(options) = &object else { return object };
        self.machine.choose(options.len()).map_or_else(|| object.clone(), |at| options[at].clone())
    }
}
