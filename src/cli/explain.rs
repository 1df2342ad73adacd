//! `rootfence explain`.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::arguments::Explain;
use crate::cli::{remedy, trace};
use crate::effect::ShellKind;
use crate::guard::{AskFate, Context, Guard, Report};
use crate::hosts;
use crate::hosts::ToolCall;
use crate::limits;
use crate::setup::permissions::{Hook, HostSettings, Ignored, Prediction};
use crate::store::approvals::{Approvals, Ask};
use crate::system::platform::NATIVE;
use crate::value::text;

#[derive(Serialize)]
struct Explanation<'a> {
    #[serde(flatten)]
    report: &'a Report,
    host: Prediction,
}

pub fn context(arguments: &Explain) -> io::Result<Context> {
    for (flag, directory) in [("--cwd", &arguments.cwd), ("--root", &arguments.root)] {
        if let Some(directory) = directory.as_ref().filter(|directory| !directory.is_dir()) {
            return Err(io::Error::other(format!("{flag} {}: there is no such directory", directory.display())));
        }
    }
    let cwd = arguments.cwd.as_deref().unwrap_or(Path::new("."));
    let context = Context::new(cwd).project(arguments.root.as_deref().unwrap_or(cwd));
    Ok(shell(arguments).into_iter().fold(context, Context::shell))
}

fn shell(arguments: &Explain) -> Option<ShellKind> {
    let by_ending = || match arguments.file.as_ref()?.extension()?.to_ascii_lowercase().to_str()? {
        "ps1" => Some(ShellKind::PowerShell),
        "bat" | "cmd" => Some(ShellKind::Cmd),
        _ => None,
    };
    // Git Bash sets the variable.
    let of_system = (NATIVE.is_windows() && std::env::var_os("SHELL").is_none()).then_some(ShellKind::PowerShell);
    arguments.shell.or_else(by_ending).or(of_system)
}

fn command(arguments: &Explain) -> io::Result<String> {
    let (name, source): (String, io::Result<Box<dyn Read>>) = match (&arguments.file, arguments.command.as_deref()) {
        (Some(file), _) => {
            (file.display().to_string(), std::fs::File::open(file).map(|file| Box::new(file) as Box<dyn Read>))
        }
        (None, Some("-")) => ("standard input".to_owned(), Ok(Box::new(io::stdin()))),
        (None, command) => return Ok(command.unwrap_or("").to_owned()),
    };
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(limits::PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read.map_err(|error| io::Error::other(format!("{name}: {error}")))? {
        length if length > limits::PAYLOAD_BYTES => {
            Err(io::Error::other(format!("{name} is larger than the limit of {} MB", limits::PAYLOAD_BYTES >> 20)))
        }
        _ => Ok(text::lossy(&text::from_file(&bytes)).replace("\r\n", "\n")),
    }
}

pub fn run(guard: &Guard<'_>, arguments: &Explain, out: &mut dyn Write) -> io::Result<ExitCode> {
    let command = command(arguments)?;
    let report = guard.command(&command);
    let is_powershell = shell(arguments) == Some(ShellKind::PowerShell);
    let call = if is_powershell { ToolCall::of_powershell(&command) } else { ToolCall::of_command(&command) };
    let settings = HostSettings::load(guard);
    let mode = arguments.mode.unwrap_or_else(|| settings.default_mode());
    let hook = Hook {
        report: &report,
        fate_of_ask: if report.is_approvable() {
            guard.fate_of_ask(&call, &report, Some(&mode.name()))
        } else {
            AskFate::Prompts
        },
        is_approved: report.is_approvable()
            && (guard.config.settings.observes
                || Approvals(&guard.context.folders).covering(&Ask::new(guard, &call, &report)).is_some()),
        is_bash: !matches!(shell(arguments), Some(ShellKind::PowerShell | ShellKind::Cmd)),
    };
    let host = settings.predict(&command, &guard.context.cwd, &hook, mode);
    if arguments.json {
        super::print_json(out, &Explanation { report: &report, host })?;
    } else {
        write!(out, "{}", trace::render(&command, &report, guard.places.disk))?;
        let installed = if settings.handlers(hosts::CLAUDE.events.tool[0]).is_empty() {
            " (That assumes the hook: see `rootfence install`.)"
        } else {
            ""
        };
        writeln!(out, "\n{host}{installed}")?;
        if hook.is_approved && guard.config.settings.observes {
            writeln!(out, "`observe` is on in the config, so the hook only logs this ask.")?;
        } else if hook.is_approved {
            writeln!(out, "You have approved it, so the hook lets it pass: see `rootfence approve --list`.")?;
        } else if let Some(hint) = remedy::suggest(guard, &report, &command, shell(arguments)) {
            writeln!(out, "{hint}")?;
        }
        let ignored =
            |file: &Ignored| format!("Claude Code ignores {}: {}", file.path.display(), file.faults.join("; "));
        let problems = report.notices.iter().cloned().chain(settings.ignored.iter().map(ignored));
        problems
            .into_iter()
            .try_for_each(|problem| writeln!(io::stderr(), "warning: {}", text::printable(&problem)))?;
    }
    Ok(super::status(!report.verdict.stops()))
}
