//! The commands that a shell carries out itself.

mod declare;
mod directory;
mod read;
mod test;

pub(super) use self::directory::Route;
use super::command::returned;
use super::flow::{Flow, Outcome, Status};
use super::state::State;
use super::trace::Inner;
use super::variables::{ARGUMENTS, Binding, Variable};
use super::{Replay, Scope};
use crate::replay::programs::options::Options;
use crate::replay::programs::{self, Arg, listed, texts};
use crate::value::{Unknown, Value, text};

type Builtin = fn(&mut Replay<'_>, State, &[Arg]) -> Flow;

pub(super) fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "true" | ":" | "alias" | "unalias" => |_, state, _| Flow::success(state),
        "false" => |_, state, _| Flow::failure(state),
        "cd" | "chdir" => directory::cd,
        "pushd" => directory::pushd,
        "popd" => directory::popd,
        "pwd" => directory::pwd,
        "test" | "[" => test::test,
        "read" => read::read,
        "mapfile" | "readarray" => read::mapfile,
        "getopts" => read::getopts,
        "unset" => declare::unset,
        "printf" => printf,
        "let" => arithmetic,
        "set" => set,
        "shopt" => shopt,
        "setopt" => |_, state, args| switch_options(state, args, State::turn_on),
        "unsetopt" => |_, state, args| switch_options(state, args, State::turn_off),
        "shift" => shift,
        "exit" => |_, state, args| leave(state, args, Outcome::Exit),
        "return" => give_back,
        "break" => |replay, state, args| jump(replay, state, args, Outcome::Break),
        "continue" => |replay, state, args| jump(replay, state, args, Outcome::Continue),
        "trap" => trap,
        "eval" => eval,
        "source" | "." => source,
        "exec" => exec,
        "command" | "builtin" => command,
        _ => return None,
    })
}

pub(super) fn is_declaration(name: &str) -> bool {
    matches!(name, "export" | "declare" | "typeset" | "local" | "readonly")
}

pub(super) fn exists(name: &str) -> bool {
    find(name).is_some() || is_declaration(name)
}

fn printf(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    match args {
        [flag, name, rest @ ..] if flag.text == "-v" => {
            replay.assign_text(&mut state, &name.text, &programs::printers::printf(rest));
            Flow::success(state)
        }
        _ => replay.run_program(state, &[&[Arg::new("printf")], args].concat()),
    }
}

fn arithmetic(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let last = args.iter().fold(None, |_, expression| replay.evaluate(&mut state, &expression.text));
    Flow::decided(last.map(|value| value != 0), state)
}

fn set(replay: &mut Replay<'_>, mut state: State, mut args: &[Arg]) -> Flow {
    while let Some((first, rest)) = args.split_first() {
        let Some(letters) = first.text.strip_prefix(['-', '+']).filter(|_| first.text != "--") else {
            set_arguments(replay, &mut state, if first.text == "--" { rest } else { args });
            break;
        };
        args = rest;
        let switch = if first.text.starts_with('-') { State::turn_on } else { State::turn_off };
        for letter in letters.chars() {
            let name = if letter == 'o' {
                args.split_off_first().map(|name| name.text.as_str())
            } else {
                programs::shells::option_name(letter)
            };
            name.into_iter().for_each(|name| switch(&mut state, &option_spelling(name)));
        }
    }
    Flow::success(state)
}

/// A program's unquoted output is one word or many.
fn set_arguments(replay: &Replay<'_>, state: &mut State, args: &[Arg]) {
    const MANY: usize = 9;
    let may_split = |arg: &Arg| {
        replay.holes.within(&arg.text).any(|(_, unknown)| matches!(unknown, Unknown::Output(_)))
            && !arg.span.of(&replay.frame.text).starts_with('"')
    };
    let spread =
        args.iter().flat_map(|arg| std::iter::repeat_n(arg.text.as_str(), if may_split(arg) { MANY } else { 1 }));
    let mut bindings = vec![Binding::array(texts(args)), Binding::array(spread)];
    bindings.dedup();
    state.variables.put(ARGUMENTS, Variable { bindings, ..state.variables.get(ARGUMENTS) });
}

fn shopt(_: &mut Replay<'_>, state: State, args: &[Arg]) -> Flow {
    let options = Options::parse("", args);
    match options.last_of("s u") {
        Some(flag) => {
            switch_options(state, &options.operands, if flag == "s" { State::turn_on } else { State::turn_off })
        }
        None => Flow::either(state),
    }
}

fn switch_options(mut state: State, names: &[Arg], switch: fn(&mut State, &str)) -> Flow {
    names.iter().for_each(|name| switch(&mut state, &option_spelling(&name.text)));
    Flow::success(state)
}

/// zsh ignores case and underscores in an option's name.
fn option_spelling(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "").replace("globdots", "dotglob")
}

