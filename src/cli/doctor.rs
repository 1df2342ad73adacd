//! `rootfence doctor` and `rootfence selftest`.

use std::io::{self, Write};
use std::process::ExitCode;

use jiff::Timestamp;
use serde_json::json;

use super::Format;
use crate::cli::trace::style;
use crate::guard::Guard;
use crate::policy::{Verdict, rules};
use crate::setup::doctor::selftest::{self, Bench};
use crate::setup::doctor::{self, Examination, Status};
use crate::value::text::{count, printable};

fn label(status: Status) -> String {
    let (word, style) = match status {
        Status::Ok => ("ok", style(Verdict::Allow)),
        Status::Note => ("note", style(Verdict::Ask)),
        Status::Problem => ("problem", style(Verdict::Deny)),
    };
    format!("{style}{word:7}{style:#}")
}

pub fn doctor(guard: &Guard<'_>, format: Format, out: &mut dyn Write) -> io::Result<ExitCode> {
    let (host, Examination { checks, last_call, is_proven }) = (guard.context.host, doctor::examine(guard));
    let problems = checks.iter().filter(|check| check.status == Status::Problem).count();
    if format == Format::Json {
        let last_call = last_call.and_then(|time| Timestamp::try_from(time).ok()).map(|time| format!("{time:.0}"));
        super::print_json(
            out,
            &json!({"ok": problems == 0, "host": host.name, "last_call": last_call, "checks": checks}),
        )?;
        return Ok(super::status(problems == 0));
    }
    for check in &checks {
        writeln!(out, "{}  {:11}  {}", label(check.status), check.name, printable(&check.message))?;
        check.fix.iter().try_for_each(|fix| writeln!(out, "{:22}fix: {}", "", printable(fix)))?;
    }
    let again =
        if host.is_claude() { "rootfence doctor".to_owned() } else { format!("rootfence doctor --host {}", host.name) };
    match problems {
        0 if is_proven => writeln!(out, "\n{} is guarded.", host.title)?,
        0 => writeln!(
            out,
            "\n{} is set up to be guarded. Send it a prompt, and `{again}` shows whether it calls the hook.",
            host.title
        )?,
        _ => writeln!(out, "\n{} to fix. `{again}` checks again.", count(problems, "problem"))?,
    }
    Ok(super::status(problems == 0))
}

pub fn selftest(guard: &Guard<'_>, out: &mut dyn Write) -> io::Result<ExitCode> {
    let bench = Bench::build(std::env::current_exe()?)?;
    let (mut examples, mut failed) = (0, 0);
    let mut report = |id: &str, tried: usize, failures: Vec<String>| {
        (examples, failed) = (examples + tried, failed + failures.len());
        let status = if failures.is_empty() { Status::Ok } else { Status::Problem };
        writeln!(out, "{}  {:26}  {}", label(status), printable(id), count(tried, "example"))?;
        failures.iter().try_for_each(|failure| writeln!(out, "{:9}{}", "", printable(failure)))
    };
    let mut left_out = 0;
    for rule in rules::ALL {
        let all = [rule.matches, rule.passes].concat();
        left_out += all.len() - bench.possible(&all).len();
        report(rule.id, bench.possible(&all).len(), bench.failures(rule)?)?;
    }
    for rule in &guard.config.settings.custom {
        report(&rule.id, rule.matches.len() + rule.passes.len(), selftest::custom_failures(guard, rule))?;
    }
    writeln!(out, "\n{} of {} hold.", examples - failed, count(examples, "example"))?;
    if left_out > 0 {
        let lacking = Vec::from_iter(bench.lacks.iter().map(|need| need.name)).join(" or ");
        writeln!(out, "{left_out} more weren't tried, as this machine has no {lacking}.")?;
    }
    Ok(super::status(failed == 0))
}
