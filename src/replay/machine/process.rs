//! Child processes, and the functions and scripts that a process enters.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::variables::Variables;
use super::{
    Audience, Binding, Branch, Excerpt, FAILURE, Flow, Frame, Machine, Outcome, Route, SUCCESS, Sink, Stage, Succeeds,
    Work, World,
};
use crate::limits::{self, Limit};
use crate::replay::programs::{Arg, Run};
use crate::system::Overlay;
use crate::value::{Span, Value};

#[derive(Default)]
pub(super) struct Calls {
    /// Those that have been entered and not left.
    open: Vec<Entered>,
    /// The code that has been called since the budget was spent.
    late: BTreeSet<Box<str>>,
}

/// How a child process may end: in success, and in failure.
pub(super) type Ends = [Option<(Outcome, World)>; 2];

/// A function or text that is being replayed, and the state that it was entered in.
struct Entered {
    frame: Rc<Frame>,
    span: Span,
    /// Where the command that entered it stands in its own text.
    caller: Span,
    cwd: Value,
    overlay: Overlay,
    variables: Variables,
}

impl Machine<'_> {
    /// Replays `body` in a child process.
    pub fn child(&mut self, parent: &World, body: impl FnOnce(&mut Self, World) -> Flow) -> Flow {
        body(self, parent.clone()).exited(self.holes, |end| parent.after(end))
    }

    pub fn run_child(&mut self, parent: &World, run: &Run) -> Flow {
        self.in_directory(parent, run.directory.as_slice(), |machine, mut world| {
            if run.clears_environment {
                world.variables = Variables::empty_environment();
            }
            world.variables.unseen_secrets = run.injected.or(world.variables.unseen_secrets);
            run.settings.iter().for_each(|file| machine.load_settings(&mut world, file));
            for (name, value) in &run.environment {
                match value {
                    Some(value) => world.variables.export(name, &machine.holes.as_values(value)),
                    None => world.variables.bind(name, Binding::Unset),
                }
            }
            machine.run_program(world, &run.argv)
        })
    }

    /// Replays `body` in a child process that has entered each of `directories` in turn.
    pub fn in_directory(
        &mut self,
        parent: &World,
        directories: &[Arg],
        body: impl FnOnce(&mut Self, World) -> Flow,
    ) -> Flow {
        self.child(parent, |machine, mut world| {
            let mut flow = Flow::default();
            for directory in directories {
                flow.absorb(machine.change_directory(world, &directory.text, Route::Physical));
                let Some(entered) = flow.take(SUCCESS, machine.holes) else { return flow };
                world = entered;
            }
            flow.absorb(body(machine, world));
            flow
        })
    }

    /// Runs commands whose arguments came from a listing, one after another whatever their status.
    pub fn run_each(&mut self, mut world: World, runs: &[Run]) -> World {
        let current = self.current.clone();
        for (count, run) in runs.iter().enumerate() {
            if count > 0 && self.budget.is_spent() && self.skip_unseen() {
                break;
            }
            self.current.has_listed_arguments = true;
            let flow = self.each_way(world.clone(), |machine, world| Ok(machine.run_child(&world, run)));
            world = flow.carry_on(world, self.holes);
        }
        self.current = current;
        world
    }

    fn capturing(&self) -> Sink {
        Sink { wanted: true, audience: Audience::Variables, ..self.sink.clone() }
    }

    /// What the child process that `body` starts prints on this way, and whether it then succeeds. What it does to the
    /// disk stays.
    pub fn capture(&mut self, world: &mut World, body: impl FnOnce(&mut Self, World) -> Flow) -> (Rc<str>, Succeeds) {
        let ends = self.ends_of(world, body);
        self.take_output(world, ends)
    }

    /// As `capture`, for the substitution at `span` of the current command. Another way of that command, which may
    /// differ only in the output that it goes on with, doesn't replay it from the same world again.
    pub fn substitute(
        &mut self,
        world: &mut World,
        span: Span,
        body: impl FnOnce(&mut Self, World) -> Flow,
    ) -> (Rc<str>, Succeeds) {
        let earlier = self.ways.substituted.remove(&span).filter(|(start, _)| start == world);
        let ends = earlier.map_or_else(|| self.ends_of(world, body), |(_, ends)| ends);
        self.ways.substituted.insert(span, (world.clone(), ends.clone()));
        self.take_output(world, ends)
    }

    fn ends_of(&mut self, world: &World, body: impl FnOnce(&mut Self, World) -> Flow) -> Ends {
        let mut flow = self.with_sink(self.capturing(), |machine| body(machine, world.collecting()));
        [SUCCESS, FAILURE].map(|outcome| Some((outcome, flow.take(outcome, self.holes)?)))
    }

    fn take_output(&mut self, world: &mut World, ends: Ends) -> (Rc<str>, Succeeds) {
        let worlds = ends.iter().flatten().map(|(_, end)| end.clone());
        let Some(any) = worlds.reduce(|all, end| all.join(&end, self.holes)) else {
            return ("".into(), Succeeds::Maybe);
        };
        let printed = self.pick(&any.output.text);
        let mut printing = Flow::default();
        for (outcome, end) in ends.into_iter().flatten().filter(|(_, end)| end.output.text.strings().contains(&printed))
        {
            printing.add(outcome, end);
        }
        let succeeds = printing.succeeds();
        let end = if succeeds == Succeeds::Maybe { any } else { printing.carry_on(any, self.holes) };
        *world = world.after_captured(end);
        (printed, succeeds)
    }

    /// As `capture`, with all that it may print, so that the caller isn't replayed again for each.
    pub fn capture_any(&mut self, world: &mut World, body: impl FnOnce(&mut Self, World) -> Flow) -> Value {
        let start = world.collecting();
        let flow = self.with_sink(self.capturing(), |machine| body(machine, start.clone()));
        let end = flow.carry_on(start, self.holes);
        let printed = end.output.text.clone();
        *world = world.after_captured(end);
        printed
    }

    /// Replays `body` as the function or text at `span` of `frame`, unless that would only repeat an open call. Where
    /// the budget forbids it, the state comes back with what is still to be judged.
    pub fn enter<S: Branch>(
        &mut self,
        frame: Rc<Frame>,
        span: Span,
        state: S,
        body: impl FnOnce(&mut Self, S) -> Flow<S>,
    ) -> Result<Flow<S>, (Box<S>, Excerpt)> {
        let world = state.world();
        let is_same_code = |call: &&Entered| call.span == span && call.frame.text == frame.text;
        let is_same_start = |call: &Entered| {
            call.cwd == world.cwd && call.overlay == world.overlay && call.variables == world.variables
        };
        if self.calls.open.iter().filter(is_same_code).any(is_same_start) {
            return Ok(Flow::either(state));
        }
        let limit = if self.calls.open.len() >= limits::CALL_DEPTH { Limit::CallDepth } else { Limit::Steps };
        if limit == Limit::CallDepth || self.budget.is_spent() {
            let code = span.of(&frame.text);
            self.budget.spend(code.len(), Work::Byte);
            let is_new = self.calls.late.insert(code.into());
            // A call from the line itself is followed even if it is a repeat, since its arguments are the agent's.
            let is_wanted = is_new || self.calls.open.is_empty();
            if limit == Limit::CallDepth || !is_wanted || self.budget.stage() >= Stage::Finishing {
                self.leave_unrepeated(limit, &frame);
                let excerpt = if is_new { self.leave_unread(limit, frame.files(), code) } else { Excerpt::default() };
                return Err((Box::new(state), excerpt));
            }
        }
        let (cwd, overlay, variables) = (world.cwd.clone(), world.overlay.clone(), world.variables.clone());
        let caller = self.current.span;
        self.calls.open.push(Entered { frame: Rc::clone(&frame), span, caller, cwd, overlay, variables });
        let flow = self.in_frame(frame, |machine| body(machine, state));
        self.calls.open.pop();
        Ok(flow)
    }

    /// Whether the command at `span` is a function's call of itself, and replay has come to it by way of that very call.
    pub fn is_recursing_at(&self, span: Span) -> bool {
        self.calls.open.iter().any(|Entered { frame, span: body, caller, .. }| {
            *caller == span && Rc::ptr_eq(frame, &self.frame) && body.start <= span.start && span.end <= body.end
        })
    }

    pub(super) fn open_frames(&self) -> impl Iterator<Item = &Rc<Frame>> {
        self.calls.open.iter().map(|call| &call.frame)
    }
}
