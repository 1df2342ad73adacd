//! A shell's own arguments, and programs that build command lines.

use super::options::Options;
use super::*;
use crate::value::escape::{Escapes, unescape};

pub const PROGRAMS: Family = &[
    (&["xargs"], xargs),
    (&["parallel"], parallel),
    (&["watch"], watch),
    (&["su", "runuser"], switch_user),
    (&["tmux"], tmux),
    (&["screen"], screen),
    (&["at", "batch"], at),
];

pub(super) fn shell(call: &Call<'_>) -> Vec<Op> {
    // An option after a plus is switched off, as it was to begin with.
    let switched_off = |arg: &Arg| match arg.text.strip_prefix('+') {
        Some(letters) if letters.ends_with(['o', 'O']) => arg.with("--without-named"),
        Some(_) => arg.with("--without"),
        None => arg.clone(),
    };
    let args: Vec<Arg> = call.args.iter().map(switched_off).collect();
    let mut options =
        Options::leading("o,O= rcfile,init-file= without without-named= login norc noprofile posix verbose .", &args);
    options.operands = call.args[args.len() - options.operands.len()..].to_vec();
    let operands = options.from(usize::from(options.word(0) == "-"));
    let (source, args) = match operands.split_first() {
        _ if options.has("n") || options.only_informs() => return vec![Op::Unknown],
        Some((text, args)) if options.has("c") => (Source::Text(text.clone()), args.to_vec()),
        None if options.has("c") => return vec![Op::Unknown],
        Some((file, _)) if !options.has("s") => (Source::File(file.clone()), operands.to_vec()),
        _ => (Source::Input, [&[Arg::new(call.name)], operands].concat()),
    };
    let dialect = if call.name == "zsh" { Dialect::Zsh } else { Dialect::Bash };
    // To zsh, -f means "read no start-up files".
    let letters = options.keys().filter(|key| dialect == Dialect::Bash || *key != "f");
    let lettered = letters.filter_map(|key| ShellOption::lettered(key.parse().ok()?));
    let options = lettered.chain(options.values("o").filter_map(|name| ShellOption::named(&name.text))).collect();
    vec![Op::Start(Start::Shell(Shell { dialect, source, args, options }))]
}

fn switch_user(call: &Call<'_>) -> Vec<Op> {
    const SPEC: &str =
        "c,command,session-command= s,shell= g,group= G,supp-group= u,user= w,whitelist-environment= login .";
    let leading = Options::leading(SPEC, call.args);
    // With -u, the operands are a command, and otherwise the user and the arguments of a shell.
    let options = Options::parse(SPEC, call.args);
    let run = match options.value("c") {
        _ if leading.has("u") => Op::Run(Run::of(&leading.operands)),
        Some(line) => Op::shell_line(line),
        None => Op::Run(Run::of(&[&[Arg::new("sh")], options.from(1 + usize::from(options.word(0) == "-"))].concat())),
    };
    vec![run, Op::MayFail]
}

pub(super) const XARGS: &str = "0,null d,delimiter= I= J= i,replace? n,max-args= L= l,max-lines? a,arg-file= P,max-procs= \
                                s,max-chars= E= e,eof? R= S= process-slot-var= no-run-if-empty verbose exit open-tty .";

fn xargs(call: &Call<'_>) -> Vec<Op> {
    let options = Options::leading(XARGS, call.args);
    let placeholder = options.text("I i").or_else(|| options.has("i").then(|| "{}".to_owned()));
    let delimiter = match options.text("d") {
        _ if options.has("0") => Some('\0'),
        Some(delimiter) => unescape(&delimiter, Escapes::Format).chars().next(),
        None => None,
    };
    let per_run = options.text("n L l").and_then(|count| count.parse().ok());
    let argv = if options.operands.is_empty() { vec![Arg::new("echo")] } else { options.operands.clone() };
    vec![Op::Xargs(Xargs { argv, delimiter, placeholder, place: options.text("J"), per_run, file: options.value("a") })]
}

fn parallel(call: &Call<'_>) -> Vec<Op> {
    let options = Options::leading("j,P,jobs= 0,null dry-run", call.args);
    let mut sections = options.operands.split(|arg| arg.text == ":::");
    let mut line = texts(sections.next().unwrap_or_default()).join(" ");
    if options.has("dry-run") {
        return vec![Op::Unknown];
    } else if line.is_empty() {
        line.push_str("eval {}");
    } else if !line.contains("{}") {
        line.push_str(" {}");
    }
    let argv = ["sh", "-c", &line.replace("{}", "\"$1\""), "sh"].map(Arg::new).to_vec();
    let runs: Vec<Op> =
        sections.flatten().map(|item| Op::Run(Run::of(&[&argv[..], std::slice::from_ref(item)].concat()))).collect();
    if !runs.is_empty() {
        return runs;
    }
    let delimiter = Some(if options.has("0") { '\0' } else { '\n' });
    vec![Op::Xargs(Xargs { argv, delimiter, placeholder: None, place: None, per_run: Some(1), file: None })]
}

fn watch(call: &Call<'_>) -> Vec<Op> {
    let line = texts(&Options::leading("n,interval= q,equexit= .", call.args).operands).join(" ");
    vec![Op::shell_line(Arg::new(line)), Op::MayFail]
}

fn tmux(call: &Call<'_>) -> Vec<Op> {
    #[rustfmt::skip]
    const STARTING: &[&str] = &[
        "new-session", "new", "new-window", "neww", "split-window", "splitw", "respawn-pane", "respawnp", "run-shell", "run",
        "display-popup", "popup",
    ];
    let commands = Options::leading("L= S= f= .", call.args).operands;
    let runs = commands.split(|arg| arg.text == ";").filter_map(|command| {
        let options = Options::leading("c= e= F= l= n= p= s= t= x= y= .", command.get(1..)?);
        let words = texts(&options.operands);
        let line = match command[0].text.as_str() {
            // What is typed is taken to reach a shell, in the same directory.
            "send-keys" | "send" => words.split(|key| listed(&["Enter", "C-m"], key)).rev().nth(1)?.concat(),
            name if !listed(STARTING, name) => return None,
            _ if words.len() == 1 => words.concat(),
            _ => shell_words::join(words),
        };
        let argv = ["sh", "-c", &line].map(Arg::new);
        Some(Op::Run(Run { directory: options.value("c"), ..Run::of(&argv) }))
    });
    runs.chain(hazards::plan(call)).collect()
}

fn screen(call: &Call<'_>) -> Vec<Op> {
    let options = Options::leading("S= c= e= h= p= s= t= T= .", call.args);
    then(Vec::from_iter((!options.has("X r x R l")).then(|| Op::Run(Run::of(&options.operands)))), Op::Opaque)
}

fn at(call: &Call<'_>) -> Vec<Op> {
    let script = Options::parse("f= q= t= .", call.args).value("f");
    vec![Op::Run(Run::of(&Vec::from_iter([Arg::new("sh")].into_iter().chain(script)))), Op::MayFail]
}
