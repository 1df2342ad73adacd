//! The bounds that users may meet, which `docs/limits.md` states. A bound that only one file uses is in that file.

use std::fmt;
use std::time::Duration;

/// A hook payload. A 5 MB heredoc is ordinary, and JSON escapes can double it.
pub const PAYLOAD_BYTES: usize = 32 << 20;
/// Commands, words and expansions in one syntax tree. Bounds the tree's memory.
pub const SYNTAX_NODES: usize = 400_000;
/// The end of a text, which is parsed even when the text has too many nodes.
pub const PARSED_TAIL: usize = 64 << 10;
/// Constructs inside one another in one text. People stay under 10; the stack holds well over this.
pub const NESTING: usize = 64;
/// Functions, scripts, `eval`s and wrappers entered and not yet left.
pub const CALL_DEPTH: usize = 48;
/// Constructs open at once across all calls, which is what uses the stack.
pub const REPLAY_DEPTH: usize = 256;
/// Steps of a replay after which loops and calls stop being repeated. `replay/machine/budget.rs` says what a step is.
pub const STEPS: usize = 40_000;
/// Steps of a replay after which a script that is committed and unchanged, or installed, is sifted.
pub const STEPS_IN_FULL: usize = 1_000;
/// Bytes of text that expansion may produce in all.
pub const EXPANDED_BYTES: usize = 96 << 20;
/// What a word costs in memory besides its text.
pub const WORD_BYTES: usize = 96;
/// One string. Past it, the tail of the string is unknown.
pub const VALUE_BYTES: usize = 16 << 20;
/// Strings that a value keeps apart before they widen into one unknown.
pub const ALTERNATIVES: usize = 8;
/// Combinations of alternatives under which one command is replayed.
pub const WAYS: usize = 64;
/// Words that a brace expansion or `seq` spells out. More are a number that isn't known.
pub const COUNTED_WORDS: usize = 2_000;
/// Items of a loop or a listing that are followed one by one. More are summarised.
pub const FOLLOWED_ITEMS: usize = 2_000;
/// Strings that one unknown can stand for and still be judged as each of them.
pub const MERGED_STRINGS: usize = 2_000;
/// Lines in all the alternatives of a value that is merged. A value that doubles soon has millions.
pub const MERGED_LINES: usize = 20_000;
/// Directory entries read for one event.
pub const DIRECTORY_ENTRIES: usize = 200_000;
/// Effects kept for one event.
pub const EFFECTS: usize = 30_000;
/// git commands in one line whose loss is looked up, each of which starts git a few times. As many again may be
/// looked up as aliases or listings.
pub const GIT_COMMANDS: usize = 64;
/// A script, makefile or SQL file that is read whole, and other SQL that has to be tokenized.
pub const SCRIPT_BYTES: usize = 4 << 20;
/// A text that is searched, line by line, for what is plainly written in it.
pub const SEARCHED_BYTES: usize = 16 << 20;
/// An archive whose names are read: a zip as it is, and a tar once it is unpacked.
pub const ARCHIVE_BYTES: usize = 32 << 20;
/// A file of credentials that is looked into. All of a larger one is secret.
pub const SECRET_BYTES: usize = 4 << 20;
/// A file of credentials whose values are masked. Each is read after every call.
pub const KNOWN_FILE_BYTES: usize = 64 << 10;
/// The values that are masked. An output is searched once for each.
pub const KNOWN_SECRETS: usize = 500;
/// Symbolic links followed in one path, as on Linux.
pub const SYMLINKS: usize = 40;
/// A path. Longer ones can't be opened on any supported system.
pub const PATH_BYTES: usize = 4096;
/// Names in one path. Each is looked up on the disk, with all before it.
pub const PATH_DEPTH: usize = 128;
/// Folders of a `PATH` that the line sets.
pub const PATH_FOLDERS: usize = 256;
/// Bytes at the end of a text that are replayed however little budget is left.
pub const REPLAYED_TAIL: usize = 1 << 10;
/// Operands at the end of a command that are replayed however little budget is left.
pub const LAST_OPERANDS: usize = 64;
/// One `git` query, after which git counts as stalled and isn't started again.
pub const GIT_TIME: Duration = Duration::from_secs(3);
/// The whole answer to a tool call. Hosts run the command when a hook times out, and `install` gives them 30 s.
pub const ANSWER_TIME: Duration = Duration::from_secs(8);

/// A bound that an event ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Limit {
    SyntaxNodes,
    Nesting,
    CallDepth,
    Steps,
    StepsInFull,
    Expansion,
    DirectoryEntries,
    Effects,
    GitCommands,
    ScriptSize,
    SearchedSize,
    /// Any other bound, and what it counts: `Count(256, "folders in PATH")`.
    Count(usize, &'static str),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SyntaxNodes => write!(f, "the limit of {SYNTAX_NODES} words"),
            Self::Nesting => write!(f, "the nesting limit of {NESTING} levels"),
            Self::CallDepth => write!(f, "the limit of {CALL_DEPTH} nested calls"),
            Self::Steps => write!(f, "the replay limit of {STEPS} steps"),
            Self::StepsInFull => write!(f, "the {STEPS_IN_FULL} steps that are replayed in full"),
            Self::Expansion => write!(f, "the expansion limit of {} MB or {COUNTED_WORDS} words", VALUE_BYTES >> 20),
            Self::DirectoryEntries => write!(f, "the limit of {DIRECTORY_ENTRIES} directory entries"),
            Self::Effects => write!(f, "the limit of {EFFECTS} targets"),
            Self::GitCommands => write!(f, "the limit of {GIT_COMMANDS} git commands that are looked up"),

            Self::Count(most, things) => write!(f, "the limit of {most} {things}"),
            Self::SearchedSize => write!(f, "the size limit of {} MB", SEARCHED_BYTES >> 20),
            Self::ScriptSize => write!(f, "the script size limit of {} MB", SCRIPT_BYTES >> 20),
        }
    }
}
