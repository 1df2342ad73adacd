//! Answers in the hook's place if it takes too long. A host runs the command when its hook times out, and a call
//! into a stalled disk can't be interrupted, so this needs a thread of its own.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

/// When to give up, and what to reply then.
type Deadline = (Instant, Box<dyn FnOnce() -> Option<Value> + Send>);

/// Whoever replies holds this until the process ends, so there is only ever one reply.
static DEADLINE: Mutex<Option<Deadline>> = Mutex::new(None);

fn deadline() -> MutexGuard<'static, Option<Deadline>> {
    DEADLINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replies with `late` unless [`finish`] is called within `patience`. A later call replaces this one, and may
/// only extend the time.
pub fn expect_within(patience: Duration, late: impl FnOnce() -> Option<Value> + Send + 'static) {
    const STACK_BYTES: usize = 64 << 10;
    if deadline().replace((Instant::now() + patience, Box::new(late))).is_none() {
        // Without a thread the hook still answers; it only loses its time limit.
        let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(watch);
    }
}

fn watch() {
    loop {
        let mut current = deadline();
        match current.take_if(|(end, _)| *end <= Instant::now()) {
            Some((_, late)) => reply_and_exit(late()),
            None => {
                let left =
                    current.as_ref().map_or(Duration::MAX, |(end, _)| end.saturating_duration_since(Instant::now()));
                drop(current);
                std::thread::sleep(left);
            }
        }
    }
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
