//! Shell text to a tree with byte spans, by recursive descent.
//!
//! Parsing never fails and never drops text: what isn't understood becomes an `Unparsed` node. The grammar is
//! bash's, and also takes zsh's glob qualifiers and parameter flags.

mod command;
mod compound;
mod cursor;
mod heredoc;
mod outline;
mod parameter;
mod status;
#[cfg(test)]
mod tests;
mod tree;
mod word;

use std::collections::BTreeSet;

pub use command::DECLARATIONS;
pub use outline::{Outline, outline};
pub use tree::*;

pub use crate::value::text::{is_name, name_length};

/// Parses a whole command line or script.
pub fn parse(text: &str) -> List {
    parse_with_flags(text).0
}

/// As [`parse`], with the names of the variables that the text somewhere sets to `1`, `true` or `yes`.
pub fn parse_with_flags(text: &str) -> (List, BTreeSet<String>) {
    let mut parser = cursor::Parser::new(text);
    (parser.script(), parser.flags)
}
