//! What `undo`, `history` and `checkpoint` share: the project's store, and the others that concern it.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::path::{Component, Path};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use crate::guard::{Context, Guard, absolute};
use crate::store::checkpoint::{self, Occasion, Record, Related, Store, Watch};
use crate::system::git::Repo;
use crate::system::{AbsPath, Follow, Overlay, View};
use crate::value::text;

pub struct Timeline<'a> {
    pub guard: &'a Guard<'a>,
    pub store: Store<'a>,
    pub watch: &'a Watch<'a>,
}

/// A store with its records, oldest first.
pub struct Source<'a> {
    pub store: Store<'a>,
    pub records: Vec<Record>,
    /// `None` if all of them count.
    related: Option<Related>,
}

/// Without git, the project is the nearest directory at or above this one that has checkpoints.
pub fn context() -> Context {
    let context = Context::new(".");
    let disk = context.disk();
    let has_store = |directory: &_| checkpoint::has_any(&context.folders, directory);
    let found =
        context.cwd.ancestors().find(|directory| has_store(directory) || Repo::at(&disk, directory.clone()).is_some());
    match found.filter(has_store) {
        Some(root) => context.project(root.to_os()),
        None => context,
    }
}

impl Source<'_> {
    pub fn counts(&self, record: &Record) -> bool {
        self.related.as_ref().is_none_or(|related| related.concerns(record, &self.records))
    }
}

impl<'a> Timeline<'a> {
    /// Opens the project's checkpoints for `work`, which reports progress once it has taken a while. In home, which is
    /// never a project, they are those of what lay outside one.
    pub fn open(guard: &Guard<'_>, work: impl FnOnce(&Timeline<'_>) -> io::Result<ExitCode>) -> io::Result<ExitCode> {
        guard.config.errors.iter().for_each(|error| eprintln!("warning: {error}"));
        // A configured root inside another repository has a store of its own.
        let own_store =
            Some(guard.context.project.clone()).filter(|root| checkpoint::has_any(&guard.context.folders, root));
        let root = own_store.or_else(|| guard.work_tree()).unwrap_or_else(AbsPath::root);
        let (is_terminal, next) = (io::stderr().is_terminal(), Cell::new(Instant::now() + Duration::from_secs(1)));
        let progress = |files: usize| {
            if Instant::now() > next.get() {
                // On a terminal the cursor goes back, so that the next line covers this one.
                eprint!("{files} files…{}", if is_terminal { "\r" } else { "\n" });
                next.set(Instant::now() + Duration::from_millis(if is_terminal { 100 } else { 2000 }));
            }
        };
        let (policy, watch) = (guard.policy(), Watch::reporting(&progress));
        work(&Timeline { guard, store: Store::new(guard, &policy, root), watch: &watch })
    }

    /// Records what has happened since the last step, and waits for one that is under way.
    pub fn catch_up(&self) {
        if let Err(error) = self.store.catch_up(Occasion::BetweenTurns, self.watch) {
            eprintln!("warning: the newest changes couldn't be looked at: {}", text::printable(&error.to_string()));
        }
    }

    pub fn source(&self, root: AbsPath) -> Source<'a> {
        let store = self.store.other(root);
        let (records, unreadable) = store.records();
        unreadable.iter().for_each(|error| eprintln!("warning: {}", text::printable(&error.to_string())));
        Source { store, records, related: None }
    }

    /// The project's own store, and those that its story goes on in.
    pub fn sources(&self) -> Vec<Source<'a>> {
        let others = self
            .store
            .related()
            .into_iter()
            .map(|(root, related)| Source { related: Some(related), ..self.source(root) });
        std::iter::once(self.source(self.store.root.clone())).chain(others).collect()
    }

    /// Every store that may hold `path`, whichever project's it is.
    pub fn sources_around(&self, path: &AbsPath) -> Vec<Source<'a>> {
        let own = Some(self.store.root.clone()).filter(|root| path.is_within(root));
        own.into_iter().chain(self.store.others_around(path)).map(|root| self.source(root)).collect()
    }

    /// Where a path that is written from the current directory lies. Inside the project, a link on the way may be
    /// what took a folder's place.
    pub fn locate(&self, path: &Path) -> AbsPath {
        let written = absolute(path);
        let is_inside = written.is_within(&self.store.root) && !self.store.is_outside();
        if is_inside { written } else { self.resolve(&written, Follow::NotLast) }
    }

    fn resolve(&self, path: &AbsPath, follow: Follow) -> AbsPath {
        let view = View { disk: self.guard.places.disk, overlay: &Overlay::default() };
        view.resolve(&self.store.root, path.as_str(), follow).unwrap_or_else(|| path.clone())
    }

    /// Where `path` may mean, the likeliest first: as it is located, through its links, and if nothing is there, from
    /// the project's root, as notices and `history` write it.
    pub fn readings(&self, path: &Path) -> Vec<AbsPath> {
        let mut readings = vec![self.locate(path), self.resolve(&absolute(path), Follow::Last)];
        let is_from_root = path.components().next().is_some_and(|first| matches!(first, Component::Normal(_)));
        if is_from_root && path.symlink_metadata().is_err() && !self.store.is_outside() {
            readings.push(self.store.root.join(&text::from_os(path)));
        }
        readings.dedup();
        readings
    }

    /// The name by which a checkpoint of `store` is found from here.
    pub fn name_of(&self, store: &Store<'_>, name: &str) -> String {
        if store.root == self.store.root { name.to_owned() } else { store.full_name(name) }
    }
}
