//! The secrets that are known around a call, and the text that a call writes.

use std::collections::BTreeSet;

use super::Guard;
use crate::effect::{Author, Effect, Location, Outlet, What};
use crate::limits;
use crate::policy::secrets::known::{self, Known};
use crate::system::{AbsPath, Kind};
use crate::value::text;

impl Guard<'_> {
    /// The secrets of the environment, of the user, and of the project's folders that are at hand: the working one, and
    /// those that `command` names, each with the folders above it.
    pub fn known_secrets(&self, command: &str) -> Known {
        /// Each costs a listing, after every call.
        const NAMED_FOLDERS: usize = 8;
        let command = &command[..command.floor_char_boundary(limits::PATH_BYTES)];
        let words: Vec<&str> = command.split(|c: char| c.is_whitespace() || "'\";&|<>()=".contains(c)).collect();
        let (paths, names): (Vec<&str>, Vec<&str>) = words
            .iter()
            .skip(1)
            .filter(|word| !word.is_empty() && !word.starts_with('-'))
            .partition(|word| word.contains('/'));
        let names = names.into_iter().take(NAMED_FOLDERS).map(|name| self.context.cwd.join(name));
        let names = names.filter(|path| self.places.disk.kind(path) == Some(Kind::Directory));
        let named = paths.into_iter().take(NAMED_FOLDERS).map(|path| self.context.cwd.join(path)).chain(names);
        let mut folders = BTreeSet::from([self.project_directory().clone(), self.context.cwd.clone()]);
        for path in named.chain([self.context.cwd.clone()]).filter(|path| path != self.project_directory()) {
            if let Some(root) = self.places.work_tree_of(&path) {
                let above = path.ancestors().take_while(|folder| folder.is_within(&root));
                folders.extend(above.filter(|folder| self.places.disk.kind(folder) == Some(Kind::Directory)));
            }
        }
        self.policy().known_secrets(&self.context.variables(), &folders)
    }

    /// Adds the effects of `text` on the files that the agent's own call writes to: it may hold a secret, or a mask.
    pub(super) fn add_written(&self, effects: &mut Vec<Effect>, text: &dyn Fn() -> String) {
        let written = effects.iter().filter(|effect| effect.site.author == Author::Line).filter_map(|effect| {
            match &effect.what {
                What::Path(action, target)
                    if action.writes()
                        && let Location::Resolved(file) = &target.location =>
                {
                    Some((file.path.clone(), effect.site.clone()))
                }
                _ => None,
            }
        });
        let written: Vec<_> =
            written.filter(|(file, _)| !file.as_str().starts_with("/dev/")).take(limits::LAST_OPERANDS).collect();
        let Some((first, _)) = written.first() else { return };
        let text = text();
        let mut sightings = self.known_secrets(&format!(" {first}")).values_in(&text);
        let probes = sightings.iter().map(|sighting| sighting.probe(&text)).collect();
        let committed = self.policy().committed_among(first, &probes);
        sightings.retain(|sighting| !committed.contains(sighting.probe(&text)));
        for (file, site) in written {
            let is_new = |part: &str| !self.holds(&file, part);
            let mask =
                known::masks_in(&text).take(limits::LAST_OPERANDS).any(is_new).then(|| What::WritesMask(file.clone()));
            let secret = sightings.iter().take(limits::LAST_OPERANDS).find(|sighting| is_new(sighting.probe(&text)));
            let secret = secret.map(|sighting| What::Leak(sighting.source.clone(), Outlet::File(file.clone())));
            effects.extend(mask.into_iter().chain(secret).map(|what| Effect { what, site: site.clone() }));
        }
    }

    fn holds(&self, file: &AbsPath, part: &str) -> bool {
        self.places.disk.read(file, limits::SCRIPT_BYTES).is_ok_and(|bytes| text::from_file(&bytes).contains(part))
    }
}
