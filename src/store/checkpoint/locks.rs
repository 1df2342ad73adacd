//! The locks that let several processes share a store.

use std::fs::{self, File, TryLockError};
use std::io;
use std::time::Duration;

use super::{Store, Watch};
use crate::system::folders::make_private;
use crate::system::os;

#[derive(Clone, Copy)]
pub enum Lock {
    /// Shared by all that add or restore objects. A prune holds it alone.
    Objects,
    /// Held while a step is recorded.
    Steps,
    /// Held while a record gets its name.
    Names,
}

impl Lock {
    fn file_name(self) -> &'static str {
        match self {
            Self::Objects => "objects.lock",
            Self::Steps => "steps.lock",
            Self::Names => "names.lock",
        }
    }
}

impl Store<'_> {
    /// Opens a lock file, and makes the store first if it is new. The kernel frees a killed process's locks.
    fn lock_file(&self, lock: Lock) -> io::Result<File> {
        if !self.whereabouts_file().exists() || !self.scratch().is_dir() {
            let unwritable =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.directory.display()));
            make_private(&self.directory.join("records")).map_err(unwritable)?;
            fs::create_dir_all(self.scratch())?;
            self.note_whereabouts()?;
        }
        os::open_to_append(&self.directory.join(lock.file_name()))
    }

    pub(super) fn lock(&self, lock: Lock) -> io::Result<File> {
        let file = self.lock_file(lock)?;
        file.lock().map(|()| file)
    }

    /// As `lock`, but it waits only until the watch's deadline.
    pub(super) fn lock_in_time(&self, lock: Lock, watch: &Watch<'_>) -> io::Result<File> {
        const PAUSE: Duration = Duration::from_millis(2);
        let file = self.lock_file(lock)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => watch.check_time().map(|()| std::thread::sleep(PAUSE))?,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub(super) fn lock_shared(&self) -> io::Result<File> {
        let file = self.lock_file(Lock::Objects)?;
        file.lock_shared().map(|()| file)
    }

    pub(super) fn try_lock_alone(&self) -> io::Result<Option<File>> {
        let file = self.lock_file(Lock::Objects)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
