//! The answer to a tool call: judge it, save what it would destroy, and see to it that an ask reaches the user.

use serde_json::Value;

use super::saving::{self, Victims};
use super::{TRIAL_SESSION, first_told, own_work, refusals, steps, watchdog};
use crate::guard::{AskFate, Guard, Report};
use crate::hosts::{Event, Host, ToolCall};
use crate::policy::{Settings, Verdict};
use crate::store::approvals::{self, Approvals, Ask, Shelf};
use crate::store::inbox::{self, Inbox, Notice};
use crate::store::log;
use crate::store::placeholders;
use crate::value::text;

const HOW_TO_APPROVE: &str = "Don't try another way: stop, and ask the user to run `rootfence approve` in a terminal. \
                              After their yes, send exactly this call again.";
const NO_APPROVAL: &str = "This needs the user's approval: stop, and ask them to run it themselves.";
const TO_THE_USER: &str = "a call was refused until you say yes. `rootfence approve` shows it, and asks.";

/// The reply to a call that couldn't be judged, given the cause.
pub fn unchecked(
    host: &'static Host,
    mode: Option<&str>,
    settings: &Settings,
) -> impl Fn(&str) -> Option<Value> + Send + use<> {
    let (on_failure, mode) = (settings.on_failure(), mode.map(str::to_owned));
    move |cause| {
        let report = Report::of(on_failure(cause));
        let (verdict, reason) = stop(&report, &AskFate::at_worst(host, mode.as_deref()), NO_APPROVAL);
        host.reply(verdict, &reason, &[])
    }
}

/// Whether the user could say yes to the call, and yet won't be asked.
fn is_refused_ask(report: &Report, fate: &AskFate) -> bool {
    report.is_approvable()
        && (report.verdict == Verdict::Deny || matches!(fate, AskFate::Refuses | AskFate::Dropped(_)))
}

/// The verdict and reason that the host gets for a call that is stopped. An ask never becomes a pass.
fn stop(report: &Report, fate: &AskFate, way_on: &str) -> (Verdict, String) {
    let reason = report.reason().unwrap_or("");
    match fate {
        _ if !is_refused_ask(report, fate) => (report.verdict, reason.to_owned()),
        AskFate::Dropped(why) => (Verdict::Deny, format!("{reason}\n{why}, so it is refused. {way_on}")),
        _ => (report.verdict, format!("{reason}\n{way_on}")),
    }
}

pub fn on_tool_call(guard: &Guard<'_>, event: &Event, call: &ToolCall) -> Option<Value> {
    let (host, mode, approvals) = (guard.context.host, event.mode.as_deref(), Approvals(&guard.context.folders));
    watchdog::fall_back_on(unchecked(host, mode, &guard.config.settings));
    steps::before_call(guard, call);
    let mut report = guard.call(call);
    let fate_of =
        |report: &Report| if report.is_approvable() { guard.fate_of_ask(call, report, mode) } else { AskFate::Prompts };
    let may_be_approved =
        |report: &Report| report.is_approvable() && approvals.may_cover(&approvals::key(guard, call), call);

    let mut fate = fate_of(&report);
    let is_observed = |report: &Report| guard.config.settings.observes && report.is_approvable();
    if is_observed(&report) {
        watchdog::fall_back_on(|_| None);
    } else if report.verdict.stops() {
        // A disk that stalls while saving or logging mustn't change this answer.
        let (verdict, reason) = stop(&report, &fate, NO_APPROVAL);
        watchdog::fall_back_on(move |_| host.reply(verdict, &reason, &[]));
    }
    let is_refused = report.verdict == Verdict::Deny || is_refused_ask(&report, &fate);
    let mut victims = Victims::default();
    if !is_refused || is_observed(&report) || may_be_approved(&report) {
        let was_stopped = report.verdict.stops();
        victims = saving::save_victims(guard, &mut report, call);
        if !was_stopped {
            fate = fate_of(&report);
        }
        mind_placeholders(guard, &report);
        own_work::before_call(guard, call, &report);
    }

    let notices = first_told(guard.context, std::mem::take(&mut report.notices));
    if !report.verdict.stops() {
        if !victims.checkpoints.is_empty() {
            post(guard, victims.notice(guard, &report, call));
            append_to_log(guard, &report, call, "saved", victims);
        }
        return host.reply(report.verdict, report.reason().unwrap_or(""), &notices);
    }
    let is_approved = may_be_approved(&report) && approvals.spend(&Ask::new(guard, call, &report), call, &own_name());
    if is_approved || is_observed(&report) {
        post(guard, victims.notice(guard, &report, call));
        append_to_log(guard, &report, call, if is_approved { "approved" } else { "observed" }, victims);
        return host.reply(Verdict::Silent, "", &notices);
    }
    hold_back(guard, call, &report, fate, victims, notices)
}

