//! Programs that remove, move, copy and make files.

use super::options::Options;
use super::*;
use crate::effect::Action;
use crate::system::path::dirname;

pub const PROGRAMS: Family = &[
    (&["rm"], rm),
    (&["rmdir"], rmdir),
    (&["unlink"], |call| touch_all(&Action::Remove, &Options::parse("", call.args).operands)),
    (&["rimraf", "del-cli", "trash", "trash-put", "trash-cli", "rmtrash", "srm"], remove_trees),
    (&["mv"], mv),
    (&["cp"], cp),
    (&["install"], install),
    (&["ln"], ln),
    (&["mkdir"], mkdir),
    (&["touch"], touch),
    (&["mktemp"], mktemp),
    (&["chmod", "chown", "chgrp"], change_access),
];

pub(super) const RM: &str = "r,R,recursive d,dir f,force help version .";
pub(super) const MV: &str = "t,target-directory= T,no-target-directory S,suffix= b backup? f,force i,interactive \
                             n,no-clobber .";
pub(super) const CP: &str = "t,target-directory= T,no-target-directory S,suffix= b backup? f,force i,interactive \
                             n,no-clobber r,R,recursive a,archive s,symbolic-link parents no-preserve= sparse= .";
const BSD_CP: &str = "r,R .";
pub(super) const LN: &str = "t,target-directory= T,no-target-directory S,suffix= b backup? f,force i,interactive \
                             s,symbolic h,n,no-dereference r,relative .";
pub(super) const INSTALL: &str = "t,target-directory= T,no-target-directory S,suffix= b backup? d,directory m,mode= \
                                  o,owner= g,group= s,strip strip-program= .";
const BSD_INSTALL: &str = "b d m= o= g= B= f= l= h= M= N= D= .";

fn rm(call: &Call<'_>) -> Vec<Op> {
    let options = Options::of_utility(RM, call);
    if options.only_informs() {
        return vec![Op::Unknown];
    }
    let mut ops = touch_all(if options.has("r") { &Action::RemoveTree } else { &Action::Remove }, &options.operands);
    if options.has("d") && !options.has("r") {
        ops.extend(touch_all(&Action::RemoveEmptyDirectory, &options.operands));
    }
    // Without -f a missing operand is a failure, and operands may be missing by the time it runs.
    if options.has("f") { ops } else { then(ops, Op::MayFail) }
}

fn rmdir(call: &Call<'_>) -> Vec<Op> {
    let options = Options::of_utility("help version .", call);
    let operands = if options.only_informs() { &[] } else { options.from(0) };
    then(touch_all(&Action::RemoveEmptyDirectory, operands), Op::MayFail)
}

fn remove_trees(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("g,glob help version dry-run .", call.args);
    if options.only_informs() || options.has("dry-run") {
        return vec![Op::Unknown];
    }
    // These expand globs themselves, so a quoted one still matches.
    let remove = |path: &Arg| match path.text.contains(['*', '?', '{']) {
        true => {
            let is_live = |c: char| !c.is_ascii() || c.is_alphanumeric() || "*?{},./-".contains(c);
            let glob: String =
                path.text.chars().flat_map(|c| (!is_live(c)).then_some('\\').into_iter().chain([c])).collect();
            Op::Start(Start::Shell(Shell {
                options: [ShellOption::GlobStar].into_iter().collect(),
                ..Shell::running(path.with(format!("rm -rf -- {glob}")))
            }))
        }
        false => Op::Touch(Action::RemoveTree, path.clone()),
    };
    then(options.operands.iter().map(remove).collect(), Op::Unknown)
}

fn mv(call: &Call<'_>) -> Vec<Op> {
    transfer(TransferKind::Move, &Options::of_utility(MV, call))
}

fn cp(call: &Call<'_>) -> Vec<Op> {
    let options = Options::of_utility(if call.userland == Userland::Bsd { BSD_CP } else { CP }, call);
    let kind = match () {
        () if options.has("s") => TransferKind::Symlink,
        () if options.has("r a") => TransferKind::CopyTrees,
        () => TransferKind::CopyFiles,
    };
    let mut ops = transfer(kind, &options);
    match ops.first_mut() {
        Some(Op::Transfer(copy)) if options.has("parents") => copy.into = Placement::WithParents,
        Some(Op::Transfer(copy)) if call.userland == Userland::Bsd => copy.into = Placement::IfDirectoryAndNoSlash,
        _ => {}
    }
    ops
}

