//! git: which subcommands may discard work, and what later commands of the line see of each.

mod refs;
mod work_tree;

use self::refs::{branch, fetch, history, keep, push};
use self::work_tree::*;
use super::options::Options;
use super::*;
use crate::effect::git::{Discard, Event};
use crate::effect::{Action, Hazard};
use crate::system::path::basename;
use crate::value::Selection;

pub const PROGRAMS: Family = &[(&["git"], |call| vec![Op::Git(Git::parse(call.args))])];

/// Built-in subcommands that need no model. An alias can't hide one, so git needn't be asked.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "status", "log", "show", "remote", "blame", "grep", "describe", "shortlog", "rev-list",
    "cat-file", "ls-tree", "ls-remote", "for-each-ref", "show-ref", "symbolic-ref", "merge-base", "diff-tree",
    "diff-index", "help", "version", "notes", "archive", "bundle", "format-patch", "fsck", "count-objects",
    "check-ignore", "hash-object", "write-tree", "commit-tree", "update-index", "name-rev", "range-diff",
    "cherry", "lfs", "maintenance", "repack", "verify-commit",
    "verify-pack", "show-index", "index-pack", "credential", "var",
];

#[derive(PartialEq)]
pub struct Git {
    /// The operands of `-C`, in order.
    pub directories: Vec<Arg>,
    pub git_dir: Option<String>,
    pub work_tree: Option<String>,
    /// Aliases given by `-c`.
    pub aliases: Vec<(String, String)>,
    /// The subcommand and its arguments.
    pub command: Vec<Arg>,
}

pub enum GitOp {
    Discard(Discard),
    Event(Event),
    /// An operation on files, in git's directory.
    Plain(Op),
    Init(Option<Arg>),
    /// Copies of tracked files are written, with this before their paths.
    Export(Arg),
    PrintTopLevel,
    /// A listing of files or branches that only git can give, with arguments that are safe to pass on.
    PrintFiles(Vec<String>),
    PrintSomeFiles(Selection),
    /// Prints the content that these paths have in a commit, or have had in any.
    Show(Version, Vec<Arg>),
    /// A command line that is run in each submodule.
    InSubmodules(Arg),
    /// Sets the folder of hooks, or unsets it.
    MoveHooks(Option<Arg>),
    /// The subcommand may be an alias.
    Alias,
}

pub enum Version {
    /// Each path is `COMMIT:PATH`.
    Named,
    History,
    /// That of the work tree and the last commit.
    Changed,
}

impl Git {
    pub fn parse(args: &[Arg]) -> Self {
        let options =
            Options::leading("C= c= git-dir= work-tree= namespace= config-env= attr-source= super-prefix=", args);
        let mut command = options.operands.clone();
        if options.values("c").any(|setting| listed(&["submodule.recurse", "submodule.recurse=true"], &setting.text))
            && !command.is_empty()
        {
            command.insert(1, Arg::new("--recurse-submodules"));
        }
        let aliases = options.values("c").filter_map(|setting| setting.text.strip_prefix("alias.")?.split_once('='));
        Self {
            directories: options.values("C").cloned().collect(),
            git_dir: options.text("git-dir"),
            work_tree: options.text("work-tree"),
            aliases: aliases.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            command,
        }
    }
}

pub fn plan(command: &[Arg]) -> Vec<GitOp> {
    let Some((subcommand, args)) = command.split_first() else { return Vec::new() };
    let mut ops = shown(&subcommand.text, args);
    ops.extend(output(&subcommand.text, args).map(|file| GitOp::Plain(writers::overwrite(file, Data::Unknown))));
    ops.extend(plan_of(subcommand, args));
    // An alias, and a command that git runs, get their arguments as they are.
    let passes_on = matches!(ops[..], [GitOp::Alias]) || listed(&["bisect", "submodule"], &subcommand.text);
    if asks_for_help(if passes_on { &args[..args.len().min(1)] } else { args }) { Vec::new() } else { ops }
}

