//! cmd.exe's own commands for files.

use super::builtins::Builtin;
use super::{Cmd, syntax};
use crate::effect::Action;
use crate::limits;
use crate::replay::machine::{Flow, Succeeds, Walk, World};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Existing, Op, Placement, Transfer, TransferKind, then, touch_all};
use crate::system::path::{basename, below, dirname};
use crate::system::{Follow, Kind};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::text;

#[rustfmt::skip]
pub(super) const BUILTINS: &[(&[&str], Builtin)] = &[
    (&["rd", "rmdir"], rd), (&["del", "erase"], del), (&["md", "mkdir"], md), (&["ren", "rename"], ren), (&["mklink"], mklink),
    (&["move"], |cmd, rest, world| transfer(cmd, rest, world, TransferKind::Move)),
    (&["copy"], |cmd, rest, world| transfer(cmd, rest, world, TransferKind::CopyFiles)),
    (&["type", "more"], show), (&["dir"], dir),
];

/// A command's switches in lower case and without their slashes, and its paths.
struct Operands {
    switches: Vec<String>,
    paths: Vec<Arg>,
}

impl Operands {
    fn has(&self, switch: &str) -> bool {
        self.switches.iter().any(|given| given == switch)
    }
}

/// A slash outside quotes begins a switch, wherever it stands. cmd.exe refuses one that it doesn't know, and such a word
/// is judged as the path that was meant.
fn start_of_switches(word: &str) -> usize {
    let start = word.rfind('"').unwrap_or(0);
    let Some(first) = word[start..].find('/').map(|at| start + at) else { return word.len() };
    let is_switch =
        |name: &str| name.len() == 1 || (first == 0 && (name.len() <= 3 || name.contains(':')) && !name.is_empty());
    if word[first + 1..].split('/').all(is_switch) { first } else { word.len() }
}

impl Cmd<'_, '_> {
    fn operands(&mut self, world: &mut World, rest: &str) -> Operands {
        let mut operands = Operands { switches: Vec::new(), paths: Vec::new() };
        for word in syntax::words(rest) {
            let (path, switches) = word.split_at(start_of_switches(word));
            operands.switches.extend(switches.split('/').skip(1).map(str::to_lowercase));
            // `\"` is no escape here. Reports say that its backslash is then taken for the root of the drive.
            let root = path.starts_with("\\\"").then_some("\\");
            for path in root.into_iter().chain([path]).filter(|path| !path.replace('"', "").is_empty()) {
                operands.paths.push(self.path(world, path));
            }
        }
        operands
    }

    /// What the last name of `path` matches, in its folder and `depth` levels below.
    pub(super) fn matching(&mut self, world: &mut World, path: &str, depth: usize, only: Option<Kind>) -> Vec<String> {
        let pattern = Pattern::new(&pattern::of_windows(basename(path)), Case::Folded);
        let is_wanted = |kind: Kind| only.is_none_or(|only| (only == Kind::Directory) == (kind == Kind::Directory));
        let keeps = |name: &str, kind| is_wanted(kind) && pattern.matches(name);
        // `/s` goes through hidden folders too.
        let walk = Walk {
            depth,
            hidden: depth > 0,
            enters_links: true,
            keeps: &keeps,
            is_indiscriminate: pattern.is_indiscriminate() && (depth > 0 || only != Some(Kind::Directory)),
        };
        let paths =
            Vec::from_iter(self.machine.list_below(world, dirname(path), &walk).into_iter().map(|(path, _)| path));
        let summary = (paths.len() > limits::FOLLOWED_ITEMS).then(|| self.machine.summary_of(world, &paths)).flatten();
        summary.unwrap_or(paths)
    }

    fn files(&mut self, world: &mut World, path: &Arg) -> Vec<Arg> {
        if !path.text.contains(['*', '?']) {
            return vec![path.clone()];
        }
        self.matching(world, &path.text, 0, Some(Kind::File)).into_iter().map(Arg::new).collect()
    }

    pub(super) fn exists(&mut self, world: &mut World, word: &str) -> Succeeds {
        let path = self.path(world, word).text;
        if path.contains(['*', '?']) || basename(&path).eq_ignore_ascii_case("nul") {
            Succeeds::Maybe
        } else {
            self.exists_at(world, &path)
        }
    }

    pub(super) fn exists_at(&mut self, world: &mut World, path: &str) -> Succeeds {
        let node =
            self.machine.kind_at(world, path, Follow::Last).filter(|node| node.certain && !world.overlay.unsettled);
        node.map_or(Succeeds::Maybe, |node| Succeeds::when(node.kind.is_some()))
    }
}

/// Of a link to a folder, `rd` removes only the link, even with a backslash after it.
fn rd(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let operands = cmd.operands(&mut world, rest);
    let remove = |path: &Arg| {
        let path = path.with(path.text.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&path.text));
        let action = match cmd.machine.likely_kind(&mut world, &path.text, Follow::NotLast) {
            Some(Kind::File) => return Op::MayFail,
            Some(Kind::Symlink) => Action::Remove,
            _ if operands.has("s") => Action::RemoveTree,
            _ => Action::RemoveEmptyDirectory,
        };
        Op::Touch(action, path)
    };
    let ops = operands.paths.iter().map(remove).collect();
    cmd.machine.perform_all(then(ops, Op::MayFail), world)
}

