//! Running another program, with a time limit or in the background.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::os;

pub struct Running {
    group: u32,
    output: Receiver<io::Result<Output>>,
}

/// The first program of this name in an absolute directory of `PATH`. A relative one would lie in the project.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let file = [name, std::env::consts::EXE_SUFFIX].concat();
    let directories = std::env::split_paths(&path).filter(|directory| directory.is_absolute());
    directories.map(|directory| directory.join(&file)).find(|program| os::is_executable(program))
}

/// Starts `command` so that it outlives this process, and holds neither its streams nor its directory.
pub fn detach(mut command: Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
    os::in_own_group(&mut command).spawn().map(drop)
}

impl Running {
    /// Starts `command` in a process group of its own, so that what it starts can be ended with it.
    pub fn start(mut command: Command, input: Vec<u8>) -> io::Result<Self> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self::spawn(command, input)
    }

    /// As `start`, with all that it prints going to `file`.
    pub fn start_into(mut command: Command, file: &File) -> io::Result<Self> {
        command.stdout(file.try_clone()?).stderr(file.try_clone()?);
        Self::spawn(command, Vec::new())
    }

    fn spawn(mut command: Command, input: Vec<u8>) -> io::Result<Self> {
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let mut child = os::in_own_group(&mut command).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            std::thread::spawn(move || stdin.write_all(&input));
        }
        let (group, (sender, output)) = (child.id(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        Ok(Self { group, output })
    }

    /// An error of kind `TimedOut` if it had to be ended.
    pub fn finish(self, patience: Duration) -> io::Result<Output> {
        self.output.recv_timeout(patience).unwrap_or_else(|_| {
            os::end_group(self.group)?;
            Err(io::Error::new(io::ErrorKind::TimedOut, format!("it didn't finish within {} s", patience.as_secs())))
        })
    }
}
