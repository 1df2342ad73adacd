//! Where and for whom a command is judged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::hosts::{self, AgentShell, Host};
use crate::policy::session::Session;
use crate::replay::Dialect;
use crate::system::folders::Folders;
use crate::system::{AbsPath, Disk};
use crate::value::text;

/// The circumstances of a command: its directory, project, user and environment.
#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) cwd: AbsPath,
    pub(crate) project: AbsPath,
    pub(crate) folders: Folders,
    /// `None`: use this process's environment.
    environment: Option<BTreeMap<String, String>>,
    top: Option<PathBuf>,
    pub(crate) host: &'static Host,
    /// Whether the agent may only plan.
    pub(crate) is_planning: bool,
    /// The host's name for the session. Empty outside one.
    pub(crate) session: String,
    /// Looks up what is remembered of that session.
    pub(crate) recall: fn(&Self) -> Session,
    /// The further directories that the host says the agent was given.
    pub(crate) workspace: Vec<AbsPath>,
}

pub(crate) fn absolute(path: &Path) -> AbsPath {
    AbsPath::from_os(path).or_else(|| AbsPath::from_os(std::path::absolute(path).ok()?)).unwrap_or_else(AbsPath::root)
}

impl Context {
    /// A command that Claude Code runs in `cwd`, with this process's user, environment and config.
    ///
    /// The project is the git work tree around `cwd`, or else `cwd` itself.
    pub fn new(cwd: impl AsRef<Path>) -> Self {
        let cwd = absolute(cwd.as_ref());
        Self {
            project: cwd.clone(),
            cwd,
            folders: Folders::of_user(),
            environment: None,
            top: None,
            host: hosts::CLAUDE,
            is_planning: false,
            session: String::new(),
            recall: |_| Session::default(),
            workspace: Vec::new(),
        }
    }

    /// Sets the directory that the agent was started in, where that isn't the working directory.
    #[must_use]
    pub fn project(self, directory: impl AsRef<Path>) -> Self {
        Self { project: absolute(directory.as_ref()), ..self }
    }

    /// Judges for the user with this home, whose config is `.config/rootfence/config.toml` in it.
    #[must_use]
    pub fn home(self, directory: impl AsRef<Path>) -> Self {
        Self { folders: Folders::below(absolute(directory.as_ref())), ..self }
    }

    /// Replaces the environment, of which `SHELL`, `USER` and `TMPDIR` matter most.
    #[must_use]
    pub fn environment(self, variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self {
            environment: Some(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()),
            ..self
        }
    }

    /// Takes `directory` for `/`, to judge against a copy of a machine. Every other path is then a path in the copy.
    #[must_use]
    pub fn mounted_at(self, directory: impl Into<PathBuf>) -> Self {
        Self { top: Some(directory.into()), ..self }
    }

    pub(crate) fn of_host(self, host: &'static Host) -> Self {
        Self { host, ..self }
    }

    pub(crate) fn disk(&self) -> Disk {
        Disk::mounted_at(self.top.clone())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        match &self.environment {
            Some(variables) => variables.get(name).cloned(),
            None => crate::value::text::is_name(name).then(|| std::env::var_os(name)).flatten().map(text::from_os),
        }
    }

    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        match &self.environment {
            Some(variables) => variables.clone().into_iter().collect(),
            None => std::env::vars_os().map(|(name, value)| (text::from_os(name), text::from_os(value))).collect(),
        }
    }

    /// The host's own folder, wherever the environment has moved it.
    pub(crate) fn host_folder(&self) -> AbsPath {
        let files = &self.host.files;
        files.moved_folder(|name| self.variable(name)).unwrap_or_else(|| self.folders.home.join(files.folder))
    }

    /// The shells that may run a command, the likeliest first.
    pub(crate) fn dialects(&self) -> &'static [Dialect] {
        let chosen = self.variable("CLAUDE_CODE_SHELL").filter(|_| self.host.shell == AgentShell::Wrapped);
        let uses_zsh = chosen.or_else(|| self.variable("SHELL")).is_some_and(|shell| shell.ends_with("zsh"));
        match self.host.shell {
            AgentShell::Unnamed if uses_zsh => &[Dialect::Zsh, Dialect::Bash],
            AgentShell::Unnamed => &[Dialect::Bash, Dialect::Zsh],
            AgentShell::Wrapped | AgentShell::Login if uses_zsh => &[Dialect::Zsh],
            AgentShell::Wrapped | AgentShell::Login | AgentShell::Bash => &[Dialect::Bash],
        }
    }
}
