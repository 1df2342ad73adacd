//! Where and for whom a command is judged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::effect::ShellKind;
use crate::hosts::{self, AgentShell, Host, WindowsShell};
use crate::policy::session::Session;
use crate::system::folders::Folders;
use crate::system::{AbsPath, Disk, Platform};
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
    /// `None`: the one that the host uses.
    shell: Option<ShellKind>,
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
            shell: None,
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

    /// Names the shell that runs the command. Otherwise it is zsh if `SHELL` says so, and else bash.
    #[must_use]
    pub fn shell(self, shell: ShellKind) -> Self {
        Self { shell: Some(shell), ..self }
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
            None => std::env::var_os(name).map(text::from_os),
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
    pub(crate) fn shells(&self, platform: &Platform) -> Vec<ShellKind> {
        use ShellKind::{Bash, Zsh};
        let chosen = self.variable("CLAUDE_CODE_SHELL").filter(|_| self.host.shell == AgentShell::Wrapped);
        let uses_zsh = chosen.or_else(|| self.variable("SHELL")).is_some_and(|shell| shell.ends_with("zsh"));
        match self.host.shell {
            _ if let Some(named) = self.shell => vec![named],
            _ if platform.is_windows() => vec![self.windows_shell()],
            AgentShell::Unnamed if uses_zsh => vec![Zsh, Bash],
            AgentShell::Unnamed => vec![Bash, Zsh],
            AgentShell::Wrapped | AgentShell::Login if uses_zsh => vec![Zsh],
            AgentShell::Wrapped | AgentShell::Login | AgentShell::Bash => vec![Bash],
        }
    }

    fn windows_shell(&self) -> ShellKind {
        match self.host.windows_shell {
            // Copilot also runs the hooks that a project has for Claude Code, and calls its PowerShell `Bash` there.
            _ if self.host.is_claude() && self.variable("COPILOT_PROJECT_DIR").is_some() => ShellKind::PowerShell,
            WindowsShell::OutsideGitBash(_) if self.variable("MSYSTEM").is_some() => ShellKind::Bash,
            WindowsShell::Always(shell) | WindowsShell::OutsideGitBash(shell) => shell,
        }
    }
}
