//! cmd.exe: its command lines and batch files. All that it remembers is in the [`World`], since its variables are the
//! environment's.
//!
//! It expands `%NAME%` in a whole statement before it takes that apart, so a statement is parsed twice: once to find
//! its end, and once more on each way, when it is about to run.

mod builtins;
mod control;
mod expand;
mod files;
mod loops;
pub mod syntax;

use std::collections::BTreeMap;
use std::rc::Rc;

use self::syntax::{Command, Kind, Parser};
use super::machine::{Binding, Branch, FAILURE, Flow, Frame, Machine, Outcome, SUCCESS, Script, Status, Work, World};
use super::programs::{Arg, Batch, Op, Source, is_of_windows};
use crate::effect::Author;
use crate::limits::Limit;
use crate::system::drives;
use crate::value::Span;

/// After so many jumps back to one label, what still changes becomes unknown. After twice as many, the loop ends.
const JUMPS: usize = 6;
/// A skimmed line may start a cmd.exe that is skimmed in turn, which the limit on calls doesn't count.
const SKIMMED_DEPTH: usize = 32;
/// Among the variables: whether `!NAME!` is expanded.
const DELAYED: &str = "<delayed expansion>";

struct Cmd<'m, 'a> {
    machine: &'m mut Machine<'a>,
    scope: Scope,
}

#[derive(Clone, Default)]
struct Scope {
    /// The batch file that is running, if any.
    batch: Option<Rc<Program>>,
    /// `%0` and the arguments, with their quotes.
    args: Rc<[String]>,
    /// The variables of the loops that are open.
    letters: Vec<(char, String)>,
    /// The statement that is running.
    statement: Span,
    /// Whether expansion has left that statement's text as it was, so that the spans of its commands fit the frame.
    is_as_written: bool,
}

/// A text's statements as they are written.
struct Program(Vec<Command>);

/// The jumps back to one label so far.
struct Visits {
    latest: World,
    jumps: usize,
}

/// Replays the machine's line.
pub fn run_line(machine: &mut Machine<'_>, world: World) {
    let program = Program::of(machine);
    Cmd::new(machine, Scope::default()).run(&program, 0, world);
}

/// Replays a new cmd.exe.
pub fn start(machine: &mut Machine<'_>, world: World, batch: &Batch) -> Flow {
    machine.child(&world, |machine, mut world| {
        world.variables = world.variables.environment();
        let mut cmd = Cmd::new(machine, Scope::default());
        cmd.each_way(world, |cmd, world| match batch {
            Batch::File(file, args) => cmd.run_batch(file, args, world),
            Batch::Line(line) => cmd.run_command_line(&line.text, world),
        })
    })
}

impl Program {
    fn of(machine: &mut Machine<'_>) -> Self {
        machine.budget.spend(machine.frame().text.len(), Work::Parsed);
        Self(Parser::new(&machine.frame().text).collect())
    }

    /// Each label with its position. A comment is a label without a name, and is left out.
    fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.iter().enumerate().filter_map(|(position, statement)| match &statement.kind {
            Kind::Label(name) if !name.is_empty() => Some((position, name.as_str())),
            _ => None,
        })
    }

    fn position_of(&self, label: &str) -> Option<usize> {
        self.labels().find(|(_, name)| name.eq_ignore_ascii_case(label)).map(|(position, _)| position)
    }
}

/// What follows `/c`. If that begins with a quote, that one and the last are dropped, unless they are the only two and
/// enclose a program's path.
fn without_outer_quotes(command: &str) -> String {
    let Some(inner) = command.strip_prefix('"') else { return command.to_owned() };
    let (enclosed, after) = inner.rsplit_once('"').unwrap_or((inner, ""));
    let is_path = drives::is_rooted(enclosed) && is_of_windows(enclosed) && !enclosed.contains(['"', '&', '|']);
    if is_path { command.to_owned() } else { [enclosed, after].concat() }
}

