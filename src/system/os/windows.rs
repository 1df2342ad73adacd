//! Windows.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, FileTimes};
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use winapi_util::Handle;
use winapi_util::file::{Information, information};

use super::Seen;
use crate::system::git::index::Stamp;
use crate::system::{Kind, Metadata, Times};
use crate::value::text;

const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn name(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsString::from(String::from_utf8_lossy(bytes).into_owned()).into()
}

/// A junction counts as a link, and a file that OneDrive keeps in the cloud doesn't.
fn kind_of(file_type: fs::FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Symlink,
        _ if file_type.is_dir() => Kind::Directory,
        _ => Kind::File,
    }
}

pub fn metadata(path: &Path) -> io::Result<Metadata> {
    path.symlink_metadata().map(|found| Metadata { kind: kind_of(found.file_type()), size: found.len() })
}

pub fn entries(directory: &Path) -> io::Result<impl Iterator<Item = io::Result<(String, Option<Kind>)>> + use<>> {
    let named = |entry: fs::DirEntry| (text::from_os(entry.file_name()), entry.file_type().ok().map(kind_of));
    Ok(fs::read_dir(directory)?.map(move |entry| entry.map(named)))
}

pub fn open_plain(path: &Path) -> io::Result<Option<File>> {
    path.metadata()?.is_file().then(|| File::open(path)).transpose()
}

/// Access lists aren't read.
pub fn is_writable(_: &Path) -> bool {
    true
}

/// A file has no mode here.
pub fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

/// It inherits the access list of the profile.
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// A symbolic link takes a privilege, which a junction to a directory doesn't.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (PathBuf::from_iter(target.as_ref()), link.as_ref());
    match link.with_file_name(&target).is_dir() {
        true if target.is_absolute() => junction::create(target, link),
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    }
}

pub fn write_pointer(folder: &Path, file: &Path) -> io::Result<()> {
    File::create_new(file)?.write_all(folder.as_os_str().as_encoded_bytes())
}

pub fn read_pointer(file: &Path) -> io::Result<PathBuf> {
    fs::read_to_string(file).map(PathBuf::from)
}

pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/").into_bytes())
}

/// A folder can't be locked, so a file beside it is.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let opened = open_to_append(&folder.with_extension("lock"))?;
    opened.lock().map(|()| opened)
}

pub struct Directory(PathBuf);

impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        path.metadata().map(|_| Self(path.to_owned()))
    }

    pub fn enter(&self, entry: &[u8]) -> io::Result<Self> {
        let path = self.0.join(name(entry));
        if path.symlink_metadata()?.is_dir() { Ok(Self(path)) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }

    pub fn see(&self, entry: &[u8]) -> io::Result<Seen> {
        Seen::at(&self.0.join(name(entry)))
    }
}

impl Seen {
    /// The stamp is that of git for Windows, which takes the time of birth for that of the last change.
    pub fn at(path: &Path) -> io::Result<Self> {
        let found = path.symlink_metadata()?;
        let parts = |time: SystemTime| {
            time.duration_since(UNIX_EPOCH).map_or((0, 0), |since| (since.as_secs() as u32, since.subsec_nanos()))
        };
        let (changed, modified) = (parts(found.created()?), parts(found.modified()?));
        let mode = match kind_of(found.file_type()) {
            Kind::Directory => 0o040_755,
            Kind::Symlink => 0o120_777,
            Kind::File | Kind::Special => 0o100_644,
        };
        Ok(Self { mode, size: found.len(), stamp: Stamp { changed, modified, inode: 0, size: found.len() as u32 } })
    }
}

pub fn open_itself(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// Only a file that can be read can be locked.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).open(path)
}

fn information_at(path: &Path) -> io::Result<Information> {
    information(Handle::from_path_any(path)?)
}

pub fn is_same_file(file: &File, path: &Path) -> io::Result<bool> {
    Ok(information(file)?.file_index() == information_at(path)?.file_index())
}

pub fn is_same_disk(one: &Path, other: &Path) -> io::Result<bool> {
    Ok(information_at(one)?.volume_serial_number() == information_at(other)?.volume_serial_number())
}

pub fn touch(path: &Path) -> io::Result<()> {
    let now = FileTimes::new().set_modified(SystemTime::now());
    File::options().access_mode(FILE_WRITE_ATTRIBUTES).open(path)?.set_times(now)
}

pub fn identity(folder: &Path) -> Option<String> {
    let found = information_at(folder).ok()?;
    Some(format!("{}-{}", found.file_index(), found.creation_time()?))
}

pub fn times(path: &Path) -> Option<Times> {
    let found = path.symlink_metadata().ok()?;
    let born = found.created().ok()?;
    let links = information_at(path).map_or(1, |found| found.number_of_links());
    Some(Times { born, changed: born.max(found.modified().ok()?), links })
}

/// NTFS keeps a journal of the names in a folder.
pub fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { File::options().write(true).open(path)?.sync_all() }
}

/// Only an administrator may flush a whole volume.
pub fn sync_disk(_: &Path) -> io::Result<bool> {
    Ok(false)
}

pub fn is_executable(file: &Path) -> bool {
    file.is_file()
}

/// One of Windows' own programs. By its bare name, one in the project would be found first.
fn system_program(name: &str) -> Command {
    let windows = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    Command::new(Path::new(&windows).join("System32").join(name))
}

pub fn shell(line: &str) -> Command {
    let mut command = system_program("cmd.exe");
    command.raw_arg(format!("/d /s /c \"{line}\""));
    command
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

pub fn end_group(process: u32) -> io::Result<()> {
    in_own_group(system_program("taskkill.exe").args(["/t", "/f", "/pid", &process.to_string()])).output().map(drop)
}
