//! `make`: from a makefile to the shell commands that would run.

mod expand;
mod makefile;
mod rules;

use self::makefile::{Makefile, Outside};
use super::run_entry;
use crate::replay::machine::{Audience, Binding, Flow, Machine, World};
use crate::replay::programs::Arg;
use crate::replay::programs::make::Make;
use crate::system::Follow;
use crate::value::{Unknown, text};

pub fn start(machine: &mut Machine<'_>, world: World, make: &Make) -> Flow {
    machine.in_directory(&world, &make.directories, |machine, mut world| {
        let names = make
            .file
            .clone()
            .map_or_else(|| ["GNUmakefile", "makefile", "Makefile"].map(Arg::new).to_vec(), |file| vec![file]);
        let file = names.into_iter().find(|name| machine.likely_kind(&mut world, &name.text, Follow::Last).is_some());
        let Some(frame) = file.as_ref().and_then(|file| machine.script(&mut world, file)) else {
            return Flow::failure(world);
        };
        machine.note_if_too_large(&frame.text);
        let (name, directory) = (file.unwrap_or_default().text, machine.cwd(&mut world));
        world.variables = world.variables.environment();
        let recipes = Makefile::recipes(
            &frame.text,
            make,
            &directory,
            &mut Surroundings { machine, world: &mut world, file: &name },
        );
        if let Some(limit) = recipes.exceeded {
            machine.exceed(limit);
        }
        recipes.environment.iter().for_each(|(name, value)| world.variables.export(name, value));
        for (later, (target, command)) in (0..recipes.commands.len()).rev().zip(&recipes.commands) {
            if machine.skims_operand(later) {
                continue;
            }
            let entry = format!("{name} ({target})");
            world = run_entry(machine, world.clone(), &entry, command).carry_on(world, machine.holes);
        }
        Flow::either(world)
    })
}

struct Surroundings<'r, 'a> {
    machine: &'r mut Machine<'a>,
    world: &'r mut World,
    file: &'r str,
}

impl Outside for Surroundings<'_, '_> {
    fn shell(&mut self, command: &str) -> String {
        if self.machine.budget.is_spent() || self.machine.budget.is_too_deep() {
            return self.unknown("shell");
        }
        let run = |machine: &mut Machine<'_>, world| run_entry(machine, world, self.file, command);
        let (printed, _) = self.machine.capture(self.world, Audience::Conversation, run);
        printed.trim_end().to_owned()
    }

    fn read(&mut self, path: &str) -> Option<String> {
        let text = self.machine.script(self.world, &Arg::new(path)).map(|frame| frame.text.to_string());
        self.world.variables.sourced_unknown |= text.as_ref().is_none_or(|text| !text::is_known(text));
        text
    }

    fn variable(&mut self, name: &str) -> String {
        if self.world.variables.sourced_unknown
            && name != "HOME"
            && self.world.variables.get(name).bindings == [Binding::Inherited]
        {
            return self.unknown(name);
        }
        self.machine.variable(self.world, name).to_string()
    }

    fn unknown(&mut self, function: &str) -> String {
        self.machine.holes.text(Unknown::output_of(function))
    }

    fn without_unassigned(&self, text: &str) -> String {
        self.machine.holes.fill(text, |unknown| matches!(unknown, Unknown::Variable(_)).then(String::new))
    }
}
