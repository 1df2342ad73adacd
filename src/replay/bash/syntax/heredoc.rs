//! Heredocs, whose bodies follow the line that opens them.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::tree::{Part, RedirectKind};
use super::word::Mode;

pub(super) struct PendingHeredoc {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Vec<Part>>>,
}

impl Parser<'_> {
    pub(super) fn open_heredoc(&mut self, operator: &str) -> Parsed<RedirectKind> {
        let start = self.at;
        self.word()?;
        let written = self.text[start..self.at].replace("$'", "'").replace("\\\n", "");
        let body = Rc::new(OnceCell::new());
        self.pending.push(PendingHeredoc {
            quoted: written.contains(['\'', '"', '\\']),
            delimiter: shell_words::split(&written).map_or(written, |words| words.join(" ")),
            strips_tabs: operator == "<<-",
            body: Rc::clone(&body),
        });
        Ok(RedirectKind::Heredoc(body))
    }

    pub(super) fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.pending) {
            let start = self.at;
            let end = self.skip_body(&heredoc);
            let text = &self.text[start..end];
            let mut parts = if heredoc.quoted { vec![Part::Quoted(text.to_owned())] } else { self.body(text, start) };
            if heredoc.strips_tabs {
                strip_tabs(&mut parts);
            }
            heredoc.body.get_or_init(|| parts);
        }
    }

    /// Moves past the delimiter's line, and returns where the body ends. The end of the text closes it too.
    fn skip_body(&mut self, heredoc: &PendingHeredoc) -> usize {
        let mut continued = false;
        while self.peek().is_some() {
            let (start, end) = (self.at, self.line_end());
            let line = &self.text[start..end];
            let bare = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
            self.at = (end + 1).min(self.text.len());
            match bare.strip_prefix(&heredoc.delimiter).filter(|_| !continued) {
                Some("") => return start,
                // bash lets the parenthesis that closes a substitution share the delimiter's line.
                Some(after) if self.open_substitutions > 0 && after.trim_start().starts_with(')') => {
                    self.at = end - after.len();
                    return start;
                }
                _ => continued = !heredoc.quoted && line.bytes().rev().take_while(|b| *b == b'\\').count() % 2 == 1,
            }
        }
        self.at
    }

    /// bash runs the substitutions that come before a malformed one, so those are kept.
    fn body(&self, text: &str, start: usize) -> Vec<Part> {
        let mut parser = self.inner(text, start);
        let mut parts = Vec::new();
        if let Err(failure) = parser.parts_into(&mut parts, Mode::Heredoc) {
            parser.at = text.len();
            parts.push(Part::Substitution(vec![parser.unparsed(0, failure)]));
        }
        parts
    }
}

fn strip_tabs(parts: &mut [Part]) {
    for (position, part) in parts.iter_mut().enumerate() {
        if let Part::Quoted(text) = part {
            let lines = text.split_inclusive('\n').enumerate();
            let starts_line = |number| number > 0 || position == 0;
            *text = lines.map(|(n, line)| if starts_line(n) { line.trim_start_matches('\t') } else { line }).collect();
        }
    }
}
