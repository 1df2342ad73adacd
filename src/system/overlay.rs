//! What the line has changed so far. Cloning is cheap, so each branch has its own.

use std::cmp::Reverse;
use std::ops::Bound;
use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::AbsPath;
use super::view::Node;
use crate::value::{Holes, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Removed,
    Directory,
    /// A directory that a program filled with entries unknown, as `git clone` does.
    Populated,
    File(Value),
    Symlink(Rc<str>),
    /// A copy of what the disk has at that path.
    Copied(AbsPath),
    Moved(AbsPath),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub change: Change,
    /// False if only some of the ways to here made the change.
    pub certain: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    entries: OrdMap<AbsPath, Entry>,
    /// Whether a program has run that may have made or removed anything.
    pub unsettled: bool,
}

impl Overlay {
    /// Replaces whatever is at `path`, with all below it.
    pub fn set(&mut self, path: &AbsPath, change: Change) {
        for (below, _) in self.changes_below(path) {
            self.entries.remove(&below);
        }
        self.put(path, change);
    }

    fn put(&mut self, path: &AbsPath, change: Change) {
        self.entries.insert(path.clone(), Entry { change, certain: true });
    }

    /// Makes certain that `path`, where `node` is now, is a directory. What may be in it already stays.
    pub fn confirm_directory(&mut self, path: &AbsPath, node: Node) {
        let change = match (self.entries.get(path), node.backing) {
            (_, Some(real)) => Change::Copied(real),
            (Some(entry), _) if entry.change == Change::Populated => Change::Populated,
            _ => Change::Directory,
        };
        self.put(path, change);
    }

    /// Whether `path` is, or lies in, a copy that the line made.
    pub fn is_copy(&self, path: &AbsPath) -> bool {
        self.nearest(path).is_some_and(|(entry, _)| matches!(entry.change, Change::Copied(_)))
    }

    /// Puts `change` at `to`, and repeats below it the changes that were made below `from`.
    pub fn graft(&mut self, from: &AbsPath, to: &AbsPath, change: Change) {
        // Copying a directory into itself again and again would double the entries each time.
        const CARRIED: usize = 2_000;
        let is_large = self.below(from).nth(CARRIED).is_some();
        let (carried, change) =
            if is_large { (Vec::new(), Change::Populated) } else { (self.changes_below(from), change) };
        self.put(to, change);
        for (path, entry) in carried {
            self.entries.insert(to.join(path.relative_to(from).unwrap_or("")), entry);
        }
    }

    /// The paths on disk of everything that was moved to `path` or below it.
    pub fn moved_into(&self, path: &AbsPath) -> Vec<AbsPath> {
        let below = self.below(path).map(|(_, entry)| entry).chain(self.entries.get(path));
        below
            .filter_map(|entry| if let Change::Moved(from) = &entry.change { Some(from.clone()) } else { None })
            .collect()
    }

    /// The links that the line has made below `directory`.
    pub fn links_below(&self, directory: &AbsPath) -> Vec<AbsPath> {
        let links = self.below(directory).filter(|(_, entry)| matches!(entry.change, Change::Symlink(_)));
        links.map(|(path, _)| path.clone()).collect()
    }

    pub(super) fn has_change_at(&self, path: &AbsPath) -> bool {
        self.entries.contains_key(path)
    }

    /// Whether the line has changed `path` or a directory above it.
    pub fn covers(&self, path: &AbsPath) -> bool {
        self.nearest(path).is_some()
    }

    /// The nearest change at or above `path`, and what follows that change's path in it.
    pub(super) fn nearest<'p>(&self, path: &'p AbsPath) -> Option<(&Entry, &'p str)> {
        let text = path.as_str();
        let mut end = text.len();
        while end > 0 {
            let (before, entry) = self.entries.get_prev(&text[..end])?;
            if before.as_str() == &text[..end] {
                return Some((entry, text[end..].trim_start_matches('/')));
            }
            // A change further up sorts before this one, so its path is a beginning that the two share.
            let shared = before.as_str().bytes().zip(text.bytes()).take_while(|(ours, theirs)| ours == theirs).count();
            end = text.as_bytes()[..end.min(shared + 1)].iter().rposition(|byte| *byte == b'/')?;
        }
        None
    }

    pub(super) fn below<'a>(&'a self, directory: &'a AbsPath) -> impl Iterator<Item = (&'a AbsPath, &'a Entry)> {
        let first = super::path::below(directory.as_str(), "");
        let range = self.entries.range::<_, str>((Bound::Included(first.as_str()), Bound::Unbounded));
        range.take_while(|(path, _)| path.is_within(directory))
    }

    fn changes_below(&self, directory: &AbsPath) -> Vec<(AbsPath, Entry)> {
        self.below(directory).map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }

    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        let mut entries = self.entries.clone();
        for difference in self.entries.diff(&other.entries) {
            holes.count_joined(1);
            let (path, change, certain) = match difference {
                DiffItem::Add(path, entry) | DiffItem::Remove(path, entry) => (path, entry.change.clone(), false),
                DiffItem::Update { old: (path, ours), new: (_, theirs) } => {
                    let alike = std::mem::discriminant(&ours.change) == std::mem::discriminant(&theirs.change);
                    (path, ours.change.join(&theirs.change, holes), alike && ours.certain && theirs.certain)
                }
            };
            entries.insert(path.clone(), Entry { change, certain });
        }
        Self { entries, unsettled: self.unsettled || other.unsettled }
    }
}

impl Change {
    /// Of two different changes, keeps the one through which more could be lost.
    fn join(&self, other: &Self, holes: &Holes) -> Self {
        let reach = |change: &Self| match change {
            Self::Removed => (0, false, Reverse(0)),
            Self::Directory | Self::Populated | Self::File(_) => (1, false, Reverse(0)),
            Self::Copied(from) => (2, false, Reverse(from.as_str().len())),
            Self::Moved(from) => (2, true, Reverse(from.as_str().len())),
            // A link that leads out reaches more than one that stays, and a short path more than a long one.
            Self::Symlink(target) => (3, target.starts_with('/') || target.starts_with(".."), Reverse(target.len())),
        };
        match (self, other) {
            (Self::File(ours), Self::File(theirs)) => Self::File(ours.join(theirs, holes)),
            _ if reach(other) > reach(self) => other.clone(),
            _ => self.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_change_is_that_of_the_first_ancestor_which_has_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut path = || {
            let names = (0..random.usize(1..5)).map(|_| random.choice(["a", "a-", "a.b", "ab", "é", "è"]).unwrap());
            AbsPath::root().join(&Vec::from_iter(names).join("/"))
        };
        for _ in 0..300 {
            let mut overlay = Overlay::default();
            (0..12).map(|_| path()).for_each(|path| overlay.set(&path, Change::Copied(path.clone())));
            for path in (0..30).map(|_| path()) {
                let expected =
                    path.ancestors().find_map(|above| Some((overlay.entries.get(&above)?, path.relative_to(&above)?)));
                assert_eq!(overlay.nearest(&path), expected, "{path} in {overlay:?}");
            }
        }
    }
}
