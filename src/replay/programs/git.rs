//! git: which subcommands may discard work, and what later commands of the line see of each.

use super::options::Options;
use super::*;
use crate::effect::git::{Discard, Event, Force, Gathered};
use crate::effect::{Action, Hazard, Reach};
use crate::system::path::basename;
use crate::value::Selection;

pub const PROGRAMS: Family = &[(&["git"], |call| vec![Op::Git(Git::parse(call.args))])];

/// Built-in subcommands that need no model. An alias can't hide one, so git needn't be asked.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "status", "log", "show", "remote", "config", "blame", "grep", "describe", "shortlog", "rev-list",
    "cat-file", "ls-tree", "ls-remote", "for-each-ref", "show-ref", "symbolic-ref", "merge-base", "diff-tree",
    "diff-index", "help", "version", "notes", "archive", "bundle", "format-patch", "fsck", "count-objects",
    "check-ignore", "hash-object", "write-tree", "commit-tree", "read-tree", "update-index", "name-rev", "range-diff",
    "cherry", "cherry-pick", "revert", "lfs", "sparse-checkout", "maintenance", "repack", "verify-commit",
    "verify-pack", "show-index", "index-pack", "credential", "var", "apply", "am",
];

/// The options with which `branch` and `tag` list refs, and make none.
const LISTING: &str = "l contains no-contains merged no-merged points-at";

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
    fn parse(args: &[Arg]) -> Self {
        let options = Options::leading("C= c= git-dir= work-tree= namespace= config-env=", args);
        let aliases = options.values("c").filter_map(|setting| setting.text.strip_prefix("alias.")?.split_once('='));
        Self {
            directories: options.values("C").cloned().collect(),
            git_dir: options.text("git-dir"),
            work_tree: options.text("work-tree"),
            aliases: aliases.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            command: options.operands.clone(),
        }
    }
}

