//! The properties, methods and elements of objects.

use super::binding::Given;
use super::blocks::Scoping;
use super::object::{Item, Object};
use super::state::State;
use super::{Ended, Evaluated, PowerShell, cmdlets};
use crate::effect::Action;
use crate::limits;
use crate::replay::machine::{Succeeds, Work};
use crate::replay::programs::{Arg, Data, Op};
use crate::system::path::{basename, dirname};
use crate::system::{Follow, Kind};
use crate::value::pattern::Case;
use crate::value::{Unknown, text};

impl PowerShell<'_, '_> {
    /// The property of this name, which is in lower case.
    pub(super) fn member(&mut self, state: &mut State, object: &Object, name: &str) -> Object {
        let counts = name == "count" || name == "length";
        match object {
            _ if let Some(value) = object.property(name) => value.clone(),
            Object::Null | Object::Unset if counts => Object::Number(0),
            Object::Null | Object::Unset => Object::Null,
            Object::Type(kind) => self.static_property(state, kind, name),
            Object::Item(item) if name != "count" => self.item_property(state, item, name),
            Object::Either(options) => {
                let holes = self.machine.holes;
                let of_option = |option: &Object| {
                    if *option == Object::nothing() && !counts {
                        option.clone()
                    } else {
                        self.member(state, option, name)
                    }
                };
                options.iter().map(of_option).reduce(|all, one| all.join(&one, holes)).unwrap_or(Object::Null)
            }
            Object::List(items) if counts && !items.iter().any(|item| self.may_repeat(item)) => {
                Object::Number(items.len() as i64)
            }
            Object::Text(text) if name == "length" && text::is_known(text) => {
                Object::Number(text.encode_utf16().count() as i64)
            }
            Object::Text(text) if name == "count" && text::is_known(text) => Object::Number(1),
            _ if counts => self.some_number(),
            Object::List(items) if items.is_empty() => Object::Null,
            Object::List(items) => {
                self.machine.budget.spend(items.len(), Work::Name);
                let values = Vec::from_iter(items.iter().flat_map(|item| self.member(state, item, name).items()));
                self.bounded(Object::of_output(values))
            }
            Object::Table(properties) if name == "keys" => {
                Object::list(properties.iter().map(|(key, _)| Object::Text(key.clone())))
            }
            Object::Table(properties) if name == "values" => {
                Object::list(properties.iter().map(|(_, value)| value.clone()))
            }
            Object::Table(properties)
                if properties.iter().all(|(key, _)| text::is_known(key)) && text::is_known(name) =>
            {
                Object::Null
            }
            // `$PROFILE` names the others.
            Object::Text(_) if name == "currentusercurrenthost" => object.clone(),
            Object::Text(own) if name == "currentuserallhosts" => own.replace("Microsoft.PowerShell_", "").into(),
            // A location is kept as its text.
            Object::Text(_) if name == "path" || name == "providerpath" => object.clone(),
            // A string has no such property, which is how `$path.FullName` comes to be empty.
            Object::Text(text) if text::is_known(text) && name == "fullname" => Object::Null,
            Object::Text(text) if self.machine.holes.only(text).is_some_and(|unknown| !unknown.is_name()) => {
                object.clone()
            }
            Object::Text(text) if self.machine.holes.only(text).is_some() => self.some_number(),
            _ => self.derived(name, std::slice::from_ref(object)),
        }
    }

    fn item_property(&mut self, state: &mut State, item: &Item, name: &str) -> Object {
        let own_name = basename(&item.path);
        let is_one = !self.may_repeat(&own_name.into());
        let extension = own_name.rfind('.').map_or("", |dot| &own_name[dot..]);
        let parent = if is_one { dirname(&item.path).to_owned() } else { self.machine.narrowed_blindly(&item.path) };
        match (name, item.kind) {
            ("fullname" | "pspath" | "fullpath", _) => self.machine.spelled(&item.path).into(),
            ("directoryname" | "psparentpath", _) => self.machine.spelled(&parent).into(),
            ("directory" | "parent", _) => Object::item(parent, is_one.then_some(Kind::Directory)),
            ("name" | "pschildname", _) | ("basename", Some(Kind::Directory)) if is_one => own_name.into(),
            ("basename", _) if is_one => own_name[..own_name.len() - extension.len()].into(),
            ("extension", _) if is_one => extension.into(),
            ("psiscontainer", Some(kind)) => Object::Flag(kind == Kind::Directory),
            ("exists", _) => {
                let exists = self.exists(state, &item.path, None);
                self.flag(exists)
            }
            ("linktype" | "target" | "linktarget", Some(_))
                if self.machine.likely_kind(&mut state.world, &item.path, Follow::NotLast) != Some(Kind::Symlink) =>
            {
                Object::Null
            }
            _ if name == "length" || name.contains("time") => self.some_number(),
            _ => self.derived(name, &[]),
        }
    }

