//! A path or glob from the config.

use super::path::after_tilde;
use super::{AbsPath, FileSystem, View};
use crate::value::pattern::{self, Pattern};

/// Names a path and everything below it. `**` stands for any number of directories.
#[derive(Clone, Debug)]
pub struct PathGlob {
    /// The directory that the glob starts in, with links resolved.
    base: AbsPath,
    /// `None` stands for `**`.
    components: Vec<Option<Pattern>>,
}

impl PathGlob {
    /// `~/` starts in `home`, and a relative path in `root`. `{a,b}` is either. A bare name matches at any depth below `root`.
    pub fn new(written: &str, home: &AbsPath, root: &AbsPath, disk: &dyn FileSystem) -> Self {
        let written = written.replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1);
        let written = &pattern::braces_as_groups(&written);
        let full = match after_tilde(written) {
            Some(rest) => home.join(rest.trim_start_matches('/')),
            None if written.trim_end_matches('/').contains('/') || written.starts_with("..") => root.join(written),
            None => root.join("**").join(written),
        };
        let is_literal = |path: &AbsPath| {
            root.is_within(path) || home.is_within(path) || !path.as_str().contains(['*', '?', '[', '(', '\\'])
        };
        let literal = full.ancestors().find(is_literal).unwrap_or_else(AbsPath::root);
        let names = full.relative_to(&literal).unwrap_or("").split_terminator('/');
        let components = names.map(|name| (name != "**").then(|| Pattern::new(name, disk.platform().case))).collect();
        Self { base: View::real_path(disk, &literal), components }
    }

    /// The path at or above `path` that the glob matches.
    pub fn matched(&self, path: &AbsPath) -> Option<AbsPath> {
        let names: Vec<&str> = path.relative_to(&self.base)?.split_terminator('/').collect();
        let mut ends = vec![0];
        for component in &self.components {
            ends = match component {
                None => (*ends.first()?..=names.len()).collect(),
                Some(pattern) => ends
                    .into_iter()
                    .filter(|at| names.get(*at).is_some_and(|name| pattern.matches(name)))
                    .map(|at| at + 1)
                    .collect(),
            };
        }
        Some(self.base.join(&names[..*ends.first()?].join("/")))
    }

    pub fn covers(&self, path: &AbsPath) -> bool {
        self.matched(path).is_some()
    }

    /// The directory below which all its matches lie.
    pub fn base(&self) -> &AbsPath {
        &self.base
    }
}
