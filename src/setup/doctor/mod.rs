//! Is the guard really on? Each check says what it found, and each problem how to fix it.

mod hooks;
mod sandbox;
pub mod selftest;

use std::time::SystemTime;

use serde::Serialize;

use crate::effect::git::Address;
use crate::guard::Guard;
use crate::hosts::{self, FoundFrom, Host, Registration};
use crate::setup::install::handler::Handler;
use crate::setup::install::wanted::{KEY_RULES, STRICT_KEY_RULES};
use crate::setup::install::{Earlier, Installation, SandboxChoice, Scope, Strictness, program};
use crate::setup::permissions::HostSettings;
use crate::store::checkpoint::{Store, Watch};
use crate::store::log;
use crate::system::{AbsPath, process};
use crate::value::text;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, but the guard is on.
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

    fn advice(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Note, ..Self::problem(name, message, fix) }
    }

    fn problem(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { name, status: Status::Problem, message: message.into(), fix: Some(fix.into()) }
    }
}

pub struct Examination {
    pub checks: Vec<Check>,
    /// When the host last called the hook.
    pub last_call: Option<SystemTime>,
    /// Whether that was under its present settings.
    pub is_proven: bool,
}

/// Examines the guard's host.
pub fn examine(guard: &Guard<'_>) -> Examination {
    let (host, settings) = (guard.context.host, HostSettings::load(guard));
    let installs: Vec<(Scope, Earlier)> = [Scope::User, Scope::Project]
        .into_iter()
        .filter_map(|scope| Some((scope, Installation::new(guard, scope).earlier()?)))
        .collect();
    let install = &install_again(host, installs.first());
    let mut checks = ignored_files(host, &settings, install);
    checks.extend(hooks::examine(host, &settings, &guard.project_directory().to_os(), install));
    checks.extend(programs(guard, &settings, install));
    checks.extend(reach(guard, &settings));
    let last_call = log::calls::last(&guard.context.folders, host);
    let is_proven = last_call.is_some_and(|call| hooks_changed(host, &settings).is_none_or(|change| change <= call));
    checks.push(called(host, last_call, is_proven));
    checks.extend(installs.iter().filter(|(_, earlier)| earlier.is_outdated).map(|outdated| {
        let message = "an earlier release wrote these settings, and this one writes better ones";
        Check::advice("install", message, install_again(host, Some(outdated)))
    }));
    if host.is_claude() {
        checks.extend(sandbox::examine(guard, &settings, installs.first().map(|(_, earlier)| earlier), install));
        checks.extend(permission_rules(&settings));
    }
    checks.extend(config(guard));
    checks.push(checkpoints(guard));
    checks.extend(uncovered(guard));
    checks.extend(old_git(guard));
    let has_stop_hook = host.events.stop.iter().any(|event| !settings.handlers(event).is_empty());
    if guard.config.verify.is_some() && !(has_stop_hook && guard.config.checkpoints.enabled) {
        checks.push(Check::problem(
            "verify",
            "the check after a turn never runs",
            "it needs checkpoints, and the hooks that `rootfence install` adds",
        ));
    }
    Examination { checks, last_call, is_proven }
}

/// The advice to run `install`, with the options of an earlier one.
fn install_again(host: &Host, earlier: Option<&(Scope, Earlier)>) -> String {
    let mut options = if host.is_claude() { String::new() } else { format!(" --host {}", host.name) };
    if let Some((scope, Earlier { choices, .. })) = earlier {
        let given = [
            (*scope == Scope::Project, " --project"),
            (choices.strictness == Strictness::Strict, " --strict"),
            (choices.sandbox == SandboxChoice::Declined && host.is_claude(), " --no-sandbox"),
        ];
        options.extend(given.into_iter().filter(|(is_given, _)| *is_given).map(|(_, option)| option));
    }
    format!("run `rootfence install{options}`")
}

fn ignored_files(host: &Host, settings: &HostSettings, install: &str) -> Vec<Check> {
    let (mut checks, is_plugin) = (Vec::new(), matches!(host.registration, Registration::Plugin(_)));
    for file in &settings.ignored {
        for fault in &file.faults {
            let message = format!("{}: {fault}", file.path.display());
            let fix = format!("mend that; until then {} ignores the whole file", host.title);
            checks.push(match file.has_guard {
                true if is_plugin => Check::problem("plugin", message, install),
                false if is_plugin => Check::advice("plugin", message, "if it is your own, give it another name"),
                true => Check::problem("settings", message, format!("{fix}, and rootfence's hooks with it")),
                false => Check::advice("settings", message, fix),
            });
        }
    }
    checks
}

