//! Ending processes. Ending all of a runtime's takes the agent, the editor and whatever else it runs.

use super::options::Options;
use super::*;
use crate::effect::Hazard;

pub const PROGRAMS: Family =
    &[(&["pkill", "killall"], by_name), (&["kill"], kill), (&["pgrep", "pidof"], find), (&["ps"], ps)];

/// The programs that agents, editors and terminals run in.
#[rustfmt::skip]
const RUNTIMES: &[&str] = &[
    "node", "nodejs", "bun", "deno", "python", "java", "electron", "code", "cursor", "claude", "codex", "bash", "zsh",
    "sh", "tmux", "sshd", "pwsh", "powershell", "cmd", "windowsterminal",
];
/// In the key `few` are the options that choose among the processes of a name.
const MATCHING: &str =
    "few,P,parent,g,pgroup,s,session,t,terminal,F,pidfile,n,newest,o,oldest u,U,euid,uid,user= signal=";
/// In a list of process ids, this and a runtime's name stand for all of that runtime's.
const EVERY: &str = "every-process-of-";

fn ending(runtime: &str) -> Op {
    Op::Hazard(
        Hazard::EndProcesses,
        format!("end every {runtime} process, which may be the agent's or the editor's too"),
    )
}

/// The options without the signal, whose name isn't a cluster of them. `None` if that is the one which only tests.
fn options(call: &Call<'_>) -> Option<Options> {
    let is_signal = |arg: &Arg| {
        arg.text
            .strip_prefix('-')
            .is_some_and(|name| name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    let options = Options::parse(MATCHING, &Vec::from_iter(call.args.iter().filter(|arg| !is_signal(arg)).cloned()));
    (!options.has("0 few")).then_some(options)
}

/// The runtimes of which every process matches.
fn runtimes(options: &Options) -> Vec<String> {
    let names = options.operands.iter().flat_map(|pattern| pattern.text.split('|'));
    names.map(|name| name_of(name.trim_matches(['^', '$', '(', ')']))).filter(|name| listed(RUNTIMES, name)).collect()
}

/// Ends every process of these names, which may end in a wildcard.
pub fn end_named<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Op> {
    let names = names.into_iter().map(|name| name_of(name.trim_matches('*')));
    let ended = names.filter_map(|name| {
        if name.is_empty() { Some("user's".to_owned()) } else { listed(RUNTIMES, &name).then_some(name) }
    });
    then(ended.map(|runtime| ending(&runtime)).collect(), Op::Unknown)
}

fn by_name(call: &Call<'_>) -> Vec<Op> {
    let ended = match options(call) {
        Some(options) if options.operands.is_empty() && options.has("u") => vec!["user's".to_owned()],
        options => options.as_ref().map(runtimes).unwrap_or_default(),
    };
    then(ended.iter().map(|runtime| ending(runtime)).collect(), Op::Unknown)
}

fn kill(call: &Call<'_>) -> Vec<Op> {
    let words = texts(call.args);
    let mut ended: Vec<&str> = words.iter().filter_map(|word| word.strip_prefix(EVERY)).collect();
    ended.extend(words.iter().skip(1).any(|word| word == "-1").then_some("user's"));
    ended.retain(|_| words.first().is_none_or(|signal| signal != "-0"));
    then(ended.into_iter().map(ending).collect(), Op::Unknown)
}

fn find(call: &Call<'_>) -> Vec<Op> {
    let found = options(call).filter(|options| !options.has("c a l")).as_ref().map(runtimes).unwrap_or_default();
    then(found.iter().map(|runtime| Op::Print(format!("{EVERY}{runtime}\n"))).collect(), Op::Unknown)
}

/// A filter that keeps one of these lines keeps all of that runtime's.
fn ps(call: &Call<'_>) -> Vec<Op> {
    let lists_all = call.args.first().is_some_and(|flags| listed(&["aux", "-aux", "auxww", "-ef"], &flags.text));
    let lines = ["node", "python"].map(|runtime| Op::Print(format!("- {EVERY}{runtime} {runtime}\n")));
    then(lines.into_iter().filter(|_| lists_all).collect(), Op::Unknown)
}
