//! Reading files, and the text that a program runs. A language gets that text only as a [`Script`], so whatever
//! couldn't be read of it has been recorded.

use std::io::ErrorKind;
use std::rc::Rc;

use super::frame::Inner;
use super::{Excerpt, Frame, Input, Machine, World};
use crate::effect::gap::Cause;
use crate::effect::{Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::programs::{Arg, Source};
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Span, Unknown, Value, text};

/// Text that is about to be run.
pub struct Script {
    pub frame: Rc<Frame>,
    /// The lines that matter of those files in it that were too large to be read whole.
    pub excerpt: Excerpt,
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        self.frame == other.frame
    }
}

impl Machine<'_> {
    /// A file's text at this point of the line; a hole if it can't be known.
    pub(super) fn content(&mut self, world: &mut World, path: &str) -> Value {
        self.content_up_to(world, path, limits::SCRIPT_BYTES)
    }

    pub(super) fn content_up_to(&mut self, world: &mut World, path: &str, most: usize) -> Value {
        let line = |unknown| Value::one(self.holes.text(unknown) + "\n");
        let printed = line(Unknown::output_of(format!("cat {}", self.shown(path))));
        let holes = self.holes;
        let Some(path) = self.locate(world, path, Follow::Last) else { return printed };
        if path.as_str() == "/dev/null" {
            return Value::one("");
        } else if path.as_str() == "/dev/stdin" {
            // The input may be redirected from this very path.
            let mut inner = world.clone().with_input(Input::Terminal);
            return match &world.input {
                Input::File(file) => self.content_up_to(&mut inner, &file.text, most),
                _ => self.input(world).text,
            };
        }
        let view = self.view(world);
        if let Some(written) = view.written(&path) {
            // An empty file that the line made is there to be filled, by a program or through a descriptor.
            let is_placeholder = written.only().is_some_and(|text| text.is_empty());
            let may_be_old = !view.node(&path).certain && self.scene.disk.metadata(&path).is_some();
            return if is_placeholder || may_be_old { written.join(&printed, holes) } else { written.clone() };
        }
        let node = view.node(&path);
        let Some(file) = node.backing.filter(|_| node.kind != Some(Kind::Directory)) else { return printed };
        self.secret_content(&file).unwrap_or_else(|| match self.read(&file, most) {
            Ok(text) => Value::one(text),
            Err(_) => Value::one(holes.text(Unknown::Unread(file.as_str().into())) + "\n"),
        })
    }

    fn read(&mut self, file: &AbsPath, most: usize) -> Result<String, Cause> {
        let size = self.scene.disk.metadata(file).map_or(0, |metadata| metadata.size as usize);
        if size > most {
            return Err(Cause::Limit(Limit::SearchedSize));
        } else if !self.budget.affords(size) {
            return Err(Cause::Limit(Limit::Expansion));
        }
        match self.scene.disk.read(file, most) {
            Ok(bytes) => Ok(text::from_file(&bytes)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(Cause::Limit(Limit::SearchedSize)),
            Err(_) => Err(Cause::Unreadable(file.clone())),
        }
    }

    /// The script at `file`, if there is one.
    pub fn script(&mut self, world: &mut World, file: &Arg) -> Option<Script> {
        self.script_up_to(world, file, limits::SCRIPT_BYTES)
    }

    /// As `script`, for a format that is so quick to read that `most` bytes of it can be read whole.
    pub fn script_up_to(&mut self, world: &mut World, file: &Arg, most: usize) -> Option<Script> {
        let path = self.locate(world, &file.text, Follow::Last)?;
        let view = self.view(world);
        let node = view.node(&path);
        let on_disk = match node.kind {
            _ if view.written(&path).is_some() || path.as_str() == "/dev/stdin" => None,
            Some(Kind::File | Kind::Special) => node.backing,
            _ => return None,
        };
        let content = self.content_up_to(world, &file.text, most);
        let mut text = self.pick(&content);
        // Saved with CRLF, a script runs under some shells and half runs under others; it is read as it was meant.
        if text.contains("\r\n") || text.starts_with('\u{feff}') {
            text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        }
        let frame = self.inner_frame(&text, &Inner::File(&file.text, on_disk));
        if self.unread.texts.iter().all(|known| known.text != frame.text) {
            self.unread.texts.push(Rc::clone(&frame));
        }
        Some(Script { excerpt: self.excerpt_of(&text), frame })
    }

    /// Text that the current command has been given to run.
    pub fn inline_script(&mut self, text: &str) -> Script {
        Script { excerpt: self.excerpt_of(text), frame: self.inner_frame(text, &Inner::Inline) }
    }

    /// The script that `source` stands for, if there is any.
    pub fn source(&mut self, world: &mut World, source: &Source) -> Option<Script> {
        let text = match (source, world.input.clone()) {
            (Source::Text(arg), _) => arg.text.as_str().into(),
            (Source::File(file), _) if file.text != "-" => return self.script(world, file),
            (_, Input::Terminal) => return None,
            (_, Input::File(file)) => return self.script(world, &file),
            (_, Input::Piped(stream)) => self.pick(&stream.text),
        };
        Some(self.inline_script(&text))
    }

    /// Records each part of `code` that wasn't read or was downloaded, wherever it stands.
    pub(super) fn excerpt_of(&mut self, code: &str) -> Excerpt {
        let mut excerpt = Excerpt::default();
        let starts_statement =
            |at: usize| code[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| "\n;".contains(c));
        for (at, unknown) in self.holes.within(code) {
            match unknown {
                Unknown::Download(_) if starts_statement(at) => self.run_download(),
                Unknown::Exceeded(limit) | Unknown::OneOfMany(limit) if starts_statement(at) => {
                    self.leave_unknown(Cause::Limit(limit), self.frame.files())
                }
                Unknown::Unread(path) => excerpt.add(self.search(AbsPath::root().join(&path))),
                _ => {}
            }
        }
        excerpt
    }

    /// Looks through a file of code that couldn't be read whole.
    fn search(&mut self, file: AbsPath) -> Excerpt {
        if let Some(known) = self.unread.searched.get(&file) {
            return known.clone();
        }
        let files = Rc::from([file.clone()]);
        let excerpt = match self.read(&file, limits::SEARCHED_BYTES) {
            Ok(code) => self.leave_unread(Limit::ScriptSize, files, &code),
            Err(cause) => {
                self.leave_unknown(cause, files);
                Excerpt::default()
            }
        };
        self.unread.searched.entry(file).or_insert(excerpt).clone()
    }

    pub fn is_download(&self, text: &str) -> bool {
        matches!(self.holes.within(text).next(), Some((0, Unknown::Download(_))))
    }

    pub fn run_download(&mut self) {
        self.record(
            What::Hazard(Hazard::RunDownload, "run downloaded code that nobody has read".into()),
            Span::default(),
        );
    }
}
