//! From an argument to the paths that it means, recorded as effects.

use std::rc::Rc;

use super::elsewhere::is_elsewhere;
use super::readings::Reading;
use super::world::World;
use super::{Machine, Work};
use crate::effect::git::Event;
use crate::effect::{Action, Location, Presence, Resolved, ShellKind, Target, Unresolved, What};
use crate::limits::{self, Limit};
use crate::replay::programs::Arg;
use crate::system::path::below;
use crate::system::{AbsPath, Follow, Kind, Node, View};
use crate::value::{Selection, Token, Unknown, text};

impl<'a> Machine<'a> {
    pub fn view<'s>(&self, world: &'s World) -> View<'s>
    where
        'a: 's,
    {
        View { disk: self.scene.disk, overlay: &world.overlay }
    }

    /// `path` joined to the working directory, unless it is absolute or starts with something that may be.
    pub fn absolute(&mut self, world: &mut World, path: &str) -> String {
        let slashed = self.in_either_spelling(world, path);
        let path = slashed.as_deref().unwrap_or(path);
        let may_be_absolute =
            |(at, unknown): (usize, Unknown)| at == 0 && !unknown.is_name() && !matches!(unknown, Unknown::Below(_));
        // On the disk, this link leads to the hook's own directory.
        if let Some((process, rest)) = path.strip_prefix("/proc/").and_then(|rest| rest.split_once("/cwd/")) {
            let is_own = process.ends_with("self")
                || matches!(self.holes.only(process), Some(Unknown::Token(Token::OwnProcess(_))));
            let other = || self.holes.text(Unknown::output_of("pwd in another process"));
            return if is_own { below(&self.cwd(world), rest) } else { below(&other(), rest) };
        }
        if path.starts_with('/') || self.holes.within(path).next().is_some_and(may_be_absolute) {
            return path.to_owned();
        }
        below(&self.cwd(world), path)
    }

    /// `path` with the platform's temporary folder for a `$TMPDIR` that isn't known.
    pub fn with_usual_temporary(&self, path: &str) -> String {
        let usual = || below(self.platform().usual_temporary, "");
        self.holes.fill(path, |unknown| (*unknown == Unknown::TempDir).then(usual))
    }

    /// Where `path` leads, if it is known but for random names.
    pub fn locate(&mut self, world: &mut World, path: &str, follow: Follow) -> Option<AbsPath> {
        if path.is_empty() || path.len() > limits::PATH_BYTES || is_too_deep(path) {
            return None;
        }
        self.uses_of_paths += 1;
        let full = self.absolute(world, &self.with_usual_temporary(path));
        self.budget.spend(full.matches('/').count(), Work::Name);
        if !self.holes.within(&full).all(|(_, unknown)| unknown.is_name()) {
            return None;
        }
        let (full, start) = (self.on_this_machine(full)?, self.scene.cwd);
        // Most paths lie below where the call began, so the way there is resolved only once.
        let is_real = || *self.is_start_real.get_or_init(|| View::real_path(self.scene.disk, start) == *start);
        match full.strip_prefix(start.as_str()).and_then(|rest| rest.strip_prefix('/')) {
            Some(rest) if !rest.starts_with('/') && !world.overlay.covers(start) && is_real() => {
                self.view(world).resolve(start, rest, follow)
            }
            _ => self.view(world).resolve(&AbsPath::root(), &full, follow),
        }
    }

    /// What is at `path`. `None` if the path isn't known.
    pub fn kind_at(&mut self, world: &mut World, path: &str, follow: Follow) -> Option<Node> {
        if path.is_empty() {
            return Some(Node { certain: true, ..Node::default() });
        }
        let located = self.locate(world, path, follow).filter(|path| !is_elsewhere(path))?;
        let node = self.view(world).node(&located);
        let has_token = self.holes.within(path).any(|(_, unknown)| !matches!(unknown, Unknown::Fresh(_)));
        Some(Node { certain: node.certain && (node.kind.is_some() || !has_token), ..node })
    }

    /// What is at `path`, as far as is known.
    pub fn likely_kind(&mut self, world: &mut World, path: &str, follow: Follow) -> Option<Kind> {
        self.kind_at(world, path, follow)?.kind
    }

    /// Stands for paths below `directory` that aren't listed.
    pub(super) fn selection(&self, directory: &str, selection: Selection) -> String {
        below(directory, &self.holes.text(Unknown::Below(selection)))
    }

    /// Those of `paths` that are secrets. What stands for a long listing keeps them, as saving its folder wouldn't.
    pub(super) fn secrets_among<'p>(&self, directory: &AbsPath, paths: impl Iterator<Item = &'p str>) -> Vec<String> {
        paths.filter(|path| self.scene.oracle.is_secret(&directory.join(path))).map(str::to_owned).collect()
    }

    /// What stands for `paths`, if they are known and lie below one directory that isn't the working one.
    pub fn summary_of(&mut self, world: &mut World, paths: &[String]) -> Option<Vec<String>> {
        let here = self.locate(world, ".", Follow::Last)?;
        let first = paths.first()?;
        let is_shared = |start: &&str| paths.iter().all(|path| path.starts_with(start) && !path.contains("/../"));
        let directory = first.rmatch_indices('/').map(|(at, _)| &first[..=at]).find(is_shared)?;
        let is_known = paths.iter().all(|path| text::is_known(path));
        if !is_known || here.is_within(&self.locate(world, directory, Follow::Last)?) {
            return None;
        }
        let mut summary = self.secrets_among(&here, paths.iter().map(String::as_str));
        summary.push(self.selection(directory, Selection::Some));
        Some(summary)
    }

    /// Records that the current program does `action` to `arg`. Gives the path if there is exactly one.
    pub fn touch(&mut self, world: &mut World, action: &Action, arg: &Arg) -> Option<AbsPath> {
        if arg.text.is_empty() || arg.text.len() > limits::PATH_BYTES {
            return None;
        }

        let mut readings = self.readings(world, &arg.text);
        // A write isn't stopped for an unset variable alone, so the file that it may then replace is a target too.
        if action.writes() && self.holes.within(&arg.text).any(|(_, unknown)| matches!(unknown, Unknown::Variable(_))) {
            let emptied = Some(self.holes.emptied(&arg.text)).filter(|path| !path.is_empty());
            readings.extend(emptied.map(|path| Reading { text: self.absolute(world, &path), if_present: true }));
        }
        if self.skims_operand(readings.len()) {
            readings.truncate(limits::LAST_OPERANDS);
        }
        let paths: Vec<_> = readings.iter().map(|reading| self.touch_reading(world, action, arg, reading)).collect();
        let is_definite = readings.iter().skip(1).all(|reading| reading.if_present);
        let path = paths.into_iter().next().flatten().filter(|_| is_definite);
        world.overlay.unsettled |= path.is_none() && action.destroys();
        path
    }

    fn touch_reading(&mut self, world: &mut World, action: &Action, arg: &Arg, reading: &Reading) -> Option<AbsPath> {
        self.budget.spend(1, Work::Target);
        self.budget.spend(reading.text.len(), Work::Parsed);
        if let Some((directory, whole)) = self.as_whole_directory(&reading.text, action) {
            self.touch_reading(world, &whole, arg, &Reading { text: directory.to_owned(), ..*reading });
            return None;
        }
        if action.descends() {
            for source in self.mounts_below(&reading.text) {
                self.record_path(world, &Action::Empty, arg, &source, source.clone());
            }
        }
        if is_too_deep(&reading.text) {
            self.exceed(Limit::Count(limits::PATH_DEPTH, "names in a path"));
        }
        let follow = if action.takes_away() { Follow::NotLast } else { Follow::Last };
        let Some(path) = self.locate(world, &reading.text, follow) else {
            // Whether a read matters goes by the file's name, or else by what its directory holds.
            let matters = |unresolved: &Unresolved| {
                !reading.if_present && (!action.only_reads() || !unresolved.end.is_empty() || unresolved.may_be_any())
            };
            match self.unresolved(world, &reading.text) {
                Some(unresolved) if matters(&unresolved) => {
                    self.record_target(action.clone(), arg, Location::Unresolved(unresolved))
                }
                None if !reading.if_present => self.touch_elsewhere(action, arg, &reading.text),
                _ => {}
            }
            return None;
        };
        if reading.if_present && self.scene.disk.metadata(&path).is_none() {
            return None;
        } else if is_elsewhere(&path) {
            self.touch_elsewhere(action, arg, &reading.text);
            return None;
        }
        let spelled =
            AbsPath::parse(&reading.text).filter(|_| self.elsewhere.is_none()).unwrap_or_else(|| path.clone());
        self.record_path(world, action, arg, &path, spelled);
        self.follow_up(world, action, arg, &path);
        Some(path)
    }

    /// `D/…` for all that is in `D`: removing that is emptying `D`.
    fn as_whole_directory<'t>(&self, path: &'t str, action: &Action) -> Option<(&'t str, Action)> {
        let path = path.trim_end_matches('/');
        let (at, last) = path
            .char_indices()
            .next_back()
            .filter(|_| action.takes_away() && *action != Action::RemoveEmptyDirectory)?;
        match self.holes.meaning(last).filter(|_| path[..at].ends_with('/'))? {
            Unknown::Below(Selection::All) => Some((&path[..at], Action::Empty)),
            Unknown::Below(Selection::Visible) if !self.mounts_below(&path[..at]).is_empty() => {
                Some((&path[..at], Action::Empty))
            }
            Unknown::Below(Selection::Visible) => Some((&path[..at], Action::Sweep)),
            _ => None,
        }
    }

    /// The effects that one effect implies, on what the line moved or copied there and on the directory above.
    fn follow_up(&mut self, world: &mut World, action: &Action, arg: &Arg, path: &AbsPath) {
        let origins = match action {
            Action::Remove | Action::RemoveTree | Action::Empty | Action::Clobber => world.overlay.moved_into(path),
            _ if action.only_reads() => self.origins(world, path),
            _ => Vec::new(),
        };
        for origin in origins {
            let action = if *action == Action::Empty { &Action::RemoveTree } else { action };
            self.record_path(world, action, arg, &origin, origin.clone());
        }
        if matches!(action, Action::RemoveTree | Action::Empty) {
            self.enter_new_links(world, arg, path);
        }
        if matches!(action, Action::Remove | Action::RemoveTree | Action::Move(_)) {
            for directory in world.sweeps.complete(path) {
                if !matches!(action, Action::Move(Some(to)) if to.is_within(&directory)) {
                    self.record_path(world, &Action::Sweep, arg, &directory, directory.clone());
                }
            }
        }
        if action.writes() {
            world.history.push(path.clone(), Event::Wrote);
        }
    }

    /// The files on disk whose content the line has put at `path`.
    fn origins(&self, world: &World, path: &AbsPath) -> Vec<AbsPath> {
        let view = self.view(world);
        match view.written(path) {
            Some(content) => content.strings().iter().flat_map(|text| self.secret_files_in(text)).collect(),
            None => view.node(path).backing.filter(|backing| backing != path).into_iter().collect(),
        }
    }

    pub(super) fn record_path(
        &mut self,
        world: &mut World,
        action: &Action,
        arg: &Arg,
        path: &AbsPath,
        spelled: AbsPath,
    ) {
        let presence = match self.scene.disk.kind(path) {
            Some(kind) => Presence::There(kind),
            None if self.view(world).is_new(path) => Presence::MadeByLine,
            None => Presence::Missing,
        };
        let described = |path: &AbsPath| match text::is_known(path.as_str()) {
            true => path.clone(),
            false => AbsPath::root().join(&self.holes.describe(path.as_str())),
        };
        let (path, spelled) = (described(path), described(&spelled));
        let because = if action.only_reads() { Vec::new() } else { self.because(world, arg, &path, &spelled) };
        self.record_target(action.clone(), arg, Location::Resolved(Resolved { path, spelled, presence, because }));
    }

    fn because(&mut self, world: &mut World, arg: &Arg, path: &AbsPath, spelled: &AbsPath) -> Vec<String> {
        const VARIABLES_SHOWN: usize = 2;
        let reads = self
            .current
            .reads
            .iter()
            .filter(|(span, ..)| arg.span.start <= span.start && span.end <= arg.span.end)
            .take(VARIABLES_SHOWN);
        let mut because: Vec<String> =
            reads.map(|(_, name, value)| format!("{} is {}", self.shell.variable(name), self.quoted(value))).collect();
        if !arg.text.starts_with('/') {
            let cwd = self.cwd(world);
            if *cwd != *self.scene.cwd.as_str() {
                because.push(format!("the shell is in {}", self.shown_path(&cwd)));
            }
        }
        if !path.as_str().eq_ignore_ascii_case(spelled.as_str()) {
            because.push("a link leads there".to_owned());
        }
        because
    }

    fn record_target(&mut self, action: Action, arg: &Arg, location: Location) {
        let word = if arg.span.start == arg.span.end { self.shown(&arg.text) } else { self.written(arg.span) };
        self.record(What::Path(action, Target { word: word.into(), location }), arg.span);
    }

    fn unresolved(&mut self, world: &mut World, path: &str) -> Option<Unresolved> {
        let doubt = |unknown: &Unknown| match unknown {
            Unknown::Token(_) | Unknown::Fresh(_) => 0,
            Unknown::Below(_) => 1,
            Unknown::Settled(_) | Unknown::Computed => 2,
            Unknown::Variable(_) => 4,
            _ => 3,
        };
        let unknown = match self
            .holes
            .within(path)
            .map(|(_, unknown)| unknown)
            .max_by_key(doubt)
            .filter(|unknown| doubt(unknown) > 0)?
        {
            // A script's variable that some branch assigns is the script's business.
            Unknown::Variable(name) if self.frame.is_script() && self.assigned.contains(&name) => {
                Unknown::Varying(Rc::from(format!("${name}")))
            }
            other => other,
        };
        let known = self.holes.within(path).find(|(_, unknown)| !unknown.is_name()).map_or(path, |(at, _)| &path[..at]);
        let climbs = path[known.len()..].split('/').any(|name| name == "..");
        let directory = known.rfind('/').and_then(|end| self.locate(world, &known[..=end], Follow::Last));
        // After a `..` it may be anywhere, which is held against it unless it started in the working directory.
        let directory = if climbs {
            directory.filter(|start| !start.is_within(self.scene.cwd)).map(|_| AbsPath::root())
        } else {
            directory
        };
        let mut emptied = self.holes.emptied(path);
        if self.shell != ShellKind::Bash && !path.starts_with('/') {
            emptied = self.windows_path(world, &emptied);
        }
        let if_empty = self.locate(world, &emptied, Follow::NotLast);
        let is_one_name = !known.is_empty() && !path[known.len()..].contains('/');
        let start = if climbs { "" } else { text::known_prefix(known.rsplit('/').next().unwrap_or("")) }.to_owned();
        let after_holes = path.rsplit(text::is_hole).next().unwrap_or("");
        let end = after_holes.split_once('/').map_or("", |(_, names)| names).to_owned();
        let is_wholly_unknown = self.holes.only(path).is_some();
        let is_here = self.elsewhere.is_none() || directory.as_ref().is_some_and(|directory| !is_elsewhere(directory));
        is_here.then(|| Unresolved {
            described: self.shown_path(path),
            unknown,
            directory,
            if_empty,
            start,
            end,
            is_one_name,
            is_wholly_unknown,
            shell: self.shell,
        })
    }
}

fn is_too_deep(path: &str) -> bool {
    path.len() > limits::PATH_DEPTH
        && path.split('/').filter(|name| !matches!(*name, "" | ".")).nth(limits::PATH_DEPTH).is_some()
}
