//! The commands that a shell carries out itself.

mod declare;
mod directory;
mod read;
mod test;

use std::rc::Rc;

use super::command::returned;
use super::expand::{ARGUMENTS, is_true};
use super::state::State;
use super::syntax::DECLARATIONS;
use super::{Bash, Flow, Scope};
use crate::replay::machine::{Binding, Listed, Outcome, Status, Succeeds, Variable};
use crate::replay::programs::options::Options;
use crate::replay::programs::{self, Arg, listed, texts};
use crate::replay::programs::{ShellOption, ShellOptions};
use crate::value::{Unknown, Value, text};

type Builtin = fn(&mut Bash<'_, '_>, State, &[Arg]) -> Flow;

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
        "setopt" => |_, state, args| switch_options(state, args, ShellOptions::turn_on),
        "unsetopt" => |_, state, args| switch_options(state, args, ShellOptions::turn_off),
        "shift" => shift,
        "exit" => |_, state, args| leave(state, args, Outcome::Exit),
        "return" => give_back,
        "break" => |bash, state, args| jump(bash, state, args, Outcome::Break),
        "continue" => |bash, state, args| jump(bash, state, args, Outcome::Continue),
        "trap" => trap,
        "eval" => eval,
        "source" | "." => source,
        "exec" => exec,
        "command" | "builtin" => command,
        _ => return None,
    })
}

pub(super) fn is_declaration(name: &str) -> bool {
    DECLARATIONS.contains(&name)
}

pub(super) fn exists(name: &str) -> bool {
    find(name).is_some() || is_declaration(name)
}

fn printf(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    match args {
        [flag, name, rest @ ..] if flag.text == "-v" => {
            bash.assign_text(&mut state, &name.text, &programs::printers::printf(rest));
            Flow::success(state)
        }
        _ => bash.run_program(state, &[&[Arg::new("printf")], args].concat()),
    }
}

fn arithmetic(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let mut last = None;
    for expression in args {
        last = bash.expander(&mut state).evaluate(&expression.text);
    }
    Flow::decided(is_true(last), state)
}

fn set(bash: &mut Bash<'_, '_>, mut state: State, mut args: &[Arg]) -> Flow {
    if args.is_empty() {
        bash.machine.print_secret_variables(&mut state.world, Listed::All);
        bash.machine.print_unknown(&mut state.world);
    }
    while let Some((first, rest)) = args.split_first() {
        let Some(letters) = first.text.strip_prefix(['-', '+']).filter(|_| first.text != "--") else {
            set_arguments(bash, &mut state, if first.text == "--" { rest } else { args });
            break;
        };
        args = rest;
        let switch = if first.text.starts_with('-') { ShellOptions::turn_on } else { ShellOptions::turn_off };
        for letter in letters.chars() {
            let option = match letter {
                'o' => args.split_off_first().and_then(|name| ShellOption::named(&name.text)),
                _ => ShellOption::lettered(letter),
            };
            option.into_iter().for_each(|option| switch(&mut state.options, option));
        }
    }
    Flow::success(state)
}

/// A program's unquoted output is one word or many.
fn set_arguments(bash: &Bash<'_, '_>, state: &mut State, args: &[Arg]) {
    const MANY: usize = 9;
    let may_split = |arg: &Arg| {
        bash.machine.holes.within(&arg.text).any(|(_, unknown)| matches!(unknown, Unknown::Output(_))) && !arg.is_quoted
    };
    let spread =
        args.iter().flat_map(|arg| std::iter::repeat_n(arg.text.as_str(), if may_split(arg) { MANY } else { 1 }));
    let mut bindings = vec![Binding::array(texts(args)), Binding::array(spread)];
    bindings.dedup();
    let attributes = state.world.variables.attributes(ARGUMENTS);
    state.world.variables.put(ARGUMENTS, Variable { bindings, attributes });
}

fn shopt(_: &mut Bash<'_, '_>, state: State, args: &[Arg]) -> Flow {
    let options = Options::parse("", args);
    match options.last_of("s u") {
        Some(flag) => switch_options(
            state,
            &options.operands,
            if flag == "s" { ShellOptions::turn_on } else { ShellOptions::turn_off },
        ),
        None => Flow::either(state),
    }
}

fn switch_options(mut state: State, names: &[Arg], switch: fn(&mut ShellOptions, ShellOption)) -> Flow {
    names
        .iter()
        .filter_map(|name| ShellOption::named(&name.text))
        .for_each(|option| switch(&mut state.options, option));
    Flow::success(state)
}

fn shift(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let arguments = bash.lookup(&mut state, ARGUMENTS).items();
    let rest = match args.first().map_or(Ok(1), |count| count.text.parse::<usize>()) {
        Ok(count) if count > arguments.len() => return Flow::failure(state),
        Ok(count) => arguments[count..].to_vec(),
        Err(_) => vec![Value::any_of(arguments, bash.machine.holes).merged(bash.machine.holes)],
    };
    state.world.variables.bind(ARGUMENTS, Binding::array(rest));
    Flow::success(state)
}

