//! Carries out [`Op`](super::programs::Op)s on a [`World`], and records their effects. It knows no language: it
//! starts one through [`Languages`], and the language hands it programs to run.

mod budget;
mod directory;
mod elsewhere;
mod environment;
mod excerpt;
mod flow;
mod frame;
mod glob;
mod history;
mod launch;
mod loops;
mod ops;
mod process;
mod readings;
mod secrets;
mod sifting;
mod sources;
mod stream;
mod survey;
mod sweeps;
mod target;
mod trace;
mod unread;
mod variables;
mod walk;
mod ways;
mod windows;
mod world;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use self::budget::{Budget, Stage, Work};
pub use self::directory::Route;
pub use self::environment::Listed;
pub use self::excerpt::Excerpt;
pub use self::flow::{Branch, FAILURE, Flow, Outcome, SUCCESS, Status, Succeeds};
pub use self::frame::Frame;
pub use self::glob::{Glob, Matched, Recursion};
pub use self::secrets::Pipes;
pub use self::sources::Script;
pub use self::stream::{Audience, Input, Sink, Stream};
pub use self::survey::{Names, Survey};
pub use self::trace::Replayed;
use self::trace::{Current, Trace};
pub use self::variables::{Attributes, Binding, Variable, Variables};
pub use self::walk::Walk;
pub use self::ways::{Abort, Expanded};
pub use self::world::{World, union};
use super::programs::{Distance, Start};
use crate::effect::ShellKind;
use crate::effect::gap::Cause;
use crate::effect::git::Address;
use crate::effect::program::Shape;
use crate::system::{AbsPath, Drives, FileSystem, Platform};
use crate::value::credential::Contents;
use crate::value::{Holes, Span};

/// Where a call starts.
pub struct Scene<'a> {
    pub disk: &'a dyn FileSystem,
    pub home: &'a AbsPath,
    pub cwd: &'a AbsPath,
    /// What the user's own rules are about, in their order.
    pub watched: Vec<&'a Shape>,
    pub oracle: &'a dyn Oracle,
}

/// What replay can't learn from the disk alone.
pub trait Oracle {
    /// A variable of the hook's environment.
    fn variable(&self, name: &str) -> Option<String>;
    fn variables(&self) -> Vec<(String, String)>;
    fn is_secret(&self, path: &AbsPath) -> bool;
    /// What a file holds, if any of that mustn't be shown.
    fn secret_contents(&self, file: &AbsPath) -> Option<Rc<Contents>>;
    /// Whether a file that can't be looked into is for credentials.
    fn is_named_as_secret(&self, path: &str) -> bool;
    /// Whether a script is committed and unchanged, or installed.
    fn is_established(&self, file: &AbsPath) -> bool;
    fn top_level(&self, directory: &AbsPath) -> Option<AbsPath>;
    fn git_setting(&self, address: &Address, key: &str) -> Result<Option<String>, Cause>;
    /// Whether what git has of a file holds a credential. `args` make it print that.
    fn git_shows_credential(&self, address: &Address, file: &AbsPath, args: &[&str]) -> bool;
    /// The output of `git ls-files`, `git diff --name-only` or `git branch --merged`.
    fn git_listing(&self, address: &Address, args: &[String]) -> Result<String, Cause>;
}

pub trait Languages {
    /// Replays what `start` names in a new process.
    fn start(&self, machine: &mut Machine<'_>, world: World, start: &Start) -> Flow;
}

pub struct Machine<'a> {
    pub scene: &'a Scene<'a>,
    pub holes: &'a Holes,
    pub budget: Budget,
    /// The command being replayed.
    pub current: Current,
    /// How often anything has depended on the working directory, or on what the disk has.
    pub uses_of_paths: usize,
    languages: Rc<dyn Languages>,
    trace: Trace,
    unread: unread::Unread,
    sifting: sifting::Sifting,
    surveys: survey::Surveys,
    calls: process::Calls,
    /// The text being replayed.
    frame: Rc<Frame>,
    ways: ways::Ways,
    sink: Sink,
    /// Whether a secret has gone into a pipe that isn't followed.
    has_dropped_secret: bool,
    elsewhere: Option<elsewhere::Guest>,
    distance: Distance,
    /// Where its drives are, if the current process is one of Windows.
    drives: Option<Drives>,
    /// The innermost shell.
    shell: ShellKind,
    /// Whether no link leads to the scene's directory.
    is_start_real: OnceCell<bool>,
    /// Every variable that anything has assigned, on any branch.
    assigned: BTreeSet<Rc<str>>,
}

impl<'a> Machine<'a> {
    /// A machine for the call whose text is `line`.
    pub fn new(line: &str, scene: &'a Scene<'a>, holes: &'a Holes, languages: Rc<dyn Languages>) -> Self {
        let frame = Rc::new(Frame::of_line(line));
        Self {
            scene,
            holes,
            budget: Budget::new(holes),
            current: Current::default(),
            uses_of_paths: 0,
            languages,
            is_start_real: OnceCell::new(),
            trace: Trace::default(),
            unread: unread::Unread::of_line(&frame),
            frame,
            ways: ways::Ways::default(),
            sink: Sink::CONVERSATION,
            has_dropped_secret: false,
            sifting: sifting::Sifting::default(),
            surveys: survey::Surveys::default(),
            calls: process::Calls::default(),
            elsewhere: None,
            distance: Distance::ThisMachine,
            drives: scene.disk.platform().drives.filter(|_| scene.disk.platform().is_windows()),
            shell: ShellKind::Bash,
            assigned: BTreeSet::new(),
        }
    }

    pub fn platform(&self) -> &'static Platform {
        self.scene.disk.platform()
    }

    pub fn frame(&self) -> &Rc<Frame> {
        &self.frame
    }

    pub fn sink(&self) -> &Sink {
        &self.sink
    }

    /// Replays the command at `span` as a step of the trace, once for each way.
    pub fn in_step<S: Branch>(
        &mut self,
        span: Span,
        state: S,
        run: impl FnMut(&mut Self, S) -> Expanded<Flow<S>>,
    ) -> Flow<S> {
        let step = self.step(span);
        self.with(|machine| &mut machine.current, step, |machine| machine.each_way(state, run))
    }

    pub fn with_sink<T>(&mut self, sink: Sink, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|machine| &mut machine.sink, sink, body)
    }

    pub fn in_frame<T>(&mut self, frame: Rc<Frame>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|machine| &mut machine.frame, frame, body)
    }

    pub fn in_shell<T>(&mut self, shell: ShellKind, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|machine| &mut machine.shell, shell, body)
    }

    /// Runs `body` with its effects put down to `program`.
    pub fn as_program<T>(&mut self, program: Rc<str>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|machine| &mut machine.current.program, program, body)
    }

    /// Runs `body` with what `wrap` makes of the languages, so that one of them can hand something down to itself.
    pub fn with_languages<T>(
        &mut self,
        wrap: impl FnOnce(Rc<dyn Languages>) -> Rc<dyn Languages>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let wrapped = wrap(Rc::clone(&self.languages));
        self.with(|machine| &mut machine.languages, wrapped, body)
    }

    /// Runs `body` with one field set to `value`.
    fn with<F, T>(&mut self, field: fn(&mut Self) -> &mut F, value: F, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(field(self), value);
        let result = body(self);
        *field(self) = outer;
        result
    }
}
