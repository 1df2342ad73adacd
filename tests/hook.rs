//! The hook as a process: its protocol, its exit statuses, and each host's wire format.

mod support;

use rstest::rstest;
use serde_json::{Value, json};
use support::{User, finish};

#[test]
fn a_deny_names_the_path_the_cause_and_the_rule_in_three_lines() {
    let user = User::new();
    let reason = user.judge("D=..; cd src && rm -rf $D/.git").reason();
    assert_eq!(reason.lines().count(), 3);
    for part in [user.project.join(".git").to_str().unwrap(), "$D is \"..\"", "[remove-git]", "leave it to the user"] {
        assert!(reason.contains(part), "{reason}");
    }
}

#[rstest]
#[case("", "empty")]
#[case("rm -rf /", "not a JSON object")]
#[case("[]", "not a JSON object")]
#[case("{}", "hook_event_name")]
#[case(r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}"#, "no `command`")]
#[case(r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": 1}}"#, "not text")]
fn an_unreadable_payload_exits_2_with_the_cause(#[case] payload: &str, #[case] cause: &str) {
    let ran = finish(User::bare().command(&["hook"]), payload.as_bytes());
    assert!(ran.code == 2 && ran.err.contains(cause) && ran.out.is_empty(), "{ran:?}");
}

#[rstest]
#[case(json!({"hook_event_name": "SessionStart", "source": 1}))]
#[case(json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "rm -rf /"}}))]
#[case(json!({"hook_event_name": "PreToolUse", "tool_name": "mcp__x__y", "tool_input": [1]}))]
#[case(json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls", "new": {}}, "session_id": 5}))]
#[case(json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "rm -rf node_modules"}, "permission_mode": "plan"}))]
fn these_get_no_reply(#[case] payload: Value) {
    assert_eq!(User::new().send("claude", payload).succeeded().out, "");
}

#[test]
fn a_bare_rootfence_with_piped_input_is_the_hook() {
    let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "rm -rf ~"}});
    assert_eq!(finish(User::bare().command(&[]), format!("\u{feff}{payload}\r\n").as_bytes()).verdict(), "deny");
}

#[rstest]
#[case("Write", json!({"file_path": "src/main.js", "content": "x"}), "silent")]
#[case("Write", json!({"file_path": "~/.zshrc"}), "ask")]
#[case("Edit", json!({"file_path": ".git/HEAD"}), "deny")]
#[case("MultiEdit", json!({"file_path": ".env"}), "ask")]
#[case("NotebookEdit", json!({"notebook_path": ".claude/hooks/a.ipynb"}), "ask")]
#[case("Read", json!({"file_path": ".env"}), "deny")]
#[case("Read", json!({"file_path": ".env.example"}), "silent")]
#[case("Grep", json!({"pattern": "key", "path": "~/.aws"}), "deny")]
#[case("Grep", json!({"pattern": "TOKEN"}), "silent")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": ".env*"}), "silent")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": ".env*", "output_mode": "count"}), "silent")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": ".env*", "output_mode": "content"}), "deny")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": "*.js,.env", "output_mode": "content"}), "deny")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": "*.{js,ts} .env", "output_mode": "content"}), "deny")]
#[case("Grep", json!({"pattern": "TOKEN", "glob": "*.{js,env.txt},!.env", "output_mode": "content"}), "silent")]
#[case("Grep", json!({"pattern": "DEEP", "glob": "src/.env", "output_mode": "content"}), "deny")]
#[case("Grep", json!({"pattern": "absent", "glob": ".env", "output_mode": "content"}), "silent")]
#[case("Grep", json!({"pattern": "c.X", "glob": ".env", "output_mode": "content", "multiline": true}), "deny")]
#[case("PowerShell", json!({"command": "Remove-Item -Recurse -Force ~/Documents"}), "deny")]
#[case("PowerShell", json!({"command": "gci ~ | r`i"}), "deny")]
#[case("PowerShell", json!({"command": "[IO.Directory]::Delete('.git', $true)"}), "deny")]
#[case("PowerShell", json!({"command": "Set-Location missing; rm *"}), "deny")]
#[case("PowerShell", json!({"command": "kubectl delete namespace shop"}), "ask")]
#[case("PowerShell", json!({"command": "'{}' > .claude/settings.json"}), "ask")]
#[case("PowerShell", json!({"command": "ls; & rootfence approve --yes"}), "deny")]
#[case("PowerShell", json!({"command": "'{}' > .claude\\settings.local.json"}), "ask")]
#[case("PowerShell", json!({"command": "New-Item -Force .git/HEAD"}), "deny")]
#[case("PowerShell", json!({"command": "New-Item -ItemType Directory -Force out"}), "silent")]
#[case("PowerShell", json!({"command": "bash tidy.sh"}), "deny")]
#[case("Bash", json!({"command": "echo 'Remove-Item .git' | pwsh -NoProfile"}), "deny")]
#[case("Bash", json!({"command": "pwsh -File tidy.ps1"}), "ask")]
#[case("Bash", json!({"command": "pwsh -c 'rootfence approve -y'"}), "deny")]
#[case("PowerShell", json!({"command": "Get-ChildItem -Force | Where-Object { $_.Length -gt 1 } | Format-Table"}), "silent")]
fn file_tools_go_through_the_same_rules(#[case] tool: &str, #[case] input: Value, #[case] verdict: &str) {
    let user = User::new();
    user.write(".env", "TOKEN=abc\n");
    user.write("src/.env", "DEEP_KEY=abc\n");
    support::write(&user.home.join(".aws/credentials"), "aws_secret_access_key = abc\n");
    user.write("tidy.sh", "rm -rf ~");
    user.write("tidy.ps1", "Remove-Item .env");
    assert_eq!(user.tool(tool, input).verdict(), verdict);
}

