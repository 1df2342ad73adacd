//! How much a yes would cost: the files at a path, and the work in a repository there that is nowhere else.

use super::{Does, Finding, Report};
use crate::policy::Policy;
use crate::system::{AbsPath, Census};
use crate::value::text;

/// More than a prompt has lines for.
const FINDINGS: usize = 12;
/// Each starts git three times.
const REPOSITORIES: usize = 4;

/// Adds the stakes to the findings that the user may be asked about.
pub(super) fn state(policy: &Policy<'_>, report: &mut Report) {
    if !report.is_approvable() {
        return;
    }
    tell_apart(report);
    let (mut census, mut repositories_left) = (Census::new(policy.places.disk), REPOSITORIES);
    let losing = report.findings.iter_mut().filter(|finding| {
        finding.verdict.stops() && matches!(finding.origin.does, Some(Does::Remove | Does::Empty | Does::Overwrite))
    });
    for finding in losing.take(FINDINGS) {
        let Some(count) = finding.subject.as_ref().and_then(|path| census.count(path)) else { continue };
        let asked = &count.repositories[..count.repositories.len().min(repositories_left)];
        repositories_left -= asked.len();
        let repositories = match count.repositories.len() {
            0 => String::new(),
            1 => format!("; a git repository{}", only_there(policy, asked)),
            many => format!("; {many} git repositories{}", only_there(policy, asked)),
        };
        finding.add_stakes(&format!("{count}{repositories}"));
    }
}

/// Names the command of each finding that reads like another's.
fn tell_apart(report: &mut Report) {
    let has_twin =
        |one: &Finding| report.findings.iter().any(|other| other.headline == one.headline && !other.repeats(one));
    let twins: Vec<bool> = report.findings.iter().map(has_twin).collect();
    for (finding, _) in report.findings.iter_mut().zip(twins).filter(|(_, is_twin)| *is_twin) {
        finding.add_stakes(&format!("`{}`", text::printable(&finding.origin.invocation)));
    }
}

/// The work that only these repositories have, to follow their name. Nothing is said of one that git can't read.
fn only_there(policy: &Policy<'_>, repositories: &[AbsPath]) -> String {
    let (mut commits, mut changes) = (0, 0);
    for top in repositories {
        let git = policy.git_at(top);
        commits += git.unpushed().unwrap_or(0);
        changes += git.changes(&[]).map_or(0, |changes| changes.len());
    }
    let counted = [(commits, "unpushed commit"), (changes, "uncommitted change")];
    let work: Vec<String> =
        counted.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| text::count(number, noun)).collect();
    if work.is_empty() { String::new() } else { format!(" with {}", work.join(" and ")) }
}
