//! The user's own check when the agent stops. It never blocks the user: a failure to run it is a warning.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

use serde_json::Value;

use super::turn::{PROMPT_TIME, TURN_PREFIX, expect_answer, turn_file};
use crate::guard::Guard;
use crate::hosts::{self, Host};
use crate::policy::config::{OnFailure, Verify};
use crate::store::checkpoint::{Comparison, Newer, Observed, Record, Store, Watch};
use crate::store::inbox;
use crate::system::os;
use crate::system::process::Running;
use crate::value::text;

/// `install` gives the hook at the end of a turn 600 s, some of which a restore may need.
const LONGEST_CHECK: u64 = 540;
const OUTPUT_BYTES: u64 = 4000;

pub fn on_stop(guard: &Guard<'_>, host: &Host, session: &str) -> Option<Value> {
    let (verify, root, policy) = (guard.config.verify.as_ref()?, guard.work_tree()?, guard.policy());
    let checked = check(&Store::new(guard, &policy, root), verify, host, session);
    checked
        .unwrap_or_else(|error| Some(hosts::warning(&format!("the check after this turn couldn't be done: {error}"))))
}

fn check(store: &Store<'_>, verify: &Verify, host: &Host, session: &str) -> io::Result<Option<Value>> {
    // The file goes before the check runs, so there is one check a prompt, whatever the host says.
    let Ok(name) = fs::read_to_string(turn_file(store, session)) else { return Ok(None) };
    fs::remove_file(turn_file(store, session))?;
    let patience = Duration::from_secs(verify.timeout_seconds.min(LONGEST_CHECK));
    expect_answer(patience + 2 * PROMPT_TIME);
    let (watch, (records, _)) = (Watch::reporting(&|_| {}), store.records());
    let record = records
        .iter()
        .find(|record| record.name == name)
        .ok_or_else(|| io::Error::other("the turn's checkpoint is gone"))?;
    if !store.has_changed_since(record, &watch)? {
        return Ok(None);
    }
    let Some(failure) = run(verify, store, patience)? else { return Ok(None) };
    if verify.on_failure.0 == OnFailure::Report {
        return Ok(Some((host.resume)(&format!("The user's check after this turn {failure}"))));
    }
    let mut comparison = Comparison::new(store, &watch);
    let mut plan = comparison.plan(&records, record, Newer::Go)?;
    let own = own_files(store, &records, record, session);
    if let Some(own) = &own {
        plan.keep(|change| own.contains(&change.path));
        plan.paths = Some(own.iter().cloned().collect());
    }
    if plan.is_empty() || comparison.is_of_another_branch(record) {
        let why = "the branch has changed, or its work can't be told from another agent's";
        return Ok(Some((host.resume)(&format!(
            "The user's check after this turn {failure}\nThe turn wasn't undone, as {why}."
        ))));
    }
    let restored = comparison.restore(plan)?;
    let blocked = restored.blocked.iter().map(|skipped| format!(" But {skipped}, so it stays."));
    let except: String = blocked
        .chain(restored.failed.first().map(|failure| format!(" Not all could be restored: {failure}.")))
        .collect();
    let word = |path: &[u8]| format!(" {}", text::printable(&shell_words::quote(store.absolute(path).as_str())));
    let paths: String = restored.files().filter(|_| own.is_some()).map(word).collect();
    let way_back = format!("`rootfence checkpoint restore {}{paths} --exact` brings its work back", restored.way_back);
    let undone = match own {
        None if comparison.has_new_commits(record) => {
            "The turn's changes to the files have been undone, but its commits stay"
        }
        None => "The turn has been undone",
        Some(_) => "Another agent is at work here, so only the files that this turn named have been restored",
    };
    Ok(Some(hosts::warning(&format!("the check {failure}\n{undone}; {way_back}.{except}"))))
}

/// If another agent has been at work since `start`: the files that this session's calls named, and the other's didn't change.
fn own_files(store: &Store<'_>, records: &[Record], start: &Record, session: &str) -> Option<BTreeSet<Vec<u8>>> {
    /// A turn that began longer ago was cut off.
    const LONGEST_TURN: Duration = Duration::from_secs(6 * 60 * 60);
    let key = inbox::session_key(session);
    let since = records.iter().filter(|record| record.name > start.name && !record.story.session.is_empty());
    let (own, others): (Vec<&Record>, Vec<&Record>) = since.partition(|record| record.story.session == key);
    let is_turn = |file: &fs::DirEntry| {
        let age = file.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        file.file_name().as_encoded_bytes().starts_with(TURN_PREFIX.as_bytes())
            && age.is_some_and(|age| age < LONGEST_TURN)
    };
    if others.is_empty() && !fs::read_dir(&store.directory).into_iter().flatten().flatten().any(|file| is_turn(&file)) {
        return None;
    }
    let path = |change: &Observed| text::to_bytes(&change.path).into_owned();
    let named = own.iter().flat_map(|record| &record.story.changes).filter(|change| change.is_named);
    let theirs: BTreeSet<Vec<u8>> = others.iter().flat_map(|record| &record.story.changes).map(path).collect();
    Some(named.map(path).filter(|path| !theirs.contains(path)).collect())
}

/// How the check failed, with the end of its output.
fn run(verify: &Verify, store: &Store<'_>, patience: Duration) -> io::Result<Option<String>> {
    // A file takes any amount of output, and doesn't stay open for a server that the check leaves running.
    let mut log = tempfile::NamedTempFile::new_in(&store.directory)?;
    let mut command = os::shell(&verify.command);
    command.current_dir(store.root.to_os());
    let how = match Running::start_into(command, log.as_file())?.finish(patience) {
        Ok(output) if output.status.success() => return Ok(None),
        Ok(output) => output.status.to_string(),
        Err(error) => error.to_string(),
    };
    let (mut tail, length) = (Vec::new(), log.as_file().metadata()?.len());
    log.seek(SeekFrom::Start(length.saturating_sub(OUTPUT_BYTES)))?;
    log.take(OUTPUT_BYTES).read_to_end(&mut tail)?;
    let lines: Vec<String> = anstream::adapter::strip_str(&String::from_utf8_lossy(&tail))
        .to_string()
        .lines()
        .map(|line| text::printable(&line.replace('\t', "    ")))
        .collect();
    Ok(Some(format!("`{}` failed ({how}):\n{}", verify.command, lines.join("\n"))))
}