/// A folder stands for the files in it, and with `/s` a name is looked for at any depth.
fn del(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let (operands, mut files) = (cmd.operands(&mut world, rest), Vec::new());
    for path in &operands.paths {
        let is_folder = cmd.machine.likely_kind(&mut world, &path.text, Follow::Last) == Some(Kind::Directory);
        let path = if is_folder { path.with(below(&path.text, "*")) } else { path.clone() };
        match operands.has("s") && text::is_known(basename(&path.text)) {
            true => files
                .extend(cmd.matching(&mut world, &path.text, usize::MAX, Some(Kind::File)).into_iter().map(Arg::new)),
            false => files.extend(cmd.files(&mut world, &path)),
        }
    }
    cmd.machine.perform_all(then(touch_all(&Action::Remove, &files), Op::MayFail), world)
}

fn md(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let paths = cmd.operands(&mut world, rest).paths.into_iter();
    cmd.machine
        .perform_all(then(paths.map(|path| Op::MakeDirectory { path, parents: true }).collect(), Op::MayFail), world)
}

fn one_transfer(kind: TransferKind, source: Arg, destination: &Arg, into: Placement, existing: Existing) -> Op {
    Op::Transfer(Transfer {
        kind,
        sources: vec![source],
        destination: destination.clone(),
        into,
        existing,
        spared: Vec::new(),
    })
}

/// Without a terminal to ask at, `move` and `copy` replace a file that is there.
fn transfer(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World, kind: TransferKind) -> Flow {
    let mut operands = cmd.operands(&mut world, &rest.replace('+', " "));
    let destination =
        if operands.paths.len() > 1 { operands.paths.pop() } else { None }.unwrap_or_else(|| Arg::new("."));
    let existing = if operands.has("-y") { Existing::Kept } else { Existing::Replaced };
    let mut ops = Vec::new();
    for source in &operands.paths {
        let is_folder = cmd.machine.likely_kind(&mut world, &source.text, Follow::Last) == Some(Kind::Directory);
        let source = if is_folder && kind != TransferKind::Move {
            source.with(below(&source.text, "*"))
        } else {
            source.clone()
        };
        ops.extend(match source.text.as_str() {
            "/dev/null" => touch_all(&Action::Overwrite, [&destination]),
            _ => cmd
                .files(&mut world, &source)
                .into_iter()
                .map(|file| one_transfer(kind, file, &destination, Placement::IfDirectory, existing))
                .collect(),
        });
    }
    cmd.machine.perform_all(then(ops, Op::MayFail), world)
}

/// It never replaces a file.
fn ren(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let [source, name] = &cmd.operands(&mut world, rest).paths[..] else { return Flow::failure(world) };
    let rename = |file: Arg| {
        let stem = basename(&file.text).rsplit_once('.').map_or(basename(&file.text), |(stem, _)| stem);
        let destination = Arg::new(below(dirname(&file.text), &basename(&name.text).replacen('*', stem, 1)));
        one_transfer(TransferKind::Move, file, &destination, Placement::Never, Existing::Kept)
    };
    let ops = cmd.files(&mut world, source).into_iter().map(rename).collect();
    cmd.machine.perform_all(then(ops, Op::MayFail), world)
}

fn mklink(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let operands = cmd.operands(&mut world, rest);
    let [link, target] = &operands.paths[..] else { return Flow::failure(world) };
    let kind = match () {
        () if operands.has("h") => TransferKind::HardLink,
        () if operands.has("j") => TransferKind::RelativeSymlink,
        () => TransferKind::Symlink,
    };
    cmd.machine.perform(one_transfer(kind, target.clone(), link, Placement::Never, Existing::Kept), world)
}

fn show(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let files = cmd.operands(&mut world, rest).paths.iter().flat_map(|path| cmd.files(&mut world, path)).collect();
    cmd.machine.perform(Op::Filter(Filter::Copy, files), world)
}

/// Only the bare form, `/b`, is known.
fn dir(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let mut operands = cmd.operands(&mut world, rest);
    if !cmd.machine.sink().wanted || !operands.has("b") {
        return cmd.machine.perform(Op::Unknown, world);
    }
    let attributes = operands.switches.iter().find_map(|switch| switch.strip_prefix('a')).unwrap_or("");
    let only = [("-d", Kind::File), ("d", Kind::Directory)]
        .into_iter()
        .find(|(mark, _)| attributes.contains(mark))
        .map(|(_, kind)| kind);
    let depth = if operands.has("s") { usize::MAX } else { 0 };
    if operands.paths.is_empty() {
        operands.paths.push(Arg::new("."));
    }
    for path in &operands.paths {
        let is_folder = cmd.machine.likely_kind(&mut world, &path.text, Follow::Last) == Some(Kind::Directory);
        let path =
            cmd.machine.absolute(&mut world, &if is_folder { below(&path.text, "*") } else { path.text.clone() });
        let found = cmd.matching(&mut world, &path, depth, only);
        let line =
            |path: &String| (if depth > 0 { cmd.machine.spelled(path) } else { basename(path).to_owned() }) + "\n";
        let lines = String::from_iter(found.iter().map(line));
        cmd.machine.print(&mut world, &lines);
    }
    Flow::either(world)
}
