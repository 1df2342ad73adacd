//! The path under which rootfence is written into settings. It leads to the native binary, and goes on doing so.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::system::folders::{self, Folders};
use crate::system::os;

/// Where the hook is to find rootfence.
pub enum Program {
    InPlace(PathBuf),
    /// This binary lies where a clean-up would remove it, so the hook gets a copy.
    Copied(PathBuf),
}

impl Program {
    pub fn choose(folders: &Folders) -> io::Result<Self> {
        let path = stable_path()?;
        let is_fleeting = is_in_virtual_environment(&path) || is_in_node_modules(&fs::canonicalize(&path)?);
        Ok(if is_fleeting { Self::Copied(copy_path(folders)) } else { Self::InPlace(path) })
    }

    pub fn path(&self) -> &Path {
        let (Self::InPlace(path) | Self::Copied(path)) = self;
        path
    }

    /// Whether the copy has yet to be made, or renewed.
    pub fn is_due(&self) -> bool {
        matches!(self, Self::Copied(copy) if !equals_this_binary(copy))
    }

    /// Puts the copy there in one step, since a session may be running the old one.
    pub fn provide(&self) -> io::Result<()> {
        let copy = || {
            let folder = self.path().parent().unwrap_or(self.path());
            folders::make_private(folder)?;
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            io::copy(&mut File::open(env::current_exe()?)?, &mut new)?;
            new.as_file().sync_all()?;
            os::set_mode(new.path(), 0o755)?;
            new.persist(self.path()).map(drop).map_err(io::Error::from)
        };
        let explained = |error: io::Error| {
            io::Error::new(error.kind(), format!("rootfence can't be copied to {}: {error}", self.path().display()))
        };
        if self.is_due() { copy().map_err(explained) } else { Ok(()) }
    }
}

pub fn copy_path(folders: &Folders) -> PathBuf {
    folders.state.join("bin").to_os().join(file_name())
}

fn file_name() -> String {
    ["rootfence", env::consts::EXE_SUFFIX].concat()
}

/// Whether `path` leads to the running program.
pub fn is_this_binary(path: &Path) -> bool {
    let own = env::current_exe().and_then(fs::canonicalize);
    path.is_absolute() && own.is_ok_and(|own| fs::canonicalize(path).is_ok_and(|real| real == own))
}

/// Whether `path` holds the same bytes as the running program.
pub fn equals_this_binary(path: &Path) -> bool {
    let own = env::current_exe().and_then(fs::read);
    own.is_ok_and(|own| fs::read(path).is_ok_and(|other| other == own))
}

/// Whether `path` starts an interpreter, as the launcher in the npm package does.
pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// Whether typing `rootfence` works in any terminal. `npx` and `uvx` put it on the `PATH` for one run only.
pub fn is_typable() -> bool {
    let lasts = |path: &Path| !is_in_virtual_environment(path) && !is_in_node_modules(path);
    on_path().iter().any(|path| (path.is_file() || path.with_extension("cmd").is_file()) && lasts(path))
}

fn on_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(file_name())).collect()
}

/// A package manager links a versioned folder onto the `PATH`, and an upgrade removes that folder. So a link is
/// preferred to where it leads: first one on the `PATH`, then the one that the user ran.
fn stable_path() -> io::Result<PathBuf> {
    let as_run = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let real = env::current_exe()?;
    Ok(on_path().into_iter().chain(as_run).find(|path| *path != real && is_this_binary(path)).unwrap_or(real))
}

/// `uvx` and `pipx run` keep one in their cache.
fn is_in_virtual_environment(path: &Path) -> bool {
    path.ancestors().nth(2).is_some_and(|top| top.join("pyvenv.cfg").is_file())
}

/// That may be in a project, in the cache of `npx`, or in one version of Node.js.
fn is_in_node_modules(path: &Path) -> bool {
    path.iter().any(|name| name == "node_modules")
}
