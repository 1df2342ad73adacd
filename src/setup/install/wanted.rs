//! What `install` puts into a host's settings.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Scope, Strictness};
use crate::hosts::{Entries, FailClosed, Host, Layout, OnWindows};
use crate::replay::programs::windows;
use crate::system::AbsPath;
use crate::system::platform;
use crate::value::text;

/// Seconds that a host waits for the hook. The hook gives up well before, so that the host never does.
const TOOL_TIMEOUT: u64 = 30;
const PROMPT_TIMEOUT: u64 = 30;
const STOP_TIMEOUT: u64 = 600;

const MCP_TOOLS: &str = "mcp_.*";

/// A deny rule also refuses a filter that shows no value, so these name only files with nothing else in them.
pub const KEY_RULES: [&str; 2] = ["Read(~/.ssh/id_*)", "Read(~/.aws/credentials)"];
pub const STRICT_KEY_RULES: [&str; 2] = ["Read(~/.ssh/**)", "Read(~/.aws/**)"];
/// These also keep an app in the sandbox from loading its `.env`, and the Write tool from making a `.env.test`.
pub const STRICT_RULES: [&str; 2] = ["Read(./.env)", "Read(./.env.*)"];
/// What an everyday install hides in the sandbox, and the settings in there that stay readable.
const KEY_FOLDERS: [&str; 2] = ["~/.ssh", "~/.aws"];
const KEY_SETTINGS: [&str; 4] = ["~/.ssh/config", "~/.ssh/known_hosts", "~/.ssh/authorized_keys", "~/.aws/config"];
const TEMPLATES: [&str; 3] = [".env.example", ".env.sample", ".env.template"];

