//! The current location, and paths as text.

use super::Run::{Flows, Gives};
use super::listing::refuse_empty;
use super::{Cmdlet, cmdlet};
use crate::replay::machine::{Route, SUCCESS};
use crate::replay::powershell::binding::Bound;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::paths::Named;
use crate::replay::powershell::state::{LAST_LOCATION, LOCATIONS, State};
use crate::replay::powershell::{Evaluated, Flow, PowerShell};
use crate::system::path::basename;
use crate::value::Unknown;

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Set-Location", "cd chdir sl", "Path# LiteralPath,PSPath,LP= PassThru StackName=", Flows(set)),
    cmdlet("Push-Location", "pushd", "Path# LiteralPath,PSPath,LP= PassThru StackName=", Flows(push)),
    cmdlet("Pop-Location", "popd", "PassThru StackName=", Flows(pop)),
    cmdlet("Get-Location", "gl pwd", "", Gives(|shell, state, _| Ok(vec![shell.location(state)]))),
    cmdlet("Join-Path", "", "Path,PSPath# ChildPath# AdditionalChildPath= Resolve", Gives(join)),
    cmdlet("Split-Path", "", "Path# LiteralPath,PSPath,LP= Parent Leaf LeafBase Extension Qualifier NoQualifier IsAbsolute Resolve", Gives(split)),
];

fn enter(shell: &mut PowerShell<'_, '_>, mut state: State, directory: &str) -> Flow {
    let before = shell.machine.cwd(&mut state.world);
    let mut flow = state.in_worlds(shell.machine.change_directory(state.world.clone(), directory, Route::Logical));
    if let Some(mut entered) = flow.take(SUCCESS, shell.machine.holes) {
        entered.set_in(0, LAST_LOCATION, Object::Text(before));
        flow.add(SUCCESS, entered);
    }
    flow
}

fn set(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let directory = match shell.given_paths(&mut state, bound).pop() {
        // `cd /d x` is cmd.exe's.
        _ if !bound.rest.is_empty() => return Ok(Flow::failure(state)),
        Some((Named::File(file), _)) if file.text == "-" => shell.text(&state.get(LAST_LOCATION).unwrap_or(".".into())),
        Some((Named::File(file), reading)) => match &shell.matches(&mut state, file, reading, bound)[..] {
            [only] => only.text.clone(),
            _ => return Ok(Flow::failure(state)),
        },
        Some(_) => shell.machine.holes.text(Unknown::Varying("a location that isn't a folder".into())),
        // PowerShell 7 goes home, and Windows PowerShell stays.
        None => {
            let home = shell.machine.own_home();
            let mut flow = enter(shell, state.clone(), home.as_str());
            flow.absorb(if shell.is_windows() { Flow::either(state) } else { Flow::failure(state) });
            return Ok(flow);
        }
    };
    Ok(enter(shell, state, &directory))
}

fn stack(shell: &mut PowerShell<'_, '_>, state: &State) -> Vec<Object> {
    shell.chosen(state.get(LOCATIONS).unwrap_or(Object::Null)).items()
}

fn push(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let pushed =
        Object::list(stack(shell, &state).into_iter().chain([Object::Text(shell.machine.cwd(&mut state.world))]));
    let is_given = bound.path().is_some_and(|path| *path != Object::Null) || bound.input.is_some();
    let mut flow = if is_given { set(shell, state, bound)? } else { Flow::success(state) };
    if let Some(mut entered) = flow.take(SUCCESS, shell.machine.holes) {
        entered.set_in(0, LOCATIONS, shell.bounded(pushed));
        flow.add(SUCCESS, entered);
    }
    Ok(flow)
}

fn pop(shell: &mut PowerShell<'_, '_>, mut state: State, _: &Bound) -> Evaluated<Flow> {
    let mut stack = stack(shell, &state);
    let Some(last) = stack.pop() else { return Ok(Flow::success(state)) };
    state.set_in(0, LOCATIONS, if stack.is_empty() { Object::Unset } else { Object::list(stack) });
    Ok(enter(shell, state, &shell.text(&last)))
}

fn join(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    refuse_empty(shell, bound)?;
    let more = bound.rest.iter().map(|part| shell.text(part));
    let parts = Vec::from_iter(
        [shell.text_of(bound, "ChildPath").unwrap_or_default()]
            .into_iter()
            .chain(shell.texts_of(bound, "AdditionalChildPath"))
            .chain(more),
    );
    let mut joined = Vec::new();
    for parent in bound.objects("Path").iter().flat_map(Object::leaves) {
        // It refuses an empty one, so a variable that has come this far is set.
        shell.tested(state, &parent);
        let path = parts.iter().fold(shell.text(&parent), |path, part| shell.joined_path(&path, part));
        joined.push(shell.affordable(path));
    }
    Ok(joined)
}

fn split(shell: &mut PowerShell<'_, '_>, _: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    refuse_empty(shell, bound)?;
    let part = |path: Object| {
        let path = shell.text(&path);
        let slashed = path.replace('\\', "/");
        let (name, has) = (basename(&slashed), |name| shell.may_have(bound, name));
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let (drive, rest) = path.split_at(path.find(':').map_or(0, |colon| colon + 1));
        let parts =
            [("Leaf", name), ("LeafBase", stem), ("Extension", extension), ("Qualifier", drive), ("NoQualifier", rest)];
        match parts.into_iter().find(|(switch, _)| has(switch)) {
            _ if has("IsAbsolute") => shell.derived("Split-Path", &[]),
            Some((_, part)) => part.into(),
            None => shell.parent_path(&path).into(),
        }
    };
    let paths = if bound.get("LiteralPath").is_some() { bound.objects("LiteralPath") } else { bound.objects("Path") };
    Ok(paths.iter().flat_map(Object::leaves).map(part).collect())
}