/// The reply to a call that is refused or asked about. What a later yes needs is noted first.
fn hold_back(
    guard: &Guard<'_>,
    call: &ToolCall,
    report: &Report,
    fate: AskFate,
    victims: Victims,
    mut notices: Vec<String>,
) -> Option<Value> {
    let (host, approvals) = (guard.context.host, Approvals(&guard.context.folders));
    let is_waiting =
        is_refused_ask(report, &fate) && approvals.put(Ask::new(guard, call, report), Shelf::Refused).is_ok();
    let (verdict, mut reason) = stop(report, &fate, if is_waiting { HOW_TO_APPROVE } else { NO_APPROVAL });
    if is_waiting {
        notices.push(TO_THE_USER.to_owned());
    } else if verdict == Verdict::Ask {
        reason.push_str(&victims.way_back(report));
        let once_it_has_run =
            |notice| Notice { after_call: Some(steps::key(guard.context, call)), is_ahead: false, ..notice };
        post(guard, victims.notice(guard, report, call).map(once_it_has_run));
        refusals::await_answer(guard, call, &victims.checkpoints);
    }
    append_to_log(guard, report, call, report.verdict.name(), victims);
    let mut reply = host.reply(verdict, &reason, &notices)?;
    if let (Verdict::Ask, AskFate::PromptsOtherwise(check), Some(_)) = (verdict, fate, call.command())
        && let Ok(input) = serde_json::from_str(&call.input)
    {
        (check.add_to_prompt)(&mut reply, input, &reason);
    }
    Some(reply)
}

/// What has been saved can be brought back whether or not anybody hears of it.
fn post(guard: &Guard<'_>, notice: Option<Notice>) {
    if let Some(notice) = notice {
        let _ = Inbox(&guard.context.folders).post(&inbox::session_key(&guard.context.session), &notice);
    }
}

/// The name under which the host's settings have started this process.
fn own_name() -> String {
    std::env::args_os().next().map(text::from_os).unwrap_or_default()
}

/// Lifts the exclude of a placeholder if the call makes a real file of that name. And puts the excludes back before git
/// needs them, since the turn may have ended for another session, or gone on after its end.
fn mind_placeholders(guard: &Guard<'_>, report: &Report) {
    let mut coming: Vec<_> = report.written().collect();
    coming.retain(|path| placeholders::may_hide(guard, path));
    if report.gathers_files || !coming.is_empty() {
        // The next prompt says so if this fails.
        let _ = placeholders::hide(guard, &coming);
    }
}

fn append_to_log(guard: &Guard<'_>, report: &Report, call: &ToolCall, outcome: &str, mut victims: Victims) {
    if guard.context.session == TRIAL_SESSION {
        return;
    }
    let finding = report.findings.first().filter(|_| report.verdict.stops());
    let path =
        finding.map_or_else(|| report.at_risk.first().map(|risk| &risk.path), |finding| finding.origin.path.as_ref());
    let entry = log::Entry {
        format: log::FORMAT,
        time: format!("{:.0}", jiff::Timestamp::now()),
        verdict: outcome.to_owned(),
        host: guard.context.host.name.to_owned(),
        project: text::lossy(guard.project_directory().as_str()),
        command: log::safe_for_call(guard, report, call.label()),
        path: path.map(|path| text::lossy(path.as_str())),
        rule: finding.map(|finding| finding.rule.clone()),
        checkpoint: victims.checkpoints.pop().map(|(_, name)| name),
    };
    // Failing to log never changes a verdict.
    let _ = log::append(&guard.context.folders, &entry);
}
