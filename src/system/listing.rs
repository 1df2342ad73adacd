//! The entries of a directory, and whether those are all.

use super::{AbsPath, FileSystem, Kind};

pub type Entries = Vec<(String, Kind)>;

/// All the entries of a directory, or those that could be had. Where there is no directory, there are none.
pub type Listing = Result<Entries, Partial>;

pub struct Partial {
    pub entries: Entries,
    pub cut: Cut,
}

/// Why not everything was seen.
#[derive(Clone, Debug, PartialEq)]
pub enum Cut {
    TooMany,
    Unreadable(AbsPath),
}

/// The entries that could be had, and why those aren't all.
pub fn apart(listing: Listing) -> (Entries, Option<Cut>) {
    match listing {
        Ok(entries) => (entries, None),
        Err(Partial { entries, cut }) => (entries, Some(cut)),
    }
}

/// What a visitor wants of [`walk`] after an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    Enter,
    Skip,
    Stop,
}

/// Visits everything below `top`, nearest first, without following links. Each entry is taken from `budget`. It goes on
/// past a directory that can't be read.
pub fn walk(
    disk: &dyn FileSystem,
    top: &AbsPath,
    budget: &mut usize,
    mut visit: impl FnMut(&AbsPath, Kind) -> Visit,
) -> Result<(), Cut> {
    let (mut directories, mut first_cut) = (std::collections::VecDeque::from([top.clone()]), None);
    while let Some(directory) = directories.pop_front() {
        let (mut entries, cut) = apart(disk.list(&directory, *budget));
        entries.sort_unstable();
        for (name, kind) in entries {
            *budget = budget.saturating_sub(1);
            let path = directory.join(&name);
            match visit(&path, kind) {
                Visit::Enter if kind == Kind::Directory => directories.push_back(path),
                Visit::Stop => return Ok(()),
                _ => {}
            }
        }
        if cut == Some(Cut::TooMany) {
            return Err(Cut::TooMany);
        }
        first_cut = first_cut.or(cut);
    }
    first_cut.map_or(Ok(()), Err)
}
