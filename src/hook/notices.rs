//! Telling of a loss: the user gets the way back, and the agent learns that there is one, so that it doesn't improvise.

use serde_json::Value;

use super::steps;
use crate::guard::Context;
use crate::hosts::{self, Event, Finished, Request, TellsUser};
use crate::store::inbox::{self, Inbox, Notice};
use crate::system::{AbsPath, View};
use crate::value::text;

/// Adds to `reply` what this session has yet to hear.
pub fn deliver(context: &Context, event: &Event, reply: &mut Option<Value>) {
    // If the user says no, a host drops the rest of the reply.
    if reply.as_ref().is_none_or(|reply| !hosts::is_ask(reply)) {
        tell_of_losses(context, event, reply);
    }
    if context.host.tells_user == TellsUser::AtEndOfTurn {
        hold_until_end_of_turn(context, event, reply);
    }
}

fn hold_until_end_of_turn(context: &Context, event: &Event, reply: &mut Option<Value>) {
    let inbox = Inbox(&context.folders);
    if matches!(event.request, Request::Stop { .. }) {
        let held = inbox.contents().take_notices(&context.session, |notice| notice.held_back.is_some());
        held.into_iter().filter_map(|notice| notice.held_back).for_each(|message| hosts::add_warning(reply, &message));
    } else if let held_back @ Some(_) = hosts::take_warnings(reply) {
        let _ = inbox.post(&inbox::session_key(&context.session), &Notice { held_back, ..Notice::default() });
    }
}

fn tell_of_losses(context: &Context, event: &Event, reply: &mut Option<Value>) {
    let (inbox, briefing) = (Inbox(&context.folders), &context.host.briefing);
    let can_brief = briefing.events.contains(&event.name.as_str());
    let has_run = |awaited: &String| matches!(&event.request, Request::AfterTool(Finished::Known(call)) if steps::key(context, call) == *awaited);
    // A call that hasn't run by the next prompt has been refused.
    let is_prompt = matches!(event.request, Request::Prompt(_));
    let is_due = |notice: &Notice| {
        notice.held_back.is_none()
            && notice.after_call.as_ref().is_none_or(|call| is_prompt || has_run(call))
            && (can_brief || !notice.is_shown)
    };
    let mut for_agent = Vec::new();
    for notice in inbox.contents().take_notices(&context.session, is_due) {
        if notice.after_call.is_some() && is_prompt {
            continue;
        }
        let (loss, command) = (loss(context, &notice), command(context, &notice));
        let (it_is, it) = if notice.count + notice.things.len() == 1 { ("It is", "it") } else { ("They are", "them") };
        if !notice.is_shown {
            hosts::add_warning(reply, &format!("{loss}. {it_is} saved: `{command}` brings {it} back."));
        }
        if can_brief {
            for_agent.push(format!(
                "rootfence: {loss}. {it_is} saved. If that wasn't meant, don't try to make {it} again: \
                 tell the user that `{command}` brings {it} back."
            ));
        } else {
            let for_later = Notice { is_shown: true, is_ahead: false, after_call: None, ..notice };
            let _ = inbox.post(&inbox::session_key(&context.session), &for_later);
        }
    }
    if !for_agent.is_empty() {
        (briefing.add)(reply.get_or_insert_default(), &event.name, &for_agent.join("\n"));
    }
}

/// The files as they are written where the agent was started.
fn files(context: &Context, notice: &Notice) -> Vec<String> {
    let project = View::real_path(&context.disk(), &context.project);
    let short = |path: AbsPath| path.relative_to(&project).map_or_else(|| path.typable(), str::to_owned);
    notice.files.iter().map(|file| AbsPath::parse(file).map_or_else(|| file.clone(), short)).collect()
}

fn loss(context: &Context, notice: &Notice) -> String {
    let files: Vec<String> = files(context, notice).iter().map(|file| text::printable(file)).collect();
    let copies = if notice.count == 1 { "copy" } else { "copies" };
    let files = (notice.count > 0)
        .then(|| format!("the only {copies} of {}", text::some_of(&files, notice.count, Notice::NAMED)));
    let lost: Vec<String> = notice.things.iter().cloned().chain(files).collect();
    let lost = text::some_of(&lost, lost.len(), Notice::NAMED);
    let call = text::printable(&text::shorten(&notice.detail, 60));
    match (call.is_empty(), notice.is_ahead) {
        (true, _) => format!("something has destroyed {lost}"),
        (false, true) => format!("`{call}` destroys {lost}"),
        (false, false) => format!("`{call}` destroyed {lost}"),
    }
}

/// With its paths the command still does the same after further losses.
fn command(context: &Context, notice: &Notice) -> String {
    let files = files(context, notice);
    let is_plain = |file: &String| text::printable(file) == *file && !file.starts_with('-') && !file.contains('`');
    if notice.things.is_empty() && files.len() == notice.count && files.iter().all(is_plain) {
        format!("rootfence undo {}", shell_words::join(files))
    } else {
        "rootfence undo".to_owned()
    }
}
