//! What library functions do to their arguments.

use super::object::{Argument, Object, by_keyword};
use crate::effect::Action;
use crate::limits::{self, Limit};
use crate::replay::programs::*;

#[derive(Clone, Copy)]
enum Does {
    Remove,
    RemoveTree,
    /// Node's `rm` and `rmdir`, which take a tree only when told to.
    RemoveTreeIfRecursive,
    RemoveEmptyDirectory,
    Move,
    Copy,
    Overwrite,
    Append,
    Read,
    Open,
    Execute,
    ChangeDirectory,
}

/// What stands in a module's place for a function that has none, for a method of a path, and for one of any other object.
pub(super) const NO_MODULE: &str = "-";
pub(super) const PATH: &str = "Path";
pub(super) const ANY_OBJECT: &str = "an object";

/// Function names, what they do, and the modules that they must come from. Without modules, the name is enough.
#[rustfmt::skip]
const FUNCTIONS: &[(&[&str], Does, &[&str])] = &[
    (&["rmtree", "rm_rf", "rm_r", "remove_tree", "removeSync", "rimraf", "rimrafSync", "send2trash", "emptyDirSync",
     "emptyDir"], Does::RemoveTree, &[]),
    (&["sync"], Does::RemoveTree, &["rimraf"]),
    (&["remove"], Does::RemoveTree, &["fs", "fs-extra", "fse", "Deno"]),
    (&["remove"], Does::Remove, &["os"]),
    (&["delete"], Does::Remove, &["File"]),
    (&["unlink", "unlinkSync", "rm_f"], Does::Remove, &[]),
    (&["rm", "rmSync"], Does::RemoveTreeIfRecursive, &[]),
    (&["rmdir", "rmdirSync", "removedirs"], Does::RemoveEmptyDirectory, &[]),
    (&["move", "mv"], Does::Move, &["shutil", "fs", "fs-extra", "FileUtils"]),
    (&["rename", "renames", "replace"], Does::Move, &["os", "fs", "File", PATH]),
    (&["renameSync", "moveSync"], Does::Move, &[]),
    (&["copy", "copy2"], Does::Copy, &["shutil"]),
    (&["copyfile", "copyFile", "copyFileSync", "cpSync"], Does::Copy, &[]),
    (&["write_text", "write_bytes", "writeFile", "writeFileSync", "truncateSync", "createWriteStream"],
     Does::Overwrite, &[]),
    (&["truncate", "write"], Does::Overwrite, &["os", "fs", "File"]),
    (&["appendFile", "appendFileSync"], Does::Append, &[]),
    (&["read_text", "read_bytes", "readFile", "readFileSync"], Does::Read, &[]),
    (&["read"], Does::Read, &["File"]),
    (&["open"], Does::Open, &[NO_MODULE, "io", "codecs", "fs", PATH, "File"]),
    (&["system", "popen", "execSync", "spawnSync", "execFileSync", "check_output", "check_call", "Popen", "getoutput"],
     Does::Execute, &[]),
    (&["run", "call"], Does::Execute, &["subprocess"]),
    (&["exec", "spawn", "execFile"], Does::Execute, &["child_process"]),
    (&["sh", "exec", "spawn", "capture2", "capture2e", "capture3", "popen3"], Does::Execute, &["Kernel", "Open3", "Process"]),
    (&["save", "savefig", "to_csv", "to_excel", "to_json", "to_parquet", "to_pickle", "write_csv", "toFile", "savez"],
     Does::Overwrite, &[]),
    (&["chdir"], Does::ChangeDirectory, &[]),
];

