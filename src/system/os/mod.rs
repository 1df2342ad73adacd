//! The calls that differ between operating systems. Each has a file with the same functions, and `unix` describes them.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::ffi::OsString;

pub use native::*;

use super::git::index::Stamp;
use crate::value::text;

/// The name that [`text::from_os`] gave `text` for.
pub fn name_of(text: &str) -> OsString {
    name(&text::to_bytes(text)).into_owned()
}

/// The little of a file's stat data that a checkpoint needs. A large work tree holds one for every file.
#[derive(Clone, Copy)]
pub struct Seen {
    pub mode: u32,
    pub size: u64,
    pub stamp: Stamp,
}