/// Where projects usually lie. With `~/**` the sandbox would walk all of home before every command.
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
    /// The items that an earlier `install` put into this list stay, if they pass the test.
    Earlier(&'static str, fn(&str) -> bool),
    /// The one entry of rootfence's for an event.
    Hook(&'static str, Value),
}

pub fn hooks(host: &Host, registration: &Entries, program: &str) -> Vec<Want> {
    let for_sh = shell_words::join([program, "hook", "--host", host.name]);
    let handler = |seconds: u64| {
        let units = Duration::from_secs(seconds).div_duration_f64(registration.timeout_unit).round() as u64;
        let mut handler = json!({"type": "command", registration.timeout_key: units});
        // With `args`, Claude Code starts the program without a shell.
        if host.is_claude() {
            (handler["command"], handler["args"]) = (program.into(), json!(["hook"]));
        } else if platform::NATIVE.is_windows() {
            let line = format!("{} hook --host {}", for_powershell(program), host.name).into();
            match registration.on_windows {
                OnWindows::Nothing => handler[registration.command_key] = line,
                OnWindows::Key(key) => handler[key] = line,
                OnWindows::Member(key, value) => {
                    (handler[registration.command_key], handler[key]) = (line, value.into())
                }
            }
        } else {
            handler[registration.command_key] = for_sh.clone().into();
        }
        handler
    };
    let mut before_tool = handler(TOOL_TIMEOUT);
    match registration.fail_closed {
        FailClosed::With(key, value) => before_tool[key] = value.into(),
        FailClosed::ByStatus if !platform::NATIVE.is_windows() => {
            before_tool[registration.command_key] = [&for_sh, FailClosed::OR_REFUSE].concat().into();
        }
        FailClosed::ByStatus | FailClosed::Unusable(_) | FailClosed::NotOffered => {}
    }
    let judged: Vec<&str> = host.tools.iter().map(|(name, _)| *name).chain([MCP_TOOLS]).collect();
    let mut events = vec![
        (host.events.tool[0], &judged[..], before_tool),
        (host.events.prompt[0], &[], handler(PROMPT_TIMEOUT)),
        (host.events.stop[0], &[], handler(STOP_TIMEOUT)),
    ];
    events.extend(host.events.directory_added.first().map(|event| (*event, &[][..], handler(PROMPT_TIMEOUT))));
    events.extend(host.events.after_tool.iter().map(|event| (*event, &judged[..], handler(TOOL_TIMEOUT))));
    let entries = events.into_iter().map(|(event, tools, handler)| match registration.layout {
        Layout::Flat => Want::Hook(event, handler),
        Layout::Grouped if tools.is_empty() => Want::Hook(event, json!({"hooks": [handler]})),
        Layout::Grouped => Want::Hook(event, json!({"matcher": tools.join("|"), "hooks": [handler]})),
    });
    (registration.layout == Layout::Flat)
        .then(|| Want::Default("version", json!(1)))
        .into_iter()
        .chain(entries)
        .collect()
}

/// A plain path runs as it is, in cmd.exe too. Another is quoted, and then needs the call operator.
fn for_powershell(program: &str) -> String {
    if program.chars().all(|c| c.is_ascii_alphanumeric() || r":\/._-".contains(c)) {
        return program.to_owned();
    }
    format!("& {}", windows::quoted_for_powershell(program))
}

fn items(path: &'static str, items: impl IntoIterator<Item = impl Into<Value>>) -> impl Iterator<Item = Want> {
    items.into_iter().map(move |item| Want::Item(path, item.into()))
}

pub fn deny_rules(strictness: Strictness) -> Vec<Want> {
    let rules: Vec<String> = match strictness {
        Strictness::Everyday => KEY_RULES.map(str::to_owned).into(),
        // A rule that starts with `!` takes its paths out of the rules before it.
        Strictness::Strict => (STRICT_RULES.map(str::to_owned).into_iter())
            .chain(TEMPLATES.map(|name| format!("Read(!{name})")))
            .chain(STRICT_KEY_RULES.map(str::to_owned))
            .collect(),
    };
    items("permissions.deny", rules).collect()
}

pub fn sandbox(scope: Scope, domains: &[String]) -> Vec<Want> {
    let mut wants = vec![
        Want::Member("sandbox.enabled", json!(true)),
        Want::Default("sandbox.allowUnsandboxedCommands", json!(false)),
        Want::Default("sandbox.network.strictAllowlist", json!(true)),
        Want::Earlier("sandbox.network.allowedDomains", |_| true),
    ];
    // In a shared file this would keep a colleague without the sandbox's programs from starting the host at all.
    wants.extend((scope == Scope::User).then_some(Want::Default("sandbox.failIfUnavailable", json!(true))));
    wants
        .extend(items("sandbox.network.allowedDomains", DOMAINS.into_iter().chain(domains.iter().map(String::as_str))));
    wants
}

/// What an everyday install hides and opens in the sandbox.
pub fn everyday_openings(caches: &[AbsPath], home: &AbsPath) -> Vec<Want> {
    let caches = caches.iter().map(|cache| text::lossy(&cache.abbreviated(home)));
    items("sandbox.filesystem.denyRead", KEY_FOLDERS)
        .chain(items("sandbox.filesystem.allowRead", KEY_SETTINGS))
        .chain(items("sandbox.filesystem.allowWrite", caches))
        .collect()
}

/// What a strict one opens: the templates, for which the sandbox ignores the `!` rules. It reads a relative path from
/// the settings' own folder unless they are a project's.
pub fn strict_openings(scope: Scope, project: Option<&AbsPath>, home: &AbsPath) -> Vec<Want> {
    let is_near_home =
        |root: &AbsPath| root.relative_to(home).is_some_and(|rest| rest.split('/').count() <= NEAR_HOME.len());
    let far_away = project.filter(|root| !is_near_home(root)).map(|root| text::lossy(root.as_str()));
    let bases: Vec<String> = match scope {
        Scope::Project => vec![".".to_owned()],
        Scope::User => NEAR_HOME.map(str::to_owned).into_iter().chain(far_away).collect(),
    };
    let templates = bases.iter().flat_map(|base| TEMPLATES.map(|name| format!("{base}/{name}")));
    let of_other_projects =
        Want::Earlier("sandbox.filesystem.allowRead", |path| TEMPLATES.iter().any(|name| path.ends_with(name)));
    items("sandbox.filesystem.allowRead", templates).chain([of_other_projects]).collect()
}

/// The programs that the host's sandbox needs and this machine lacks.
pub fn missing_sandbox_programs() -> Vec<&'static str> {
    let needed: &[&str] = match platform::NATIVE.sandbox {
        platform::Sandbox::Seatbelt => &["sandbox-exec"],
        platform::Sandbox::None => return vec!["WSL"],
        platform::Sandbox::Bubblewrap => &["bwrap", "socat"],
    };
    needed.iter().copied().filter(|name| crate::system::process::on_path(name).is_none()).collect()
}

pub const GET_SANDBOX_PROGRAMS: &str = "install the packages bubblewrap and socat (`sudo apt install bubblewrap socat`, or `dnf`), then run `rootfence install` again";
