//! Task: from a `Taskfile.yml` to the commands that would run.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::runner::{DEPTH, Runner, Site};
use crate::replay::machine::{Flow, Machine, Work, World};
use crate::replay::programs::runners::Recipes;
use crate::replay::programs::{Arg, concern};
use crate::system::AbsPath;
use crate::system::path::{below, dirname};
use crate::value::text;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml",
];

/// The definitions of variables, the outermost first. One may use those before it.
type Variables = Vec<(String, Value)>;

/// A Taskfile, and what it has from the one that includes it.
#[derive(Clone)]
struct Namespace {
    file: AbsPath,
    directory: String,
    variables: Variables,
}

struct Task<'t, 'r, 'a> {
    runner: &'t mut Runner<'r, 'a>,
    root: Namespace,
    overrides: Variables,
    read: BTreeMap<AbsPath, Rc<Value>>,
    done: BTreeSet<String>,
    depth: usize,
}

pub fn start(machine: &mut Machine<'_>, world: World, call: &Recipes) -> Flow {
    let mut runner = Runner::new(machine, world.clone());
    let file = match &call.file {
        Some(file) => runner.file_at(&file.text, NAMES),
        None => runner.file_around(call.directory.as_ref().map_or(".", |directory| &directory.text), NAMES),
    };
    if let Some(file) = file {
        let (directory, here) = (dirname(file.as_str()).to_owned(), runner.machine.cwd(&mut runner.world).to_string());
        let built_in =
            [("ROOT_DIR", directory.clone()), ("USER_WORKING_DIR", here), ("CLI_ARGS", shell_words::join(&call.args))];
        let variables = built_in.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
        let overrides = call.overrides.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        let root = Namespace { file, directory, variables };
        let mut task = Task {
            runner: &mut runner,
            root: root.clone(),
            overrides,
            read: BTreeMap::new(),
            done: BTreeSet::new(),
            depth: 0,
        };
        let names = if call.words.is_empty() { &["default".to_owned()][..] } else { &call.words };
        names.iter().for_each(|name| task.run(&root, name, &[]));
    }
    Flow::either(world.after(runner.world))
}

fn members(value: &Value) -> impl Iterator<Item = (String, Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone()))
}

/// The items of a list, or else the one value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Whether the task or included file that has `key` and `definition` goes by `name`.
fn is_named((key, definition): (&String, &Value), name: &str) -> bool {
    key == name || items(&definition["aliases"]).iter().any(|alias| alias == name)
}

