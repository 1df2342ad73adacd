//! The calls that differ between operating systems, for the code that saves and restores files.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

pub use std::os::unix::fs::symlink;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};

use super::Times;
use super::git::index::Stamp;
use crate::value::text;

/// The name that these bytes are.
pub fn name(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// The name that [`text::from_os`] gave `text` for.
pub fn name_of(text: &str) -> OsString {
    name(&text::to_bytes(text)).to_owned()
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// The little of a file's stat data that a checkpoint needs. A large work tree holds one for every file.
#[derive(Clone, Copy)]
pub struct Seen {
    pub mode: u32,
    pub size: u64,
    pub stamp: Stamp,
}

impl Seen {
    /// What is at `path`, without following a link there.
    pub fn at(path: &Path) -> io::Result<Self> {
        Self::below(CWD, path.as_os_str().as_bytes())
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn below(directory: impl AsFd, path: &[u8]) -> io::Result<Self> {
        let stat = rustix::fs::statat(directory, path, AtFlags::SYMLINK_NOFOLLOW)?;
        let stamp = Stamp {
            changed: (stat.st_ctime as u32, stat.st_ctime_nsec as u32),
            modified: (stat.st_mtime as u32, stat.st_mtime_nsec as u32),
            inode: stat.st_ino as u32,
            size: stat.st_size as u32,
        };
        Ok(Self { mode: stat.st_mode as u32, size: stat.st_size as u64, stamp })
    }
}

/// Opens a file to read it. It never follows a link or waits on a FIFO.
pub fn open_itself(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed()).open(path)
}

/// The directory `name` in `above`, unless that is a link.
pub fn open_directory(above: &File, name: &[u8]) -> io::Result<File> {
    // This needs no right to list it.
    #[cfg(target_os = "linux")]
    let access = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    let access = OFlags::RDONLY;
    let flags = access | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(above, name, flags, Mode::empty())?.into())
}

/// Opens a file to add to it, and makes it for the user alone if it is new. It never waits on a FIFO.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}

/// Whether `path` still names the open file.
pub fn is_same_file(file: &File, path: &Path) -> io::Result<bool> {
    Ok(file.metadata()?.ino() == path.metadata()?.ino())
}

pub fn is_same_disk(one: &Path, other: &Path) -> io::Result<bool> {
    Ok(one.metadata()?.dev() == other.metadata()?.dev())
}

/// Sets a file's times to now, with one system call.
pub fn touch(path: &Path) -> io::Result<()> {
    const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    Ok(rustix::fs::utimensat(CWD, path, &Timestamps { last_access: NOW, last_modification: NOW }, AtFlags::empty())?)
}

/// What tells a folder from every other, and stays the same when it is renamed. `None` if the disk keeps no time of
/// birth, since an inode's number alone is soon used again.
pub fn identity(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", metadata.ino(), born.as_nanos()))
}

pub fn times(path: &Path) -> Option<Times> {
    let metadata = path.symlink_metadata().ok()?;
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    let born = metadata.created().or_else(|_| metadata.modified()).ok()?;
    Some(Times { born, changed: UNIX_EPOCH + changed, links: metadata.nlink() })
}

/// Waits until all that has been written to the disk of `folder` would outlast a power cut.
pub fn sync_disk(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(&folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    folder.sync_all()
}
