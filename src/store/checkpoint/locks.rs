//! The locks that let several processes share a store.

use std::fs::{self, File, TryLockError};
use std::io;

use super::Store;
use crate::system::folders::make_private;
use crate::system::os;

impl Store<'_> {
    /// Opens a lock file, and makes the store first if it is new. The kernel frees a killed process's locks.
    fn lock_file(&self, name: &str) -> io::Result<File> {
        if !self.scratch().is_dir() {
            let unwritable =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.directory.display()));
            make_private(&self.directory.join("records")).map_err(unwritable)?;
            // It only tells people, and `prune`, whose store this is.
            let _ = os::symlink(&self.top, self.directory.join("project"));
            fs::create_dir_all(self.scratch())?;
        }
        File::options().create(true).append(true).open(self.directory.join(name))
    }

    pub(super) fn lock(&self, name: &str) -> io::Result<File> {
        let file = self.lock_file(name)?;
        file.lock().map(|()| file)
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