fn leave(state: State, args: &[Arg], outcome: fn(Status) -> Outcome) -> Flow {
    let code = args.first().and_then(|code| code.text.parse::<i64>().ok());
    let succeeds = code.map_or(Succeeds::Maybe, |code| Succeeds::when(code % 256 == 0));
    Flow::decided(succeeds, state).map_outcomes(|done| outcome(done.status()))
}

/// Outside a function or sourced file, bash only complains of a `return`.
fn give_back(bash: &mut Bash<'_, '_>, state: State, args: &[Arg]) -> Flow {
    let returns = bash.scope.is_in_function || bash.scope.is_sourced || state.is_zsh();
    if returns { leave(state, args, Outcome::Return) } else { Flow::failure(state) }
}

/// Outside a loop, `break` and `continue` only complain.
fn jump(bash: &mut Bash<'_, '_>, state: State, args: &[Arg], outcome: fn(usize) -> Outcome) -> Flow {
    let levels = args.first().and_then(|levels| levels.text.parse().ok()).unwrap_or(1).max(1).min(bash.scope.loops);
    if levels == 0 { Flow::success(state) } else { Flow::of(outcome(levels), state) }
}

fn trap(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    /// More than any system has.
    const SIGNALS: usize = 128;
    let options = Options::leading("", args);
    let (handler, signals) =
        if options.operands.len() == 1 { ("-", options.from(0)) } else { (options.word(0), options.from(1)) };
    let script = (handler != "-" && !handler.is_empty()).then(|| Rc::new(bash.machine.inline_script(handler)));
    for signal in signals.iter().take(SIGNALS) {
        let signal = if signal.text == "0" { "EXIT".to_owned() } else { signal.text.to_ascii_uppercase() };
        // These handlers run while the shell goes on, so they see this directory too. Their variables may not be set yet.
        if let Some(script) =
            script.as_ref().filter(|_| listed(&["ERR", "DEBUG", "RETURN"], &signal) && !handler.contains('$'))
        {
            bash.run_script(script, state.clone());
        }
        state.traps.retain(|(known, _)| **known != signal);
        state.traps.extend(script.clone().map(|script| (signal.into(), script)));
    }
    Flow::success(state)
}

fn eval(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let code = texts(&args[usize::from(args.first().is_some_and(|first| first.text == "--"))..]).join(" ");
    state.world.variables.sourced_unknown |= bash
        .machine
        .holes
        .within(&code)
        .any(|(_, unknown)| matches!(unknown, Unknown::Output(_) | Unknown::Secret(_) | Unknown::Unread(_)));
    let script = bash.machine.inline_script(&code);
    bash.run_script(&script, state)
}

fn source(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let Some((file, args)) = args.split_first() else { return Flow::failure(state) };
    bash.machine.touch(&mut state.world, &crate::effect::Action::Load, file);
    let script = bash.machine.script(&mut state.world, file);
    state.world.variables.sourced_unknown |= script.as_ref().is_none_or(|script| !text::is_known(&script.frame.text));
    let Some(script) = script else { return Flow::either(state) };
    let (outer_source, outer_arguments) =
        (state.world.variables.get("BASH_SOURCE"), state.world.variables.get(ARGUMENTS));
    state.world.variables.bind("BASH_SOURCE", Binding::array([file.text.as_str()]));
    if !args.is_empty() {
        state.world.variables.bind(ARGUMENTS, Binding::array(texts(args)));
    }
    let flow =
        bash.with_scope(Scope { is_sourced: true, ..bash.scope.clone() }, |bash| bash.run_script(&script, state));
    flow.map_outcomes(returned).map_states(|state| {
        state.world.variables.put("BASH_SOURCE", outer_source.clone());
        if !args.is_empty() {
            state.world.variables.put(ARGUMENTS, outer_arguments.clone());
        }
    })
}

fn exec(bash: &mut Bash<'_, '_>, state: State, args: &[Arg]) -> Flow {
    match Options::leading("a=", args).operands.as_slice() {
        [] => Flow::success(state),
        argv => bash.run_program(state, argv).map_outcomes(|outcome| Outcome::Exit(outcome.status())),
    }
}

fn command(bash: &mut Bash<'_, '_>, state: State, mut args: &[Arg]) -> Flow {
    while args.first().is_some_and(|first| listed(&["command", "builtin", "-p", "--"], &first.text)) {
        args = &args[1..];
    }
    match args {
        [flag, names @ ..] if listed(&["-v", "-V"], &flag.text) => {
            bash.run_program(state, &[&[Arg::new("which")], names].concat())
        }
        [name, ..] if is_declaration(&name.text) => bash.each_way(state, |bash, state| bash.declare(state, args, &[])),
        argv => bash.run_builtin_or_program(state, argv),
    }
}
