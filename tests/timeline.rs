//! Steps, notices, `history`, and where `undo` goes. The tests destroy files themselves; a judged command is never run.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;
use serde_json::{Value, json};
use support::{User, contents};

fn prompted() -> User {
    let user = User::new();
    user.write("notes.txt", "mine");
    user.prompt("tidy up");
    user
}

/// What the user is told at the next chance.
fn next_message(user: &User) -> String {
    user.judge("ls").message()
}

fn append(user: &User, file: &str) {
    user.write(file, format!("{}a request\n", user.read(file)));
}

#[test]
fn what_an_unknown_program_destroys_is_told_once_and_comes_back() {
    let user = prompted();
    let [before, after] = user.call("some-tool", || user.remove("data"));
    let told = [before.out, after.out, user.judge("ls").out].concat();
    let reply: Value = serde_json::from_str(&told).unwrap();
    let loss = "`some-tool` destroyed the only copy of data/app.db. It is saved";
    assert_eq!(reply["systemMessage"], format!("rootfence: {loss}: `rootfence undo data/app.db` brings it back."));
    assert!(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains(loss));
    assert_eq!(next_message(&user), "");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
    assert!(!user.git("rev-list --all --objects").contains("app.db"));
}

#[rstest]
#[case::a_reset_database("some-tool data/app.db", "data/app.db")]
#[case::unnamed("some-tool", "notes.txt")]
fn a_gutted_file_is_a_loss(#[case] command: &str, #[case] file: &str) {
    let user = prompted();
    let before = user.read(file);
    user.call(command, || user.write(file, "x"));
    assert!(next_message(&user).contains(&format!("the only copy of {file}")));
    user.run("undo --yes").succeeded();
    assert_eq!(user.read(file), before);
}

#[test]
fn a_loss_after_a_partial_copy_is_told_once_its_step_has_seen_it() {
    let user = prompted();
    let [before, _] = user.call("head -c 1 notes.txt > n && rm notes.txt", || {
        user.write("n", "m");
        user.remove("notes.txt");
    });
    assert_eq!(before.message(), "");
    assert!(next_message(&user).contains("the only copy of notes.txt"));
}

#[test]
fn replacing_a_file_by_a_part_of_itself_is_a_loss() {
    assert!(prompted().judge("head -c 1 notes.txt > n && mv n notes.txt").message().contains("only copy of notes.txt"));
}

#[test]
fn a_large_ignored_file_comes_back_as_it_last_was() {
    let user = prompted();
    let rows = "row\n".repeat(2_600_000);
    user.call("generate", || user.write("data/app.db", &rows));
    user.call("some-tool", || user.remove("data/app.db"));
    user.run("undo --yes").succeeded();
    assert!(user.read("data/app.db") == rows);
}

#[test]
fn work_that_is_made_and_emptied_within_one_turn_comes_back() {
    let user = prompted();
    user.call("generate", || user.write("src/new.js", "an hour of work"));
    user.call("some-tool", || user.write("src/new.js", ""));
    user.call("sed -i s/a/b/ src/util.js", || user.write("src/util.js", "routine"));
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("src/new.js"), user.read("src/util.js")], ["an hour of work", "routine"]);
}

#[test]
fn without_an_event_after_calls_the_end_of_the_turn_tells_and_the_agent_hears_next() {
    let user = prompted();
    user.remove("notes.txt");
    let end = user.event("", "Stop", json!({}));
    assert!(end.message().contains("something has destroyed the only copy of notes.txt"), "{end:?}");
    let next = user.prompt("and now?");
    assert!(next.message().is_empty() && next.out.contains("additionalContext"), "{next:?}");
}

