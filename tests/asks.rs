//! An ask: what it says, and that it never becomes a pass.

mod support;

use rstest::rstest;
use serde_json::json;
use support::User;

fn busy() -> User {
    let user = User::new();
    user.write("src/main.js", "an hour of work");
    user.write("../other/lib.js", "0123456789");
    user
}

#[rstest]
#[case("echo alias x=y >> ~/.bashrc", "deny")]
#[case("git reset --hard; mkdir -p .vscode", "deny")]
#[case("git reset --hard; D=.IDEA; mkdir $D", "deny")]
#[case("git reset --hard; test -f .npmrc && sed -i s/a/b/ .npmrc", "deny")]
#[case("git reset --hard; false && env touch src/.envrc", "deny")]
#[case("git reset --hard; cp .git/config /tmp/config", "deny")]
#[case("git reset --hard; some-tool 2> ~/.config/git/log", "deny")]
#[case("git reset --hard; touch linked/new", "deny")]
#[case("git reset --hard; rm -f notes.~1~", "deny")]
#[case("git reset --hard &", "deny")]
#[case("git reset --hard", "ask")]
#[case("git reset --hard HEAD~0 && cat .git/HEAD && ls .vscode", "ask")]
#[case("git reset --hard; touch .claude/worktrees/note", "ask")]
#[case("sed -i 's/old /new./' ../other/lib.js", "ask")]
#[case("rm -rf ../other && cp -r src/. /tmp/copy", "ask")]
#[case("mkdir -p .vscode && echo {} > .vscode/tasks.json &", "silent")]
fn an_ask_that_claude_code_would_drop_is_refused(
    #[case] command: &str,
    #[case] verdict: &str,
    #[values("bypassPermissions", "auto", "plan")] mode: &str,
) {
    let user = busy();
    std::os::unix::fs::symlink(".git", user.project.join("linked")).unwrap();
    assert_eq!(user.tool_in_mode(mode, "Bash", json!({"command": command})).verdict(), verdict);
}

#[rstest]
#[case("Write", json!({"file_path": ".claude/settings.local.json"}))]
#[case("Edit", json!({"file_path": "~/.claude/settings.json"}))]
#[case("PowerShell", json!({"command": "Set-Content .claude\\settings.local.json '{}'"}))]
fn no_tool_switches_the_guard_off(#[case] tool: &str, #[case] input: serde_json::Value) {
    let ran = User::new().tool_in_mode("bypassPermissions", tool, input);
    assert!(ran.verdict() == "deny" && ran.reason().contains("`rootfence approve`"), "{ran:?}");
}

#[test]
fn where_the_host_asks_about_something_else_the_user_is_told_the_rest() {
    let mut input = json!({"command": "git reset --hard; mkdir .vscode", "timeout": 5});
    let ran = busy().tool_in_mode("default", "Bash", input.clone());
    input["description"] = json!(ran.reason());
    assert_eq!((ran.verdict().as_str(), &ran.json()["hookSpecificOutput"]["updatedInput"]), ("ask", &input));
    assert!(
        !busy().tool_in_mode("default", "Bash", json!({"command": "git reset --hard"})).out.contains("updatedInput")
    );
}

#[test]
fn explain_foresees_the_refusal() {
    let decision = |mode: &str| {
        busy().run(&format!("explain --json --mode {mode} 'rm ../other/lib.js .npmrc'")).json()["host"]["decision"]
            .clone()
    };
    assert_eq!([decision("default"), decision("auto"), decision("bypassPermissions")], ["ask", "refuse", "refuse"]);
}

#[test]
fn every_finding_is_named_and_the_irreversible_comes_first() {
    let reason = busy().judge("git checkout -- src/main.js && terraform destroy -auto-approve").reason();
    let lines: Vec<&str> = reason.lines().collect();
    assert!(lines[0].contains("terraform") && lines[2].contains("src/main.js"), "{reason}");
    assert!(reason.ends_with("1 saved file, but the rest can't be undone."), "{reason}");
    assert!(busy().judge("git checkout -- src/main.js").reason().ends_with("1 saved file."));
}

#[rstest]
#[case("psql -c 'DROP TABLE scratch; DROP DATABASE prod'")]
#[case("for name in scratch prod; do kubectl delete namespace $name; done")]
#[case("git push -f origin scratch && git push -f origin prod")]
fn findings_of_one_kind_are_told_apart(#[case] command: &str) {
    let reason = busy().judge(command).reason();
    assert!(reason.contains("scratch") && reason.contains("prod"), "{reason}");
}

#[test]
fn what_doesnt_fit_is_counted_and_no_rule_is_crowded_out() {
    let user = User::new();
    (0..150).for_each(|n| user.write(&format!("../other/{n}.csv"), "row"));
    user.write("../other/kept.txt", "");
    let reason = user.judge("rm ../other/*.csv; psql -c 'DROP TABLE t'").reason();
    assert!(reason.contains("DROP TABLE") && reason.contains("And 145 more of [remove-outside]."), "{reason}");
    assert_eq!(reason.lines().count(), 9, "{reason}");
    let emptied = user.judge("rm ../other/*").reason();
    assert!(
        emptied.contains("(151 files, 450 B)") && !emptied.contains("Also") && !emptied.contains("more"),
        "{emptied}"
    );
}

#[test]
fn the_stakes_are_stated() {
    let user = busy();
    user.git("-C ../other init && -C ../other add -A && -C ../other commit -m start");
    user.write("../other/new.js", "12345");
    let reason = user.judge("rm -rf ../other").reason();
    assert!(
        reason.contains("(2 files, 15 B; a git repository with 1 unpushed commit and 1 uncommitted change)"),
        "{reason}"
    );
}

#[test]
fn each_kind_of_loss_in_one_directory_is_named() {
    let user = User::new();
    user.git("init tools/lib");
    user.write("tools/.env", "TOKEN=1");
    let reason = user.judge("rm -rf tools").reason();
    assert!(reason.contains("[change-secret]") && reason.contains("[remove-nested-repository]"), "{reason}");
    user.write(".env", "TOKEN=1");
    assert!(user.judge("git clean -fdx").reason().starts_with("rootfence [change-secret]"));
}

#[rstest]
#[case("rm .env", "expands to")]
#[case("rm ../other/lib.js", "expands to")]
#[case("rm -rf $(jq -r .path a.json)", "$(jq)")]
#[case("rm -rf ../other/$(jq -r .path a.json)", "$(jq)")]
#[case("some-tool | xargs git branch -D", "*")]
fn a_reason_has_no_noise(#[case] command: &str, #[case] noise: &str) {
    let user = busy();
    user.write(".env", "TOKEN=1");
    user.git("checkout -b draft && commit -am draft && checkout main");
    let reason = user.judge(command).reason();
    assert!(!reason.contains(noise), "{reason}");
}

#[test]
fn a_broken_config_is_told_once_a_session() {
    let user = User::new();
    let is_told = |session: &str| {
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": session, "tool_name": "Bash", "tool_input": {"command": "ls"}});
        user.send("claude", payload).out.contains("config.toml")
    };
    user.configure("protect = 1");
    assert_eq!([is_told("a"), is_told("a"), is_told("b")], [true, false, true]);
    user.configure("protekt = []");
    assert!(is_told("a"), "another fault is news");
}
