//! What a build makes again, and so is neither asked about nor saved.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::limits;
use crate::policy::place::Places;
use crate::system::git::Repo;
use crate::system::{AbsPath, Cut, Kind, PathGlob, listing};

/// Names that only tools use.
pub const ALWAYS_BUILT: [&str; 20] = [
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".venv",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".vite",
    ".angular",
    ".gradle",
    ".nyc_output",
    ".dart_tool",
    ".zig-cache",
    "DerivedData",
];
/// Names that people also give to source, so they count only where git ignores them.
pub const OFTEN_BUILT: [&str; 10] =
    ["dist", "build", "target", "out", "coverage", "htmlcov", "venv", "_build", "obj", "zig-out"];
const DATABASES: [&str; 7] = ["-wal", "-journal", ".db", ".sqlite", ".sqlite3", ".duckdb", ".rdb"];

/// `node_modules` has thousands of entries and a package manager owns them all, so only some are looked at.
const GLANCED_PACKAGES: usize = 24;

pub struct BuildOutput<'a> {
    places: &'a Places<'a>,
    disposable: &'a [PathGlob],
    known: RefCell<BTreeMap<AbsPath, Status>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Source,
    /// Built, but git doesn't say so.
    Unignored,
    Ignored,
}

/// Something precious one level down in a build directory.
pub enum Glance {
    Repository(AbsPath),
    Secret(AbsPath),
    Link(AbsPath),
    Databases(Vec<AbsPath>),
    /// Not all entries were seen, so there may be something among the rest.
    Cut(Cut),
}

pub fn is_database(path: &AbsPath) -> bool {
    names_database(path.name().as_bytes())
}

pub fn names_database(path: &[u8]) -> bool {
    DATABASES.iter().any(|extension| path.ends_with(extension.as_bytes()))
}

impl<'a> BuildOutput<'a> {
    pub fn new(places: &'a Places<'a>, disposable: &'a [PathGlob]) -> Self {
        Self { places, disposable, known: RefCell::default() }
    }

    /// Whether `path` is build output, or lies in some.
    pub fn holds(&self, path: &AbsPath) -> bool {
        self.status(path) != Status::Source
    }

    /// As `holds`, and git ignores it too.
    pub fn is_ignored(&self, path: &AbsPath) -> bool {
        self.status(path) == Status::Ignored
    }

    /// As `is_ignored`, for a path in a repository that is no part of the project.
    pub fn is_ignored_elsewhere(&self, path: &AbsPath) -> bool {
        let repo = path.parent().and_then(|parent| Repo::around(self.places.disk, &parent));
        let top = repo.map(|repo| repo.top).filter(|top| !self.places.home.is_within(top));
        top.is_some_and(|top| self.status_below(&top, path) == Status::Ignored)
    }

    /// Whether `path` is part of a package that has been installed into the project.
    pub fn is_package(&self, path: &AbsPath) -> bool {
        path.ancestors().any(|above| matches!(above.name(), "node_modules" | ".venv" | "venv") && self.holds(&above))
    }

    fn status(&self, path: &AbsPath) -> Status {
        self.places.root_of(path).map_or(Status::Source, |root| self.status_below(&root, path))
    }

    fn status_below(&self, root: &AbsPath, path: &AbsPath) -> Status {
        let is_named = |above: &AbsPath| {
            let name = above.name();
            ALWAYS_BUILT.contains(&name)
                || OFTEN_BUILT.contains(&name)
                || name.ends_with(".egg-info")
                || self.is_disposable(above)
        };
        let mut candidates: Vec<AbsPath> =
            path.ancestors().take_while(|above| above.is_below(root)).filter(is_named).collect();
        // What lies in a repository of its own inside build output is that repository's source.
        if let Some(outermost) = candidates.last().cloned() {
            let mut between = path.ancestors().skip(1).take_while(|above| above.is_within(&outermost));
            let nested = between.find(|above| self.places.disk.metadata(&above.join(".git")).is_some());
            candidates.retain(|top| nested.as_ref().is_none_or(|nested| top.is_below(nested)));
        }
        let mut outermost_first = candidates
            .into_iter()
            .rev()
            .map(|top| *self.known.borrow_mut().entry(top).or_insert_with_key(|top| self.ask_git(top, root)));
        outermost_first.find(|status| *status != Status::Source).unwrap_or(Status::Source)
    }

    fn is_disposable(&self, path: &AbsPath) -> bool {
        self.disposable.iter().any(|glob| glob.matched(path).as_ref() == Some(path))
    }

    fn ask_git(&self, top: &AbsPath, root: &AbsPath) -> Status {
        let disk = self.places.disk;
        let repo = top.parent().and_then(|parent| Repo::around(disk, &parent)).filter(|repo| repo.top.is_within(root));
        let is_surely_built = || {
            ALWAYS_BUILT.contains(&top.name())
                || self.is_disposable(top)
                || disk.metadata(&top.join("CACHEDIR.TAG")).is_some()
        };
        let (kind, home) = (disk.kind(top), &self.places.home);
        match repo {
            _ if kind.is_some_and(|kind| kind != Kind::Directory) && !self.is_disposable(top) => Status::Source,
            // What isn't there can't be lost, whatever git would say of it.
            Some(_) if kind.is_none() => Status::Ignored,
            Some(repo) if repo.tracks(top) != Some(false) => Status::Source,
            // Inside an ignored folder of data, git's ignoring says nothing of what a `build` or `out` is.
            Some(repo) if repo.ignores(top, home) && (is_surely_built() || !repo.ignores(&top.join(".."), home)) => {
                Status::Ignored
            }
            _ if is_surely_built() => Status::Unignored,
            _ => Status::Source,
        }
    }

    /// `is_history` says whether a `.git` holds anything that would be missed, and `leads_away` whether a removal may
    /// follow a link to something that would.
    pub fn glance(
        &self,
        directory: &AbsPath,
        is_secret: impl Fn(&AbsPath) -> bool,
        is_history: impl Fn(&AbsPath) -> bool,
        leads_away: impl Fn(&AbsPath) -> bool,
    ) -> Option<Glance> {
        let disk = self.places.disk;
        let is_sampled = directory.name() == "node_modules";
        let (listed, cut) =
            listing::apart(disk.list(directory, if is_sampled { GLANCED_PACKAGES } else { limits::DIRECTORY_ENTRIES }));
        let probed =
            [".git", ".env"].into_iter().filter_map(|name| Some((name.to_owned(), disk.kind(&directory.join(name))?)));
        let mut databases = Vec::new();
        for (name, kind) in probed.chain(listed) {
            let entry = directory.join(&name);
            match kind {
                _ if name == ".git" && is_history(&entry) => return Some(Glance::Repository(entry)),
                Kind::Directory if disk.metadata(&entry.join(".git")).is_some() && is_history(&entry.join(".git")) => {
                    return Some(Glance::Repository(entry.join(".git")));
                }
                Kind::Symlink if leads_away(&entry) => return Some(Glance::Link(entry)),
                Kind::File if is_secret(&entry) => return Some(Glance::Secret(entry)),
                Kind::File if is_database(&entry) => databases.push(entry),
                _ => {}
            }
        }
        match cut {
            Some(Cut::TooMany) if is_sampled => {}
            Some(cut) => return Some(Glance::Cut(cut)),
            None => {}
        }
        (!databases.is_empty()).then_some(Glance::Databases(databases))
    }
}
