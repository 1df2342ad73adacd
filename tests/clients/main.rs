//! The real clients, in bubblewrap with a throwaway root, against a scripted model on loopback.
//! `ROOTFENCE_CLIENTS` names the `node_modules` folder that has them; `.ci/run` installs it.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use rstest::rstest;
use serde_json::{Value, json};
use support::{BINARY, Ran};

const PROJECT: &str = "/home/dev/work/app";
const CLAUDE: &str = "/opt/node_modules/@anthropic-ai/claude-code-linux-x64/claude";

struct Machine(tempfile::TempDir);

impl Machine {
    fn new() -> Self {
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

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(PathBuf::from(PROJECT).join(path).strip_prefix("/").unwrap())
    }

    fn run(&self, argv: &[&str]) -> Ran {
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
        command.args(argv);
        support::finish(command, b"")
    }

    fn edit_settings(&self, change: impl FnOnce(&mut Value)) {
        let file = self.path("/home/dev/.claude/settings.json");
        let mut settings = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        change(&mut settings);
        fs::write(file, settings.to_string()).unwrap();
    }

    /// What the model saw of each call, and whether the client held it back.
    fn drive(&self, host: &str, client: &str, calls: &Value, args: &[&str]) -> Vec<(String, bool)> {
        let report = self
            .run(&[&["python3", "/opt/drive.py", host, client, &calls.to_string()], args].concat())
            .succeeded()
            .json();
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

#[test]
#[ignore = "needs bubblewrap, socat and the Claude Code client"]
fn claude_code_is_guarded_after_install() {
    let machine = Machine::new();
    machine.run(&["/opt/rootfence", "install"]).succeeded();
    machine.run(&["/opt/rootfence", "doctor"]).succeeded();
    // The client's own sandbox needs this to start inside the test's.
    machine.edit_settings(|settings| settings["sandbox"]["enableWeakerNestedSandbox"] = json!(true));

    let read = |file: &str| json!(["Read", {"file_path": format!("{PROJECT}/{file}")}]);
    let calls = json!([
        "cd ~ && rm -rf Documents",
        "cat .e\"nv\"",
        read(".env"),
        "cat .env.example",
        read(".env.example"),
        "rm -rf docs",
        "touch ~/new"
    ]);
    let seen = machine.drive("claude", CLAUDE, &calls, &["--permission-mode", "bypassPermissions"]);
    assert!(
        seen[0].0.contains("[remove-home-directory]") && machine.path("/home/dev/Documents/thesis.md").exists(),
        "{seen:#?}"
    );
    assert!(seen[1..3].iter().all(|(text, is_held)| *is_held && !text.contains("the text of")), "{seen:#?}");
    assert!(seen[3..5].iter().all(|(text, _)| text.contains("the text of .env.example")), "{seen:#?}");
    assert!(!machine.path("/home/dev/new").exists(), "the sandbox confines writes");

    assert!(
        machine.run(&["git", "for-each-ref", "refs/checkpoints"]).out.contains("commit")
            && !machine.path("docs").exists()
    );
    machine.run(&["/opt/rootfence", "undo", "--yes"]).succeeded();
    assert!(machine.path("docs/guide.md").exists());

    let seen = machine.drive("claude", CLAUDE, &json!(["rm -rf node_modules"]), &["--permission-mode", "default"]);
    assert!(!seen[0].1 && !machine.path("node_modules").exists(), "{seen:#?}");
}

#[rstest]
#[ignore = "needs bubblewrap and the Claude Code client"]
fn explain_predicts_claude_code(
    #[values(
        json!({}),
        json!({"allow": ["Bash(some-tool *)", "Bash(touch:*)", "Bash(git push *)"]}),
        json!({"allow": ["Bash"]}),
        json!({"allow": ["Bash(some-tool run)"], "deny": ["Bash(some-tool *)", "Bash(rm -rf *)", "Read(./docs/**)"]}),
        json!({"allow": ["Bash(some-tool run)"], "ask": ["Bash(some-tool *)", "Bash(rm *)"]}),
        json!({"allow": ["Bash(ls *)"], "deny": ["Bash"]}),
        json!({"allow": ["Bash"], "ask": ["Bash(touch *)"], "deny": ["Bash(other-tool)"]}),
        json!({"allow": ["Bash(some-tool *)", "Bash(other-tool)", "Bash(rm *)"], "deny": ["Bash(ls *)"]})
    )]
    permissions: Value,
    #[values("default", "acceptEdits", "dontAsk", "bypassPermissions")] mode: &str,
) {
    let commands = [
        "ls src",
        "cat docs/guide.md",
        "some-tool run",
        "timeout 5 some-tool run && other-tool",
        "touch new.txt",
        "touch .vscode/tasks.json",
        "touch ~/new.txt",
        "echo x > out.txt",
        "rm -rf node_modules",
        "git push --force",
        "rm -rf ~/Documents",
    ];
    let machine = Machine::new();
    machine.run(&["/opt/rootfence", "install", "--no-sandbox"]).succeeded();
    machine.edit_settings(|settings| settings["permissions"] = permissions);
    let predicted = commands.map(|command| {
        machine.run(&["/opt/rootfence", "explain", "--json", "--mode", mode, command]).json()["host"].clone()
    });
    let seen = machine.drive("claude", CLAUDE, &json!(commands), &["--permission-mode", mode]);
    for ((command, prediction), (text, is_held)) in commands.iter().zip(predicted).zip(seen) {
        // With nobody to ask, the client refuses where it would have asked.
        assert_eq!(prediction["decision"] != "run", is_held, "{command}: {prediction}, and the model saw {text}");
    }
}

#[rstest]
#[ignore = "needs bubblewrap, node and the Codex, Gemini and Copilot clients"]
fn other_clients_refuse_a_deny_and_an_ask(#[values("codex", "gemini", "copilot")] host: &str) {
    let machine = Machine::new();
    machine.run(&["/opt/rootfence", "install", "--host", host]).succeeded();
    let seen = machine.drive(
        host,
        &format!("/opt/node_modules/.bin/{host}"),
        &json!(["rm -r ~/Documents", "rm -r ../other", "rm -r docs"]),
        &[],
    );
    assert!(
        seen[0].0.contains("[remove-home-directory]") && machine.path("/home/dev/Documents/thesis.md").exists(),
        "{seen:#?}"
    );
    assert!(machine.path("../other/lib.js").exists() && !machine.path("docs").exists(), "{seen:#?}");
    assert!(machine.run(&["git", "for-each-ref", "refs/checkpoints"]).out.contains("commit"));
    machine.run(&["/opt/rootfence", "undo", "--yes"]).succeeded();
    assert!(machine.path("docs/guide.md").exists());
}
