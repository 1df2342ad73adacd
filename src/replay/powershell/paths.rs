//! From what a cmdlet is given to paths: drives that hold no files, `~`, and wildcards.

use super::PowerShell;
use super::binding::Bound;
use super::object::Object;
use super::state::State;
use crate::effect::Action;
use crate::limits;
use crate::replay::machine::{Glob, Input, Matched, Recursion, Stream, Succeeds};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Data, Op};
use crate::system::{AbsPath, Follow, Kind};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::{Span, Unknown, text};

/// What a path given to a cmdlet names.
pub(super) enum Named {
    File(Arg),
    /// One of the environment's variables, or a pattern for them.
    Environment(String),
    Registry(String),
    /// A variable, function, alias or certificate.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Literal,
    WithWildcards,
}

/// PowerShell's wildcards as a [`Pattern`]'s.
pub(super) fn wildcard(written: &str) -> String {
    let (mut translated, mut chars) = (String::new(), written.chars());
    while let Some(c) = chars.next() {
        match c {
            '*' | '?' | '[' | ']' => translated.push(c),
            _ => pattern::push_escaped(
                &mut translated,
                (if c == '`' { chars.next().unwrap_or(c) } else { c }).encode_utf8(&mut [0; 4]),
            ),
        }
    }
    translated
}

/// The wildcards of `-Filter`, which are the file system's own.
pub(super) fn filter_pattern(written: &str) -> Pattern {
    Pattern::new(&pattern::of_windows(written), Case::Folded)
}

/// `path` without `.` and `..`, if it is absolute and known.
pub(super) fn folded(path: String) -> String {
    AbsPath::parse(&path).filter(|_| text::is_known(&path)).map_or(path, |path| path.as_str().to_owned())
}

