//! Which checkpoints go, by count, age and size.

mod support;

use std::fs;

use serde_json::Value;
use support::User;

/// Makes every record so many days older.
fn age(user: &User, days: i64) {
    let store = fs::read_dir(user.state().join("projects")).unwrap().next().unwrap().unwrap().path();
    for file in fs::read_dir(store.join("records")).unwrap().map(|entry| entry.unwrap().path()) {
        let mut record: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        record["time"] = (record["time"].as_i64().unwrap() - days * 24 * 60 * 60).into();
        fs::write(file, record.to_string()).unwrap();
    }
}

fn turn(user: &User, notes: &str) {
    user.write("notes.txt", notes);
    user.prompt("go");
}

fn saved_notes(user: &User) -> Vec<String> {
    user.refs().iter().map(|name| user.git(&format!("show {name}:notes.txt"))).collect()
}

#[test]
fn prune_keeps_the_newest_and_leaves_other_refs() {
    let user = User::new();
    user.git("update-ref refs/checkpoints/20000101-000000 HEAD");
    for n in 0..4 {
        user.write("notes.txt", n.to_string());
        user.write("data/app.db", n.to_string());
        user.prompt("go");
        user.judge("rm data/app.db");
    }
    user.configure("[checkpoints]\nkeep-count = 2\n");
    assert!(user.run("checkpoint prune").out.contains("4 checkpoints"));
    assert_eq!(user.refs().len(), 3);
    user.remove("data");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("data/app.db"), "3");
}

#[test]
fn after_an_idle_spell_the_last_good_state_outlives_the_damage() {
    let user = User::new();
    ["old", "good"].iter().for_each(|notes| turn(&user, notes));
    age(&user, 16);
    ["good", "damaged"].iter().for_each(|notes| turn(&user, notes));
    assert_eq!(saved_notes(&user), ["good", "damaged"]);
}

#[test]
fn a_slip_in_the_config_or_another_key_in_the_project_prunes_nothing() {
    let user = User::new();
    user.configure("[checkpoints]\nkeep-days = 365\n");
    ["one", "two"].iter().for_each(|notes| turn(&user, notes));
    age(&user, 30);
    user.write(".rootfence.toml", "[checkpoints]\nmax-file-mb = 200\n");
    user.run("trust").succeeded();
    turn(&user, "three");
    user.configure("protcet = []\n[checkpoints]\nkeep-days = 365\n");
    turn(&user, "four");
    assert!(user.run("checkpoint prune").err.contains("mend it first"));
    assert_eq!(saved_notes(&user), ["one", "two", "three", "four"]);
}

#[test]
fn large_partial_checkpoints_push_out_only_each_other() {
    let user = User::new();
    user.configure("[checkpoints]\nmax-store-mb = 1\n");
    turn(&user, "one");
    for content in ["a", "b"] {
        user.write("data/app.db", content.repeat(600_000));
        user.judge("rm data/app.db");
    }
    turn(&user, "two");
    assert_eq!(saved_notes(&user), ["one", "two"]);
    assert_eq!(user.run("checkpoint list --json").json().as_array().unwrap().len(), 3);
}

#[test]
fn the_size_limit_holds_where_later_checkpoints_share_a_large_file() {
    let user = User::bare();
    user.configure("[checkpoints]\nmax-store-mb = 1\n");
    for round in ["a", "b", "c"] {
        user.write("large", round.repeat(600_000));
        ["one", "two"].iter().for_each(|notes| turn(&user, notes));
    }
    assert_eq!(user.run("checkpoint list --json").json().as_array().unwrap().len(), 2);
}

#[test]
fn neither_logs_nor_scratch_files_push_out_the_only_copy_of_a_database() {
    let user = User::new();
    user.configure("[checkpoints]\nkeep-count = 4\n");
    user.write("data/app.db", (0..2000).map(|n| n.to_string()).collect::<String>());
    user.judge("rm -rf data");
    user.remove("data");
    for n in 0..6 {
        ["debug.log", &format!("scratch{n}")].iter().for_each(|file| user.write(file, n.to_string()));
        user.judge("npm test > debug.log");
        user.judge(&format!("rm scratch{n}"));
    }
    user.run("checkpoint prune").succeeded();
    assert_eq!(user.run("checkpoint list --json").json().as_array().unwrap().len(), 4);
    user.run("undo --yes data").succeeded();
    assert!(user.read("data/app.db").ends_with("1999"));
}

#[test]
fn the_size_limit_counts_what_goes_into_the_repository_and_spares_what_git_needs() {
    let (user, mut rng) = (User::new(), fastrand::Rng::with_seed(1));
    user.configure("[checkpoints]\nmax-store-mb = 2\n");
    user.write("large", vec![b'x'; 1_000_001]);
    let mut dropped_stash = String::new();
    for round in 0..12 {
        user.write("src/main.js", (0..300_000).map(|_| rng.u8(..)).collect::<Vec<_>>());
        user.prompt("go");
        if round == 1 {
            dropped_stash = user.git("stash create");
        }
    }
    assert!(!user.git("rev-list --objects --all").contains("large"));
    let size = |top: &std::path::Path| support::contents(top).values().map(|(_, bytes)| bytes.len()).sum::<usize>();
    let taken = size(&user.project.join(".git/objects")) + size(&user.state());
    assert!(taken < 2_700_000, "{taken}");
    user.git(&format!("cat-file -e {dropped_stash}:src/main.js && fsck"));
}

#[test]
fn what_a_cut_off_save_left_is_swept_at_the_next_prompt() {
    let user = User::new();
    ["one", "two"].iter().for_each(|notes| turn(&user, notes));
    let store = fs::read_dir(user.state().join("projects")).unwrap().next().unwrap().unwrap().path();
    let left = ["scratch/.tmpSave", "objects/ab/tmp_obj_x", "objects/ab/cdef"].map(|file| store.join(file));
    left.iter().for_each(|file| support::write(file, "x"));
    turn(&user, "three");
    assert!(left.iter().all(|file| !file.exists()));
    assert_eq!(saved_notes(&user), ["one", "two", "three"]);
}

/// Twelve turns that each rewrite 40 tiny files, under a limit of 1 MB.
fn user_with_small_files() -> User {
    let user = User::bare();
    user.configure("[checkpoints]\nmax-store-mb = 1\n");
    for round in 0..12 {
        (0..40).for_each(|file| user.write(&format!("page{file}"), format!("{round} {file}")));
        turn(&user, &round.to_string());
    }
    user
}

fn room_of_store(user: &User) -> usize {
    support::contents(&user.state()).values().map(|(_, bytes)| bytes.len().next_multiple_of(4096)).sum()
}

#[test]
fn the_size_limit_counts_the_whole_blocks_that_small_files_take() {
    let user = user_with_small_files();
    user.run("checkpoint prune").succeeded();
    let taken = room_of_store(&user);
    assert!(taken < 1_000_000, "{taken}");
    // Each takes 43 blocks, and a prune leaves a tenth of the limit free.
    assert_eq!(user.run("checkpoint list --json").json().as_array().unwrap().len(), 4);
}

#[test]
fn small_files_make_a_prune_due_by_the_blocks_that_they_take() {
    let taken = room_of_store(&user_with_small_files());
    assert!(taken < 1_100_000, "{taken}");
}
