//! Whatever happens, and wherever rootfence is killed, every lost file comes back. A judged command is never run.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use support::{User, contents};

/// Tracked, untracked and ignored.
const FILES: [&str; 7] =
    ["src/main.js", "src/util.js", "notes.txt", "docs/a b.md", "docs/plan.md", "data/app.db", "data/raw/rows.csv"];

#[derive(Clone, Debug)]
enum Happening {
    Prompt,
    Switch,
    Work(&'static str, Vec<u8>),
    Remove(&'static str, Sight),
    RemoveFolderOf(&'static str, Sight),
    Empty(&'static str, Sight),
}

#[derive(Clone, Copy, Debug)]
enum Sight {
    Foreseen,
    Unforeseen,
}

fn happening() -> impl Strategy<Value = Happening> {
    let (file, sight) =
        (prop::sample::select(&FILES[..]), prop::sample::select(vec![Sight::Foreseen, Sight::Unforeseen]));
    let harm = (file.clone(), sight);
    prop_oneof![
        1 => Just(Happening::Prompt),
        1 => Just(Happening::Switch),
        4 => (file, prop::collection::vec(any::<u8>(), 8..40)).prop_map(|(file, bytes)| Happening::Work(file, bytes)),
        2 => harm.clone().prop_map(|(file, sight)| Happening::Remove(file, sight)),
        1 => harm.clone().prop_map(|(file, sight)| Happening::RemoveFolderOf(file, sight)),
        1 => harm.prop_map(|(file, sight)| Happening::Empty(file, sight)),
    ]
}

/// Plays `story`, and gives each file that is left gone or empty with what it last held.
fn play(user: &User, story: Vec<Happening>) -> BTreeMap<&'static str, Vec<u8>> {
    let (mut lost, mut other_branch) = (BTreeMap::new(), ["other", "main"].into_iter().cycle());
    let held = |file: &str| fs::read(user.project.join(file)).ok().filter(|bytes| !bytes.is_empty());
    let harm = |sight, command: String, effect: &dyn Fn()| {
        user.call(if matches!(sight, Sight::Foreseen) { &command } else { "some-tool" }, effect);
    };
    for happening in story {
        let before = FILES.map(held);
        match happening {
            Happening::Prompt => drop(user.prompt("go on")),
            Happening::Switch => drop(user.git(&format!("switch {}", other_branch.next().unwrap()))),
            Happening::Work(file, bytes) => drop(user.call("generate", || user.write(file, bytes))),
            Happening::Remove(file, sight) if user.has(file) => {
                harm(sight, format!("rm '{file}'"), &|| user.remove(file))
            }
            Happening::Empty(file, sight) if user.has(file) => {
                harm(sight, format!(": > '{file}'"), &|| user.write(file, ""))
            }
            Happening::RemoveFolderOf(file, sight)
                if let Some((folder, _)) = file.split_once('/').filter(|_| user.has(file)) =>
            {
                harm(sight, format!("rm -rf {folder}"), &|| user.remove(folder));
            }
            _ => {}
        }
        lost.extend(FILES.into_iter().zip(before).filter_map(|(file, bytes)| Some((file, bytes?))));
        lost.retain(|file, _| held(file).is_none());
    }
    lost
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn every_lost_file_comes_back_byte_for_byte(story in prop::collection::vec(happening(), 4..16)) {
        let user = User::new();
        FILES[2..].iter().for_each(|file| user.write(file, file));
        user.git("switch -c other");
        user.write("of-the-other-branch", "x");
        user.git("add of-the-other-branch && commit -m other && switch main");
        let is_over = AtomicBool::new(false);
        let (lost, restored) = std::thread::scope(|scope| {
            scope.spawn(|| {
                for tick in (0..30_000).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    user.write("live.state", format!("{tick:08}").repeat(2000));
                    std::thread::sleep(Duration::from_millis(1));
                }
            });
            user.prompt("go");
            let lost = play(&user, story);
            let undo = |file: &&str| {
                user.run(&format!("undo --yes '{file}'"));
                fs::read(user.project.join(file)).unwrap_or_default()
            };
            let restored: Vec<Vec<u8>> = lost.keys().map(undo).collect();
            is_over.store(true, Ordering::Relaxed);
            (lost, restored)
        });
        prop_assert_eq!(lost.keys().zip(&restored).collect::<Vec<_>>(), lost.iter().collect::<Vec<_>>());
        prop_assert_eq!(user.has("of-the-other-branch"), user.git("branch --show-current") == "other");
    }
}

struct Killer<'a> {
    user: &'a User,
    rng: fastrand::Rng,
    /// How many kills came before the end.
    in_time: usize,
}

impl Killer<'_> {
    /// `longest` follows how long the work takes, so that about one kill in ten comes too late.
    fn kill(&mut self, args: &[&str], longest: &mut Duration) {
        let mut child = self.user.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(longest.mul_f64(self.rng.f64()));
        child.kill().unwrap();
        let is_in_time = child.wait().unwrap().code().is_none();
        self.in_time += usize::from(is_in_time);
        *longest = longest.mul_f64(if is_in_time { 1.02 } else { 0.85 });
    }
}

