//! The working directory, and users' homes.

use std::rc::Rc;

use super::{Binding, Flow, Machine, SUCCESS, World};
use crate::limits;
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Unknown, Value, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// `..` undoes the last name, even if that was a link.
    Logical,
    Physical,
}

impl Machine<'_> {
    /// A directory that isn't there may fail to be entered, or may have been made by then.
    pub fn change_directory(&mut self, mut world: World, destination: &str, route: Route) -> Flow {
        let old = self.cwd(&mut world);
        let full = if destination.is_empty() { old.to_string() } else { self.absolute(&mut world, destination) };
        // Every later path is resolved from here, so a directory that only ever gets deeper is given up on.
        let is_deep = full.len() > limits::PATH_BYTES || full.matches('/').count() > limits::PATH_DEPTH / 2;
        let full = if is_deep { self.holes.text(Unknown::Varying("a very deep directory".into())) } else { full };
        let is_known = self.holes.within(&full).all(|(_, unknown)| unknown.is_name());
        let logical = AbsPath::parse(&full).filter(|_| is_known && route == Route::Logical);
        // bash falls back on the physical reading where the logical one leads nowhere.
        let logical = logical.filter(|path| {
            self.kind_at(&mut world, path.as_str(), Follow::Last).is_none_or(|node| node.kind.is_some())
        });
        let new = logical.or_else(|| {
            is_known
                .then(|| self.locate(&mut world, &full, Follow::Last))
                .flatten()
                .filter(|_| self.elsewhere.is_none())
        });
        let new = new.map_or_else(|| full.clone(), |path| path.as_str().to_owned());
        let found = self.kind_at(&mut world, &new, Follow::Last);
        let is_certainly = |kind| found.as_ref().is_some_and(|node| node.is_certainly(kind));
        if is_certainly(Kind::File) || (text::is_known(&full) && found.is_none() && self.elsewhere.is_none()) {
            return Flow::failure(world);
        }
        let mut flow = Flow::default();
        if !is_certainly(Kind::Directory) || !self.passes_only_directories(&mut world, destination) {
            self.note(|machine| format!("may fail and stay in {}; if not:", machine.shown_path(&old)));
            flow = Flow::failure(self.after_failed_change(world.clone()));
        }
        self.note(|machine| format!("now in {}", machine.shown_path(&new)));
        world.variables.bind("OLDPWD", Binding::Text(old));
        world.variables.bind("PWD", Binding::Inherited);
        world.cwd = Value::one(new);
        flow.add(SUCCESS, world);
        flow
    }

    /// The home of the user of this name.
    pub fn home_of(&mut self, world: &mut World, user: &str) -> Option<Rc<str>> {
        let disk = self.scene.disk;
        let accounts = disk.read(&AbsPath::root().join("etc/passwd"), limits::SCRIPT_BYTES).unwrap_or_default();
        let accounts = text::from_bytes(&accounts);
        let listed =
            accounts.lines().find(|line| line.split(':').next() == Some(user)).and_then(|line| line.split(':').nth(5));
        // A Mac keeps its users in a directory service, and their homes side by side.
        let beside = self.scene.home.parent()?.join(user);
        let is_own = *self.variable(world, "USER") == *user;
        let found =
            listed.or(is_own.then_some(self.scene.home.as_str())).or(disk.metadata(&beside).map(|_| beside.as_str()));
        found.map(Into::into)
    }

    /// `cd missing/..` fails, although its text folds to a directory that exists.
    fn passes_only_directories(&mut self, world: &mut World, destination: &str) -> bool {
        let mut before_dots = destination.match_indices("/..").map(|(at, _)| &destination[..=at]);
        before_dots
            .all(|path| self.kind_at(world, path, Follow::Last).is_some_and(|node| node.is_certainly(Kind::Directory)))
    }
}
