//! Windows' own programs.

mod quoting;

use self::quoting::command_line;
pub use self::quoting::{arguments_in, quoted_for_powershell};
use super::options::Options;
use super::*;
use crate::effect::{Action, Hazard};
use crate::system::path::below;
use crate::system::{Drives, drives};

pub const PROGRAMS: Family = &[
    (&["robocopy"], |call| on_windows(call, robocopy)),
    (&["xcopy"], |call| on_windows(call, xcopy)),
    (&["format"], |call| on_windows(call, format)),
    (&["diskpart"], |call| on_windows(call, |_| hazard(Hazard::DeleteStorage, "change a disk's partitions"))),
    (&["vssadmin", "wbadmin"], |call| on_windows(call, backups)),
    (&["takeown", "icacls"], |call| on_windows(call, change_access)),
    (&["taskkill"], |call| on_windows(call, taskkill)),
    (&["reg"], |call| on_windows(call, registry)),
    (&["setx"], |call| on_windows(call, setx)),
    (&["schtasks"], |call| on_windows(call, tasks)),
    (&["findstr"], |call| on_windows(call, findstr)),
    (&["forfiles"], |call| on_windows(call, forfiles)),
    (&["wmic"], |call| on_windows(call, wmic)),
    (&["wsl", "wslconfig"], wsl),
    (&["cygpath"], |call| respell(call, Drives::NATIVE)),
    (&["wslpath"], |call| respell(call, Drives::WSL)),
];

/// Arguments in the manner of Windows: `/NAME` or `/NAME:VALUE`, in any letter case.
struct Switches<'a>(&'a [Arg]);

/// The name of the switch that `arg` is, in lower case, and its value. Git Bash needs the slash doubled.
fn as_switch(arg: &Arg) -> Option<(String, &str)> {
    let rest = arg.text.strip_prefix("//").or_else(|| arg.text.strip_prefix(['/', '-']))?;
    let (name, value) = rest.split_once(':').unwrap_or((rest, ""));
    (!name.is_empty() && !name.contains(['/', '\\'])).then(|| (name.to_ascii_lowercase(), value))
}

impl<'a> Switches<'a> {
    /// Whether any of the space-separated `names` was given.
    fn has(&self, names: &str) -> bool {
        self.0.iter().filter_map(as_switch).any(|(name, _)| names.split(' ').any(|wanted| wanted == name))
    }

    fn operands(&self) -> Vec<Arg> {
        self.0.iter().filter(|arg| as_switch(arg).is_none()).cloned().collect()
    }

    /// The words that follow the switch, up to the next one.
    fn after(&self, name: &str) -> Vec<&'a Arg> {
        let mut is_open = false;
        let follows = |arg: &&Arg| match as_switch(arg) {
            Some((found, _)) => {
                is_open = found == name;
                false
            }
            None => is_open,
        };
        self.0.iter().filter(follows).collect()
    }

    fn begins_with(&self, word: &str) -> bool {
        self.0.first().is_some_and(|first| first.text.eq_ignore_ascii_case(word))
    }
}

/// Elsewhere these names are other programs.
fn on_windows(call: &Call<'_>, plan: fn(&Switches<'_>) -> Vec<Op>) -> Vec<Op> {
    match Switches(call.args) {
        _ if call.userland != Userland::Windows => vec![Op::UseInput, Op::Opaque],
        switches if switches.has("?") => vec![Op::Unknown],
        switches => then(plan(&switches), Op::Unknown),
    }
}

fn hazard(hazard: Hazard, what: &str) -> Vec<Op> {
    vec![Op::Hazard(hazard, what.to_owned())]
}

/// Copies the entries of one folder into another, which is made if it is missing.
fn copy_entries(kind: TransferKind, source: &Arg, destination: &Arg, spared: Vec<String>) -> Vec<Op> {
    let sources = vec![source.with(below(&source.text, "."))];
    let (into, existing) = (Placement::Never, Existing::Replaced);
    vec![
        Op::MakeDirectory { path: destination.clone(), parents: true },
        Op::Transfer(Transfer { kind, sources, destination: destination.clone(), into, existing, spared }),
    ]
}

