//! Shell arithmetic. A value is `None` where it depends on something unknown.

use super::{Expander, Shell};
use crate::limits;
use crate::replay::bash::syntax::{Part, name_length};
use crate::replay::machine::{Binding, Expanded, Succeeds};

/// Binary operators with how tightly they bind. The longer spellings come first.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("==", 6), ("!=", 6), ("<=", 7), (">=", 7), ("<<", 8), (">>", 8), ("**", 11),
    ("|", 3), ("^", 4), ("&", 5), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

struct Arithmetic<'r, 'a, S> {
    expander: &'r mut Expander<'a, S>,
    rest: &'r str,
    depth: usize,
    /// Whether the part at hand is carried out. The side that `&&`, `||` or `?:` doesn't take is only read.
    is_taken: Succeeds,
}

impl<S: Shell> Expander<'_, S> {
    pub fn arithmetic(&mut self, parts: &[Part]) -> Expanded<Option<i64>> {
        let expression = self.text(parts)?;
        Ok(self.evaluate(&expression))
    }

    pub fn evaluate(&mut self, expression: &str) -> Option<i64> {
        if expression.trim().is_empty() {
            return Some(0);
        }
        let mut arithmetic = Arithmetic { expander: self, rest: expression, depth: 0, is_taken: Succeeds::Yes };
        let mut value = arithmetic.assignment();
        while arithmetic.eat(",") {
            value = arithmetic.assignment();
        }
        value.filter(|_| arithmetic.rest.trim().is_empty())
    }
}

fn truth(value: Option<i64>) -> Succeeds {
    value.map_or(Succeeds::Maybe, |value| Succeeds::when(value != 0))
}

impl<'r, S: Shell> Arithmetic<'r, '_, S> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn name(&mut self) -> &'r str {
        let rest = self.rest.trim_start();
        let name;
        (name, self.rest) = rest.split_at(name_length(rest));
        name
    }

    fn read(&mut self, name: &str) -> Option<i64> {
        let text = self.expander.text_of(name);
        if text.is_empty() { Some(0) } else { text.trim().parse().ok() }
    }

    fn write(&mut self, name: &str, value: Option<i64>) -> Option<i64> {
        if self.is_taken != Succeeds::No {
            let text = self.expander.number(value.filter(|_| self.is_taken == Succeeds::Yes));
            self.expander.shell.assign(name, Binding::Text(text.into()));
        }
        value
    }

    fn only_if(&mut self, condition: Succeeds, rule: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        let outer = self.is_taken;
        self.is_taken = outer.and(condition);
        let value = rule(self);
        self.is_taken = outer;
        value
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        if self.depth > limits::NESTING {
            self.rest = "?";
            return None;
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn assignment(&mut self) -> Option<i64> {
        let start = self.rest;
        let name = self.name();
        let operator = ["+", "-", "*", "/", "%", "|", "&", "^", "<<", ">>", ""].into_iter().find(|operator| {
            self.rest
                .trim_start()
                .strip_prefix(operator)
                .is_some_and(|rest| rest.starts_with('=') && !rest.starts_with("=="))
        });
        let Some(operator) = operator.filter(|_| !name.is_empty()) else {
            self.rest = start;
            return self.conditional();
        };
        self.eat(&format!("{operator}="));
        let right = self.nested(Self::assignment);
        let value = if operator.is_empty() {
            right
        } else {
            self.read(name).zip(right).and_then(|(a, b)| apply(operator, a, b))
        };
        self.write(name, value)
    }

    fn conditional(&mut self) -> Option<i64> {
        let condition = self.binary(1);
        if self.rest.trim() == "?" || !self.eat("?") {
            return condition;
        }
        let if_true = self.only_if(truth(condition), |this| this.nested(Self::assignment));
        self.eat(":");
        let if_false = self.only_if(truth(condition).negated(), |this| this.nested(Self::assignment));
        if condition? == 0 { if_false } else { if_true }
    }

    fn binary(&mut self, loosest: u8) -> Option<i64> {
        let mut left = self.nested(Self::unary);
        loop {
            let next = OPERATORS.into_iter().find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some((operator, level)) = next.filter(|(_, level)| *level >= loosest) else { return left };
            self.eat(operator);
            let is_needed = match operator {
                "&&" => truth(left),
                "||" => truth(left).negated(),
                _ => Succeeds::Yes,
            };
            let right = self.only_if(is_needed, |this| this.binary(level + 1));
            left = left.zip(right).and_then(|(left, right)| apply(operator, left, right));
        }
    }

    fn unary(&mut self) -> Option<i64> {
        if let Some(step) = self.step() {
            let name = self.name();
            let value = self.read(name).map(|value| value.wrapping_add(step));
            return self.write(name, value);
        }
        match ["-", "+", "!", "~", "("].into_iter().find(|operator| self.eat(operator)) {
            Some("-") => self.nested(Self::unary).map(i64::wrapping_neg),
            Some("+") => self.nested(Self::unary),
            Some("!") => self.nested(Self::unary).map(|value| i64::from(value == 0)),
            Some("~") => self.nested(Self::unary).map(|value| !value),
            Some(_) => {
                let value = self.nested(Self::assignment);
                self.eat(")");
                value
            }
            None => self.operand(),
        }
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)].into_iter().find(|(operator, _)| self.eat(operator)).map(|(_, step)| step)
    }

    fn operand(&mut self) -> Option<i64> {
        let name = self.name();
        if !name.is_empty() {
            let value = self.read(name);
            if let Some(step) = self.step() {
                self.write(name, value.map(|value| value.wrapping_add(step)));
            }
            return value;
        }
        let length =
            self.rest.find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '#').unwrap_or(self.rest.len());
        let literal;
        (literal, self.rest) = self.rest.split_at(length);
        let (radix, digits) = match literal.split_once('#') {
            Some((radix, digits)) => (radix.parse().ok().filter(|radix| (2..=36).contains(radix))?, digits),
            None => literal
                .strip_prefix("0x")
                .map_or((if literal.starts_with('0') { 8 } else { 10 }, literal), |digits| (16, digits)),
        };
        i64::from_str_radix(digits, radix).ok()
    }
}

/// An expression holds if its value isn't zero.
pub fn is_true(value: Option<i64>) -> Succeeds {
    value.map_or(Succeeds::Maybe, |value| Succeeds::when(value != 0))
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "**" => left.checked_pow(right.try_into().ok()?),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&&" => Some((left != 0 && right != 0).into()),
        "||" => Some((left != 0 || right != 0).into()),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<" => Some((left < right).into()),
        _ => Some((left > right).into()),
    }
}
