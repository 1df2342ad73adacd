//! Each coding agent's wire format: what it sends to a hook, what it accepts back, and where hooks are registered.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod payload;

use std::time::Duration;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

pub use self::payload::Payload;
use crate::effect::Action;
use crate::guard::AgentShell;
use crate::policy::Verdict;

pub const ALL: [&Host; 5] = [&claude::HOST, &codex::HOST, &gemini::HOST, &cursor::HOST, &copilot::HOST];
pub const CLAUDE: &Host = &claude::HOST;

pub struct Host {
    /// As `--host` takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub shell: AgentShell,
    /// The verdicts besides `deny` that the host honours.
    pub honours: &'static [Verdict],
    /// The variable that holds the directory the host was started in.
    pub project_variable: Option<&'static str>,
    pub events: Events,
    pub tools: &'static [(&'static str, Tool)],
    /// The reply to a tool call.
    pub decision: fn(Verdict, &str) -> Value,
    /// The reply to the end of a turn that sends the agent back to work.
    pub resume: fn(&str) -> Value,
    pub registration: Registration,
}

/// The names of the events that rootfence listens to, the usual one first.
pub struct Events {
    pub tool: &'static [&'static str],
    pub prompt: &'static [&'static str],
    pub stop: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Shell,
    Write,
    Read,
    Search,
    Delete,
    Patch,
}

/// A key, and what makes its value.
type Member = (&'static str, fn() -> Value);

/// Where and how a host's hooks are written down.
pub struct Registration {
    /// Below home.
    pub folder: &'static str,
    /// The variable that moves that folder.
    pub folder_variable: Option<&'static str>,
    pub user_file: &'static str,
    pub project_file: &'static str,
    pub layout: Layout,
    /// The handler's keys for the command and for its time limit.
    pub command_key: &'static str,
    pub timeout_key: &'static str,
    pub timeout_unit: Duration,
    /// The handler's member that makes a failing hook refuse the call.
    pub fail_closed: Option<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `EVENT: [{matcher, hooks: [handler]}]`
    Grouped,
    /// `version: 1`, and `EVENT: [handler]`
    Flat,
}

pub struct Event {
    pub request: Request,
    pub cwd: Option<Utf8PathBuf>,
    pub project: Option<Utf8PathBuf>,
    pub session: String,
    pub is_planning: bool,
}

pub enum Request {
    Command(String),
    Files {
        tool: String,
        touched: Vec<(Action, String)>,
    },
    /// With the prompt as it was sent, to be hashed.
    Prompt(String),
    /// `is_repeat` if the agent is already going on because of a hook.
    Stop {
        is_repeat: bool,
    },
    Other,
}

pub fn named(name: &str) -> Option<&'static Host> {
    ALL.into_iter().find(|host| host.name == name)
}

impl Events {
    fn has(&self, name: &str) -> bool {
        [self.tool, self.prompt, self.stop].iter().any(|names| names.contains(&name))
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

    /// The reply to a tool call, if there is one. A host that can't ask gets a deny: an ask never becomes a pass.
    pub fn reply(&self, verdict: Verdict, reason: &str, notices: &[String]) -> Option<Value> {
        let mut reply = match verdict {
            Verdict::Deny => Some((self.decision)(verdict, reason)),
            _ if self.honours.contains(&verdict) => Some((self.decision)(verdict, reason)),
            Verdict::Ask => {
                let instruction = "This needs the user's approval: stop, and ask them to run it themselves.";
                Some((self.decision)(Verdict::Deny, &format!("{reason} {instruction}")))
            }
            _ => None,
        };
        if !notices.is_empty() {
            reply.get_or_insert_with(|| json!({}))["systemMessage"] =
                warning(&notices.join("\n"))["systemMessage"].take();
        }
        reply
    }
}

/// A message for the user that the model doesn't see.
pub fn warning(message: &str) -> Value {
    json!({"systemMessage": format!("rootfence: {message}")})
}
