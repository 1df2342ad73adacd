//! Reading and assigning variables: the script's, PowerShell's own and the environment's.

use std::rc::Rc;

use super::object::Object;
use super::state::{STRICT_MODE, State};
use super::syntax::{Expression, Form, Suffix, Variable};
use super::{Ended, Evaluated, PowerShell};
use crate::replay::machine::{Binding, Machine, Succeeds, Work, World};
use crate::replay::programs::database::{Database, Language};
use crate::replay::programs::{Arg, Op, Source};
use crate::system::platform::Userland;
use crate::value::{Token, Unknown, text};

/// Assigning to one of these fails, and the script goes on.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "home", "pid", "host", "true", "false", "error", "pshome", "psversiontable", "psedition", "shellid", "psculture",
    "executioncontext", "iswindows", "islinux", "ismacos", "iscoreclr",
];
/// PowerShell sets these, and all that end in `preference`, to something that isn't worked out.
const UNKNOWN: &[&str] =
    &["?", "$", "^", "matches", "pscmdlet", "psstyle", "this", "myinvocation", "outputencoding", "stacktrace"];
/// These are empty until something sets them.
const EMPTY: &[&str] =
    &["null", "_", "args", "input", "psscriptroot", "pscommandpath", "psboundparameters", "whatifpreference"];

fn key(variable: &Variable) -> String {
    match (variable.qualifier.as_str(), variable.name.to_lowercase()) {
        (drive @ ("function" | "alias"), name) => format!("{drive}:{name}"),
        (_, name) if name == "psitem" => "_".to_owned(),
        (_, name) => name,
    }
}

impl PowerShell<'_, '_> {
    pub(super) fn read(&mut self, state: &mut State, variable: &Variable) -> Evaluated {
        if variable.qualifier == "env" {
            return Ok(self.read_environment(state, &variable.name));
        }
        let name = key(variable);
        let innermost = self.scope_named(state, variable);
        for scope in (0..=innermost).rev() {
            if let Some(value) = state.scopes[scope].get(name.as_str()).cloned() {
                // It keeps that alternative for the rest of this way.
                let is_choice = value.is_choice();
                let chosen = self.chosen(value);
                if is_choice {
                    state.set_in(scope, &name, chosen.clone());
                }
                if chosen != Object::Unset {
                    return Ok(chosen);
                }
            }
        }
        if let Some(own) = self.automatic(state, &name) {
            return Ok(own);
        } else if state.world.variables.sourced_unknown || self.machine.budget.is_exhausted() {
            return Ok(self.hole(Unknown::Varying(format!("${}", variable.name).into())));
        }
        self.machine.budget.spend(1, Work::Forgotten);
        let value = self.never_set(&variable.name);
        if value == Object::Null && state.get(STRICT_MODE) == Some(Object::Flag(true)) {
            return Err(Ended::Failed);
        }
        state.set_in(0, &name, value.clone());
        Ok(value)
    }

    /// A variable that nothing sets. On one way it is empty, and on another an earlier call has set it.
    fn never_set(&mut self, name: &str) -> Object {
        match self.machine.choose(2) {
            Some(0) => Object::Null,
            _ => self.hole(Unknown::Variable(name.into())),
        }
    }

    fn scope_named(&self, state: &State, variable: &Variable) -> usize {
        match variable.qualifier.as_str() {
            "global" => 0,
            "script" => self.scope.script.min(state.scopes.len() - 1),
            _ => state.scopes.len() - 1,
        }
    }

    fn automatic(&mut self, state: &mut State, name: &str) -> Option<Object> {
        let (is_windows, is_mac) = (self.is_windows(), self.machine.platform().userland == Userland::Bsd);
        let in_home = |shell: &Self, path: &str| {
            Object::from(shell.machine.spelled(shell.machine.own_home().join(path).as_str()))
        };
        Some(match name {
            "true" | "false" => Object::Flag(name == "true"),
            "home" => in_home(self, "."),
            "pwd" => self.location(state),
            "profile" if is_windows => in_home(self, "Documents/PowerShell/Microsoft.PowerShell_profile.ps1"),
            "profile" => in_home(self, ".config/powershell/Microsoft.PowerShell_profile.ps1"),
            // Windows PowerShell doesn't have it.
            "iswindows" if is_windows => self.flag(Succeeds::Maybe),
            "iswindows" => Object::Flag(false),
            "islinux" | "ismacos" => Object::Flag(!is_windows && is_mac == (name == "ismacos")),
            "pid" => self.hole(Unknown::Token(Token::OwnProcess("PID".into()))),
            "lastexitcode" => self.hole(Unknown::Token(Token::Status)),
            _ if EMPTY.contains(&name) => Object::Null,
            _ if READ_ONLY.contains(&name) || UNKNOWN.contains(&name) || name.ends_with("preference") => {
                self.hole(Unknown::Varying(format!("${name}").into()))
            }
            _ => return None,
        })
    }

    pub(super) fn location(&mut self, state: &mut State) -> Object {
        let cwd = self.machine.cwd(&mut state.world);
        self.machine.spelled(&cwd).into()
    }

    /// Windows ignores the case of these names.
    fn environment_name(&self, name: &str) -> String {
        if self.is_windows() { name.to_uppercase() } else { name.to_owned() }
    }