/// The operations of a call to `function` of `module`, which may be dotted.
pub(super) fn plan(module: &str, function: &str, arguments: &[Argument<'_>], elsewhere: char) -> Vec<Op> {
    let found = FUNCTIONS.iter().find(|(names, _, modules)| {
        listed(names, function) && (modules.is_empty() || module.split('.').any(|name| listed(modules, name)))
    });
    let Some((_, does, _)) = found else { return Vec::new() };
    let strings = |position: usize, keywords: &[&str]| -> Vec<Arg> {
        argument(arguments, position, keywords).and_then(Object::strings).into_iter().flatten().map(Arg::new).collect()
    };
    let paths = strings(0, &["path", "paths", "file", "filename", "src", "name"]);
    let recursive = arguments.iter().any(|argument| argument.mentions("recursive"));
    // A library's `save` may be told to append.
    let appends = by_keyword(arguments, &["mode"]).and_then(Object::strings).is_some_and(|modes| modes[0] == "a");
    let writes =
        |action: Action| paths.iter().map(|path| Op::Write(action.clone(), path.clone(), Data::Unknown)).collect();
    match does {
        Does::RemoveTree => touch_all(&Action::RemoveTree, &paths),
        Does::RemoveTreeIfRecursive | Does::RemoveEmptyDirectory if recursive => touch_all(&Action::RemoveTree, &paths),
        Does::Remove | Does::RemoveTreeIfRecursive => touch_all(&Action::Remove, &paths),
        Does::RemoveEmptyDirectory => touch_all(&Action::RemoveEmptyDirectory, &paths),
        Does::Move | Does::Copy => match strings(1, &["dst", "target"]).into_iter().next() {
            Some(destination) => {
                let program = Arg::new(if matches!(does, Does::Move) { "mv" } else { "cp" });
                let run = |path: &Arg| {
                    Op::Run(Run::of(&[program.clone(), Arg::new("--"), path.clone(), destination.clone()]))
                };
                paths.iter().map(run).collect()
            }
            None if matches!(does, Does::Move) => touch_all(&Action::Move(None), &paths),
            None => Vec::new(),
        },
        Does::Overwrite if !appends => writes(Action::Overwrite),
        Does::Overwrite | Does::Append => writes(Action::Append),
        Does::Read => touch_all(&Action::Read, &paths),
        Does::Open => match strings(1, &["mode"]).first().map(|mode| &mode.text) {
            Some(mode) if mode.contains(['a', 'x']) => writes(Action::Append),
            Some(mode) if mode.contains(['w', '+']) => writes(Action::Overwrite),
            _ => touch_all(&Action::Read, &paths),
        },
        Does::Execute => execute(arguments, elsewhere),
        Does::ChangeDirectory => paths.into_iter().take(1).map(Op::ChangeDirectory).collect(),
    }
}

/// The argument at `position`, or the one given under one of `keywords`.
fn argument<'a>(arguments: &'a [Argument<'_>], position: usize, keywords: &[&str]) -> Option<&'a Object> {
    match arguments.get(position) {
        Some(Argument { keyword: None, value, .. }) => Some(value),
        _ => by_keyword(arguments, keywords),
    }
}

/// `elsewhere` is the hole for a working directory that isn't known.
fn execute(arguments: &[Argument<'_>], elsewhere: char) -> Vec<Op> {
    let words = match (argument(arguments, 0, &["args", "command", "cmd"]), argument(arguments, 1, &[])) {
        (Some(Object::Text(program)), Some(Object::List(args))) => [std::slice::from_ref(program), args].concat(),
        (Some(Object::Text(_)), Some(Object::Text(_))) => {
            let words = arguments.iter().take_while(|argument| argument.keyword.is_none());
            words.map_while(|argument| argument.value.strings()).map(<[String]>::to_vec).collect()
        }
        (Some(Object::Text(lines)), _) => vec![vec!["sh".to_owned()], vec!["-c".to_owned()], lines.clone()],
        (Some(Object::List(argv)), _) => argv.clone(),
        _ => Vec::new(),
    };
    let directory = match by_keyword(arguments, &["cwd", "chdir"]) {
        Some(Object::Text(strings) | Object::Path(strings)) => strings.as_slice(),
        Some(Object::Named(name)) if name == "None" => &[],
        Some(_) => &[elsewhere.to_string()],
        // Options that are put together, as by `**dict(cwd=…)`.
        None if arguments.iter().skip(1).any(|argument| argument.mentions("cwd")) => &[elsewhere.to_string()],
        None => &[],
    };
    // Each alternative of each word is run once, which is linear where every combination wouldn't be.
    let runs = words.iter().map(Vec::len).chain([directory.len()]).max().unwrap_or(0);
    if runs * words.len() > limits::EFFECTS {
        return vec![Op::Exceeded(Limit::Effects)];
    }
    let nth = |strings: &[String], run: usize| strings.get(run).or(strings.last()).map(Arg::new);
    let run = |run| Run {
        argv: words.iter().filter_map(|word| nth(word, run)).collect(),
        directory: nth(directory, run),
        ..Run::default()
    };
    (0..runs).map(run).map(Op::Run).collect()
}
