//! The machine that rootfence runs on: paths, the disk behind a trait, an overlay of what a line has changed so far,
//! processes and git. It judges nothing.

pub mod archive;
pub mod case;
mod census;
mod disk;
pub mod drives;
pub mod folders;
pub mod git;
mod glob;
pub mod listing;
pub mod os;
mod overlay;
pub mod path;
pub mod platform;
pub mod process;
mod recording;
pub mod signals;
#[cfg(test)]
pub mod simulated;
mod view;

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

pub use census::Census;
pub use disk::Disk;
pub use drives::Drives;
pub use glob::PathGlob;
pub use listing::{Cut, Entries, Listing, Partial, Visit, walk};
pub use overlay::{Change, Overlay};
pub use path::AbsPath;
pub use platform::Platform;
pub use recording::Recording;
pub use view::{Follow, Node, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    /// A device, FIFO or socket, which is never opened.
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    pub kind: Kind,
    pub size: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// Where the disk doesn't keep that, when it was last written.
    pub born: SystemTime,
    /// When it was last written, renamed or given another mode.
    pub changed: SystemTime,
    /// How many names it has.
    pub links: u64,
}

/// Read-only access to a machine's files.
pub trait FileSystem {
    fn platform(&self) -> &'static Platform;

    /// What is at `path`, without following a link in its last component.
    fn metadata(&self, path: &AbsPath) -> Option<Metadata>;

    fn read_link(&self, path: &AbsPath) -> Option<String>;

    fn times(&self, path: &AbsPath) -> Option<Times> {
        os::times(&self.host_path(path))
    }

    /// The entries of a directory, in no order. Of more than `most`, only so many.
    fn list(&self, directory: &AbsPath, most: usize) -> Listing;

    /// Opens a plain file, and nothing else.
    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>>;

    fn is_writable(&self, path: &AbsPath) -> bool;

    /// The name of an existing entry as the disk stores it, if the disk ignores case and stores it differently.
    fn stored_name(&self, path: &AbsPath) -> Option<String>;

    /// Where another program, such as git, finds `path`.
    fn host_path(&self, path: &AbsPath) -> PathBuf;

    /// A plain file's bytes, or an error of kind `FileTooLarge` if it has more than `most`.
    fn read(&self, path: &AbsPath, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(1024);
        self.open(path)?.take(most as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > most { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    }

    fn kind(&self, path: &AbsPath) -> Option<Kind> {
        self.metadata(path).map(|metadata| metadata.kind)
    }
}
