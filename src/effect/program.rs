//! The one spelling of a program's name, which tables and the user's own rules share.

use crate::system::case;
use crate::system::path::basename;

/// Homebrew installs these GNU tools with the prefix `g`.
const PREFIXED: [&str; 13] =
    ["rm", "rmdir", "mv", "cp", "ln", "find", "xargs", "sed", "tar", "timeout", "make", "readlink", "realpath"];
/// These come as `python3.12` and the like.
const VERSIONED: [&str; 4] = ["python", "pypy", "perl", "ruby"];

/// The name that the tables know a program by: without its directory, version or letter case.
pub fn name_of(program: &str) -> String {
    let name = case::guarded(basename(program));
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
