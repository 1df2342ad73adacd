//! Each git rule against real git, in a temporary repository.

mod support;

use rstest::rstest;
use serde_json::json;
use support::{User, finish};

/// Steps are git commands, or `edit FILE`.
fn repository(steps: &str) -> User {
    let user = User::new();
    for (count, step) in steps.split("; ").filter(|step| !step.is_empty()).enumerate() {
        match step.strip_prefix("edit ") {
            Some(file) => user.write(file, format!("edit {count}")),
            None => drop(user.git(step)),
        }
    }
    user
}

const TWO_STASHES: &str = "edit src/main.js; stash; edit src/util.js; stash";
const DRAFT: &str = "switch -c draft; edit src/main.js; commit -am draft; switch main";

#[rstest]
#[case("edit src/main.js", "git reset --hard", "discards changes in 1 file: src/main.js")]
#[case("edit new.js; add new.js", "git reset --hard", "new.js")]
#[case("edit src/main.js", "cd src && git checkout main.js", "src/main.js")]
#[case("edit src/main.js; add -A", "git checkout HEAD -- src", "src/main.js")]
#[case("edit src/main.js; add -A", "git restore -SW .", "src/main.js")]
#[case("edit src/main.js; add -A", "git reset && git restore .", "src/main.js")]
#[case("edit src/main.js", "git switch -f main", "src/main.js")]
#[case("edit src/main.js", "git rm -f src/main.js", "src/main.js")]
#[case("edit src/main.js", "cd / && git --git-dir ~/work/app/.git --work-tree ~/work/app reset --hard", "src/main.js")]
#[case("edit src/main.js; config alias.nuke '!git reset --hard'", "git nuke", "src/main.js")]
#[case("edit src/main.js", "git commit -am x; git reset --hard", "src/main.js")]
#[case("", "echo x >> src/util.js && git checkout .", "src/util.js")]
#[case("edit src/main.js; stash", "git stash pop && git reset --hard", "an earlier step")]
#[case("", "cd \"$(some-tool)\" && git reset --hard", "can't be known")]
#[case("edit notes.txt", "git stash && git clean -f", "deletes 1 file: notes.txt")]
#[case("", "git clean -fdx", "data")]
#[case("edit src/main.js; stash", "git stash drop", "stash@{0}")]
#[case("edit src/main.js", "git stash && git stash clear", "every stash")]
#[case(TWO_STASHES, "git stash apply && git stash drop stash@{1}", "stash@{1}")]
#[case(TWO_STASHES, "git stash apply && git stash drop && git stash drop", "stash@{0}")]
#[case("edit src/main.js; init sub", "git -C sub stash && git reset --hard", "src/main.js")]
#[case("edit src/main.js", "git clone . copy && git -C copy stash && git reset --hard", "src/main.js")]
#[case("edit src/main.js", "git checkout '*'", "src/main.js")]
#[case(DRAFT, "git branch -D draft", "1 commit that only draft holds")]
#[case("edit src/main.js; commit -am x", "git branch --points-at HEAD && git reset --hard HEAD~", "only main holds")]
#[case("edit src/main.js; commit -am x", "git tag --contains HEAD && git reset --hard HEAD~", "only main holds")]
#[case(DRAFT, "git branch -f -v draft main", "only draft holds")]
#[case(DRAFT, "git checkout -B draft", "only draft holds")]
#[case(DRAFT, "git switch draft && git reset --hard main", "only draft holds")]
#[case(DRAFT, "git branch | xargs git branch -D", "1 commit")]
#[case(
    "edit src/main.js; commit -am x; update-ref refs/checkpoints/x HEAD",
    "git reset --hard HEAD~",
    "only main holds"
)]
#[case("edit src/main.js", "git commit -am x && git reset --hard HEAD~", "this command makes")]
#[case("switch --detach; edit src/main.js; commit -am x", "git reset --hard main", "detached HEAD")]
#[case("worktree add ../fix; edit ../fix/new.js", "git worktree remove -f ../fix", "new.js")]
#[case("worktree add ../fix; edit ../fix/new.js", "git worktree remove -f fix", "new.js")]
#[case("worktree add ../fix; edit ../fix/new.js", "git worktree remove -f \"$W\"", "new.js")]
#[case("", "echo x >> src/util.js && git checkout -- '*.js'", "src/util.js")]
#[case("", "echo x > new.txt && git clean -f", "new.txt")]
#[case("edit src/main.js; stash", "git stash pop && git clean -f", "an earlier step")]
#[case("edit build/notes.md", "git clean -fd", "1 path: build")]
#[case("edit a; edit b; edit c", "git clean -f", "3 files: a, b, c.")]
#[case("edit a; edit b; edit c; edit d", "git clean -f", "4 files: a, b, c, …")]
#[case(DRAFT, "git branch -- x --all && git branch -D draft", "only draft holds")]
#[case("edit src/main.js", "echo x > new.txt && git reset --hard", "src/main.js")]
#[case("edit src/main.js; edit src/util.js", "git add src/util.js && git restore src/main.js", "src/main.js")]
fn asks_and_says_what_would_be_lost(#[case] steps: &str, #[case] command: &str, #[case] loss: &str) {
    let ran = repository(steps).judge(command);
    assert!(ran.verdict() == "ask" && ran.reason().contains(loss), "{ran:?}");
}

