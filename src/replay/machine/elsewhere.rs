//! Commands in a container or on another machine, where a path is the user's only through a bind mount.

use super::Machine;
use super::flow::Flow;
use super::variables::Variables;
use super::world::World;
use crate::replay::programs::{Arg, Op};
use crate::system::path::below;
use crate::system::{AbsPath, Follow};
use crate::value::Value;

/// Stands for the root there.
const ELSEWHERE: &str = "/(elsewhere)";

pub(super) fn is_elsewhere(path: &AbsPath) -> bool {
    path.as_str().starts_with(ELSEWHERE)
}

impl Machine<'_> {
    pub(super) fn run_elsewhere(
        &mut self,
        mut world: World,
        mounts: &[(Arg, String)],
        directory: Option<&str>,
        secrets: Option<&'static str>,
        argv: &[Arg],
    ) -> Flow {
        // From inside a container, a mount's source isn't on this machine either.
        let mounts = if self.elsewhere.is_none() { mounts } else { &[] };
        let mounted = mounts.iter().filter_map(|(source, place)| {
            Some((AbsPath::parse(place)?, self.locate(&mut world, &source.text, Follow::Last)?.as_str().to_owned()))
        });
        let mounts = Some(mounted.collect());
        let run = |machine: &mut Self, mut world: World| {
            world.variables = Variables::default();
            world.variables.unseen_secrets = secrets;
            world.cwd = Value::one(directory.filter(|directory| directory.starts_with('/')).unwrap_or("/"));
            machine.run_program(world, argv)
        };
        let flow = self.with(|machine| &mut machine.elsewhere, mounts, |machine| machine.child(&world, run));
        self.perform(Op::Opaque, flow.carry_on(world, self.holes))
    }

    /// A path in a container is a path here only through a bind mount.
    pub(super) fn on_this_machine(&self, path: String) -> Option<String> {
        let Some(mounts) = &self.elsewhere else { return Some(path) };
        let inside = AbsPath::parse(&path)?;
        let mounted = mounts.iter().filter_map(|(place, source)| Some((inside.relative_to(place)?, source)));
        Some(match mounted.min_by_key(|(rest, _)| rest.len()) {
            Some((rest, source)) => below(source, rest),
            None => [ELSEWHERE, inside.as_str()].concat(),
        })
    }

    /// The directories here that are mounted below `path` in the container.
    pub(super) fn mounts_below(&self, path: &str) -> Vec<AbsPath> {
        let mounts = self
            .elsewhere
            .iter()
            .flatten()
            .filter(|(place, _)| AbsPath::parse(path).is_some_and(|inside| place.is_below(&inside)));
        mounts.filter_map(|(_, source)| AbsPath::parse(source)).collect()
    }
}
