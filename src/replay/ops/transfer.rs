//! Moving, copying, linking and mirroring.

use crate::effect::Action;
use crate::limits::Limit;
use crate::replay::Replay;
use crate::replay::programs::{Arg, Data, Existing, Placement, Transfer, TransferKind};
use crate::replay::state::State;
use crate::system::path::{basename, below};
use crate::system::{AbsPath, Change, Follow, Kind};
use crate::value::{Selection, Value, pattern};

impl Replay<'_> {
    pub(super) fn transfer(&mut self, state: &mut State, transfer: &Transfer) -> Option<bool> {
        let follow = if transfer.into == Placement::IfRealDirectory { Follow::NotLast } else { Follow::Last };
        let destination = &transfer.destination;
        let there = self.kind_at(state, &destination.text, follow).map(|(kind, _)| kind);
        let is_directory = there == Some(Some(Kind::Directory));
        if transfer.into == Placement::Always && there.is_some() && !is_directory && !state.overlay.unsettled {
            // The program refuses, but the agent meant to move these and will try again.
            if transfer.kind == TransferKind::Move {
                self.for_operands(&transfer.sources, |replay, source| {
                    drop(replay.touch(state, &Action::Move(None), source))
                });
            }
            return Some(false);
        }
        let mut succeeds = Some(true);
        self.for_operands(&transfer.sources, |replay, source| {
            let to = replay.destination_of(state, transfer, source, there.flatten());
            succeeds = match (succeeds, replay.transfer_one(state, transfer, source, &to)) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (so_far, this) => so_far.and(this),
            };
        });
        succeeds
    }

    /// Where `source` lands, given what is `there` at the destination.
    fn destination_of(&mut self, state: &mut State, transfer: &Transfer, source: &Arg, there: Option<Kind>) -> Arg {
        let (destination, is_directory) = (&transfer.destination, there == Some(Kind::Directory));
        let goes_inside = match transfer.into {
            Placement::Never => false,
            Placement::Always => true,
            Placement::BySlash if source.text.ends_with('/') => false,
            Placement::BySlash => {
                is_directory || self.likely_kind(state, &source.text, Follow::NotLast) != Some(Kind::File)
            }
            Placement::IfDirectory | Placement::IfRealDirectory => is_directory || destination.text.ends_with('/'),
        };
        let name = basename(&source.text);
        if goes_inside && name != "." { destination.with(below(&destination.text, name)) } else { destination.clone() }
    }

    fn symlink(&mut self, state: &mut State, transfer: &Transfer, source: &Arg, to: &Arg) -> Option<bool> {
        let target = match transfer.kind {
            TransferKind::RelativeSymlink => self.absolute(state, &source.text),
            _ => source.text.clone(),
        };
        self.replace(state, transfer, to);
        let path = self
            .locate(state, &to.text, Follow::NotLast)
            .filter(|path| self.view(state).node(path).kind != Some(Kind::Directory))?;
        state.overlay.set(&path, Change::Symlink(target.into()));
        self.can_create(state, &path)
    }

    fn transfer_one(&mut self, state: &mut State, transfer: &Transfer, source: &Arg, to: &Arg) -> Option<bool> {
        let copies = matches!(transfer.kind, TransferKind::CopyFiles | TransferKind::CopyTrees | TransferKind::Mirror);
        // cp writes through a link at the destination; the others replace it.
        let destination = self.locate(state, &to.text, if copies { Follow::Last } else { Follow::NotLast });
        let existing = destination.as_ref().and_then(|path| self.view(state).node(path).kind);
        if existing.is_some() && existing != Some(Kind::Directory) && transfer.existing == Existing::Kept {
            return None;
        }
        if matches!(transfer.kind, TransferKind::Symlink | TransferKind::RelativeSymlink) {
            return self.symlink(state, transfer, source, to);
        }
        let from = match transfer.kind {
            TransferKind::Move => self.touch(state, &Action::Move(destination.clone()), source),
            _ => {
                self.touch(state, &Action::Copy(destination.clone()), source);
                self.locate(
                    state,
                    &source.text,
                    if transfer.kind == TransferKind::CopyFiles { Follow::Last } else { Follow::NotLast },
                )
            }
        };
        let kind = from.as_ref().and_then(|from| self.view(state).node(from).kind);
        let is_certain = from.as_ref().is_some_and(|from| self.view(state).node(from).certain);
        match (kind, existing, &from, &destination) {
            (_, _, Some(from), Some(destination)) if from == destination => return Some(false),
            (Some(Kind::Directory), ..) if transfer.kind == TransferKind::CopyFiles => return Some(false),
            (Some(Kind::Directory), Some(Kind::Directory), Some(from), Some(destination)) if copies => {
                self.merge(state, transfer, from, destination, to);
                return None;
            }
            (None, Some(Kind::Directory), ..) | (_, None, _, None) if transfer.kind == TransferKind::Mirror => {
                // Nobody knows what the source holds, so anything in the destination may go.
                self.touch(state, &Action::RemoveTree, &to.with(self.selection(&to.text, Selection::All)));
                return None;
            }
            (None, _, Some(_), _) if is_certain && !state.overlay.unsettled && !source.text.contains(':') => {
                return Some(false);
            }
            (None, Some(Kind::Directory), ..) if transfer.kind == TransferKind::CopyTrees => {
                self.overwrite_some(state, to);
                return None;
            }
            (_, Some(Kind::Directory), _, Some(destination)) if !self.view(state).list(destination, 1).is_empty() => {
                return None;
            }
            (_, Some(Kind::Directory), ..) => {}
            _ => self.replace(state, transfer, to),
        }
        let Some(destination) = destination else {
            state.overlay.unsettled = true;
            return None;
        };
        let succeeds = self.can_create(state, &destination).filter(|succeeds| !succeeds || kind.is_some());
        if succeeds != Some(false) {
            self.place(state, transfer.kind, from.as_ref(), &destination);
        }
        succeeds
    }

    /// Records that a copy of files unknown lands in `directory`.
    fn overwrite_some(&mut self, state: &mut State, directory: &Arg) {
        self.touch(state, &Action::Overwrite, &directory.with(self.selection(&directory.text, Selection::Some)));
    }

    /// Records that what is at `to` is replaced.
    fn replace(&mut self, state: &mut State, transfer: &Transfer, to: &Arg) {
        let is_link = self.likely_kind(state, &to.text, Follow::NotLast) == Some(Kind::Symlink);
        let writes_through = matches!(transfer.kind, TransferKind::CopyFiles | TransferKind::CopyTrees);
        let action = match transfer.existing {
            Existing::Kept | Existing::BackedUp => Action::Append,
            Existing::Replaced if is_link && !writes_through => Action::Remove,
            Existing::Replaced => Action::Overwrite,
        };
        self.touch(state, &action, to);
    }

    /// Makes the overlay show at `to` what is at `from`.
    fn place(&mut self, state: &mut State, kind: TransferKind, from: Option<&AbsPath>, to: &AbsPath) {
        let Some(from) = from else { return state.overlay.set(to, Change::Populated) };
        let view = self.view(state);
        let node = view.node(from);
        let change = match (node.backing, node.kind) {
            (Some(real), _) if kind == TransferKind::Move && !state.overlay.is_copy(from) => Change::Moved(real),
            (Some(real), _) => Change::Copied(real),
            (None, Some(Kind::Directory)) => Change::Directory,
            (None, Some(Kind::Symlink)) => Change::Symlink(view.read_link(from).unwrap_or_default().into()),
            (None, Some(_)) => Change::File(view.written(from).cloned().unwrap_or_else(|| Value::one(""))),
            (None, None) => Change::Populated,
        };
        state.overlay.graft(from, to, change);
        if kind == TransferKind::Move {
            state.overlay.set(from, Change::Removed);
        }
    }

    /// Copies one directory into another that exists: files in both are overwritten, and a mirror drops the rest.
    fn merge(&mut self, state: &mut State, transfer: &Transfer, from: &AbsPath, into: &AbsPath, word: &Arg) {
        let is_spared = |name: &str, path: &AbsPath| {
            let relative = path.relative_to(into).unwrap_or(name);
            transfer.spared.iter().any(|glob| pattern::matches(glob, name) || pattern::matches(glob, relative))
        };
        // A clone's entries aren't known, but one of them is its `.git`.
        if !self.view(state).node(&from.join(".git")).certain {
            self.overwrite_some(state, word);
            if self.view(state).node(&into.join(".git")).kind.is_some() && !is_spared(".git", &into.join(".git")) {
                self.touch(state, &Action::Overwrite, &word.with(into.join(".git/HEAD").as_str()));
            }
        }
        let mut entries = self.budget.entries();
        let mut pending = vec![(from.clone(), into.clone())];
        while let Some((from, into)) = pending.pop() {
            let (arriving, present) = (self.view(state).list(&from, entries), self.view(state).list(&into, entries));
            self.budget.spend_entries(arriving.len() + present.len());
            let Some(left) = entries.checked_sub(arriving.len() + present.len()) else {
                return self.exceed(Limit::DirectoryEntries);
            };
            entries = left;
            let find = |entries: &[(String, Kind)], name: &str| {
                entries.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok().map(|at| entries[at].1)
            };
            for (name, _) in present
                .iter()
                .filter(|(name, _)| transfer.kind == TransferKind::Mirror && find(&arriving, name).is_none())
            {
                if !is_spared(name, &into.join(name)) {
                    self.act_on(state, &Action::RemoveTree, &word.with(into.join(name).as_str()));
                }
            }
            for (name, kind) in arriving.iter().filter(|(name, _)| !is_spared(name, &into.join(name))) {
                let (source, destination) = (from.join(name), into.join(name));
                match (kind, find(&present, name)) {
                    (Kind::Directory, Some(Kind::Directory)) => pending.push((source, destination)),
                    (_, Some(Kind::Directory)) => {}
                    (_, Some(_)) if transfer.existing == Existing::Kept => {}
                    _ => {
                        self.replace(state, transfer, &word.with(destination.as_str()));
                        self.place(state, transfer.kind, Some(&source), &destination);
                    }
                }
            }
        }
    }

    pub(super) fn arrive(&mut self, state: &mut State, name: &str, destination: &Arg) -> Option<bool> {
        let is_directory = self.likely_kind(state, &destination.text, Follow::Last) == Some(Kind::Directory);
        let file = if is_directory { destination.with(below(&destination.text, name)) } else { destination.clone() };
        self.write_data(state, &Action::Overwrite, &file, &Data::Unknown)
    }
}
