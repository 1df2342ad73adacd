//! Cursor, by its documented format. It ignores `ask` before a tool call.

use super::*;

pub const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    shell: AgentShell::Login,
    honours: &[],
    project_variable: Some("CURSOR_PROJECT_DIR"),
    events: Events {
        tool: &["preToolUse", "beforeShellExecution", "PreToolUse"],
        prompt: &["beforeSubmitPrompt", "UserPromptSubmit"],
        stop: &["stop", "Stop"],
    },
    tools: &[
        ("Shell", Tool::Shell),
        ("Bash", Tool::Shell),
        ("Write", Tool::Write),
        ("Edit", Tool::Write),
        ("Read", Tool::Read),
        ("Grep", Tool::Search),
        ("Delete", Tool::Delete),
    ],
    decision: |verdict, reason| json!({"permission": verdict, "user_message": reason, "agent_message": reason}),
    resume: |reason| json!({"followup_message": reason}),
    registration: Registration {
        folder: ".cursor",
        folder_variable: None,
        user_file: "hooks.json",
        project_file: ".cursor/hooks.json",
        layout: Layout::Flat,
        command_key: "command",
        timeout_key: "timeout",
        timeout_unit: Duration::from_secs(1),
        fail_closed: Some(("failClosed", || json!(true))),
    },
};
