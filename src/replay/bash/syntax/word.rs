//! Words: quoting, and the start of every expansion.

use super::cursor::{INVALID, Parsed, Parser, ends_word};
use super::tree::*;
use crate::value::escape::{Escapes, unescape};

/// Where a run of parts stands, which decides what ends it and which quotes are live.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Word,
    /// The right side of `=~`, where parentheses and `|` are text.
    Regex,
    Double,
    Heredoc,
    Arithmetic,
    Subscript,
    /// After the operator in `${ }`.
    Operand,
    /// The word of `"${name:-word}"`, where single quotes are text.
    QuotedOperand,
    /// The pattern of `${name/pattern/with}`.
    Pattern,
}

impl Mode {
    pub fn is_quoted(self) -> bool {
        matches!(self, Self::Double | Self::Heredoc | Self::QuotedOperand)
    }

    /// The pair of brackets between which the mode's terminators are text.
    fn brackets(self) -> Option<(u8, u8)> {
        match self {
            Self::Word | Self::Regex | Self::Arithmetic => Some((b'(', b')')),
            Self::Subscript => Some((b'[', b']')),
            _ => None,
        }
    }

    fn is_escaped(self, next: char) -> bool {
        match self {
            Self::Heredoc => "$`\\".contains(next),
            Self::Double => "$`\\\"".contains(next),
            Self::QuotedOperand => "$`\\\"}".contains(next),
            _ => true,
        }
    }
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Word> {
        self.count_node()?;
        let start = self.at;
        Ok(Word { parts: self.parts(Mode::Word)?, span: self.span_from(start) })
    }

    pub(super) fn parts(&mut self, mode: Mode) -> Parsed<Vec<Part>> {
        // Most words have one part.
        let mut parts = Vec::with_capacity(1);
        self.parts_into(&mut parts, mode)?;
        parts.shrink_to_fit();
        Ok(parts)
    }

    /// Reads parts up to the mode's terminator, which is left unread.
    pub(super) fn parts_into(&mut self, parts: &mut Vec<Part>, mode: Mode) -> Parsed<()> {
        let (start, mut open) = (self.at, 0_usize);
        loop {
            let Some(byte) = self.peek() else {
                let may_end = open == 0 && matches!(mode, Mode::Word | Mode::Regex | Mode::Heredoc);
                return if may_end { Ok(()) } else { Err(INVALID) };
            };
            let substitutes = self.peek_at(1) == Some(b'(') && matches!(mode, Mode::Word | Mode::Operand);
            match byte {
                b'<' if substitutes => parts.push(Part::ReadFrom(self.substitution("<(")?)),
                b'>' if substitutes => parts.push(Part::WriteTo(self.substitution(">(")?)),
                _ if open == 0 && self.ends(mode, byte, start) => return Ok(()),
                b'\\' => self.backslash(parts, mode)?,
                b'\'' if !mode.is_quoted() => parts.push(self.single_quoted()?),
                b'"' if mode != Mode::Heredoc => parts.push(self.double_quoted()?),
                b'`' => parts.push(self.nested(|parser| parser.backticks(mode))?),
                b'$' => match self.nested(|parser| parser.dollar(mode))? {
                    Some(part) => parts.push(part),
                    None => push_text(parts, "$", mode.is_quoted()),
                },
                _ => {
                    match mode.brackets() {
                        Some((opener, _)) if byte == opener => open += 1,
                        Some((_, closer)) if byte == closer => open = open.saturating_sub(1),
                        _ => {}
                    }
                    let text = self.plain_run(mode);
                    push_text(parts, text, mode.is_quoted());
                }
            }
        }
    }

