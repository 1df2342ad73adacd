//! Saving what a command is about to destroy. What can't be saved turns the verdict into an ask.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::checkpoint::{Cause, Extent, Request, Saved, Watch};
use crate::fs::{self, AbsPath, Kind, Visit};
use crate::guard::{Finding, Guard, Origin, Report};
use crate::limits;
use crate::policy::{Exposure, Policy, Risk, rules};
use crate::value::text;

/// Leaves room within the hook's time limit to say that the save didn't finish.
const SAVE_TIME: Duration = Duration::from_secs(5);
/// Where little or nothing is lost, as in a rename, it isn't worth waiting for more than this to be copied.
const SMALL_BYTES: u64 = 20_000_000;

/// Gives the name of the checkpoint, if one was made.
pub fn save_victims(guard: &Guard<'_>, report: &mut Report, call: &str) -> Option<String> {
    if report.at_risk.is_empty() || !guard.config.checkpoints.enabled {
        return None;
    }
    let (policy, watch) = (guard.policy(), Watch::until(Instant::now() + SAVE_TIME));
    let (mut name, mut files, mut entries) = (None, 0, limits::SPELLED_OUT);
    for (root, risks) in by_root(&policy, &report.at_risk) {
        let is_named = |risk: &&Risk| {
            risk.exposure != Exposure::Partly
                || (!guard.config.has_unknown_secrets && is_small(&policy, &risk.path, &mut entries))
        };
        let paths = risks
            .iter()
            .filter(is_named)
            .filter_map(|risk| Some(text::to_bytes(risk.path.relative_to(&root)?).into_owned()));
        let request = Request {
            cause: Cause::Command,
            detail: super::loggable(guard, report, call),
            // Which files would go isn't known, and the whole work tree is cheap to save, since git has most of it.
            extent: if risks.iter().any(|risk| risk.exposure == Exposure::Partly) && !guard.config.has_unknown_secrets {
                Extent::WorkTree
            } else {
                Extent::PathsOnly
            },
            paths: paths.collect(),
        };
        let store = guard.store(&policy, root.clone());
        let problem = match store.save(&request, &watch) {
            Ok(saved) => {
                files += saved.files;
                name = Some(saved.record.name.clone());
                unsaved(&saved, &root, &risks)
            }
            Err(error) => risks
                .iter()
                .find(|risk| risk.exposure != Exposure::Moved)
                .map(|risk| (risk.path.clone(), error.to_string())),
        };
        if let Some((path, problem)) = problem {
            let matched = guard
                .config
                .settings
                .matched(&rules::UNSAVED, format!("would destroy {path}, which can't be saved first: {problem}"));
            report.add(Finding::new(matched, "this command", "", Origin { path: Some(path), ..Origin::default() }));
        }
        if store.is_overdue() {
            // The next prompt prunes again, and reports it if that fails.
            let _ = store.prune();
        }
    }
    if let Some(finding) = report.findings.first_mut().filter(|finding| finding.verdict.stops() && files > 0) {
        finding.reason +=
            &format!(" `rootfence undo` could bring back {} of the project.", text::count(files, "saved file"));
    }
    name.filter(|_| files > 0)
}

/// The risks that are worth saving, by the work tree that they are in.
fn by_root(policy: &Policy<'_>, risks: &[Risk]) -> BTreeMap<AbsPath, Vec<Risk>> {
    let mut grouped: BTreeMap<AbsPath, Vec<Risk>> = BTreeMap::new();
    let mut entries = limits::SPELLED_OUT;
    for risk in risks {
        if let Some(root) = policy
            .places
            .root_of(&risk.path)
            .filter(|_| risk.exposure != Exposure::Moved || is_small(policy, &risk.path, &mut entries))
        {
            grouped.entry(root).or_default().push(risk.clone());
        }
    }
    grouped
}

fn is_small(policy: &Policy<'_>, path: &AbsPath, entries: &mut usize) -> bool {
    let disk = policy.places.disk;
    let Some(mut bytes) = disk.metadata(path).map(|metadata| metadata.size) else { return false };
    let finished = fs::walk(disk, path, entries, |entry, kind| {
        if kind == Kind::Directory && (entry.name() == ".git" || policy.build_output.holds(entry)) {
            return Visit::Skip;
        }
        bytes += disk.metadata(entry).map_or(0, |metadata| metadata.size);
        Visit::Enter
    });
    finished && bytes <= SMALL_BYTES
}

/// The first file that would be lost and wasn't saved. Secrets and nested repositories have rules of their own.
fn unsaved(saved: &Saved, root: &AbsPath, risks: &[Risk]) -> Option<(AbsPath, String)> {
    let skipped = saved.record.skipped.iter().filter(|skipped| !skipped.why.is_deliberate());
    let lost: BTreeSet<&AbsPath> =
        risks.iter().filter(|risk| risk.exposure == Exposure::Lost).map(|risk| &risk.path).collect();
    let mut found = skipped.map(|skipped| (root.join(&skipped.path), skipped));
    found
        .find(|(path, _)| path.ancestors().any(|above| lost.contains(&above)))
        .map(|(path, why)| (path, why.to_string()))
}
