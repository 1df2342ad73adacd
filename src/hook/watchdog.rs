//! Answers in the hook's place if it takes too long. A host runs the command when its hook times out, and a call
//! into a stalled disk can't be interrupted, so this needs a thread of its own.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

/// The reply when the hook fails, given the cause.
type Fallback = Box<dyn Fn(&str) -> Option<Value> + Send>;

struct Deadline {
    started: Instant,
    patience: Duration,
    fallback: Fallback,
}

/// Whoever replies holds this until the process ends, so there is only ever one reply.
static DEADLINE: Mutex<Option<Deadline>> = Mutex::new(None);

fn deadline() -> MutexGuard<'static, Option<Deadline>> {
    DEADLINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replies with `fallback` unless [`finish`] is called within `patience`. A later call replaces this one, and may
/// only extend the time.
pub fn expect_within(patience: Duration, fallback: impl Fn(&str) -> Option<Value> + Send + 'static) {
    const STACK_BYTES: usize = 64 << 10;
    if deadline().replace(Deadline { started: Instant::now(), patience, fallback: Box::new(fallback) }).is_none() {
        // Without a thread the hook still answers; it only loses its time limit.
        let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || watch(patience));
    }
}

/// Replaces the fallback, and leaves the time as it is.
pub fn fall_back_on(fallback: impl Fn(&str) -> Option<Value> + Send + 'static) {
    if let Some(current) = &mut *deadline() {
        current.fallback = Box::new(fallback);
    }
}

fn watch(mut left: Duration) {
    loop {
        std::thread::sleep(left);
        let Some(current) = &*deadline() else { return };
        left = current.patience.saturating_sub(current.started.elapsed());
        if left.is_zero() {
            let cause = format!(
                "it went past the time limit of {} s; the disk or git may be stalled",
                current.patience.as_secs()
            );
            reply_and_exit((current.fallback)(&cause));
        }
    }
}

pub fn give_up(cause: &str) -> ! {
    reply_and_exit(deadline().as_ref().and_then(|current| (current.fallback)(cause)))
}

/// Prints the reply and ends the process, without the cost of freeing what it holds.
pub fn finish(reply: Option<Value>) -> ! {
    let _only_reply = deadline();
    reply_and_exit(reply)
}

fn reply_and_exit(reply: Option<Value>) -> ! {
    let delivered = reply.is_none_or(|reply| std::io::stdout().write_all(format!("{reply}\n").as_bytes()).is_ok());
    if !delivered {
        super::refuse("the reply couldn't be written");
    }
    std::process::exit(0)
}
