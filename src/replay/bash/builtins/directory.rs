//! `cd`, the directory stack and `pwd`.

use std::rc::Rc;

use crate::replay::bash::state::State;
use crate::replay::bash::{Bash, Flow};
use crate::replay::machine::{Binding, Route, SUCCESS};
use crate::replay::programs::Arg;
use crate::replay::programs::ShellOption;
use crate::replay::programs::options::Options;
use crate::system::path::below;
use crate::system::{AbsPath, Follow, Kind};

/// The directories below the current one, nearest first.
const STACK: &str = "DIRSTACK";

pub(super) fn cd(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let options = Options::leading("", args);
    let is_zsh = state.is_zsh();
    let physical = options.last_of("P L").map_or(state.options.has(ShellOption::Physical), |flag| flag == "P");
    let destination = match options.operands.as_slice() {
        [] => bash.lookup(&mut state, "HOME").first(),
        [only] if only.text == "-" => bash.lookup(&mut state, "OLDPWD").first(),
        [only] => Some(bash.through_cdpath(&mut state, &only.text)),
        [old, new] if state.is_zsh() => {
            Some(bash.machine.cwd(&mut state.world).replacen(&old.text, &new.text, 1).into())
        }
        _ => None,
    };
    let Some(destination) = destination else { return Flow::failure(state) };
    let flow = change(bash, &state, &destination, if physical { Route::Physical } else { Route::Logical });
    if options.word(0) != "-" || is_zsh {
        return flow;
    }
    flow.map_states(|state| bash.machine.print(&mut state.world, &format!("{destination}\n")))
}

pub(super) fn pushd(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let mut stack = bash.lookup(&mut state, STACK).items();
    let here = bash.machine.cwd(&mut state.world);
    let options = Options::leading("", args);
    let destination = match options.operands.first() {
        Some(directory) if options.has("n") => {
            stack.insert(0, directory.text.as_str().into());
            here
        }
        Some(turn) if let Some(Ok(count @ 1..)) = turn.text.strip_prefix('+').map(str::parse::<usize>) => {
            stack.insert(0, here);
            if count >= stack.len() {
                return Flow::failure(state);
            }
            stack.rotate_left(count);
            stack.remove(0)
        }
        Some(directory) => {
            stack.insert(0, here);
            bash.through_cdpath(&mut state, &directory.text)
        }
        None if stack.is_empty() => return Flow::failure(state),
        None => std::mem::replace(&mut stack[0], here),
    };
    change_with_stack(bash, state, &destination, &stack)
}

pub(super) fn popd(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let (mut stack, options) = (bash.lookup(&mut state, STACK).items(), Options::leading("", args));
    // `+0` is the current directory, which the stack doesn't hold.
    let position = options.operands.first().and_then(|turn| turn.text.strip_prefix('+')?.parse().ok()).unwrap_or(0);
    if stack.is_empty() || position > stack.len() {
        return Flow::failure(state);
    }
    let removed = stack.remove(position.saturating_sub(1));
    let destination = if position == 0 && !options.has("n") { removed } else { bash.machine.cwd(&mut state.world) };
    change_with_stack(bash, state, &destination, &stack)
}

fn change(bash: &mut Bash<'_, '_>, state: &State, destination: &str, route: Route) -> Flow {
    state.in_worlds(bash.machine.change_directory(state.world.clone(), destination, route))
}

fn change_with_stack(bash: &mut Bash<'_, '_>, state: State, destination: &str, stack: &[Rc<str>]) -> Flow {
    let mut flow = change(bash, &state, destination, Route::Logical);
    if let Some(mut state) = flow.take(SUCCESS, bash.machine.holes) {
        state.world.variables.bind(STACK, Binding::array(stack.iter().cloned()));
        bash.machine.print_unknown(&mut state.world);
        flow.add(SUCCESS, state);
    }
    flow
}

pub(super) fn pwd(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let logical = bash.machine.cwd(&mut state.world);
    let physical = Options::parse("", args)
        .has("P")
        .then(|| bash.machine.locate(&mut state.world, &logical, Follow::Last))
        .flatten();
    bash.machine.print(&mut state.world, &format!("{}\n", physical.as_ref().map_or(&*logical, AbsPath::as_str)));
    Flow::success(state)
}

impl Bash<'_, '_> {
    fn through_cdpath(&mut self, state: &mut State, directory: &str) -> Rc<str> {
        let is_searched = !matches!(directory.split('/').next(), Some("" | "." | ".."));
        let bases = if is_searched { self.text_of(state, "CDPATH") } else { "".into() };
        // zsh looks in the current directory first, unless the list gives that a place.
        let here = (state.is_zsh() && !bases.is_empty() && !bases.split(':').any(|base| base == ".")).then_some(".");
        let mut candidates = here.into_iter().chain(bases.split_terminator(':')).map(|base| below(base, directory));
        let found = candidates
            .find(|path| self.machine.likely_kind(&mut state.world, path, Follow::Last) == Some(Kind::Directory));
        found.as_deref().unwrap_or(directory).into()
    }
}