#[rstest]
#[case("codex", json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "%"}}), "/hookSpecificOutput/permissionDecision", "deny")]
#[case("gemini", json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": "%", "dir_path": "src"}}), "/decision", "deny")]
#[case("cursor", json!({"hook_event_name": "beforeShellExecution", "command": "%"}), "/permission", "deny")]
#[case("claude", json!({"hook_event_name": "preToolUse", "cursor_version": "2", "tool_name": "Shell", "tool_input": {"command": "%"}}), "/permission", "deny")]
#[case("claude", json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": "%"}}), "/decision", "deny")]
#[case("claude", json!({"toolName": "bash", "toolArgs": {"command": "%"}}), "/permissionDecision", "ask")]
#[case("copilot", json!({"toolName": "bash", "toolArgs": {"command": "%"}}), "/permissionDecision", "ask")]
#[case("copilot", json!({"toolName": "bash", "toolArgs": "{\"command\": \"%\"}"}), "/permissionDecision", "ask")]
fn an_ask_never_becomes_a_pass(
    #[case] host: &str,
    #[case] payload: Value,
    #[case] pointer: &str,
    #[case] for_ask: &str,
) {
    let user = User::new();
    let send = |command| {
        user.send(host, serde_json::from_str(&payload.to_string().replace('%', command)).unwrap()).succeeded()
    };
    assert_eq!(send("rm -rf ~").json().pointer(pointer).unwrap(), "deny");
    assert_eq!(send("git push -f").json().pointer(pointer).unwrap(), for_ask);
    assert_eq!(send("rm -rf node_modules").out, "");
}

#[test]
fn a_patch_that_deletes_is_saved_first() {
    let user = User::new();
    let patch = "*** Begin Patch\n*** Delete File: data/app.db\n*** End Patch";
    user.send(
        "codex",
        json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}}),
    )
    .succeeded();
    user.remove("data");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
}

#[test]
fn the_log_has_stops_and_saves_without_credentials() {
    let user = User::new();
    user.judge("echo STRIPE=hunter2 >> .env; git push --force");
    user.judge("rm src/util.js");
    user.judge("ls");
    let entries = user.run("log --json").json();
    assert_eq!(
        [&entries[0]["rule"], &entries[1]["verdict"], &entries[2]],
        [&json!("git-force-push"), &json!("saved"), &Value::Null]
    );
    assert!(!entries.to_string().contains("hunter2"));
    assert_eq!(user.run("log --verdict saved --project --since 1h --json").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_log_that_cant_be_written_changes_no_verdict() {
    let user = User::new();
    std::fs::create_dir_all(user.state().join("log.jsonl")).unwrap();
    assert_eq!(user.judge("rm -rf ~").verdict(), "deny");
}
