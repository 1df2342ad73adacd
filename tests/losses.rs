//! Losses that a command's words don't show: through MCP tools, archives, and what `git status` leaves out.

mod support;

use rstest::rstest;
use serde_json::{Value, json};
use support::User;

fn rule_of(ran: &support::Ran) -> String {
    if ran.verdict() == "silent" { String::new() } else { ran.reason().split(['[', ']']).nth(1).unwrap().to_owned() }
}

#[rstest]
#[case("mcp__n8n__delete_workflow", json!({"id": "41"}), "delete-by-tool")]
#[case("mcp__mongodb__drop-collection", json!({"collection": "events"}), "delete-by-tool")]
#[case("mcp__linear__issue", json!({"action": "delete", "id": "1"}), "delete-by-tool")]
#[case("mcp__github__delete_file", json!({"owner": "acme", "repo": "app", "path": "src/main.js"}), "delete-by-tool")]
#[case("mcp__github__list_deleted_branches", json!({"repo": "app"}), "")]
#[case("mcp__github__remove_label", json!({"label": "bug"}), "")]
#[case("mcp__playwright__browser_drag_and_drop", json!({}), "")]
#[case("mcp__dropbox__upload", json!({}), "")]
#[case("mcp__supabase__execute_sql", json!({"query": "DROP TABLE orders"}), "wipe-database")]
#[case("mcp__neon__run_sql_transaction", json!({"sqlStatements": ["SELECT 1", "DELETE FROM orders"]}), "wipe-database")]
#[case("mcp__supabase__execute_sql", json!({"query": "SELECT * FROM orders WHERE note = 'drop table'"}), "")]
#[case("mcp__supabase__search_docs", json!({"query": "drop table if exists"}), "")]
#[case("mcp__filesystem__write_file", json!({"path": "~/notes.txt", "content": "x"}), "overwrite-outside")]
#[case("mcp__filesystem__move_file", json!({"source": "~/work", "destination": "/tmp/work"}), "remove-project-parent")]
#[case("mcp__filesystem__read_text_file", json!({"path": ".env"}), "read-secret")]
#[case("mcp__filesystem__delete_file", json!({"path": "src/main.js"}), "")]
#[case("mcp__commander__start_process", json!({"command": "rm -rf ~"}), "remove-home")]
#[case("mcp__ssh__exec", json!({"command": "rm -rf /srv/app"}), "remove-remote")]
#[case("mcp__Neon__run_sql", json!({"params": {"sql": "DELETE FROM users"}}), "wipe-database")]
#[case("mcp__aws__call_aws", json!({"cli_command": "aws s3 rb s3://assets --force"}), "destroy-infrastructure")]
#[case("mcp__k8s__exec_in_pod", json!({"command": ["rm", "-rf", "/var/lib/mysql"]}), "remove-remote")]
#[case("mcp__prisma__migrate-reset", json!({}), "delete-by-tool")]
#[case("mcp__odd__tool", json!("no object"), "")]
fn a_servers_tool_is_judged_by_its_name_and_input(#[case] tool: &str, #[case] input: Value, #[case] rule: &str) {
    let user = User::new();
    user.write("../../notes.txt", "mine");
    user.write(".env", "API_KEY=abc");
    assert_eq!(rule_of(&user.tool(tool, input)), rule);
}

#[test]
fn what_a_file_server_removes_comes_back() {
    let user = User::new();
    user.tool("mcp__filesystem__delete_file", json!({"path": user.project.join("data/app.db")}));
    user.remove("data/app.db");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "data/app.db");
}

#[test]
fn an_own_rule_can_name_a_tool_or_a_subcommand() {
    let user = User::new();
    user.configure(
        "[[custom]]\nid = 'merge'\ntool = 'mcp__*__merge_*'\nargs = ['repo=shop*']\nverdict = 'ask'\nreason = 'It deploys.'\n\
         [[custom]]\nid = 'rollout'\nprogram = 'acme'\nsubcommand = ['roll?(out)', 'prod']\nwith = ['--force', '-f']\n\
         unless = ['--plan']\nverdict = 'deny'\nreason = 'No.'\n",
    );
    let merge = |repo: &str| rule_of(&user.tool("mcp__github__merge_pull_request", json!({"repo": repo})));
    assert_eq!([merge("shop"), merge("docs")], ["merge", ""]);
    let commands =
        ["acme --region eu roll prod -qf", "acme rollout prod", "acme roll prod -f --plan", "acme log roll prod -f"];
    assert_eq!(commands.map(|command| rule_of(&user.judge(command))), ["rollout", "", "", ""]);

    user.configure("[[custom]]\nid = 'none'\nverdict = 'ask'\nreason = 'No.'\n");
    assert!(user.judge("ls").message().contains("2:6: a rule needs either a `program` or a `tool`"));
}

