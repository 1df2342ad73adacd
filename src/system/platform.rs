//! What differs between operating systems, as data. A test can choose any platform for a simulated disk.

use crate::value::pattern::Case;

#[derive(Debug)]
pub struct Platform {
    /// Whether names differ by their letter case. [`case`](super::case) says where that matters.
    pub case: Case,
    /// Folders below which a disk may ignore case although the platform doesn't.
    pub folding_mounts: &'static [&'static str],
    /// A folder that shows the root's entries again, through links that `readlink` doesn't reveal.
    pub second_root: Option<&'static str>,
    /// The folder in which `/etc`, `/tmp` and `/var` really lie. Empty if that is the root.
    pub private: &'static str,
    /// The folders whose directories are top-level ones. An agent that names a Mac's means them so anywhere.
    pub top_folders: &'static [&'static str],
    /// What `$TMPDIR` stands for where it isn't set.
    pub usual_temporary: &'static str,
    /// The temporary folders, with links resolved. `*` is any one name.
    pub temporary: &'static [&'static str],
    /// The folders below which programs are installed.
    pub installed: &'static [&'static str],
    /// Folders that hold no files of anybody's, and may never end.
    pub made_up: &'static [&'static str],
    /// How the names of disks in `/dev` begin.
    pub disks: &'static [&'static str],
    /// The folders below home for caches and for an application's data.
    pub caches: &'static str,
    pub data: &'static str,
    /// Whether `XDG_CACHE_HOME` moves the caches.
    pub follows_xdg: bool,
    pub userland: Userland,
    pub sandbox: Sandbox,
}

/// Whose `sed`, `cp` and so on the system has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Userland {
    Gnu,
    Bsd,
}

/// What the hosts build their sandboxes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sandbox {
    Bubblewrap,
    Seatbelt,
}

pub const LINUX: Platform = Platform {
    case: Case::Exact,
    // Windows drives under WSL.
    folding_mounts: &["/mnt/"],
    second_root: None,
    private: "",
    top_folders: &["/", "/private", "/Volumes"],
    usual_temporary: "/tmp",
    temporary: &["/tmp", "/var/tmp", "/dev/shm"],
    installed: &["/bin/", "/sbin/", "/usr/", "/nix/", "/snap/", "/run/", "/opt/homebrew/", "/opt/local/"],
    made_up: &["/proc", "/sys", "/dev"],
    disks: &["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk"],
    caches: ".cache",
    data: ".local/share",
    follows_xdg: true,
    userland: Userland::Gnu,
    sandbox: Sandbox::Bubblewrap,
};

pub const MACOS: Platform = Platform {
    case: Case::Folded,
    folding_mounts: &[],
    second_root: Some("/System/Volumes/Data"),
    private: "/private",
    temporary: &["/private/tmp", "/private/var/tmp", "/private/var/folders/*/*/T"],
    made_up: &["/dev"],
    caches: "Library/Caches",
    data: "Library",
    follows_xdg: false,
    userland: Userland::Bsd,
    sandbox: Sandbox::Seatbelt,
    ..LINUX
};

/// The platform that this binary runs on.
pub const NATIVE: &Platform = if cfg!(target_os = "macos") { &MACOS } else { &LINUX };

impl Platform {
    /// A resolved path as people and other programs write it: `/etc/hosts` for a Mac's `/private/etc/hosts`.
    pub fn as_written<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(self.private).unwrap_or(path)
    }
}
