//! The classes of .NET that touch files, or give paths.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::object::Object;
use super::paths::filter_pattern;
use super::state::{PROCESS_DIRECTORY, State};
use super::{Evaluated, PowerShell};
use crate::effect::Action;
use crate::replay::machine::{Succeeds, Walk};
use crate::replay::programs::{Arg, Existing, Op, Placement, Transfer, TransferKind, windows};
use crate::system::path::{basename, below, dirname, normalized};
use crate::system::{Kind, drives};
use crate::value::pattern::Case;
use crate::value::{Unknown, text};

/// What `GetFolderPath` gives: a variable of Windows', or a folder in home.
#[rustfmt::skip]
const SPECIAL_FOLDERS: &[(&str, Option<&str>, &str)] = &[
    ("userprofile", None, "."), ("mydocuments", None, "Documents"), ("personal", None, "Documents"), ("desktop", None, "Desktop"),
    ("desktopdirectory", None, "Desktop"), ("mypictures", None, "Pictures"), ("mymusic", None, "Music"), ("myvideos", None, "Videos"),
    ("applicationdata", Some("APPDATA"), ".config"), ("localapplicationdata", Some("LOCALAPPDATA"), ".local/share"),
    ("commonapplicationdata", Some("PROGRAMDATA"), "/usr/share"), ("programfiles", Some("PROGRAMFILES"), "/opt"),
    ("windows", Some("WINDIR"), "/usr"),
];

impl PowerShell<'_, '_> {
    pub(super) fn static_property(&mut self, state: &mut State, kind: &str, name: &str) -> Object {
        match (kind, name) {
            ("environment", "currentdirectory") => self.spelled_process_path(state, &".".into()),
            ("environment", "newline") => "\n".into(),
            ("environment", "username") => self.machine.own_home().name().into(),
            ("string", "empty") => "".into(),
            ("io.path", "directoryseparatorchar") => self.separator().into(),
            ("datetime", _) => self.some_number(),
            ("text.encoding", _) => Object::Type(format!("{kind}.{name}").into()),
            // The members of an enumeration are passed by their names.
            _ if ["option", "folder", "target", "preference", "comparison"]
                .iter()
                .any(|ending| kind.ends_with(ending)) =>
            {
                name.into()
            }
            _ => self.derived(name, &[]),
        }
    }

    pub(super) fn set_static(&mut self, state: &mut State, kind: &str, name: &str, value: &Object) {
        if kind == "environment" && name.eq_ignore_ascii_case("currentdirectory") {
            let directory = self.process_path(state, value);
            state.set_in(0, PROCESS_DIRECTORY, directory.into());
        }
    }

    fn spelled_process_path(&mut self, state: &mut State, path: &Object) -> Object {
        let path = self.process_path(state, path);
        self.machine.spelled(&path).into()
    }

    pub(super) fn call_static(&mut self, state: &mut State, kind: &str, name: &str, args: &[Object]) -> Evaluated {
        let program = format!("[{kind}]::{name}").into();
        let outer = std::mem::replace(&mut self.machine.current.program, program);
        let result = match kind {
            "io.file" | "io.directory" | "microsoft.visualbasic.fileio.filesystem" => {
                self.file_method(state, kind, name, args)
            }
            "io.path" => self.path_method(state, name, args),
            "environment" => self.environment_method(state, name, args),
            _ => self.other_static(state, kind, name, args),
        };
        self.machine.current.program = outer;
        if result.as_ref().is_none_or(|result| *result == Object::Null) {
            self.may_throw(state);
        }
        Ok(result.unwrap_or_else(|| self.derived(name, args)))
    }

