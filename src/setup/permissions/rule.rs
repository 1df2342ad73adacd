//! One permission rule: `Tool` or `Tool(specifier)`.

use std::fmt;

use super::{HostSettings, SettingsFile};
use crate::guard::absolute;
use crate::system::{AbsPath, Disk, PathGlob};
use crate::value::{pattern, text};

pub struct Rule<'s> {
    written: &'s str,
    pub tool: &'s str,
    /// `None` for the whole tool.
    pub specifier: Option<&'s str>,
    file: &'s SettingsFile,
    settings: &'s HostSettings,
}

impl<'s> Rule<'s> {
    pub fn new(written: &'s str, file: &'s SettingsFile, settings: &'s HostSettings) -> Self {
        let scoped = written.trim().strip_suffix(')').and_then(|rule| rule.split_once('('));
        let (tool, specifier) = scoped.map_or((written.trim(), None), |(tool, specifier)| (tool, Some(specifier)));
        Self { written, tool, specifier: specifier.filter(|specifier| !matches!(*specifier, "*" | "")), file, settings }
    }

    /// `*` is any text. A final ` *` or `:*` also matches the command without arguments.
    pub fn matches_command(&self, command: &str) -> bool {
        let wildcard = |specifier: &str| {
            let mut glob = String::new();
            pattern::push_escaped(&mut glob, specifier);
            pattern::matches(&glob.replace("\\*", "*"), command)
        };
        pattern::matches(self.tool, "Bash")
            && self.specifier.is_none_or(|specifier| {
                match specifier.strip_suffix(":*").or(specifier.strip_suffix(" *")) {
                    Some(prefix) => wildcard(prefix) || wildcard(&format!("{prefix} *")),
                    None => wildcard(specifier),
                }
            })
    }

    /// Whether it takes its paths out of the earlier rules of its file.
    pub fn is_exception_to(&self, earlier: &Self) -> bool {
        self.specifier.is_some_and(|specifier| specifier.starts_with('!')) && self.file.path == earlier.file.path
    }

    /// `//` starts at the root and `~/` in home. `/` starts in the project, or in the folder of the user's settings.
    fn anchored(&self) -> Option<String> {
        let specifier = self.specifier?.trim_start_matches('!');
        let is_projects =
            self.file.path.starts_with(&self.settings.project) && self.settings.project != self.settings.home;
        let base = if is_projects { &self.settings.project } else { self.file.path.parent()? };
        Some(match specifier.strip_prefix('/') {
            Some(rest) if rest.starts_with('/') => rest.to_owned(),
            Some(rest) => format!("{}/{rest}", base.display()),
            None => specifier.to_owned(),
        })
    }

    pub fn matches_path(&self, tool: &str, path: &AbsPath) -> bool {
        let (home, project) = (absolute(&self.settings.home), absolute(&self.settings.project));
        self.tool == tool
            && self.anchored().is_some_and(|glob| PathGlob::new(&glob, &home, &project, &Disk::default()).covers(path))
    }

    /// The path of an `Edit` or `Write` rule, with its wildcards as text.
    pub fn edited_path(&self) -> Option<AbsPath> {
        let path = self.anchored().filter(|_| matches!(self.tool, "Edit" | "Write"))?;
        Some(path.strip_prefix("~/").map_or_else(
            || absolute(&self.settings.project).join(&path),
            |rest| absolute(&self.settings.home).join(rest),
        ))
    }

    /// Whether this rule matches all that `other` does. The other's wildcards are taken as text, which only a wildcard matches.
    pub fn covers(&self, other: &Self) -> bool {
        match (self.specifier, other.specifier) {
            _ if !pattern::matches(self.tool, other.tool) && !other.tool.starts_with(&format!("{}__", self.tool)) => {
                false
            }
            (None, _) => true,
            (Some(_), None) => false,
            (Some(specifier), _) if specifier.starts_with('!') => false,
            (_, Some(specifier)) if other.tool == "Bash" => self.matches_command(&specifier.replace(":*", " *")),
            (_, Some(_)) if matches!(other.tool, "Read" | "Edit" | "Write") => {
                let as_edit = Self { tool: "Edit", ..*other };
                as_edit
                    .edited_path()
                    .is_some_and(|path| self.matches_path(other.tool, &path) && !self.has_exception_for(&path))
            }
            (ours, theirs) => ours == theirs,
        }
    }

    pub fn has_exception_for(&self, path: &AbsPath) -> bool {
        self.settings
            .rules("/permissions/deny")
            .iter()
            .any(|rule| rule.is_exception_to(self) && rule.matches_path(self.tool, path))
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = absolute(&self.file.path).abbreviated(&absolute(&self.settings.home));
        f.write_str(&text::printable(&format!("`{}` in {file}", self.written)))
    }
}
