//! Each coding agent as data: what it sends to a hook, what it does with the answer, and which files are its own.

mod asks;
mod claude;
mod claude_settings;
mod codex;
mod copilot;
mod cursor;
mod event;
mod files;
mod gemini;
mod opencode;
mod payload;
mod pi;
mod qwen;
mod registration;
pub mod schema;
mod tools;
pub mod transcripts;

use std::time::Duration;
use std::{fmt, io};

use serde_json::{Value, json};

pub use self::asks::{Asks, OwnCheck};
pub use self::claude::OWN_CHECK as CLAUDE_CHECK;
pub use self::event::{Act, Event, Finished, Missing, Request, ToolCall};
pub use self::files::{Files, FoundFrom, Layer, MovedBy};
pub use self::payload::Payload;
pub use self::registration::{Entries, FailClosed, Layout, OnWindows, Registration};
use self::schema::Schema;
pub use self::tools::{Rewrite, SearchShows, Tool};
use crate::effect::ShellKind;
use crate::effect::verdict::Verdict;

pub const ALL: [&Host; 8] = [
    &claude::HOST,
    &codex::HOST,
    &gemini::HOST,
    &cursor::HOST,
    &copilot::HOST,
    &opencode::HOST,
    &pi::HOST,
    &qwen::HOST,
];
pub const CLAUDE: &Host = &claude::HOST;

const SENDER: &str = "rootfence: ";

pub struct Host {
    /// As `--host` takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub shell: AgentShell,
    pub windows_shell: WindowsShell,
    pub asks: Asks,
    pub on_allow: OnAllow,
    pub started_in: StartedIn,
    pub events: Events,
    /// The tools that rootfence judges, the shell's first.
    pub tools: &'static [(&'static str, Tool)],
    /// What the names of MCP servers' tools have in them, and those of its own don't.
    pub server_mark: &'static str,
    /// What its file tools do to a path after the hook has seen it, in order.
    pub rewrites: &'static [Rewrite],
    /// The reply to a tool call.
    pub decision: fn(Verdict, &str) -> Value,
    /// The reply to the end of a turn that sends the agent back to work.
    pub resume: fn(&str) -> Value,
    pub tells_user: TellsUser,
    pub briefing: Briefing,
    pub replacing: Replacing,
    pub files: Files,
    pub registration: Registration,
    pub sandbox: Sandbox,
}

/// When a host shows the user a reply's `systemMessage`.
#[derive(Clone, Copy, PartialEq)]
pub enum TellsUser {
    AtOnce,
    /// It drops that of any other event.
    AtEndOfTurn,
}

/// How a reply tells the agent something without stopping it.
pub struct Briefing {
    /// The events whose replies can.
    pub events: &'static [&'static str],
    /// Adds the text to the reply to an event of this name.
    pub add: fn(reply: &mut Value, event: &str, text: &str),
}

/// How a reply replaces a call's output before the model reads it.
pub struct Replacing {
    /// The events whose replies can.
    pub events: &'static [&'static str],
    /// The reply for an output in the payload's own shape, with a note for the model.
    pub reply: fn(output: Value, note: &str) -> Option<Value>,
}

/// How a host runs its commands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AgentShell {
    /// The user's shell, with the line left of an `&&`, where `set -e` does nothing.
    Wrapped,
    /// The user's shell.
    Login,
    /// The user's shell or one that the agent picks, and the payload doesn't say which.
    Unnamed,
    Bash,
}

/// What runs them on Windows.
#[derive(Clone, Copy)]
pub enum WindowsShell {
    Always(ShellKind),
    /// Git Bash if the agent was started from that, and otherwise this.
    OutsideGitBash(ShellKind),
}

#[derive(Clone, Copy, PartialEq)]
pub enum OnAllow {
    SkipsPrompt,
    /// It is never sent one, since it would take it for a failure, or for more than it means.
    NotSent,
}

/// Where a hook learns the directory that the agent was started in.
#[derive(Clone, Copy)]
pub enum StartedIn {
    Variable(&'static str),
    /// The hook is started there. The payload's `cwd` is the call's, which may be anywhere.
    HookDirectory,
}

/// The names of the events that rootfence listens to, the usual one first.
pub struct Events {
    pub tool: &'static [&'static str],
    /// A call has ended. Each of these is needed, as one may be for success and one for failure.
    pub after_tool: &'static [&'static str],
    pub prompt: &'static [&'static str],
    /// Whether that event also follows every call, with an empty prompt.
    pub repeats_prompt: bool,
    pub stop: &'static [&'static str],
    /// The user has given the agent another directory to work in.
    pub directory_added: &'static [&'static str],
}

