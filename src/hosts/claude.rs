//! Claude Code.

use super::*;

pub const HOST: Host = Host {
    name: "claude",
    title: "Claude Code",
    shell: AgentShell::Wrapped,
    windows_shell: WindowsShell::Always(ShellKind::Bash),
    asks: Asks::Mostly { refusing_modes: &["dontAsk"], own_check: &OWN_CHECK },
    on_allow: OnAllow::SkipsPrompt,
    started_in: StartedIn::Variable("CLAUDE_PROJECT_DIR"),
    events: Events {
        after_tool: &["PostToolUse", "PostToolUseFailure"],
        directory_added: &["DirectoryAdded"],
        ..Events::USUAL
    },
    tools: &[
        ("Bash", Tool::Shell),
        ("Monitor", Tool::Watcher),
        ("Write", Tool::Write),
        ("Edit", Tool::Edit),
        ("MultiEdit", Tool::Edit),
        ("NotebookEdit", Tool::Edit),
        ("Read", Tool::Read),
        ("Grep", Tool::Search(SearchShows::Names)),
        ("PowerShell", Tool::PowerShell),
        ("ExitWorktree", Tool::LeaveWorktree(None)),
    ],
    server_mark: "mcp__",
    rewrites: &[],
    decision,
    resume,
    tells_user: TellsUser::AtOnce,
    briefing: Briefing { events: &["PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit"], add: brief },
    replacing: Replacing { events: &["PostToolUse"], reply: replace },
    files: Files {
        folder: ".claude",
        moved_by: MovedBy::Folder("CLAUDE_CONFIG_DIR"),
        user_settings: "settings.json",
        other_settings: &[".claude.json", "hooks"],
        secrets: &[".credentials.json"],
        scratch: &["plans", "todos", "projects/*/memory"],
        in_home: &[".claude.json"],
        project_settings: ".claude/settings.json",
        found_from: FoundFrom::AnyFolderOfProject,
        local_settings: Some(".claude/settings.local.json"),
        other_in_project: &[".claude/hooks", ".mcp.json"],
        managed: &["/etc/claude-code", "/Library/Application Support/ClaudeCode", "/c/Program Files/ClaudeCode"],
        managed_stem: Some("managed-settings"),
        added_directories: Some("/permissions/additionalDirectories"),
    },
    registration: Registration::Settings(Entries {
        fail_closed: FailClosed::With("onFailure", "block"),
        schema: claude_settings::SCHEMA,
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &["SANDBOX_RUNTIME"], placeholders: PLACEHOLDERS },
};

#[rustfmt::skip]
pub const OWN_CHECK: OwnCheck = OwnCheck {
    holding_modes: &["default", "acceptEdits"],
    names: &[
        ".git", ".claude", ".vscode", ".idea", ".husky", ".devcontainer", ".cargo", ".yarn", ".mvn",
        ".gitconfig", ".gitmodules", ".claude.json", ".mcp.json", ".devcontainer.json", ".ripgreprc", ".envrc",
        ".bashrc", ".bash_@(profile|login|logout|aliases)", ".profile", ".z@(shrc|shenv|profile|login|logout)",
        ".npmrc", ".yarnrc?(.yml)", ".pnp.@(cjs|loader.mjs)", ".pnpmfile.[cm]js", "?(.)bunfig.toml",
        ".bazel@(rc|version|iskrc)", ".pre-commit-config.y?(a)ml", "?(.)lefthook?(-local).*",
        "@(gradle|maven)-wrapper.properties", "pyrightconfig.json",
    ],
    odd_names: &["*~[0-9]*", "*[. ]", "*.@(con|prn|aux|nul|com[1-9]|lpt[1-9])"],
    folders: &[".config/git"],
    exempt: &[".claude/worktrees"],
    programs: &["mkdir", "touch", "rm", "rmdir", "mv", "cp", "tee"],
    editors: &["sed"],
    add_to_prompt,
};

/// The prompt shows a command's description, and a `systemMessage` only after the answer.
fn add_to_prompt(reply: &mut Value, mut input: Value, reason: &str) {
    input["description"] = reason.into();
    reply["hookSpecificOutput"]["updatedInput"] = input;
}

#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    ".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc", ".vscode",
    ".zprofile", ".zshrc", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/launch.json", ".claude/loop.md",
    ".claude/output-styles", ".claude/routines", ".claude/scheduled_tasks.json", ".claude/settings.json",
    ".claude/settings.local.json", ".claude/skills", ".claude/workflows",
];

pub fn decision(verdict: Verdict, reason: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}})
}

pub fn brief(reply: &mut Value, event: &str, text: &str) {
    reply["hookSpecificOutput"]["hookEventName"] = event.into();
    let told = &mut reply["hookSpecificOutput"]["additionalContext"];
    *told = told.as_str().map_or(text.to_owned(), |earlier| format!("{earlier}\n{text}")).into();
}

pub fn replace(output: Value, note: &str) -> Option<Value> {
    let mut reply = json!({"hookSpecificOutput": {"updatedToolOutput": output}});
    brief(&mut reply, "PostToolUse", note);
    Some(reply)
}

pub fn resume(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}
