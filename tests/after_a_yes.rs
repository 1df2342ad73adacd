//! A yes can be taken back, outside the project and in git's refs too. A judged command is never run.

mod support;

use rstest::rstest;
use support::{User, contents};

/// Leaves git no way back of its own.
const FORGET: &str = "reflog expire --expire-unreachable=now --all && gc --quiet --prune=now";

#[track_caller]
fn approved(user: &User, command: &str, effect: impl FnOnce()) -> String {
    let [before, after] = user.call(command, effect);
    assert_eq!(before.verdict(), "ask");
    assert!(before.reason().contains("`rootfence undo` could bring back"), "{before:?}");
    assert_eq!(before.message(), "");
    after.message()
}

fn commit(user: &User, text: &str) -> String {
    user.write("src/util.js", text);
    user.git("commit -am more && rev-parse HEAD")
}

#[test]
fn a_folder_outside_comes_back_with_its_history_and_the_way_back_works() {
    let user = User::new();
    user.write("../other/lib.js", "a library");
    user.git("-C ../other init && -C ../other add -A && -C ../other commit -m only");
    let told =
        approved(&user, "rm -rf ../other data", || ["../other", "data"].iter().for_each(|path| user.remove(path)));
    assert!(told.contains("destroyed the only copies of data/app.db"), "{told}");
    let said = user.run("undo --yes").succeeded().out;
    assert_eq!(user.git("-C ../other fsck && -C ../other log --format=%s"), "only");
    assert_eq!([user.read("../other/lib.js"), user.read("data/app.db")], ["a library", "data/app.db"]);
    user.run(said.trim_end().rsplit_once("rootfence ").unwrap().1).succeeded();
    assert!(!user.has("../other/lib.js"));
}

#[test]
fn a_repository_outside_that_is_still_there_keeps_its_newer_commits() {
    let user = User::new();
    user.write("../other/lib.js", "a library");
    user.git("-C ../other init && -C ../other add -A && -C ../other commit -m first");
    assert_eq!(user.judge("rm -rf ../other").verdict(), "ask");
    assert_eq!(user.prompt("no, leave it").out, "");
    user.git("-C ../other commit --allow-empty -m second");
    assert_eq!(user.run("undo --yes").code, 1);
    assert_eq!(user.git("-C ../other log -1 --format=%s"), "second");
}

#[rstest]
fn a_start_up_file_comes_back(#[values("echo x > ~/.bashrc", "echo x >> ~/.bashrc")] command: &str) {
    let user = User::new();
    user.write("../../.bashrc", "mine\n");
    approved(&user, command, || user.write("../../.bashrc", "mine\nx\n"));
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("../../.bashrc"), "mine\n");
}

#[test]
fn an_ask_doesnt_promise_what_is_too_large_or_secret() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-save-mb = 1\n");
    user.write("../other/large", vec![b'x'; 1_000_001]);
    user.write("../keys/.env", "TOKEN=hunter2");
    user.write("../keys/notes", "mine");
    assert!(!user.judge("rm -rf ../other").reason().contains("undo"));
    assert!(user.judge("rm -rf ../keys").reason().ends_with("1 saved file, but the rest can't be undone."));
    user.remove("../keys");
    user.run("undo --yes").succeeded();
    assert!(user.has("../keys/notes") && !user.has("../keys/.env"));
}

#[test]
fn a_branch_comes_back_even_after_gc() {
    let user = User::new();
    user.git("switch -c draft");
    let tip = commit(&user, "draft");
    user.git("switch main");
    let told = approved(&user, "git branch -D draft", || drop(user.git(&format!("branch -D draft && {FORGET}"))));
    assert!(told.contains("destroyed the branch draft"), "{told}");
    assert_ne!(support::git(&user.home, &user.project, &format!("cat-file -e {tip}")).code, 0);
    assert!(user.run("undo --yes").succeeded().out.contains("Brought back the branch draft."));
    assert_eq!(user.git("fsck && rev-parse draft"), tip);
    assert_eq!(user.run("undo --yes").code, 1);
}

#[test]
fn a_tag_is_saved_without_a_word() {
    let user = User::new();
    let tag = user.git("tag -a v1 -m release && rev-parse v1");
    let [before, _] = user.call("git tag -d v1", || drop(user.git(&format!("tag -d v1 && {FORGET}"))));
    assert_eq!(before.out, "");
    user.run("undo --yes").succeeded();
    assert_eq!(user.git("fsck && rev-parse v1"), tag);
}

#[rstest]
fn stashes_come_back_in_their_order(#[values("stash drop", "stash clear")] command: &str) {
    let user = User::new();
    for text in ["first", "second"] {
        user.write("src/main.js", text);
        user.prompt("go");
        user.git(&format!("stash push -m {text}"));
    }
    let listed = user.git("stash list --format=%H%gs");
    approved(&user, &format!("git {command}"), || drop(user.git(&format!("{command} && gc --quiet --prune=now"))));
    user.run("undo --yes").succeeded();
    assert_eq!(user.git("fsck && stash list --format=%H%gs"), listed);
}

#[test]
fn a_hard_reset_is_taken_back_whole() {
    let user = User::new();
    let tip = commit(&user, "committed");
    user.write("src/main.js", "staged");
    user.git("add -A");
    user.write("src/main.js", "staged, and more");
    let start = contents(&user.project);
    approved(&user, "git reset --hard HEAD~1", || drop(user.git(&format!("reset --hard HEAD~1 && {FORGET}"))));
    user.run("undo --yes").succeeded();
    assert_eq!((user.git("rev-parse HEAD"), user.git("show :src/main.js")), (tip, "staged".to_owned()));
    assert_eq!(contents(&user.project), start);
}

#[test]
fn a_branch_with_new_commits_is_never_moved() {
    let user = User::new();
    let dropped = commit(&user, "dropped");
    approved(&user, "git reset --hard HEAD~1", || drop(user.git("reset --hard HEAD~1")));
    let newer = commit(&user, "newer");
    assert!(user.run("undo --yes").succeeded().out.contains("made the branch main-restored"));
    assert_eq!([user.git("rev-parse main"), user.git("rev-parse main-restored")], [newer, dropped]);
}

#[test]
fn what_a_forced_switch_discards_comes_back() {
    let user = User::new();
    user.git("switch -c other");
    commit(&user, "other");
    user.write("src/main.js", "uncommitted");
    user.prompt("go");
    approved(&user, "git checkout -f main", || drop(user.git("checkout -f main")));
    user.run("undo --yes").succeeded();
    assert_eq!([user.read("src/main.js"), user.read("src/util.js")], ["uncommitted", "src/util.js"]);
}