fn robocopy(switches: &Switches<'_>) -> Vec<Op> {
    let operands = switches.operands();
    let [source, destination, ..] = &operands[..] else { return Vec::new() };
    let leading =
        switches.0.iter().skip_while(|arg| as_switch(arg).is_some()).take_while(|arg| as_switch(arg).is_none());
    let names = Vec::from_iter(leading.skip(2).filter(|name| !listed(&["*", "*.*"], &name.text)));
    let left_out = switches.after("xd").into_iter().chain(switches.after("xf"));
    let spared = left_out.filter_map(|path| path.text.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next());
    let mut spared = Vec::from_iter(spared.map(str::to_owned));
    let moves = switches.has("mov move");
    if switches.has("l") {
        return Vec::new();
    } else if !names.is_empty() && !switches.has("mir purge") {
        if names.iter().all(|name| !name.text.contains(['*', '?'])) {
            let sources = Vec::from_iter(names.iter().map(|name| name.with(below(&source.text, &name.text))));
            let kind = if moves { TransferKind::Move } else { TransferKind::CopyFiles };
            let (destination, into) = (destination.clone(), Placement::Always);
            return vec![
                Op::MakeDirectory { path: destination.clone(), parents: true },
                Op::Transfer(Transfer { kind, sources, destination, into, existing: Existing::Replaced, spared }),
            ];
        }
        if !switches.has("s e") {
            spared.push(format!("!({})", Vec::from_iter(names.iter().map(|name| name.text.as_str())).join("|")));
        }
    }
    let kind = if switches.has("mir purge") { TransferKind::Mirror } else { TransferKind::CopyTrees };
    let mut ops = copy_entries(kind, source, destination, spared);
    ops.extend((moves && names.is_empty()).then(|| Op::Touch(Action::Move(None), source.clone())));
    ops
}

fn xcopy(switches: &Switches<'_>) -> Vec<Op> {
    let operands = switches.operands();
    let Some(source) = operands.first().filter(|_| !switches.has("l")) else { return Vec::new() };
    let destination = operands.get(1).cloned().unwrap_or_else(|| Arg::new("."));
    let folder = source.text.trim_end_matches("*.*").trim_end_matches('*');
    let source = source.with(if folder.is_empty() { "." } else { folder });
    let into = if switches.has("s e i") || folder.len() < operands[0].text.len() {
        Placement::Never
    } else {
        Placement::IfDirectory
    };
    let (kind, existing) = (TransferKind::CopyTrees, Existing::Replaced);
    vec![
        Op::Transfer(Transfer { kind, sources: vec![source], destination, into, existing, spared: Vec::new() }),
        Op::Opaque,
    ]
}

fn format(switches: &Switches<'_>) -> Vec<Op> {
    let volume =
        switches.operands().into_iter().find(|operand| operand.text.contains(':') || !text::is_known(&operand.text));
    volume.map_or_else(Vec::new, |volume| hazard(Hazard::FormatDevice, &format!("erase the drive {}", volume.text)))
}

fn backups(switches: &Switches<'_>) -> Vec<Op> {
    if switches.begins_with("delete") { hazard(Hazard::DeleteStorage, "delete backups") } else { Vec::new() }
}

fn change_access(switches: &Switches<'_>) -> Vec<Op> {
    let changes = switches.has("f grant deny remove reset setowner inheritance");
    let action = if switches.has("r t") { Action::ChangeAccessBelow } else { Action::ChangeAccess };
    touch_all(&action, switches.operands().first().filter(|_| changes))
}

fn taskkill(switches: &Switches<'_>) -> Vec<Op> {
    let filters = Vec::from_iter(switches.after("fi").into_iter().map(|filter| filter.text.to_ascii_lowercase()));
    let filtered = Vec::from_iter(filters.iter().filter_map(|filter| filter.strip_prefix("imagename eq ")));
    if filtered.len() < filters.len() {
        return Vec::new();
    }
    processes::end_named(switches.after("im").into_iter().map(|name| name.text.as_str()).chain(filtered))
}

fn wmic(switches: &Switches<'_>) -> Vec<Op> {
    let words = Vec::from_iter(switches.operands().into_iter().map(|word| word.text.to_ascii_lowercase()));
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["process", "where", filter, "delete"] | ["process", "where", filter, "call", "terminate"] => {
            processes::end_named(name_in_filter(filter))
        }
        _ => Vec::new(),
    }
}

/// The name that a filter of WMI asks for, if it asks for nothing else.
pub fn name_in_filter(filter: &str) -> Option<&str> {
    let (key, name) = filter.trim_matches(['(', ')']).split_once('=')?;
    let name = name.trim_matches([' ', '\'', '"']);
    (key.trim().eq_ignore_ascii_case("name") && !name.contains(' ')).then_some(name)
}

