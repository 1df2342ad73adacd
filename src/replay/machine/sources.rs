//! Finding and reading the text that a program runs.

use std::io::Read;
use std::rc::Rc;

use super::{Frame, Inner, Input, Machine, World};
use crate::effect::{Author, Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::programs::{self, Arg, Source, interpreters};
use crate::system::path::{basename, below, dirname};
use crate::system::{Follow, Kind, Platform};
use crate::value::{Span, Unknown, text};

/// An installed program is what its name says, even if it is a script.
fn is_installed(program: &str, platform: &Platform) -> bool {
    match basename(dirname(program)) {
        ".bin" => true,
        "bin" | "sbin" | "gnubin" | "libexec" => platform.installed.iter().any(|prefix| program.starts_with(prefix)),
        _ => false,
    }
}

impl Machine<'_> {
    /// The command that runs the file at `program`, if that is a script worth following.
    pub(super) fn interpreter(&mut self, world: &mut World, program: &Arg) -> Option<Vec<Arg>> {
        let is_known = programs::is_known(&programs::name_of(&program.text));
        if is_installed(&program.text, self.platform()) || self.elsewhere.is_some() && is_known {
            return None;
        }
        let start = self.start_of(world, &program.text)?;
        if start.contains('\0') || start.starts_with("\x7fELF") {
            return None;
        }
        let (interpreter, argv) = interpreters::command_for(&program.text, &start)?;
        // A script with a known name, such as `manage.py`, is better judged by that name than by its code.
        (interpreter.is_shell || !is_known).then_some(argv)
    }

    /// The file that a bare name runs, where the line itself has put its directory on the `PATH`.
    pub(super) fn on_own_path(&mut self, world: &mut World, name: &str) -> Option<String> {
        let path = world.variables.get("PATH").bindings.first()?.first()?;
        let mut directories = path.split(':').filter(|directory| !directory.is_empty() && text::is_known(directory));
        let mut files = directories.by_ref().take(limits::PATH_FOLDERS).map(|directory| below(directory, name));
        let found = files.find(|file| self.likely_kind(world, file, Follow::Last) == Some(Kind::File));
        if found.is_none() && directories.next().is_some() {
            self.exceed(Limit::Count(limits::PATH_FOLDERS, "folders in PATH"));
        }
        found
    }

    fn start_of(&mut self, world: &mut World, path: &str) -> Option<String> {
        const ENOUGH_FOR_A_SHEBANG: usize = 256;
        let path = self.locate(world, path, Follow::Last)?;
        let view = self.view(world);
        if let Some(written) = view.written(&path) {
            return written.strings().last().map(|text| text::shorten(text, ENOUGH_FOR_A_SHEBANG).into_owned());
        }
        let mut start = Vec::new();
        view.disk
            .open(&view.node(&path).backing?)
            .ok()?
            .take(ENOUGH_FOR_A_SHEBANG as u64)
            .read_to_end(&mut start)
            .ok()?;
        Some(text::from_bytes(&start).into_owned())
    }

    /// The script at `file`, if there is one.
    pub fn script(&mut self, world: &mut World, file: &Arg) -> Option<Rc<Frame>> {
        let path = self.locate(world, &file.text, Follow::Last)?;
        let view = self.view(world);
        let author =
            if view.written(&path).is_some() || path.as_str() == "/dev/stdin" { Author::Line } else { Author::Script };
        if author == Author::Script && view.node(&path).kind != Some(Kind::File) {
            return None;
        }
        let content = self.content(world, &file.text);
        let mut text = self.pick(&content);
        // Saved with CRLF, a script runs under some shells and half runs under others; it is read as it was meant.
        if text.contains("\r\n") {
            text = text.replace("\r\n", "\n").into();
        }
        Some(self.inner_frame(&text, &Inner::File(&file.text, author)))
    }

    /// The text that `source` stands for, if there is any.
    pub fn source_frame(&mut self, world: &mut World, source: &Source) -> Option<Rc<Frame>> {
        let text = match (source, world.input.clone()) {
            (Source::Text(arg), _) => arg.text.as_str().into(),
            (Source::File(file), _) => return self.script(world, file),
            (Source::Input, Input::Terminal) => return None,
            (Source::Input, Input::File(file)) => return self.script(world, &file),
            (Source::Input, Input::Piped(stream)) => self.pick(&stream.text),
        };
        Some(self.inner_frame(&text, &Inner::Inline))
    }

    /// Records what can't be read of `code`, which is about to be run.
    pub fn note_unread_code(&mut self, code: &str) {
        self.note_if_too_large(code);
        if self.is_download(code) {
            self.run_download();
        }
    }

    pub fn run_download(&mut self) {
        self.record(
            What::Hazard(Hazard::RunDownload, "run downloaded code that nobody has read".into()),
            Span::default(),
        );
    }

    /// Records the limit if `text` stands for a file that was too large to read.
    pub fn note_if_too_large(&mut self, text: &str) {
        if let Some((_, Unknown::Exceeded(limit))) = self.holes.within(text).next() {
            self.exceed(limit);
        }
    }
}
