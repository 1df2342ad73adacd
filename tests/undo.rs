//! `undo` never makes things worse, and reaches every version. A judged command is never run.

mod support;

use std::os::unix::fs::symlink;

use serde_json::json;
use support::User;

fn prompted() -> User {
    let user = User::new();
    user.write("notes.txt", "mine");
    user.prompt("go");
    user
}

fn edit(user: &User, file: &str, text: &str) {
    user.call(&format!("some-tool {file}"), || user.write(file, text));
}

#[test]
fn a_branch_that_grew_from_this_one_is_another_branch() {
    let user = User::new();
    user.write("src/util.js", "feature");
    user.git("switch -c feature && commit -am feature && switch main");
    user.prompt("go");
    user.call("git switch feature", || drop(user.git("switch feature")));
    assert_eq!(user.run("undo --yes").code, 1);
    assert_eq!(user.read("src/util.js"), "feature");
}

#[test]
fn after_a_reset_the_files_that_it_didnt_concern_still_come_back() {
    let user = User::new();
    user.write("src/util.js", "second");
    user.git("commit -am second");
    user.write("src/main.js", "uncommitted");
    user.prompt("go");
    edit(&user, "src/main.js", "mangled text");
    user.git("reset --keep HEAD~1");
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("src/main.js"), user.read("src/util.js")], ["uncommitted", "src/util.js"]);
}

#[test]
fn a_refused_call_is_no_loss() {
    let user = prompted();
    user.write("../../.bashrc", "mine");
    user.call("some-tool", || user.remove("data"));
    assert_eq!(user.judge("echo x > ~/.bashrc").verdict(), "ask");
    user.prompt("no");
    user.write("../../.bashrc", "mine, and more");
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("../../.bashrc"), user.read("data/app.db")], ["mine, and more", "data/app.db"]);
    assert!(user.run("history").out.contains("(asked about; it changed nothing)"));
}

#[test]
fn an_edit_after_a_refusal_isnt_the_refused_calls_doing() {
    let user = prompted();
    user.call("some-tool", || user.remove("data"));
    edit(&user, "src/main.js", "uncommitted");
    assert_eq!(user.judge("git checkout src/main.js").verdict(), "ask");
    edit(&user, "src/main.js", "uncommitted, and mended");
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("src/main.js"), user.read("data/app.db")], ["uncommitted, and mended", "data/app.db"]);
}

#[test]
fn a_yes_that_comes_after_another_agents_call_still_counts() {
    let user = prompted();
    user.write("../../.bashrc", "mine");
    user.call("echo x > ~/.bashrc", || {
        user.call("some-tool", || ());
        user.write("../../.bashrc", "x");
    });
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("../../.bashrc"), "mine");
}

#[test]
fn a_call_that_was_approved_and_never_reported_is_still_a_loss() {
    let user = prompted();
    user.write("../../.bashrc", "mine");
    assert_eq!(user.judge("echo x > ~/.bashrc").verdict(), "ask");
    user.write("../../.bashrc", "x");
    user.prompt("oops");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("../../.bashrc"), "mine");
}

#[rstest::rstest]
fn work_on_a_file_that_has_come_back_stays(#[values("undo --yes", "undo --yes notes.txt")] first: &str) {
    let user = prompted();
    user.call("some-tool", || user.remove("data"));
    user.call("rm notes.txt", || user.remove("notes.txt"));
    user.run(first).succeeded();
    edit(&user, "notes.txt", "mine, and more");
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("notes.txt"), user.read("data/app.db")], ["mine, and more", "data/app.db"]);
}

#[test]
fn a_path_goes_to_its_loss_and_then_through_every_other_version() {
    let user = prompted();
    user.call("echo first > notes.txt", || user.write("notes.txt", "first"));
    ["second", "third"].iter().for_each(|text| edit(&user, "notes.txt", text));
    for version in ["mine", "second", "first"] {
        user.run("undo --yes notes.txt").succeeded();
        assert_eq!(user.read("notes.txt"), version);
    }
    assert!(user.run("undo --yes notes.txt").err.contains("no earlier version"));
}

#[test]
fn a_folder_gets_back_what_was_removed_and_keeps_work_on_an_older_loss() {
    let user = prompted();
    edit(&user, "src/new.js", "one");
    user.call("echo two > src/new.js", || user.write("src/new.js", "two"));
    user.call("rm src/util.js", || user.remove("src/util.js"));
    user.run("undo --yes src").succeeded();
    assert_eq!([user.read("src/util.js"), user.read("src/new.js")], ["src/util.js", "two"]);
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/new.js"), "one");
}

#[test]
fn the_way_back_leaves_later_work_alone() {
    let user = prompted();
    user.call("generate", || user.write("docs/a.md", "a page"));
    user.call("some-tool", || user.remove("docs"));
    let said = user.run("undo --yes").succeeded().out;
    ["docs/later.md", "src/util.js"].iter().for_each(|file| user.write(file, "later"));
    user.run(said.trim_end().rsplit_once("rootfence ").unwrap().1).succeeded();
    assert!(!user.has("docs/a.md"));
    assert_eq!([user.read("docs/later.md"), user.read("src/util.js")], ["later", "later"]);
}

