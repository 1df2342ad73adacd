//! Commands in a container or on another machine. The disk there isn't known, and a path is on this one only through
//! a bind mount.

use super::flow::Flow;
use super::variables::Variables;
use super::world::World;
use super::{Input, Machine, Stream};
use crate::effect::{Action, Remote, What};
use crate::replay::programs::{Arg, Distance, Elsewhere, Op, Starting};
use crate::system::path::below;
use crate::system::{AbsPath, Follow};
use crate::value::{Unknown, Value};

/// Stands for the root there.
const ELSEWHERE: &str = "/(elsewhere)";
/// Stands for a working directory there that isn't known.
const SOMEWHERE: &str = "/(some)/(working)/(directory)";

pub(super) fn is_elsewhere(path: &AbsPath) -> bool {
    path.as_str().starts_with(ELSEWHERE)
}

/// Where commands are being replayed, if not on this machine's disk.
pub(super) struct Guest {
    /// The bind mounts, as place and source.
    mounts: Vec<(AbsPath, String)>,
    /// The folders whose files outlast the command, each with words for where that is: "on vps".
    lasting: Vec<(AbsPath, String)>,
}

impl Machine<'_> {
    pub(super) fn run_elsewhere(&mut self, mut world: World, there: Elsewhere) -> Flow {
        // From inside a container, a mount's source isn't on this machine either.
        let mounts = there.mounts.iter().filter(|_| self.elsewhere.is_none()).collect::<Vec<_>>();
        let mounts = mounts.into_iter().filter_map(|(source, place)| {
            Some((AbsPath::parse(place)?, self.locate(&mut world, &source.text, Follow::Last)?.as_str().to_owned()))
        });
        let mut mounts: Vec<(AbsPath, String)> = mounts.collect();
        let project = self.locate(&mut world, ".", Follow::Last).filter(|_| there.starting == Starting::InProject);
        mounts.extend(project.iter().map(|project| (project.clone(), project.as_str().to_owned())));
        let lasting =
            there.lasting.iter().filter_map(|(folder, words)| Some((AbsPath::parse(folder)?, self.shown(words))));
        let guest = Guest { mounts, lasting: lasting.collect() };
        let mut start = world.clone();
        start.variables = Variables::default();
        if let Input::File(file) = &world.input
            && self.secret_stream(&mut world.clone(), file).is_none()
        {
            start.input = Input::Piped(Stream { text: self.content(&mut world.clone(), &file.text), shuffled: false });
        }
        start.variables.unseen_secrets = there.secrets;
        if !there.lasting.is_empty() {
            start.variables.export("HOME", self.scene.home.as_str());
        }
        there.environment.iter().for_each(|(name, value)| start.variables.export(name, value));
        start.cwd = Value::one(match &there.starting {
            Starting::At(directory) if directory.starts_with('/') => directory,
            Starting::InProject if let Some(project) = &project => project.as_str(),
            Starting::InHome => self.scene.home.as_str(),
            _ if guest.lasting.iter().any(|(folder, _)| folder.is_root()) => SOMEWHERE,
            _ => "/",
        });
        let distance = there.distance.max(self.distance);
        let run = |machine: &mut Self| machine.child(&world, |machine, _| machine.perform(*there.run, start));
        let flow =
            self.with(|machine| &mut machine.elsewhere, Some(guest), |machine| machine.at_distance(distance, run));
        self.perform(Op::Opaque, flow.carry_on(world, self.holes))
    }

    fn at_distance(&mut self, distance: Distance, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.with(|machine| &mut machine.distance, distance, run)
    }

    /// A path in a container is a path here only through a bind mount.
    pub(super) fn on_this_machine(&self, path: String) -> Option<String> {
        let Some(guest) = &self.elsewhere else { return Some(path) };
        let inside = AbsPath::parse(&path)?;
        let mounted = guest.mounts.iter().filter_map(|(place, source)| Some((inside.relative_to(place)?, source)));
        Some(match mounted.min_by_key(|(rest, _)| rest.len()) {
            Some((rest, source)) => below(source, rest),
            None => [ELSEWHERE, inside.as_str()].concat(),
        })
    }

    /// The directories here that are mounted below `path` in the container.
    pub(super) fn mounts_below(&self, path: &str) -> Vec<AbsPath> {
        let mounts = self.elsewhere.iter().flat_map(|guest| &guest.mounts);
        let mounts = mounts.filter(|(place, _)| AbsPath::parse(path).is_some_and(|inside| place.is_below(&inside)));
        mounts.filter_map(|(_, source)| AbsPath::parse(source)).collect()
    }

    /// Whether commands run on a disk that isn't known and outlasts them.
    pub(super) fn is_on_lasting_disk(&self) -> bool {
        self.elsewhere.as_ref().is_some_and(|guest| !guest.lasting.is_empty())
    }

    /// Words for that place, after a space. Empty on this machine.
    pub(super) fn whereabouts(&self) -> String {
        let mut lasting = self.elsewhere.iter().flat_map(|guest| &guest.lasting);
        lasting.find(|(folder, _)| folder.is_root()).map_or_else(String::new, |(_, place)| format!(" {place}"))
    }

    /// A `cd` on such a disk may always fail. What follows is then judged, but not as if it were sure to be in home.
    pub(super) fn after_failed_change(&self, mut world: World) -> World {
        if self.is_on_lasting_disk() && world.cwd.only().is_some_and(|cwd| **cwd == *self.scene.home.as_str()) {
            world.cwd = Value::one(SOMEWHERE);
        }
        world
    }

    /// Records `action` on a path there, if that outlasts the command.
    pub(super) fn touch_elsewhere(&mut self, action: &Action, arg: &Arg, path: &str) {
        let Some(guest) = self.elsewhere.as_ref().filter(|_| !action.only_reads()) else { return };
        let path = self.with_usual_temporary(path);
        let shown = |inside: &AbsPath| match inside.as_str().strip_prefix(SOMEWHERE) {
            Some(rest) => self.shown(&[".", rest].concat()),
            None if SOMEWHERE.starts_with(inside.as_str()) && inside.as_str().starts_with("/(") => "..".to_owned(),
            None => self.shown_path(inside.as_str()),
        };
        let unset = self.holes.within(&path).find_map(|(_, unknown)| match unknown {
            Unknown::Variable(name) => Some((name.to_string(), self.shown(&self.holes.emptied(&path)))),
            _ => None,
        });
        let touched = guest.lasting.iter().filter_map(|(folder, place)| {
            let path = match AbsPath::parse(&path) {
                Some(inside) if inside.is_within(folder) => shown(&inside),
                Some(inside) if action.descends() && folder.is_below(&inside) => shown(folder),
                None if folder.is_root() => self.shown(&path),
                _ => return None,
            };
            Some(What::Remote(action.clone(), Remote { path, place: place.clone(), unset: unset.clone() }))
        });
        Vec::from_iter(touched).into_iter().for_each(|what| self.record(what, arg.span));
    }
}
