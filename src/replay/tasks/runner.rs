//! What the runners of recipes have in common: finding and reading their files, and handing lines to the shell.

use std::rc::Rc;

use super::{Sources, run_entry};
use crate::limits::{self, Limit};
use crate::replay::machine::{Machine, Script, Work, World};
use crate::replay::programs::Arg;
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Unknown, Value, text};

/// Recipes that one call of a runner enters.
const RECIPES: usize = 1_000;
/// How deeply recipes, and variables, may name one another.
pub(super) const DEPTH: usize = 32;

pub(super) struct Runner<'r, 'a> {
    pub machine: &'r mut Machine<'a>,
    pub world: World,
    sources: Sources,
    entered: usize,
}

/// Where a recipe's lines run.
#[derive(Clone, Default)]
pub(super) struct Site {
    /// For people: "justfile (clean)".
    pub entry: String,
    /// Empty: stay where the runner was started.
    pub directory: String,
    pub environment: Vec<(String, String)>,
}

impl<'r, 'a> Runner<'r, 'a> {
    pub fn new(machine: &'r mut Machine<'a>, mut world: World) -> Self {
        world.variables = world.variables.environment();
        Self { machine, world, sources: Sources::OnDisk(Vec::new()), entered: 0 }
    }

    /// `path` if it is a file, or else the first of `names` in it.
    pub fn file_at(&mut self, path: &str, names: &[&str]) -> Option<AbsPath> {
        let path = self.machine.locate(&mut self.world, path, Follow::Last)?;
        let candidates = names.iter().map(|name| path.join(name)).chain([path.clone()]);
        candidates.into_iter().find(|file| self.machine.view(&self.world).node(file).kind == Some(Kind::File))
    }

    /// The first of `names` in `directory` or above it.
    pub fn file_around(&mut self, directory: &str, names: &[&str]) -> Option<AbsPath> {
        let start = self.machine.locate(&mut self.world, directory, Follow::Last)?;
        start.ancestors().find_map(|above| self.file_at(above.as_str(), names))
    }

    /// The text of `file`. Of one that is too large, what is plainly written in it is judged at once.
    pub fn read(&mut self, file: &AbsPath) -> Option<String> {
        let Script { frame, excerpt } = self.machine.script(&mut self.world, &Arg::new(file.as_str()))?;
        self.machine.budget.spend(frame.text.len(), Work::Parsed);
        self.sources.add(&frame);
        let site = Site { entry: file.name().to_owned(), ..Site::default() };
        excerpt.lines.iter().for_each(|line| self.run(&site, line.trim_start_matches([' ', '\t', '-', '@'])));
        Some(frame.text.to_string())
    }

    /// Whether one more recipe may be entered.
    pub fn enters(&mut self) -> bool {
        self.entered += 1;
        if self.entered > RECIPES {
            self.machine.exceed(Limit::Count(RECIPES, "recipes"));
        }
        self.entered <= RECIPES
    }

    /// The same, from inside `depth` others.
    pub fn enters_at(&mut self, depth: usize) -> bool {
        if depth >= DEPTH {
            self.machine.exceed(Limit::Count(DEPTH, "nested recipes"));
        }
        depth < DEPTH && self.enters()
    }

    fn prepared(&self, site: &Site) -> (World, Rc<[AbsPath]>) {
        let mut world = self.world.clone();
        if !site.directory.is_empty() {
            world.cwd = Value::one(site.directory.as_str());
        }
        site.environment.iter().for_each(|(name, value)| world.variables.export(name, value));
        (world, self.sources.files())
    }

    pub fn run(&mut self, site: &Site, line: &str) {
        let (start, files) = self.prepared(site);
        let end = run_entry(self.machine, start.clone(), &site.entry, files, line).carry_on(start, self.machine.holes);
        self.world = self.world.after(end);
    }

    /// What `line` prints, without the line end.
    pub fn printed(&mut self, site: &Site, line: &str) -> String {
        let (mut world, files) = self.prepared(site);
        let printed =
            self.machine.capture_any(&mut world, |machine, world| run_entry(machine, world, &site.entry, files, line));
        self.any_of(printed.strings().iter().map(|text| text.trim_end().to_owned()))
    }

    pub fn any_of(&self, texts: impl IntoIterator<Item = String>) -> String {
        Value::any_of(texts, self.machine.holes).merged(self.machine.holes).to_string()
    }

    /// A variable of the environment, or a hole if nothing sets it.
    pub fn variable(&mut self, name: &str) -> String {
        self.machine.variable(&mut self.world, name).to_string()
    }

    /// `value`, unless it only stands for a variable that nothing sets. The hook's environment counts.
    pub fn or_default(&self, value: String, default: String) -> String {
        match self.machine.holes.only(&value) {
            Some(Unknown::Variable(name)) => self.machine.scene.oracle.variable(&name).unwrap_or(default),
            _ if value.is_empty() => default,
            _ => value,
        }
    }

    /// `value`, unless it has grown too long to be a command's.
    pub fn bounded(&mut self, value: String) -> String {
        match value.len() <= limits::SCRIPT_BYTES && self.machine.budget.affords(value.len()) {
            true => value,
            false => self.machine.holes.text(Unknown::Exceeded(Limit::Expansion)),
        }
    }

    /// A hole for an expression that isn't modelled.
    pub fn unknown(&self, expression: &str) -> String {
        self.machine.holes.text(Unknown::Varying(text::shorten(expression, 40).as_ref().into()))
    }
}
