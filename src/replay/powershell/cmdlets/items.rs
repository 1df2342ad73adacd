//! Removing, moving, copying and making files.

use super::Run::Changes;
use super::listing::Selecting;
use super::{Cmdlet, cmdlet};
use crate::effect::Action;
use crate::replay::machine::{Succeeds, Walk};
use crate::replay::powershell::PowerShell;
use crate::replay::powershell::binding::Bound;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::paths::{Named, wildcard};
use crate::replay::powershell::state::State;
use crate::replay::programs::{Arg, Data, Existing, Op, Placement, Transfer, TransferKind, Unpack, windows};
use crate::system::path::{basename, below, dirname};
use crate::system::{Follow, Kind};
use crate::value::{Span, Unknown};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Remove-Item", "ri del erase rd rm! rmdir!",
           "Path# LiteralPath,PSPath,LP= Recurse Force Filter= Include= Exclude= Stream= Credential=", Changes(remove)),
    cmdlet("Move-Item", "mi move mv!",
           "Path# Destination# LiteralPath,PSPath,LP= Force Filter= Include= Exclude= PassThru Credential=",
           Changes(|shell, state, bound| transfer(shell, state, bound, TransferKind::Move))),
    cmdlet("Copy-Item", "cpi copy cp!",
           "Path# Destination# LiteralPath,PSPath,LP= Recurse Force Filter= Include= Exclude= Container PassThru ToSession= FromSession=",
           Changes(copy)),
    cmdlet("Rename-Item", "rni ren", "Path# NewName# LiteralPath,PSPath,LP= Force PassThru", Changes(rename)),
    cmdlet("New-Item", "ni", "Path# Name= ItemType,Type= Value,Target= Force", Changes(make)),
    cmdlet("md", "mkdir!", "Path# Name= Value= Force", Changes(|shell, state, bound| make_as(shell, state, bound, "directory"))),
    cmdlet("New-TemporaryFile", "", "", Changes(make_temporary)),
    cmdlet("Expand-Archive", "", "Path# DestinationPath# LiteralPath,PSPath= Force PassThru", Changes(expand)),
    cmdlet("Compress-Archive", "", "Path# DestinationPath# LiteralPath,PSPath= Force Update CompressionLevel= PassThru", Changes(compress)),
];

fn remove(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    // `rm -rf` fails here, but says what the agent will try next.
    let recurses =
        shell.may_have(bound, "Recurse") || bound.unknown.iter().any(|flags| flags.len() == 2 && flags.contains('r'));
    let (selecting, mut files) = (Selecting::of(shell, bound), Vec::new());
    for (named, reading) in shell.given_paths(state, bound) {
        match named {
            Named::File(file) if bound.get("Stream").is_none() => {
                files.extend(shell.matches(state, file, reading, bound))
            }
            Named::Environment(name) => shell.write_environment(state, &name, &Object::Null),
            Named::Registry(key) => shell.perform(state, windows::delete_from_registry(&key)),
            Named::File(_) | Named::Other => {}
        }
    }
    let mut doomed = Vec::new();
    for file in files {
        let (kind, is_taken) = (
            shell.machine.likely_kind(&mut state.world, &file.text, Follow::NotLast),
            selecting.takes(basename(&file.text)),
        );
        // The selection is made at every depth, through links and inside a folder that is excluded.
        if recurses && selecting.is_given() && (kind == Some(Kind::Symlink) || (!is_taken && kind != Some(Kind::File)))
        {
            let keeps = &|name: &str, _| selecting.takes(name);
            let walk = Walk { depth: usize::MAX, hidden: true, enters_links: true, keeps, is_indiscriminate: false };
            doomed.extend(
                shell
                    .machine
                    .list_below(&mut state.world, &file.text, &walk)
                    .into_iter()
                    .map(|(path, _)| file.with(path)),
            );
        }
        doomed.extend(is_taken.then_some(file));
    }
    let mut succeeds = Succeeds::Yes;
    for (later, file) in (0..doomed.len()).rev().zip(&doomed) {
        if !shell.machine.skims_operand(later) {
            let kind = shell.machine.likely_kind(&mut state.world, &file.text, Follow::NotLast);
            shell.act(state, if recurses { &Action::RemoveTree } else { &Action::Remove }, file);
            if kind == Some(Kind::Directory) && !recurses {
                shell.act(state, &Action::RemoveEmptyDirectory, file);
            }
            succeeds = succeeds.and(if kind == Some(Kind::File) || (kind.is_some() && recurses) {
                Succeeds::Yes
            } else {
                Succeeds::Maybe
            });
        }
    }
    succeeds
}

