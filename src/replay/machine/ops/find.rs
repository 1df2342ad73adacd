//! Walking a tree as `find` would, and carrying out its actions on what matches.

use std::collections::BTreeSet;

use crate::effect::Action;
use crate::limits::{self, Limit};
use crate::replay::machine::Oracle;
use crate::replay::machine::{Flow, Machine, Stream, World};
use crate::replay::programs::find::{Candidate, Execute, Find, FindAction, Links};
use crate::replay::programs::{self, Arg};
use crate::system::path::{basename, below};
use crate::system::{AbsPath, Cut, Follow, Kind, listing};
use crate::value::{Selection, Unknown, Value};

/// What one `find` may read outside the working directory.
const FOREIGN_ENTRIES: usize = 30_000;

#[derive(Clone)]
struct Found {
    /// As `find` prints it.
    text: String,
    path: AbsPath,
    kind: Kind,
}

/// What one action of the expression gets below one root.
enum Matches {
    Listed(Vec<Found>),
    /// Those in the directories that can be read, which `sudo` or an earlier `chmod` may make more.
    Partial(Vec<Found>),
    /// Too many, or the root isn't known: this unknown stands for them.
    Summarised(Unknown),
}

/// Whether a name, path or `-empty` test comes before an action.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Everything,
    Filtered,
}

impl Machine<'_> {
    pub(super) fn find(&mut self, mut world: World, find: &Find) -> Flow {
        let matters = |action: &FindAction| match action {
            FindAction::Delete => true,
            FindAction::Print(_) => self.sink.wanted,
            FindAction::PrintUnknown => false,
            FindAction::Execute(Execute { argv, .. }) => {
                argv.first().is_some_and(|program| !programs::is_inert(&programs::name_of(&program.text)))
            }
        };
        if !find.actions.iter().any(matters) {
            self.print_unknown(&mut world);
            return Flow::either(world);
        }
        for root in find.roots.iter().filter(|root| !root.text.is_empty()) {
            for (index, matches) in self.walk(&mut world, find, &root.text).into_iter().enumerate() {
                world = self.carry_out(world, find, index, root, matches);
            }
        }
        Flow::either(world)
    }

    fn walk(&mut self, world: &mut World, find: &Find, root: &str) -> Vec<Matches> {
        let summary = |index, otherwise| {
            Matches::Summarised(if index < find.unfiltered { Unknown::Below(Selection::All) } else { otherwise })
        };
        let summaries =
            |otherwise: Unknown| (0..find.actions.len()).map(|index| summary(index, otherwise.clone())).collect();
        let follow = if find.links == Links::None { Follow::NotLast } else { Follow::Last };
        let Some(top) = self.locate(world, root, follow) else { return summaries(Unknown::Below(Selection::Some)) };
        // Actions that take everything are judged by the directory, so a large one needn't be listed.
        let allowance = match self.budget.entries() {
            _ if find.unfiltered >= find.actions.len() => limits::FOLLOWED_ITEMS,
            entries if top.is_within(self.scene.cwd) => entries,
            // Elsewhere the disk is seldom warm, and giving up stops no everyday work.
            entries => entries.min(FOREIGN_ENTRIES),
        };
        let view = self.view(world);
        let mut pending: Vec<_> = view
            .node(&top)
            .kind
            .map(|kind| (Found { text: root.to_owned(), path: top, kind }, 0))
            .into_iter()
            .collect();
        let mut matches = vec![Vec::new(); find.actions.len()];
        let (mut entries, mut entered, mut is_partial) = (0, BTreeSet::new(), false);
        while let Some((mut found, depth)) = pending.pop() {
            let target = (found.kind == Kind::Symlink && find.links == Links::All)
                .then(|| view.resolve(&AbsPath::root(), found.path.as_str(), Follow::Last));
            let real = target.flatten().unwrap_or_else(|| found.path.clone());
            let kind = if real == found.path { found.kind } else { view.node(&real).kind.unwrap_or(Kind::Symlink) };
            let is_empty = || match kind {
                Kind::Directory => view.is_empty(&real) != Some(false),
                _ => kind == Kind::File && view.disk.metadata(&real).is_none_or(|metadata| metadata.size == 0),
            };
            let decision = find.decide(&Candidate { path: &found.text, kind, is_empty: &is_empty }, depth);
            if kind == Kind::Directory
                && depth < *find.depths.end()
                && !decision.pruned
                && (find.links != Links::All || entered.insert(real.clone()))
            {
                let (listed, cut) = listing::apart(view.list(&real, allowance.saturating_sub(entries)));
                entries += listed.len();
                if cut == Some(Cut::TooMany) {
                    self.budget.spend_entries(entries);
                    return summaries(Unknown::Exceeded(Limit::DirectoryEntries));
                }
                is_partial |= cut.is_some();
                let children = listed.into_iter().rev().map(|(name, kind)| Found {
                    text: below(&found.text, &name),
                    path: real.join(&name),
                    kind,
                });
                pending.extend(children.map(|child| (child, depth + 1)));
            }
            if let Some((last, others)) = decision.actions.split_last() {
                others.iter().for_each(|index| matches[*index].push(found.clone()));
                matches[*last].push(Found { text: std::mem::take(&mut found.text), ..found });
            }
        }
        self.budget.spend_entries(entries);
        matches.into_iter().map(if is_partial { Matches::Partial } else { Matches::Listed }).collect()
    }

    fn carry_out(&mut self, mut world: World, find: &Find, index: usize, root: &Arg, matches: Matches) -> World {
        let action = &find.actions[index];
        let takes = if index < find.unfiltered { Takes::Everything } else { Takes::Filtered };
        let (mut found, stand_in) = spelled_out(matches, action, takes, self.scene.oracle);
        if !matches!(action, FindAction::Delete) {
            self.put_way_last(&mut world, &root.text, &mut found);
        }
        let top = self.locate(&mut world, &root.text, Follow::NotLast);
        let is_leaf = |top: &AbsPath| matches!(self.view(&world).node(top).kind, Some(Kind::Symlink | Kind::File));
        let descends = find.links != Links::None || !top.as_ref().is_some_and(is_leaf);
        let stand_in = stand_in.filter(|_| descends).map(|unknown| below(&root.text, &self.holes.text(unknown)));
        // On a disk that isn't known, all that tells what would go is the names that are asked for.
        let is_unseen = self.is_on_lasting_disk() && found.is_empty() && takes == Takes::Filtered;
        let asked = find.names().into_iter().filter(|_| is_unseen).map(|name| below(&below(&root.text, "**"), name));
        let asked: Vec<String> = asked.collect();
        let stand_in = stand_in.filter(|_| asked.is_empty());
        if let Some(top) = top.filter(|_| takes == Takes::Everything) {
            let swept = found.iter().filter(|found| {
                found.path.is_below(&top) && (found.kind != Kind::Directory || !matches!(action, FindAction::Delete))
            });
            world.sweeps.add(top.clone(), swept.map(|found| found.path.clone()).collect());
        }
        match action {
            FindAction::Delete => {
                // The root can go only if all in it does, and that is judged as emptying it.
                let stays = |found: &&Found| {
                    takes == Takes::Everything
                        && found.text == root.text
                        && found.kind == Kind::Directory
                        && basename(&root.text) == "."
                };
                let deepest_first: Vec<&Found> = found.iter().rev().filter(|found| !stays(found)).collect();
                self.for_operands(&deepest_first, |machine, found| machine.delete(&mut world, root, found));
                if let Some(text) = stand_in {
                    self.touch(&mut world, &Action::Remove, &root.with(text));
                }
                asked.iter().for_each(|text| drop(self.touch(&mut world, &Action::RemoveTree, &root.with(text))));
                // Tests of age and size were taken to hold, so some of these may stay.
                world.unsettle();
            }
            FindAction::Print(end) => {
                let lines = found
                    .iter()
                    .map(|found| &found.text)
                    .chain(&stand_in)
                    .chain(&asked)
                    .map(|text| format!("{text}{end}"));
                let nothing = found.is_empty().then(String::new);
                let text = Value::any_of(nothing.into_iter().chain([lines.collect()]), self.holes);
                self.print_stream(&mut world, &Stream { text, shuffled: true });
            }
            FindAction::PrintUnknown => self.print_unknown(&mut world),
            FindAction::Execute(execute) => {
                let items: Vec<String> =
                    found.into_iter().map(|found| found.text).chain(stand_in).chain(asked).collect();
                return self.run_each(world, &execute.runs(root, &items));
            }
        }
        world
    }

    /// find takes a directory's entries in any order. Most is lost if those that `root` leads through come last, since
    /// the paths of the others end with them.
    fn put_way_last(&mut self, world: &mut World, root: &str, found: &mut [Found]) {
        let ends = root.match_indices('/').map(|(end, _)| end).chain([root.len()]);
        let starts: Vec<&str> = ends.map(|end| &root[..end]).filter(|start| !start.is_empty()).collect();
        let way: Vec<AbsPath> = starts.iter().filter_map(|start| self.locate(world, start, Follow::NotLast)).collect();
        found.sort_by_cached_key(|found| found.text != root && way.iter().any(|step| step.is_within(&found.path)));
    }

    fn delete(&mut self, world: &mut World, root: &Arg, found: &Found) {
        let action = if found.kind == Kind::Directory { Action::RemoveEmptyDirectory } else { Action::Remove };
        // find keeps its directories open, so it goes on even where it has removed a link that led there.
        let is_reached =
            self.elsewhere.is_some() || self.locate(world, &found.text, Follow::NotLast).as_ref() == Some(&found.path);
        self.act_on(world, &action, &root.with(if is_reached { &found.text } else { found.path.as_str() }));
    }
}

