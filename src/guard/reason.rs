//! The words in which a verdict is given. A yes approves the whole call, so an ask names all that it found.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Report};
use crate::effect::{Effect, Location, Target, What};
use crate::policy::{Verdict, rules};
use crate::value::text;

/// The findings that get a line. More would push the question off the screen.
const LINES: usize = 6;
/// A refused agent tends to respell the command.
const LEAVE_IT: &str = "Don't try another way to do this: leave it to the user.";

/// How the word came to mean the path, unless it plainly says so, and through which scripts.
pub(super) fn cause(effect: &Effect) -> String {
    let mut sentences = Vec::new();
    if let What::Path(_, Target { word, location: Location::Resolved(resolved) }) = &effect.what {
        if !resolved.because.is_empty() {
            sentences.push(format!("That is what `{word}` expands to, as {}.", resolved.because.join(" and ")));
        } else if word.contains(['$', '`', '*', '?', '[']) && **word != *resolved.path.as_str() {
            sentences.push(format!("That is what `{word}` expands to."));
        } else if !resolved.path.as_str().eq_ignore_ascii_case(resolved.spelled.as_str()) {
            sentences.push(format!("`{word}` leads there through a link."));
        }
    }
    if !effect.site.chain.is_empty() {
        sentences.push(format!("Reached through {}.", effect.site.chain));
    }
    text::printable(&sentences.join(" "))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Finding {
    /// What would happen, and what is at stake.
    pub(crate) fn sentence(&self) -> String {
        format!("{}{}", self.headline, self.stakes)
    }

    /// Whether it says just what `other` does.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.headline == other.headline && self.origin.invocation == other.origin.invocation
    }

    fn summary(&self) -> String {
        format!("[{}]: {}.", text::printable(&self.rule), self.sentence())
    }

    pub(super) fn own_reason(&self) -> String {
        let is_final = self.attended == Verdict::Deny && !rules::has_safe_form(&self.rule);
        let last = [self.advice.as_str(), if is_final { LEAVE_IT } else { "" }].join(" ");
        lines([format!("rootfence {}", self.summary()), self.cause.clone(), last.trim().to_owned()])
    }
}

impl Report {
    /// The findings that stop the call, without those that only repeat another. The strictest come first, and among them
    /// those that no checkpoint covers.
    pub(crate) fn distinct_stops(&self) -> Vec<&Finding> {
        let mut stops: Vec<&Finding> = Vec::new();
        for finding in self.findings.iter().filter(|finding| finding.verdict.stops()) {
            if !stops.iter().any(|told| finding.repeats(told) || told.covers(&finding.rule, &finding.origin)) {
                stops.push(finding);
            }
        }
        stops.sort_by_key(|finding| (std::cmp::Reverse(finding.attended), finding.is_saved));
        stops
    }

    pub(super) fn compose_reason(&self) -> Option<String> {
        if !self.is_approvable() {
            return self
                .findings
                .first()
                .filter(|first| first.verdict == self.verdict)
                .map(|first| first.reason.clone());
        }
        let (told, untold) = with_room(self.distinct_stops());
        let (first, others) = told.split_first()?;
        let mut counts: BTreeMap<&str, usize> = self.omitted.iter().map(|(rule, count)| (&**rule, *count)).collect();
        untold.iter().for_each(|finding| *counts.entry(&finding.rule).or_default() += 1);
        let counts: Vec<String> =
            counts.into_iter().map(|(rule, count)| format!("{count} more of [{}]", text::printable(rule))).collect();

        let mut all = vec![format!("rootfence {}", first.summary()), first.cause.clone(), first.advice.clone()];
        all.extend(others.iter().map(|other| format!("Also {}", other.summary())));
        all.extend((!counts.is_empty()).then(|| format!("And {}.", counts.join(", "))));
        Some(lines(all))
    }
}

/// The findings that get a line, and the rest, each in the order given. No rule gets a second before every rule has one.
fn with_room(findings: Vec<&Finding>) -> (Vec<&Finding>, Vec<&Finding>) {
    let mut rules = BTreeSet::new();
    let (firsts, repeats): (Vec<usize>, Vec<usize>) =
        (0..findings.len()).partition(|at| rules.insert(&findings[*at].rule));
    let chosen: BTreeSet<usize> = firsts.into_iter().chain(repeats).take(LINES).collect();
    let (mut told, mut untold) = (Vec::new(), Vec::new());
    for (at, finding) in findings.into_iter().enumerate() {
        if chosen.contains(&at) { told.push(finding) } else { untold.push(finding) }
    }
    (told, untold)
}
