//! Blocks, and the statements that begin with a keyword.

use std::rc::Rc;

use super::cursor::{Fault, Parse, Parser, ends_word, is_dash, is_in_name};
use super::expression::{Commas, operator_named};
use super::tree::{Block, Body, Kind, Leaving, Loop, Operator, Parameter, Statement, Test};

impl Parser<'_> {
    /// A block in its braces.
    pub(super) fn block(&mut self) -> Parse<Block> {
        self.expect("{")?;
        let (start, mut block) = (self.at, Block::default());
        let before = self.commands.len() + self.changes;
        self.nested(|parser| parser.block_parts(&mut block))?;
        block.is_only_operators = self.commands.len() + self.changes == before;
        block.span = self.since(start);
        self.expect("}").map(|()| block)
    }

    /// Adds to `block` all up to a closing bracket.
    pub(super) fn block_parts(&mut self, block: &mut Block) -> Parse<()> {
        loop {
            self.skip_separators();
            if self.depth == 0 {
                self.statement_start = self.at;
            }
            let keyword = self.keyword();
            let after = self.rest()[keyword.len()..].trim_start();
            match keyword.as_str() {
                _ if self.rest().is_empty() || self.rest().starts_with([')', '}']) => return Ok(()),
                _ if self.is_at_attribute() => drop(self.mark()?),
                "param" if after.starts_with('(') => {
                    self.at += keyword.len();
                    block.parameters = self.parameters()?;
                }
                "begin" | "process" | "end" | "clean" | "dynamicparam" if after.starts_with('{') => {
                    self.at += keyword.len();
                    let body = self.body()?;
                    match keyword.as_str() {
                        "process" => block.process = Some(body),
                        "end" | "clean" => block.end.extend(body),
                        _ => block.begin.extend(body),
                    }
                }
                _ => block.end.push(self.whole_statement()?),
            }
        }
    }

    fn is_at_attribute(&self) -> bool {
        self.rest()
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start_matches(|c| is_in_name(c) || c == '.').starts_with('('))
    }

    /// A statement, and a pipeline only if nothing follows it on its line.
    fn whole_statement(&mut self) -> Parse<Statement> {
        let statement = self.statement()?;
        let is_open_ended = matches!(&statement.kind, Kind::Chain(chain) if !chain.is_job);
        if is_open_ended && !self.is_at_statement_end() { Err(Fault::Syntax) } else { Ok(statement) }
    }

    fn parameters(&mut self) -> Parse<Vec<Parameter>> {
        self.expect("(")?;
        self.separated(")", Self::parameter)
    }

    fn parameter(&mut self) -> Parse<Parameter> {
        let mut marks = Vec::new();
        while self.peek() == Some('[') {
            self.count_node()?;
            marks.push(self.mark()?);
            self.skip_lines();
        }
        let name = self.variable('$')?.ok_or(Fault::Syntax)?.name;
        self.skip_lines();
        let has_default = self.eat("=");
        self.skip_lines();
        Ok(Parameter { name, marks, default: has_default.then(|| self.expression(Commas::Separate)).transpose()? })
    }

    fn body(&mut self) -> Parse<Body> {
        self.expect("{")?;
        self.body_until("}")
    }

    pub(super) fn body_until(&mut self, close: &str) -> Parse<Body> {
        self.nested(|parser| {
            let mut body = Vec::new();
            parser.skip_separators();
            while !parser.eat(close) {
                body.push(parser.whole_statement()?);
                parser.skip_separators();
            }
            Ok(body)
        })
    }

    /// What follows an opening parenthesis, with the closing one.
    pub(super) fn statement_in_parentheses(&mut self) -> Parse<Statement> {
        self.skip_lines();
        let statement = self.nested(Self::statement)?;
        self.expect(")").map(|()| statement)
    }

    fn condition(&mut self) -> Parse<Statement> {
        self.expect("(")?;
        self.statement_in_parentheses()
    }

    pub(super) fn statement(&mut self) -> Parse<Statement> {
        self.count_node()?;
        if self.peek() == Some(':') && self.second().is_some_and(char::is_alphabetic) {
            self.take_while(|c| !c.is_whitespace());
            self.skip_lines();
        }
        let (start, keyword) = (self.at, self.keyword());
        self.at += keyword.len();
        let kind = match keyword.as_str() {
            "if" => self.conditional()?,
            "while" => {
                Kind::Loop(Box::new(Loop { condition: Some(self.condition()?), body: self.body()?, ..Loop::default() }))
            }
            "do" => self.do_loop()?,
            "for" => self.for_loop()?,
            "foreach" if self.rest().trim_start().starts_with(['(', '-']) => self.for_each()?,
            "switch" => self.switch()?,
            "try" => self.attempt()?,
            "trap" => Kind::Trap(self.handler()?),
            "function" | "filter" | "workflow" => self.function(&keyword)?,
            "class" => self.class()?,
            "enum" => {
                self.take_while(|c| c != '}');
                self.expect("}").map(|()| Kind::Group(Vec::new()))?
            }
            "using" => {
                self.take_while(|c| !"\n;".contains(c));
                Kind::Group(Vec::new())
            }
            "data" => {
                self.take_while(|c| c != '{');
                Kind::Group(self.body()?)
            }
            "break" => self.leave(Leaving::Break)?,
            "continue" => self.leave(Leaving::Continue)?,
            "return" => self.leave(Leaving::Return)?,
            "throw" => self.leave(Leaving::Throw)?,
            "exit" => self.leave(Leaving::Exit)?,
            _ => {
                self.at = start;
                self.chain_or_assignment()?
            }
        };
        Ok(Statement { span: self.since(start), kind })
    }

    fn leave(&mut self, leaving: Leaving) -> Parse<Kind> {
        self.skip_blanks();
        let leaving = match leaving {
            Leaving::Break if !self.take_while(is_in_name).is_empty() => Leaving::BreakTo,
            Leaving::Continue if !self.take_while(is_in_name).is_empty() => Leaving::ContinueTo,
            plain => plain,
        };
        let value = (!self.is_at_statement_end()).then(|| self.nested(Self::statement)).transpose()?;
        Ok(Kind::Leave(leaving, value.map(Box::new)))
    }

    fn conditional(&mut self) -> Parse<Kind> {
        let mut clauses = vec![(self.condition()?, self.body()?)];
        while self.eat_keyword("elseif") {
            clauses.push((self.condition()?, self.body()?));
        }
        Ok(Kind::If { clauses, otherwise: if self.eat_keyword("else") { self.body()? } else { Vec::new() } })
    }

    fn do_loop(&mut self) -> Parse<Kind> {
        let body = self.body()?;
        let endings = [("while", Test::After), ("until", Test::Until)];
        let (_, test) = endings.into_iter().find(|(keyword, _)| self.eat_keyword(keyword)).ok_or(Fault::Syntax)?;
        Ok(Kind::Loop(Box::new(Loop { condition: Some(self.condition()?), body, test, ..Loop::default() })))
    }

    fn for_loop(&mut self) -> Parse<Kind> {
        self.expect("(")?;
        let mut clause = || {
            self.skip_lines();
            let clause = (!self.rest().starts_with([';', ')'])).then(|| self.nested(Self::statement)).transpose();
            self.skip_lines();
            self.eat(";");
            clause
        };
        let (start, condition, step) = (clause()?, clause()?, clause()?);
        self.expect(")")?;
        Ok(Kind::Loop(Box::new(Loop { start, condition, step, body: self.body()?, test: Test::Before })))
    }

    fn for_each(&mut self) -> Parse<Kind> {
        self.take_while(|c| c != '(');
        self.expect("(")?;
        self.skip_lines();
        let variable = self.variable('$')?.ok_or(Fault::Syntax)?;
        self.skip_lines();
        if !self.take_while(char::is_alphabetic).eq_ignore_ascii_case("in") {
            return Err(Fault::Syntax);
        }
        Ok(Kind::ForEach { variable, items: Box::new(self.statement_in_parentheses()?), body: self.body()? })
    }

    fn switch(&mut self) -> Parse<Kind> {
        let (mut comparison, mut case, mut file) = ("eq", "", None);
        self.skip_lines();
        while self.take_if(is_dash) {
            let option = self.take_while(is_in_name).chars().next().map(|letter| letter.to_ascii_lowercase());
            self.skip_lines();
            match option {
                Some('r') => comparison = "match",
                Some('w') => comparison = "like",
                Some('c') => case = "c",
                Some('f') => file = Some(self.argument()?),
                _ => {}
            }
            self.skip_lines();
        }
        let (operator, subject) = match file {
            // Its lines aren't known, so any clause may run.
            Some(file) => (Operator::Other, file.into()),
            None => (operator_named(&[case, comparison].concat()).unwrap_or(Operator::Other), self.condition()?),
        };
        self.expect("{")?;
        let mut clauses = Vec::new();
        self.skip_separators();
        while !self.eat("}") {
            let pattern = if self.eat_keyword("default") { None } else { Some(self.argument()?) };
            clauses.push((pattern, self.body()?));
            self.skip_separators();
        }
        Ok(Kind::Switch { operator, subject: Box::new(subject), clauses })
    }

    fn attempt(&mut self) -> Parse<Kind> {
        let (body, mut handlers) = (self.body()?, Vec::new());
        while self.eat_keyword("catch") {
            handlers.push(self.handler()?);
        }
        Ok(Kind::Try { body, handlers, finally: if self.eat_keyword("finally") { self.body()? } else { Vec::new() } })
    }

    /// The types of errors that it is for, and its body.
    fn handler(&mut self) -> Parse<Body> {
        self.count_node()?;
        self.skip_lines();
        while self.peek() == Some('[') {
            self.mark()?;
            self.skip_lines();
            self.eat(",");
            self.skip_lines();
        }
        self.body()
    }

    fn function(&mut self, keyword: &str) -> Parse<Kind> {
        self.skip_lines();
        let name = self.take_while(|c| !ends_word(c)).rsplit(':').next().unwrap_or("").to_owned();
        let mut block = self.signature_and_block()?;
        if keyword == "filter" {
            block.process = block.process.or_else(|| Some(std::mem::take(&mut block.end)));
        }
        Ok(Kind::Define(vec![(name, Rc::new(block))]))
    }

    fn signature_and_block(&mut self) -> Parse<Block> {
        self.skip_lines();
        let parameters = if self.peek() == Some('(') { self.parameters()? } else { Vec::new() };
        self.skip_lines();
        // A constructor calls that of its base class.
        if self.eat(":") {
            self.take_while(|c| c != '(');
            self.expect("(")?;
            self.separated(")", |parser| parser.expression(Commas::Separate))?;
        }
        let mut block = self.block()?;
        block.parameters.extend(parameters);
        Ok(block)
    }

    fn class(&mut self) -> Parse<Kind> {
        self.take_while(|c| c != '{');
        self.expect("{")?;
        let mut methods = Vec::new();
        self.skip_separators();
        while !self.eat("}") {
            self.count_node()?;
            if self.peek() == Some('[') {
                self.mark()?;
            } else if self.peek() == Some('$') {
                // A property gets its first value when an object is made.
                let property = self.nested(Self::statement)?;
                methods.push((
                    ".new".to_owned(),
                    Rc::new(Block { span: property.span, end: vec![property], ..Block::default() }),
                ));
            } else if !self.eat_keyword("static") && !self.eat_keyword("hidden") {
                let name = format!(".{}", self.take_while(is_in_name));
                methods.push((name, Rc::new(self.signature_and_block()?)));
            }
            self.skip_separators();
        }
        Ok(Kind::Define(methods))
    }
}
