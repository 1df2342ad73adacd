//! The branches, tags, stash entries and staged changes that a command drops. Their objects are packed into the
//! private store, so they can be made again whatever git has cleaned up since.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Store;
use super::head::Head;
use super::objects::{Id, Type};
use super::reader::Reader;
use crate::policy::GitThing;
use crate::system::git::run::Git;
use crate::value::{pattern, text};

const BRANCHES: &str = "refs/heads/";
const REMOTES: &str = "refs/remotes/";
const TAGS: &str = "refs/tags/";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dropped {
    pub things: Vec<Thing>,
    /// The blob that is a pack of what no other ref holds.
    pub pack: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Thing {
    /// By its full name, or `HEAD` where that was detached.
    Ref {
        name: String,
        id: String,
    },
    Stash {
        message: String,
        id: String,
    },
    Staged {
        path: String,
        mode: String,
        id: String,
    },
}

impl Dropped {
    pub fn is_empty(&self) -> bool {
        self.things.is_empty()
    }
}

impl Thing {
    fn id(&self) -> &str {
        let (Self::Ref { id, .. } | Self::Stash { id, .. } | Self::Staged { id, .. }) = self;
        id
    }

    pub fn is_staged(&self) -> bool {
        matches!(self, Self::Staged { .. })
    }
}

impl fmt::Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::printable(&match self {
            Self::Ref { name, .. } if let Some(tag) = name.strip_prefix(TAGS) => format!("the tag {tag}"),
            Self::Ref { name, .. } if let Some(branch) = name.strip_prefix(BRANCHES) => format!("the branch {branch}"),
            Self::Ref { .. } => "the commits of the detached HEAD".to_owned(),
            Self::Stash { message, .. } => format!("the stash \"{}\"", text::shorten(message, 50)),
            Self::Staged { path, .. } => format!("what was staged of {path}"),
        }))
    }
}

/// The lines that git prints, each an id and then its name.
fn named_ids(git: &Git, args: &[&str]) -> io::Result<Vec<(String, String)>> {
    let listing = git.text(args)?;
    Ok(listing.lines().filter_map(|line| line.split_once(' ')).map(|(id, name)| (id.into(), name.into())).collect())
}

fn all_refs(git: &Git) -> io::Result<Vec<(String, String)>> {
    named_ids(git, &["for-each-ref", "--format=%(objectname) %(refname)", BRANCHES, TAGS, REMOTES])
}

/// Newest first.
fn stashes(git: &Git) -> io::Result<Vec<(String, String)>> {
    let args = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"];
    if git.is_commit("refs/stash")? { named_ids(git, &args) } else { Ok(Vec::new()) }
}

fn id_of(git: &Git, name: &str) -> io::Result<Option<String>> {
    git.look_up(&["rev-parse", "--quiet", "--verify", "--end-of-options", name])
}

/// The full name of the checked-out branch, or `HEAD` where that is detached.
fn ref_of(head: &Head) -> String {
    head.branch.as_ref().map_or_else(|| "HEAD".to_owned(), |branch| format!("{BRANCHES}{branch}"))
}

/// Where a ref is made again if its own name has been taken.
fn spare_name(name: &str) -> String {
    if name == "HEAD" { format!("{BRANCHES}detached-restored") } else { format!("{name}-restored") }
}

