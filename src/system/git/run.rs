//! Running git so that it runs nothing that a repository configures, and uses no network.

use std::cell::{Cell, OnceCell};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::rc::Rc;
use std::time::Duration;

use crate::limits;
use crate::system::os;
use crate::system::platform::NATIVE;
use crate::system::process::{self, Running};
use crate::system::{AbsPath, FileSystem};
use crate::value::text;

const SETTINGS: [(&str, &str); 6] = [
    ("maintenance.auto", "false"),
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
const RUN_DRIVERS: [&str; 9] =
    ["status", "diff", "diff-index", "hash-object", "ls-files", "update-ref", "update-index", "stash", "merge"];

/// How git is told which repository to use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub directory: AbsPath,
    pub git_dir: Option<AbsPath>,
    pub work_tree: Option<AbsPath>,
}

impl Address {
    pub fn of(directory: AbsPath) -> Self {
        Self { directory, git_dir: None, work_tree: None }
    }
}

pub struct Git {
    /// `-C`, `--git-dir` and `--work-tree`.
    address: Vec<OsString>,
    patience: Duration,
    /// Set once a query has run out of patience. It may be shared, so that one stall isn't waited for many times.
    is_stalled: Rc<Cell<bool>>,
    /// `None`: use this process's `HOME`.
    home: Option<PathBuf>,
    config: OnceCell<Vec<(String, String)>>,
}

