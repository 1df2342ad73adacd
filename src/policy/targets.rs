//! Changes to a resolved path, judged by its place.

use super::build_output::Glance;
use super::{Exposure, Policy, Ruling, Verdict, rules};
use crate::effect::{Action, Presence, Resolved};
use crate::policy::place::Place;
use crate::system::{self, AbsPath, Kind, View, Visit};

/// The entries of a git directory that hold history.
const HISTORY: [&str; 10] =
    ["", "objects", "refs", "HEAD", "packed-refs", "reftable", "logs", "shallow", "modules", "worktrees"];

impl Policy<'_> {
    pub(super) fn judge_change(&self, action: &Action, target: &Resolved) -> Ruling {
        let path = &target.path;
        if let Some(device) =
            path.as_str().strip_prefix("/dev/").filter(|name| !action.takes_away() && !name.starts_with("shm/"))
        {
            let is_written = *action != Action::ChangeAccess
                && self.places.disk.platform().disks.iter().any(|name| device.starts_with(name));
            return if is_written {
                self.by(&rules::WRITE_DEVICE, format!("would write to the disk {path}"))
            } else {
                Ruling::default()
            };
        }
        let place = self.place_to_judge(path);
        let by_place = match action {
            _ if target.presence == Presence::MadeByLine && action.takes_away() => return Ruling::default(),
            _ if action.takes_away() => self.removal(action, target, place),
            _ if action.writes() => self.write(action, target, place),
            Action::Wipe(what) if place != Place::Temp && target.presence != Presence::MadeByLine => {
                let in_project = (place == Place::Project).then(|| path.clone());
                self.by(&rules::WIPE_DATABASE, format!("would {what} in {path}")).risking(in_project, Exposure::Lost)
            }
            Action::ChangeAccessBelow if matches!(target.presence, Presence::There(_)) => self.access(path, place),
            _ => Ruling::default(),
        };
        let spared = by_place.verdict().stops().then(|| self.spared(action, target, place)).flatten();
        let special = self.judge_protected(action, target).or(self.judge_secret_change(action, target, place));
        let is_objected_to = (by_place.matched.is_some() && spared.is_none()) || special.matched.is_some();
        let by_place = spared.unwrap_or(by_place);
        let is_changed = matches!(target.presence, Presence::There(_)) && (action.destroys() || action.writes());
        let has_own_risks = matches!(place, Place::Project | Place::Temp);
        let exposure = if *action == Action::Append { Exposure::Edited } else { Exposure::Lost };
        let by_place =
            by_place.risking((is_objected_to && is_changed && !has_own_risks).then(|| path.clone()), exposure);
        let subject = special.matched.as_ref().and_then(|matched| matched.subject.as_ref());
        if subject.is_some_and(|subject| subject.is_below(path)) && by_place.verdict() == Verdict::Ask {
            return special.and(by_place);
        }
        // If both ask, the rule for a protected path or a secret tells the user more. If both deny, the place's does.
        if by_place.verdict() > special.verdict().min(Verdict::Ask) {
            by_place.or(special)
        } else {
            special.or(by_place)
        }
    }

    /// A path outside that the config calls disposable is as good as a temporary one.
    pub(super) fn place_to_judge(&self, path: &AbsPath) -> Place {
        match self.places.of(path) {
            Place::Outside | Place::HomeChild if self.settings.disposable.iter().any(|glob| glob.covers(path)) => {
                Place::Temp
            }
            place => place,
        }
    }

    fn removal(&self, action: &Action, target: &Resolved, place: Place) -> Ruling {
        let path = &target.path;
        let by = |rule, what: &str| self.by(rule, format!("would {} {path}, {what}", action.verb()));
        // Under a recursive removal, a missing entry counts as the directory that was meant.
        let is_directory = match target.presence {
            Presence::There(kind) => kind == Kind::Directory && !self.is_empty_directory(action, path),
            _ => matches!(action, Action::RemoveTree | Action::Empty | Action::Sweep),
        };
        let is_there = matches!(target.presence, Presence::There(_));
        match place {
            Place::Root if path.is_root() => by(&rules::REMOVE_ROOT, "the whole file system"),
            Place::Root => by(&rules::REMOVE_ROOT, "a whole drive"),
            Place::TopLevel if is_directory || is_there => {
                by(&rules::REMOVE_TOP_LEVEL, "a top-level directory of this machine")
            }
            Place::Home => by(&rules::REMOVE_HOME, "with all of the user's files"),
            Place::HomeChild if self.places.holds_project(path) => {
                by(&rules::REMOVE_PROJECT_PARENT, "with the project and all beside it")
            }
            Place::HomeChild if is_directory && self.places.is_home_of_caches(path) => match is_there {
                true => by(&rules::REMOVE_OUTSIDE, "a whole folder of caches in the user's home"),
                false => Ruling::default(),
            },
            Place::HomeChild if is_directory => by(&rules::REMOVE_HOME_DIRECTORY, "a whole folder of the user's home"),
            Place::HomeChild if is_there => by(&rules::REMOVE_HOME_FILE, "which is in the user's home"),
            Place::ProjectParent => by(&rules::REMOVE_PROJECT_PARENT, "with the project and all beside it"),
            Place::ProjectRoot
                if *action == Action::RemoveTree
                    && self.places.project.as_ref().is_some_and(|project| !project.root.is_within(path))
                    && let Some(ruling) = self.spent_worktree(path) =>
            {
                ruling
            }
            Place::ProjectRoot
                if *action == Action::RemoveTree && self.places.disk.kind(&path.join(".git")) == Some(Kind::File) =>
            {
                by(&rules::REMOVE_PROJECT_ROOT, "a whole worktree that is in use or has work of its own")
                    .advising("`git worktree remove --force` says what would be lost, and asks.")
            }
            Place::ProjectRoot => by(&rules::REMOVE_PROJECT_ROOT, "the whole project"),
            Place::Git if self.holds_nothing(action, path) => Ruling::default(),
            Place::Git if self.is_history(path) => {
                by(&rules::REMOVE_GIT, "this repository's history and its checkpoints")
            }
            Place::Git if is_there => by(&rules::CHANGE_GIT, "one of git's own files"),
            Place::Project => self.project_removal(action, target),
            Place::Temp => self.links_inside(action, target).or(by(&rules::REMOVE_TEMP, "which is temporary")),
            Place::Outside if is_there => by(&rules::REMOVE_OUTSIDE, "which is outside the project"),
            _ => Ruling::default(),
        }
    }

    fn is_empty_directory(&self, action: &Action, path: &AbsPath) -> bool {
        *action == Action::RemoveEmptyDirectory && self.places.disk.list(path, 0).is_ok()
    }

    /// A lock file, an empty file, or a directory that only goes if it is empty.
    fn holds_nothing(&self, action: &Action, path: &AbsPath) -> bool {
        let is_empty_file =
            self.places.disk.metadata(path).is_some_and(|file| file.kind == Kind::File && file.size == 0);
        path.name().ends_with(".lock") || is_empty_file || self.is_empty_directory(action, path)
    }

    fn is_history(&self, path: &AbsPath) -> bool {
        self.places
            .git_relative(path)
            .and_then(|rest| rest.split('/').next())
            .is_some_and(|entry| HISTORY.contains(&entry))
    }

    fn project_removal(&self, action: &Action, target: &Resolved) -> Ruling {
        let path = &target.path;
        let what = |what: &str| format!("would {} {path}, {what}", action.verb());
        let ordinary = self.by(&rules::REMOVE_PROJECT, what("which is in the project"));
        if let Action::Move(Some(destination)) = action
            && self.places.of(destination) == Place::Project
        {
            // The next clean removes build output without a word.
            let is_thrown_away = destination.parent().is_some_and(|folder| self.build_output.holds(&folder))
                || (target.presence == Presence::There(Kind::Directory) && self.build_output.holds(destination));
            let exposure = if is_thrown_away { Exposure::Lost } else { Exposure::Moved };
            return ordinary.risking((!self.build_output.holds(path)).then(|| path.clone()), exposure);
        }
        let root = self.places.root_of(path).unwrap_or_else(AbsPath::root);
        if let Some(nested) =
            path.ancestors().take_while(|above| above.is_below(&root)).find(|above| above.name() == ".git")
        {
            let is_lost = matches!(target.presence, Presence::There(_)) && !self.holds_nothing(action, path);
            return if is_lost { self.nested_repository(&nested) } else { ordinary };
        }
        let descends = action.descends() && target.presence == Presence::There(Kind::Directory);
        if self.build_output.holds(path) && !super::build_output::is_database(path) {
            return match descends.then(|| self.glance(action, path)).flatten() {
                Some(precious) => ordinary.or(precious),
                None if matches!(action, Action::Move(_)) || !self.build_output.is_ignored(path) => ordinary,
                None => self.by(&rules::REMOVE_BUILD_OUTPUT, what("ignored build output")),
            };
        }
        let is_lost = descends || matches!(target.presence, Presence::There(kind) if kind != Kind::Directory);
        let inside = if descends { self.look_inside(action, path) } else { Ruling::default() };
        ordinary.or(inside).risking(is_lost.then(|| path.clone()), Exposure::Lost)
    }

    /// What stands in the way of treating a build directory as nothing but build output.
    pub(super) fn glance(&self, action: &Action, directory: &AbsPath) -> Option<Ruling> {
        let is_history = |git: &AbsPath| self.nested_repository(git).verdict().stops();
        let leads_away = |link: &AbsPath| self.through_link(action, link).matched.is_some();
        Some(match self.build_output.glance(directory, |entry| self.is_secret(entry), is_history, leads_away)? {
            Glance::Repository(git) => self.nested_repository(&git),
            Glance::Secret(secret) => self.lost_secret(action, &secret),
            Glance::Link(link) => self.through_link(action, &link),
            Glance::Cut(cut) => self.judge_cut(cut),
            Glance::Databases(files) => Ruling::default().risking(files, Exposure::Lost),
        })
    }

    /// The first link near the top of a temporary folder through which its removal may go.
    fn links_inside(&self, action: &Action, target: &Resolved) -> Ruling {
        const NEAR_TOP: usize = 2_000;
        let mut found = Ruling::default();
        if self.places.disk.platform().is_windows() && target.presence == Presence::There(Kind::Directory) {
            let _ = system::walk(self.places.disk, &target.path, &mut { NEAR_TOP }, |path, kind| {
                found = if kind == Kind::Symlink { self.through_link(action, path) } else { Ruling::default() };
                if found.matched.is_some() { Visit::Stop } else { Visit::Enter }
            });
        }
        found
    }

    /// Reports disagree on whether a recursive removal on Windows enters a junction that it meets, so it is taken to.
    fn through_link(&self, action: &Action, link: &AbsPath) -> Ruling {
        let disk = self.places.disk;
        if !disk.platform().is_windows() || !matches!(action, Action::RemoveTree | Action::Empty) {
            return Ruling::default();
        }
        let target = View::real_path(disk, link);
        let is_spared =
            matches!(self.place_to_judge(&target), Place::Project | Place::Temp) || self.places.is_cache(&target);
        if is_spared || disk.kind(&target) != Some(Kind::Directory) {
            return Ruling::default();
        }
        self.by(&rules::REMOVE_OUTSIDE, format!("may go through the link {link} and empty {target}"))
            .about(&target)
            .advising("Remove the link by itself first.")
    }

    fn nested_repository(&self, git: &AbsPath) -> Ruling {
        let top = git.parent().unwrap_or_else(AbsPath::root);
        if self.is_own(git) || self.is_clean_clone(&top) {
            return Ruling::default();
        }
        let consequence = format!("would remove the history of {top}, a repository inside the project");
        let lost = || self.by(&rules::REMOVE_NESTED_REPOSITORY, consequence).about(&top);
        self.spent_worktree(&top).unwrap_or_else(lost)
    }

    /// Looks below a directory of the project for what no checkpoint can bring back.
    pub(super) fn look_inside(&self, action: &Action, top: &AbsPath) -> Ruling {
        let mut found = Ruling::default();
        let visit = |path: &AbsPath, kind| {
            let is_built = kind == Kind::Directory && self.build_output.holds(path);
            let mut here = if path.name() == ".git" {
                self.nested_repository(path)
            } else if kind == Kind::File && self.is_secret(path) {
                self.lost_secret(action, path)
            } else if self.settings.protect.iter().any(|glob| glob.covers(path)) {
                self.by(&rules::PROTECTED_PATH, format!("would {} {path}, which the config protects", action.verb()))
                    .about(path)
            } else if kind == Kind::Symlink {
                self.through_link(action, path)
            } else if is_built {
                self.glance(action, path).unwrap_or_default()
            } else {
                Ruling::default()
            };
            // One of each kind is enough to tell.
            here.matched.take_if(|new| found.matches().any(|old| old.rule == new.rule));
            found = std::mem::take(&mut found).and(here);
            if is_built || path.name() == ".git" { Visit::Skip } else { Visit::Enter }
        };
        let unseen = self.looking(|entries| system::walk(self.places.disk, top, entries, visit));
        found.and(unseen)
    }

    fn write(&self, action: &Action, target: &Resolved, place: Place) -> Ruling {
        let path = &target.path;
        let by = |rule, what: &str| self.by(rule, format!("would {} {path}, {what}", action.verb()));
        let is_lost = action.destroys() && matches!(target.presence, Presence::There(Kind::File | Kind::Symlink));
        match place {
            Place::Git if self.is_history(path) && !path.name().ends_with(".lock") => {
                by(&rules::OVERWRITE_GIT, "part of this repository's history")
            }
            _ if !is_lost => Ruling::default(),
            Place::Git => by(&rules::CHANGE_GIT, "one of git's own files"),
            Place::Project => {
                let is_kept = !self.build_output.holds(path) || super::build_output::is_database(path);
                let exposure = if *action == Action::Edit { Exposure::Edited } else { Exposure::Replaced };
                by(&rules::OVERWRITE_PROJECT, "which is in the project")
                    .risking(is_kept.then(|| path.clone()), exposure)
            }
            Place::Temp => Ruling::default(),
            _ => by(&rules::OVERWRITE_OUTSIDE, "which is outside the project"),
        }
    }

    fn access(&self, path: &AbsPath, place: Place) -> Ruling {
        let consequence = format!("would change the mode or owner of everything in {path}");
        match place {
            Place::Root | Place::TopLevel | Place::Home => self.by(&rules::CHANGE_ACCESS_SYSTEM, consequence),
            Place::HomeChild | Place::ProjectParent | Place::Outside => {
                self.by(&rules::CHANGE_ACCESS_OUTSIDE, consequence)
            }
            _ => Ruling::default(),
        }
    }
}
