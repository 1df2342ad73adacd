//! Strings, words and variables.

use super::cursor::{Fault, Parse, Parser, ends_word, is_double_quote, is_in_name, is_quote, is_single_quote};
use super::tree::{Expression, Form, Variable};
use crate::value::Span;

/// The parts of a string or a word.
#[derive(Default)]
struct Pieces(Vec<Expression>);

impl Pieces {
    fn push(&mut self, c: char) {
        self.push_str(c.encode_utf8(&mut [0; 4]));
    }

    fn push_str(&mut self, more: &str) {
        match self.0.last_mut() {
            Some(Expression { form: Form::Literal(text), .. }) => text.push_str(more),
            _ => self.0.push(Expression { span: Span::default(), form: Form::Literal(more.to_owned()) }),
        }
    }
}

impl Parser<'_> {
    pub(super) fn is_at_string(&self) -> bool {
        self.rest().strip_prefix('@').unwrap_or(self.rest()).starts_with(is_quote)
    }

    pub(super) fn string(&mut self) -> Parse<Form> {
        let (is_here, mut pieces) = (self.eat("@"), Pieces::default());
        let is_literal = self.take().is_some_and(is_single_quote);
        match (is_here, is_literal) {
            (true, _) => self.here_string(&mut pieces, if is_literal { is_single_quote } else { is_double_quote })?,
            (false, true) => self.single_quoted(&mut pieces)?,
            (false, false) => self.double_quoted(&mut pieces)?,
        }
        Ok(Form::Expanded(pieces.0))
    }

    fn single_quoted(&mut self, pieces: &mut Pieces) -> Parse<()> {
        loop {
            match self.take().ok_or(Fault::Syntax)? {
                c if is_single_quote(c) && !self.take_if(is_single_quote) => return Ok(()),
                c => pieces.push(c),
            }
        }
    }

    fn double_quoted(&mut self, pieces: &mut Pieces) -> Parse<()> {
        loop {
            if !self.take_if(is_double_quote) {
                self.piece(pieces)?;
            } else if self.take_if(is_double_quote) {
                pieces.push('"');
            } else {
                return Ok(());
            }
        }
    }

    /// It ends at a line that begins with its quote and `@`.
    fn here_string(&mut self, pieces: &mut Pieces, is_its_quote: fn(char) -> bool) -> Parse<()> {
        let closes = |rest: &str| rest.strip_prefix(is_its_quote).is_some_and(|rest| rest.starts_with('@'));
        self.take_while(|c| c == ' ' || c == '\t' || c == '\r');
        if !self.eat("\n") {
            return Err(Fault::Syntax);
        }
        let mut is_closed = closes(self.rest());
        while !is_closed {
            if self.eat("\r\n") || self.eat("\n") {
                is_closed = closes(self.rest());
                (!is_closed).then(|| pieces.push('\n'));
            } else if is_its_quote('"') && !self.rest().starts_with("`\n") {
                self.piece(pieces)?;
            } else {
                pieces.push(self.take().ok_or(Fault::Syntax)?);
            }
        }
        self.take();
        self.expect("@")
    }

    /// Some plain text, or one escape, variable or subexpression of a text that is expanded.
    fn piece(&mut self, pieces: &mut Pieces) -> Parse<()> {
        let start = self.at;
        let form = if self.peek().is_some_and(|c| c.is_ascii_alphanumeric()) {
            pieces.push_str(self.take_while(|c| c.is_ascii_alphanumeric()));
            return Ok(());
        } else if self.eat("$(") {
            Form::Output(self.body_until(")")?)
        } else if let Some(variable) = self.variable('$')? {
            Form::Variable(variable)
        } else {
            let c = self.take().ok_or(Fault::Syntax)?;
            pieces.push(if c == '`' { self.escaped() } else { c });
            return Ok(());
        };
        pieces.0.push(Expression { span: self.since(start), form });
        self.count_node()
    }

    fn escaped(&mut self) -> char {
        const ESCAPES: [(char, char); 9] = [
            ('0', '\0'),
            ('a', '\x07'),
            ('b', '\x08'),
            ('e', '\x1b'),
            ('f', '\x0c'),
            ('n', '\n'),
            ('r', '\r'),
            ('t', '\t'),
            ('v', '\x0b'),
        ];
        if self.eat("u{") {
            let code = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16).ok();
            self.eat("}");
            // An escape mustn't forge a hole.
            let spelled = code.and_then(char::from_u32).filter(|c| *c < '\u{100000}');
            return spelled.unwrap_or(char::REPLACEMENT_CHARACTER);
        }
        let c = self.take().unwrap_or('`');
        ESCAPES.iter().find(|(letter, _)| *letter == c).map_or(c, |(_, meant)| *meant)
    }

    /// The variable here, if `sigil` and a name come next.
    pub(super) fn variable(&mut self, sigil: char) -> Parse<Option<Variable>> {
        let is_in_variable = |c: char| is_in_name(c) || c == '?';
        if self.peek() != Some(sigil)
            || !self.second().is_some_and(|c| is_in_variable(c) || (sigil == '$' && "{$^".contains(c)))
        {
            return Ok(None);
        }
        self.take();
        let (start, rest) = (self.at, self.rest());
        let written = if self.eat("{") {
            while let Some(c) = self.take().filter(|c| *c != '}') {
                (c == '`').then(|| self.take());
            }
            rest[1..self.at - start].strip_suffix('}').ok_or(Fault::Syntax)?
        } else {
            if !self.take_if(|c| "$^?".contains(c)) {
                self.take_while(is_in_variable);
                while self.peek() == Some(':') && self.second().is_some_and(is_in_variable) {
                    self.take();
                    self.take_while(is_in_variable);
                }
            }
            &rest[..self.at - start]
        };
        let (qualifier, name) = written.split_once(':').unwrap_or(("", written));
        Ok(Some(Variable { qualifier: qualifier.to_lowercase(), name: name.to_owned() }))
    }

    /// An argument that doesn't begin with a quote, although there may be some in it.
    pub(super) fn word(&mut self) -> Parse<Form> {
        let (start, mut pieces) = (self.at, Pieces::default());
        while self.peek().is_some_and(|c| !ends_word(c))
            && !self.rest().starts_with("`\n")
            && !self.rest().starts_with("`\r")
        {
            if self.take_if(is_single_quote) {
                self.single_quoted(&mut pieces)?;
            } else if self.take_if(is_double_quote) {
                self.double_quoted(&mut pieces)?;
            } else {
                self.piece(&mut pieces)?;
            }
        }
        if self.at == start { Err(Fault::Syntax) } else { Ok(Form::Word(pieces.0)) }
    }
}
