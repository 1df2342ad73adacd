//! PowerShell's syntax. It sees only text, and never drops any: what doesn't parse is a statement of its own.

mod command;
mod cursor;
mod expression;
mod statement;
#[cfg(test)]
mod tests;
mod text;
mod tree;

use self::cursor::{Fault, Parser};
pub use self::expression::operator_named;
pub use self::tree::*;
use crate::limits::{self, Limit};
use crate::value::Span;

pub fn parse(text: &str) -> Block {
    with_commands(text).0
}

/// Also gives where each command is, at any depth.
pub fn with_commands(text: &str) -> (Block, Vec<Span>) {
    let mut parser = Parser::new(text);
    let mut block = Block { span: Span { start: 0, end: text.len() }, ..Block::default() };
    while let Err(fault) = parser.block_parts(&mut block).and_then(|()| parser.expect_end()) {
        // PowerShell would run none of it. Should the fault be this parser's, the lines after it are still judged.
        let start = parser.statement_start;
        let fault = parser.count_node().err().unwrap_or(fault);
        parser.skip_rest(fault);
        let kind = if let Fault::Limit(limit) = fault { Kind::Unread(limit) } else { Kind::Unparsed };
        block.end.push(Statement { span: parser.since(start), kind });
    }
    (block, parser.commands)
}

impl Parser<'_> {
    fn expect_end(&mut self) -> Result<(), Fault> {
        self.statement_start = self.at;
        if self.rest().is_empty() { Ok(()) } else { Err(Fault::Syntax) }
    }

    /// Moves past the line of the fault, or to the last lines of the text if there are too many nodes.
    fn skip_rest(&mut self, fault: Fault) {
        if fault == Fault::Limit(Limit::SyntaxNodes) {
            self.at += self.rest().floor_char_boundary(self.rest().len().saturating_sub(limits::PARSED_TAIL));
            self.nodes = 0;
        }
        self.at += self.rest().find('\n').map_or(self.rest().len(), |end| end + 1);
    }
}
