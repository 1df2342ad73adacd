//! Listings of whole directories, such as `*` or `ls`. Once the line has removed all that one gave, by whatever
//! route, it has emptied that directory.

use std::collections::{BTreeMap, BTreeSet};

use crate::system::AbsPath;
use crate::system::path::basename;

/// The budget of directory entries bounds its size.
#[derive(Default)]
pub(super) struct Sweeps {
    open: Vec<Sweep>,
    /// The positions in `open` of the sweeps that hold each entry.
    by_entry: BTreeMap<AbsPath, Vec<usize>>,
}

#[derive(PartialEq)]
struct Sweep {
    directory: AbsPath,
    /// Its entries that are still there.
    left: BTreeSet<AbsPath>,
}

impl Sweeps {
    pub fn add(&mut self, directory: AbsPath, entries: BTreeSet<AbsPath>) {
        let sweep = Sweep { directory, left: entries };
        if !sweep.left.is_empty() && self.open.last() != Some(&sweep) {
            sweep.left.iter().for_each(|entry| self.by_entry.entry(entry.clone()).or_default().push(self.open.len()));
            self.open.push(sweep);
        }
    }

    /// Forgets the listing that printed `lines`, of which a filter has kept an unknown part.
    pub fn cancel(&mut self, lines: &[&str]) {
        /// A listing is filtered soon after it is made.
        const RECENT: usize = 16;
        let names: BTreeSet<&str> = lines.iter().map(|line| basename(line.trim_end_matches(['\n', '\0']))).collect();
        let is_printed = |sweep: &&mut Sweep| sweep.left.first().is_some_and(|entry| names.contains(entry.name()));
        if let Some(sweep) = self.open.iter_mut().rev().take(RECENT).find(is_printed) {
            sweep.left.clear();
        }
    }

    /// The directories that are emptied now that `path` is gone.
    pub fn complete(&mut self, path: &AbsPath) -> Vec<AbsPath> {
        let positions = self.by_entry.remove(path).unwrap_or_default();
        let emptied = positions.into_iter().filter_map(|position| {
            let Sweep { directory, left } = &mut self.open[position];
            (left.remove(path) && left.is_empty()).then(|| directory.clone())
        });
        emptied.collect()
    }
}
