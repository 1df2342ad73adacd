//! git commands: where they run, and what the rest of the line sees of them.

mod discard;
mod output;

use self::discard::pathspec;
use crate::effect::gap::Cause;
use crate::effect::git::{Address, Discard, Event};
use crate::effect::{Hazard, What};
use crate::limits::{self, Limit};
use crate::replay::machine::elsewhere::is_elsewhere;
use crate::replay::machine::{FAILURE, Flow, Machine, World};
use crate::replay::programs::git::{self, Git, GitOp};
use crate::replay::programs::{Arg, Op, Run, Shell, Start};
use crate::system::path::dirname;
use crate::system::{AbsPath, Change, Follow, Kind};
use crate::value::{Span, Unknown, Value};

impl Machine<'_> {
    pub(super) fn git(&mut self, world: World, git: &Git) -> Flow {
        self.in_directory(&world, &git.directories, |machine, world| machine.git_command(world, git, &git.command, 0))
    }

    fn git_command(&mut self, mut world: World, git: &Git, command: &[Arg], aliases: usize) -> Flow {
        let ops = git::plan(command);
        let subcommand = command.first().map_or("", |subcommand| &subcommand.text);
        self.current.program = format!("git {}", self.shown(subcommand)).into();
        let needs_address = ops
            .iter()
            .any(|op| self.sink.wanted || !matches!(op, GitOp::PrintFiles(_) | GitOp::PrintTopLevel | GitOp::Show(..)));
        let address = needs_address.then(|| self.address(&mut world, git)).flatten();
        let is_own = match &address {
            Some(address) => self.is_in_new_clone(&world, address),
            None => self.is_where_user_says(&world, git),
        };
        let mut failed_history = world.history.clone();
        for op in ops {
            match op {
                GitOp::Plain(op @ Op::Populate(_)) => return self.perform(op, world),
                GitOp::Plain(Op::Hazard(Hazard::ExpireHistory | Hazard::RewriteHistory, _)) if is_own => {}
                GitOp::Plain(op) => world = self.perform(op, world.clone()).carry_on(world, self.holes),
                GitOp::Discard(discard @ Discard::RemoteRef { .. }) => {
                    // What is known here of a remote's branches says nothing of a repository that is new or elsewhere.
                    let is_known = |address: &Address| {
                        self.own_work_tree(&world, address).is_none() && !is_elsewhere(&address.directory)
                    };
                    let (address, discard) = (address.clone().filter(is_known), discard.map_text(pathspec));
                    self.record_discard(&world, address, discard);
                }
                GitOp::Discard(_) if address.is_none() && is_own => {}
                GitOp::Discard(discard) => {
                    if let (Discard::Worktree(path, _), Some(_)) = (&discard, self.drives())
                        && let Some(top) = self.locate(&mut world, path, Follow::Last)
                    {
                        self.enter_new_links(&mut world, &Arg::new(path), &top);
                    }
                    self.discard(&mut world, address.clone(), discard)
                }
                GitOp::Event(event) => {
                    self.trace.gathers_files |=
                        matches!(event, Event::Stage(..) | Event::Stash(_) | Event::StashedSome);
                    if let Some(address) = address.as_ref().filter(|_| !is_own) {
                        // A stash is refused only in the middle of a merge, so a `;` after one is as good as `&&`.
                        if matches!(event, Event::Stash(_)) || !event.saves_work() {
                            failed_history.push(address.directory.clone(), event.clone());
                        }
                        world.history.push(address.directory.clone(), event);
                    }
                }
                GitOp::Init(directory) => return self.init(world, &directory.unwrap_or_else(|| Arg::new("."))),
                GitOp::Export(prefix) => {
                    self.overwrite_some(&mut world, &prefix.with(dirname(&format!("{}…", prefix.text))))
                }
                GitOp::PrintTopLevel if let Some(address) = &address => return self.print_top_level(world, address),
                GitOp::PrintFiles(args) if let Some(address) = &address => {
                    return self.print_files(world, address, &args);
                }
                GitOp::PrintSomeFiles(selection) => {
                    self.print(&mut world, &format!("./{}\n", self.holes.hole(Unknown::Below(selection))));
                    return Flow::either(world);
                }
                GitOp::Show(version, paths) => self.show_versions(&mut world, git, &version, &paths),
                GitOp::MoveHooks(folder) if !is_own => self.move_hooks(&mut world, address.as_ref(), folder.as_ref()),
                GitOp::InSubmodules(line) => world = self.in_submodules(world, &line),
                GitOp::Alias => match self.alias(git, address.as_ref(), subcommand) {
                    Ok(Some(_)) if aliases >= limits::CALL_DEPTH => self.exceed(Limit::CallDepth),
                    Ok(Some(alias)) => return self.run_alias(world, git, &alias, command, aliases),
                    Ok(None) => {}
                    Err(cause) => self.leave_unchecked(cause),
                },
                GitOp::PrintTopLevel | GitOp::PrintFiles(_) | GitOp::MoveHooks(_) => {}
            }
        }
        let mut flow = self.perform(if git::leaves_work_tree(subcommand) { Op::Unknown } else { Op::Opaque }, world);
        if let Some(mut failed) = flow.take(FAILURE, self.holes) {
            failed.history = failed_history;
            flow.add(FAILURE, failed);
        }
        flow
    }

    /// A folder that isn't there yet may be one that a tool of the project fills, unless it is outside.
    fn move_hooks(&mut self, world: &mut World, address: Option<&Address>, folder: Option<&Arg>) {
        let has_none = match folder {
            Some(folder) if folder.text.is_empty() => true,
            Some(folder) => self.locate(world, &folder.text, Follow::Last).is_some_and(|path| {
                let view = self.view(world);
                match view.node(&path).kind {
                    Some(Kind::Directory) => view.is_empty(&path) == Some(true) && !self.frame.is_script(),
                    Some(_) => true,
                    None => {
                        !path.is_within(self.scene.home)
                            || !path.as_str().to_lowercase().contains("hook") && !path.as_str().contains("husky")
                    }
                }
            }),
            None => address.is_some_and(|address| {
                !self.frame.is_script()
                    && matches!(self.scene.oracle.git_setting(address, "core.hooksPath"), Ok(Some(_)))
            }),
        };
        if has_none && self.elsewhere.is_none() {
            self.record(
                What::Hazard(Hazard::DisableHooks, "switch off the repository's hooks".into()),
                Span::default(),
            );
        }
    }

    /// The top of the work tree on the disk that holds the working directory.
    fn top_level_here(&mut self, world: &mut World) -> Option<AbsPath> {
        let here = self.locate(world, ".", Follow::Last)?;
        self.scene.oracle.top_level(&here)
    }

    fn in_submodules(&mut self, mut world: World, line: &Arg) -> World {
        let Some(top) = self.top_level_here(&mut world) else { return world };
        let file = Arg::new(top.join(".gitmodules").as_str());
        let Some(script) = self.script_up_to(&mut world, &file, limits::SEARCHED_BYTES) else { return world };
        let modules = &script.frame.text;
        let paths =
            modules.lines().filter_map(|setting| setting.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let argv = [Arg::new("sh"), Arg::new("-c"), line.clone()];
        let runs: Vec<Run> = paths
            .map(|(_, path)| Run { directory: Some(Arg::new(top.join(path.trim()).as_str())), ..Run::of(&argv) })
            .collect();
        self.run_each(world, &runs)
    }

    fn alias(&self, git: &Git, address: Option<&Address>, name: &str) -> Result<Option<String>, Cause> {
        match (git.aliases.iter().rfind(|(given, _)| given == name), address) {
            (Some((_, alias)), _) => Ok(Some(alias.clone())),
            (None, Some(address)) => self.scene.oracle.git_setting(address, &format!("alias.{name}")),
            (None, None) => Ok(None),
        }
    }

    fn address(&mut self, world: &mut World, git: &Git) -> Option<Address> {
        let directory = self.locate(world, ".", Follow::Last)?;
        let mut named = |option: &Option<String>, variable: &str| {
            let exported = world.variables.exported(variable);
            match option.as_deref().or(exported.as_deref()) {
                Some(path) => self.locate(world, path, Follow::Last).map(Some),
                None => Some(None),
            }
        };
        Some(Address {
            directory,
            git_dir: named(&git.git_dir, "GIT_DIR")?,
            work_tree: named(&git.work_tree, "GIT_WORK_TREE")?,
        })
    }

    /// Whether a script runs git in a place that only its user can choose, as after `[ -n "$REPO" ] && cd "$REPO"` when
    /// the hook's environment has no `REPO`. The way on which that is empty judges the script's own default.
    fn is_where_user_says(&self, world: &World, git: &Git) -> bool {
        let named = git.git_dir.iter().chain(&git.work_tree).map(String::as_str);
        let places = named.chain(world.cwd.strings().iter().map(|cwd| &**cwd));
        let mut unknowns = places.flat_map(|place| self.holes.within(place)).map(|(_, unknown)| unknown).peekable();
        self.frame.is_script()
            && unknowns.peek().is_some()
            && unknowns
                .all(|unknown| matches!(unknown, Unknown::Settled(name) if self.scene.oracle.variable(&name).is_none()))
    }

    /// The work tree around `directory`, if the line itself made that repository.
    fn own_repository(&self, world: &World, directory: &AbsPath) -> Option<AbsPath> {
        let view = self.view(world);
        let is_repository = |top: &AbsPath| {
            let node = view.node(&top.join(".git"));
            node.kind.is_some() || (!node.certain && view.is_new(top))
        };
        directory.ancestors().find(is_repository).filter(|top| view.is_new(&top.join(".git")))
    }

    /// The work tree that git acts on, if the line itself made its repository.
    fn own_work_tree(&self, world: &World, address: &Address) -> Option<AbsPath> {
        match (&address.git_dir, &address.work_tree) {
            (None, None) => self.own_repository(world, &address.directory),
            (None, Some(top)) => self.own_repository(world, &address.directory).map(|_| top.clone()),
            // git can do nothing in a repository that isn't there, so the line has made it by then.
            (Some(git_dir), top) => {
                let is_missing =
                    self.scene.disk.metadata(git_dir).is_none() && self.view(world).node(git_dir).backing.is_none();
                is_missing.then(|| top.clone().unwrap_or_else(|| address.directory.clone()))
            }
        }
    }

    /// What happens in a work tree that the line made has no bearing on a repository around it.
    fn is_in_new_clone(&self, world: &World, address: &Address) -> bool {
        self.own_work_tree(world, address).is_some_and(|top| self.scene.disk.metadata(&top).is_none())
    }

    fn init(&mut self, mut world: World, directory: &Arg) -> Flow {
        self.make_directory(&mut world, directory, true);
        if let Some(top) = self.locate(&mut world, &directory.text, Follow::Last)
            && self.view(&world).node(&top.join(".git")).kind.is_none()
        {
            self.trace.reached.insert(top.join(".git"));
            world.overlay.set(&top.join(".git"), Change::Populated);
        }
        self.print_unknown(&mut world);
        Flow::success(world)
    }

    fn run_alias(&mut self, mut world: World, git: &Git, alias: &str, command: &[Arg], aliases: usize) -> Flow {
        let Some(line) = alias.strip_prefix('!') else {
            let words = shell_words::split(alias).unwrap_or_default().into_iter().map(|word| command[0].with(word));
            // An alias may begin with git's own options.
            let command = Git::parse(&words.chain(command[1..].iter().cloned()).collect::<Vec<_>>()).command;
            return self.git_command(world, git, &command, aliases + 1);
        };
        // git runs a shell alias from the top of the work tree.
        if let Some(top) = self.top_level_here(&mut world) {
            world.cwd = Value::one(top.as_str());
        }
        let shell = Shell { args: command.to_vec(), ..Shell::running(Arg::new(format!("{line} \"$@\""))) };
        self.perform(Op::Start(Start::Shell(shell)), world)
    }
}