/// git then only prints how the subcommand is used, unless the word is the value of another option.
fn asks_for_help(args: &[Arg]) -> bool {
    let is_flag = |word: &str| match word.strip_prefix("--") {
        Some(long) => long.contains('=') || listed(&["hard", "force", "delete", "all"], long),
        None => !word.starts_with('-') || word.ends_with(['f', 'd', 'D', 'X', 'r', 'q']),
    };
    let before_help = args.iter().position(|arg| listed(&["-h", "--help"], &arg.text)).map(|at| &args[..at]);
    before_help.is_some_and(|before| {
        before.iter().all(|arg| arg.text != "--") && before.last().is_none_or(|last| is_flag(&last.text))
    })
}

/// The files that a subcommand is given by name, and shows.
fn shown(subcommand: &str, args: &[Arg]) -> Vec<GitOp> {
    const NO_CONTENT: &str = "stat numstat shortstat name-only name-status quiet s no-patch e t l c no-index";
    if !listed(&["show", "cat-file", "log", "diff", "blame", "grep"], subcommand) {
        return Vec::new();
    }
    let options = Options::parse("p,u,patch", args);
    if options.has(NO_CONTENT) || (subcommand == "log" && !options.has("p")) {
        return Vec::new();
    }
    let operands = options.from(usize::from(subcommand == "grep")).iter().cloned();
    let (objects, paths): (Vec<Arg>, Vec<Arg>) = operands.partition(|operand| operand.text.contains(':'));
    let version = if listed(&["show", "log"], subcommand) { Version::History } else { Version::Changed };
    let shown = [(Version::Named, objects), (version, paths)].into_iter().filter(|(_, paths)| !paths.is_empty());
    shown.map(|(version, paths)| GitOp::Show(version, paths)).collect()
}

/// The file that a subcommand writes in the place of its output.
fn output(subcommand: &str, args: &[Arg]) -> Option<Arg> {
    match subcommand {
        "archive" => Options::parse("o,output=", args).value("o"),
        "diff" | "log" | "show" | "format-patch" if args.iter().any(|arg| arg.text.starts_with("--output")) => {
            Options::parse("output= output-directory=", args).value("output")
        }
        "bundle" => {
            Some(Options::parse("", args)).filter(|options| options.word(0) == "create")?.operands.get(1).cloned()
        }
        _ => None,
    }
}

/// Setting the folder of hooks to one that can't hold any, or unsetting it, switches them off.
fn config(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,file= type= unset,unset-all", args);
    let words = options.from(usize::from(listed(&["set", "unset"], options.word(0))));
    match words {
        [key, ..] if !key.text.eq_ignore_ascii_case("core.hooksPath") => Vec::new(),
        [_] if options.has("unset") || options.word(0) == "unset" => vec![GitOp::MoveHooks(None)],
        [_, folder] => vec![GitOp::MoveHooks(Some(folder.clone()))],
        _ => Vec::new(),
    }
}

