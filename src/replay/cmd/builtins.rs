//! cmd.exe's own commands, but those for files, and how it starts a program.

use std::rc::Rc;

use super::{Cmd, files, syntax};
use crate::effect::gap::Cause;
use crate::limits::Limit;
use crate::replay::machine::{Binding, Flow, Listed, Outcome, Route, SUCCESS, Status, Work, World};
use crate::replay::programs::{Arg, Op, windows};
use crate::value::{Span, Token, Unknown, text};

/// Among the variables: the directories of `pushd`.
const STACK: &str = "<directories>";
/// Among the variables: how often `shift` has run.
pub(super) const SHIFTS: &str = "<shifts>";
/// Among the variables, with a drive's root after it: the directory that is current on that drive.
const ON_DRIVE: &str = "<directory>";
/// cmd.exe's own limit.
const LONGEST_LINE: usize = 8191;

pub(super) type Builtin = fn(&mut Cmd<'_, '_>, &str, World) -> Flow;

#[rustfmt::skip]
const BUILTINS: &[(&[&str], Builtin)] = &[
    (&["cd", "chdir"], cd), (&["pushd"], pushd), (&["popd"], popd), (&["set"], set), (&["echo"], echo), (&["call"], call),
    (&["goto"], goto), (&["exit"], exit), (&["start"], start), (&["shift"], shift), (&["setlocal"], setlocal),
    (&["endlocal", "cls", "title", "pause", "color", "ver", "vol", "prompt", "path", "chcp"], |_, _, world| Flow::success(world)),
];

impl Cmd<'_, '_> {
    /// Runs a built-in command or a program. A built-in's name ends at a slash, a dot or a backslash too: `rd/s`, `cd..`.
    pub(super) fn simple(&mut self, text: &str, mut world: World) -> Flow {
        let text = text.trim_start_matches([' ', '\t', '@']);
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let is_ended = rest
            .chars()
            .next()
            .is_none_or(|c| " \t/\\,;=(:".contains(c) || (c == '.' && !rest[1..].starts_with(char::is_alphanumeric)));
        let is_named = |names: &&[&str]| is_ended && names.iter().any(|known| known.eq_ignore_ascii_case(name));
        if let Some((names, builtin)) = BUILTINS.iter().chain(files::BUILTINS).find(|(names, _)| is_named(names)) {
            self.machine.current.program = names[0].into();
            return if rest.trim() == "/?" { Flow::success(world) } else { builtin(self, rest, world) };
        }
        let Some(program) = syntax::words(text).first().copied() else { return Flow::success(world) };
        if name.len() == 1 && program.len() == 2 && program.ends_with(':') {
            let root =
                self.machine.drives().map(|drives| drives.root(program.as_bytes()[0].into())).unwrap_or_default();
            let directory = if self.is_on_this_drive(&mut world, &root) {
                Some(".".into())
            } else {
                self.remembered(&mut world, &[ON_DRIVE, &root].concat()).first()
            };
            return self.enter_directory(world, directory.as_deref().unwrap_or(&root));
        }
        // A switch may follow a program's name without a blank.
        let end = program.find('/').filter(|_| !program.contains(['"', '.'])).unwrap_or(program.len());
        let rest = &text[text.find(program).unwrap_or(0) + end..];
        self.run_program(&program[..end], rest, world)
    }

    fn run_program(&mut self, program: &str, rest: &str, mut world: World) -> Flow {
        let written = program.replace('"', "");
        let program = Arg::new(self.machine.with_ending(&mut world, &written, &[".bat", ".cmd"]).unwrap_or(written));
        let is_here = windows::is_batch_file(&program.text)
            && self.machine.with_ending(&mut world, &program.text, &[""]).is_some();
        if is_here {
            self.run_batch(&program, rest, world)
        } else {
            self.machine.perform(windows::launch(&program, rest), world)
        }
    }

    fn is_on_this_drive(&mut self, world: &mut World, path: &str) -> bool {
        let (cwd, drives) = (self.machine.cwd(world), self.machine.drives());
        drives.is_none_or(|drives| drives.root_of(path).is_none_or(|root| Some(root) == drives.root_of(&cwd)))
    }

