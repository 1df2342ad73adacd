//! The files that are a host's own.

use crate::system::AbsPath;
use crate::system::path::basename;

pub struct Files {
    /// The host's folder, below home.
    pub folder: &'static str,
    pub moved_by: MovedBy,
    /// In that folder, the file that has the user's hooks, or rootfence's plugin.
    pub user_settings: &'static str,
    /// In that folder, what else configures the agent.
    pub other_settings: &'static [&'static str],
    /// In that folder, what holds credentials.
    pub secrets: &'static [&'static str],
    /// In that folder, where the agent keeps plans and notes. `*` is any one name.
    pub scratch: &'static [&'static str],
    /// Below home, settings that lie outside the folder.
    pub in_home: &'static [&'static str],
    /// In a project, the file with the hooks that it shares through git.
    pub project_settings: &'static str,
    pub found_from: FoundFrom,
    /// In a project, the user's own settings for it.
    pub local_settings: Option<&'static str>,
    /// In a project, what else configures the agent.
    pub other_in_project: &'static [&'static str],
    /// The folders of the settings that an administrator sets, one for each platform.
    pub managed: &'static [&'static str],
    /// In those, `STEM.json` and the files in `STEM.d` are read as the user's settings are.
    pub managed_stem: Option<&'static str>,
    /// Where the settings list the further directories that the agent may work in, as a JSON pointer.
    pub added_directories: Option<&'static str>,
}

/// The variable that puts a host's folder somewhere else.
#[derive(Clone, Copy)]
pub enum MovedBy {
    Nothing,
    /// It names the folder.
    Folder(&'static str),
    /// It names the directory that the folder is in.
    Parent(&'static str),
}

/// Where the host must be started to find a project's files.
#[derive(Clone, Copy, PartialEq)]
pub enum FoundFrom {
    AnyFolderOfProject,
    /// And even then it asks whether the user trusts them.
    TheirOwnFolder,
}

/// Whose a settings file is. A later one wins over an earlier.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    User,
    Project,
    Local,
    Managed,
}

impl Files {
    /// Where the folder is, if `variable`, which looks into the environment, says that it has been moved.
    pub fn moved_folder(&self, variable: impl Fn(&str) -> Option<String>) -> Option<AbsPath> {
        match self.moved_by {
            MovedBy::Nothing => None,
            MovedBy::Folder(name) => AbsPath::parse(&variable(name)?),
            MovedBy::Parent(name) => Some(AbsPath::parse(&variable(name)?)?.join(basename(self.folder))),
        }
    }

    /// The variable that moves the folder, if its value is no absolute path. Hosts differ in what they make of that.
    pub fn moved_unclearly(&self, variable: impl Fn(&str) -> Option<String>) -> Option<&'static str> {
        let (MovedBy::Folder(name) | MovedBy::Parent(name)) = self.moved_by else { return None };
        variable(name).is_some_and(|value| !value.is_empty() && AbsPath::parse(&value).is_none()).then_some(name)
    }

    /// All that configures the agent in a project.
    pub fn in_project(&self) -> impl Iterator<Item = &'static str> {
        [self.project_settings].into_iter().chain(self.local_settings).chain(self.other_in_project.iter().copied())
    }

    /// All that configures the agent in its folder.
    pub fn in_folder(&self) -> impl Iterator<Item = &'static str> {
        [self.user_settings].into_iter().chain(self.other_settings.iter().copied())
    }
}
