//! The command line. Help, completions and the man page all come from these definitions.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use crate::effect::ShellKind;
use crate::hosts::{self, Host};
use crate::setup::permissions::Mode;

/// A guard for coding agents: it replays each shell command to the paths it would really touch, denies
/// catastrophes, asks before real losses, and makes what it lets through undoable.
#[derive(Parser)]
#[command(name = "rootfence", version, arg_required_else_help = true, after_help = "Start with `rootfence install`.")]
#[command(help_template = overview())]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add the hooks, deny rules and sandbox to an agent's settings
    Install(Install),
    /// Take out what `install` put in
    Uninstall(SettingsChoice),
    /// Check that the guard is on, and say how to fix what isn't
    #[command(after_help = "Exits 1 if there is a problem.")]
    Doctor {
        #[command(flatten)]
        host: HostChoice,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show what a command would touch, and the verdict on it, without running it
    #[command(after_help = "Exits 0 if the command would go ahead, 1 on ask or deny, and 2 on wrong usage.")]
    Explain(Explain),
    /// Show what would have been stopped in your past sessions of Claude Code and Codex
    #[command(after_help = "It runs and saves nothing. Exits 1 if it finds no transcript.")]
    Trial(Trial),
    /// Say yes to the newest call that was refused because the agent couldn't ask you
    #[command(after_help = "Exits 1 if nothing was approved.")]
    Approve(Approve),
    /// Bring back the newest loss, or just these paths; repeat to go further back
    #[command(after_help = "Exits 1 if it restores nothing, or not all.")]
    Undo(Undo),
    /// Tell which prompts and calls changed or lost which files
    History(History),
    /// Save, list, compare, restore and prune checkpoints
    #[command(subcommand)]
    Checkpoint(Checkpoint),
    /// Show what was denied, asked, approved and saved
    Log(Log),
    /// List the rules in force
    Rules {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Let this project's .rootfence.toml and added directories, exactly as they are now, loosen the guard
    Trust,
    /// Put every rule's examples through this binary, in a temporary tree
    Selftest,
    /// Answer one event from standard input; this is what the agent runs
    Hook(HostChoice),
    /// Print completions for a shell
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// What the hook runs in the background after a call
    #[command(name = crate::hook::steps::SUBCOMMAND, hide = true)]
    RecordStep { project: PathBuf, root: PathBuf },
}

#[derive(Args)]
pub struct Undo {
    /// Only these files and directories, from however far back
    pub paths: Vec<PathBuf>,
    /// Don't ask first
    #[arg(long, short)]
    pub yes: bool,
    /// Also delete the files that were made since, within what the checkpoint covers
    #[arg(long, conflicts_with = "paths")]
    pub exact: bool,
    /// Print one JSON array; without --yes it only says what would be restored
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct History {
    /// Only what happened to this file or directory
    pub path: Option<PathBuf>,
    /// Only the last N entries
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    pub limit: usize,
    /// Print one JSON array
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct HostChoice {
    /// The coding agent
    #[arg(long, value_name = "NAME", default_value = "claude", value_parser = host_parser())]
    pub host: &'static Host,
}

fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(hosts::ALL.map(|host| host.name)).map(|name| hosts::named(&name).unwrap_or(hosts::CLAUDE))
}

#[derive(Args)]
pub struct SettingsChoice {
    #[command(flatten)]
    pub host: HostChoice,
    /// Change this project's shared settings, and not the user's
    #[arg(long)]
    pub project: bool,
    /// Show the change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    pub settings: SettingsChoice,
    /// Let sandboxed commands reach this domain too; may be repeated
    #[arg(long, value_name = "DOMAIN", value_parser = domain, conflicts_with = "no_sandbox")]
    pub allow_domain: Vec<String>,
    /// Leave Claude Code's sandbox as it is
    #[arg(long)]
    pub no_sandbox: bool,
    /// Also keep every program in the sandbox from .env files and from the package managers' caches
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args)]
pub struct Approve {
    /// A command, in quotes, that the agent may run in this directory, instead of the newest refused call
    #[arg(conflicts_with_all = ["list", "revoke"])]
    pub command: Option<String>,
    /// That command is for the agent's PowerShell tool
    #[arg(long, requires = "command")]
    pub powershell: bool,
    /// Don't ask first
    #[arg(long, short)]
    pub yes: bool,
    /// Let that call pass in that project from now on, while the scripts that it runs are unchanged
    #[arg(long)]
    pub always: bool,
    /// List the approvals that hold
    #[arg(long, conflicts_with_all = ["yes", "always", "revoke"])]
    pub list: bool,
    /// Print the list as one JSON array
    #[arg(long, requires = "list")]
    pub json: bool,
    /// Take back the approval with this id, or `all`
    #[arg(long, value_name = "ID", conflicts_with = "always")]
    pub revoke: Option<String>,
}

fn domain(written: &str) -> Result<String, &'static str> {
    let is_domain = !written.is_empty() && written.chars().all(|c| c.is_alphanumeric() || "-._*:[]".contains(c));
    if is_domain {
        Ok(written.to_lowercase())
    } else {
        Err("give a host name such as example.com or *.example.com, without a scheme or path")
    }
}

