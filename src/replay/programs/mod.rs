//! What programs do, by their arguments alone. One file a family; none sees the disk or the policy.

mod archive;
mod awk;
mod concern;
mod container;
mod credentials;
pub mod database;
mod fd;
mod files;
pub mod filter;
pub mod find;
mod form;
pub mod git;
mod guesses;
mod hazards;
pub mod interpreters;
pub mod lexer;
mod lines;
pub mod make;
mod network;
mod op;
pub mod options;
mod outputs;
pub mod own_rules;
mod package;
pub mod patch;
mod powershell;
pub mod printers;
pub mod processes;
mod readers;
pub mod runners;
mod search;
mod sed;
pub mod servers;
mod shell_options;
mod shells;
pub mod signs;
#[cfg(test)]
mod tests;
pub mod windows;
mod wrappers;
mod writers;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

pub use concern::{Concern, changes_directory, concern, destructive_word, word_among};
pub use hazards::api_deletion;
pub use op::*;
pub use readers::is_inert;
pub use shell_options::{ShellOption, ShellOptions};

pub use crate::effect::program::{is_gnu, is_of_windows, name_of};
use crate::system::platform::Userland;
use crate::value::{Token, Unknown, text};

/// A program and its arguments.
pub struct Call<'a> {
    pub name: &'a str,
    /// As it was written, which says more than the name for `mkfs.ext4`.
    pub program: &'a str,
    pub args: &'a [Arg],
    pub userland: Userland,
}

type Planner = fn(&Call<'_>) -> Vec<Op>;

/// Programs' names, and the planner that they share.
type Family = &'static [(&'static [&'static str], Planner)];

/// Families that may act on their standard input, rather than only pass it on.
const CONSUMERS: [Family; 7] = [
    shells::PROGRAMS,
    database::PROGRAMS,
    container::PROGRAMS,
    package::PROGRAMS,
    patch::PROGRAMS,
    make::PROGRAMS,
    runners::PROGRAMS,
];
const OTHERS: [Family; 14] = [
    windows::PROGRAMS,
    fd::PROGRAMS,
    processes::PROGRAMS,
    git::PROGRAMS,
    files::PROGRAMS,
    search::PROGRAMS,
    filter::PROGRAMS,
    sed::PROGRAMS,
    awk::PROGRAMS,
    printers::PROGRAMS,
    find::PROGRAMS,
    writers::PROGRAMS,
    archive::PROGRAMS,
    network::PROGRAMS,
];

/// Families that have a grammar of their own, or that take any option which they don't know for the worst.
const READ_ONE_WAY: [Family; 10] = [
    windows::PROGRAMS,
    fd::PROGRAMS,
    processes::PROGRAMS,
    git::PROGRAMS,
    search::PROGRAMS,
    filter::PROGRAMS,
    sed::PROGRAMS,
    awk::PROGRAMS,
    printers::PROGRAMS,
    find::PROGRAMS,
];

pub fn listed(list: &[&str], name: &str) -> bool {
    list.contains(&name)
}

fn find_in(families: &[Family], name: &str) -> Option<Planner> {
    families.iter().copied().flatten().find(|(names, _)| listed(names, name)).map(|(_, planner)| *planner)
}

fn planner(name: &str) -> Option<Planner> {
    // An index of all the tables would cost an ordinary call more than its few searches do.
    thread_local!(static FOUND: RefCell<FxHashMap<Box<str>, Option<Planner>>> = RefCell::default());
    FOUND.with_borrow_mut(|found| match found.get(name) {
        Some(planner) => *planner,
        None => *found.entry(name.into()).or_insert(search_tables(name)),
    })
}

fn search_tables(name: &str) -> Option<Planner> {
    (find_in(&OTHERS, name).or_else(|| find_in(&CONSUMERS, name)))
        .or_else(|| interpreters::named(name).map(|interpreter| interpreter.plan))
        .or_else(|| wrappers::knows(name).then_some(wrappers::plan as Planner))
        .or_else(|| readers::knows(name).then_some(readers::plan as Planner))
        .or_else(|| hazards::knows(name).then_some(hazards::plan as Planner))
}

/// The names in the tables, one for each row that has it.
fn names() -> impl Iterator<Item = &'static str> {
    let families = CONSUMERS.into_iter().chain(OTHERS).flatten().map(|(names, _)| *names);
    let rows = families
        .chain(interpreters::INTERPRETERS.iter().map(|interpreter| interpreter.names))
        .chain(wrappers::WRAPPERS.iter().map(|wrapper| wrapper.names))
        .chain(readers::READERS.iter().map(|(names, ..)| *names))
        .chain(hazards::tools().map(|tool| tool.names));
    rows.flatten().copied()
}

fn acting_names() -> impl Iterator<Item = &'static str> {
    names().filter(|name| !only_prints(name))
}

fn names_in(families: impl IntoIterator<Item = Family>) -> impl Iterator<Item = &'static str> {
    families.into_iter().flatten().flat_map(|(names, _)| *names).copied()
}