fn shift(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let arguments = replay.lookup(&mut state, ARGUMENTS).items();
    let rest = match args.first().map_or(Ok(1), |count| count.text.parse::<usize>()) {
        Ok(count) if count > arguments.len() => return Flow::failure(state),
        Ok(count) => arguments[count..].to_vec(),
        Err(_) => vec![Value::any_of(arguments, replay.holes).merged(replay.holes)],
    };
    state.variables.bind(ARGUMENTS, Binding::array(rest));
    Flow::success(state)
}

fn leave(state: State, args: &[Arg], outcome: fn(Status) -> Outcome) -> Flow {
    let succeeds = args.first().and_then(|code| code.text.parse::<i64>().ok()).map(|code| code == 0);
    Flow::decided(succeeds, state).map_outcomes(|done| outcome(done.status()))
}

/// Outside a function or sourced file, bash only complains of a `return`.
fn give_back(replay: &mut Replay<'_>, state: State, args: &[Arg]) -> Flow {
    let returns = replay.scope.is_in_function || replay.scope.is_sourced || state.is_zsh();
    if returns { leave(state, args, Outcome::Return) } else { Flow::failure(state) }
}

/// Outside a loop, `break` and `continue` only complain.
fn jump(replay: &mut Replay<'_>, state: State, args: &[Arg], outcome: fn(usize) -> Outcome) -> Flow {
    let levels = args.first().and_then(|levels| levels.text.parse().ok()).unwrap_or(1).max(1).min(replay.scope.loops);
    if levels == 0 { Flow::success(state) } else { Flow::of(outcome(levels), state) }
}

fn trap(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    /// More than any system has.
    const SIGNALS: usize = 128;
    let options = Options::leading("", args);
    let (handler, signals) =
        if options.operands.len() == 1 { ("-", options.from(0)) } else { (options.word(0), options.from(1)) };
    let frame = (handler != "-" && !handler.is_empty()).then(|| replay.inner_frame(handler, &Inner::Inline));
    for signal in signals.iter().take(SIGNALS) {
        let signal = if signal.text == "0" { "EXIT".to_owned() } else { signal.text.to_ascii_uppercase() };
        // These handlers run while the shell goes on, so they see this directory too. Their variables may not be set yet.
        if let Some(frame) = frame.clone().filter(|_| listed("ERR DEBUG RETURN", &signal) && !handler.contains('$')) {
            replay.run_frame(frame, state.clone());
        }
        state.traps.retain(|(known, _)| **known != signal);
        state.traps.extend(frame.clone().map(|frame| (signal.into(), frame)));
    }
    Flow::success(state)
}

fn eval(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let code = texts(&args[usize::from(args.first().is_some_and(|first| first.text == "--"))..]).join(" ");
    state.variables.sourced_unknown |=
        replay.holes.within(&code).any(|(_, unknown)| matches!(unknown, Unknown::Output(_) | Unknown::Secret(_)));
    replay.run_frame(replay.inner_frame(&code, &Inner::Inline), state)
}

fn source(replay: &mut Replay<'_>, mut state: State, args: &[Arg]) -> Flow {
    let Some((file, args)) = args.split_first() else { return Flow::failure(state) };
    replay.touch(&mut state, &crate::effect::Action::Load, file);
    let frame = replay.script(&mut state, file);
    state.variables.sourced_unknown |= frame.as_ref().is_none_or(|frame| !text::is_known(&frame.text));
    let Some(frame) = frame else { return Flow::either(state) };
    let (outer_source, outer_arguments) = (state.variables.get("BASH_SOURCE"), state.variables.get(ARGUMENTS));
    state.variables.bind("BASH_SOURCE", Binding::array([file.text.as_str()]));
    if !args.is_empty() {
        state.variables.bind(ARGUMENTS, Binding::array(texts(args)));
    }
    let flow = replay.with_scope(Scope { is_sourced: true, ..replay.scope }, |replay| replay.run_frame(frame, state));
    flow.map_outcomes(returned).map_states(|state| {
        state.variables.put("BASH_SOURCE", outer_source.clone());
        if !args.is_empty() {
            state.variables.put(ARGUMENTS, outer_arguments.clone());
        }
    })
}

fn exec(replay: &mut Replay<'_>, state: State, args: &[Arg]) -> Flow {
    match Options::leading("a=", args).operands.as_slice() {
        [] => Flow::success(state),
        argv => replay.run_program(state, argv).map_outcomes(|outcome| Outcome::Exit(outcome.status())),
    }
}

fn command(replay: &mut Replay<'_>, state: State, mut args: &[Arg]) -> Flow {
    while args.first().is_some_and(|first| listed("command builtin -p --", &first.text)) {
        args = &args[1..];
    }
    match args {
        [flag, names @ ..] if listed("-v -V", &flag.text) => {
            replay.run_program(state, &[&[Arg::new("which")], names].concat())
        }
        [name, ..] if is_declaration(&name.text) => {
            replay.each_way(state, |replay, state| replay.declare(state, args, &[]))
        }
        argv => replay.run_builtin_or_program(state, argv),
    }
}
