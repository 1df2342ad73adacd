//! The little that the hook needs from a host's own settings.

use serde_json::Value;

use super::trust_mark;
use crate::hosts::{Files, FoundFrom, Layer};
use crate::limits;
use crate::system::folders::Folders;
use crate::system::git::Repo;
use crate::system::path::after_tilde;
use crate::system::{AbsPath, FileSystem, View, listing};
use crate::value::text;

/// The settings files that a host reads in one project, whether or not they exist.
pub struct SettingsFiles<'a> {
    disk: &'a dyn FileSystem,
    files: &'static Files,
    project: AbsPath,
    /// From the weakest to the strongest.
    pub paths: Vec<(AbsPath, Layer)>,
}

/// The directories that one settings file adds to the agent's.
pub struct Added {
    pub file: AbsPath,
    /// As they are written.
    pub directories: Vec<String>,
    /// The mark that has to exist before they count. `None` if the file is the user's own.
    pub trust_mark: Option<AbsPath>,
}

impl<'a> SettingsFiles<'a> {
    /// `folder` is the host's own, wherever it has been moved. The agent was started in `start`, in the project.
    pub fn new(
        disk: &'a dyn FileSystem,
        files: &'static Files,
        folder: &AbsPath,
        project: &AbsPath,
        start: &AbsPath,
    ) -> Self {
        let mut paths = vec![(folder.join(files.user_settings), Layer::User)];
        let outer = if files.found_from == FoundFrom::TheirOwnFolder { start } else { project };
        for (name, layer) in [(Some(files.project_settings), Layer::Project), (files.local_settings, Layer::Local)] {
            for file in name.into_iter().flat_map(|name| [outer.join(name), start.join(name)]) {
                if paths.iter().all(|(known, _)| *known != file) {
                    paths.push((file, layer));
                }
            }
        }
        for folder in files.managed.iter().filter_map(|folder| AbsPath::parse(folder)) {
            let Some(stem) = files.managed_stem.filter(|_| disk.metadata(&folder).is_some()) else { continue };
            let parts = folder.join(&format!("{stem}.d"));
            // The host can't see more of them either.
            let (entries, _) = listing::apart(disk.list(&parts, limits::DIRECTORY_ENTRIES));
            let mut names: Vec<String> = entries.into_iter().map(|(name, _)| name).collect();
            names.retain(|name| name.ends_with(".json"));
            names.sort();
            paths.push((folder.join(&format!("{stem}.json")), Layer::Managed));
            paths.extend(names.iter().map(|name| (parts.join(name), Layer::Managed)));
        }
        Self { disk, files, project: project.clone(), paths }
    }

    /// What `file` has at a JSON pointer. Most files lack it, and those aren't parsed.
    fn value(&self, file: &AbsPath, pointer: &str) -> Option<Value> {
        let source = text::from_file(&self.disk.read(file, limits::SCRIPT_BYTES).ok()?);
        if !source.contains(pointer.rsplit('/').next()?) {
            return None;
        }
        let mut settings: Value = jsonc_parser::parse_to_serde_value(&source, &Default::default()).ok()?;
        settings.pointer_mut(pointer).map(Value::take)
    }

    /// Whether the strongest file that sets the flag at a JSON pointer sets it to true.
    pub fn is_on(&self, pointer: &str) -> bool {
        self.paths.iter().rev().find_map(|(file, _)| self.value(file, pointer)).is_some_and(|flag| flag == true)
    }

    /// The files that add directories.
    pub fn added(&self, folders: &Folders) -> Vec<Added> {
        let in_file = |(file, layer): &(AbsPath, Layer)| {
            let listed = self.value(file, self.files.added_directories?)?;
            let directories: Vec<String> =
                listed.as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect();
            let trust_mark = (!self.is_users_own(file, *layer))
                .then(|| trust_mark(folders, &self.project, listed.to_string().as_bytes()));
            (!directories.is_empty()).then(|| Added { file: file.clone(), directories, trust_mark })
        };
        self.paths.iter().filter_map(in_file).collect()
    }

    /// A file that git tracks, or may, comes with the project, whatever its name says.
    fn is_users_own(&self, file: &AbsPath, layer: Layer) -> bool {
        match layer {
            Layer::User | Layer::Managed => true,
            Layer::Project => false,
            Layer::Local => {
                let real = View::real_path(self.disk, file);
                let repo = real.parent().and_then(|folder| Repo::around(self.disk, &folder));
                repo.is_some_and(|repo| repo.top == self.project && repo.tracks(&real) == Some(false))
            }
        }
    }
}

impl Added {
    pub fn counts(&self, disk: &dyn FileSystem) -> bool {
        self.trust_mark.as_ref().is_none_or(|mark| disk.metadata(mark).is_some())
    }

    /// The directories, for an agent that was started in `start`.
    pub fn paths(&self, home: &AbsPath, start: &AbsPath) -> impl Iterator<Item = AbsPath> {
        self.directories.iter().map(move |written| match after_tilde(written) {
            Some(rest) => home.join(rest.trim_start_matches('/')),
            None => start.join(written),
        })
    }
}