/// The marks that a host's own sandbox leaves.
pub struct Sandbox {
    /// Variables that are set for a command inside it.
    pub variables: &'static [&'static str],
    /// Paths from a working directory at which it mounts over what is missing. On Linux an empty read-only file lies at
    /// each for as long as any command runs.
    pub placeholders: &'static [&'static str],
}

pub fn named(name: &str) -> Option<&'static Host> {
    ALL.into_iter().find(|host| host.name == name)
}

impl Events {
    /// Claude Code's names, which other hosts and the plugins share.
    const USUAL: Self = Self {
        tool: &["PreToolUse"],
        after_tool: &["PostToolUse"],
        prompt: &["UserPromptSubmit"],
        repeats_prompt: false,
        stop: &["Stop"],
        directory_added: &[],
    };

    fn has(&self, name: &str) -> bool {
        [self.tool, self.after_tool, self.prompt, self.stop, self.directory_added]
            .iter()
            .any(|names| names.contains(&name))
    }
}

impl Host {
    /// Claude Code alone has permission rules and a sandbox that rootfence sets and reads.
    pub fn is_claude(&self) -> bool {
        self.name == CLAUDE.name
    }

    /// The host that really sent `payload`. Cursor also runs the hooks that are registered for Claude Code, and a host that
    /// drops the hook's arguments is taken for Claude Code at first.
    pub fn sender(&'static self, payload: &Payload<'_>) -> &'static Self {
        match payload.event_name() {
            _ if payload.has("cursor_version") => &cursor::HOST,
            _ if !self.is_claude() => self,
            Some(name) => ALL.into_iter().find(|host| host.events.has(&name)).unwrap_or(self),
            None if payload.has("toolName") => &copilot::HOST,
            None => self,
        }
    }

    /// The reply to a tool call, if there is one. `notices` are for the user.
    pub fn reply(&self, verdict: Verdict, reason: &str, notices: &[String]) -> Option<Value> {
        let is_sent = verdict.stops() || (verdict == Verdict::Allow && self.on_allow == OnAllow::SkipsPrompt);
        let mut reply = is_sent.then(|| (self.decision)(verdict, reason));
        notices.iter().for_each(|notice| add_warning(&mut reply, notice));
        reply
    }
}

impl Sandbox {
    /// Whether a placeholder may lie at `path`.
    fn may_cover(&self, path: &[u8]) -> bool {
        let is_at =
            |name: &&str| path.strip_suffix(name.as_bytes()).is_some_and(|above| matches!(above, [] | [.., b'/']));
        self.placeholders.iter().any(is_at)
    }
}

/// Whether the file at `path`, of this size and mode, is a placeholder of some host's sandbox.
pub fn is_placeholder(path: &[u8], size: u64, mode: u32) -> bool {
    const WRITABLE: u32 = 0o222;
    size == 0 && mode & WRITABLE == 0 && ALL.iter().any(|host| host.sandbox.may_cover(path))
}

/// Words for the cause of `error`, if it is that this process runs in a host's sandbox.
pub fn sandbox_as_cause(error: &io::Error) -> Option<String> {
    let is_around = |host: &&Host| host.sandbox.variables.iter().any(|name| std::env::var_os(name).is_some());
    let is_refusal = matches!(error.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied);
    let title = ALL.into_iter().find(is_around).filter(|_| is_refusal)?.title;
    Some(format!("this is running inside {title}'s sandbox, which can't write to rootfence's own files"))
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A message for the user that the model doesn't see.
pub fn warning(message: &str) -> Value {
    json!({"systemMessage": format!("{SENDER}{message}")})
}

/// Adds a line to what `reply` shows the user.
pub fn add_warning(reply: &mut Option<Value>, message: &str) {
    let shown = &mut reply.get_or_insert_with(|| json!({}))["systemMessage"];
    *shown = match shown.as_str() {
        Some(earlier) => format!("{earlier}\n{message}").into(),
        None => warning(message)["systemMessage"].take(),
    };
}

/// Takes out of `reply` what it would show the user.
pub fn take_warnings(reply: &mut Option<Value>) -> Option<String> {
    let shown = reply.as_mut()?.as_object_mut()?.remove("systemMessage")?;
    Some(shown.as_str()?.trim_start_matches(SENDER).to_owned())
}

/// Whether `reply` makes the host ask the user.
pub fn is_ask(reply: &Value) -> bool {
    reply.get("hookSpecificOutput").unwrap_or(reply)["permissionDecision"] == "ask"
}

/// An output for a host that takes only text in its place, with the note below it.
fn with_note(output: &Value, note: &str) -> String {
    format!("{}\n{note}", output.as_str().map_or_else(|| output.to_string(), str::to_owned))
}
