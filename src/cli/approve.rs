//! `rootfence approve`.

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::json;

use super::arguments::Approve;
use super::{Consent, Format};
use crate::guard::Guard;
use crate::hosts::ToolCall;
use crate::store::approvals::{Approvals, Ask, Shelf};
use crate::system::AbsPath;
use crate::value::text::{self, printable};

const NOTHING_WAITS: &str = "No refused call is waiting for a yes. `rootfence log` shows what was stopped.\n\
                             A deny can't be approved. For an ask that the agent refused by itself, run \
                             `rootfence approve 'COMMAND'`.";

pub fn run(guard: &Guard<'_>, arguments: &Approve, out: &mut dyn Write) -> io::Result<ExitCode> {
    let approvals = Approvals(&guard.context.folders);
    let shelf = if arguments.always { Shelf::Always } else { Shelf::Once };
    match &arguments.revoke {
        Some(id) => revoke(&approvals, id, out),
        None if arguments.list => list(&approvals, Format::of(arguments.json), out),
        None => {
            let ask = match &arguments.command {
                Some(script) if arguments.powershell => {
                    named(guard, &approvals, &ToolCall::of_powershell(script), out)?
                }
                Some(command) => named(guard, &approvals, &ToolCall::of_command(command), out)?,
                None => refused(guard, &approvals, out)?,
            };
            ask.map_or(Ok(ExitCode::FAILURE), |ask| approve(&approvals, ask, shelf, Consent::of(arguments.yes), out))
        }
    }
}

fn shown(path: &str, approvals: &Approvals<'_>) -> String {
    printable(&AbsPath::parse(path).map_or_else(|| path.to_owned(), |path| path.abbreviated(&approvals.0.home)))
}

/// This project's newest refusal comes first, so that `--yes` doesn't answer another agent that is working meanwhile.
fn newest(guard: &Guard<'_>, approvals: &Approvals<'_>) -> Option<Ask> {
    let mut refused = approvals.on(Shelf::Refused);
    let is_here =
        |ask: &Ask| AbsPath::parse(&ask.project).is_some_and(|root| guard.project_directory().is_within(&root));
    refused.sort_by_key(is_here);
    refused.pop()
}

fn refused(guard: &Guard<'_>, approvals: &Approvals<'_>, out: &mut dyn Write) -> io::Result<Option<Ask>> {
    let Some(ask) = newest(guard, approvals) else { return writeln!(out, "{NOTHING_WAITS}").map(|()| None) };
    let ago = text::ago(jiff::Timestamp::now().duration_since(ask.time()).unsigned_abs());
    writeln!(out, "Refused {ago}, for {} in {}:\n", printable(&ask.host), shown(&ask.directory, approvals))?;
    Ok(Some(ask))
}

fn named(
    guard: &Guard<'_>,
    approvals: &Approvals<'_>,
    call: &ToolCall,
    out: &mut dyn Write,
) -> io::Result<Option<Ask>> {
    let report = guard.call(call);
    if !report.is_approvable() {
        let why = if report.verdict.stops() { "is denied, and that can't be approved" } else { "needs no approval" };
        return writeln!(out, "Here that command {why}. `rootfence explain` shows why.").map(|()| None);
    }
    let ask = Ask::new(guard, call, &report);
    writeln!(out, "In {}:\n", shown(&ask.directory, approvals))?;
    Ok(Some(ask))
}

fn approve(
    approvals: &Approvals<'_>,
    ask: Ask,
    shelf: Shelf,
    consent: Consent,
    out: &mut dyn Write,
) -> io::Result<ExitCode> {
    ask.call.lines().try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
    writeln!(out, "\nA yes approves:")?;
    ask.findings.iter().try_for_each(|finding| writeln!(out, "  {}", printable(finding)))?;
    writeln!(out)?;
    let question = if shelf == Shelf::Always {
        "Let it pass from now on, whatever it then finds there?"
    } else {
        "Let it pass once?"
    };
    if !consent.is_given_to(question)? {
        return writeln!(out, "Nothing was approved.").map(|()| ExitCode::FAILURE);
    }
    let ask = approvals.put(ask, shelf)?;
    if approvals.on(Shelf::Refused).iter().any(|refused| refused.id() == ask.id()) {
        approvals.remove(&ask, Shelf::Refused)?;
    }
    let scripts: Vec<String> = ask.scripts.iter().map(|script| shown(script, approvals)).collect();
    let how_long = match shelf {
        Shelf::Always if scripts.is_empty() => "for that directory, from now on".to_owned(),
        Shelf::Always => format!("for that directory, until one of these changes: {}", scripts.join(", ")),
        _ => "for one run, within a day".to_owned(),
    };
    writeln!(out, "Approved {how_long}. The agent has to send exactly that call.")?;
    writeln!(out, "To take it back: rootfence approve --revoke {}", ask.id()).map(|()| ExitCode::SUCCESS)
}

fn given(approvals: &Approvals<'_>) -> Vec<(Shelf, Ask)> {
    let on = |shelf| approvals.on(shelf).into_iter().map(move |ask| (shelf, ask));
    on(Shelf::Always).chain(on(Shelf::Once)).collect()
}

fn list(approvals: &Approvals<'_>, format: Format, out: &mut dyn Write) -> io::Result<ExitCode> {
    let given = given(approvals);
    if format == Format::Json {
        let row = |(shelf, ask): &(Shelf, Ask)| {
            json!({
                "id": ask.id(), "holds": shelf, "time": format!("{:.0}", ask.time()), "project": ask.project,
                "directory": ask.directory, "call": ask.call, "scripts": ask.scripts,
            })
        };
        return super::print_json(out, &given.iter().map(row).collect::<Vec<_>>()).map(|()| ExitCode::SUCCESS);
    } else if given.is_empty() {
        writeln!(out, "Nothing is approved.")?;
    }
    for (shelf, ask) in &given {
        let holds = if *shelf == Shelf::Always { "always" } else { "once" };
        writeln!(
            out,
            "{}  {holds:6}  {}  {}",
            ask.id(),
            super::local_time(ask.time()),
            shown(&ask.directory, approvals)
        )?;
        writeln!(out, "    {}", printable(&text::shorten(&ask.call, 200)))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn revoke(approvals: &Approvals<'_>, id: &str, out: &mut dyn Write) -> io::Result<ExitCode> {
    let mut named = given(approvals);
    named.retain(|(_, ask)| id == "all" || ask.id().eq_ignore_ascii_case(id));
    if named.is_empty() && id != "all" {
        return Err(io::Error::other(format!("there is no approval `{id}`; `rootfence approve --list` shows them")));
    }
    named.iter().try_for_each(|(shelf, ask)| approvals.remove(ask, *shelf))?;
    writeln!(out, "Took back {}.", text::count(named.len(), "approval")).map(|()| ExitCode::SUCCESS)
}
