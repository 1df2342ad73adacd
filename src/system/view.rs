//! The disk seen through an overlay, and path resolution as the kernel does it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::overlay::{Change, Overlay};
use super::{AbsPath, FileSystem, Kind, Listing, Partial, listing};
use crate::limits;
use crate::value::{Value, text};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub disk: &'a dyn FileSystem,
    pub overlay: &'a Overlay,
}

/// What is at a path at this point of the line.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// `None` if the path doesn't exist.
    pub kind: Option<Kind>,
    /// False if it is so on only some of the branches that lead here.
    pub certain: bool,
    /// Where the disk has its content now. `None` if the line made it.
    pub backing: Option<AbsPath>,
}

impl Node {
    pub fn is_certainly(&self, kind: Kind) -> bool {
        self.certain && self.kind == Some(kind)
    }
}

/// Whether a link in the last component is followed. One before a trailing slash always is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Follow {
    Last,
    NotLast,
}

impl<'a> View<'a> {
    /// Resolves a path that the user or host gave against the untouched disk.
    pub fn real_path(disk: &dyn FileSystem, path: &AbsPath) -> AbsPath {
        let view = View { disk, overlay: &Overlay::default() };
        view.resolve(&AbsPath::root(), path.as_str(), Follow::Last).unwrap_or_else(|| path.clone())
    }

    pub fn node(&self, path: &AbsPath) -> Node {
        let on_disk = |backing: AbsPath, certain| {
            let kind = text::is_known(backing.as_str()).then(|| self.disk.kind(&backing)).flatten();
            Node { kind, certain, backing: kind.map(|_| backing) }
        };
        let Some((entry, rest)) = self.overlay.nearest(path) else { return on_disk(path.clone(), true) };
        let certain = entry.certain;
        let kind = match (&entry.change, rest) {
            (Change::Copied(from) | Change::Moved(from), _) => {
                let source = on_disk(from.join(rest), certain);
                // A directory may have been copied into one that was there.
                return if source.kind.is_some() { source } else { on_disk(path.clone(), certain) };
            }
            (Change::Directory | Change::Populated, "") => Some(Kind::Directory),
            (Change::File(_), "") => Some(Kind::File),
            (Change::Symlink(_), "") => Some(Kind::Symlink),
            (Change::Populated, _) => return Node::default(),
            _ if !certain => return on_disk(path.clone(), false),
            _ => None,
        };
        Node { kind, certain, backing: None }
    }

    /// Whether the line itself made `path` or a directory above it.
    pub fn is_new(&self, path: &AbsPath) -> bool {
        self.overlay.nearest(path).is_some_and(|(entry, _)| !matches!(entry.change, Change::Removed))
            && self.disk.metadata(path).is_none()
    }

    /// The content that the line wrote to `path`.
    pub fn written(&self, path: &AbsPath) -> Option<&'a Value> {
        match self.overlay.nearest(path)? {
            (entry, "") if let Change::File(content) = &entry.change => Some(content),
            _ => None,
        }
    }

    pub fn read_link(&self, path: &AbsPath) -> Option<String> {
        match self.overlay.nearest(path) {
            Some((entry, "")) if let Change::Symlink(target) = &entry.change => Some(target.to_string()),
            _ => self.disk.read_link(&self.node(path).backing?),
        }
    }

    /// As [`FileSystem::list`], with what the line has made and removed, and sorted by name.
    pub fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        let listed = self.node(directory).backing.map_or(Ok(Vec::new()), |backing| self.disk.list(&backing, most));
        let (on_disk, cut) = listing::apart(listed);
        let mut entries: BTreeMap<String, Kind> = on_disk.into_iter().collect();
        for (path, _) in self.overlay.below(directory) {
            if let Some(name) = path.relative_to(directory).filter(|name| !name.is_empty() && !name.contains('/')) {
                match self.node(path).kind {
                    Some(kind) => entries.insert(name.to_owned(), kind),
                    None => entries.remove(name),
                };
            }
        }
        let entries = entries.into_iter().collect();
        match cut {
            Some(cut) => Err(Partial { entries, cut }),
            None => Ok(entries),
        }
    }

    /// Whether nothing is in `directory`. `None` if that can't be told.
    pub fn is_empty(&self, directory: &AbsPath) -> Option<bool> {
        let changed = self.overlay.below(directory).count();
        match listing::apart(self.list(directory, changed + 1)) {
            (entries, Some(_)) if entries.is_empty() => None,
            (entries, _) => Some(entries.is_empty()),
        }
    }

    /// Where `path` leads from the resolved directory `base`. Missing components are taken as written.
    /// `None` if the kernel would refuse it for its length or for a loop of links.
    pub fn resolve(&self, base: &AbsPath, path: &str, follow: Follow) -> Option<AbsPath> {
        if path.len() > limits::PATH_BYTES {
            return None;
        }
        let mut at = if path.starts_with('/') { AbsPath::root() } else { base.clone() };
        let mut pending: Vec<Cow<'_, str>> = path.rsplit('/').map(Cow::from).collect();
        let (mut links, mut has_met_change) = (0, self.overlay.nearest(&at).is_some());
        while let Some(name) = pending.pop() {
            match &*name {
                "" | "." => continue,
                ".." => {
                    at = at.parent().unwrap_or(at);
                    continue;
                }
                _ => {}
            }
            let firmlinked = Some(at.as_str()) == self.disk.platform().second_root
                && self.disk.metadata(&AbsPath::root().join(&name)).is_some();
            let next = if firmlinked { AbsPath::root().join(&name) } else { at.join(&name) };
            let next = self.disk.stored_name(&next).map_or(next, |stored| at.join(&stored));
            let follows = follow == Follow::Last || !pending.is_empty();
            has_met_change = has_met_change || self.overlay.has_change_at(&next);
            // Until the path has met a change of the line's, the overlay needn't be searched.
            let is_link = || match has_met_change {
                true => self.node(&next).kind == Some(Kind::Symlink),
                false => text::is_known(next.as_str()) && self.disk.kind(&next) == Some(Kind::Symlink),
            };
            if !follows || !is_link() || next.as_str().starts_with("/dev/") {
                at = next;
                continue;
            }
            links += 1;
            let target = self.read_link(&next).filter(|_| links <= limits::SYMLINKS)?;
            if target.starts_with('/') {
                at = AbsPath::root();
            }
            pending.extend(target.rsplit('/').map(|name| name.to_owned().into()));
        }
        Some(at)
    }
}
