//! The scripts of a `package.json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::run_entry;
use crate::limits;
use crate::replay::machine::{Flow, Machine, World};
use crate::replay::programs::{Arg, Op, Package, Run};
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Token, Unknown, Value, pattern};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    scripts: BTreeMap<String, serde_json::Value>,
}

pub fn start(machine: &mut Machine<'_>, world: World, package: &Package) -> Flow {
    let flow = machine.in_directory(&world, package.directory.as_slice(), |machine, mut world| {
        let packages = packages(machine, &mut world, &package.workspaces);
        let mut commands = Vec::new();
        for (directory, manifest) in &packages {
            commands.extend(script_lines(manifest, package).into_iter().map(|line| (directory, line)));
        }
        if commands.is_empty() && (package.workspaces.is_empty() || packages.is_empty()) {
            return machine.run_child(&world, &Run::of(&package.otherwise));
        } else if commands.is_empty() {
            let run_in = |directory: &AbsPath| Run {
                directory: Some(Arg::new(directory.as_str())),
                ..Run::of(&package.otherwise)
            };
            let runs: Vec<Run> = packages.iter().map(|(directory, _)| run_in(directory)).collect();
            return Flow::either(machine.run_each(world, &runs));
        }
        let started_in = machine.cwd(&mut world);
        world.variables.export("INIT_CWD", &started_in);
        for name in ["npm_package_name", "npm_package_version", "npm_lifecycle_event"] {
            world.variables.export(name, &machine.holes.text(Unknown::Token(Token::Variable(name.into()))));
        }
        for (directory, line) in commands {
            world.cwd = Value::one(directory.as_str());
            world = run_entry(machine, world.clone(), "package.json", &line).carry_on(world, machine.holes);
        }
        Flow::either(world)
    });
    machine.perform(Op::Opaque, flow.carry_on(world, machine.holes))
}

fn read_manifest(machine: &mut Machine<'_>, world: &mut World, directory: &AbsPath) -> Option<Manifest> {
    let file = directory.join("package.json");
    machine.view(world).node(&file).kind?;
    let content = machine.content(world, file.as_str());
    let text = machine.pick(&content);
    machine.note_if_too_large(&text);
    Some(serde_json::from_str(&text).unwrap_or_default())
}

/// The nearest package, or those of its workspaces that `filters` name.
fn packages(machine: &mut Machine<'_>, world: &mut World, filters: &[String]) -> Vec<(AbsPath, Manifest)> {
    /// Workspaces lie at `web` or at `packages/web`, and seldom deeper.
    const WORKSPACE_DEPTH: usize = 3;
    let here = machine.locate(world, ".", Follow::Last);
    let nearest = here
        .iter()
        .flat_map(AbsPath::ancestors)
        .find_map(|directory| Some((read_manifest(machine, world, &directory)?, directory)));
    let Some((manifest, top)) = nearest else { return Vec::new() };
    if filters.is_empty() {
        return vec![(top, manifest)];
    }
    let (mut packages, mut level) = (Vec::new(), vec![top.clone()]);
    for _ in 0..WORKSPACE_DEPTH {
        let view = machine.view(world);
        let entries = level.iter().flat_map(|directory| {
            view.list(directory, limits::SPELLED_OUT).into_iter().map(move |entry| (directory, entry))
        });
        let directories = entries
            .filter(|(_, (name, kind))| *kind == Kind::Directory && name != "node_modules" && !name.starts_with('.'));
        level = directories.map(|(directory, (name, _))| directory.join(&name)).take(limits::SPELLED_OUT).collect();
        level.retain(|directory| {
            read_manifest(machine, world, directory)
                .map(|manifest| packages.push((directory.clone(), manifest)))
                .is_none()
        });
    }
    packages.retain(|(directory, manifest)| {
        let names =
            [&manifest.name, manifest.name.rsplit('/').next().unwrap_or(""), directory.relative_to(&top).unwrap_or("")];
        filters.iter().any(|filter| names.iter().any(|name| pattern::matches(filter.trim_matches(['.', '/']), name)))
    });
    packages
}

/// The command lines of the scripts asked for, each with its `pre` and `post` script.
fn script_lines(manifest: &Manifest, package: &Package) -> Vec<String> {
    let line = |name: &str| manifest.scripts.get(name).and_then(|line| line.as_str()).map(str::to_owned);
    let named = package.scripts.iter().flat_map(|wanted| {
        manifest
            .scripts
            .keys()
            .filter(move |name| *name == wanted || (wanted.contains('*') && pattern::matches(wanted, name)))
    });
    let arguments = shell_words::join(package.args.iter().map(|arg| &arg.text));
    let lines = named.flat_map(|name| {
        [
            line(&format!("pre{name}")),
            line(name).map(|line| format!("{line} {arguments}")),
            line(&format!("post{name}")),
        ]
    });
    lines.flatten().collect()
}
