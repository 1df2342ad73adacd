//! Recording what a git command may discard, in the repository that it really acts on.

use crate::effect::git::{Address, Call, Discard};
use crate::effect::{Action, What};
use crate::limits::{self, Limit};
use crate::replay::machine::elsewhere::is_elsewhere;
use crate::replay::machine::{Machine, World};
use crate::replay::programs::Arg;
use crate::system::path::below;
use crate::system::{AbsPath, Kind};
use crate::value::{Selection, Span, text};

impl Machine<'_> {
    pub(super) fn discard(&mut self, world: &mut World, address: Option<Address>, discard: Discard) {
        // A lone word that is wholly unknown is a branch far more often than a path.
        if matches!(&discard, Discard::CommitOrPaths(words) if matches!(&words[..], [word] if text::known_prefix(word).is_empty()))
        {
            return;
        }
        let discard = discard.map_text(pathspec);
        let own = address.as_ref().and_then(|address| self.own_work_tree(world, address));
        let (address, discard) = match (address, own, discard) {
            // The work tree may be that of another repository, with changes of its own.
            (_, Some(top), discard) if self.scene.disk.metadata(&top.join(".git")).is_some() => {
                (Some(Address::of(top)), discard)
            }
            (_, Some(top), discard) => return self.discard_in_new_repository(world, &top, &discard),
            (Some(address), None, discard) if is_elsewhere(&address.directory) => {
                if matches!(&discard, Discard::Untracked { options, paths } if paths.is_empty() && options.iter().any(|option| option.eq_ignore_ascii_case("-x")))
                {
                    self.touch(world, &Action::RemoveTree, &Arg::new("‹what git ignores›"));
                }
                return;
            }
            (Some(address), None, discard) => {
                let (address, discard) = self.seen_from_disk(world, address, discard);
                (Some(address), discard)
            }
            (None, ..) if self.elsewhere.is_some() => return,
            (None, _, discard) => (None, discard),
        };
        self.record_discard(world, address, discard);
    }

    pub(super) fn record_discard(&mut self, world: &World, address: Option<Address>, discard: Discard) {
        let count =
            if discard.is_precaution() { &mut self.budget.git_precautions } else { &mut self.budget.git_commands };
        if !matches!(discard, Discard::Tags(_)) {
            *count += 1;
        }
        if *count <= limits::GIT_COMMANDS {
            self.record(What::Git(Call { address, discard, earlier: world.history.events() }), Span::default());
        } else if !discard.is_precaution() {
            self.exceed(Limit::GitCommands);
        }
    }

    /// A new repository holds nothing, but the files that were in its directory before are not the line's.
    fn discard_in_new_repository(&mut self, world: &mut World, top: &AbsPath, discard: &Discard) {
        let action = match discard {
            _ if self.scene.disk.metadata(top).is_none() => return,
            Discard::Untracked { .. } => Action::RemoveTree,
            Discard::Changes(Some(_)) | Discard::Paths { source: Some(_), .. } => Action::Overwrite,
            _ => return,
        };
        self.touch(world, &action, &Arg::new(self.selection(top.as_str(), Selection::Some)));
    }

    /// In a directory that the line has made, git finds the repository around it, and is asked from there.
    fn seen_from_disk(&self, world: &World, address: Address, mut discard: Discard) -> (Address, Discard) {
        let node = self.view(world).node(&address.directory);
        let is_made = node.kind == Some(Kind::Directory) && node.backing.is_none();
        let there = address.directory.ancestors().find(|above| self.scene.disk.metadata(above).is_some());
        let Some(there) = there.filter(|there| is_made && *there != address.directory) else {
            return (address, discard);
        };
        let inside = address.directory.relative_to(&there).unwrap_or("");
        if let Discard::Untracked { paths, .. } = &mut discard
            && paths.is_empty()
        {
            paths.push(".".to_owned());
        }
        if let Discard::Paths { paths, .. } | Discard::Untracked { paths, .. } | Discard::CommitOrPaths(paths) =
            &mut discard
        {
            paths.iter_mut().filter(|path| !path.starts_with(':')).for_each(|path| *path = below(inside, path));
        }
        (Address { directory: there, ..address }, discard)
    }
}

/// An operand with a hole may be any path that shares its known start.
pub(super) fn pathspec(operand: &str) -> String {
    if text::is_known(operand) { operand.to_owned() } else { format!("{}*", text::known_prefix(operand)) }
}