/// What may keep the host from the files that have the hook.
fn reach(guard: &Guard<'_>, settings: &HostSettings) -> Vec<Check> {
    let (host, mut checks) = (guard.context.host, Vec::new());
    let title = host.title;
    if let Some(name) = host.files.moved_unclearly(|name| guard.context.variable(name)) {
        let message = format!("{name} is no absolute path, so {title} may look for its settings somewhere else");
        checks.push(Check::problem("settings", message, format!("set {name} to an absolute path, and install again")));
    }
    let with_hook = Vec::from_iter(settings.with_hook(host));
    if !with_hook.is_empty()
        && with_hook.iter().all(|file| file.is_shared())
        && host.files.found_from == FoundFrom::TheirOwnFolder
    {
        let message = format!(
            "{title} uses the project's hook only when it is started in this folder, and you trust the folder there"
        );
        checks.push(Check::advice(
            "project",
            message,
            format!("to be guarded everywhere, {}", install_again(host, None)),
        ));
    } else if with_hook.len() > 1 {
        checks.push(Check::note("hook", "it is in more than one file, so messages and log entries may come twice"));
    }
    if with_hook.is_empty() {
        let is_installed = |other: &&'static Host| {
            let context = guard.context.clone().of_host(other);
            other.name != host.name
                && HostSettings::load(&Guard::new(&context, &context.disk())).with_hook(other).next().is_some()
        };
        let advice = |other: &Host| {
            format!("rootfence is installed for {}: see `rootfence doctor --host {}`", other.title, other.name)
        };
        checks.extend(hosts::ALL.into_iter().filter(is_installed).map(|other| Check::note("others", advice(other))));
    }
    checks
}

/// What is amiss with the programs that the hooks name, although they answer.
fn programs(guard: &Guard<'_>, settings: &HostSettings, install: &str) -> Vec<Check> {
    let copy = program::copy_path(&guard.context.folders);
    let check = |handler: Handler| {
        let path = process::on_path(&handler.program).unwrap_or_else(|| handler.program.into());
        if program::is_script(&path) {
            let message = format!("{} is a script that starts rootfence, which slows every call", path.display());
            Some(Check::advice("program", message, "put the native binary in its place, or before it on the PATH"))
        } else if path == copy && copy.exists() && !program::equals_this_binary(&copy) {
            Some(Check::advice("program", "the hook runs a copy of another version of rootfence", install))
        } else {
            None
        }
    };
    settings.handlers(guard.context.host.events.tool[0]).into_iter().filter_map(check).collect()
}

/// When the last of the files with the hook in them was changed.
fn hooks_changed(host: &Host, settings: &HostSettings) -> Option<SystemTime> {
    settings
        .with_hook(host)
        .filter_map(|file| std::fs::metadata(&file.path).and_then(|file| file.modified()).ok())
        .max()
}

/// A real call shows that nothing keeps the host from the hook, whether or not `doctor` knows to look for it.
fn called(host: &Host, last_call: Option<SystemTime>, is_proven: bool) -> Check {
    let title = host.title;
    let Some(time) = last_call else {
        return Check::note("called", format!("{title} hasn't called the hook yet"));
    };
    let message = format!("{title} last called the hook {}", text::ago(time.elapsed().unwrap_or_default()));
    match is_proven {
        true => Check::ok("called", message),
        false => Check::note("called", format!("{message}, before its settings were changed")),
    }
}

fn permission_rules(settings: &HostSettings) -> Vec<Check> {
    let is_denied = |rule: &str| settings.strings("/permissions/deny").any(|(written, _)| written == rule);
    let pairs = KEY_RULES.into_iter().zip(STRICT_KEY_RULES);
    let missing: Vec<&str> =
        pairs.filter(|(rule, wider)| !is_denied(rule) && !is_denied(wider)).map(|(rule, _)| rule).collect();
    let secrets = match missing.is_empty() {
        true => Check::ok("permissions", "deny rules cover the keys in ~/.ssh and ~/.aws"),
        false => Check::note(
            "permissions",
            format!("only the hook guards your keys, as there is no deny rule {}", missing.join(", ")),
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
    checks.extend(config.settings.observes.then(|| Check::note("config", "`observe` is on, so an ask is only logged")));
    let added = guard.host_settings().added(&guard.context.folders);
    checks.extend(added.iter().filter(|added| !added.counts(guard.places.disk)).map(|added| {
        let message = format!("{} adds directories, which count as project only after `rootfence trust`", added.file);
        Check::note("config", message)
    }));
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
    match guard.work_tree().map(|root| Store::new(guard, &policy, root)) {
        _ if !guard.config.checkpoints.enabled => {
            Check::note("checkpoints", "switched off in the config, so nothing can be undone")
        }
        None => Check::note("checkpoints", "not checked, as home is never a project; run `rootfence doctor` in one"),
        Some(store) => match store.check_writable() {
            Ok(()) => Check::ok("checkpoints", format!("can be saved for {}", store.root)),
            Err(error) if let Some(cause) = hosts::sandbox_as_cause(&error) => {
                Check::note("checkpoints", format!("not checked: {cause}. The hook runs outside it"))
            }
            Err(error) => Check::problem(
                "checkpoints",
                format!("can't be saved: {error}"),
                "make that place and the project's .git writable, or free some space",
            ),
        },
    }
}

/// What an unknown program could destroy for good, because a prompt's checkpoint has no room for it.
fn uncovered(guard: &Guard<'_>) -> Option<Check> {
    let (policy, root) = (guard.policy(), guard.work_tree().filter(|_| guard.config.checkpoints.enabled)?);
    let uncovered = Store::new(guard, &policy, root).uncovered(&Watch::reporting(&|_| {})).ok()?;
    let message = format!("too large to be covered, so saved only before a command that names it: {uncovered}");
    let fix = "keep a copy of your own, or raise `checkpoints.max-ignored-mb` and `max-file-mb`";
    (!uncovered.is_empty()).then(|| Check::advice("coverage", message, fix))
}
