//! What lies outside the project, and yet is no loss: it can be had again, or is the agent's own.

use super::place::Place;
use super::{Exposure, Policy, Ruling, rules};
use crate::effect::{Action, Presence, Resolved};
use crate::system::{AbsPath, Kind};

impl Policy<'_> {
    /// The ruling that takes the place of the one by `place`, if nothing of the user's would be lost.
    pub(super) fn spared(&self, action: &Action, target: &Resolved, place: Place) -> Option<Ruling> {
        let path = &target.path;
        if !matches!(place, Place::Outside | Place::HomeChild | Place::TopLevel) || self.places.holds_project(path) {
            return None;
        }
        let by = |rule, what: &str| self.by(rule, format!("would {} {path}, {what}", action.verb()));
        let descends = action.descends() && target.presence == Presence::There(Kind::Directory);
        let exposure = match action {
            Action::Edit => Exposure::Edited,
            Action::Move(Some(_)) => Exposure::Moved,
            _ if action.writes() => Exposure::Replaced,
            _ => Exposure::Lost,
        };
        let saved = (action.destroys() && *action != Action::Sweep).then(|| path.clone());
        if self.is_own(path) {
            let inside = if descends && action.destroys() { self.look_inside(action, path) } else { Ruling::default() };
            Some(by(&rules::OWN_WORK, "which the agent has made").or(inside).risking(saved, exposure))
        } else if action.writes() && self.session.approved.contains(path) {
            Some(by(&rules::OWN_WORK, "which the user has let it edit").risking(saved, exposure))
        } else if place != Place::Outside || matches!(action, Action::Wipe(_)) {
            None
        } else if self.places.is_cache(path) {
            Some(by(&rules::REMOVE_CACHE, "which is a well-known cache"))
        } else if self.build_output.is_ignored_elsewhere(path) {
            let inside = if descends { self.glance(action, path).unwrap_or_default() } else { Ruling::default() };
            let is_database = super::build_output::is_database(path) || !inside.at_risk.is_empty();
            (!is_database).then(|| by(&rules::REMOVE_CACHE, "ignored build output of another repository").or(inside))
        } else if matches!(action, Action::RemoveTree | Action::Empty) && descends && self.is_clean_clone(path) {
            Some(by(&rules::REMOVE_CLEAN_CHECKOUT, "a clone with nothing that its remote lacks"))
        } else {
            None
        }
    }

    /// As `spared`, for unknown paths below `directory`.
    pub(super) fn spared_below(&self, directory: &AbsPath) -> Option<Ruling> {
        if self.places.is_cache(directory) || self.build_output.is_ignored_elsewhere(directory) {
            return Some(Ruling::default());
        }
        self.is_own(directory).then(|| Ruling::default().risking([directory.clone()], Exposure::Partly))
    }
}
