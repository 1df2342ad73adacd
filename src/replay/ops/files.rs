//! Reading, writing, making and removing files, in the overlay. Each gives whether it succeeds, if the disk says.

use std::io::ErrorKind;

use crate::effect::{Action, Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::Replay;
use crate::replay::flow::Flow;
use crate::replay::programs::{Arg, Data, Temporary};
use crate::replay::state::State;
use crate::replay::stream::{Audience, Input};
use crate::system::path::{below, dirname};
use crate::system::{AbsPath, Change, Follow, Kind};
use crate::value::{Span, Unknown, Value, text};

impl Replay<'_> {
    pub(super) fn act_on(&mut self, state: &mut State, action: &Action, arg: &Arg) -> Option<bool> {
        if action.only_reads() {
            self.expose(state, action, arg);
            return Some(true);
        }
        let path = self.touch(state, action, arg)?;
        let view = self.view(state);
        let node = view.node(&path);
        let last = arg.text.trim_end_matches('/').rsplit('/').next();
        let removes = match action {
            // rm refuses these two names, whatever they lead to.
            _ if matches!(last, Some("." | "..")) => false,
            Action::RemoveTree => true,
            Action::Remove => node.kind != Some(Kind::Directory),
            Action::RemoveEmptyDirectory => {
                node.kind == Some(Kind::Directory) && view.list(&path, limits::SPELLED_OUT).is_empty()
            }
            _ => return Some(true),
        };
        if removes && node.kind.is_some() {
            // Through a link and a trailing slash, rm empties the directory and leaves it.
            let through_link = self
                .kind_at(state, arg.text.trim_end_matches('/'), Follow::NotLast)
                .is_some_and(|(kind, _)| kind != node.kind);
            // The shell stays where it is, even if this was a link on the way there.
            if let Some(here) = (node.kind == Some(Kind::Symlink))
                .then(|| self.locate(state, ".", Follow::Last))
                .flatten()
                .filter(|_| self.elsewhere.is_none())
            {
                state.cwd = Value::one(here.as_str());
            }
            state.overlay.set(&path, if through_link { Change::Directory } else { Change::Removed });
        }
        removes.then_some(true)
    }

    /// Records a read as what it amounts to, given where the program's output goes.
    pub(super) fn expose(&mut self, state: &mut State, action: &Action, arg: &Arg) {
        let action = match (action, &self.sink.audience) {
            (Action::Read | Action::Search(_), Audience::Nobody) => return,
            (Action::Read, Audience::Variables) => Action::Load,
            (Action::Read, Audience::File(file)) => Action::Copy(file.clone()),
            _ => action.clone(),
        };
        match state.input.clone() {
            _ if arg.text != "-" => drop(self.touch(state, &action, arg)),
            Input::File(file) => drop(self.touch(state, &action, &file)),
            Input::Piped(stream) if action == Action::Send => {
                self.expose_secrets(state, &action, &stream.text.strings().concat())
            }
            _ => {}
        }
    }

    /// Records `action` on each secret whose content is part of `text`.
    pub(super) fn expose_secrets(&mut self, state: &mut State, action: &Action, text: &str) {
        for secret in self.secrets_in(text) {
            self.expose(state, action, &Arg::new(secret.as_str()));
        }
    }

    /// A file's text at this point of the line; a hole if it can't be known.
    pub(in crate::replay) fn content(&mut self, state: &mut State, path: &str) -> Value {
        let unknown = |replay: &Self, unknown| Value::one(replay.holes.text(unknown) + "\n");
        let unread = Unknown::Output(format!("cat {}", self.shown(path)).into());
        let Some(path) = self.locate(state, path, Follow::Last) else { return unknown(self, unread) };
        if path.as_str() == "/dev/null" {
            return Value::one("");
        } else if path.as_str() == "/dev/stdin" && !matches!(state.input, Input::File(_)) {
            return self.input(state).text;
        }
        let view = self.view(state);
        if let Some(written) = view.written(&path) {
            // An empty file that the line made is there to be filled, by a program or through a descriptor.
            let is_placeholder = written.only().is_some_and(|text| text.is_empty());
            let may_be_old = !view.node(&path).certain && self.setting.disk.metadata(&path).is_some();
            return if is_placeholder || may_be_old {
                written.join(&unknown(self, unread), self.holes)
            } else {
                written.clone()
            };
        }
        let Some(backing) = view.node(&path).backing else { return unknown(self, unread) };
        if self.setting.oracle.is_secret(&backing) {
            return unknown(self, Unknown::Secret(backing.as_str().into()));
        }
        let size = self.setting.disk.metadata(&backing).map_or(0, |metadata| metadata.size as usize);
        let fits = size <= limits::SCRIPT_BYTES && self.budget.affords(size);
        match if fits {
            self.setting.disk.read(&backing, limits::SCRIPT_BYTES)
        } else {
            Err(ErrorKind::FileTooLarge.into())
        } {
            Ok(bytes) => Value::one(text::from_file(&bytes)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                unknown(self, Unknown::Exceeded(Limit::ScriptSize))
            }
            Err(_) => unknown(self, unread),
        }
    }

    /// Overwrites a file with `text`, or with `Action::Append` adds that.
    pub(in crate::replay) fn write(
        &mut self,
        state: &mut State,
        action: &Action,
        arg: &Arg,
        text: &Value,
    ) -> Option<bool> {
        let path = self.touch(state, action, arg)?;
        if !matches!(self.view(state).node(&path).kind, None | Some(Kind::File)) {
            return None;
        }
        let succeeds = self.can_create(state, &path);
        match action {
            _ if succeeds == Some(false) => {}
            Action::Append => self.append(state, &path, text),
            _ => state.overlay.set(&path, Change::File(text.clone())),
        }
        succeeds
    }

    pub(in crate::replay) fn append(&mut self, state: &mut State, path: &AbsPath, text: &Value) {
        let content = match self.view(state).node(path).kind {
            None if self.can_create(state, path) != Some(false) => text.clone(),
            Some(Kind::File) if text.only().is_none_or(|text| !text.is_empty()) => {
                let old = self.view(state).written(path).cloned().unwrap_or_else(|| self.content(state, path.as_str()));
                self.concatenate(&old, text)
            }
            _ => return,
        };
        state.overlay.set(path, Change::File(content));
    }

    pub(super) fn can_create(&self, state: &State, path: &AbsPath) -> Option<bool> {
        let parent = self.view(state).node(&path.parent()?);
        match parent.kind {
            Some(Kind::Directory) => (parent.certain
                && parent.backing.is_none_or(|real| self.setting.disk.is_writable(&real)))
            .then_some(true),
            _ => (parent.certain && !state.overlay.unsettled).then_some(false),
        }
    }

    pub(super) fn write_data(&mut self, state: &mut State, action: &Action, arg: &Arg, data: &Data) -> Option<bool> {
        let destination = self.locate(state, &arg.text, Follow::Last);
        let text = match data {
            Data::Nothing => Value::one(""),
            Data::Input => self.input(state).text,
            Data::Unknown => Value::one(self.unknown_from("")),
            Data::Download => Value::one(self.holes.text(Unknown::Download(self.current.program.clone()))),
            Data::From(sources) => {
                let copied: Vec<_> = sources
                    .iter()
                    .filter_map(|source| self.touch(state, &Action::Copy(destination.clone()), source))
                    .collect();
                let secret = copied.into_iter().find(|source| self.setting.oracle.is_secret(source));
                Value::one(secret.map_or_else(
                    || self.unknown_from(""),
                    |secret| self.holes.text(Unknown::Secret(secret.as_str().into())),
                ))
            }
        };
        self.write(state, action, arg, &text)
    }

    pub(super) fn edit(&mut self, state: &mut State, arg: &Arg) -> Option<bool> {
        // The text is kept: an edit to a script seldom takes away its removals.
        if self.kind_at(state, &arg.text, Follow::Last).is_none_or(|(kind, _)| kind == Some(Kind::File)) {
            self.touch(state, &Action::Overwrite, arg);
        }
        None
    }

    pub(super) fn make_executable(&mut self, state: &mut State, arg: &Arg) -> Option<bool> {
        let written = self.locate(state, &arg.text, Follow::Last).and_then(|path| self.view(state).written(&path));
        if written.is_some_and(|text| text.strings().iter().any(|text| self.is_download(text))) {
            self.record(What::Hazard(Hazard::RunDownload, "make a download executable".into()), Span::default());
        }
        Some(true)
    }

    pub(in crate::replay) fn is_download(&self, text: &str) -> bool {
        matches!(self.holes.within(text).next(), Some((0, Unknown::Download(_))))
    }

    pub(super) fn make_directory(&mut self, state: &mut State, arg: &Arg, parents: bool) -> Option<bool> {
        let Some(path) = self.locate(state, &arg.text, Follow::Last) else {
            return arg.text.is_empty().then_some(false);
        };
        let view = self.view(state);
        let is_lacking = |path: &AbsPath| {
            let node = view.node(path);
            node.kind.is_none() || !node.certain
        };
        let missing: Vec<AbsPath> = path.ancestors().take_while(is_lacking).collect();
        let Some(first) = missing.last() else {
            return Some(parents && view.node(&path).kind == Some(Kind::Directory));
        };
        let succeeds = if parents { self.can_create(state, first) } else { self.can_create(state, &path) };
        let before = state.overlay.clone();
        for directory in missing.iter().rev().filter(|_| succeeds != Some(false)) {
            let node = self.view(state).node(directory);
            state.overlay.confirm_directory(directory, node);
        }
        if succeeds.is_none() {
            state.overlay = state.overlay.join(&before, self.holes);
        }
        succeeds
    }

    pub(super) fn populate(&mut self, mut state: State, arg: &Arg) -> Flow {
        let mut flow = Flow::failure(state.clone());
        if let Some(path) = self.locate(&mut state, &arg.text, Follow::Last) {
            if !self.view(&state).list(&path, limits::SPELLED_OUT).is_empty() {
                return flow;
            }
            self.make_directory(&mut state, &arg.with(dirname(path.as_str())), true);
            state.overlay.set(&path, Change::Populated);
        }
        flow.absorb(Flow::success(state));
        flow
    }

    pub(super) fn make_temporary(&mut self, mut state: State, temporary: &Temporary) -> Flow {
        let parent = temporary.parent.clone().unwrap_or_else(|| {
            let set = self.text_of(&mut state, "TMPDIR");
            if text::is_known(&set) && !set.is_empty() { set.to_string() } else { "/tmp".to_owned() }
        });
        let (before, after) = temporary.template.rsplit_once("XXX").unwrap_or((&temporary.template, ""));
        let random = self.holes.hole(Unknown::Fresh(self.current.span.start));
        let name = below(&parent, &format!("{}{random}{after}", before.trim_end_matches('X')));
        let path = self.locate(&mut state, &name, Follow::NotLast);
        let succeeds = path.as_ref().and_then(|path| self.can_create(&state, path));
        // On failure it prints nothing, and the variable that takes its output is empty.
        let mut flow =
            if succeeds == Some(true) || path.is_none() { Flow::default() } else { Flow::failure(state.clone()) };
        if succeeds != Some(false) {
            if let Some(path) = path.filter(|_| temporary.creates) {
                state
                    .overlay
                    .set(&path, if temporary.is_directory { Change::Directory } else { Change::File(Value::one("")) });
            }
            self.print(&mut state, &format!("{name}\n"));
            flow.absorb(Flow::success(state));
        }
        flow
    }
}
