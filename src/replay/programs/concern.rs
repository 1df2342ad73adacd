//! What can be told of a text without replaying it, by its words alone.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Words that destroy something in a shell command.
#[rustfmt::skip]
pub(super) const DESTRUCTIVE: &[&str] = &[
    "rm", "rmdir", "mv", "unlink", "shred", "truncate", "dd", "mkfs", "rsync", "rimraf", "trash", "-delete", "--delete",
    "--hard", "--force", "clean", "restore", "drop", "dropdb", "destroy", "prune", "rmtree", "rmsync",
];
/// Likewise in the other languages, in statements for a database and in a patch.
#[rustfmt::skip]
pub(super) const DESTRUCTIVE_IN_CODE: &[&str] = &[
    "remove", "removesync", "remove_tree", "rm_rf", "rm_r", "rm_f", "rmdirsync", "unlinksync", "remove-item", "delete",
    "deletemany", "rd", "del", "erase", "robocopy", "ri", "clear-content", "format-volume",
    "move-item", "update", "updatemany", "dropdatabase", "flushall", "flushdb",
];
const CHANGING_DIRECTORY: &[&str] = &["cd", "pushd", "popd", "chdir", "set-location", "push-location", "pop-location"];
/// Words besides programs' names that lead to more code or write a file: in a shell, in other code and in a patch.
#[rustfmt::skip]
const ACTING: &[&str] = &[
    "source", "eval", "open", "write", "write_text", "write_bytes", "writefile", "writefilesync", "rename", "renamesync",
    "move", "file", "set-content", "out-file", "copy-item", "new-item", "get-content", "invoke-expression", "iex",
];
/// No word of these lists is longer.
const LONGEST_WORD: usize = 24;

/// The later, the more reason to replay a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    None,
    /// It redirects, or names a script or a program that can do more than print.
    Acts,
    Destroys(&'static str),
}

pub fn concern(text: &str) -> Concern {
    /// Only a call that goes past a limit pays for this.
    static WORDS: LazyLock<HashMap<&[u8], Concern>> = LazyLock::new(|| {
        let acting = super::acting_names().chain(CHANGING_DIRECTORY.iter().chain(ACTING).copied());
        let acting = acting.map(|word| (word, Concern::Acts));
        let destroying = DESTRUCTIVE.iter().chain(DESTRUCTIVE_IN_CODE).map(|word| (*word, Concern::Destroys(word)));
        acting.chain(destroying).map(|(word, concern)| (word.as_bytes(), concern)).collect()
    });
    let mut found = if text.contains(['<', '>']) || text.contains("./") { Concern::Acts } else { Concern::None };
    let destroying = find_word(text, |word| {
        found = found.max(*WORDS.get(word)?);
        matches!(found, Concern::Destroys(_)).then_some(found)
    });
    destroying.unwrap_or(found)
}

pub fn changes_directory(text: &str) -> bool {
    word_among(CHANGING_DIRECTORY, text).is_some()
}

/// The first word of `text` that can destroy something in a shell.
pub fn destructive_word(text: &str) -> Option<&'static str> {
    word_among(DESTRUCTIVE, text)
}

/// The first word of `text` that is among `known`, in any letter case.
pub fn word_among(known: &[&'static str], text: &str) -> Option<&'static str> {
    find_word(text, |word| known.iter().copied().find(|known| known.as_bytes().eq_ignore_ascii_case(word)))
}

/// Gives `test` each word in lower case and without its quotes, until it finds something.
fn find_word<T>(text: &str, mut test: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let mut word = Vec::with_capacity(LONGEST_WORD + 1);
    for byte in text.bytes().chain([b' ']) {
        match byte {
            b'\'' | b'"' | b'\\' => {}
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' if word.len() > LONGEST_WORD => {}
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' => word.push(byte.to_ascii_lowercase()),
            _ if word.len() > 1
                && let Some(found) = test(&word) =>
            {
                return Some(found);
            }
            _ => word.clear(),
        }
    }
    None
}
