//! `install`, `uninstall` and `doctor`, in a temporary home.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;
use serde_json::{Value, json};
use support::{BINARY, Ran, User, finish};

const COMMENTED: &str = "{\n\t// mine\n\t\"model\": \"opus\", /* kept */\n\t\"sandbox\": {\"enabled\": false},\n\t\"permissions\": {\"deny\": [\"Read(~/.ssh/id_*)\",]},\n}";

/// Runs with stand-ins for the sandbox's programs on the `PATH`.
fn run(user: &User, args: &str) -> Ran {
    finish(command(user, args), b"")
}

fn command(user: &User, args: &str) -> std::process::Command {
    for name in ["bwrap", "socat", "sandbox-exec"] {
        let _ = fs::create_dir_all(user.home.join("bin"))
            .and_then(|()| symlink("/bin/sh", user.home.join("bin").join(name)));
    }
    let mut command = user.command(&args.split(' ').collect::<Vec<_>>());
    command.env("PATH", format!("{}/bin:{}", user.home.display(), std::env::var("PATH").unwrap()));
    command
}

fn settings(user: &User) -> std::path::PathBuf {
    user.home.join(".claude/settings.json")
}

fn value(user: &User) -> Value {
    serde_json::from_slice(&fs::read(settings(user)).unwrap()).unwrap()
}

fn edit(user: &User, change: impl FnOnce(&mut Value)) {
    let mut value = value(user);
    change(&mut value);
    fs::write(settings(user), value.to_string()).unwrap();
}