fn plan_of(subcommand: &Arg, args: &[Arg]) -> Vec<GitOp> {
    match subcommand.text.as_str() {
        "reset" => reset(args),
        name @ ("checkout" | "switch") => switch(name, args),
        "restore" => restore(args),
        "clean" => clean(args),
        "stash" => stash(args),
        "branch" => branch(args),
        "rm" => remove(args),
        "mv" => vec![GitOp::Plain(Op::Run(Run::of(&[&[subcommand.clone(), Arg::new("-n")], args].concat())))],
        "worktree" => worktree(args),
        "push" => push(args),
        "fetch" => fetch(args),
        "pull" => fetch(args).into_iter().chain(combine("pull", args)).collect(),
        "config" => config(args),
        "update-index" if Options::parse("", args).has("no-skip-worktree no-assume-unchanged") => {
            vec![GitOp::Discard(Discard::Overlooked)]
        }
        "sparse-checkout" if args.first().is_some_and(|verb| verb.text != "list") => {
            vec![GitOp::Discard(Discard::Unsure)]
        }
        "add" => add(args),
        "commit" => commit(args),
        "checkout-index" => checkout_index(args),
        "read-tree" => read_tree(args),
        "grep"
            if let options = Options::parse("l,name-only,files-with-matches", args)
                && options.has("l") =>
        {
            vec![GitOp::PrintSomeFiles(if options.has("no-index untracked") {
                Selection::Some
            } else {
                Selection::Tracked
            })]
        }
        "init" => vec![GitOp::Init(Options::parse("b,initial-branch= template=", args).operands.into_iter().next())],
        "clone" => clone(args),
        name @ ("apply" | "am" | "rebase" | "cherry-pick" | "revert") => combine(name, args),
        "merge" => combine("merge", args).into_iter().chain(keep("merge", args)).collect(),
        "tag" => keep("tag", args),
        name @ ("reflog" | "gc" | "prune" | "update-ref" | "filter-branch" | "filter-repo") => history(name, args),
        name @ ("rev-parse" | "ls-files" | "diff") => query(name, args),
        "submodule" => submodule(args),
        "bisect" if args.first().is_some_and(|verb| verb.text == "run") => {
            vec![GitOp::Plain(Op::Run(Run::of(&args[1..])))]
        }
        "bisect" => Vec::new(),
        name if listed(HARMLESS, name) => Vec::new(),
        _ => vec![GitOp::Alias],
    }
}

/// Whether the subcommand makes and removes no file in the work tree.
pub fn leaves_work_tree(subcommand: &str) -> bool {
    listed(&["status", "log", "diff", "show", "rev-parse", "branch", "add", "commit"], subcommand)
}

/// Whether the command changes no file in the work tree, and runs nothing that might.
pub fn only_looks(command: &[Arg]) -> bool {
    #[rustfmt::skip]
    const LOOKING: &[&str] = &[
        "status", "log", "diff", "show", "rev-parse", "blame", "grep", "describe", "shortlog", "rev-list", "ls-files",
        "ls-tree", "cat-file", "for-each-ref", "show-ref", "merge-base", "check-ignore", "remote", "fetch", "branch",
    ];
    let acts = |op: &GitOp| matches!(op, GitOp::Discard(_) | GitOp::Plain(Op::Write(..)));
    command.first().is_none_or(|name| listed(LOOKING, &name.text)) && !plan(command).iter().any(acts)
}

fn hazard(hazard: Hazard, what: impl Into<String>) -> Vec<GitOp> {
    vec![GitOp::Plain(Op::Hazard(hazard, what.into()))]
}

fn first(options: &Options) -> Option<String> {
    options.operands.first().map(|arg| arg.text.clone())
}

fn clone(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("b,branch= depth= o,origin= c,config= filter= reference= j,jobs= template=", args);
    let named = options
        .operands
        .first()
        .map(|url| url.with(basename(&url.text).rsplit(':').next().unwrap_or("").trim_end_matches(".git")));
    options.operands.get(1).cloned().or(named).map(|path| GitOp::Plain(Op::Populate(path))).into_iter().collect()
}

fn query(name: &str, args: &[Arg]) -> Vec<GitOp> {
    #[rustfmt::skip]
    const SAFE: &[&str] = &[
        "-z", "-c", "-o", "-m", "-d", "-i", "--cached", "--staged", "--others", "--modified", "--deleted", "--ignored",
        "--directory", "--exclude-standard", "--name-only", "--relative", "--",
    ];
    let words = texts(args);
    let has = |word: &str| words.iter().any(|given| given == word);
    let is_safe = |word: &String| !word.starts_with('-') || listed(SAFE, word) || word.starts_with("--diff-filter=");
    match name {
        "rev-parse" if words == ["--show-toplevel"] => vec![GitOp::PrintTopLevel],
        "diff" if has("--no-index") => {
            touch_all(&Action::Read, &Options::parse("", args).operands).into_iter().map(GitOp::Plain).collect()
        }
        _ if (name == "ls-files" || (name == "diff" && has("--name-only"))) && words.iter().all(is_safe) => {
            vec![GitOp::PrintFiles([&[name.to_owned()], &words[..]].concat())]
        }
        _ => Vec::new(),
    }
}
