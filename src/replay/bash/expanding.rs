//! The shell as expansion sees it, and command substitution.

use std::rc::Rc;

use super::Bash;
use super::expand::{Expander, Shell};
use super::state::State;
use super::syntax::{FileMode, Item, Kind, List, RedirectKind, Word};
use crate::replay::machine::{Binding, Budget, Glob, Machine, Matched, Succeeds};
use crate::replay::programs::{Arg, ShellOption};
use crate::system::{AbsPath, Change, Follow};
use crate::value::{Span, Unknown, Value, text};

/// The values that one command's reasons can quote.
const READS_KEPT: usize = 64;

/// A shell in one state.
pub(super) struct Expanding<'e, 'm, 'a> {
    bash: &'e mut Bash<'m, 'a>,
    state: &'e mut State,
}

impl<'m, 'a> Bash<'m, 'a> {
    pub(super) fn expander<'e>(&'e mut self, state: &'e mut State) -> Expander<'a, Expanding<'e, 'm, 'a>> {
        let (holes, dialect, options) = (self.machine.holes, state.dialect, state.options);
        Expander::new(Expanding { bash: self, state }, holes, dialect, options)
    }
}

impl Expanding<'_, '_, '_> {
    /// What `list` prints in a subshell on this way, and whether it then succeeds.
    fn capture(&mut self, list: &List) -> (Rc<str>, Succeeds) {
        let (mut inside, scope) = (self.state.clone(), self.bash.scope.clone());
        inside.options.turn_off(ShellOption::ErrExit);
        let run = |machine: &mut Machine<'_>, world| {
            let flow =
                Bash::new(machine, scope).subshell(&State { world, ..inside }, |bash, state| match bare_input(list) {
                    Some(file) => bash.each_way(state, |bash, mut state| {
                        let file = bash.expander(&mut state).arguments(std::slice::from_ref(file))?;
                        Ok(bash.run_program(state, &[vec![Arg::new("cat")], file].concat()))
                    }),
                    None => bash.list(list, state),
                });
            flow.map(|_, state| state.world)
        };
        self.bash.machine.substitute(&mut self.state.world, list.first().map(Item::span).unwrap_or_default(), run)
    }
}

impl Shell for Expanding<'_, '_, '_> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.bash.machine.budget
    }

    fn skims_operand(&mut self, later: usize) -> bool {
        self.bash.machine.skims_operand(later)
    }

    fn choose(&mut self, count: usize) -> Option<usize> {
        self.bash.machine.choose(count)
    }

    fn lookup(&mut self, name: &str) -> Binding {
        let binding = self.bash.lookup(self.state, name);
        if matches!(&binding, Binding::Text(value) if value.starts_with(text::is_hole)) {
            self.bash.machine.current.last_unknown_read = Some(name.into());
        }
        binding
    }

    fn assign(&mut self, name: &str, binding: Binding) {
        self.bash.assign(self.state, name, binding);
    }

    fn is_left_to_default(&self, name: &str) -> bool {
        let machine = &self.bash.machine;
        machine.frame().is_script() && machine.scene.oracle.variable(name).is_none()
    }

    fn is_associative(&self, name: &str) -> bool {
        self.state.world.variables.attributes(name).associative
    }

    fn settle(&mut self, text: &str) {
        self.bash.machine.settle(&mut self.state.world, text);
    }

    fn with_settled(&self, text: Rc<str>) -> Rc<str> {
        self.bash.machine.with_settled(&self.state.world, text)
    }

    fn note_read(&mut self, word: Span, name: &str, value: &Rc<str>) {
        let reads = &mut self.bash.machine.current.reads;
        if reads.len() < READS_KEPT {
            reads.push((word, name.into(), Rc::clone(value)));
        }
    }

    fn cwd(&mut self) -> Rc<str> {
        self.bash.machine.cwd(&mut self.state.world)
    }

    fn home_of(&mut self, user: &str) -> Option<Rc<str>> {
        let machine = &mut self.bash.machine;
        if user.is_empty() {
            Some(machine.scene.home.as_str().into())
        } else {
            machine.home_of(&mut self.state.world, user)
        }
    }

    fn usual_temporary(&self) -> &'static str {
        self.bash.machine.platform().usual_temporary
    }

    fn locate(&mut self, path: &str, follow: Follow) -> Option<AbsPath> {
        self.bash.machine.locate(&mut self.state.world, path, follow)
    }

    fn glob(&mut self, pattern: &str, glob: Glob) -> Matched {
        self.bash.machine.glob(&mut self.state.world, pattern, glob)
    }

    fn substitute(&mut self, list: &List) -> Rc<str> {
        let printed;
        (printed, self.bash.last_substitution) = self.capture(list);
        printed
    }

    fn pipe(&mut self, list: &List) -> AbsPath {
        let (printed, _) = self.capture(list);
        let descriptor = Unknown::Fresh(list.first().map(Item::span).unwrap_or_default().start);
        let pipe = AbsPath::root().join(&format!("dev/fd/{}", self.bash.machine.holes.hole(descriptor)));
        self.state.world.overlay.set(&pipe, Change::File(Value::one(printed)));
        pipe
    }
}

/// The file of `$(< file)`.
fn bare_input(list: &List) -> Option<&Word> {
    let [item] = list.as_slice() else { return None };
    if !item.rest.is_empty() {
        return None;
    }
    let [command] = item.first.stages.as_slice() else { return None };
    match (&command.kind, command.redirects.as_slice()) {
        (Kind::Simple(simple), [redirect]) if simple.words.is_empty() && simple.assignments.is_empty() => {
            if let RedirectKind::File(FileMode::Read, file) = &redirect.kind {
                Some(file)
            } else {
                None
            }
        }
        _ => None,
    }
}
