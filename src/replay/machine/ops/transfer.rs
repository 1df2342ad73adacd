//! Moving, copying, linking and mirroring.

use crate::effect::{Action, ShellKind};
use crate::limits::{self, Limit};
use crate::replay::machine::elsewhere::is_elsewhere;
use crate::replay::machine::{Input, Machine, Succeeds, World};
use crate::replay::programs::{Arg, Data, Existing, Placement, Transfer, TransferKind, Unpack};
use crate::system::path::{basename, below};
use crate::system::{AbsPath, Change, Cut, Follow, Kind, archive, listing};
use crate::value::{Selection, Value, pattern};

impl Machine<'_> {
    pub(super) fn transfer(&mut self, world: &mut World, transfer: &Transfer) -> Succeeds {
        let follow = if transfer.into == Placement::IfRealDirectory { Follow::NotLast } else { Follow::Last };
        let destination = &transfer.destination;
        let there = self.kind_at(world, &destination.text, follow).map(|node| node.kind);
        let is_directory = there == Some(Some(Kind::Directory));
        if transfer.into == Placement::Always && there.is_some() && !is_directory && !world.overlay.unsettled {
            // The program refuses, but the agent meant to move these and will try again.
            if transfer.kind == TransferKind::Move {
                self.for_operands(&transfer.sources, |machine, source| {
                    drop(machine.touch(world, &Action::Move(None), source))
                });
            }
            return Succeeds::No;
        }
        let mut succeeds = Succeeds::Yes;
        self.for_operands(&transfer.sources, |machine, source| {
            let to = machine.destination_of(world, transfer, source, there.flatten());
            succeeds = succeeds.and(machine.transfer_one(world, transfer, source, &to));
        });
        succeeds
    }

    /// Where `source` lands, given what is `there` at the destination.
    fn destination_of(&mut self, world: &mut World, transfer: &Transfer, source: &Arg, there: Option<Kind>) -> Arg {
        let (destination, is_directory) = (&transfer.destination, there == Some(Kind::Directory));
        let goes_inside = match transfer.into {
            Placement::Never => false,
            Placement::Always => true,
            Placement::WithParents => return destination.with(below(&destination.text, source.text.trim_matches('/'))),
            Placement::BySlash | Placement::IfDirectoryAndNoSlash if source.text.ends_with('/') => false,
            Placement::BySlash => {
                is_directory || self.likely_kind(world, &source.text, Follow::NotLast) != Some(Kind::File)
            }
            Placement::IfDirectory | Placement::IfRealDirectory | Placement::IfDirectoryAndNoSlash => {
                is_directory || destination.text.ends_with('/')
            }
        };
        let name = basename(&source.text);
        if goes_inside && name != "." { destination.with(below(&destination.text, name)) } else { destination.clone() }
    }

    fn symlink(&mut self, world: &mut World, transfer: &Transfer, source: &Arg, to: &Arg) -> Succeeds {
        let target = match transfer.kind {
            TransferKind::RelativeSymlink => self.absolute(world, &source.text),
            _ => source.text.clone(),
        };
        self.replace(world, transfer, source, to);
        let Some(path) = self
            .locate(world, &to.text, Follow::NotLast)
            .filter(|path| self.view(world).node(path).kind != Some(Kind::Directory))
        else {
            return Succeeds::Maybe;
        };
        world.overlay.set(&path, Change::Symlink(target.into()));
        self.can_create(world, &path)
    }

    fn transfer_one(&mut self, world: &mut World, transfer: &Transfer, source: &Arg, to: &Arg) -> Succeeds {
        let copies = matches!(transfer.kind, TransferKind::CopyFiles | TransferKind::CopyTrees | TransferKind::Mirror);
        // cp writes through a link at the destination; the others replace it.
        let destination = self.locate(world, &to.text, if copies { Follow::Last } else { Follow::NotLast });
        let existing = destination.as_ref().and_then(|path| self.view(world).node(path).kind);
        if existing.is_some() && existing != Some(Kind::Directory) && transfer.existing == Existing::Kept {
            return Succeeds::Maybe;
        }
        if matches!(transfer.kind, TransferKind::Symlink | TransferKind::RelativeSymlink) {
            return self.symlink(world, transfer, source, to);
        }
        let from = match transfer.kind {
            TransferKind::Move => self.touch(world, &Action::Move(destination.clone()), source),
            _ => {
                self.touch(world, &Action::Copy(destination.clone()), source);
                self.locate(
                    world,
                    &source.text,
                    if transfer.kind == TransferKind::CopyFiles { Follow::Last } else { Follow::NotLast },
                )
            }
        };
        let kind = from.as_ref().and_then(|from| self.view(world).node(from).kind);
        let is_certain = from.as_ref().is_some_and(|from| self.view(world).node(from).certain);
        match (kind, existing, &from, &destination) {
            (_, _, Some(from), Some(destination)) if from == destination => return Succeeds::No,
            (.., Some(destination)) if transfer.kind == TransferKind::Mirror && is_elsewhere(destination) => {
                self.touch(world, &Action::Empty, to);
                return Succeeds::Maybe;
            }
            (Some(Kind::Directory), ..) if transfer.kind == TransferKind::CopyFiles => return Succeeds::No,
            (Some(Kind::Directory), Some(Kind::Directory), Some(from), Some(destination)) if copies => {
                self.merge(world, transfer, from, destination, to);
                return Succeeds::Maybe;
            }
            (None, Some(Kind::Directory), ..) | (_, None, _, None) if transfer.kind == TransferKind::Mirror => {
                // Nobody knows what the source holds, so anything in the destination may go.
                self.touch(world, &Action::RemoveTree, &to.with(self.selection(&to.text, Selection::All)));
                return Succeeds::Maybe;
            }
            (None, _, Some(_), _) if is_certain && !world.overlay.unsettled && !source.text.contains(':') => {
                return Succeeds::No;
            }
            (None, Some(Kind::Directory), ..) if transfer.kind == TransferKind::CopyTrees => {
                self.overwrite_some(world, to);
                return Succeeds::Maybe;
            }
            (_, Some(Kind::Directory), _, Some(destination))
                if self.view(world).is_empty(destination) != Some(true) =>
            {
                return Succeeds::Maybe;
            }
            (_, Some(Kind::Directory), ..) => {}
            _ => self.replace(world, transfer, source, to),
        }
        let Some(destination) = destination else {
            world.unsettle();
            return Succeeds::Maybe;
        };
        let succeeds =
            self.can_create(world, &destination).and(if kind.is_some() { Succeeds::Yes } else { Succeeds::Maybe });
        if succeeds != Succeeds::No {
            self.place(world, transfer.kind, from.as_ref(), &destination);
        }
        succeeds
    }

    /// Records that a copy of files unknown lands in `directory`.
    pub(super) fn overwrite_some(&mut self, world: &mut World, directory: &Arg) {
        self.touch(world, &Action::Overwrite, &directory.with(self.selection(&directory.text, Selection::Some)));
    }

    /// Records that what is at `to` is replaced.
    fn replace(&mut self, world: &mut World, transfer: &Transfer, source: &Arg, to: &Arg) {
        let is_link = self.likely_kind(world, &to.text, Follow::NotLast) == Some(Kind::Symlink);
        let writes_through = matches!(transfer.kind, TransferKind::CopyFiles | TransferKind::CopyTrees);
        let action = match transfer.existing {
            Existing::Kept | Existing::BackedUp => Action::Append,
            Existing::Replaced if is_link && !writes_through => Action::Remove,
            Existing::Replaced if transfer.kind == TransferKind::Move => Action::Clobber,
            Existing::Replaced if self.may_land_on_something(world, source, to) => Action::Clobber,
            Existing::Replaced => Action::Overwrite,
        };
        self.touch(world, &action, to);
    }

    /// Whether, with its unknown parts empty, `to` is a directory in which `source` would replace something.
    fn may_land_on_something(&mut self, world: &mut World, source: &Arg, to: &Arg) -> bool {
        let emptied = self.holes.emptied(&to.text);
        emptied != to.text
            && self.likely_kind(world, &emptied, Follow::Last) == Some(Kind::Directory)
            && (self.likely_kind(world, &source.text, Follow::Last) == Some(Kind::Directory)
                || (self.kind_at(world, &below(&emptied, basename(&source.text)), Follow::Last))
                    .is_none_or(|node| node.kind.is_some()))
    }

    /// Makes the overlay show at `to` what is at `from`.
    fn place(&mut self, world: &mut World, kind: TransferKind, from: Option<&AbsPath>, to: &AbsPath) {
        let Some(from) = from else { return world.overlay.set(to, Change::Populated) };
        let view = self.view(world);
        let node = view.node(from);
        let change = match (node.backing, node.kind) {
            (Some(real), _) if kind == TransferKind::Move && !world.overlay.is_copy(from) => Change::Moved(real),
            (Some(real), _) => Change::Copied(real),
            (None, Some(Kind::Directory)) => Change::Directory,
            (None, Some(Kind::Symlink)) => Change::Symlink(view.read_link(from).unwrap_or_default().into()),
            (None, Some(_)) => Change::File(view.written(from).cloned().unwrap_or_else(|| Value::one(""))),
            (None, None) => Change::Populated,
        };
        if kind == TransferKind::Move && node.kind == Some(Kind::Directory) {
            self.move_along(world, from, to);
        }
        world.overlay.graft(from, to, change);
        if kind == TransferKind::Move {
            world.overlay.set(from, Change::Removed);
        }
    }

    /// A process goes with the directory that it is in. PowerShell's location is only a name, and stays.
    fn move_along(&mut self, world: &mut World, from: &AbsPath, to: &AbsPath) {
        if self.shell != ShellKind::PowerShell
            && let Some(here) = self.locate(world, ".", Follow::Last)
            && let Some(rest) = here.relative_to(from)
        {
            world.cwd = Value::one(to.join(rest).as_str());
        }
    }

    /// Copies one directory into another that exists: files in both are overwritten, and a mirror drops the rest.
    fn merge(&mut self, world: &mut World, transfer: &Transfer, from: &AbsPath, into: &AbsPath, word: &Arg) {
        let is_spared = |name: &str, path: &AbsPath| {
            let relative = path.relative_to(into).unwrap_or(name);
            transfer.spared.iter().any(|glob| pattern::matches(glob, name) || pattern::matches(glob, relative))
        };
        // A clone's entries aren't known, but one of them is its `.git`.
        if !self.view(world).node(&from.join(".git")).certain {
            self.overwrite_some(world, word);
            if self.view(world).node(&into.join(".git")).kind.is_some() && !is_spared(".git", &into.join(".git")) {
                self.touch(world, &Action::Overwrite, &word.with(into.join(".git/HEAD").as_str()));
            }
        }
        let mut entries = self.budget.entries();
        let mut pending = vec![(from.clone(), into.clone())];
        while let Some((from, into)) = pending.pop() {
            let (arriving, present) = (self.view(world).list(&from, entries), self.view(world).list(&into, entries));
            let ((arriving, arriving_cut), (present, present_cut)) =
                (listing::apart(arriving), listing::apart(present));
            self.budget.spend_entries(arriving.len() + present.len());
            entries = entries.saturating_sub(arriving.len() + present.len());
            match arriving_cut.or(present_cut) {
                Some(Cut::TooMany) => return self.exceed(Limit::DirectoryEntries),
                Some(unreadable) => self.leave_unchecked(unreadable.into()),
                None => {}
            }
            let find = |entries: &[(String, Kind)], name: &str| {
                entries.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok().map(|at| entries[at].1)
            };
            // The accidents with robocopy are a mirror onto the wrong folder, of which nothing stays.
            if transfer.kind == TransferKind::Mirror && self.drives().is_some() {
                world.sweeps.add(into.clone(), present.iter().map(|(name, _)| into.join(name)).collect());
            }
            for (name, _) in present
                .iter()
                .filter(|(name, _)| transfer.kind == TransferKind::Mirror && find(&arriving, name).is_none())
            {
                if !is_spared(name, &into.join(name)) {
                    self.act_on(world, &Action::RemoveTree, &word.with(into.join(name).as_str()));
                }
            }
            for (name, kind) in arriving.iter().filter(|(name, _)| !is_spared(name, &into.join(name))) {
                let (source, destination) = (from.join(name), into.join(name));
                match (kind, find(&present, name)) {
                    (Kind::Directory, Some(Kind::Directory)) => pending.push((source, destination)),
                    (_, Some(Kind::Directory)) => {}
                    (_, Some(_)) if transfer.existing == Existing::Kept => {}
                    _ => {
                        self.replace(world, transfer, word, &word.with(destination.as_str()));
                        self.place(world, transfer.kind, Some(&source), &destination);
                    }
                }
            }
        }
    }

    pub(super) fn unpack(&mut self, world: &mut World, unpack: &Unpack) -> Succeeds {
        let named = match &world.input {
            Input::File(file) if unpack.archive.text == "-" => file.clone(),
            _ => unpack.archive.clone(),
        };
        let [archive, directory] = [&named, &unpack.directory].map(|arg| self.locate(world, &arg.text, Follow::Last));
        let directory = directory.filter(|directory| self.view(world).node(directory).backing.is_some());
        let archive = archive.and_then(|archive| self.view(world).node(&archive).backing);
        let Some((archive, directory)) = archive.zip(directory) else { return Succeeds::Maybe };
        let size = self.scene.disk.metadata(&archive).map_or(0, |file| file.size as usize);
        if self.view(world).is_empty(&directory) == Some(true)
            || self.is_in_sifted()
            || !self.budget.affords(size.min(limits::SCRIPT_BYTES))
        {
            return Succeeds::Maybe;
        }
        let is_among = |patterns: &[String], name: &str| {
            let starts = || name.match_indices('/').map(|(at, _)| &name[..at]).chain([name]);
            let globs = patterns.iter().map(|glob| glob.trim_start_matches("./").trim_end_matches('/'));
            globs.into_iter().any(|glob| {
                starts().any(|start| pattern::matches(glob, start) || pattern::matches(glob, basename(start)))
            })
        };
        let names = archive::files_in(self.scene.disk, &archive);
        self.budget.spend_entries(names.len());
        let taken = names.iter().filter(|name| {
            let name = name.trim_start_matches("./");
            (unpack.members.is_empty() || is_among(&unpack.members, name)) && !is_among(&unpack.spared, name)
        });
        let stripped = taken.filter_map(|name| match unpack.stripped {
            Some(count) => name.trim_start_matches('/').splitn(count.saturating_add(1), '/').nth(count),
            None => Some(basename(name)),
        });
        let paths = stripped.filter(|name| !name.split('/').any(|part| part == "..")).map(|name| directory.join(name));
        let replaced = Vec::from_iter(paths.filter(|path| self.view(world).node(path).kind == Some(Kind::File)));
        self.for_operands(&replaced, |machine, path| {
            drop(machine.touch(world, &Action::Overwrite, &unpack.archive.with(path.as_str())))
        });
        Succeeds::Maybe
    }

    pub(super) fn arrive(&mut self, world: &mut World, name: &str, destination: &Arg) -> Succeeds {
        let is_directory = self.likely_kind(world, &destination.text, Follow::Last) == Some(Kind::Directory);
        let file = if is_directory { destination.with(below(&destination.text, name)) } else { destination.clone() };
        self.write_data(world, &Action::Overwrite, &file, &Data::Unknown)
    }
}
