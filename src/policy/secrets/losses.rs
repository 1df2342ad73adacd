//! Secrets that would be destroyed. None is saved, so only git or another copy can hold one.

use crate::effect::{Action, Effect, Location, Presence, Resolved, What};
use crate::limits;
use crate::policy::place::Place;
use crate::policy::{Policy, Ruling, rules};
use crate::system::{AbsPath, Kind, listing};

/// The paths that a call destroys. `None` if they aren't all known.
pub(in crate::policy) fn destroyed_by(effects: &[Effect]) -> Option<Vec<AbsPath>> {
    let mut paths = Vec::new();
    for effect in effects {
        match &effect.what {
            What::Path(action, target) if action.destroys() => match &target.location {
                Location::Resolved(resolved) => paths.push(resolved.path.clone()),
                Location::Unresolved(_) => return None,
            },
            What::Git(_) | What::Unchecked(_) | What::Unparsed(_) | What::Hazard(..) => return None,
            _ => {}
        }
    }
    Some(paths)
}

impl Policy<'_> {
    pub(in crate::policy) fn judge_secret_change(&self, action: &Action, target: &Resolved, place: Place) -> Ruling {
        let is_lost = action.destroys() && matches!(target.presence, Presence::There(_)) && place != Place::Temp;
        let is_secret =
            || self.is_secret(&target.path) || (target.spelled != target.path && self.is_secret(&target.spelled));
        if is_lost && is_secret() { self.lost_secret(action, &target.path) } else { Ruling::default() }
    }

    pub(in crate::policy) fn lost_secret(&self, action: &Action, secret: &AbsPath) -> Ruling {
        if self.is_committed(secret) || (action.takes_away() && self.has_twin(secret)) {
            return Ruling::default();
        }
        let verb = if matches!(action, Action::Empty | Action::Sweep) { Action::Remove.verb() } else { action.verb() };
        self.by(&rules::CHANGE_SECRET, format!("would {verb} {secret}, which holds credentials")).about(secret)
    }

    /// Whether a secret with the same bytes stays, beside it or at the top of the project.
    fn has_twin(&self, secret: &AbsPath) -> bool {
        let (disk, destroyed) = (self.places.disk, self.destroyed.borrow());
        let (Some(destroyed), Some(Kind::File)) = (&*destroyed, disk.kind(secret)) else { return false };
        let Ok(bytes) = disk.read(secret, limits::SECRET_BYTES) else { return false };
        let is_twin = |other: &AbsPath| {
            other != secret
                && self.is_secret(other)
                && !destroyed.iter().any(|gone| other.is_within(gone))
                && disk.read(other, bytes.len()).is_ok_and(|same| same == bytes)
        };
        let mut folders =
            secret.parent().into_iter().chain(self.places.project.as_ref().map(|project| project.root.clone()));
        folders.any(|folder| {
            let (entries, _) = listing::apart(disk.list(&folder, limits::FOLLOWED_ITEMS));
            entries.iter().any(|(name, kind)| *kind == Kind::File && is_twin(&folder.join(name)))
        })
    }
}
