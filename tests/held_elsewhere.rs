//! What git holds elsewhere may go without a question. Each such case has a twin that must ask, both against real git.

mod support;

use rstest::rstest;
use support::User;

/// Steps are git commands, `FILE = TEXT` with a comma for each line end, or after a `!` a git command that fails.
fn repository(steps: &str) -> User {
    let user = User::new();
    user.write("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    user.git("add list && commit -m list");
    for step in steps.split("; ") {
        if let Some((file, text)) = step.split_once(" = ") {
            user.write(file, text.replace(',', "\n") + "\n");
        } else if let Some(failing) = step.strip_prefix('!') {
            assert_ne!(support::git(&user.home, &user.project, failing).code, 0, "{step}");
        } else {
            user.git(step);
        }
    }
    user
}

const TOPIC: &str = "switch -c topic; list = a,2,3,4,5,6,7,8,9; commit -am a; b = b; add b; commit -m b; switch main";
const MAIN_MOVES: &str = "list = 1,2,3,4,5,6,7,8,z; commit -am z";
const SQUASH: &str = "merge --squash topic; commit -m squashed";
const ONE_MORE: &str = "switch topic; b = more; commit -am more; switch main";
const PUBLISH: &str = "clone --bare . ../origin.git; remote add origin ../origin.git; fetch origin";
const CONFLICT: &str = "list = other,2,3,4,5,6,7,8,9; commit -am other";
const CLONE: &str = "clone . ../upstream; clone ../upstream data/clone; clone ../upstream ../clone";

#[rstest]
#[case::squashed(&[TOPIC, SQUASH], "git branch -D topic")]
#[case::squashed_onto_a_later_base(&[TOPIC, MAIN_MOVES, SQUASH], "git branch -D topic")]
#[case::squashed_and_changed_since(&[TOPIC, SQUASH, "b = later; commit -am later"], "git branch -D topic")]
#[case::squashed_after_merging_main(&[TOPIC, MAIN_MOVES, "switch topic; merge main; switch main", SQUASH], "git branch -D topic")]
#[case::rebased(&[TOPIC, ONE_MORE, MAIN_MOVES, "cherry-pick main..topic"], "git branch -D topic")]
#[case::reset_to_the_squash(&[TOPIC, SQUASH, "switch topic"], "git reset --hard main")]
#[case::squashed_by_the_line(&[TOPIC], "git merge --squash topic && git commit -m x && git branch -D topic")]
#[case::listed_as_merged(&[TOPIC, "branch done"], "git branch --merged | grep -v main | xargs git branch -D")]
#[case::remote_with_a_telling_start(&["branch release-notes", PUBLISH], "git push -d origin release-notes")]
#[case::stash_committed_by_the_line(&["list = x; stash; stash apply"], "git commit -am x && git stash drop")]
#[case::remote_merged(&[TOPIC, "merge topic", PUBLISH], "git push origin --delete topic")]
#[case::remote_squashed(&[TOPIC, SQUASH, PUBLISH], "git branch -D topic && git push origin :topic")]
#[case::remote_merged_by_the_line(&[TOPIC, PUBLISH], "git merge topic && git push && git push -d origin topic")]
#[case::stash_applied(&["list = x; new = n; stash -u; stash apply"], "git stash drop")]
#[case::stash_committed(&["list = x; stash; stash apply; commit -am x; list = y"], "git stash clear")]
#[case::stash_on_a_later_base(&["list = a,2,3,4,5,6,7,8,9; stash", MAIN_MOVES, "stash apply"], "git stash drop")]
#[case::side_of_a_merge(&[TOPIC, CONFLICT, "!merge topic"], "git checkout --theirs list && git add list")]
#[case::other_side(&[TOPIC, CONFLICT, "!rebase topic; checkout --ours list"], "git restore --theirs .")]
#[case::whole_merge(&[TOPIC, CONFLICT, "!merge topic"], "git reset --hard")]
#[case::side_of_a_stash(&["list = x; stash", CONFLICT, "!stash pop"], "git checkout --ours list")]
#[case::changes_from_a_branch(&[TOPIC, "checkout topic -- list b"], "git reset --hard")]
#[case::clean_worktree(&["worktree add ../fix; ../fix/node_modules/a = a"], "rm -rf ../fix && git worktree prune")]
#[case::worktree_in_the_project(&["worktree add data/fix"], "rm -rf data")]
#[case::worktree_like_a_branch(&[TOPIC, "worktree add ../fix; ../fix/b = b"], "git worktree remove -f ../fix")]
#[case::clean_clones(&[CLONE], "rm -rf data/clone ../clone")]
#[case::lock_file(&["Cargo.lock = 1; add -A; commit -m lock; Cargo.lock = 2"], "git checkout Cargo.lock")]
fn is_quiet(#[case] steps: &[&str], #[case] command: &str) {
    let ran = repository(&steps.join("; ")).judge(command);
    assert_eq!(ran.verdict(), "silent", "{ran:?}");
}

#[rstest]
#[case::commit_after_the_squash(&[TOPIC, SQUASH, ONE_MORE], "git branch -D topic", "3 commits")]
#[case::blanks_after_the_squash(&[TOPIC, SQUASH, "switch topic; b =  b; commit -am blank; switch main"], "git branch -D topic", "3 commits")]
#[case::partly_picked(&[TOPIC, MAIN_MOVES, "cherry-pick topic"], "git branch -D topic", "2 commits")]
#[case::undone_again(&["switch -c topic; list = x; commit -am x; revert HEAD; switch main", MAIN_MOVES], "git branch -D topic", "2 commits")]
#[case::held_only_by_each_other(&[TOPIC, "branch twin topic"], "git branch -D topic twin", "only twin holds")]
#[case::squash_not_committed(&[TOPIC], "git merge --squash topic && git branch -D topic", "2 commits")]
#[case::squash_may_fail(&[TOPIC], "git merge --squash topic; git commit -m x; git branch -D topic", "2 commits")]
#[case::listed_as_unmerged(&[TOPIC], "git branch --no-merged | xargs git branch -D", "2 commits")]
#[case::apply_may_fail(&["list = x; stash; list = y"], "git stash apply; git stash drop", "stash@{0}")]
#[case::secret_in_a_clean_worktree(&["worktree add ../fix; ../fix/.env = A=1"], "git worktree remove ../fix", "credentials")]
#[case::detached_worktree(&["worktree add --detach ../fix; -C ../fix commit --allow-empty -m x"], "git worktree remove ../fix", "detached HEAD")]
#[case::remote_unmerged(&[TOPIC, PUBLISH], "git push origin --delete topic", "2 commits not merged")]
#[case::remote_ahead(&[TOPIC, SQUASH, ONE_MORE, PUBLISH], "git push origin :topic", "not merged")]
#[case::remote_trunk(&["branch topic", PUBLISH], "git push origin --delete topic main", "others follow")]
#[case::remote_release(&["branch release/1", PUBLISH], "git push origin --delete release/1", "others follow")]
#[case::remote_tag(&["tag v1", PUBLISH], "git push origin --delete v1", "isn't known")]
#[case::stash_partly_applied(&["list = x; new = n; stash -u; stash apply; clean -f"], "git stash drop", "stash@{0}")]
#[case::stash_with_other_staged(&["list = x; add list; list = y; stash; stash apply"], "git stash drop", "stash@{0}")]
#[case::stash_overwritten_first(&["list = x; stash; stash apply"], "echo y > list; git stash drop", "stash@{0}")]
#[case::one_stash_of_two(&["list = x; stash; list = y; stash; stash apply"], "git stash clear", "every stash")]
#[case::resolved_by_hand(&[TOPIC, CONFLICT, "!merge topic; list = resolved"], "git checkout --theirs list", "can't stash during a conflict")]
#[case::other_work_in_a_merge(&[TOPIC, CONFLICT, "src/util.js = mine; !merge topic"], "git reset --hard", "1 file: src/util.js")]
#[case::side_in_no_commit(&[TOPIC, "list = mine,2,3,4,5,6,7,8,9; checkout -m topic"], "git reset --hard", "list")]
#[case::popped_stash(&["list = a,2,3,4,5,6,7,8,9; stash", MAIN_MOVES, "stash pop"], "git checkout .", "list")]
#[case::changes_from_a_branch_that_goes(&[TOPIC, "checkout topic -- b"], "git reset --hard && git branch -D topic", "topic")]
#[case::worktree_unlike_any_branch(&[TOPIC, "worktree add ../fix; ../fix/b = other"], "git worktree remove -f ../fix", "1 file: b")]
#[case::worktree_with_a_secret(&["worktree add ../fix; ../fix/.env = A=1"], "rm -rf ../fix", "credentials")]
#[case::worktree_with_a_secret_by_git(&["worktree add ../fix; ../fix/.env = A=1"], "git worktree remove -f ../fix", "credentials")]
#[case::clone_with_a_commit(&[CLONE, "-C data/clone commit --allow-empty -m x"], "rm -rf data/clone", "1 unpushed commit")]
#[case::clone_with_a_change(&[CLONE, "../clone/list = x"], "rm -rf ../clone", "1 uncommitted change")]
#[case::clone_with_a_stash(&[CLONE, "../clone/list = x; -C ../clone stash"], "rm -rf ../clone", "outside")]
#[case::clone_with_ignored_data(&[CLONE, "../clone/data/rows = x"], "rm -rf ../clone", "outside")]
#[case::clone_with_a_hidden_change(&[CLONE, "-C ../clone update-index --assume-unchanged list; ../clone/list = x"], "rm -rf ../clone", "outside")]
#[case::clone_whose_remote_is_gone(&[CLONE, "-C ../clone remote set-url origin ../gone"], "rm -rf ../clone", "outside")]
#[case::lock_file_among_all(&["Cargo.lock = 1; add -A; commit -m lock; Cargo.lock = 2"], "git checkout .", "Cargo.lock")]
fn asks(#[case] steps: &[&str], #[case] command: &str, #[case] said: &str) {
    let ran = repository(&steps.join("; ")).judge(command);
    assert!(ran.verdict() == "ask" && ran.reason().contains(said), "{ran:?}");
}

#[rstest]
#[case::uncommitted("worktree add ../fix; ../fix/new = n")]
#[case::detached("worktree add --detach ../fix; -C ../fix commit --allow-empty -m x")]
fn a_worktree_with_work_of_its_own_is_still_a_project(#[case] steps: &str) {
    assert_eq!(repository(steps).judge("rm -rf ../fix").verdict(), "deny");
}

#[test]
fn a_squashed_branch_is_saved_all_the_same() {
    let user = repository(&[TOPIC, SQUASH].join("; "));
    let tip = user.git("rev-parse topic");
    let [before, _] = user.call("git branch -D topic", || drop(user.git("branch -D topic")));
    assert_eq!(before.verdict(), "silent");
    user.run("undo --yes").succeeded();
    assert_eq!(user.git("rev-parse topic"), tip);
}

#[test]
fn a_link_to_shared_packages_is_no_work() {
    let user = repository("worktree add ../fix");
    std::os::unix::fs::symlink(user.project.join("node_modules"), user.project.join("../fix/node_modules")).unwrap();
    assert_eq!(user.judge("rm -rf ../fix").verdict(), "silent");
}

#[test]
fn a_branch_that_a_fetch_leaves_as_the_only_holder_comes_back() {
    let user = repository(&[TOPIC, PUBLISH, "-C ../origin.git branch -D topic"].join("; "));
    let tip = user.git("rev-parse topic");
    let forget = "fetch --prune && branch -D topic && reflog expire --expire=now --all && gc --prune=now";
    user.call("git fetch --prune && git branch -D topic", || drop(user.git(forget)));
    user.run("undo --yes").succeeded();
    assert_eq!(user.git("fsck && rev-parse topic"), tip);
}

#[test]
fn the_advice_before_the_first_commit_is_not_to_stash() {
    let user = User::bare();
    user.write("notes.txt", "x");
    user.git("init");
    let reason = user.judge("git clean -f").reason();
    assert!(reason.contains("Commit what") && !reason.contains("stash"), "{reason}");
}
