//! Running a program: carrying out the operations that `programs` reduces it to.

mod files;
mod find;
mod git;
mod runners;
mod scripts;
mod text;
mod transfer;
mod xargs;

use super::Replay;
use super::builtins::Route;
use super::flow::{FAILURE, Flow, SUCCESS};
use super::state::State;
use super::stream::Input;
use super::variables::Binding;
use crate::effect::{Action, What};
use crate::limits::{self, Limit};
use crate::replay::programs::{self, Arg, Call, Op, Run};
use crate::value::Span;

/// A wrapper uses about as much stack as this many nested commands do.
const PROGRAM_DEPTH: usize = 4;

impl Replay<'_> {
    pub(super) fn run_program(&mut self, mut state: State, argv: &[Arg]) -> Flow {
        let Some((program, args)) = argv.split_first() else { return Flow::success(state) };
        if self.budget.depth >= limits::REPLAY_DEPTH {
            self.exceed(Limit::Nesting);
            return Flow::either(state);
        } else if args.len() > 2 * limits::LAST_OPERANDS && !self.budget.affords(args.len() * limits::WORD_BYTES) {
            self.exceed(Limit::Expansion);
            return self.run_program(
                state,
                &[&argv[..limits::LAST_OPERANDS], &argv[argv.len() - limits::LAST_OPERANDS..]].concat(),
            );
        }
        let name = programs::name_of(&program.text);
        self.current.program = self.shown(&name).into();
        if self.setting.watched.contains(&name.as_str()) {
            let words = std::iter::once(name.clone()).chain(args.iter().map(|arg| self.holes.describe(&arg.text)));
            self.record(What::Runs(words.collect()), Span::default());
        }
        self.budget.depth += PROGRAM_DEPTH;
        let file = if program.text.contains('/') {
            Some(program.clone())
        } else {
            self.on_own_path(&mut state, &program.text).map(|file| program.with(file))
        };
        let flow = match file.and_then(|file| Some((self.interpreter(&mut state, &file)?, file))) {
            Some((interpreter, file)) => self.run_program(state, &[&interpreter, &[file][..], args].concat()),
            None => {
                let ops = programs::plan(&Call { name: &name, args });
                if ops.iter().any(|op| matches!(op, Op::Hazard(..) | Op::Git(_) | Op::Query { .. })) {
                    let words = programs::texts(&argv[..argv.len().min(limits::LAST_OPERANDS)]);
                    self.current.invocation = self.shown(&words.join(" ")).into();
                }
                self.perform_all(ops, state)
            }
        };
        self.budget.depth -= PROGRAM_DEPTH;
        flow
    }

    /// A program goes on after one of its operations fails, and then fails itself.
    fn perform_all(&mut self, ops: Vec<Op>, mut state: State) -> Flow {
        let (mut may_succeed, mut may_fail) = (true, false);
        let mut ops = ops.into_iter();
        while let Some(op) = ops.next() {
            if self.skims_operand(ops.len()) {
                continue;
            }
            let mut flow = self.with(
                |replay| &mut replay.current.program,
                self.current.program.clone(),
                |replay| replay.perform(op, state),
            );
            if ops.len() == 0 && may_succeed && !may_fail {
                return flow;
            }
            may_succeed &= flow.has(|outcome| outcome == SUCCESS);
            may_fail |= flow.has(|outcome| outcome == FAILURE);
            let Some(next) = flow.take_done(self.holes) else { return flow };
            state = next;
        }
        Flow::decided((may_succeed != may_fail).then_some(may_succeed), state)
    }

    pub(super) fn perform(&mut self, op: Op, mut state: State) -> Flow {
        let succeeds = match op {
            Op::MayFail => None,
            Op::Exceeded(limit) => {
                self.exceed(limit);
                None
            }
            Op::Unknown | Op::Opaque => {
                state.overlay.unsettled |= matches!(op, Op::Opaque);
                self.print_unknown(&mut state);
                None
            }
            Op::Hazard(hazard, what) => {
                self.record(What::Hazard(hazard, self.holes.describe(&what)), Span::default());
                Some(true)
            }
            Op::Touch(action, path) => self.act_on(&mut state, &action, &path),
            Op::ShowInput => self.act_on(&mut state, &Action::Read, &Arg::new("-")),
            Op::Edit(path) => self.edit(&mut state, &path),
            Op::Write(action, path, data) => self.write_data(&mut state, &action, &path, &data),
            Op::Transfer(transfer) => self.transfer(&mut state, &transfer),
            Op::Arrive { name, destination } => self.arrive(&mut state, &name, &destination),
            Op::MakeDirectory { path, parents } => self.make_directory(&mut state, &path, parents),
            Op::MakeTemporary(temporary) => return self.make_temporary(state, &temporary),
            Op::MakeExecutable(path) => self.make_executable(&mut state, &path),
            Op::Populate(path) => return self.populate(state, &path),
            // In other languages a failed change of directory ends the program.
            Op::ChangeDirectory(path) => {
                let entered =
                    self.change_directory(state.clone(), &path.text, Route::Physical).take(SUCCESS, self.holes);
                return entered.map_or_else(|| Flow::failure(state), Flow::success);
            }
            Op::Print(text) => self.print_text(&mut state, &text),
            Op::PrintUnknown(unknown) => self.print_text(&mut state, &(self.holes.text(unknown) + "\n")),
            Op::PrintPath(form, path) => self.print_path(&mut state, form, &path),
            Op::Filter(filter, files) => self.filter(&mut state, &filter, &files),
            Op::List(listing) => self.list_files(&mut state, &listing),
            Op::ListMatches(search, paths) => self.list_matches(&mut state, &search, &paths),
            Op::IfInput(piped, otherwise) => {
                return self.perform_all(if state.input == Input::Terminal { otherwise } else { piped }, state);
            }
            Op::Query { language, database, source } => self.query(&mut state, language, database.as_ref(), &source),
            Op::Patch(source) => self.patch(&mut state, &source),
            Op::Run(run) => return self.run_child(&state, &run),
            Op::RunElsewhere { mounts, directory, argv } => {
                return self.run_elsewhere(state, &mounts, directory.as_deref(), &argv);
            }
            Op::Shell(shell) => return self.shell(state, &shell),
            Op::PowerShell(source) => return self.powershell(state, &source),
            Op::Code { language, source, args } => return self.code(state, language, &source, &args),
            Op::Find(find) => return self.find(state, &find),
            Op::Xargs(xargs) => return self.xargs(state, &xargs),
            Op::Git(git) => return self.git(state, &git),
            Op::Package(package) => return self.package(state, &package),
            Op::Make(make) => return self.make(state, &make),
        };
        Flow::decided(succeeds, state)
    }

    fn run_child(&mut self, parent: &State, run: &Run) -> Flow {
        self.in_directory(parent, run.directory.as_slice(), |replay, mut state| {
            if run.clears_environment {
                state.variables = super::variables::Variables::empty_environment();
            }
            for (name, value) in &run.environment {
                match value {
                    Some(value) => state.variables.export(name, value),
                    None => state.variables.bind(name, Binding::Unset),
                }
            }
            replay.run_program(state, &run.argv)
        })
    }

    /// Replays `body` in a child process that has entered each of `directories` in turn.
    fn in_directory(
        &mut self,
        parent: &State,
        directories: &[Arg],
        body: impl FnOnce(&mut Self, State) -> Flow,
    ) -> Flow {
        self.subshell(parent, |replay, mut state| {
            let mut flow = Flow::default();
            for directory in directories {
                flow.absorb(replay.change_directory(state, &directory.text, Route::Physical));
                let Some(entered) = flow.take(SUCCESS, replay.holes) else { return flow };
                state = entered;
            }
            flow.absorb(body(replay, state));
            flow
        })
    }
}
