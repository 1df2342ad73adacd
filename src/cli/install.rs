//! `rootfence install` and `rootfence uninstall`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::arguments::{Install, SettingsChoice};
use super::{Format, diff, doctor};
use crate::guard::Guard;
use crate::hosts::{Asks, Host, Registration};
use crate::setup::install::program::{self, Program};
use crate::setup::install::wanted::{self, Want};
use crate::setup::install::{Choices, Earlier, Installation, Plan, SandboxChoice, Scope, Strictness, caches, plugin};
use crate::setup::permissions::HostSettings;
use crate::store::placeholders;
use crate::system::AbsPath;
use crate::system::platform;
use crate::value::text;

const EVERYDAY_SANDBOX: &str = "\
What the sandbox changes for the agent's commands:
  - They write only inside the project and to the package managers' caches.
  - They reach only the listed domains. Add one with `--allow-domain`.
  - git can't use your SSH keys, or change .git/config. To exempt a command, add a pattern such as \"git push *\" to
    `sandbox.excludedCommands`. The hook still judges it.";

const STRICT_SANDBOX: &str = "\
What the sandbox changes for the agent's commands:
  - They write only inside the project, so npm, cargo and uv can't use their caches.
  - They reach only the listed domains. Add one with `--allow-domain`.
  - The deny rules bind every program in it: an app can't load .env, and git can't use your SSH keys.
    Templates such as .env.example stay readable.
  - To exempt a command, add a pattern such as \"git push *\" or \"npm run dev\" to `sandbox.excludedCommands`.
    The hook still judges it.";

/// What `install` does about Claude Code's sandbox.
#[derive(Clone, Copy, PartialEq)]
enum Sandbox {
    SetUp,
    /// `--no-sandbox` leaves on the one that an earlier `install` turned on.
    KeptUp,
    /// It is on, and none of rootfence's business.
    UsersOwn,
    LacksPrograms,
    Off,
}

impl Sandbox {
    fn of(target: &Installation, earlier: Option<&Earlier>, choice: SandboxChoice) -> Self {
        match choice {
            SandboxChoice::Wanted if wanted::missing_sandbox_programs().is_empty() => Self::SetUp,
            _ if target.has_sandbox_on() && earlier.is_some_and(|earlier| earlier.turned_sandbox_on) => Self::KeptUp,
            _ if target.has_sandbox_on() => Self::UsersOwn,
            SandboxChoice::Wanted => Self::LacksPrograms,
            SandboxChoice::Declined => Self::Off,
        }
    }

    fn is_rootfences(self) -> bool {
        matches!(self, Self::SetUp | Self::KeptUp)
    }
}

fn target(guard: &Guard<'_>, choice: &SettingsChoice) -> io::Result<Installation> {
    if choice.project && guard.places.project.is_none() {
        return Err(io::Error::other("home and / are never a project; run `--project` inside one"));
    }
    let moved = guard.context.host.files.moved_unclearly(|name| guard.context.variable(name));
    if let Some(name) = moved.filter(|_| !choice.project) {
        return Err(io::Error::other(format!("{name} must be an absolute path, without `~`. Nothing was changed")));
    }
    let scope = if choice.project { Scope::Project } else { Scope::User };
    Ok(Installation::new(guard, scope))
}

fn left_alone(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{error}. Nothing was changed"))
}

fn shown(target: &Installation) -> String {
    text::printable(&target.file.display().to_string())
}