fn install(call: &Call<'_>) -> Vec<Op> {
    let options = Options::of_utility(if call.userland == Userland::Bsd { BSD_INSTALL } else { INSTALL }, call);
    let make = |path: Arg| Op::MakeDirectory { path, parents: true };
    if options.has("d") {
        return options.operands.into_iter().map(make).collect();
    }
    let destination = options.operands.last().filter(|_| options.has("D"));
    let parent = destination.map(|path| options.value("t").unwrap_or_else(|| path.with(dirname(&path.text))));
    let is_executable = options.text("m").is_none_or(|mode| is_executable(&mode));
    let made_executable = options.operands.iter().filter(|_| is_executable).cloned().map(Op::MakeExecutable);
    parent.map(make).into_iter().chain(transfer(TransferKind::CopyFiles, &options)).chain(made_executable).collect()
}

fn ln(call: &Call<'_>) -> Vec<Op> {
    let mut options = Options::of_utility(LN, call);
    if options.operands.len() == 1 && !options.has("t") {
        options.operands.push(Arg::new("."));
    }
    let kind = if options.has("s") { TransferKind::Symlink } else { TransferKind::HardLink };
    let mut ops = transfer(kind, &options);
    if let Some(Op::Transfer(link)) = ops.first_mut() {
        if options.has("h") && link.into == Placement::IfDirectory {
            link.into = Placement::IfRealDirectory;
        }
        if !options.has("f i") && link.existing == Existing::Replaced {
            link.existing = Existing::Kept;
        }
        if options.has("r") {
            link.kind = TransferKind::RelativeSymlink;
        }
    }
    ops
}

fn transfer(kind: TransferKind, options: &Options) -> Vec<Op> {
    let mut sources = options.operands.clone();
    let destination = options.value("t").or_else(|| sources.pop());
    let Some(destination) = destination.filter(|_| !sources.is_empty() && !options.only_informs()) else {
        return vec![Op::Unknown];
    };
    let into = match () {
        () if options.has("T") => Placement::Never,
        () if options.has("t") || sources.len() > 1 => Placement::Always,
        () => Placement::IfDirectory,
    };
    let existing = match () {
        () if options.last_of("n f i") == Some("n") => Existing::Kept,
        () if options.has("b backup") && !listed(&["none", "off"], &options.text("backup").unwrap_or_default()) => {
            Existing::BackedUp
        }
        () => Existing::Replaced,
    };
    vec![Op::Transfer(Transfer { kind, sources, destination, into, existing, spared: Vec::new() })]
}

fn mkdir(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("p,parents m,mode= .", call.args);
    let parents = options.has("p");
    options.operands.into_iter().map(|path| Op::MakeDirectory { path, parents }).collect()
}

fn touch(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("d,date= r,reference= t= time= c,no-create .", call.args);
    let paths = if options.has("c") { Vec::new() } else { options.operands };
    paths.into_iter().map(|path| Op::Write(Action::Append, path, Data::Nothing)).collect()
}

fn mktemp(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("d,directory u,dry-run q,quiet t p= tmpdir? suffix= .", call.args);
    if options.keys().any(|key| !listed(&["d", "u", "q", "t", "p", "tmpdir", "suffix"], key)) {
        return vec![Op::Unknown];
    }
    let given = options.operands.first().map(|template| template.text.clone());
    let in_temp = given.is_none() || options.has("t tmpdir");
    let template = given.unwrap_or_else(|| "tmp.".to_owned());
    // BSD's `-t prefix` adds the random part itself.
    let random = if template.contains("XXX") { "" } else { "XXXXXX" };
    vec![Op::MakeTemporary(Temporary {
        is_directory: options.has("d"),
        template: [&template, random, &options.text("suffix").unwrap_or_default()].concat(),
        parent: options.text("p tmpdir").or_else(|| (!in_temp).then(String::new)),
        creates: !options.has("u"),
    })]
}

fn change_access(call: &Call<'_>) -> Vec<Op> {
    let options = Options::of_utility("R,recursive reference= from= .", call);
    // A mode such as `-w` has been taken for an option.
    let mode_is_operand = !options.has("reference w x r");
    let (mode, paths) = if mode_is_operand { (options.word(0), options.from(1)) } else { ("", options.from(0)) };
    let mut ops = touch_all(if options.has("R") { &Action::ChangeAccessBelow } else { &Action::ChangeAccess }, paths);
    if call.name == "chmod" && is_executable(mode) {
        ops.extend(paths.iter().cloned().map(Op::MakeExecutable));
    }
    then(ops, Op::MayFail)
}

fn is_executable(mode: &str) -> bool {
    u32::from_str_radix(mode, 8)
        .map_or_else(|_| mode.contains('x') && mode.contains(['+', '=']), |bits| bits & 0o111 != 0)
}
