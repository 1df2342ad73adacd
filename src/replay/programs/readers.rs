//! Programs that show the files they are given, and programs that touch none.

use super::options::Options;
use super::*;
use crate::effect::Action;

/// The programs, their options that take a value, and how many operands come before the files. An option is listed only
/// if it takes one in all the programs of its row.
#[rustfmt::skip]
pub(super) const READERS: &[(&[&str], &str, usize)] = &[
    (&["less", "more", "most", "bat", "batcat", "view", "vim", "vi", "nvim", "nano", "ex", "zcat", "zless", "bzcat",
     "xzcat"], "language= line-range=", 0),
    (&["nl", "pr", "fold", "fmt", "expand", "unexpand", "column", "paste", "join", "comm", "shuf", "look", "iconv"],
     "", 0),
    (&["od", "xxd", "hexdump", "hd", "strings", "base32", "basenc", "uuencode"], "", 0),
    (&["diff", "sdiff", "diff3", "colordiff", "delta"], "U= I= x,exclude= label=", 0),
    (CLIPBOARDS, "", 0),
    (&["envsubst"], "", 0),
    (&["jq", "yq", "gojq", "jaq"], "f,from-file= indent=", 1),
];

const CLIPBOARDS: &[&str] = &["pbcopy", "xclip", "xsel", "wl-copy"];

/// Programs that change no file and show none.
#[rustfmt::skip]
pub(super) const INERT: &[&str] = &[
    "wc", "du", "df", "stat", "file", "type", "whereis", "whoami", "id", "uname", "hostname", "lsof",
    "tree", "cmp", "md5", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "nproc",
    "uptime", "free", "clear", "tput", "expr", "bc", "yes", "wait", "jobs", "hash", "ulimit", "umask",
    "ssh-add", "ssh-agent",
];

pub fn knows(name: &str) -> bool {
    READERS.iter().any(|(names, ..)| listed(names, name))
}

/// Whether the program changes no file and shows none, as `wc` does.
pub fn is_inert(name: &str) -> bool {
    listed(INERT, name)
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    let Some((_, spec, skipped)) = READERS.iter().find(|(names, ..)| listed(names, call.name)) else {
        return Vec::new();
    };
    let options = Options::parse(&format!("{spec} q,brief"), call.args);
    let files = options.from(*skipped);
    match files {
        _ if call.name == "diff" && options.has("q") => vec![Op::Unknown],
        _ if *skipped == 1 && gives_no_value(options.word(0)) => vec![Op::Unknown],
        [] if listed(CLIPBOARDS, call.name) => vec![Op::UseInput, Op::Unknown],
        [] => vec![Op::ShowInput, Op::Unknown],
        _ => then(touch_all(&Action::Read, files), Op::Unknown),
    }
}

/// Whether a program of jq's is a path, and then only asks for names, a count or a type.
fn gives_no_value(program: &str) -> bool {
    let stages: Vec<&str> = program.split('|').map(str::trim).collect();
    let is_path = |stage: &&str| stage.starts_with('.') && !stage.contains([',', '(', '/', ' ', '$']);
    let mut rest = stages.iter().copied().skip_while(is_path);
    let is_question = |stage: &str| {
        listed(&["keys", "keys[]", "keys_unsorted", "length", "type", "empty"], stage)
            || stage.strip_prefix("has(").is_some_and(|rest| rest.find(')') == Some(rest.len().saturating_sub(1)))
    };
    rest.next().is_some_and(is_question) && !program.contains('$') && !program.contains("env")
}
