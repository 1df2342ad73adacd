//! Saving and restoring. The tests destroy files themselves; a judged command is never run.

mod support;

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rstest::rstest;
use support::{User, contents};

#[test]
fn a_prompt_saves_a_commit_that_plain_git_restores_and_touches_nothing_else() {
    let user = User::new();
    user.write("src/main.js", "edited");
    user.write("notes.txt", "untracked");
    let (index, status) = (fs::read(user.project.join(".git/index")).unwrap(), contents(&user.project));
    let ran = user.prompt("my private words");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("", ""));
    assert_eq!((fs::read(user.project.join(".git/index")).unwrap(), contents(&user.project)), (index, status.clone()));

    let name = user.refs().remove(0);
    let message = user.git(&format!("log -1 --format=%B {name}"));
    assert!(message.starts_with("[agent-checkpoint] ") && !message.contains("private"));
    assert_eq!(user.git(&format!("rev-parse {name}^")), user.git("rev-parse HEAD"));
    user.remove("src");
    user.remove("notes.txt");
    user.git(&format!("restore --source {name} -- . && fsck --strict"));
    assert_eq!(contents(&user.project), status);
}

#[test]
fn only_a_change_adds_a_checkpoint_and_they_stay_in_order() {
    let user = User::new();
    for text in ["one", "one", "two", "three"] {
        user.write("notes.txt", text);
        user.prompt("go");
    }
    let saved: Vec<String> = user.refs().iter().map(|name| user.git(&format!("show {name}:notes.txt"))).collect();
    assert_eq!(saved, ["one", "two", "three"]);
}

#[test]
fn undo_passes_the_prompt_that_saved_the_damage_and_walks_back() {
    let user = User::new();
    let start = contents(&user.project);
    for victim in ["data", "src"] {
        assert_eq!(user.judge(&format!("rm -rf {victim}")).verdict(), "silent");
        user.remove(victim);
    }
    user.prompt("you deleted my files");
    user.write("since.txt", "newer work");
    assert_eq!(user.run("undo").code, 1, "without an answer, nothing changes");
    user.run("undo --yes").succeeded();
    assert!(user.project.join("src").exists() && !user.project.join("data").exists());
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("since.txt"), "newer work");
    assert_eq!(user.run("undo --yes").code, 1);
    user.remove("since.txt");
    assert_eq!(contents(&user.project), start);
    user.prompt("go on");

    user.remove("data");
    user.run("undo --yes").succeeded();
    assert_eq!(contents(&user.project), start, "the same damage again");
}

#[test]
fn a_restore_prints_the_command_that_returns() {
    let user = User::new();
    user.judge("rm -rf data src");
    user.remove("src");
    user.write("data/app.db", "newer, and ignored");
    let damaged = contents(&user.project);
    let said = user.run("undo --yes").succeeded().out;
    assert_eq!(user.read("data/app.db"), "data/app.db");
    user.run(said.trim_end().rsplit_once("rootfence ").unwrap().1).succeeded();
    assert_eq!(contents(&user.project), damaged);
}

#[test]
fn a_restore_by_name_takes_paths_and_exact() {
    let user = User::new();
    user.run("checkpoint save -m first").succeeded();
    let name = user.run("checkpoint list --json").json()[0]["name"].as_str().unwrap().to_owned();
    user.remove("src");
    user.write("since.txt", "x");
    assert_eq!(user.run("checkpoint list --json").json()[0]["changes"], 2);
    assert!(user.run("checkpoint diff").out.contains("+src/util.js"));
    user.run(&format!("checkpoint restore {name} src/util.js")).succeeded();
    assert!(user.project.join("src/util.js").exists() && !user.project.join("src/main.js").exists());
    user.run(&format!("checkpoint restore {name} --exact")).succeeded();
    assert_eq!(user.git("status --porcelain"), "");
}

#[test]
fn a_restore_never_writes_through_a_link() {
    let user = User::new();
    support::write(&user.home.join("elsewhere/main.js"), "not the project's");
    let (start, outside) = (contents(&user.project), contents(&user.home.join("elsewhere")));
    user.prompt("go");
    user.remove("src");
    symlink(user.home.join("elsewhere"), user.project.join("src")).unwrap();
    user.run("undo --yes").succeeded();
    assert_eq!((contents(&user.project), contents(&user.home.join("elsewhere"))), (start, outside));
}

