//! Real git is the judge: in a random repository, whatever a random command loses was stopped for, or comes back.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use crate::compose::PROJECT;
use crate::{setting, support};

const TEMPLATES: &str = include_str!("git.txt");
const FUNCTIONS: &str = include_str!("git.sh");

fn pick(rng: &mut Rng, templates: &str) -> String {
    let file =
        rng.choice(["a.txt", "a.txt", "b.txt", "dir/c.txt", "new.txt", "data/rows", "box/d.txt", "notes.txt"]).unwrap();
    let path = rng.choice([file, file, ".", ".", "dir", "sub", "'*.txt'"]).unwrap();
    let commit = rng.choice(["other", "other", "main", "HEAD", "HEAD~1", "origin/other", "other~2"]).unwrap();
    let template = rng.choice(Vec::from_iter(templates.lines().filter(|line| !line.starts_with('#')))).unwrap();
    template.replace("%F", file).replace("%P", path).replace("%C", commit)
}

/// Calls one of the script's functions, with `base` as the home to start from.
fn call(top: &Path, base: &Path, args: &[&str]) -> String {
    ["home/dev", "tmp"].iter().for_each(|folder| std::fs::create_dir_all(top.join(folder)).unwrap());
    let mut sandbox = support::sandbox(top, "/");
    sandbox.arg("--ro-bind").arg(base).args(["/base", "--ro-bind", support::BINARY, "/rootfence"]);
    sandbox.args(["bash", "-c", &format!("{FUNCTIONS}\n\"$@\""), "bash"]).args(args);
    support::finish(sandbox, b"").succeeded().out.trim().to_owned()
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_loses_nothing_that_is_neither_stopped_nor_saved() {
    let (seed, count) = (setting("ROOTFENCE_SEED", 1), setting("ROOTFENCE_COMMANDS", 200));
    let (mut rng, first) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let base = first.path().join("home/dev");
    call(first.path(), &base, &["make_base"]);
    let (steps, commands) = TEMPLATES.split_once("\n\n").unwrap();
    let (mut counts, mut losses) = (BTreeMap::<String, u64>::new(), Vec::new());
    for _ in 0..count {
        let state = Vec::from_iter((0..rng.usize(1..5)).map(|_| pick(&mut rng, steps))).join("; ");
        let command = pick(&mut rng, commands);
        let payload = json!({"hook_event_name": "PreToolUse", "cwd": PROJECT, "tool_name": "Bash", "tool_input": {"command": command}});
        let outcome =
            call(tempfile::tempdir().unwrap().path(), &base, &["try", &state, &command, &payload.to_string()]);
        *counts.entry(outcome.split(' ').next().unwrap().to_owned()).or_default() += 1;
        if outcome.starts_with("lost") {
            losses.push(format!("{command}\n    after {state}\n    {}", outcome.replace('\n', " ")));
        }
    }
    println!("{count} states: {counts:?}");
    losses.sort_by_key(String::len);
    assert!(losses.is_empty(), "{}", losses[..losses.len().min(40)].join("\n"));
    assert!(counts["stopped"] + counts["saved"] > count / 8, "the commands hardly lost anything");
}
