//! Nested shells, script files, code in other languages, and statements for databases.

use std::collections::BTreeSet;
use std::io::Read;
use std::rc::Rc;

use crate::effect::{Action, Author, Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::flow::{Flow, Status};
use crate::replay::programs::code::{self, Language, Surroundings};
use crate::replay::programs::{self, Arg, Op, Shell, Source, database, listed, texts};
use crate::replay::state::State;
use crate::replay::stream::Input;
use crate::replay::trace::{Frame, Inner};
use crate::replay::variables::{ARGUMENTS, Binding};
use crate::replay::{Replay, Scope};
use crate::system::path::{basename, below, dirname};
use crate::system::{Follow, Kind};
use crate::value::{Selection, Span, Unknown, text};

/// An installed program is what its name says, even if it is a script.
fn is_installed(program: &str) -> bool {
    const PREFIXES: [&str; 8] =
        ["/bin/", "/sbin/", "/usr/", "/opt/homebrew/", "/opt/local/", "/nix/", "/snap/", "/run/"];
    match basename(dirname(program)) {
        ".bin" => true,
        "bin" | "sbin" | "gnubin" | "libexec" => PREFIXES.iter().any(|prefix| program.starts_with(prefix)),
        _ => false,
    }
}

impl Replay<'_> {
    /// The command that runs the file at `program`, if that is a script worth following.
    pub(super) fn interpreter(&mut self, state: &mut State, program: &Arg) -> Option<Vec<Arg>> {
        let is_known = programs::is_known(&programs::name_of(&program.text));
        if is_installed(&program.text) || self.elsewhere.is_some() && is_known {
            return None;
        }
        let start = self
            .start_of(state, &program.text)
            .filter(|start| !start.contains('\0') && !start.starts_with("\x7fELF"))?;
        let interpreter = match start.trim_start_matches('\u{feff}').strip_prefix("#!") {
            Some(line) => line
                .lines()
                .next()?
                .split_whitespace()
                .skip_while(|word| word.ends_with("/env") || word.starts_with('-') || word.contains('='))
                .map(Arg::new)
                .collect(),
            None => vec![Arg::new(Language::interpreter_for(&program.text).unwrap_or("sh"))],
        };
        let name = programs::name_of(&interpreter.first()?.text);
        let is_shell = listed("sh bash dash ash ksh zsh", &name);
        (is_shell || (!is_known && listed("python node", &name)))
            .then(|| [&[Arg::new(name)], &interpreter[1..]].concat())
    }

    /// The file that a bare name runs, where the line itself has put its directory on the `PATH`.
    pub(super) fn on_own_path(&mut self, state: &mut State, name: &str) -> Option<String> {
        let path = state.variables.get("PATH").bindings.first()?.first()?;
        let mut directories = path.split(':').filter(|directory| !directory.is_empty() && text::is_known(directory));
        let mut files = directories.by_ref().take(limits::PATH_FOLDERS).map(|directory| below(directory, name));
        let found = files.find(|file| self.likely_kind(state, file, Follow::Last) == Some(Kind::File));
        if found.is_none() && directories.next().is_some() {
            self.exceed(Limit::Count(limits::PATH_FOLDERS, "folders in PATH"));
        }
        found
    }

    fn start_of(&mut self, state: &mut State, path: &str) -> Option<String> {
        const ENOUGH_FOR_A_SHEBANG: usize = 256;
        let path = self.locate(state, path, Follow::Last)?;
        let view = self.view(state);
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
    pub(in crate::replay) fn script(&mut self, state: &mut State, file: &Arg) -> Option<Rc<Frame>> {
        let path = self.locate(state, &file.text, Follow::Last)?;
        let view = self.view(state);
        let author =
            if view.written(&path).is_some() || path.as_str() == "/dev/stdin" { Author::Line } else { Author::Script };
        if author == Author::Script && view.node(&path).kind != Some(Kind::File) {
            return None;
        }
        let content = self.content(state, &file.text);
        let mut text = self.pick(&content);
        // Saved with CRLF, a script runs under some shells and half runs under others; it is read as it was meant.
        if text.contains("\r\n") {
            text = text.replace("\r\n", "\n").into();
        }
        Some(self.inner_frame(&text, &Inner::File(&file.text, author)))
    }

    fn source_frame(&mut self, state: &mut State, source: &Source) -> Option<Rc<Frame>> {
        let text = match (source, state.input.clone()) {
            (Source::Text(arg), _) => arg.text.as_str().into(),
            (Source::File(file), _) => return self.script(state, file),
            (Source::Input, Input::Terminal) => return None,
            (Source::Input, Input::File(file)) => return self.script(state, &file),
            (Source::Input, Input::Piped(stream)) => self.pick(&stream.text),
        };
        Some(self.inner_frame(&text, &Inner::Inline))
    }

    pub(super) fn shell(&mut self, state: State, shell: &Shell) -> Flow {
        self.each_way(state, |replay, mut state| {
            let Some(frame) = replay.source_frame(&mut state, &shell.source) else {
                return Ok(replay.perform(Op::Opaque, state));
            };
            Ok(replay.child_shell(&state, frame, |child| {
                child.dialect = shell.dialect;
                shell.options.iter().for_each(|option| child.turn_on(option));
                if let Some((name, args)) = shell.args.split_first() {
                    child.variables.bind("0", Binding::Text(name.text.as_str().into()));
                    child.variables.bind(ARGUMENTS, Binding::array(texts(args)));
                }
                match &shell.source {
                    Source::File(file) => child.variables.bind("BASH_SOURCE", Binding::array([file.text.as_str()])),
                    Source::Input => child.input = Input::Terminal,
                    Source::Text(_) => {}
                }
            }))
        })
    }

    /// Replays `frame` in a new shell, which only exported variables reach.
    pub(super) fn child_shell(&mut self, parent: &State, frame: Rc<Frame>, prepare: impl FnOnce(&mut State)) -> Flow {
        self.subshell(parent, |replay, mut child| {
            child.variables = parent.variables.environment();
            child.options = Rc::default();
            child.status = Some(Status::Success);
            child.dialect = programs::Dialect::Bash;
            if !parent.exported_functions {
                child.functions.clear();
            }
            prepare(&mut child);
            replay.with_scope(Scope::default(), |replay| replay.run_frame(frame, child))
        })
    }

    pub(super) fn code(&mut self, mut state: State, language: Language, source: &Source, args: &[Arg]) -> Flow {
        let Some(frame) = self.source_frame(&mut state, source) else { return Flow::either(state) };
        self.note_if_too_large(&frame.text);
        if self.is_download(&frame.text) {
            self.run_download();
        }
        let directory = self.cwd(&mut state);
        let home = self.text_of(&mut state, "HOME");
        let file = if let Source::File(file) = source { Some(self.absolute(&mut state, &file.text)) } else { None };
        let environment = state.variables.environment();
        let variable = |name: &str| match name {
            "HOME" => Some(home.to_string()),
            "PWD" => Some(directory.to_string()),
            _ => environment.get(name).bindings.first()?.first().map(|text| text.to_string()),
        };
        let computed = self.holes.hole(Unknown::Settled("a value that the code works out".into()));
        let surroundings = Surroundings {
            home: &home,
            directory: &directory,
            file: file.as_deref(),
            args: texts(args),
            variable: &variable,
            computed,
            entries: self.holes.hole(Unknown::Below(Selection::All)),
        };
        let mut ops = code::plan(language, &frame.text, &surroundings);
        // A program that was written earlier reads its secrets to use them.
        ops.retain(|op| !(frame.is_script() && matches!(op, Op::Touch(Action::Read, _))));
        let frame = if matches!(source, Source::File(_)) { frame.without_lines() } else { Rc::clone(&self.frame) };
        let flow =
            self.in_frame(frame, |replay| replay.subshell(&state, |replay, state| replay.perform_all(ops, state)));
        // Whether the code really gets to a call isn't known, so the disk as it was stays possible.
        Flow::either(flow.or_not_yet(state, self.holes))
    }

    /// Records the limit if `text` stands for a file that was too large to read.
    pub(super) fn note_if_too_large(&mut self, text: &str) {
        if let Some((_, Unknown::Exceeded(limit))) = self.holes.within(text).next() {
            self.exceed(limit);
        }
    }

    pub(super) fn patch(&mut self, state: &mut State, source: &Source) -> Option<bool> {
        for (action, path) in programs::patch::touched(&self.source_frame(state, source)?.text) {
            self.act_on(state, &action, &Arg::new(path));
        }
        None
    }

    pub(super) fn query(
        &mut self,
        state: &mut State,
        language: database::Language,
        file: Option<&Arg>,
        source: &Source,
    ) -> Option<bool> {
        let mut statements = match source {
            Source::Text(arg) => arg.text.clone(),
            Source::File(file) if file.text != "-" => self.content(state, &file.text).strings().join(";\n"),
            Source::File(_) | Source::Input => self.input(state).text.strings().join(";\n"),
        };
        let (mut pending, mut included) = (database::included(&statements), BTreeSet::new());
        while let Some(file) = pending.pop() {
            if included.insert(file.clone()) {
                let text = self.content(state, &file).strings().join(";\n");
                pending.extend(database::included(&text));
                statements.extend([";\n", &text]);
            }
        }
        self.note_if_too_large(&statements);
        let statements = self.holes.fill(&statements, |_| Some("unknown".to_owned()));
        let wipes = database::wipes(language, &statements).inspect_err(|limit| self.exceed(*limit)).ok()?;
        let file = file.filter(|_| self.elsewhere.is_none() && !wipes.is_empty());
        let file = file.and_then(|file| Some((file, self.locate(state, &file.text, Follow::Last)?)));
        self.for_operands(&wipes, |replay, wipe| match &file {
            Some((file, path)) => replay.record_path(state, &Action::Wipe(wipe.clone()), file, path, path.clone()),
            None => replay.record(What::Hazard(Hazard::WipeDatabase, wipe.clone()), Span::default()),
        });
        None
    }

    /// PowerShell isn't replayed. It is searched for destructive words, and read as bash, in which other programs and
    /// redirections are written much alike.
    pub(in crate::replay) fn powershell(&mut self, mut state: State, source: &Source) -> Flow {
        let Some(frame) = self.source_frame(&mut state, source) else { return Flow::either(state) };
        self.note_if_too_large(&frame.text);
        if self.is_download(&frame.text) {
            self.run_download();
        }
        let (start, as_bash) = (self.trace.effects.len(), programs::powershell::as_bash(&frame.text));
        self.child_shell(&state, self.inner_frame(&as_bash, &Inner::Inline), |_| {});
        // Its own removals depend on commands and variables that bash doesn't know. They are stopped by their word.
        let mut read = self.trace.effects.split_off(start);
        read.retain(|effect| match &effect.what {
            What::Path(action, _) => !action.takes_away() || effect.site.author == Author::Script,
            what => !matches!(what, What::Unparsed(_)),
        });
        self.trace.effects.extend(read);
        if let Some(what) = programs::powershell::hazard_in(&frame.text) {
            self.record(What::Hazard(Hazard::UnreadShell, what), Span::default());
        }
        Flow::either(state)
    }
}
