//! The subcommands that change the work tree or the index.

use super::*;
use crate::effect::Reach;
use crate::effect::git::{Arrival, Force, Gathered, Submodules};

/// With one of these keys, it is the input or a file that says what is changed.
const UNSEEN: &str = "p pathspec-from-file";
const RECURSING: &str = "recurse-submodules? no-recurse-submodules pathspec-from-file= p,patch";

fn discards(discards: impl IntoIterator<Item = Discard>) -> Vec<GitOp> {
    discards.into_iter().map(GitOp::Discard).collect()
}

fn in_the_way(arrival: Arrival, paths: &[String], force: Force) -> Discard {
    Discard::InTheWay { arrival, paths: paths.to_vec(), force }
}

/// What goes besides tracked changes when `paths` are forced to be as `commit` has them.
fn besides(options: &Options, commit: Option<String>, paths: &[String]) -> Vec<Discard> {
    let submodules = match options.last_of("recurse-submodules no-recurse-submodules") {
        Some("recurse-submodules") => Some(Submodules::Reset),
        Some(_) => None,
        None => Some(Submodules::ResetIfConfigured),
    };
    let untracked = commit.map(|commit| in_the_way(Arrival::Whole(commit), paths, Force::Forced));
    untracked.into_iter().chain(submodules.map(|how| Discard::InSubmodules(how, paths.to_vec()))).collect()
}

fn or_head(commit: Option<String>) -> String {
    commit.unwrap_or_else(|| "HEAD".to_owned())
}

pub(super) fn reset(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse(&format!("hard soft mixed keep merge {RECURSING}"), args);
    let target = first(&options).filter(|target| options.dashes != Some(0) && !listed(&["HEAD", "@"], target));
    let moved = target.clone().map(|target| Discard::Branch { name: None, to: Some(target) });
    match options.last_of("hard soft mixed keep merge") {
        Some("hard") => {
            let all =
                [Discard::Changes(target.clone())].into_iter().chain(besides(&options, Some(or_head(target)), &[]));
            and(discards(all.chain(moved)), Event::ResetHard)
        }
        Some(mode @ ("keep" | "merge")) => {
            let arriving = in_the_way(Arrival::Whole(or_head(target)), &[], Force::Careful);
            discards((mode == "merge").then_some(Discard::Unsure).into_iter().chain([arriving]).chain(moved))
        }
        // Undoing commits turns them into uncommitted work. A lone word may be a commit or a path.
        _ if options.operands.len() == 1 && target.is_some_and(|target| !target.contains('.')) => {
            vec![GitOp::Event(Event::AddedWork)]
        }
        _ => vec![GitOp::Event(Event::Unstage)],
    }
}

fn and(mut ops: Vec<GitOp>, event: Event) -> Vec<GitOp> {
    ops.push(GitOp::Event(event));
    ops
}

pub(super) fn switch(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let own = if name == "switch" { "f,force,discard-changes b,c,create= B,C,force-create=" } else { "f,force b= B=" };
    let options = Options::parse(&format!("{own} orphan= ours theirs conflict= m,merge {RECURSING}"), args);
    let (words, created) = (texts(&options.operands), options.text("b B orphan"));
    let may_name_paths = name == "checkout" && created.is_none();
    match options.dashes {
        _ if options.has(UNSEEN) => {
            return discards(
                [Discard::Unsure]
                    .into_iter()
                    .chain(first(&options).map(|source| in_the_way(Arrival::Whole(source), &[], Force::Careful))),
            );
        }
        Some(before) if may_name_paths && words.len() > before => {
            let (source, paths) = (first(&options).filter(|_| before > 0), &words[before..]);
            let besides = besides(&options, source.clone(), paths);
            return discards([Discard::Paths { source, paths: paths.to_vec() }].into_iter().chain(besides));
        }
        None if may_name_paths && words.len() > 1 => {
            let besides = besides(&options, first(&options), &words[1..]);
            return discards([Discard::CommitOrPaths(words)].into_iter().chain(besides));
        }
        _ => {}
    }
    let start = first(&options).map(|start| if start == "-" { "@{-1}".to_owned() } else { start });
    let mut all = Vec::new();
    if options.has("f") {
        all.push(Discard::Changes(start.clone()));
        all.extend(besides(&options, Some(or_head(start.clone())), &[]));
    } else if let Some(start) = start.clone() {
        all.extend(may_name_paths.then(|| Discard::CommitOrPaths(words.clone())));
        all.extend(options.has("m").then_some(Discard::Unsure));
        all.push(in_the_way(Arrival::Whole(start), &[], Force::Careful));
    }
    all.extend((start.is_some() || options.has("orphan")).then_some(Discard::DetachedHead));
    let start = or_head(start);
    all.extend(options.text("B").map(|branch| Discard::Branch { name: Some(branch), to: Some(start.clone()) }));
    let mut ops = discards(all);
    if options.has("orphan") {
        ops.push(GitOp::Event(Event::AddedWork));
    } else if created.is_some() {
        ops.push(GitOp::Event(Event::Keep { name: created.clone(), commit: start }));
    }
    ops.extend(created.or(first(&options)).map(|branch| GitOp::Event(Event::Switch(branch))));
    ops
}

