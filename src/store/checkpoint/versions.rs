//! A file's content before and after a change, for showing it.

use std::io::{self, Read};

use super::compare::{Change, Comparison, Kind};
use super::objects::{Id, Type};
use super::{below, tree};
use crate::system::os::Seen;

pub struct Version {
    /// As git records it.
    pub mode: u32,
    pub is_link: bool,
    pub id: String,
    pub bytes: Vec<u8>,
}

/// `None` where there is no file.
pub struct Versions {
    pub now: Option<Version>,
    pub then: Option<Version>,
}

impl Comparison<'_, '_> {
    /// An error says why they can't be shown.
    pub fn versions(&mut self, change: &Change) -> io::Result<Versions> {
        let store = self.store;
        let on_disk = below(&store.top, &change.path);
        let seen = Seen::at(&on_disk).ok().filter(|_| !change.is_creation());
        if change.is_directory() || seen.is_some_and(|seen| !seen.is(tree::FILE) && !seen.is(tree::SYMLINK)) {
            return Err(io::Error::other("a directory, or in the place of one"));
        } else if store.exclusions.is_secret(&store.absolute(&change.path)) {
            return Err(io::Error::other("it holds credentials"));
        } else if seen.is_some_and(|seen| seen.size > store.config.checkpoints.max_file_bytes()) {
            return Err(io::Error::other("too large"));
        }
        let version = |mode: u32, bytes: Vec<u8>| {
            let id = Id::of_content(store.id_length, Type::Blob, &bytes)?.to_string();
            io::Result::Ok(Version {
                mode: tree::git_mode(mode),
                is_link: tree::kind(mode) == tree::SYMLINK,
                id,
                bytes,
            })
        };
        let mut present = Vec::new();
        if let Some(seen) = seen {
            let (_, mut content) = seen.open(&on_disk)?;
            content.read_to_end(&mut present)?;
        }
        let then = match change.kind {
            Kind::Create(entry) | Kind::Replace(entry) => {
                Some(version(entry.mode, self.reader.bytes(entry.id, Type::Blob)?)?)
            }
            Kind::SetMode(mode) => Some(version(mode, present.clone())?),
            Kind::Delete => None,
        };
        Ok(Versions { now: seen.map(|seen| version(seen.mode, present)).transpose()?, then })
    }
}
