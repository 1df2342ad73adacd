//! Which commands of a sifted script are replayed: those that may lose something, and those that such a one may depend on.

use std::rc::Rc;

use super::expand::ARGUMENTS;
use super::functions::Called;
use super::state::State;
use super::syntax::{Command, Kind};
use super::{Bash, builtins};
use crate::replay::machine::{Binding, Frame, Input, Machine, Succeeds, Survey, Work};
use crate::replay::programs::signs::Signs;
use crate::replay::programs::{self, ShellOption};
use crate::value::{Span, Unknown, text};

/// A function of at most this many bytes, with all that it calls, is cheap enough to follow for what it assigns or prints.
pub(super) const SMALL_BYTES: usize = 600;

/// A longer compound command nearly always holds something that matters. Surveying it, and then each of its parts again,
/// would cost more than it saves.
const LONG_BYTES: usize = 2_000;

/// How often the same call of a wrapper is followed again for other values. One that calls itself may never end.
const REPEATS: usize = 8;

/// A command, with the functions that it may call, directly or not.
struct Candidate<'c> {
    kind: &'c Kind,
    span: Span,
    code: &'c str,
    /// The first word of a simple command, as it is written.
    program: Option<&'c str>,
    own: Rc<Survey>,
    called: Rc<Called>,
}

impl Candidate<'_> {
    fn surveys(&self) -> impl Iterator<Item = &Survey> {
        std::iter::once(&self.own).chain(&self.called.all).map(|survey| &**survey)
    }

    /// Whether the program's name doesn't tell what it is, as with a script or a variable.
    fn may_run_anything(&self) -> bool {
        self.program.is_some_and(|word| word.contains(['/', '$', '"', '\'', '\\']) || !text::is_known(word))
    }

    /// What it may assign in its own shell. What a function assigns in a substitution ends with that.
    fn assigned(&self) -> impl Iterator<Item = &str> {
        let is_assignment = matches!(self.kind, Kind::Simple(_)) && self.program.is_none();
        let in_functions = if is_assignment { &[] } else { self.called.assigned() };
        self.own.assigned.iter().chain(in_functions).map(|name| &**name)
    }
}

impl Bash<'_, '_> {
    /// Sifts `command` out if it needn't be replayed, and then gives whether it is taken to succeed. `None`: replay it.
    pub(super) fn sift(&mut self, command: &Command, state: &mut State) -> Option<Succeeds> {
        if is_always_entered(command) || !self.machine.is_sifting() {
            return None;
        }
        let frame = Rc::clone(self.machine.frame());
        let candidate = self.candidate(&frame, command, state);
        if candidate.own.has_here_document
            || self.bears_on_later_commands(&candidate)
            || (self.may_lose(&candidate, state) && self.is_new(&candidate, state))
        {
            return None;
        }
        self.machine.sift_out(frame.files());
        self.machine.budget.spend(1, Work::Forgotten);
        state.world.unsettle();
        self.forget(state, candidate.assigned());
        self.machine.print_unknown(&mut state.world);
        let exits_on_failure = state.options.has(ShellOption::ErrExit) && !self.scope.is_tested;
        Some(if exits_on_failure && !self.machine.sink().wanted { Succeeds::Yes } else { Succeeds::Maybe })
    }

    fn bears_on_later_commands(&self, candidate: &Candidate<'_>) -> bool {
        let (own, called) = (candidate.own.signs, candidate.called.signs);
        let (is_wanted, is_tested) = (self.machine.sink().wanted, self.scope.is_tested);
        let program = match (candidate.kind, candidate.program) {
            (_, Some(program)) => program,
            (Kind::Simple(_), None) => return candidate.called.bytes <= SMALL_BYTES || !self.machine.sifts_finely(),
            (Kind::Test(_) | Kind::Arithmetic(_), None) => return true,
            _ => return own.steers || own.turns() || called.turns() || is_wanted || is_tested,
        };
        let prints = programs::only_prints(program);
        match candidate.called.bytes {
            _ if builtins::exists(program) && !prints && program != "command" => true,
            0 => own.steers || own.turns() || is_wanted || (prints && (is_tested || own.uses_files)),
            1..=SMALL_BYTES if self.machine.sifts_finely() => called.turns() || called.leads_out,
            1..=SMALL_BYTES => called.steers || called.turns() || is_wanted || is_tested,
            _ => false,
        }
    }

    fn may_lose(&self, candidate: &Candidate<'_>, state: &State) -> bool {
        let (own, signs) = (&candidate.own, candidate.own.signs.with(candidate.called.signs));
        if signs.is_grave || signs.turns() || candidate.may_run_anything() || signs.uses_outer_files {
            return true;
        }
        let holes = self.machine.holes;
        if candidate.surveys().any(|survey| runs_anything(self.machine, survey, state))
            || (holes.is_any_secret.get() && own_values(candidate, state).iter().any(|value| holes.has_secret(value)))
        {
            return true;
        }
        let runs_variable = candidate.surveys().any(|survey| !survey.run.is_empty());
        let lead_out = |values: &[Rc<str>]| values.iter().any(|value| self.machine.may_lead_out(value));
        let is_unassigned = |name: &str| state.world.variables.bindings(name).contains(&Binding::Inherited);
        // A function may use what it is given, or a variable that it sets itself.
        let has_indirect_paths = runs_variable || candidate.called.all.iter().any(|survey| !survey.in_paths.is_empty());
        (signs.uses_files || runs_variable)
            && (lead_out(state.world.cwd.strings())
                || lead_out(&values_in_paths(candidate, state))
                || own.in_paths.iter().any(|name| is_unassigned(name))
                || (has_indirect_paths && (signs.leads_out || lead_out(&own_values(candidate, state)))))
    }