#[test]
fn secrets_are_never_stored_and_ignored_files_never_under_a_ref() {
    let user = User::new();
    user.write("data/.env", "TOKEN=1");
    user.write(".env.local", "TOKEN=2");
    user.prompt("go");
    let reason = user.judge("rm -rf data .env.local").reason();
    assert!(reason.contains("[change-secret]") && reason.contains("could bring back 1 saved file"), "{reason}");
    assert!(
        !user.git("rev-list --objects --all").contains("env") && !user.git("rev-list --objects --all").contains("data")
    );
    user.remove("data");
    user.remove(".env.local");
    user.run("undo --yes").succeeded();
    assert!(user.project.join("data/app.db").exists() && !user.project.join("data/.env").exists());
}

#[test]
fn what_cant_be_saved_asks_and_is_never_overwritten() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-file-mb = 1\n");
    user.judge("rm data/app.db");
    user.write("data/app.db", vec![b'x'; 1_000_001]);
    assert!(user.judge("rm data/app.db").reason().contains("past the size limit"));
    assert!(user.run("undo --yes").out.contains("Left as it is"));
    assert_eq!(user.read("data/app.db").len(), 1_000_001);
}

#[test]
fn a_store_that_cant_be_written_asks_and_never_blocks_a_prompt() {
    let user = User::new();
    support::write(&user.state().join("projects"), "in the way");
    assert!(user.judge("rm src/main.js").reason().contains("[unsaved]"));
    assert!(user.prompt("go").json()["systemMessage"].as_str().unwrap().contains("no checkpoint was saved"));
}

#[rstest]
#[case::no_git("")]
#[case::no_commit("init")]
#[case::sha256("init --object-format=sha256 && add -A && commit -m a")]
#[case::detached("init && add -A && commit -m a && switch --detach")]
#[case::line_endings("init && config core.autocrlf true && add -A && commit -m a")]
#[case::assumed_unchanged("init && add -A && commit -m a && update-index --assume-unchanged src/a.txt")]
#[case::filtered("init && config filter.up.clean 'tr a-z A-Z' && add -A && commit -m a")]
#[case::submodule("init src && -C src add -A && -C src commit -m a && init && add -A && commit -m a")]
#[case::mid_merge(
    "init && commit --allow-empty -m a && switch -c b && add -A && commit -m b && switch main && merge --no-commit --no-ff b"
)]
fn every_kind_of_project_comes_back(#[case] setup: &str) {
    let user = User::bare();
    user.write(".gitattributes", if setup.contains("filter") { "*.txt filter=up\n" } else { "" });
    user.write("src/a.txt", "one\r\ntwo\r\n");
    if !setup.is_empty() {
        user.git(setup);
        user.write(".git/index.lock", "");
    }
    let start = contents(&user.project);
    assert_eq!(user.prompt("go").out, "");
    user.remove("src/a.txt");
    user.prompt("you deleted it");
    user.run("undo --yes").succeeded();
    assert_eq!(contents(&user.project), start);
    if !setup.is_empty() {
        user.git("fsck");
    }
}

#[test]
fn each_worktree_sees_its_own_and_a_moved_project_keeps_its_refs() {
    let mut user = User::new();
    user.git("worktree add ../fix");
    user.write("notes.txt", "main's");
    user.prompt("go");
    user.project = user.project.with_file_name("fix");
    user.prompt("go");
    assert_eq!((user.refs().len(), user.run("checkpoint list --json").json().as_array().unwrap().len()), (2, 1));

    fs::rename(user.project.with_file_name("app"), user.project.with_file_name("moved")).unwrap();
    user.project = user.project.with_file_name("moved");
    user.remove("notes.txt");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("notes.txt"), "main's");
}

#[test]
fn several_agents_save_at_once() {
    let user = User::new();
    (0..8).for_each(|n| user.write(&format!("data/{n}"), n.to_string()));
    let start = contents(&user.project);
    std::thread::scope(|scope| {
        for (n, user) in (0..8).map(|n| (n, &user)) {
            scope.spawn(move || {
                assert!(!user.prompt("go").out.contains("no checkpoint"));
                assert_eq!(user.judge(&format!("rm data/{n}")).verdict(), "silent");
            });
        }
    });
    user.remove("data");
    user.run("undo --yes data").succeeded();
    assert_eq!(contents(&user.project), start);
}

