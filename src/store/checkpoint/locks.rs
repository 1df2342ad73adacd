//! The locks that let several processes share a store.

use std::fs::{self, File, TryLockError};
use std::io;
use std::time::Duration;

use super::{Store, Watch};
use crate::system::folders::make_private;
use crate::system::os;

impl Store<'_> {
    /// Opens a lock file, and makes the store first if it is new. The kernel frees a killed process's locks.
    fn lock_file(&self, name: &str) -> io::Result<File> {
        if !self.whereabouts_file().exists() || !self.scratch().is_dir() {
            let unwritable =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.directory.display()));
            make_private(&self.directory.join("records")).map_err(unwritable)?;
            fs::create_dir_all(self.scratch())?;
            self.note_whereabouts()?;
        }
        os::open_to_append(&self.directory.join(name))
    }

    pub(super) fn lock(&self, name: &str) -> io::Result<File> {
        let file = self.lock_file(name)?;
        file.lock().map(|()| file)
    }

    /// As `lock`, but it waits only until the watch's deadline.
    pub(super) fn lock_in_time(&self, name: &str, watch: &Watch<'_>) -> io::Result<File> {
        const PAUSE: Duration = Duration::from_millis(2);
        let file = self.lock_file(name)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => watch.check_time().map(|()| std::thread::sleep(PAUSE))?,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub(super) fn lock_shared(&self) -> io::Result<File> {
        let file = self.lock_file("objects.lock")?;
        file.lock_shared().map(|()| file)
    }

    pub(super) fn try_lock_alone(&self) -> io::Result<Option<File>> {
        let file = self.lock_file("objects.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
