//! Simple commands: from words to a function, a builtin or a program.

use std::rc::Rc;

use super::builtins;
use super::expand::ARGUMENTS;
use super::functions::Function;
use super::state::State;
use super::syntax::{Command, Redirect, Simple};
use super::{Bash, Flow, Scope};
use crate::effect::Action;
use crate::effect::gap::Cause;
use crate::limits::{self, Limit};
use crate::replay::machine::Script;
use crate::replay::machine::{Binding, Expanded, Outcome};
use crate::replay::programs::{self, Arg, ShellOption};
use crate::value::{Producer, Unknown, text};

impl Bash<'_, '_> {
    pub(super) fn simple(&mut self, command: &Command, simple: &Simple, state: State) -> Flow {
        self.in_step(command.span, state, |bash, state| bash.simple_way(command, simple, state))
    }

    fn simple_way(&mut self, command: &Command, simple: &Simple, mut state: State) -> Expanded<Flow> {
        self.machine.current.reads.clear();

        // bash expands the arguments before it applies a prefix assignment.
        let fields = self.expander(&mut state).fields(&simple.words)?;
        let matters = fields.first().is_some_and(|first| self.needs_globs(&state, &first.text, command));
        let argv: Vec<Arg> = if matters {
            self.expander(&mut state).globbed(fields)
        } else {
            fields.into_iter().map(Into::into).collect()
        };
        self.trace(&mut state, argv.iter().map(|arg| arg.text.as_str()));
        if argv.is_empty() {
            for assignment in &simple.assignments {
                self.assignment(&mut state, assignment)?;
            }
            let succeeds = self.last_substitution;
            return self.redirected(&command.redirects, state, |_, state| Flow::decided(succeeds, state));
        }
        let hidden: Vec<_> = simple
            .assignments
            .iter()
            .map(|assignment| (&assignment.name, state.world.variables.get(&assignment.name)))
            .collect();
        let flow = self.redirected(&command.redirects, state, |bash, state| {
            bash.each_way(state, |bash, mut state| {
                for assignment in &simple.assignments {
                    bash.assignment(&mut state, assignment)?;
                    state.world.variables.set_attributes(&assignment.name, |attributes| attributes.exported = true);
                }
                if !builtins::is_declaration(&argv[0].text) {
                    return Ok(bash.run(state, &argv));
                }
                if simple.declared.is_empty() && argv.len() == simple.words.len() {
                    bash.list_variables(&mut state, &argv);
                }
                bash.declare(state, &argv, &simple.declared)
            })
        })?;
        Ok(flow.map_states(|state| {
            hidden.iter().for_each(|(name, variable)| state.world.variables.put(name, variable.clone()))
        }))
    }

