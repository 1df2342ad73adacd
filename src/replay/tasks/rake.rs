//! The tasks of a Rakefile, as far as each is a block that its indentation marks.

use std::collections::BTreeSet;

use super::runner::{Runner, Site};
use crate::replay::machine::{Flow, Machine, World};
use crate::system::path::dirname;

struct Task<'t> {
    /// With its namespaces, as in `db:reset`.
    name: String,
    prerequisites: Vec<&'t str>,
    body: String,
}

pub fn start(machine: &mut Machine<'_>, world: World, goals: &[String]) -> Flow {
    let mut runner = Runner::new(machine, world.clone());
    let Some(file) = runner.file_around(".", &["Rakefile", "rakefile", "Rakefile.rb"]) else {
        return Flow::either(world);
    };
    let text = runner.read(&file).unwrap_or_default();
    let tasks = tasks(&text);
    let (mut pending, mut entered) =
        (if goals.is_empty() { vec!["default".to_owned()] } else { goals.to_vec() }, BTreeSet::new());
    while let Some(goal) = pending.pop() {
        for task in tasks.iter().filter(|task| task.name == goal) {
            let namespace = goal.rsplit_once(':').map_or("", |(namespace, _)| namespace);
            let needed = task.prerequisites.iter().flat_map(|name| [(*name).to_owned(), format!("{namespace}:{name}")]);
            pending.extend(needed.filter(|name| entered.insert(name.clone())));
            let (entry, directory) = (format!("{} ({goal})", file.name()), dirname(file.as_str()).to_owned());
            if runner.enters() && !task.body.is_empty() {
                runner.run(
                    &Site { entry, directory, environment: Vec::new() },
                    &shell_words::join(["ruby", "-e", &task.body]),
                );
            }
        }
    }
    Flow::either(world.after(runner.world))
}

fn tasks(text: &str) -> Vec<Task<'_>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut tasks, mut namespaces) = (Vec::<Task<'_>>::new(), Vec::<(usize, &str)>::new());
    let mut open: Option<usize> = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if let Some(task) = tasks.last_mut().filter(|_| open.is_some_and(|outer| indent(line) > outer)) {
            task.body.extend([line, "\n"]);
            continue;
        }
        namespaces.retain(|(outer, _)| *outer < indent(line));
        let words =
            line.split(|c: char| !c.is_alphanumeric() && !"_:-%".contains(c)).map(|word| word.trim_matches(':'));
        let mut words =
            words.filter(|word| !word.is_empty() && !word.starts_with('%')).take_while(|word| *word != "do");
        open = None;
        match (words.next(), words.next()) {
            (Some("namespace"), Some(name)) => namespaces.push((indent(line), name)),
            (Some("task"), Some(name)) => {
                let name = Vec::from_iter(namespaces.iter().map(|(_, outer)| *outer).chain([name])).join(":");
                tasks.push(Task { name, prerequisites: words.collect(), body: String::new() });
                open = Some(indent(line));
            }
            _ => {}
        }
    }
    tasks
}
