//! Each host's own ways: where its project is, what its tools do, and which directories the user has added.

mod support;

use std::process::Command;

use rstest::rstest;
use serde_json::{Value, json};
use support::{BINARY, User, finish};

fn with_neighbour() -> User {
    let user = User::new();
    user.write("../other/lib.js", "a library");
    user
}

fn call(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": tool, "tool_input": input})
}

fn in_directory(user: &User, directory: &str, mut payload: Value) -> Value {
    payload["cwd"] = json!(user.project.join(directory));
    payload
}

/// The hook as Claude Code starts it, for an agent that has moved from the project to `directory`.
fn claude_in(user: &User, directory: &str, payload: Value) -> support::Ran {
    let mut hook = user.command(&["hook"]);
    hook.env("CLAUDE_PROJECT_DIR", &user.project);
    finish(hook, in_directory(user, directory, payload).to_string().as_bytes())
}

#[test]
fn codex_has_its_project_where_it_was_started() {
    let user = with_neighbour();
    let judge =
        |command: &str| user.send("codex", in_directory(&user, "../other", call("Bash", json!({"command": command}))));
    assert!(judge("rm lib.js").reason().contains("[remove-outside]"));
    assert_eq!(judge("rm ../app/src/util.js").verdict(), "silent");
}

#[test]
fn codex_may_run_either_shell() {
    let user = with_neighbour();
    let only_in_zsh = "dirs=(../other dist); rm -r ${dirs[1]}";
    assert!(user.judge_for_codex(only_in_zsh).reason().contains("zsh (if that is the shell)"));
    assert_eq!(user.judge(only_in_zsh).verdict(), "silent");
    assert!(!user.judge_for_codex("rm -r ../other").reason().contains("zsh"));
}

#[rstest]
#[case("read_file", json!({"file_path": "@.env"}), "read-secret")]
#[case("read_file", json!({"file_path": "@/%2eenv"}), "read-secret")]
#[case("write_file", json!({"file_path": "@.gemini/settings.json"}), "protected-path")]
#[case("replace", json!({"file_path": "settings.json"}), "protected-path")]
#[case("replace", json!({"file_path": "main.js"}), "")]
#[case("write_file", json!({"file_path": "settings.json"}), "")]
#[case("grep_search", json!({"pattern": "token", "include_pattern": ".env"}), "read-secret")]
#[case("grep_search", json!({"pattern": "TOKEN", "include_pattern": ".env", "names_only": true}), "")]
fn gemini_is_judged_by_the_path_that_it_really_uses(#[case] tool: &str, #[case] input: Value, #[case] rule: &str) {
    let user = User::new();
    user.write(".env", "TOKEN=abc\n");
    user.write(".claude/settings.json", "{}");
    let said =
        user.send("gemini", json!({"hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": input})).out;
    assert!(if rule.is_empty() { said.is_empty() } else { said.contains(rule) }, "{said}");
}

#[test]
fn cursors_shell_runs_in_its_own_directory_and_its_workspace_counts() {
    let user = with_neighbour();
    let judge = |roots: &[&str]| {
        let roots: Vec<_> = roots.iter().map(|root| user.project.join(root)).collect();
        let input = json!({"command": "rm lib.js", "cwd": "../other"});
        let payload = json!({"hook_event_name": "preToolUse", "cwd": "", "workspace_roots": roots, "tool_name": "Shell", "tool_input": input});
        user.send("cursor", payload).out
    };
    assert!(judge(&["."]).contains("[remove-outside]"));
    assert!(!judge(&[".", "../other"]).contains("permission"));
}

#[rstest]
#[case("CODEX_HOME", "cat ~/moved/auth.json", "read-secret")]
#[case("CLAUDE_CONFIG_DIR", "cat ~/moved/.credentials.json", "read-secret")]
#[case("GEMINI_CLI_HOME", "cat ~/moved/.gemini/oauth_creds.json", "read-secret")]
#[case("GEMINI_CLI_HOME", "echo {} > ~/moved/.gemini/settings.json", "protected-path")]
#[case("COPILOT_HOME", "echo {} > ~/moved/hooks/a.json", "protected-path")]
fn a_hosts_files_are_known_where_they_have_been_moved(
    #[case] variable: &str,
    #[case] command: &str,
    #[case] rule: &str,
) {
    let user = User::new();
    let mut explain = user.command(&["explain", "--json", command]);
    explain.env(variable, user.home.join("moved"));
    assert_eq!(finish(explain, b"").json()["findings"][0]["rule"], rule);
    assert_eq!(user.judge(command).verdict(), "silent");
}

const WORKTREE: &str = ".claude/worktrees/w";

