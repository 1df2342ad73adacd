//! Keeps git from seeing the placeholders of a host's sandbox, on which `git add -A` and `git stash -u` fail.
//!
//! Their names go into the repository's `info/exclude`, which no commit carries. An exclude would hide a real file of
//! that name too, so only the names that are free are listed, and only while the agent works.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::guard::Guard;
use crate::hosts;
use crate::system::folders::{Folders, write_private};
use crate::system::git::Repo;
use crate::system::os;
use crate::system::os::Seen;
use crate::system::platform::Sandbox;
use crate::system::{AbsPath, View};
use crate::value::digest::short_hash;
use crate::value::{pattern, text};

const START: &str = "# rootfence: the sandbox's placeholders in /";
const END: &str = "# rootfence: end";

/// Hides every name that is free. `coming` are files about to be written.
pub fn hide(guard: &Guard<'_>, coming: &[&AbsPath]) -> io::Result<()> {
    list(guard, &|path| occupant(path) != Occupant::Real && !coming.iter().any(|file| file.is_within(path)))
}

/// For the end of a turn: hides only the placeholders of a command that is still running. git overwrites an ignored file
/// without a word, so no free name may stay hidden while the user works.
pub fn hide_only_present(guard: &Guard<'_>) -> io::Result<()> {
    list(guard, &|path| occupant(path) == Occupant::Placeholder)
}

/// Brings the excludes up to date for the directories that the agent works in.
fn list(guard: &Guard<'_>, is_hidden: &dyn Fn(&AbsPath) -> bool) -> io::Result<()> {
    let (disk, names) = (guard.places.disk, guard.context.host.sandbox.placeholders);
    if names.is_empty() || disk.platform().sandbox != Sandbox::Bubblewrap {
        return Ok(());
    }
    let is_sandboxed = guard.host_settings().is_on("/sandbox/enabled");
    let start = View::real_path(disk, &guard.context.project);
    let worktree = guard.work_tree().filter(|top| top != guard.project_directory());
    for directory in std::iter::once(&start).chain(&worktree).chain(guard.places.added()) {
        let Some(repo) = Repo::around(disk, directory) else { continue };
        let Some(place) = directory.relative_to(&repo.top).filter(|place| !place.contains(['\n', '\r'])) else {
            continue;
        };
        let free = names.iter().map(|name| directory.join(name)).filter(|path| is_sandboxed && is_hidden(path));
        let patterns: Vec<String> = free.filter_map(|path| path.relative_to(&repo.top).map(as_pattern)).collect();
        let file = repo.common_dir.join("info/exclude").to_os();
        let heading = format!("{START}{place}");
        let block =
            if patterns.is_empty() { String::new() } else { format!("{heading}\n{}\n{END}\n", patterns.join("\n")) };
        if rewrite(&file, |line| line == heading, &block)? {
            write_private(
                &notes(&guard.context.folders).join(short_hash(repo.common_dir.as_str())),
                file.as_os_str().as_encoded_bytes(),
            )?;
        }
    }
    Ok(())
}

/// Whether writing `path` may make a real file where a placeholder is hidden.
pub fn may_hide(guard: &Guard<'_>, path: &AbsPath) -> bool {
    let names = guard.context.host.sandbox.placeholders;
    path.as_str().contains("/.") && names.iter().any(|name| path.as_str().contains(name))
}

/// Takes every list out again.
pub fn show_all(folders: &Folders) -> io::Result<()> {
    for note in fs::read_dir(notes(folders)).into_iter().flatten().flatten() {
        let file = os::name_of(&text::from_bytes(&fs::read(note.path())?));
        rewrite(Path::new(&file), |line| line.starts_with(START), "")?;
        fs::remove_file(note.path())?;
    }
    Ok(())
}

/// The folder with a note of each file of excludes that has been changed.
fn notes(folders: &Folders) -> PathBuf {
    folders.state.join("excludes").to_os()
}

#[derive(PartialEq)]
enum Occupant {
    Nothing,
    Placeholder,
    Real,
}

fn occupant(path: &AbsPath) -> Occupant {
    match Seen::at(&path.to_os()) {
        Ok(found) if hosts::is_placeholder(path.as_str().as_bytes(), found.size, found.mode) => Occupant::Placeholder,
        Ok(_) => Occupant::Real,
        Err(_) => Occupant::Nothing,
    }
}

fn as_pattern(path: &str) -> String {
    let mut pattern = "/".to_owned();
    pattern::push_escaped(&mut pattern, path);
    pattern
}

/// Replaces the blocks whose first line `is_heading` by `block`, and gives whether that changed the file. A link is left
/// alone, as it may lead anywhere.
fn rewrite(file: &Path, is_heading: impl Fn(&str) -> bool, block: &str) -> io::Result<bool> {
    let (before, mode) = match fs::symlink_metadata(file) {
        Ok(found) if !found.is_file() => return Ok(false),
        Ok(_) => (text::from_bytes(&fs::read(file)?).into_owned(), Seen::at(file)?.mode),
        Err(_) => (String::new(), 0o644),
    };
    let after = with_block(&before, is_heading, block);
    if after == before {
        return Ok(false);
    }
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    os::set_mode(new.path(), mode)?;
    new.write_all(&text::to_bytes(&after))?;
    new.persist(file).map(|_| true).map_err(io::Error::from)
}

fn with_block(excludes: &str, is_heading: impl Fn(&str) -> bool, block: &str) -> String {
    let (mut kept, mut inside, mut block) = (String::new(), None::<String>, block);
    for line in excludes.split_inclusive('\n') {
        let bare = line.trim_end_matches(['\r', '\n']);
        match &mut inside {
            None if is_heading(bare) => inside = Some(String::new()),
            None => kept.push_str(line),
            Some(_) if bare == END => {
                kept.push_str(std::mem::take(&mut block));
                inside = None;
            }
            Some(lines) => lines.push_str(line),
        }
    }
    // Without its last line a block can't be told from the user's own patterns after it.
    kept.extend(inside);
    if !block.is_empty() && !kept.is_empty() && !kept.ends_with('\n') {
        kept.push('\n');
    }
    kept + block
}
