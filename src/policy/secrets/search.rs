//! Whether a search through a directory would print a secret.

use std::cell::LazyCell;

use super::names::ANYWHERE;
use crate::effect::{Order, Search};
use crate::policy::{Policy, Ruling};
use crate::system::git::Repo;
use crate::system::{self, AbsPath, Kind, Visit};
use crate::value::credential::Contents;

/// Whether one of the search's globs asks for the name of a secret.
fn is_asked_for(search: &Search) -> bool {
    ANYWHERE.iter().chain(&[".env", ".env.local", "a.pem", "a.key"]).any(|name| search.names(name))
        || search.include.iter().any(|glob| glob.starts_with(".env."))
}

impl Policy<'_> {
    /// The first such secret, and the ruling on what couldn't be looked at. Secrets are looked for at the top of
    /// `directory`, and at any depth where one of the search's globs asks for the name of one.
    pub(super) fn secret_found_by(&self, search: &Search, directory: &AbsPath) -> (Option<AbsPath>, Ruling) {
        if !search.reach.hidden && search.include.is_empty() && self.settings.secrets.is_empty() {
            return (None, Ruling::default());
        }
        let (disk, mut found) = (self.places.disk, None);
        let goes_deep = is_asked_for(search);
        let repo = LazyCell::new(|| Repo::around(disk, directory));
        let is_ignored = |path: &AbsPath| repo.as_ref().is_some_and(|repo| repo.ignores(path, &self.places.home));
        let is_reached = |path: &AbsPath| search.reach.ignored || search.names(path.name()) || !is_ignored(path);
        let visit = |path: &AbsPath, kind| {
            let name = path.name();
            if kind == Kind::Directory {
                let may_hold = self.is_secret(path) || (goes_deep && name != ".git" && !self.build_output.holds(path));
                return if may_hold && !search.skips(name) && is_reached(path) { Visit::Enter } else { Visit::Skip };
            }
            if search.opens(name) && self.is_secret(path) && is_reached(path) && self.would_print(search, path) {
                found = Some(path.clone());
                return Visit::Stop;
            }
            Visit::Skip
        };
        let unseen = self.looking(|entries| system::walk(disk, directory, entries, visit));
        (found, unseen)
    }

    /// A secret that is too large or can't be read may hold any line.
    pub(super) fn would_print(&self, search: &Search, file: &AbsPath) -> bool {
        let contents = self.secret_contents(file).filter(|_| self.places.disk.kind(file) == Some(Kind::File));
        let prints = |contents: &Contents| search.output("", &contents.marked()?.lines(), Order::Known);
        contents.is_some_and(|contents| search.may_match() && prints(&contents).is_none_or(|output| output.is_marked()))
    }
}
