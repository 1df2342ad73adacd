//! Which commands of a sifted script are replayed: those that may lose something, and those that such a one may depend on.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::expand::ARGUMENTS;
use super::state::{Function, State};
use super::syntax::{Command, Kind};
use super::{Bash, builtins};
use crate::replay::machine::{Binding, Frame, Input, Machine, Succeeds, Survey, Work};
use crate::replay::programs::signs::{self, Signs};
use crate::replay::programs::{self, ShellOption};
use crate::value::text;

/// A function of at most this many bytes, with all that it calls, is cheap enough to follow for what it assigns or prints.
const SMALL_BYTES: usize = 600;

/// How often the same call of a wrapper is followed again for other values. One that calls itself may never end.
const REPEATS: usize = 8;

/// A command, with the functions that it may call, directly or not.
struct Candidate<'c> {
    kind: &'c Kind,
    code: &'c str,
    /// The first word of a simple command, as it is written.
    program: Option<&'c str>,
    own: Rc<Survey>,
    /// Those that it calls itself come first.
    called: Vec<Rc<Survey>>,
    /// Of all those functions together.
    called_signs: Signs,
    called_bytes: usize,
}

impl Candidate<'_> {
    fn surveys(&self) -> impl Iterator<Item = &Survey> {
        std::iter::once(&self.own).chain(&self.called).map(|survey| &**survey)
    }

    fn directly_called(&self) -> impl Iterator<Item = &Rc<Survey>> {
        self.called.iter().take(self.own.calls.len())
    }

    /// Whether the program's name doesn't tell what it is, as with a script or a variable.
    fn may_run_anything(&self) -> bool {
        self.program.is_some_and(|word| word.contains(['/', '$', '"', '\'', '\\']) || !text::is_known(word))
    }

    /// What it may assign in its own shell. What a function assigns in a substitution ends with that.
    fn assigned(&self) -> impl Iterator<Item = &str> {
        let is_assignment = matches!(self.kind, Kind::Simple(_)) && self.program.is_none();
        let called = self.called.iter().filter(move |_| !is_assignment);
        let global = called.flat_map(|survey| survey.assigned.difference(&survey.local));
        self.own.assigned.iter().chain(global).map(|name| &**name)
    }
}

impl Bash<'_, '_> {
    /// Sifts `command` out if it needn't be replayed, and then gives whether it is taken to succeed. `None`: replay it.
    pub(super) fn sift(&mut self, command: &Command, state: &mut State) -> Option<Succeeds> {
        if matches!(command.kind, Kind::Function { .. } | Kind::Unparsed(_)) || !self.machine.is_sifting() {
            return None;
        }
        let frame = Rc::clone(self.machine.frame());
        let candidate = self.candidate(&frame, command, state);
        // The text of a here-document comes after its command's, and so isn't surveyed.
        if candidate.code.contains("<<")
            || self.bears_on_later_commands(&candidate)
            || (self.may_lose(&candidate, state) && self.is_new(&candidate, state))
        {
            return None;
        }
        self.machine.sift_out(frame.files());
        self.machine.budget.spend(1, Work::Forgotten);
        state.world.overlay.unsettled = true;
        self.forget(state, candidate.assigned());
        self.machine.print_unknown(&mut state.world);
        let exits_on_failure = state.options.has(ShellOption::ErrExit) && !self.scope.is_tested;
        Some(if exits_on_failure && !self.machine.sink().wanted { Succeeds::Yes } else { Succeeds::Maybe })
    }

    fn bears_on_later_commands(&self, candidate: &Candidate<'_>) -> bool {
        let (own, called) = (candidate.own.signs, candidate.called_signs);
        let (is_wanted, is_tested) = (self.machine.sink().wanted, self.scope.is_tested);
        let program = match (candidate.kind, candidate.program) {
            (_, Some(program)) => program,
            (Kind::Simple(_), None) => return candidate.called_bytes <= SMALL_BYTES || !self.machine.sifts_finely(),
            (Kind::Test(_) | Kind::Arithmetic(_), None) => return true,
            _ => return own.steers || own.turns || called.turns || is_wanted || is_tested,
        };
        let prints = programs::only_prints(program);
        match candidate.called_bytes {
            _ if builtins::exists(program) && !prints && program != "command" => true,
            0 => own.steers || own.turns || is_wanted || (prints && (is_tested || own.uses_files)),
            1..=SMALL_BYTES if self.machine.sifts_finely() => called.turns || called.leads_out,
            1..=SMALL_BYTES => called.steers || called.turns || is_wanted || is_tested,
            _ => false,
        }
    }

