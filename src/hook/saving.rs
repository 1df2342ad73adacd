//! Saving what a command is about to destroy. What can't be saved turns the verdict into an ask.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::checkpoint::{Cause, Extent, Request, Saved, Watch};
use crate::fs::{self, AbsPath, Visit};
use crate::guard::{Finding, Guard, Origin, Report};
use crate::limits;
use crate::policy::{Exposure, Risk, rules};
use crate::value::text;

/// Leaves room within the hook's time limit to say that the save didn't finish.
const SAVE_TIME: Duration = Duration::from_secs(5);
/// A rename loses nothing, so it isn't worth waiting for more than this to be copied.
const MOVED_BYTES: u64 = 20_000_000;

/// Gives the name of the checkpoint, if one was made.
pub fn save_victims(guard: &Guard<'_>, report: &mut Report, call: &str) -> Option<String> {
    if report.at_risk.is_empty() || !guard.config.checkpoints.enabled {
        return None;
    }
    let (policy, watch) = (guard.policy(), Watch::until(Instant::now() + SAVE_TIME));
    let (mut name, mut files) = (None, 0);
    for (root, risks) in by_root(guard, &report.at_risk) {
        let named = risks
            .iter()
            .filter(|risk| risk.exposure != Exposure::Partly)
            .filter_map(|risk| risk.path.relative_to(&root));
        let request = Request {
            cause: Cause::Command,
            detail: super::loggable(report, call),
            // Which files would go isn't known, and the whole work tree is cheap to save, since git has most of it.
            extent: if risks.iter().any(|risk| risk.exposure == Exposure::Partly) && !guard.config.has_unknown_secrets {
                Extent::WorkTree
            } else {
                Extent::PathsOnly
            },
            paths: named.map(|path| text::to_bytes(path).into_owned()).collect(),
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
fn by_root(guard: &Guard<'_>, risks: &[Risk]) -> BTreeMap<AbsPath, Vec<Risk>> {
    let mut grouped: BTreeMap<AbsPath, Vec<Risk>> = BTreeMap::new();
    let mut entries = limits::SPELLED_OUT;
    for risk in risks {
        if let Some(root) = guard
            .places
            .root_of(&risk.path)
            .filter(|_| risk.exposure != Exposure::Moved || is_small(guard, &risk.path, &mut entries))
        {
            grouped.entry(root).or_default().push(risk.clone());
        }
    }
    grouped
}

fn is_small(guard: &Guard<'_>, path: &AbsPath, entries: &mut usize) -> bool {
    let disk = guard.places.disk;
    let Some(mut bytes) = disk.metadata(path).map(|metadata| metadata.size) else { return false };
    let finished = fs::walk(disk, path, entries, |entry, _| {
        bytes += disk.metadata(entry).map_or(0, |metadata| metadata.size);
        Visit::Enter
    });
    finished && bytes <= MOVED_BYTES
}

/// The first file that would be lost and wasn't saved. Secrets and nested repositories have rules of their own.
fn unsaved(saved: &Saved, root: &AbsPath, risks: &[Risk]) -> Option<(AbsPath, String)> {
    let skipped = saved.record.skipped.iter().filter(|skipped| !skipped.why.is_deliberate());
    let mut found = skipped.map(|skipped| (root.join(&skipped.path), skipped.to_string()));
    found.find(|(path, _)| risks.iter().any(|risk| risk.exposure == Exposure::Lost && path.is_within(&risk.path)))
}
