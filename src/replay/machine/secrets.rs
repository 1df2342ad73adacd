//! Secrets on their way through a line: where they enter a stream, and where they come out of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::elsewhere::is_elsewhere;
use super::{Audience, Input, Listed, Machine, Stream, World};
use crate::effect::{Action, Outlet, What};
use crate::replay::programs::Arg;
use crate::system::path::basename;
use crate::system::{AbsPath, Follow, Kind};
use crate::value::credential::Contents;
use crate::value::secret::{Bulk, Origin, Secret, Source};
use crate::value::{Span, Token, Unknown, Value};

impl Machine<'_> {
    /// What a file of credentials holds, with a hole for each part that is secret.
    pub(super) fn veiled(&self, file: &AbsPath, contents: &Contents) -> String {
        let origin = Origin::File(file.as_str().into());
        let Contents::Text(text, found) = contents else { return self.opaque_line(origin, Bulk::FileText) };
        let (mut veiled, mut at) = (String::new(), 0);
        for found in found {
            let source = Source { origin: origin.clone(), name: found.name.as_deref().map(Into::into) };
            veiled.push_str(&text[at..found.range.start]);
            veiled.push_str(&self.holes.secret(Secret::known(source, Bulk::FileText, &text[found.range.clone()])));
            at = found.range.end;
        }
        veiled + &text[at..]
    }

    pub(super) fn opaque_line(&self, origin: Origin, bulk: Bulk) -> String {
        self.holes.secret(Secret::opaque(origin, bulk)) + "\n"
    }

    /// Stands for lines of `NAME=value` that can't be seen. A filter that keeps only names, or masks values, passes.
    pub(super) fn unseen_settings(&self, what: &str) -> Stream {
        const STAND_IN: &str = "aB3 /+:@=._-dE6fG7hI8jK9lM0nO1pQ2rS4tU5";
        let source = Source { origin: Origin::Unseen(what.into()), name: None };
        let name = self.holes.hole(Unknown::Token(Token::Variable("NAME".into())));
        let value = self.holes.secret(Secret::known(source, Bulk::OneValue, STAND_IN));
        Stream { text: Value::one(format!("{name}={value}\n")), shuffled: true }
    }

    /// What reading `arg` gives, if that is a file of credentials or holds a secret. `-` is the standard input.
    pub(super) fn secret_stream(&mut self, world: &mut World, arg: &Arg) -> Option<Stream> {
        if arg.text == "-" || arg.text == "/dev/stdin" {
            return match world.input.clone() {
                Input::File(file) if file.text != "/dev/stdin" => self.secret_stream(world, &file),
                Input::Piped(stream) if self.has_secret(&stream.text) => Some(stream),
                _ => None,
            };
        }
        if arg.text.starts_with("/proc/") && arg.text.ends_with("/environ") {
            let lines = self
                .secret_variables(world, Listed::Environment)
                .into_iter()
                .map(|(name, text)| format!("{name}={text}\0"));
            let own = Some(Stream { shuffled: true, ..Stream::of(lines.collect::<String>()) })
                .filter(|stream| self.has_secret(&stream.text));
            return own.or_else(|| world.variables.unseen_secrets.map(|what| self.unseen_settings(what)));
        }
        let Some(path) = self.locate(world, &arg.text, Follow::Last).filter(|path| !is_elsewhere(path)) else {
            return world.variables.unseen_secrets.and(self.elsewhere.as_ref()).and(self.secret_elsewhere(&arg.text));
        };
        let (view, oracle) = (self.view(world), self.scene.oracle);
        let node = view.node(&path);
        let text = match (view.written(&path), node.backing.filter(|_| node.kind.is_some())) {
            (Some(written), _) if self.has_secret(written) || oracle.is_secret(&path) => self.content(world, &arg.text),
            (Some(_), _) => return None,
            (None, Some(file)) if node.kind == Some(Kind::File) => self.secret_content(&file)?,
            (None, Some(folder)) if oracle.is_secret(&folder) => {
                Value::one(self.opaque_line(Origin::File(folder.as_str().into()), Bulk::FileText))
            }
            // A program that the line has run may have made it.
            (None, None) if oracle.is_secret(&path) => Value::one(match world.overlay.unsettled {
                true => self.opaque_line(Origin::File(path.as_str().into()), Bulk::FileText),
                false => String::new(),
            }),
            (None, _) => return None,
        };
        Some(Stream { text, shuffled: false })
    }

    pub(super) fn secret_content(&mut self, file: &AbsPath) -> Option<Value> {
        let contents = self.scene.oracle.secret_contents(file)?;
        let is_affordable = !matches!(&*contents, Contents::Text(text, _) if !self.budget.affords(text.len()));
        Some(Value::one(self.veiled(file, if is_affordable { &contents } else { &Contents::Opaque })))
    }

    /// A file in a container or on another machine is told by its name.
    fn secret_elsewhere(&self, path: &str) -> Option<Stream> {
        let what = format!("the credentials in {}", self.shown(path));
        self.scene.oracle.is_named_as_secret(path).then(|| match basename(path).contains(".env") {
            true => self.unseen_settings(&what),
            false => Stream::of(self.opaque_line(Origin::Unseen(what.into()), Bulk::OneValue)),
        })
    }

    pub(super) fn has_secret(&self, text: &Value) -> bool {
        text.strings().iter().any(|text| self.holes.has_secret(text))
    }

    /// Prints those of the secrets in `text` that `comes_out`, as a program leaves them whose work isn't known.
    pub(super) fn print_garbled(&mut self, world: &mut World, text: &Value, comes_out: impl Fn(&Secret) -> bool) {
        let mut garbled = String::new();
        for text in text.strings() {
            for parts in self.telling_secrets(text).values().filter(|parts| comes_out(&parts[0])) {
                // Scripts put their environment through all sorts of filters, and what does come out is masked.
                if !(self.frame.is_script() && parts[0].source.origin == Origin::Environment) {
                    garbled.push_str(&self.holes.secret(parts[0].garbled()));
                }
            }
        }
        if !garbled.is_empty() {
            self.print(world, &garbled);
        }
    }

    /// The parts in `text` of each secret of which there is more than a glimpse.
    fn telling_secrets(&self, text: &str) -> BTreeMap<Source, Vec<Rc<Secret>>> {
        let mut secrets: BTreeMap<Source, Vec<Rc<Secret>>> = BTreeMap::new();
        self.holes.secrets(text).for_each(|secret| secrets.entry(secret.source.clone()).or_default().push(secret));
        secrets.retain(|_, parts| !Secret::is_glimpse(parts.iter().map(|part| &**part)));
        secrets
    }

    /// Records what becomes of the secrets in `text`, which is printed.
    pub(super) fn mind_printed(&mut self, world: &mut World, text: &str) {
        match self.sink.audience.clone() {
            _ if !self.holes.has_secret(text) => {}
            Audience::Conversation => self.leak(world, text, &Outlet::Conversation),
            Audience::File(Some(file)) => self.leak(world, text, &Outlet::File(file)),
            Audience::File(None) => self.on_secret_files(world, text, &Action::Copy(None)),
            Audience::Pipe => self.has_dropped_secret |= !self.sink.wanted,
            Audience::Variables => self.on_secret_files(world, text, &Action::Load),
            Audience::Nobody => {}
        }
    }

    /// Records the secrets among words that go to the standard error, as `set -x` and `curl -v` send them.
    pub fn log_words<'w>(&mut self, world: &mut World, words: impl IntoIterator<Item = &'w str>) {
        if self.sink.errors == Audience::Conversation {
            words.into_iter().for_each(|word| self.leak(world, word, &Outlet::Conversation));
        }
    }

    pub(super) fn leak(&mut self, world: &mut World, text: &str, outlet: &Outlet) {
        for (source, parts) in self.telling_secrets(text) {
            let is_of_file = parts.iter().any(|part| part.bulk == Bulk::FileText);
            match (&source.origin, outlet) {
                (Origin::Folder(path, spared), Outlet::Network) => {
                    self.on_secret_file(world, path, &Action::SendAll(Rc::clone(spared)))
                }
                (Origin::Folder(..), _) => {}
                // One value that is sent is being used.
                (_, Outlet::Network) if !is_of_file => {}
                (Origin::File(path), Outlet::Network) => self.on_secret_file(world, path, &Action::Send),
                (Origin::File(path), Outlet::File(copy)) if is_of_file => {
                    self.on_secret_file(world, path, &Action::Copy(Some(copy.clone())))
                }
                (_, Outlet::File(file)) if is_elsewhere(file) => {}
                _ => self.record(What::Leak(source, outlet.clone()), Span::default()),
            }
        }
    }

    fn on_secret_files(&mut self, world: &mut World, text: &str, action: &Action) {
        self.secret_files_in(text).iter().for_each(|file| self.on_secret_file(world, file.as_str(), action));
    }

    fn on_secret_file(&mut self, world: &mut World, path: &str, action: &Action) {
        let file = AbsPath::root().join(path);
        self.record_path(world, action, &Arg::new(path), &file, file.clone());
    }

    /// The files whose text is in `text`.
    pub(super) fn secret_files_in(&self, text: &str) -> Vec<AbsPath> {
        let file = |secret: Rc<Secret>| match &secret.source.origin {
            Origin::File(path) if secret.bulk == Bulk::FileText => AbsPath::parse(path),
            _ => None,
        };
        let mut files: Vec<AbsPath> = self.holes.secrets(text).filter_map(file).collect();
        files.dedup();
        files
    }

    /// Replays a pipeline. Its pipes are followed only where something depends on them, so it is replayed again
    /// if a secret has gone into one that wasn't.
    pub fn following_secrets<T>(&mut self, mut run: impl FnMut(&mut Self, Pipes) -> T) -> T {
        let outer = std::mem::take(&mut self.has_dropped_secret);
        let mut result = run(self, Pipes::AsNeeded);
        if std::mem::take(&mut self.has_dropped_secret) {
            result = run(self, Pipes::All);
        }
        self.has_dropped_secret |= outer;
        result
    }
}

/// Which pipes of a pipeline are followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Pipes {
    AsNeeded,
    All,
}
