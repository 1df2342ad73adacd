//! The checkpoint at the start of a turn. It never blocks the prompt: a failure is a warning.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use serde_json::Value;

use super::{first_told, watchdog};
use crate::guard::Guard;
use crate::hosts;
use crate::policy::Verdict;
use crate::store::checkpoint::{Cause, Request, Store, Watch};
use crate::store::inbox::Inbox;
use crate::store::memory::{Memory, TurnStart};
use crate::store::{log, placeholders};
use crate::system::signals;
use crate::value::digest::short_hash;
use crate::value::text;

/// Claude Code gives a prompt's hook 30 s.
pub const PROMPT_TIME: Duration = Duration::from_secs(25);

/// Leaves room to say that the save didn't finish.
const SAVE_TIME: Duration = Duration::from_secs(22);

pub const TURN_PREFIX: &str = "turn-";

pub fn expect_answer(patience: Duration) {
    signals::never_refuse();
    watchdog::expect_within(patience, |cause| {
        Some(hosts::warning(&format!("this turn has no checkpoint or check, because {cause}")))
    });
}

/// Holds the name of the turn's checkpoint from the prompt until the check has run.
pub fn turn_file(store: &Store<'_>, session: &str) -> PathBuf {
    store.directory.join(format!("{TURN_PREFIX}{}", short_hash(session)))
}

pub fn on_prompt(guard: &Guard<'_>, prompt: &str) -> Option<Value> {
    let mut warnings = guard.notices(Verdict::Silent);
    // This comes first, so that the checkpoint holds a real file that has taken a placeholder's name.
    if let Err(error) = placeholders::hide(guard, &[]) {
        warnings.push(format!("`git add -A` may fail in the sandbox, as .git/info/exclude can't be written: {error}"));
    }
    let mut warnings = first_told(guard.context, warnings);
    if let Some(root) = guard.work_tree().filter(|_| guard.config.checkpoints.enabled) {
        let policy = guard.policy();
        match checkpoint(guard, &Store::new(guard, &policy, root), &guard.context.session, prompt) {
            Ok(more) => warnings.extend(more),
            Err(error) => warnings
                .push(format!("no checkpoint was saved for this prompt: {error}. `rootfence doctor` may say more")),
        }
    }
    (!warnings.is_empty()).then(|| hosts::warning(&warnings.join("\n")))
}

/// Gives warnings, as the first time that a file is too large or can't be read.
fn checkpoint(guard: &Guard<'_>, store: &Store<'_>, session: &str, prompt: &str) -> io::Result<Vec<String>> {
    if guard.config.verify.is_some() {
        // One left by an interrupted turn would stand for this turn's start if the save fails.
        let _ = fs::remove_file(turn_file(store, session));
    }
    let prompt = serde_json::from_str(prompt).unwrap_or_else(|_| prompt.to_owned());
    let request =
        Request { words: first_words(guard, &prompt), ..Request::work_tree(Cause::Prompt, short_hash(&prompt)) };
    let (time, saved) = (SystemTime::now(), store.save(&request, &Watch::until(Instant::now() + SAVE_TIME)));
    let commit = saved.as_ref().ok().and_then(|saved| saved.record.commit.clone());
    let turn = commit.map(|commit| TurnStart { time, top: store.root.as_str().to_owned(), commit });
    // Without it the agent's own edits are asked about like the user's.
    let _ = Memory::update(&guard.context.folders, session, |memory| memory.turn = turn);
    let saved = saved?;
    if !saved.is_new {
        store.note_turn(&request)?;
    }
    if guard.config.verify.is_some() {
        fs::write(turn_file(store, session), &saved.record.name)?;
    }
    let mut warnings = Vec::new();
    Inbox(&guard.context.folders).drop_stale();
    if let Err(error) = store.prune_if_due() {
        warnings.push(format!("old checkpoints couldn't be pruned: {error}"));
    }
    let skipped: Vec<_> = saved.newly_skipped.iter().filter(|skipped| !skipped.why.is_deliberate()).collect();
    warnings.extend(
        skipped.first().map(|first| format!("checkpoints leave out {}: {first}", text::count(skipped.len(), "file"))),
    );
    // With git only ignored files are left out, which is for `doctor` to say.
    if !saved.uncovered.is_empty()
        && !store.has_git()
        && !first_told(guard.context, vec![store.root.to_string()]).is_empty()
    {
        warnings.push(format!(
            "{} has no git and is too large to be saved whole, so checkpoints leave out {}. Start the agent in a \
             project's folder, or raise `checkpoints.max-ignored-mb`",
            text::printable(store.root.as_str()),
            saved.uncovered
        ));
    }
    Ok(warnings)
}

fn first_words(guard: &Guard<'_>, prompt: &str) -> String {
    const CHARS: usize = 60;
    log::redacted_start(guard, prompt.trim_start(), CHARS).split_whitespace().collect::<Vec<_>>().join(" ")
}