fn copy(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    if bound.get("ToSession").is_some() {
        shell.files(state, bound).iter().for_each(|file| shell.act(state, &Action::Send, file));
        return Succeeds::Maybe;
    }
    let kind = if shell.may_have(bound, "Recurse") { TransferKind::CopyTrees } else { TransferKind::CopyFiles };
    transfer(shell, state, bound, kind)
}

/// Each source goes by itself, so where the destination is no folder each replaces the one before.
fn transfer(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound, kind: TransferKind) -> Succeeds {
    let written = bound.get("Destination").filter(|written| **written != Object::Null).cloned().unwrap_or(".".into());
    let Some(destination) = shell.file(state, &written, bound.span("Destination")) else { return Succeeds::Maybe };
    let existing =
        if kind == TransferKind::Move && !shell.may_have(bound, "Force") { Existing::Kept } else { Existing::Replaced };
    let (selecting, mut succeeds) = (Selecting::of(shell, bound), Succeeds::Yes);
    let (sources, mut names) = (shell.files(state, bound), std::collections::BTreeSet::new());
    for (later, source) in (0..sources.len()).rev().zip(sources) {
        let is_tree = kind == TransferKind::CopyTrees && !selecting.spares(basename(&source.text));
        if (is_tree || selecting.takes(basename(&source.text))) && !shell.machine.skims_operand(later) {
            // The earlier one of this name is in the way, unless it was only another branch's.
            if kind == TransferKind::Move
                && existing == Existing::Kept
                && !names.insert(basename(&source.text).to_owned())
            {
                shell.act(state, &Action::Move(None), &source);
                continue;
            }
            let landing = destination.with(below(&destination.text, basename(&source.text)));
            let mut is_folder = |path: &Arg| {
                shell.machine.likely_kind(&mut state.world, &path.text, Follow::NotLast) == Some(Kind::Directory)
            };
            // A forced move removes a folder of the same name, and doesn't merge the two.
            if kind == TransferKind::Move && existing == Existing::Replaced && is_folder(&source) && is_folder(&landing)
            {
                shell.act(state, &Action::RemoveTree, &landing);
            }
            let spared = Vec::from_iter(shell.texts_of(bound, "Exclude").iter().map(|name| wildcard(name)));
            let one = Transfer {
                kind,
                sources: vec![source],
                destination: destination.clone(),
                into: Placement::IfDirectory,
                existing,
                spared,
            };
            succeeds = succeeds.and(shell.attempt_op(state, Op::Transfer(one)));
        }
    }
    succeeds
}

/// It never replaces a file.
fn rename(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let name = shell.text_of(bound, "NewName").unwrap_or_default().replace('\\', "/");
    for source in shell.files(state, bound) {
        let destination =
            Arg { span: bound.span("NewName"), ..Arg::new(below(dirname(&source.text), basename(&name))) };
        let (kind, into, existing) = (TransferKind::Move, Placement::Never, Existing::Kept);
        shell.perform(
            state,
            Op::Transfer(Transfer { kind, sources: vec![source], destination, into, existing, spared: Vec::new() }),
        );
    }
    Succeeds::Maybe
}

