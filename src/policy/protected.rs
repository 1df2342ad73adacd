//! Files whose change would run code later, or switch the guard off.

use self::Protection::{Configured, Git, Host, Own, Privilege, Ssh, StartUp};
use super::{Policy, Ruling, rules};
use crate::effect::{Action, Presence, Resolved};
use crate::hosts;
use crate::policy::place::Place;
use crate::system::case;
use crate::system::{AbsPath, View};

/// Why a path is protected.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protection {
    StartUp,
    Host,
    Git,
    Ssh,
    Privilege,
    Own,
    Configured,
}

impl Protection {
    fn phrase(self) -> &'static str {
        match self {
            StartUp => "a file that every new shell runs",
            Host => "which configures a coding agent and its hooks",
            Git => "through which git runs programs",
            Ssh => "which controls SSH access",
            Privilege => "which says who may act as root",
            Own => "one of rootfence's own files",
            Configured => "which the config protects",
        }
    }
}

/// Below home.
#[rustfmt::skip]
const IN_HOME: [(&str, Protection); 19] = [
    (".bashrc", StartUp), (".bash_profile", StartUp), (".bash_login", StartUp), (".bash_logout", StartUp),
    (".bash_aliases", StartUp), (".profile", StartUp), (".zshrc", StartUp), (".zshenv", StartUp),
    (".zprofile", StartUp), (".zlogin", StartUp), (".zlogout", StartUp), (".config/fish/config.fish", StartUp),
    (".config/fish/conf.d", StartUp), (".gitconfig", Git), (".config/git/config", Git), (".ssh/authorized_keys", Ssh),
    (".ssh/config", Ssh), (".ssh/rc", Ssh), ("AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup", StartUp),
];
const IN_ANY: [(&str, Protection); 3] = [(".git/hooks", Git), (".git/config", Git), (".rootfence.toml", Own)];
#[rustfmt::skip]
const SYSTEM: [(&str, Protection); 8] = [
    ("/etc/profile", StartUp), ("/etc/profile.d", StartUp), ("/etc/bash.bashrc", StartUp), ("/etc/zshrc", StartUp),
    ("/etc/sudoers", Privilege), ("/etc/sudoers.d", Privilege), ("/etc/doas.conf", Privilege), ("/etc/passwd", Privilege),
];

