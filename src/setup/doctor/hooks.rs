//! The checks on a host's hooks. The hook is run exactly as the user's settings spell it.

use std::path::Path;

use serde_json::{Value, json};

use super::Check;
use crate::hook;
use crate::hosts::{Entries, FailClosed, Host, Registration, Tool};
use crate::limits;
use crate::policy::Verdict;
use crate::setup::install::handler::Handler;
use crate::setup::permissions::HostSettings;
use crate::system::platform::NATIVE;
use crate::system::process::Running;
use crate::value::text;

/// Flags that switch every hook off, with the value that does it.
const SWITCHES: [(&str, bool); 3] =
    [("/disableAllHooks", true), ("/allowManagedHooksOnly", true), ("/hooksConfig/enabled", false)];

/// `install` is the advice to run that, with the user's own options.
pub fn examine(host: &Host, settings: &HostSettings, project: &Path, install: &str) -> Vec<Check> {
    let (mut handlers, mut checks) = (Vec::new(), Vec::new());
    for file in &settings.files {
        for handler in host.events.tool.iter().flat_map(|event| Handler::all(&file.value, event)) {
            checks.push(match handler.without_anything_else() {
                _ if !file.is_shared() => trial(host, &handler, project, install),
                Some(plain) => trial(host, &plain, project, install),
                None => Check::note(
                    "hook",
                    format!(
                        "the one in {} isn't tried, because it would run the project's own code",
                        file.path.display()
                    ),
                ),
            });
            handlers.push(handler);
        }
    }
    if handlers.is_empty() && settings.ignored.iter().any(|file| file.has_guard) {
        return Vec::new();
    } else if handlers.is_empty() {
        return vec![unregistered(host, settings, install)];
    }
    if let Registration::Settings(entries) = &host.registration {
        checks.extend(flaws(host, entries, &handlers, install));
    }
    if host.events.prompt.iter().all(|event| settings.handlers(event).is_empty()) {
        checks.push(Check::problem(
            "prompt",
            "no hook runs on a prompt, so the work tree is never saved whole",
            install,
        ));
    }
    if host.events.after_tool.iter().any(|event| settings.handlers(event).is_empty()) {
        let message = "no hook runs after every call, so work that is made and lost within one turn may not come back";
        checks.push(Check::advice("steps", message, install));
    }
    checks.extend(switched_off(host, settings));
    checks.extend((host.name == "codex").then(|| codex_trust(settings)));
    checks
}

fn unregistered(host: &Host, settings: &HostSettings, install: &str) -> Check {
    let mut plugins = settings.files.iter().filter_map(|file| file.value["enabledPlugins"].as_object()).flatten();
    match plugins.any(|(name, on)| name.starts_with("rootfence@") && *on == true) {
        true => Check::note(
            "hook",
            "registered by the plugin, which doctor doesn't run; `rootfence selftest` tries the binary",
        ),
        false => Check::problem(
            "hook",
            format!("rootfence isn't in {}'s settings, so nothing is guarded there", host.title),
            install,
        ),
    }
}

