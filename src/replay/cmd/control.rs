//! Statements, their joints, conditions and redirections.

use std::rc::Rc;

use super::syntax::{Command, Direction, Joint, Kind, Parser, Test};
use super::{Cmd, Scope};
use crate::effect::Action;
use crate::effect::gap::Cause;
use crate::limits::Limit;
use crate::replay::machine::{
    Audience, FAILURE, Flow, Input, Outcome, SUCCESS, Sink, Status, Stream, Succeeds, Work, World,
};
use crate::replay::programs::Arg;
use crate::system::Follow;
use crate::value::{Span, Token, Unknown, Value, text};

impl Cmd<'_, '_> {
    /// Expands and runs a statement. `status` is that of the one before, if it is known.
    pub(super) fn statement(&mut self, statement: &Command, status: Option<Status>, mut world: World) -> Flow {
        let frame = Rc::clone(self.machine.frame());
        let written = statement.span.of(&frame.text);
        if let Kind::Unread(limit) = statement.kind {
            let excerpt = self.machine.leave_unread(limit, frame.files(), written);
            self.skim(&excerpt.lines, &world);
            world.variables.sourced_unknown = true;
            return Flow::either(world);
        }
        let scope = self.scope.clone();
        self.machine.in_step(statement.span, world, |machine, mut world| {
            let mut cmd = Cmd::new(machine, scope.clone());
            let expanded = cmd.with_percents(&mut world, written, status);
            cmd.machine.budget.spend(expanded.len(), Work::Parsed);
            cmd.scope.statement = statement.span;
            cmd.scope.is_as_written = expanded == written;
            let commands = Vec::from_iter(Parser::new(&expanded).map(|command| (Joint::Then, command)));
            Ok(cmd.list(&commands, Flow::of(status.map_or(SUCCESS, Outcome::Done), world), status.is_some()))
        })
    }

    /// `knows_status` says whether the outcomes of `flow` are those of the last command.
    fn list(&mut self, parts: &[(Joint, Command)], mut flow: Flow, knows_status: bool) -> Flow {
        let holes = self.machine.holes;
        if parts.get(1).is_some_and(|(joint, _)| *joint == Joint::Pipe) {
            return flow.take_done(holes).map_or(flow, |world| self.pipeline(parts, world));
        }
        let mut first = None;
        for (position, (joint, command)) in parts.iter().enumerate() {
            if self.machine.skims_operand(parts.len() - position - 1) {
                continue;
            }
            let tests_status =
                matches!(command.kind, Kind::If { test: Test::Failed, .. }) && (knows_status || position > 0);
            let starts = match joint {
                Joint::And => [flow.take(SUCCESS, holes).map(|world| (world, Some(Status::Success))), None],
                Joint::Or => [flow.take(FAILURE, holes).map(|world| (world, Some(Status::Failure))), None],
                _ if tests_status => {
                    [SUCCESS, FAILURE].map(|outcome| Some((flow.take(outcome, holes)?, Some(outcome.status()))))
                }
                _ => [flow.take_done(holes).map(|world| (world, None)), None],
            };
            // A fallback is judged even where success looks certain, since the disk may change.
            if let (Joint::Or, [None, None], Some(world)) = (joint, &starts, first.clone()) {
                self.command(command, None, world);
            }
            for (world, status) in starts.into_iter().flatten() {
                first = first.or_else(|| Some(world.clone()));
                flow.gather(self.command(command, status, world), holes);
            }
        }
        flow
    }

    /// Each stage runs in a process of its own.
    fn pipeline(&mut self, stages: &[(Joint, Command)], mut world: World) -> Flow {
        let (outer, scope) = (world.input.clone(), self.scope.clone());
        let Some(((_, last), earlier)) = stages.split_last() else { return Flow::success(world) };
        for (later, (_, stage)) in (0..earlier.len()).rev().zip(earlier) {
            if self.machine.skims_operand(later) {
                continue;
            }
            let text = self
                .machine
                .capture_any(&mut world, |machine, world| Cmd::new(machine, scope.clone()).command(stage, None, world));
            world.input = Input::Piped(Stream { text, shuffled: false });
        }
        let flow = self.machine.child(&world, |machine, world| Cmd::new(machine, scope).command(last, None, world));
        flow.map_states(|world| world.input = outer.clone())
    }

    pub(super) fn command(&mut self, command: &Command, status: Option<Status>, world: World) -> Flow {
        if self.machine.budget.is_too_deep() {
            self.machine.leave_unknown(Cause::Limit(Limit::Nesting), self.machine.frame().files());
            return Flow::either(world);
        }
        let Scope { statement, is_as_written, .. } = self.scope;
        let own = Span { start: statement.start + command.span.start, end: statement.start + command.span.end };
        let (scope, reads) = (self.scope.clone(), self.machine.current.reads.clone());
        let span = if is_as_written && own.start < own.end && matches!(command.kind, Kind::Simple(_)) {
            own
        } else {
            statement
        };
        self.machine.budget.depth += 1;
        let flow = self.machine.in_step(span, world, |machine, world| {
            machine.current.reads.clone_from(&reads);
            Ok(Cmd::new(machine, scope.clone()).redirected(command, status, world))
        });
        self.machine.budget.depth -= 1;
        flow
    }

