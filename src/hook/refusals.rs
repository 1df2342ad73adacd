//! No host says that the user has refused a call. So a call that was asked about counts as refused if its victims are
//! still whole when the agent goes on. Where any of this fails, `undo` only takes it for one that has run.

use std::time::{Duration, Instant};

use super::steps;
use crate::guard::Guard;
use crate::hosts::ToolCall;
use crate::store::checkpoint::{Store, Watch};
use crate::store::inbox::{self, Checkpoint, Inbox, Unanswered};
use crate::system::AbsPath;

const LOOK_TIME: Duration = Duration::from_secs(1);

pub fn await_answer(guard: &Guard<'_>, call: &ToolCall, checkpoints: &[Checkpoint]) {
    if !checkpoints.is_empty() {
        let session = inbox::session_key(&guard.context.session);
        let _ = Inbox(&guard.context.folders).add_ask(&session, &steps::key(guard.context, call), checkpoints);
    }
}

fn each_checkpoint(guard: &Guard<'_>, ask: &Unanswered, mut visit: impl FnMut(&Store<'_>, &str)) {
    let policy = guard.policy();
    for (root, name) in &ask.checkpoints {
        AbsPath::parse(root).into_iter().for_each(|root| visit(&Store::new(guard, &policy, root), name));
    }
}

/// An ask stays while it seems refused, since a subagent's may only be waiting.
pub fn look_at(guard: &Guard<'_>, asks: &[Unanswered]) {
    for ask in asks {
        let (watch, mut is_harmless) = (Watch::until(Instant::now() + LOOK_TIME), true);
        each_checkpoint(guard, ask, |store, name| is_harmless &= store.mark_if_harmless(name, &watch).unwrap_or(false));
        if !is_harmless {
            ask.strike_off();
        }
    }
}

pub fn at_end_of_turn(guard: &Guard<'_>) {
    let asks = Inbox(&guard.context.folders).contents().asks(&guard.context.session);
    look_at(guard, &asks);
    asks.iter().for_each(Unanswered::strike_off);
}

pub fn after_call(guard: &Guard<'_>, call: &ToolCall) {
    let session = inbox::session_key(&guard.context.session);
    if let Some(ask) = Inbox(&guard.context.folders).ask(&session, &steps::key(guard.context, call)) {
        each_checkpoint(guard, &ask, |store, name| drop(store.unmark_harmless(name)));
        ask.strike_off();
    }
}