    pub(super) fn index(&mut self, object: &Object, key: &Object) -> Object {
        let position = |length: usize| {
            usize::try_from(self.number(key).map(|at| if at < 0 { at + length as i64 } else { at })?).ok()
        };
        match (object, key) {
            (_, Object::List(keys)) => {
                let elements = Vec::from_iter(keys.iter().flat_map(|key| self.index(object, key).items()));
                self.bounded(Object::list(elements))
            }
            (Object::Table(properties), _) => match object.property(&self.text(key)) {
                Some(value) => value.clone(),
                None if text::is_known(&self.text(key)) => Object::Null,
                None => self.any_of(properties.iter().map(|(_, value)| value.clone())),
            },
            // The order of a listing isn't modelled.
            (Object::List(items), _)
                if self.number(key).is_none()
                    || items.iter().any(|item| self.may_repeat(item) || matches!(item, Object::Item(_))) =>
            {
                self.any_of(items.iter().cloned())
            }
            (Object::List(items), _) => {
                position(items.len()).and_then(|at| items.get(at)).cloned().unwrap_or(Object::Null)
            }
            (Object::Text(text), _) if text::is_known(text) && self.number(key).is_some() => {
                position(text.chars().count())
                    .and_then(|at| text.chars().nth(at))
                    .map_or(Object::Null, |c| c.to_string().into())
            }
            (Object::Null | Object::Item(_), _) => object.clone(),
            _ => self.derived("an index", std::slice::from_ref(object)),
        }
    }

    fn any_of(&self, objects: impl Iterator<Item = Object>) -> Object {
        let leaves = objects.flat_map(|object| object.leaves());
        leaves.reduce(|all, one| all.join(&one, self.machine.holes)).unwrap_or(Object::Null)
    }

    /// The list or table after a method that adds to it.
    pub(super) fn grown(&self, object: &Object, name: &str, args: &[Object]) -> Option<Object> {
        match (object, name, args) {
            (Object::List(items), "add" | "push" | "enqueue", [new]) => {
                Some(Object::list(items.iter().chain([new]).cloned()))
            }
            (Object::List(items), "addrange", [new]) => Some(Object::list(items.iter().cloned().chain(new.items()))),
            (Object::Table(_), "add", [key, value]) => {
                Some(self.with_part(object, std::slice::from_ref(key), value.clone()))
            }
            _ => None,
        }
    }

    pub(super) fn call_method(&mut self, state: &mut State, object: &Object, name: &str, args: &[Object]) -> Evaluated {
        let given = Vec::from_iter(args.iter().cloned().map(Given::of_value));
        let run = |shell: &mut Self, state: &mut State, code| {
            let output = shell.capture(state, |shell, state| shell.invoke(code, &given, None, Scoping::New, state))?;
            Ok(shell.value_of_output(output))
        };
        match (object, name, args) {
            (_, "where", [Object::Code(code), ..]) => Ok(Object::list(self.filtered(state, object.items(), code)?)),
            (_, "foreach", [Object::Code(code), ..]) => {
                let output = self.capture(state, |shell, state| shell.for_each_object(object.items(), code, state))?;
                Ok(self.bounded(Object::list(output)))
            }
            (Object::Code(code), "invoke" | "invokereturnasis", _) => run(self, state, code),
            (Object::Code(_), "getnewclosure", _) => Ok(object.clone()),
            _ if let Some(Object::Code(method)) = &state.get(&format!("function:.{name}")) => run(self, state, method),
            (Object::Null, ..) => Err(Ended::Failed),
            (Object::Type(kind), ..) => self.call_static(state, kind, name, args),
            (Object::Item(item), ..) => Ok(self.item_method(state, item, name, args)),
            (Object::List(items), "contains", [wanted]) => Ok(self.flag(self.is_among(wanted, items, Case::Exact))),
            (Object::List(_), "toarray" | "clone" | "getenumerator", _) => Ok(object.clone()),
            (Object::List(_) | Object::Either(_), ..) => {
                let mut results = Vec::new();
                for item in self.shortened(state, object.items()) {
                    for leaf in item.leaves() {
                        let result = self.call_method(state, &leaf, name, args)?;
                        results.extend(if item.is_choice() { vec![result.perhaps()] } else { result.items() });
                    }
                }
                Ok(self.bounded(Object::of_output(results)))
            }
            (Object::Table(properties), "getenumerator", _) => {
                Ok(Object::list(properties.iter().map(|(key, value)| {
                    Object::table([
                        ("Name", Object::Text(key.clone())),
                        ("Key", Object::Text(key.clone())),
                        ("Value", value.clone()),
                    ])
                })))
            }
            (Object::Table(_), "containskey" | "contains", [key]) if text::is_known(&self.text(key)) => {
                Ok(Object::Flag(object.property(&self.text(key)).is_some()))
            }
            _ => Ok(self
                .string_method(object, name, args)
                .unwrap_or_else(|| self.other_method(state, object, name, args))),
        }
    }

