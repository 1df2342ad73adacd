//! Claude Code's own permission rules: what it will finally do with a command, and why. The hook never uses this.

mod predict;
mod rule;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::predict::{Mode, Prediction};
use self::rule::Rule;
use crate::config::Folders;
use crate::hosts::Host;
use crate::install::document::{self, Document};
use crate::install::handler::Handler;
use crate::install::{Scope, Target};

const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// Every settings file that a host reads, from the weakest to the strongest.
pub struct HostSettings {
    pub files: Vec<SettingsFile>,
    pub errors: Vec<io::Error>,
    project: PathBuf,
    home: PathBuf,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub value: Value,
    pub is_managed: bool,
    /// Whether it comes with the project, so that somebody else may have written it.
    pub is_shared: bool,
}

impl HostSettings {
    pub fn load(host: &Host, folders: &Folders, project: &Path) -> Self {
        let mut paths =
            [Scope::User, Scope::Project].map(|scope| Target::new(host, scope, folders, project).file).to_vec();
        paths.dedup();
        let users_own = paths[0].clone();
        if host.is_claude() {
            let managed = Path::new(MANAGED);
            let mut parts: Vec<PathBuf> = std::fs::read_dir(managed.join("managed-settings.d"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect();
            parts.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
            parts.sort();
            paths.extend(
                [project.join(".claude/settings.local.json"), managed.join("managed-settings.json")]
                    .into_iter()
                    .chain(parts),
            );
        }
        let mut settings =
            Self { files: Vec::new(), errors: Vec::new(), project: project.to_owned(), home: folders.home.to_os() };
        for path in paths {
            match document::read(&path).and_then(|text| text.map(|text| Document::parse(&text, &path)).transpose()) {
                Ok(Some(document)) => settings.files.push(SettingsFile {
                    is_managed: path.starts_with(MANAGED),
                    is_shared: path != users_own && path.starts_with(project) && !path.starts_with(MANAGED),
                    value: document.value(),
                    path,
                }),
                Ok(None) => {}
                Err(error) => settings.errors.push(error),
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

    pub fn handlers(&self, event: &str) -> Vec<Handler> {
        self.files.iter().flat_map(|file| Handler::all(&file.value, event)).collect()
    }

    fn rules(&self, pointer: &'static str) -> Vec<Rule<'_>> {
        let only_managed = self.flag("/allowManagedPermissionRulesOnly", true).is_some_and(|file| file.is_managed);
        let counted = self.strings(pointer).filter(|(_, file)| file.is_managed || !only_managed);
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
                    .and_then(|path| predict::protected_part(&path))
                    .map(|part| format!("Claude Code protects {part}, and no allow rule lifts that"))
            })
        };
        self.rules("/permissions/allow")
            .iter()
            .filter_map(|allow| Some(format!("the allow rule {allow} never applies: {}", why_dead(allow)?)))
            .collect()
    }
}
