//! Turborepo, which runs the workspaces' scripts and those that they depend on.

use serde_json::Value;

use super::package;
use super::runner::Runner;
use crate::replay::machine::{Flow, Machine, World};
use crate::replay::programs::{Arg, Package};
use crate::system::path::dirname;

pub fn start(machine: &mut Machine<'_>, mut world: World, call: &Package) -> Flow {
    let mut runner = Runner::new(machine, world.clone());
    let file = runner
        .file_around(call.directory.as_ref().map_or(".", |directory| &directory.text), &["turbo.json", "turbo.jsonc"]);
    let text = file.as_ref().and_then(|file| runner.read(file)).unwrap_or_default();
    let config: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
    let tasks = config.get("tasks").unwrap_or(&config["pipeline"]);

    let (mut wanted, mut at) = (call.scripts.clone(), 0);
    while let Some(task) = wanted.get(at).cloned() {
        let name = task.rsplit('#').next().unwrap_or("");
        let needs = [&tasks[&task], &tasks[name], &tasks[format!("//#{name}")]].map(|task| &task["dependsOn"]);
        let root_task = format!("//#{task}");
        let more = needs.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        for need in
            more.map(|need| need.trim_start_matches('^')).chain(tasks.get(&root_task).map(|_| root_task.as_str()))
        {
            if !wanted.iter().any(|known| known == need) && runner.enters() {
                wanted.push(need.to_owned());
            }
        }
        at += 1;
    }

    // `web#build` is a task of one workspace, and `//#build` one of the root.
    let (placed, plain): (Vec<String>, Vec<String>) = wanted.into_iter().rev().partition(|task| task.contains('#'));
    let placed = placed
        .iter()
        .filter_map(|task| task.split_once('#'))
        .map(|(place, name)| (Vec::from_iter((place != "//").then(|| place.to_owned())), vec![name.to_owned()]));
    let top = file.map(|file| Arg::new(dirname(file.as_str()))).or_else(|| call.directory.clone());
    for (workspaces, scripts) in placed.chain([(call.workspaces.clone(), plain)]) {
        let scripts =
            Package { directory: top.clone(), workspaces, scripts, args: call.args.clone(), otherwise: Vec::new() };
        world = package::start(machine, world.clone(), &scripts).carry_on(world, machine.holes);
    }
    Flow::either(world)
}
