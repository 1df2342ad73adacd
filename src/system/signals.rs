//! A resource limit ends a process with a signal, which a host takes for "go ahead".

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Whether being cut short refuses the call. Only set where there are limits.
static REFUSES: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Under a limit, a write past it fails like any other, and running out of time, memory or stack exits with 2. Most
/// processes have no such limit, and pay only for asking.
#[cfg(unix)]
pub fn survive_limits() {
    use rustix::process::{Resource, getrlimit};
    use signal_hook::consts::{SIGABRT, SIGXCPU, SIGXFSZ};
    use signal_hook::flag;

    const USUAL_STACK: u64 = 8_000_000;
    let is_limited = [Resource::Fsize, Resource::Cpu, Resource::As, Resource::Data]
        .into_iter()
        .any(|resource| getrlimit(resource).current.is_some());
    if is_limited || getrlimit(Resource::Stack).current.is_some_and(|bytes| bytes < USUAL_STACK) {
        let refuses = REFUSES.get_or_init(|| Arc::new(AtomicBool::new(true)));
        // Without a handler the hook still answers what it can.
        let _ = flag::register(SIGXFSZ, Arc::default());
        for signal in [SIGXCPU, SIGABRT] {
            let _ = flag::register_conditional_shutdown(signal, 2, Arc::clone(refuses));
        }
    }
}

/// Windows has no such signals.
#[cfg(windows)]
pub fn survive_limits() {}

/// For an event that is no tool call, where status 2 would drop the user's prompt.
pub fn never_refuse() {
    if let Some(refuses) = REFUSES.get() {
        refuses.store(false, Ordering::Relaxed);
    }
}
