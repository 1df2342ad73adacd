//! Gemini CLI. It hangs on `ask` when it runs unattended.

use super::schema::Laxity;
use super::*;

pub const HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    shell: AgentShell::Bash,
    windows_shell: WindowsShell::Always(ShellKind::PowerShell),
    asks: Asks::Never,
    on_allow: OnAllow::NotSent,
    started_in: StartedIn::Variable("GEMINI_PROJECT_DIR"),
    events: Events {
        tool: &["BeforeTool"],
        after_tool: &["AfterTool"],
        prompt: &["BeforeAgent"],
        stop: &["AfterAgent"],
        ..Events::USUAL
    },
    tools: &[
        ("run_shell_command", Tool::Shell),
        ("write_file", Tool::Write),
        ("replace", Tool::FindAndEdit),
        ("read_file", Tool::Read),
        ("read_many_files", Tool::Read),
        ("grep_search", Tool::Search(SearchShows::Lines)),
        ("search_file_content", Tool::Search(SearchShows::Lines)),
    ],
    server_mark: "mcp_",
    rewrites: &[Rewrite::DropsNul, Rewrite::DropsAtAndSlashes, Rewrite::DecodesPercent],
    decision: |verdict, reason| json!({"decision": verdict, "reason": reason}),
    resume: |reason| json!({"decision": "deny", "reason": reason}),
    tells_user: TellsUser::AtOnce,
    briefing: Briefing { events: &["AfterTool", "BeforeAgent"], add: claude::brief },
    // The model reads the reason as an error.
    replacing: Replacing {
        events: &["AfterTool"],
        reply: |output, note| Some(json!({"decision": "deny", "reason": with_note(output.get("llmContent")?, note)})),
    },
    files: Files {
        folder: ".gemini",
        moved_by: MovedBy::Parent("GEMINI_CLI_HOME"),
        user_settings: "settings.json",
        other_settings: &[],
        secrets: &["oauth_creds.json"],
        scratch: &["tmp"],
        in_home: &[],
        project_settings: ".gemini/settings.json",
        found_from: FoundFrom::AnyFolderOfProject,
        local_settings: None,
        other_in_project: &[],
        managed: &["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "/c/ProgramData/gemini-cli"],
        managed_stem: None,
        added_directories: Some("/context/includeDirectories"),
    },
    registration: Registration::Settings(Entries {
        timeout_unit: Duration::from_millis(1),
        schema: Schema { tolerates: &[Laxity::Comments], largest: None, expects: &[] },
        ..Entries::USUAL
    }),
    sandbox: Sandbox { variables: &["SANDBOX"], placeholders: &[] },
};
