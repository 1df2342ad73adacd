//! Trees in git's format. A private tree differs only in keeping every permission bit.

use std::collections::BTreeMap;
use std::io;

use super::objects::{Id, Type};

pub const DIRECTORY: u32 = 0o040_000;
pub const FILE: u32 = 0o100_000;
pub const SYMLINK: u32 = 0o120_000;
pub const SUBMODULE: u32 = 0o160_000;
const TYPE: u32 = 0o170_000;
/// Written as plain `40000`, so that an ordinary tree is the same object as git's.
pub const USUAL_DIRECTORY: u32 = DIRECTORY | 0o755;

#[derive(Clone, Copy, PartialEq)]
pub struct Entry {
    pub mode: u32,
    pub id: Id,
}

/// A tree object, and where its directory is.
pub struct Tree {
    pub id: Id,
    pub bytes: Vec<u8>,
    /// With a trailing slash; empty for the top.
    pub path: Vec<u8>,
}

pub fn kind(mode: u32) -> u32 {
    mode & TYPE
}

/// The directory of `path`, with its trailing slash.
pub fn parent(path: &[u8]) -> &[u8] {
    &path[..memchr::memrchr(b'/', path).map_or(0, |at| at + 1)]
}

/// The last part of `path`.
pub fn name(path: &[u8]) -> &[u8] {
    &path[parent(path).len()..]
}

/// How the paths below `directory` begin: with it and a slash, or for the root with nothing.
pub fn prefix_below(directory: &[u8]) -> Vec<u8> {
    if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() }
}

/// Whether `path` is `directory` or lies below it. Everything is within the root, whose path is empty.
pub fn is_within(path: &[u8], directory: &[u8]) -> bool {
    directory.is_empty() || path.strip_prefix(directory).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}

/// `path` and the directories above it, nearest first, down to the root's empty path.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::once(path).chain(memchr::memrchr_iter(b'/', path).map(|end| &path[..end])).chain([&b""[..]])
}

/// The id of the top one of the trees that [`build`] gives.
pub fn top(trees: &[Tree]) -> io::Result<Id> {
    trees.last().map(|tree| tree.id).ok_or_else(|| io::Error::other("a snapshot has no top"))
}

/// The mode as git records it.
pub fn git_mode(mode: u32) -> u32 {
    match kind(mode) {
        FILE if mode & 0o100 == 0 => FILE | 0o644,
        FILE => FILE | 0o755,
        other => other,
    }
}

/// Builds trees from paths in byte order, which is git's order if a directory's path ends in a slash. A directory
/// needs an entry only to be kept when empty. Children come before their parents, so the top is last.
pub fn build<'a>(
    entries: impl Iterator<Item = (&'a [u8], Entry)>,
    directory_modes: &BTreeMap<Vec<u8>, u32>,
    id_length: usize,
) -> io::Result<Vec<Tree>> {
    let mut builder = Builder { open: vec![(Vec::new(), Vec::new())], done: Vec::new(), directory_modes, id_length };
    for (path, entry) in entries {
        while builder.open.last().is_some_and(|(open, _)| !path.starts_with(open)) {
            builder.close()?;
        }
        let known = builder.open.last().map_or(0, |(open, _)| open.len());
        for end in memchr::memchr_iter(b'/', &path[known..]) {
            builder.open.push((path[..=known + end].to_vec(), Vec::new()));
        }
        if let Some((directory, bytes)) = builder.open.last_mut().filter(|(directory, _)| directory.len() < path.len())
        {
            append(bytes, &path[directory.len()..], entry);
        }
    }
    while !builder.open.is_empty() {
        builder.close()?;
    }
    Ok(builder.done)
}

struct Builder<'a> {
    /// The directories above the current path, each with its entries so far.
    open: Vec<(Vec<u8>, Vec<u8>)>,
    done: Vec<Tree>,
    directory_modes: &'a BTreeMap<Vec<u8>, u32>,
    id_length: usize,
}

impl Builder<'_> {
    fn close(&mut self) -> io::Result<()> {
        let Some((path, bytes)) = self.open.pop() else { return Ok(()) };
        let id = Id::of_content(self.id_length, Type::Tree, &bytes)?;
        if let Some((parent, siblings)) = self.open.last_mut() {
            let mode =
                self.directory_modes.get(&path).copied().filter(|mode| *mode != USUAL_DIRECTORY).unwrap_or(DIRECTORY);
            append(siblings, &path[parent.len()..path.len() - 1], Entry { mode, id });
        }
        self.done.push(Tree { id, bytes, path });
        Ok(())
    }
}

fn append(tree: &mut Vec<u8>, name: &[u8], entry: Entry) {
    let digits =
        (0..6).rev().map(|place| b'0' + (entry.mode >> (3 * place) & 7) as u8).skip_while(|digit| *digit == b'0');
    tree.extend(digits);
    [b" ", name, b"\0", entry.id.as_bytes()].iter().for_each(|part| tree.extend_from_slice(part));
}

/// A tree's entries. A name that could lead out of the directory makes it invalid.
pub fn parse(mut bytes: &[u8], id_length: usize) -> io::Result<Vec<(Vec<u8>, Entry)>> {
    let mut entries = Vec::new();
    let mut next = || {
        let (head, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
        let (mode, name) = head.split_at(memchr::memchr(b' ', head)?);
        let (mode, name) = (u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?, &name[1..]);
        let is_safe = !name.contains(&b'/') && !matches!(name, b"" | b"." | b"..");
        let (id, rest) = rest[1..].split_at_checked(id_length).filter(|_| is_safe)?;
        bytes = rest;
        Some((name.to_vec(), Entry { mode, id: Id::from_bytes(id) }))
    };
    entries.extend(std::iter::from_fn(&mut next));
    if bytes.is_empty() { Ok(entries) } else { Err(io::Error::other("a stored tree is damaged")) }
}
