//! Reading and assigning variables as a shell does, with those that it sets itself.

use std::rc::Rc;

use super::Bash;
use super::expand::{ARGUMENTS, USUAL_SEPARATORS};
use super::state::State;
use crate::replay::machine::{Binding, Machine, Status, World};
use crate::replay::programs::ShellOption;
use crate::value::{Token, Unknown};

impl Bash<'_, '_> {
    /// One of the variable's alternatives, which it keeps for the rest of this way.
    pub(super) fn lookup(&mut self, state: &mut State, name: &str) -> Binding {
        let (status, shell, flags) = (state.status, if state.is_zsh() { "zsh" } else { "bash" }, &self.scope.flags);
        let unassigned = |machine: &mut Machine<'_>, world: &mut World, name: &str| {
            let token = |token| machine.holes.text(Unknown::Token(token));
            let text = match name {
                "?" => match status {
                    Some(Status::Success) => "0".to_owned(),
                    Some(Status::Failure) => token(Token::FailedStatus),
                    None => token(Token::Status),
                },
                "#" => machine.lookup(world, ARGUMENTS, |_, _, _| Binding::Unset).items().len().to_string(),
                "0" => shell.to_owned(),
                "IFS" => USUAL_SEPARATORS.to_owned(),
                "OPTIND" => "1".to_owned(),
                "$" | "BASHPID" => token(Token::OwnProcess(name.into())),
                "!" | "-" | "RANDOM" | "SRANDOM" | "PPID" | "UID" | "EUID" | "SECONDS" | "LINENO" | "EPOCHSECONDS"
                | "OSTYPE" | "HOSTNAME" | "BASH_VERSION" => token(Token::Variable(name.into())),
                ARGUMENTS | "DIRSTACK" | "CDPATH" | "GLOBIGNORE" | "BASH_SOURCE" => return Binding::Unset,
                // A script's own flag, on a way where it hasn't been set.
                _ if flags.contains(name)
                    && !world.variables.sourced_unknown
                    && machine.scene.oracle.variable(name).is_none() =>
                {
                    return Binding::Unset;
                }
                _ => return machine.inherited(world, name),
            };
            Binding::Text(text.into())
        };
        self.machine.lookup(&mut state.world, name, unassigned)
    }

    /// A variable's text, or the empty string.
    pub(super) fn text_of(&mut self, state: &mut State, name: &str) -> Rc<str> {
        self.lookup(state, name).first().unwrap_or_else(|| "".into())
    }

    pub(super) fn assign(&mut self, state: &mut State, name: &str, binding: Binding) {
        if let Some(assigned) = self.machine.assign(&mut state.world, name, binding)
            && state.options.has(ShellOption::AllExport)
        {
            state.world.variables.set_attributes(&assigned, |attributes| attributes.exported = true);
        }
    }

    /// Assigns `text`, and says so in the trace.
    pub(super) fn assign_text(&mut self, state: &mut State, name: &str, text: &str) {
        self.machine.note(|machine| format!("{name} is {}", machine.quoted(text)));
        self.assign(state, name, Binding::Text(text.into()));
    }
}
