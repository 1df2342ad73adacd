//! Linux and macOS.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

pub use std::os::unix::fs::symlink;

use rustix::fs::{Access, AtFlags, CWD, Dir, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::process::{Pid, Signal};

use super::Seen;
use crate::system::git::index::Stamp;
use crate::system::{Kind, Metadata, Times};
use crate::value::text;

/// The name that these bytes are.
pub fn name(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsStr::from_bytes(bytes).into()
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        _ => Kind::Special,
    }
}

/// What is at `path`, without following a link there.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    let stat = rustix::fs::lstat(path)?;
    Ok(Metadata { kind: kind_of(FileType::from_raw_mode(stat.st_mode)), size: stat.st_size.unsigned_abs() })
}

/// The names in a directory, `.` and `..` among them, each with its kind if the listing tells that.
pub fn entries(directory: &Path) -> io::Result<impl Iterator<Item = io::Result<(String, Option<Kind>)>> + use<>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    // rustix starts with a small buffer, so a glance into a huge directory doesn't pay for 32 kB of entries.
    Ok(Dir::new(rustix::fs::open(directory, flags, Mode::empty())?)?.map(|entry| {
        let entry = entry?;
        let kind = Some(entry.file_type()).filter(|known| *known != FileType::Unknown).map(kind_of);
        Ok((text::from_bytes(entry.file_name().to_bytes()).into_owned(), kind))
    }))
}

/// Opens a file to read it, unless it is anything but a plain one.
pub fn open_plain(path: &Path) -> io::Result<Option<File>> {
    if FileType::from_raw_mode(rustix::fs::stat(path)?.st_mode) != FileType::RegularFile {
        return Ok(None);
    }
    // Should the file become a FIFO in between, opening it still mustn't block.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    Ok(Some(File::from(rustix::fs::open(path, flags, Mode::empty())?)))
}

pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Makes a folder, and any above it, that only the user can enter.
pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Notes at `file` where `folder` is, unless that has been done.
pub fn write_pointer(folder: &Path, file: &Path) -> io::Result<()> {
    symlink(folder, file)
}

pub fn read_pointer(file: &Path) -> io::Result<PathBuf> {
    fs::read_link(file)
}

/// Where a link leads, as git stores that.
pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.into_os_string().into_vec())
}

/// Waits for the lock on `folder`, which is held until the file is dropped.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let opened = File::open(folder)?;
    opened.lock().map(|()| opened)
}

/// A directory in which names are looked up.
pub struct Directory(File);

impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    /// The directory `name` in this one, unless that is a link.
    pub fn enter(&self, name: &[u8]) -> io::Result<Self> {
        // This needs no right to list it.
        #[cfg(target_os = "linux")]
        let access = OFlags::PATH;
        #[cfg(not(target_os = "linux"))]
        let access = OFlags::RDONLY;
        let flags = access | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::openat(&self.0, name, flags, Mode::empty())?.into()))
    }

    pub fn see(&self, name: &[u8]) -> io::Result<Seen> {
        Seen::below(&self.0, name)
    }
}

impl Seen {
    /// What is at `path`, without following a link there.
    pub fn at(path: &Path) -> io::Result<Self> {
        Self::below(CWD, path.as_os_str().as_bytes())
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn below(directory: impl AsFd, path: &[u8]) -> io::Result<Self> {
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

/// Waits until a file, or the names in a folder, would outlast a power cut.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Does that for all on the disk of `folder`, and gives whether the system can.
pub fn sync_disk(folder: &Path) -> io::Result<bool> {
    let folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(&folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    folder.sync_all().map(|()| true)
}

pub fn is_executable(file: &Path) -> bool {
    rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file()
}

/// The system's shell, set to run `line`.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// Has `command` start in a process group of its own.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Ends such a process, and all that it has started.
pub fn end_group(process: u32) -> io::Result<()> {
    let group = Pid::from_raw(process.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process_group(group, Signal::KILL)?)
}
