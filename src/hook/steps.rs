//! The step after a call. The hook only leaves word of the call; a process of its own then looks at the work tree.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::{own_work, refusals};
use crate::guard::{self, Context, Guard};
use crate::hosts::{Finished, ToolCall};
use crate::policy::secrets;
use crate::store::checkpoint::{self, Occasion, Store, Watch};
use crate::store::inbox::{self, Inbox, Job};
use crate::store::log;
use crate::system::{AbsPath, path, process};
use crate::value::digest::short_hash;
use crate::value::text;

/// The hidden subcommand that runs [`record`].
pub const SUBCOMMAND: &str = "record-step";
/// How long a call waits for the step of the one before it. With the time to save, that is within the hook's limit.
const WAIT_TIME: Duration = Duration::from_millis(1500);
const TURN_END_TIME: Duration = Duration::from_secs(5);
const BACKGROUND_TIME: Duration = Duration::from_secs(120);
/// The names in a call are looked for in this much of it.
const SEARCHED_CHARS: usize = 4000;

/// What stands for one call, before it and after it.
pub fn key(context: &Context, call: &ToolCall) -> String {
    short_hash(&[&context.session, &call.id, &*text::shorten(call.label(), SEARCHED_CHARS)].join("\0"))
}

pub fn may_need_step(finished: &Finished) -> bool {
    match finished {
        Finished::Known(call) => guard::may_change_files(call),
        Finished::Unknown(_) => true,
    }
}

/// Without its step a call's changes only go to a later one, so no failure here is worth the user's attention.
pub fn after_call(guard: &Guard<'_>, finished: &Finished) {
    if let Finished::Known(call) = finished {
        refusals::after_call(guard, call);
        own_work::after_call(guard, call);
    }
    let Some(root) = guard.work_tree().filter(|_| guard.config.checkpoints.enabled) else { return };
    let session = inbox::session_key(&guard.context.session);
    let mut job = match finished {
        Finished::Known(call) => {
            let whole = call.command().map_or_else(|| describe_file_tool(guard, &root, call), Into::into);
            let whole = text::shorten(&whole, SEARCHED_CHARS);
            let is_private = call.command().is_some() && names_secret(guard, &root, &whole);
            let detail = if is_private {
                "[a command that names a secret]".to_owned()
            } else {
                log::safe_to_keep(guard, &whole)
            };
            Job::new(session, key(guard.context, call), detail, &whole)
        }
        Finished::Unknown(tool) => Job::new(session, short_hash(tool), log::safe_to_keep(guard, tool), ""),
    };
    job.home = home_of(guard, &root);
    if Inbox(&guard.context.folders).add_job(&root, &job).is_ok() {
        start_in_background(guard, &root);
    }
}

fn describe_file_tool(guard: &Guard<'_>, root: &AbsPath, call: &ToolCall) -> String {
    let short = |path: String| guard.context.cwd.join(&path).relative_to(root).map_or(path, str::to_owned);
    std::iter::once(call.tool.clone()).chain(guard::paths_of(call).into_iter().map(short)).collect::<Vec<_>>().join(" ")
}

/// Any word of such a command may be what it has written into the secret.
fn names_secret(guard: &Guard<'_>, root: &AbsPath, command: &str) -> bool {
    let policy = guard.policy();
    let may_be_any = policy.has_secrets_of_any_name_near(root);
    let words = command.split(|c: char| c.is_whitespace() || "'\";&|<>()=".contains(c)).filter(|word| !word.is_empty());
    let located = |word: &str| match path::after_tilde(word).or_else(|| word.strip_prefix("$HOME")) {
        Some(rest) => guard.places.home.join(rest.trim_start_matches('/')),
        None => guard.context.cwd.join(word),
    };
    words
        .filter(|word| {
            may_be_any || word.starts_with(['~', '$', '/']) || secrets::may_be_named(path::basename(word).as_bytes())
        })
        .any(|word| policy.is_secret(&located(word)))
}

/// Starts the process that records the waiting step of the work tree at `root`, and prunes its store.
pub fn start_in_background(guard: &Guard<'_>, root: &AbsPath) {
    if let Ok(program) = std::env::current_exe() {
        let mut command = Command::new(program);
        command.arg(SUBCOMMAND).args([guard.context.project.to_os(), root.to_os()]);
        let _ = process::detach(command);
    }
}

/// What that process does.
pub fn record(guard: &Guard<'_>) -> io::Result<()> {
    let policy = guard.policy();
    let store = Store::new(guard, &policy, guard.context.cwd.clone());
    store.step_for_calls(&Watch::until(Instant::now() + BACKGROUND_TIME))?;
    if store.is_overdue() { store.prune().map(drop) } else { Ok(()) }
}

/// Waits for the step of the call before, or records it if its process has died, so that what that call made is
/// saved before this one can destroy it. A work tree that the agent has just entered gets its first look.
pub fn before_call(guard: &Guard<'_>, call: &ToolCall) {
    let inbox = Inbox(&guard.context.folders);
    let contents = inbox.contents();
    let (asks, has_moved) = (contents.asks(&guard.context.session), guard.context.cwd != guard.context.project);
    if !(contents.has_jobs() || has_moved || !asks.is_empty()) || !guard::may_change_files(call) {
        return;
    }
    refusals::look_at(guard, &asks);
    let Some(root) = guard.work_tree().filter(|_| guard.config.checkpoints.enabled) else { return };
    let is_new = || home_of(guard, &root).is_some() && !checkpoint::has_been_seen(&guard.context.folders, &root);
    let is_first = inbox.jobs(&root).is_empty() && is_new() && inbox.add_job(&root, &Job::default()).is_ok();
    if is_first {
        start_in_background(guard, &root);
    }
    if is_first || !inbox.jobs(&root).is_empty() {
        let _ = Store::new(guard, &guard.policy(), root).step_for_calls(&Watch::until(Instant::now() + WAIT_TIME));
    }
}

/// The root of the agent's project, if that isn't `root`.
fn home_of(guard: &Guard<'_>, root: &AbsPath) -> Option<String> {
    guard
        .places
        .project
        .as_ref()
        .filter(|project| project.root != *root)
        .map(|project| project.root.as_str().to_owned())
}

/// The last step of a turn, which is also the only one where the host doesn't report calls. The next prompt says so
/// if the work tree can't be saved.
pub fn at_end_of_turn(guard: &Guard<'_>) {
    if let Some(root) = guard.work_tree() {
        let watch = Watch::until(Instant::now() + TURN_END_TIME);
        let _ = Store::new(guard, &guard.policy(), root).catch_up(Occasion::DuringTurn, &watch);
    }
}
