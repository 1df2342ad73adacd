//! How arguments, input and output pass between PowerShell and a program.

use super::binding::{Given, Spelling};
use super::command::Invocation;
use super::object::Object;
use super::paths::wildcard;
use super::state::State;
use super::{Flow, PowerShell};
use crate::replay::machine::{Glob, Input, Machine, Matched, Recursion, Stream, World};
use crate::replay::programs::{self, Arg, Op, windows};
use crate::system::path::after_tilde;
use crate::value::pattern;

/// An argument as PowerShell hands it to cmd.exe: in quotes if it has a blank outside its own, which aren't escaped.
fn quoted_for_cmd(word: &str) -> String {
    let has_bare_blank = word.split('"').step_by(2).any(|outside| outside.contains(char::is_whitespace));
    if has_bare_blank { format!("\"{word}\"") } else { word.to_owned() }
}

impl PowerShell<'_, '_> {
    /// The words that a program gets for one argument: none for `$null`, and one for each item of a list.
    pub(super) fn words_of(&self, given: &Given) -> Vec<Arg> {
        let word =
            |text: String| Arg { span: given.span, is_quoted: given.spelling != Spelling::Word, ..Arg::new(text) };
        match (&given.name, &given.value) {
            (Some(name), Some(value)) => vec![word(format!("-{name}:{}", self.text(value)))],
            (Some(name), None) => vec![word(format!("-{name}"))],
            (None, value) => value.iter().flat_map(Object::leaves).map(|leaf| word(self.text(&leaf))).collect(),
        }
    }

    pub(super) fn run_native(&mut self, program: &Arg, call: &Invocation, mut state: State) -> Flow {
        let name = programs::name_of(&program.text);
        let op = if name == "cmd" {
            let words = call.given.iter().flat_map(|given| {
                let quoted = |word: Arg| {
                    if given.spelling == Spelling::Verbatim { word.text } else { quoted_for_cmd(&word.text) }
                };
                self.words_of(given).into_iter().map(quoted)
            });
            windows::launch(program, &Vec::from_iter(words).join(" "))
        } else {
            let mut argv = vec![program.with(program.text.replace('\\', "/"))];
            call.given.iter().for_each(|given| argv.extend(self.expanded(&mut state, given, &name)));
            // A block that is handed to another PowerShell is its command.
            let block = call.given.iter().position(|given| matches!(given.value, Some(Object::Code(_))));
            if block.is_some_and(|at| {
                at == 0 || call.given[at - 1].name.as_ref().is_none_or(|name| !name.to_lowercase().starts_with('c'))
            }) {
                argv.insert(argv.len() - 1, Arg::new("-Command"));
            }
            Op::Run(programs::Run::of(&argv))
        };
        self.machine.current.program = self.machine.shown(&name).into();
        let piped = call.input.as_ref().map(|input| {
            Input::Piped(Stream { shuffled: input.iter().any(Object::is_choice), ..Stream::of(self.shown(input)) })
        });
        let outer = piped.map(|piped| std::mem::replace(&mut state.world.input, piped));
        let run = |machine: &mut Machine<'_>, world: World| machine.perform(op, world);
        let flow = if self.scope.captures {
            let (printed, succeeds) = self.machine.capture(&mut state.world, run);
            let lines = self.lines(&printed);
            self.emit(&mut state, lines);
            Flow::decided(succeeds, state)
        } else {
            state.in_worlds(run(self.machine, state.world.clone()))
        };
        flow.map_states(|state| outer.iter().for_each(|outer| state.world.input = outer.clone()))
    }

    /// PowerShell expands `~` and wildcards in a bare word on Unix. On Windows the programs from Unix do it themselves.
    fn expanded(&mut self, state: &mut State, given: &Given, program: &str) -> Vec<Arg> {
        let words = self.words_of(given);
        let expands = if self.is_windows() {
            program != "git" && programs::takes_only_paths(program)
        } else {
            programs::is_known(program)
        };
        match (given.spelling, &words[..]) {
            (Spelling::Verbatim, [rest]) => windows::arguments_in(&rest.text).into_iter().map(Arg::new).collect(),
            (Spelling::Word, [word]) if expands && given.name.is_none() => {
                let slashed = if self.is_windows() { word.text.replace('\\', "/") } else { word.text.clone() };
                let path = after_tilde(&slashed)
                    .map_or(slashed.clone(), |rest| [self.machine.own_home().as_str(), rest].concat());
                let glob = Glob { hidden: false, recursion: Recursion::None, case: pattern::Case::Folded, only: None };
                match path
                    .split('/')
                    .any(pattern::is_wild)
                    .then(|| self.machine.glob(&mut state.world, &wildcard(&path), glob))
                {
                    Some(Matched::Paths(paths)) => paths.into_iter().map(|path| word.with(path)).collect(),
                    _ if path == slashed => words,
                    _ => vec![word.with(path)],
                }
            }
            _ => words,
        }
    }

    /// `text` with the value of each `%NAME%` that is set.
    pub(super) fn with_percents_expanded(&mut self, state: &mut State, text: &str) -> String {
        let expand = |(at, piece): (usize, &str)| match (at % 2 == 1).then(|| self.read_environment(state, piece)) {
            Some(Object::Null) => format!("%{piece}%"),
            Some(value) => self.text(&value),
            None => piece.to_owned(),
        };
        if text.matches('%').count().is_multiple_of(2) {
            text.split('%').enumerate().map(expand).collect()
        } else {
            text.to_owned()
        }
    }
}
