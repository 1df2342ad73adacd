//! Expressions.

use std::rc::Rc;

use super::object::{Code, Object};
use super::state::State;
use super::syntax::{Expression, Form, Kind, Operator, Statement, Suffix};
use super::{Evaluated, PowerShell};
use crate::limits::{self, Limit};
use crate::replay::machine::{Branch, Succeeds, Work};
use crate::value::Unknown;

/// The variables of one command whose values a reason may quote.
const READS_KEPT: usize = 16;

impl PowerShell<'_, '_> {
    pub(super) fn evaluate(&mut self, state: &mut State, expression: &Expression) -> Evaluated {
        self.machine.budget.spend(1, Work::Name);
        if self.machine.budget.is_too_deep() {
            self.machine.exceed(Limit::Nesting);
            return Ok(self.hole(Unknown::Exceeded(Limit::Nesting)));
        }
        self.machine.budget.depth += 1;
        let value = self.evaluate_form(state, expression);
        self.machine.budget.depth -= 1;
        value
    }

    fn evaluate_form(&mut self, state: &mut State, expression: &Expression) -> Evaluated {
        Ok(match &expression.form {
            Form::Number(written) => written.parse().map_or_else(|_| self.some_number(), Object::Number),
            Form::Literal(text) => text.as_str().into(),
            Form::Expanded(pieces) | Form::Word(pieces) => self.concatenated(state, pieces)?,
            Form::Variable(variable) => {
                let value = self.read(state, variable)?;
                if matches!(value, Object::Null | Object::Text(_)) && self.machine.current.reads.len() < READS_KEPT {
                    let name = expression.span.of(&self.machine.frame().text).trim_matches(['$', '{', '}']).into();
                    let read = (expression.span, name, self.text(&value).into());
                    self.machine.current.reads.push(read);
                }
                value
            }
            Form::Type(name) => Object::Type(name.as_str().into()),
            Form::Cast(mark, operand) => {
                let value = self.evaluate(state, operand)?;
                self.cast(state, &mark.name, value)
            }
            Form::List(items) => {
                let items = self.evaluate_all(state, items)?;
                self.bounded(Object::list(items))
            }
            Form::Parenthesised(statement) => self.value_of(state, statement)?,
            Form::Output(body) => {
                let output = self.capture(state, |shell, state| shell.body(body, state))?;
                self.value_of_output(output)
            }
            Form::Array(body) => {
                let output = self.capture(state, |shell, state| shell.body(body, state))?;
                self.bounded(Object::list(output))
            }
            Form::Table(entries) => self.table(state, entries)?,
            Form::Block(block) => {
                Object::Code(Code { block: Rc::clone(block), frame: Rc::clone(self.machine.frame()) })
            }
            Form::Suffixed(operand, suffixes) => self.suffixed(state, operand, suffixes)?,
            Form::Prefixed(operator, operand) => {
                let value = self.evaluate(state, operand)?;
                self.prefixed(state, *operator, value)
            }
            Form::Step(target, step) => {
                let old = self.evaluate(state, target)?;
                let new = self
                    .number(&old)
                    .and_then(|old| old.checked_add(*step))
                    .map_or_else(|| self.some_number(), Object::Number);
                self.store(state, target, new.clone())?;
                // Whether it stands before or after its variable isn't kept.
                old.join(&new, self.machine.holes)
            }
            Form::Operation(first, rest) => self.operation(state, first, rest)?,
            Form::Choice(parts) => {
                let condition = self.evaluate(state, &parts[0])?;
                let holds = self.tested(state, &condition);
                self.depending(
                    state,
                    holds,
                    |shell, state| shell.evaluate(state, &parts[1]),
                    |shell, state| shell.evaluate(state, &parts[2]),
                )?
            }
        })
    }

    pub(super) fn evaluate_all(&mut self, state: &mut State, expressions: &[Expression]) -> Evaluated<Vec<Object>> {
        expressions.iter().map(|expression| self.evaluate(state, expression)).collect()
    }

    /// The value of a statement that stands in parentheses, or right of a sign of assignment.
    pub(super) fn value_of(&mut self, state: &mut State, statement: &Statement) -> Evaluated {
        match (statement.as_expression(), &statement.kind) {
            (Some(expression), _) => self.evaluate(state, expression),
            (_, Kind::Assign { target, operator, value }) => self.assignment(state, target, *operator, value),
            _ => {
                let output = self.capture(state, |shell, state| shell.statement(statement, state))?;
                Ok(self.value_of_output(output))
            }
        }
    }

    pub(super) fn value_of_output(&mut self, output: Vec<Object>) -> Object {
        let value = self.bounded(Object::of_output(output));
        Some(self.chosen(value)).filter(|value| *value != Object::nothing()).unwrap_or(Object::Null)
    }

