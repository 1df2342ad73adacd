//! `just`: from a justfile to the commands that would run.

mod expression;
mod justfile;

use std::collections::{BTreeMap, BTreeSet};

use self::justfile::Token::{self, Name, Symbol, Text};
use self::justfile::{Justfile, Recipe};
use super::runner::{Runner, Site};
use crate::replay::machine::{Flow, Machine, World};
use crate::replay::programs::runners::Recipes;
use crate::replay::programs::{Arg, interpreters, texts};
use crate::system::AbsPath;
use crate::system::path::{below, dirname};

const NAMES: &[&str] = &["justfile", "Justfile", ".justfile", "JUSTFILE", "mod.just"];

/// One justfile being run.
struct Just<'j, 'r, 'a> {
    runner: &'j mut Runner<'r, 'a>,
    justfile: &'j Justfile,
    file: AbsPath,
    home: String,
    site: Site,
    /// The variables that have been worked out or given.
    values: BTreeMap<String, String>,
    /// The parameters of the recipe at hand.
    parameters: BTreeMap<String, String>,
    /// A recipe runs once for each list of arguments.
    done: BTreeSet<(String, Vec<String>)>,
    depth: usize,
}

pub fn start(machine: &mut Machine<'_>, world: World, call: &Recipes) -> Flow {
    let mut runner = Runner::new(machine, world.clone());
    // `just web/build` looks for the file from that folder.
    let mut words = call.words.clone();
    let folder = words
        .first()
        .and_then(|first| first.rsplit_once('/'))
        .map(|(folder, name)| (folder.to_owned(), name.to_owned()));
    if let Some((_, name)) = &folder {
        words.splice(..1, (!name.is_empty()).then(|| name.clone()));
    }
    let file = match &call.file {
        Some(file) => runner.file_at(&file.text, &[]),
        None => runner.file_around(folder.as_ref().map_or(".", |(folder, _)| folder), NAMES),
    };
    if let Some(file) = file {
        run_file(&mut runner, file, call, &words, 0);
    }
    Flow::either(world.after(runner.world))
}

fn run_file(runner: &mut Runner<'_, '_>, file: AbsPath, call: &Recipes, mut words: &[String], depth: usize) {
    let (mut justfile, mut pending, mut read) = (Justfile::default(), vec![file.clone()], BTreeSet::new());
    while let Some(next) = pending.pop() {
        if read.insert(next.clone()) && runner.enters() {
            justfile.read(&runner.read(&next).unwrap_or_default());
            pending.extend(justfile.imports.drain(..).map(|path| next.join("..").join(&path)));
        }
    }
    let directory = match (&call.directory, justfile.settings.get("working-directory").map(Vec::as_slice)) {
        (Some(given), _) => runner.machine.absolute(&mut runner.world, &given.text),
        (None, Some([Text(path)])) => file.join("..").join(path).as_str().to_owned(),
        (None, _) => dirname(file.as_str()).to_owned(),
    };
    if justfile.is_set("dotenv-load") {
        runner.machine.load_settings(&mut runner.world, &Arg::new(below(&directory, ".env")));
    }
    let mut just = Just {
        home: runner.variable("HOME"),
        site: Site { entry: file.name().to_owned(), directory, environment: Vec::new() },
        runner,
        justfile: &justfile,
        file,
        values: call.overrides.iter().cloned().collect(),
        parameters: BTreeMap::new(),
        done: BTreeSet::new(),
        depth,
    };
    let exported = if justfile.is_set("export") {
        justfile.variables.keys().collect()
    } else {
        Vec::from_iter(&justfile.exported)
    };
    just.site.environment = exported.into_iter().map(|name| (name.clone(), just.variable(name))).collect();
    if let Some(first) = justfile.recipes.iter().find(|recipe| recipe.has("default")).or(justfile.recipes.first())
        && words.is_empty()
    {
        just.run(&first.name, &[], call);
    }
    while let Some((name, rest)) = words.split_first() {
        words = &rest[just.run(name, rest, call)..];
    }
}

impl<'j> Just<'j, '_, '_> {
    /// Runs the recipe or module of this name, and gives the number of `words` that it takes.
    fn run(&mut self, name: &str, words: &[String], call: &Recipes) -> usize {
        let (justfile, (name, inner)) =
            (self.justfile, name.split_once("::").map_or((name, None), |(outer, inner)| (outer, Some(inner))));
        if let Some(path) = justfile.modules.get(name).filter(|_| self.runner.enters_at(self.depth)) {
            let places = path.clone().map_or_else(|| vec![format!("{name}.just"), name.to_owned()], |path| vec![path]);
            let found =
                places.iter().find_map(|place| self.runner.file_at(self.file.join("..").join(place).as_str(), NAMES));
            let words = Vec::from_iter(inner.map(str::to_owned).into_iter().chain(words.iter().cloned()));
            found.into_iter().for_each(|file| run_file(self.runner, file, call, &words, self.depth + 1));
            return words.len() - usize::from(inner.is_some());
        }
        let name = justfile.aliases.get(name).map_or(name, String::as_str);
        let is_for_windows = |recipe: &Recipe| {
            recipe.has("windows") && !["unix", "linux", "macos"].iter().any(|other| recipe.has(other))
        };
        let recipes = justfile.recipes.iter().filter(|recipe| recipe.name == name && !is_for_windows(recipe));
        recipes.map(|recipe| self.run_recipe(recipe, words, call)).max().unwrap_or(0)
    }

