//! Is the guard really on? Each check says what it found, and each problem how to fix it.

mod hooks;
pub mod selftest;

use std::path::Path;

use serde::Serialize;

use crate::effect::git::Address;
use crate::fs::AbsPath;
use crate::guard::Guard;
use crate::hosts::Host;
use crate::install::wanted::{DENY_RULES, GET_SANDBOX_PROGRAMS, missing_sandbox_programs};
use crate::permissions::HostSettings;
use crate::value::text;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, but nothing to fix.
    Note,
    Problem,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

impl Check {
    fn ok(name: &'static str, message: impl Into<String>) -> Self {
        Self { name, status: Status::Ok, message: message.into(), fix: None }
    }

    fn note(name: &'static str, message: impl Into<String>) -> Self {
        Self { status: Status::Note, ..Self::ok(name, message) }
    }

    fn problem(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { name, status: Status::Problem, message: message.into(), fix: Some(fix.into()) }
    }
}

pub fn examine(guard: &Guard<'_>, host: &Host, project: &Path) -> Vec<Check> {
    let settings = HostSettings::load(host, &guard.context.folders, project);
    let unreadable = settings.errors.iter().map(|error| {
        Check::problem("settings", error.to_string(), format!("mend the file; until then {} can't use it", host.title))
    });
    let mut checks: Vec<Check> = unreadable.collect();
    checks.extend(hooks::examine(host, &settings, project));
    if host.is_claude() {
        checks.push(sandbox(&settings));
        checks.extend(permission_rules(&settings));
    }
    checks.extend(config(guard));
    checks.push(checkpoints(guard));
    checks.extend(old_git(guard));
    let has_stop_hook = host.events.stop.iter().any(|event| !settings.handlers(event).is_empty());
    if guard.config.verify.is_some() && !(has_stop_hook && guard.config.checkpoints.enabled) {
        checks.push(Check::problem(
            "verify",
            "the check after a turn never runs",
            "it needs checkpoints, and the hooks that `rootfence install` adds",
        ));
    }
    checks
}

fn sandbox(settings: &HostSettings) -> Check {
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
        Some((value, _)) if *value == true => {
            Check::ok("sandbox", "on: commands write only inside the project, and reach only the allowed domains")
        }
        Some((_, file)) => Check::problem(
            "sandbox",
            format!("{} turns the sandbox off", file.path.display()),
            "set `sandbox.enabled` to true there",
        ),
        None => Check::problem(
            "sandbox",
            "the sandbox is off, so a program that rootfence can't read can do anything",
            "run `rootfence install`, without `--no-sandbox`",
        ),
    }
}

fn permission_rules(settings: &HostSettings) -> Vec<Check> {
    let missing: Vec<&str> = DENY_RULES
        .into_iter()
        .filter(|rule| settings.strings("/permissions/deny").all(|(written, _)| written != *rule))
        .collect();
    let secrets = match missing.is_empty() {
        true => Check::ok("permissions", "deny rules cover .env files, ~/.ssh and ~/.aws"),
        false => Check::note(
            "permissions",
            format!("the hook guards secrets, but there is no deny rule {}", missing.join(", ")),
        ),
    };
    let dead = settings
        .dead_rules()
        .into_iter()
        .map(|why| Check::problem("permissions", why, "remove it, or narrow the rule that covers it"));
    std::iter::once(secrets).chain(dead).collect()
}

fn config(guard: &Guard<'_>) -> Vec<Check> {
    let config = &guard.config;
    let broken = config.errors.iter().map(|error| {
        Check::problem("config", error, "mend that line; until then the file is left out and nothing is auto-approved")
    });
    let examples = config.settings.custom.iter().flat_map(|rule| selftest::custom_failures(guard, rule));
    let mut checks: Vec<Check> = broken
        .chain(examples.map(|failure| Check::problem("config", failure, "mend the rule or its example")))
        .collect();
    if !config.untrusted.is_empty() {
        checks.push(Check::note(
            "config",
            format!(
                "this project's file sets {}, which counts only after `rootfence trust`",
                text::printable(&config.untrusted.join(", "))
            ),
        ));
    }
    if checks.is_empty() { vec![Check::ok("config", "no errors")] } else { checks }
}

/// An older git ignores the variables through which a repository's hooks and filters are switched off.
fn old_git(guard: &Guard<'_>) -> Option<Check> {
    const OLDEST: [u32; 2] = [2, 31];
    let said = guard.policy().git(&Address::of(AbsPath::root())).text(&["version"]).ok()?;
    let version = said.split_whitespace().nth(2)?;
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    let message = format!("git {version} may run a repository's hooks and filters when rootfence asks it something");
    (numbers[..] < OLDEST[..]).then(|| Check::problem("git", message, "install git 2.31 or later"))
}

fn checkpoints(guard: &Guard<'_>) -> Check {
    let policy = guard.policy();
    match guard.work_tree().map(|root| guard.store(&policy, root)) {
        _ if !guard.config.checkpoints.enabled => {
            Check::note("checkpoints", "switched off in the config, so nothing can be undone")
        }
        None => Check::note("checkpoints", "not checked, as home is never a project; run `rootfence doctor` in one"),
        Some(store) => match store.check_writable() {
            Ok(()) => Check::ok("checkpoints", format!("can be saved for {}", store.root)),
            Err(error) => Check::problem(
                "checkpoints",
                format!("can't be saved: {error}"),
                "make that place and the project's .git writable, or free some space",
            ),
        },
    }
}
