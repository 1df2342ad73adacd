//! What `install` puts into a host's settings.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Scope, Target};
use crate::hosts::{Host, Layout};

/// Seconds that a host waits for the hook. The hook gives up well before, so that the host never does.
const TOOL_TIMEOUT: u64 = 30;
const PROMPT_TIMEOUT: u64 = 30;
const STOP_TIMEOUT: u64 = 600;

pub const DENY_RULES: [&str; 4] = ["Read(./.env)", "Read(./.env.*)", "Read(~/.ssh/**)", "Read(~/.aws/**)"];
const TEMPLATES: [&str; 3] = [".env.example", ".env.sample", ".env.template"];

const NEAR_HOME: [&str; 3] = ["~/*", "~/*/*", "~/*/*/*"];

#[rustfmt::skip]
const DOMAINS: [&str; 24] = [
    "github.com", "*.github.com", "*.githubusercontent.com", "gitlab.com", "bitbucket.org", "codeberg.org",
    "registry.npmjs.org", "registry.yarnpkg.com", "jsr.io", "pypi.org", "files.pythonhosted.org", "crates.io",
    "*.crates.io", "proxy.golang.org", "sum.golang.org", "rubygems.org", "*.rubygems.org", "repo.maven.apache.org",
    "repo1.maven.org", "*.gradle.org", "api.nuget.org", "*.packagist.org", "repo.hex.pm", "pub.dev",
];

pub enum Want {
    /// A member that must have this value.
    Member(&'static str, Value),
    /// A member that gets this value unless the user has given it one.
    Default(&'static str, Value),
    Item(&'static str, Value),
    /// The one entry of rootfence's for an event.
    Hook(&'static str, Value),
}

pub fn hooks(host: &Host, program: &str) -> Vec<Want> {
    let registration = &host.registration;
    let handler = |seconds: u64| {
        let units = Duration::from_secs(seconds).div_duration_f64(registration.timeout_unit).round() as u64;
        let mut handler = json!({"type": "command", registration.timeout_key: units});
        // With `args`, Claude Code starts the program without a shell.
        if host.is_claude() {
            (handler["command"], handler["args"]) = (program.into(), json!(["hook"]));
        } else {
            handler[registration.command_key] = shell_words::join([program, "hook", "--host", host.name]).into();
        }
        handler
    };
    let mut before_tool = handler(TOOL_TIMEOUT);
    if let Some((key, value)) = registration.fail_closed {
        before_tool[key] = value();
    }
    let matcher = host.tools.iter().map(|(name, _)| *name).collect::<Vec<_>>().join("|");
    let events = [
        (host.events.tool[0], before_tool),
        (host.events.prompt[0], handler(PROMPT_TIMEOUT)),
        (host.events.stop[0], handler(STOP_TIMEOUT)),
    ];
    let entries = events.into_iter().map(|(event, handler)| match registration.layout {
        Layout::Flat => Want::Hook(event, handler),
        Layout::Grouped if event == host.events.tool[0] => {
            Want::Hook(event, json!({"matcher": matcher, "hooks": [handler]}))
        }
        Layout::Grouped => Want::Hook(event, json!({"hooks": [handler]})),
    });
    (registration.layout == Layout::Flat)
        .then(|| Want::Default("version", json!(1)))
        .into_iter()
        .chain(entries)
        .collect()
}

/// A rule that starts with `!` takes its paths out of the rules before it.
pub fn deny_rules() -> Vec<Want> {
    let rules = DENY_RULES.map(str::to_owned).into_iter().chain(TEMPLATES.map(|name| format!("Read(!{name})")));
    rules.map(|rule| Want::Item("permissions.deny", rule.into())).collect()
}

pub fn sandbox(target: &Target, project: Option<&Path>, domains: &[String]) -> Vec<Want> {
    let mut wants = vec![
        Want::Member("sandbox.enabled", json!(true)),
        Want::Default("sandbox.allowUnsandboxedCommands", json!(false)),
        Want::Default("sandbox.network.strictAllowlist", json!(true)),
    ];
    // In a shared file this would keep a colleague without the sandbox's programs from starting the host at all.
    wants.extend((target.scope == Scope::User).then_some(Want::Default("sandbox.failIfUnavailable", json!(true))));
    let domains = DOMAINS.into_iter().chain(domains.iter().map(String::as_str));
    wants.extend(domains.map(|domain| Want::Item("sandbox.network.allowedDomains", domain.into())));
    // The sandbox ignores `!` rules, and reads a relative path from the settings' own folder unless they are a project's.
    let readable: Vec<String> = match target.scope {
        Scope::Project => TEMPLATES.map(|name| format!("./{name}")).to_vec(),
        Scope::User => {
            // With `~/**` the sandbox would walk all of home before every command.
            let near_home =
                |root: &&Path| root.strip_prefix(&target.home).is_ok_and(|rest| rest.iter().count() <= NEAR_HOME.len());
            let elsewhere = project.filter(|root| !near_home(root)).map(|root| root.display().to_string());
            let bases = NEAR_HOME.map(str::to_owned).into_iter().chain(elsewhere);
            bases.flat_map(|base| TEMPLATES.map(|name| format!("{base}/{name}"))).collect()
        }
    };
    wants.extend(readable.into_iter().map(|path| Want::Item("sandbox.filesystem.allowRead", path.into())));
    wants
}

/// The programs that the host's sandbox needs and this machine lacks.
pub fn missing_sandbox_programs() -> Vec<&'static str> {
    let needed: &[&str] = if cfg!(target_os = "macos") { &["sandbox-exec"] } else { &["bwrap", "socat"] };
    needed.iter().copied().filter(|name| crate::process::on_path(name).is_none()).collect()
}

pub const GET_SANDBOX_PROGRAMS: &str = "install the packages bubblewrap and socat (`sudo apt install bubblewrap socat`, or `dnf`), then run `rootfence install` again";