#[rstest]
#[case("", 0)]
#[case("{}", 0)]
#[case(COMMENTED, 1)]
#[case(
    "\u{feff}{\r\n    \"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"other\"}]}]}\r\n}\r\n",
    0
)]
fn installs_once_through_a_link_and_gives_the_old_bytes_back(#[case] original: &str, #[case] status: i32) {
    let user = User::new();
    let real = user.home.join("dotfiles/settings.json");
    support::write(&real, original);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(user.home.join(".claude")).and_then(|()| symlink(&real, settings(&user))).unwrap();
    assert!(run(&user, "install --dry-run").succeeded().out.contains(BINARY));
    assert_eq!(fs::read_to_string(&real).unwrap(), original);

    assert_eq!(run(&user, "install").code, status);
    let installed = fs::read_to_string(&real).unwrap();
    assert!(
        ["// mine", "/* kept */", "\"other\""].iter().all(|part| original.contains(part) == installed.contains(part))
    );
    assert_eq!(installed.matches("Read(~/.ssh/id_*)").count(), 1);
    assert!(settings(&user).is_symlink() && fs::metadata(&real).unwrap().permissions().mode() & 0o777 == 0o600);
    assert_eq!([run(&user, "doctor").code, run(&user, "install").code], [status; 2]);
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

    std::fs::rename(user.project.join(".claude"), user.project.join("src/.claude")).unwrap();
    let mut below = command(&user, "doctor");
    below.current_dir(user.project.join("src"));
    assert!(finish(below, b"").out.contains("`disableAllHooks` in"));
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
    user.write(
        ".claude/settings.json",
        json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": line}]}]}}).to_string(),
    );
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

#[test]
fn doctor_says_where_the_host_finds_fault_with_a_file() {
    for (host, fault, text) in support::sample_settings() {
        let user = User::bare();
        support::write(&user.home.join(support::settings_file(host)), &text);
        let ran = run(&user, &format!("install --host {host}"));
        let is_told = if fault == "-" {
            ran.code == 0 && !ran.out.contains("ignores")
        } else {
            ran.code == 1 && ran.out.contains(fault)
        };
        assert!(is_told && !ran.out.contains("is guarded"), "{text}: {ran:?}");
    }
}

#[test]
fn a_faulty_file_of_the_project_leaves_the_users_hook_on() {
    let user = User::new();
    run(&user, "install").succeeded();
    user.write(".claude/settings.json", r#"{"disableAllHooks": true, "model": 1}"#);
    assert!(run(&user, "doctor").succeeded().out.contains("`model` must be a string"));
}

#[test]
fn guarded_is_only_said_once_the_host_has_called() {
    let user = User::new();
    run(&user, "install").succeeded();
    let before = run(&user, "doctor").succeeded().out;
    assert!(before.contains("hasn't called the hook yet") && !before.contains("is guarded"), "{before}");
    user.judge_for_codex("ls");
    assert!(run(&user, "doctor --json").json()["last_call"].is_null());
    user.judge("ls");
    let after = run(&user, "doctor").succeeded().out;
    assert!(after.contains("last called the hook just now") && after.contains("Claude Code is guarded."), "{after}");
}

#[test]
fn a_chosen_no_sandbox_is_no_problem() {
    let user = User::new();
    run(&user, "install --no-sandbox").succeeded();
    assert!(value(&user)["sandbox"].is_null() && !user.home.join(".npm").exists());
    assert!(run(&user, "doctor").succeeded().out.contains("off, as you chose"));
}

#[test]
fn the_path_that_is_written_outlives_an_upgrade() {
    let user = User::new();
    let link = user.home.join("bin/rootfence");
    fs::create_dir(user.home.join("bin")).and_then(|()| symlink(BINARY, &link)).unwrap();
    run(&user, "install").succeeded();
    assert_eq!(value(&user)["hooks"]["PreToolUse"][0]["hooks"][0]["command"], json!(link));
}

#[test]
fn geminis_home_can_be_moved() {
    let user = User::new();
    let mut install = command(&user, "install --host gemini");
    install.env("GEMINI_CLI_HOME", user.home.join("moved"));
    finish(install, b"").succeeded();
    assert!(user.home.join("moved/.gemini/settings.json").exists() && !user.home.join(".gemini").exists());
}

#[test]
fn cursor_isnt_made_to_fail_closed() {
    let user = User::new();
    let old = json!({"version": 1, "hooks": {"preToolUse": [{"command": format!("{BINARY} hook --host cursor"), "failClosed": true}]}});
    support::write(&user.home.join(".cursor/hooks.json"), old.to_string());
    assert!(run(&user, "doctor --host cursor").out.contains("refuses every call"));
    run(&user, "install --host cursor").succeeded();
    run(&user, "doctor --host cursor").succeeded();
}

#[test]
fn caches_are_opened_and_made_but_no_folder_of_programs() {
    let user = User::new();
    let mut install = command(&user, "install");
    install
        .env("CARGO_HOME", user.home.join("cargo"))
        .env("UV_CACHE_DIR", user.home.join("bin"))
        .env("GOCACHE", &user.home);
    finish(install, b"").succeeded();
    let opened: Vec<String> =
        serde_json::from_value(value(&user)["sandbox"]["filesystem"]["allowWrite"].clone()).unwrap();
    for cache in ["~/.npm", "~/cargo/registry", "~/.cache/uv"] {
        assert!(opened.iter().any(|path| path == cache) && user.home.join(&cache[2..]).is_dir(), "{opened:?}");
    }
    assert!(!opened.iter().any(|path| ["~", "~/bin", "~/cargo"].contains(&path.as_str())), "{opened:?}");
    fs::remove_dir(user.home.join(".npm")).unwrap();
    assert!(run(&user, "doctor").out.contains("can't make the missing cache ~/.npm"));
}

/// Puts in place what the first release's `install --allow-domain example.com` left, on top of `{"model": "opus"}`.
fn first_release(user: &User) -> Value {
    run(user, "install").succeeded();
    let receipt = fs::read_dir(user.state().join("installs")).unwrap().next().unwrap().unwrap().path();
    fs::write(receipt, include_str!("stored/1/receipt.json")).unwrap();
    fs::write(settings(user), include_str!("stored/1/settings.json").replace("/opt/rootfence", BINARY)).unwrap();
    value(user)
}

#[test]
fn install_upgrades_the_first_releases_settings() {
    let (user, fresh) = (User::new(), User::new());
    first_release(&user);
    let advice = run(&user, "doctor").succeeded().out;
    assert!(advice.contains("an earlier release") && advice.contains("run `rootfence install`"), "{advice}");

    assert!(run(&user, "install").succeeded().out.contains("`rootfence install --strict` brings them back"));
    support::write(&settings(&fresh), r#"{"model": "opus"}"#);
    run(&fresh, "install --allow-domain example.com").succeeded();
    assert_eq!(sorted(value(&user)), sorted(value(&fresh)));
    assert!(!run(&user, "doctor").succeeded().out.contains("an earlier release"));
    run(&user, "uninstall").succeeded();
    assert_eq!(value(&user), json!({"model": "opus"}));
}

#[test]
fn strict_gives_the_first_releases_rules_and_sandbox() {
    let user = User::new();
    let first = first_release(&user);
    run(&user, "install").succeeded();
    run(&user, "install --strict").succeeded();
    for key in ["permissions", "sandbox"] {
        assert_eq!(sorted(value(&user)[key].clone()), sorted(first[key].clone()));
    }
}

/// `value` with the items of each list in one order.
fn sorted(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items.sort_by_key(Value::to_string),
        Value::Object(members) => members.values_mut().for_each(|member| *member = sorted(member.take())),
        _ => {}
    }
    value
}
