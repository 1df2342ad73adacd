//! Saving what a command is about to destroy. What can't be saved turns the verdict into an ask.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::guard::{Guard, Report};
use crate::policy::{Exposure, Policy, Risk};
use crate::store::checkpoint::Store;
use crate::store::checkpoint::{Cause, Extent, Request, Saved, Watch};
use crate::store::log;
use crate::system::{self, AbsPath, Kind, Visit};
use crate::value::text;

/// Leaves room within the hook's time limit to say that the save didn't finish.
const SAVE_TIME: Duration = Duration::from_secs(5);
/// Where little or nothing is lost, as in a rename, it isn't worth waiting for more than this to be copied.
const SMALL_BYTES: u64 = 20_000_000;
const SMALL_ENTRIES: usize = 2_000;

/// What was saved before a call.
#[derive(Default)]
pub struct Victims {
    pub checkpoint: Option<String>,
    files: usize,
}

impl Victims {
    /// The line that ends an ask about the call. Empty if nothing was saved.
    pub fn way_back(&self, report: &Report) -> String {
        if self.files == 0 {
            return String::new();
        }
        let is_all = report.distinct_stops().iter().all(|finding| finding.is_saved);
        let rest = if is_all { "" } else { ", but the rest can't be undone" };
        format!("\n`rootfence undo` could bring back {} of the project{rest}.", text::count(self.files, "saved file"))
    }
}

pub fn save_victims(guard: &Guard<'_>, report: &mut Report, call: &str) -> Victims {
    if report.at_risk.is_empty() || !guard.config.checkpoints.enabled {
        return Victims::default();
    }
    let (policy, watch) = (guard.policy(), Watch::until(Instant::now() + SAVE_TIME));
    let (mut name, mut files, mut problems) = (None, 0, Vec::new());
    for (root, risks) in by_root(&policy, &report.at_risk) {
        // Where it isn't known which files go, the work tree is saved, which is cheap since git has most of it.
        let is_vague = risks.iter().any(|risk| matches!(risk.exposure, Exposure::Partly | Exposure::Tracked));
        let is_named = |risk: &&Risk| risk.exposure != Exposure::Tracked;
        let paths = risks
            .iter()
            .filter(is_named)
            .filter_map(|risk| Some(text::to_bytes(risk.path.relative_to(&root)?).into_owned()));
        let request = Request {
            cause: Cause::Command,
            detail: log::safe_for_call(guard, report, call),
            extent: if is_vague { Extent::WorkTree } else { Extent::PathsOnly },
            paths: paths.collect(),
        };
        let store = Store::new(guard, &policy, root.clone());
        let problem = match store.save(&request, &watch) {
            Ok(saved) => {
                files += saved.files;
                name = Some(saved.record.name.clone());
                if let Some(project) = guard.places.project.as_ref().filter(|project| project.root != root) {
                    // Without the note, `undo` still finds it in that work tree.
                    let _ = Store::new(guard, &policy, project.root.clone()).note_elsewhere(&root, &saved.record.name);
                }
                unsaved(&saved, &root, &risks)
            }
            Err(error) => risks
                .iter()
                .find(|risk| risk.exposure != Exposure::Moved)
                .map(|risk| (risk.path.clone(), error.to_string())),
        };
        problems.extend(problem);
        if store.is_overdue() {
            // The next prompt prunes again, and reports it if that fails.
            let _ = store.prune();
        }
    }
    guard.add_unsaved(report, problems);
    Victims { checkpoint: name.filter(|_| files > 0), files }
}

/// The risks that are worth saving, by the work tree that they are in.
fn by_root(policy: &Policy<'_>, risks: &[Risk]) -> BTreeMap<AbsPath, Vec<Risk>> {
    let mut grouped: BTreeMap<AbsPath, Vec<Risk>> = BTreeMap::new();
    let mut entries = SMALL_ENTRIES;
    for risk in risks {
        if let Some(root) = policy
            .places
            .work_tree_of(&risk.path)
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
    let walked = system::walk(disk, path, entries, |entry, kind| {
        if kind == Kind::Directory && (entry.name() == ".git" || policy.build_output.holds(entry)) {
            return Visit::Skip;
        }
        bytes += disk.metadata(entry).map_or(0, |metadata| metadata.size);
        Visit::Enter
    });
    walked.is_ok() && bytes <= SMALL_BYTES
}

/// The first file that would be lost and wasn't saved. Secrets and nested repositories have rules of their own.
fn unsaved(saved: &Saved, root: &AbsPath, risks: &[Risk]) -> Option<(AbsPath, String)> {
    let skipped = saved.record.skipped.iter().filter(|skipped| !skipped.why.is_deliberate());
    let lost: BTreeSet<&AbsPath> = risks
        .iter()
        .filter(|risk| matches!(risk.exposure, Exposure::Lost | Exposure::Partly))
        .map(|risk| &risk.path)
        .collect();
    let mut found = skipped.map(|skipped| (root.join(&skipped.path), skipped));
    found
        .find(|(path, _)| path.ancestors().any(|above| lost.contains(&above)))
        .map(|(path, why)| (path, why.to_string()))
}
