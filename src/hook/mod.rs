//! `rootfence hook`: one event from standard input, one reply.
//!
//! A host takes any exit status but 0 and 2 for "go ahead", so every path through here ends in one of those.

mod watchdog;

use std::io::{IsTerminal, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::guard::{Context, Guard, Report};
use crate::hosts::{Event, Host, Payload, Request};
use crate::limits;
use crate::policy::{Settings, Verdict, rules};

const BY_HAND: &str = "`rootfence hook` reads one hook event, as JSON, from standard input. A coding agent runs it.\n\
                       To try a command by hand:  rootfence explain 'rm -rf build'\n\
                       To register the hook:      rootfence install";

pub fn run(host: &'static Host) -> ! {
    if std::io::stdin().is_terminal() {
        refuse(BY_HAND);
    }
    expect_tool_answer(host);
    let reply = catch_unwind(AssertUnwindSafe(|| answer(host)));
    watchdog::finish(reply.unwrap_or_else(|_| unchecked(host, "an internal error kept this call from being checked")))
}

/// Blocks the call, and tells the agent why.
pub fn refuse(cause: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "rootfence: {cause}");
    std::process::exit(2)
}

fn expect_tool_answer(host: &'static Host) {
    watchdog::expect_within(limits::ANSWER_TIME, move || {
        unchecked(
            host,
            &format!(
                "the check went past the limit of {} s; the disk or git may be stalled",
                limits::ANSWER_TIME.as_secs()
            ),
        )
    });
}

/// The reply for a call that couldn't be judged.
fn unchecked(host: &Host, cause: &str) -> Option<Value> {
    let report = Report::of(Settings::default().matched(&rules::LIMIT, cause.to_owned()));
    host.reply(report.verdict, report.reason().unwrap_or(cause), &[])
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
        read_event(registered).unwrap_or_else(|cause| refuse(&format!("the hook's payload can't be read: {cause}")));
    if matches!(event.request, Request::Other) {
        return None;
    } else if host.name != registered.name {
        expect_tool_answer(host);
    }
    let context = context(host, &event);
    let disk = context.disk();
    let guard = Guard::new(&context, &disk);
    let mut report = match &event.request {
        Request::Command(command) => guard.command(command),
        Request::Files { tool, touched } => guard.files(tool, touched),
        _ => return None,
    };
    if event.is_planning {
        report.verdict = report.verdict.max(Verdict::Silent);
    }
    host.reply(report.verdict, report.reason().unwrap_or(""), &report.notices)
}

fn context(host: &Host, event: &Event) -> Context {
    let cwd = event.cwd.as_ref().or(event.project.as_ref()).map_or(".", |cwd| cwd.as_str());
    let mut context = Context::new(cwd);
    context.shell = host.shell;
    let started_in = context.variable(host.project_variable).filter(|directory| directory.starts_with('/'));
    match started_in
        .map(|directory| crate::value::text::to_os(&directory))
        .or_else(|| event.project.clone().map(Into::into))
    {
        Some(directory) => context.project(directory),
        None => context,
    }
}
