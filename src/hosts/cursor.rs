//! Cursor, by its documented format and its users' reports. It ignores `ask` before a tool call.

use super::*;

pub const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    shell: AgentShell::Login,
    windows_shell: WindowsShell::Always(ShellKind::PowerShell),
    asks: Asks::Never,
    on_allow: OnAllow::NotSent,
    started_in: StartedIn::Variable("CURSOR_PROJECT_DIR"),
    events: Events {
        tool: &["preToolUse", "beforeShellExecution", "PreToolUse"],
        after_tool: &["postToolUse"],
        prompt: &["beforeSubmitPrompt", "UserPromptSubmit"],
        stop: &["stop", "Stop"],
        ..Events::USUAL
    },
    tools: &[
        ("Shell", Tool::Shell),
        ("Bash", Tool::Shell),
        ("Write", Tool::Write),
        ("Edit", Tool::Edit),
        ("Read", Tool::Read),
        ("Grep", Tool::Search(SearchShows::Lines)),
        ("Delete", Tool::Delete),
    ],
    server_mark: "MCP:",
    rewrites: &[],
    decision: |verdict, reason| json!({"permission": verdict, "user_message": reason, "agent_message": reason}),
    resume: |reason| json!({"followup_message": reason}),
    tells_user: TellsUser::AtOnce,
    briefing: Briefing { events: &["postToolUse"], add: |reply, _, text| reply["additional_context"] = text.into() },
    replacing: Replacing { events: &[], reply: |_, _| None },
    files: Files {
        folder: ".cursor",
        moved_by: MovedBy::Nothing,
        user_settings: "hooks.json",
        other_settings: &[],
        secrets: &[],
        scratch: &[],
        in_home: &[],
        project_settings: ".cursor/hooks.json",
        found_from: FoundFrom::AnyFolderOfProject,
        local_settings: None,
        other_in_project: &[".cursor/mcp.json"],
        managed: &[],
        managed_stem: None,
        added_directories: None,
    },
    registration: Registration::Settings(Entries {
        layout: Layout::Flat,
        // The one answer that is known to get past it is `allow`, which may skip Cursor's own prompt.
        fail_closed: FailClosed::Unusable("failClosed"),
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &["CURSOR_SANDBOX"], placeholders: &[] },
};