/// As cmd.exe's own loops over files and over folders. Whatever their date, all are taken.
fn forfiles(switches: &Switches<'_>) -> Vec<Op> {
    let value = |name: &str| switches.after(name).first().map(|value| value.text.as_str());
    let Some(command) = value("c") else { return Vec::new() };
    let (top, mask) = (value("p").unwrap_or("."), value("m").unwrap_or("*"));
    let set =
        if switches.has("s") { format!("/r \"{top}\" %f in ({mask})") } else { format!("%f in (\"{top}\\{mask}\")") };
    let over = |(switch, is_folder): (&str, &str)| {
        let meanings =
            [("0x22", "\""), ("@isdir", is_folder), ("@path", "\"%f\""), ("@file", "\"%f\""), ("@relpath", "\"%f\"")];
        let command = meanings.iter().fold(command.to_owned(), |command, (name, meant)| {
            command.replace(name, meant).replace(&name.to_ascii_uppercase(), meant)
        });
        Op::Start(Start::Cmd(Batch::Line(Arg::new(format!("/c for {switch} {set} do {command}")))))
    };
    [("", "FALSE"), ("/d", "TRUE")].map(over).into()
}

/// Prints paths in the spelling of Unix or of Windows.
fn respell(call: &Call<'_>, drives: Drives) -> Vec<Op> {
    let options = Options::parse("u,unix w,windows m,mixed a,absolute", call.args);
    if options.keys().any(|key| !listed(&["u", "w", "m", "a"], key)) {
        return vec![Op::Unknown];
    }
    let print = |path: &Arg| {
        let rooted = drives::is_of_windows(&path.text) && drives::is_rooted(&path.text);
        let unix = if rooted { drives.read(&path.text, &drives.root('c')) } else { path.text.replace('\\', "/") };
        match () {
            () if options.has("a") && !unix.starts_with('/') => Op::PrintPath(PathForm::Lexical, path.with(unix)),
            () if options.has("w") => Op::Print(drives.spell(&unix) + "\n"),
            () if options.has("m") => Op::Print(drives.spell(&unix).replace('\\', "/") + "\n"),
            () => Op::Print(unix + "\n"),
        }
    };
    options.operands.iter().map(print).collect()
}

fn registry(switches: &Switches<'_>) -> Vec<Op> {
    let key = switches.0.get(1).map_or("", |key| &key.text);
    match (switches.after("v").first(), switches.after("d").first()) {
        _ if switches.begins_with("delete") => vec![delete_from_registry(key)],
        (Some(name), Some(value)) if switches.begins_with("add") => {
            Vec::from_iter(store_variable(&name.text, &value.text))
        }
        _ => Vec::new(),
    }
}

pub fn delete_from_registry(key: &str) -> Op {
    Op::Hazard(Hazard::ChangeSystem, format!("delete from the registry at {key}"))
}

/// It cuts a value at 1,024 characters, so even one that was meant to add to `PATH` loses the end of it.
fn setx(switches: &Switches<'_>) -> Vec<Op> {
    Vec::from_iter(switches.operands().first().and_then(|name| store_variable(&name.text, "")))
}

/// What is lost when Windows stores `value` for a variable. One that isn't known is taken to hold the old one.
pub fn store_variable(name: &str, value: &str) -> Option<Op> {
    let what = "replace the stored PATH, whose old value nothing keeps";
    (name.eq_ignore_ascii_case("PATH") && text::is_known(value))
        .then(|| Op::Hazard(Hazard::ChangeSystem, what.to_owned()))
}

fn tasks(switches: &Switches<'_>) -> Vec<Op> {
    let takes_all = switches.has("delete") && switches.after("tn").iter().any(|name| name.text == "*");
    if takes_all { hazard(Hazard::DeleteSchedule, "delete every scheduled task") } else { Vec::new() }
}

