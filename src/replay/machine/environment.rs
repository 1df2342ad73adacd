//! The secrets in a process's environment: those of the agent's own, and those that a `.env` file puts there.

use std::rc::Rc;

use super::{Binding, Machine, Stream, World};
use crate::effect::Action;
use crate::replay::programs::Arg;
use crate::value::credential::{self, Naming};
use crate::value::secret::{Bulk, Origin, Secret, Source};
use crate::value::{Value, text};

/// Which of a shell's variables a command lists, and how.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    /// As `env` does.
    Environment,
    /// As `export -p` does.
    Exports,
    /// As `set` does.
    All,
}

impl Machine<'_> {
    /// What the variable holds that the line hasn't set, if that is a secret.
    pub(super) fn inherited_secret(&self, world: &World, name: &str) -> Option<String> {
        let own = self.scene.oracle.variable(name).filter(|_| self.elsewhere.is_none());
        own.and_then(|value| self.veiled_variable(name, &value, Bulk::OneValue)).or_else(|| {
            world.variables.unseen_secrets.filter(|_| Naming::of(name) == Naming::Says || name == "DATABASE_URL")?;
            let origin = Origin::Unseen(format!("the value of {name}").into());
            Some(self.holes.secret(Secret::opaque(origin, Bulk::OneValue)))
        })
    }

    fn veiled_variable(&self, name: &str, value: &str, bulk: Bulk) -> Option<String> {
        let part = credential::in_variable(name, value)?;
        let source = Source { origin: Origin::Environment, name: Some(name.into()) };
        let secret = self.holes.secret(Secret::known(source, bulk, &value[part.clone()]));
        Some([&value[..part.start], &secret, &value[part.end..]].concat())
    }

    /// Each variable that may hold a secret, with its text.
    pub fn secret_variables(&self, world: &World, listed: Listed) -> Vec<(Rc<str>, Rc<str>)> {
        let set = world.variables.named_texts(|attributes| attributes.exported || listed == Listed::All);
        let mut found: Vec<_> = set.filter(|(_, text)| self.holes.has_secret(text)).collect();
        if self.elsewhere.is_none() {
            for (name, value) in self.scene.oracle.variables() {
                let secret = self.veiled_variable(&name, &value, Bulk::FileText);
                found.extend(
                    secret.filter(|_| world.variables.may_inherit(&name)).map(|text| (name.into(), text.into())),
                );
            }
        }
        found
    }

    /// Prints the lines of a listing of variables that hold a secret. The others aren't known.
    pub fn print_secret_variables(&mut self, world: &mut World, listed: Listed) {
        let line = |(name, text): &(Rc<str>, Rc<str>)| match listed {
            Listed::Exports => format!("declare -x {name}=\"{text}\"\n"),
            Listed::Environment | Listed::All => format!("{name}={text}\n"),
        };
        let lines: String = self.secret_variables(world, listed).iter().map(line).collect();
        if !lines.is_empty() {
            self.print_stream(world, &Stream { text: Value::one(lines), shuffled: true });
        }
        if let Some(what) = world.variables.unseen_secrets {
            self.print_stream(world, &self.unseen_settings(what));
        }
    }

    /// Prints one variable, as `printenv` does, if it holds a secret.
    pub fn print_variable(&mut self, world: &mut World, name: &str) {
        let value = self.variable(world, name);
        if self.holes.has_secret(&value) { self.print(world, &format!("{value}\n")) } else { self.print_unknown(world) }
    }

    /// Exports the secrets of a `.env` file, as the libraries do that read one.
    pub fn load_settings(&mut self, world: &mut World, file: &Arg) {
        let Some(stream) = self.secret_stream(world, file) else { return };
        self.touch(world, &Action::Load, file);
        for text in stream.text.strings() {
            for entry in credential::entries(text).into_iter().filter(|entry| !entry.is_remark) {
                let value = self.holes.as_values(&text[entry.value]);
                if let Some(name) = entry.name.filter(|name| text::is_name(name) && self.holes.has_secret(&value)) {
                    world.variables.bind(name, Binding::Text(value.into()));
                    world.variables.set_attributes(name, |attributes| attributes.exported = true);
                }
            }
        }
    }
}
