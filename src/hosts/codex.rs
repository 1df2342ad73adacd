//! Codex CLI. It speaks Claude Code's format, but runs a command that is answered with `ask`.

use super::schema::Expect;
use super::*;

pub const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    shell: AgentShell::Unnamed,
    windows_shell: WindowsShell::Always(ShellKind::PowerShell),
    asks: Asks::Never,
    on_allow: OnAllow::NotSent,
    started_in: StartedIn::HookDirectory,
    events: Events::USUAL,
    tools: &[("Bash", Tool::Shell), ("apply_patch", Tool::Patch)],
    server_mark: "mcp__",
    rewrites: &[],
    decision: claude::decision,
    resume: claude::resume,
    tells_user: TellsUser::AtOnce,
    briefing: Briefing { events: &["PostToolUse", "UserPromptSubmit"], add: claude::brief },
    // The model reads the reason, and no longer the exit status.
    replacing: Replacing {
        events: &["PostToolUse"],
        reply: |output, note| Some(json!({"decision": "block", "reason": with_note(&output, note)})),
    },
    files: Files {
        folder: ".codex",
        moved_by: MovedBy::Folder("CODEX_HOME"),
        user_settings: "hooks.json",
        other_settings: &["config.toml"],
        secrets: &["auth.json"],
        scratch: &["memories", "tmp"],
        in_home: &[],
        project_settings: ".codex/hooks.json",
        found_from: FoundFrom::AnyFolderOfProject,
        local_settings: None,
        other_in_project: &[".codex/config.toml"],
        managed: &["/etc/codex"],
        managed_stem: None,
        added_directories: None,
    },
    registration: Registration::Settings(Entries {
        schema: Schema {
            tolerates: &[],
            largest: None,
            expects: &[
                (Expect::OnlyKeys(&["description", "hooks"]), &[""]),
                (Expect::List, &["hooks.*", "hooks.*.[].hooks"]),
                (Expect::HasKeys(&["type"]), &["hooks.*.[].hooks.[]"]),
                (Expect::OrNull(&Expect::Text), &["hooks.*.[].matcher", "hooks.*.[].hooks.[].command"]),
                (Expect::OrNull(&Expect::Whole { least: 0 }), &["hooks.*.[].hooks.[].timeout"]),
            ],
        },
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"], placeholders: &[] },
};
