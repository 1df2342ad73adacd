//! Files whose change would run code later, or switch the guard off.

use self::Protection::{Configured, Git, Host, Own, Ssh, StartUp};
use super::{Policy, Ruling, rules};
use crate::effect::{Action, Presence, Resolved};
use crate::fs::{AbsPath, View};
use crate::place::Place;

/// Why a path is protected.
#[derive(Clone, Copy, PartialEq)]
enum Protection {
    StartUp,
    Host,
    Git,
    Ssh,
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
            Own => "one of rootfence's own files",
            Configured => "which the config protects",
        }
    }
}

/// Below home.
#[rustfmt::skip]
const IN_HOME: [(&str, Protection); 21] = [
    (".bashrc", StartUp), (".bash_profile", StartUp), (".bash_login", StartUp), (".bash_logout", StartUp),
    (".bash_aliases", StartUp), (".profile", StartUp), (".zshrc", StartUp), (".zshenv", StartUp),
    (".zprofile", StartUp), (".zlogin", StartUp), (".zlogout", StartUp), (".config/fish/config.fish", StartUp),
    (".config/fish/conf.d", StartUp), (".gitconfig", Git), (".config/git/config", Git), (".claude.json", Host),
    (".copilot/config.json", Host), (".copilot/hooks", Host), (".ssh/authorized_keys", Ssh), (".ssh/config", Ssh),
    (".ssh/rc", Ssh),
];
/// Below home, and below any directory of the project, since a host can be started in each.
#[rustfmt::skip]
const IN_ANY: [(&str, Protection); 13] = [
    (".claude/settings.json", Host), (".claude/settings.local.json", Host), (".claude/hooks", Host), (".mcp.json", Host),
    (".codex/hooks.json", Host), (".codex/config.toml", Host), (".gemini/settings.json", Host), (".cursor/hooks.json", Host),
    (".cursor/mcp.json", Host), (".github/hooks", Host), (".git/hooks", Git), (".git/config", Git), (".rootfence.toml", Own),
];
#[rustfmt::skip]
const SYSTEM: [(&str, Protection); 6] = [
    ("/etc/claude-code", Host), ("/Library/Application Support/ClaudeCode", Host), ("/etc/profile", StartUp),
    ("/etc/profile.d", StartUp), ("/etc/bash.bashrc", StartUp), ("/etc/zshrc", StartUp),
];

impl Policy<'_> {
    pub(super) fn judge_protected(&self, action: &Action, target: &Resolved) -> Ruling {
        let is_there = matches!(target.presence, Presence::There(_));
        if (!is_there && !matches!(action, Action::Overwrite | Action::Append))
            || *action == Action::RemoveEmptyDirectory
        {
            return Ruling::default();
        }
        let names = [&target.path, &target.spelled];
        let found =
            names.into_iter().find_map(|path| self.protection(path)).or_else(|| self.linked_protection(&target.path));
        let found = found.or_else(|| action.descends().then(|| self.protection_below(&target.path)).flatten());
        found.map_or_else(Ruling::default, |(path, why)| {
            self.by(&rules::PROTECTED_PATH, format!("would {} {path}, {}", action.verb(), why.phrase()))
        })
    }

    /// The directories that `IN_ANY` applies to, at or above `path`.
    fn bases(&self, path: &AbsPath) -> impl Iterator<Item = AbsPath> {
        let root = self.places.root_of(path);
        let in_project =
            path.ancestors().take_while(move |above| root.as_ref().is_some_and(|root| above.is_within(root)));
        in_project.chain([self.places.home.clone()])
    }

    fn protection(&self, path: &AbsPath) -> Option<(AbsPath, Protection)> {
        // A Mac's disk ignores case, and a file that doesn't exist yet has no stored spelling to go by.
        let listed = |table: &[(&str, Protection)], rest: &str| {
            let covers = |name: &str| {
                rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                    && matches!(rest.as_bytes().get(name.len()), None | Some(b'/'))
            };
            table.iter().find(|(name, _)| covers(name)).map(|(_, why)| *why)
        };
        let is_own_repository =
            |base: &AbsPath, why| why != Git || self.places.disk.metadata(&base.join(".git")).is_some();
        let why = (self
            .bases(path)
            .find_map(|base| listed(&IN_ANY, path.relative_to(&base)?).filter(|why| is_own_repository(&base, *why))))
        .or_else(|| listed(&IN_HOME, path.relative_to(&self.places.home)?))
        .or_else(|| listed(&SYSTEM, path.as_str().trim_start_matches("/private")))
        .or_else(|| listed(&[("hooks", Git), ("config", Git)], self.places.git_relative(path)?))
        .or_else(|| self.own_paths.iter().any(|own| path.is_within(own)).then_some(Own))
        .or_else(|| self.settings.protect.iter().any(|glob| glob.covers(path)).then_some(Configured));
        why.map(|why| (path.clone(), why))
    }

    /// Start-up files and settings are often links into a repository of dotfiles, where they keep much of their name.
    fn linked_protection(&self, path: &AbsPath) -> Option<(AbsPath, Protection)> {
        let name = path.name().trim_start_matches('.');
        let alike = IN_HOME.iter().chain(&IN_ANY).filter(|(listed, _)| listed.ends_with(name));
        let mut links =
            alike.filter(|(listed, _)| View::real_path(self.places.disk, &self.places.home.join(listed)) == *path);
        links.next().map(|(_, why)| (path.clone(), *why))
    }

    /// A protected path that exists below `directory`.
    fn protection_below(&self, directory: &AbsPath) -> Option<(AbsPath, Protection)> {
        if self.places.of(directory) == Place::Temp {
            return None;
        }
        let home = &self.places.home;
        let in_folder =
            IN_ANY.iter().filter(|(name, why)| *why != Git && name.split('/').next() == Some(directory.name()));
        let in_folder = in_folder.filter_map(|(name, why)| Some((directory.parent()?.join(name), *why)));
        let in_home =
            IN_HOME.iter().filter(|(name, _)| directory.relative_to(home).is_some_and(|rest| name.starts_with(rest)));
        let own = self.own_paths.iter().map(|own| (own.clone(), Own));
        let configured = self.settings.protect.iter().map(|glob| (glob.base().clone(), Configured));
        let mut candidates =
            in_folder.chain(in_home.map(|(name, why)| (home.join(name), *why))).chain(own).chain(configured);
        candidates.find(|(path, _)| path.is_below(directory) && self.places.disk.metadata(path).is_some())
    }
}
