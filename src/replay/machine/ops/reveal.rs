//! Reads and filters that may bring a secret out, and programs that print one.

use std::rc::Rc;

use crate::effect::{Action, Order, Outlet};
use crate::replay::machine::{Audience, Input, Listed, Machine, Stream, Succeeds, World};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Revealed};
use crate::system::path::after_tilde;
use crate::system::{Follow, Kind};
use crate::value::secret::{Bulk, Origin, Secret};
use crate::value::{Unknown, Value};

/// How much text with a secret in it a filter is worked out for.
const FILTERED_SECRET_BYTES: usize = 256 << 10;

impl Machine<'_> {
    /// Records a read as what it amounts to, given where the program's output goes.
    pub(super) fn expose(&mut self, world: &mut World, action: &Action, arg: &Arg) {
        let is_shown = matches!(action, Action::Read | Action::Search(_));
        if is_shown && self.sink.audience == Audience::Nobody {
            return;
        }
        let secret = (is_shown || action.sends()).then(|| self.secret_stream(world, arg)).flatten();
        match (action, secret) {
            (Action::Search(search), Some(stream))
                if self.likely_kind(world, &arg.text, Follow::Last) != Some(Kind::Directory) =>
            {
                self.filter_stream(world, &Filter::Report((**search).clone()), arg, &stream)
            }
            (Action::Read, Some(stream)) => self.show_whole(world, arg, &stream.text),
            (_, secret) => {
                if let Some(stream) = secret.filter(|_| action.sends()) {
                    self.leak(world, &stream.text.strings().concat(), &Outlet::Network);
                }
                self.record_read(world, action, arg);
            }
        }
    }

    /// Records a read of a file by its name, whatever that holds.
    pub(super) fn record_read(&mut self, world: &mut World, action: &Action, arg: &Arg) {
        let action = match (action, &self.sink.audience) {
            (Action::Read | Action::Search(_), Audience::Nobody) => return,
            (Action::Read, Audience::Variables) => Action::Load,
            (Action::Read, Audience::File(file)) => Action::Copy(file.clone()),
            _ => action.clone(),
        };
        match world.input.clone() {
            _ if arg.text != "-" => drop(self.touch(world, &action, arg)),
            Input::File(file) => drop(self.touch(world, &action, &file)),
            _ => {}
        }
    }

    /// Whether the secrets that are read from `arg` go from a file straight to the agent.
    fn is_shown_from_file(&self, world: &World, arg: &Arg) -> bool {
        self.sink.audience == Audience::Conversation && (arg.text != "-" || matches!(world.input, Input::File(_)))
    }

    /// Prints all of `arg`, which holds `text`, in some form. A file that is shown is judged as that, whatever it holds.
    fn show_whole(&mut self, world: &mut World, arg: &Arg, text: &Value) {
        self.record_unless_piped(world, arg);
        let is_judged = self.is_shown_from_file(world, arg);
        self.print_garbled(world, text, |secret| !(is_judged && is_of_file(secret)));
    }

    /// What a read into a pipe amounts to depends on the program at its other end.
    fn record_unless_piped(&mut self, world: &mut World, arg: &Arg) {
        if self.sink.audience != Audience::Pipe {
            self.record_read(world, &Action::Read, arg);
        }
    }

    /// A program that isn't known is taken to use one value that it is handed, and it may show a file's text.
    pub(super) fn use_input(&mut self, world: &mut World) {
        if let Input::File(_) = world.input {
            self.expose(world, &Action::Read, &Arg::new("-"));
        }
        self.use_piped(world);
    }

    pub(super) fn use_piped(&mut self, world: &mut World) {
        if let Input::Piped(stream) = world.input.clone() {
            self.print_garbled(world, &stream.text, |secret| secret.bulk == Bulk::FileText);
        }
    }

    /// Prints `files` through `filter`, where `secrets` has the text of those that hold one.
    pub(super) fn filter_secrets(
        &mut self,
        world: &mut World,
        filter: &Filter,
        files: &[Arg],
        secrets: &[Option<Stream>],
    ) {
        for (file, secret) in files.iter().zip(secrets) {
            match (secret, filter) {
                (Some(stream), Filter::Copy) if self.is_shown_from_file(world, file) => {
                    self.show_whole(world, file, &stream.text)
                }
                (Some(stream), Filter::Copy) => {
                    self.record_unless_piped(world, file);
                    self.print_stream(world, stream);
                }
                (Some(stream), _) => {
                    // sed counts lines across its files, and head puts a heading above each.
                    let shuffled = stream.shuffled || files.len() > 1;
                    self.filter_stream(world, filter, file, &Stream { shuffled, ..stream.clone() });
                }
                (None, Filter::Copy) => drop(self.filter(world, filter, std::slice::from_ref(file))),
                (None, _) => {
                    self.record_read(world, &Action::Read, file);
                    self.print_unknown(world);
                }
            }
        }
    }

    fn filter_stream(&mut self, world: &mut World, filter: &Filter, file: &Arg, input: &Stream) {
        if self.sink.audience == Audience::Variables {
            self.record_read(world, &Action::Read, file);
        }
        if let Filter::Select(search) = filter
            && self
                .holes
                .secrets(&input.text.strings().concat())
                .all(|secret| matches!(secret.source.origin, Origin::Unseen(_)))
            && search.is_for_plain_settings()
        {
            return self.print_unknown(world);
        }
        let (mut outputs, mut shuffled) = (Vec::new(), false);
        for text in input.text.strings() {
            let is_vague =
                |(_, unknown): (usize, Unknown)| !unknown.is_name() && !matches!(unknown, Unknown::Secret(_));
            let is_partial = self.holes.within(text).any(is_vague);
            let order = if input.shuffled || is_partial { Order::Unknown } else { Order::Known };
            let marked = self.holes.unveiled(text).filter(|marked| marked.as_str().len() <= FILTERED_SECRET_BYTES);
            let marked = marked.filter(|marked| self.budget.affords(marked.as_str().len() * super::text::FILTER_COST));
            match marked.and_then(|marked| filter.of_marked(&file.text, &marked, order)) {
                Some((output, order)) => {
                    let rest = if is_partial { self.unknown_from(text) } else { String::new() };
                    outputs.push(self.holes.veiled(&output) + &rest);
                    shuffled |= order == Order::Unknown;
                }
                None => {
                    self.show_whole(world, file, &Value::one(Rc::clone(text)));
                    outputs.push(self.unknown_from(text));
                }
            }
        }
        self.print_stream(world, &Stream { text: Value::any_of(outputs, self.holes), shuffled });
    }

    /// Taking a secret out of a file names it too, and is no leak.
    pub(super) fn put_text(&mut self, world: &mut World, words: &[Arg], file: &Arg) -> Succeeds {
        for word in words.iter().filter(|word| self.holes.has_secret(&word.text)) {
            let mark = word.text.strip_prefix('s').and_then(|rest| rest.chars().next());
            let added = mark.and_then(|mark| word.text.splitn(3, mark).nth(2)).unwrap_or(&word.text);
            if let Some(path) = self.locate(world, &file.text, Follow::Last) {
                self.leak(world, added, &Outlet::File(path));
            }
        }
        Succeeds::Yes
    }

    pub(super) fn reveal(&mut self, world: &mut World, revealed: &Revealed) -> Succeeds {
        match revealed {
            Revealed::Secret(what) => {
                self.print(world, &self.opaque_line(Origin::Unseen((*what).into()), Bulk::OneValue))
            }
            Revealed::Variables(what) => self.print_stream(world, &self.unseen_settings(what)),
            Revealed::Stored(files) => self.print_stored(world, files, |_| true),
            Revealed::Composed { settings, users } => self.print_composed(world, settings, users),
            Revealed::Environment => self.print_secret_variables(world, Listed::Environment),
            Revealed::Variable(name) => self.print_variable(world, name),
            Revealed::Logged(words) => self.log_words(world, words.iter().map(|word| word.text.as_str())),
            Revealed::Archive(members, spared) => {
                members.iter().for_each(|member| self.expose(world, &Action::Read, member));
                let folders = self.archived_folders(world, members, spared);
                self.print(world, &folders);
            }
        }
        Succeeds::Maybe
    }

    /// Stands for the secrets in those of `members` that are folders, which are looked for only if they are sent.
    pub(super) fn archived_folders(&mut self, world: &mut World, members: &[Arg], spared: &[String]) -> String {
        let paths: Vec<_> =
            members.iter().filter_map(|member| self.locate(world, &member.text, Follow::Last)).collect();
        let folders = paths.iter().filter(|path| self.scene.disk.kind(path) == Some(Kind::Directory));
        let hole = |origin| self.holes.secret(Secret::opaque(origin, Bulk::OneValue));
        folders.map(|folder| hole(Origin::Folder(folder.as_str().into(), spared.into()))).collect()
    }

    /// Prints those of the secrets in `files` that `comes_out`, each as a value.
    fn print_stored(&mut self, world: &mut World, files: &[Arg], comes_out: impl Fn(&Secret) -> bool) {
        for file in files {
            let file = file.with(
                after_tilde(&file.text).map_or(file.text.clone(), |rest| [self.scene.home.as_str(), rest].concat()),
            );
            if let Some(stream) = self.secret_stream(world, &file) {
                let values =
                    stream.text.strings().concat().lines().map(|line| self.holes.as_values(line)).collect::<String>();
                self.print_garbled(world, &Value::one(values), |secret| {
                    secret.source.name.is_some() && comes_out(secret)
                });
            }
        }
    }

    fn print_composed(&mut self, world: &mut World, settings: &[Arg], users: &[Arg]) {
        let users: String = users.iter().map(|file| self.content(world, &file.text).strings().concat()).collect();
        let is_named = |secret: &Secret| secret.source.name.as_deref().is_some_and(|name| users.contains(name));
        let words = users.split(|c: char| c.is_whitespace() || "\"'[],".contains(c));
        let taken_whole: Vec<Arg> =
            words.filter(|word| word.contains(".env") && users.contains("env_file")).map(Arg::new).collect();
        self.print_stored(world, &taken_whole, |_| true);
        self.print_stored(world, settings, is_named);
        let variables: String = self
            .secret_variables(world, Listed::Environment)
            .iter()
            .map(|(_, text)| self.holes.as_values(text))
            .collect();
        self.print_garbled(world, &Value::one(variables), is_named);
    }
}

fn is_of_file(secret: &Secret) -> bool {
    secret.bulk == Bulk::FileText && matches!(secret.source.origin, Origin::File(_))
}
