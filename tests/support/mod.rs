//! A temporary home with a project in it, and the binary run there as a user or a host would run it.
#![allow(dead_code, reason = "each test file uses a different part")]

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rootfence");

pub struct User {
    _top: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// Each path's mode and content.
pub type Contents = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub fn finish(mut command: Command, input: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The program may have answered without reading all of it.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

pub fn write(file: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

/// A command with nothing of the real user's environment but `PATH`.
pub fn isolated(program: &str, home: &Path, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub fn git(home: &Path, directory: &Path, args: &str) -> Ran {
    let mut command = isolated("git", home, directory);
    command.args(["-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "init.defaultBranch=main"]);
    command.args(shell_words::split(args).unwrap());
    finish(command, b"")
}

/// Below home.
pub fn settings_file(host: &str) -> &'static str {
    match host {
        "claude" => ".claude/settings.json",
        "codex" => ".codex/hooks.json",
        "gemini" => ".gemini/settings.json",
        "opencode" => ".config/opencode/plugins/rootfence.ts",
        "pi" => ".pi/agent/extensions/rootfence.ts",
        "qwen" => ".qwen/settings.json",
        _ => ".copilot/hooks/rootfence.json",
    }
}

/// Each row of `settings.txt`: a host, the fault that it finds or `-`, and the file's text.
pub fn sample_settings() -> impl Iterator<Item = (&'static str, &'static str, String)> {
    include_str!("settings.txt").lines().filter(|line| !line.starts_with('#')).map(|row| {
        let [host, fault, text] = row.splitn(3, " | ").collect::<Vec<_>>()[..] else { panic!("{row}") };
        (host, fault, text.replace('⏎', "\n").replace('␍', "\r").replace("BOM", "\u{feff}"))
    })
}

/// Everything below `top` but git's own files.
pub fn contents(top: &Path) -> Contents {
    let (mut found, mut pending) = (Contents::new(), vec![top.to_owned()]);
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory).unwrap().flatten().filter(|entry| entry.file_name() != ".git") {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let content = match () {
                () if metadata.is_symlink() => fs::read_link(&path).unwrap().into_os_string().into_vec(),
                () if metadata.is_file() => fs::read(&path).unwrap_or_default(),
                () => Vec::new(),
            };
            found.insert(path.strip_prefix(top).unwrap().to_owned(), (metadata.mode(), content));
            pending.extend(metadata.is_dir().then_some(path));
        }
    }
    found
}

/// Bubblewrap with `top` as a throwaway root, the real `/usr` read-only, and no network. There is no fallback.
pub fn sandbox(top: &Path, cwd: &str) -> Command {
    for name in ["bin", "sbin", "lib", "lib64"] {
        let _ = std::os::unix::fs::symlink(format!("usr/{name}"), top.join(name));
    }
    let mut command = Command::new("bwrap");
    command.args([
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
        "--uid",
        "1000",
        "--gid",
        "1000",
        "--clearenv",
    ]);
    command.arg("--bind").arg(top).args(["/", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]);
    command.args(["--ro-bind-try", "/etc/alternatives", "/etc/alternatives", "--chdir", cwd]);
    command.args(["--setenv", "HOME", "/home/dev", "--setenv", "USER", "dev", "--setenv", "PATH", "/usr/bin:/bin"]);
    command
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The verdict as Claude Code reads it.
    pub fn verdict(&self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        let reply = if self.out.is_empty() { Value::Null } else { self.json() };
        reply["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("silent").to_owned()
    }

    /// What the user is shown. Empty if nothing.
    pub fn message(&self) -> String {
        if self.out.is_empty() { String::new() } else { self.json()["systemMessage"].as_str().unwrap_or("").to_owned() }
    }

    pub fn reason(&self) -> String {
        self.json()["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self:?}");
        self
    }
}

impl User {
    /// An empty project without git.
    pub fn bare() -> Self {
        let top = tempfile::tempdir().unwrap();
        let home = top.path().canonicalize().unwrap().join("home");
        let project = home.join("work/app");
        fs::create_dir_all(&project).unwrap();
        Self { _top: top, home, project }
    }

    /// A repository with one commit and nothing uncommitted but ignored files.
    pub fn new() -> Self {
        let user = Self::bare();
        user.write(".gitignore", "node_modules/\ndata/\n.env\n");
        ["src/main.js", "src/util.js", "node_modules/pad/index.js", "data/app.db"]
            .iter()
            .for_each(|file| user.write(file, file));
        user.git("init && add -A && commit -m start");
        user
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        write(&self.project.join(file), content);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.project.join(file)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        let path = self.project.join(path);
        if path.symlink_metadata().unwrap().is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
            .unwrap();
    }

    pub fn configure(&self, config: impl AsRef<[u8]>) {
        let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        write(&self.home.join(folder).join("rootfence/config.toml"), config);
    }

    pub fn state(&self) -> PathBuf {
        self.home
            .join(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" })
            .join("rootfence")
    }

    /// Runs git commands, separated by ` && `, and gives the last one's output.
    #[track_caller]
    pub fn git(&self, commands: &str) -> String {
        let outputs: Vec<Ran> =
            commands.split(" && ").map(|args| git(&self.home, &self.project, args).succeeded()).collect();
        outputs.last().unwrap().out.trim_end().to_owned()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = isolated(BINARY, &self.home, &self.project);
        command.args(args);
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        finish(self.command(&shell_words::split(args).unwrap().iter().map(String::as_str).collect::<Vec<_>>()), b"")
    }

    pub fn send(&self, host: &str, mut payload: Value) -> Ran {
        if payload["cwd"].is_null() {
            payload["cwd"] = json!(self.project);
        }
        finish(self.command(&["hook", "--host", host]), payload.to_string().as_bytes())
    }

    pub fn tool(&self, name: &str, input: Value) -> Ran {
        self.send("claude", json!({"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input}))
    }

    /// Puts a tool call to Claude Code's hook in one of its permission modes.
    pub fn tool_in_mode(&self, mode: &str, name: &str, input: Value) -> Ran {
        let payload =
            json!({"hook_event_name": "PreToolUse", "permission_mode": mode, "tool_name": name, "tool_input": input});
        self.send("claude", payload)
    }

    /// Puts a command to the hook of Codex, which can't ask.
    pub fn judge_for_codex(&self, command: &str) -> Ran {
        self.send(
            "codex",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}),
        )
    }

    /// Puts a command to the hook. It is never run.
    pub fn judge(&self, command: &str) -> Ran {
        self.tool("Bash", json!({"command": command}))
    }

    pub fn prompt(&self, text: &str) -> Ran {
        self.send("claude", json!({"hook_event_name": "UserPromptSubmit", "prompt": text})).succeeded()
    }

    /// One event of Claude Code's in a session.
    pub fn event(&self, session: &str, name: &str, mut fields: Value) -> Ran {
        (fields["hook_event_name"], fields["session_id"]) = (name.into(), session.into());
        self.send("claude", fields).succeeded()
    }

    /// A whole shell call: it is judged, `effect` stands for running it, and it is reported. Gives both replies.
    pub fn call_in(&self, session: &str, command: &str, effect: impl FnOnce()) -> [Ran; 2] {
        let fields = json!({"tool_name": "Bash", "tool_use_id": fastrand::u64(..).to_string(), "tool_input": {"command": command}});
        let before = self.event(session, "PreToolUse", fields.clone());
        assert_ne!(before.verdict(), "deny");
        effect();
        let after = self.event(session, "PostToolUse", fields);
        self.settle();
        [before, after]
    }

    /// The same in the session that `prompt` uses.
    pub fn call(&self, command: &str, effect: impl FnOnce()) -> [Ran; 2] {
        self.call_in("", command, effect)
    }

    /// Waits until the steps of all reported calls have been recorded.
    pub fn settle(&self) {
        let is_job = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with("job.");
        for _ in 0..60_000 {
            if !fs::read_dir(self.state().join("inbox")).into_iter().flatten().flatten().any(is_job) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        panic!("a step was never recorded");
    }

    pub fn has(&self, path: &str) -> bool {
        self.project.join(path).symlink_metadata().is_ok()
    }

    pub fn refs(&self) -> Vec<String> {
        self.git("for-each-ref --format=%(refname) refs/checkpoints").lines().map(str::to_owned).collect()
    }
}
