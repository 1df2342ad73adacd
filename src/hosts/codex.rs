//! Codex CLI. It speaks Claude Code's format, but runs a command that is answered with `ask`.

use super::*;

pub const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    shell: AgentShell::Login,
    honours: &[],
    project_variable: None,
    events: Events { tool: &["PreToolUse"], prompt: &["UserPromptSubmit"], stop: &["Stop"] },
    tools: &[("Bash", Tool::Shell), ("apply_patch", Tool::Patch)],
    decision: claude::decision,
    resume: claude::resume,
    registration: Registration {
        folder: ".codex",
        folder_variable: Some("CODEX_HOME"),
        user_file: "hooks.json",
        project_file: ".codex/hooks.json",
        layout: Layout::Grouped,
        command_key: "command",
        timeout_key: "timeout",
        timeout_unit: Duration::from_secs(1),
        fail_closed: None,
    },
};