impl Store<'_> {
    pub(super) fn save_doomed(&self, doomed: &[GitThing]) -> io::Result<Dropped> {
        let Some((_, git)) = self.repo.as_ref().filter(|_| !doomed.is_empty()) else { return Ok(Dropped::default()) };
        let refs = all_refs(git)?;
        let mut things = self.staged(doomed)?;
        for thing in doomed {
            let mut found = self.find_doomed(git, thing, &refs)?;
            found.retain(|found| !things.contains(found));
            things.extend(found);
        }
        if things.is_empty() {
            return Ok(Dropped::default());
        }
        // A remote's branch of the same name often goes too, with the next fetch.
        let goes_with = |name: &str, own: &str| {
            let on_remote = name.strip_prefix(REMOTES).and_then(|rest| rest.split_once('/'));
            name == own || on_remote.is_some_and(|(_, branch)| own.strip_prefix(BRANCHES) == Some(branch))
        };
        let stays = |name: &String| {
            !things.iter().any(|thing| matches!(thing, Thing::Ref { name: own, .. } if goes_with(name, own)))
        };
        let keepers = refs.iter().filter(|(_, name)| stays(name)).map(|(id, _)| format!("^{id}\n"));
        let revisions: String = things.iter().map(|thing| format!("{}\n", thing.id())).chain(keepers).collect();
        let pack = self.pack(git, revisions)?.map(|id| id.to_string());
        Ok(Dropped { things, pack })
    }

    /// `None` where there is too much, as for a repository's only branch. git then keeps it for as long as its reflog does.
    fn pack(&self, git: &Git, revisions: String) -> io::Result<Option<Id>> {
        let measure = ["rev-list", "--objects", "--disk-usage", "--stdin"];
        let size: u64 =
            text::from_bytes(&git.run(&measure, revisions.clone().into_bytes())?).trim().parse().unwrap_or(0);
        if size > self.config.checkpoints.max_file_bytes() {
            return Ok(None);
        }
        let pack = git.run(&["pack-objects", "--revs", "--stdout", "--quiet"], revisions.into_bytes())?;
        self.add_blob(&pack).map(Some)
    }

    fn find_doomed(&self, git: &Git, doomed: &GitThing, refs: &[(String, String)]) -> io::Result<Vec<Thing>> {
        let matching = |prefix: &str, glob: &str| {
            let is_meant = |name: &str| name.strip_prefix(prefix).is_some_and(|name| pattern::matches(glob, name));
            let found = refs.iter().filter(|(_, name)| is_meant(name));
            found.map(|(id, name)| Thing::Ref { name: name.clone(), id: id.clone() }).collect()
        };
        Ok(match doomed {
            GitThing::Tag(glob) => matching(TAGS, glob),
            GitThing::Branch(Some(glob)) => matching(BRANCHES, glob),
            GitThing::Branch(None) => {
                let head = self.head().unwrap_or_default();
                let name = ref_of(&head);
                head.commit.map(|id| Thing::Ref { name, id }).into_iter().collect()
            }
            GitThing::Stash(name) => {
                let meant = name.as_ref().and_then(|name| id_of(git, name).ok().flatten());
                let found =
                    stashes(git)?.into_iter().rev().filter(|(id, _)| meant.as_ref().is_none_or(|meant| meant == id));
                found.map(|(id, message)| Thing::Stash { message, id }).collect()
            }
            GitThing::Staged(_) => Vec::new(),
        })
    }

    /// The index's entries for the doomed paths. A secret is never saved.
    fn staged(&self, doomed: &[GitThing]) -> io::Result<Vec<Thing>> {
        let paths =
            doomed.iter().filter_map(|thing| if let GitThing::Staged(path) = thing { Some(path) } else { None });
        let paths: std::collections::BTreeSet<_> = paths
            .filter(|path| !self.exclusions.is_secret(&self.root.join(path)))
            .map(|path| text::to_bytes(path))
            .collect();
        let mut staged = Vec::new();
        if let Some((repo, _)) = self.repo.as_ref().filter(|_| !paths.is_empty()) {
            let _ = repo.scan_index(&mut |entry| {
                if entry.is_settled && entry.mode() != super::tree::SUBMODULE && paths.contains(entry.path) {
                    let (path, id) = (text::from_bytes(entry.path).into_owned(), Id::from_bytes(entry.id).to_string());
                    staged.push(Thing::Staged { path, mode: format!("{:o}", entry.mode()), id });
                }
                std::ops::ControlFlow::Continue(())
            })?;
        }
        Ok(staged)
    }

    /// Those of `dropped` that the repository doesn't have now.
    pub(super) fn missing(&self, dropped: &Dropped) -> io::Result<Vec<Thing>> {
        let Some(git) = self.keeper_of_objects().filter(|_| !dropped.is_empty()) else { return Ok(Vec::new()) };
        let mut missing = Vec::new();
        for thing in &dropped.things {
            let is_there = match thing {
                Thing::Ref { name, id } => holds(&git, name, id)? || holds(&git, &spare_name(name), id)?,
                Thing::Stash { id, .. } => stashes(&git)?.iter().any(|(present, _)| present == id),
                Thing::Staged { path, id, .. } => {
                    self.repo.is_none() || id_of(&git, &format!(":0:{path}"))?.as_ref() == Some(id)
                }
            };
            if !is_there {
                missing.push(thing.clone());
            }
        }
        Ok(missing)
    }

    /// Puts the objects of `dropped` back into the repository.
    pub(super) fn unpack(&self, dropped: &Dropped) -> io::Result<()> {
        let Some((git, pack)) = self.keeper_of_objects().zip(dropped.pack.as_ref()) else { return Ok(()) };
        git.run(&["unpack-objects", "-q"], Reader::new(self).bytes(Id::parse(pack)?, Type::Blob)?).map(drop)
    }

    /// Makes `thing` again, and gives it as it is now, which for a ref may be under another name.
    pub(super) fn make_again(&self, thing: &Thing) -> io::Result<Thing> {
        let git = self.keeper_of_objects().ok_or_else(|| io::Error::other("the repository is gone"))?;
        match thing {
            Thing::Ref { name, id } => return Ok(Thing::Ref { name: self.set_ref(&git, name, id)?, id: id.clone() }),
            Thing::Stash { message, id } => {
                git.run(&["update-ref", "--create-reflog", "-m", message, "refs/stash", id], Vec::new())?
            }
            Thing::Staged { path, mode, id } => {
                git.run(&["update-index", "--add", "--cacheinfo", mode, id, path], Vec::new())?
            }
        };
        Ok(thing.clone())
    }

    /// A ref that has new commits is never moved, and the checked-out branch only where git can do that safely.
    fn set_ref(&self, git: &Git, name: &str, id: &str) -> io::Result<String> {
        let update = |name: &str, old: &str| {
            git.run(&["update-ref", "--create-reflog", "-m", "rootfence undo", name, id, old], Vec::new()).map(drop)
        };
        let checked_out = self.head().as_ref().map(ref_of);
        let is_done = match id_of(git, name)? {
            None => update(name, "").is_ok(),
            Some(_) if name.starts_with(TAGS) => false,
            Some(_) if checked_out.as_deref() == Some(name) => {
                let merge = [
                    "merge",
                    "--ff-only",
                    "--quiet",
                    "--no-autostash",
                    "--no-overwrite-ignore",
                    "--no-verify-signatures",
                    id,
                ];
                !git.has_filters()? && git.run(&merge, Vec::new()).is_ok()
            }
            Some(present) => {
                let in_worktree = git.text(&["for-each-ref", "--format=%(worktreepath)", name])?;
                name != "HEAD"
                    && in_worktree.trim().is_empty()
                    && holds(git, id, &present)?
                    && update(name, &present).is_ok()
            }
        };
        if is_done {
            return Ok(name.to_owned());
        }
        let spare = spare_name(name);
        let spare = if id_of(git, &spare)?.is_some() { format!("{spare}-{}", &id[..id.len().min(8)]) } else { spare };
        update(&spare, "").map(|()| spare)
    }
}

/// Whether `name` is `id`, or a branch that has it among its commits.
fn holds(git: &Git, name: &str, id: &str) -> io::Result<bool> {
    Ok(match id_of(git, name)? {
        None => false,
        Some(present) if present == id => true,
        Some(_) if name.starts_with(TAGS) => false,
        Some(present) => git.is_commit(id)? && git.look_up(&["merge-base", "--is-ancestor", id, &present])?.is_some(),
    })
}
