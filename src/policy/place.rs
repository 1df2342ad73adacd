//! An absolute path to its place: where it lies decides what removing it means.

use std::cell::OnceCell;

use serde::Serialize;

use crate::hosts::{self, Files};
use crate::system::case;
use crate::system::git::Repo;
use crate::system::{AbsPath, Drives, FileSystem, Kind, PathGlob, View};

/// Where a path lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Place {
    /// `/`, or the root of a drive or share of Windows.
    Root,
    /// A directory directly in a root, or on macOS in `/private` or `/Volumes`.
    TopLevel,
    /// The user's home, or a directory above it. In WSL, a profile of Windows too.
    Home,
    /// An entry directly in home, or on Windows in its `AppData` or OneDrive.
    HomeChild,
    /// A directory above the project root.
    ProjectParent,
    /// The project root, or the top of a linked worktree or configured root.
    ProjectRoot,
    /// The project's `.git` and what is in it.
    Git,
    /// Anything else below a project root.
    Project,
    /// Below a temporary or scratch folder, and outside the project.
    Temp,
    /// Everything else.
    Outside,
    /// A path that can't be resolved.
    Unknown,
}

impl Place {
    /// The name used in reports, such as `home-child`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::TopLevel => "top-level",
            Self::Home => "home",
            Self::HomeChild => "home-child",
            Self::ProjectParent => "project-parent",
            Self::ProjectRoot => "project-root",
            Self::Git => "git",
            Self::Project => "project",
            Self::Temp => "temp",
            Self::Outside => "outside",
            Self::Unknown => "unknown",
        }
    }
}

/// The directory that the agent works in, and its repository if it has one.
pub struct Project<'a> {
    pub root: AbsPath,
    pub repo: Option<Repo<'a>>,
}

impl<'a> Project<'a> {
    /// The work tree that encloses `directory`, else that directory; never home or a directory above it.
    pub fn find(disk: &'a dyn FileSystem, directory: &AbsPath, home: &AbsPath) -> Option<Self> {
        let repo = Repo::around(disk, directory).filter(|repo| !home.is_within(&repo.top));
        let root = repo.as_ref().map_or(directory, |repo| &repo.top).clone();
        let is_profile = profile_in_wsl(disk, &root).is_some_and(|profile| profile == root);
        (!home.is_within(&root) && !is_profile).then_some(Self { root, repo })
    }
}

pub struct Places<'a> {
    pub disk: &'a dyn FileSystem,
    pub home: AbsPath,
    pub project: Option<Project<'a>>,
    /// Further directories that count as project.
    pub roots: Vec<PathGlob>,
    /// `$TMPDIR`, as it is written.
    pub temporary: Option<AbsPath>,
    /// The hosts' folders that the environment has moved.
    pub moved_hosts: Vec<(&'static Files, AbsPath)>,
    /// Finds the directories that the user has added in the host. That reads its settings, so it waits for a path that
    /// is outside the project.
    pub find_added: Box<dyn Fn() -> Vec<AbsPath> + 'a>,
    added: OnceCell<Vec<AbsPath>>,
    worktrees: OnceCell<Vec<AbsPath>>,
}

impl<'a> Places<'a> {
    pub fn new(disk: &'a dyn FileSystem, home: AbsPath, project: Option<Project<'a>>) -> Self {
        Self {
            disk,
            home,
            project,
            roots: Vec::new(),
            temporary: None,
            moved_hosts: Vec::new(),
            find_added: Box::new(Vec::new),
            added: OnceCell::new(),
            worktrees: OnceCell::new(),
        }
    }

    pub fn of(&self, path: &AbsPath) -> Place {
        if path.is_root() {
            return Place::Root;
        }
        let parent = path.parent().unwrap_or_else(AbsPath::root);
        let (platform, home) = (self.disk.platform(), &self.home_around(path));
        let is_drive = |path: &AbsPath| platform.drives.is_some_and(|drives| drives.is_root(path.as_str()));
        match self.root_of(path) {
            _ if self.git_relative(path).is_some() => Place::Git,
            Some(root) if root == *path => Place::ProjectRoot,
            Some(_) if self.holds_project(path) => Place::ProjectParent,
            Some(_) => Place::Project,
            None if path == home => Place::Home,
            None if is_drive(path) => Place::Root,
            None if (platform.top_folders.contains(&parent.as_str()) || is_drive(&parent))
                && self.disk.kind(path) != Some(Kind::File) =>
            {
                Place::TopLevel
            }
            None if home.is_below(path) => Place::Home,
            None if parent.relative_to(home).is_some_and(is_like_home) => Place::HomeChild,
            None if self.holds_project(path) || self.worktrees().iter().any(|top| top.is_below(path)) => {
                Place::ProjectParent
            }
            None if self.is_temporary(path) => Place::Temp,
            None => Place::Outside,
        }
    }

    /// The home that `path` is judged by.
    pub fn home_around(&self, path: &AbsPath) -> AbsPath {
        profile_in_wsl(self.disk, path).unwrap_or_else(|| self.home.clone())
    }

