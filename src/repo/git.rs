//! Running git so that it runs nothing that a repository configures, and uses no network.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use crate::effect::git::Address;
use crate::fs::FileSystem;
use crate::limits;
use crate::value::text;

const SETTINGS: [(&str, &str); 5] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.quotePath", "false"),
    ("core.logAllRefUpdates", "false"),
    ("submodule.recurse", "false"),
];
const ENVIRONMENT: [(&str, &str); 5] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];
/// Subcommands that may run a filter on a file's content, or a hook from the config.
const RUN_DRIVERS: [&str; 4] = ["status", "diff", "ls-files", "update-ref"];

pub struct Git {
    /// `-C`, `--git-dir` and `--work-tree`.
    address: Vec<OsString>,
    patience: Duration,
    drivers: OnceCell<Vec<(String, &'static str)>>,
}

/// The first git in an absolute directory of `PATH`. A relative one would lie in the repository.
fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates =
        std::env::split_paths(&path).filter(|directory| directory.is_absolute()).map(|directory| directory.join("git"));
    candidates.find(|git| git.is_file()).unwrap_or_else(|| "/usr/bin/git".into())
}

impl Git {
    pub fn new(disk: &dyn FileSystem, address: &Address) -> Self {
        let options = [
            ("-C", Some(&address.directory)),
            ("--git-dir", address.git_dir.as_ref()),
            ("--work-tree", address.work_tree.as_ref()),
        ];
        let address =
            options.into_iter().filter_map(|(option, path)| Some([option.into(), disk.host_path(path?).into()]));
        Self { address: address.flatten().collect(), patience: limits::GIT_TIME, drivers: OnceCell::new() }
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn command(&self, args: &[&str]) -> io::Result<Command> {
        let mut command = Command::new(program());
        command.args(&self.address).args(args.iter().map(|arg| text::to_os(arg))).envs(ENVIRONMENT);
        for name in [
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_COMMON_DIR",
            "GIT_CONFIG_PARAMETERS",
            "GIT_EXTERNAL_DIFF",
            "GIT_NAMESPACE",
        ] {
            command.env_remove(name);
        }
        // Listing untracked files reads no content.
        let runs_drivers =
            args.first().is_some_and(|name| RUN_DRIVERS.contains(name)) && args.get(1) != Some(&"--others");
        let drivers = if runs_drivers { self.drivers()? } else { &[] };
        let settings = SETTINGS.into_iter().chain(drivers.iter().map(|(key, value)| (key.as_str(), *value)));
        command.env("GIT_CONFIG_COUNT", settings.clone().count().to_string());
        for (position, (key, value)) in settings.enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{position}"), text::to_os(key))
                .env(format!("GIT_CONFIG_VALUE_{position}"), value);
        }
        Ok(command)
    }

    /// The settings that switch off every filter and hook in the config.
    fn drivers(&self) -> io::Result<&[(String, &'static str)]> {
        if let Some(known) = self.drivers.get() {
            return Ok(known);
        }
        let keys = self.text(&["config", "-z", "--name-only", "--list"])?;
        let drivers = keys.split('\0').filter_map(|key| key.rsplit_once('.')).flat_map(|(driver, _)| {
            let off: &[(&str, &str)] = match driver.split_once('.') {
                Some(("filter", _)) => &[("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")],
                Some(("hook", _)) => &[("enabled", "false")],
                _ => &[],
            };
            off.iter().map(move |(key, value)| (format!("{driver}.{key}"), *value))
        });
        Ok(self.drivers.get_or_init(|| drivers.collect()))
    }

    pub fn text(&self, args: &[&str]) -> io::Result<String> {
        self.run(args, Vec::new()).map(|bytes| text::from_bytes(&bytes).into_owned())
    }

    /// What git prints, or an error with what it said on failing.
    pub fn run(&self, args: &[&str], input: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut command = self.command(args)?;
        command
            .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child =
            command.spawn().map_err(|error| io::Error::new(error.kind(), format!("git can't be started: {error}")))?;
        if let Some(mut stdin) = child.stdin.take() {
            std::thread::spawn(move || stdin.write_all(&input));
        }
        let (pid, (sender, receiver)) = (Pid::from_child(&child), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        let Ok(output) = receiver.recv_timeout(self.patience) else {
            rustix::process::kill_process(pid, Signal::KILL)?;
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!("git didn't answer within {} s", self.patience.as_secs()),
            ));
        };
        let output = output?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(io::Error::other(format!(
            "git {}: {}",
            args.first().unwrap_or(&""),
            said.lines().next().unwrap_or("failed")
        )))
    }
}