    fn may_lose(&self, candidate: &Candidate<'_>, state: &State) -> bool {
        let (own, signs) = (&candidate.own, candidate.own.signs.with(candidate.called_signs));
        if signs.is_grave || signs.turns || candidate.may_run_anything() || signs.uses_outer_files {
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
        let is_unassigned = |name: &str| state.world.variables.get(name).bindings.contains(&Binding::Inherited);
        // A function may use what it is given, or a variable that it sets itself.
        let has_indirect_paths = runs_variable || candidate.called.iter().any(|survey| !survey.in_paths.is_empty());
        (signs.uses_files || runs_variable)
            && (lead_out(state.world.cwd.strings())
                || lead_out(&values_in_paths(candidate, state))
                || own.in_paths.iter().any(|name| is_unassigned(name))
                || (has_indirect_paths && (signs.leads_out || lead_out(&own_values(candidate, state)))))
    }

    /// Whether it may come to something that hasn't been judged yet.
    fn is_new(&mut self, candidate: &Candidate<'_>, state: &State) -> bool {
        let Candidate { kind, code, own, .. } = candidate;
        if !matches!(kind, Kind::Simple(_)) || (own.signs.is_grave && matches!(state.world.input, Input::Piped(_))) {
            return true;
        }
        let mut values = [own_values(candidate, state), values_in_paths(candidate, state)].concat();
        let script = candidate.program.filter(|_| candidate.may_run_anything());
        let names: Vec<&str> = own.calls.iter().map(|name| &**name).chain(script).collect();
        let hands_on = |survey: &Rc<Survey>| {
            survey.bytes <= SMALL_BYTES
                && survey.has_arguments
                && (survey.signs.is_grave || runs_anything(self.machine, survey, state))
        };
        let is_wrapper = candidate.directly_called().any(hands_on);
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
        let is_mere_call = !own.signs.is_grave && !own.signs.leads_out && !is_wrapper;
        let name = if is_mere_call { names.join(" ") } else { (*code).to_owned() };
        self.machine.is_new_to_sifting(&state.world, &name, &values)
    }

    fn candidate<'c>(&mut self, frame: &'c Frame, command: &'c Command, state: &State) -> Candidate<'c> {
        let own = self.machine.survey_at(frame, command.span);
        let mut pending = VecDeque::from_iter(own.calls.iter().cloned());
        let mut seen = FxHashSet::from_iter(own.calls.iter().cloned());
        let (mut called, mut called_signs, mut called_bytes) = (Vec::new(), Signs::default(), 0);
        while let Some(name) = pending.pop_front() {
            for Function { body, frame, .. } in state.functions.get(&name).into_iter().flatten().flatten() {
                let survey = self.machine.survey_at(frame, body.span);
                pending.extend(survey.calls.iter().filter(|name| seen.insert(Rc::clone(name))).cloned());
                called_signs = called_signs.with(survey.signs);
                called_bytes += survey.bytes;
                called.push(survey);
            }
        }
        self.machine.budget.spend(called.len(), Work::Word);
        let (kind, code) = (&command.kind, command.span.of(&frame.text));
        let first = if let Kind::Simple(simple) = kind { simple.words.first() } else { None };
        let program = first.map(|word| word.span.of(&frame.text));
        Candidate { kind, code, program, own, called, called_signs, called_bytes }
    }
}

/// Whether a command that begins with a variable may be more than an unknown program.
fn runs_anything(machine: &Machine<'_>, survey: &Survey, state: &State) -> bool {
    survey.run.iter().any(|command| {
        for name in command.split_whitespace().map_while(signs::whole_variable) {
            let values = values(state, [name].into_iter());
            let is_grave = |value: &Rc<str>| {
                machine.as_command(value).is_grave
                    || value.split_whitespace().any(|word| state.functions.contains_key(word))
            };
            if name == "@" || survey.assigned.contains(name) || values.iter().any(is_grave) {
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
    values(state, names.chain(candidate.own.has_arguments.then_some(ARGUMENTS)))
}

/// All that the variables may hold which are in the paths that it, or a function that it calls, may use.
fn values_in_paths(candidate: &Candidate<'_>, state: &State) -> Vec<Rc<str>> {
    values(state, candidate.surveys().flat_map(|survey| &survey.in_paths).map(|name| &**name))
}

fn values<'n>(state: &State, names: impl Iterator<Item = &'n str>) -> Vec<Rc<str>> {
    names.flat_map(|name| state.world.variables.get(name).bindings).flat_map(|binding| binding.items()).collect()
}
