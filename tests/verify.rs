//! The user's check after a turn.

mod support;

use rstest::rstest;
use serde_json::json;
use support::User;

#[rstest]
fn the_check_runs_once_and_only_after_a_change(#[values("report", "restore")] on_failure: &str) {
    let user = User::new();
    user.configure(format!("[verify]\ncommand = 'echo it broke; test ! -e bad'\non-failure = '{on_failure}'\n"));
    let stop = || user.send("claude", json!({"hook_event_name": "Stop"})).succeeded();
    user.write("bad", "from before the turn");
    user.prompt("look");
    assert_eq!(stop().out, "");

    user.remove("bad");
    user.prompt("change");
    user.write("bad", "x");
    let reply = stop().json();
    assert!(reply.to_string().contains("it broke"));
    assert_eq!(
        (reply["decision"] == "block", user.project.join("bad").exists()),
        (on_failure == "report", on_failure == "report")
    );
    assert_eq!(stop().out, "");
}

#[test]
fn the_check_has_a_time_limit_and_needs_a_trusted_project() {
    let user = User::new();
    user.write(".rootfence.toml", "[verify]\ncommand = 'sleep 60'\ntimeout-seconds = 1\n");
    let turn = |text| {
        user.prompt("go");
        user.write("notes.txt", text);
        user.send("claude", json!({"hook_event_name": "Stop"})).out
    };
    assert_eq!(turn("one"), "");
    user.run("trust").succeeded();
    assert!(turn("two").contains("within 1 s"));
}

#[test]
fn a_turn_without_a_checkpoint_never_undoes_the_one_before() {
    let user = User::new();
    user.configure("[verify]\ncommand = 'false'\non-failure = 'restore'\n");
    user.prompt("interrupted");
    user.write("first.txt", "the first turn's work");
    user.write(".rootfence.toml", "secrets = [");
    assert!(user.prompt("go on").out.contains("no checkpoint was saved"));
    user.remove(".rootfence.toml");
    user.send("claude", json!({"hook_event_name": "Stop"})).succeeded();
    assert_eq!(user.read("first.txt"), "the first turn's work");
}

#[test]
fn a_restore_leaves_another_agents_work() {
    let user = User::new();
    user.configure("[verify]\ncommand = 'false'\non-failure = 'restore'\n");
    ["mine", "other"].iter().for_each(|session| drop(user.event(session, "UserPromptSubmit", json!({"prompt": "go"}))));
    user.call_in("other", "tool src/util.js theirs.js", || {
        ["src/util.js", "theirs.js", "shared.js"].iter().for_each(|file| user.write(file, "theirs"))
    });
    user.call_in("mine", "tool src/main.js new.js shared.js", || {
        ["src/main.js", "new.js"].iter().for_each(|file| user.write(file, "broken"));
        user.write("meanwhile.js", "theirs");
        user.write("shared.js", "theirs, and mine");
    });
    let said = user.event("mine", "Stop", json!({})).message();
    assert!(said.contains("Another agent is at work here") && said.contains("new.js --exact"), "{said}");
    assert_eq!(user.read("shared.js"), "theirs, and mine");
    let files = ["src/main.js", "src/util.js", "theirs.js", "meanwhile.js"].map(|file| user.read(file));
    assert_eq!(files, ["src/main.js", "theirs", "theirs", "theirs"]);
    assert!(!user.has("new.js"));
}