    fn ends(&self, mode: Mode, byte: u8, start: usize) -> bool {
        match mode {
            // A parenthesis that touches the word is an extglob or a zsh qualifier, unless it defines a function.
            Mode::Word if byte == b'(' => {
                let extglob = self.text[start..self.at].ends_with(['?', '*', '+', '@', '!']);
                let follows_keyword = matches!(&self.text[start..self.at], "" | "in");
                !extglob && (follows_keyword || self.at_empty_parentheses())
            }
            Mode::Word => ends_word(byte),
            Mode::Regex => matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b')'),
            Mode::Double => byte == b'"',
            Mode::Heredoc => false,
            Mode::Arithmetic => byte == b')',
            Mode::Subscript => byte == b']',
            Mode::Operand | Mode::QuotedOperand => byte == b'}',
            Mode::Pattern => matches!(byte, b'}' | b'/'),
        }
    }

    fn backslash(&mut self, parts: &mut Vec<Part>, mode: Mode) -> Parsed<()> {
        self.at += 1;
        match self.rest().chars().next() {
            Some('\n') => self.at += 1,
            Some(next) if mode.is_escaped(next) => {
                if !mode.is_quoted() {
                    self.count_node()?;
                }
                push_text(parts, next.encode_utf8(&mut [0; 4]), true);
                self.at += next.len_utf8();
            }
            _ => push_text(parts, "\\", true),
        }
        Ok(())
    }

    fn single_quoted(&mut self) -> Parsed<Part> {
        self.count_node()?;
        let Some((text, _)) = self.rest()[1..].split_once('\'') else { return self.unclosed() };
        self.at += text.len() + 2;
        Ok(Part::Quoted(text.to_owned()))
    }

    fn double_quoted(&mut self) -> Parsed<Part> {
        self.at += 1;
        let parts = self.nested(|parser| parser.parts(Mode::Double))?;
        self.expect("\"").map(|()| Part::Double(parts))
    }

    /// What a `$` starts. `None` if it is only a dollar sign.
    fn dollar(&mut self, mode: Mode) -> Parsed<Option<Part>> {
        self.at += 1;
        while self.eat("\\\n") {}
        Ok(Some(match self.peek() {
            Some(b'(') if self.at_arithmetic() => Part::Arithmetic(self.arithmetic()?),
            Some(b'(') => Part::Substitution(self.substitution("(")?),
            Some(b'[') => Part::Arithmetic(self.subscript()?.unwrap_or_default()),
            Some(b'{') => self.braced_parameter(mode)?,
            Some(b'\'') if !matches!(mode, Mode::Double | Mode::Heredoc) => self.ansi_c_quoted()?,
            Some(b'"') if !mode.is_quoted() => self.double_quoted()?,
            _ => return Ok(self.unbraced_parameter()),
        }))
    }

    fn ansi_c_quoted(&mut self) -> Parsed<Part> {
        self.at += 1;
        let start = self.at;
        loop {
            match self.next_char() {
                Some('\'') => return Ok(Part::Quoted(unescape(&self.text[start..self.at - 1], Escapes::AnsiC))),
                Some('\\') => drop(self.next_char()),
                Some(_) => {}
                None => return Err(INVALID),
            }
        }
    }

    fn substitution(&mut self, opener: &str) -> Parsed<List> {
        self.expect(opener)?;
        // A line end inside the substitution doesn't start the bodies of heredocs opened outside it.
        let outer = std::mem::take(&mut self.pending);
        self.open_substitutions += 1;
        let list = self.nested(Self::list);
        self.open_substitutions -= 1;
        let inner = std::mem::replace(&mut self.pending, outer);
        self.pending.extend(inner);
        let list = list?;
        self.expect(")").map(|()| list)
    }

    fn backticks(&mut self, mode: Mode) -> Parsed<Part> {
        self.at += 1;
        let (start, mut text) = (self.at, String::new());
        loop {
            match self.next_char().ok_or(INVALID)? {
                '`' => return Ok(Part::Substitution(self.inner(&text, start).script())),
                '\\' => {
                    let next = self.next_char().ok_or(INVALID)?;
                    if !("$`\\".contains(next) || (next == '"' && mode == Mode::Double)) {
                        text.push('\\');
                    }
                    text.push(next);
                }
                other => text.push(other),
            }
        }
    }

    /// Whether `((` opens arithmetic, rather than two subshells: it does if its match is `))`.
    pub(super) fn at_arithmetic(&self) -> bool {
        /// Keeps a text of many unclosed parentheses from being scanned to its end for each.
        const LOOKAHEAD: usize = 16 << 10;
        let Some(inside) = self.rest().strip_prefix("((") else { return false };
        let (mut open, mut quote) = (0_usize, None);
        let mut bytes = inside.bytes().take(LOOKAHEAD);
        while let Some(byte) = bytes.next() {
            match (byte, quote) {
                (b'\\', None | Some(b'"')) => drop(bytes.next()),
                (_, Some(closer)) => quote = quote.filter(|_| byte != closer),
                (b'\'' | b'"', None) => quote = Some(byte),
                (b'(', None) => open += 1,
                (b')', None) if open == 0 => return bytes.next() == Some(b')'),
                (b')', None) => open -= 1,
                _ => {}
            }
        }
        true
    }

    pub(super) fn arithmetic(&mut self) -> Parsed<Vec<Part>> {
        self.expect("((")?;
        let parts = self.parts(Mode::Arithmetic)?;
        self.expect("))").map(|()| parts)
    }

    pub(super) fn subscript(&mut self) -> Parsed<Option<Vec<Part>>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let parts = self.parts(Mode::Subscript)?;
        self.expect("]").map(|()| Some(parts))
    }
}

impl<'t> Parser<'t> {
    /// The next character, and all after it that can't be special in this mode.
    fn plain_run(&mut self, mode: Mode) -> &'t str {
        let rest = self.rest();
        let after = &rest.as_bytes()[1..];
        let length = match mode {
            Mode::Heredoc => memchr::memchr3(b'\\', b'$', b'`', after),
            Mode::Double => after.iter().position(|byte| matches!(byte, b'\\' | b'$' | b'`' | b'"')),
            Mode::Pattern => after.iter().position(|byte| may_be_special(*byte) || *byte == b'/'),
            _ => after.iter().position(|byte| may_be_special(*byte)),
        };
        let text = &rest[..length.map_or(rest.len(), |length| length + 1)];
        self.at += text.len();
        text
    }
}

fn may_be_special(byte: u8) -> bool {
    ends_word(byte) || matches!(byte, b'\\' | b'$' | b'`' | b'"' | b'\'' | b'[' | b']' | b'}')
}

fn push_text(parts: &mut Vec<Part>, text: &str, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => parts.push(Part::Quoted(text.to_owned())),
        (_, false) => parts.push(Part::Bare(text.to_owned())),
    }
}
