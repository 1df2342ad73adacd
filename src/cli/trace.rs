//! A report for people: the command with its targets underlined, then each step of the replay.

use std::collections::BTreeSet;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::guard::{Does, Finding, Report, Target};
use crate::policy::Verdict;
use crate::system::{Census, FileSystem, Kind};
use crate::value::text::{self, printable};

const TARGETS_A_STEP: usize = 8;
const UNDERLINED: usize = 8;
const FINDINGS_SHOWN: usize = 10;
/// A longer command is shown only in its steps.
const LONGEST_SHOWN: usize = 1 << 20;

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Deny => AnsiColor::Red.on_default().bold(),
        Verdict::Ask => AnsiColor::Yellow.on_default().bold(),
        Verdict::Allow => AnsiColor::Green.on_default().bold(),
        Verdict::Silent => Style::new().bold(),
    }
}

/// The text has colour codes, which the output stream strips where they aren't wanted.
pub fn render(command: &str, report: &Report, disk: &dyn FileSystem) -> String {
    let command = text::from_bytes(command.as_bytes());
    let style = style(report.verdict);
    let leading = report.findings.first().filter(|first| first.verdict == report.verdict);
    let mut out = match leading {
        Some(finding) => headline(finding),
        None => format!("{style}silent{style:#}: no objection; the host's own rules decide\n"),
    };
    let targets = shown_targets(report);
    out += &underlined(&command, &targets, leading);
    out += &steps(report, &targets, disk);
    out.extend(report.unread.iter().map(|unread| format!("\n{}\n", printable(unread))));
    if let Some(finding) = leading.filter(|finding| finding.verdict.stops() && !finding.advice.is_empty()) {
        let _ = writeln!(out, "\n{}", finding.advice);
    }
    let others: Vec<&Finding> = report
        .distinct_stops()
        .into_iter()
        .filter(|other| leading.is_none_or(|leading| !other.repeats(leading)))
        .collect();
    if !others.is_empty() {
        out += "\n";
        out.extend(others.iter().copied().take(FINDINGS_SHOWN).map(headline));
        out.extend((others.len() > FINDINGS_SHOWN).then(|| format!("and {} more\n", others.len() - FINDINGS_SHOWN)));
    }
    out
}

fn headline(finding: &Finding) -> String {
    let style = style(finding.verdict);
    format!("{style}{}[{}]{style:#}: {}\n", finding.verdict.name(), printable(&finding.rule), finding.sentence())
}

/// The targets without those that only make up an emptied directory.
fn shown_targets(report: &Report) -> Vec<&Target> {
    let emptied: Vec<&Target> =
        report.targets.iter().filter(|target| target.does == Does::Empty).take(UNDERLINED).collect();
    let is_part = |target: &Target| {
        let covers = |whole: &&Target| {
            whole
                .origin
                .path
                .as_ref()
                .zip(target.origin.path.as_ref())
                .is_some_and(|(whole, part)| part.is_below(whole))
        };
        emptied
            .iter()
            .any(|whole| covers(whole) && whole.origin.step == target.origin.step && whole.verdict >= target.verdict)
    };
    report.targets.iter().filter(|target| !is_part(target)).collect()
}