    pub(super) fn assignment(
        &mut self,
        state: &mut State,
        target: &Expression,
        operator: Option<Operator>,
        value: &Statement,
    ) -> Evaluated {
        let mut value = self.value_of(state, value)?;
        if let Some(operator) = operator {
            let old = match self.evaluate(state, target)? {
                // What is added to is meant to begin empty.
                Object::Text(text) if matches!(self.machine.holes.only(&text), Some(Unknown::Variable(_))) => {
                    Object::Null
                }
                old => old,
            };
            value = self.operate(state, operator, old, &value);
        }
        self.store(state, target, value.clone()).map(|()| value)
    }

    fn concatenated(&mut self, state: &mut State, pieces: &[Expression]) -> Evaluated {
        let mut text = String::new();
        for piece in pieces {
            let value = self.evaluate(state, piece)?;
            text += &self.text(&value);
            if text.len() > limits::VALUE_BYTES {
                break;
            }
        }
        Ok(self.affordable(text))
    }

    pub(super) fn affordable(&mut self, text: String) -> Object {
        if self.machine.budget.affords(text.len()) {
            text.into()
        } else {
            self.hole(Unknown::Exceeded(Limit::Expansion))
        }
    }

    fn table(&mut self, state: &mut State, entries: &[(Expression, Statement)]) -> Evaluated {
        let mut properties = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate(state, key)?;
            properties.push((self.text(&key).into(), self.value_of(state, value)?));
        }
        Ok(self.bounded(Object::Table(properties.into())))
    }

    fn suffixed(&mut self, state: &mut State, operand: &Expression, suffixes: &[Suffix]) -> Evaluated {
        let mut value = self.evaluate(state, operand)?;
        for suffix in suffixes {
            let (Suffix::Member(key) | Suffix::Index(key) | Suffix::Call(key, _)) = suffix;
            let key = self.evaluate(state, key)?;
            let name = self.text(&key).to_lowercase();
            let next = match suffix {
                Suffix::Member(_) => self.member(state, &value, &name),
                Suffix::Index(_) => self.index(&value, &key),
                Suffix::Call(_, args) => {
                    let args = self.evaluate_all(state, args)?;
                    match self.grown(&value, &name, &args) {
                        Some(grown) => {
                            self.change(state, &value, grown);
                            Object::Null
                        }
                        None => self.call_method(state, &value, &name, &args)?,
                    }
                }
            };
            value = self.chosen(next);
        }
        Ok(value)
    }

    fn operation(&mut self, state: &mut State, first: &Expression, rest: &[(Operator, Expression)]) -> Evaluated {
        let mut left = self.evaluate(state, first)?;
        for (operator, right) in rest {
            left = if let Operator::And | Operator::Or = operator {
                let (holds, ends_early) = (self.tested(state, &left), *operator == Operator::Or);
                let second = |shell: &mut Self, state: &mut State| {
                    let value = shell.evaluate(state, right)?;
                    let holds = shell.tested(state, &value);
                    Ok(shell.flag(holds))
                };
                let goes_on = if ends_early { holds.negated() } else { holds };
                let value = self.depending(state, goes_on, second, |_, _| Ok(Object::Flag(ends_early)))?;
                self.flag(self.truth(&value))
            } else {
                let right = self.evaluate(state, right)?;
                self.operate(state, *operator, left, &right)
            };
        }
        Ok(left)
    }

    /// The value of `then` where the condition `holds`, and else that of `otherwise`.
    fn depending(
        &mut self,
        state: &mut State,
        holds: Succeeds,
        then: impl FnOnce(&mut Self, &mut State) -> Evaluated,
        otherwise: impl FnOnce(&mut Self, &mut State) -> Evaluated,
    ) -> Evaluated {
        match holds {
            Succeeds::Yes => then(self, state),
            Succeeds::No => otherwise(self, state),
            Succeeds::Maybe => {
                let mut other = state.clone();
                match (then(self, state), otherwise(self, &mut other)) {
                    (Ok(one), Ok(another)) => {
                        *state = other.join(state, self.machine.holes);
                        Ok(one.join(&another, self.machine.holes))
                    }
                    (Ok(one), Err(_)) => Ok(one),
                    (Err(_), another) => {
                        *state = other;
                        another
                    }
                }
            }
        }
    }

    /// Whether `value` counts as true. A variable that has been tested is no longer one that nothing sets.
    pub(super) fn tested(&mut self, state: &mut State, value: &Object) -> Succeeds {
        if let Object::Text(text) = value {
            self.machine.settle(&mut state.world, text);
        }
        self.truth(value)
    }
}
