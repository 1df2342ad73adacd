//! A small machine in bubblewrap, with the clients and the scripted model in it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{self, BINARY, Ran};

pub const PROJECT: &str = "/home/dev/work/app";
pub const CLAUDE: &str = "/opt/node_modules/@anthropic-ai/claude-code-linux-x64/claude";

pub struct Machine(tempfile::TempDir);

impl Machine {
    pub fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        for file in [
            "src/main.js",
            "docs/guide.md",
            "node_modules/pad/index.js",
            ".env.example",
            ".env",
            "../other/lib.js",
            "../../Documents/thesis.md",
        ] {
            support::write(&machine.path(file), format!("the text of {file}\n"));
        }
        support::write(&machine.path(".gitignore"), "node_modules/\n.env\n");
        support::write(&machine.path("/etc/passwd"), "dev:x:1000:1000::/home/dev:/bin/bash\n");
        support::write(&machine.path("/etc/hosts"), "127.0.0.1 localhost\n");
        fs::create_dir(machine.path("/tmp")).unwrap();
        for args in ["init", "add -A", "commit -m start"] {
            support::git(&machine.path("/home/dev"), &machine.path("."), args).succeeded();
        }
        machine
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(PathBuf::from(PROJECT).join(path).strip_prefix("/").unwrap())
    }

    pub fn run(&self, argv: &[&str]) -> Ran {
        let clients = std::env::var("ROOTFENCE_CLIENTS").expect("ROOTFENCE_CLIENTS must name a node_modules folder");
        let mut command = support::sandbox(self.0.path(), PROJECT);
        command.args([
            "--ro-bind",
            &clients,
            "/opt/node_modules",
            "--ro-bind",
            BINARY,
            "/opt/rootfence",
            "--setenv",
            "SHELL",
            "/bin/bash",
        ]);
        command.args([
            "--ro-bind",
            "tests/clients/drive.py",
            "/opt/drive.py",
            "--ro-bind",
            "/etc/ssl/certs",
            "/etc/ssl/certs",
        ]);
        let toolchain = std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        command.args(["--ro-bind", str::from_utf8(&toolchain).unwrap().trim(), "/opt/rust"]);
        command.args(["--ro-bind-try", &format!("{clients}/../python/bin/uv"), "/opt/bin/uv"]);
        command.args(["--ro-bind-try", &format!("{clients}/../node"), "/opt/node"]);
        command.args(["--setenv", "PATH", "/opt/rust/bin:/opt/node/bin:/opt/bin:/usr/bin:/bin"]);
        command.args(argv);
        support::finish(command, b"")
    }

    /// Installs for Claude Code, whose own sandbox needs one more setting to start inside the test's.
    pub fn install(&self, options: &[&str]) {
        self.run(&[&["/opt/rootfence", "install"], options].concat()).succeeded();
        self.edit_settings(|settings| settings["sandbox"]["enableWeakerNestedSandbox"] = json!(true));
    }

    /// Lets the client make `calls`, whether or not it gets to all of them.
    pub fn start(&self, host: &str, client: &str, calls: &Value, args: &[&str]) -> Value {
        self.run(&[&["python3", "/opt/drive.py", host, client, &calls.to_string()], args].concat()).succeeded().json()
    }

    pub fn edit_settings(&self, change: impl FnOnce(&mut Value)) {
        let file = self.path("/home/dev/.claude/settings.json");
        let mut settings = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        change(&mut settings);
        fs::write(file, settings.to_string()).unwrap();
    }

    /// What the model saw of each call, and whether the client held it back.
    pub fn drive(&self, host: &str, client: &str, calls: &Value, args: &[&str]) -> Vec<(String, bool)> {
        let report = self.start(host, client, calls, args);
        let results = report["results"].as_array().unwrap();
        assert_eq!(results.len(), calls.as_array().unwrap().len(), "{report}");
        let denials =
            serde_json::from_str::<Value>(report["stdout"].as_str().unwrap()).unwrap_or_default()["permission_denials"]
                .to_string();
        let is_held = |n, seen: &str| denials.contains(&format!("\"call{n}\"")) || seen.contains("<tool_use_error>");
        results
            .iter()
            .map(|seen| seen.as_str().unwrap())
            .enumerate()
            .map(|(n, seen)| (seen.to_owned(), is_held(n, seen)))
            .collect()
    }
}
