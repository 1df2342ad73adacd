//! Python, JavaScript and their like: the calls that remove, move, write or shell out, where their path can be worked out.

mod calls;
mod databases;
mod evaluate;
mod expression;
mod library;
mod object;

use std::collections::HashMap;
use std::rc::Rc;

use self::library::Surroundings;
use super::machine::{Flow, Listed, Machine, Script, Work, World};
use super::programs::database::Database;
use super::programs::{Arg, Code, Op, Source, texts};
use crate::effect::{Action, Hazard};
use crate::value::{Selection, Unknown};

pub fn start(machine: &mut Machine<'_>, mut world: World, code: &Code) -> Flow {
    let Some(Script { frame, mut excerpt }) = machine.source(&mut world, &code.source) else {
        return Flow::either(world);
    };
    let directory = machine.cwd(&mut world);
    let home = machine.variable(&mut world, "HOME");
    let file = match &code.source {
        Source::File(file) => Some(machine.absolute(&mut world, &file.text)),
        Source::Text(_) | Source::Input => None,
    };
    // What a program that was written earlier prints depends on control flow, which isn't followed.
    let mut secrets = Vec::new();
    if !frame.is_script() && (frame.text.contains("env") || frame.text.contains("ENV")) {
        let mut own = world.clone();
        let by_library = frame.text.contains("dotenv").then(|| Arg::new(".env"));
        code.settings.iter().chain(&by_library).for_each(|file| machine.load_settings(&mut own, file));
        secrets = machine.secret_variables(&own, Listed::Environment);
    }
    let secret = |name: &str| secrets.iter().find(|(known, _)| **known == *name).map(|(_, text)| text.to_string());
    let environment: String = secrets.iter().map(|(name, text)| format!("{name}: {text}\n")).collect();
    let words = machine.drives().into_iter().flat_map(|_| frame.text.split(|c: char| !c.is_ascii_alphabetic()));
    let of_windows = HashMap::<&str, String>::from_iter(
        words.filter_map(|word| Some((word, machine.windows_variable(&word.to_ascii_uppercase())?.replace('\\', "/")))),
    );
    let holes = machine.holes;
    let variable = |name: &str| match name {
        "HOME" => Some(home.to_string()),
        "PWD" => Some(directory.to_string()),
        _ => secret(name)
            .or_else(|| world.variables.exported(name).map(|text| text.to_string()))
            .or_else(|| of_windows.get(name).cloned()),
    };
    let fresh = machine.holes.hole(Unknown::Fresh(machine.current.span.start));
    let temporary = format!("{}/{fresh}", machine.platform().usual_temporary);
    let surroundings = Surroundings {
        home: &home,
        directory: &directory,
        file: file.as_deref(),
        args: texts(&code.args),
        variable: &variable,
        environment: &environment,
        has_secret: &|text| holes.has_secret(text),
        computed: machine.holes.hole(Unknown::Computed),
        elsewhere: machine.holes.hole(Unknown::Varying("a directory that the code works out".into())),
        temporary: &temporary,
        entries: machine.holes.hole(Unknown::Below(Selection::All)),
    };
    machine.budget.spend(frame.text.len(), Work::Parsed);
    let (mut ops, exceeded) = evaluate::plan(code.language, &frame.text, &surroundings);
    if let Some(limit) = exceeded {
        excerpt.add(machine.leave_unread(limit, frame.files(), &frame.text));
    }
    // Each line by itself, since a bracket or a string may be left open in it.
    ops.extend(excerpt.lines.iter().flat_map(|line| evaluate::plan(code.language, line, &surroundings).0));
    // A program that was written earlier reads its secrets to use them.
    ops.retain(|op| !(frame.is_script() && matches!(op, Op::Touch(Action::Read, _))));
    if file.is_some() && databases::waits(&frame.text, &code.args) {
        ops.retain(|op| !matches!(op, Op::Hazard(Hazard::WipeDatabase, _) | Op::Query { .. }));
    } else if databases::is_for_trying(file.as_deref(), &frame.text) {
        ops.retain(|op| {
            !matches!(op, Op::Hazard(Hazard::WipeDatabase, _) | Op::Query { database: Database::Unknown, .. })
        });
    }
    let frame = if file.is_some() { frame.excerpted("", frame.author) } else { Rc::clone(machine.frame()) };
    let flow =
        machine.in_frame(frame, |machine| machine.child(&world, |machine, world| machine.perform_all(ops, world)));
    // Whether the code really gets to a call isn't known, so the disk as it was stays possible.
    Flow::either(flow.or_not_yet(world, machine.holes))
}
