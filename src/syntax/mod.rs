//! Shell text to a tree with byte spans, by recursive descent.
//!
//! Parsing never fails and never drops text: what isn't understood becomes an `Unparsed` node. The grammar is
//! bash's, and also takes zsh's glob qualifiers and parameter flags.

mod command;
mod compound;
mod cursor;
mod escape;
mod heredoc;
mod outline;
mod parameter;
#[cfg(test)]
mod tests;
mod tree;
mod word;

pub use escape::{Escapes, unescape};
pub use outline::{Outline, outline};
pub use tree::*;

/// Parses a whole command line or script.
pub fn parse(text: &str) -> List {
    cursor::Parser::new(text).script()
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}
