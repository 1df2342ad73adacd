//! Changes on another machine, in a running container or in a volume. Nothing is known there but the path.

use super::build_output::{ALWAYS_BUILT, OFTEN_BUILT};
use super::{Policy, Ruling, rules, transient};
use crate::effect::{Action, Remote};

/// The top-level directories that a system needs, or keeps everybody's data in.
const SYSTEM: &[&str] =
    &["bin", "boot", "etc", "home", "lib", "lib64", "mnt", "opt", "root", "sbin", "srv", "usr", "var", "Users"];
/// Besides logs and caches, what is there only for a while.
const PASSING: &[&str] =
    &[".tgz", ".tar", ".gz", ".zip", ".lock", ".sock", ".egg-info", "/var/lib/apt/lists", "/dev/shm"];

impl Policy<'_> {
    pub(super) fn judge_remote(&self, action: &Action, remote: &Remote) -> Ruling {
        let Remote { path, place } = remote;
        let names: Vec<&str> = path.split('/').collect();
        let would = |what: &str| format!("would {} {path} {place}{what}", action.verb());
        let is_whole = action.descends() || *action == Action::Sweep;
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
            Action::RemoveTree | Action::Empty | Action::Sweep if !is_made_again(path) => {
                self.by(&rules::REMOVE_REMOTE, would(", where nothing is saved"))
            }
            _ => Ruling::default(),
        }
    }
}

/// Whether it is or lies in build output, a cache, logs or a temporary folder, by its names.
fn is_made_again(path: &str) -> bool {
    let is_such =
        |name: &str| ALWAYS_BUILT.contains(&name) || OFTEN_BUILT.contains(&name) || transient::is_folder(name);
    let is_passing = transient::is_log(path.as_bytes())
        || transient::is_cache(path.as_bytes())
        || PASSING.iter().any(|end| path.ends_with(end) || (end.starts_with('/') && path.starts_with(end)));
    !path.contains("..") && (is_passing || path.split('/').any(is_such))
}
