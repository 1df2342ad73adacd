//! A file system that notes which files were opened through it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::PathBuf;

use super::{AbsPath, FileSystem, Listing, Metadata, Platform};

pub struct Recording<'a> {
    disk: &'a dyn FileSystem,
    opened: RefCell<BTreeSet<AbsPath>>,
}

impl<'a> Recording<'a> {
    pub fn of(disk: &'a dyn FileSystem) -> Self {
        Self { disk, opened: RefCell::default() }
    }

    pub fn opened(&self) -> Vec<AbsPath> {
        self.opened.borrow().iter().cloned().collect()
    }
}

impl FileSystem for Recording<'_> {
    fn platform(&self) -> &'static Platform {
        self.disk.platform()
    }

    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>> {
        let file = self.disk.open(path)?;
        self.opened.borrow_mut().insert(path.clone());
        Ok(file)
    }

    fn metadata(&self, path: &AbsPath) -> Option<Metadata> {
        self.disk.metadata(path)
    }

    fn read_link(&self, path: &AbsPath) -> Option<String> {
        self.disk.read_link(path)
    }

    fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        self.disk.list(directory, most)
    }

    fn is_writable(&self, path: &AbsPath) -> bool {
        self.disk.is_writable(path)
    }

    fn stored_name(&self, path: &AbsPath) -> Option<String> {
        self.disk.stored_name(path)
    }

    fn host_path(&self, path: &AbsPath) -> PathBuf {
        self.disk.host_path(path)
    }
}
