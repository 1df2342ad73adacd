//! `rootfence hook`: one event from standard input, one reply.
//!
//! A host takes any exit status but 0 and 2 for "go ahead", so every path through here ends in one of those.

mod call;
mod masks;
mod notices;
mod own_work;
mod refusals;
mod saving;
pub mod steps;
mod turn;
mod verify;
mod watchdog;

use std::io::{IsTerminal, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::guard::{Context, Guard, absolute};
use crate::hosts::{self, Event, Host, Payload, Request, StartedIn};
use crate::limits;
use crate::policy::{Settings, Verdict};
use crate::store::log;
use crate::store::memory::Memory;
use crate::store::placeholders;
use crate::system::AbsPath;
use crate::system::platform::NATIVE;
use crate::system::signals;
use crate::value::digest::short_hash;
use crate::value::text;

/// The session of the calls that `doctor` makes, which leave no trace.
pub const TRIAL_SESSION: &str = "rootfence-doctor";

const BY_HAND: &str = "`rootfence hook` reads one hook event, as JSON, from standard input. A coding agent runs it.\n\
                       To try a command by hand:  rootfence explain 'rm -rf build'\n\
                       To register the hook:      rootfence install";

pub fn run(host: &'static Host) -> ! {
    if std::io::stdin().is_terminal() {
        refuse(BY_HAND);
    }
    signals::survive_limits();
    watchdog::expect_within(limits::ANSWER_TIME, call::unchecked(host, None, &Settings::default()));
    let reply = catch_unwind(AssertUnwindSafe(|| answer(host)));
    reply.map_or_else(|_| watchdog::give_up("an internal error occurred"), watchdog::finish)
}

/// Blocks the call, and tells the agent why.
pub fn refuse(cause: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "rootfence: {cause}");
    std::process::exit(2)
}

fn read_event(host: &'static Host) -> Result<(&'static Host, Event), String> {
    let mut bytes = Vec::with_capacity(2048);
    std::io::stdin()
        .lock()
        .take(limits::PAYLOAD_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() > limits::PAYLOAD_BYTES {
        return Err(format!("it is larger than the payload limit of {} MB", limits::PAYLOAD_BYTES >> 20));
    }
    let payload = Payload::parse(&bytes)?;
    let host = host.sender(&payload);
    Ok((host, payload.event(host)?))
}

fn answer(registered: &'static Host) -> Option<Value> {
    let (host, event) =
        match read_event(registered).map_err(|cause| format!("the hook's payload can't be read: {cause}")) {
            Ok(read) => read,
            // PowerShell, which runs the hook there, turns status 2 into 1.
            Err(cause) if NATIVE.is_windows() && !registered.is_claude() => {
                return registered.reply(Verdict::Deny, &cause, &[]);
            }
            Err(cause) => refuse(&cause),
        };
    match event.request {
        Request::Other => return None,
        Request::Tool(_) => watchdog::fall_back_on(call::unchecked(host, event.mode.as_deref(), &Settings::default())),
        Request::AfterTool(_) => {
            signals::never_refuse();
            watchdog::fall_back_on(|_| None);
        }
        _ => turn::expect_answer(turn::PROMPT_TIME),
    }
    let context = context(host, &event);
    if event.session != TRIAL_SESSION {
        // Failing to note it never changes an answer.
        let _ = log::calls::note(&context.folders, host);
    }
    let mut reply = handle(&context, &event);
    notices::deliver(&context, &event, &mut reply);
    reply
}

fn handle(context: &Context, event: &Event) -> Option<Value> {
    let disk = context.disk();
    let guard = Guard::new(context, &disk);
    match &event.request {
        Request::Tool(call) => call::on_tool_call(&guard, event, call),
        Request::AfterTool(finished) => {
            let masked = masks::after_call(&guard, event, finished);
            if steps::may_need_step(finished) {
                // A disk that stalls mustn't undo the masks.
                let reply = masked.clone();
                watchdog::fall_back_on(move |_| reply.clone());
                steps::after_call(&guard, finished);
            }
            masked
        }
        Request::Prompt(prompt) => {
            // A refusal may have ended the last turn without an event.
            refusals::at_end_of_turn(&guard);
            turn::on_prompt(&guard, prompt)
        }
        Request::Stop { is_repeat } => {
            // The next prompt says so if this fails.
            let _ = placeholders::hide_only_present(&guard);
            refusals::at_end_of_turn(&guard);
            steps::at_end_of_turn(&guard);
            if *is_repeat { None } else { verify::on_stop(&guard, context.host, &event.session) }
        }
        Request::DirectoryAdded(directory) => {
            let directory = context.cwd.join(&text::from_os(directory)).as_str().to_owned();
            let noted = Memory::update(&context.folders, &event.session, |memory| memory.directories.push(directory));
            noted
                .err()
                .map(|error| hosts::warning(&format!("that directory still counts as outside the project: {error}")))
        }
        Request::Other => None,
    }
}

/// The warnings that this session hasn't been shown yet. If that can't be remembered, they are shown again.
fn first_told(context: &Context, mut warnings: Vec<String>) -> Vec<String> {
    if !warnings.is_empty() {
        let told = Memory::of(&context.folders, &context.session).warnings;
        warnings.retain(|warning| !told.contains(&short_hash(warning)));
    }
    if !warnings.is_empty() {
        let hashes = warnings.iter().map(|warning| short_hash(warning));
        let _ = Memory::update(&context.folders, &context.session, |memory| memory.warnings.extend(hashes));
    }
    warnings
}

fn context(host: &'static Host, event: &Event) -> Context {
    let (project, workspace) =
        event.workspace.split_first().map_or((None, &[][..]), |(first, rest)| (Some(first), rest));
    let mut context = Context::new(event.cwd.as_ref().or(project).map_or(".", |cwd| cwd.as_str())).of_host(host);
    context.is_planning = event.is_planning();
    context.session = event.session.clone();
    context.recall = |context| Memory::of(&context.folders, &context.session).into_session();
    context.workspace = workspace.iter().map(|directory| absolute(directory.as_ref())).collect();
    let started_in = match host.started_in {
        StartedIn::Variable(name) => context.variable(name).and_then(|folder| Some(AbsPath::parse(&folder)?.to_os())),
        StartedIn::HookDirectory => std::env::current_dir().ok(),
    };
    match started_in.or_else(|| project.map(Into::into)) {
        Some(directory) => context.project(directory),
        None => context,
    }
}
