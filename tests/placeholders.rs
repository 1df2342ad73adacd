//! The empty files that Claude Code's sandbox puts into a project on Linux.
#![cfg(target_os = "linux")]

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use support::User;

const NAMES: [&str; 3] = [".bashrc", ".mcp.json", ".claude/agents"];

fn sandboxed() -> User {
    let user = User::new();
    support::write(&user.home.join(".claude/settings.json"), r#"{"sandbox": {"enabled": true}}"#);
    user
}

fn lay_placeholders(user: &User) {
    for name in NAMES {
        user.write(name, "");
        fs::set_permissions(user.project.join(name), Permissions::from_mode(0o444)).unwrap();
    }
}

#[test]
fn git_doesnt_see_them_and_sees_real_files_of_their_names() {
    let user = sandboxed();
    user.write(".git/info/exclude", "mine");
    user.write(".vscode/tasks.json", "{}");
    lay_placeholders(&user);
    user.prompt("go");
    user.prompt("go on");
    assert_eq!(user.git("status --porcelain"), "?? .vscode/");
    assert_eq!(user.read(".git/info/exclude").matches("/.bashrc\n").count(), 1);

    user.tool("Write", json!({"file_path": ".idea/a.xml"}));
    user.write(".idea/a.xml", "written by the agent");
    assert_eq!(user.git("status --porcelain"), "?? .idea/\n?? .vscode/");
    user.write(".profile", "written by the user");
    user.prompt("commit it");
    assert!(user.git("status --porcelain").contains(".profile"));

    NAMES.iter().skip(1).for_each(|name| user.remove(name));
    user.send("claude", json!({"hook_event_name": "Stop"})).succeeded();
    let hidden = || user.read(".git/info/exclude").lines().filter(|line| line.starts_with('/')).count();
    assert_eq!(hidden(), 1, "only what a running command has left there");
    user.judge("git add -A");
    assert!(hidden() > 10);

    user.run("uninstall").succeeded();
    assert_eq!(user.read(".git/info/exclude"), "mine\n");
}

#[test]
fn without_the_sandbox_the_repository_is_left_alone() {
    let user = sandboxed();
    let before = user.read(".git/info/exclude");
    user.prompt("go");
    user.write(".claude/settings.local.json", r#"{"sandbox": {"enabled": false}}"#);
    user.prompt("go");
    assert_eq!(user.read(".git/info/exclude"), before);
}

#[test]
fn no_checkpoint_holds_them() {
    for user in [User::new(), User::bare()] {
        user.write("empty.txt", "");
        lay_placeholders(&user);
        user.prompt("go");
        NAMES.iter().chain(&["empty.txt"]).for_each(|name| user.remove(name));
        assert!(user.run("undo --yes").succeeded().out.contains("Restored 1 file."));
        assert!(user.project.join("empty.txt").exists());
    }
}
