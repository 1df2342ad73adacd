//! Running a program: carrying out the operations that `programs` reduces it to.

mod files;
mod find;
mod git;
mod reveal;
mod statements;
mod text;
mod transfer;
mod xargs;

use std::rc::Rc;

use crate::effect::gap::Cause;
use crate::effect::program::Shape;
use crate::effect::{Action, Hazard, Outlet, What};
use crate::limits::{self, Limit};
use crate::replay::machine::{Flow, Input, Machine, Route, SUCCESS, Stream, Succeeds, World};
use crate::replay::programs::{self, Arg, Call, Op};
use crate::system::platform::Userland;
use crate::value::Span;

/// A wrapper uses about as much stack as this many nested commands do.
const PROGRAM_DEPTH: usize = 4;

impl Machine<'_> {
    pub fn run_program(&mut self, mut world: World, argv: &[Arg]) -> Flow {
        let Some((program, args)) = argv.split_first() else { return Flow::success(world) };
        if self.budget.is_too_deep() {
            self.leave_unknown(Cause::Limit(Limit::Nesting), self.frame.files());
            return Flow::either(world);
        } else if args.len() > 2 * limits::LAST_OPERANDS && !self.budget.affords(args.len() * limits::WORD_BYTES) {
            self.exceed(Limit::Expansion);
            return self.run_program(
                world,
                &[&argv[..limits::LAST_OPERANDS], &argv[argv.len() - limits::LAST_OPERANDS..]].concat(),
            );
        }
        if self.drives().is_none()
            && self.elsewhere.is_none()
            && self.platform().drives.is_some()
            && programs::is_of_windows(&program.text)
        {
            return self.as_windows_process(|machine| machine.run_program(world, argv));
        }
        let name = programs::name_of(&program.text);
        let slashed = self.with_slashed_paths(&mut world, &name, argv);
        let (program, args) = slashed.split_first().unwrap_or((program, args));
        self.current.program = self.shown(&name).into();
        self.apply_own_rules(|shape| shape.program == name, args);
        self.budget.depth += PROGRAM_DEPTH;
        let file = if program.text.contains('/') {
            Some(program.clone())
        } else {
            self.on_own_path(&mut world, &program.text).map(|file| program.with(file))
        };
        let flow = match file.and_then(|file| Some((self.interpreter(&mut world, &file)?, file))) {
            Some((interpreter, file)) => self.run_program(world, &[&interpreter, &[file][..], args].concat()),
            None => {
                let userland = match self.platform().userland {
                    _ if self.drives().is_some() => Userland::Windows,
                    own if own == Userland::Windows || programs::is_gnu(&program.text) => Userland::Gnu,
                    own => own,
                };
                let call = Call { name: &name, program: &program.text, args, userland };
                let ops = programs::plan(&call);
                self.current.templates_word = programs::templates_word(&call);
                if ops.iter().any(Op::may_be_hazard) {
                    let words = programs::texts(&argv[..argv.len().min(limits::LAST_OPERANDS)]);
                    self.current.invocation = self.shown(&words.join(" ")).into();
                }
                if !self.frame.is_script() && !programs::all_look(&ops) {
                    self.note_reach(&world, if programs::makes_only_what_is_planned(&name) { &[] } else { args });
                }
                self.perform_all(ops, world)
            }
        };
        self.budget.depth -= PROGRAM_DEPTH;
        flow
    }

    /// Records those of the user's own rules that are about this program or tool, and that `args` fit.
    pub fn apply_own_rules(&mut self, is_about: impl Fn(&Shape) -> bool, args: &[Arg]) {
        for (position, shape) in self.scene.watched.iter().enumerate().filter(|(_, shape)| is_about(shape)) {
            let described = Vec::from_iter(args.iter().map(|arg| arg.with(self.holes.describe(&arg.text))));
            if programs::own_rules::has_shape(shape, &described) {
                self.record(What::OwnRule(position), Span::default());
            }
        }
    }

    /// Judges another reading of the command. Nothing of it stays in `world`, except a secret that it may print.
    fn perform_otherwise(&mut self, world: &mut World, ops: Vec<Op>) -> Succeeds {
        let printed = self.perform_all(ops, world.collecting()).take_done(self.holes).map(|end| end.output.clone());
        if let Some(printed) = printed.filter(|printed| self.has_secret(&printed.text)) {
            world.output = Stream { text: self.concatenate(&world.output.text, &printed.text), shuffled: true };
        }
        Succeeds::Yes
    }

    /// A program goes on after one of its operations fails, and then fails itself.
    pub fn perform_all(&mut self, ops: Vec<Op>, mut world: World) -> Flow {
        let mut succeeds = Succeeds::Yes;
        let mut ops = ops.into_iter();
        while let Some(op) = ops.next() {
            if self.skims_operand(ops.len()) {
                continue;
            }
            let mut flow = self.as_program(self.current.program.clone(), |machine| machine.perform(op, world));
            if ops.len() == 0 && succeeds == Succeeds::Yes {
                return flow;
            }
            succeeds = succeeds.and(flow.succeeds());
            let Some(next) = flow.take_done(self.holes) else { return flow };
            world = next;
        }
        Flow::decided(succeeds, world)
    }

    pub fn perform(&mut self, op: Op, mut world: World) -> Flow {
        let succeeds = match op {
            Op::MayFail => Succeeds::Maybe,
            Op::Otherwise(ops) => self.perform_otherwise(&mut world, ops),
            Op::Exceeded(limit) => {
                self.exceed(limit);
                Succeeds::Maybe
            }
            Op::Unknown | Op::Opaque => {
                if matches!(op, Op::Opaque) {
                    world.unsettle();
                    self.use_piped(&mut world);
                }
                self.print_unknown(&mut world);
                Succeeds::Maybe
            }
            // The agent doesn't run there.
            Op::Hazard(Hazard::EndProcesses, _) if self.elsewhere.is_some() => Succeeds::Yes,
            Op::Hazard(hazard, what) => {
                self.record(What::Hazard(hazard, self.holes.describe(&what)), Span::default());
                Succeeds::Yes
            }
            Op::Generate(directories, what) => self.generate(&mut world, &directories, what),
            // A mode for each file that `find` lists is one for all below its folder.
            Op::Touch(Action::ChangeAccess, path) if self.current.has_listed_arguments => {
                self.act_on(&mut world, &Action::ChangeAccessBelow, &path)
            }
            Op::Touch(action, path) => self.act_on(&mut world, &action, &path),
            Op::ShowInput => self.act_on(&mut world, &Action::Read, &Arg::new("-")),
            Op::UseInput => {
                self.use_input(&mut world);
                Succeeds::Yes
            }
            Op::Reveal(revealed) => self.reveal(&mut world, &revealed),
            Op::SendText(words) => {
                words.iter().for_each(|word| self.leak(&mut world, &word.text, &Outlet::Network));
                Succeeds::Yes
            }
            Op::PutText(words, file) => self.put_text(&mut world, &words, &file),
            Op::Edit(path) => self.edit(&mut world, &path),
            Op::Write(action, path, data) => self.write_data(&mut world, &action, &path, &data),
            Op::Transfer(transfer) => self.transfer(&mut world, &transfer),
            Op::Arrive { name, destination } => self.arrive(&mut world, &name, &destination),
            Op::MakeDirectory { path, parents } => self.make_directory(&mut world, &path, parents),
            Op::Clear(folder) => self.clear(&mut world, &folder),
            Op::Unpack(unpack) => self.unpack(&mut world, &unpack),
            Op::MakeTemporary(temporary) => return self.make_temporary(world, &temporary),
            Op::MakeExecutable(path) => self.make_executable(&mut world, &path),
            Op::Populate(path) => return self.populate(world, &path),
            // In other languages a failed change of directory ends the program.
            Op::ChangeDirectory(path) => {
                let entered =
                    self.change_directory(world.clone(), &path.text, Route::Physical).take(SUCCESS, self.holes);
                return entered.map_or_else(|| Flow::failure(world), Flow::success);
            }
            Op::Print(text) => self.print_text(&mut world, &text),
            Op::PrintUnknown(unknown) => self.print_text(&mut world, &(self.holes.text(unknown) + "\n")),
            Op::PrintPath(form, path) => self.print_path(&mut world, form, &path),
            Op::Filter(filter, files) => self.filter(&mut world, &filter, &files),
            Op::List(listing) => self.list_files(&mut world, &listing),
            Op::ListMatches(search, paths) => self.list_matches(&mut world, &search, &paths),
            Op::IfInput(piped, otherwise) => {
                return self.perform_all(if world.input == Input::Terminal { otherwise } else { piped }, world);
            }
            Op::Query { language, database, source } => self.query(&mut world, language, &database, &source),
            Op::DropDatabase(connection, what) => self.drop_database(&mut world, &connection, &what),
            Op::ResetDatabase(variable, what) => self.reset_database(&mut world, variable, &what),
            Op::Schedule(source) => self.schedule(&mut world, &source),
            Op::Patch(source) => self.patch(&mut world, &source),
            Op::Run(run) => return self.run_child(&world, &run),
            Op::RunElsewhere(there) => return self.run_elsewhere(world, there),
            Op::Start(start) => return Rc::clone(&self.languages).start(self, world, &start),
            Op::Find(find) => return self.find(world, &find),
            Op::Xargs(xargs) => return self.xargs(world, &xargs),
            Op::Git(git) => return self.git(world, &git),
        };
        Flow::decided(succeeds, world)
    }
}
