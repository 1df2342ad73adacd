//! The scripts of a `package.json`.

use std::rc::Rc;

use super::run_entry;
use super::workspaces::{self, Manifest};
use crate::replay::machine::{Flow, Machine, World};
use crate::replay::programs::{Arg, Op, Package, Run};
use crate::value::{Token, Unknown, Value, pattern};

pub fn start(machine: &mut Machine<'_>, world: World, package: &Package) -> Flow {
    let flow = machine.in_directory(&world, package.directory.as_slice(), |machine, mut world| {
        let packages = workspaces::packages(machine, &mut world, &package.workspaces);
        let mut commands = Vec::new();
        for manifest in &packages {
            commands.extend(script_lines(manifest, package).into_iter().map(|line| (manifest, line)));
        }
        if commands.is_empty() && (package.workspaces.is_empty() || packages.is_empty()) {
            return machine.run_child(&world, &Run::of(&package.otherwise));
        } else if commands.is_empty() {
            let run_in = |manifest: &Manifest| Run {
                directory: Some(Arg::new(manifest.directory.as_str())),
                ..Run::of(&package.otherwise)
            };
            let runs: Vec<Run> = packages.iter().map(run_in).collect();
            return Flow::either(machine.run_each(world, &runs));
        }
        let started_in = machine.cwd(&mut world);
        world.variables.export("INIT_CWD", &started_in);
        for name in ["npm_package_name", "npm_package_version", "npm_lifecycle_event"] {
            world.variables.export(name, &machine.holes.text(Unknown::Token(Token::Variable(name.into()))));
        }
        for (manifest, line) in commands {
            world.cwd = Value::one(manifest.directory.as_str());
            world = run_entry(machine, world.clone(), "package.json", Rc::clone(&manifest.files), &line)
                .carry_on(world, machine.holes);
        }
        Flow::either(world)
    });
    machine.perform(Op::Opaque, flow.carry_on(world, machine.holes))
}

/// The command lines of the scripts asked for, each with its `pre` and `post` script.
fn script_lines(manifest: &Manifest, package: &Package) -> Vec<String> {
    let line = |name: &str| manifest.scripts.get(name).cloned();
    let named = package.scripts.iter().flat_map(|wanted| {
        manifest
            .scripts
            .keys()
            .filter(move |name| *name == wanted || (wanted.contains('*') && pattern::matches(wanted, name)))
    });
    let arguments = shell_words::join(package.args.iter().map(|arg| &arg.text));
    let is_own = |name: &String| !package.scripts.contains(name);
    let lines = named.flat_map(|name| {
        [
            Some(format!("pre{name}")).filter(is_own).and_then(|name| line(&name)),
            line(name).map(|line| format!("{line} {arguments}")),
            Some(format!("post{name}")).filter(is_own).and_then(|name| line(&name)),
        ]
    });
    lines.flatten().collect()
}
