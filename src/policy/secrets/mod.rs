//! Credential files: which they are, and what in them is secret.

mod exposure;
pub mod known;
mod losses;
mod names;
mod search;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::rc::Rc;

pub(super) use self::losses::destroyed_by;
use self::names::Named;
pub use self::names::{is_named_as_secret, may_be_key, may_be_named};
use super::Policy;
use crate::limits;
use crate::system::{AbsPath, Kind, PathGlob};
use crate::value::credential::{self, Contents, Grade, shapes};
use crate::value::text;

/// An entry of the config's `secrets`. The last one that covers a path holds.
pub enum SecretPattern {
    Adds(PathGlob),
    /// Written with a `!`.
    Excepts(PathGlob),
}

/// What has been found out about each file so far.
#[derive(Default)]
pub(super) struct Secrets {
    /// The least grade that is secret in it. `None`: it is no secret.
    grades: BTreeMap<AbsPath, Option<Grade>>,
    contents: BTreeMap<AbsPath, Option<Rc<Contents>>>,
}

impl Policy<'_> {
    /// Whether a file below `root` may be a secret whatever its name.
    pub fn has_secrets_of_any_name_near(&self, root: &AbsPath) -> bool {
        !self.settings.secrets.is_empty()
            || names::listed(self.places).iter().any(|folder| folder.is_within(root) || root.is_within(folder))
    }

    /// What the config says of `path`, if anything.
    fn is_configured_secret(&self, path: &AbsPath) -> Option<bool> {
        self.settings.secrets.iter().rev().find_map(|pattern| match pattern {
            SecretPattern::Adds(glob) => glob.covers(path).then_some(true),
            SecretPattern::Excepts(glob) => glob.covers(path).then_some(false),
        })
    }

    fn named(&self, path: &AbsPath) -> Option<Named> {
        match self.is_configured_secret(path) {
            Some(is_secret) => is_secret.then_some(Named::Secret),
            None => names::of(path, self.places),
        }
    }

    /// Whether a credential that is written to `path` is guarded there.
    pub fn is_place_for_secrets(&self, path: &AbsPath) -> bool {
        self.named(path).is_some()
    }

    /// Whether `path` is a credential file or a folder of them. None is ever saved.
    pub fn is_secret(&self, path: &AbsPath) -> bool {
        self.least_secret_grade(path).is_some()
    }

    fn least_secret_grade(&self, path: &AbsPath) -> Option<Grade> {
        let (named, metadata) = (self.named(path), self.places.disk.metadata(path));
        let may_be_key =
            metadata.is_some_and(|file| file.kind == Kind::File && may_be_key(path.name().as_bytes(), file.size));
        match named {
            // Python users often call their virtual environment `.env`.
            Some(Named::Secret)
                if path.name().starts_with(".env") && self.places.disk.kind(path) == Some(Kind::Directory) =>
            {
                None
            }
            Some(Named::Secret) => Some(Grade::Doubtful),
            None if !may_be_key || self.is_configured_secret(path).is_some() => None,
            _ => *self.secrets.borrow_mut().grades.entry(path.clone()).or_insert_with(|| self.by_content(path, named)),
        }
    }

    fn by_content(&self, path: &AbsPath, named: Option<Named>) -> Option<Grade> {
        let text = match self.start_of(path) {
            Ok(bytes) => text::from_file(&bytes),
            // What the user may not read, `sudo` may.
            Err(error) => {
                return named.filter(|_| error.kind() == ErrorKind::PermissionDenied).map(|_| Grade::Doubtful);
            }
        };
        match named {
            _ if shapes::is_key_file(&text) => Some(Grade::Doubtful),
            Some(Named::SecretWith(sign)) if text.contains(sign) => Some(Grade::Doubtful),
            Some(Named::Settings) if credential::is_in(&text) => Some(Grade::Credential),
            _ => None,
        }
    }

    fn start_of(&self, path: &AbsPath) -> io::Result<Vec<u8>> {
        let mut start = Vec::with_capacity(1024);
        self.places.disk.open(path)?.take(limits::SECRET_BYTES as u64 + 1).read_to_end(&mut start)?;
        Ok(start)
    }

    /// What `file` holds, if any of that mustn't be shown. A file that is committed, unchanged and free of credentials
    /// is no secret.
    pub fn secret_contents(&self, file: &AbsPath) -> Option<Rc<Contents>> {
        let least = self.least_secret_grade(file)?;
        let read = || match self.start_of(file) {
            Ok(bytes) if bytes.len() <= limits::SECRET_BYTES => {
                let contents = Contents::of(&bytes, least);
                (self.holds_credential(file, &contents) || !self.is_committed(file)).then_some(contents)
            }
            _ => Some(Contents::Opaque),
        };
        self.secrets.borrow_mut().contents.entry(file.clone()).or_insert_with(|| read().map(Rc::new)).clone()
    }

    /// Whether `contents` has a real credential. In a file of settings, a short or ordinary value is taken for an example.
    fn holds_credential(&self, file: &AbsPath, contents: &Contents) -> bool {
        let Contents::Text(text, found) = contents else { return true };
        let mut credentials = found.iter().filter(|found| found.grade == Grade::Credential);
        match self.named(file) {
            _ if self.is_configured_secret(file) == Some(true) || shapes::is_key_file(text) => true,
            Some(Named::Settings) => credentials.any(|found| !credential::telltales(found, text).is_empty()),
            _ => credentials.next().is_some(),
        }
    }

    /// Whether showing all of `path` would show a secret.
    fn is_hidden(&self, path: &AbsPath) -> bool {
        self.secret_contents(path).is_some()
    }
}
