//! Running another program, with a time limit or in the background.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustix::fs::Access;
use rustix::process::{Pid, Signal};

pub struct Running {
    group: Pid,
    output: Receiver<io::Result<Output>>,
}

/// The first program of this name in an absolute directory of `PATH`. A relative one would lie in the project.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let mut candidates =
        std::env::split_paths(&path).filter(|directory| directory.is_absolute()).map(|directory| directory.join(name));
    candidates.find(|program| rustix::fs::access(program, Access::EXEC_OK).is_ok() && program.is_file())
}

/// Starts `command` so that it outlives this process, and holds neither its streams nor its directory.
pub fn detach(mut command: Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").process_group(0);
    command.spawn().map(drop)
}

impl Running {
    /// Starts `command` in a process group of its own, so that what it starts can be ended with it.
    pub fn start(mut command: Command, input: Vec<u8>) -> io::Result<Self> {
        command
            .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            std::thread::spawn(move || stdin.write_all(&input));
        }
        let (group, (sender, output)) = (Pid::from_child(&child), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        Ok(Self { group, output })
    }

    /// An error of kind `TimedOut` if it had to be ended.
    pub fn finish(self, patience: Duration) -> io::Result<Output> {
        self.output.recv_timeout(patience).unwrap_or_else(|_| {
            rustix::process::kill_process_group(self.group, Signal::KILL)?;
            Err(io::Error::new(io::ErrorKind::TimedOut, format!("it didn't finish within {} s", patience.as_secs())))
        })
    }
}