pub(super) fn checkout_index(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force a,all prefix= stage= temp stdin", args);
    match options.value("prefix").filter(|prefix| !listed(&["", "./"], &prefix.text)) {
        _ if !options.has("f") || options.has("temp") => Vec::new(),
        Some(prefix) => vec![GitOp::Export(prefix)],
        None => discards([Discard::Paths { source: None, paths: texts(&options.operands) }]),
    }
}

pub(super) fn read_tree(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse(&format!("reset n,dry-run {RECURSING}"), args);
    let commit = options.operands.last().map(|commit| commit.text.clone());
    match () {
        () if !options.has("u") || options.has("n") => Vec::new(),
        () if options.has("reset") => {
            discards([Discard::Changes(None)].into_iter().chain(besides(&options, commit, &[])))
        }
        () => discards([Discard::Unsure, in_the_way(Arrival::Whole(or_head(commit)), &[], Force::Careful)]),
    }
}

pub(super) fn restore(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse(&format!("s,source= S,staged W,worktree conflict= {RECURSING}"), args);
    if options.has("S") && !options.has("W") {
        return vec![GitOp::Event(Event::Unstage)];
    } else if options.has(UNSEEN) {
        return discards(
            [Discard::Unsure]
                .into_iter()
                .chain(options.text("s").map(|source| in_the_way(Arrival::Whole(source), &[], Force::Careful))),
        );
    }
    // Without --staged the index keeps what was staged, whatever the source.
    let (source, paths) = (options.has("S").then(|| or_head(options.text("s"))), texts(&options.operands));
    let besides = besides(&options, source.clone().or(options.text("s")), &paths);
    discards([Discard::Paths { source, paths }].into_iter().chain(besides))
}

pub(super) fn clean(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("n,dry-run i,interactive f,force e,exclude=", args);
    if options.has("n") {
        return Vec::new();
    } else if options.has("i") && !options.has("x X") {
        return discards([Discard::Unsure]);
    }
    let flags = options.keys().filter(|key| listed(&["d", "x", "X", "f"], key)).map(|key| format!("-{key}"));
    let excluded = options.values("e").map(|pattern| format!("--exclude={}", pattern.text));
    discards([Discard::Untracked { options: flags.chain(excluded).collect(), paths: texts(&options.operands) }])
}

pub(super) fn stash(args: &[Arg]) -> Vec<GitOp> {
    let options =
        Options::parse("m,message= u,include-untracked a,all k,keep-index p,patch S,staged pathspec-from-file=", args);
    let scope = match () {
        () if options.has("a") => Gathered::Ignored,
        () if options.has("u") => Gathered::Untracked,
        () => Gathered::Tracked,
    };
    let name = options.operands.get(1).map(|arg| arg.text.clone());
    let events = match if options.dashes == Some(0) { "" } else { options.word(0) } {
        "drop" => return and(discards([Discard::Stash(name)]), Event::DroppedStash),
        "clear" => return discards([Discard::AllStashes]),
        "apply" if name.is_none() => vec![Event::AddedWork, Event::AppliedStash],
        "apply" => vec![Event::AddedWork],
        "pop" | "branch" => vec![Event::AddedWork, Event::DroppedStash],
        verb @ ("" | "push" | "save") => {
            let names_paths = verb != "save" && options.operands.len() > usize::from(verb == "push");
            let is_partial = names_paths || options.has("k S") || options.has(UNSEEN);
            return and(
                discards([Discard::Overlooked]),
                if is_partial { Event::StashedSome } else { Event::Stash(scope) },
            );
        }
        _ => Vec::new(),
    };
    events.into_iter().map(GitOp::Event).collect()
}