    fn redirected(&mut self, command: &Command, status: Option<Status>, mut world: World) -> Flow {
        let (outer, mut destination) = (world.input.clone(), None::<Arg>);
        for (later, redirect) in (0..command.redirects.len()).rev().zip(&command.redirects) {
            if self.machine.skims_operand(later) {
                continue;
            }
            let file = self.at_run_time(&mut world, &redirect.file);
            let file = self.path(&mut world, &file);
            if redirect.direction == Direction::Read {
                world.input = Input::File(file.with(self.machine.absolute(&mut world, &file.text)));
                continue;
            } else if file.text != "/dev/null" && !file.text.eq_ignore_ascii_case("con") {
                let action = if redirect.direction == Direction::Append { Action::Append } else { Action::Overwrite };
                self.machine.as_program("the redirection".into(), |machine| {
                    machine.write(&mut world, &action, &file, &Value::one(""))
                });
            }
            destination = redirect.is_standard.then_some(file).or(destination);
        }
        let Some(file) = destination else {
            return self.of_kind(command, status, world).map_states(|world| world.input = outer.clone());
        };
        let path = self.machine.locate(&mut world, &file.text, Follow::Last).filter(|_| file.text != "/dev/null");
        let audience = if file.text == "/dev/null" { Audience::Nobody } else { Audience::File(path.clone()) };
        let (sink, printed, scope) = (
            Sink { wanted: path.is_some(), audience, ..self.machine.sink().clone() },
            std::mem::take(&mut world.output),
            self.scope.clone(),
        );
        let flow = self.machine.with_sink(sink, |machine| Cmd::new(machine, scope).of_kind(command, status, world));
        flow.map_states(|world| {
            let own = std::mem::replace(&mut world.output, printed.clone());
            path.iter().for_each(|path| self.machine.append(world, path, &own.text));
            world.input = outer.clone();
        })
    }

    fn of_kind(&mut self, command: &Command, status: Option<Status>, mut world: World) -> Flow {
        match &command.kind {
            Kind::Simple(text) => {
                let text = self.at_run_time(&mut world, text);
                self.simple(&text, world)
            }
            Kind::List(parts) => self.list(parts, Flow::success(world), false),
            Kind::If { is_negated, test, then, otherwise } => {
                let holds = self.test(test, status, &mut world);
                let holds = if *is_negated { holds.negated() } else { holds };
                let mut flow =
                    if holds == Succeeds::No { Flow::default() } else { self.command(then, None, world.clone()) };
                match otherwise {
                    _ if holds == Succeeds::Yes => {}
                    Some(otherwise) => flow.absorb(self.command(otherwise, None, world)),
                    None => flow.absorb(Flow::success(world)),
                }
                flow
            }
            Kind::For(repeated) => self.for_loop(repeated, world),
            Kind::Label(_) => Flow::success(world),
            Kind::Unread(limit) => {
                self.machine.exceed(*limit);
                Flow::either(world)
            }
        }
    }

    fn test(&mut self, test: &Test, status: Option<Status>, world: &mut World) -> Succeeds {
        match test {
            Test::Exists(path) => {
                let path = self.at_run_time(world, path);
                self.exists(world, &path)
            }
            Test::Defined(name) => {
                let value = self.variable(world, name, None);
                value.map_or(Succeeds::No, |value| self.is_set(world, &value))
            }
            Test::Equal { left, right, ignores_case } => {
                let [left, right] = [left, right].map(|side| self.at_run_time(world, side));
                let has_failed =
                    self.machine.holes.only(left.trim_matches('"')) == Some(Unknown::Token(Token::FailedStatus));
                match [&left, &right].map(|side| side.trim_matches(['"', '[', ']'])) {
                    [_, "0"] if has_failed => Succeeds::No,
                    [value, ""] | ["", value] if !text::is_known(value) => self.is_set(world, value).negated(),
                    _ if !text::is_known(&left) || !text::is_known(&right) => Succeeds::Maybe,
                    _ => {
                        Succeeds::when(left == right || (*ignores_case && left.to_lowercase() == right.to_lowercase()))
                    }
                }
            }
            Test::Failed => status.map_or(Succeeds::Maybe, |status| Succeeds::when(status == Status::Failure)),
            Test::Unknown => Succeeds::Maybe,
        }
    }

    /// A hole for a variable that nothing sets counts as set, since its being empty is replayed as another way.
    fn is_set(&mut self, world: &mut World, value: &str) -> Succeeds {
        self.machine.settle(world, value);
        let is_variable = matches!(self.machine.holes.only(value), Some(Unknown::Variable(_)));
        if is_variable || !self.machine.holes.may_be_empty(value) { Succeeds::Yes } else { Succeeds::Maybe }
    }
}