    fn enter_directory(&mut self, mut world: World, directory: &str) -> Flow {
        let cwd = self.machine.cwd(&mut world);
        if let Some(root) = self
            .machine
            .drives()
            .and_then(|drives| drives.root_of(&cwd))
            .filter(|_| !self.is_on_this_drive(&mut world, directory))
        {
            world.variables.bind(&[ON_DRIVE, root].concat(), Binding::Text(Rc::clone(&cwd)));
        }
        self.machine.change_directory(world, directory, Route::Logical)
    }
}

/// All the rest is the directory, blanks too. Without `/d`, one on another drive is only noted for that drive.
fn cd(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let rest = rest.trim();
    let after_switch =
        rest.strip_prefix("/d").or_else(|| rest.strip_prefix("/D")).filter(|after| after.starts_with([' ', '"']));
    let directory = cmd.path(&mut world, after_switch.unwrap_or(rest).trim()).text;
    if directory.is_empty() {
        let cwd = cmd.machine.cwd(&mut world);
        cmd.machine.print(&mut world, &(cmd.machine.spelled(&cwd) + "\n"));
    } else if after_switch.is_some() || cmd.is_on_this_drive(&mut world, &directory) {
        return cmd.enter_directory(world, &directory);
    } else if let Some(root) = cmd.machine.drives().and_then(|drives| drives.root_of(&directory)) {
        cmd.machine.note(|_| "stays where it is, as `cd` changes the drive only with /d".to_owned());
        world.variables.bind(&[ON_DRIVE, root].concat(), Binding::Text(directory.as_str().into()));
    }
    Flow::success(world)
}

fn pushd(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let stack = [cmd.remembered(&mut world, STACK).items(), vec![cmd.machine.cwd(&mut world)]].concat();
    let directory = cmd.path(&mut world, rest.trim()).text;
    let mut flow = cmd.enter_directory(world, &directory);
    if let Some(mut entered) = flow.take(SUCCESS, cmd.machine.holes) {
        entered.variables.bind(STACK, Binding::array(stack));
        flow.add(SUCCESS, entered);
    }
    flow
}

fn popd(cmd: &mut Cmd<'_, '_>, _: &str, mut world: World) -> Flow {
    let mut stack = cmd.remembered(&mut world, STACK).items();
    let Some(directory) = stack.pop() else { return Flow::failure(world) };
    world.variables.bind(STACK, if stack.is_empty() { Binding::Inherited } else { Binding::array(stack) });
    cmd.enter_directory(world, &directory)
}

/// The value runs to the end of the command, so a blank before `&` is part of it, unless all is in quotes.
fn set(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let rest = rest.trim_start();
    let switch = rest.get(..2).filter(|switch| switch.starts_with('/')).map(str::to_lowercase);
    let rest = rest[switch.as_ref().map_or(0, |_| 2)..].trim_start();
    let assignment =
        rest.strip_prefix('"').map_or(rest, |inner| inner.rsplit_once('"').map_or(inner, |(enclosed, _)| enclosed));
    let Some((name, value)) = assignment.split_once('=') else {
        let secrets = cmd.machine.secret_variables(&world, Listed::Environment).into_iter();
        let listed = secrets.filter(|(name, _)| name.to_uppercase().starts_with(&assignment.trim().to_uppercase()));
        cmd.machine.print(&mut world, &String::from_iter(listed.map(|(name, value)| format!("{name}={value}\n"))));
        cmd.machine.print_unknown(&mut world);
        return Flow::either(world);
    };
    let (name, value) = match switch.as_deref() {
        Some("/a") => {
            (name.trim_end_matches(['+', '-', '*', ' ']), cmd.machine.holes.text(Unknown::Token(Token::Number)))
        }
        Some(_) => (name, cmd.machine.holes.text(Unknown::output_of("set /p"))),
        None => (name, cmd.machine.holes.as_values(value)),
    };
    cmd.machine.note(|machine| format!("%{name}% is {}", machine.quoted(&value)));
    if value.is_empty() {
        world.variables.bind(&name.to_uppercase(), Binding::Unset)
    } else {
        world.variables.export(&name.to_uppercase(), &value)
    }
    Flow::success(world)
}

fn echo(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    if !["on", "off"].iter().any(|setting| rest.trim().eq_ignore_ascii_case(setting)) {
        cmd.machine.print(&mut world, &format!("{}\n", rest.get(1..).unwrap_or("")));
    }
    Flow::success(world)
}