pub(super) fn remove(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force n,dry-run cached pathspec-from-file=", args);
    let paths = texts(&options.operands);
    let lost = match () {
        () if options.has("n cached") => return Vec::new(),
        () if options.has(UNSEEN) => vec![Discard::Unsure],
        () if options.has("f") => vec![
            Discard::Paths { source: Some("HEAD".to_owned()), paths: paths.clone() },
            Discard::InSubmodules(Submodules::Removed(Force::Forced), paths),
        ],
        () => vec![
            Discard::InSubmodules(Submodules::Removed(Force::Careful), paths),
            Discard::Overlooked,
            Discard::Conflicted,
        ],
    };
    // git keeps what it removes, but a file that is named may be a protected one.
    let named = options.operands.iter().filter(|path| text::is_known(&path.text));
    discards(lost).into_iter().chain(named.map(|path| GitOp::Plain(Op::Edit(path.clone())))).collect()
}

pub(super) fn add(args: &[Arg]) -> Vec<GitOp> {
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

pub(super) fn commit(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("a,all m,message= F,file= C= c= author= date= fixup= trailer= dry-run", args);
    if options.has("dry-run") || !options.operands.is_empty() {
        return Vec::new();
    }
    let stage = options.has("a").then_some(Event::Stage(Gathered::Tracked, Vec::new()));
    stage.into_iter().chain([Event::Commit]).map(GitOp::Event).collect()
}

/// What `merge`, `pull`, `rebase`, `cherry-pick`, `revert`, `am` and `apply` may cost. They refuse to touch changes, but
/// write over ignored files, and giving one up resets the work tree.
pub(super) fn combine(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let spec = "abort skip onto= x,exec= m,message,mainline= X,strategy-option= strategy= F,file= R,reverse r,rebase? check stat";
    let options = Options::parse(
        if name == "rebase" { "abort skip onto= x,exec= X,strategy-option= s,strategy=" } else { spec },
        args,
    );
    let commit = options.operands.last().map_or("@{upstream}", |commit| &commit.text);
    let arrival = match name {
        _ if options.has("check stat") && name == "apply" => return Vec::new(),
        "rebase" if options.has("abort skip") => return discards([Discard::Unsure, Discard::Rebased(None)]),
        _ if options.has("abort skip") || (name == "apply" && options.has("R")) => return discards([Discard::Unsure]),
        "apply" | "am" => return vec![GitOp::Event(Event::AddedWork)],
        "rebase" => Arrival::Whole(options.text("onto").or(first(&options)).unwrap_or_else(|| commit.to_owned())),
        "pull" if options.operands.len() == 2 => Arrival::Between(format!("HEAD...{}/{commit}", options.word(0))),
        "pull" => Arrival::Between("HEAD...@{upstream}".to_owned()),
        "merge" => Arrival::Between(format!("HEAD...{commit}")),
        _ if commit.contains("..") => Arrival::Between(commit.to_owned()),
        "revert" => Arrival::Between(format!("{commit}..{commit}^")),
        _ => Arrival::Between(format!("{commit}^..{commit}")),
    };
    let branch = options.operands.get(1).map(|branch| branch.text.clone());
    let rebased =
        (name == "rebase").then(|| if options.has("onto") { Discard::Rebased(branch) } else { Discard::DetachedHead });
    let lines = options.values("x").filter(|_| name == "rebase").map(|line| GitOp::Plain(Op::shell_line(line.clone())));
    discards([in_the_way(arrival, &[], Force::Careful)].into_iter().chain(rebased)).into_iter().chain(lines).collect()
}

pub(super) fn submodule(args: &[Arg]) -> Vec<GitOp> {
    let leading = Options::leading("", args);
    let options = Options::parse("f,force j,jobs= depth= reference=", leading.from(1));
    let (paths, force) = (texts(&options.operands), if options.has("f") { Force::Forced } else { Force::Careful });
    match leading.word(0) {
        "foreach" => {
            vec![GitOp::InSubmodules(Arg::new(texts(&Options::leading("", leading.from(1)).operands).join(" ")))]
        }
        "update" if force == Force::Forced => discards([Discard::InSubmodules(Submodules::Reset, paths)]),
        "deinit" => discards([Discard::InSubmodules(Submodules::Removed(force), paths)]),
        _ => Vec::new(),
    }
}

pub(super) fn worktree(args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("f,force b= B= reason=", args);
    match (options.word(0), options.operands.get(1)) {
        ("remove", Some(path)) => {
            let force = if options.has("f") { Force::Forced } else { Force::Careful };
            discards([Discard::Worktree(path.text.clone(), force)])
        }
        ("add", Some(path)) => {
            let start = or_head(options.operands.get(2).map(|start| start.text.clone()));
            let moved = options.text("B").map(|name| Discard::Branch { name: Some(name), to: Some(start) });
            discards(moved).into_iter().chain([GitOp::Plain(Op::Populate(path.clone()))]).collect()
        }
        _ => Vec::new(),
    }
}
