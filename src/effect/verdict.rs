//! The four answers to a call.

use serde::{Deserialize, Serialize};

/// The answer to a command. A later variant is stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Certainly harmless: skips the host's prompt.
    Allow,
    /// No objection: the host's own rules decide.
    Silent,
    /// A loss that the user may have meant.
    Ask,
    /// A catastrophe: nobody is asked.
    Deny,
}

impl Verdict {
    /// Whether the command is held back: `Ask` or `Deny`.
    pub fn stops(self) -> bool {
        self >= Self::Ask
    }

    /// The name used in reports and the config, such as `deny`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Silent => "silent",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}
