//! rootfence's hooks as a host's settings spell them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::program::is_this_binary;
use crate::hosts;
use crate::system::path::basename;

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

impl Handler {
    /// Reads a handler, if it runs rootfence's hook. One that runs another of its subcommands is the user's own.
    pub fn own(handler: &Value) -> Option<Self> {
        let line = handler["command"].as_str().or(handler["bash"].as_str())?.to_owned();
        let args: Option<Vec<String>> = serde_json::from_value(handler["args"].clone()).ok();
        let words = match &args {
            Some(args) => [std::slice::from_ref(&line), args].concat(),
            None => shell_words::split(&line).ok()?,
        };
        let (program, words) = words.split_first()?;
        let is_hook = (basename(program) == "rootfence" || is_this_binary(Path::new(program)))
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
        let mut command = Command::new(if self.line.is_some() { "/bin/sh".to_owned() } else { filled(&self.program) });
        match &self.line {
            Some(line) => command.args(["-c", line]),
            None => command.args(self.words.iter().map(|word| filled(word))),
        };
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