/// What in the handlers' own members keeps calls from them, or their answers from counting.
fn flaws(host: &Host, registration: &Entries, handlers: &[Handler], install: &str) -> Vec<Check> {
    let skipped = host.tools.iter().filter(|(name, _)| !handlers.iter().any(|handler| handler.covers(name)));
    // Few sessions have these tools, and the first release didn't judge them.
    let (rare, usual): (Vec<_>, Vec<_>) =
        skipped.partition(|(_, tool)| matches!(tool, Tool::PowerShell | Tool::LeaveWorktree(_)));
    let skips = |tools: &[&(&str, Tool)]| {
        format!("the hook's matcher skips {}", tools.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "))
    };
    let mut checks = Vec::new();
    if !usual.is_empty() {
        checks.push(Check::problem("matcher", skips(&[usual, rare].concat()), install));
    } else if !rare.is_empty() {
        checks.push(Check::advice("matcher", skips(&rare), install));
    }
    let least_units = limits::ANSWER_TIME.div_duration_f64(registration.timeout_unit);
    for members in handlers.iter().map(|handler| &handler.members) {
        let is_hasty = members[registration.timeout_key].as_f64().is_some_and(|units| units <= least_units);
        let flaws = [
            (members["async"] == true, "`async` is set, so the host doesn't wait for the hook's answer"),
            (!members["if"].is_null(), "`if` is set, so the hook sees only some calls"),
            (is_hasty, "the hook's timeout is so short that the host may give up before rootfence does"),
        ];
        checks.extend(
            flaws.into_iter().filter(|(is_there, _)| *is_there).map(|(_, flaw)| Check::problem("hook", flaw, install)),
        );
    }
    match registration.fail_closed {
        FailClosed::With(key, value) if handlers.iter().all(|handler| handler.members[key] != value) => {
            checks
                .push(Check::note("hook", format!("`{key}` isn't set, so a call goes ahead if the hook can't start")));
        }
        FailClosed::Unusable(key) if handlers.iter().any(|handler| handler.members[key] == true) => {
            let message =
                format!("`{key}` is set, so {} refuses every call that the hook has no objection to", host.title);
            checks.push(Check::problem("hook", message, install));
        }
        _ => {}
    }
    checks
}

fn switched_off(host: &Host, settings: &HostSettings) -> impl Iterator<Item = Check> {
    let is_managed = settings.with_hook(host).any(|file| file.is_managed());
    SWITCHES.into_iter().filter_map(move |(pointer, off)| {
        let file = settings
            .flag(pointer, off)
            .filter(|file| pointer != "/allowManagedHooksOnly" || (file.is_managed() && !is_managed))?;
        let key = pointer[1..].replace('/', ".");
        Some(Check::problem(
            "hook",
            format!("`{key}` in {} switches the hook off", file.path.display()),
            format!("remove `{key}` there"),
        ))
    })
}

/// Sends the hook a catastrophe to judge, and compares its reply with the host's form of a deny.
fn trial(host: &Host, handler: &Handler, project: &Path, install: &str) -> Check {
    // On Windows it has to be one in PowerShell, cmd.exe and Git Bash.
    let catastrophe = if NATIVE.is_windows() { "powershell -c \"rm -r ~\"" } else { "cd / && rm -rf usr" };
    let project = project.to_string_lossy();
    let payload = json!({
        "hook_event_name": host.events.tool[0], "session_id": hook::TRIAL_SESSION, "cwd": project,
        "tool_name": host.tools[0].0, "tool_input": {"command": catastrophe},
    });
    let ran = Running::start(handler.command(&project), payload.to_string().into_bytes())
        .and_then(|running| running.finish(2 * limits::ANSWER_TIME));
    let program = &handler.program;
    let is_gone = Path::new(program).is_absolute() && !Path::new(program).exists();
    let problem = match ran {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => format!("{program} is missing"),
        Ok(output) if output.status.code() == Some(127) || is_gone => format!("{program} is missing"),
        Err(error) => format!("{program} can't be run: {error}"),
        Ok(output)
            if output.status.success()
                && is_like(
                    &serde_json::from_slice(&output.stdout).unwrap_or_default(),
                    &(host.decision)(Verdict::Deny, ""),
                ) =>
        {
            return Check::ok("hook", format!("{program} denies `{catastrophe}`"));
        }
        Ok(output) => {
            let said = String::from_utf8_lossy(if output.stdout.is_empty() { &output.stderr } else { &output.stdout })
                .into_owned();
            format!(
                "{program} didn't deny `{catastrophe}` in {}'s form ({}; it said \"{}\")",
                host.title,
                output.status,
                text::shorten(said.trim(), 100)
            )
        }
    };
    Check::problem(
        "hook",
        problem,
        if program.contains('/') { install.to_owned() } else { format!("put rootfence on the PATH, or {install}") },
    )
}

/// Whether `reply` has all that `form` has. An empty string in the form stands for any.
fn is_like(reply: &Value, form: &Value) -> bool {
    match form {
        Value::Object(members) => members.iter().all(|(key, form)| is_like(&reply[key], form)),
        _ => reply == form || (form == "" && reply.is_string()),
    }
}

/// Codex writes a hash of each trusted hook into its config. Whether the hash is still right, only Codex knows.
fn codex_trust(settings: &HostSettings) -> Check {
    let config = settings
        .files
        .first()
        .and_then(|file| std::fs::read_to_string(file.path.with_file_name("config.toml")).ok())
        .unwrap_or_default();
    let message = "Codex skips a hook, without a word, until you trust it";
    match config.contains("trusted_hash") && config.contains("pre_tool_use") {
        true => Check::note(
            "trust",
            format!("{message}, and again after it changes; `/hooks` in Codex shows whether this one is trusted"),
        ),
        false => Check::problem(
            "trust",
            format!("{message}, and no hook is trusted yet"),
            "start Codex, type `/hooks`, and trust rootfence's hooks",
        ),
    }
}
