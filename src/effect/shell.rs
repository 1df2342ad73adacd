//! The shells whose commands rootfence reads.

/// The shell that runs a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ShellKind {
    /// bash, which on Windows is Git Bash.
    #[default]
    Bash,
    /// zsh.
    Zsh,
    /// PowerShell 7, or Windows PowerShell 5.1. Where they differ, it is the one that would lose more.
    PowerShell,
    /// cmd.exe.
    Cmd,
}

impl ShellKind {
    /// The name that `explain --shell` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::PowerShell => "powershell",
            Self::Cmd => "cmd",
        }
    }

    /// How it reads the variable of this name.
    pub(crate) fn variable(self, name: &str) -> String {
        if self == Self::Cmd { format!("%{name}%") } else { format!("${name}") }
    }
}
