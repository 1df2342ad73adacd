//! The scripts of a `composer.json`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::runner::{Runner, Site};
use crate::replay::machine::{Flow, Machine, World};
use crate::replay::programs::{Package, texts};
use crate::system::path::dirname;

pub fn start(machine: &mut Machine<'_>, world: World, package: &Package) -> Flow {
    let mut runner = Runner::new(machine, world.clone());
    let Some(file) =
        runner.file_around(package.directory.as_ref().map_or(".", |directory| &directory.text), &["composer.json"])
    else {
        return Flow::either(world);
    };
    let manifest: Value = serde_json::from_str(&runner.read(&file).unwrap_or_default()).unwrap_or_default();
    let directory = dirname(file.as_str()).to_owned();
    let mut site = Site { entry: file.name().to_owned(), directory, environment: Vec::new() };
    let arguments = shell_words::join(texts(&package.args));
    let mut pending: Vec<String> = package.scripts.iter().rev().map(|name| format!("@{name} {arguments}")).collect();
    let mut entered = BTreeSet::new();
    while let Some(line) = pending.pop() {
        let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match word.strip_prefix('@') {
            Some("putenv") => {
                site.environment.extend(rest.split_once('=').map(|(name, value)| (name.into(), value.into())))
            }
            Some(program @ ("php" | "composer")) => runner.run(&site, &format!("{program} {rest}")),
            Some(name) if entered.insert(line.clone()) && runner.enters() => {
                let script = &manifest["scripts"][name];
                let lines = script.as_array().map_or(std::slice::from_ref(script), Vec::as_slice).iter().rev();
                pending.extend(lines.filter_map(Value::as_str).map(|line| format!("{line} {rest}")));
            }
            // `Class::method` is PHP.
            None if !word.contains("::") => runner.run(&site, &line),
            _ => {}
        }
    }
    Flow::either(world.after(runner.world))
}
