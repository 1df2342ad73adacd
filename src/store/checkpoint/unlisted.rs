//! The files that git doesn't list: the ignored ones that matter, or all of a project without git. They are taken
//! smallest first, within a budget.

use std::collections::{HashSet, VecDeque};
use std::{fmt, fs, io};

use super::listing::Listing;
use super::{Store, Watch, below, tree};
use crate::policy::build_output::{OFTEN_BUILT, names_database};
use crate::policy::transient;
use crate::system::case;
use crate::system::os::Seen;
use crate::value::text;

/// The most files that are taken. Each is looked at again after every call.
const FILES: usize = 10_000;
/// The most directory entries that are read to find them.
const ENTRIES: usize = 30_000;
/// A folder with more entries is read last, so that one data set can't crowd out everything else.
const CROWDED: usize = 1_000;

/// What there was no room for.
#[derive(Clone, Default)]
pub struct Uncovered {
    files: usize,
    bytes: u64,
    largest: Option<(u64, Vec<u8>)>,
    /// The first folder that wasn't read to its end.
    unread: Option<Vec<u8>>,
}

impl Uncovered {
    pub fn is_empty(&self) -> bool {
        self.files == 0 && self.unread.is_none()
    }
}

impl fmt::Display for Uncovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &[u8]| text::printable(&text::from_bytes(if path.is_empty() { b"." } else { path }));
        let sized = self.largest.as_ref().map(|(size, path)| match self.files {
            1 => format!("{} ({})", shown(path), text::size(*size)),
            files => format!("{files} files ({}, the largest is {})", text::size(self.bytes), shown(path)),
        });
        let unread =
            self.unread.as_ref().map(|folder| format!("what lies past {ENTRIES} entries, as in {}", shown(folder)));
        f.write_str(&sized.into_iter().chain(unread).collect::<Vec<_>>().join(", and "))
    }
}

type Found = (Vec<u8>, Seen);

/// The files to save at or below `tops`, apart from those that `is_listed`, and what is left over.
pub fn choose(
    store: &Store<'_>,
    tops: Vec<Vec<u8>>,
    is_listed: &dyn Fn(&[u8]) -> bool,
    watch: &Watch<'_>,
) -> io::Result<(Vec<Found>, Uncovered)> {
    let mut search = Search { store, is_listed, found: Vec::new(), folders: VecDeque::new() };
    let mut uncovered = Uncovered { unread: search.run(tops, watch)?, ..Uncovered::default() };
    let limits = &store.config.checkpoints;
    let mut room = limits.max_ignored_bytes();
    // However many small files there are, they don't push out a database that leaves them room.
    search.found.sort_by_key(|(path, seen)| (!(names_database(path) && seen.size <= room / 2), seen.size));
    let mut chosen = Vec::new();
    for (path, seen) in search.found {
        if chosen.len() < FILES && seen.size <= room.min(limits.max_file_bytes()) {
            room -= seen.size;
            chosen.push((path, seen));
        } else {
            (uncovered.files, uncovered.bytes) = (uncovered.files + 1, uncovered.bytes + seen.size);
            uncovered.largest = uncovered.largest.take().max(Some((seen.size, path)));
        }
    }
    Ok((chosen, uncovered))
}

struct Search<'s, 'a> {
    store: &'s Store<'a>,
    is_listed: &'s dyn Fn(&[u8]) -> bool,
    found: Vec<Found>,
    folders: VecDeque<Vec<u8>>,
}

impl Search<'_, '_> {
    /// Reads the nearest folders first. Gives the folder at which the entries ran out.
    fn run(&mut self, tops: Vec<Vec<u8>>, watch: &Watch<'_>) -> io::Result<Option<Vec<u8>>> {
        let (mut left, mut crowded) = (ENTRIES, VecDeque::new());
        let mut unread = tops.get(ENTRIES).map(|path| tree::parent(path).to_vec());
        tops.into_iter().take(ENTRIES).for_each(|path| self.visit(path));
        loop {
            let (folder, most) = if let Some(folder) = self.folders.pop_front() {
                (folder, CROWDED.min(left))
            } else if let Some(folder) = crowded.pop_front() {
                (folder, left)
            } else {
                return Ok(unread);
            };
            watch.check_time()?;
            let entries = fs::read_dir(below(&self.store.top, &folder)).into_iter().flatten().flatten();
            let names: Vec<_> = entries.take(most + 1).map(|entry| entry.file_name()).collect();
            if names.len() > most && most < left {
                crowded.push_back(folder);
                continue;
            } else if names.len() > most {
                unread.get_or_insert_with(|| folder.clone());
            }
            left = left.saturating_sub(names.len());
            let prefix = tree::prefix_below(&folder);
            names.iter().for_each(|name| self.visit([&prefix, name.as_encoded_bytes()].concat()));
            if left == 0 {
                return Ok(unread.or(self.folders.pop_front()).or(crowded.pop_front()));
            }
        }
    }

    fn visit(&mut self, path: Vec<u8>) {
        let is_ignored = self.store.repo.is_some();
        let name = tree::name(&path);
        if (self.is_listed)(&path) || case::is_guarded_by(name, ".git") {
            return;
        }
        match Seen::at(&below(&self.store.top, &path)) {
            Ok(seen) if seen.is(tree::DIRECTORY) && (path.is_empty() || self.matters(&path)) => {
                self.folders.push_back(path)
            }
            Ok(seen) if seen.is(tree::DIRECTORY) => {}
            Ok(_) if is_ignored && (transient::is_log(&path) || transient::is_cache(&path)) => {}
            Ok(seen) => self.found.push((path, seen)),
            Err(_) => {}
        }
    }

    fn matters(&self, folder: &[u8]) -> bool {
        let path = self.store.absolute(folder);
        let has = |name: &str| self.store.disk.metadata(&path.join(name)).is_some();
        let is_passed_over = match self.store.repo {
            Some(_) => transient::is_folder(path.name()) || has(".git") || has("CACHEDIR.TAG") || has("pyvenv.cfg"),
            // Nothing says which of the usual names are build output.
            None => OFTEN_BUILT.contains(&path.name()),
        };
        !is_passed_over && path != self.store.folders.state && !self.store.exclusions.is_build_output(&path)
    }
}

impl Store<'_> {
    /// What a whole checkpoint would have no room for. Nothing is read or saved.
    pub fn uncovered(&self, watch: &Watch<'_>) -> io::Result<Uncovered> {
        let Listing { files, others } = self.listing()?;
        let listed: HashSet<Vec<u8>> = files.into_iter().map(|file| file.path).collect();
        Ok(choose(self, others, &|path| listed.contains(path), watch)?.1)
    }
}