    fn file_method(&mut self, state: &mut State, kind: &str, name: &str, args: &[Object]) -> Option<Object> {
        let (first, rest) = args.split_first().unwrap_or((&Object::Null, &[]));
        let path = Arg::new(self.process_path(state, first));
        let is_last_true = rest.last().is_some_and(|flag| self.truth(flag) != Succeeds::No);
        match (kind, name.trim_end_matches("async")) {
            ("io.file", "delete") | (_, "deletefile") => self.act(state, &Action::Remove, &path),
            ("io.directory", "delete") if !is_last_true => self.act(state, &Action::RemoveEmptyDirectory, &path),
            (_, "delete" | "deletedirectory") => self.act(state, &Action::RemoveTree, &path),
            (_, "move" | "copy" | "replace" | "movefile" | "copyfile" | "movedirectory" | "copydirectory") => {
                let destination = Arg::new(self.process_path(state, rest.first()?));
                let kind = if name.starts_with("copy") { TransferKind::CopyTrees } else { TransferKind::Move };
                let existing = if name == "replace" || (rest.len() > 1 && is_last_true) {
                    Existing::Replaced
                } else {
                    Existing::Kept
                };
                let (sources, into, spared) = (vec![path], Placement::Never, Vec::new());
                self.perform(state, Op::Transfer(Transfer { kind, sources, destination, into, existing, spared }));
            }
            (_, "createdirectory") => self.perform(state, Op::MakeDirectory { path, parents: true }),
            (_, "writealltext" | "writealllines" | "writeallbytes" | "create" | "createtext" | "openwrite") => {
                self.write(state, &Action::Overwrite, &path, rest.get(..1).unwrap_or_default());
            }
            (_, "open")
                if rest
                    .first()
                    .is_some_and(|mode| ["create", "truncate"].contains(&self.text(mode).to_lowercase().as_str())) =>
            {
                self.write(state, &Action::Overwrite, &path, &[]);
            }
            (_, "appendalltext" | "appendalllines" | "appendtext") => {
                self.write(state, &Action::Append, &path, rest.get(..1).unwrap_or_default())
            }
            (_, "readalltext" | "readallbytes") => return Some(self.content(state, &path).into()),
            (_, "readalllines" | "readlines") => {
                let content = self.content(state, &path);
                return Some(Object::list(self.lines(&content)));
            }
            (_, "exists") => {
                let exists =
                    self.exists(state, &path.text, Some(if kind == "io.file" { Kind::File } else { Kind::Directory }));
                return Some(self.flag(exists));
            }
            (_, "getcurrentdirectory") => return Some(self.spelled_process_path(state, &".".into())),
            (_, "setcurrentdirectory") => self.set_static(state, "environment", "currentdirectory", first),
            (_, "getparent") => return Some(self.item_at(state, dirname(&path.text).to_owned())),
            (_, listing) => return self.listing_method(state, listing, &path.text, rest),
        }
        Some(Object::Null)
    }

    /// `GetFiles`, `EnumerateDirectories` and their like.
    fn listing_method(&mut self, state: &mut State, name: &str, folder: &str, args: &[Object]) -> Option<Object> {
        let wanted = name.strip_prefix("get").or_else(|| name.strip_prefix("enumerate"))?;
        let takes =
            |kind: Kind| wanted.starts_with("filesystem") || (wanted == "directories") == (kind == Kind::Directory);
        if !["files", "directories", "filesystementries", "filesysteminfos"].contains(&wanted) {
            return None;
        }
        let pattern = filter_pattern(&args.first().map_or("*".to_owned(), |pattern| self.text(pattern)));
        let recurses = args.get(1).is_some_and(|option| !self.text(option).to_lowercase().starts_with("top"));
        let walk = Walk {
            depth: if recurses { usize::MAX } else { 0 },
            hidden: true,
            enters_links: true,
            keeps: &|name, kind| takes(kind) && pattern.matches(name),
            is_indiscriminate: pattern.is_indiscriminate(),
        };
        Some(Object::list(
            self.machine
                .list_below(&mut state.world, folder, &walk)
                .into_iter()
                .map(|(path, kind)| Object::item(path, kind)),
        ))
    }

    fn path_method(&mut self, state: &mut State, name: &str, args: &[Object]) -> Option<Object> {
        let parts = Vec::from_iter(args.iter().flat_map(Object::items).map(|part| self.text(&part)));
        let first = parts.first().map_or(String::new(), |first| first.replace('\\', "/"));
        let (own_name, fresh) =
            (basename(&first), self.machine.holes.text(Unknown::Fresh(self.machine.current.span.start)));
        Some(match name {
            "combine" | "join" => {
                // A later part that is rooted starts the path anew.
                let start = parts.iter().rposition(|part| name == "combine" && drives::is_rooted(part)).unwrap_or(0);
                parts[start..]
                    .iter()
                    .filter(|part| !part.is_empty())
                    .cloned()
                    .reduce(|path, part| self.joined_path(&path, &part))?
                    .into()
            }
            "getfullpath" => self.spelled_process_path(state, args.first()?),
            "gettemppath" => self.joined_path(&self.temporary_folder(state), "").into(),
            "gettempfilename" => self.joined_path(&self.temporary_folder(state), &format!("tmp{fresh}.tmp")).into(),
            "getrandomfilename" => fresh.into(),
            "getfilename" => own_name.into(),
            "getextension" => own_name.rfind('.').map_or("", |dot| &own_name[dot..]).into(),
            "getfilenamewithoutextension" => own_name.rsplit_once('.').map_or(own_name, |(stem, _)| stem).into(),
            "getdirectoryname" => self.parent_path(parts.first()?).into(),
            "ispathrooted" if text::is_known(&first) => Object::Flag(drives::is_rooted(&first)),
            _ => return None,
        })
    }

