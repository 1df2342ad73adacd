//! Expressions.

use std::rc::Rc;

use super::cursor::{Fault, Parse, Parser, ends_word, is_dash, is_in_name, is_quote};
use super::tree::{Comparison, Expression, Form, Mark, Operator, Suffix};
use crate::value::pattern::Case;

/// How tightly an operator binds, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Logical,
    Bitwise,
    Comparing,
    Coalescing,
    Adding,
    Multiplying,
    Formatting,
    Ranging,
    Operand,
}

#[rustfmt::skip]
const LEVELS: [Level; 9] = [
    Level::Logical, Level::Bitwise, Level::Comparing, Level::Coalescing, Level::Adding, Level::Multiplying, Level::Formatting,
    Level::Ranging, Level::Operand,
];

/// Whether a comma makes a list, or ends the expression as it does among a method's arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Commas {
    Join,
    Separate,
}

#[rustfmt::skip]
const COMPARISONS: [(&str, &str, Comparison); 7] = [
    ("eq", "ne", Comparison::Equal), ("lt", "ge", Comparison::Less), ("gt", "le", Comparison::Greater),
    ("like", "notlike", Comparison::Like), ("match", "notmatch", Comparison::Match),
    ("contains", "notcontains", Comparison::Contains), ("in", "notin", Comparison::In),
];

/// The operator that is written as a dash and `name`, which is in lower case.
pub fn operator_named(name: &str) -> Option<Operator> {
    leveled(name).map(|(operator, _)| operator)
}

