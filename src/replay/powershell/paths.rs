//! From what a cmdlet is given to paths: drives that hold no files, `~`, and wildcards.

use super::PowerShell;
use super::binding::Bound;
use super::object::Object;
use super::state::State;
use crate::limits;
use crate::replay::machine::{Glob, Matched, Recursion, Succeeds};
use crate::replay::programs::Arg;
use crate::system::path::normalized;
use crate::system::{Follow, Kind};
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

impl PowerShell<'_, '_> {
    pub(super) fn separator(&self) -> &'static str {
        if self.is_windows() { "\\" } else { "/" }
    }

    pub(super) fn joined_path(&self, parent: &str, child: &str) -> String {
        let joined = [parent.trim_end_matches(['/', '\\']), "/", child.trim_start_matches(['/', '\\'])].concat();
        joined.replace(['/', '\\'], self.separator())
    }

    /// The parent as `Split-Path` gives it, which is empty for a bare name.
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
        let name = if self.is_windows() { "TEMP" } else { "TMPDIR" };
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
            path = normalized(self.machine.absolute(&mut state.world, &path));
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

    /// The one file that the parameter of this name is given, if any.
    pub(super) fn file_of(&mut self, state: &mut State, bound: &Bound, name: &str) -> Option<Arg> {
        self.file(state, bound.get(name)?, bound.span(name))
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
        let mut files = Vec::new();
        for (named, reading) in self.given_paths(state, bound) {
            if let Named::File(file) = named {
                files.extend(self.matches(state, file, reading, bound));
            }
        }
        files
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
        let path = normalized(self.machine.absolute(&mut state.world, &path));
        let kind = self.machine.likely_kind(&mut state.world, &path, Follow::Last);
        Object::item(path, kind)
    }
}
