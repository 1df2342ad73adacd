//! Absolute paths.

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::platform::NATIVE;
use super::{Drives, drives, os};
use crate::value::text;

/// An absolute path without `.`, `..` or repeated slashes. On Windows it is spelled as [`drives`] says, but it is also
/// read from, shown in and handed out in Windows' own spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AbsPath(Arc<str>);

impl AbsPath {
    pub fn root() -> Self {
        Self("/".into())
    }

    /// Reads an absolute path, folding `..` by its text alone. To follow links, use [`View`](super::View).
    pub fn parse(path: &str) -> Option<Self> {
        let is_absolute = if NATIVE.is_windows() { drives::is_rooted(path) } else { path.starts_with('/') };
        is_absolute.then(|| Self::root().join(path))
    }

    pub fn from_os(path: impl AsRef<OsStr>) -> Option<Self> {
        Self::parse(&text::from_os(path))
    }

    pub fn to_os(&self) -> PathBuf {
        os::name_of(&self.native()).into()
    }

    /// As this system spells it.
    pub fn native(&self) -> Cow<'_, str> {
        if NATIVE.is_windows() { Drives::NATIVE.spell(&self.0).into() } else { self.as_str().into() }
    }

    /// The same with slashes, which every shell of the system takes as they are.
    pub fn typable(&self) -> String {
        if NATIVE.is_windows() { self.native().replace('\\', "/") } else { self.as_str().to_owned() }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        &*self.0 == "/"
    }

    /// The last component; empty for the root.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or("")
    }

    pub fn parent(&self) -> Option<Self> {
        let (parent, _) = self.0.rsplit_once('/').filter(|_| !self.is_root())?;
        Some(if parent.is_empty() { Self::root() } else { Self(parent.into()) })
    }

    /// This path, then each directory above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// `path` as seen from here, folding `..` by its text alone, as a logical `cd` does.
    pub fn join(&self, path: &str) -> Self {
        if NATIVE.is_windows() && drives::is_of_windows(path) {
            return self.join_slashed(&Drives::NATIVE.read(path, &self.0));
        }
        self.join_slashed(path)
    }

    fn join_slashed(&self, path: &str) -> Self {
        let base = if self.is_root() || path.starts_with('/') { "" } else { &self.0 };
        let relative = path.trim_start_matches('/');
        let joined = String::with_capacity(base.len() + 1 + relative.len()) + base + "/" + relative;
        if relative.as_bytes().split(|byte| *byte == b'/').any(|name| matches!(name, b"" | b"." | b"..")) {
            return Self(format!("/{}", folded(&joined)).into());
        }
        Self(joined.into())
    }

    /// What follows `directory` in this path; empty if they are the same.
    pub fn relative_to(&self, directory: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(&*directory.0)?;
        if rest.is_empty() || directory.is_root() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether this is `directory` or lies below it.
    pub fn is_within(&self, directory: &Self) -> bool {
        self.relative_to(directory).is_some()
    }

    pub fn is_below(&self, directory: &Self) -> bool {
        self.relative_to(directory).is_some_and(|rest| !rest.is_empty())
    }

    /// The path for people, with `~` for `home`.
    pub fn abbreviated(&self, home: &Self) -> String {
        match self.relative_to(home).filter(|_| !home.is_root()) {
            Some("") => "~".to_owned(),
            Some(rest) if NATIVE.is_windows() => format!("~\\{}", Drives::NATIVE.spell(rest)),
            Some(rest) => format!("~/{rest}"),
            None => self.native().into_owned(),
        }
    }
}

impl Borrow<str> for AbsPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AbsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::printable(&self.native()))
    }
}

/// The names that are left of `path` when each `..` has taken away the one before it.
pub(super) fn folded(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." { names.truncate(names.len().saturating_sub(1)) } else { names.push(name) }
    }
    names.join("/")
}

/// `path` without `.`, `..` and repeated slashes, if it is absolute and has no hole. Any other stays as it is.
pub fn normalized(path: String) -> String {
    match AbsPath::parse(&path) {
        Some(clean) if text::is_known(&path) => clean.as_str().to_owned(),
        _ => path,
    }
}

/// What `dirname` prints.
pub fn dirname(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/').map(|(directory, _)| directory.trim_end_matches('/')) {
        Some("") => "/",
        Some(directory) => directory,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

/// What `basename` prints.
pub fn basename(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        Some("") | None if path.starts_with('/') => "/",
        name => name.unwrap_or(""),
    }
}

/// `name` written after `directory`, as a program prints it.
pub fn below(directory: &str, name: &str) -> String {
    let separator = if directory.is_empty() || directory.ends_with('/') { "" } else { "/" };
    [directory, separator, name].concat()
}

/// What follows a leading `~` that stands for home: nothing, or a slash and more.
pub fn after_tilde(path: &str) -> Option<&str> {
    path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