#[derive(Args)]
pub struct Explain {
    /// The command, in quotes; or - to read it from standard input
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    pub command: Option<String>,
    /// Explain the text of this script
    #[arg(long, value_name = "SCRIPT")]
    pub file: Option<PathBuf>,
    /// Where the command starts [default: the current directory]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Where the agent was started [default: the same as --cwd]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The shell that runs it [default: by the script's ending; else zsh or Windows' PowerShell if that is yours, or bash]
    #[arg(long, value_parser = shell_names())]
    pub shell: Option<ShellKind>,
    /// Claude Code's permission mode [default: that of its settings]
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Checkpoint {
    /// Save the work tree now
    Save {
        /// A note to show in the list
        #[arg(long, short)]
        message: Option<String>,
    },
    /// List the checkpoints, newest first, with how many files restoring each would change
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Show what restoring a checkpoint would change, as a patch that `git apply` takes
    Diff {
        /// The checkpoint [default: the one that `undo` would restore]
        name: Option<String>,
        /// Only these files and directories
        paths: Vec<PathBuf>,
    },
    /// Put back a checkpoint's files, after saving the present ones
    Restore {
        /// The checkpoint, as `list` names it
        name: String,
        /// Only these files and directories
        paths: Vec<PathBuf>,
        /// Also delete the files that were made since, within what the checkpoint covers
        #[arg(long)]
        exact: bool,
        /// Accepted as for `undo`; a restore by name never asks
        #[arg(long, short)]
        yes: bool,
    },
    /// Drop the checkpoints that are past the configured age, count or size
    Prune,
}

#[derive(Args)]
pub struct Log {
    /// Only entries with this verdict
    #[arg(long, value_parser = ["deny", "ask", "approved", "observed", "saved"])]
    pub verdict: Option<String>,
    /// Only entries of this rule
    #[arg(long, value_name = "ID")]
    pub rule: Option<String>,
    /// Only entries of the project at DIR, or without DIR of this one
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    pub project: Option<PathBuf>,
    /// Only entries since a date (2026-03-01) or this long ago (30m, 2h, 7d)
    #[arg(long, value_name = "WHEN", value_parser = super::log::moment)]
    pub since: Option<jiff::Timestamp>,
    /// Only the last N entries
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    pub limit: usize,
    /// Print one JSON array
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Trial {
    /// Transcripts, or folders of them [default: those of Claude Code and Codex]
    pub paths: Vec<PathBuf>,
    /// Only calls since a date (2026-03-01) or this long ago (30m, 2h, 7d)
    #[arg(long, value_name = "WHEN", value_parser = super::log::moment)]
    pub since: Option<jiff::Timestamp>,
    /// How many calls to show for each rule
    #[arg(long, value_name = "N", default_value_t = 3)]
    pub examples: usize,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The top of `--help`, with the subcommands by task. clap itself has one list for them.
fn overview() -> String {
    const TASKS: [(&str, &[&str]); 5] = [
        ("Try it", &["explain", "trial", "rules"]),
        ("Set it up", &["install", "doctor", "trust", "selftest", "uninstall"]),
        ("When a call was stopped", &["approve", "log"]),
        ("When something was lost", &["undo", "history", "checkpoint"]),
        ("For other programs", &["hook", "completions", "man"]),
    ];
    let all = Command::augment_subcommands(clap::Command::new("rootfence"));
    let (heading, literal) = (all.get_styles().get_header(), all.get_styles().get_literal());
    let line =
        |name: &&str| Some(format!("  {literal}{name:11}{literal:#}  {}\n", all.find_subcommand(name)?.get_about()?));
    let task = |(title, names): &(&str, &[&str])| {
        format!("{heading}{title}:{heading:#}\n{}\n", String::from_iter(names.iter().filter_map(line)))
    };
    let tasks = String::from_iter(TASKS.iter().map(task));
    format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{tasks}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    )
}

fn shell_names() -> impl TypedValueParser<Value = ShellKind> {
    const SHELLS: [ShellKind; 4] = [ShellKind::Bash, ShellKind::Zsh, ShellKind::PowerShell, ShellKind::Cmd];
    let named = |name: String| SHELLS.into_iter().find(|shell| shell.name() == name).unwrap_or_default();
    PossibleValuesParser::new(SHELLS.map(ShellKind::name)).map(named)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_help_has_every_subcommand() {
        let help = Arguments::command().render_help().to_string();
        for subcommand in Arguments::command().get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
            assert!(help.contains(&format!("\n  {} ", subcommand.get_name())), "{help}");
        }
    }
}
