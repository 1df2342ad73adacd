//! When each host last called the hook: the time of an empty file, so that noting it costs one system call.

use std::io;
use std::time::SystemTime;

use crate::hosts::Host;
use crate::system::AbsPath;
use crate::system::folders::{Folders, write_private};
use crate::system::os;

fn file(folders: &Folders, host: &Host) -> AbsPath {
    folders.state.join("called").join(host.name)
}

pub fn note(folders: &Folders, host: &Host) -> io::Result<()> {
    let file = file(folders, host).to_os();
    os::touch(&file).or_else(|_| write_private(&file, b""))
}

pub fn last(folders: &Folders, host: &Host) -> Option<SystemTime> {
    std::fs::metadata(file(folders, host).to_os()).and_then(|metadata| metadata.modified()).ok()
}
