//! The secret values that are known on this machine, to be found again in any text. They are only ever in memory.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem;

use super::names::{self, Named, TOKEN_FILES};
use crate::limits;
use crate::policy::Policy;
use crate::system::git::Repo;
use crate::system::{AbsPath, Kind, listing};
use crate::value::credential::{self, Found, Grade, shapes};
use crate::value::secret::{Origin, Source};
use crate::value::text;

const MASK_START: &str = "[masked by rootfence: ";

#[derive(Default)]
pub struct Known(Vec<(String, Source)>);

/// A secret in a text.
pub struct Sighting {
    pub range: Range<usize>,
    pub source: Source,
}

impl Known {
    fn add(&mut self, origin: &Origin, found: &Found, text: &str) {
        let source = Source { origin: origin.clone(), name: found.name.as_deref().map(Into::into) };
        let room = limits::KNOWN_SECRETS.saturating_sub(self.0.len());
        self.0.extend(
            credential::telltales(found, text).into_iter().take(room).map(|value| (value.to_owned(), source.clone())),
        );
    }

    /// The known values in `text`.
    pub fn values_in(&self, text: &str) -> Vec<Sighting> {
        let sightings = self.0.iter().flat_map(|(value, source)| {
            memmem::find_iter(text.as_bytes(), value)
                .map(|at| Sighting { range: at..at + value.len(), source: source.clone() })
        });
        sightings.collect()
    }

    /// Those, and what has the shape of a token or a private key.
    pub fn secrets_in(&self, text: &str) -> Vec<Sighting> {
        let shaped = shapes::find(text).chain(shapes::url_passwords(text)).map(|(range, what)| Sighting {
            range,
            source: Source { origin: Origin::Unseen(what.into()), name: None },
        });
        self.values_in(text).into_iter().chain(shaped).collect()
    }
}

impl Sighting {
    /// The part of it that git is asked about, which is one line.
    pub fn probe<'t>(&self, text: &'t str) -> &'t str {
        let whole = &text[self.range.clone()];
        if whole.contains('\n') {
            whole.split_whitespace().max_by_key(|word| word.len()).unwrap_or(whole)
        } else {
            whole
        }
    }
}

pub fn mask(source: &Source) -> String {
    format!("{MASK_START}{}]", source.label())
}

/// `text` with what `stand_in` gives for each of the `sightings`. Those that overlap become one.
pub fn replaced(text: &str, sightings: &mut Vec<Sighting>, stand_in: impl Fn(&Source) -> String) -> String {
    sightings.sort_by_key(|sighting| sighting.range.start);
    sightings.dedup_by(|later, first| {
        let overlaps = later.range.start < first.range.end;
        if overlaps {
            first.range.end = first.range.end.max(later.range.end);
        }
        overlaps
    });
    let (mut out, mut at) = (String::with_capacity(text.len()), 0);
    for sighting in sightings {
        out.extend([&text[at..sighting.range.start], &stand_in(&sighting.source)]);
        at = sighting.range.end;
    }
    out + &text[at..]
}

/// The masks in `text`.
pub fn masks_in(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), MASK_START)
        .map(|at| text[at..].split_inclusive([']', '\n']).next().unwrap_or(""))
}

impl Policy<'_> {
    /// The secrets of the `variables`, of the files in these `folders`, and of the user's files of tokens.
    pub fn known_secrets(&self, variables: &[(String, String)], folders: &BTreeSet<AbsPath>) -> Known {
        let (disk, mut known) = (self.places.disk, Known::default());
        let may_be_any = !self.settings.secrets.is_empty();
        let in_folders = folders.iter().flat_map(|folder| {
            let (entries, _) = listing::apart(disk.list(folder, limits::FOLLOWED_ITEMS));
            let is_wanted = |(name, kind): &(String, Kind)| {
                *kind != Kind::Directory && (may_be_any || names::may_be_named(name.as_bytes()))
            };
            entries.into_iter().filter(is_wanted).map(|(name, _)| folder.join(&name))
        });
        let in_home = TOKEN_FILES.iter().chain(&[".npmrc"]).map(|listed| self.places.home.join(listed));
        let of_hosts = self
            .places
            .host_folders()
            .flat_map(|(files, folder)| files.secrets.iter().map(move |name| folder.join(name)));
        for file in in_folders.chain(in_home.chain(of_hosts).filter(|file| disk.metadata(file).is_some())) {
            let Some(named) = self.named(&file) else { continue };
            let Ok(bytes) = disk.read(&file, limits::KNOWN_FILE_BYTES) else { continue };
            let (text, origin) = (text::from_file(&bytes), Origin::File(file.as_str().into()));
            let least = match named {
                Named::SecretWith(sign) if !text.contains(sign) => continue,
                Named::Settings => Grade::Credential,
                _ => Grade::Doubtful,
            };
            let found = credential::in_settings(&text);
            found.iter().filter(|found| found.grade >= least).for_each(|found| known.add(&origin, found, &text));
        }
        for (name, value) in variables {
            if let Some(range) = credential::in_variable(name, value) {
                known.add(
                    &Origin::Environment,
                    &Found { name: Some(name.clone()), range, grade: Grade::Credential },
                    value,
                );
            }
        }
        known
    }

    /// Those of `probes` that the last commit around `directory` holds, in any file. If git can't tell, none.
    pub fn committed_among<'p>(&self, directory: &AbsPath, probes: &BTreeSet<&'p str>) -> BTreeSet<&'p str> {
        let Some(repo) = Repo::around(self.places.disk, directory).filter(|_| !probes.is_empty()) else {
            return BTreeSet::new();
        };
        let asked: Vec<&str> = probes.iter().copied().take(limits::GIT_COMMANDS).collect();
        // On its standard input, where no other process sees them.
        let args = ["grep", "--no-color", "--no-recurse-submodules", "-I", "-F", "-h", "-o", "-f", "-", "HEAD"];
        let found = self.git_at(&repo.top).run(&args, asked.join("\n").into_bytes()).unwrap_or_default();
        asked.into_iter().filter(|probe| memmem::find(&found, probe.as_bytes()).is_some()).collect()
    }
}
