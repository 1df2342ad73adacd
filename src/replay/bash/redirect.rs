//! Redirections.

use super::state::State;
use super::syntax::{FileMode, Redirect, RedirectKind};
use super::{Bash, Flow};
use crate::effect::Action;
use crate::replay::machine::Machine;
use crate::replay::machine::{Audience, Expanded, Input, Sink, Stream, Succeeds};
use crate::replay::programs::Arg;
use crate::system::Follow;
use crate::value::{Unknown, Value};

/// Where a command's standard output has been sent.
enum Output {
    Unchanged,
    /// To the standard error, or the terminal.
    Aside,
    /// To a descriptor that isn't followed.
    Elsewhere,
    Discarded,
    /// The disk says that the file can't be made.
    Unopened,
    File(Arg),
}

impl Bash<'_, '_> {
    /// Replays `body` with the redirections in place.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        mut state: State,
        body: impl FnOnce(&mut Bash<'_, '_>, State) -> Flow,
    ) -> Expanded<Flow> {
        if redirects.is_empty() {
            return Ok(body(self, state));
        }
        let (mut input, mut output, mut is_unopened) = (None, Output::Unchanged, false);
        let mut errors = self.machine.sink().errors.clone();
        for (later, redirect) in (0..redirects.len()).rev().zip(redirects) {
            if self.machine.skims_operand(later) {
                continue;
            }
            let (reads, writes) = (redirect.descriptor.unwrap_or(0) == 0, redirect.descriptor.unwrap_or(1) == 1);
            let (new_input, new_output) = self.open(&mut state, &redirect.kind)?;
            input = new_input.filter(|_| reads).or(input);
            is_unopened |= matches!(new_output, Some(Output::Unopened));
            if let Some(new) = &new_output
                && (redirect.descriptor == Some(2) || matches!(redirect.kind, RedirectKind::Both(..)))
            {
                errors = self.audience_of_errors(new, &output);
            }
            output = new_output.filter(|new| writes && !matches!(new, Output::Unchanged)).unwrap_or(output);
        }
        let outer_input = input.map(|input| std::mem::replace(&mut state.world.input, input));
        let (wanted, audience) = match &output {
            Output::Unchanged => (self.machine.sink().wanted, self.machine.sink().audience.clone()),
            Output::Aside => (false, self.machine.sink().errors.clone()),
            Output::Unopened => (false, Audience::Conversation),
            Output::Elsewhere => (false, Audience::File(None)),
            Output::Discarded => (false, Audience::Nobody),
            Output::File(file) => {
                (true, Audience::File(self.machine.locate(&mut state.world, &file.text, Follow::Last)))
            }
        };
        let sink = Sink { wanted, audience, errors };
        let outer_output = matches!(output, Output::File(_)).then(|| std::mem::take(&mut state.world.output));
        let path = if let Audience::File(path) = &sink.audience { path.clone() } else { None };
        // The shell then skips the command. It is judged all the same, since the disk may have changed by then.
        let mut flow = if is_unopened { Flow::failure(state.clone()) } else { Flow::default() };
        flow.absorb(self.with_sink(sink, |bash| body(bash, state)));
        Ok(flow.map_states(|state| {
            if let Some(outer) = &outer_input {
                state.world.input = outer.clone();
            }
            if let Some(printed) = outer_output.clone().map(|outer| std::mem::replace(&mut state.world.output, outer))
                && let Some(path) = &path
            {
                self.machine.append(&mut state.world, path, &printed.text);
            }
        }))
    }

    /// Who gets the standard error once it is sent to `errors`, while the standard output goes to `output`.
    fn audience_of_errors(&self, errors: &Output, output: &Output) -> Audience {
        let is_seen = match (errors, output) {
            // `2>&1` sends it where the output goes at this point.
            (Output::Unchanged, Output::Unchanged) => {
                !matches!(self.machine.sink().audience, Audience::Nobody | Audience::File(_))
            }
            (Output::Unchanged, destination) | (destination, _) => {
                matches!(destination, Output::Aside | Output::Unopened)
            }
        };
        if is_seen { Audience::Conversation } else { Audience::Nobody }
    }

    fn open(&mut self, state: &mut State, kind: &RedirectKind) -> Expanded<(Option<Input>, Option<Output>)> {
        let piped = |text: String| (Some(Input::Piped(Stream::of(text))), None);
        Ok(match kind {
            RedirectKind::Heredoc(body) => piped(self.expander(state).text(body.get().map_or(&[], Vec::as_slice))?),
            RedirectKind::HereString(word) => piped(self.expander(state).text(&word.parts)? + "\n"),
            RedirectKind::DuplicateInput(word) => {
                self.expander(state).text(&word.parts)?;
                (Some(Input::Terminal), None)
            }
            RedirectKind::File(FileMode::Read, word) => {
                let file = self.expander(state).arguments(std::slice::from_ref(word))?.pop().unwrap_or_default();
                (Some(Input::File(file.with(self.machine.absolute(&mut state.world, &file.text)))), None)
            }
            RedirectKind::DuplicateOutput(word) => {
                let mut files = self.expander(state).arguments(std::slice::from_ref(word))?;
                // A variable here that isn't known holds a descriptor far more often than a path.
                let without_variables = |file: &Arg| {
                    self.machine
                        .holes
                        .fill(&file.text, |unknown| (!matches!(unknown, Unknown::Output(_))).then(String::new))
                };
                let descriptor = match files.first().map(|file| file.text.as_str()) {
                    Some("1") => Output::Unchanged,
                    Some("2") => Output::Aside,
                    _ => Output::Elsewhere,
                };
                files.retain(|file| !is_descriptor(&without_variables(file)));
                (
                    None,
                    Some(if files.is_empty() {
                        descriptor
                    } else {
                        self.open_output(state, FileMode::Truncate, files)
                    }),
                )
            }
            RedirectKind::File(mode, word) | RedirectKind::Both(mode, word) => {
                let files = self.expander(state).arguments(std::slice::from_ref(word))?;
                (None, Some(self.open_output(state, *mode, files)))
            }
        })
    }

    fn open_output(&mut self, state: &mut State, mode: FileMode, files: Vec<Arg>) -> Output {
        let mut output = Output::Aside;
        // bash refuses a word that expands to several files, but zsh writes to them all.
        for file in files {
            output = match file.text.as_str() {
                "/dev/null" => Output::Discarded,
                "/dev/stdout" => Output::Unchanged,
                name if name.starts_with("/dev/tcp/")
                    || name.starts_with("/dev/udp/")
                    || name == "/dev/stderr"
                    || name == "/dev/tty" =>
                {
                    Output::Aside
                }
                _ => {
                    let action = if mode == FileMode::Append { Action::Append } else { Action::Overwrite };
                    let open =
                        |machine: &mut Machine<'_>| machine.write(&mut state.world, &action, &file, &Value::one(""));
                    let opens = self.machine.as_program("the redirection".into(), open);
                    if opens == Succeeds::No { Output::Unopened } else { Output::File(file) }
                }
            };
        }
        output
    }
}

fn is_descriptor(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}
