//! `install`, `uninstall` and `doctor`, in a temporary home.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;
use serde_json::{Value, json};
use support::{BINARY, Ran, User, finish};

const COMMENTED: &str = "{\n\t// mine\n\t\"model\": \"opus\", /* kept */\n\t\"sandbox\": {\"enabled\": false},\n\t\"permissions\": {\"deny\": [\"Read(./.env)\",]},\n}";

/// Runs with stand-ins for the sandbox's programs on the `PATH`.
fn run(user: &User, args: &str) -> Ran {
    for name in ["bwrap", "socat", "sandbox-exec"] {
        let _ = fs::create_dir_all(user.home.join("bin"))
            .and_then(|()| symlink("/bin/sh", user.home.join("bin").join(name)));
    }
    let mut command = user.command(&args.split(' ').collect::<Vec<_>>());
    command.env("PATH", format!("{}/bin:{}", user.home.display(), std::env::var("PATH").unwrap()));
    finish(command, b"")
}

fn settings(user: &User) -> std::path::PathBuf {
    user.home.join(".claude/settings.json")
}

fn edit(user: &User, change: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_slice(&fs::read(settings(user)).unwrap()).unwrap();
    change(&mut value);
    fs::write(settings(user), value.to_string()).unwrap();
}

#[rstest]
#[case("")]
#[case("{}")]
#[case(COMMENTED)]
#[case("\u{feff}{\r\n    \"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"command\": \"other\"}]}]}\r\n}\r\n")]
fn installs_once_through_a_link_and_gives_the_old_bytes_back(#[case] original: &str) {
    let user = User::new();
    let real = user.home.join("dotfiles/settings.json");
    support::write(&real, original);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(user.home.join(".claude")).and_then(|()| symlink(&real, settings(&user))).unwrap();
    assert!(run(&user, "install --dry-run").succeeded().out.contains(BINARY));
    assert_eq!(fs::read_to_string(&real).unwrap(), original);

    run(&user, "install").succeeded();
    let installed = fs::read_to_string(&real).unwrap();
    assert!(
        ["// mine", "/* kept */", "\"other\""].iter().all(|part| original.contains(part) == installed.contains(part))
    );
    assert_eq!(installed.matches("Read(./.env)").count(), 1);
    assert!(settings(&user).is_symlink() && fs::metadata(&real).unwrap().permissions().mode() & 0o777 == 0o600);
    run(&user, "doctor").succeeded();
    run(&user, "install").succeeded();
    assert_eq!(fs::read_to_string(&real).unwrap(), installed);

    run(&user, "uninstall").succeeded();
    assert_eq!(fs::read_to_string(&real).unwrap(), original);
}

#[test]
fn uninstall_keeps_what_the_user_added_since() {
    let user = User::new();
    run(&user, "install --allow-domain example.com").succeeded();
    edit(&user, |value| value["permissions"]["deny"].as_array_mut().unwrap().push(json!("WebFetch")));
    run(&user, "uninstall").succeeded();
    edit(&user, |value| assert_eq!(*value, json!({"permissions": {"deny": ["WebFetch"]}})));
}

#[rstest]
#[case("{\n  \"model\": opus\n}", "line 2, column 12")]
#[case("[]", "must be a JSON object")]
#[case("{\"hooks\": []}", "`hooks` must be an object")]
fn a_file_that_cant_be_used_is_left_alone(#[case] text: &str, #[case] message: &str) {
    let user = User::new();
    support::write(&settings(&user), text);
    let ran = run(&user, "install");
    assert!(ran.code == 1 && ran.err.contains(message), "{ran:?}");
    assert_eq!(fs::read_to_string(settings(&user)).unwrap(), text);
}

#[test]
fn the_shared_file_gets_the_bare_name_and_a_missing_sandbox_stays_off() {
    let user = User::bare();
    let mut command = user.command(&["install", "--project"]);
    command.env("PATH", "/nonexistent");
    assert!(finish(command, b"").succeeded().out.contains("The sandbox is left off"));
    let value: Value = serde_json::from_str(&user.read(".claude/settings.json")).unwrap();
    let (tool, prompt) =
        (&value["hooks"]["PreToolUse"][0]["hooks"][0], &value["hooks"]["UserPromptSubmit"][0]["hooks"][0]);
    assert_eq!(
        [&tool["command"], &tool["onFailure"], &prompt["onFailure"], &value["sandbox"]],
        [&json!("rootfence"), &json!("block"), &Value::Null, &Value::Null]
    );
}

