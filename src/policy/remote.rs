//! Changes on another machine, in a running container or in a volume. Nothing is known there but the path.

use super::build_output::{ALWAYS_BUILT, OFTEN_BUILT, names_database};
use super::{Policy, Ruling, rules, transient};
use crate::effect::{Action, Remote};

/// The top-level directories that a system needs, or keeps everybody's data in.
const SYSTEM: &[&str] =
    &["bin", "boot", "etc", "home", "lib", "lib64", "mnt", "opt", "root", "sbin", "srv", "usr", "var", "Users"];
/// The endings of archives, locks and other files that are there only for a while.
const PASSING: &[&str] = &[".tgz", ".tar", ".zip", ".lock", ".sock", ".egg-info"];
/// A folder of such a name holds data, wherever it lies.
const KEPT: &[&str] = &["uploads", "backups", "media", "db"];
/// Other folders that tools fill, each between slashes.
#[rustfmt::skip]
const FILLED: &[&str] = &[
    "/var/lib/apt/lists/", "/dev/shm/", "/.npm/", "/staticfiles/", "/storage/framework/", "/public/assets/", "/public/packs/",
];

impl Policy<'_> {
    pub(super) fn judge_remote(&self, action: &Action, remote: &Remote) -> Ruling {
        let Remote { path, place, unset } = remote;
        let names: Vec<&str> = path.split('/').collect();
        let would = |what: &str| format!("would {} {path} {place}{what}", action.verb());
        let is_whole = action.descends() || *action == Action::Sweep;
        let is_tree = matches!(action, Action::RemoveTree | Action::Empty | Action::Sweep);
        let is_of_tests = path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| word.starts_with("test"));
        let is_database = *action == Action::Remove && names_database(path.as_bytes()) && !is_of_tests;
        let catastrophe = match names[..] {
            ["", ""] => Some(", the whole file system"),
            ["", top] if SYSTEM.contains(&top) => Some(", a top-level directory"),
            ["~"] | ["", "home" | "Users", _] => Some(", with all of a user's files"),
            _ => None,
        };
        let is_disk = |device: &str| self.places.disk.platform().disks.iter().any(|name| device.starts_with(name));
        match action {
            _ if action.writes() && path.strip_prefix("/dev/").is_some_and(is_disk) => {
                self.by(&rules::WRITE_DEVICE, format!("would write to the disk {path} {place}"))
            }
            _ if is_whole && let Some(what) = catastrophe => self.by(&rules::DESTROY_REMOTE, would(what)),
            _ if (is_tree || is_database) && !is_made_again(path) => {
                let why = unset.as_ref().map_or_else(
                    || ", where nothing is saved".to_owned(),
                    |(name, if_empty)| {
                        format!(", and nothing sets ${name} where it expands: if it is empty, that is {if_empty}")
                    },
                );
                self.by(&rules::REMOVE_REMOTE, would(&why))
            }
            _ => Ruling::default(),
        }
    }
}

/// Whether it is or lies in build output, a cache, logs or a temporary folder, by its names.
fn is_made_again(path: &str) -> bool {
    let is_such =
        |name: &str| ALWAYS_BUILT.contains(&name) || OFTEN_BUILT.contains(&name) || transient::is_folder(name);
    let is_kept = path.split('/').any(|name| KEPT.contains(&name));
    let is_passing = transient::is_log(path.as_bytes())
        // A folder of settings ends as a compiler's file does.
        || (transient::is_cache(path.as_bytes()) && !path.ends_with(".d"))
        || (!is_kept && PASSING.iter().any(|end| path.trim_end_matches(".gz").ends_with(end)))
        || FILLED.iter().any(|folder| format!("{path}/").contains(folder));
    let mut innermost_first = path.rsplit('/').take_while(|name| !KEPT.contains(name));
    !path.contains("..") && (is_passing || innermost_first.any(is_such))
}
