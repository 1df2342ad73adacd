//! The work tree as it was last seen, which the next step is compared with. It is only a cache: without it, that step
//! begins anew.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::head::Head;
use super::objects::Id;
use super::snapshot::{File, Standing, Storage};
use super::tree::Entry;
use super::{Store, whereabouts};
use crate::system::AbsPath;
use crate::system::folders::Folders;

const FILE: &str = "latest";
/// A row stores each of these as its discriminant, so both lists must be in the order of their enum's variants.
const STORAGES: [Storage; 3] = [Storage::Index, Storage::Repository, Storage::Private];
const STANDINGS: [Standing; 4] = [Standing::Clean, Standing::Modified, Standing::Untracked, Standing::Ignored];

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub id_length: usize,
    pub head: Option<Head>,
    /// The name of the newest record at that time.
    pub mark: String,
    /// The directories whose mode isn't the usual one.
    pub modes: Vec<(String, u32)>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub entry: Entry,
    pub size: u64,
    pub storage: Storage,
    pub standing: Standing,
}

/// A line of JSON, and then the rows in the order of their paths.
pub struct Manifest {
    pub header: Header,
    pub bytes: Vec<u8>,
}

/// The rows of a manifest that is being made.
pub struct Rows(Vec<u8>);

impl Row {
    pub fn of(file: &File) -> Self {
        Self { entry: file.entry, size: file.size, storage: file.storage, standing: file.standing }
    }
}

impl Rows {
    /// With room for about as many as `old` has.
    pub fn like(old: Option<&Manifest>) -> Self {
        const GROWTH: usize = 1 << 16;
        Self(Vec::with_capacity(old.map_or(0, |old| old.bytes.len()) + GROWTH))
    }

    pub fn push(&mut self, path: &[u8], row: &Row) {
        self.0.extend_from_slice(path);
        self.0.extend_from_slice(&[0, row.storage as u8, row.standing as u8]);
        self.0.extend_from_slice(&row.entry.mode.to_le_bytes());
        self.0.extend_from_slice(&row.size.to_le_bytes());
        self.0.extend_from_slice(row.entry.id.as_bytes());
    }

    pub fn with_header(mut self, header: &Header) -> serde_json::Result<Vec<u8>> {
        self.0.splice(..0, serde_json::to_vec(header)?.into_iter().chain([b'\n']));
        Ok(self.0)
    }
}

impl Manifest {
    pub fn rows(&self) -> impl Iterator<Item = (&[u8], Row)> {
        let mut rest = &self.bytes[memchr::memchr(b'\n', &self.bytes).map_or(0, |end| end + 1)..];
        std::iter::from_fn(move || {
            let (path, fields) = rest.split_at(memchr::memchr(0, rest)?);
            let ([_, storage, standing], fields) = fields.split_first_chunk()?;
            let (mode, fields) = fields.split_first_chunk()?;
            let (size, fields) = fields.split_first_chunk()?;
            let (id, fields) = fields.split_at_checked(self.header.id_length)?;
            rest = fields;
            let row = Row {
                entry: Entry { mode: u32::from_le_bytes(*mode), id: Id::from_bytes(id) },
                size: u64::from_le_bytes(*size),
                storage: *STORAGES.get(usize::from(*storage))?,
                standing: *STANDINGS.get(usize::from(*standing))?,
            };
            Some((path, row))
        })
    }
}

/// Whether the work tree at `root` has a manifest.
pub fn has_been_seen(folders: &Folders, root: &AbsPath) -> bool {
    whereabouts::store_directory(folders, root).join(FILE).exists()
}

impl Store<'_> {
    pub(super) fn manifest_file(&self) -> PathBuf {
        self.directory.join(FILE)
    }

    pub(super) fn manifest(&self) -> Option<Manifest> {
        let bytes = fs::read(self.manifest_file()).ok()?;
        let header: Header = serde_json::from_slice(&bytes[..memchr::memchr(b'\n', &bytes)?]).ok()?;
        (header.id_length == self.id_length).then_some(Manifest { header, bytes })
    }
}
