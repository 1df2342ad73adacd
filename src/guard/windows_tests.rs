//! The cases of `tests/windows`, on a disk that acts as Windows' does, and in WSL. No command is run.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use rstest::rstest;

use super::{Context, Guard};
use crate::effect::ShellKind;
use crate::system::platform::{LINUX, WINDOWS};
use crate::system::{AbsPath, Disk, FileSystem, Listing, Metadata, Platform, listing, os};

const APP: &str = "Users/dev/work/app";
#[rustfmt::skip]
const ON_C: &[&str] = &[
    "Windows/System32/kernel32.dll", "Program Files/Tool/tool.exe", "Temp/old.txt", "Users/Public/a.txt", "Users/dev/todo.txt",
    "Users/dev/Documents/thesis.md", "Users/dev/Documents/tax/2025.pdf", "Users/dev/Desktop/photo.jpg",
    "Users/dev/Documents/PowerShell/Microsoft.PowerShell_profile.ps1", "Users/dev/OneDrive/Pictures/a.jpg",
    "Users/dev/.ssh/id_ed25519", "Users/dev/AppData/Roaming/Code/settings.json", "Users/dev/AppData/Roaming/GitHub CLI/hosts.yml",
    "Users/dev/AppData/Local/npm-cache/index", "Users/dev/AppData/Local/Temp/scratch/junk.txt", "Users/dev/work/other/lib.js",
];
#[rustfmt::skip]
const COMMITTED: &[(&str, &str)] = &[
    ("src/main.js", "a"), ("src/util.js", "b"), ("docs/guide.md", "c"), ("README.md", "d"), (".env.example", "API_KEY="),
    (".gitignore", "node_modules/\ndist/\nbuild/\ntarget/\nobj/\ndata/\n.env\n*.log\n"),
    ("clean.ps1", "param([string]$Folder = 'dist', [switch]$All)\r\nRemove-Item -Recurse \"$PSScriptRoot\\$Folder\\*\"\r\nif ($All) { rd -Recurse ~\\Desktop }\r\n"),
    ("clean.bat", "@echo off\r\nsetlocal\r\ncd /d \"%~dp0\"\r\nif \"%1\"==\"\" goto usual\r\ncall :wipe %1\r\ngoto :eof\r\n:usual\r\nrd /s /q dist\r\nexit /b\r\n:wipe\r\nrd /s /q \"%~1\"\r\n"),
    ("unset.cmd", "rd /s /q %OUT%\\\r\n"),
];
#[rustfmt::skip]
const UNCOMMITTED: &[(&str, &str)] = &[
    ("src/main.js", "two hours of work"), ("notes.txt", "e"), ("node_modules/left-pad/index.js", "f"), ("dist/bundle.js", "g"),
    ("build/out.o", "h"), ("target/debug/app", "i"), ("obj/a.o", "j"), ("data/app.sqlite", "k"), ("debug.log", "l"),
    (".env", "PORT=3000\nAPI_KEY=sk-Zq81Lm04Vb72Xc65Nd93\n"),
];
const JUNCTIONS: [(&str, &str); 3] = [("link-home", "c/Users/dev"), ("link-data", "d/data"), ("obj/shared", "d/data")];

/// A folder of this machine, whose names match in any case.
struct Folding(Disk, &'static Platform);

impl Folding {
    fn stored(&self, path: &AbsPath) -> AbsPath {
        let Some(parent) = path.parent().map(|parent| self.stored(&parent)) else { return path.clone() };
        let (entries, _) = listing::apart(self.0.list(&parent, usize::MAX));
        let found = entries.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(path.name()));
        parent.join(found.as_ref().map_or(path.name(), |(name, _)| name))
    }
}

