//! What differs between operating systems, as data. A test can choose any platform for a simulated disk.

use super::Drives;
use crate::value::pattern::Case;

#[derive(Debug)]
pub struct Platform {
    /// Whether names differ by their letter case. [`case`](super::case) says where that matters.
    pub case: Case,
    /// Where Windows' drives are, if there may be any. They ignore case although the platform may not.
    pub drives: Option<Drives>,
    /// A folder that shows the root's entries again, through links that `readlink` doesn't reveal.
    pub second_root: Option<&'static str>,
    /// The folder in which `/etc`, `/tmp` and `/var` really lie. Empty if that is the root.
    pub private: &'static str,
    /// The folders whose directories are top-level ones. An agent that names a Mac's means them so anywhere.
    pub top_folders: &'static [&'static str],
    /// The variable that names the temporary folder.
    pub temporary_variable: &'static str,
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
    /// Windows' own programs, beside the GNU ones of Git Bash.
    Windows,
}

/// What the hosts build their sandboxes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sandbox {
    Bubblewrap,
    Seatbelt,
    None,
}

pub const LINUX: Platform = Platform {
    case: Case::Exact,
    drives: Some(Drives::WSL),
    second_root: None,
    private: "",
    top_folders: &["/", "/private", "/Volumes"],
    temporary_variable: "TMPDIR",
    usual_temporary: "/tmp",
    temporary: &["/tmp", "/var/tmp", "/dev/shm"],
    installed: &["/bin/", "/sbin/", "/usr/", "/nix/", "/snap/", "/run/", "/opt/homebrew/", "/opt/local/"],
    made_up: &["/proc", "/sys", "/dev"],
    disks: &["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "PhysicalDrive"],
    caches: ".cache",
    data: ".local/share",
    follows_xdg: true,
    userland: Userland::Gnu,
    sandbox: Sandbox::Bubblewrap,
};

pub const MACOS: Platform = Platform {
    case: Case::Folded,
    drives: None,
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

/// Paths are those of Git Bash, whose `/tmp` the disk shows as a link.
pub const WINDOWS: Platform = Platform {
    case: Case::Folded,
    drives: Some(Drives::NATIVE),
    top_folders: &["/"],
    temporary_variable: "TEMP",
    temporary: &["/tmp"],
    installed: &["/bin/", "/usr/", "/mingw64/", "/c/Windows/", "/c/Program Files/", "/c/Program Files (x86)/"],
    caches: "AppData/Local",
    data: "AppData/Local",
    follows_xdg: false,
    userland: Userland::Windows,
    sandbox: Sandbox::None,
    ..LINUX
};

/// The platform that this binary runs on.
pub const NATIVE: &Platform = match () {
    () if cfg!(windows) => &WINDOWS,
    () if cfg!(target_os = "macos") => &MACOS,
    () => &LINUX,
};

impl Platform {
    pub const fn is_windows(&self) -> bool {
        matches!(self.userland, Userland::Windows)
    }

    /// The root of the drive or share that `path` is on.
    pub fn drive_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.drives?.root_of(path)
    }

    /// A resolved path as people and other programs write it: `/etc/hosts` for a Mac's `/private/etc/hosts`.
    pub fn as_written<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(self.private).unwrap_or(path)
    }
}