#[rstest]
#[case::git_holds_it("rm src/main.js", |user: &User| user.remove("src/main.js"))]
#[case::unforeseen_and_git_holds_it("some-tool", |user: &User| user.remove("src"))]
#[case::a_log("echo x > debug.log", |user: &User| user.write("debug.log", "x"))]
#[case::a_cache("some-tool", |user: &User| user.remove("data/a.pyc"))]
#[case::an_edit("some-tool", |user: &User| user.write("notes.txt", "edited"))]
#[case::a_named_cut("some-tool notes.txt", |user: &User| user.write("notes.txt", "n"))]
#[case::copied_first("cp notes.txt n && rm notes.txt", |user: &User| { user.write("n", "notes.txt"); user.remove("notes.txt") })]
#[case::a_rename("some-tool", |user: &User| fs::rename(user.project.join("notes.txt"), user.project.join("n")).unwrap())]
#[case::a_stash("git stash -u", |user: &User| drop(user.git("stash -u")))]
#[case::a_switch("git switch -c b", |user: &User| drop(user.git("switch -c b && add -A && commit -m b && switch main")))]
#[case::formatted_and_committed("some-tool", |user: &User| { user.write("notes.txt", "Mine."); user.git("add -A && commit -m a"); })]
fn nothing_is_said_of(#[case] command: &str, #[case] effect: fn(&User)) {
    let user = User::new();
    ["notes.txt", "debug.log", "data/a.pyc"].iter().for_each(|file| user.write(file, file));
    user.prompt("go");
    let [before, after] = user.call(command, || effect(&user));
    assert_eq!([before.message(), after.message(), next_message(&user)], ["", "", ""]);
}

#[test]
fn an_unforeseen_reset_is_a_loss_even_of_what_was_only_staged() {
    let user = User::new();
    user.write("src/main.js", "edited");
    user.write("src/new.js", "staged");
    user.git("add src/new.js");
    user.prompt("go");
    user.call("some-tool", || drop(user.git("reset --hard")));
    assert!(next_message(&user).contains("src/main.js and src/new.js"));
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("src/main.js"), user.read("src/new.js")], ["edited", "staged"]);
}

#[test]
fn a_foreseen_loss_is_told_before_the_call_and_not_again() {
    let user = prompted();
    let [before, after] = user.call("rm -rf data", || user.remove("data"));
    assert!(before.message().contains("`rm -rf data` destroys the only copy of data/app.db"));
    assert_eq!([after.message(), next_message(&user)], ["", ""]);
}

#[test]
fn a_write_saves_what_it_replaces_and_says_so_once_a_session() {
    let user = User::new();
    let write =
        json!({"tool_name": "Write", "tool_input": {"file_path": user.project.join("data/app.db"), "content": "x"}});
    assert!(user.event("s", "PreToolUse", write.clone()).message().contains("the only copy of data/app.db"));
    user.write("data/app.db", "first");
    assert_eq!(user.event("s", "PreToolUse", write).message(), "");
    user.write("data/app.db", "second");
    for earlier in ["first", "data/app.db"] {
        user.run("undo --yes data/app.db").succeeded();
        assert_eq!(user.read("data/app.db"), earlier);
    }
    assert!(user.run("undo --yes data/app.db").err.contains("no earlier version"));
}

#[test]
fn a_move_into_build_output_is_a_loss() {
    let user = User::new();
    assert!(user.judge("mv data node_modules/").message().contains("the only copy of data/app.db"));
    assert_eq!(user.judge("mv data src/").message(), "");
}

#[test]
fn one_path_comes_back_from_far_back_and_nothing_else_moves() {
    let user = prompted();
    user.call("rm notes.txt", || user.remove("notes.txt"));
    for turn in ["two", "three"] {
        user.prompt(turn);
        user.call("some-tool", || user.write("src/util.js", turn));
    }
    assert!(
        user.run("undo --yes notes.txt never-was.txt").err.contains("no copy of never-was.txt")
            && !user.has("notes.txt")
    );
    user.run("undo --yes notes.txt").succeeded();
    assert_eq!([user.read("notes.txt"), user.read("src/util.js")], ["mine", "three"]);
}

#[test]
fn a_folder_comes_back_from_all_the_calls_that_took_from_it() {
    let user = User::new();
    ["data/a", "data/deep/b"].iter().for_each(|file| user.write(file, file));
    fs::set_permissions(user.project.join("data/deep"), fs::Permissions::from_mode(0o700)).unwrap();
    let start = contents(&user.project);
    user.prompt("go");
    user.call("rm data/a", || user.remove("data/a"));
    user.call("some-tool", || user.remove("data"));
    user.run("undo --yes data").succeeded();
    assert_eq!(contents(&user.project), start);
}