    fn environment_method(&mut self, state: &mut State, name: &str, args: &[Object]) -> Option<Object> {
        let first = self.text(args.first()?);
        let is_stored = |target: Option<&Object>| {
            target.is_some_and(|target| !["process", "0"].contains(&self.text(target).to_lowercase().as_str()))
        };
        match name {
            "getfolderpath" => {
                let (_, variable, in_home) =
                    SPECIAL_FOLDERS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(&first))?;
                let named = variable.and_then(|variable| self.machine.windows_variable(variable));
                Some(
                    named
                        .unwrap_or_else(|| self.machine.spelled(self.machine.own_home().join(in_home).as_str()))
                        .into(),
                )
            }
            "getenvironmentvariable" => Some(self.read_environment(state, &first)),
            "setenvironmentvariable" if is_stored(args.get(2)) => {
                let lost = windows::store_variable(&first, &self.text(args.get(1)?))?;
                self.perform(state, lost);
                Some(Object::Null)
            }
            "setenvironmentvariable" => {
                self.write_environment(state, &first, args.get(1)?);
                Some(Object::Null)
            }
            "expandenvironmentvariables" => Some(self.with_percents_expanded(state, &first).into()),
            _ => None,
        }
    }

    fn other_static(&mut self, state: &mut State, kind: &str, name: &str, args: &[Object]) -> Option<Object> {
        Some(match (kind, name, args) {
            ("string", "isnullorempty" | "isnullorwhitespace", [value]) => {
                let text = self.text(value);
                let holds = self.tested(state, &if name == "isnullorempty" { &*text } else { text.trim() }.into());
                self.flag(holds.negated())
            }
            ("string", "join", [separator, items @ ..]) => {
                self.joined(&Vec::from_iter(items.iter().flat_map(Object::items)), &self.text(separator))
            }
            ("string", "format", [template, args @ ..]) => self.formatted(&self.text(template), args),
            ("regex", "escape", [text]) => regex_lite::escape(&self.text(text)).into(),
            ("regex", "replace", [subject, rest @ ..]) => self.replaced(subject, rest, Case::Exact),
            ("guid", "newguid", _) => self.hole(Unknown::Fresh(self.machine.current.span.start)),
            ("math" | "datetime", ..) => self.some_number(),
            ("scriptblock", "create", [text]) => {
                let script = self.machine.inline_script(&self.text(text));
                Object::Code(self.compiled(&script))
            }
            // Bytes are kept as the text that they are in UTF-8.
            ("convert", "frombase64string", [encoded]) => {
                text::from_bytes(&STANDARD.decode(self.text(encoded)).ok()?).as_ref().into()
            }
            ("text.encoding.unicode", "getstring", [bytes]) => self.text(bytes).replace('\0', "").into(),
            (_, "getstring", [bytes]) => bytes.clone(),
            ("io.fileinfo" | "io.directoryinfo", "new", [path]) => self.cast(state, kind, path.clone()),
            ("io.streamwriter", "new", [path @ Object::Text(_), rest @ ..]) => {
                let appends = rest.first() == Some(&Object::Flag(true));
                self.file_method(
                    state,
                    "io.file",
                    if appends { "appendtext" } else { "createtext" },
                    std::slice::from_ref(path),
                );
                return None;
            }
            ("diagnostics.process", "start", [program @ Object::Text(_), rest @ ..]) => {
                let line = rest.first().map_or(String::new(), |line| self.text(line));
                self.perform(state, windows::launch(&Arg::new(self.text(program)), &line));
                return None;
            }
            (_, "new", _)
                if ["list", "hashset", "queue", "stack"].iter().any(|collection| kind.contains(collection)) =>
            {
                Object::nothing()
            }
            (_, "new", []) if kind.contains("hashtable") || kind.contains("dictionary") => Object::table([]),
            _ => return None,
        })
    }

    /// The path that .NET takes `written` for.
    pub(super) fn process_path(&mut self, state: &mut State, written: &Object) -> String {
        let directory = self.chosen(state.get(PROCESS_DIRECTORY).unwrap_or(Object::Null));
        let (written, directory) = (self.text(written), self.text(&directory));
        let path = self.machine.drives().map_or(written.clone(), |drives| drives.read(&written, &directory));
        match path.as_str() {
            "." => directory,
            _ if path.is_empty() || path.starts_with('/') || path.starts_with(text::is_hole) => path,
            _ => normalized(below(&directory, &path)),
        }
    }
}
