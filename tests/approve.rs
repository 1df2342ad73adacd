//! `rootfence approve`: a yes where an ask can only be a refusal.

mod support;

use std::os::unix::process::CommandExt;

use rstest::rstest;
use serde_json::json;
use support::{User, finish};

fn is_refused(user: &User, command: &str) -> bool {
    user.judge_for_codex(command).verdict() == "deny"
}

/// Has the call refused, and then says yes with `options`.
fn approve(user: &User, command: &str, options: &str) -> String {
    assert!(user.judge_for_codex(command).reason().contains("`rootfence approve`"));
    user.run(&format!("approve --yes {options}")).succeeded().out
}

#[test]
fn exactly_that_call_passes_once_and_is_saved_first() {
    let user = User::new();
    user.write("src/main.js", "an hour of work");
    let command = "git reset --hard && git push --force";
    let shown = approve(&user, command, "");
    assert!([command, "[git-force-push]", "src/main.js"].iter().all(|part| shown.contains(part)), "{shown}");
    assert!(is_refused(&user, "git push --force"));
    assert_eq!([is_refused(&user, command), is_refused(&user, command)], [false, true]);

    user.git("reset --hard");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/main.js"), "an hour of work");
    assert_eq!(user.run("log --verdict approved --json").json()[0]["command"], command);
}

#[rstest]
#[case("y\n", false)]
#[case("\n", true)]
#[case("", true)]
fn without_yes_it_asks(#[case] answer: &str, #[case] stays_refused: bool) {
    let user = User::new();
    user.judge_for_codex("git push --force");
    assert_eq!(finish(user.command(&["approve"]), answer.as_bytes()).code, i32::from(stays_refused));
    assert_eq!(is_refused(&user, "git push --force"), stays_refused);
}

#[test]
fn a_yes_is_to_the_findings_that_were_shown() {
    let user = User::new();
    user.write("../other/a.csv", "row");
    user.write("../other/kept.txt", "");
    approve(&user, "rm ../other/*.csv", "");
    user.write("../other/b.csv", "row");
    assert!(is_refused(&user, "rm ../other/*.csv"));

    user.write("notes.txt", "a note");
    approve(&user, "git clean -f", "");
    user.write("plan.txt", "a plan");
    assert!(is_refused(&user, "git clean -f"));

    approve(&user, "git push --force; git reset --hard", "--always");
    user.write("src/main.js", "an hour of work");
    assert!(is_refused(&user, "git push --force; git reset --hard"));
}

#[test]
fn what_cant_be_saved_needs_a_yes_of_its_own() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-file-mb = 0");
    let command = "rm data/app.db; git push --force";
    approve(&user, command, "");
    assert!(approve(&user, command, "").contains("[unsaved]"));
    assert!(!is_refused(&user, command));
}

