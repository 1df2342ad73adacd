//! Which binary the hook runs, and the plugins that run it.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rstest::rstest;
use support::{BINARY, Ran, User, finish};

/// The binary as a package would unpack it, at `path` below home.
fn unpacked(user: &User, path: &str) -> PathBuf {
    let file = user.home.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    // A file that this process has open for writing can't be run while another thread forks.
    assert!(std::process::Command::new("cp").arg(BINARY).arg(&file).status().unwrap().success());
    file
}

fn run(user: &User, program: &Path, args: &str) -> Ran {
    let mut command = support::isolated(program.to_str().unwrap(), &user.home, &user.project);
    command.args(args.split(' '));
    finish(command, b"")
}

fn installed(user: &User, host: &str) -> String {
    fs::read_to_string(user.home.join(support::settings_file(host))).unwrap()
}

#[rstest]
#[case(".npm/_npx/1/node_modules/rootfence-linux-x64/bin/rootfence", ".npm")]
#[case(".cache/uv/archive-v0/1/bin/rootfence", ".cache")]
fn the_hook_outlives_a_package_cache(#[case] path: &str, #[case] cache: &str) {
    let user = User::new();
    support::write(&user.home.join(".cache/uv/archive-v0/1/pyvenv.cfg"), "");
    let (program, copy) = (unpacked(&user, path), user.state().join("bin/rootfence"));
    run(&user, &program, "install --no-sandbox --dry-run").succeeded();
    assert!(!copy.exists());
    assert!(run(&user, &program, "install --no-sandbox").succeeded().out.contains("Copied rootfence"));
    fs::remove_dir_all(user.home.join(cache)).unwrap();
    assert!(installed(&user, "claude").contains(copy.to_str().unwrap()));
    assert!(user.run("doctor").succeeded().out.contains("denies"));
    assert_ne!(user.judge(&format!("rm '{}'", copy.display())).verdict(), "silent");
}

#[test]
fn a_copy_of_another_version_is_named_and_renewed() {
    let user = User::new();
    let program = unpacked(&user, "node_modules/rootfence/bin/rootfence");
    run(&user, &program, "install --no-sandbox").succeeded();
    let mut upgrade = std::process::Command::new("sh");
    assert!(upgrade.args(["-c", "echo newer >> \"$0\""]).arg(&program).status().unwrap().success());
    assert!(run(&user, &program, "doctor").out.contains("another version"));
    assert!(!run(&user, &program, "install --no-sandbox").succeeded().out.contains("another version"));
}

#[test]
fn a_tools_own_link_is_kept_so_that_upgrades_apply() {
    let user = User::new();
    support::write(&user.home.join("tools/rootfence/pyvenv.cfg"), "");
    let link = user.home.join("rootfence");
    symlink(unpacked(&user, "tools/rootfence/bin/rootfence"), &link).unwrap();
    run(&user, &link, "install --no-sandbox").succeeded();
    assert!(installed(&user, "claude").contains(link.to_str().unwrap()));
}

#[test]
fn a_launcher_on_the_hooks_path_is_named() {
    let user = User::new();
    let launcher = user.home.join("bin/rootfence");
    support::write(&launcher, format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let mut install = user.command(&["install", "--project", "--no-sandbox"]);
    install.env("PATH", format!("{}/bin:{}", user.home.display(), std::env::var("PATH").unwrap()));
    assert!(finish(install, b"").out.contains("is a script that starts rootfence"));
}

#[rstest]
fn a_plugin_is_written_checked_and_removed(#[values("opencode", "pi")] host: &str) {
    let user = User::new();
    let (file, run) =
        (user.home.join(support::settings_file(host)), |verb: &str| user.run(&format!("{verb} --host {host}")));
    assert_eq!(run("doctor").code, 1);
    assert!(run("install").succeeded().out.contains("denies"));
    let plugin = installed(&user, host);
    assert!(run("install").succeeded().out.contains("is up to date"));

    fs::write(&file, format!("\u{feff}{}", plugin.replace('\n', "\r\n"))).unwrap();
    run("doctor").succeeded();
    fs::write(&file, plugin.replace("\"PreToolUse\"", "\"Nothing\"")).unwrap();
    assert!(run("doctor").code == 1 && run("doctor").out.contains("may not call the hook"));
    run("install").succeeded();
    assert_eq!(installed(&user, host), plugin);

    run("uninstall").succeeded();
    assert!(!file.exists());
    fs::write(&file, "// mine\n").unwrap();
    assert!(run("install").err.contains("isn't rootfence's plugin"));
    run("uninstall").succeeded();
    assert_eq!(installed(&user, host), "// mine\n");
}

#[test]
fn a_path_stays_text_in_a_plugin() {
    let user = User::new();
    let program = unpacked(&user, "it's \"here\"; ${x} `y`\\/rootfence");
    assert!(run(&user, &program, "install --host pi").succeeded().out.contains("denies"));
}

#[test]
fn a_folder_that_is_moved_by_a_tilde_is_refused() {
    let user = User::new();
    let with_variable = |verb: &str| {
        let mut command = user.command(&[verb, "--host", "pi"]);
        command.env("PI_CODING_AGENT_DIR", "~/pi");
        finish(command, b"")
    };
    assert!(with_variable("install").err.contains("must be an absolute path"));
    user.run("install --host pi").succeeded();
    assert_eq!(with_variable("doctor").code, 1);
    assert!(user.run("doctor").out.contains("rootfence is installed for pi"));
}

#[test]
fn a_projects_hook_for_qwen_counts_only_in_its_own_folder() {
    let user = User::new();
    assert!(user.run("install --host qwen --project").out.contains("only when it is started in this folder"));
    let mut doctor = user.command(&["doctor", "--host", "qwen"]);
    doctor.current_dir(user.project.join("src"));
    assert!(finish(doctor, b"").out.contains("nothing is guarded"));
}
