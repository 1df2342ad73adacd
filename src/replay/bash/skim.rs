//! Running a script, and judging what is plainly written in the part of it that can't be replayed.

use std::rc::Rc;

use super::expand::ARGUMENTS;
use super::state::State;
use super::syntax::{self, List};
use super::{Bash, Flow, Scope};
use crate::effect::Author;
use crate::limits::Limit;
use crate::replay::machine::{Binding, Excerpt, Frame, Script, Variables, Work};
use crate::replay::programs;
use crate::value::{Span, Unknown, Value};

/// Words that may stand before a command in a line that is only a part of a compound one.
const KEYWORDS: [&str; 8] = ["if", "then", "elif", "else", "while", "until", "do", "!"];
const POSITIONAL_PARAMETERS: usize = 9;

impl Bash<'_, '_> {
    /// Parses and replays a script in the current shell.
    pub(super) fn run_script(&mut self, script: &Script, state: State) -> Flow {
        let frame = Rc::clone(&script.frame);
        let state = self.skim(&frame, &script.excerpt, state);
        if !self.machine.budget.affords(frame.text.len()) {
            let excerpt = self.machine.leave_unread(Limit::Expansion, frame.files(), &frame.text);
            return Flow::either(self.skim(&frame, &excerpt, state));
        }
        self.enter(&frame, Span { start: 0, end: frame.text.len() }, state, |bash, state| {
            bash.machine.budget.spend(frame.text.len(), Work::Parsed);
            let (list, flags) = syntax::parse_with_flags(&frame.text);
            bash.scope.flags = if frame.is_script() { Rc::new(flags) } else { Rc::default() };
            bash.list(&list, state)
        })
    }

    /// Replays `body` as the code at `span` of `frame`, or skims that if the budget forbids it.
    pub(super) fn enter(
        &mut self,
        frame: &Rc<Frame>,
        span: Span,
        state: State,
        body: impl FnOnce(&mut Bash<'_, '_>, State) -> Flow,
    ) -> Flow {
        let scope = self.scope.clone();
        match self
            .machine
            .enter(Rc::clone(frame), span, state, |machine, state| body(&mut Bash::new(machine, scope), state))
        {
            Ok(flow) => flow,
            Err((state, excerpt)) => Flow::either(self.skim(frame, &excerpt, *state)),
        }
    }

    /// Whether the budget leaves no room for the commands at `span`. If so, what they may change in the shell is no
    /// longer known in `flow`.
    pub(super) fn skips(&mut self, span: Span, flow: &mut Flow) -> bool {
        if !self.machine.skims_over(span) {
            return false;
        }
        let (frame, unknown) = (Rc::clone(self.machine.frame()), self.unread_value());
        // Once the budget is exhausted nothing more is looked at, and the gap decides.
        let code = if self.machine.budget.is_exhausted() { "" } else { span.of(&frame.text) };
        let moves = programs::changes_directory(code);
        let before_signs = code.match_indices('=').map(|(at, _)| code[..at].trim_end_matches('+'));
        let names: Vec<&str> = before_signs
            .filter_map(|before| before.rsplit([' ', '\t', '\n', ';']).next())
            .filter(|name| syntax::is_name(name))
            .collect();
        *flow = std::mem::take(flow).map_states(|state| {
            state.world.unsettle();
            self.forget(state, names.iter().copied());
            if moves {
                state.world.cwd = Value::one(unknown.as_str());
            }
        });
        true
    }

    /// Makes unknown the variables that skipped code may have assigned.
    pub(super) fn forget<'n>(&mut self, state: &mut State, names: impl Iterator<Item = &'n str>) {
        let mut forgotten = None;
        for name in names {
            let forgotten = forgotten.get_or_insert_with(|| [Binding::Text(self.unread_value().into())]);
            if state.world.variables.bindings(name) != *forgotten {
                state.world.variables.bind(name, forgotten[0].clone());
                self.machine.budget.spend(1, Work::Forgotten);
            }
        }
    }

    fn unread_value(&self) -> String {
        self.machine.holes.text(Unknown::Varying("something in the part that wasn't read".into()))
    }

    /// Replays each line of `excerpt` by itself, since nothing is known of the conditions and variables around it.
    pub(super) fn skim(&mut self, frame: &Frame, excerpt: &Excerpt, mut state: State) -> State {
        let holes = self.machine.holes;
        for (name, _) in &excerpt.assignments {
            let unknown = Unknown::Exceeded(excerpt.limit.unwrap_or(Limit::Steps));
            state.world.variables.bind(name, Binding::Text(holes.text(unknown).into()));
        }
        if excerpt.lines.is_empty() {
            return state;
        }
        let unknown = self.unread_value();
        state.world.unsettle();
        state.world.variables.sourced_unknown = true;
        let mut inside = state.clone();
        inside.world.variables = Variables::unknown();
        inside.world.variables.bind(ARGUMENTS, Binding::array([unknown.as_str(); POSITIONAL_PARAMETERS]));
        for (text, list) in excerpt.lines.iter().flat_map(|line| commands_in(line)) {
            if self.machine.budget.is_exhausted() && self.machine.skip_unseen() {
                break;
            }
            // Its variables are set in what wasn't read, and so are no more the agent's than a script's are.
            let mut flow = self.machine.in_frame(frame.excerpted(text, Author::Script), |machine| {
                Bash::new(machine, Scope::default()).list(&list, inside.clone())
            });
            if flow.take_all(|_| true, holes).is_some_and(|end| end.world.cwd != inside.world.cwd) {
                inside.world.cwd = Value::one(unknown.as_str());
            }
        }
        state.world.cwd = inside.world.cwd.clone();
        state
    }
}

/// The line if it is whole commands, and otherwise those of its pieces that are.
fn commands_in(line: &str) -> Vec<(&str, List)> {
    fn parsed(text: &str) -> Option<(&str, List)> {
        let list = syntax::parse(text);
        syntax::outline(&list).iter().all(|command| !command.is_unparsed).then_some((text, list))
    }
    // In a makefile, these marks stand before a command.
    let line = line.trim_start_matches(['@', '-', '+']);
    let without_keywords = |mut piece| {
        while let Some((_, rest)) = str::trim_start(piece).split_once(' ').filter(|(first, _)| KEYWORDS.contains(first))
        {
            piece = rest;
        }
        piece
    };
    let pieces = || line.split([';', '&', '(', ')', '`']).flat_map(|piece| piece.split("{ ")).map(without_keywords);
    parsed(line).map_or_else(|| pieces().filter_map(parsed).collect(), |whole| vec![whole])
}