/// The matches that are followed one by one, and what stands for any others.
fn spelled_out(
    matches: Matches,
    action: &FindAction,
    takes: Takes,
    oracle: &dyn Oracle,
) -> (Vec<Found>, Option<Unknown>) {
    /// Of too many to run a command for each, this many are kept, and the secrets.
    const SAMPLE: usize = 64;
    let takes_many = matches!(action, FindAction::Delete | FindAction::Execute(Execute { batched: true, .. }));
    match matches {
        Matches::Summarised(unknown) => (Vec::new(), Some(unknown)),
        Matches::Partial(found) => {
            let (found, _) = spelled_out(Matches::Listed(found), action, takes, oracle);
            (found, Some(Unknown::Below(Selection::Some)))
        }
        // What matches nothing now is still judged by where it looks.
        Matches::Listed(found) if found.is_empty() => (
            found,
            Some(Unknown::Below(if takes == Takes::Everything { Selection::Visible } else { Selection::NoneYet })),
        ),
        Matches::Listed(mut found) if found.len() > limits::FOLLOWED_ITEMS && !takes_many => {
            // The ones whose place can be special are in `.git`, or hidden, or near the top.
            let is_hidden =
                |found: &Found| found.path.name().starts_with('.') || found.path.as_str().contains("/.git/");
            found.sort_by_cached_key(|found| (!is_hidden(found), found.text.matches('/').count()));
            let rest = found.split_off(SAMPLE);
            found.extend(rest.into_iter().filter(|found| oracle.is_secret(&found.path)));
            (found, Some(Unknown::Below(Selection::Some)))
        }
        Matches::Listed(found) => (found, None),
    }
}