#[test]
fn leaving_a_worktree_asks_for_what_it_discards() {
    let user = User::new();
    user.git(&format!("worktree add {WORKTREE}"));
    let leave = |input: Value| claude_in(&user, WORKTREE, call("ExitWorktree", input));
    let discard = json!({"action": "remove", "discard_changes": true});
    assert_eq!(leave(discard.clone()).verdict(), "silent");

    user.git(&format!("-C {WORKTREE} commit --allow-empty -m draft"));
    user.write(&format!("{WORKTREE}/new.txt"), "new");
    assert_eq!(
        [
            leave(json!({"action": "keep", "discard_changes": true})).verdict(),
            leave(json!({"action": "remove"})).verdict()
        ],
        ["silent"; 2]
    );
    let reason = leave(discard).reason();
    assert!(reason.contains("1 commit that only w holds") && reason.contains("new.txt"), "{reason}");

    user.git(&format!("worktree remove --force {WORKTREE}"));
    user.run("undo --yes").succeeded();
    assert_eq!(user.read(&format!("{WORKTREE}/new.txt")), "new");
}

#[rstest]
fn undo_brings_back_a_worktrees_file_from_there_and_from_the_project(#[values(WORKTREE, ".")] directory: &str) {
    let user = User::new();
    user.git(&format!("worktree add {WORKTREE}"));
    let file = format!("{WORKTREE}/data/new.db");
    user.write(&file, "rows");
    assert_eq!(claude_in(&user, WORKTREE, call("Bash", json!({"command": "rm data/new.db"}))).verdict(), "silent");
    user.remove(&file);
    let mut undo = user.command(&["undo", "--yes"]);
    undo.current_dir(user.project.join(directory));
    finish(undo, b"").succeeded();
    assert_eq!(user.read(&file), "rows");
}

const ADDS: &str = r#"{"permissions": {"additionalDirectories": ["../other"]}}"#;

#[rstest]
fn a_directory_that_the_user_added_counts_as_project(
    #[values("../../.claude/settings.json", ".claude/settings.local.json")] file: &str,
) {
    let user = with_neighbour();
    user.write(file, ADDS);
    assert_eq!(
        [user.judge("rm -r ../other").verdict(), user.judge("rm ../other/lib.js").verdict()],
        ["deny", "silent"]
    );
    user.remove("../other/lib.js");
    assert!(user.run("undo --yes").succeeded().out.contains("work/other, which has checkpoints of its own"));
    assert_eq!(user.read("../other/lib.js"), "a library");
}

#[rstest]
fn one_that_comes_with_the_project_counts_once_it_is_trusted(
    #[values("settings.json", "settings.local.json")] name: &str,
) {
    let user = with_neighbour();
    let file = format!(".claude/{name}");
    user.write(&file, ADDS);
    user.git("add -f .claude");
    assert_eq!(user.judge("rm ../other/lib.js").verdict(), "ask");
    assert!(user.run("trust").succeeded().out.contains("../other"));
    assert_eq!(user.judge("rm ../other/lib.js").verdict(), "silent");
    user.write(&file, ADDS.replace("../other", ".."));
    assert_eq!(user.judge("rm ../other/lib.js").verdict(), "ask");
}

#[rstest]
#[case("~", "rm -r ../other", "ask")]
#[case("/", "rm -r ../other", "ask")]
#[case("~/work", "rm -r ~/work", "deny")]
fn adding_a_wide_directory_opens_no_catastrophe(#[case] directory: &str, #[case] command: &str, #[case] verdict: &str) {
    let user = with_neighbour();
    user.write("../../.claude/settings.json", ADDS.replace("../other", directory));
    assert_eq!(user.judge(command).verdict(), verdict);
}

#[test]
fn one_added_during_a_session_counts_in_that_session() {
    let user = with_neighbour();
    let added =
        json!({"hook_event_name": "DirectoryAdded", "session_id": "s", "directory": user.home.join("work/other")});
    assert_eq!(user.send("claude", added).succeeded().out, "");
    let mut payload = call("Bash", json!({"command": "rm ../other/lib.js"}));
    assert_eq!(user.send("claude", payload.clone()).verdict(), "silent");
    payload["session_id"] = json!("another");
    assert_eq!(user.send("claude", payload).verdict(), "ask");
}