#[rstest]
#[case("tar xf a.tar -C ~", "overwrite-outside")]
#[case("tar -C ~ -xzf a.tar.gz", "overwrite-outside")]
#[case("tar xf a.tar -C ~/old --strip-components 1", "overwrite-outside")]
#[case("tar xz -C ~ < a.tar.gz", "overwrite-outside")]
#[case("unzip -o a.zip -d ~", "overwrite-outside")]
#[case("tar xf a.tar -C ~ --exclude '*.txt'; tar xf a.tar -C ~ old/new.md; tar xkf a.tar -C ~; tar tf a.tar", "")]
#[case("unzip a.zip -d ~; unzip -o a.zip -d ~/old", "")]
fn an_archive_is_judged_by_its_listing(#[case] command: &str, #[case] rule: &str) {
    let user = User::new();
    user.write("old/notes.txt", "theirs");
    user.write("old/new.md", "theirs");
    user.git("add old && commit -m old");
    ["tar", "tar.gz", "zip"].iter().for_each(|ending| drop(user.git(&format!("archive -o a.{ending} HEAD old"))));
    user.write("../../old/notes.txt", "mine");
    assert_eq!(rule_of(&user.judge(command)), rule);
}

/// The branch `other` has `plan.txt` and `data/rows`, and its own `src/main.js`.
fn user_with_branch() -> User {
    let user = User::new();
    user.git("checkout -b other");
    ["plan.txt", "data/rows", "src/main.js"].iter().for_each(|file| user.write(file, "theirs"));
    user.git("add -f plan.txt data/rows src && commit -m theirs && checkout main");
    user
}

#[rstest]
#[case("plan.txt", "status", "git reset --hard other", "git-discard-changes")]
#[case("plan.txt", "status", "git checkout other -- .", "git-discard-changes")]
#[case("plan.txt", "status", "git stash -u && git reset --hard other; git checkout other", "")]
#[case("src/util.js", "rm --cached src/util.js", "git reset --hard", "git-discard-changes")]
#[case("src/util.js", "update-index --assume-unchanged src/util.js", "git checkout -- src", "git-discard-changes")]
#[case("src/util.js", "status", "git checkout --forc main", "git-discard-changes")]
#[case("src/util.js", "status", "git stash -- src/util.js; git stash drop", "git-drop-stash")]
#[case("src/util.js", "config alias.nuke '-c a.b=c reset --hard'", "git nuke", "git-discard-changes")]
#[case("notes.txt", "status", "git fetch . +main:other", "git-lose-commits")]
#[case("notes.txt", "status", "git branch -m -f main other", "git-lose-commits")]
#[case("../fix/data/notes", "status", "git worktree remove ../fix", "git-remove-worktree")]
#[case("../fix/node_modules/a", "status", "git worktree remove ../fix", "")]
fn git_asks_before_what_its_status_hides(
    #[case] file: &str,
    #[case] step: &str,
    #[case] command: &str,
    #[case] rule: &str,
) {
    let user = user_with_branch();
    user.git("worktree add ../fix");
    user.write(file, "mine");
    user.git(step);
    assert_eq!(rule_of(&user.judge(command)), rule);
}

#[test]
fn an_ignored_file_that_a_switch_replaces_comes_back() {
    let user = user_with_branch();
    user.write("data/rows", "mine");
    let [before, _] = user.call("git switch other", || drop(user.git("switch other")));
    user.run("undo --yes").succeeded();
    assert_eq!((before.verdict(), user.read("data/rows")), ("silent".into(), "mine".into()));
}

#[test]
fn a_resolution_that_is_given_up_comes_back() {
    let user = user_with_branch();
    user.write("src/main.js", "ours");
    user.git("commit -am ours");
    assert_ne!(support::git(&user.home, &user.project, "rebase other").code, 0);
    user.write("src/main.js", "an hour of resolving");
    let [before, _] = user.call("git rebase --abort", || drop(user.git("rebase --abort")));
    user.run("undo --yes").succeeded();
    assert_eq!((before.verdict(), user.read("src/main.js")), ("silent".into(), "an hour of resolving".into()));
}