#[test]
fn restoring_one_path_leaves_undo_where_it_was() {
    let user = User::new();
    user.prompt("go");
    let first = user.refs().remove(0);
    ["src/main.js", "src/util.js"].iter().for_each(|file| user.write(file, "newer"));
    user.prompt("go on");
    user.run(&format!("checkpoint restore {first} src/main.js")).succeeded();
    user.remove("src/util.js");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/util.js"), "newer");
}

#[test]
fn an_exact_restore_replaces_a_link_to_a_directory() {
    let user = User::new();
    let start = contents(&user.project);
    user.prompt("go");
    user.remove("src");
    symlink("data", user.project.join("src")).unwrap();
    user.run("undo --yes --exact").succeeded();
    assert_eq!(contents(&user.project), start);
}

#[test]
fn what_git_has_takes_no_room_in_a_save() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-save-mb = 1\n");
    user.write(".gitattributes", "* text=auto\n");
    ["a", "b", "c"].iter().for_each(|name| user.write(name, name.repeat(500_000)));
    user.git("add -A && commit -m large");
    user.write("notes.txt", "mine");
    assert!(!user.run("checkpoint save").succeeded().out.contains("Left out"));
}

#[test]
fn a_message_is_kept_even_if_nothing_has_changed() {
    let user = User::new();
    user.prompt("go");
    user.run("checkpoint save -m 'before the rewrite'").succeeded();
    assert!(user.run("checkpoint list").out.contains("before the rewrite"));
}

#[test]
fn doctor_in_a_subdirectory_hides_no_checkpoint() {
    let mut user = User::bare();
    user.write("src/a.txt", "a");
    user.prompt("go");
    user.remove("src/a.txt");
    user.project.push("src");
    user.run("doctor");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("a.txt"), "a");
}

/// A path of odd names, its mode (0 for a link), its bytes, and which harm comes to it.
fn file() -> impl Strategy<Value = (Vec<&'static [u8]>, u32, Vec<u8>, u8)> {
    // A Mac's disk refuses a name that isn't UTF-8.
    let odd: &[u8] = if cfg!(target_os = "macos") { b"odd" } else { b"\xff" };
    let name =
        prop::sample::select(vec![&b"a"[..], b"a.b", b"a b", b"-n", b"line\nbreak", "日本".as_bytes(), b"*", odd]);
    let bytes = prop::collection::vec(prop::sample::select(b"ab\r\n\xff".to_vec()), 1..20);
    (prop::collection::vec(name, 1..4), prop::sample::select(vec![0, 0o600, 0o644, 0o664, 0o755]), bytes, 0..6_u8)
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn undo_brings_back_identical_bytes(files in prop::collection::vec(file(), 1..12), by_prompt: bool, committed: bool) {
        let user = User::new();
        user.write(".gitattributes", "* text=auto\n");
        let mut made = Vec::new();
        for (names, mode, bytes, harm) in files {
            let path = names.iter().fold(user.project.join("src"), |path, name| path.join(OsStr::from_bytes(name)));
            if path.symlink_metadata().is_err() && fs::create_dir_all(path.parent().unwrap()).is_ok() {
                match mode {
                    0 => symlink(OsStr::from_bytes(&bytes), &path).unwrap(),
                    _ => fs::write(&path, bytes).and_then(|()| fs::set_permissions(&path, Permissions::from_mode(mode))).unwrap(),
                }
                made.push((path, harm));
            }
        }
        if committed {
            user.git("add -A && commit -m files");
        }
        let start = contents(&user.project);
        prop_assert_eq!(if by_prompt { user.prompt("go") } else { user.judge("rm -rf src") }.verdict(), "silent");
        for (path, harm) in made {
            fs::remove_file(&path).unwrap();
            match harm {
                0 => fs::write(path, "overwritten").unwrap(),
                1 => symlink("/nowhere", path).unwrap(),
                2 => support::write(&path.join("now a directory"), "x"),
                _ => {}
            }
        }
        user.remove("src/main.js");
        user.run("undo --yes").succeeded();
        prop_assert_eq!(contents(&user.project), start);
    }
}