fn make(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let kind = shell.text_of(bound, "ItemType").unwrap_or_default().to_lowercase();
    make_as(shell, state, bound, &kind)
}

/// Any beginning of a kind's name will do. With `-Force` a file that is there is replaced.
fn make_as(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound, kind: &str) -> Succeeds {
    let is = |name: &str| !kind.is_empty() && name.starts_with(kind);
    let (forces, name) = (shell.may_have(bound, "Force"), shell.text_of(bound, "Name"));
    let given = if bound.get("Path").is_none() && name.is_some() { vec![".".into()] } else { bound.objects("Path") };
    let mut succeeds = Succeeds::Yes;
    for written in given.iter().flat_map(Object::leaves) {
        let written =
            name.as_ref().map_or(written.clone(), |name| shell.joined_path(&shell.text(&written), name).into());
        let Some(path) = shell.file(state, &written, bound.span("Path")) else { continue };
        let is_there = shell.machine.likely_kind(&mut state.world, &path.text, Follow::NotLast).is_some();
        if forces || is("directory") {
            let folder = if is("directory") { path.clone() } else { path.with(dirname(&path.text)) };
            succeeds = succeeds.and(shell.attempt_op(state, Op::MakeDirectory { path: folder, parents: true }));
        }
        if is_there && !forces {
            succeeds = Succeeds::No;
            continue;
        } else if is("symboliclink") || is("junction") || is("hardlink") {
            let target = bound.get("Value").and_then(|target| shell.file(state, target, Span::default()));
            let (kind, into, existing) = (
                if is("hardlink") { TransferKind::HardLink } else { TransferKind::RelativeSymlink },
                Placement::Never,
                Existing::Replaced,
            );
            shell.perform(
                state,
                Op::Transfer(Transfer {
                    kind,
                    sources: Vec::from_iter(target),
                    destination: path.clone(),
                    into,
                    existing,
                    spared: Vec::new(),
                }),
            );
        } else if !is("directory") {
            let content = bound.get("Value").map(Object::items).unwrap_or_default();
            shell.write(state, if forces { &Action::Overwrite } else { &Action::Append }, &path, &content);
        }
        let made = shell.item_at(state, path.text);
        shell.emit(state, [made]);
    }
    succeeds
}

fn make_temporary(shell: &mut PowerShell<'_, '_>, state: &mut State, _: &Bound) -> Succeeds {
    let name = format!("tmp{}.tmp", shell.machine.holes.hole(Unknown::Fresh(shell.machine.current.span.start)));
    let written = shell.joined_path(&shell.temporary_folder(state), &name).into();
    let file = shell.file(state, &written, Span::default()).unwrap_or_default();
    shell.write(state, &Action::Append, &file, &[]);
    shell.emit(state, [Object::item(file.text, Some(Kind::File))]);
    Succeeds::Yes
}

fn expand(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let written = bound.get("DestinationPath").cloned().unwrap_or(".".into());
    let directory = shell.file(state, &written, bound.span("DestinationPath")).unwrap_or_default();
    // Without `-Force` it replaces no file.
    for archive in shell.files(state, bound).into_iter().filter(|_| bound.get("Force").is_some()) {
        let (members, spared) = (Vec::new(), Vec::new());
        shell.perform(
            state,
            Op::Unpack(Unpack { archive, directory: directory.clone(), members, spared, stripped: Some(0) }),
        );
    }
    shell.perform(state, Op::MakeDirectory { path: directory, parents: true });
    state.world.unsettle();
    Succeeds::Maybe
}

fn compress(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let archive = shell.file_of(state, bound, "DestinationPath");
    let action = if shell.may_have(bound, "Force") { Action::Overwrite } else { Action::Append };
    let members = Data::Archive(shell.files(state, bound), Vec::new());
    shell.attempt_op(state, Op::Write(action, archive.unwrap_or_default(), members))
}
