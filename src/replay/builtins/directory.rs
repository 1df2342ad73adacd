//! `cd`, the directory stack and `pwd`.

use std::rc::Rc;

use crate::limits;
use crate::replay::Replay;
use crate::replay::flow::{Flow, SUCCESS};
use crate::replay::programs::Arg;
use crate::replay::programs::options::Options;
use crate::replay::state::State;
use crate::replay::variables::Binding;
use crate::system::path::below;
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Unknown, Value, text};

/// The directories below the current one, nearest first.
const STACK: &str = "DIRSTACK";

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// `..` undoes the last name, even if that was a link.
    Logical,
    Physical,
}

pub(super) fn cd(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let options = Options::leading("", args);
    let is_zsh = state.is_zsh();
    let physical = options.last_of("P L").map_or(state.has("physical"), |flag| flag == "P");
    let destination = match options.operands.as_slice() {
        [] => replay.lookup(&mut state, "HOME").first(),
        [only] if only.text == "-" => replay.lookup(&mut state, "OLDPWD").first(),
        [only] => Some(replay.through_cdpath(&mut state, &only.text)),
        [old, new] if state.is_zsh() => Some(replay.cwd(&mut state).replacen(&old.text, &new.text, 1).into()),
        _ => None,
    };
    let Some(destination) = destination else { return Flow::failure(state) };
    let flow = replay.change_directory(state, &destination, if physical { Route::Physical } else { Route::Logical });
    if options.word(0) != "-" || is_zsh {
        return flow;
    }
    flow.map_states(|state| replay.print(state, &format!("{destination}\n")))
}

pub(super) fn pushd(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let mut stack = replay.lookup(&mut state, STACK).items();
    let here = replay.cwd(&mut state);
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
            replay.through_cdpath(&mut state, &directory.text)
        }
        None if stack.is_empty() => return Flow::failure(state),
        None => std::mem::replace(&mut stack[0], here),
    };
    change_with_stack(replay, state, &destination, &stack)
}

pub(super) fn popd(replay: &mut Replay<'_>, mut state: State, _: &[Arg]) -> Flow {
    match replay.lookup(&mut state, STACK).items().split_first() {
        Some((destination, rest)) => change_with_stack(replay, state, destination, rest),
        None => Flow::failure(state),
    }
}

fn change_with_stack(replay: &mut Replay<'_>, state: State, destination: &str, stack: &[Rc<str>]) -> Flow {
    let mut flow = replay.change_directory(state, destination, Route::Logical);
    if let Some(mut state) = flow.take(SUCCESS, replay.holes) {
        state.variables.bind(STACK, Binding::array(stack.iter().cloned()));
        replay.print_unknown(&mut state);
        flow.add(SUCCESS, state);
    }
    flow
}

pub(super) fn pwd(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let logical = replay.cwd(&mut state);
    let physical =
        Options::parse("", args).has("P").then(|| replay.locate(&mut state, &logical, Follow::Last)).flatten();
    replay.print(&mut state, &format!("{}\n", physical.as_ref().map_or(&*logical, AbsPath::as_str)));
    Flow::success(state)
}

impl Replay<'_> {
    fn through_cdpath(&mut self, state: &mut State, directory: &str) -> Rc<str> {
        let is_searched = !matches!(directory.split('/').next(), Some("" | "." | ".."));
        let bases = if is_searched { self.text_of(state, "CDPATH") } else { "".into() };
        // zsh looks in the current directory first, unless the list gives that a place.
        let here = (state.is_zsh() && !bases.is_empty() && !bases.split(':').any(|base| base == ".")).then_some(".");
        let mut candidates = here.into_iter().chain(bases.split_terminator(':')).map(|base| below(base, directory));
        let found = candidates.find(|path| self.likely_kind(state, path, Follow::Last) == Some(Kind::Directory));
        found.as_deref().unwrap_or(directory).into()
    }

    /// A directory that isn't there may fail to be entered, or may have been made by then.
    pub(in crate::replay) fn change_directory(&mut self, mut state: State, destination: &str, route: Route) -> Flow {
        let old = self.cwd(&mut state);
        let full = if destination.is_empty() { old.to_string() } else { self.absolute(&mut state, destination) };
        // Every later path is resolved from here, so a directory that only ever gets deeper is given up on.
        let is_deep = full.len() > limits::PATH_BYTES || full.matches('/').count() > limits::PATH_DEPTH / 2;
        let full = if is_deep { self.holes.text(Unknown::Varying("a very deep directory".into())) } else { full };
        let is_known = self.holes.within(&full).all(|(_, unknown)| unknown.is_name());
        let logical = AbsPath::parse(&full).filter(|_| is_known && route == Route::Logical);
        // bash falls back on the physical reading where the logical one leads nowhere.
        let logical = logical.filter(|path| {
            self.kind_at(&mut state, path.as_str(), Follow::Last).is_none_or(|(kind, _)| kind.is_some())
        });
        let new = logical.or_else(|| {
            is_known
                .then(|| self.locate(&mut state, &full, Follow::Last))
                .flatten()
                .filter(|_| self.elsewhere.is_none())
        });
        let new = new.map_or_else(|| full.clone(), |path| path.as_str().to_owned());
        let found = self.kind_at(&mut state, &new, Follow::Last);
        if matches!(found, Some((Some(Kind::File), true)))
            || (text::is_known(&full) && found.is_none() && self.elsewhere.is_none())
        {
            return Flow::failure(state);
        }
        let mut flow = Flow::default();
        if found != Some((Some(Kind::Directory), true)) || !self.passes_only_directories(&mut state, destination) {
            self.note(|replay| format!("may fail and stay in {}; if not:", replay.shown_path(&old)));
            flow = Flow::failure(state.clone());
        }
        self.note(|replay| format!("now in {}", replay.shown_path(&new)));
        state.variables.bind("OLDPWD", Binding::Text(old));
        state.variables.bind("PWD", Binding::Inherited);
        state.cwd = Value::one(new);
        flow.add(SUCCESS, state);
        flow
    }

    /// `cd missing/..` fails, although its text folds to a directory that exists.
    fn passes_only_directories(&mut self, state: &mut State, destination: &str) -> bool {
        let mut before_dots = destination.match_indices("/..").map(|(at, _)| &destination[..=at]);
        before_dots.all(|path| self.kind_at(state, path, Follow::Last) == Some((Some(Kind::Directory), true)))
    }
}
