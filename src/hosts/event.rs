//! What a host tells the hook, whichever way it spelled it.

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::effect::Action;

pub struct Event {
    /// The host's name for it.
    pub name: String,
    pub request: Request,
    pub cwd: Option<Utf8PathBuf>,
    /// The directories that the agent was given to work in, if the payload names any. The first is the project.
    pub workspace: Vec<Utf8PathBuf>,
    /// Empty if the host names none.
    pub session: String,
    /// The host's permission mode, in its own word.
    pub mode: Option<String>,
    /// What the call that has ended gave, as JSON.
    pub output: Option<String>,
}

pub enum Request {
    Tool(ToolCall),
    AfterTool(Finished),
    /// With the prompt as it was sent, in JSON.
    Prompt(String),
    /// `is_repeat` if the agent is already going on because of a hook.
    Stop {
        is_repeat: bool,
    },
    DirectoryAdded(Utf8PathBuf),
    Other,
}

/// A call that has ended, well or not.
pub enum Finished {
    Known(ToolCall),
    /// A tool that rootfence doesn't judge, by its name.
    Unknown(String),
}

pub struct ToolCall {
    /// The host's name for the tool.
    pub tool: String,
    /// The host's id for this one call. Empty if it gives none.
    pub id: String,
    pub act: Act,
    /// The arguments as JSON. Empty for a huge command, which is kept only once.
    pub input: String,
}

/// What a tool call does.
pub enum Act {
    Command(String),
    PowerShell(String),
    Files(Vec<(Action, String)>, Missing),
    /// In the format of `apply_patch`.
    Patch(String),
    /// Removes the linked worktree around this directory, and its branch, whatever they hold.
    RemoveWorktree(String),
    /// A tool of an MCP server, of which only the name and the input are known.
    Server,
}

/// What a file tool makes of a relative path at which there is nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    AsWritten,
    /// It looks through the project for a path that ends so.
    LookedUp,
}

impl Event {
    pub fn is_planning(&self) -> bool {
        self.mode.as_deref() == Some("plan")
    }
}

impl ToolCall {
    /// A call to Claude Code's shell tool.
    pub fn of_command(command: &str) -> Self {
        Self { tool: "Bash".to_owned(), id: String::new(), act: Act::Command(command.to_owned()), input: String::new() }
    }

    /// A call to its tool for PowerShell.
    pub fn of_powershell(script: &str) -> Self {
        Self { tool: "PowerShell".to_owned(), act: Act::PowerShell(script.to_owned()), ..Self::of_command("") }
    }

    /// The text that it gives to a shell.
    pub fn command(&self) -> Option<&str> {
        match &self.act {
            Act::Command(command) | Act::PowerShell(command) => Some(command),
            Act::Files(..) | Act::Patch(_) | Act::RemoveWorktree(_) | Act::Server => None,
        }
    }

    /// The text that a file tool writes.
    pub fn new_text(&self) -> String {
        fn gather(value: &Value, text: &mut String) {
            match value {
                Value::String(string) => text.extend([string, "\n"]),
                Value::Array(items) => items.iter().for_each(|item| gather(item, text)),
                Value::Object(members) => members
                    .iter()
                    .filter(|(key, _)| !key.starts_with("old"))
                    .for_each(|(_, member)| gather(member, text)),
                _ => {}
            }
        }
        if let Act::Patch(patch) = &self.act {
            return patch.split_inclusive('\n').filter(|line| line.starts_with('+')).collect();
        }
        let mut text = String::new();
        gather(&serde_json::from_str(&self.input).unwrap_or_default(), &mut text);
        text
    }

    /// What names the call in the log: its command, or else its tool.
    pub fn label(&self) -> &str {
        self.command().unwrap_or(&self.tool)
    }
}
