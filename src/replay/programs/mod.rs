//! What programs do, by their arguments alone. One file a family; none sees the disk or the policy.

mod archive;
mod container;
pub mod database;
mod editors;
mod files;
pub mod filter;
pub mod find;
mod form;
pub mod git;
mod hazards;
pub mod interpreters;
pub mod lexer;
pub mod make;
mod network;
mod op;
pub mod options;
mod package;
pub mod patch;
mod powershell;
pub mod printers;
mod readers;
mod search;
mod shell_options;
mod shells;
#[cfg(test)]
mod tests;
mod wrappers;
mod writers;

pub use op::*;
pub use shell_options::{ShellOption, ShellOptions};

pub use crate::effect::program::name_of;
use crate::system::platform::Userland;
use crate::value::{Token, Unknown, text};

/// A program and its arguments.
pub struct Call<'a> {
    pub name: &'a str,
    pub args: &'a [Arg],
    pub userland: Userland,
}

type Planner = fn(&Call<'_>) -> Vec<Op>;

/// Programs' names, and the planner that they share.
type Family = &'static [(&'static [&'static str], Planner)];

/// Families that may act on their standard input, rather than only pass it on.
const CONSUMERS: [Family; 5] =
    [shells::PROGRAMS, database::PROGRAMS, container::PROGRAMS, package::PROGRAMS, patch::PROGRAMS];
const OTHERS: [Family; 11] = [
    git::PROGRAMS,
    files::PROGRAMS,
    search::PROGRAMS,
    filter::PROGRAMS,
    editors::PROGRAMS,
    printers::PROGRAMS,
    find::PROGRAMS,
    writers::PROGRAMS,
    archive::PROGRAMS,
    network::PROGRAMS,
    make::PROGRAMS,
];

pub fn listed(list: &[&str], name: &str) -> bool {
    list.contains(&name)
}

fn find_in(families: &[Family], name: &str) -> Option<Planner> {
    families.iter().copied().flatten().find(|(names, _)| listed(names, name)).map(|(_, planner)| *planner)
}

fn planner(name: &str) -> Option<Planner> {
    (find_in(&OTHERS, name).or_else(|| find_in(&CONSUMERS, name)))
        .or_else(|| interpreters::named(name).map(|interpreter| interpreter.plan))
        .or_else(|| wrappers::knows(name).then_some(wrappers::plan as Planner))
        .or_else(|| readers::knows(name).then_some(readers::plan as Planner))
        .or_else(|| hazards::knows(name).then_some(hazards::plan as Planner))
}

/// Whether the program's arguments can matter, so that its globs are worth expanding.
pub fn is_known(name: &str) -> bool {
    planner(name).is_some()
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    match planner(call.name) {
        Some(planner) => planner(call),
        None if call.name == "wc" && call.args.len() == 1 && call.args[0].text.starts_with('-') => {
            vec![Op::PrintUnknown(Unknown::Token(Token::Number))]
        }
        None if readers::is_inert(call.name) => vec![Op::Unknown],
        None => vec![Op::ShowInput, Op::Opaque],
    }
}

/// Whether what is piped into the program can have effects of its own.
pub fn acts_on_input(name: &str) -> bool {
    find_in(&CONSUMERS, name).is_some()
        || interpreters::named(name).is_some()
        || wrappers::knows(name)
        || hazards::may_run_sql(name)
        || listed(&["tee", "sponge", "ssh"], name)
}

/// Whether this is `xargs` with a command that neither changes nor shows the files that it gets, such as `grep -l`.
pub fn only_counts_or_names(argv: &[Arg], userland: Userland) -> bool {
    let Some((_, args)) = argv.split_first().filter(|(program, _)| program.text == "xargs") else { return false };
    let [Op::Xargs(Xargs { argv, placeholder: None, .. })] = &plan(&Call { name: "xargs", args, userland })[..] else {
        return false;
    };
    let Some((program, args)) = argv.split_first() else { return false };
    let args = [args, &[Arg::new("file")]].concat();
    is_inert(&program.text)
        || matches!(plan(&Call { name: &program.text, args: &args, userland })[..], [Op::ListMatches(..)])
}

/// Whether the program changes no file and shows none, as `wc` does.
pub fn is_inert(name: &str) -> bool {
    readers::is_inert(name)
}

/// A destructive word in the arguments of a program that builds its lines from a template, which may then be run.
pub fn templates_word(call: &Call<'_>) -> Option<&'static str> {
    if !matches!(call.name, "sed" | "awk" | "gawk" | "find" | "jq") {
        return None;
    }
    call.args.iter().find_map(|arg| destructive_word(&text::shorten(&arg.text, crate::limits::PATH_BYTES)))
}

/// The first word of `text` that can destroy something, for text that isn't replayed.
pub fn destructive_word(text: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const WORDS: [&str; 23] = [
        "rm", "rmdir", "mv", "unlink", "shred", "truncate", "dd", "mkfs", "rsync", "rimraf", "trash", "-delete",
        "--delete",
        "--hard", "--force", "clean", "restore", "drop", "dropdb", "destroy", "prune", "rmtree", "rmsync",
    ];
    word_among(&WORDS, text)
}

/// The first word of `text` that is among `known`, in any letter case.
pub fn word_among(known: &[&'static str], text: &str) -> Option<&'static str> {
    let unquoted: Vec<u8> = text.bytes().filter(|byte| !b"'\"\\".contains(byte)).collect();
    let words = unquoted.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
    words
        .filter(|word| word.len() > 1)
        .find_map(|word| known.iter().copied().find(|known| known.as_bytes().eq_ignore_ascii_case(word)))
}
