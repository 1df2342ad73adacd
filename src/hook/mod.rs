//! `rootfence hook`: one event from standard input, one reply.
//!
//! A host takes any exit status but 0 and 2 for "go ahead", so every path through here ends in one of those.

mod saving;
mod turn;
mod verify;
mod watchdog;

use std::io::{IsTerminal, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::guard::{Context, Does, Guard, Report};
use crate::hosts::{Event, Host, Payload, Request};
use crate::policy::{Match, Settings, Verdict, rules};
use crate::value::text;
use crate::{limits, log};

/// The session of the calls that `doctor` makes, which stay out of the log.
pub const TRIAL_SESSION: &str = "rootfence-doctor";

const BY_HAND: &str = "`rootfence hook` reads one hook event, as JSON, from standard input. A coding agent runs it.\n\
                       To try a command by hand:  rootfence explain 'rm -rf build'\n\
                       To register the hook:      rootfence install";

pub fn run(host: &'static Host) -> ! {
    if std::io::stdin().is_terminal() {
        refuse(BY_HAND);
    }
    watchdog::expect_within(limits::ANSWER_TIME, unchecked(host, &Settings::default()));
    let reply = catch_unwind(AssertUnwindSafe(|| answer(host)));
    reply.map_or_else(|_| watchdog::give_up("an internal error occurred"), watchdog::finish)
}

/// Blocks the call, and tells the agent why.
pub fn refuse(cause: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "rootfence: {cause}");
    std::process::exit(2)
}

/// The reply to a call that couldn't be judged, given the cause.
fn unchecked(host: &'static Host, settings: &Settings) -> impl Fn(&str) -> Option<Value> + Send + use<> {
    let matched = settings.matched(&rules::LIMIT, String::new());
    move |cause| {
        let consequence = format!("this call wasn't checked, because {cause}");
        let report = Report::of(Match { consequence, verdict: matched.verdict.max(Verdict::Ask), ..matched.clone() });
        host.reply(report.verdict, report.reason().unwrap_or(cause), &[])
    }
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
    match event.request {
        Request::Other => return None,
        Request::Prompt(_) | Request::Stop { .. } => turn::expect_answer(turn::PROMPT_TIME),
        _ if host.name != registered.name => watchdog::fall_back_on(unchecked(host, &Settings::default())),
        _ => {}
    }
    let context = context(host, &event);
    let disk = context.disk();
    let guard = Guard::new(&context, &disk);
    match &event.request {
        Request::Command(command) => on_tool_call(&guard, host, &event, command, || guard.command(command)),
        Request::Files { tool, touched } => on_tool_call(&guard, host, &event, tool, || {
            let mut report = guard.files(tool, touched);
            // The host's own rewind covers its edits, but not what a patch deletes.
            if !touched.iter().any(|(action, _)| action.takes_away()) {
                report.at_risk.clear();
            }
            report
        }),
        Request::Prompt(prompt) => turn::on_prompt(&guard, &event.session, prompt),
        Request::Stop { is_repeat: false } => verify::on_stop(&guard, host, &event.session),
        Request::Stop { is_repeat: true } | Request::Other => None,
    }
}

fn on_tool_call(
    guard: &Guard<'_>,
    host: &'static Host,
    event: &Event,
    call: &str,
    judge: impl FnOnce() -> Report,
) -> Option<Value> {
    watchdog::fall_back_on(unchecked(host, &guard.config.settings));
    let mut report = judge();
    if event.is_planning {
        report.verdict = report.verdict.max(Verdict::Silent);
    }
    if report.verdict.stops() {
        // A disk that stalls while saving or logging mustn't change this answer.
        let (verdict, reason) = (report.verdict, report.reason().unwrap_or("").to_owned());
        watchdog::fall_back_on(move |_| host.reply(verdict, &reason, &[]));
    }
    let will_refuse =
        report.verdict == Verdict::Deny || (report.verdict == Verdict::Ask && !host.honours.contains(&Verdict::Ask));
    let checkpoint = if will_refuse { None } else { saving::save_victims(guard, &mut report, call) };
    if (report.verdict.stops() || checkpoint.is_some()) && event.session != TRIAL_SESSION {
        // Failing to log never changes a verdict.
        let _ = log::append(&guard.context.folders, &entry(guard, host, &report, call, checkpoint));
    }
    host.reply(report.verdict, report.reason().unwrap_or(""), &report.notices)
}

/// Any word of a command that writes to a secret may be its new content.
fn loggable(guard: &Guard<'_>, report: &Report, call: &str) -> String {
    let policy = guard.policy();
    let written = report.targets.iter().filter(|target| matches!(target.does, Does::Overwrite | Does::Append));
    let writes_secret = written.filter_map(|target| target.origin.path.as_ref()).any(|path| policy.is_secret(path));
    if writes_secret { "[a command that writes a secret]".to_owned() } else { log::safe_to_keep(call) }
}

fn entry(guard: &Guard<'_>, host: &Host, report: &Report, call: &str, checkpoint: Option<String>) -> log::Entry {
    let finding = report.findings.first().filter(|_| report.verdict.stops());
    let path =
        finding.map_or_else(|| report.at_risk.first().map(|risk| &risk.path), |finding| finding.origin.path.as_ref());
    log::Entry {
        format: log::FORMAT,
        time: format!("{:.0}", jiff::Timestamp::now()),
        verdict: if report.verdict.stops() { report.verdict.name() } else { "saved" }.to_owned(),
        host: host.name.to_owned(),
        project: text::lossy(
            guard.places.project.as_ref().map_or(&guard.context.project, |project| &project.root).as_str(),
        ),
        command: loggable(guard, report, call),
        path: path.map(|path| text::lossy(path.as_str())),
        rule: finding.map(|finding| finding.rule.clone()),
        checkpoint,
    }
}

fn context(host: &Host, event: &Event) -> Context {
    let cwd = event.cwd.as_ref().or(event.project.as_ref()).map_or(".", |cwd| cwd.as_str());
    let mut context = Context::new(cwd);
    context.shell = host.shell;
    let started_in =
        host.project_variable.and_then(|name| context.variable(name)).filter(|directory| directory.starts_with('/'));
    match started_in.map(|directory| text::to_os(&directory)).or_else(|| event.project.clone().map(Into::into)) {
        Some(directory) => context.project(directory),
        None => context,
    }
}
