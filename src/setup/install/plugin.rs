//! The file that `install` writes for a host that loads plugins.

use serde_json::{Value, json};

use crate::hosts::Host;

const SEND: &str = include_str!("../../hosts/plugins/send.ts");
/// Begins the one line that differs between installs.
const COMMAND_LINE: &str = "const HOOK: string[] = ";

/// The whole plugin, given the host's own `source`.
pub fn text(host: &Host, source: &str, program: &str) -> String {
    let command = format!("{COMMAND_LINE}{};", json!([program, "hook", "--host", host.name]));
    let lines = SEND.lines().chain([""]).chain(source.lines());
    lines.flat_map(|line| [if line.starts_with(COMMAND_LINE) { &command } else { line }, "\n"]).collect()
}

/// The program that `text` runs and its arguments, if it is a plugin of rootfence's.
pub fn command(text: &str) -> Option<(String, Vec<String>)> {
    let written = text.lines().find_map(|line| line.strip_prefix(COMMAND_LINE))?;
    let words: Vec<String> = serde_json::from_str(written.trim_end().strip_suffix(';')?).ok()?;
    let (program, args) = words.split_first()?;
    Some((program.clone(), args.to_vec()))
}

/// The settings that a plugin amounts to. Only one that is as `install` writes it is known to do what they say.
pub fn as_settings(found: &str, host: &Host, source: &str) -> Option<Value> {
    let (program, args) = command(found)?;
    let events = [host.events.tool, host.events.after_tool, host.events.prompt, host.events.stop].concat();
    let hooks = Value::from_iter(events.into_iter().map(|event| (event, json!([{"command": program, "args": args}]))));
    found.lines().eq(text(host, source, &program).lines()).then(|| json!({"hooks": hooks}))
}