impl<'m, 'a> Cmd<'m, 'a> {
    fn new(machine: &'m mut Machine<'a>, scope: Scope) -> Self {
        Self { machine, scope }
    }

    /// As [`Machine::each_way`].
    fn each_way(&mut self, world: World, mut run: impl FnMut(&mut Cmd<'_, 'a>, World) -> Flow) -> Flow {
        self.machine.each_way(world, |machine, world| Ok(run(&mut Cmd::new(machine, self.scope.clone()), world)))
    }

    /// What cmd.exe keeps among the variables for itself, such as [`DELAYED`]. It never comes from the environment.
    fn remembered(&mut self, world: &mut World, name: &str) -> Binding {
        self.machine.lookup(world, name, |_, _, _| Binding::Unset)
    }

    /// cmd.exe's own switches, and the command after them. Without one it reads its input.
    fn run_command_line(&mut self, line: &str, mut world: World) -> Flow {
        let mut rest = line.trim_start();
        let source = loop {
            let Some(switch) = rest.strip_prefix('/') else { break Source::Input };
            if let Some(command) = switch.strip_prefix(['c', 'C', 'k', 'K', 'r', 'R']) {
                break Source::Text(Arg::new(without_outer_quotes(command.trim_start())));
            }
            let (name, after) = switch.split_at(switch.find([' ', '/']).unwrap_or(switch.len()));
            if name.eq_ignore_ascii_case("v") || name.eq_ignore_ascii_case("v:on") {
                self.delay_expansion(&mut world);
            }
            rest = after.trim_start();
        };
        match self.machine.source(&mut world, &source) {
            Some(script) => self.run_script(&script, None, world),
            None => self.machine.perform(Op::Opaque, world),
        }
    }

    fn run_batch(&mut self, file: &Arg, args: &str, mut world: World) -> Flow {
        let Some(script) = self.machine.script(&mut world, file) else {
            return self.machine.perform(Op::Opaque, world);
        };
        let own = self.machine.absolute(&mut world, &file.text);
        let args = [self.machine.spelled(&own)].into_iter().chain(syntax::words(args).into_iter().map(str::to_owned));
        self.run_script(&script, Some(args.collect()), world)
    }

    /// With arguments, it is a batch file.
    fn run_script(&mut self, script: &Script, args: Option<Rc<[String]>>, world: World) -> Flow {
        self.skim(&script.excerpt.lines, &world);
        let whole = Span { start: 0, end: script.frame.text.len() };
        self.enter(Rc::clone(&script.frame), whole, args.clone().unwrap_or_default(), world, |cmd, world| {
            let program = Rc::new(Program::of(cmd.machine));
            cmd.scope.batch = args.is_some().then(|| Rc::clone(&program));
            cmd.run(&program, 0, world)
        })
    }

    /// Replays `body` as a batch file or a subroutine, at whose end what `setlocal` saved comes back.
    fn enter(
        &mut self,
        frame: Rc<Frame>,
        span: Span,
        args: Rc<[String]>,
        world: World,
        body: impl FnOnce(&mut Cmd<'_, 'a>, World) -> Flow,
    ) -> Flow {
        let is_local = span.of(&frame.text).to_lowercase().contains("setlocal")
            && !span.of(&frame.text).to_lowercase().contains("endlocal &");
        let (scope, mut start) = (Scope { args, batch: self.scope.batch.clone(), ..Scope::default() }, world.clone());
        // The machine takes a call for an endless one if the world is the same, so the arguments are put there.
        start.variables.bind("<arguments>", Binding::Text(scope.args.join(" ").into()));
        start.variables.bind(builtins::SHIFTS, Binding::Unset);
        let entered =
            self.machine.enter(frame, span, start, |machine, world| body(&mut Cmd::new(machine, scope), world));
        let flow = entered.unwrap_or_else(|(world, excerpt)| {
            self.skim(&excerpt.lines, &world);
            Flow::either(*world)
        });
        let returned =
            flow.map_outcomes(
                |outcome| if let Outcome::Return(status) = outcome { Outcome::Done(status) } else { outcome },
            );
        if is_local { returned.map(|_, end| world.after(end)) } else { returned }
    }