#[test]
fn history_tells_the_story_and_keeps_credentials_out() {
    let user = User::new();
    user.write("notes.txt", "mine");
    user.prompt("deploy with GITHUB_TOKEN=ghp_0123456789abcdefghijklmnopqrstuvwxyz please");
    user.call("rm notes.txt", || user.remove("notes.txt"));
    user.call("ls", || ());
    user.prompt("carry on");
    user.prompt("and on");
    user.call("some-tool --password hunter2", || user.write("src/util.js", "edited"));
    user.call("echo opensesame | tee .env src/new.js", || user.write("src/new.js", "made"));
    let story = user.run("history --json").json();
    let column = |key: &str| story.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect::<Vec<_>>();
    assert_eq!(column("kind"), ["prompt", "call", "prompt", "prompt", "call", "call"]);
    assert_eq!(column("branch"), ["main"; 6]);
    assert_eq!(story[1]["files"], json!([{"path": "notes.txt", "change": "removed", "only_copy": true}]));
    let stored =
        contents(&user.state().join("projects")).into_values().map(|(_, bytes)| bytes).collect::<Vec<_>>().concat();
    assert!(["ghp_0123", "hunter2", "opensesame"].iter().all(|word| !String::from_utf8_lossy(&stored).contains(word)));
    assert!(!user.git("log --all --format=%B").contains("deploy"));

    let said = user.run("history notes.txt").succeeded().out;
    assert!(said.contains("deploy with") && said.contains("rm notes.txt") && !said.contains("some-tool"), "{said}");
}

#[test]
fn history_doesnt_call_a_secret_saved() {
    let user = prompted();
    user.write(".env", "TOKEN=hunter2");
    user.call("rm .env notes.txt", || [".env", "notes.txt"].iter().for_each(|file| user.remove(file)));
    let story = user.run("history --json").json();
    assert_eq!(story[1]["files"], json!([{"path": "notes.txt", "change": "removed", "only_copy": true}]));
}

#[test]
fn json_shows_the_plan_and_restores_only_with_a_yes() {
    let user = prompted();
    user.remove("notes.txt");
    let planned = user.run("undo --json");
    assert_eq!(planned.json()[0]["changes"], json!([{"path": user.project.join("notes.txt"), "action": "bring back"}]));
    assert!(planned.code == 1 && !user.has("notes.txt"));
    assert_eq!(user.run("undo --json --yes").succeeded().json()[0]["restored"], true);
    assert_eq!(user.run("undo --json --yes").json(), json!([]));
}

