//! `$name` and `${…}`.

use super::cursor::{Parsed, Parser};
use super::name_length;
use super::tree::*;
use super::word::Mode;

const SPECIAL: [char; 7] = ['@', '*', '#', '?', '-', '$', '!'];

impl Parser<'_> {
    pub(super) fn unbraced_parameter(&mut self) -> Option<Part> {
        let rest = self.rest();
        let single = rest.starts_with(SPECIAL) || rest.starts_with(|c: char| c.is_ascii_digit());
        let name = &rest[..if single { 1 } else { name_length(rest) }];
        self.at += name.len();
        let (index, flags, operator) = (None, String::new(), Operator::Unbraced);
        let parameter = Parameter { name: name.to_owned(), index, indirect: false, flags, operator };
        (!name.is_empty()).then(|| Part::Parameter(Box::new(parameter)))
    }

    pub(super) fn braced_parameter(&mut self, around: Mode) -> Parsed<Part> {
        self.expect("{")?;
        // bash 5.3 runs `${ command; }` in the current shell.
        if matches!(self.peek(), Some(b' ' | b'\t' | b'\n')) {
            let list = self.list()?;
            return self.expect("}").map(|()| Part::Substitution(list));
        }
        let flags = self.zsh_flags();
        let names_next = self.peek_at(1).is_some_and(|next| next.is_ascii_alphanumeric() || b"_@*".contains(&next));
        let length = names_next && self.eat("#");
        let indirect = names_next && !length && self.eat("!");
        let name = self.parameter_name();
        let index = self.subscript()?;
        let operator = match self.operator(around)? {
            Operator::Plain if length => Operator::Length,
            operator => operator,
        };
        self.expect("}")?;
        Ok(Part::Parameter(Box::new(Parameter { name, index, indirect, flags, operator })))
    }

    fn zsh_flags(&mut self) -> String {
        let rest = self.rest();
        let is_flag = |byte: &u8| byte.is_ascii_alphabetic() || b"@:,./ ".contains(byte);
        let length = match rest.strip_prefix('(').map(|inside| inside.bytes().take_while(is_flag).count()) {
            Some(count) if rest[count + 1..].starts_with(')') => count + 2,
            _ => rest.bytes().take_while(|byte| b"=~^".contains(byte)).count(),
        };
        self.at += length;
        rest[..length].to_owned()
    }

    fn parameter_name(&mut self) -> String {
        let rest = self.rest();
        let nested = ["${", "$("].iter().any(|opener| rest.starts_with(opener));
        let length = match rest.bytes().take_while(u8::is_ascii_digit).count() {
            0 if rest.starts_with(SPECIAL) && !nested => 1,
            0 => name_length(rest),
            digits => digits,
        };
        self.at += length;
        rest[..length].to_owned()
    }

    fn operator(&mut self, around: Mode) -> Parsed<Operator> {
        if self.looking_at("}") {
            return Ok(Operator::Plain);
        }
        let colon = self.eat(":");
        let fallbacks =
            [("-", Fallback::Use), ("=", Fallback::Assign), ("?", Fallback::Require), ("+", Fallback::Alternative)];
        if let Some(kind) = self.eat_any(&fallbacks) {
            let word = self.parts(if around.is_quoted() { Mode::QuotedOperand } else { Mode::Operand })?;
            return Ok(Operator::Fallback { kind, colon, word });
        }
        if colon {
            return Ok(Operator::Slice(self.parts(Mode::Operand)?));
        }
        let trims = [
            ("##", (Side::Start, Length::Longest)),
            ("#", (Side::Start, Length::Shortest)),
            ("%%", (Side::End, Length::Longest)),
            ("%", (Side::End, Length::Shortest)),
        ];
        if let Some((side, length)) = self.eat_any(&trims) {
            return Ok(Operator::Trim { side, length, pattern: self.parts(Mode::Operand)? });
        }
        let scopes = [
            ("//", ReplaceScope::All),
            ("/#", ReplaceScope::Anchored(Side::Start)),
            ("/%", ReplaceScope::Anchored(Side::End)),
            ("/", ReplaceScope::First),
        ];
        let Some(scope) = self.eat_any(&scopes) else { return Ok(Operator::Other(self.parts(Mode::Operand)?)) };
        // In `${name///}` the third slash is the pattern.
        let mut pattern = Vec::new();
        if scope == ReplaceScope::All && self.eat("/") {
            pattern.push(Part::Quoted("/".to_owned()));
        }
        self.parts_into(&mut pattern, Mode::Pattern)?;
        let with = if self.eat("/") { self.parts(Mode::Operand)? } else { Vec::new() };
        Ok(Operator::Replace { scope, pattern, with })
    }
}
