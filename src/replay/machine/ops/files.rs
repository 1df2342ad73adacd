//! Showing, writing, making and removing files, in the overlay.

use crate::effect::{Action, Hazard, Outlet, What};
use crate::limits;
use crate::replay::machine::{Flow, Machine, Succeeds, World};
use crate::replay::programs::{Arg, Data, Temporary};
use crate::system::path::{below, dirname};
use crate::system::{AbsPath, Change, Follow, Kind};
use crate::value::credential::Contents;
use crate::value::{Span, Unknown, Value, text};

impl Machine<'_> {
    pub(super) fn act_on(&mut self, world: &mut World, action: &Action, arg: &Arg) -> Succeeds {
        if action.only_reads() {
            self.expose(world, action, arg);
            return Succeeds::Yes;
        }
        let Some(path) = self.touch(world, action, arg) else { return Succeeds::Maybe };
        let view = self.view(world);
        let node = view.node(&path);
        let last = arg.text.trim_end_matches('/').rsplit('/').next();
        let removes = match action {
            // rm refuses these two names, whatever they lead to.
            _ if matches!(last, Some("." | "..")) => false,
            Action::RemoveTree => true,
            Action::Remove => node.kind != Some(Kind::Directory),
            Action::RemoveEmptyDirectory => node.kind == Some(Kind::Directory) && view.is_empty(&path) == Some(true),
            _ => return Succeeds::Yes,
        };
        if removes && node.kind.is_some() {
            // Through a link and a trailing slash, rm empties the directory and leaves it.
            let through_link = self
                .kind_at(world, arg.text.trim_end_matches('/'), Follow::NotLast)
                .is_some_and(|named| named.kind != node.kind);
            // The shell stays where it is, even if this was a link on the way there.
            if node.kind == Some(Kind::Symlink)
                && let Some(here) = self.locate(world, ".", Follow::Last)
                && self.elsewhere.is_none()
            {
                world.cwd = Value::one(here.as_str());
            }
            world.overlay.set(&path, if through_link { Change::Directory } else { Change::Removed });
        }
        if removes { Succeeds::Yes } else { Succeeds::Maybe }
    }

    /// Overwrites a file with `text`, or with `Action::Append` adds that.
    pub fn write(&mut self, world: &mut World, action: &Action, arg: &Arg, text: &Value) -> Succeeds {
        let Some(path) = self.touch(world, action, arg) else { return Succeeds::Maybe };
        if !matches!(self.view(world).node(&path).kind, None | Some(Kind::File)) {
            return Succeeds::Maybe;
        }
        let succeeds = self.can_create(world, &path);
        match action {
            _ if succeeds == Succeeds::No => {}
            Action::Append => self.append(world, &path, text),
            _ => world.overlay.set(&path, Change::File(text.clone())),
        }
        succeeds
    }

    pub fn append(&mut self, world: &mut World, path: &AbsPath, text: &Value) {
        let content = match self.view(world).node(path).kind {
            None if self.can_create(world, path) != Succeeds::No => text.clone(),
            Some(Kind::File) if text.only().is_none_or(|text| !text.is_empty()) => {
                let old = self.view(world).written(path).cloned().unwrap_or_else(|| self.content(world, path.as_str()));
                self.concatenate(&old, text)
            }
            _ => return,
        };
        world.overlay.set(path, Change::File(content));
    }

    pub(super) fn can_create(&self, world: &World, path: &AbsPath) -> Succeeds {
        let Some(parent) = path.parent().map(|parent| self.view(world).node(&parent)) else { return Succeeds::Maybe };
        match parent.kind {
            _ if !parent.certain => Succeeds::Maybe,
            Some(Kind::Directory) if parent.backing.is_none_or(|real| self.scene.disk.is_writable(&real)) => {
                Succeeds::Yes
            }
            Some(Kind::Directory) => Succeeds::Maybe,
            _ if world.overlay.unsettled => Succeeds::Maybe,
            _ => Succeeds::No,
        }
    }

    pub(super) fn write_data(&mut self, world: &mut World, action: &Action, arg: &Arg, data: &Data) -> Succeeds {
        let destination = self.locate(world, &arg.text, Follow::Last);
        let text = match data {
            Data::Nothing => Value::one(""),
            Data::Input => self.input(world).text,
            Data::Unknown => Value::one(self.unknown_from("")),
            Data::Download => Value::one(self.holes.text(Unknown::Download(self.current.program.clone()))),
            Data::From(sources) => self.derived(world, sources, destination.as_ref()),
            Data::Archive(sources, spared) => {
                let folders = Value::one(self.archived_folders(world, sources, spared));
                let files = self.derived(world, sources, destination.as_ref());
                self.concatenate(&files, &folders)
            }
        };
        if let (Data::Input, Some(file)) = (data, destination) {
            self.leak(world, &text.strings().concat(), &Outlet::File(file));
        }
        self.write(world, action, arg, &text)
    }

    /// What a program makes of `sources` for `destination`.
    fn derived(&mut self, world: &mut World, sources: &[Arg], destination: Option<&AbsPath>) -> Value {
        let copy = Action::Copy(destination.cloned());
        let copied: Vec<_> = sources.iter().filter_map(|source| self.touch(world, &copy, source)).collect();
        Value::one(match copied.iter().find(|source| self.scene.oracle.secret_contents(source).is_some()) {
            Some(secret) => self.veiled(secret, &Contents::Opaque),
            None => self.unknown_from(""),
        })
    }

    pub(super) fn edit(&mut self, world: &mut World, arg: &Arg) -> Succeeds {
        // The text is kept: an edit to a script seldom takes away its removals.
        if self.kind_at(world, &arg.text, Follow::Last).is_none_or(|node| node.kind == Some(Kind::File)) {
            self.touch(world, &Action::Edit, arg);
        }
        Succeeds::Maybe
    }

    pub(super) fn make_executable(&mut self, world: &mut World, arg: &Arg) -> Succeeds {
        let written = self.locate(world, &arg.text, Follow::Last).and_then(|path| self.view(world).written(&path));
        if written.is_some_and(|text| text.strings().iter().any(|text| self.is_download(text))) {
            self.record(What::Hazard(Hazard::RunDownload, "make a download executable".into()), Span::default());
        }
        Succeeds::Yes
    }

    /// Notes where a program that may do anything is at work, other than in the directory that the line began in.
    pub(super) fn note_reach(&mut self, world: &World, args: &[Arg]) {
        let Some(cwd) = world.cwd.only().and_then(|cwd| AbsPath::parse(cwd)) else { return };
        let words = args.iter().take(limits::LAST_OPERANDS).filter_map(|arg| arg.text.rsplit('=').next());
        let paths = words.filter(|word| word.starts_with('/') || word.starts_with("..") || cwd != *self.scene.cwd);
        for path in paths.filter(|word| !word.starts_with('-')).chain(["."]).filter(|word| text::is_known(word)) {
            if self.elsewhere.is_none() && !cwd.join(path).is_within(self.scene.cwd) {
                self.trace.reached.extend(self.view(world).resolve(&cwd, path, Follow::Last));
            }
        }
    }

    pub(super) fn make_directory(&mut self, world: &mut World, arg: &Arg, parents: bool) -> Succeeds {
        let Some(path) = self.locate(world, &arg.text, Follow::Last) else {
            return if arg.text.is_empty() { Succeeds::No } else { Succeeds::Maybe };
        };
        self.trace.reached.insert(path.clone());
        let view = self.view(world);
        let is_lacking = |path: &AbsPath| {
            let node = view.node(path);
            node.kind.is_none() || !node.certain
        };
        let missing: Vec<AbsPath> = path.ancestors().take_while(is_lacking).collect();
        let Some(first) = missing.last() else {
            return Succeeds::when(parents && view.node(&path).kind == Some(Kind::Directory));
        };
        let succeeds = if parents { self.can_create(world, first) } else { self.can_create(world, &path) };
        let before = world.overlay.clone();
        for directory in missing.iter().rev().filter(|_| succeeds != Succeeds::No) {
            let node = self.view(world).node(directory);
            world.overlay.confirm_directory(directory, node);
        }
        if succeeds == Succeeds::Maybe {
            world.overlay = world.overlay.join(&before, self.holes);
        }
        succeeds
    }

    pub(super) fn populate(&mut self, mut world: World, arg: &Arg) -> Flow {
        let mut flow = Flow::failure(world.clone());
        if let Some(path) = self.locate(&mut world, &arg.text, Follow::Last) {
            if self.view(&world).is_empty(&path) == Some(false) {
                return flow;
            }
            self.make_directory(&mut world, &arg.with(dirname(path.as_str())), true);
            self.trace.reached.insert(path.join(".git"));
            world.overlay.set(&path, Change::Populated);
        }
        flow.absorb(Flow::success(world));
        flow
    }

    pub(super) fn clear(&mut self, world: &mut World, folder: &Arg) -> Succeeds {
        let is_missing = self.kind_at(world, &folder.text, Follow::Last).is_some_and(|node| node.kind.is_none());
        if !is_missing && self.likely_kind(world, &below(&folder.text, "pyvenv.cfg"), Follow::Last).is_none() {
            self.touch(world, &Action::Empty, &folder.with(below(&folder.text, "")));
        }
        Succeeds::Maybe
    }

    /// Nothing is lost in a directory that the line has just made.
    pub(super) fn generate(&mut self, world: &mut World, directories: &[Arg], what: &str) -> Succeeds {
        let mut is_new = |path: &str| {
            let path = self.locate(world, path, Follow::Last);
            path.is_some_and(|path| {
                let is_untouched =
                    self.view(world).node(&path).backing.is_none() && world.overlay.moved_into(&path).is_empty();
                self.elsewhere.is_none() && self.scene.disk.metadata(&path).is_none() && is_untouched
            })
        };
        if !is_new(".") || !directories.iter().all(|directory| is_new(&directory.text)) {
            self.record(What::Hazard(Hazard::Scaffold, what.to_owned()), Span::default());
        }
        Succeeds::Yes
    }

    pub(super) fn make_temporary(&mut self, mut world: World, temporary: &Temporary) -> Flow {
        let parent = temporary.parent.clone().unwrap_or_else(|| {
            let set = self.variable(&mut world, "TMPDIR");
            if text::is_known(&set) && !set.is_empty() {
                set.to_string()
            } else {
                self.platform().usual_temporary.to_owned()
            }
        });
        let (before, after) = temporary.template.rsplit_once("XXX").unwrap_or((&temporary.template, ""));
        let random = self.holes.hole(Unknown::Fresh(self.current.span.start));
        let name = below(&parent, &format!("{}{random}{after}", before.trim_end_matches('X')));
        let path = self.locate(&mut world, &name, Follow::NotLast);
        let succeeds = path.as_ref().map_or(Succeeds::Maybe, |path| self.can_create(&world, path));
        // On failure it prints nothing, and the variable that takes its output is empty.
        let mut flow =
            if succeeds == Succeeds::Yes || path.is_none() { Flow::default() } else { Flow::failure(world.clone()) };
        if succeeds != Succeeds::No {
            if let Some(path) = path.filter(|_| temporary.creates) {
                world
                    .overlay
                    .set(&path, if temporary.is_directory { Change::Directory } else { Change::File(Value::one("")) });
            }
            self.print(&mut world, &format!("{name}\n"));
            flow.absorb(Flow::success(world));
        }
        flow
    }
}
