//! Judges a shell command by the paths that it would really touch.
//!
//! rootfence replays a command (its `cd`s, assignments, branches and scripts) without running it. This library is
//! the engine of the `rootfence` hook: give [`judge`] a command and a [`Context`], and get a [`Report`].
//!
//! ```
//! use rootfence::{Context, Place, Verdict, judge};
//!
//! let context = Context::new("/home/dev/app").home("/home/dev");
//! let report = judge("cd / && rm -rf usr", &context);
//!
//! assert_eq!(report.verdict, Verdict::Deny);
//! assert_eq!(report.targets[0].path.as_deref(), Some("/usr".into()));
//! assert_eq!(report.targets[0].place, Place::TopLevel);
//! assert_eq!(report.findings[0].rule, "remove-top-level");
//! ```

mod cli;
mod effect;
mod guard;
mod hook;
mod hosts;
mod limits;
mod policy;
mod replay;
mod setup;
mod store;
mod system;
mod value;

#[doc(hidden)]
pub use cli::run;
pub use effect::ShellKind;
pub use guard::{Context, Finding, Report, Target, judge};
pub use policy::Verdict;
pub use policy::place::Place;

/// Entry points for the targets in `fuzz/`.
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing {
    pub fn parse(text: &str) {
        for word in crate::replay::bash::syntax::outline(&crate::replay::bash::syntax::parse(text))
            .iter()
            .flat_map(|command| &command.words)
        {
            assert!(word.start <= word.end && word.end <= text.len());
        }
    }

    pub fn parse_powershell(text: &str) {
        let (_, commands) = crate::replay::powershell::syntax::with_commands(text);
        assert!(commands.iter().all(|span| text.get(span.start..span.end).is_some()));
    }

    pub fn read_payload(bytes: &[u8]) {
        if let Ok(payload) = crate::hosts::Payload::parse(bytes) {
            crate::hosts::ALL.iter().for_each(|host| drop(payload.event(host)));
        }
        crate::store::log::redact::redact(&String::from_utf8_lossy(bytes));
    }
}
