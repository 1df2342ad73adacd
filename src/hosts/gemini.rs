//! Gemini CLI. It hangs on `ask` when it runs unattended.

use super::*;

pub const HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    shell: AgentShell::Bash,
    honours: &[],
    project_variable: Some("GEMINI_PROJECT_DIR"),
    events: Events { tool: &["BeforeTool"], prompt: &["BeforeAgent"], stop: &["AfterAgent"] },
    tools: &[
        ("run_shell_command", Tool::Shell),
        ("write_file", Tool::Write),
        ("replace", Tool::Write),
        ("read_file", Tool::Read),
        ("read_many_files", Tool::Read),
        ("grep_search", Tool::Search),
        ("search_file_content", Tool::Search),
    ],
    decision: |verdict, reason| json!({"decision": verdict, "reason": reason}),
    resume: |reason| json!({"decision": "deny", "reason": reason}),
    registration: Registration {
        folder: ".gemini",
        folder_variable: None,
        user_file: "settings.json",
        project_file: ".gemini/settings.json",
        layout: Layout::Grouped,
        command_key: "command",
        timeout_key: "timeout",
        timeout_unit: Duration::from_millis(1),
        fail_closed: None,
    },
};