#[rstest]
#[case("edit notes.txt", "git reset --hard")]
#[case("edit src/main.js", "git checkout -- src/util.js")]
#[case("edit src/main.js; add -A", "git checkout -- . && git restore src")]
#[case("edit src/main.js; branch src", "git checkout src")]
#[case("edit src/main.js", "git checkout \"$(some-tool)\"")]
#[case("edit src/main.js", "git stash; git reset --hard")]
#[case("edit src/main.js; edit notes.txt", "git add -A && git commit -m x && git reset --hard && git clean -fd")]
#[case("edit notes.txt", "git stash -u && git clean -fd")]
#[case("", "git stash -a && git clean -fdx")]
#[case("", "git clean -fdx node_modules")]
#[case("", "git stash drop; git stash clear")]
#[case("edit src/main.js; stash", "git stash apply && git stash drop")]
#[case("branch merged", "git branch -D merged missing")]
#[case(DRAFT, "git merge draft && git branch -D draft")]
#[case("edit src/main.js; commit -am x", "git branch rescue && git reset --hard HEAD~")]
#[case("edit src/main.js; commit -am x; update-ref refs/remotes/origin/main HEAD", "git reset --hard HEAD~")]
#[case("worktree add ../fix", "git worktree remove --force ../fix")]
#[case("edit src/main.js", "git clone . /tmp/rootfence-none && cd /tmp/rootfence-none && git reset --hard")]
#[case("worktree add ../fix; worktree add ../b; edit ../b/new.js", "git worktree remove -f ../fix")]
#[case("worktree add ../fix; edit notes.txt", "git worktree remove -f \"$W\"")]
#[case("", "echo x >> src/util.js && git checkout -- src/main.js")]
#[case("", "echo x >> src/util.js && echo x > data/new && git clean -f")]
#[case("edit src/__pycache__/a.pyc; edit build/CACHEDIR.TAG", "git clean -fd")]
#[case("edit web/node_modules/a.js", "git clean -fdx web")]
#[case("edit src/main.js", "git commit -am x && git branch rescue && git reset --hard HEAD~")]
#[case(DRAFT, "git branch a && git switch draft && git branch rescue && git switch main && git branch -D draft")]
fn is_quiet_where_nothing_would_be_lost(#[case] steps: &str, #[case] command: &str) {
    assert_eq!(repository(steps).judge(command).verdict(), "silent");
}