#[rstest]
#[case("/hooks/PreToolUse/0/hooks/0/command", json!("/gone/rootfence"), "is missing")]
#[case("/hooks/PreToolUse/0/hooks/0/args", json!(["hook", "--host", "gemini"]), "didn't deny")]
#[case("/hooks/PreToolUse/0/hooks/0/timeout", json!(1), "timeout")]
#[case("/hooks/PreToolUse/0/matcher", json!("Bash|Read"), "skips Write")]
#[case("/hooks/UserPromptSubmit", json!([]), "no hook runs on a prompt")]
#[case("/sandbox/enabled", json!(false), "turns the sandbox off")]
#[case("/permissions", json!({"deny": ["Bash(git *)"], "allow": ["Bash(git status:*)"]}), "never applies: the deny rule `Bash(git *)`")]
#[case("/permissions", json!({"allow": ["Edit(./.git/**)"]}), "protects .git")]
fn doctor_finds_the_problem_and_has_a_fix(#[case] pointer: &str, #[case] broken: Value, #[case] message: &str) {
    let user = User::new();
    run(&user, "install").succeeded();
    edit(&user, |value| *value.pointer_mut(pointer).unwrap() = broken);
    let ran = run(&user, "doctor --json");
    let checks = ran.json()["checks"].as_array().unwrap().clone();
    assert!(
        ran.code == 1
            && checks
                .iter()
                .any(|check| check["message"].as_str().unwrap().contains(message) && check["fix"].is_string()),
        "{ran:?}"
    );
}

#[test]
fn doctor_sees_hooks_switched_off_in_another_file() {
    let user = User::new();
    run(&user, "install").succeeded();
    user.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert!(run(&user, "doctor").out.contains("`disableAllHooks` in"));
}

#[rstest]
fn other_hosts_install_answer_and_uninstall(#[values("codex", "gemini", "cursor", "copilot")] host: &str) {
    let user = User::new();
    let said = run(&user, &format!("install --host {host}")).succeeded().out;
    assert!(said.contains("denies `cd / && rm -rf usr`"), "{said}");
    assert_eq!(said.contains("until you trust it"), host == "codex");
    run(&user, &format!("uninstall --host {host}")).succeeded();
    assert!(run(&user, &format!("doctor --host {host}")).out.contains("nothing is guarded"));
}

#[test]
fn a_users_own_use_of_rootfence_stays_and_an_old_hook_goes() {
    let user = User::new();
    let own = json!({"hooks": [{"command": "rootfence checkpoint save -m turn"}]});
    let old = json!({"hooks": [{"command": "/old/rootfence hook"}]});
    support::write(&settings(&user), json!({"hooks": {"Stop": [own, old]}}).to_string());
    run(&user, "install").succeeded();
    assert!(fs::read_to_string(settings(&user)).unwrap().contains("-m turn"));
    run(&user, "uninstall").succeeded();
    edit(&user, |value| assert_eq!(*value, json!({"hooks": {"Stop": [own]}})));
}

#[rstest]
fn nothing_that_a_projects_settings_name_is_run(
    #[values("rootfence hook || touch ran", "./rootfence hook")] line: &str,
) {
    let user = User::new();
    user.write("rootfence", "#!/bin/sh\ntouch ran\n");
    fs::set_permissions(user.project.join("rootfence"), fs::Permissions::from_mode(0o755)).unwrap();
    user.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [{"command": line}]}]}}).to_string());
    assert!(run(&user, "install").succeeded().out.contains("isn't tried"));
    assert!(!user.project.join("ran").exists());
}

#[test]
fn doctor_reports_an_old_git() {
    let user = User::bare();
    support::write(&user.home.join("bin/git"), "#!/bin/sh\necho git version 2.25.1\n");
    fs::set_permissions(user.home.join("bin/git"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(run(&user, "doctor").out.contains("install git 2.31 or later"));
}

#[test]
fn the_plugin_has_the_hooks_that_install_writes() {
    let user = User::new();
    run(&user, "install --project").succeeded();
    let installed: Value = serde_json::from_str(&user.read(".claude/settings.json")).unwrap();
    let plugin: Value = serde_json::from_str(include_str!("../.claude-plugin/plugin.json")).unwrap();
    assert_eq!([&plugin["hooks"], &plugin["version"]], [&installed["hooks"], &json!(env!("CARGO_PKG_VERSION"))]);
}
