//! Listing a folder and those below it, as `Get-ChildItem` and `del /s` do.

use std::collections::{BTreeSet, VecDeque};

use super::{Machine, World};
use crate::effect::ShellKind;
use crate::system::path::below;
use crate::system::{AbsPath, Follow, Kind, listing};
use crate::value::{Selection, Unknown};

pub struct Walk<'w> {
    /// How many levels of folders it enters.
    pub depth: usize,
    pub hidden: bool,
    /// On Windows it always may.
    pub enters_links: bool,
    /// Whether an entry of this name and kind is listed. A link to a folder counts as a folder.
    pub keeps: &'w dyn Fn(&str, Kind) -> bool,
    /// Whether that picks no names in particular, so that removing all that it lists empties the folder.
    pub is_indiscriminate: bool,
}

impl Machine<'_> {
    /// Windows hides a file by an attribute, which isn't read. git gives that to `.git`.
    pub(super) fn is_hidden(&self, name: &str) -> bool {
        if self.drives().is_some() && self.shell != ShellKind::Bash { name == ".git" } else { name.starts_with('.') }
    }

    /// `path` where a filter that isn't known has left only some of those that it stood for, secrets perhaps among them.
    pub fn narrowed_blindly(&self, path: &str) -> String {
        let unlisted = || self.holes.text(Unknown::Below(Selection::Unlisted));
        self.holes
            .narrowed(&self.holes.fill(path, |unknown| (*unknown == Unknown::Below(Selection::All)).then(unlisted)))
    }

    /// The paths that `walk` lists below `top`. One without a kind stands for those that couldn't be listed.
    pub fn list_below(&mut self, world: &mut World, top: &str, walk: &Walk<'_>) -> Vec<(String, Option<Kind>)> {
        let unlisted = match (walk.is_indiscriminate, (walk.keeps)(".env", Kind::File)) {
            (true, _) => Selection::All,
            (false, true) => Selection::Unlisted,
            (false, false) => Selection::Some,
        };
        let Some(located) = self.locate(world, &below(top, "."), Follow::Last) else {
            return vec![(self.selection(top, unlisted), None)];
        };
        let (enters_links, mut entered) = (walk.enters_links || self.drives().is_some(), BTreeSet::new());
        let (allowance, mut read, mut links) = (self.budget.entries(), 0, Vec::new());
        let (mut found, mut pending) = (Vec::new(), VecDeque::from([(String::new(), located.clone(), 0)]));
        while let Some((folder, real, depth)) = pending.pop_front() {
            let (entries, cut) = listing::apart(self.view(world).list(&real, allowance.saturating_sub(read)));
            read += entries.len() + 1;
            for (name, kind) in entries.into_iter().filter(|(name, _)| walk.hidden || !self.is_hidden(name)) {
                let path = below(&folder, &name);
                let view = self.view(world);
                let target = (kind == Kind::Symlink).then(|| view.resolve(&real, &name, Follow::Last)).flatten();
                let seeming = target.as_ref().and_then(|target| view.node(target).kind).unwrap_or(kind);
                let is_new =
                    |target: &AbsPath| enters_links && !target.is_within(&located) && entered.insert(target.clone());
                if seeming == Kind::Directory && depth < walk.depth && target.as_ref().is_none_or(is_new) {
                    if target.is_some() {
                        links.push(path.clone());
                    }
                    pending.push_back((path.clone(), target.unwrap_or_else(|| real.join(&name)), depth + 1));
                }
                if (walk.keeps)(&name, seeming) {
                    found.push((path, Some(seeming)));
                }
            }
            if read > allowance {
                found.push((self.selection("", unlisted), None));
                break;
            } else if cut.is_some() {
                found.push((self.selection(&folder, unlisted), None));
            }
        }
        self.budget.spend_entries(read);
        if walk.is_indiscriminate {
            let is_behind_link = |path: &str| {
                links.iter().any(|link: &String| path.strip_prefix(link).is_some_and(|rest| rest.starts_with('/')))
            };
            world.sweeps.add(
                located.clone(),
                found.iter().filter(|(path, _)| !is_behind_link(path)).map(|(path, _)| located.join(path)).collect(),
            );
        }
        if found.is_empty() && world.overlay.unsettled {
            found.push((
                self.selection("", if walk.is_indiscriminate { Selection::Visible } else { Selection::NoneYet }),
                None,
            ));
        }
        found.into_iter().map(|(path, kind)| (below(top, &path), kind)).collect()
    }
}