    /// What `set -x` prints.
    pub(super) fn trace<'w>(&mut self, state: &mut State, words: impl IntoIterator<Item = &'w str>) {
        if state.options.has(ShellOption::XTrace) {
            self.machine.log_words(&mut state.world, words);
        }
    }

    /// Globs cost directory reads, so they are expanded only for a command that may act on the result.
    fn needs_globs(&self, state: &State, program: &str, command: &Command) -> bool {
        let name = programs::name_of(program);
        match name.as_str() {
            _ if state.functions.has(program) => true,
            "echo" | "ls" => {
                self.machine.sink().wanted || command.redirects.iter().any(Redirect::writes_output_to_file)
            }
            _ => {
                programs::is_known(&name)
                    || builtins::exists(&name)
                    || program.contains(['/', '*', '?'])
                    || !text::is_known(program)
            }
        }
    }

    /// Runs a function, builtin or program.
    pub(super) fn run(&mut self, state: State, argv: &[Arg]) -> Flow {
        let Some(first) = argv.first() else { return Flow::success(state) };
        if !text::is_known(&first.text) {
            return self.run_unknown(state, argv);
        }
        if !state.functions.has(&first.text) {
            return self.run_builtin_or_program(state, argv);
        }
        let mut flow = Flow::default();
        for body in state.functions.bodies(&first.text) {
            flow.absorb(match body {
                Some(function) => self.call(function, &argv[1..], state.clone()),
                None => self.run_builtin_or_program(state.clone(), argv),
            });
        }
        flow
    }

    pub(super) fn run_builtin_or_program(&mut self, state: State, argv: &[Arg]) -> Flow {
        match argv.split_first() {
            Some((name, args)) if let Some(builtin) = builtins::find(&name.text) => {
                self.machine.current.program = name.text.as_str().into();
                builtin(self, state, args)
            }
            _ => self.run_program(state, argv),
        }
    }

    /// A command whose name is partly unknown. `$SUDO rm` runs `rm` if the variable is empty, and much the same if not.
    fn run_unknown(&mut self, mut state: State, argv: &[Arg]) -> Flow {
        let name = &argv[0];
        match self.machine.holes.within(&name.text).next() {
            Some((_, Unknown::Download(_))) => self.machine.run_download(),
            Some((0, Unknown::Output(Producer { destructive_word: Some(_), .. }))) => {
                self.machine.touch(&mut state.world, &Action::RemoveTree, name);
            }
            Some((_, Unknown::OneOf(commands)))
                if commands.iter().any(|one| programs::destructive_word(one).is_some()) =>
            {
                self.machine.exceed(Limit::Count(limits::ALTERNATIVES, "alternatives of a command"))
            }
            Some((_, Unknown::Exceeded(limit) | Unknown::OneOfMany(limit))) => {
                self.machine.leave_unknown(Cause::Limit(limit), self.machine.frame().files())
            }
            Some((_, Unknown::Unread(_))) => {
                let Script { excerpt, .. } = self.machine.inline_script(&name.text);
                state = self.skim(&Rc::clone(self.machine.frame()), &excerpt, state);
            }
            _ => {}
        }
        let without_variables = |arg: &Arg| self.machine.holes.emptied(&arg.text);
        let rest = match without_variables(name).as_str() {
            "" => argv
                .iter()
                .skip_while(|arg| without_variables(arg).is_empty() && !self.machine.is_download(&arg.text))
                .cloned()
                .collect(),
            other => [&[name.with(other)], &argv[1..]].concat(),
        };
        state.world.unsettle();
        let mut flow = match rest.first() {
            Some(first) if first.text == name.text => return self.run_program(state, argv),
            // `$TCLSH tests/all.tcl` isn't meant to run without its interpreter.
            Some(first) if self.machine.is_for_another_program(&mut state.world, &first.text) => Flow::default(),
            Some(_) => self.run(state.clone(), &rest),
            None => Flow::default(),
        };
        self.machine.print_unknown(&mut state.world);
        flow.absorb(Flow::either(state));
        flow
    }

    fn call(&mut self, function: &Function, args: &[Arg], mut state: State) -> Flow {
        let (outer_arguments, outer_shadowed) =
            (state.world.variables.get(ARGUMENTS), std::mem::take(&mut state.shadowed));
        state.world.variables.bind(ARGUMENTS, Binding::array(programs::texts(args)));
        let scope = Scope { loops: 0, is_in_function: true, flags: Rc::clone(&function.flags), ..self.scope };
        let flow = self.with_scope(scope, |bash| {
            bash.enter(&function.frame, function.body.span, state, |bash, state| bash.command(&function.body, state))
        });
        flow.map_outcomes(returned).map_states(|state| {
            for (name, variable) in std::mem::replace(&mut state.shadowed, outer_shadowed.clone()) {
                state.world.variables.put(&name, variable);
            }
            state.world.variables.put(ARGUMENTS, outer_arguments.clone());
        })
    }
}

/// An outcome as the caller of a function or sourced file sees it.
pub(super) fn returned(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Exit(_) => outcome,
        other => Outcome::Done(other.status()),
    }
}