    fn run_recipe(&mut self, recipe: &'j Recipe, words: &[String], call: &Recipes) -> usize {
        let outer = std::mem::take(&mut self.parameters);
        let mut site = Site { entry: format!("{} ({})", self.file.name(), recipe.name), ..self.site.clone() };
        let words = &words[..self.bind(&recipe.parameters, words, &mut site)];
        if self.done.insert((recipe.name.clone(), words.to_vec())) && self.runner.enters_at(self.depth) {
            let mut parts = recipe.dependencies.splitn(2, |token| *token == Symbol('&'));
            self.run_dependencies(parts.next().unwrap_or_default(), call);
            self.run_body(recipe, words, site);
            self.run_dependencies(parts.next().unwrap_or_default(), call);
        }
        self.parameters = outer;
        words.len()
    }

    /// Gives each parameter its word or its default, and the number of `words` that were taken.
    fn bind(&mut self, mut tokens: &[Token], words: &[String], site: &mut Site) -> usize {
        let (mut marks, mut taken) = (String::new(), 0);
        while let Some(token) = tokens.split_off_first() {
            let Name(name) = token else {
                marks.extend(if let Symbol(mark) = token { Some(*mark) } else { None });
                continue;
            };
            let has_default = tokens.first() == Some(&Symbol('=')) && tokens.split_off_first().is_some();
            let default = if has_default { self.term(&mut tokens) } else { String::new() };
            let given =
                &words[taken..if marks.contains(['+', '*']) { words.len() } else { words.len().min(taken + 1) }];
            let value = match given {
                // just refuses to run without it, and the agent will try again with one.
                [] if !has_default && !marks.contains('*') => self.runner.unknown(name),
                [] => default,
                _ => given.join(" "),
            };
            if marks.contains('$') || self.justfile.is_set("export") {
                site.environment.push((name.clone(), value.clone()));
            }
            self.parameters.insert(name.clone(), value);
            (taken, marks) = (taken + given.len(), String::new());
        }
        taken
    }

    /// Each is a name, or in brackets a name and its arguments.
    fn run_dependencies(&mut self, mut tokens: &[Token], call: &Recipes) {
        self.depth += 1;
        while let Some(token) = tokens.split_off_first() {
            let has_arguments = *token == Symbol('(');
            let Some(Name(name)) = (if has_arguments { tokens.split_off_first() } else { Some(token) }) else {
                continue;
            };
            let mut name = name.clone();
            while let [Symbol(':'), Symbol(':'), Name(inner), rest @ ..] = tokens {
                (name, tokens) = (format!("{name}::{inner}"), rest);
            }
            let mut arguments = Vec::new();
            while has_arguments && tokens.first().is_some_and(|next| *next != Symbol(')')) {
                arguments.push(self.expression(&mut tokens));
            }
            self.run(&name, &arguments, call);
        }
        self.depth -= 1;
    }

    fn run_body(&mut self, recipe: &Recipe, words: &[String], mut site: Site) {
        let moved = recipe.attributes.iter().skip_while(|token| **token != Name("working-directory".to_owned())).nth(2);
        if recipe.has("no-cd") {
            site.directory.clear();
        } else if let Some(Text(path)) = moved {
            site.directory = if path.starts_with('/') { path.clone() } else { below(&site.directory, path) };
        }
        let is_positional = recipe.has("positional-arguments") || self.justfile.is_set("positional-arguments");
        let arguments = if is_positional { format!("set -- {}; ", shell_words::join(words)) } else { String::new() };
        let body = self.interpolated(&recipe.body);
        if !body.starts_with("#!") && !recipe.has("script") {
            let lines = body.replace("\\\n", "");
            let lines = lines.lines().map(|line| line.trim_start_matches(['@', '-'])).filter(|line| !line.is_empty());
            return lines.for_each(|line| self.runner.run(&site, &[&arguments, line].concat()));
        }
        let Some(argv) = interpreters::command_for("", &body).map(|argv| texts(&argv)) else { return };
        let script = match interpreters::named(&argv[0]).is_some_and(|interpreter| interpreter.is_shell) {
            true => format!("{} -c {}", argv.join(" "), shell_words::quote(&[arguments, body].concat())),
            false => format!("{} <<'end of the recipe'\n{body}\nend of the recipe", argv.join(" ")),
        };
        self.runner.run(&site, &script);
    }
}