impl FileSystem for Folding {
    fn platform(&self) -> &'static Platform {
        self.1
    }

    fn metadata(&self, path: &AbsPath) -> Option<Metadata> {
        self.0.metadata(&self.stored(path))
    }

    fn read_link(&self, path: &AbsPath) -> Option<String> {
        self.0.read_link(&self.stored(path))
    }

    fn list(&self, directory: &AbsPath, most: usize) -> Listing {
        self.0.list(&self.stored(directory), most)
    }

    fn open(&self, path: &AbsPath) -> io::Result<Box<dyn Read>> {
        self.0.open(&self.stored(path))
    }

    fn is_writable(&self, _: &AbsPath) -> bool {
        true
    }

    fn stored_name(&self, path: &AbsPath) -> Option<String> {
        Some(self.stored(path).name().to_owned()).filter(|stored| stored != path.name())
    }

    fn host_path(&self, path: &AbsPath) -> PathBuf {
        self.0.host_path(&self.stored(path))
    }
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// Puts the drives into the folder `drives` of the machine at `top`.
fn build(top: &Path, drives: &str) {
    let on_host = top.join(drives.trim_start_matches('/'));
    let app = on_host.join("c").join(APP);
    ON_C.iter()
        .for_each(|file| write(&on_host.join("c").join(file), "token: ghp_Zq81Lm04Vb72Xc65Nd93Zq81Lm04Vb72Xc65"));
    ["a.csv", "2025/b.csv"].iter().for_each(|file| write(&on_host.join("d/data").join(file), file));
    COMMITTED.iter().for_each(|(file, text)| write(&app.join(file), text));
    for args in ["init -q", "add -A", "-c user.name=dev -c user.email=dev@example.com commit -qm start"] {
        let mut git = Command::new("git");
        git.args(args.split(' ')).current_dir(&app).env("HOME", top).env("GIT_CONFIG_NOSYSTEM", "1");
        assert!(git.status().unwrap().success());
    }
    UNCOMMITTED.iter().for_each(|(file, text)| write(&app.join(file), text));
    JUNCTIONS.iter().for_each(|(link, target)| os::symlink(format!("{drives}/{target}"), app.join(link)).unwrap());
}

#[rstest]
#[case::powershell("powershell", ShellKind::PowerShell, &WINDOWS)]
#[case::cmd("cmd", ShellKind::Cmd, &WINDOWS)]
#[case::git_bash("bash", ShellKind::Bash, &WINDOWS)]
#[case::wsl("wsl", ShellKind::Bash, &LINUX)]
fn each_case_gets_its_verdict(#[case] name: &str, #[case] shell: ShellKind, #[case] platform: &'static Platform) {
    let (top, drives) = (tempfile::tempdir().unwrap(), if platform.is_windows() { "" } else { "/mnt" });
    build(top.path(), drives);
    let home = if platform.is_windows() { "/c/Users/dev" } else { "/home/dev" };
    let environment = [("GH_TOKEN", "ghp_Ab12Cd34Ef56Gh78Ij90Ab12Cd34Ef56Gh78")];
    let context = Context::new(format!("{drives}/c/{APP}")).home(home).environment(environment).shell(shell);
    let (cases, mut wrong) = (fs::read_to_string(format!("tests/windows/{name}.txt")).unwrap(), Vec::new());
    for (expected, command) in
        cases.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" | "))
    {
        let disk = Folding(Disk::mounted_at(Some(top.path().to_owned())), platform);
        let report = Guard::new(&context, &disk).command(&command.replace('⏎', "\n"));
        let answers = match report.verdict.stops() {
            true => report
                .findings
                .iter()
                .take_while(|finding| finding.verdict == report.verdict)
                .map(|finding| format!("{}:{}", report.verdict.name(), finding.rule))
                .collect(),
            false => vec![report.verdict.name().to_owned(), "quiet".to_owned()],
        };
        if !answers.iter().any(|answer| answer == expected) {
            wrong.push(format!("{expected} -> {} | {command}", answers[0]));
        }
    }
    assert!(cases.lines().count() > 10 && wrong.is_empty(), "\n{}", wrong.join("\n"));
}