pub fn plan(command: &[Arg]) -> Vec<GitOp> {
    let Some((subcommand, args)) = command.split_first() else { return Vec::new() };
    let mut ops = shown(&subcommand.text, args);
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
        "fetch" | "pull" => vec![GitOp::Event(Event::Fetched)],
        "add" => add(args),
        "commit" => commit(args),
        "checkout-index" => checkout_index(args),
        "read-tree" if Options::parse("", args).has("reset") && Options::parse("", args).has("u") => {
            vec![GitOp::Discard(Discard::Changes(None))]
        }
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
        "apply" | "am" if !Options::parse("", args).has("check stat") => vec![GitOp::Event(Event::AddedWork)],
        name @ ("merge" | "tag") => keep(name, args),
        name @ ("reflog" | "gc" | "prune" | "update-ref" | "filter-branch" | "filter-repo") => history(name, args),
        name @ ("rev-parse" | "ls-files" | "diff") => query(name, args),
        "rebase" => {
            Options::parse("x,exec=", args).values("x").map(|line| GitOp::Plain(Op::shell_line(line.clone()))).collect()
        }
        "bisect" | "submodule" => repeated(args),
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

fn reset(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("hard soft mixed keep merge", args);
    let target = first(&options).filter(|target| options.dashes != Some(0) && !listed(&["HEAD", "@"], target));
    if !options.has("hard") {
        // Undoing commits turns them into uncommitted work. A lone word may be a commit or a path.
        let may_move = options.operands.len() == 1 && target.is_some_and(|target| !target.contains('.'));
        return vec![GitOp::Event(if may_move { Event::AddedWork } else { Event::Unstage })];
    }
    let mut ops = vec![GitOp::Discard(Discard::Changes(target.clone()))];
    ops.extend(target.map(|target| GitOp::Discard(Discard::Branch { name: None, to: Some(target) })));
    ops.push(GitOp::Event(Event::ResetHard));
    ops
}

fn switch(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let spec = "f,force,discard-changes b,c,create= B,C,force-create= orphan= p,patch ours theirs conflict=";
    let options = Options::parse(spec, args);
    let words = texts(&options.operands);
    let created = options.text("b B orphan");
    if name == "checkout" && created.is_none() {
        match options.dashes {
            _ if options.has("p") => return Vec::new(),
            Some(before) if words.len() > before => {
                let source = first(&options).filter(|_| before > 0);
                return vec![GitOp::Discard(Discard::Paths { source, paths: words[before..].to_vec() })];
            }
            None if words.len() > 1 => return vec![GitOp::Discard(Discard::CommitOrPaths(words))],
            _ => {}
        }
    }
    let mut ops = Vec::new();
    if options.has("f") {
        ops.push(GitOp::Discard(Discard::Changes(first(&options))));
    } else if name == "checkout" && created.is_none() && !words.is_empty() {
        ops.push(GitOp::Discard(Discard::CommitOrPaths(words)));
    }
    let start = first(&options).unwrap_or_else(|| "HEAD".to_owned());
    if let Some(branch) = options.text("B") {
        ops.push(GitOp::Discard(Discard::Branch { name: Some(branch), to: Some(start.clone()) }));
    }
    if options.has("orphan") {
        ops.push(GitOp::Event(Event::AddedWork));
    } else if created.is_some() {
        ops.push(GitOp::Event(Event::Keep { name: created.clone(), commit: start }));
    }
    ops.extend(created.or(first(&options)).map(|branch| GitOp::Event(Event::Switch(branch))));
    ops
}

fn checkout_index(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force a,all prefix= stage= temp stdin", args);
    match options.value("prefix").filter(|prefix| !listed(&["", "./"], &prefix.text)) {
        _ if !options.has("f") || options.has("temp") => Vec::new(),
        Some(prefix) => vec![GitOp::Export(prefix)],
        None => vec![GitOp::Discard(Discard::Paths { source: None, paths: texts(&options.operands) })],
    }
}

fn restore(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("s,source= S,staged W,worktree p,patch", args);
    if options.has("p") || (options.has("S") && !options.has("W")) {
        return vec![GitOp::Event(Event::Unstage)];
    }
    // Without --staged the index keeps what was staged, whatever the source.
    let source = options.has("S").then(|| options.text("s").unwrap_or_else(|| "HEAD".to_owned()));
    vec![GitOp::Discard(Discard::Paths { source, paths: texts(&options.operands) })]
}

fn clean(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("n,dry-run i,interactive f,force e,exclude=", args);
    if options.has("n i") {
        return Vec::new();
    }
    let flags = options.keys().filter(|key| listed(&["d", "x", "X", "f"], key)).map(|key| format!("-{key}"));
    let excluded = options.values("e").map(|pattern| format!("--exclude={}", pattern.text));
    vec![GitOp::Discard(Discard::Untracked {
        options: flags.chain(excluded).collect(),
        paths: texts(&options.operands),
    })]
}

fn stash(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("m,message= u,include-untracked a,all k,keep-index p,patch S,staged", args);
    let scope = match () {
        () if options.has("a") => Gathered::Ignored,
        () if options.has("u") => Gathered::Untracked,
        () => Gathered::Tracked,
    };
    let events = match options.word(0) {
        "drop" => {
            let name = options.operands.get(1).map(|arg| arg.text.clone());
            return vec![GitOp::Discard(Discard::Stash(name)), GitOp::Event(Event::DroppedStash)];
        }
        "clear" => return vec![GitOp::Discard(Discard::AllStashes)],
        "apply" if options.operands.len() == 1 => vec![Event::AddedWork, Event::AppliedStash],
        "apply" => vec![Event::AddedWork],
        "pop" | "branch" => vec![Event::AddedWork, Event::DroppedStash],
        "" | "push" | "save" if !options.has("k p S") && (options.operands.len() <= 1 || options.word(0) == "save") => {
            vec![Event::Stash(scope)]
        }
        _ => Vec::new(),
    };
    events.into_iter().map(GitOp::Event).collect()
}

fn branch(args: &[Arg]) -> Vec<GitOp> {
    let spec = "d,delete f,force r,remotes m,move c,copy l,list u,set-upstream-to=";
    let options = Options::parse(spec, args);
    let words = texts(&options.operands);
    let moved = |name: &String, to: Option<&str>| {
        GitOp::Discard(Discard::Branch { name: Some(name.clone()), to: to.map(str::to_owned) })
    };
    let is_plain = |word: &String| !word.starts_with('-') || listed(&["--merged", "--format=%(refname:short)"], word);
    match words.as_slice() {
        _ if options.has("merged") && texts(args).iter().all(is_plain) => {
            vec![GitOp::PrintFiles([&["branch".to_owned()], &texts(args)[..]].concat())]
        }
        _ if options.has("r") => Vec::new(),
        names if options.has("D") || (options.has("d") && options.has("f")) => {
            let deleted =
                |name: &String| crate::value::text::is_known(name).then(|| Event::DeletedBranch(name.clone()));
            names.iter().flat_map(|name| [Some(moved(name, None)), deleted(name).map(GitOp::Event)]).flatten().collect()
        }
        [from @ .., name] if options.has("M C") => vec![moved(name, Some(from.first().map_or("HEAD", String::as_str)))],
        _ if options.has("d m c u unset-upstream edit-description") || options.has(LISTING) => Vec::new(),
        [name, start @ ..] => {
            let start = start.first().map_or("HEAD", String::as_str);
            let keep = GitOp::Event(Event::Keep { name: Some(name.clone()), commit: start.to_owned() });
            options.has("f").then(|| moved(name, Some(start))).into_iter().chain([keep]).collect()
        }
        [] => Vec::new(),
    }
}

fn remove(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force n,dry-run cached", args);
    if options.has("n cached") {
        return Vec::new();
    }
    let paths = Discard::Paths { source: Some("HEAD".to_owned()), paths: texts(&options.operands) };
    // git keeps what it removes, but a file that is named may be a protected one.
    let named = options
        .operands
        .iter()
        .filter(|path| crate::value::text::is_known(&path.text))
        .map(|path| GitOp::Plain(Op::Edit(path.clone())));
    options.has("f").then_some(GitOp::Discard(paths)).into_iter().chain(named).collect()
}

/// The command of `bisect run` or `submodule foreach`.
fn repeated(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::leading("", args);
    let command = Options::leading("", options.from(1)).operands;
    match options.word(0) {
        "run" => vec![GitOp::Plain(Op::Run(Run::of(&command)))],
        "foreach" => vec![GitOp::InSubmodules(Arg::new(texts(&command).join(" ")))],
        _ => Vec::new(),
    }
}

fn worktree(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force b= B= reason=", args);
    match (options.word(0), options.operands.get(1)) {
        ("remove", Some(path)) => {
            let force = if options.has("f") { Force::Forced } else { Force::Careful };
            vec![GitOp::Discard(Discard::Worktree(path.text.clone(), force))]
        }
        ("add", Some(path)) => vec![GitOp::Plain(Op::Populate(path.clone()))],
        _ => Vec::new(),
    }
}

fn push(args: &[Arg]) -> Vec<GitOp> {
    let spec = "f,force force-with-lease? force-if-includes d,delete mirror prune n,dry-run o,push-option= repo=";
    let options = Options::parse(spec, args);
    let refspec = |test: fn(&str) -> bool| options.from(1).iter().any(|refspec| test(&refspec.text));
    match () {
        () if options.has("n") => Vec::new(),
        () if options.has("mirror") => {
            hazard(Hazard::ForcePush, "replace every ref of the remote, and publish the checkpoints")
        }
        () if options.has("f") || refspec(|text| text.starts_with('+')) => {
            hazard(Hazard::ForcePush, "replace the remote's history, with whatever others have pushed")
        }
        () if options.has("prune") => hazard(Hazard::DeleteRemoteRef, "delete the remote's branches that aren't here"),
        () => {
            let names = options.from(1).iter().filter_map(|refspec| match options.has("d") {
                true => Some(refspec.text.as_str()),
                false => refspec.text.strip_prefix(':').filter(|name| !name.is_empty()),
            });
            let deleted = |name: &str| Discard::RemoteRef { remote: options.word(0).to_owned(), name: name.to_owned() };
            names.map(deleted).map(GitOp::Discard).collect()
        }
    }
}

fn add(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("A,all u,update p,patch n,dry-run N,intent-to-add f,force", args);
    let scope = if options.has("u") { Gathered::Tracked } else { Gathered::Untracked };
    if options.has("p n N") || (!options.has("A u") && options.operands.is_empty()) {
        return Vec::new();
    }
    let mut ops = vec![GitOp::Event(Event::Stage(scope, texts(&options.operands)))];
    let reach = Reach { hidden: true, ignored: options.has("f") };
    let here = [Arg::new(".")];
    let paths = if options.operands.is_empty() { &here } else { options.from(0) };
    // A pathspec that leaves something out isn't followed.
    if !options.has("u") && !paths.iter().any(|path| path.text.starts_with(':')) {
        ops.extend(touch_all(&Action::Stage(reach), paths).into_iter().map(GitOp::Plain));
    }
    ops
}

fn commit(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("a,all m,message= F,file= C= c= author= date= fixup= trailer= dry-run", args);
    if options.has("dry-run") || !options.operands.is_empty() {
        return Vec::new();
    }
    let stage = options.has("a").then_some(Event::Stage(Gathered::Tracked, Vec::new()));
    stage.into_iter().chain([Event::Commit]).map(GitOp::Event).collect()
}

fn clone(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("b,branch= depth= o,origin= c,config= filter= reference= j,jobs= template=", args);
    let named = options
        .operands
        .first()
        .map(|url| url.with(basename(&url.text).rsplit(':').next().unwrap_or("").trim_end_matches(".git")));
    options.operands.get(1).cloned().or(named).map(|path| GitOp::Plain(Op::Populate(path))).into_iter().collect()
}

fn keep(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let strategy = if name == "merge" { "s,strategy=" } else { "s,sign" };
    let options =
        Options::parse(&format!("{strategy} m,message= F,file= X= d,delete l,list v,verify squash no-commit"), args);
    let commit = match (name, first(&options)) {
        ("merge", Some(branch)) if options.has("squash") && !options.has("s X") => {
            return vec![GitOp::Event(Event::AddedWork), GitOp::Event(Event::Squashed(branch))];
        }
        _ if options.has("squash no-commit") => return vec![GitOp::Event(Event::AddedWork)],
        ("tag", Some(_)) if options.has("d") => return vec![GitOp::Discard(Discard::Tags(texts(&options.operands)))],
        ("tag", Some(_)) if !options.has("n v") && !options.has(LISTING) => {
            options.operands.get(1).map_or("HEAD".to_owned(), |arg| arg.text.clone())
        }
        ("merge", Some(merged)) => {
            let events = [Event::Merged(merged.clone()), Event::Keep { name: None, commit: merged }];
            return events.map(GitOp::Event).into();
        }
        _ => return Vec::new(),
    };
    vec![GitOp::Event(Event::Keep { name: None, commit })]
}

fn history(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("n,dry-run d prune? expire= m= analyze", args);
    match name {
        _ if options.has("n analyze version") => Vec::new(),
        // Without a date it does what a plain `git gc` does.
        "reflog" if options.word(0) == "expire" && options.keys().all(|key| listed(&["all", "verbose"], key)) => {
            Vec::new()
        }
        "filter-branch" | "filter-repo" => hazard(Hazard::RewriteHistory, "rewrite the repository's history"),
        "reflog" if listed(&["expire", "delete", "drop"], options.word(0)) => {
            hazard(Hazard::ExpireHistory, "drop the reflog, which is the way back to lost commits")
        }
        "gc" if options.text("prune").is_none_or(|date| keeps_recent(&date)) => Vec::new(),
        "prune" if options.text("expire").is_some_and(|date| keeps_recent(&date)) => Vec::new(),
        "gc" | "prune" => hazard(Hazard::ExpireHistory, "delete unreachable commits for good"),
        "update-ref" if options.word(0).starts_with("refs/checkpoints") => {
            hazard(Hazard::DeleteCheckpoints, "delete a checkpoint")
        }
        "update-ref" if options.has("d") && !crate::value::text::is_known(options.word(0)) => {
            hazard(Hazard::DeleteCheckpoints, "delete refs that may be checkpoints")
        }
        "update-ref" if let Some(branch) = options.word(0).strip_prefix("refs/heads/") => {
            let to = options.operands.get(1).filter(|_| !options.has("d")).map(|arg| arg.text.clone());
            vec![GitOp::Discard(Discard::Branch { name: Some(branch.to_owned()), to })]
        }
        _ => Vec::new(),
    }
}

/// Whether pruning up to this date keeps at least the two weeks that a plain `git gc` does.
fn keeps_recent(date: &str) -> bool {
    const DAYS: [(&str, u32); 4] = [("day", 1), ("week", 7), ("month", 30), ("year", 365)];
    let mut words = date.split(['.', ' ']);
    let count = words.next().and_then(|count| count.parse::<u32>().ok());
    let unit = words.next().and_then(|unit| DAYS.iter().find(|(name, _)| unit.trim_end_matches('s') == *name));
    date == "never" || count.zip(unit).is_some_and(|(count, (_, days))| count.saturating_mul(*days) >= 14)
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
        "diff" if let Some(file) = Options::parse("output=", args).value("output") => {
            vec![GitOp::Plain(Op::Write(Action::Overwrite, file, Data::Unknown))]
        }
        "diff" if has("--no-index") => {
            touch_all(&Action::Read, &Options::parse("", args).operands).into_iter().map(GitOp::Plain).collect()
        }
        _ if (name == "ls-files" || (name == "diff" && has("--name-only"))) && words.iter().all(is_safe) => {
            vec![GitOp::PrintFiles([&[name.to_owned()], &words[..]].concat())]
        }
        _ => Vec::new(),
    }
}
