//! What the agent has made or been allowed in a session is its own in later calls, and nothing else is.

mod support;

use std::fs;
use std::time::Duration;

use rstest::rstest;
use serde_json::json;
use support::{User, write};

fn verdict(user: &User, session: &str, command: &str) -> String {
    user.event(session, "PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}})).verdict()
}

/// The agent has made `~/repro`, with one file.
fn with_repro() -> User {
    let user = User::new();
    write(&user.home.join("Documents/thesis.md"), "mine");
    user.call_in("s", "mkdir ~/repro && echo a > ~/repro/a", || write(&user.home.join("repro/a"), "a"));
    user
}

fn prompt(user: &User) {
    user.event("s", "UserPromptSubmit", json!({"prompt": "go"}));
}

#[rstest]
fn what_it_made_is_its_own_in_that_session(
    #[values(
        "rm -rf ~/repro",
        "rm -rf ~/repro/*",
        "echo b > ~/repro/a",
        "find ~/repro -newer a -delete",
        "chmod -R 700 ~/repro"
    )]
    command: &str,
) {
    let user = with_repro();
    assert_eq!(verdict(&user, "s", command), "silent");
    assert_ne!(verdict(&user, "another", command), "silent");
}

#[rstest]
#[case("sed -i /DEBUG/d src/main.js", false)]
#[case("find /nowhere -name a", false)]
#[case("some-tool ~/new", true)]
#[case("find src -name main.js -exec some-tool ~/new ';'", true)]
fn a_call_is_noted_only_if_it_may_make_something_outside(#[case] command: &str, #[case] is_noted: bool) {
    let user = User::new();
    verdict(&user, "s", command);
    assert_eq!(user.state().join("sessions").exists(), is_noted);
}

#[test]
fn it_is_saved_first() {
    let user = with_repro();
    user.call_in("s", "rm -rf ~/repro", || fs::remove_dir_all(user.home.join("repro")).unwrap());
    user.run("undo --yes").succeeded();
    assert_eq!(fs::read_to_string(user.home.join("repro/a")).unwrap(), "a");
}

#[rstest]
#[case("cd ~/repro && some-tool", "repro/made")]
#[case("some-tool --out=$HOME/repro/deep/made", "repro/deep/made")]
#[case("some-tool new ../fresh", "work/fresh/made")]
fn what_a_program_makes_for_it_counts(#[case] command: &str, #[case] made: &str) {
    let user = with_repro();
    user.call_in("s", command, || write(&user.home.join(made), "x"));
    assert_eq!(verdict(&user, "s", "rm -rf ~/repro ../fresh"), "silent");
}

#[rstest]
#[case::added("repro/mine")]
#[case::changed("repro/a")]
fn a_file_of_the_users_in_it_ends_that(#[case] file: &str) {
    let user = with_repro();
    write(&user.home.join(file), "mine");
    user.call_in("s", "echo b > ~/repro/b", || write(&user.home.join("repro/b"), "b"));
    assert_eq!(verdict(&user, "s", "rm -rf ~/repro"), "deny");
    assert_eq!(verdict(&user, "s", "rm ~/repro/b"), "silent");
}

/// Onto another disk, `mv` copies.
#[rstest]
#[case("mv ~/Documents/thesis.md ~/repro/", true)]
#[case("some-tool ~/repro", false)]
fn what_is_moved_in_stays_the_users(#[case] command: &str, #[case] copies: bool) {
    let user = with_repro();
    let (from, to) = (user.home.join("Documents/thesis.md"), user.home.join("repro/thesis.md"));
    user.call_in("s", command, || if copies { write(&to, "mine") } else { fs::rename(&from, &to).unwrap() });
    assert_eq!(verdict(&user, "s", "rm -rf ~/repro"), "deny");
}

#[test]
fn what_was_there_before_or_came_later_is_not_its_own() {
    let user = with_repro();
    user.call_in("s", "mkdir -p ~/Documents ~/later", || {});
    write(&user.home.join("later/a"), "mine");
    assert_eq!([verdict(&user, "s", "rm -rf ~/Documents"), verdict(&user, "s", "rm -rf ~/later")], ["deny", "deny"]);
}

#[test]
fn an_edit_by_a_file_tool_is_saved_too_since_no_step_follows_there() {
    let (user, file) = (with_repro(), "repro/a");
    let input = json!({"file_path": user.home.join(file), "old_string": "a", "new_string": "b"});
    assert_eq!(user.event("s", "PreToolUse", json!({"tool_name": "Edit", "tool_input": input})).verdict(), "silent");
    write(&user.home.join(file), "b");
    user.run(&format!("undo --yes {}", user.home.join(file).display())).succeeded();
    assert_eq!(fs::read_to_string(user.home.join(file)).unwrap(), "a");
}