/// git, if it is installed.
pub fn program() -> Option<PathBuf> {
    let usual = if NATIVE.is_windows() { r"C:\Program Files\Git\cmd\git.exe" } else { "/usr/bin/git" };
    process::on_path("git").or_else(|| Some(PathBuf::from(usual)).filter(|usual| os::is_executable(usual)))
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
        Self {
            address: address.flatten().collect(),
            patience: limits::GIT_TIME,
            is_stalled: Rc::default(),
            home: None,
            config: OnceCell::new(),
        }
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn sharing_stall(self, is_stalled: &Rc<Cell<bool>>) -> Self {
        Self { is_stalled: Rc::clone(is_stalled), ..self }
    }

    pub fn with_home(self, home: PathBuf) -> Self {
        Self { home: Some(home), ..self }
    }

    pub fn command(&self, args: &[&str]) -> io::Result<Command> {
        let mut command = Command::new(program().ok_or_else(|| io::Error::other("git isn't installed"))?);
        command.args(&self.address).args(args.iter().map(|arg| os::name_of(arg))).envs(ENVIRONMENT);
        command.envs(self.home.as_ref().map(|home| ("HOME", home)));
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
        // In these forms git reads no file of the work tree through a filter.
        let runs_drivers = args.first().is_some_and(|name| RUN_DRIVERS.contains(name))
            && !matches!(args.get(1), Some(&("--others" | "--no-filters" | "--cached")));
        let drivers = if runs_drivers { self.drivers()? } else { Vec::new() };
        let settings = SETTINGS.into_iter().chain(drivers.iter().map(|(key, value)| (key.as_str(), *value)));
        command.env("GIT_CONFIG_COUNT", settings.clone().count().to_string());
        for (position, (key, value)) in settings.enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{position}"), os::name_of(key))
                .env(format!("GIT_CONFIG_VALUE_{position}"), value);
        }
        Ok(command)
    }

    fn config(&self) -> io::Result<&[(String, String)]> {
        if let Some(known) = self.config.get() {
            return Ok(known);
        }
        let listing = self.text(&["config", "-z", "--list"])?;
        let settings =
            listing.split_terminator('\0').map(|setting| setting.split_once('\n').unwrap_or((setting, "true")));
        Ok(self.config.get_or_init(|| settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    /// The value of a key, which is given in lower case.
    pub fn setting(&self, key: &str) -> io::Result<Option<&str>> {
        Ok(self.config()?.iter().rfind(|(known, _)| known == key).map(|(_, value)| value.as_str()))
    }

    /// Whether the user's config sets `submodule.recurse`. That is its last value but one, as [`SETTINGS`] adds the last.
    pub fn recurses_into_submodules(&self) -> io::Result<bool> {
        let own = self.config()?.iter().filter(|(key, _)| key == "submodule.recurse").nth_back(1);
        Ok(own
            .is_some_and(|(_, value)| !["false", "no", "off", "0", ""].contains(&value.to_ascii_lowercase().as_str())))
    }

    pub fn remote_urls(&self) -> io::Result<Vec<&str>> {
        let urls = self.config()?.iter().filter(|(key, _)| key.starts_with("remote.") && key.ends_with(".url"));
        Ok(urls.map(|(_, url)| url.as_str()).collect())
    }

    /// Whether the config has a filter, without which git would write the wrong bytes into the work tree.
    pub fn has_filters(&self) -> io::Result<bool> {
        Ok(self.config()?.iter().any(|(key, _)| key.starts_with("filter.")))
    }

    /// The settings that switch off every filter and hook in the config.
    fn drivers(&self) -> io::Result<Vec<(String, &'static str)>> {
        let drivers = self.config()?.iter().filter_map(|(key, _)| key.rsplit_once('.')).flat_map(|(driver, _)| {
            let off: &[(&str, &str)] = match driver.split_once('.') {
                Some(("filter", _)) => &[("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")],
                Some(("hook", _)) => &[("enabled", "false")],
                _ => &[],
            };
            off.iter().map(move |(key, value)| (format!("{driver}.{key}"), *value))
        });
        Ok(drivers.collect())
    }

    pub fn text(&self, args: &[&str]) -> io::Result<String> {
        self.run(args, Vec::new()).map(|bytes| text::from_bytes(&bytes).into_owned())
    }

    /// The entries that a command with `-z` prints.
    pub(super) fn entries(&self, args: &[&str]) -> io::Result<Vec<String>> {
        Ok(self.text(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The line that git prints, or `None` if it ends with status 1, which is how it says that there is no such thing.
    pub fn look_up(&self, args: &[&str]) -> io::Result<Option<String>> {
        let started = self.start(args, Vec::new())?;
        let name = started.name.clone();
        match started.output()? {
            output if output.status.code() == Some(1) => Ok(None),
            output => Ok(Some(text::from_bytes(&printed(&name, output)?).trim_end_matches('\n').to_owned())),
        }
    }

    pub fn run(&self, args: &[&str], input: Vec<u8>) -> io::Result<Vec<u8>> {
        self.start(args, input)?.finish()
    }

    pub fn start(&self, args: &[&str], input: Vec<u8>) -> io::Result<Started> {
        if self.is_stalled.get() {
            return Err(stalled(self.patience));
        }
        let started = Running::start(self.command(args)?, input);
        let running =
            started.map_err(|error| io::Error::new(error.kind(), format!("git can't be started: {error}")))?;
        Ok(Started {
            running,
            name: format!("git {}", args.first().unwrap_or(&"")),
            patience: self.patience,
            is_stalled: Rc::clone(&self.is_stalled),
        })
    }
}

pub struct Started {
    running: Running,
    name: String,
    patience: Duration,
    is_stalled: Rc<Cell<bool>>,
}

impl Started {
    /// What git printed, or an error with what it said on failing.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        printed(&self.name.clone(), self.output()?)
    }

    fn output(self) -> io::Result<Output> {
        self.running.finish(self.patience).map_err(|error| {
            if error.kind() != io::ErrorKind::TimedOut {
                return io::Error::other(format!("{}: {error}", self.name));
            }
            self.is_stalled.set(true);
            stalled(self.patience)
        })
    }
}

/// The arguments `fixed`, and then `more`.
pub(super) fn words<'w>(fixed: &[&'w str], more: &'w [String]) -> Vec<&'w str> {
    fixed.iter().copied().chain(more.iter().map(String::as_str)).collect()
}

fn stalled(patience: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("git went past the time limit of {} s", patience.as_secs()))
}

fn printed(name: &str, output: Output) -> io::Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!("{name}: {}", text::printable(said.lines().next().unwrap_or("failed")))))
}
