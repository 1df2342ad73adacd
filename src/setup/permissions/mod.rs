//! Claude Code's own permission rules: what it will finally do with a command, and why. The hook never uses this.

mod predict;
mod rule;

use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::Value;

pub use self::predict::{Hook, Mode, Prediction};
use self::rule::Rule;
use crate::guard::Guard;
use crate::hosts::schema::Schema;
use crate::hosts::{self, Host, Layer, Registration};
use crate::limits;
use crate::setup::install::acceptance::read_as_host;
use crate::setup::install::handler::Handler;
use crate::setup::install::plugin;
use crate::system::Kind;
use crate::value::text;

/// Every settings file that a host reads, from the weakest to the strongest.
pub struct HostSettings {
    pub files: Vec<SettingsFile>,
    pub ignored: Vec<Ignored>,
    project: PathBuf,
    home: PathBuf,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub value: Value,
    pub layer: Layer,
}

/// A file that the host leaves out, or a plugin that can't be vouched for.
pub struct Ignored {
    pub path: PathBuf,
    pub faults: Vec<String>,
    /// Whether rootfence's own settings are, or may be, lost with it.
    pub has_guard: bool,
}

impl SettingsFile {
    pub fn is_managed(&self) -> bool {
        self.layer == Layer::Managed
    }

    /// Whether it comes with the project, so that somebody else may have written it.
    pub fn is_shared(&self) -> bool {
        matches!(self.layer, Layer::Project | Layer::Local)
    }
}

/// The settings in a file, or its faults.
fn read(host: &Host, layer: Layer, bytes: &[u8]) -> Result<Value, Vec<String>> {
    match &host.registration {
        // An administrator's file loses only its faulty values.
        Registration::Settings(entries) if layer == Layer::Managed => {
            read_as_host(bytes, &Schema { expects: &[], ..entries.schema })
        }
        Registration::Settings(entries) => read_as_host(bytes, &entries.schema),
        Registration::Plugin(source) => plugin::as_settings(&text::from_file(bytes), host, source).ok_or_else(|| {
            vec!["it is from another version of rootfence, or was edited, so it may not call the hook".to_owned()]
        }),
    }
}

impl HostSettings {
    /// Those of the guard's host, in its project.
    pub fn load(guard: &Guard<'_>) -> Self {
        let (disk, host) = (guard.places.disk, guard.context.host);
        let (project, home) = (guard.project_directory().to_os(), guard.context.folders.home.to_os());
        let mut settings = Self { files: Vec::new(), ignored: Vec::new(), project, home };
        for (file, layer) in guard.host_settings().paths {
            let (settings_or_faults, has_guard) = match disk.read(&file, limits::SCRIPT_BYTES) {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
                // Inside the sandbox, a device lies where a settings file is missing.
                Err(_) if disk.kind(&file) == Some(Kind::Special) => continue,
                Err(error) => (Err(vec![error.to_string()]), true),
                Ok(bytes) => (read(host, layer, &bytes), memchr::memmem::find(&bytes, b"rootfence").is_some()),
            };
            match settings_or_faults {
                Ok(value) => settings.files.push(SettingsFile { path: file.to_os(), value, layer }),
                Err(faults) => settings.ignored.push(Ignored { path: file.to_os(), faults, has_guard }),
            }
        }
        settings
    }

    /// The value that wins at a JSON pointer, and its file.
    pub fn winning(&self, pointer: &str) -> Option<(&Value, &SettingsFile)> {
        self.files.iter().rev().find_map(|file| Some((file.value.pointer(pointer)?, file)))
    }

    /// The file that sets the flag at `pointer` to `wanted`, if that wins.
    pub fn flag(&self, pointer: &str, wanted: bool) -> Option<&SettingsFile> {
        self.winning(pointer).filter(|(value, _)| value.as_bool() == Some(wanted)).map(|(_, file)| file)
    }

    /// The strings of the arrays at `pointer`, which add up across files.
    pub fn strings<'s>(&'s self, pointer: &'s str) -> impl Iterator<Item = (&'s str, &'s SettingsFile)> {
        self.files.iter().flat_map(move |file| {
            let items = file.value.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
            items.filter_map(move |item| Some((item.as_str()?, file)))
        })
    }

    /// The files that run the hook before a tool call.
    pub fn with_hook(&self, host: &Host) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().filter(|file| !Handler::all(&file.value, host.events.tool[0]).is_empty())
    }

    pub fn handlers(&self, event: &str) -> Vec<Handler> {
        self.files.iter().flat_map(|file| Handler::all(&file.value, event)).collect()
    }

    fn rules(&self, pointer: &'static str) -> Vec<Rule<'_>> {
        let only_managed = self.flag("/allowManagedPermissionRulesOnly", true).is_some_and(|file| file.is_managed());
        let counted = self.strings(pointer).filter(|(_, file)| file.is_managed() || !only_managed);
        counted.map(|(written, file)| Rule::new(written, file, self)).collect()
    }

    /// Each allow rule that can never take effect, with why.
    pub fn dead_rules(&self) -> Vec<String> {
        let stronger = [("deny", self.rules("/permissions/deny")), ("ask", self.rules("/permissions/ask"))];
        let why_dead = |allow: &Rule<'_>| {
            let covering =
                stronger.iter().find_map(|(kind, rules)| Some((kind, rules.iter().find(|rule| rule.covers(allow))?)));
            let covering = covering
                .map(|(kind, rule)| format!("the {kind} rule {rule} covers it, and comes first however broad it is"));
            covering.or_else(|| {
                allow
                    .edited_path()
                    .and_then(|path| hosts::CLAUDE_CHECK.protected_part(path.as_str()))
                    .map(|part| format!("Claude Code protects {part}, and no allow rule lifts that"))
            })
        };
        self.rules("/permissions/allow")
            .iter()
            .filter_map(|allow| Some(format!("the allow rule {allow} never applies: {}", why_dead(allow)?)))
            .collect()
    }
}