    fn item_method(&mut self, state: &mut State, item: &Item, name: &str, args: &[Object]) -> Object {
        let (own, is_file) = (Object::from(self.machine.spelled(&item.path)), item.kind == Some(Kind::File));
        let kind = if is_file { "io.file" } else { "io.directory" };
        let (kind, name) = match name {
            "tostring" => return own,
            "delete" if !is_file && args.is_empty() => {
                self.act(state, &Action::Remove, &Arg::new(&item.path));
                (kind, name)
            }
            "moveto" => (kind, "move"),
            "copyto" => (kind, "copy"),
            "create" if !is_file => (kind, "createdirectory"),
            _ => (kind, name),
        };
        self.call_static(state, kind, name, &[&[own], args].concat()).unwrap_or(Object::Null)
    }

    fn string_method(&mut self, object: &Object, name: &str, args: &[Object]) -> Option<Object> {
        let (holes, text) = (self.machine.holes, self.text(object));
        self.machine.budget.spend(text.len(), Work::Parsed);
        let words = Vec::from_iter(args.iter().flat_map(Object::leaves).map(|arg| self.text(&arg)));
        let is_given =
            |c: char| if words.is_empty() { c.is_whitespace() } else { words.iter().any(|word| word.contains(c)) };
        let place = |at: usize| usize::try_from(self.number(args.get(at)?)?).ok();
        let test = |holds: fn(&str, &str) -> bool| {
            let sides = self.real_text(object).zip(args.first().and_then(|other| self.real_text(other)));
            // A second argument says how to compare, and is given to ignore case.
            let folded = |side: String| if args.len() > 1 { side.to_lowercase() } else { side };
            self.flag(sides.map_or(Succeeds::Maybe, |(one, other)| Succeeds::when(holds(&folded(one), &folded(other)))))
        };
        let is_whole = holes.within(&text).all(|(_, unknown)| matches!(unknown, Unknown::Secret(_)));
        Some(match (name, &words[..]) {
            ("tostring", _) => text.into(),
            ("trim", _) => text.trim_matches(is_given).into(),
            ("trimend", _) => text.trim_end_matches(is_given).into(),
            ("trimstart", _) => text.trim_start_matches(is_given).into(),
            ("tolower" | "tolowerinvariant", _) => text.to_lowercase().into(),
            ("toupper" | "toupperinvariant", _) => text.to_uppercase().into(),
            ("startswith", _) => test(|one, other| one.starts_with(other)),
            ("endswith", _) => test(|one, other| one.ends_with(other)),
            ("contains", _) => test(|one, other| one.contains(other)),
            ("equals", _) => test(|one, other| one == other),
            ("replace", [old, new])
                if !old.is_empty() && text.len().saturating_mul(new.len()) < limits::VALUE_BYTES =>
            {
                text.replace(old, new).into()
            }
            ("split", [separator, ..]) if is_whole && !separator.is_empty() && text.len() < limits::PATH_BYTES * 16 => {
                Object::list(
                    text.splitn(place(1).filter(|most| *most > 1).unwrap_or(usize::MAX), separator.as_str())
                        .map(Object::from),
                )
            }
            ("substring", _) if is_whole => {
                let (start, length) = (place(0)?, if args.len() > 1 { place(1)? } else { usize::MAX });
                holes.changed(&text, |text| text.chars().skip(start).take(length).collect()).into()
            }
            ("substring", _) if holes.only(&text).is_some_and(|unknown| unknown.is_name()) => object.clone(),
            ("indexof", [part]) if is_whole => {
                Object::Number(text.find(part.as_str()).map_or(-1, |at| text[..at].chars().count() as i64))
            }
            ("lastindexof", [part]) if is_whole => {
                Object::Number(text.rfind(part.as_str()).map_or(-1, |at| text[..at].chars().count() as i64))
            }
            _ if name.starts_with("add") && holes.only(&text).is_some_and(|unknown| unknown.is_name()) => {
                object.clone()
            }
            _ => return None,
        })
    }

    /// The methods of objects that aren't known, as far as their names tell: a web client's, a process's, and those of COM's file system.
    fn other_method(&mut self, state: &mut State, object: &Object, name: &str, args: &[Object]) -> Object {
        match (name, args) {
            ("downloadstring" | "downloaddata", _) => return self.hole(Unknown::Download(name.into())),
            ("downloadfile", [_, file]) => {
                let file = Arg::new(self.process_path(state, file));
                self.perform(state, Op::Write(Action::Overwrite, file, Data::Download));
            }
            ("kill" | "terminate", _) => self.perform(state, cmdlets::ending_of(self, object)),
            ("deletefolder" | "deletefile", [path, ..]) => {
                let path = Arg::new(self.process_path(state, path));
                self.act(state, &Action::RemoveTree, &path);
            }
            _ => {}
        }
        self.may_throw(state);
        self.derived(name, &[std::slice::from_ref(object), args].concat())
    }
}
