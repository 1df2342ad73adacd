//! The path under which rootfence is written into settings.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Whether `path` leads to the running program.
pub fn is_this_binary(path: &Path) -> bool {
    let own = env::current_exe().and_then(fs::canonicalize);
    path.is_absolute() && own.is_ok_and(|own| fs::canonicalize(path).is_ok_and(|real| real == own))
}

/// A package manager links a versioned folder onto the `PATH`, and an upgrade removes that folder. So a link is
/// preferred to where it leads: first one on the `PATH`, then the one that the user ran.
pub fn stable_path() -> io::Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|folder| folder.join(["rootfence", env::consts::EXE_SUFFIX].concat()));
    let as_run = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let real = env::current_exe()?;
    Ok(on_path.chain(as_run).find(|path| *path != real && is_this_binary(path)).unwrap_or(real))
}
