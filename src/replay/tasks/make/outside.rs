//! What a makefile needs from beyond its text: other files, the environment and a shell.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::replay::machine::{Binding, Glob, Machine, Matched, Recursion, Script, Work, World};
use crate::replay::programs::{Arg, Source};
use crate::replay::tasks::{Sources, run_entry};
use crate::system::path::{after_tilde, normalized};
use crate::system::{AbsPath, Follow};
use crate::value::pattern::Case;
use crate::value::{Unknown, Value, text};

pub struct Outside<'o, 'a> {
    machine: &'o mut Machine<'a>,
    world: &'o mut World,
    /// The makefile, as the command names it.
    name: &'o str,
    /// The makefiles that have been read.
    sources: Sources,
    /// A hole for each makefile that was too large to read. Its rules aren't known, so the hole is run as a command
    /// whatever the goals, and the shell judges what is plainly written in that file.
    pub unread: Vec<String>,
    /// What each command has printed. A variable that holds one is often used many times.
    printed: BTreeMap<String, Value>,
    /// What each probe has printed, for any make of this build. A probe is a harmless command that uses no path and no
    /// variable, as one does that tries an option of the compiler.
    probes: &'o RefCell<BTreeMap<String, Value>>,
}

/// Whether a file has to be there.
#[derive(Clone, Copy, PartialEq)]
pub enum Existence {
    Required,
    Optional,
}

impl<'o, 'a> Outside<'o, 'a> {
    pub fn new(
        machine: &'o mut Machine<'a>,
        world: &'o mut World,
        name: &'o str,
        probes: &'o RefCell<BTreeMap<String, Value>>,
    ) -> Self {
        Self {
            machine,
            world,
            name,
            sources: Sources::OnDisk(Vec::new()),
            unread: Vec::new(),
            printed: BTreeMap::new(),
            probes,
        }
    }

    pub fn files(&self) -> Rc<[AbsPath]> {
        self.sources.files()
    }

    pub fn read(&mut self, path: &str, existence: Existence) -> Option<String> {
        let script = self.machine.source(self.world, &Source::File(Arg::new(path)));
        // If a required file is missing, make runs a rule to build it, and that file may set anything.
        self.world.variables.sourced_unknown |= match &script {
            Some(script) => !text::is_known(&script.frame.text),
            None => existence == Existence::Required || !text::is_known(path),
        };
        let Script { frame, excerpt } = script?;
        self.machine.budget.spend(frame.text.len(), Work::Parsed);
        self.sources.add(&frame);
        let holes = self.machine.holes;
        let unread = holes.within(&frame.text).filter(|(_, unknown)| matches!(unknown, Unknown::Unread(_)));
        self.unread.extend(unread.map(|(_, unknown)| holes.text(unknown)));
        let assignments = excerpt.assignments.iter().map(|(_, line)| line.as_str());
        Some(std::iter::once(&*frame.text).chain(assignments).collect::<Vec<_>>().join("\n"))
    }

    pub fn take_as_read(&mut self, files: &[AbsPath]) {
        self.sources = Sources::OnDisk(files.to_vec());
        self.sifts_out();
    }

    /// Pays for so many bytes of expansion.
    pub fn spend(&mut self, bytes: usize) {
        self.machine.budget.spend(bytes, Work::Byte);
    }

    /// Whether the makefile is being sifted, in which case something of it is taken to be left out.
    pub fn sifts_out(&mut self) -> bool {
        let files = self.files();
        let sifts = self.machine.sifts(&files);
        if sifts {
            self.machine.sift_out(files);
        }
        sifts
    }

    /// Whether the words of a command show nothing grave.
    pub fn is_idle(&mut self, command: &str) -> bool {
        !self.machine.survey(command).signs.is_grave
    }

