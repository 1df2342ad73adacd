//! The one spelling of a program's name, and the shape of a call, which tables and the user's own rules share.

use crate::system::case;
use crate::system::path::basename;

/// Homebrew installs these GNU tools with the prefix `g`.
const PREFIXED: [&str; 13] =
    ["rm", "rmdir", "mv", "cp", "ln", "find", "xargs", "sed", "tar", "timeout", "make", "readlink", "realpath"];
/// These come as `python3.12` and the like.
const VERSIONED: [&str; 4] = ["python", "pypy", "perl", "ruby"];

pub fn is_gnu(program: &str) -> bool {
    basename(program).strip_prefix('g').is_some_and(|name| PREFIXED.contains(&name)) || program.contains("/gnubin/")
}

/// The endings of Windows' programs. npm and its like are batch files there.
const OF_WINDOWS: [&str; 4] = [".exe", ".com", ".cmd", ".bat"];

pub fn is_of_windows(program: &str) -> bool {
    OF_WINDOWS.iter().any(|ending| case::ends_with(program.as_bytes(), ending))
}

/// The name that the tables know a program by: without its directory, version, ending or letter case.
pub fn name_of(program: &str) -> String {
    let name = case::guarded(basename(program).rsplit('\\').next().unwrap_or(""));
    let name = OF_WINDOWS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    let name = name.split('@').next().unwrap_or("");
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match name.strip_prefix('g') {
        Some(gnu) if PREFIXED.contains(&gnu) => gnu,
        _ if VERSIONED.contains(&stem) => stem,
        _ if name.starts_with("mkfs.") => "mkfs",
        _ if name.starts_with("newfs_") => "newfs",
        _ => name,
    }
    .to_owned()
}

/// The calls that one of the user's own rules is about.
#[derive(Clone, Debug)]
pub struct Shape {
    /// A program's name. Empty in a rule about tools.
    pub program: String,
    /// A glob for the names of tools. Empty in a rule about a program.
    pub tool: String,
    /// Globs for the first operands, in order.
    pub subcommand: Vec<String>,
    /// The call must have one of these options, unless the list is empty.
    pub with: Vec<String>,
    /// The call must have none of these.
    pub unless: Vec<String>,
    /// Globs that must each match some argument.
    pub args: Vec<String>,
}