/// As grep, for which each word of the pattern is one of its own.
fn findstr(switches: &Switches<'_>) -> Vec<Op> {
    let mut operands = switches.operands();
    let phrases = switches.0.iter().filter_map(as_switch).filter(|(name, _)| name == "c");
    let mut patterns = Vec::from_iter(phrases.map(|(_, phrase)| phrase.to_owned()));
    if patterns.is_empty() && !operands.is_empty() {
        patterns.extend(operands.remove(0).text.split(' ').map(str::to_owned));
    }
    let start = if switches.has("b") { "^" } else { "" };
    let flags = [("i", "-i"), ("v", "-v"), ("m", "-l")].into_iter().filter(|(name, _)| switches.has(name));
    let words = flags
        .map(|(_, flag)| flag.to_owned())
        .chain(patterns.iter().map(|pattern| format!("--regexp={start}{pattern}")));
    let mut argv = Vec::from_iter(std::iter::once("grep".to_owned()).chain(words).map(Arg::new));
    if switches.has("s") {
        argv.extend(
            operands
                .drain(..)
                .map(|name| name.with(format!("--include={}", name.text.rsplit(['/', '\\']).next().unwrap_or("")))),
        );
        argv.extend(["-r", "."].map(Arg::new));
    }
    vec![Op::Run(Run::of(&[argv, operands].concat()))]
}

/// A distribution has its own disk, and sees each drive below `/mnt`.
fn wsl(call: &Call<'_>) -> Vec<Op> {
    let (mut args, mut starting) = (call.args, Starting::InProject);
    let run = loop {
        let Some((first, rest)) = args.split_first() else { return vec![Op::Opaque] };
        match (first.text.to_ascii_lowercase().as_str(), rest) {
            ("--unregister" | "/unregister" | "/u", _) => {
                return then(
                    hazard(Hazard::DeleteStorage, "delete a distribution of WSL, with all its files"),
                    Op::Unknown,
                );
            }
            ("-d" | "--distribution" | "-u" | "--user" | "--shell-type", [_, rest @ ..]) => args = rest,
            ("--cd", [directory, rest @ ..]) => {
                args = rest;
                starting = if directory.text == "~" { Starting::InHome } else { Starting::At(directory.text.clone()) };
            }
            ("~", _) => (args, starting) = (rest, Starting::InHome),
            ("-e" | "--exec", _) => break Op::Run(Run::of(rest)),
            ("--", _) => break Op::shell_line(Arg::new(command_line(rest))),
            (option, _) if option.starts_with('-') || call.name == "wslconfig" => return vec![Op::Unknown],
            _ => break Op::shell_line(Arg::new(command_line(args))),
        }
    };
    let line = command_line(call.args);
    let letters = line.split("/mnt/").skip(1).filter_map(|rest| rest.chars().next()).chain(['c']);
    let mounts = letters
        .filter(char::is_ascii_lowercase)
        .map(|letter| (Arg::new(format!("{letter}:/")), format!("/mnt/{letter}")));
    vec![Op::RunElsewhere(Elsewhere {
        distance: Distance::ThisMachine,
        mounts: mounts.collect(),
        lasting: vec![("/".to_owned(), "in WSL".to_owned())],
        starting,
        environment: Vec::new(),
        secrets: None,
        run: Box::new(run),
    })]
}

/// A batch file gets its interpreter's name put before it, where its user gave `/c`.
pub(super) fn cmd(call: &Call<'_>) -> Vec<Op> {
    let batch = match call.args.split_first() {
        Some((file, args)) if is_batch_file(&file.text) => Batch::File(file.clone(), command_line(args)),
        _ if call.userland != Userland::Windows => return vec![Op::UseInput, Op::Opaque],
        _ => {
            let undoubled = |arg: &Arg| {
                as_switch(arg)
                    .and(arg.text.strip_prefix("//"))
                    .map_or_else(|| arg.clone(), |name| arg.with(format!("/{name}")))
            };
            Batch::Line(Arg::new(command_line(&Vec::from_iter(call.args.iter().map(undoubled)))))
        }
    };
    vec![Op::Start(Start::Cmd(batch)), Op::MayFail]
}

/// Starts `program` with `rest` as the rest of its command line.
pub fn launch(program: &Arg, rest: &str) -> Op {
    match name_of(&program.text) {
        name if name == "cmd" => Op::Start(Start::Cmd(Batch::Line(Arg::new(rest)))),
        _ => Op::Run(Run::of(&Vec::from_iter(
            [program.clone()].into_iter().chain(arguments_in(rest).into_iter().map(Arg::new)),
        ))),
    }
}

pub fn is_batch_file(path: &str) -> bool {
    [".bat", ".cmd"].iter().any(|ending| crate::system::case::ends_with(path.as_bytes(), ending))
}
