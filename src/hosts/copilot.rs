//! GitHub Copilot CLI.

use super::*;

pub const HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    shell: AgentShell::Bash,
    windows_shell: WindowsShell::Always(ShellKind::PowerShell),
    asks: Asks::Unless { refusing_modes: &[] },
    on_allow: OnAllow::NotSent,
    started_in: StartedIn::Variable("COPILOT_PROJECT_DIR"),
    events: Events {
        tool: &["preToolUse"],
        after_tool: &["postToolUse"],
        prompt: &["userPromptSubmitted"],
        stop: &["agentStop"],
        ..Events::USUAL
    },
    tools: &[
        ("bash", Tool::Shell),
        ("powershell", Tool::PowerShell),
        ("create", Tool::Write),
        ("edit", Tool::Edit),
        ("view", Tool::Read),
        ("grep", Tool::Search(SearchShows::Names)),
        ("rg", Tool::Search(SearchShows::Names)),
        ("apply_patch", Tool::Patch),
    ],
    server_mark: "-",
    rewrites: &[],
    decision: |verdict, reason| json!({"permissionDecision": verdict, "permissionDecisionReason": reason}),
    resume: claude::resume,
    tells_user: TellsUser::AtOnce,
    briefing: Briefing { events: &["postToolUse"], add: |reply, _, text| reply["additionalContext"] = text.into() },
    replacing: Replacing {
        events: &["postToolUse"],
        reply: |mut output, note| {
            output["textResultForLlm"] = with_note(output.get("textResultForLlm")?, note).into();
            Some(json!({"modifiedResult": output}))
        },
    },
    files: Files {
        folder: ".copilot",
        moved_by: MovedBy::Folder("COPILOT_HOME"),
        user_settings: "hooks/rootfence.json",
        other_settings: &["hooks", "config.json"],
        secrets: &[],
        scratch: &["session-state"],
        in_home: &[],
        project_settings: ".github/hooks/rootfence.json",
        found_from: FoundFrom::AnyFolderOfProject,
        local_settings: None,
        other_in_project: &[".github/hooks"],
        managed: &[],
        managed_stem: None,
        added_directories: None,
    },
    registration: Registration::Settings(Entries {
        layout: Layout::Flat,
        command_key: "bash",
        timeout_key: "timeoutSec",
        on_windows: OnWindows::Key("powershell"),
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &[], placeholders: &[] },
};