fn fill(user: &User, round: usize) {
    (0..40).for_each(|n| user.write(&format!("src/{}/{n}", n % 5), format!("{round} {n}").repeat(500)));
}

fn timed(user: &User, args: &str) -> Duration {
    let started = Instant::now();
    user.run(args).succeeded();
    started.elapsed()
}

#[test]
#[ignore = "takes about a minute"]
fn a_kill_at_any_moment_of_a_save_or_restore_loses_nothing() {
    let user = User::new();
    let mut killer = Killer { user: &user, rng: fastrand::Rng::with_seed(1), in_time: 0 };
    fill(&user, 0);
    let mut save_time = timed(&user, "checkpoint save");
    user.remove("src");
    let mut undo_time = timed(&user, "undo --yes");
    for round in 1..=100 {
        fill(&user, round);
        let start = contents(&user.project);
        killer.kill(&["checkpoint", "save"], &mut save_time);
        assert_eq!(contents(&user.project), start);
        user.run("checkpoint save").succeeded();

        user.remove("src/1");
        user.write("src/2/2", "newer work");
        killer.kill(&["undo", "--yes"], &mut undo_time);
        if contents(&user.project) != start {
            user.run("undo --yes").succeeded();
        }
        assert_eq!(contents(&user.project), start, "round {round}");
        let newest = user.refs().into_iter().rev().take(3);
        assert!(newest.into_iter().any(|name| user.git(&format!("show {name}:src/2/2")) == "newer work"));
        user.git("fsck --strict --no-dangling");
    }
    println!("{} of 200 kills came before the end", killer.in_time);
    assert!(killer.in_time > 20);
}

/// The test leaves word of each call as the hook would, and starts the step's process itself, so that it has its id.
#[test]
#[ignore = "takes about a minute"]
fn a_kill_at_any_moment_of_a_step_loses_nothing() {
    let user = User::new();
    user.configure("[checkpoints]\nkeep-count = 5\n");
    let mut killer = Killer { user: &user, rng: fastrand::Rng::with_seed(2), in_time: 0 };
    let project = user.project.to_str().unwrap();
    user.prompt("go");
    let store = fs::read_dir(user.state().join("projects")).unwrap().next().unwrap().unwrap().file_name();
    let job = user.state().join(format!("inbox/job.{}.0", store.to_str().unwrap().rsplit_once('-').unwrap().1));
    let report =
        |call: usize| support::write(&job, json!({"call": call.to_string(), "detail": "some-tool"}).to_string());
    fill(&user, 0);
    report(0);
    let mut step_time = timed(&user, &shell_words::join(["record-step", project, project]));
    assert!(!job.exists());
    for round in 1..=100 {
        fill(&user, round);
        let start = contents(&user.project);
        report(2 * round);
        killer.kill(&["record-step", project, project], &mut step_time);

        user.judge("some-tool");
        user.remove("src/1");
        report(2 * round + 1);
        killer.kill(&["record-step", project, project], &mut step_time);
        assert!(user.judge("some-tool").message().contains("the only copies of src/1/"), "round {round}");
        user.run("undo --yes").succeeded();
        assert_eq!(contents(&user.project), start, "round {round}");
        user.git("fsck --strict --no-dangling");
    }
    println!("{} of 200 kills came before the end", killer.in_time);
    assert!(killer.in_time > 20);
}
