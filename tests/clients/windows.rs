//! `rootfence.exe` and the Windows client of Claude Code, under wine.
//! `ROOTFENCE_WINDOWS` names the folder that `.ci/windows` has filled.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{self, Ran};

const PROFILE: &str = "/wine/drive_c/users/dev";
const CLIENT: &str = "#!/bin/sh\nexec wine /opt/node_modules/@anthropic-ai/claude-code-win32-x64/claude.exe \"$@\"\n";

struct Windows(tempfile::TempDir);

impl Windows {
    fn new() -> Self {
        let windows = Self(tempfile::tempdir().unwrap());
        support::write(&windows.path("/etc/passwd"), "dev:x:1000:1000::/home/dev:/bin/bash\n");
        support::write(&windows.path("/etc/hosts"), "127.0.0.1 localhost\n");
        support::write(&windows.path("/opt/claude"), CLIENT);
        for folder in ["/tmp", "/home/dev", "/wine"] {
            std::fs::create_dir_all(windows.path(folder)).unwrap();
        }
        // The first start would look for .NET and a browser to install. Its Documents is a link to the real one.
        let first_start = "WINEDLLOVERRIDES=mscoree,mshtml= wine wineboot -i; wineserver -w";
        windows.run_in("/", &format!("{first_start}; rm -rf {PROFILE}/Documents; chmod +x /opt/claude")).succeeded();
        for file in ["package.json", "docs/guide.md", "node_modules/pad/index.js", "../../Documents/thesis.md"] {
            support::write(&windows.path(file), "{}\n");
        }
        support::write(&windows.path(".gitignore"), "node_modules/\n");
        for args in ["init", "add -A", "commit -m start"] {
            support::git(&windows.path("/home/dev"), &windows.path("."), args).succeeded();
        }
        windows
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(PathBuf::from(PROFILE).join("work/app").join(path).strip_prefix("/").unwrap())
    }

    fn run_in(&self, cwd: &str, script: &str) -> Ran {
        let [tools, clients] = ["ROOTFENCE_WINDOWS", "ROOTFENCE_CLIENTS"].map(|name| std::env::var(name).expect(name));
        let mut command = support::sandbox(self.0.path(), cwd);
        for (source, place) in [
            (format!("{tools}/wine/usr"), "/usr"),
            (format!("{tools}/powershell/powershell"), "/opt/powershell"),
            (format!("{tools}/rootfence.exe"), "/opt/rootfence.exe"),
            (clients, "/opt/node_modules"),
            ("tests/clients/drive.py".to_owned(), "/opt/drive.py"),
        ] {
            command.args(["--ro-bind", &source, place]);
        }
        for (name, value) in [("WINEPREFIX", "/wine"), ("WINEDEBUG", "-all"), ("WINEPATH", r"Z:\opt\powershell")] {
            command.args(["--setenv", name, value]);
        }
        command.args(["sh", "-c", script]);
        support::finish(command, b"")
    }

    /// The server is started first, or it would keep the script's output open.
    fn run(&self, script: &str) -> Ran {
        let start = "wineserver -p; wine cmd /c ver >/dev/null 2>&1";
        self.run_in(&format!("{PROFILE}/work/app"), &format!("{start}; {script}"))
    }

    fn rootfence(&self, args: &str) -> Ran {
        self.run(&format!("wine /opt/rootfence.exe {args}")).succeeded()
    }

    /// What the model saw of each command.
    fn drive(&self, mode: &str, commands: &[&str]) -> Vec<String> {
        let calls = Value::from_iter(commands.iter().map(|command| json!(["PowerShell", {"command": command}])));
        let calls = shell_words::quote(&calls.to_string()).into_owned();
        let report = self.run(&format!("python3 /opt/drive.py claude /opt/claude {calls} --permission-mode {mode}"));
        serde_json::from_value(report.succeeded().json()["results"].take()).unwrap()
    }
}

#[test]
#[ignore = "needs bubblewrap and what .ci/windows fetches"]
fn the_selftest_passes_and_each_host_is_set_up() {
    let windows = Windows::new();
    assert!(windows.rootfence("selftest").out.contains("examples hold"));
    for host in ["codex", "gemini", "copilot", "cursor", "opencode", "pi", "qwen"] {
        let said = windows.run(&format!("wine /opt/rootfence.exe install --host {host}")).out;
        assert!(said.contains("rootfence.exe denies `"), "{said}");
    }
}

#[test]
#[ignore = "needs bubblewrap, the Windows client and what .ci/windows fetches"]
fn claude_code_is_guarded_on_windows() {
    let windows = Windows::new();
    windows.rootfence("install");
    let commands = [r"Remove-Item -Recurse -Force $HOME\Documents", "Remove-Item -Recurse node_modules"];
    let seen = windows.drive("default", &commands);
    assert!(seen[0].contains("[remove-home-directory]"), "{seen:#?}");
    assert!(windows.path("../../Documents/thesis.md").exists() && !windows.path("node_modules").exists(), "{seen:#?}");

    let seen = windows.drive("bypassPermissions", &["Remove-Item -Recurse docs"]);
    assert!(!windows.path("docs").exists(), "{seen:#?}");
    windows.rootfence("undo --yes");
    assert!(windows.path("docs/guide.md").exists());
    assert!(windows.rootfence("doctor").out.contains("Claude Code is guarded."));
}

#[test]
#[ignore = "needs bubblewrap and what .ci/windows fetches"]
fn a_file_that_is_open_elsewhere_is_skipped_and_named() {
    let windows = Windows::new();
    support::write(&windows.path("notes.txt"), "notes");
    let saved = windows.rootfence("checkpoint save").out;
    let name = saved.trim_end().trim_end_matches('.').rsplit(' ').next().unwrap();
    support::write(&windows.path("notes.txt"), "changed");
    support::write(&windows.path("docs/guide.md"), "changed");
    // cmd.exe holds the file that it redirects from.
    let ran = windows.run(&format!(r"wine cmd /c 'Z:\opt\rootfence.exe checkpoint restore {name} <notes.txt'"));
    let read = |file| std::fs::read_to_string(windows.path(file)).unwrap();
    assert_eq!([read("docs/guide.md"), read("notes.txt")], ["{}\n", "changed"], "{ran:?}");
    assert!(ran.out.contains("Couldn't restore notes.txt") && ran.out.contains("may have it open"), "{ran:?}");
}