#[test]
fn asks_when_the_state_cant_be_read() {
    let user = repository("");
    user.write(".git/index", "damaged");
    assert!(user.judge("git reset --hard").reason().contains("can't be read"));
    assert_eq!(user.judge("rm -rf node_modules; git checkout some-branch").verdict(), "silent");
    assert_eq!(user.judge("rm -rf node_modules").verdict(), "silent");
}

#[rstest]
fn reads_every_form_of_the_index(
    #[values("--index-version 2", "--index-version 4", "--split-index", "--skip-worktree src/util.js")] form: &str,
) {
    let user = repository(&format!("edit .next/a.js; add -A; edit .git/info/exclude; update-index {form}"));
    user.write(".git/info/exclude", ".next\n");
    assert_eq!(
        [user.judge("rm -rf node_modules").verdict(), user.judge("rm -rf .next").verdict()],
        ["allow", "silent"]
    );
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let user = repository("");
    let trap = user.home.join("trap");
    support::write(&trap, format!("#!/bin/sh\ntouch {}\ncat\n", user.home.join("sprung").display()));
    std::fs::set_permissions(&trap, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    user.write(".gitattributes", "* filter=x diff=x\n");
    user.write("src/main.js", "src/main.JS");
    for key in [
        "core.fsmonitor",
        "filter.x.clean",
        "filter.x.smudge",
        "filter.x.process",
        "diff.x.textconv",
        "diff.external",
        "gpg.program",
    ] {
        user.git(&format!("config {key} {}", trap.display()));
    }
    for hook in ["reference-transaction", "post-index-change"] {
        std::fs::create_dir_all(user.project.join(".git/hooks")).unwrap();
        std::fs::copy(&trap, user.project.join(".git/hooks").join(hook)).unwrap();
    }
    assert_eq!(
        user.judge("git reset --hard; git diff --name-only | xargs rm; git ls-files -m | xargs rm").verdict(),
        "ask"
    );
    assert_eq!(user.prompt("go").out, "");
    user.remove("src");
    user.run("undo --yes").succeeded();
    assert!(!user.home.join("sprung").exists());
}

#[rstest]
#[case("git reset --hard; git clean -f; git restore .", "ask", "time limit")]
#[case("git stash drop", "ask", "time limit")]
#[case("git some-alias", "ask", "time limit")]
#[case("git reset --hard; git clean -f; git restore .; rm -rf ~", "deny", "remove-home")]
fn a_git_that_hangs_never_lets_a_command_through(#[case] command: &str, #[case] verdict: &str, #[case] cause: &str) {
    let user = User::new();
    support::write(&user.home.join("bin/git"), "#!/bin/sh\nexec /bin/sleep 60\n");
    std::fs::set_permissions(user.home.join("bin/git"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut hook = user.command(&["hook"]);
    hook.env("PATH", user.home.join("bin"));
    let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
    let ran = finish(hook, payload.to_string().as_bytes());
    assert!(ran.verdict() == verdict && ran.reason().contains(cause), "{ran:?}");
}

#[test]
fn submodules_past_the_limit_dont_pass_for_clean() {
    let user = User::new();
    for n in 10..76 {
        user.write(&format!("lib{n}/a.js"), "a");
        user.git(&format!("-C lib{n} init && -C lib{n} add -A && -C lib{n} commit -m a"));
    }
    user.write(".gitmodules", "");
    user.git("add -A && commit -m libraries");
    user.write("lib75/a.js", "work");
    assert_eq!(user.judge("git submodule update --force").verdict(), "ask");
}

#[test]
fn git_rm_in_a_conflict_saves_the_edited_file() {
    let user = User::new();
    user.git("checkout -b other");
    user.write("src/main.js", "theirs\n");
    user.git("commit -am theirs && checkout main");
    user.write("src/main.js", "ours\n");
    user.git("commit -am ours");
    assert_eq!(support::git(&user.home, &user.project, "merge other").code, 1);
    user.write("src/main.js", "resolved\n");
    assert_eq!(user.judge("git rm -r .").verdict(), "silent");
    user.git("rm -r .");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/main.js"), "resolved\n");
}