#[test]
fn git_applies_what_diff_prints() {
    let user = User::new();
    #[rustfmt::skip]
    let files: [(&str, &[u8]); 7] = [
        ("a b/\"c\".txt", b"no end"), ("crlf", b"a\r\nb\r\n"), ("binary", b"\0\xff\x01"), ("empty", b""),
        ("日本", b"\x1b[31mred\n"), ("tool", b"#!/bin/sh\n"), ("was-a-file", b"x\n"),
    ];
    files.iter().for_each(|(name, content)| user.write(name, content));
    fs::set_permissions(user.project.join("tool"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("tool", user.project.join("link")).unwrap();
    let start = contents(&user.project);
    user.prompt("go");
    ["a b", "empty", "link", "was-a-file", "日本"].iter().for_each(|path| user.remove(path));
    ["crlf", "binary"].iter().for_each(|file| user.write(file, "a\r\nc"));
    fs::set_permissions(user.project.join("tool"), fs::Permissions::from_mode(0o644)).unwrap();
    symlink("crlf", user.project.join("was-a-file")).unwrap();
    let patch = user.run(&format!("checkpoint diff {}", user.refs()[0])).succeeded().out;
    assert!(!patch.contains('\x1b'));
    support::write(&user.home.join("back.patch"), patch);
    user.git("apply ../../back.patch");
    assert_eq!(contents(&user.project), start);
}

#[test]
fn another_branchs_files_are_never_poured_into_this_one() {
    let user = User::new();
    user.git("switch -c feature");
    ["src/util.js", "src/feature.js"].iter().for_each(|file| user.write(file, "feature"));
    user.git("add -A && commit -m feature");
    user.prompt("go");
    user.call("rm src/feature.js", || user.remove("src/feature.js"));
    user.git("checkout -f main");
    assert!(user.run("undo --yes").out.contains("before a switch"));
    assert_eq!(user.git("status --porcelain"), "");
}

#[test]
fn a_commit_doesnt_put_its_prompt_out_of_reach() {
    let user = prompted();
    user.call("some-tool", || {
        user.write("src/util.js", "mangled");
        user.git("commit -am mangled");
    });
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/util.js"), "src/util.js");
}

#[rstest]
fn a_running_programs_file_never_holds_undo_back(#[values("server.out", "events.jsonl")] file: &str) {
    let user = User::new();
    user.write(file, "start\n");
    user.prompt("go");
    user.judge("rm -rf src");
    user.remove("src");
    append(&user, file);
    user.prompt("you deleted my files");
    append(&user, file);
    user.run("undo --yes").succeeded();
    assert!(user.has("src/main.js"));
    assert_eq!(user.read(file), "start\na request\na request\n");
}

#[test]
fn a_prompt_brings_back_missing_ignored_files_and_only_lists_changed_ones() {
    let user = User::new();
    user.write("data/other.csv", "rows");
    user.run("checkpoint save").succeeded();
    user.write("data/app.db", "moved on");
    user.remove("data/other.csv");
    let said = user.run(&format!("checkpoint restore {}", user.refs()[0])).succeeded().out;
    assert!(said.contains("leave       data/app.db"), "{said}");
    assert_eq!([user.read("data/app.db"), user.read("data/other.csv")], ["moved on", "rows"]);
    user.run("undo --yes data/app.db").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
}

#[test]
fn a_database_goes_and_comes_with_its_own_journal_only() {
    let user = User::new();
    user.write("data/app.db-wal", "committed rows");
    user.judge("rm data/app.db");
    ["data/app.db", "data/app.db-wal"].iter().for_each(|file| user.remove(file));
    ["data/app.db", "data/app.db-journal", "data/app.db-shm"]
        .iter()
        .for_each(|file| user.write(file, "of a fresh one"));
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("data/app.db"), user.read("data/app.db-wal")], ["data/app.db", "committed rows"]);
    assert!(!user.has("data/app.db-journal") && !user.has("data/app.db-shm"));

    user.prompt("go");
    user.call("some-tool", || user.remove("data/app.db-wal"));
    assert!(next_message(&user).contains("the only copy of data/app.db-wal"));
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db-wal"), "committed rows");

    user.call("some-tool", || {
        user.write("data/app.db", "data/app.db, with the committed rows");
        user.remove("data/app.db-wal");
    });
    assert_eq!(next_message(&user), "", "a database that is closed takes its journal back in");
    user.run("undo --yes");
    assert!(!user.has("data/app.db-wal"));
}

#[test]
fn ignored_files_are_taken_smallest_first_and_doctor_names_the_rest() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-ignored-mb = 1\n");
    user.write("data/large.csv", vec![b'x'; 999_999]);
    assert_eq!(user.prompt("go").out, "");
    assert!(user.run("doctor").out.contains("data/large.csv (1000 kB)"));
    user.remove("data");
    user.run("undo --yes").succeeded();
    assert!(user.has("data/app.db") && !user.has("data/large.csv"));
}

#[test]
fn a_huge_folder_without_git_says_once_what_it_leaves_out() {
    let user = User::bare();
    user.configure("[checkpoints]\nmax-ignored-mb = 1\n");
    ["a", "b"].iter().for_each(|name| user.write(name, name.repeat(600_000)));
    let prompt = || user.event("s", "UserPromptSubmit", json!({"prompt": "go"})).message();
    assert!(prompt().contains("has no git and is too large to be saved whole"));
    assert_eq!(prompt(), "");
}

