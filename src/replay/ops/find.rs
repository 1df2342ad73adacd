//! Walking a tree as `find` would, and carrying out its actions on what matches.

use std::collections::BTreeSet;

use crate::effect::Action;
use crate::fs::path::{basename, below, dirname};
use crate::fs::{AbsPath, Follow, Kind};
use crate::limits::{self, Limit};
use crate::programs::find::{Candidate, Find, FindAction, Links};
use crate::programs::{self, Arg, Run};
use crate::replay::Replay;
use crate::replay::flow::Flow;
use crate::replay::state::State;
use crate::replay::stream::Stream;
use crate::value::{Selection, Unknown, Value};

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
    /// Too many, or the root isn't known: this unknown stands for them.
    Summarised(Unknown),
}

impl Replay<'_> {
    pub(super) fn find(&mut self, mut state: State, find: &Find) -> Flow {
        let matters = |action: &FindAction| match action {
            FindAction::Delete => true,
            FindAction::Print(_) => self.sink.wanted,
            FindAction::PrintUnknown => false,
            FindAction::Execute { argv, .. } => {
                argv.first().is_some_and(|program| !programs::is_inert(&programs::name_of(&program.text)))
            }
        };
        if !find.actions.iter().any(matters) {
            self.print_unknown(&mut state);
            return Flow::either(state);
        }
        for root in find.roots.iter().filter(|root| !root.text.is_empty()) {
            for (index, matches) in self.walk(&mut state, find, &root.text).into_iter().enumerate() {
                state = self.carry_out(state, find, index, root, matches);
            }
        }
        Flow::either(state)
    }

    fn walk(&mut self, state: &mut State, find: &Find, root: &str) -> Vec<Matches> {
        let summary = |index, otherwise| {
            Matches::Summarised(if index < find.unfiltered { Unknown::Below(Selection::All) } else { otherwise })
        };
        let summaries =
            |otherwise: Unknown| (0..find.actions.len()).map(|index| summary(index, otherwise.clone())).collect();
        let follow = if find.links == Links::None { Follow::NotLast } else { Follow::Last };
        let Some(top) = self.locate(state, root, follow) else { return summaries(Unknown::Below(Selection::Some)) };
        // Actions that take everything are judged by the directory, so a large one needn't be listed.
        let allowance = if find.unfiltered >= find.actions.len() { limits::SPELLED_OUT } else { self.budget.entries() };
        let view = self.view(state);
        let mut pending: Vec<_> = view
            .node(&top)
            .kind
            .map(|kind| (Found { text: root.to_owned(), path: top, kind }, 0))
            .into_iter()
            .collect();
        let mut matches = vec![Vec::new(); find.actions.len()];
        let (mut entries, mut entered) = (0, BTreeSet::new());
        while let Some((mut found, depth)) = pending.pop() {
            let target = (found.kind == Kind::Symlink && find.links == Links::All)
                .then(|| view.resolve(&AbsPath::root(), found.path.as_str(), Follow::Last));
            let real = target.flatten().unwrap_or_else(|| found.path.clone());
            let kind = if real == found.path { found.kind } else { view.node(&real).kind.unwrap_or(Kind::Symlink) };
            let is_empty = || match kind {
                Kind::Directory => view.list(&real, 1).is_empty(),
                _ => kind == Kind::File && view.disk.metadata(&real).is_none_or(|metadata| metadata.size == 0),
            };
            let decision = if depth >= *find.depths.start() {
                find.decide(&Candidate { path: &found.text, kind, is_empty: &is_empty })
            } else {
                Default::default()
            };
            if kind == Kind::Directory
                && depth < *find.depths.end()
                && !(decision.pruned && find.prunes)
                && (find.links != Links::All || entered.insert(real.clone()))
            {
                let listed = view.list(&real, allowance + 1);
                entries += listed.len();
                if entries > allowance {
                    self.budget.spend_entries(entries);
                    return summaries(Unknown::Exceeded(Limit::DirectoryEntries));
                }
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
        matches.into_iter().map(Matches::Listed).collect()
    }

    fn carry_out(&mut self, mut state: State, find: &Find, index: usize, root: &Arg, matches: Matches) -> State {
        let (action, takes_all) = (&find.actions[index], index < find.unfiltered);
        let stand_in = |unknown| below(&root.text, &self.holes.text(unknown));
        let (found, stand_in) = match matches {
            Matches::Summarised(unknown) => (Vec::new(), Some(stand_in(unknown))),
            // What matches nothing now is still judged by where it looks.
            Matches::Listed(found) if found.is_empty() => {
                (found, Some(stand_in(Unknown::Below(if takes_all { Selection::Visible } else { Selection::NoneYet }))))
            }
            Matches::Listed(found)
                if found.len() > limits::SPELLED_OUT
                    && !matches!(action, FindAction::Delete | FindAction::Execute { batched: true, .. }) =>
            {
                let (text, rest) = (stand_in(Unknown::Below(Selection::Some)), found.into_iter());
                // The ones whose place can be special are in `.git`, or hidden, or near the top.
                let mut nearest: Vec<Found> = rest.collect();
                let is_hidden =
                    |found: &Found| found.path.name().starts_with('.') || found.path.as_str().contains("/.git/");
                nearest.sort_by_key(|found| (!is_hidden(found), found.text.matches('/').count()));
                nearest.truncate(limits::WAYS);
                (nearest, Some(text))
            }
            Matches::Listed(found) => (found, None),
        };
        let top = self.locate(&mut state, &root.text, Follow::NotLast);
        let is_link = top
            .as_ref()
            .is_some_and(|top| matches!(self.view(&state).node(top).kind, Some(Kind::Symlink | Kind::File)));
        let stand_in = stand_in.filter(|_| !is_link || find.links != Links::None);
        if let Some(top) = top.filter(|_| takes_all) {
            let swept = found.iter().filter(|found| {
                found.path != top && (found.kind != Kind::Directory || !matches!(action, FindAction::Delete))
            });
            self.sweeps.add(top.clone(), swept.map(|found| found.path.clone()).collect());
        }
        match action {
            FindAction::Delete => {
                for found in found.iter().rev() {
                    let is_root = found.text == root.text;
                    // The root can go only if all in it does, and that is judged as emptying it.
                    if !is_root || found.kind != Kind::Directory || !takes_all || basename(&root.text) != "." {
                        let action =
                            if found.kind == Kind::Directory { Action::RemoveEmptyDirectory } else { Action::Remove };
                        // find keeps its directories open, so it goes on even where it has removed a link that led there.
                        let is_reached =
                            self.locate(&mut state, &found.text, Follow::NotLast).as_ref() == Some(&found.path);
                        self.act_on(
                            &mut state,
                            &action,
                            &root.with(if is_reached || self.elsewhere.is_some() {
                                &found.text
                            } else {
                                found.path.as_str()
                            }),
                        );
                    }
                }
                stand_in.into_iter().for_each(|text| drop(self.touch(&mut state, &Action::Remove, &root.with(text))));
                // Tests of age and size were taken to hold, so some of these may stay.
                state.overlay.unsettled = true;
            }
            FindAction::Print(end) => {
                let lines: String =
                    found.iter().map(|found| &found.text).chain(&stand_in).map(|text| format!("{text}{end}")).collect();
                let nothing = found.is_empty().then(String::new);
                self.print_stream(
                    &mut state,
                    &Stream { text: Value::any_of(nothing.into_iter().chain([lines]), self.holes), shuffled: true },
                );
            }
            FindAction::PrintUnknown => self.print_unknown(&mut state),
            FindAction::Execute { argv, batched, in_directory } => {
                let items: Vec<String> = found.into_iter().map(|found| found.text).chain(stand_in).collect();
                let runs = match argv.split_last() {
                    Some((_, fixed)) if *batched && !in_directory => {
                        vec![Run::of(&[fixed.to_vec(), items.iter().map(|item| root.with(item)).collect()].concat())]
                    }
                    _ => items.iter().map(|item| run_for(argv, root, item, *in_directory)).collect(),
                };
                return self.run_each(state, &runs);
            }
        }
        state
    }
}

fn run_for(argv: &[Arg], root: &Arg, item: &str, in_directory: bool) -> Run {
    let (directory, item) = if in_directory {
        (Some(Arg::new(dirname(item))), below(".", basename(item)))
    } else {
        (None, item.to_owned())
    };
    let fill = |arg: &Arg| if arg.text == "{}" { root.with(&item) } else { arg.with(arg.text.replace("{}", &item)) };
    Run { argv: argv.iter().map(fill).collect(), directory, ..Run::default() }
}
