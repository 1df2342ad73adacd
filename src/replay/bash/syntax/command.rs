//! Lists, pipelines, simple commands and redirections.

use std::rc::Rc;

use super::cursor::{Failure, INVALID, Parsed, Parser, ends_word};
use super::name_length;
use super::tree::*;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The builtins whose operands may be assignments.
pub const DECLARATIONS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

impl Parser<'_> {
    /// The whole text. After an error it resumes on the next line, because another shell may accept what bash
    /// refuses, and run the rest.
    pub(super) fn script(&mut self) -> List {
        let mut list = Vec::new();
        loop {
            self.skip_lines();
            if self.peek().is_none() {
                self.read_heredocs();
                return list;
            }
            let start = self.at;
            // A stray closer spoils the command before it too.
            let item = self
                .item()
                .and_then(|item| if self.looking_at(")") || self.at_arm_end() { Err(INVALID) } else { Ok(item) });
            match item {
                Ok(item) => list.push(item),
                Err(failure) => {
                    self.recover(start, failure);
                    list.push(self.unparsed(start, failure));
                }
            }
        }
    }

    pub(super) fn unparsed(&self, start: usize, failure: Failure) -> Item {
        Item::of(Command { span: self.span_from(start), kind: Kind::Unparsed(failure.0), redirects: Vec::new() })
    }

    /// Items up to a closing keyword or bracket. May be empty.
    pub(super) fn list(&mut self) -> Parsed<List> {
        let mut list = Vec::new();
        loop {
            self.skip_lines();
            if self.at_list_end() {
                list.shrink_to_fit();
                return Ok(list);
            }
            list.push(self.item()?);
        }
    }

    fn at_list_end(&self) -> bool {
        matches!(self.peek(), None | Some(b')')) || self.at_arm_end() || CLOSERS.contains(&self.keyword())
    }

    fn at_arm_end(&self) -> bool {
        self.looking_at(";;") || self.looking_at(";&")
    }

    fn item(&mut self) -> Parsed<Item> {
        let mut item = Item { first: self.pipeline()?, rest: Vec::new(), background: false };
        while let Some(logic) = self.eat_any(&[("&&", Logic::And), ("||", Logic::Or)]) {
            self.skip_lines();
            item.rest.push((logic, self.pipeline()?));
        }
        if self.at_list_end() || self.peek() == Some(b'\n') || self.eat(";") {
            return Ok(item);
        }
        self.expect("&")?;
        item.background = true;
        Ok(item)
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let start = self.at;
        let mut negated = false;
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                self.skip_blanks();
                self.eat_keyword("-p");
                self.skip_blanks();
                self.eat_keyword("--");
            } else {
                break;
            }
            self.skip_blanks();
        }
        if self.at > start && matches!(self.peek(), None | Some(b'\n' | b';')) {
            return Ok(Pipeline { negated, stages: Vec::new() });
        }
        let mut stages = vec![self.command()?];
        while !self.looking_at("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(Pipeline { negated, stages })
    }

    pub(super) fn command(&mut self) -> Parsed<Command> {
        self.nested(|parser| {
            let start = parser.at;
            let Some(kind) = parser.compound()? else { return parser.simple() };
            let mut command = Command { span: parser.span_from(start), kind, redirects: Vec::new() };
            parser.skip_blanks();
            while let Some(redirect) = parser.redirect()? {
                command.redirects.push(redirect);
                command.span = parser.span_from(start);
                parser.skip_blanks();
            }
            Ok(command)
        })
    }

    fn simple(&mut self) -> Parsed<Command> {
        if CLOSERS.contains(&self.keyword()) {
            return Err(INVALID);
        }
        let start = self.at;
        let mut span = self.span_from(start);
        let (mut simple, mut redirects) = (Simple::default(), Vec::new());
        loop {
            let declaring = simple.words.first().and_then(Word::bare).is_some_and(|name| DECLARATIONS.contains(&name));
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if (simple.words.is_empty() || declaring)
                && let Some(assignment) = self.assignment()?
            {
                if declaring { &mut simple.declared } else { &mut simple.assignments }.push(assignment);
            } else {
                simple.words.push(self.word()?);
            }
            span = self.span_from(start);
            self.skip_blanks();
        }
        if let ([name], Some(b'(')) = (simple.words.as_slice(), self.peek()) {
            let name = name.bare().filter(|_| simple.assignments.is_empty()).ok_or(INVALID)?.to_owned();
            let kind = self.function_body(name)?;
            return Ok(Command { span: self.span_from(start), kind, redirects });
        }
        if span.start == span.end {
            return Err(INVALID);
        }
        simple.words.shrink_to_fit();
        simple.assignments.shrink_to_fit();
        Ok(Command { span, kind: Kind::Simple(simple), redirects })
    }

    /// What follows a function's name: `()`, unless the keyword was used, and the body.
    pub(super) fn function_body(&mut self, name: String) -> Parsed<Kind> {
        if self.at_empty_parentheses() {
            self.expect("(")?;
            self.skip_blanks();
            self.expect(")")?;
        }
        self.skip_lines();
        Ok(Kind::Function { name, body: Rc::new(self.command()?) })
    }

    pub(super) fn at_empty_parentheses(&self) -> bool {
        self.rest().strip_prefix('(').is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with(')'))
    }

    pub(super) fn at_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || self.looking_at("<(") || self.looking_at(">(")
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.at;
        let name = &self.rest()[..name_length(self.rest())];
        if name.is_empty() || !assigns(&self.rest()[name.len()..]) {
            return Ok(None);
        }
        self.at += name.len();
        let index = self.subscript()?;
        let append = self.eat("+");
        self.expect("=")?;
        let value = if self.eat("(") { Assigned::Array(self.elements()?) } else { Assigned::Scalar(self.word()?) };
        if matches!(&value, Assigned::Scalar(word) if word.switches_on()) {
            self.flags.insert(name.to_owned());
        }
        Ok(Some(Assignment { span: self.span_from(start), name: name.to_owned(), index, append, value }))
    }

    fn elements(&mut self) -> Parsed<Vec<Element>> {
        let mut elements = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(elements);
            }
            let key = if self.looking_at("[") && assigns(self.rest()) { self.subscript()? } else { None };
            if key.is_some() {
                self.eat("+");
                self.expect("=")?;
            } else if !self.at_word() {
                return Err(INVALID);
            }
            elements.push(Element { key, value: self.word()? });
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.at;
        let descriptor = self.descriptor();
        let may_be_one =
            matches!(self.peek(), Some(b'<' | b'>' | b'&')) && !self.looking_at("<(") && !self.looking_at(">(");
        let operators = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        let Some(operator) = may_be_one.then(|| operators.into_iter().find(|operator| self.eat(operator))).flatten()
        else {
            self.at = start;
            return Ok(None);
        };
        self.skip_blanks();
        if !self.at_word() {
            return Err(INVALID);
        }
        let kind = match operator {
            "<<" | "<<-" => self.open_heredoc(operator)?,
            "<<<" => RedirectKind::HereString(self.word()?),
            "<&" => RedirectKind::DuplicateInput(self.word()?),
            ">&" => RedirectKind::DuplicateOutput(self.word()?),
            "&>" => RedirectKind::Both(FileMode::Truncate, self.word()?),
            "&>>" => RedirectKind::Both(FileMode::Append, self.word()?),
            "<" => RedirectKind::File(FileMode::Read, self.word()?),
            "<>" => RedirectKind::File(FileMode::ReadWrite, self.word()?),
            ">>" => RedirectKind::File(FileMode::Append, self.word()?),
            _ => RedirectKind::File(FileMode::Truncate, self.word()?),
        };
        Ok(Some(Redirect { descriptor, kind }))
    }

    /// The number or `{name}` before a redirection operator.
    fn descriptor(&mut self) -> Option<u32> {
        /// The shell picks this one or a higher one for a name.
        const NAMED: u32 = 10;
        let rest = self.rest();
        let (length, number) = match rest.strip_prefix('{') {
            Some(name) if name[name_length(name)..].starts_with('}') => (name_length(name) + 2, NAMED),
            _ => {
                let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
                (digits, rest[..digits].parse().ok()?)
            }
        };
        rest[length..].starts_with(['<', '>']).then(|| {
            self.at += length;
            number
        })
    }
}

/// Whether the text after a name is an optional subscript, then `=` or `+=`.
fn assigns(after_name: &str) -> bool {
    /// Keeps a line of many unclosed brackets from being scanned once for each.
    const LONGEST_SUBSCRIPT: usize = 512;
    let mut depth = 0;
    for (at, byte) in after_name.bytes().enumerate().take(LONGEST_SUBSCRIPT) {
        match byte {
            b'[' if at == 0 || depth > 0 => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b'\n' => return false,
            _ if depth == 0 => return byte == b'=' || after_name.as_bytes()[at..].starts_with(b"+="),
            _ => {}
        }
    }
    false
}