/// The programs that may run code, or change something other than the files that they are given.
fn far_reaching_names() -> impl Iterator<Item = &'static str> {
    let interpreters = interpreters::INTERPRETERS.iter().flat_map(|interpreter| interpreter.names);
    let others = interpreters.chain(hazards::tools().flat_map(|tool| tool.names)).copied();
    names_in(CONSUMERS.into_iter().chain([git::PROGRAMS, network::PROGRAMS, processes::PROGRAMS, windows::PROGRAMS]))
        .chain(others)
}

/// The programs that write or show the files that they are given.
fn names_of_file_programs() -> impl Iterator<Item = &'static str> {
    let readers = readers::READERS.iter().flat_map(|(names, ..)| *names).copied();
    names_in(OTHERS)
        .filter(|name| !only_prints(name))
        .chain(readers)
        .chain(outputs::TOOLS.iter().flat_map(|tool| tool.names).copied())
}

/// Whether a backslash in the program's arguments is, on Windows, a path's.
pub fn takes_only_paths(name: &str) -> bool {
    find_in(&[files::PROGRAMS, git::PROGRAMS, archive::PROGRAMS], name).is_some()
}

/// Whether the program makes only the files that its plan names, so that a word such as `/DEBUG/d` is no place of its work.
pub fn makes_only_what_is_planned(name: &str) -> bool {
    find_in(&[sed::PROGRAMS, awk::PROGRAMS, find::PROGRAMS], name).is_some()
}

/// Whether the program prints what follows from its arguments, as `echo` does.
pub fn only_prints(name: &str) -> bool {
    find_in(&[printers::PROGRAMS], name).is_some()
}

/// Whether the program's arguments can matter, so that its globs are worth expanding.
pub fn is_known(name: &str) -> bool {
    planner(name).is_some()
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    let informs = call.args.first().is_some_and(|first| listed(&["--help", "--version"], &first.text));
    let ops = match planner(call.name) {
        Some(_) if informs && !only_prints(call.name) => vec![Op::Unknown],
        Some(planner) if find_in(&READ_ONE_WAY, call.name).is_some() => planner(call),
        Some(planner) => {
            let usual = planner(call);
            guesses::other_plans(call, planner, &usual).into_iter().chain(usual).collect()
        }
        None if call.name == "wc" && call.args.len() == 1 && call.args[0].text.starts_with('-') => {
            vec![Op::PrintUnknown(Unknown::Token(Token::Number))]
        }
        None if is_inert(call.name) => vec![Op::Unknown],
        None => vec![Op::UseInput, Op::Opaque],
    };
    credentials::printed(call)
        .into_iter()
        .chain(outputs::replaced(call))
        .chain(container::console(call))
        .chain(ops)
        .collect()
}

/// Whether what is piped into the program, in the command that is `written` so, can have effects of its own.
pub fn acts_on_input(name: &str, written: &str) -> bool {
    find_in(&CONSUMERS, name).is_some()
        || (find_in(&[awk::PROGRAMS], name).is_some() && (written.contains("system") || written.contains('|')))
        || interpreters::named(name).is_some()
        || wrappers::knows(name)
        || hazards::may_run_sql(name)
        || listed(&["tee", "sponge", "ssh", "crontab"], name)
}

/// Whether this is `xargs` with a command that neither changes nor shows the files that it gets, such as `grep -l`.
pub fn only_counts_or_names(argv: &[Arg], userland: Userland) -> bool {
    let Some((_, args)) = argv.split_first().filter(|(program, _)| program.text == "xargs") else { return false };
    let [Op::Xargs(Xargs { argv, placeholder: None, place: None, .. })] =
        &plan(&Call { name: "xargs", program: "xargs", args, userland })[..]
    else {
        return false;
    };
    let Some((program, args)) = argv.split_first() else { return false };
    let args = [args, &[Arg::new("file")]].concat();
    is_inert(&program.text)
        || matches!(
            plan(&Call { name: &program.text, program: &program.text, args: &args, userland })[..],
            [Op::ListMatches(..)]
        )
}

/// Whether the program, with these arguments, is known to change no file and to start nothing.
pub fn only_looks(call: &Call<'_>) -> bool {
    all_look(&plan(call))
}

pub fn all_look(ops: &[Op]) -> bool {
    fn looks(op: &Op) -> bool {
        match op {
            Op::Touch(action, _) => action.only_reads(),
            Op::IfInput(with, without) => with.iter().chain(without).all(looks),
            Op::Otherwise(ops) => all_look(ops),
            Op::Git(git) => git::only_looks(&git.command),
            Op::Unknown | Op::MayFail | Op::Print(_) | Op::PrintUnknown(_) | Op::ShowInput | Op::Filter(..) => true,
            Op::List(_) | Op::ListMatches(..) | Op::PrintPath(..) | Op::UseInput | Op::Reveal(_) => true,
            _ => false,
        }
    }
    ops.iter().all(looks)
}

/// Whether it is a script that only fetches and starts the program of that name.
pub fn is_launcher(name: &str) -> bool {
    listed(&["gradlew", "mvnw"], name)
}

/// A destructive word in the arguments of a program that builds its lines from a template, which may then be run.
pub fn templates_word(call: &Call<'_>) -> Option<&'static str> {
    if !matches!(call.name, "sed" | "awk" | "gawk" | "find" | "jq") {
        return None;
    }
    call.args.iter().find_map(|arg| destructive_word(&text::shorten(&arg.text, crate::limits::PATH_BYTES)))
}
