//! Qwen Code. It has Gemini's tools, and speaks Claude Code's format.

use super::schema::Laxity;
use super::*;

pub const HOST: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    shell: AgentShell::Bash,
    windows_shell: WindowsShell::OutsideGitBash(ShellKind::Cmd),
    asks: Asks::Unless { refusing_modes: &[] },
    on_allow: OnAllow::NotSent,
    started_in: StartedIn::Variable("QWEN_PROJECT_DIR"),
    events: Events { after_tool: &["PostToolUse", "PostToolUseFailure"], repeats_prompt: true, ..Events::USUAL },
    tools: &[
        ("run_shell_command", Tool::Shell),
        ("monitor", Tool::Shell),
        ("write_file", Tool::Write),
        ("edit", Tool::Edit),
        ("notebook_edit", Tool::Edit),
        ("read_file", Tool::Read),
        ("grep_search", Tool::Search(SearchShows::Lines)),
        ("exit_worktree", Tool::LeaveWorktree(Some(".qwen/worktrees"))),
    ],
    server_mark: "mcp__",
    rewrites: &[Rewrite::Unescapes],
    decision: claude::decision,
    resume: claude::resume,
    tells_user: TellsUser::AtEndOfTurn,
    briefing: Briefing { events: &["PostToolUse", "PostToolUseFailure", "UserPromptSubmit"], add: claude::brief },
    // The model reads the reason as an error, and goes on.
    replacing: Replacing {
        events: &["PostToolUse"],
        reply: |output, note| {
            Some(json!({"continue": false, "stopReason": with_note(output.get("llmContent")?, note)}))
        },
    },
    files: Files {
        folder: ".qwen",
        moved_by: MovedBy::Folder("QWEN_HOME"),
        user_settings: "settings.json",
        other_settings: &[],
        secrets: &["oauth_creds.json", "mcp-oauth-tokens.json"],
        scratch: &["tmp", "plans", "todos", "projects/*/memory"],
        in_home: &[],
        project_settings: ".qwen/settings.json",
        found_from: FoundFrom::TheirOwnFolder,
        local_settings: None,
        other_in_project: &[],
        managed: &["/etc/qwen-code", "/Library/Application Support/QwenCode", "/c/ProgramData/qwen-code"],
        managed_stem: None,
        added_directories: Some("/context/includeDirectories"),
    },
    registration: Registration::Settings(Entries {
        on_windows: OnWindows::Member("shell", "powershell"),
        fail_closed: FailClosed::ByStatus,
        schema: Schema { tolerates: &[Laxity::Comments, Laxity::ByteOrderMark], largest: None, expects: &[] },
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &["SANDBOX"], placeholders: &[] },
};
