//! Where rootfence keeps its own files.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::fs::AbsPath;

/// Makes a folder, and any above it, that only the user can enter.
pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[derive(Clone, Debug)]
pub struct Folders {
    pub home: AbsPath,
    pub config: AbsPath,
    /// Checkpoints, the log, and what the user has trusted and installed.
    pub state: AbsPath,
}

impl Folders {
    /// The folders of the user who runs this process.
    pub fn of_user() -> Self {
        let known = |folder: Option<std::path::PathBuf>| AbsPath::from_os(folder?);
        let usual = Self::below(known(dirs::home_dir()).unwrap_or_else(AbsPath::root));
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