fn underlined(command: &str, targets: &[&Target], leading: Option<&Finding>) -> String {
    if command.len() > LONGEST_SHOWN || command.trim().is_empty() {
        return String::new();
    }
    let mut strictest = targets.to_vec();
    strictest.sort_by_key(|target| std::cmp::Reverse(target.verdict));
    let marks = strictest.iter().map(|target| (target.origin.span, printable(&target.origin.shown), target.verdict));
    let marks = leading
        .map(|finding| (finding.origin.span, printable(&finding.origin.shown), finding.verdict))
        .into_iter()
        .chain(marks);
    let mut seen = BTreeSet::new();
    let marks: Vec<_> = marks.filter(|(span, ..)| seen.insert(*span)).take(UNDERLINED).collect();

    let escaped =
        |text: &str| text.split('\n').map(|line| printable(&line.replace('\t', " "))).collect::<Vec<_>>().join("\n");
    let position = |at: usize| escaped(&command[..command.floor_char_boundary(at)]).len();
    let annotations = marks.iter().map(|(span, label, verdict)| {
        let kind = if verdict.stops() { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(position(span.start)..position(span.end))
            .label(Some(label).filter(|label| !label.is_empty()).map(String::as_str))
    });
    if marks.is_empty() {
        return String::new();
    }
    let source = escaped(command);
    let group =
        annotate_snippets::Group::with_level(Level::ERROR).element(Snippet::source(&source).annotations(annotations));
    Renderer::styled().render(&[group]) + "\n"
}

fn steps(report: &Report, targets: &[&Target], disk: &dyn FileSystem) -> String {
    let mut rows: Vec<(String, Vec<String>)> = Vec::new();
    let meaning = |target: &Target| format!("{} → {}", printable(&target.word), printable(&target.origin.shown));
    let width = targets.iter().map(|target| meaning(target).chars().count()).max().unwrap_or(0).min(60);
    let mut census = Census::new(disk);
    for index in 0..=report.steps.len() {
        let step = report.steps.get(index);
        let mut own: Vec<&&Target> = targets.iter().filter(|target| target.origin.step == index).collect();
        own.sort_by_key(|target| std::cmp::Reverse(target.verdict.max(Verdict::Silent)));
        let mut cells: Vec<String> = step.iter().flat_map(|step| &step.notes).map(|note| printable(note)).collect();
        for target in own.iter().take(TARGETS_A_STEP) {
            let (style, stake) = (style(target.verdict), stake(target, disk, &mut census));
            cells.push(format!(
                "{:width$}   {:14}   {style}{:6}{style:#}   {stake}",
                meaning(target),
                target.place.name(),
                target.verdict.name()
            ));
        }
        cells.extend((own.len() > TARGETS_A_STEP).then(|| format!("and {} more", own.len() - TARGETS_A_STEP)));
        let (chain, command) = step.map_or(("", "…"), |step| (step.chain.as_str(), step.command.as_str()));
        let chain = own.first().map_or(chain, |target| &target.chain);
        // Of a script, only the steps that bear on a target are worth a row.
        if !own.is_empty() || (step.is_some() && (chain.is_empty() || (!cells.is_empty() && !targets.is_empty()))) {
            rows.extend((!chain.is_empty()).then(|| (String::new(), vec![printable(chain)])));
            rows.push((
                format!("{}{}", if chain.is_empty() { "" } else { "  " }, printable(&text::shorten(command, 36))),
                cells,
            ));
        }
    }
    table(&rows)
}

/// What there is to lose at a target.
fn stake(target: &Target, disk: &dyn FileSystem, census: &mut Census<'_>) -> String {
    let Some(path) = &target.origin.path else { return String::new() };
    match disk.kind(path) {
        _ if target.verdict == Verdict::Allow => "ignored build output".to_owned(),
        None if matches!(target.does, Does::Append | Does::Overwrite) => "a new file".to_owned(),
        None => "not there now".to_owned(),
        Some(_) if target.does == Does::Append => "added to".to_owned(),
        Some(Kind::Symlink) => "a link".to_owned(),
        Some(_) => census.count(path).map_or_else(|| "a device".to_owned(), |count| count.to_string()),
    }
}

/// A row without a command is a heading.
fn table(rows: &[(String, Vec<String>)]) -> String {
    let width = rows.iter().map(|(command, _)| command.chars().count()).max().unwrap_or(0);
    let (mut out, dim) = (String::from(if rows.is_empty() { "" } else { "\n" }), Style::new().dimmed());
    for (command, cells) in rows {
        let lines = (0..cells.len().max(1))
            .map(|at| (if at == 0 { command.as_str() } else { "" }, cells.get(at).map_or("", String::as_str)));
        for (left, right) in lines {
            let line = if command.is_empty() {
                format!("  {dim}{right}{dim:#}")
            } else {
                format!("  {left:width$}   {right}")
            };
            let _ = writeln!(out, "{}", line.trim_end());
        }
    }
    out
}
