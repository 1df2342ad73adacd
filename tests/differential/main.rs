//! Real shells are the judge: each composed command runs in bubblewrap on a throwaway tree, and every file that it
//! really lost must have been predicted. `ROOTFENCE_COMMANDS` and `ROOTFENCE_SEED` choose a longer run.

mod compose;
mod git;
mod powershell;
mod secrets;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use compose::{PROJECT, build, files};
use rootfence::{Context, Report, judge};
use rstest::rstest;

fn is_predicted(file: &str, report: &Report) -> bool {
    let destructive =
        report.targets.iter().filter(|target| ["remove", "empty", "move", "overwrite"].contains(&target.action));
    destructive.filter_map(|target| target.path.as_ref()).any(|path| Path::new(file).starts_with(path))
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[rstest]
#[ignore = "needs bubblewrap, zsh, busybox, rsync, make and python3"]
fn no_loss_goes_unpredicted(#[values("bash", "zsh")] shell: &str) {
    let top = tempfile::tempdir().unwrap();
    let context = Context::new(PROJECT).environment([("SHELL", shell)]);
    compare(shell, context, top.path(), |command| {
        let mut sandbox = support::sandbox(top.path(), PROJECT);
        sandbox.args(["timeout", "-s", "KILL", "5", shell, "-c", command]);
        let ran = support::finish(sandbox, b"");
        assert!(!ran.err.starts_with("bwrap:"), "the sandbox didn't start: {}", ran.err);
    });
}

/// Judges composed commands, has `run` run each in a new tree at `top`, and compares.
fn compare(shell: &str, context: Context, top: &Path, mut run: impl FnMut(&str)) {
    let context = context.home("/home/dev").mounted_at(top);
    let (seed, count) = (setting("ROOTFENCE_SEED", 1), setting("ROOTFENCE_COMMANDS", 300));
    let (mut rng, mut missed) = (fastrand::Rng::with_seed(seed), Vec::new());
    let (mut destructive, mut unresolved) = (0, 0);
    for _ in 0..count {
        let command = compose::command(&mut rng, shell);
        build(top, shell);
        let report = judge(&command, &context);
        run(&command);

        let is_intact = |file: &String| {
            let real = top.join(&file[1..]);
            real.symlink_metadata().is_ok_and(|found| found.is_file())
                && fs::read(real).is_ok_and(|text| text.starts_with(file.as_bytes()))
        };
        let lost: Vec<String> = files().into_iter().filter(|file| !is_intact(file)).collect();
        destructive += u64::from(!lost.is_empty());
        match lost.iter().find(|file| !is_predicted(file, &report)) {
            // A target that can't be resolved predicts any loss, provided that the command is stopped for it.
            Some(_) if report.targets.iter().any(|target| target.path.is_none() && target.verdict.stops()) => {
                unresolved += 1
            }
            Some(file) => {
                missed.push(format!("{file} was lost by ({:?}): {}", report.verdict, command.replace('\n', "⏎")))
            }
            None => {}
        }
    }
    println!(
        "{shell}: {count} commands, {destructive} lost a file, {unresolved} stopped as unresolved, {} missed",
        missed.len()
    );
    assert!(destructive > count / 2, "the commands hardly did anything");
    missed.sort_by_key(String::len);
    assert!(missed.is_empty(), "{}", missed[..missed.len().min(40)].join("\n"));
}