#[rstest]
#[case::with_git(User::new())]
#[case::without(User::bare())]
fn the_private_store_follows_a_renamed_project(#[case] mut user: User) {
    user.write("data/mine", "rows");
    user.judge("rm -rf data");
    user.remove("data");
    fs::rename(&user.project, user.project.with_file_name("moved")).unwrap();
    user.project.set_file_name("moved");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/mine"), "rows");
}

#[test]
fn a_commit_alone_never_replaces_a_filtered_file_or_opens_up_a_private_one() {
    let user = User::new();
    user.write(".gitattributes", "*.psd filter=up\n");
    ["art.psd", "private.txt"].iter().for_each(|file| user.write(file, "real"));
    fs::set_permissions(user.project.join("private.txt"), fs::Permissions::from_mode(0o600)).unwrap();
    user.git("config filter.up.clean 'tr a-z A-Z' && add .gitattributes art.psd && commit -m art");
    let start = contents(&user.project);
    user.prompt("go");
    fs::remove_dir_all(user.state()).unwrap();
    user.write("private.txt", "mangled");
    user.run("undo --yes").succeeded();
    assert_eq!(contents(&user.project), start);
}

#[rstest]
fn a_private_save_comes_back_although_git_is_unusable(#[values(".git/index", ".git/config")] file: &str) {
    let user = prompted();
    user.judge("rm -rf data");
    user.remove("data");
    user.write(file, "[broken");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
}

#[rstest]
fn a_damaged_object_is_written_anew(#[values("", "not an object")] damage: &str) {
    let user = prompted();
    for (path, (_, bytes)) in contents(&user.state()) {
        if path.iter().any(|name| name == "objects") && !bytes.is_empty() {
            fs::remove_file(user.state().join(&path)).unwrap();
            fs::write(user.state().join(&path), damage).unwrap();
        }
    }
    user.judge("rm -rf data");
    user.remove("data");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
}

#[test]
fn a_removed_worktrees_checkpoints_are_reached_from_the_project() {
    let mut user = User::new();
    user.git("worktree add ../fix");
    user.project.set_file_name("fix");
    user.write("half.js", "half done");
    user.prompt("go");
    user.project.set_file_name("app");
    user.git("worktree remove --force ../fix");
    user.run("undo --yes ../fix").succeeded();
    assert_eq!([user.read("../fix/half.js"), user.read("../fix/src/main.js")], ["half done", "src/main.js"]);
}

#[test]
fn what_the_first_release_stored_opens_whole() {
    let (user, stored) = (User::bare(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1"));
    user.configure("[checkpoints]\nkeep-days = 36500\n");
    let bundle = shell_words::quote(stored.join("repository.bundle").to_str().unwrap()).into_owned();
    user.git(&format!("init && fetch --update-head-ok {bundle} refs/*:refs/* && reset --hard"));
    // This makes the store's folder, whose name depends on the project's path.
    user.run("checkpoint prune").succeeded();
    let store = fs::read_dir(user.state().join("projects")).unwrap().next().unwrap().unwrap().path();
    let files = contents(&stored.join("store")).into_iter().filter(|(_, (_, bytes))| !bytes.is_empty());
    files.for_each(|(path, (_, bytes))| support::write(&store.join(path), bytes));

    let listed = user.run("checkpoint list --json").succeeded();
    let causes: Vec<Value> = listed.json().as_array().unwrap().iter().map(|record| record["cause"].clone()).collect();
    assert_eq!(
        (causes, listed.err.as_str()),
        (["manual", "restore", "command", "command", "prompt"].map(Value::from).to_vec(), "")
    );
    assert!(user.run("history").succeeded().out.contains("rm data/app.db"));
    assert!(user.run("checkpoint prune").out.contains("Dropped 0"));
    (0..4).for_each(|_| drop(user.run("undo --yes").succeeded()));
    let restored = ["notes.txt", "private.txt", "data/app.db", "data/more.db"].map(|file| user.read(file));
    assert_eq!(restored, ["notes\n", "mine\n", "rows\n", "more\n"]);
    assert_eq!(user.project.join("private.txt").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