fn rehearse(target: &Installation, plan: &Plan, out: &mut dyn Write) -> io::Result<ExitCode> {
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

fn check_options(host: &Host, arguments: &Install) -> io::Result<()> {
    let claudes_own = [(!arguments.allow_domain.is_empty(), "--allow-domain"), (arguments.strict, "--strict")];
    if let Some((_, option)) = claudes_own.iter().find(|(is_given, _)| *is_given && !host.is_claude()) {
        let title = host.title;
        return Err(io::Error::other(format!(
            "`{option}` sets Claude Code's sandbox; {title} has its own settings for that"
        )));
    }
    Ok(())
}

pub fn install(guard: &Guard<'_>, arguments: &Install, out: &mut dyn Write) -> io::Result<ExitCode> {
    let (host, target) = (guard.context.host, target(guard, &arguments.settings)?);
    check_options(host, arguments)?;
    let choices = Choices {
        strictness: if arguments.strict { Strictness::Strict } else { Strictness::Everyday },
        sandbox: if arguments.no_sandbox { SandboxChoice::Declined } else { SandboxChoice::Wanted },
    };
    let earlier = target.earlier();
    let sandbox = if host.is_claude() { Sandbox::of(&target, earlier.as_ref(), choices.sandbox) } else { Sandbox::Off };
    let home = &guard.context.folders.home;
    let caches = match target.scope {
        _ if !sandbox.is_rootfences() || arguments.strict => Vec::new(),
        Scope::User => caches::of_this_user(home),
        Scope::Project => caches::common(home),
    };
    // A shared file gets the bare name, since everybody has the binary somewhere else.
    let program = match target.scope {
        Scope::User => Program::choose(&guard.context.folders)?,
        Scope::Project => Program::InPlace("rootfence".into()),
    };
    let path = program
        .path()
        .to_str()
        .ok_or_else(|| io::Error::other("rootfence's own path isn't UTF-8, so JSON can't hold it"))?;
    let plan = match &host.registration {
        Registration::Plugin(source) => target.plan_plugin(plugin::text(host, source, path), choices),
        Registration::Settings(entries) => {
            let mut wants = wanted::hooks(host, entries, path);
            if host.is_claude() {
                let domains = &arguments.allow_domain;
                wants.extend(rules_and_sandbox(guard, target.scope, choices.strictness, sandbox, domains, &caches));
            }
            target.plan_install(&wants, choices)
        }
    };
    let plan = plan.map_err(|error| left_alone(&error))?;
    if arguments.settings.dry_run {
        return rehearse(&target, &plan, out);
    }
    let about_program = remarks_on_program(&program, target.scope);
    program.provide()?;
    target.apply(&plan)?;
    // The sandbox only opens a folder that exists. `doctor` names one that couldn't be made.
    caches.iter().for_each(|cache| drop(std::fs::create_dir_all(cache.to_os())));

    let is_ignored = HostSettings::load(guard).ignored.iter().any(|file| file.path == target.file);
    let (file, title) = (shown(&target), host.title);
    if is_ignored {
        writeln!(out, "rootfence is in {file}, but {title} ignores that file, so nothing in it applies yet.")?;
    } else if plan.before == plan.after {
        writeln!(out, "{file} is up to date.")?;
    } else {
        let done = if earlier.is_some() { "Updated" } else { "Installed in" };
        writeln!(out, "{done} {file}. Start a new {title} session to be sure that it applies.")?;
        if sandbox.is_rootfences() {
            writeln!(out, "\n{}", if arguments.strict { STRICT_SANDBOX } else { EVERYDAY_SANDBOX })?;
        }
    }
    for remark in about_program.into_iter().chain(remarks(guard, &target, earlier.as_ref(), choices, sandbox)) {
        writeln!(out, "\n{remark}")?;
    }
    writeln!(out)?;
    doctor::doctor(guard, Format::Text, out).map(|_| super::status(!is_ignored))
}

fn rules_and_sandbox(
    guard: &Guard<'_>,
    scope: Scope,
    strictness: Strictness,
    sandbox: Sandbox,
    domains: &[String],
    caches: &[AbsPath],
) -> Vec<Want> {
    let mut wants = wanted::deny_rules(strictness);
    if sandbox.is_rootfences() {
        let home = &guard.context.folders.home;
        let repository = guard.places.project.as_ref().filter(|project| project.repo.is_some());
        wants.extend(wanted::sandbox(scope, domains));
        wants.extend(match strictness {
            Strictness::Everyday => wanted::everyday_openings(caches, home),
            Strictness::Strict => wanted::strict_openings(scope, repository.map(|project| &project.root), home),
        });
    }
    wants
}

fn remarks_on_program(program: &Program, scope: Scope) -> Vec<String> {
    let (path, mut remarks) = (text::printable(&program.path().display().to_string()), Vec::new());
    if program.is_due() {
        remarks.push(format!(
            "Copied rootfence to {path} for the hook, where no package cache can take it away.\n\
             After each upgrade, run `rootfence install` to renew that copy."
        ));
    }
    if scope == Scope::User && !program::is_typable() {
        remarks.push(format!(
            "`rootfence` isn't on your PATH, and you will need it for `undo` and `approve`. It is at {path}."
        ));
    }
    remarks
}

fn remarks(
    guard: &Guard<'_>,
    target: &Installation,
    earlier: Option<&Earlier>,
    choices: Choices,
    sandbox: Sandbox,
) -> Vec<String> {
    let (host, mut remarks) = (guard.context.host, Vec::new());
    let was_strict =
        earlier.is_some_and(|earlier| earlier.is_outdated || earlier.choices.strictness == Strictness::Strict);
    if host.is_claude() && was_strict && choices.strictness == Strictness::Everyday {
        remarks.push("This replaces stricter settings. `rootfence install --strict` brings them back.".to_owned());
    }
    if sandbox == Sandbox::LacksPrograms && platform::NATIVE.sandbox == platform::Sandbox::None {
        remarks.push(
            "There is no sandbox on Windows, so the hook is all that guards. Inside WSL 2 there is one.".to_owned(),
        );
    } else if sandbox == Sandbox::LacksPrograms {
        let missing = wanted::missing_sandbox_programs().join(" and ");
        remarks.push(format!("The sandbox is left off, because it needs {missing}: {}.", wanted::GET_SANDBOX_PROGRAMS));
    } else if sandbox == Sandbox::KeptUp && choices.sandbox == SandboxChoice::Declined {
        remarks.push(
            "The sandbox that an earlier install turned on stays on. To turn it off, run `rootfence uninstall` first."
                .to_owned(),
        );
    }
    if target.scope == Scope::Project {
        remarks.push("Everybody who works in this project needs rootfence on their PATH, or their agent's tool calls may be refused.".to_owned());
    }
    if matches!(host.asks, Asks::Never) {
        remarks.push(format!(
            "{} can't ask on a hook's behalf. Where rootfence would ask, the call is refused until you run `rootfence approve`.",
            host.title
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
    if !guard.context.host.sandbox.placeholders.is_empty() {
        placeholders::show_all(&guard.context.folders)?;
    }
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
