//! Reading an event. The hosts name the same few things differently, so one reader knows all the names.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Act, Event, Finished, Host, Request, Tool, ToolCall};

/// A JSON object whose members are parsed only when they are needed, so an unknown one can be anything.
pub struct Payload<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Payload<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        if bytes.trim_ascii().is_empty() {
            return Err("it is empty".to_owned());
        }
        serde_json::from_slice(bytes).map(Self).map_err(|error| format!("it is not a JSON object ({error})"))
    }

    /// The first of `keys` that is there and not null.
    pub(super) fn raw(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().filter_map(|key| self.0.get(*key)).map(|raw| raw.get()).find(|raw| *raw != "null")
    }

    pub(super) fn get<T: Deserialize<'a>>(&self, keys: &[&str]) -> Option<T> {
        serde_json::from_str(self.raw(keys)?).ok()
    }

    pub(super) fn required(&self, keys: &[&str]) -> Result<String, String> {
        let raw = self.raw(keys).ok_or_else(|| format!("it has no `{}`", keys[0]))?;
        serde_json::from_str(raw).map_err(|error| format!("its `{}` is not text ({error})", keys[0]))
    }

    pub(super) fn one_or_many(&self, keys: &[&str]) -> Option<Vec<String>> {
        self.get(keys).or_else(|| Some(vec![self.get(keys)?]))
    }

    fn directory(&self, keys: &[&str]) -> Option<Utf8PathBuf> {
        self.get::<Utf8PathBuf>(keys).filter(|path| !path.as_str().is_empty())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(super) fn event_name(&self) -> Option<String> {
        self.get(&["hook_event_name"])
    }

    pub fn event(&self, host: &Host) -> Result<Event, String> {
        let name = self.event_name().or_else(|| self.implied_name(host)).ok_or("it has no `hook_event_name`")?;
        let is = |names: &[&str]| names.contains(&name.as_str());
        let mut event = Event {
            name: name.clone(),
            request: Request::Other,
            cwd: self.directory(&["cwd"]),
            workspace: self.get(&["workspace_roots"]).unwrap_or_default(),
            session: self.get(&["session_id", "sessionId", "conversation_id"]).unwrap_or_default(),
            mode: self.get(&["permission_mode"]),
            output: None,
        };
        if is(host.events.tool) {
            event.request = self.tool_call(host, &mut event)?.map_or(Request::Other, Request::Tool);
        } else if is(host.events.after_tool) {
            // The call has run, so one that can't be read is only a call that may have changed anything.
            let unknown = || Finished::Unknown(self.get(&["tool_name", "toolName"]).unwrap_or_default());
            let call = self.tool_call(host, &mut event).ok().flatten();
            event.output = self.raw(&["tool_response", "toolResult", "tool_output", "error"]).map(str::to_owned);
            event.request = Request::AfterTool(call.map_or_else(unknown, Finished::Known));
        } else if is(host.events.prompt) {
            let prompt = self.raw(&["prompt"]).unwrap_or("");
            if !(host.events.repeats_prompt && prompt == r#""""#) {
                event.request = Request::Prompt(prompt.to_owned());
            }
        } else if is(host.events.stop) {
            let is_repeat = self.get(&["stop_hook_active"]).unwrap_or(false)
                || self.get::<u32>(&["loop_count"]).is_some_and(|count| count > 0);
            event.request = Request::Stop { is_repeat };
        } else if is(host.events.directory_added) {
            event.request = self.directory(&["directory"]).map_or(Request::Other, Request::DirectoryAdded);
        }
        Ok(event)
    }

    /// Copilot's own payloads don't name their event, so it is told by what they hold.
    fn implied_name(&self, host: &Host) -> Option<String> {
        let signs: [(&[&str], &[&str]); 4] = [
            (&["toolResult"], host.events.after_tool),
            (&["tool_name", "toolName"], host.events.tool),
            (&["prompt"], host.events.prompt),
            (&["stopReason"], host.events.stop),
        ];
        let (_, names) = signs.into_iter().find(|(keys, _)| self.raw(keys).is_some())?;
        names.first().map(|name| (*name).to_owned())
    }

    /// The call, if it is one that rootfence judges. A shell tool's own directory becomes the event's.
    fn tool_call(&self, host: &Host, event: &mut Event) -> Result<Option<ToolCall>, String> {
        const HUGE: usize = 1 << 20;
        // Cursor's `beforeShellExecution` has the command at the top.
        if self.raw(&["tool_name", "toolName"]).is_none() && self.raw(&["command"]).is_some() {
            return Ok(Some(ToolCall::of_command(&self.required(&["command"])?)));
        }
        let name = self.required(&["tool_name", "toolName"])?;
        let Some((_, tool)) = host.tools.iter().find(|(known, _)| *known == name) else {
            let raw = self.raw(&["tool_input", "toolArgs"]).unwrap_or("{}");
            let input = serde_json::from_str(raw).unwrap_or_else(|_| raw.to_owned());
            let id = self.get(&["tool_use_id"]).unwrap_or_default();
            return Ok(name.contains(host.server_mark).then_some(ToolCall { tool: name, id, input, act: Act::Server }));
        };
        let raw = self.raw(&["tool_input", "toolArgs"]).ok_or("it has no `tool_input`")?;
        // Older Copilot releases send the arguments as JSON in a string, and a patch may be the string itself.
        let quoted: Option<String> = serde_json::from_str(raw).ok();
        let act = match (Payload::parse(quoted.as_deref().unwrap_or(raw).as_bytes()), &quoted) {
            (Ok(input), _) => {
                if *tool == Tool::Shell {
                    input.enter_directory(event);
                }
                tool.act(&input, host)?
            }
            (Err(_), Some(patch)) if *tool == Tool::Patch => Some(Act::Patch(patch.clone())),
            (Err(_), _) => return Err("its `tool_input` is not a JSON object".to_owned()),
        };
        Ok(act.map(|act| ToolCall {
            tool: name,
            id: self.get(&["tool_use_id"]).unwrap_or_default(),
            input: if matches!(act, Act::Command(_)) && raw.len() > HUGE { String::new() } else { raw.to_owned() },
            act,
        }))
    }

    fn enter_directory(&self, event: &mut Event) {
        let mut keys = ["dir_path", "working_directory", "workdir", "directory", "cwd"].into_iter();
        let Some(directory) = keys.find_map(|key| self.directory(&[key])) else { return };
        if event.workspace.is_empty() {
            event.workspace.extend(event.cwd.clone());
        }
        let base = event.cwd.take().or_else(|| event.workspace.first().cloned());
        event.cwd = Some(base.unwrap_or_default().join(directory));
    }
}
