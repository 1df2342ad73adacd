//! Simple commands: from words to a function, a builtin or a program.

use std::rc::Rc;

use super::flow::{Flow, Outcome};
use super::state::{Function, State};
use super::stream::Audience;
use super::trace::Frame;
use super::variables::{ARGUMENTS, Binding, Variables};
use super::ways::Expanded;
use super::{Replay, Scope, builtins};
use crate::effect::{Action, Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::bash::syntax::{self, Command, Redirect, Simple};
use crate::replay::programs::{self, Arg};
use crate::system::Overlay;
use crate::value::{Span, Unknown, Value, text};

/// A function or text that is being replayed, and the state that it was entered in.
pub(super) struct Entered {
    frame: Rc<Frame>,
    span: Span,
    cwd: Value,
    overlay: Overlay,
    variables: Variables,
}

impl Replay<'_> {
    pub(super) fn simple(&mut self, command: &Command, simple: &Simple, state: State) -> Flow {
        self.in_step(command.span, state, |replay, state| replay.simple_way(command, simple, state))
    }

    fn simple_way(&mut self, command: &Command, simple: &Simple, mut state: State) -> Expanded<Flow> {
        self.current.reads.clear();
        self.current.substituted = Some(true);
        // bash expands the arguments before it applies a prefix assignment.
        let loads = simple
            .words
            .first()
            .and_then(|word| word.bare())
            .is_some_and(|name| programs::listed("export eval env declare", name));
        let audience = if loads { Audience::Variables } else { Audience::Conversation };
        let fields = self.with(
            |replay| &mut replay.current.audience,
            audience,
            |replay| replay.fields(&mut state, &simple.words),
        )?;
        let matters = fields.first().is_some_and(|first| self.needs_globs(&state, &first.text, command));
        let argv =
            if matters { self.globbed(&mut state, fields) } else { fields.into_iter().map(Into::into).collect() };
        if argv.is_empty() {
            for assignment in &simple.assignments {
                self.assignment(&mut state, assignment)?;
            }
            let succeeds = self.current.substituted;
            return self.redirected(&command.redirects, state, |_, state| Flow::decided(succeeds, state));
        }
        let hidden: Vec<_> = simple
            .assignments
            .iter()
            .map(|assignment| (&assignment.name, state.variables.get(&assignment.name)))
            .collect();
        let flow = self.redirected(&command.redirects, state, |replay, state| {
            replay.each_way(state, |replay, mut state| {
                for assignment in &simple.assignments {
                    replay.assignment(&mut state, assignment)?;
                    state.variables.set_attributes(&assignment.name, |attributes| attributes.exported = true);
                }
                match builtins::is_declaration(&argv[0].text) {
                    true => replay.declare(state, &argv, &simple.declared),
                    false => Ok(replay.run(state, &argv)),
                }
            })
        })?;
        Ok(flow
            .map_states(|state| hidden.iter().for_each(|(name, variable)| state.variables.put(name, variable.clone()))))
    }

    /// Globs cost directory reads, so they are expanded only for a command that may act on the result.
    fn needs_globs(&self, state: &State, program: &str, command: &Command) -> bool {
        let name = programs::name_of(program);
        match name.as_str() {
            _ if state.functions.contains_key(program) => true,
            "echo" | "ls" => self.sink.wanted || command.redirects.iter().any(Redirect::writes_output_to_file),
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
        let bodies = state.functions.get(first.text.as_str()).cloned().unwrap_or_else(|| vec![None]);
        let mut flow = Flow::default();
        for body in bodies {
            flow.absorb(match body {
                Some(function) => self.call(&function, &argv[1..], state.clone()),
                None => self.run_builtin_or_program(state.clone(), argv),
            });
        }
        flow
    }

    pub(super) fn run_builtin_or_program(&mut self, state: State, argv: &[Arg]) -> Flow {
        match argv.split_first() {
            Some((name, args)) if let Some(builtin) = builtins::find(&name.text) => {
                self.current.program = name.text.as_str().into();
                builtin(self, state, args)
            }
            _ => self.run_program(state, argv),
        }
    }

    /// A command whose name is partly unknown. `$SUDO rm` runs `rm` if the variable is empty, and much the same if not.
    fn run_unknown(&mut self, mut state: State, argv: &[Arg]) -> Flow {
        let name = &argv[0];
        match self.holes.within(&name.text).next() {
            Some((_, Unknown::Download(_))) => self.run_download(),
            Some((0, Unknown::Output(producer))) if programs::destructive_word(&producer).is_some() => {
                self.touch(&mut state, &Action::RemoveTree, name);
            }
            Some((_, Unknown::OneOf(commands)))
                if commands.iter().any(|one| programs::destructive_word(one).is_some()) =>
            {
                self.exceed(Limit::Count(limits::ALTERNATIVES, "alternatives of a command"))
            }
            Some((_, Unknown::Exceeded(limit))) => self.exceed(limit),
            _ => {}
        }
        let without_variables =
            |arg: &Arg| self.holes.fill(&arg.text, |unknown| unknown.may_be_empty().then(String::new));
        let rest = match without_variables(name).as_str() {
            "" => argv
                .iter()
                .skip_while(|arg| without_variables(arg).is_empty() && !self.is_download(&arg.text))
                .cloned()
                .collect(),
            other => [&[name.with(other)], &argv[1..]].concat(),
        };
        state.overlay.unsettled = true;
        let mut flow = match rest.first() {
            Some(first) if first.text == name.text => return self.run_program(state, argv),
            Some(_) => self.run(state.clone(), &rest),
            None => Flow::default(),
        };
        self.print_unknown(&mut state);
        flow.absorb(Flow::either(state));
        flow
    }

    pub(super) fn run_download(&mut self) {
        self.record(
            What::Hazard(Hazard::RunDownload, "run downloaded code that nobody has read".into()),
            Span::default(),
        );
    }

    fn call(&mut self, function: &Function, args: &[Arg], mut state: State) -> Flow {
        let (outer_arguments, outer_shadowed) =
            (state.variables.get(ARGUMENTS), std::mem::take(&mut state.variables.shadowed));
        state.variables.bind(ARGUMENTS, Binding::array(programs::texts(args)));
        let scope = Scope { loops: 0, is_in_function: true, ..self.scope };
        let flow = self.with_scope(scope, |replay| {
            replay.enter(Rc::clone(&function.frame), function.body.span, state, |replay, state| {
                replay.command(&function.body, state)
            })
        });
        flow.map_outcomes(returned).map_states(|state| {
            for (name, variable) in std::mem::replace(&mut state.variables.shadowed, outer_shadowed.clone()) {
                state.variables.put(&name, variable);
            }
            state.variables.put(ARGUMENTS, outer_arguments.clone());
        })
    }

    /// Parses and replays a frame's text in the current shell.
    pub(super) fn run_frame(&mut self, frame: Rc<Frame>, state: State) -> Flow {
        if !self.budget.affords(frame.text.len()) {
            self.exceed(Limit::Expansion);
            return Flow::either(state);
        }
        self.enter(frame, Span::default(), state, |replay, state| {
            let list = syntax::parse(&replay.frame.text);
            replay.list(&list, state)
        })
    }

    fn enter(
        &mut self,
        frame: Rc<Frame>,
        span: Span,
        state: State,
        body: impl FnOnce(&mut Self, State) -> Flow,
    ) -> Flow {
        let same_code = |call: &&Entered| call.span == span && call.frame.text == frame.text;
        if self
            .calls
            .iter()
            .filter(same_code)
            .any(|call| call.cwd == state.cwd && call.overlay == state.overlay && call.variables == state.variables)
        {
            return Flow::either(state);
        }
        // With the budget spent, a call from the line itself is still followed, one level deep.
        let limit = match self.calls.len() {
            limits::CALL_DEPTH.. => Some(Limit::CallDepth),
            1.. if self.budget.is_spent() => Some(Limit::Steps),
            _ if self.budget.is_finishing() => Some(Limit::Steps),
            _ => None,
        };
        if let Some(limit) = limit {
            self.exceed(limit);
            return Flow::either(state);
        }
        self.calls.push(Entered {
            frame: Rc::clone(&frame),
            span,
            cwd: state.cwd.clone(),
            overlay: state.overlay.clone(),
            variables: state.variables.clone(),
        });
        let flow = self.in_frame(frame, |replay| body(replay, state));
        self.calls.pop();
        flow
    }
}

/// An outcome as the caller of a function or sourced file sees it.
pub(super) fn returned(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Exit(_) => outcome,
        other => Outcome::Done(other.status()),
    }
}
