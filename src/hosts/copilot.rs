//! GitHub Copilot CLI.

use super::*;

pub const HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    shell: AgentShell::Bash,
    honours: &[Verdict::Ask],
    project_variable: Some("COPILOT_PROJECT_DIR"),
    events: Events { tool: &["preToolUse"], prompt: &["userPromptSubmitted"], stop: &["agentStop"] },
    tools: &[
        ("bash", Tool::Shell),
        ("create", Tool::Write),
        ("edit", Tool::Write),
        ("view", Tool::Read),
        ("grep", Tool::Search),
        ("rg", Tool::Search),
        ("apply_patch", Tool::Patch),
    ],
    decision: |verdict, reason| json!({"permissionDecision": verdict, "permissionDecisionReason": reason}),
    resume: claude::resume,
    registration: Registration {
        folder: ".copilot",
        folder_variable: Some("COPILOT_HOME"),
        user_file: "hooks/rootfence.json",
        project_file: ".github/hooks/rootfence.json",
        layout: Layout::Flat,
        command_key: "bash",
        timeout_key: "timeoutSec",
        timeout_unit: Duration::from_secs(1),
        fail_closed: None,
    },
};
