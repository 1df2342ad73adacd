//! Which files make up a work tree, and what git already knows of their content.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use super::objects::Id;
use super::tree::{self, Entry};
use super::{Store, below};
use crate::policy::build_output::ALWAYS_BUILT;
use crate::system::AbsPath;
use crate::system::git::Repo;
use crate::system::git::index::Stamp;
use crate::system::git::run::Git;
use crate::system::os::{Directory, Seen};
use crate::value::text;

/// git matches every file against each path that it is given, so for more it is quicker to walk the whole work tree.
const NAMED: usize = 100;

/// A path that git tracks or doesn't ignore.
pub struct Listed {
    pub path: Vec<u8>,
    /// `None` if it isn't on the disk.
    pub seen: Option<Seen>,
    pub indexed: Option<Entry>,
    /// Whether git would take it for unchanged without reading it.
    pub is_clean: bool,
    /// Whether the index's object is then the file, byte for byte.
    pub is_vouched_for: bool,
    /// Whether a sparse checkout leaves it off the disk, or a filter such as LFS or git-crypt keeps its real bytes
    /// out of the repository. The commit then keeps what the index has.
    pub is_withheld: bool,
}

pub struct Listing {
    pub files: Vec<Listed>,
    /// What git doesn't track, ignored or not, with a whole folder as one path.
    pub others: Vec<Vec<u8>>,
}

impl Store<'_> {
    /// Without git, the root is all there is to list.
    pub(super) fn listing(&self) -> io::Result<Listing> {
        match &self.repo {
            Some((repo, git)) => list(repo, git, &self.folders.home),
            None => Ok(Listing { files: Vec::new(), others: vec![Vec::new()] }),
        }
    }
}

pub fn list(repo: &Repo<'_>, git: &Git, home: &AbsPath) -> io::Result<Listing> {
    let top = repo.disk.host_path(&repo.top);
    let walk = git.start(&["ls-files", "--others", "--directory", "-z"], Vec::new())?;
    let (mut listed, found) = tracked(repo, &top, || {
        let (autocrlf, others) = (git.setting("core.autocrlf")?, paths_in(&walk.finish()?));
        let is_ignored = |path: &&Vec<u8>| repo.ignores(&repo.top.join(&text::from_bytes(path)), home);
        let open: Vec<Vec<u8>> = others.iter().filter(|path| !is_ignored(path)).take(NAMED + 1).cloned().collect();
        io::Result::Ok((unignored(git, &open)?, others, autocrlf))
    })?;
    let (mut untracked, others, autocrlf) = found?;
    // git passes over a folder that has taken a tracked file's place, unless it is asked for the files in it.
    let is_replaced = |file: &&Listed| {
        file.seen.is_some_and(|seen| seen.is(tree::DIRECTORY))
            && file.indexed.is_none_or(|indexed| indexed.mode != tree::SUBMODULE)
    };
    let replaced: Vec<Vec<u8>> = listed.iter().filter(is_replaced).map(|file| file.path.clone()).collect();
    untracked.extend(unignored(git, &replaced)?);
    listed.extend(BTreeSet::from_iter(untracked).into_iter().map(|path| Listed {
        seen: Seen::at(&below(&top, &path)).ok(),
        path,
        indexed: None,
        is_clean: false,
        is_vouched_for: false,
        is_withheld: false,
    }));

    let attributes = attributes(repo, git, &listed, &top)?;
    let converts = ["text", "eol", "crlf", "ident", "filter", "encoding"].iter().any(|word| attributes.contains(word));
    if !converts && autocrlf.is_none_or(|value| value == "false") {
        listed.iter_mut().for_each(|file| file.is_vouched_for = file.is_clean);
    }
    if attributes.contains("filter") {
        let filtered = are_filtered(git, listed.iter().map(|file| &file.path[..]))?;
        listed.iter_mut().zip(filtered).for_each(|(file, is_filtered)| file.is_withheld |= is_filtered);
    }
    Ok(Listing { files: listed, others })
}

fn paths_in(listing: &[u8]) -> Vec<Vec<u8>> {
    let paths = listing.split(|byte| *byte == 0).filter(|path| !path.is_empty());
    paths.map(|path| path.strip_suffix(b"/").unwrap_or(path).to_vec()).collect()
}

