//! An absolute path to its place: where it lies decides what removing it means.

use std::cell::OnceCell;

use serde::Serialize;

use crate::fs::{AbsPath, FileSystem, Kind, PathGlob, View};
use crate::repo::Repo;

/// Where a path lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Place {
    /// `/`.
    Root,
    /// A directory directly in `/`, or on macOS in `/private` or `/Volumes`.
    TopLevel,
    /// The user's home, or a directory above it.
    Home,
    /// An entry directly in home.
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

const TEMPORARY: [&str; 5] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm"];
/// Where the hosts keep plans, memory and scratch files, below home.
const SCRATCH: [&str; 6] =
    [".claude/plans", ".claude/todos", ".codex/memories", ".codex/tmp", ".gemini/tmp", ".copilot/session-state"];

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
        (!home.is_within(&root)).then_some(Self { root, repo })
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
    worktrees: OnceCell<Vec<AbsPath>>,
}

impl<'a> Places<'a> {
    pub fn new(disk: &'a dyn FileSystem, home: AbsPath, project: Option<Project<'a>>) -> Self {
        Self { disk, home, project, roots: Vec::new(), temporary: None, worktrees: OnceCell::new() }
    }

    pub fn of(&self, path: &AbsPath) -> Place {
        if path.is_root() {
            return Place::Root;
        }
        let parent = path.parent().unwrap_or_else(AbsPath::root);
        match self.root_of(path) {
            _ if self.git_relative(path).is_some() => Place::Git,
            Some(root) if root == *path => Place::ProjectRoot,
            Some(_) => Place::Project,
            None if *path == self.home => Place::Home,
            None if ["/", "/private", "/Volumes"].contains(&parent.as_str())
                && self.disk.kind(path) != Some(Kind::File) =>
            {
                Place::TopLevel
            }
            None if self.home.is_below(path) => Place::Home,
            None if parent == self.home => Place::HomeChild,
            None if self
                .project
                .iter()
                .map(|project| &project.root)
                .chain(self.worktrees())
                .any(|root| root.is_below(path)) =>
            {
                Place::ProjectParent
            }
            None if self.is_temporary(path) => Place::Temp,
            None => Place::Outside,
        }
    }

    /// The project root, linked worktree or configured root that `path` is in.
    pub fn root_of(&self, path: &AbsPath) -> Option<AbsPath> {
        let own = self.project.as_ref().map(|project| &project.root).filter(|root| path.is_within(root));
        let other = || {
            let worktree = self.worktrees().iter().find(|top| path.is_within(top)).cloned();
            worktree
                .or_else(|| self.roots.iter().find_map(|glob| glob.matched(path)))
                .filter(|root| !self.home.is_within(root))
        };
        own.cloned().or_else(other)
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
        let names: Vec<&str> = path.relative_to(&self.home).unwrap_or(path.as_str()).split('/').collect();
        match path.relative_to(&self.home) {
            Some(rest) => {
                matches!(names[..], [".claude", "projects", _, "memory", _, ..])
                    || SCRATCH.iter().any(|folder| rest.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))
            }
            // A Mac gives each user a temporary folder of this shape.
            None => {
                matches!(names[..], ["", "private", "var", "folders", _, _, "T", _, ..])
                    || TEMPORARY
                        .iter()
                        .any(|folder| path.as_str().strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))
            }
        }
    }
}
