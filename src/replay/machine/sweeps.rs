//! Listings of whole directories, such as `*` or `ls`. Once a branch has removed all that one gave, by whatever
//! route, it has emptied that directory.

use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet, ordset};

use crate::system::AbsPath;
use crate::system::path::basename;

/// Different listings of one directory that are remembered. A later one holds what is left of an earlier one.
const LISTINGS_A_DIRECTORY: usize = 8;
/// The listings that a filter is matched against, since it follows soon after its listing.
const RECENT: usize = 16;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Sweeps {
    by_directory: OrdMap<AbsPath, Vec<Sweep>>,
    /// The directories that were listed last, the latest first.
    recent: Rc<[AbsPath]>,
}

#[derive(Clone, PartialEq)]
struct Sweep {
    listed: Rc<BTreeSet<AbsPath>>,
    /// Those of them that may have been removed.
    gone: OrdSet<AbsPath>,
}

impl Sweeps {
    pub fn add(&mut self, directory: AbsPath, listed: BTreeSet<AbsPath>) {
        if listed.is_empty() {
            return;
        }
        let earlier = self.recent.iter().filter(|earlier| **earlier != directory).take(RECENT - 1).cloned();
        self.recent = std::iter::once(directory.clone()).chain(earlier).collect();
        merge(self.by_directory.entry(directory).or_default(), &Sweep { listed: Rc::new(listed), gone: OrdSet::new() });
    }

    /// Forgets the listing that printed `lines`, of which a filter has kept an unknown part.
    pub fn cancel(&mut self, lines: &[&str]) {
        let names: BTreeSet<&str> = lines.iter().map(|line| basename(line.trim_end_matches(['\n', '\0']))).collect();
        let is_printed = |sweep: &Sweep| sweep.listed.first().is_some_and(|entry| names.contains(entry.name()));
        for directory in self.recent.iter() {
            if let Some(sweeps) = self.by_directory.get_mut(directory)
                && let Some(position) = sweeps.iter().rposition(is_printed)
            {
                sweeps.remove(position);
                return;
            }
        }
    }

    /// The directories that are emptied now that `path` is gone.
    pub fn complete(&mut self, path: &AbsPath) -> Vec<AbsPath> {
        let mut emptied = Vec::new();
        if self.by_directory.is_empty() {
            return emptied;
        }
        for directory in path.ancestors().skip(1) {
            for sweep in self.by_directory.get_mut(&directory).into_iter().flatten() {
                if sweep.listed.contains(path)
                    && sweep.gone.insert(path.clone()).is_none()
                    && sweep.gone.len() == sweep.listed.len()
                {
                    emptied.push(directory.clone());
                }
            }
        }
        emptied
    }

    /// What either branch has removed may be gone, but only a later removal can complete a sweep.
    pub fn join(mut self, other: &Self) -> Self {
        for difference in self.by_directory.clone().diff(&other.by_directory) {
            if let DiffItem::Add(directory, theirs) | DiffItem::Update { new: (directory, theirs), .. } = difference {
                let ours = self.by_directory.entry(directory.clone()).or_default();
                theirs.iter().for_each(|sweep| merge(ours, sweep));
            }
        }
        self
    }
}

fn merge(sweeps: &mut Vec<Sweep>, new: &Sweep) {
    if let Some(same) = sweeps.iter_mut().find(|sweep| sweep.listed == new.listed) {
        for difference in same.gone.clone().diff(&new.gone) {
            if let ordset::DiffItem::Add(path) = difference {
                same.gone.insert(path.clone());
            }
        }
        return;
    }
    if sweeps.len() == LISTINGS_A_DIRECTORY {
        sweeps.remove(0);
    }
    sweeps.push(new.clone());
}
