//! What a host does when a hook answers `ask`.

use std::collections::HashSet;

use serde_json::Value;

use crate::value::pattern::{Case, Pattern};

pub enum Asks {
    /// It runs the call, hangs or ignores the answer.
    Never,
    /// It prompts, but for the modes in which it refuses instead.
    Unless { refusing_modes: &'static [&'static str] },
    /// It prompts, unless its permission mode or a check of its own gets in the way.
    Mostly {
        /// The modes in which it refuses where it would prompt.
        refusing_modes: &'static [&'static str],
        own_check: &'static OwnCheck,
    },
}

/// A host's own safety check. Where that objects to a call, its objection replaces the hook's ask, and the permission
/// mode then decides as if the hook had said nothing.
pub struct OwnCheck {
    /// The modes in which the user is still asked. In any other the call runs, or a model decides.
    pub holding_modes: &'static [&'static str],
    /// Globs for a name in a path that it objects to, in any letter case.
    pub names: &'static [&'static str],
    /// Likewise for names that Windows would read as another.
    pub odd_names: &'static [&'static str],
    /// Runs of names that it objects to.
    pub folders: &'static [&'static str],
    /// Runs of names that it passes over.
    pub exempt: &'static [&'static str],
    /// The programs whose operands it takes for paths, whether or not the command gets to run. It also reads the targets
    /// of redirections, and objects to a command that is put in the background.
    pub programs: &'static [&'static str],
    /// Likewise, but one of their operands is a script.
    pub editors: &'static [&'static str],
    /// Adds to a reply what puts a reason into its own prompt about a command, given the call's arguments.
    pub add_to_prompt: fn(&mut Value, Value, &str),
}

impl OwnCheck {
    /// The part of `path` that the host protects.
    pub fn protected_part(&self, path: &str) -> Option<String> {
        let whole = format!("/{}/", path.to_ascii_lowercase());
        let path = self.exempt.iter().fold(whole, |path, exempt| path.replace(&format!("/{exempt}/"), "/"));
        let folder = self.folders.iter().find(|folder| path.contains(&format!("/{folder}/")));
        folder.map(|folder| (*folder).to_owned()).or_else(|| name_among(self.names, &path))
    }

    /// The part of `path` that the host objects to, for either reason.
    pub fn objectionable_part(&self, path: &str) -> Option<String> {
        self.protected_part(path).or_else(|| name_among(self.odd_names, path))
    }
}

fn name_among(globs: &[&str], path: &str) -> Option<String> {
    let patterns: Vec<Pattern> = globs.iter().map(|glob| Pattern::new(glob, Case::Folded)).collect();
    let mut seen = HashSet::new();
    let mut names = path.split('/').filter(|name| !matches!(*name, "" | "." | "..") && seen.insert(*name));
    names.find(|name| patterns.iter().any(|pattern| pattern.matches(name))).map(str::to_owned)
}
