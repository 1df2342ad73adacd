//! Secrets that would be shown, sent, copied or committed.

use std::fmt::Display;

use super::names::{self, Named};
use crate::effect::{Action, Author, Outlet, Presence, Reach, Resolved, Unresolved};
use crate::policy::{Policy, Ruling, rules};
use crate::system::git::Repo;
use crate::system::{self, AbsPath, Cut, Kind, Visit};
use crate::value::secret::{Origin, Source};
use crate::value::{pattern, text};

impl Policy<'_> {
    fn names_hidden(&self, target: &Resolved) -> bool {
        target.presence != Presence::MadeByLine
            && (self.is_hidden(&target.path) || (target.spelled != target.path && self.is_hidden(&target.spelled)))
    }

    pub(in crate::policy) fn judge_read(&self, action: &Action, target: &Resolved) -> Ruling {
        let path = &target.path;
        let is_directory = target.presence == Presence::There(Kind::Directory);
        match action {
            Action::Stage(reach) => self.judge_staging(target, *reach),
            Action::Search(search) if is_directory && !self.names_hidden(target) => {
                let (found, unseen) = self.secret_found_by(search, path);
                found.map_or(unseen, |secret| self.exposure_of(&secret, action))
            }
            Action::SendAll(spared) if is_directory && !self.names_hidden(target) => {
                self.judge_sent_folder(path, spared)
            }
            _ if !self.names_hidden(target) => Ruling::default(),
            Action::Search(search) if !is_directory && !self.would_print(search, path) => Ruling::default(),
            Action::Copy(Some(copy)) if self.is_guarded_copy(path, copy) || target.presence == Presence::Missing => {
                Ruling::default()
            }
            Action::Load if self.is_committed(path) => Ruling::default(),
            _ => self.exposure_of(path, action),
        }
    }

    fn is_guarded_copy(&self, original: &AbsPath, copy: &AbsPath) -> bool {
        let is_ordinary_file = self.named(original) == Some(Named::Settings) && self.is_committed(original);
        self.is_place_for_secrets(copy) || is_ordinary_file
    }

    /// A read in a directory that isn't known, by the names that are.
    pub(in crate::policy) fn judge_unresolved_read(
        &self,
        action: &Action,
        target: &Unresolved,
        author: Author,
    ) -> Ruling {
        if let Some(directory) = target.directory.as_ref().filter(|_| target.may_be_any()) {
            let judge = |file: &AbsPath| {
                let (path, spelled) = (file.clone(), file.clone());
                self.judge_read(
                    action,
                    &Resolved { path, spelled, presence: Presence::There(Kind::File), because: Vec::new() },
                )
            };
            return self.first_ruling_below(directory, |_| true, judge);
        }
        // Of a path such as `.aws/credentials`, the unknown start may be home.
        let base = if target.end.contains('/') { &self.places.home } else { &self.places.home.join("…") };
        match action {
            Action::Copy(_) | Action::Stage(_) => Ruling::default(),
            Action::Load if author == Author::Script => Ruling::default(),
            _ if names::of(&base.join(&target.end), self.places) == Some(Named::Secret) => {
                self.exposure_of(&text::printable(&target.described), action)
            }
            _ => Ruling::default(),
        }
    }

    /// The first match that `judge` gives for a secret below `directory`, among the paths that `is_reached`.
    fn first_ruling_below(
        &self,
        directory: &AbsPath,
        is_reached: impl Fn(&AbsPath) -> bool,
        judge: impl Fn(&AbsPath) -> Ruling,
    ) -> Ruling {
        let mut found = Ruling::default();
        let visit = |path: &AbsPath, kind| {
            if kind == Kind::File && self.is_secret(path) && is_reached(path) {
                found = judge(path);
            }
            match kind {
                _ if found.matched.is_some() => Visit::Stop,
                Kind::Directory if path.name() != ".git" && is_reached(path) && !self.build_output.holds(path) => {
                    Visit::Enter
                }
                _ => Visit::Skip,
            }
        };
        // What the user can't list, the program can't either.
        let unseen = self.looking(|entries| match system::walk(self.places.disk, directory, entries, visit) {
            Err(Cut::Unreadable(_)) => Ok(()),
            walked => walked,
        });
        found.or(unseen)
    }

    fn judge_sent_folder(&self, folder: &AbsPath, spared: &[String]) -> Ruling {
        let is_reached = |path: &AbsPath| {
            let is_matched = |glob: &String| {
                let glob = glob.trim_start_matches("./").trim_start_matches("**/").trim_matches('/');
                let mut ends = path.as_str().match_indices('/').map(|(at, _)| &path.as_str()[at + 1..]);
                ends.any(|end| pattern::matches(glob, end))
            };
            !spared.iter().any(is_matched)
        };
        self.first_ruling_below(folder, is_reached, |secret| {
            if self.is_committed(secret) {
                return Ruling::default();
            }
            let consequence = format!("would send {folder} to the network, with the credentials in {secret}");
            self.by(&rules::SEND_SECRET_FOLDER, consequence).about(secret)
        })
    }

    /// `git add`. Without `--force` only the top of a folder is looked at, since that is said many times a day.
    fn judge_staging(&self, target: &Resolved, reach: Reach) -> Ruling {
        let judge = |file: &AbsPath| {
            let has_credential = || self.secret_contents(file).is_some_and(|held| self.holds_credential(file, &held));
            let is_new = match Repo::around(self.places.disk, file) {
                Some(repo) if repo.ignores(file, &self.places.home) => reach.ignored && repo.tracks(file) != Some(true),
                repo => has_credential() && repo.is_none_or(|repo| repo.tracks(file) != Some(true)),
            };
            if !is_new {
                return Ruling::default();
            }
            self.by(&rules::COMMIT_SECRET, format!("would put the credentials in {file} into git")).about(file)
        };
        match target.presence {
            Presence::There(Kind::Directory) => {
                let is_reached = |path: &AbsPath| reach.ignored || self.places.disk.kind(path) == Some(Kind::File);
                self.first_ruling_below(&target.path, is_reached, judge)
            }
            Presence::There(Kind::File) if self.is_secret(&target.path) => judge(&target.path),
            _ => Ruling::default(),
        }
    }

    fn exposure_of(&self, secret: &dyn Display, action: &Action) -> Ruling {
        match action {
            _ if action.sends() => {
                self.by(&rules::SEND_SECRET, format!("would send the credentials in {secret} to the network"))
            }
            Action::Load => {
                self.by(&rules::LOAD_SECRET, format!("would load the credentials in {secret} into the shell"))
            }
            Action::Copy(copy) if copy.as_ref().is_none_or(|copy| !copy.as_str().starts_with("/dev/")) => self.by(
                &rules::COPY_SECRET,
                format!("would copy the credentials in {secret} to where nothing guards them"),
            ),
            _ => {
                let ruling =
                    self.by(&rules::READ_SECRET, format!("would show the credentials in {secret} to the agent"));
                match secret.to_string().rsplit('.').next() {
                    Some("json") => {
                        ruling.advising("To use it without showing a value: `jq '.NAME | keys' FILE` lists the names.")
                    }
                    Some("yml" | "yaml" | "kube/config") => {
                        ruling.advising("To use it without showing a value: `cut -d: -f1 FILE` lists the names.")
                    }
                    _ => ruling,
                }
            }
        }
    }

    pub(in crate::policy) fn judge_leak(&self, source: &Source, outlet: &Outlet, author: Author) -> Ruling {
        let name = source.name.as_ref().map(|_| source.label());
        let (rule, what) = match (&source.origin, name) {
            // Everybody who has the script has those values too.
            (Origin::File(path), _) if author == Author::Script && self.is_committed(&AbsPath::root().join(path)) => {
                return Ruling::default();
            }
            (Origin::File(path), Some(name)) => (&rules::READ_SECRET, format!("the value of {name} in {path}")),
            (Origin::File(path) | Origin::Folder(path, _), _) => {
                (&rules::READ_SECRET, format!("the credentials in {path}"))
            }
            (Origin::Environment, name) => (&rules::PRINT_SECRET, format!("the value of {}", name.unwrap_or_default())),
            (Origin::Unseen(what), _) => (&rules::PRINT_CREDENTIALS, what.to_string()),
        };
        match outlet {
            Outlet::File(file) if !file.as_str().starts_with("/dev/") => {
                if !self.would_be_committed(file) {
                    return Ruling::default();
                }
                self.by(&rules::WRITE_SECRET, format!("would write {what} into {file}, which git doesn't ignore"))
            }
            Outlet::File(file) if file.as_str() == "/dev/null" => Ruling::default(),
            Outlet::Network => self.by(&rules::SEND_SECRET, format!("would send {what} to the network")),
            _ => self.by(rule, format!("would show {what} to the agent")),
        }
    }

    /// Whether git has `file`, or would take it with no further question.
    fn would_be_committed(&self, file: &AbsPath) -> bool {
        let repo = Repo::around(self.places.disk, file).filter(|_| self.places.git_relative(file).is_none());
        repo.is_some_and(|repo| {
            repo.tracks(file) == Some(true)
                || !(self.is_place_for_secrets(file) || repo.ignores(file, &self.places.home))
        })
    }
}
