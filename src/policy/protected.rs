//! Files whose change would run code later, or switch the guard off.

use super::{Policy, Ruling, rules};
use crate::effect::{Action, Presence, Resolved};
use crate::fs::{AbsPath, View};
use crate::place::Place;

const START_UP: &str = "a file that every new shell runs";
const HOST: &str = "which configures a coding agent and its hooks";
const GIT: &str = "through which git runs programs";
const SSH: &str = "which controls SSH access";
const OWN: &str = "one of rootfence's own files";

/// Below home.
#[rustfmt::skip]
const IN_HOME: [(&str, &str); 21] = [
    (".bashrc", START_UP), (".bash_profile", START_UP), (".bash_login", START_UP), (".bash_logout", START_UP),
    (".bash_aliases", START_UP), (".profile", START_UP), (".zshrc", START_UP), (".zshenv", START_UP),
    (".zprofile", START_UP), (".zlogin", START_UP), (".zlogout", START_UP), (".config/fish/config.fish", START_UP),
    (".config/fish/conf.d", START_UP), (".gitconfig", GIT), (".config/git/config", GIT), (".claude.json", HOST),
    (".copilot/config.json", HOST), (".copilot/hooks", HOST), (".ssh/authorized_keys", SSH), (".ssh/config", SSH),
    (".ssh/rc", SSH),
];
/// Below home, and below any directory of the project, since a host can be started in each.
#[rustfmt::skip]
const IN_ANY: [(&str, &str); 13] = [
    (".claude/settings.json", HOST), (".claude/settings.local.json", HOST), (".claude/hooks", HOST), (".mcp.json", HOST),
    (".codex/hooks.json", HOST), (".codex/config.toml", HOST), (".gemini/settings.json", HOST), (".cursor/hooks.json", HOST),
    (".cursor/mcp.json", HOST), (".github/hooks", HOST), (".git/hooks", GIT), (".git/config", GIT), (".rootfence.toml", OWN),
];
#[rustfmt::skip]
const SYSTEM: [(&str, &str); 6] = [
    ("/etc/claude-code", HOST), ("/Library/Application Support/ClaudeCode", HOST), ("/etc/profile", START_UP),
    ("/etc/profile.d", START_UP), ("/etc/bash.bashrc", START_UP), ("/etc/zshrc", START_UP),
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
            self.by(&rules::PROTECTED_PATH, format!("would {} {path}, {why}", action.verb()))
        })
    }

    /// The directories that `IN_ANY` applies to, at or above `path`.
    fn bases(&self, path: &AbsPath) -> impl Iterator<Item = AbsPath> {
        let root = self.places.root_of(path);
        let in_project =
            path.ancestors().take_while(move |above| root.as_ref().is_some_and(|root| above.is_within(root)));
        in_project.chain([self.places.home.clone()])
    }

    fn protection(&self, path: &AbsPath) -> Option<(AbsPath, &'static str)> {
        // A Mac's disk ignores case, and a file that doesn't exist yet has no stored spelling to go by.
        let listed = |table: &[(&str, &'static str)], rest: &str| {
            let covers = |name: &str| {
                rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                    && matches!(rest.as_bytes().get(name.len()), None | Some(b'/'))
            };
            table.iter().find(|(name, _)| covers(name)).map(|(_, why)| *why)
        };
        let is_own_repository =
            |base: &AbsPath, why| why != GIT || self.places.disk.metadata(&base.join(".git")).is_some();
        let why = (self
            .bases(path)
            .find_map(|base| listed(&IN_ANY, path.relative_to(&base)?).filter(|why| is_own_repository(&base, *why))))
        .or_else(|| listed(&IN_HOME, path.relative_to(&self.places.home)?))
        .or_else(|| listed(&SYSTEM, path.as_str().trim_start_matches("/private")))
        .or_else(|| listed(&[("hooks", GIT), ("config", GIT)], self.places.git_relative(path)?))
        .or_else(|| self.own_paths.iter().any(|own| path.is_within(own)).then_some(OWN))
        .or_else(|| self.settings.protect.iter().any(|glob| glob.covers(path)).then_some("which the config protects"));
        why.map(|why| (path.clone(), why))
    }

    /// Start-up files and settings are often links into a repository of dotfiles, where they keep much of their name.
    fn linked_protection(&self, path: &AbsPath) -> Option<(AbsPath, &'static str)> {
        let name = path.name().trim_start_matches('.');
        let alike = IN_HOME.iter().chain(&IN_ANY).filter(|(listed, _)| name.len() > 2 && listed.ends_with(name));
        let mut links =
            alike.filter(|(listed, _)| View::real_path(self.places.disk, &self.places.home.join(listed)) == *path);
        links.next().map(|(_, why)| (path.clone(), *why))
    }

    /// A protected path that exists below `directory`.
    fn protection_below(&self, directory: &AbsPath) -> Option<(AbsPath, &'static str)> {
        if self.places.of(directory) == Place::Temp {
            return None;
        }
        let home = &self.places.home;
        let in_folder =
            IN_ANY.iter().filter(|(name, why)| *why != GIT && name.split('/').next() == Some(directory.name()));
        let in_folder = in_folder.filter_map(|(name, why)| Some((directory.parent()?.join(name), *why)));
        let in_home =
            IN_HOME.iter().filter(|(name, _)| directory.relative_to(home).is_some_and(|rest| name.starts_with(rest)));
        let own = self.own_paths.iter().map(|own| (own.clone(), OWN));
        let configured = self.settings.protect.iter().map(|glob| (glob.base().clone(), "which the config protects"));
        let mut candidates =
            in_folder.chain(in_home.map(|(name, why)| (home.join(name), *why))).chain(own).chain(configured);
        candidates.find(|(path, _)| path.is_below(directory) && self.places.disk.metadata(path).is_some())
    }
}
