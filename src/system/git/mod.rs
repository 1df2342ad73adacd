//! What git knows of a path.
//!
//! Finding a repository, and whether it ignores or tracks a path, is read straight from its files, because those
//! questions come up in everyday commands. Rarer questions go to [git](run) itself.

pub mod content;
mod ignore;
pub mod index;
pub mod query;
pub mod run;

use std::ops::ControlFlow;

use self::ignore::Ignores;
use crate::limits;
use crate::system::case;
use crate::system::os::Seen;
use crate::system::{AbsPath, FileSystem, Kind, View, listing};
use crate::value::text;

/// The lengths of an object id.
pub const SHA1_BYTES: usize = 20;
pub const SHA256_BYTES: usize = 32;

pub struct Repo<'a> {
    pub disk: &'a dyn FileSystem,
    /// The top of the work tree.
    pub top: AbsPath,
    /// This work tree's own git directory.
    pub git_dir: AbsPath,
    /// The git directory that linked worktrees share.
    pub common_dir: AbsPath,
    ignores: Ignores,
}

fn read_text(disk: &dyn FileSystem, path: &AbsPath) -> Option<String> {
    disk.read(path, limits::SCRIPT_BYTES).ok().map(|bytes| text::from_file(&bytes))
}

/// Follows a file that holds a path, as `.git` and `commondir` do.
fn pointer(disk: &dyn FileSystem, file: &AbsPath) -> Option<AbsPath> {
    let text = read_text(disk, file)?;
    Some(View::real_path(disk, &file.parent()?.join(text.trim_start_matches("gitdir:").trim())))
}

impl<'a> Repo<'a> {
    /// The repository whose work tree encloses `directory`.
    pub fn around(disk: &'a dyn FileSystem, directory: &AbsPath) -> Option<Self> {
        directory.ancestors().find_map(|top| Self::at(disk, top))
    }

    pub fn at(disk: &'a dyn FileSystem, top: AbsPath) -> Option<Self> {
        let entry = top.join(".git");
        let (git_dir, common_dir) = match disk.kind(&entry)? {
            Kind::File => {
                let git_dir = pointer(disk, &entry)?;
                (git_dir.clone(), pointer(disk, &git_dir.join("commondir")).unwrap_or(git_dir))
            }
            _ => {
                let git_dir = View::real_path(disk, &entry);
                (git_dir.clone(), git_dir)
            }
        };
        disk.metadata(&git_dir.join("HEAD"))?;
        Some(Self { disk, top, git_dir, common_dir, ignores: Ignores::default() })
    }

    /// The tops of all the repository's work trees.
    pub fn worktrees(&self) -> Vec<AbsPath> {
        let listed = self.common_dir.join("worktrees");
        // One that is missed counts as outside the project, which is judged more strictly.
        let (entries, _) = listing::apart(self.disk.list(&listed, limits::DIRECTORY_ENTRIES));
        let linked = entries.into_iter().filter_map(|(name, _)| pointer(self.disk, &listed.join(&name).join("gitdir")));
        let main = (self.common_dir.name() == ".git").then(|| self.common_dir.clone());
        linked.chain(main).filter_map(|entry| entry.parent()).collect()
    }

    /// Whether the index has `path` or anything below it. `None` if the index can't be read.
    pub fn tracks(&self, path: &AbsPath) -> Option<bool> {
        let lower = case::guarded(path.relative_to(&self.top)?);
        let wanted = text::to_bytes(&lower);
        // Paths are sorted, so the scan can end past the last spelling that could match, unless the index is in two parts.
        let is_split = self
            .disk
            .list(&self.git_dir, limits::DIRECTORY_ENTRIES)
            .ok()?
            .iter()
            .any(|(name, _)| name.starts_with("sharedindex."));
        let (beyond, mut found) = ([&wanted[..], b"0"].concat(), false);
        let scanned = self.scan_index(&mut |entry| {
            found = case::is_guarded_by(entry.path, &wanted);
            let is_past = !is_split && entry.path >= &beyond[..];
            if found || is_past { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        scanned.ok().map(|_| found)
    }

    /// Whether the size and times of `file` show that it hasn't been touched since the index got it.
    pub fn is_as_staged(&self, file: &AbsPath) -> bool {
        let (Some(path), Ok(seen)) = (file.relative_to(&self.top), Seen::at(&self.disk.host_path(file))) else {
            return false;
        };
        let (wanted, mut is_same) = (text::to_bytes(path), false);
        let scanned = self.scan_index(&mut |entry| {
            is_same = entry.path == &*wanted && entry.is_settled && entry.stamp() == seen.stamp;
            if entry.path >= &*wanted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        is_same && scanned.is_ok()
    }

    /// Whether git may have been told not to look at some file's changes.
    pub fn may_overlook_files(&self) -> bool {
        let is_overlooked = &mut |entry: &index::Entry<'_>| match entry.is_assumed_unchanged || entry.is_sparse {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        !self.scan_index(is_overlooked).is_ok_and(|scanned| scanned.is_continue())
    }

    pub fn is_detached(&self) -> bool {
        read_text(self.disk, &self.git_dir.join("HEAD")).is_some_and(|head| !head.starts_with("ref:"))
    }

    pub fn branch_being_rebased(&self) -> Option<String> {
        let name = ["rebase-merge", "rebase-apply"]
            .iter()
            .find_map(|folder| read_text(self.disk, &self.git_dir.join(folder).join("head-name")));
        name?.trim().strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The length of an object id in bytes.
    pub fn id_length(&self) -> usize {
        if self.own_setting("objectformat").as_deref() == Some("sha256") { SHA256_BYTES } else { SHA1_BYTES }
    }

    /// One of the settings that git writes into the repository's own config when it makes it.
    fn own_setting(&self, name: &str) -> Option<String> {
        let config = read_text(self.disk, &self.common_dir.join("config")).unwrap_or_default();
        let mut settings =
            config.lines().filter_map(|line| line.split(['#', ';']).next()?.rsplit(']').next()?.split_once('='));
        let (_, value) = settings.rfind(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim().trim_matches('"').to_ascii_lowercase())
    }
}
