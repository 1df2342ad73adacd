//! Claude Code.

use super::*;

pub const HOST: Host = Host {
    name: "claude",
    title: "Claude Code",
    shell: AgentShell::Wrapped,
    honours: &[Verdict::Allow, Verdict::Ask],
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    events: Events { tool: &["PreToolUse"], prompt: &["UserPromptSubmit"], stop: &["Stop"] },
    tools: &[
        ("Bash", Tool::Shell),
        ("Monitor", Tool::Shell),
        ("Write", Tool::Write),
        ("Edit", Tool::Write),
        ("MultiEdit", Tool::Write),
        ("NotebookEdit", Tool::Write),
        ("Read", Tool::Read),
        ("Grep", Tool::Search),
    ],
    decision,
    resume,
    registration: Registration {
        folder: ".claude",
        folder_variable: Some("CLAUDE_CONFIG_DIR"),
        user_file: "settings.json",
        project_file: ".claude/settings.json",
        layout: Layout::Grouped,
        command_key: "command",
        timeout_key: "timeout",
        timeout_unit: Duration::from_secs(1),
        fail_closed: Some(("onFailure", || json!("block"))),
    },
};

pub fn decision(verdict: Verdict, reason: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}})
}

pub fn resume(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}