    /// Whether it may come to something that hasn't been judged yet.
    fn is_new(&mut self, candidate: &Candidate<'_>, state: &State) -> bool {
        let Candidate { kind, code, own, called, .. } = candidate;
        if !matches!(kind, Kind::Simple(_)) || (own.signs.is_grave && matches!(state.world.input, Input::Piped(_))) {
            return true;
        }
        let mut values = [own_values(candidate, state), values_in_paths(candidate, state)].concat();
        let script = candidate.program.filter(|_| candidate.may_run_anything());
        let names: Vec<&str> = called.names.iter().map(|name| &**name).chain(script).collect();
        let is_wrapper = self.machine.sifts_finely() && is_wrapper(self.machine, called, state);
        if !self.machine.sifts_finely()
            || names.is_empty()
            || runs_anything(self.machine, own, state)
            || (is_wrapper && self.machine.times_sifted(code) < REPEATS)
        {
            return self.machine.is_new_to_sifting(&state.world, code, &values);
        }
        // Late in a call, a function or script isn't followed again for arguments that stay in the project, unless it
        // only hands them on, as `g() { git "$@"; }` does.
        values.retain(|value| self.machine.may_lead_out(value));
        // One that walks a tree or follows includes would go on making new unknowns of old ones.
        if self.machine.is_recursing_at(candidate.span) {
            let is_made_up = |(_, unknown)| !matches!(unknown, Unknown::Variable(_) | Unknown::Settled(_));
            values.retain(|value| !self.machine.holes.within(value).any(is_made_up));
        }
        // After a `shift`, the same value is another argument.
        if own.has_arguments && !values.is_empty() {
            values.push(values_of(state, [ARGUMENTS].into_iter()).len().to_string().into());
        }
        let is_mere_call = !own.signs.is_grave && !own.signs.leads_out && !is_wrapper;
        let name = if is_mere_call { names.join(" ") } else { (*code).to_owned() };
        self.machine.is_new_to_sifting(&state.world, &name, &values)
    }

    fn candidate<'c>(&mut self, frame: &'c Frame, command: &'c Command, state: &State) -> Candidate<'c> {
        let own = self.machine.survey_at(frame, command.span);
        let called = state.functions.called(self.machine, &own);
        let (kind, code) = (&command.kind, command.span.of(&frame.text));
        let first = if let Kind::Simple(simple) = kind { simple.words.first() } else { None };
        let program = first.map(|word| word.span.of(&frame.text));
        Candidate { kind, span: command.span, code, program, own, called }
    }
}

fn is_always_entered(command: &Command) -> bool {
    match command.kind {
        Kind::Function { .. } | Kind::Unparsed(_) => true,
        Kind::Simple(_) => false,
        // Most groups are a function's body, which has been surveyed for its call anyway.
        Kind::Group(_) => false,
        _ => command.span.end - command.span.start > LONG_BYTES,
    }
}

/// Whether the arguments of a call may lead to something grave that hasn't been replayed.
fn is_wrapper(machine: &Machine<'_>, called: &Called, state: &State) -> bool {
    called.handing_on.iter().any(|survey| {
        let Signs { moves, uses_files, .. } = survey.signs;
        let may_be_there = |file: &str| moves || uses_files || machine.may_be_here(&state.world, file);
        survey.grave.iter().any(|line| moves || !machine.would_repeat(&state.world, line))
            || runs_more_than_program(machine, survey, state, may_be_there)
    })
}

/// Whether a command that begins with a variable may be more than an unknown program.
fn runs_anything(machine: &Machine<'_>, survey: &Survey, state: &State) -> bool {
    runs_more_than_program(machine, survey, state, |_| true)
}

/// As `runs_anything`, where a path such as `./tidy` counts only if it `may_be_there`.
fn runs_more_than_program(
    machine: &Machine<'_>,
    survey: &Survey,
    state: &State,
    may_be_there: impl Fn(&str) -> bool,
) -> bool {
    survey.run.iter().any(|variables| {
        for name in variables.iter().map(|name| &**name) {
            let values = values_of(state, [name].into_iter());
            let is_grave = |value: &Rc<str>| {
                let command = machine.as_command(value);
                command.is_grave
                    || (command.is_file_here && may_be_there(value))
                    || value.split_ascii_whitespace().any(|word| state.functions.has(word))
            };
            if name == "@" || survey.assigned.iter().any(|assigned| **assigned == *name) || values.iter().any(is_grave)
            {
                return true;
            } else if !values.is_empty() && values.iter().all(|value| machine.as_command(value).is_program) {
                break;
            }
        }
        false
    })
}

/// All that the variables in the command itself may hold.
fn own_values(candidate: &Candidate<'_>, state: &State) -> Vec<Rc<str>> {
    let names = candidate.own.expanded.iter().map(|name| &**name);
    values_of(state, names.chain(candidate.own.has_arguments.then_some(ARGUMENTS)))
}

/// All that the variables may hold which are in the paths that it, or a function that it calls, may use.
fn values_in_paths(candidate: &Candidate<'_>, state: &State) -> Vec<Rc<str>> {
    values_of(state, candidate.surveys().flat_map(|survey| survey.in_paths.iter()).map(|name| &**name))
}

fn values_of<'n>(state: &State, names: impl Iterator<Item = &'n str>) -> Vec<Rc<str>> {
    let mut values = Vec::new();
    for binding in names.flat_map(|name| state.world.variables.bindings(name)) {
        match binding {
            Binding::Text(text) => values.push(Rc::clone(text)),
            other => values.extend(other.items()),
        }
    }
    values
}
