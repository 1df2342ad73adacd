//! What policy decides beyond the verdict: the words of a reason, and what is saved.

mod support;

use rstest::rstest;
use support::User;

#[rstest]
#[case("echo x >> ~/.bashrc", ".bashrc, a file that every new shell runs")]
fn a_reason_says_what_is_at_stake(#[case] command: &str, #[case] part: &str) {
    let reason = User::new().judge(command).reason();
    assert!(reason.contains(part), "{reason}");
}

#[test]
fn a_secret_among_many_built_files_withdraws_the_allow() {
    let user = User::new();
    user.write(".git/info/exclude", "dist\n");
    (0..1000).for_each(|n| user.write(&format!("dist/{n}.js"), ""));
    assert_eq!(user.judge("rm -rf dist").verdict(), "allow");
    user.write("dist/id_rsa", "key");
    assert!(user.judge("rm -rf dist").reason().contains("[change-secret]"));
}

#[test]
fn the_config_cant_hand_an_allow_to_another_rule() {
    let user = User::new();
    user.configure("rules.remove-project = 'allow'");
    assert_eq!(user.judge("rm src/main.js").verdict(), "silent");
}

#[test]
fn every_kind_of_secret_stays_out_of_a_checkpoint() {
    let user = User::new();
    let names = [".env.local", "id_rsa", "server.key"];
    names.iter().for_each(|name| user.write(name, "PRIVATE KEY"));
    user.prompt("go");
    let saved = user.git("rev-list --objects --all");
    assert!(user.refs().len() == 1 && names.iter().all(|name| !saved.contains(name)), "{saved}");
}

#[test]
fn nothing_is_saved_of_a_project_in_a_folder_of_secrets() {
    let mut user = User::bare();
    user.project = user.home.join(".password-store/work");
    user.write("bank", "hunter2");
    assert!(user.run("checkpoint save").out.contains("bank holds credentials"));
}

/// The test does the harm itself, to `victim`.
#[rstest]
#[case("sqlite3 data/app.db 'drop table t'", "data/app.db")]
#[case("mv data/a.txt data/b.txt", "data/a.txt")]
#[case("echo x > data/a.txt", "data/a.txt")]
#[case("rm \"data/${NAME:?}\"", "data/a.txt")]
fn what_a_command_may_destroy_comes_back(#[case] command: &str, #[case] victim: &str) {
    let user = User::new();
    user.write(victim, "precious");
    user.judge(command);
    user.remove(victim);
    user.run("undo --yes").succeeded();
    assert_eq!(user.read(victim), "precious");
}

#[rstest]
#[case("find src -name '*.none' -delete")]
#[case("rm \"node_modules/${NAME:?}\"")]
#[case("chmod -R u+w \"src/${NAME:?}\"")]
fn nothing_is_saved_where_nothing_is_lost(#[case] command: &str) {
    let user = User::new();
    assert_eq!(user.judge(command).verdict(), "silent");
    assert_eq!(user.run("checkpoint list --json").json(), serde_json::json!([]));
}

#[test]
fn an_empty_object_may_be_removed_from_git() {
    let user = User::new();
    user.write(".git/objects/ab/damaged", "");
    assert_eq!(user.judge("rm .git/objects/ab/damaged").verdict(), "silent");
}