#[test]
fn it_stays_its_own_when_renamed() {
    let user = with_repro();
    user.call_in("s", "mv ~/repro ~/second", || fs::rename(user.home.join("repro"), user.home.join("second")).unwrap());
    assert_eq!(verdict(&user, "s", "rm -rf ~/second"), "silent");
}

#[test]
fn git_may_discard_its_work_in_its_own_clone() {
    let (user, reset) = (User::new(), "git -C ../try reset --hard");
    user.call_in("s", "git clone . ../try", || drop(user.git("clone . ../try")));
    user.call_in("s", "cd ../try && some-tool", || user.write("../try/src/main.js", "probe"));
    assert_eq!([verdict(&user, "s", reset), verdict(&user, "another", reset)], ["silent", "ask"]);
    user.write("../try/src/util.js", "the user's");
    assert_eq!(verdict(&user, "s", reset), "ask");
}

#[test]
fn a_secret_that_it_made_is_asked_about_since_none_is_saved() {
    let user = with_repro();
    user.call_in("s", "cd ~/repro && some-tool", || write(&user.home.join("repro/.env"), "KEY=1"));
    assert_eq!(verdict(&user, "s", "rm -rf ~/repro"), "ask");
}

#[test]
fn a_repository_that_it_made_in_the_project_is_its_own() {
    let user = User::new();
    user.call_in("s", "git init try && cd try && git commit --allow-empty -m x", || {
        user.git("init try && -C try commit --allow-empty -m x");
    });
    assert_eq!([verdict(&user, "s", "rm -rf try"), verdict(&user, "another", "rm -rf try")], ["silent", "ask"]);
}

#[rstest]
#[case("Documents/thesis.md", "silent")]
#[case(".bashrc", "ask")]
fn a_file_that_the_user_let_it_edit_is_not_asked_about_again(#[case] file: &str, #[case] again: &str) {
    let (user, edit) = (with_repro(), format!("sed -i s/a/b/ ~/{file}"));
    write(&user.home.join(file), "a");
    user.call_in("s", &edit, || {});
    assert_eq!(verdict(&user, "s", &edit), "ask", "the user has refused");
    user.call_in("s", &edit, || write(&user.home.join(file), "b"));
    let input = json!({"file_path": user.home.join(file), "content": "c"});
    assert_eq!(user.event("s", "PreToolUse", json!({"tool_name": "Write", "tool_input": input})).verdict(), again);
    assert_eq!([verdict(&user, "another", &edit), verdict(&user, "s", &format!("rm ~/{file}"))], ["ask", "ask"]);
}

#[test]
fn it_may_take_back_its_own_edit_of_this_turn_which_is_saved() {
    let user = User::new();
    user.write("src/main.js", "the user's");
    prompt(&user);
    user.call_in("s", "some-tool", || ["src/main.js", "src/util.js"].iter().for_each(|file| user.write(file, "probe")));
    for command in ["git checkout src/main.js", "git restore src", "git checkout -- .", "git reset --hard"] {
        assert_eq!(verdict(&user, "s", command), "ask", "{command}");
    }
    assert_eq!(verdict(&user, "another", "git checkout src/util.js"), "ask");
    let [before, _] = user.call_in("s", "git checkout src/util.js", || drop(user.git("checkout src/util.js")));
    assert_eq!(before.verdict(), "silent");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/util.js"), "probe");
    prompt(&user);
    assert_eq!(verdict(&user, "s", "git checkout src/util.js"), "ask");
}

#[test]
fn what_the_user_had_staged_is_safe_from_a_restore_but_not_from_a_checkout_of_head() {
    let user = User::new();
    user.write("src/main.js", "the user's");
    user.git("add -A");
    prompt(&user);
    user.call_in("s", "some-tool", || user.write("src/main.js", "probe"));
    assert_eq!(verdict(&user, "s", "git restore src/main.js"), "silent");
    assert_eq!(verdict(&user, "s", "git checkout HEAD -- src/main.js"), "ask");
}

#[test]
fn it_may_clean_away_a_file_that_it_made_in_this_turn() {
    let user = User::new();
    user.write("notes.txt", "the user's");
    prompt(&user);
    // The disk's clock moves in ticks.
    std::thread::sleep(Duration::from_millis(20));
    user.call_in("s", "some-tool", || user.write("probe.txt", "probe"));
    assert_eq!(
        [verdict(&user, "s", "git clean -f probe.txt"), verdict(&user, "s", "git clean -f notes.txt")],
        ["silent", "ask"]
    );
}

#[test]
fn an_ordinary_call_leaves_no_memory() {
    let user = User::new();
    user.call_in("s", "mkdir out /tmp/none && some-tool src > out/a 2>/dev/null", || {});
    assert!(!user.state().join("sessions").exists());
}
