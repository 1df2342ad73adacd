//! `make`: from a makefile to the shell commands that would run.

mod conditions;
mod expand;
mod functions;
mod makefile;
mod outside;
mod recipes;
mod rules;
mod variables;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::makefile::Makefile;
use self::outside::{Existence, Outside};
use self::recipes::{Reading, Recipes, is_guard};
use super::run_entry;
use crate::effect::gap::Cause;
use crate::replay::machine::{Flow, Languages, Machine, Succeeds, World};
use crate::replay::programs::make::Make;
use crate::replay::programs::{Arg, Start};
use crate::system::{AbsPath, Follow};
use crate::value::Value;

/// What one make and those below it have worked out.
#[derive(Default)]
struct Build {
    readings: RefCell<BTreeMap<Run, Reading>>,
    /// See [`Outside`].
    probes: RefCell<BTreeMap<String, Value>>,
}

/// What tells one run of make from another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    directory: Rc<str>,
    makefiles: Vec<String>,
    /// Those among its variables that may lead out of the project.
    paths: BTreeSet<Rc<str>>,
}

/// The languages as a recipe sees them: a make that it starts knows what has been read.
struct Recursive {
    build: Rc<Build>,
    others: Rc<dyn Languages>,
}

impl Languages for Recursive {
    fn start(&self, machine: &mut Machine<'_>, world: World, start: &Start) -> Flow {
        match start {
            Start::Make(make) => run(machine, world, make, &self.build),
            other => self.others.start(machine, world, other),
        }
    }
}

pub fn start(machine: &mut Machine<'_>, world: World, make: &Make) -> Flow {
    let build = Rc::<Build>::default();
    let recursive = |others| Rc::new(Recursive { build: Rc::clone(&build), others }) as Rc<dyn Languages>;
    machine.with_languages(recursive, |machine| run(machine, world, make, &build))
}

fn run(machine: &mut Machine<'_>, world: World, make: &Make, build: &Build) -> Flow {
    machine.in_directory(&world, &make.directories, |machine, mut world| {
        let mut usual = || {
            ["GNUmakefile", "makefile", "Makefile"]
                .map(Arg::new)
                .into_iter()
                .find(|name| machine.likely_kind(&mut world, &name.text, Follow::Last).is_some())
        };
        let names = if make.files.is_empty() { usual().into_iter().collect() } else { make.files.clone() };
        let names: Vec<String> = names.into_iter().map(|name| name.text).collect();
        world.variables = world.variables.environment();
        let Some((recipes, files)) = recipes(machine, &mut world, make, &names, build) else {
            return Flow::failure(world);
        };
        if let Some(limit) = recipes.exceeded {
            machine.leave_unknown(Cause::Limit(limit), Rc::clone(&files));
        }
        recipes.environment.iter().for_each(|(name, value)| world.variables.export(name, value));
        for (later, (target, line)) in (0..recipes.commands.len()).rev().zip(&recipes.commands) {
            let entry = target.as_ref().map_or_else(|| names[0].clone(), |target| format!("{} ({target})", names[0]));
            if machine.in_entry(&entry, Rc::clone(&files), |machine| machine.skims_operand(later)) {
                continue;
            }
            let flow = run_entry(machine, world.clone(), &entry, Rc::clone(&files), line);
            // Only a failed test of variables is sure to stop make. The disk may have changed by the time that it runs.
            let is_about_variables = [" -n ", " -z ", " = ", " != "].iter().any(|operator| line.contains(operator));
            if flow.succeeds() == Succeeds::No && is_guard(line) && is_about_variables && !make.goes_on {
                return flow;
            }
            world = flow.carry_on(world, machine.holes);
        }
        Flow::either(world)
    })
}

/// The recipes that `make` would run, and the files that they come from. `None` if there is no makefile.
fn recipes(
    machine: &mut Machine<'_>,
    world: &mut World,
    make: &Make,
    names: &[String],
    build: &Build,
) -> Option<(Recipes, Rc<[AbsPath]>)> {
    // A build starts make again and again with other flags for the compiler. Sifting heeds only a path among them.
    let given = make.overrides.iter().map(|(_, value)| value.as_str().into()).chain(world.variables.texts());
    let paths = given.filter(|value: &Rc<str>| !value.contains(' ') && machine.may_lead_out(value)).collect();
    let key = Run { directory: machine.cwd(world), makefiles: names.to_vec(), paths };
    let earlier = build
        .readings
        .borrow()
        .get(&key)
        .filter(|earlier| machine.is_sifting() && machine.sifts(&earlier.files))
        .cloned();
    let mut makefile = Makefile::new(make, Outside::new(machine, world, names.first()?, &build.probes));
    match earlier {
        Some(earlier) => makefile.resume(earlier),
        None if names.iter().filter(|name| makefile.read_file(name, Existence::Required)).count() == 0 => return None,
        None => {}
    }
    let (recipes, reading) = makefile.recipes(&make.goals);
    let files = Rc::clone(&reading.files);
    build.readings.borrow_mut().insert(key, reading);
    Some((recipes, files))
}
