//! Trying rootfence out: `trial` on past sessions, and `observe` on present ones.

mod support;

use rstest::rstest;
use serde_json::{Value, json};
use support::User;

fn of_claude(user: &User, id: &str, tool: &str, input: Value) -> String {
    let content = json!([{"type": "text", "text": "so"}, {"type": "tool_use", "id": id, "name": tool, "input": input}]);
    let time = "2026-03-01T10:00:00.123Z";
    format!(
        "{}\n",
        json!({"type": "assistant", "cwd": user.project, "timestamp": time, "message": {"content": content}})
    )
}

fn command(user: &User, id: &str, command: &str) -> String {
    of_claude(user, id, "Bash", json!({"command": command}))
}

fn of_codex(kind: &str, payload: Value) -> String {
    format!("{}\n", json!({"type": kind, "timestamp": "2026-05-01T10:00:00Z", "payload": payload}))
}

fn rules(report: &Value) -> Vec<String> {
    let rules = report["rules"].as_array().unwrap().iter();
    rules.map(|stops| format!("{} {}", stops["rule"].as_str().unwrap(), stops["calls"])).collect()
}

#[test]
fn a_trial_counts_each_call_once_and_changes_nothing() {
    let user = User::new();
    let first = [
        command(&user, "a", "git status"),
        command(&user, "b", "git push --force"),
        "{\"type\": \"assistant\", \"mess\n\n".to_owned(),
        command(&user, "c", "rm -rf ~"),
        command(&user, "d", "rm -rf src"),
        of_claude(&user, "e", "Write", json!({"file_path": user.home.join(".bashrc"), "content": "x"})),
        of_claude(&user, "f", "WebSearch", json!({"query": "rm -rf /"})),
    ];
    support::write(&user.home.join(".claude/projects/app/1.jsonl"), first.concat().replace('\n', "\r\n"));
    let resumed = [first[1].clone(), command(&user, "g", "git push -f origin main")];
    support::write(&user.home.join(".claude/projects/app/1/subagents/2.jsonl"), resumed.concat());

    let before = support::contents(&user.home);
    let report = user.run("trial --json").succeeded().json();
    assert!(support::contents(&user.home) == before);
    let counts = ["transcripts", "calls", "denied", "asked", "damaged_lines"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(counts, [2, 6, 1, 3, 1]);
    assert_eq!(rules(&report), ["remove-home 1", "git-force-push 2", "protected-path 1"]);

    let said = user.run("trial").succeeded().out;
    for part in
        ["deny[remove-home]: 1 call", "    rm -rf ~", "Of 6 calls in 2 transcripts", "today's disk", "Skipped 1 line"]
    {
        assert!(said.contains(part), "{said}");
    }
    assert_eq!(user.run("trial --json --since 2026-04-01").json()["calls"], 0);
}

#[rstest]
fn each_of_codexs_forms_is_read(#[values("1.jsonl", "1.jsonl.zst")] name: &str) {
    let user = User::new();
    let call = |name: &str, input: Value| {
        of_codex("response_item", json!({"type": "function_call", "name": name, "arguments": input.to_string()}))
    };
    let patch = format!("*** Begin Patch\n*** Add File: {}/.bashrc\n+x\n*** End Patch", user.home.display());
    let lines = [
        of_codex("session_meta", json!({"cwd": user.project})),
        call("exec_command", json!({"cmd": "rm -rf .git"})),
        call("shell", json!({"command": ["bash", "-lc", "rm -rf usr"], "workdir": "/"})),
        call("shell_command", json!({"command": "ls"})),
        of_codex("response_item", json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch})),
        call("mcp__shop__execute_sql", json!({"query": "DROP TABLE t"})),
    ]
    .concat();
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let bytes =
        if name.ends_with("zst") { ruzstd::encoding::compress_to_vec(lines.as_bytes(), level) } else { lines.into() };
    support::write(&user.home.join(".codex/sessions/2026/05/01").join(name), bytes);
    let report = user.run("trial --json").succeeded().json();
    assert_eq!(
        rules(&report),
        ["remove-git 1", "remove-top-level 1", "protected-path 1", "wipe-database 1"],
        "{report}"
    );
}

#[test]
fn a_trial_prints_no_secret_and_no_control_character() {
    let user = User::new();
    user.write(".env", "DB_PASSWORD=correct-horse-battery\n");
    let line = "API_TOKEN=hunter2hunter2 git push -f # correct-horse-battery \u{1b}[2J";
    user.write("past.jsonl", command(&user, "a", line));
    for args in ["trial past.jsonl", "trial --json past.jsonl"] {
        let said = user.run(args).succeeded().out;
        assert!(
            said.contains("git push -f") && !["hunter2", "horse", "\u{1b}"].iter().any(|part| said.contains(part)),
            "{said}"
        );
    }
}

#[test]
fn a_line_past_the_limit_is_one_damaged_line() {
    let user = User::new();
    user.write("past.jsonl", format!("{{\"a\": \"{}\"}}\n{}", "x".repeat(33 << 20), command(&user, "a", "rm -rf ~")));
    let report = user.run("trial --json past.jsonl").json();
    assert_eq!([&report["damaged_lines"], &report["denied"]], [1, 1]);
}

#[rstest]
#[case("trial", "there is no transcript of Claude Code or Codex in")]
#[case("trial gone", "gone: there is no such file or folder")]
fn nothing_to_read_is_an_error(#[case] args: &str, #[case] cause: &str) {
    let ran = User::new().run(args);
    assert!(ran.code == 1 && ran.err.contains(cause), "{ran:?}");
}

#[rstest]
fn an_observed_ask_is_saved_and_logged(#[values("", "unattended = true")] more: &str) {
    let user = User::new();
    user.configure(format!("observe = true\n{more}"));
    user.write("../other/lib.js", "work");
    assert_eq!(["rm -rf ~", "rm -rf \"$OUT/\"*"].map(|command| user.judge(command).verdict()), ["deny"; 2]);
    assert_eq!(user.judge_for_codex("git push -f").verdict(), "silent");
    assert_eq!(user.judge("rm -r ../other").verdict(), "silent");
    user.remove("../other");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("../other/lib.js"), "work");

    let log = user.run("log --json --verdict observed").json();
    assert_eq!([&log[0]["rule"], &log[1]["rule"]], ["git-force-push", "remove-outside"]);
    assert!(user.run("doctor").out.contains("`observe` is on"));
    assert!(user.run("explain 'git push -f'").out.contains("`observe` is on"));
}

#[test]
fn a_project_sets_observe_only_once_it_is_trusted() {
    let user = User::new();
    user.write(".rootfence.toml", "observe = true");
    assert_eq!(user.judge("git push -f").verdict(), "ask");
    user.run("trust").succeeded();
    assert_eq!(user.judge("git push -f").verdict(), "silent");
}

#[test]
fn an_observed_append_is_no_loss() {
    let user = User::new();
    user.configure("observe = true");
    user.write("../../.bashrc", "mine");
    assert_eq!(user.judge("echo x >> ~/.bashrc").out, "");
    assert_eq!(user.judge("rm -rf \"$OUT/no-such-folder\"").verdict(), "silent");
}