/// `call` expands its command a second time.
fn call(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    if rest.len() > LONGEST_LINE {
        let files = cmd.machine.frame().files();
        cmd.machine.leave_unknown(Cause::Limit(Limit::Count(LONGEST_LINE, "characters in a line")), files);
        return Flow::either(world);
    }
    cmd.machine.budget.spend(rest.len(), Work::Parsed);
    let command = cmd.with_percents(&mut world, rest.trim_start(), None);
    let args: Rc<[String]> = syntax::words(&command).into_iter().map(str::to_owned).collect();
    let Some((label, program)) = args.first().and_then(|label| label.strip_prefix(':')).zip(cmd.scope.batch.clone())
    else {
        return cmd.command(&syntax::Command::simple(&command), None, world);
    };
    let Some(first) = program.position_of(label) else { return Flow::failure(world) };
    let frame = Rc::clone(cmd.machine.frame());
    // `%~dp0` is still the file's.
    let args = cmd.scope.args.iter().take(1).chain(&args[1..]).cloned().collect();
    let span = Span { start: program.0[first].span.start, end: frame.text.len() };
    cmd.enter(frame, span, args, world, |cmd, world| cmd.run(&program, first, world))
}

fn goto(cmd: &mut Cmd<'_, '_>, rest: &str, world: World) -> Flow {
    let label = rest.trim().trim_start_matches(':');
    let Some(program) = &cmd.scope.batch else { return Flow::success(world) };
    let mut flow = Flow::default();
    if text::is_known(label) {
        return Flow::of(program.position_of(label).map_or(Outcome::Return(Status::Success), Outcome::Break), world);
    }
    program.labels().for_each(|(position, _)| flow.add(Outcome::Break(position), world.clone()));
    flow.add(Outcome::Return(Status::Failure), world);
    flow
}

fn exit(cmd: &mut Cmd<'_, '_>, rest: &str, world: World) -> Flow {
    let words = syntax::words(rest);
    let returns = cmd.scope.batch.is_some() && words.first().is_some_and(|switch| switch.eq_ignore_ascii_case("/b"));
    let ended = |status| if returns { Outcome::Return(status) } else { Outcome::Exit(status) };
    match words.last().and_then(|code| code.parse::<i64>().ok()) {
        Some(code) => Flow::of(ended(if code == 0 { Status::Success } else { Status::Failure }), world),
        None => Flow::either(world).map_outcomes(|outcome| ended(outcome.status())),
    }
}

/// A first argument in quotes is the window's title.
fn start(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    let (mut words, mut directory, mut has_title) = (syntax::words(rest).into_iter().peekable(), None, false);
    let mut command = rest;
    while let Some(word) = words.next_if(|word| word.starts_with('/') || (word.starts_with('"') && !has_title)) {
        has_title |= word.starts_with('"');
        let folder = words.next_if(|_| word.eq_ignore_ascii_case("/d"));
        directory = folder.map(|folder| cmd.path(&mut world, folder)).or(directory);
        command = command.split_once(folder.unwrap_or(word)).map_or("", |(_, after)| after);
    }
    let line = windows::launch(&Arg::new("cmd"), &format!("/c \"{}\"", command.trim_start()));
    let flow = cmd.machine.in_directory(&world, directory.as_slice(), |machine, world| {
        machine.perform_all(vec![line, Op::Opaque], world)
    });
    Flow::success(flow.or_not_yet(world, cmd.machine.holes))
}

fn shift(cmd: &mut Cmd<'_, '_>, _: &str, mut world: World) -> Flow {
    let shifts = cmd.remembered(&mut world, SHIFTS).first().unwrap_or("0".into());
    let more =
        shifts.parse::<usize>().map_or(shifts.to_string(), |count| (count + 1).min(cmd.scope.args.len()).to_string());
    world.variables.bind(SHIFTS, Binding::Text(more.into()));
    Flow::success(world)
}

fn setlocal(cmd: &mut Cmd<'_, '_>, rest: &str, mut world: World) -> Flow {
    if cmd.scope.batch.is_some() && rest.to_lowercase().contains("enabledelayedexpansion") {
        cmd.delay_expansion(&mut world);
    }
    Flow::success(world)
}