#[test]
fn always_holds_in_that_directory_while_the_scripts_are_unchanged() {
    let user = User::new();
    user.write("package.json", r#"{"scripts": {"reset": "sh reset.sh"}}"#);
    user.write("reset.sh", "psql -c 'DROP TABLE a'");
    assert!(approve(&user, "npm run reset", "--always").contains("reset.sh"));
    assert!(!is_refused(&user, "npm run reset") && !is_refused(&user, "npm run reset"));
    assert_eq!(user.judge("npm run reset").verdict(), "silent", "it holds where the host can ask, too");
    assert!(user.run("explain 'npm run reset'").out.contains("You have approved it"));

    let elsewhere = json!({
        "hook_event_name": "PreToolUse", "cwd": user.project.join("src"), "tool_name": "Bash",
        "tool_input": {"command": "npm run reset"},
    });
    assert_eq!(user.send("codex", elsewhere).verdict(), "deny");
    user.write("reset.sh", "psql -c 'DROP TABLE b'");
    assert!(is_refused(&user, "npm run reset"));
}

#[test]
fn approvals_are_listed_and_taken_back() {
    let user = User::new();
    approve(&user, "terraform destroy", "--always");
    approve(&user, "git push --force", "");
    let listed = user.run("approve --list --json").json();
    assert_eq!([&listed[0]["holds"], &listed[0]["call"], &listed[1]["holds"]], ["always", "terraform destroy", "once"]);

    user.run(&format!("approve --revoke {}", listed[0]["id"].as_str().unwrap())).succeeded();
    assert!(is_refused(&user, "terraform destroy"));
    assert!(user.run("approve --revoke nothing").err.contains("there is no approval"));
    assert_eq!(user.run("approve --revoke all").out, "Took back 1 approval.\n");
    assert!(is_refused(&user, "git push --force"));
}

#[rstest]
fn a_catastrophe_is_never_lifted(#[values("", "unattended = true")] config: &str) {
    let user = User::new();
    user.configure(config);
    (0..150).for_each(|n| user.write(&format!("../other/{n}.csv"), "row"));
    for command in
        ["rm -rf ~", "rm ../other/*.csv; rm -rf ~", "rootfence approve --yes", "sh -c 'rootfence approve -y'"]
    {
        assert!(!user.judge_for_codex(command).reason().contains("ask the user to run"));
        assert_eq!(user.run("approve --yes").code, 1);
    }
    let link = user.project.join("link");
    std::os::unix::fs::symlink("../other", &link).unwrap();
    approve(&user, "rm -rf link/", "--always");
    std::fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink(&user.home, &link)).unwrap();
    assert!(is_refused(&user, "rm -rf link/"));
}

#[rstest]
#[case("unattended = true", "default", "deny")]
#[case("", "dontAsk", "ask")]
#[case("", "bypassPermissions", "deny")]
fn claude_codes_refusals_can_be_approved_for_that_very_content(
    #[case] config: &str,
    #[case] mode: &str,
    #[case] verdict: &str,
) {
    let user = User::new();
    user.configure(config);
    let write = |content: &str| {
        user.tool_in_mode(mode, "Write", json!({"file_path": "~/.zshrc", "content": content})).verdict()
    };
    assert_eq!(write("alias a=b"), verdict);
    assert!(user.run("approve --yes").succeeded().out.contains("alias a=b"));
    assert_eq!([write("alias c=d"), write("alias a=b"), write("alias a=b")], [verdict, "silent", verdict]);
}

#[test]
fn an_ask_that_the_host_shows_leaves_nothing_to_approve() {
    let user = User::new();
    assert_eq!(user.judge("git push --force").verdict(), "ask");
    assert_eq!(user.run("approve --yes").code, 1);
}

#[test]
fn a_hook_that_is_registered_twice_lets_the_one_call_pass() {
    let user = User::new();
    approve(&user, "git push --force", "");
    let verdict = |name: &str, id: &str| {
        let mut hook = user.command(&["hook", "--host", "codex"]);
        hook.arg0(name);
        let payload = json!({
            "hook_event_name": "PreToolUse", "cwd": user.project, "tool_use_id": id, "tool_name": "Bash",
            "tool_input": {"command": "git push --force"},
        });
        finish(hook, payload.to_string().as_bytes()).verdict()
    };
    let verdicts = [
        verdict("/bin/rootfence", "1"),
        verdict("rootfence", "2"),
        verdict("rootfence", "1"),
        verdict("rootfence", "1"),
    ];
    assert_eq!(verdicts, ["silent", "deny", "silent", "deny"]);
}

#[test]
fn a_refusal_is_stored_without_credentials_and_shown_as_text() {
    let user = User::new();
    user.judge_for_codex("PGPASSWORD=hunter2 psql -c 'DROP TABLE t' # \u{1b}[2J");
    let stored = support::contents(&user.state());
    assert!(stored.values().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("hunter2")));
    assert!(user.run("approve --yes").succeeded().out.contains(r"\u{1b}[2J"));
}
