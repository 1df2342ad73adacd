//! rootfence's hooks as a host's settings spell them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::program::is_this_binary;
use crate::effect::program::name_of;
use crate::hosts::{self, FailClosed};
use crate::system::platform::NATIVE;
use crate::system::{os, process};

#[derive(Clone)]
pub struct Handler {
    /// The program, as the host will look for it.
    pub program: String,
    /// The words after it.
    words: Vec<String>,
    /// The whole line, if the host hands it to a shell.
    line: Option<String>,
    pub matcher: Option<String>,
    pub members: Value,
}

/// A backslash escapes nothing there, and a quote is doubled.
fn words_on_windows(line: &str) -> Option<Vec<String>> {
    let line = line.trim_start_matches("& ").replace("''", "\0");
    let words = shell_words::split(&line.replace('\\', "/")).ok()?;
    Some(words.iter().map(|word| word.replace('\0', "'")).collect())
}

impl Handler {
    /// Reads a handler, if it runs rootfence's hook. One that runs another of its subcommands is the user's own.
    pub fn own(handler: &Value) -> Option<Self> {
        let line = ["command", "bash", "powershell"].iter().find_map(|key| handler[key].as_str())?.to_owned();
        let args: Option<Vec<String>> = serde_json::from_value(handler["args"].clone()).ok();
        let words = match &args {
            Some(args) => [std::slice::from_ref(&line), args].concat(),
            None if NATIVE.is_windows() => words_on_windows(&line)?,
            None => shell_words::split(line.trim_end_matches(FailClosed::OR_REFUSE)).ok()?,
        };
        let (program, words) = words.split_first()?;
        let is_hook = (name_of(program) == "rootfence" || is_this_binary(Path::new(program)))
            && words.first().is_none_or(|word| word == "hook");
        is_hook.then(|| Self {
            program: program.clone(),
            words: words.to_vec(),
            line: args.is_none().then_some(line),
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
        let powershell =
            || ["pwsh", "powershell"].into_iter().find_map(process::on_path).filter(|_| NATIVE.is_windows());
        let (mut command, args) = match (&self.line, powershell()) {
            (Some(line), Some(powershell)) => {
                (Command::new(powershell), ["-NoProfile", "-Command", line].map(str::to_owned).into())
            }
            (Some(line), None) => (os::shell(line), Vec::new()),
            (None, _) => {
                (Command::new(filled(&self.program)), Vec::from_iter(self.words.iter().map(|word| filled(word))))
            }
        };
        command.args(args);
        command.env("CLAUDE_PROJECT_DIR", project);
        command
    }

    /// The same without a shell, if it is nothing but the user's own binary and the hook's arguments.
    pub fn without_anything_else(&self) -> Option<Self> {
        let is_plain = match self.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] | ["hook"] => true,
            ["hook", "--host", name] => hosts::named(name).is_some(),
            _ => false,
        };
        (is_plain && (self.program == "rootfence" || is_this_binary(Path::new(&self.program))))
            .then(|| Self { line: None, ..self.clone() })
    }
}