impl PowerShell<'_, '_> {
    pub(super) fn separator(&self) -> &'static str {
        if self.machine.drives().is_some() { "\\" } else { "/" }
    }

    pub(super) fn joined_path(&self, parent: &str, child: &str) -> String {
        let joined = [parent.trim_end_matches(['/', '\\']), "/", child.trim_start_matches(['/', '\\'])].concat();
        joined.replace(['/', '\\'], self.separator())
    }

    /// It is empty where the path has one name.
    pub(super) fn parent_path(&self, path: &str) -> String {
        match path.trim_end_matches(['/', '\\']).rsplit_once(['/', '\\']) {
            Some((_, name)) if self.may_repeat(&name.into()) => self.machine.narrowed_blindly(path),
            Some((parent, _)) if parent.is_empty() || parent.ends_with(':') => self.joined_path(parent, ""),
            Some((parent, _)) => parent.to_owned(),
            None if text::is_known(path) => String::new(),
            None => self.text(&self.derived("Split-Path", &[])),
        }
    }

    pub(super) fn temporary_folder(&self, state: &State) -> String {
        let name = if self.machine.drives().is_some() { "TEMP" } else { "TMPDIR" };
        let set = state.world.variables.exported(name).map(|set| set.to_string());
        let inherited = || self.machine.windows_variable(name).or_else(|| self.machine.scene.oracle.variable(name));
        set.or_else(inherited).unwrap_or_else(|| self.machine.platform().usual_temporary.to_owned())
    }

    /// What `written` names, with its wildcards as they are.
    pub(super) fn named(&mut self, state: &mut State, written: &str, span: Span) -> Named {
        let (provider, path) = written.split_once("::").unwrap_or(("filesystem", written));
        let (drive, rest) =
            path.split_once(':').filter(|(drive, _)| drive.len() > 1 && text::is_name(drive)).unwrap_or(("", path));
        let path = match drive.to_lowercase().as_str() {
            _ if provider.to_lowercase().ends_with("registry") => return Named::Registry(path.to_owned()),
            "hkcu" | "hklm" => return Named::Registry(path.to_owned()),
            "env" => return Named::Environment(rest.trim_start_matches(['/', '\\']).to_owned()),
            "variable" | "function" | "alias" | "cert" | "wsman" => return Named::Other,
            "temp" => self.joined_path(&self.temporary_folder(state), rest),
            "" => match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
                Some(rest) => self.machine.spelled(self.machine.own_home().as_str()) + rest,
                None => path.to_owned(),
            },
            // A drive that the script has made.
            _ => {
                self.joined_path(&self.machine.holes.text(Unknown::Varying(format!("the drive {drive}:").into())), rest)
            }
        };
        let mut path = self.machine.windows_path(&mut state.world, &path).replace('\\', "/");
        // PowerShell folds `..` by the text alone on every system.
        if path.split('/').any(|name| name == "..") {
            path = folded(self.machine.absolute(&mut state.world, &path));
        }
        let kept =
            if path.bytes().all(|byte| byte == b'/') { path.len().min(1) } else { path.trim_end_matches('/').len() };
        Named::File(Arg { span, ..Arg::new(&path[..kept]) })
    }

    /// The one file that `written` names, without wildcards.
    pub(super) fn file(&mut self, state: &mut State, written: &Object, span: Span) -> Option<Arg> {
        let Named::File(file) = self.named(state, &self.text(written), span) else { return None };
        Some(file).filter(|file| !file.text.is_empty())
    }

    /// What a cmdlet has been given as paths, by name or through the pipeline, with wildcards as they are.
    pub(super) fn given_paths(&mut self, state: &mut State, bound: &Bound) -> Vec<(Named, Reading)> {
        let ways = [("Path", Reading::WithWildcards), ("LiteralPath", Reading::Literal)];
        let mut given = Vec::from_iter(
            ways.iter().filter_map(|(name, reading)| Some((bound.get(name)?.items(), bound.span(name), *reading))),
        );
        if given.is_empty() {
            given.extend(bound.input.clone().map(|input| (input, Span::default(), Reading::WithWildcards)));
        }
        given.extend(bound.doubtful.iter().map(|(span, value)| (value.items(), *span, Reading::WithWildcards)));
        let mut paths = Vec::new();
        for (items, span, reading) in given {
            for leaf in self.shortened(state, items).iter().flat_map(Object::leaves) {
                let inner = ["Path", "LiteralPath", "PSPath", "FullName"].iter().find_map(|name| leaf.property(name));
                paths.push(match inner.unwrap_or(&leaf) {
                    Object::Item(item) => (Named::File(Arg { span, ..Arg::new(&item.path) }), Reading::Literal),
                    other => (self.named(state, &self.text(other), span), reading),
                });
            }
        }
        paths.retain(|(named, _)| !matches!(named, Named::File(file) if file.text.is_empty()));
        paths
    }

    /// The files among those, with their wildcards matched.
    pub(super) fn files(&mut self, state: &mut State, bound: &Bound) -> Vec<Arg> {
        let paths = self.given_paths(state, bound).into_iter();
        let files = paths
            .filter_map(|(named, reading)| if let Named::File(file) = named { Some((file, reading)) } else { None });
        Vec::from_iter(files)
            .into_iter()
            .flat_map(|(file, reading)| self.matches(state, file, reading, bound))
            .collect()
    }

    pub(super) fn matches(&mut self, state: &mut State, file: Arg, reading: Reading, bound: &Bound) -> Vec<Arg> {
        let pattern = wildcard(&file.text);
        if reading == Reading::Literal || file.text.len() > limits::PATH_BYTES {
            return vec![file];
        } else if !pattern.split('/').any(pattern::is_wild) {
            return vec![file.with(pattern::unescaped(&pattern))];
        }
        let glob =
            Glob { hidden: self.may_have(bound, "Force"), recursion: Recursion::None, case: Case::Folded, only: None };
        match self.machine.glob(&mut state.world, &pattern, glob) {
            Matched::Paths(paths) if paths.len() > limits::FOLLOWED_ITEMS => {
                let summary = self.machine.summary_of(&mut state.world, &paths);
                summary.unwrap_or(paths).into_iter().map(|path| file.with(path)).collect()
            }
            Matched::Paths(paths) => paths.into_iter().map(|path| file.with(path)).collect(),
            Matched::NothingYet => vec![file],
            Matched::Nothing => Vec::new(),
        }
    }

    /// Whether something is at `path`, and of this kind if one is given.
    pub(super) fn exists(&mut self, state: &mut State, path: &str, wanted: Option<Kind>) -> Succeeds {
        match self.machine.kind_at(&mut state.world, path, Follow::Last) {
            Some(node) if node.certain && !state.world.overlay.unsettled => {
                let is_folder = |kind| kind == Kind::Directory;
                Succeeds::when(
                    node.kind.is_some_and(|kind| wanted.is_none_or(|wanted| is_folder(wanted) == is_folder(kind))),
                )
            }
            _ => Succeeds::Maybe,
        }
    }

    pub(super) fn item_at(&mut self, state: &mut State, path: String) -> Object {
        let path = folded(self.machine.absolute(&mut state.world, &path));
        let kind = self.machine.likely_kind(&mut state.world, &path, Follow::Last);
        Object::item(path, kind)
    }

    /// Has the machine carry out `op`, whatever comes of it.
    pub(super) fn perform(&mut self, state: &mut State, op: Op) {
        self.attempt_op(state, op);
    }

    pub(super) fn attempt_op(&mut self, state: &mut State, op: Op) -> Succeeds {
        let flow = self.machine.perform(op, state.world.clone());
        let succeeds = flow.succeeds();
        state.world = flow.carry_on(state.world.clone(), self.machine.holes);
        succeeds
    }

    pub(super) fn act(&mut self, state: &mut State, action: &Action, path: &Arg) {
        self.perform(state, Op::Touch(action.clone(), path.clone()));
    }

    /// Writes `objects` to a file, one on each line.
    pub(super) fn write(&mut self, state: &mut State, action: &Action, file: &Arg, objects: &[Object]) {
        let outer = std::mem::replace(&mut state.world.input, Input::Piped(Stream::of(self.shown(objects))));
        self.perform(state, Op::Write(action.clone(), file.clone(), Data::Input));
        state.world.input = outer;
    }

    /// A file's text, with a hole for each secret.
    pub(super) fn content(&mut self, state: &mut State, file: &Arg) -> String {
        let read = Op::Filter(Filter::Copy, vec![file.clone()]);
        let content = self.machine.capture_any(&mut state.world, |machine, world| machine.perform(read, world));
        self.machine.pick(&content).to_string()
    }

    pub(super) fn lines(&mut self, content: &str) -> Vec<Object> {
        self.bounded(Object::list(content.lines().map(Object::from))).items()
    }
}
