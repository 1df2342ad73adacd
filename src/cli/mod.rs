//! The `rootfence` command: arguments in, one subcommand's output and exit status out.

mod approve;
mod arguments;
mod checkpoint;
mod diff;
mod doctor;
mod explain;
mod history;
mod install;
mod log;
mod patch;
mod remedy;
mod rules;
mod timeline;
mod trace;
mod trial;
mod undo;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command, Install, SettingsChoice};
use crate::guard::{Context, Guard};
use crate::hook;
use crate::hosts::{self, Host};
use crate::store::checkpoint::Record;
use crate::value::text;

/// Runs the command with this process's arguments.
pub fn run() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    // The hook runs on every tool call, so it doesn't wait for the argument parser to be built.
    match hook_host(args.get(1..).unwrap_or_default()) {
        Some(host) => hook::run(host),
        None => run_subcommand(&args),
    }
}

fn hook_host(args: &[OsString]) -> Option<&'static Host> {
    match args {
        // Some hosts drop a hook's arguments.
        [] if !io::stdin().is_terminal() => Some(hosts::CLAUDE),
        [hook] if hook == "hook" => Some(hosts::CLAUDE),
        [hook, flag, name] if hook == "hook" && flag == "--host" => hosts::named(name.to_str()?),
        _ => None,
    }
}

#[cold]
#[inline(never)]
fn run_subcommand(args: &[OsString]) -> ExitCode {
    let command = Arguments::parse_from(args).command;
    // `explain` keeps 1 for a command that is stopped.
    let failure = ExitCode::from(if matches!(command, Command::Explain(_)) { 2 } else { 1 });
    match dispatch(command, &mut anstream::stdout()) {
        Ok(status) => status,
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => failure,
        Err(error) => {
            let _ = writeln!(io::stderr(), "rootfence: {}", text::printable(&error.to_string()));
            if let Some(cause) = hosts::sandbox_as_cause(&error) {
                let _ = writeln!(io::stderr(), "The cause: {cause}. Run it in a terminal of your own.");
            }
            failure
        }
    }
}

fn dispatch(command: Command, out: &mut dyn Write) -> io::Result<ExitCode> {
    let context = match &command {
        Command::Hook(choice) => hook::run(choice.host),
        Command::Explain(arguments) => explain::context(arguments)?,
        Command::Undo(_) | Command::History(_) | Command::Checkpoint(_) => timeline::context(),
        Command::RecordStep { project, root } => Context::new(root).project(project),
        Command::Install(Install { settings: SettingsChoice { host, .. }, .. })
        | Command::Uninstall(SettingsChoice { host, .. })
        | Command::Doctor { host, .. } => Context::new(".").of_host(host.host),
        _ => Context::new("."),
    };
    let disk = context.disk();
    let guard = Guard::new(&context, &disk);
    match command {
        Command::Hook(_) => unreachable!("the hook never returns"),
        Command::Explain(arguments) => explain::run(&guard, &arguments, out),
        Command::Trial(arguments) => trial::run(&guard, &arguments, out),
        Command::Install(arguments) => install::install(&guard, &arguments, out),
        Command::Uninstall(choice) => install::uninstall(&guard, &choice, out),
        Command::Approve(arguments) => approve::run(&guard, &arguments, out),
        Command::Doctor { json, .. } => doctor::doctor(&guard, Format::of(json), out),
        Command::Selftest => doctor::selftest(&guard, out),
        Command::Undo(arguments) => undo::run(&guard, &arguments, out),
        Command::History(arguments) => history::run(&guard, &arguments, out),
        Command::RecordStep { .. } => hook::steps::record(&guard).map(|()| ExitCode::SUCCESS),
        Command::Checkpoint(command) => checkpoint::run(&guard, command, out),
        Command::Log(arguments) => log::run(&guard, &arguments, out),
        Command::Rules { json } => rules::list(&guard, Format::of(json), out),
        Command::Trust => rules::trust(&guard, out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "rootfence", &mut script);
            out.write_all(&script).map(|()| ExitCode::SUCCESS)
        }
        Command::Man => man(out).map(|()| ExitCode::SUCCESS),
    }
}

/// One page, with each subcommand's own help as a section.
fn man(out: &mut dyn Write) -> io::Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    // The subcommands have no pages of their own to refer to.
    let page = String::from_utf8_lossy(&page).replace("\nrootfence\\-", "\nrootfence ").replace("(1)\n", "\n");
    out.write_all(page.replace(".SH EXTRA", ".SH \"GETTING STARTED\"").as_bytes())?;
    let nested = command
        .get_subcommands()
        .flat_map(|subcommand| std::iter::once(subcommand).chain(subcommand.get_subcommands()));
    for subcommand in nested.filter(|subcommand| !subcommand.is_hide_set() && subcommand.get_arguments().count() > 1) {
        let mut section = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut section)?;
        let title = format!(".SH \"{}\"", subcommand.get_bin_name().unwrap_or(subcommand.get_name()).to_uppercase());
        out.write_all(String::from_utf8_lossy(&section).replace(".SH OPTIONS", &title).as_bytes())?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
}

impl Format {
    fn of(json: bool) -> Self {
        if json { Self::Json } else { Self::Text }
    }
}

fn print_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // JSON leaves these control characters bare, and a terminal would act on them.
    let escaped =
        |c: char| if ('\u{7f}'..='\u{9f}').contains(&c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    writeln!(out, "{}", serde_json::to_string_pretty(value)?.chars().map(escaped).collect::<String>())
}

fn status(is_good: bool) -> ExitCode {
    if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether the user has already said yes.
#[derive(Clone, Copy, PartialEq)]
enum Consent {
    Given,
    ToBeAsked,
}

impl Consent {
    fn of(yes: bool) -> Self {
        if yes { Self::Given } else { Self::ToBeAsked }
    }

    fn is_given_to(self, question: &str) -> io::Result<bool> {
        if self == Self::Given {
            return Ok(true);
        }
        eprint!("{question} [y/N] ");
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer)? == 0 {
            eprintln!("\nThere is no answer on standard input; `--yes` skips the question.");
        }
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}

fn time_of(record: &Record) -> jiff::Timestamp {
    jiff::Timestamp::from_second(record.time).unwrap_or_default()
}

fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
