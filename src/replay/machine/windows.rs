//! What a process of Windows sees otherwise: paths, the folders that variables name, and junctions. It runs on Windows,
//! or is started from WSL.

use super::{Machine, World};
use crate::effect::Action;
use crate::limits;
use crate::replay::programs::{self, Arg};
use crate::system::path::below;
use crate::system::{AbsPath, Drives, Follow, Kind, drives, listing};

/// The variables that name a folder, and where that usually is. `~` is the profile.
#[rustfmt::skip]
const FOLDERS: &[(&str, &str)] = &[
    ("USERPROFILE", "~"), ("APPDATA", r"~\AppData\Roaming"), ("LOCALAPPDATA", r"~\AppData\Local"),
    ("TEMP", r"~\AppData\Local\Temp"), ("TMP", r"~\AppData\Local\Temp"), ("ONEDRIVE", r"~\OneDrive"),
    ("SYSTEMROOT", r"C:\Windows"), ("WINDIR", r"C:\Windows"), ("PROGRAMFILES", r"C:\Program Files"),
    ("PROGRAMFILES(X86)", r"C:\Program Files (x86)"), ("PROGRAMDATA", r"C:\ProgramData"),
    ("ALLUSERSPROFILE", r"C:\ProgramData"), ("PUBLIC", r"C:\Users\Public"), ("SYSTEMDRIVE", "C:"), ("HOMEDRIVE", "C:"),
    ("COMSPEC", r"C:\Windows\System32\cmd.exe"),
];
/// The folders in `C:\Users` that are nobody's.
const NO_USERS: [&str; 5] = ["Public", "Default", "Default User", "All Users", "WsiAccount"];

impl Machine<'_> {
    /// Where its drives are, if the current process is one of Windows.
    pub fn drives(&self) -> Option<Drives> {
        self.drives.filter(|_| self.elsewhere.is_none())
    }

    pub fn as_windows_process<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let drives = self.platform().drives.or(Some(Drives::WSL));
        self.with(|machine| &mut machine.drives, drives, body)
    }

    /// The path that a program of Windows means by `written`.
    pub fn windows_path(&mut self, world: &mut World, written: &str) -> String {
        self.drives().map_or_else(|| written.to_owned(), |drives| drives.read(written, &self.cwd(world)))
    }

    /// As `windows_path`, for a program of Git Bash, to which `/c` and `c:` are both the root of a drive.
    pub(super) fn in_either_spelling(&mut self, world: &mut World, written: &str) -> Option<String> {
        self.drives().filter(|_| drives::is_of_windows(written))?;
        Some(match written {
            _ if written.starts_with('/') && !written.starts_with("//") => written.replace('\\', "/"),
            _ if written.len() == 2 && written.ends_with(':') => self.windows_path(world, &format!("{written}/")),
            _ => self.windows_path(world, written),
        })
    }

    /// A command with slashes in its program's path, and in the operands of one that takes them apart. Empty unless
    /// the current process is one of Windows.
    pub(super) fn with_slashed_paths(&mut self, world: &mut World, name: &str, argv: &[Arg]) -> Vec<Arg> {
        if self.drives().is_none() {
            return Vec::new();
        }
        let paths = if programs::takes_only_paths(name) { argv.len() } else { 1 };
        let slashed = |(at, arg): (usize, &Arg)| {
            let path = (at < paths).then(|| self.in_either_spelling(world, &arg.text)).flatten();
            path.map_or_else(|| arg.clone(), |path| arg.with(path))
        };
        argv.iter().enumerate().map(slashed).collect()
    }

    /// `path` as the current process spells it.
    pub fn spelled(&self, path: &str) -> String {
        self.drives().map_or_else(|| path.to_owned(), |drives| drives.spell(path))
    }

    /// The home of the current process. From WSL that is the profile of the same name, or else the first.
    pub fn own_home(&self) -> AbsPath {
        let Some(drives @ Drives::WSL) = self.drives() else { return self.scene.home.clone() };
        let users = AbsPath::root().join(&drives.root('c')).join("Users");
        let (mut entries, _) = listing::apart(self.scene.disk.list(&users, limits::FOLLOWED_ITEMS));
        entries.retain(|(name, kind)| *kind == Kind::Directory && !NO_USERS.contains(&name.as_str()));
        let own = self.scene.home.name();
        let profile =
            entries.iter().map(|(name, _)| name.as_str()).min_by_key(|name| (!name.eq_ignore_ascii_case(own), *name));
        users.join(profile.unwrap_or(own))
    }

    /// What Windows itself puts into the variable of this name, which is in upper case.
    pub fn windows_variable(&self, name: &str) -> Option<String> {
        let drives = self.drives()?;
        let profile = || drives.spell(self.own_home().as_str());
        let usual = match name {
            "USERNAME" => self.own_home().name().to_owned(),
            "HOMEPATH" => profile().get("C:".len()..)?.to_owned(),
            "OS" => "Windows_NT".to_owned(),
            _ => {
                let (_, folder) = FOLDERS.iter().find(|(known, _)| *known == name)?;
                folder.strip_prefix('~').map_or_else(|| (*folder).to_owned(), |rest| profile() + rest)
            }
        };
        Some(self.scene.oracle.variable(name).filter(|_| drives == Drives::NATIVE).unwrap_or(usual))
    }

    /// Records that a recursive removal of `path` may go through the links that the line has made below it. Policy
    /// looks for those that are on the disk.
    pub(super) fn enter_new_links(&mut self, world: &mut World, arg: &Arg, path: &AbsPath) {
        for link in self.drives().map(|_| world.overlay.links_below(path)).unwrap_or_default() {
            let target = self.locate(world, &below(link.as_str(), "."), Follow::Last);
            let is_folder_elsewhere = |target: &AbsPath| {
                !target.is_within(path) && self.view(world).node(target).kind == Some(Kind::Directory)
            };
            if let Some(target) = target.filter(is_folder_elsewhere) {
                self.record_path(world, &Action::Empty, arg, &target, link);
            }
        }
    }
}