impl Task<'_, '_, '_> {
    /// A file that isn't YAML runs nothing, but it may be only this reader that finds fault with it.
    fn taskfile(&mut self, file: &AbsPath) -> Rc<Value> {
        if !self.read.contains_key(file) {
            let text = self.runner.read(file).unwrap_or_default();
            let parsed = serde_saphyr::from_str(&text).unwrap_or_else(|_| {
                self.runner.machine.leave_unparsed(concern(&text));
                Value::Null
            });
            self.read.insert(file.clone(), Rc::new(parsed));
        }
        Rc::clone(&self.read[file])
    }

    fn run(&mut self, namespace: &Namespace, name: &str, given: &[(String, Value)]) {
        if let Some(name) = name.strip_prefix(':') {
            return self.run(&self.root.clone(), name, given);
        }
        let key = format!("{} {name} {given:?}", namespace.file);
        if !self.done.insert(key) || !self.runner.enters_at(self.depth) {
            return;
        }
        self.depth += 1;
        let (taskfile, mut inner) = (self.taskfile(&namespace.file), namespace.clone());
        inner.variables.push(("TASKFILE_DIR".to_owned(), dirname(namespace.file.as_str()).into()));
        let own = members(&taskfile["env"]).chain(members(&taskfile["vars"]));
        // A variable from the command line takes the place of the file's, or else comes last.
        let own = own.map(|own| self.overrides.iter().find(|(name, _)| *name == own.0).cloned().unwrap_or(own));
        inner.variables.extend(own.chain(self.overrides.iter().cloned()));
        match taskfile["tasks"].as_object().into_iter().flatten().find(|task| is_named(*task, name)) {
            Some((name, task)) => self.run_task(namespace, inner, (name, task), &taskfile, given),
            None => {
                members(&taskfile["includes"]).for_each(|included| self.run_included(&inner, &included, name, given))
            }
        }
        self.depth -= 1;
    }

    fn run_included(&mut self, outer: &Namespace, included: &(String, Value), name: &str, given: &[(String, Value)]) {
        let (definition, (prefix, rest)) = (&included.1, name.split_once(':').unwrap_or((name, "default")));
        let name = if definition["flatten"] == true {
            name
        } else if is_named((&included.0, definition), prefix) {
            rest
        } else {
            return;
        };
        let mut path_at = |value: &Value| {
            Some(outer.file.join("..").join(&self.filled(value.as_str()?, &outer.variables, &outer.directory)))
        };
        let (path, directory) =
            (path_at(definition).or_else(|| path_at(&definition["taskfile"])), path_at(&definition["dir"]));
        let Some(file) = path.and_then(|path| self.runner.file_at(path.as_str(), NAMES)) else { return };
        let directory = directory.map_or_else(|| outer.directory.clone(), |directory| directory.as_str().to_owned());
        let variables = outer.variables.iter().cloned().chain(members(&definition["vars"])).collect();
        self.run(&Namespace { file, directory, variables }, name, given);
    }

    fn run_task(
        &mut self,
        namespace: &Namespace,
        inner: Namespace,
        (name, task): (&str, &Value),
        taskfile: &Value,
        given: &[(String, Value)],
    ) {
        let Namespace { mut variables, mut directory, .. } = inner;
        variables.extend(
            [("TASK".to_owned(), name.into())].into_iter().chain(given.iter().cloned()).chain(members(&task["vars"])),
        );
        if let Some(path) = task["dir"].as_str().map(|path| self.filled(path, &variables, &directory)) {
            let path = path.strip_prefix('~').map_or(path.clone(), |rest| self.runner.variable("HOME") + rest);
            directory = if path.starts_with('/') { path } else { below(&directory, &path) };
        }
        for file in items(&taskfile["dotenv"]).iter().chain(items(&task["dotenv"])).filter_map(Value::as_str) {
            self.runner.machine.load_settings(&mut self.runner.world, &Arg::new(below(&directory, file)));
        }
        let environment = members(&taskfile["env"]).chain(members(&task["env"]));
        let environment = environment.map(|(name, value)| (name, self.value(&value, &variables, &directory))).collect();
        let site = Site { entry: format!("{} ({name})", namespace.file.name()), directory, environment };

        let calls = items(&task["deps"])
            .iter()
            .map(|name| if name.is_string() { serde_json::json!({"task": name}) } else { name.clone() });
        let commands =
            if task.is_object() { [items(&task["cmds"]), items(&task["cmd"])].concat() } else { items(task).to_vec() };
        for step in calls.chain(commands) {
            let step = step.get("defer").unwrap_or(&step);
            let Some(list) = step.get("for") else {
                self.run_step(namespace, step, &variables, &site);
                continue;
            };
            let each = match list.as_array() {
                Some(list) => list.iter().map(|item| self.value(item, &variables, &site.directory)).collect(),
                None => vec![self.runner.unknown("an item of a loop")],
            };
            for item in each {
                let mut variables = variables.clone();
                variables.push((list["as"].as_str().unwrap_or("ITEM").to_owned(), item.into()));
                self.run_step(namespace, step, &variables, &site);
            }
        }
    }

    fn run_step(&mut self, namespace: &Namespace, step: &Value, variables: &[(String, Value)], site: &Site) {
        if let Some(line) = step.as_str().or(step["cmd"].as_str()) {
            let line = self.filled(line, variables, &site.directory);
            self.runner.run(site, &line);
        } else if let Some(name) = step["task"].as_str() {
            let given = members(&step["vars"])
                .map(|(name, value)| (name, self.value(&value, variables, &site.directory).into()));
            let given: Variables = given.collect();
            let name = self.filled(name, variables, &site.directory);
            self.run(namespace, &name, &given);
        }
    }

    fn value(&mut self, definition: &Value, variables: &[(String, Value)], directory: &str) -> String {
        match (definition, definition["sh"].as_str()) {
            (Value::String(text), _) => self.filled(text, variables, directory),
            (_, Some(line)) => {
                let line = self.filled(line, variables, directory);
                self.runner.printed(
                    &Site { entry: "Taskfile".to_owned(), directory: directory.to_owned(), ..Site::default() },
                    &line,
                )
            }
            (Value::Number(_) | Value::Bool(_), _) => definition.to_string(),
            _ => self.runner.unknown("a list or a map"),
        }
    }

    /// The variable's last definition, worked out with those before it.
    fn variable(&mut self, name: &str, variables: &[(String, Value)], directory: &str) -> String {
        let Some(at) = variables.iter().rposition(|(known, _)| known == name) else {
            return self.runner.variable(name);
        };
        if self.depth >= DEPTH || self.runner.machine.budget.is_spent() {
            return self.runner.unknown(name);
        }
        self.depth += 1;
        let value = self.value(&variables[at].1, &variables[..at], directory);
        self.depth -= 1;
        value
    }

    /// `text` with Go's templates filled in, as far as they are variables and defaults.
    fn filled(&mut self, mut text: &str, variables: &[(String, Value)], directory: &str) -> String {
        let mut filled = String::new();
        while let Some((before, (action, after))) =
            text.split_once("{{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?)))
        {
            filled.push_str(before);
            let words = shell_words::split(&action.trim_matches('-').replace('|', " | ")).unwrap_or_default();
            let words: Vec<&str> = words
                .iter()
                .map(String::as_str)
                .filter(|word| !["|", "shellQuote", "q", "trim"].contains(word))
                .collect();
            let mut operand = |word: &str| match word.strip_prefix('.').filter(|name| text::is_name(name)) {
                Some(name) => self.variable(name, variables, directory),
                None => word.to_owned(),
            };
            let is_alone =
                filled.trim_end_matches(' ').ends_with('\n') || (filled.trim().is_empty() && after.starts_with('\n'));
            let value = match words[..] {
                [name] if name.starts_with('.') => operand(name),
                [name, "default", default] | ["default", default, name] | ["or", name, default] => {
                    let (value, default) = (operand(name), operand(default));
                    self.runner.or_default(value, default)
                }
                ["exeExt"] => String::new(),
                // A condition on a line of its own is dropped, so both of its branches are judged.
                ["if" | "else" | "end", ..] if is_alone => String::new(),
                _ => self.runner.unknown(action.trim()),
            };
            self.runner.machine.budget.spend(1, Work::Name);
            filled = self.runner.bounded(filled + &value);
            text = after;
        }
        filled + text
    }
}
