//! Pipelines, and commands with their arguments.

use super::cursor::{Fault, Parse, Parser, ends_word, is_dash, is_in_name, is_quote};
use super::expression::Commas;
use super::tree::{Chain, Element, Expression, Form, Kind, Logic, Operator, Redirect, Stage, Work};
use crate::value::Span;

#[rustfmt::skip]
const ASSIGNMENTS: [(&str, Option<Operator>); 7] = [
    ("=", None), ("+=", Some(Operator::Add)), ("-=", Some(Operator::Subtract)), ("*=", Some(Operator::Multiply)),
    ("/=", Some(Operator::Other)), ("%=", Some(Operator::Other)), ("??=", Some(Operator::Coalesce)),
];

impl Parser<'_> {
    pub(super) fn chain_or_assignment(&mut self) -> Parse<Kind> {
        let stage = match self.stage()? {
            Stage { work: Work::Expression(target), .. }
                if let Some((_, operator)) = ASSIGNMENTS.iter().find(|(token, _)| self.eat(token)) =>
            {
                self.skip_lines();
                self.changes += 1;
                return Ok(Kind::Assign {
                    target,
                    operator: *operator,
                    value: Box::new(self.nested(Self::statement)?),
                });
            }
            stage => stage,
        };
        let (first, mut rest) = (self.pipeline(stage)?, Vec::new());
        while let Some((_, logic)) =
            [("&&", Logic::And), ("||", Logic::Or)].into_iter().find(|(token, _)| self.eat(token))
        {
            self.skip_lines();
            let stage = self.stage()?;
            rest.push((logic, self.pipeline(stage)?));
        }
        Ok(Kind::Chain(Chain { first, rest, is_job: self.eat("&") }))
    }

    fn pipeline(&mut self, first: Stage) -> Parse<Vec<Stage>> {
        let mut stages = vec![first];
        loop {
            // A pipe may also begin the next line.
            let before = self.at;
            self.skip_lines();
            if self.rest().starts_with("||") || !self.eat("|") {
                self.at = before;
                return Ok(stages);
            }
            self.skip_lines();
            stages.push(self.stage()?);
        }
    }

    fn stage(&mut self) -> Parse<Stage> {
        let (start, mut redirects) = (self.at, Vec::new());
        if self.is_at_expression() {
            let work = Work::Expression(self.expression(Commas::Join)?);
            while self.redirect(&mut redirects)? {}
            return Ok(Stage { span: self.since(start), work, redirects });
        }
        let is_dotted = self.peek() == Some('.')
            && self.second().is_some_and(|c| c.is_whitespace() || is_quote(c) || "$({".contains(c));
        if is_dotted || self.peek() == Some('&') {
            self.take();
            self.skip_blanks();
        }
        let (name, mut elements, mut end) = (self.argument()?, Vec::new(), self.at);
        while !self.is_at_statement_end() && !self.rest().starts_with(['|', '&']) {
            if !self.redirect(&mut redirects)? {
                elements.push(self.element()?);
            }
            end = self.at;
        }
        let span = Span { start, end };
        self.commands.push(span);
        Ok(Stage { span, work: Work::Command { name, is_dotted, elements }, redirects })
    }

    /// Takes a redirection, if one comes next. One that only merges streams leaves nothing.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parse<bool> {
        self.skip_blanks();
        let stream = self.peek().filter(|c| "123456*".contains(*c) && self.second() == Some('>'));
        if stream.is_none() && self.peek() != Some('>') {
            return if self.peek() == Some('<') { Err(Fault::Syntax) } else { Ok(false) };
        }
        self.at += stream.map_or(0, char::len_utf8) + ">".len();
        if !self.eat("&1") && !self.eat("&2") {
            let appends = self.eat(">");
            self.skip_blanks();
            redirects.push(Redirect {
                takes_output: matches!(stream, None | Some('1' | '*')),
                appends,
                file: self.argument()?,
            });
        }
        Ok(true)
    }

    fn element(&mut self) -> Parse<Element> {
        let start = self.at;
        if self.rest().strip_prefix("--%").is_some_and(|rest| rest.starts_with(' ')) {
            self.at += "--% ".len();
            return Ok(Element::Verbatim(self.take_while(|c| !"\n\r|".contains(c)).trim().to_owned()));
        } else if let Some(variable) = self.variable('@')? {
            if self.peek().is_none_or(ends_word) {
                return Ok(Element::Splat(self.since(start), variable));
            }
        } else if self.take_if(is_dash) && self.peek().is_some_and(|c| c.is_alphabetic() || c == '?' || c == '_') {
            let name = self.take_while(|c| is_in_name(c) || c == '-' || c == '?').to_owned();
            if self.eat(":") {
                self.skip_blanks();
                let value =
                    if self.is_at_statement_end() { None } else { Some(self.joined_by_commas(Self::argument)?) };
                return Ok(Element::Parameter(self.since(start), name, value));
            } else if self.peek().is_none_or(|c| ends_word(c) && c != ',') || self.rest().starts_with("`\n") {
                return Ok(Element::Parameter(self.since(start), name, None));
            }
        }
        self.at = start;
        // A leading comma is an argument of its own.
        let has_comma = self.eat(",");
        self.skip_blanks();
        let argument = self.joined_by_commas(Self::argument)?;
        Ok(Element::Argument(if has_comma {
            Expression { span: self.since(start), form: Form::List(vec![argument]) }
        } else {
            argument
        }))
    }

    /// What begins as an expression ends with it, even if no blank follows: `"a"b` is two arguments. But a variable
    /// that text follows is part of a word.
    pub(super) fn argument(&mut self) -> Parse<Expression> {
        self.count_node()?;
        let start = self.at;
        let is_expression = match self.variable('$')? {
            Some(_) => self.peek().is_none_or(|c| ends_word(c) || c == '[' || c == '>') || self.is_at_member(),
            None => {
                self.is_at_string() || ["(", "{", "$(", "@(", "@{"].iter().any(|open| self.rest().starts_with(open))
            }
        };
        self.at = start;
        if is_expression {
            return self.primary();
        }
        let form = self.word()?;
        Ok(Expression { span: self.since(start), form })
    }

    fn is_at_member(&self) -> bool {
        let after_mark = self.rest().strip_prefix('.').or_else(|| self.rest().strip_prefix("::"));
        after_mark.is_some_and(|rest| rest.starts_with(|c| is_in_name(c) || is_quote(c) || "$(".contains(c)))
    }
}