    /// What follows that home in `path`.
    pub fn in_home<'p>(&self, path: &'p AbsPath) -> Option<&'p str> {
        path.relative_to(&self.home_around(path))
    }

    /// Whether the project lies below `path`.
    pub fn holds_project(&self, path: &AbsPath) -> bool {
        self.project.as_ref().is_some_and(|project| project.root.is_below(path))
    }

    /// The project root, linked worktree, configured root or added directory that `path` is in.
    pub fn root_of(&self, path: &AbsPath) -> Option<AbsPath> {
        let own = self.project.as_ref().map(|project| &project.root).filter(|root| path.is_within(root));
        let added = || {
            // Every other command writes to /dev/null.
            let candidates = if path.as_str().starts_with("/dev/") { &[] } else { self.added() };
            candidates.iter().filter(|directory| path.is_within(directory)).max().cloned()
        };
        let other = || {
            let worktree = self.worktrees().iter().find(|top| path.is_within(top)).cloned();
            worktree
                .or_else(|| self.roots.iter().find_map(|glob| glob.matched(path)))
                .or_else(added)
                .filter(|root| !self.home.is_within(root))
        };
        own.cloned().or_else(other)
    }

    /// The work tree whose checkpoints hold `path`. A linked worktree has its own, even inside the project.
    pub fn work_tree_of(&self, path: &AbsPath) -> Option<AbsPath> {
        let worktree = self.worktrees().iter().filter(|top| path.is_within(top) && !self.home.is_within(top)).max();
        worktree.cloned().max(self.root_of(path))
    }

    /// The directories that the user has added in the host.
    pub fn added(&self) -> &[AbsPath] {
        self.added.get_or_init(|| (self.find_added)())
    }

    /// Each host's folder, where it usually is and where it has been moved.
    pub fn host_folders(&self) -> impl Iterator<Item = (&'static Files, AbsPath)> {
        let usual = hosts::ALL.into_iter().map(|host| (&host.files, self.home.join(host.files.folder)));
        usual.chain(self.moved_hosts.iter().cloned())
    }

    /// The host whose folder `path` is in, and the rest of the path.
    pub fn in_host_folder<'p>(&self, path: &'p AbsPath) -> Option<(&'static Files, &'p str)> {
        let moved = self.moved_hosts.iter().find_map(|(files, folder)| Some((*files, path.relative_to(folder)?)));
        moved.or_else(|| {
            let in_home = path.relative_to(&self.home)?;
            let host = hosts::ALL.into_iter().find(|host| case::is_guarded_by(in_home, host.files.folder))?;
            Some((&host.files, in_home[host.files.folder.len()..].strip_prefix('/')?))
        })
    }

    /// The path within a project's git directory; empty for the directory itself.
    pub fn git_relative<'p>(&self, path: &'p AbsPath) -> Option<&'p str> {
        let shared = self.project.as_ref().and_then(|project| path.relative_to(&project.repo.as_ref()?.common_dir));
        shared.or_else(|| {
            let entry = self.root_of(path)?.join(".git");
            path.relative_to(&entry).filter(|_| self.disk.metadata(&entry).is_some())
        })
    }

    pub fn worktrees(&self) -> &[AbsPath] {
        self.worktrees
            .get_or_init(|| self.project.iter().flat_map(|project| &project.repo).flat_map(Repo::worktrees).collect())
    }

    fn is_temporary(&self, path: &AbsPath) -> bool {
        let configured = self
            .temporary
            .as_ref()
            .map(|directory| View::real_path(self.disk, directory))
            .filter(|directory| !self.home.is_within(directory));
        if configured.is_some_and(|directory| path.is_below(&directory)) {
            return true;
        }
        if let Some((files, rest)) = self.in_host_folder(path) {
            return files.scratch.iter().any(|folder| is_below(rest, folder));
        }
        let platform = self.disk.platform();
        match (self.in_home(path), platform.drive_of(path.as_str())) {
            (Some(rest), drive) => drive.is_some() && is_below(rest, TEMPORARY_IN_PROFILE),
            (None, Some(drive)) => {
                let rest = case::guarded(&path.as_str()[drive.len()..]);
                TEMPORARY_ON_DRIVE.iter().any(|folder| is_below(&rest, folder))
            }
            (None, None) => platform.temporary.iter().any(|folder| is_below(path.as_str(), folder)),
        }
    }
}

const TEMPORARY_IN_PROFILE: &str = "AppData/Local/Temp";
const TEMPORARY_ON_DRIVE: [&str; 3] = ["/temp", "/tmp", "/windows/temp"];

/// The profile of Windows that `path` is in, as WSL sees it.
fn profile_in_wsl(disk: &dyn FileSystem, path: &AbsPath) -> Option<AbsPath> {
    let drives = disk.platform().drives.filter(|drives| *drives == Drives::WSL)?;
    AbsPath::parse(drives.profile_of(path.as_str())?)
}

/// Whether the entries of this folder below home are as much to lose as those of home itself. OneDrive takes over
/// `Documents` and `Desktop`, and an organisation's is named `OneDrive - Its Name`.
fn is_like_home(folder: &str) -> bool {
    folder.is_empty()
        || folder.eq_ignore_ascii_case("AppData")
        || (case::starts_with(folder.as_bytes(), "OneDrive") && !folder.contains('/'))
}

/// Whether `path` lies below `folder`, in which `*` is any one name.
fn is_below(path: &str, folder: &str) -> bool {
    let mut names = path.split('/');
    folder.split('/').all(|wanted| names.next().is_some_and(|name| wanted == "*" || wanted == name))
        && names.next().is_some()
}
