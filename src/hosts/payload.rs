//! Reading an event. The hosts name the same few things differently, so one reader knows all the names.

use std::collections::BTreeMap;
use std::rc::Rc;

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Event, Host, Request, Tool};
use crate::effect::{Action, Reach, Search};
use crate::programs::patch;
use crate::value::pattern::Case;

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
    fn raw(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().filter_map(|key| self.0.get(*key)).map(|raw| raw.get()).find(|raw| *raw != "null")
    }

    fn get<T: Deserialize<'a>>(&self, keys: &[&str]) -> Option<T> {
        serde_json::from_str(self.raw(keys)?).ok()
    }

    fn required(&self, keys: &[&str]) -> Result<String, String> {
        let raw = self.raw(keys).ok_or_else(|| format!("it has no `{}`", keys[0]))?;
        serde_json::from_str(raw).map_err(|error| format!("its `{}` is not text ({error})", keys[0]))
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
        let mut event = Event {
            request: Request::Other,
            cwd: self.directory(&["cwd"]),
            project: self.get::<Vec<Utf8PathBuf>>(&["workspace_roots"]).and_then(|roots| roots.into_iter().next()),
            session: self.get(&["session_id", "sessionId", "conversation_id"]).unwrap_or_default(),
            is_planning: self.get::<String>(&["permission_mode"]).is_some_and(|mode| mode == "plan"),
        };
        let name = self.event_name();
        // Copilot's own payloads don't name their event, so it is told by what they hold.
        let is = |names: &[&str], keys: &[&str]| {
            name.as_deref().map_or_else(|| self.raw(keys).is_some(), |name| names.contains(&name))
        };
        if is(host.events.tool, &["tool_name", "toolName"]) {
            self.read_tool_call(host, &mut event)?;
        } else if is(host.events.prompt, &["prompt"]) {
            event.request = Request::Prompt(self.raw(&["prompt"]).unwrap_or("").to_owned());
        } else if is(host.events.stop, &["stopReason"]) {
            let is_repeat = self.get(&["stop_hook_active"]).unwrap_or(false)
                || self.get::<u32>(&["loop_count"]).is_some_and(|count| count > 0);
            event.request = Request::Stop { is_repeat };
        } else if name.is_none() {
            return Err("it has no `hook_event_name`".to_owned());
        }
        Ok(event)
    }

    fn read_tool_call(&self, host: &Host, event: &mut Event) -> Result<(), String> {
        // Cursor's `beforeShellExecution` has the command at the top.
        if self.raw(&["tool_name", "toolName"]).is_none() && self.raw(&["command"]).is_some() {
            event.request = Request::Command(self.required(&["command"])?);
            return Ok(());
        }
        let name = self.required(&["tool_name", "toolName"])?;
        let Some((_, tool)) = host.tools.iter().find(|(known, _)| *known == name) else { return Ok(()) };
        let raw = self.raw(&["tool_input", "toolArgs"]).ok_or("it has no `tool_input`")?;
        // Older Copilot releases send the arguments as JSON in a string, and a patch may be the string itself.
        let quoted: Option<String> = serde_json::from_str(raw).ok();
        let input = match (Payload::parse(quoted.as_deref().unwrap_or(raw).as_bytes()), &quoted) {
            (Err(_), Some(patch)) if *tool == Tool::Patch => {
                event.request = Request::Files { tool: name, touched: patch::touched(patch) };
                return Ok(());
            }
            (input, _) => input.map_err(|_| "its `tool_input` is not a JSON object")?,
        };
        if let Some(directory) =
            input.directory(&["dir_path", "working_directory", "workdir"]).filter(|_| *tool == Tool::Shell)
        {
            event.project = event.project.take().or_else(|| event.cwd.clone());
            event.cwd = Some(event.cwd.take().unwrap_or_default().join(directory));
        }
        let file = |action| {
            Ok::<_, String>(vec![(action, input.required(&["file_path", "notebook_path", "path", "absolute_path"])?)])
        };
        let touched = match tool {
            Tool::Shell => {
                event.request = match input.required(&["command"]) {
                    // Claude Code's Monitor can also watch a socket, with no command.
                    Err(_) if name == "Monitor" && input.raw(&["command"]).is_none() => Request::Other,
                    command => Request::Command(command?),
                };
                return Ok(());
            }
            Tool::Write => file(Action::Overwrite)?,
            Tool::Read => match input.get::<Vec<String>>(&["include", "paths"]) {
                Some(paths) => paths.into_iter().map(|path| (Action::Read, path)).collect(),
                None => file(Action::Read)?,
            },
            Tool::Delete => file(Action::RemoveTree)?,
            Tool::Patch => patch::touched(&input.required(&["command", "input", "patch"])?),
            Tool::Search => input.searched(),
        };
        event.request = Request::Files { tool: name, touched };
        Ok(())
    }

    /// The hosts search with ripgrep: hidden files included, ignored ones not.
    fn searched(&self) -> Vec<(Action, String)> {
        let include = self.get::<String>(&["glob", "include", "include_pattern"]).map(|glob| Search::name_glob(&glob));
        let prints_lines = self.get::<String>(&["output_mode"]).is_none_or(|mode| mode == "content");
        let search = Rc::new(Search {
            // Nothing follows the end of a line, so a search that only lists files matches none.
            expression: if prints_lines { self.get(&["pattern"]).unwrap_or_default() } else { "$.".to_owned() },
            case: if self.get(&["-i"]).unwrap_or(false) { Case::Folded } else { Case::Exact },
            inverted: false,
            include: include.into_iter().collect(),
            exclude: Vec::new(),
            reach: Reach { hidden: true, ignored: self.get(&["no_ignore"]).unwrap_or(false) },
            is_sweeping: false,
        });
        let keys = ["path", "dir_path", "paths"];
        let paths =
            self.get::<Vec<String>>(&keys).unwrap_or_else(|| vec![self.get(&keys).unwrap_or_else(|| ".".to_owned())]);
        paths.into_iter().map(|path| (Action::Search(Rc::clone(&search)), path)).collect()
    }
}