type Listed = (&'static str, Protection);

fn of_host(name: &'static str) -> Listed {
    (name, Host)
}

fn in_home() -> impl Iterator<Item = Listed> {
    IN_HOME.into_iter().chain(hosts::ALL.into_iter().flat_map(|host| host.files.in_home).copied().map(of_host))
}

/// Below home, and below any directory of the project, since a host can be started in each.
fn in_any() -> impl Iterator<Item = Listed> {
    IN_ANY.into_iter().chain(hosts::ALL.into_iter().flat_map(|host| host.files.in_project()).map(of_host))
}

fn in_system() -> impl Iterator<Item = Listed> {
    SYSTEM.into_iter().chain(hosts::ALL.into_iter().flat_map(|host| host.files.managed).copied().map(of_host))
}

/// Why `path` is protected, if it is or lies below one of `table`.
fn listed(table: impl IntoIterator<Item = Listed>, path: &str) -> Option<Protection> {
    table.into_iter().find(|(name, _)| case::is_guarded_by(path, name)).map(|(_, why)| why)
}

/// They lie in `Documents`, wherever that has been moved, in `~/.config` and beside PowerShell itself.
fn is_powershell_profile(path: &AbsPath) -> bool {
    let is_in_its_folder =
        || path.ancestors().skip(1).take(2).any(|above| case::ends_with(above.name().as_bytes(), "PowerShell"));
    case::ends_with(path.name().as_bytes(), "profile.ps1") && is_in_its_folder()
}

impl Policy<'_> {
    pub(super) fn judge_protected(&self, action: &Action, target: &Resolved) -> Ruling {
        let is_there = matches!(target.presence, Presence::There(_));
        if (!is_there && !action.writes()) || *action == Action::RemoveEmptyDirectory {
            return Ruling::default();
        }
        let names = [&target.path, &target.spelled];
        let found =
            names.into_iter().find_map(|path| self.protection(path)).or_else(|| self.linked_protection(&target.path));
        let found = found.or_else(|| action.descends().then(|| self.protection_below(&target.path)).flatten());
        found.map_or_else(Ruling::default, |(path, why)| {
            self.by(&rules::PROTECTED_PATH, format!("would {} {path}, {}", action.verb(), why.phrase())).about(&path)
        })
    }

    /// The directories that [`in_any`] applies to, at or above `path`.
    fn bases(&self, path: &AbsPath) -> impl Iterator<Item = AbsPath> {
        let root = self.places.root_of(path);
        let in_project =
            path.ancestors().take_while(move |above| root.as_ref().is_some_and(|root| above.is_within(root)));
        in_project.chain([self.places.home.clone()])
    }

    pub(super) fn protection(&self, path: &AbsPath) -> Option<(AbsPath, Protection)> {
        let is_own_repository =
            |base: &AbsPath, why| why != Git || self.places.disk.metadata(&base.join(".git")).is_some();
        let why = (self
            .bases(path)
            .find_map(|base| listed(in_any(), path.relative_to(&base)?).filter(|why| is_own_repository(&base, *why))))
        .or_else(|| listed(in_home(), self.places.in_home(path)?))
        .or_else(|| is_powershell_profile(path).then_some(StartUp))
        .or_else(|| {
            self.places.in_host_folder(path).and_then(|(files, rest)| listed(files.in_folder().map(of_host), rest))
        })
        .or_else(|| listed(in_system(), self.places.disk.platform().as_written(path.as_str())))
        .or_else(|| listed([("hooks", Git), ("config", Git)], self.places.git_relative(path)?))
        .or_else(|| self.own_paths.iter().any(|own| path.is_within(own)).then_some(Own))
        .or_else(|| self.settings.protect.iter().any(|glob| glob.covers(path)).then_some(Configured));
        why.map(|why| (path.clone(), why))
    }

    /// Start-up files and settings are often links into a repository of dotfiles, where they keep much of their name.
    fn linked_protection(&self, path: &AbsPath) -> Option<(AbsPath, Protection)> {
        let name = path.name().trim_start_matches('.');
        let mut alike = self.users_own(|listed| listed.ends_with(name));
        alike.find(|(link, _)| View::real_path(self.places.disk, link) == *path).map(|(_, why)| (path.clone(), why))
    }

    /// The protected paths in home and in the hosts' folders, of those whose listed name `is_wanted`.
    fn users_own(&self, is_wanted: impl Fn(&str) -> bool + Copy) -> impl Iterator<Item = (AbsPath, Protection)> {
        let below_home = in_home().chain(in_any()).filter(move |(name, _)| is_wanted(name));
        let in_folders = self.places.host_folders().flat_map(move |(files, folder)| {
            files.in_folder().filter(move |name| is_wanted(name)).map(move |name| (folder.join(name), Host))
        });
        below_home.map(|(name, why)| (self.places.home.join(name), why)).chain(in_folders)
    }

    /// A protected path that exists below `directory`.
    fn protection_below(&self, directory: &AbsPath) -> Option<(AbsPath, Protection)> {
        if self.places.of(directory) == Place::Temp {
            return None;
        }
        let in_folder = in_any().filter(|(name, why)| *why != Git && name.split('/').next() == Some(directory.name()));
        let in_folder = in_folder.filter_map(|(name, why)| Some((directory.parent()?.join(name), why)));
        let own = self.own_paths.iter().map(|own| (own.clone(), Own));
        let configured = self.settings.protect.iter().map(|glob| (glob.base().clone(), Configured));
        let mut candidates = in_folder.chain(self.users_own(|_| true)).chain(own).chain(configured);
        candidates.find(|(path, _)| path.is_below(directory) && self.places.disk.metadata(path).is_some())
    }
}
