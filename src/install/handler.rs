//! rootfence's hooks as a host's settings spell them.

use std::process::Command;

use serde_json::Value;

use crate::fs::path::basename;

pub struct Handler {
    /// The program, as the host will look for it.
    pub program: String,
    line: String,
    /// If there are any, no shell is involved.
    args: Option<Vec<String>>,
    pub matcher: Option<String>,
    pub members: Value,
}

impl Handler {
    /// Reads a handler, if it runs rootfence.
    pub fn own(handler: &Value) -> Option<Self> {
        let line = handler["command"].as_str().or(handler["bash"].as_str())?.to_owned();
        let args: Option<Vec<String>> = serde_json::from_value(handler["args"].clone()).ok();
        let words = if args.is_some() { vec![line.clone()] } else { shell_words::split(&line).ok()? };
        let own_name = std::env::current_exe().ok().and_then(|exe| Some(exe.to_str()?.to_owned()));
        let program =
            words.into_iter().next().filter(|word| basename(word) == "rootfence" || Some(word) == own_name.as_ref())?;
        Some(Self {
            program,
            line,
            args,
            matcher: handler["matcher"].as_str().map(str::to_owned),
            members: handler.clone(),
        })
    }

    /// rootfence's handlers for `event`, whether they stand in groups or alone.
    pub fn all(settings: &Value, event: &str) -> Vec<Self> {
        let entries = settings["hooks"][event].as_array().into_iter().flatten();
        let handlers = entries.flat_map(|entry| {
            let grouped = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
            let matcher = entry["matcher"].as_str().map(str::to_owned);
            grouped.iter().filter_map(Self::own).map(move |handler| Self { matcher: matcher.clone(), ..handler })
        });
        handlers.collect()
    }

    pub fn covers(&self, tool: &str) -> bool {
        match self.matcher.as_deref() {
            None | Some("" | "*") => true,
            // Claude Code hands a `Monitor` call to the hooks of `Bash`.
            Some(_) if tool == "Monitor" && self.covers("Bash") => true,
            Some(names) if names.chars().all(|c| c.is_ascii_alphanumeric() || "_|, ".contains(c)) => {
                names.split(['|', ',']).any(|name| name.trim() == tool)
            }
            Some(expression) => regex_lite::Regex::new(expression).is_ok_and(|regex| regex.is_match(tool)),
        }
    }

    /// The process that the host would start.
    pub fn command(&self, project: &str) -> Command {
        let filled = |text: &str| text.replace("${CLAUDE_PROJECT_DIR}", project);
        let mut command = Command::new(if self.args.is_some() { filled(&self.line) } else { "/bin/sh".to_owned() });
        match &self.args {
            Some(args) => command.args(args.iter().map(|arg| filled(arg))),
            None => command.args(["-c", &self.line]),
        };
        command.env("CLAUDE_PROJECT_DIR", project);
        command
    }
}
