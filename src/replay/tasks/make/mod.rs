//! `make`: from a makefile to the shell commands that would run.

mod expand;
mod makefile;
mod rules;

use std::rc::Rc;

use self::makefile::{Makefile, Outside};
use super::run_entry;
use crate::effect::gap::Cause;
use crate::replay::machine::Script;
use crate::replay::machine::{Audience, Binding, Flow, Machine, Work, World};
use crate::replay::programs::make::Make;
use crate::replay::programs::{Arg, Source};
use crate::system::{AbsPath, Follow};
use crate::value::{Unknown, text};

pub fn start(machine: &mut Machine<'_>, world: World, make: &Make) -> Flow {
    machine.in_directory(&world, &make.directories, |machine, mut world| {
        let mut usual = || {
            ["GNUmakefile", "makefile", "Makefile"]
                .map(Arg::new)
                .into_iter()
                .find(|name| machine.likely_kind(&mut world, &name.text, Follow::Last).is_some())
        };
        let files = if make.files.is_empty() { usual().into_iter().collect() } else { make.files.clone() };
        let Some(name) = files.first().map(|file| file.text.as_str()) else { return Flow::failure(world) };
        let directory = machine.cwd(&mut world);
        world.variables = world.variables.environment();
        let mut outside =
            Surroundings { machine, world: &mut world, name, files: Some(Vec::new()), unread: Vec::new() };
        let texts: Vec<String> =
            files.iter().filter_map(|file| outside.read_source(&Source::File(file.clone()))).collect();
        if texts.is_empty() {
            return Flow::failure(world);
        }
        let recipes = Makefile::recipes(&texts.join("\n"), make, &directory, &mut outside);
        let (files, unread) = (outside.files(), outside.unread);
        if let Some(limit) = recipes.exceeded {
            machine.leave_unknown(Cause::Limit(limit), Rc::clone(&files));
        }
        recipes.environment.iter().for_each(|(name, value)| world.variables.export(name, value));
        let mut commands: Vec<_> = unread.into_iter().map(|line| (name.to_owned(), line)).collect();
        commands.extend(recipes.commands.into_iter().map(|(target, line)| (format!("{name} ({target})"), line)));
        for (later, (entry, line)) in (0..commands.len()).rev().zip(&commands) {
            if machine.skims_operand(later) {
                continue;
            }
            world = run_entry(machine, world.clone(), (entry, Rc::clone(&files)), line).carry_on(world, machine.holes);
        }
        Flow::either(world)
    })
}

struct Surroundings<'r, 'a> {
    machine: &'r mut Machine<'a>,
    world: &'r mut World,
    /// The makefile, as the command names it.
    name: &'r str,
    /// The makefiles that have been read. `None` once the line itself has brought one.
    files: Option<Vec<AbsPath>>,
    /// What stands for each that was too large. Its rules aren't known, so a shell is given that in any case, and judges
    /// what is plainly written in it.
    unread: Vec<String>,
}

impl Surroundings<'_, '_> {
    fn files(&self) -> Rc<[AbsPath]> {
        self.files.as_deref().unwrap_or_default().into()
    }

    fn read_source(&mut self, source: &Source) -> Option<String> {
        let script = self.machine.source(self.world, source);
        self.world.variables.sourced_unknown |=
            script.as_ref().is_none_or(|script| !text::is_known(&script.frame.text));
        let Script { frame, excerpt } = script?;
        self.machine.budget.spend(frame.text.len(), Work::Parsed);
        match &mut self.files {
            Some(files) if !frame.files().is_empty() => files.extend_from_slice(&frame.files()),
            files => *files = None,
        }
        let holes = self.machine.holes;
        let unread = holes.within(&frame.text).filter(|(_, unknown)| matches!(unknown, Unknown::Unread(_)));
        self.unread.extend(unread.map(|(_, unknown)| holes.text(unknown)));
        let assignments = excerpt.assignments.iter().map(|(_, line)| line.as_str());
        Some(std::iter::once(&*frame.text).chain(assignments).collect::<Vec<_>>().join("\n"))
    }
}

impl Outside for Surroundings<'_, '_> {
    fn shell(&mut self, command: &str) -> String {
        let entry = (self.name, self.files());
        let run = |machine: &mut Machine<'_>, world| run_entry(machine, world, entry, command);
        let (printed, _) = self.machine.capture(self.world, Audience::Conversation, run);
        printed.trim_end().to_owned()
    }

    fn read(&mut self, path: &str) -> Option<String> {
        self.read_source(&Source::File(Arg::new(path)))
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
