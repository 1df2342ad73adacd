//! The checks on Claude Code's sandbox.

use super::Check;
use crate::guard::Guard;
use crate::setup::install::wanted::{GET_SANDBOX_PROGRAMS, STRICT_RULES, missing_sandbox_programs};
use crate::setup::install::{Earlier, SandboxChoice, Strictness, caches};
use crate::setup::permissions::HostSettings;
use crate::system::platform;

pub fn examine(guard: &Guard<'_>, settings: &HostSettings, earlier: Option<&Earlier>, install: &str) -> Vec<Check> {
    let choices = earlier.map(|earlier| earlier.choices);
    let is_on = settings.flag("/sandbox/enabled", true).is_some();
    if platform::NATIVE.sandbox == platform::Sandbox::None {
        return vec![Check::note(
            "sandbox",
            "there is none on Windows, so a program that rootfence can't read can do anything",
        )];
    } else if !is_on && choices.is_some_and(|choices| choices.sandbox == SandboxChoice::Declined) {
        return vec![Check::note("sandbox", "off, as you chose; a program that rootfence can't read can do anything")];
    } else if !is_on && settings.ignored.iter().any(|file| file.has_guard) {
        return Vec::new();
    }
    let mut checks = vec![state(settings)];
    if is_on && choices.is_none_or(|choices| choices.strictness == Strictness::Everyday) {
        checks.extend(missing_caches(guard, settings, install));
        checks.extend(earlier.is_none_or(|earlier| !earlier.is_outdated).then(|| strict_rule(settings)).flatten());
    }
    checks
}

fn state(settings: &HostSettings) -> Check {
    let missing = missing_sandbox_programs();
    match settings.winning("/sandbox/enabled") {
        _ if !missing.is_empty() => Check::problem(
            "sandbox",
            format!("the sandbox needs {}, which this machine lacks", missing.join(" and ")),
            GET_SANDBOX_PROGRAMS,
        ),
        _ if settings.strings("/sandbox/excludedCommands").any(|(pattern, _)| pattern.trim() == "*") => Check::problem(
            "sandbox",
            "`sandbox.excludedCommands` exempts every command",
            "replace \"*\" with the programs that need it",
        ),
        Some((value, _)) if *value == true => Check::ok(
            "sandbox",
            "on: commands write only to the project and the allowed folders, and reach only the allowed domains",
        ),
        Some((_, file)) => Check::problem(
            "sandbox",
            format!("{} turns the sandbox off", file.path.display()),
            "set `sandbox.enabled` to true there, or run `rootfence install --no-sandbox` to say that you mean it",
        ),
        None => Check::problem(
            "sandbox",
            "the sandbox is off, so a program that rootfence can't read can do anything",
            "run `rootfence install`, or `rootfence install --no-sandbox` to say that you mean it",
        ),
    }
}

/// The sandbox only opens a folder that exists, and some programs remove their cache to clean it.
fn missing_caches(guard: &Guard<'_>, settings: &HostSettings, install: &str) -> Option<Check> {
    let home = &guard.context.folders.home;
    let missing = caches::of_this_user(home).into_iter().filter(|cache| !cache.to_os().exists());
    let mut missing: Vec<String> = missing.map(|cache| cache.abbreviated(home)).collect();
    missing.retain(|cache| settings.strings("/sandbox/filesystem/allowWrite").any(|(opened, _)| opened == cache));
    let message = format!("commands in the sandbox can't make the missing cache {}", missing.join(", "));
    (!missing.is_empty()).then(|| Check::advice("sandbox", message, install))
}

/// One that `install` has no record of adding stays, since it may be the user's own.
fn strict_rule(settings: &HostSettings) -> Option<Check> {
    let (rule, file) = settings.strings("/permissions/deny").find(|(rule, _)| *rule == STRICT_RULES[1])?;
    let message = format!(
        "the deny rule `{rule}` in {} keeps an app in the sandbox from loading those files",
        file.path.display()
    );
    Some(Check::advice("sandbox", message, "remove it, unless you mean that; the hook guards them from the agent"))
}