fn leveled(name: &str) -> Option<(Operator, Level)> {
    let of_text = |name: &str, case| match name {
        "split" => Some(Operator::Split(case)),
        "replace" => Some(Operator::Replace(case)),
        _ => {
            let (_, negation, by) =
                COMPARISONS.iter().find(|(plain, negation, _)| name == *plain || name == *negation)?;
            Some(Operator::Compare { by: *by, case, is_negated: name == *negation })
        }
    };
    Some(match name {
        "and" => (Operator::And, Level::Logical),
        "or" => (Operator::Or, Level::Logical),
        "xor" => (Operator::Other, Level::Logical),
        "band" | "bor" | "bxor" => (Operator::Other, Level::Bitwise),
        "shl" | "shr" => (Operator::Other, Level::Comparing),
        "join" => (Operator::Join, Level::Comparing),
        "as" => (Operator::As, Level::Comparing),
        "is" | "isnot" => (Operator::Is { is_negated: name == "isnot" }, Level::Comparing),
        "f" => (Operator::Format, Level::Formatting),
        _ => {
            let operator = (of_text(name, Case::Folded).or_else(|| of_text(name.strip_prefix('i')?, Case::Folded)))
                .or_else(|| of_text(name.strip_prefix('c')?, Case::Exact));
            (operator?, Level::Comparing)
        }
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, commas: Commas) -> Parse<Expression> {
        let start = self.at;
        let condition = self.operation(Level::Logical, commas)?;
        if self.rest().starts_with("??") || !self.eat("?") {
            return Ok(condition);
        }
        let branch = |parser: &mut Self| {
            parser.skip_lines();
            parser.nested(|parser| parser.expression(commas))
        };
        let chosen = branch(self)?;
        self.expect(":")?;
        let form = Form::Choice(Box::new([condition, chosen, branch(self)?]));
        Ok(Expression { span: self.since(start), form })
    }

    /// An operand, and then the operators that bind at least as tightly as `loosest`.
    fn operation(&mut self, loosest: Level, commas: Commas) -> Parse<Expression> {
        let start = self.at;
        let mut left = self.list(commas)?;
        while let Some((_, level, _)) = self.binary_operator().filter(|(_, level, _)| *level >= loosest) {
            let mut rest = Vec::new();
            while let Some((operator, _, length)) = self.binary_operator().filter(|(_, next, _)| *next == level) {
                self.at += length;
                self.skip_lines();
                rest.push((operator, self.operation(LEVELS[level as usize + 1], commas)?));
            }
            left = Expression { span: self.since(start), form: Form::Operation(Box::new(left), rest) };
        }
        Ok(left)
    }

    /// The letters after the dash here in lower case, and the length of both.
    fn dashed(&self) -> Option<(String, usize)> {
        const LONGEST: usize = "inotcontains".len();
        let after = self.rest().strip_prefix(is_dash)?;
        let letters = after.bytes().take(LONGEST + 1).take_while(u8::is_ascii_alphabetic).count();
        Some((after[..letters].to_ascii_lowercase(), self.rest().len() - after.len() + letters))
    }

    fn binary_operator(&mut self) -> Option<(Operator, Level, usize)> {
        self.skip_blanks();
        let (operator, level, length) = match (self.dashed(), self.peek()?, self.second()) {
            (_, _, Some('=')) | (_, '*', Some('>')) => return None,
            (Some((name, length)), ..) if name.is_empty() => (Operator::Subtract, Level::Adding, length),
            (Some((name, length)), ..) => leveled(&name).map(|(operator, level)| (operator, level, length))?,
            (_, '?', Some('?')) if !self.rest().starts_with("??=") => (Operator::Coalesce, Level::Coalescing, 2),
            (_, '.', Some('.')) => (Operator::Range, Level::Ranging, 2),
            (_, '+', _) => (Operator::Add, Level::Adding, 1),
            (_, '*', _) => (Operator::Multiply, Level::Multiplying, 1),
            (_, '/' | '%', _) => (Operator::Other, Level::Multiplying, 1),
            _ => return None,
        };
        Some((operator, level, length))
    }

    fn list(&mut self, commas: Commas) -> Parse<Expression> {
        if commas == Commas::Join { self.joined_by_commas(Self::unary) } else { self.unary() }
    }

    pub(super) fn joined_by_commas(&mut self, item: fn(&mut Self) -> Parse<Expression>) -> Parse<Expression> {
        let start = self.at;
        let mut items = vec![item(self)?];
        while self.eat_on_line(",") {
            self.skip_lines();
            items.push(item(self)?);
        }
        Ok(if items.len() == 1 {
            items.remove(0)
        } else {
            Expression { span: self.since(start), form: Form::List(items) }
        })
    }

    /// The operator that stands before an operand here, with its length.
    fn prefix(&self) -> Option<(Operator, usize)> {
        match (self.dashed(), self.peek()?) {
            (Some((name, length)), _) => match name.as_str() {
                "" => Some((Operator::Subtract, length)),
                "not" => Some((Operator::Not, length)),
                "bnot" => Some((Operator::Other, length)),
                "join" | "split" | "isplit" | "csplit" => Some((operator_named(&name)?, length)),
                _ => None,
            },
            (_, '!') if !self.second().is_some_and(char::is_alphabetic) => Some((Operator::Not, 1)),
            (_, '+') => Some((Operator::Add, 1)),
            _ => None,
        }
    }

    /// Whether what comes next is an expression, and so no command.
    pub(super) fn is_at_expression(&self) -> bool {
        let is_operand = match (self.peek(), self.second()) {
            (Some('$'), next) => next.is_some_and(|c| is_in_name(c) || "({?$^".contains(c)),
            (Some(c), _) => is_quote(c) || "(@{[,".contains(c),
            (None, _) => false,
        };
        let is_word = self.rest().strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        is_operand || (self.prefix().is_some() && !is_word) || self.number_length().is_some()
    }

    pub(super) fn unary(&mut self) -> Parse<Expression> {
        self.count_node()?;
        let start = self.at;
        let operand = |parser: &mut Self| {
            parser.skip_lines();
            parser.nested(Self::unary).map(Box::new)
        };
        let form = if let Some(step) = self.step() {
            Form::Step(operand(self)?, step)
        } else if self.eat(",") {
            Form::List(vec![*operand(self)?])
        } else if let Some((operator, length)) = self.prefix() {
            self.at += length;
            Form::Prefixed(operator, operand(self)?)
        } else if self.peek() == Some('[') {
            let mark = self.mark()?;
            let is_static = self.rest().starts_with([':', '.']);
            self.skip_blanks();
            if is_static || !self.is_at_expression() || self.peek() == Some(',') {
                return self.suffixed(Expression { span: self.since(start), form: Form::Type(mark.name) });
            }
            Form::Cast(mark, operand(self)?)
        } else {
            let operand = self.primary()?;
            self.skip_blanks();
            match self.step() {
                Some(step) => Form::Step(Box::new(operand), step),
                None => return Ok(operand),
            }
        };
        Ok(Expression { span: self.since(start), form })
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)].into_iter().find(|(token, _)| self.eat(token)).map(|(_, step)| step)
    }

    /// A type or an attribute, in its brackets.
    pub(super) fn mark(&mut self) -> Parse<Mark> {
        self.expect("[")?;
        let (rest, mut open) = (self.rest(), 0_usize);
        let mut length = 0;
        for (at, c) in rest.char_indices() {
            length = at;
            match c {
                '[' => open += 1,
                ']' if open > 0 => open -= 1,
                _ if is_in_name(c) || c.is_whitespace() || ".,`+=\\-".contains(c) => {}
                _ => break,
            }
        }
        self.at += length;
        let name = rest[..length].trim().to_lowercase();
        let args = if self.eat("(") { self.separated(")", Self::attribute_argument)? } else { Vec::new() };
        self.expect("]")?;
        Ok(Mark { name: name.strip_prefix("system.").unwrap_or(&name).to_owned(), args })
    }

    /// One that is named comes to its name, unless its value may run code.
    fn attribute_argument(&mut self) -> Parse<Expression> {
        if !self.peek().is_some_and(char::is_alphabetic) {
            return self.expression(Commas::Separate);
        }
        let name = self.name()?;
        self.skip_blanks();
        if !self.eat("=") {
            return Ok(name);
        }
        self.skip_lines();
        let value = self.expression(Commas::Separate)?;
        Ok(if matches!(value.form, Form::Block(_)) { value } else { name })
    }

    fn name(&mut self) -> Parse<Expression> {
        let start = self.at;
        let form = Form::Literal(self.take_while(is_in_name).to_owned());
        if self.at == start { Err(Fault::Syntax) } else { Ok(Expression { span: self.since(start), form }) }
    }

    /// The length of the number here. `7z` is a program's name.
    fn number_length(&self) -> Option<usize> {
        #[rustfmt::skip]
        const SUFFIXES: [&str; 17] = ["", "l", "d", "u", "y", "s", "n", "ul", "us", "uy", "kb", "mb", "gb", "tb", "pb", "lgb", "dgb"];
        let rest = self.rest();
        let digits = |from: usize, radix| from + rest[from..].chars().take_while(|c| c.is_digit(radix)).count();
        let has_digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let mut end =
            if ["0x", "0X", "0b"].iter().any(|base| rest.starts_with(base)) { digits(2, 16) } else { digits(0, 10) };
        if rest[end..].starts_with('.') && !rest[end..].starts_with("..") && (end > 0 || has_digit_at(1)) {
            end = digits(end + 1, 10);
        }
        if end > 0 && rest[end..].starts_with(['e', 'E']) {
            let exponent = end + 1 + usize::from(rest[end + 1..].starts_with(['+', '-']));
            end = if has_digit_at(exponent) { digits(exponent, 10) } else { end };
        }
        let letters = rest[end..].bytes().take(4).take_while(u8::is_ascii_alphabetic).count();
        let is_ended = rest[end + letters..]
            .chars()
            .next()
            .is_none_or(|c| ends_word(c) || is_dash(c) || "!#%*+./<=>]?:".contains(c));
        let is_suffix = SUFFIXES.iter().any(|suffix| suffix.eq_ignore_ascii_case(&rest[end..end + letters]));
        (end > 0 && is_suffix && is_ended).then_some(end + letters)
    }

    /// An operand with its members and indices.
    pub(super) fn primary(&mut self) -> Parse<Expression> {
        let operand = self.operand()?;
        self.suffixed(operand)
    }

    fn operand(&mut self) -> Parse<Expression> {
        let start = self.at;
        let form = if self.eat("(") {
            Form::Parenthesised(Box::new(self.statement_in_parentheses()?))
        } else if self.eat("$(") {
            Form::Output(self.body_until(")")?)
        } else if self.eat("@(") {
            Form::Array(self.body_until(")")?)
        } else if self.eat("@{") {
            self.nested(Self::table)?
        } else if self.peek() == Some('{') {
            Form::Block(Rc::new(self.block()?))
        } else if self.is_at_string() {
            self.string()?
        } else if let Some(variable) = self.variable('$')? {
            Form::Variable(variable)
        } else {
            let number = &self.rest()[..self.number_length().ok_or(Fault::Syntax)?];
            self.at += number.len();
            Form::Number(number.to_owned())
        };
        Ok(Expression { span: self.since(start), form })
    }

    fn table(&mut self) -> Parse<Form> {
        let mut entries = Vec::new();
        self.skip_separators();
        while !self.eat("}") {
            let start = self.at;
            let key = if self.is_at_expression() {
                self.unary()?
            } else {
                let form = Form::Literal(self.take_while(|c| !ends_word(c) && c != '=').to_owned());
                Expression { span: self.since(start), form }
            };
            self.expect("=")?;
            self.skip_lines();
            entries.push((key, self.statement()?));
            self.skip_separators();
        }
        Ok(Form::Table(entries))
    }

    fn suffixed(&mut self, operand: Expression) -> Parse<Expression> {
        let mut suffixes = Vec::new();
        loop {
            if self.eat("[") || self.eat("?[") {
                self.skip_lines();
                suffixes.push(Suffix::Index(self.nested(|parser| parser.expression(Commas::Join))?));
                self.expect("]")?;
            } else if self.eat_member_mark() {
                suffixes.push(self.member()?);
            } else if suffixes.is_empty() {
                return Ok(operand);
            } else {
                return Ok(Expression {
                    span: self.since(operand.span.start),
                    form: Form::Suffixed(Box::new(operand), suffixes),
                });
            }
            self.count_node()?;
        }
    }

    /// Takes a dot or `::` if a member's name follows. That may be on the next line.
    fn eat_member_mark(&mut self) -> bool {
        let before = self.at;
        if !self.rest().starts_with("..") && (self.eat(".") || self.eat("::") || self.eat("?.")) {
            self.skip_lines();
            if self.peek().is_some_and(|c| is_in_name(c) || is_quote(c) || "$(".contains(c)) {
                return true;
            }
        }
        self.at = before;
        false
    }

    fn member(&mut self) -> Parse<Suffix> {
        let name = if self.peek().is_some_and(is_in_name) { self.name()? } else { self.operand()? };
        // The type arguments of a generic method.
        if self.peek() == Some('[') && self.second().is_some_and(char::is_alphabetic) {
            self.mark()?;
        }
        let takes_block = name
            .as_text()
            .is_some_and(|name| ["where", "foreach"].iter().any(|method| method.eq_ignore_ascii_case(name)));
        self.changes += usize::from(self.rest().starts_with(['(', '{']));
        Ok(if self.eat("(") {
            Suffix::Call(name, self.separated(")", |parser| parser.expression(Commas::Separate))?)
        } else if takes_block && self.peek() == Some('{') {
            Suffix::Call(name, vec![self.operand()?])
        } else {
            Suffix::Member(name)
        })
    }
}