#[test]
fn a_limit_on_file_size_ends_in_an_ask() {
    let user = User::new();
    user.write("data/blob", std::iter::repeat_with(|| fastrand::u8(..)).take(2_000_000).collect::<Vec<_>>());
    let mut limited: Command = support::isolated("sh", &user.home, &user.project);
    limited.args(["-c", "ulimit -f 500; exec \"$0\" hook", BINARY]);
    let payload = in_directory(&user, ".", call("Bash", json!({"command": "rm -r data"})));
    assert!(finish(limited, payload.to_string().as_bytes()).reason().contains("[unsaved]"));
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_refuses_the_call() {
    let user = User::new();
    let mut limited: Command = support::isolated("sh", &user.home, &user.project);
    limited.args(["-c", "ulimit -d 20000; exec \"$0\" hook", BINARY]);
    let payload = in_directory(&user, ".", call("Bash", json!({"command": "a".repeat(25_000_000)})));
    assert_eq!(finish(limited, payload.to_string().as_bytes()).code, 2);
}

#[rstest]
#[case("opencode", "read", json!({"filePath": ".env"}), "read-secret")]
#[case("opencode", "bash", json!({"command": "rm lib.js", "workdir": "../other"}), "remove-outside")]
#[case("opencode", "apply_patch", json!({"patchText": "*** Delete File: ../other/lib.js"}), "remove-outside")]
#[case("opencode", "write", json!({"filePath": "~/.config/opencode/plugins/rootfence.ts"}), "protected-path")]
#[case("opencode", "bash", json!({"command": "cat ~/.local/share/opencode/auth.json"}), "read-secret")]
#[case("opencode", "shop_execute_sql", json!({"query": "DROP TABLE t"}), "wipe-database")]
#[case("opencode", "todowrite", json!({"todos": ["DROP TABLE t"]}), "")]
#[case("pi", "read", json!({"path": "@.env"}), "read-secret")]
#[case("pi", "read", json!({"path": "@~/.pi/agent/auth.json"}), "read-secret")]
#[case("pi", "write", json!({"path": "file:///etc/%73udoers"}), "protected-path")]
#[case("pi", "grep", json!({"pattern": "a+b", "glob": ".env", "literal": true}), "read-secret")]
#[case("pi", "grep", json!({"pattern": "TOK.N", "glob": ".env", "literal": true}), "")]
#[case("qwen", "monitor", json!({"command": "rm lib.js", "directory": "../other"}), "remove-outside")]
#[case("qwen", "read_file", json!({"file_path": " \\.env "}), "read-secret")]
#[case("qwen", "exit_worktree", json!({"name": "w", "action": "remove", "discard_changes": true}), "new.txt")]
#[case("qwen", "exit_worktree", json!({"name": "w", "action": "keep"}), "")]
fn each_hosts_tools_are_read(#[case] host: &str, #[case] tool: &str, #[case] input: Value, #[case] named: &str) {
    let user = with_neighbour();
    user.write(".env", "TOKEN=a+b9Zq81Lm04\n");
    user.git("worktree add .qwen/worktrees/w");
    user.write(".qwen/worktrees/w/new.txt", "new");
    let said = user.send(host, call(tool, input)).out;
    assert!(if named.is_empty() { said.is_empty() } else { said.contains(named) }, "{said}");
}

#[test]
fn qwens_empty_prompt_after_a_call_starts_no_turn() {
    let user = User::new();
    let prompt = |text: &str| user.send("qwen", json!({"hook_event_name": "UserPromptSubmit", "prompt": text}));
    prompt("go");
    user.write("new.js", "new");
    prompt("");
    assert_eq!(user.refs().len(), 1);
}

#[test]
fn pi_asks_where_somebody_can_answer() {
    let user = with_neighbour();
    let judge = |mode: &str| {
        let mut payload = call("bash", json!({"command": "rm -r ../other"}));
        payload["permission_mode"] = mode.into();
        user.send("pi", payload).reason().contains("rootfence approve")
    };
    assert_eq!([judge("default"), judge("headless")], [false, true]);
}

#[test]
fn qwens_user_is_told_at_the_end_of_the_turn() {
    let user = User::new();
    user.write("notes.txt", "notes");
    assert_eq!(user.send("qwen", call("run_shell_command", json!({"command": "rm notes.txt"}))).message(), "");
    let end_of_turn = || user.send("qwen", json!({"hook_event_name": "Stop", "session_id": "s"})).message();
    assert!(end_of_turn().starts_with("rootfence: `rm notes.txt` destroys the only copy"));
    assert_eq!(end_of_turn(), "");
}

#[test]
fn news_of_a_loss_isnt_sent_with_a_question_that_may_be_refused() {
    let user = User::new();
    user.prompt("go");
    user.call("some-tool", || user.remove("data/app.db"));
    assert_eq!(user.judge("git push --force").message(), "");
    assert!(user.prompt("no").message().contains("data/app.db"));
}
