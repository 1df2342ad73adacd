//! What the line has done so far that bears on git.

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use crate::effect::git::Event;
use crate::system::AbsPath;

/// The events in order, each with its directory or file.
#[derive(Clone, Default, PartialEq)]
pub struct History(OrdMap<usize, (AbsPath, Event)>);

impl History {
    pub fn push(&mut self, path: AbsPath, event: Event) {
        const RECENT: usize = 8;
        let entry = (path, event);
        // A loop that does the same again must reach a state that no longer changes.
        if !self.0.values().rev().take(RECENT).take_while(|(_, event)| !event.saves_work()).any(|last| *last == entry) {
            self.0.insert(self.0.get_max().map_or(0, |(last, _)| last + 1), entry);
        }
    }

    pub fn events(&self) -> Vec<(AbsPath, Event)> {
        self.0.values().cloned().collect()
    }

    /// Keeps what both sides did, and of the rest what may have added work.
    pub fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        let mut unsure = Vec::new();
        for difference in self.0.diff(&other.0) {
            let (ours, theirs) = match difference {
                DiffItem::Add(_, theirs) => (None, Some(theirs)),
                DiffItem::Remove(position, ours) => (Some((position, ours)), None),
                DiffItem::Update { old, new: (_, theirs) } => (Some(old), Some(theirs)),
            };
            if let Some((position, _)) = ours.filter(|(_, (_, event))| event.saves_work()) {
                joined.0.remove(position);
            }
            unsure.extend(theirs.filter(|(_, event)| !event.saves_work()));
        }
        for (path, event) in unsure {
            joined.push(path.clone(), event.clone());
        }
        joined
    }
}
