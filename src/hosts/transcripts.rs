//! The hosts' records of their sessions, one JSON object a line, read as the events that a hook would have been sent.
//! No host promises to keep its format.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Event, Host, Payload, claude, codex};

pub struct Format {
    pub host: &'static Host,
    /// In the host's own folder.
    pub folders: &'static [&'static str],
    /// The calls in a line. A line of another format has none.
    calls: fn(&Payload<'_>) -> Option<Vec<Recorded>>,
}

pub const FORMATS: [Format; 2] = [
    Format { host: &claude::HOST, folders: &["projects"], calls: of_claude },
    Format { host: &codex::HOST, folders: &["sessions", "archived_sessions"], calls: of_codex },
];

/// A call, with the tool's name and input as the host's hook gets them.
struct Recorded {
    id: Option<String>,
    tool: String,
    input: Value,
}

/// Follows one transcript.
#[derive(Default)]
pub struct Reader {
    /// The session's first directory.
    pub project: Option<String>,
    cwd: Option<String>,
    /// Of the last line that had one, in RFC 3339.
    pub time: Option<String>,
}

impl Reader {
    /// The calls in the next line, or what is wrong with it.
    pub fn events(&mut self, line: &[u8]) -> Result<Vec<(&'static Host, Event)>, String> {
        let line = Payload::parse(line)?;
        let cwd = line.get(&["cwd"]).or_else(|| member(&line, "payload").filter(|_| !is_event(&line))?.get(&["cwd"]));
        self.cwd = cwd.or(self.cwd.take());
        self.project = self.project.take().or_else(|| self.cwd.clone());
        self.time = line.get(&["timestamp"]).or(self.time.take());
        let mut events = Vec::new();
        for Format { host, calls, .. } in &FORMATS {
            for Recorded { id, tool, input } in calls(&line).unwrap_or_default() {
                let sent = json!({
                    "hook_event_name": host.events.tool[0], "cwd": self.cwd, "tool_use_id": id, "tool_name": tool, "tool_input": input,
                });
                events.push((*host, Payload::parse(sent.to_string().as_bytes())?.event(host)?));
            }
        }
        Ok(events)
    }
}

/// Codex's note that a command has run has that command's directory, and not the session's.
fn is_event(line: &Payload<'_>) -> bool {
    is_of_type(line, "event_msg")
}

fn is_of_type(object: &Payload<'_>, wanted: &str) -> bool {
    object.get::<String>(&["type"]).is_some_and(|kind| kind == wanted)
}

fn member<'a>(object: &Payload<'a>, key: &str) -> Option<Payload<'a>> {
    Payload::parse(object.raw(&[key])?.as_bytes()).ok()
}

fn of_claude(line: &Payload<'_>) -> Option<Vec<Recorded>> {
    let blocks: Vec<&RawValue> = is_of_type(line, "assistant").then(|| member(line, "message"))??.get(&["content"])?;
    let call = |block: &RawValue| {
        let block = Payload::parse(block.get().as_bytes()).ok().filter(|block| is_of_type(block, "tool_use"))?;
        Some(Recorded { id: block.get(&["id"]), tool: block.get(&["name"])?, input: block.get(&["input"])? })
    };
    Some(blocks.into_iter().filter_map(call).collect())
}

fn of_codex(line: &Payload<'_>) -> Option<Vec<Recorded>> {
    let item = is_of_type(line, "response_item").then(|| member(line, "payload"))??;
    let (name, input): (String, Value) = match item.get::<String>(&["type"])?.as_str() {
        "function_call" => (item.get(&["name"])?, serde_json::from_str(&item.get::<String>(&["arguments"])?).ok()?),
        "custom_tool_call" => (item.get(&["name"])?, item.get(&["input"])?),
        "local_shell_call" => ("shell".to_owned(), item.get(&["action"])?),
        _ => return None,
    };
    let (tool, input) = match (name.as_str(), item.get::<String>(&["namespace"])) {
        (_, Some(server)) if server.starts_with(codex::HOST.server_mark) => {
            (format!("{}__{name}", server.trim_end_matches('_')), input)
        }
        ("exec_command" | "shell" | "shell_command", _) => {
            let command = input.get("cmd").or(input.get("command"))?;
            let words = || command.as_array().map(|words| shell_words::join(words.iter().filter_map(Value::as_str)));
            let directory = input.get("workdir").or(input.get("working_directory"));
            (
                "Bash".to_owned(),
                json!({"command": command.as_str().map(str::to_owned).or_else(words)?, "workdir": directory}),
            )
        }
        _ => (name, input),
    };
    Some(vec![Recorded { id: item.get(&["call_id"]), tool, input }])
}
