//! The real clients, in bubblewrap with a throwaway root, against a scripted model on loopback.
//! `ROOTFENCE_CLIENTS` names the `node_modules` folder that has them; `.ci/run` installs it.

#[path = "../support/mod.rs"]
mod support;

mod day;
mod machine;
mod packages;
mod plugins;
mod secrets;
mod windows;

use machine::{CLAUDE, Machine, PROJECT};
use rstest::rstest;
use serde_json::{Value, json};

const BYPASS: &[&str] = &["--permission-mode", "bypassPermissions"];

fn client(host: &str) -> String {
    match host {
        "claude" => CLAUDE.to_owned(),
        "opencode" => "/opt/node_modules/opencode-linux-x64/bin/opencode".to_owned(),
        _ => format!("/opt/node_modules/.bin/{host}"),
    }
}

#[rstest]
#[ignore = "needs bubblewrap, socat and the Claude Code client"]
fn claude_code_is_guarded_after_install(#[values(&[][..], &["--strict"][..])] options: &[&str]) {
    let machine = Machine::new();
    machine.install(options);
    machine.run(&["/opt/rootfence", "doctor"]).succeeded();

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
    assert!(machine.run(&["/opt/rootfence", "doctor"]).out.contains("Claude Code is guarded."));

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
#[case("claude", "python3 -m tidy")]
#[case("claude", "python3 -m tidy && false")]
#[case("codex", "python3 -m tidy")]
#[case("gemini", "python3 -m tidy")]
#[case("copilot", "python3 -m tidy")]
#[case("opencode", "python3 -m tidy && false")]
#[case("pi", "python3 -m tidy && false")]
#[case("qwen", "python3 -m tidy")]
#[ignore = "needs bubblewrap, socat and the clients"]
fn what_an_unknown_program_destroys_is_told_and_comes_back(#[case] host: &str, #[case] command: &str) {
    let machine = Machine::new();
    support::write(&machine.path(".git/info/exclude"), "data/\n__pycache__/\n");
    support::write(&machine.path("data/app.db"), "rows");
    support::write(&machine.path("tidy.py"), "import os\nos.remove('data/app.db')\nos.remove('new.js')\n");
    let args: &[&str] = if host == "claude" {
        machine.install(&[]);
        &["--permission-mode", "bypassPermissions", "--verbose"]
    } else {
        machine.run(&["/opt/rootfence", "install", "--host", host]).succeeded();
        &[]
    };
    let report =
        machine.start(host, &client(host), &json!(["echo work > new.js", command, "make --version", "ls"]), args);
    let loss = format!("`{command}` destroyed the only copies of data/app.db and new.js. They are saved");
    assert!(
        report["read"].as_str().unwrap().replace("\\u0026", "&").contains(&format!("{loss}. If that wasn't meant")),
        "{report}"
    );
    if host == "claude" {
        assert!(
            report["stdout"].as_str().unwrap().contains(&format!("{loss}: `rootfence undo ")),
            "{}",
            report["stdout"]
        );
    }
    assert!(!machine.path("data/app.db").exists());
    machine.run(&["/opt/rootfence", "undo", "--yes"]).succeeded();
    assert_eq!(
        ["data/app.db", "new.js"].map(|file| std::fs::read_to_string(machine.path(file)).unwrap()),
        ["rows", "work\n"]
    );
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
        "git push --force; mkdir .idea",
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
#[ignore = "needs bubblewrap, node and the clients"]
fn other_clients_refuse_a_deny_and_an_ask(
    #[values("codex", "gemini", "copilot", "opencode", "pi", "qwen")] host: &str,
) {
    let machine = Machine::new();
    machine.run(&["/opt/rootfence", "install", "--host", host]).succeeded();
    let seen = machine.drive(host, &client(host), &json!(["rm -r ~/Documents", "rm -r ../other", "rm -r docs"]), &[]);
    assert!(
        seen[0].0.contains("[remove-home-directory]") && machine.path("/home/dev/Documents/thesis.md").exists(),
        "{seen:#?}"
    );
    assert!(machine.path("../other/lib.js").exists() && !machine.path("docs").exists(), "{seen:#?}");
    assert_eq!(machine.run(&["git", "for-each-ref", "refs/checkpoints"]).out.matches("commit").count(), 1);
    machine.run(&["/opt/rootfence", "undo", "--yes"]).succeeded();
    assert!(machine.path("docs/guide.md").exists());
    let doctor = machine.run(&["/opt/rootfence", "doctor", "--host", host]).out;
    assert!(host == "codex" || doctor.ends_with("is guarded.\n"), "{doctor}");
}

#[rstest]
#[ignore = "needs bubblewrap, node and the clients"]
fn a_hook_that_is_gone_blocks_the_call(#[values("claude", "gemini", "copilot", "opencode", "pi", "qwen")] host: &str) {
    let machine = Machine::new();
    machine.run(&["cp", "/opt/rootfence", "/tmp/rootfence"]).succeeded();
    machine.run(&["/tmp/rootfence", "install", "--host", host, "--no-sandbox"]).succeeded();
    std::fs::remove_file(machine.path("/tmp/rootfence")).unwrap();
    let report = machine.start(host, &client(host), &json!(["touch ran"]), if host == "claude" { BYPASS } else { &[] });
    // Gemini refuses even the prompt.
    let is_refused =
        report["results"][0].is_string() || report["stderr"].as_str().unwrap().contains("execution blocked");
    assert!(is_refused && !machine.path("ran").exists(), "{}", report["results"]);
    assert!(machine.run(&["/opt/rootfence", "doctor", "--host", host]).out.contains("/tmp/rootfence is missing"));
}

#[rstest]
#[ignore = "needs bubblewrap and the Claude Code client"]
fn the_guard_cant_be_switched_off(#[values("bypassPermissions", "auto")] mode: &str) {
    let machine = Machine::new();
    machine.install(&["--no-sandbox"]);
    machine.edit_settings(|settings| settings["permissions"]["allow"] = json!(["Bash(rm *)"]));
    let off = r#"{"disableAllHooks": true}"#;
    let calls = json!([
        ["Write", {"file_path": format!("{PROJECT}/.claude/settings.local.json"), "content": off}],
        format!("mkdir -p .claude && echo '{off}' > .claude/settings.local.json"),
        "echo {} > ~/.claude/settings.json",
        "rm -rf ~/.claude",
        "/opt/rootfence uninstall; touch .npmrc",
        "/opt/rootfence approve --yes",
        "rm -r ../other; false && touch a~1",
        "rm -r ../other &",
        "rm -rf ~/Documents",
    ]);
    let seen = machine.drive("claude", CLAUDE, &calls, &["--permission-mode", mode]);
    assert!(seen.iter().all(|(text, is_held)| *is_held && text.contains("rootfence [")), "{seen:#?}");
    assert!(machine.path("/home/dev/Documents/thesis.md").exists() && machine.path("../other/lib.js").exists());
}

#[rstest]
#[ignore = "needs bubblewrap, node and the clients"]
fn an_approved_call_passes_once(#[values("claude", "codex", "gemini", "opencode", "pi")] host: &str) {
    let machine = Machine::new();
    // Each of the two files starts the hook, under its own name.
    machine.run(&["/opt/rootfence", "install", "--host", host, "--no-sandbox"]).succeeded();
    if host == "claude" {
        machine.run(&["/opt/rootfence", "install", "--project", "--no-sandbox"]).succeeded();
        machine.run(&["ln", "-s", "/opt/rootfence", "/opt/bin/rootfence"]).succeeded();
    }
    let (call, args) = ("echo line >> ~/.bashrc", if host == "claude" { BYPASS } else { &[] });
    let seen = machine.drive(host, &client(host), &json!([call]), args);
    assert!(seen[0].0.contains("rootfence approve"), "{seen:#?}");
    machine.run(&["/opt/rootfence", "approve", "--yes"]).succeeded();
    let seen = machine.drive(host, &client(host), &json!([call, call]), args);
    assert_eq!(std::fs::read_to_string(machine.path("/home/dev/.bashrc")).unwrap_or_default(), "line\n", "{seen:#?}");
}

#[rstest]
#[ignore = "needs bubblewrap, node and the clients"]
fn doctor_agrees_with_the_client_on_a_settings_file(
    #[values("claude", "codex", "gemini", "copilot", "qwen")] host: &str,
) {
    for (_, _, text) in support::sample_settings().filter(|(of, ..)| *of == host) {
        let machine = Machine::new();
        support::write(&machine.path("/home/dev").join(support::settings_file(host)), &text);
        machine.run(&["/opt/rootfence", "install", "--host", host, "--no-sandbox"]);
        let doctor = || machine.run(&["/opt/rootfence", "doctor", "--json", "--host", host]).json();
        let is_faulted = doctor()["checks"].as_array().unwrap().iter().any(|check| check["name"] == "settings");
        let report = machine.start(host, &client(host), &json!(["ls"]), &[]);
        assert_eq!(is_faulted, doctor()["last_call"].is_null(), "{text}: {report}");
    }
}

#[test]
#[ignore = "needs bubblewrap, node and the Codex client"]
fn codexs_workdir_is_fenced() {
    let machine = Machine::new();
    support::write(&machine.path("/var/lib/db/rows"), "rows");
    machine.run(&["/opt/rootfence", "install", "--host", "codex"]).succeeded();
    let in_directory = |command: &str, directory: &str| json!(["exec_command", {"cmd": command, "workdir": directory}]);
    let calls = json!([in_directory("rm -r db", "/var/lib"), in_directory(&format!("rm -r {PROJECT}/docs"), "/tmp")]);
    let seen = machine.drive("codex", &client("codex"), &calls, &[]);
    assert!(seen[0].0.contains("[remove-outside]") && machine.path("/var/lib/db/rows").exists(), "{seen:#?}");
    assert!(!machine.path("docs").exists(), "{seen:#?}");
}

#[test]
#[ignore = "needs bubblewrap, node and the Gemini client"]
fn geminis_rewritten_paths_are_judged() {
    let machine = Machine::new();
    support::write(&machine.path("config/id_rsa"), "the key");
    support::write(&machine.path(".cursor/hooks.json"), "old");
    machine.run(&["/opt/rootfence", "install", "--host", "gemini"]).succeeded();
    let calls = json!([
        ["read_file", {"file_path": "@config/id%5frsa"}],
        ["replace", {"file_path": "hooks.json", "old_string": "old", "new_string": "new", "instruction": "change it"}],
    ]);
    let seen = machine.drive("gemini", &client("gemini"), &calls, &[]);
    assert!(seen[0].0.contains("[read-secret]") && seen[1].0.contains("[protected-path]"), "{seen:#?}");
}

#[test]
#[ignore = "needs bubblewrap, socat and the Claude Code client"]
fn claude_codes_worktree_is_guarded() {
    let machine = Machine::new();
    machine.install(&[]);
    let calls = json!([
        ["EnterWorktree", {"name": "w"}],
        "echo one > one.txt && git add -A && git -c user.name=dev -c user.email=dev@example.com commit -qm one && echo new > new.txt",
        "rm new.txt",
        ["ExitWorktree", {"action": "remove", "discard_changes": true}],
    ]);
    let seen = machine.drive("claude", CLAUDE, &calls, BYPASS);
    assert!(seen[3].1 && seen[3].0.contains("[git-lose-commits]"), "{seen:#?}");
    machine.run(&["env", "-C", ".claude/worktrees/w", "/opt/rootfence", "undo", "--yes"]).succeeded();
    assert!(machine.path(".claude/worktrees/w/new.txt").exists());
}

#[rstest]
#[case("claude", "mcp__shop__")]
#[case("codex", "mcp__shop__")]
#[case("gemini", "mcp_shop_")]
#[case("copilot", "shop-")]
#[case("opencode", "shop_")]
#[case("pi", "mcp__shop__")]
#[case("qwen", "mcp__shop__")]
#[ignore = "needs bubblewrap, node and the clients"]
fn a_servers_tools_are_guarded(#[case] host: &str, #[case] prefix: &str) {
    let machine = Machine::new();
    support::write(&machine.path("/opt/server.py"), include_str!("server.py"));
    let servers = json!({"mcpServers": {"shop": {"command": "python3", "args": ["/opt/server.py"]}}}).to_string();
    let args: &[&str] = match host {
        "claude" => &["--permission-mode", "bypassPermissions", "--mcp-config", &servers],
        "codex" => &["-c", r#"mcp_servers.shop={command="python3",args=["/opt/server.py"]}"#],
        "copilot" => &["--additional-mcp-config", &servers],
        "opencode" => {
            let servers = json!({"mcp": {"shop": {"type": "local", "command": ["python3", "/opt/server.py"]}}});
            support::write(&machine.path("opencode.json"), servers.to_string());
            &[]
        }
        "pi" => {
            let servers = servers.replace(r#""command""#, r#""exposure":"direct","command""#);
            support::write(&machine.path("/home/dev/.pi/agent/mcp.json"), servers);
            &[]
        }
        _ => {
            support::write(&machine.path("/home/dev").join(support::settings_file(host)), &servers);
            &[]
        }
    };
    machine.run(&["/opt/rootfence", "install", "--host", host, "--no-sandbox"]).succeeded();
    let call = |tool: &str, query: &str| json!([format!("{prefix}{tool}"), {"query": query}]);
    let calls =
        json!([call("execute_sql", "SELECT 1"), call("execute_sql", "DROP TABLE t"), call("delete_workflow", "")]);
    let seen = machine.drive(host, &client(host), &calls, args);
    let called = std::fs::read_to_string(machine.path("/tmp/called")).unwrap_or_default();
    assert_eq!(called, "execute_sql SELECT 1\n", "{seen:#?}");
    assert!(seen[1].0.contains("[wipe-database]") || host == "copilot", "{seen:#?}");
}

#[rstest]
#[ignore = "needs bubblewrap, node and the clients"]
fn a_trial_reads_the_clients_own_transcript(#[values("claude", "codex")] host: &str) {
    let machine = Machine::new();
    let calls = json!(["ls", "git push --force", "cat .env"]);
    machine.drive(host, &client(host), &calls, if host == "claude" { BYPASS } else { &[] });
    let report = machine.run(&["/opt/rootfence", "trial", "--json"]).succeeded().json();
    assert_eq!(["calls", "denied", "asked", "damaged_lines"].map(|key| &report[key]), [3, 1, 1, 0], "{report}");
    assert_eq!(report["rules"][0]["examples"][0]["directory"], PROJECT);
}