    /// What a shell command may print.
    pub fn shell(&mut self, command: &str) -> Value {
        if let Some(known) = self.printed.get(command) {
            return known.clone();
        }
        // `~` and the search for a program read HOME and PATH without a `$`.
        let is_inherited = |name| self.world.variables.bindings(name) == [Binding::Inherited];
        let ignores_environment =
            !command.replace("$?", "").contains('$') && ["HOME", "PATH"].into_iter().all(is_inherited);
        let probed = self.probes.borrow().get(command).cloned();
        if let Some(probed) = probed.filter(|_| ignores_environment && self.sifts_out()) {
            return probed;
        }
        let (name, files, uses_before) = (self.name, self.files(), self.machine.uses_of_paths);
        let run = |machine: &mut Machine<'_>, world| run_entry(machine, world, name, files, command);
        let printed = self.machine.capture_any(self.world, run);
        if ignores_environment && self.machine.uses_of_paths == uses_before && self.is_idle(command) {
            self.probes.borrow_mut().insert(command.to_owned(), printed.clone());
        }
        self.printed.entry(command.to_owned()).or_insert(printed).clone()
    }

    /// The paths that are there and match.
    pub fn wildcard(&mut self, glob: &str) -> String {
        let glob = match after_tilde(glob) {
            Some(rest) => [self.machine.scene.home.as_str(), rest].concat(),
            None => glob.to_owned(),
        };
        if glob.contains(['*', '?', '[']) {
            let plain = Glob { hidden: false, recursion: Recursion::None, case: Case::Exact, only: None };
            let Matched::Paths(paths) = self.machine.glob(self.world, &glob, plain) else { return String::new() };
            return paths.join(" ");
        }
        match self.machine.kind_at(self.world, &glob, Follow::Last) {
            Some(node) if node.kind.is_some() => glob,
            Some(_) => String::new(),
            None => self.unknown("wildcard"),
        }
    }

    /// `$(abspath)`, for which the file needn't be there.
    pub fn absolute(&mut self, path: &str) -> String {
        normalized(self.machine.absolute(self.world, path))
    }

    /// `$(realpath)`, which is empty for a file that isn't there.
    pub fn real_path(&mut self, path: &str) -> String {
        match self.machine.locate(self.world, path, Follow::Last) {
            Some(real) if self.machine.view(self.world).node(&real).kind.is_some() => real.as_str().to_owned(),
            Some(_) => String::new(),
            None => self.unknown("realpath"),
        }
    }

    /// A variable of the environment, or a hole if nothing sets it.
    pub fn variable(&mut self, name: &str) -> String {
        if self.world.variables.sourced_unknown
            && name != "HOME"
            && self.world.variables.bindings(name) == [Binding::Inherited]
        {
            return self.unknown(name);
        }
        self.machine.variable(self.world, name).to_string()
    }

    /// The variable's value, if the line or an outer make has given it one.
    pub fn set_by_line(&mut self, name: &str) -> Option<String> {
        let is_set = self.world.variables.exported(name).is_some();
        Some(self.variable(name)).filter(|value| is_set || (text::is_known(value) && !value.is_empty()))
    }

    /// Whether `value`, which the environment has given for `name`, says that nothing sets that.
    pub fn is_undefined(&self, name: &str, value: &str) -> bool {
        matches!(self.machine.holes.only(value), Some(Unknown::Variable(unset)) if *unset == *name)
            && self.machine.scene.oracle.variable(name).is_none()
    }

    /// `text` with these variables of the environment empty.
    pub fn without(&self, variables: &BTreeSet<String>, text: &str) -> String {
        let is_among = |unknown: &Unknown| matches!(unknown, Unknown::Variable(name) if variables.contains(&**name));
        self.machine.holes.fill(text, |unknown| is_among(unknown).then(String::new))
    }

    pub fn may_be_empty(&self, text: &str) -> bool {
        self.machine.holes.may_be_empty(text)
    }

    /// A hole for a function that isn't modelled.
    pub fn unknown(&self, function: &str) -> String {
        self.machine.holes.text(Unknown::output_of(function))
    }
}