#[test]
fn a_file_that_cant_come_back_doesnt_hold_up_the_rest() {
    let user = User::new();
    user.write("src/zebra.js", "mine");
    user.prompt("go");
    user.call("some-tool", || [".git", "src"].iter().for_each(|path| user.remove(path)));
    let undone = user.run("undo --yes");
    assert!(undone.code == 1 && undone.out.contains("Couldn't restore src/main.js: only git had it"), "{undone:?}");
    assert!(undone.out.contains("Restored 1 file.") && user.read("src/zebra.js") == "mine");
}

#[test]
fn a_path_that_is_already_back_doesnt_hold_up_the_others() {
    let user = prompted();
    user.call("rm -r notes.txt data", || ["notes.txt", "data"].iter().for_each(|path| user.remove(path)));
    user.write("notes.txt", "mine");
    assert!(user.run("undo --yes notes.txt data").succeeded().err.contains("no earlier version of notes.txt"));
    assert!(user.has("data/app.db"));
}

#[test]
fn a_path_is_found_through_a_link_and_as_a_notice_writes_it() {
    let mut user = prompted();
    user.write("../other/rows.csv", "rows");
    symlink("../other", user.project.join("link")).unwrap();
    user.call("echo x > link/rows.csv", || user.write("link/rows.csv", "x"));
    user.run("undo --yes link/rows.csv").succeeded();
    assert_eq!(user.read("../other/rows.csv"), "rows");

    user.call("rm notes.txt", || user.remove("notes.txt"));
    user.project.push("src");
    user.run("undo --yes notes.txt").succeeded();
    assert_eq!(user.read("../notes.txt"), "mine");
}

#[test]
fn a_path_comes_back_with_what_was_staged_of_it() {
    let user = prompted();
    user.write("src/main.js", "staged");
    user.git("add src");
    user.write("src/main.js", "staged, and more");
    user.call("git reset --hard", || drop(user.git("reset --hard")));
    user.run("undo --yes src/main.js").succeeded();
    assert_eq!([user.git("show :src/main.js"), user.read("src/main.js")], ["staged", "staged, and more"]);
}

#[test]
fn a_program_that_wrote_all_through_the_turn_doesnt_take_the_first_undo() {
    let user = prompted();
    user.call("some-tool", || user.write("state.json", "1"));
    user.call("some-tool", || (user.remove("notes.txt"), user.write("state.json", "2")).0);
    user.prompt("where are my notes?");
    user.write("state.json", "3");
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("notes.txt"), user.read("state.json")], ["mine", "3"]);
}

#[test]
fn the_first_call_in_a_worktree_is_watched_and_found_from_the_project() {
    let user = prompted();
    user.git("worktree add ../fix");
    user.write("../fix/half.js", "half done");
    let send = |event: &str| {
        let cwd = user.project.with_file_name("fix");
        let call =
            json!({"hook_event_name": event, "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": "some-tool"}});
        let mut hook = user.command(&["hook"]);
        hook.env("CLAUDE_PROJECT_DIR", &user.project);
        support::finish(hook, call.to_string().as_bytes()).succeeded();
    };
    send("PreToolUse");
    user.remove("../fix/half.js");
    send("PostToolUse");
    user.settle();
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("../fix/half.js"), "half done");
}

#[test]
fn the_largest_lost_version_outlasts_a_prune() {
    let user = prompted();
    user.configure("[checkpoints]\nkeep-count = 6\n");
    let real: String = (0..2000).map(|row| row.to_string()).collect();
    let scratch = (0..8).map(|n| (format!("try{n}.py"), n.to_string()));
    for (file, text) in
        ["seed", &real, "empty"].map(|text| ("data/app.db".into(), text.into())).into_iter().chain(scratch)
    {
        user.write(&file, text);
        user.judge(&format!("rm {file}"));
        user.remove(&file);
    }
    user.run("checkpoint prune").succeeded();
    let versions = [(); 3].map(|()| (user.run("undo --yes data/app.db"), user.read("data/app.db")).1);
    assert!(versions.contains(&real));
}

#[rstest::rstest]
fn untracked_files_are_in_the_commit_wherever_and_however_many_they_are(#[values(1, 101)] count: usize) {
    let user = User::new();
    user.remove("src/main.js");
    let mut files = vec!["src/main.js/index.js".to_owned(), "[a]*/:b/new".to_owned()];
    files.extend((0..count).map(|n| format!("src/new{n}")));
    files.iter().for_each(|file| user.write(file, file));
    user.prompt("go");
    let saved = user.git(&format!("ls-tree -r --name-only {}", user.refs()[0]));
    assert!(files.iter().all(|file| saved.lines().any(|line| line == file)) && !saved.contains("app.db"), "{saved}");
}