    /// Replays each line by itself, since nothing is known of the conditions and variables around it.
    fn skim(&mut self, lines: &[String], world: &World) {
        let mut world = world.clone();
        (world.variables.sourced_unknown, world.overlay.unsettled) = (true, true);
        for line in lines {
            if self.machine.budget.is_exhausted() && self.machine.skip_unseen() {
                return;
            }
            let frame = self.machine.frame().excerpted(line, Author::Script);
            self.machine.budget.depth += SKIMMED_DEPTH;
            self.machine.in_frame(frame, |machine| {
                let mut program = Program::of(machine);
                program.0.retain(|statement| !matches!(statement.kind, Kind::Unread(_)));
                Cmd::new(machine, Scope { batch: Some(Rc::new(Program(Vec::new()))), ..Scope::default() }).run(
                    &program,
                    0,
                    world.clone(),
                )
            });
            self.machine.budget.depth -= SKIMMED_DEPTH;
        }
    }

    /// Runs the statements from `first` on. A `goto` is the outcome `Break`, with the position of its label.
    fn run(&mut self, program: &Program, first: usize, world: World) -> Flow {
        let holes = self.machine.holes;
        let (mut pending, mut left) = (BTreeMap::from([(first, Flow::success(world))]), Flow::default());
        let mut visits = BTreeMap::new();
        while let Some((position, arrived)) = pending.pop_first() {
            let Some(statement) = program.0.get(position) else {
                left.absorb(arrived);
                continue;
            };
            let leaving = self.run_statement(statement, arrived).map_each(holes, |outcome, world| {
                let (next, outcome) = match outcome {
                    Outcome::Done(_) => (position + 1, outcome),
                    Outcome::Break(label) => (label, SUCCESS),
                    _ => return Flow::of(outcome, world),
                };
                let world = if next <= position { self.jump_back(&mut visits, next, world) } else { Some(world) };
                if let Some(world) = world {
                    pending.entry(next).or_default().add(outcome, world);
                }
                Flow::default()
            });
            left.gather(leaving, holes);
        }
        left
    }

    /// Runs `statement` in the worlds that have `arrived` at it.
    fn run_statement(&mut self, statement: &Command, mut arrived: Flow) -> Flow {
        if self.machine.skims_over(statement.span) {
            return arrived.map_states(|world| world.variables.sourced_unknown = true);
        }
        let (holes, mut flow) = (self.machine.holes, Flow::default());
        // The worlds of success and of failure are kept apart only for a statement that tests the status.
        if statement.span.of(&self.machine.frame().text).to_lowercase().contains("errorlevel") {
            for (status, outcome) in [(Status::Success, SUCCESS), (Status::Failure, FAILURE)] {
                if let Some(world) = arrived.take(outcome, holes) {
                    flow.absorb(self.statement(statement, Some(status), world));
                }
            }
        }
        if let Some(world) = arrived.take_done(holes) {
            flow.absorb(self.statement(statement, None, world));
        }
        flow
    }

    /// The world in which a loop goes on at `label`. `None` once nothing changes any more, or it is given up on.
    fn jump_back(&mut self, visits: &mut BTreeMap<usize, Visits>, label: usize, mut world: World) -> Option<World> {
        let before = visits.remove(&label);
        let jumps = before.as_ref().map_or(0, |before| before.jumps);
        if let Some(before) = &before
            && jumps >= JUMPS
        {
            world = before.latest.widen(&world, self.machine.holes);
        }
        visits.insert(label, Visits { latest: world.clone(), jumps: jumps + 1 });
        if self.machine.budget.is_spent() {
            self.machine.leave_unrepeated(Limit::Steps, &Rc::clone(self.machine.frame()));
        }
        let is_unchanged = before.is_some_and(|before| before.latest == world);
        if is_unchanged || jumps > 2 * JUMPS || self.machine.budget.is_spent() { None } else { Some(world) }
    }
}
