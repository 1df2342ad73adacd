//! Where rootfence keeps its own files.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::AbsPath;
pub use super::os::make_private;
use super::platform::NATIVE;

/// Puts `bytes` at `file` in one step, for the user alone.
pub fn write_private(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    make_private(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    new.persist(file).map(drop).map_err(io::Error::from)
}

/// Removes the files in `folder` that haven't been written for `age`. One that stays is tried again next time.
pub fn drop_older(folder: &Path, age: Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        if written.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

#[derive(Clone, Debug)]
pub struct Folders {
    pub home: AbsPath,
    pub config: AbsPath,
    /// Checkpoints, the log, and what the user has trusted, approved and installed.
    pub state: AbsPath,
}

impl Folders {
    /// The folders of the user who runs this process.
    pub fn of_user() -> Self {
        let known = |folder: Option<std::path::PathBuf>| AbsPath::from_os(folder?);
        let usual = Self::below(known(std::env::home_dir()).unwrap_or_else(AbsPath::root));
        // Not in AppData, which clean-ups empty. The hosts keep their own folders directly in the profile too.
        if NATIVE.is_windows() {
            return usual;
        }
        Self {
            config: known(dirs::config_dir()).map_or(usual.config, |folder| folder.join("rootfence")),
            state: known(dirs::state_dir().or_else(dirs::data_local_dir))
                .map_or(usual.state, |folder| folder.join("rootfence")),
            home: usual.home,
        }
    }

    pub fn below(home: AbsPath) -> Self {
        Self { config: home.join(".config/rootfence"), state: home.join(".local/state/rootfence"), home }
    }

    pub fn config_file(&self) -> AbsPath {
        self.config.join("config.toml")
    }
}
