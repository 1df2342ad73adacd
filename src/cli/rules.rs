//! `rootfence rules` and `rootfence trust`.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

use super::Format;
use crate::cli::trace::style;
use crate::guard::Guard;
use crate::hosts::{self, Host};
use crate::limits;
use crate::policy::config::{self, Added, PROJECT_FILE};
use crate::policy::{Verdict, rules};
use crate::setup::doctor::selftest::custom_failures;
use crate::system::AbsPath;
use crate::system::folders::write_private;
use crate::value::text::{self, printable};

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    verdict: Verdict,
    default: Verdict,
    summary: &'a str,
    matches: Vec<&'a str>,
    passes: Vec<&'a str>,
}

pub fn list(guard: &Guard<'_>, format: Format, out: &mut dyn Write) -> io::Result<ExitCode> {
    let settings = &guard.config.settings;
    let row = |id, default, summary, matches, passes| Row {
        id,
        verdict: settings.verdict(id, default),
        default,
        summary,
        matches,
        passes,
    };
    let built_in = rules::ALL
        .iter()
        .map(|rule| row(rule.id, rule.verdict, rule.summary, rule.matches.to_vec(), rule.passes.to_vec()));
    let custom = settings.custom.iter().map(|rule| {
        let [matches, passes] =
            [&rule.matches, &rule.passes].map(|examples| examples.iter().map(String::as_str).collect());
        row(&rule.id, rule.verdict, &rule.reason, matches, passes)
    });
    let rows: Vec<Row<'_>> = built_in.chain(custom).collect();
    if format == Format::Json {
        super::print_json(out, &rows)?;
    } else {
        for Row { id, verdict, default, summary, .. } in &rows {
            let (style, changed) = (
                style(*verdict),
                if verdict == default { String::new() } else { format!(" (by default: {})", default.name()) },
            );
            writeln!(out, "{:26}{style}{:8}{style:#}{}{changed}", printable(id), verdict.name(), printable(summary))?;
        }
    }
    let failures: Vec<String> = settings.custom.iter().flat_map(|rule| custom_failures(guard, rule)).collect();
    guard
        .notices(Verdict::Ask)
        .iter()
        .chain(&failures)
        .for_each(|problem| eprintln!("rootfence: {}", printable(problem)));
    Ok(super::status(guard.config.errors.is_empty() && failures.is_empty()))
}

pub fn trust(guard: &Guard<'_>, out: &mut dyn Write) -> io::Result<ExitCode> {
    let root = &guard
        .places
        .project
        .as_ref()
        .ok_or_else(|| io::Error::other("home and / are never a project; run this inside one"))?
        .root;
    let file = root.join(PROJECT_FILE);
    let added = |host: &'static Host| {
        let context = guard.context.clone().of_host(host);
        Guard::new(&context, guard.places.disk).host_settings().added(&context.folders)
    };
    let mut added: Vec<Added> = hosts::ALL.into_iter().flat_map(added).collect();
    added.retain(|added| added.trust_mark.is_some());
    if guard.places.disk.metadata(&file).is_some() {
        trust_config(guard, root, &file, out)?;
    } else if added.is_empty() {
        return Err(io::Error::other(format!(
            "there is no {file} to trust, and the project's settings add no directories"
        )));
    }
    for Added { file, directories, trust_mark } in &added {
        trust_mark.iter().try_for_each(|mark| write_private(&mark.to_os(), &text::to_bytes(file.as_str())))?;
        writeln!(out, "Trusted the directories that {file} adds, for as long as they are exactly these:\n")?;
        directories.iter().try_for_each(|directory| writeln!(out, "  {}", printable(directory)))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn trust_config(guard: &Guard<'_>, root: &AbsPath, file: &AbsPath, out: &mut dyn Write) -> io::Result<()> {
    let content = guard
        .places
        .disk
        .read(file, limits::SCRIPT_BYTES)
        .map_err(|error| io::Error::other(format!("{file}: {error}")))?;
    if let Some(error) = guard.config.errors.iter().find(|error| error.starts_with(&file.to_string())) {
        return Err(io::Error::other(format!("{error}. Nothing was trusted")));
    }
    let mark = config::trust_mark(&guard.context.folders, root, &content);
    write_private(&mark.to_os(), &text::to_bytes(file.as_str()))?;
    writeln!(out, "Trusted {file}, for as long as it stays exactly this:\n")?;
    text::from_file(&content).lines().try_for_each(|line| writeln!(out, "  {}", printable(line)))
}
