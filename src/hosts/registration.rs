//! How a host is told to run the hook.

use std::time::Duration;

use super::schema::Schema;

pub enum Registration {
    /// Entries in a settings file in JSON.
    Settings(Entries),
    /// The host has no hooks, but loads TypeScript. This source, after `plugins/send.ts`, hands its events to the hook
    /// in Claude Code's format.
    Plugin(&'static str),
}

pub struct Entries {
    pub layout: Layout,
    /// The handler's keys for the command and for its time limit.
    pub command_key: &'static str,
    pub timeout_key: &'static str,
    pub timeout_unit: Duration,
    pub on_windows: OnWindows,
    pub fail_closed: FailClosed,
    /// What the host demands of a settings file before it runs the hooks in it.
    pub schema: Schema,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `EVENT: [{matcher, hooks: [handler]}]`
    Grouped,
    /// `version: 1`, and `EVENT: [handler]`
    Flat,
}

/// What a handler needs on Windows, where its command is written for PowerShell.
#[derive(Clone, Copy)]
pub enum OnWindows {
    Nothing,
    /// The command goes under this key.
    Key(&'static str),
    /// One more member, with this value.
    Member(&'static str, &'static str),
}

/// What makes the host refuse a call when the hook fails.
#[derive(Clone, Copy)]
pub enum FailClosed {
    /// A member of the handler, with this value.
    With(&'static str, &'static str),
    /// Only exit status 2 does, so the command ends in [`FailClosed::OR_REFUSE`].
    ByStatus,
    /// With this key set to true the host takes a hook's silence for a failure too, and so refuses every call.
    Unusable(&'static str),
    NotOffered,
}

impl FailClosed {
    pub const OR_REFUSE: &str = " || exit 2";
}

impl Entries {
    /// The shape that Claude Code began, and most hosts follow.
    pub(super) const USUAL: Self = Self {
        layout: Layout::Grouped,
        command_key: "command",
        timeout_key: "timeout",
        timeout_unit: Duration::from_secs(1),
        on_windows: OnWindows::Nothing,
        fail_closed: FailClosed::NotOffered,
        schema: Schema { tolerates: &[], largest: None, expects: &[] },
    };
}