    pub(super) fn read_environment(&mut self, state: &mut State, written: &str) -> Object {
        let name = self.environment_name(written);
        let inherited = |machine: &mut Machine<'_>, world: &mut World, name: &str| machine.in_environment(world, name);
        let value = match self.machine.lookup(&mut state.world, &name, inherited) {
            Binding::Inherited if state.world.variables.sourced_unknown => {
                self.hole(Unknown::Varying(format!("$env:{written}").into()))
            }
            Binding::Inherited => self.never_set(&format!("env:{written}")),
            known => return known.first().map_or(Object::Null, Object::Text),
        };
        self.write_environment(state, written, &value);
        value
    }

    pub(super) fn write_environment(&mut self, state: &mut State, name: &str, value: &Object) {
        let (name, value) = (self.environment_name(name), self.machine.holes.as_values(&self.text(value)));
        if value.is_empty() {
            state.world.variables.bind(&name, Binding::Unset)
        } else {
            state.world.variables.export(&name, &value)
        }
    }

    pub(super) fn assign(&mut self, state: &mut State, variable: &Variable, value: Object) -> Evaluated<()> {
        let name = key(variable);
        match variable.qualifier.as_str() {
            "env" => self.write_environment(state, &variable.name, &value),
            _ if name == "null" => {}
            _ if READ_ONLY.contains(&name.as_str()) && state.scope_of(&name).is_none() => {
                self.machine.note(|_| format!("fails, as ${} is read-only", variable.name));
                return Err(Ended::Failed);
            }
            _ => {
                if let Object::Text(text) = &value {
                    self.machine.note(|machine| format!("${} is {}", variable.name, machine.quoted(text)));
                }
                state.set_in(self.scope_named(state, variable), &name, value);
            }
        }
        Ok(())
    }

    /// Assigns to a variable, to several, or to a part of one.
    pub(super) fn store(&mut self, state: &mut State, target: &Expression, value: Object) -> Evaluated<()> {
        self.machine.budget.spend(1, Work::Word);
        match &target.form {
            Form::Variable(variable) => self.assign(state, variable, value),
            // `++` and `+=` have evaluated it once before, so the work doubles with each that is inside another.
            _ if self.machine.budget.is_exhausted() && self.machine.skip_unseen() => Ok(()),
            Form::Cast(mark, target) => {
                let value = self.cast(state, &mark.name, value);
                self.store(state, target, value)
            }
            Form::List(targets) => {
                let mut items = value.items();
                for (later, target) in (0..targets.len()).rev().zip(targets) {
                    // Where one of them may be missing or many, any that is left may come next.
                    let item = match items.first() {
                        Some(first) if self.may_repeat(first) => Object::list(items.iter().map(Object::perhaps)),
                        Some(_) if later > 0 => items.remove(0),
                        _ => Object::of_output(std::mem::take(&mut items)),
                    };
                    self.store(state, target, item)?;
                }
                Ok(())
            }
            Form::Suffixed(whole, suffixes) => self.store_part(state, whole, suffixes, value),
            _ => self.evaluate(state, target).map(drop),
        }
    }

    fn store_part(
        &mut self,
        state: &mut State,
        whole: &Expression,
        suffixes: &[Suffix],
        value: Object,
    ) -> Evaluated<()> {
        let old = self.evaluate(state, whole)?;
        let mut keys = Vec::new();
        for suffix in suffixes {
            let (Suffix::Member(key) | Suffix::Index(key) | Suffix::Call(key, _)) = suffix;
            keys.push(self.evaluate(state, key)?);
        }
        // That is how ADO.NET is given a statement, which it is bound to run.
        if keys.last().is_some_and(|key| self.text(key).eq_ignore_ascii_case("CommandText")) {
            let source = Source::Text(Arg::new(self.text(&value)));
            self.perform(state, Op::Query { language: Language::Sql, database: Database::Unknown, source });
        }
        if let (Object::Type(name), [member]) = (&old, &keys[..]) {
            self.set_static(state, name, &self.text(member), &value);
        } else if matches!(old, Object::Table(_) | Object::List(_)) {
            let new = self.with_part(&old, &keys, value);
            self.change(state, &old, new);
        }
        Ok(())
    }

    /// Changes a list or table in every variable that holds that very one.
    pub(super) fn change(&mut self, state: &mut State, old: &Object, new: Object) {
        let is_old = |held: &Object| match (held, old) {
            (Object::List(held), Object::List(old)) => Rc::ptr_eq(held, old),
            (Object::Table(held), Object::Table(old)) => Rc::ptr_eq(held, old),
            _ => false,
        };
        let new = self.bounded(new);
        for scope in &mut state.scopes {
            self.machine.budget.spend(scope.len(), Work::Name);
            let holders =
                Vec::from_iter(scope.iter().filter(|(_, held)| is_old(held)).map(|(name, _)| Rc::clone(name)));
            scope.extend(holders.into_iter().map(|name| (name, new.clone())));
        }
    }

    pub(super) fn with_part(&self, whole: &Object, keys: &[Object], value: Object) -> Object {
        let Some((key, inner)) = keys.split_first() else { return value };
        match whole {
            Object::Table(properties) => {
                let name: Rc<str> = self.text(key).into();
                let value = self.with_part(whole.property(&name).unwrap_or(&Object::Null), inner, value);
                let others =
                    properties.iter().filter(|(known, _)| !known.eq_ignore_ascii_case(&name) || !text::is_known(known));
                Object::Table(others.cloned().chain([(Rc::clone(&name), value)]).collect())
            }
            Object::List(items) => {
                let mut items = items.to_vec();
                match self.number(key).and_then(|at| items.get_mut(usize::try_from(at).ok()?)) {
                    Some(item) => *item = self.with_part(item, inner, value),
                    None => items.push(value.perhaps()),
                }
                Object::list(items)
            }
            other => other.clone(),
        }
    }
}
