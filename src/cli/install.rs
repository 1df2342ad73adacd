//! `rootfence install` and `rootfence uninstall`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::arguments::{Install, SettingsChoice};
use super::{Format, diff, doctor};
use crate::guard::Guard;
use crate::hosts::Host;
use crate::install::{Plan, Scope, Target, wanted};
use crate::permissions::HostSettings;
use crate::policy::Verdict;
use crate::value::text;

const SANDBOX_CHANGES: &str = "\
What the sandbox changes for the agent's commands:
  - They write only inside the project, and reach only the listed domains. Add one with `--allow-domain`.
  - The deny rules bind every program in it: an app can't load .env, and git can't use your SSH keys.
    Templates such as .env.example stay readable.
  - To exempt a program, add a pattern such as \"git push *\" or \"npm run dev\" to `sandbox.excludedCommands`.
    The hook still judges it.";

fn target(guard: &Guard<'_>, choice: &SettingsChoice) -> io::Result<Target> {
    if choice.project && guard.places.project.is_none() {
        return Err(io::Error::other("home and / are never a project; run `--project` inside one"));
    }
    let scope = if choice.project { Scope::Project } else { Scope::User };
    Ok(Target::new(choice.host.host, scope, &guard.context.folders, &super::project_directory(guard)))
}

fn left_alone(error: &io::Error) -> io::Error {
    io::Error::other(format!("{error}. Nothing was changed"))
}

fn shown(target: &Target) -> String {
    text::printable(&target.file.display().to_string())
}

fn rehearse(target: &Target, plan: &Plan, out: &mut dyn Write) -> io::Result<ExitCode> {
    if plan.before != plan.after {
        writeln!(out, "--- {0}\n+++ {0}", shown(target))?;
        diff::unified(plan.before.as_deref().unwrap_or(""), plan.after.as_deref().unwrap_or(""), out)?;
    }
    writeln!(
        out,
        "{}",
        if plan.before == plan.after {
            "There is nothing to change."
        } else {
            "This was a dry run: nothing was written."
        }
    )?;
    Ok(ExitCode::SUCCESS)
}

pub fn install(guard: &Guard<'_>, arguments: &Install, out: &mut dyn Write) -> io::Result<ExitCode> {
    let (host, target) = (arguments.settings.host.host, target(guard, &arguments.settings)?);
    let is_claude = host.is_claude();
    if !is_claude && !arguments.allow_domain.is_empty() {
        return Err(io::Error::other(format!(
            "`--allow-domain` sets Claude Code's sandbox; {} has its own settings for that",
            host.title
        )));
    }
    let own_path = std::env::current_exe()?
        .into_os_string()
        .into_string()
        .map_err(|_| io::Error::other("rootfence's own path isn't UTF-8, so JSON can't hold it"))?;
    let mut wants = wanted::hooks(host, if target.scope == Scope::Project { "rootfence" } else { &own_path });
    let (wants_sandbox, missing) = (is_claude && !arguments.no_sandbox, wanted::missing_sandbox_programs());
    if is_claude {
        wants.extend(wanted::deny_rules());
    }
    if wants_sandbox && missing.is_empty() {
        let project =
            guard.places.project.as_ref().filter(|project| project.repo.is_some()).map(|project| project.root.to_os());
        wants.extend(wanted::sandbox(&target, project.as_deref(), &arguments.allow_domain));
    }
    let plan = target.plan_install(&wants).map_err(|error| left_alone(&error))?;
    if arguments.settings.dry_run {
        return rehearse(&target, &plan, out);
    }
    target.apply(&plan)?;

    if plan.before == plan.after {
        writeln!(out, "{} is up to date.", shown(&target))?;
    } else {
        writeln!(
            out,
            "Installed in {}. Start a new {} session to be sure that it applies.",
            shown(&target),
            host.title
        )?;
        if wants_sandbox && missing.is_empty() {
            writeln!(out, "\n{SANDBOX_CHANGES}")?;
        }
    }
    if wants_sandbox && !missing.is_empty() {
        writeln!(
            out,
            "\nThe sandbox is left off, because it needs {}: {}.",
            missing.join(" and "),
            wanted::GET_SANDBOX_PROGRAMS
        )?;
    }
    remarks(guard, host, &target).iter().try_for_each(|remark| writeln!(out, "\n{remark}"))?;
    writeln!(out)?;
    doctor::doctor(guard, host, Format::Text, out).map(|_| ExitCode::SUCCESS)
}

fn remarks(guard: &Guard<'_>, host: &Host, target: &Target) -> Vec<String> {
    let mut remarks = Vec::new();
    if target.scope == Scope::Project {
        remarks.push("Everybody who works in this project needs rootfence on their PATH, or their agent's tool calls may be refused.".to_owned());
    }
    if !host.honours.contains(&Verdict::Ask) {
        remarks.push(format!("{} can't ask on a hook's behalf. Where rootfence would ask, the call is refused and the agent is told to get you.", host.title));
    }
    let folders = &guard.context.folders;
    let settings = HostSettings::load(host, folders, &super::project_directory(guard));
    let outside: Vec<String> = settings
        .additional_directories()
        .filter(|directory| guard.places.root_of(directory).is_none())
        .map(|directory| text::lossy(&directory.abbreviated(&folders.home)))
        .collect();
    if !outside.is_empty() {
        let line = text::printable(&serde_json::Value::from(outside).to_string());
        remarks.push(format!(
            "{} has additional directories. To count them as project, put this in {}:\n  roots = {line}",
            host.title,
            folders.config_file()
        ));
    }
    remarks
}

pub fn uninstall(guard: &Guard<'_>, choice: &SettingsChoice, out: &mut dyn Write) -> io::Result<ExitCode> {
    let target = target(guard, choice)?;
    let plan = target.plan_uninstall().map_err(|error| left_alone(&error))?;
    if choice.dry_run {
        return rehearse(&target, &plan, out);
    }
    target.apply(&plan)?;
    match (plan.before == plan.after, plan.had_receipt) {
        (true, _) => {
            writeln!(out, "rootfence isn't in {}. `--project` and `--host` choose another file.", shown(&target))?
        }
        (false, true) => writeln!(
            out,
            "Took rootfence out of {}. Checkpoints and the log stay in {}.",
            shown(&target),
            guard.context.folders.state
        )?,
        (false, false) => writeln!(
            out,
            "Took rootfence's hooks out of {}. There is no record of installing there, so any deny rules and sandbox settings stay.",
            shown(&target)
        )?,
    }
    Ok(ExitCode::SUCCESS)
}