/// The files at or below `paths` that git neither tracks nor ignores. There may be others among them.
fn unignored(git: &Git, paths: &[Vec<u8>]) -> io::Result<Vec<Vec<u8>>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let excluded = ALWAYS_BUILT.iter().map(|name| format!("--exclude={name}/"));
    let named = if paths.len() <= NAMED { paths } else { &[] };
    let words: Vec<String> =
        excluded.chain(named.iter().map(|path| format!(":(literal){}", text::from_bytes(path)))).collect();
    let args = ["ls-files", "--others", "--exclude-standard", "-z"].into_iter().chain(words.iter().map(String::as_str));
    git.run(&args.collect::<Vec<_>>(), Vec::new()).map(|listing| paths_in(&listing))
}

/// For each of `paths`, whether git puts it through a filter.
pub fn are_filtered<'p>(git: &Git, paths: impl Iterator<Item = &'p [u8]>) -> io::Result<Vec<bool>> {
    let paths = paths.flat_map(|path| path.iter().copied().chain([0])).collect();
    let answers = git.run(&["check-attr", "-z", "--stdin", "filter"], paths)?;
    let answers: Vec<&[u8]> = answers.split(|byte| *byte == 0).collect();
    Ok(answers.as_chunks().0.iter().map(|[_, _, value]| !matches!(*value, b"unspecified" | b"unset")).collect())
}

/// Also gives the result of `meanwhile`, which runs while the files are looked up.
fn tracked<T>(repo: &Repo<'_>, top: &Path, meanwhile: impl FnOnce() -> T) -> io::Result<(Vec<Listed>, T)> {
    // A file that changed in the same instant as the index was written can't be told from an unchanged one.
    let written =
        Seen::at(&repo.disk.host_path(&repo.git_dir.join("index"))).map_or((0, 0), |index| index.stamp.modified);
    let mut entries: Vec<(Listed, Stamp)> = Vec::new();
    let _ = repo.scan_index(&mut |entry| {
        let stamp = entry.stamp();
        let indexed = entry.is_settled.then(|| Entry { mode: entry.mode(), id: Id::from_bytes(entry.id) });

        let is_clean = entry.is_settled && stamp.modified < written;
        entries.push((
            Listed {
                path: entry.path.to_vec(),
                seen: None,
                indexed,
                is_clean,
                is_vouched_for: false,
                is_withheld: entry.is_sparse,
            },
            stamp,
        ));
        ControlFlow::Continue(())
    })?;
    /// Fewer files aren't worth a thread.
    const LEAST_SHARE: usize = 512;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = entries.len().div_ceil(threads).max(LEAST_SHARE);
    let top = Directory::open(top)?;
    let result = std::thread::scope(|scope| {
        for part in entries.chunks_mut(share) {
            scope.spawn(|| look_up(part, &top));
        }
        meanwhile()
    });
    Ok((entries.into_iter().map(|(listed, _)| listed).collect(), result))
}

/// A tracked directory may have become a link, and what lies beyond that isn't in the work tree.
fn open_without_links(top: &Directory, directory: &[u8]) -> Option<Directory> {
    let mut names = directory.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
    let first = top.enter(names.next()?).ok()?;
    names.try_fold(first, |above, name| above.enter(name).ok())
}

fn look_up(entries: &mut [(Listed, Stamp)], top: &Directory) {
    let (mut directory, mut opened) = (Vec::new(), None);
    for (file, stamp) in entries {
        let (parent, name) = file.path.split_at(tree::parent(&file.path).len());
        if parent != directory {
            directory = parent.to_vec();
            opened = open_without_links(top, parent);
        }
        let within = if parent.is_empty() { Some(top) } else { opened.as_ref() };
        file.seen = within.and_then(|within| within.see(name).ok());
        file.is_withheld &= file.seen.is_none();
        file.is_clean &= file
            .seen
            .zip(file.indexed)
            .is_some_and(|(seen, indexed)| seen.stamp == *stamp && seen.is(tree::kind(indexed.mode)));
    }
}

/// The text of every attributes file that applies.
fn attributes(repo: &Repo<'_>, git: &Git, listed: &[Listed], top: &Path) -> io::Result<String> {
    let home = dirs::home_dir().unwrap_or_default();
    let configured = git.setting("core.attributesfile")?.map(|file| home.join(file.trim_start_matches("~/")));
    let user = configured.unwrap_or_else(|| {
        std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), Into::into).join("git/attributes")
    });
    let in_tree =
        listed.iter().filter(|file| file.path.ends_with(b".gitattributes")).map(|file| below(top, &file.path));
    let files: BTreeSet<_> =
        in_tree.chain([user, repo.disk.host_path(&repo.common_dir.join("info/attributes"))]).collect();
    let texts = files.iter().filter(|file| file.is_file()).filter_map(|file| fs::read(file).ok());
    Ok(texts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect())
}
