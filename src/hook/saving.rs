//! Saving what a call is about to destroy. What can't be saved in the project turns the verdict into an ask.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::{first_told, steps};
use crate::guard::{Guard, Report};
use crate::hosts::ToolCall;
use crate::policy::build_output::ALWAYS_BUILT;
use crate::policy::{Exposure, GitThing, Policy, Risk};
use crate::store::checkpoint::{self, Cause, Extent, Occasion, Request, Saved, Store, Threat, Watch};
use crate::store::inbox::{Checkpoint, Notice};
use crate::store::log;
use crate::system::{self, AbsPath, Kind, Visit};
use crate::value::text;

/// Leaves room within the hook's time limit to say that the save didn't finish.
const SAVE_TIME: Duration = Duration::from_secs(5);
/// Where little or nothing is lost, as in a rename, it isn't worth waiting for more than this to be copied.
const FOR_MOVES: Allowance = Allowance { entries: 2_000, bytes: 20_000_000 };
/// More can't be saved in the time.
const OUTSIDE_ENTRIES: usize = 20_000;

/// What was saved before a call.
#[derive(Default)]
pub struct Victims {
    pub checkpoints: Vec<Checkpoint>,
    files: usize,
    /// The refs and stash entries, in words.
    things: Vec<String>,
    /// The files of which the call takes the only copy.
    lost: Vec<AbsPath>,
    /// Whether something that isn't the project's couldn't be saved.
    has_gaps: bool,
}

/// What a call puts at risk under one root.
#[derive(Default)]
struct Share {
    risks: Vec<Risk>,
    doomed: Vec<GitThing>,
}

struct Allowance {
    entries: usize,
    bytes: u64,
}

impl Victims {
    /// The line that ends an ask about the call. Empty if nothing was saved.
    pub fn way_back(&self, report: &Report) -> String {
        let files = (self.files > 0).then(|| text::count(self.files, "saved file"));
        let saved: Vec<String> = files.into_iter().chain(self.things.iter().cloned()).collect();
        if saved.is_empty() {
            return String::new();
        }
        let is_all = !self.has_gaps && report.distinct_stops().iter().all(|finding| finding.is_saved);
        let rest = if is_all { "" } else { ", but the rest can't be undone" };
        format!("\n`rootfence undo` could bring back {}{rest}.", text::some_of(&saved, saved.len(), Notice::NAMED))
    }

    /// What there is to tell once the call may run. Of a file that is written anew again and again, that is told once.
    pub fn notice(&self, guard: &Guard<'_>, report: &Report, call: &ToolCall) -> Option<Notice> {
        let is_replaced = |path: &AbsPath| {
            report.at_risk.iter().any(|risk| risk.path == *path && risk.exposure == Exposure::Replaced)
        };
        let mut lost = self.lost.clone();
        if !lost.is_empty() && lost.iter().all(is_replaced) {
            let news = first_told(guard.context, lost.iter().map(|path| path.as_str().to_owned()).collect());
            lost.retain(|path| news.iter().any(|new| new == path.as_str()));
        }
        let things = if report.verdict.stops() { self.things.clone() } else { Vec::new() };
        (!lost.is_empty() || !things.is_empty()).then(|| Notice {
            things,
            is_ahead: true,
            ..Notice::of_files(&log::safe_for_call(guard, report, call.label()), lost)
        })
    }

    fn add(&mut self, store: &Store<'_>, saved: &Saved) {
        let story = &saved.record.story;
        self.files += saved.files;
        self.things.extend(story.dropped.things.iter().filter(|thing| !thing.is_staged()).map(ToString::to_string));
        self.lost.extend(story.lost.iter().map(|path| store.root.join(path)));
        if saved.files > 0 || !story.dropped.is_empty() {
            self.checkpoints.push((store.root.as_str().to_owned(), saved.record.name.clone()));
        }
    }
}

pub fn save_victims(guard: &Guard<'_>, report: &mut Report, call: &ToolCall) -> Victims {
    let mut victims = Victims::default();
    if (report.at_risk.is_empty() && report.doomed.is_empty()) || !guard.config.checkpoints.enabled {
        return victims;
    }
    let (policy, watch) = (guard.policy(), Watch::until(Instant::now() + SAVE_TIME));
    let is_project = |root: &AbsPath| policy.places.work_tree_of(root).is_some();
    let (mut shares, mut problems) = (Vec::from_iter(by_root(guard, &policy, report, &mut victims)), Vec::new());
    // The project's files get the time first.
    shares.sort_by_key(|(root, _)| !is_project(root));
    for (root, share) in shares {
        let store = Store::new(guard, &policy, root.clone());
        if share.doomed.iter().any(|thing| matches!(thing, GitThing::Stash(_))) {
            // What has been stashed unobserved would otherwise look like a loss of this call's own.
            let _ = store.catch_up(Occasion::BetweenTurns, &watch);
        }
        let problem = match store.save(&request(guard, report, call, &store, &share), &watch) {
            Ok(saved) => {
                victims.add(&store, &saved);
                let project = guard.places.project.as_ref().map(|project| project.root.clone());
                for home in BTreeSet::from_iter(project.into_iter().chain(guard.work_tree()))
                    .into_iter()
                    .filter(|home| *home != root)
                {
                    // Without the note, `undo PATH` still finds it.
                    let _ = store.other(home).note_elsewhere(&root, &saved.record.name);
                }
                unsaved(&saved, &root, &share.risks)
            }
            Err(error) => {
                victims.has_gaps |= !share.doomed.is_empty();
                let lost = share.risks.iter().find(|risk| risk.exposure != Exposure::Moved);
                lost.map(|risk| (risk.path.clone(), error.to_string()))
            }
        };
        if is_project(&root) {
            problems.extend(problem);
            if store.is_overdue() {
                steps::start_in_background(guard, &root);
            }
        } else {
            // What lies outside has a rule of its own, whose verdict doesn't count on a save. No prompt prunes its store.
            victims.has_gaps |= problem.is_some();
            let _ = store.prune_if_due();
        }
    }
    guard.add_unsaved(report, problems);
    victims
}

fn request(guard: &Guard<'_>, report: &Report, call: &ToolCall, store: &Store<'_>, share: &Share) -> Request {
    let mut exposures = BTreeMap::new();
    for risk in &share.risks {
        let Some(path) = store.relative(&risk.path) else { continue };
        let known = exposures.entry(path).or_insert(risk.exposure);
        *known = risk.exposure.min(*known);
    }
    let named = exposures.iter().filter(|(_, exposure)| **exposure != Exposure::Tracked);
    // Where it isn't known which files go, the work tree is saved, which is cheap since git has most of it.
    let is_whole = !store.is_outside() && share.risks.iter().any(|risk| risk.exposure.is_vague());
    // No step follows what happens outside.
    let copied = report.copied.iter().filter(|_| !store.is_outside()).filter_map(|path| store.relative(path));
    Request {
        extent: if is_whole { Extent::WorkTree } else { Extent::PathsOnly },
        paths: named.map(|(path, _)| path.clone()).collect(),
        call: Some((
            steps::key(guard.context, call),
            Threat { exposures, copied: copied.collect(), doomed: share.doomed.clone(), verdict: report.verdict },
        )),
        ..Request::work_tree(Cause::Command, log::safe_for_call(guard, report, call.label()))
    }
}

/// What is worth saving, by the work tree that it is in, or `/` for none.
fn by_root(guard: &Guard<'_>, policy: &Policy<'_>, report: &Report, victims: &mut Victims) -> BTreeMap<AbsPath, Share> {
    let mut shares: BTreeMap<AbsPath, Share> = BTreeMap::new();
    for doomed in &report.doomed {
        shares.entry(doomed.top.clone()).or_default().doomed.push(doomed.thing.clone());
    }
    let bytes = guard.config.checkpoints.max_save_bytes();
    let (mut for_moves, mut for_outside) = (FOR_MOVES, Allowance { entries: OUTSIDE_ENTRIES, bytes });
    for risk in &report.at_risk {
        let path = &risk.path;
        let root = match policy.places.work_tree_of(path).filter(|_| policy.places.git_relative(path).is_none()) {
            Some(_) if risk.exposure == Exposure::Moved && !for_moves.take(policy, path) => continue,
            Some(root) => root,
            None if !for_outside.take(policy, path) => {
                victims.has_gaps = true;
                continue;
            }
            // Another repository's changes come back together with its branch.
            None => {
                let tops = report.doomed.iter().map(|doomed| &doomed.top);
                let top = tops.filter(|top| risk.exposure.is_by_git() && path.is_below(top)).max();
                top.cloned().unwrap_or_else(AbsPath::root)
            }
        };
        shares.entry(root).or_default().risks.push(risk.clone());
    }
    shares
}

impl Allowance {
    /// Whether all at `path` fits, in which case that much less is left.
    fn take(&mut self, policy: &Policy<'_>, path: &AbsPath) -> bool {
        let disk = policy.places.disk;
        let is_made_up = path.ancestors().any(|above| disk.platform().made_up.contains(&above.as_str()));
        let Some(mut bytes) = disk.metadata(path).filter(|_| !is_made_up).map(|metadata| metadata.size) else {
            return false;
        };
        let walked = system::walk(disk, path, &mut self.entries, |entry, kind| {
            if kind == Kind::Directory && (ALWAYS_BUILT.contains(&entry.name()) || policy.build_output.holds(entry)) {
                return Visit::Skip;
            }
            bytes += disk.metadata(entry).map_or(0, |metadata| metadata.size);
            if bytes > self.bytes { Visit::Stop } else { Visit::Enter }
        });
        let left = self.bytes.checked_sub(bytes).filter(|_| walked.is_ok());
        self.bytes = left.unwrap_or(self.bytes);
        left.is_some()
    }
}

/// The first file that would be lost and wasn't saved. In a project, secrets and nested repositories have rules of
/// their own.
fn unsaved(saved: &Saved, root: &AbsPath, risks: &[Risk]) -> Option<(AbsPath, String)> {
    let mut skipped = saved.record.skipped.iter().filter(|skipped| root.is_root() || !skipped.why.is_deliberate());
    let lost: BTreeSet<&AbsPath> = risks
        .iter()
        .filter(|risk| risk.exposure.is_certain() || risk.exposure == Exposure::Partly)
        .map(|risk| &risk.path)
        .collect();
    let is_lost = |path: &[u8]| root.join(&text::from_bytes(path)).ancestors().any(|above| lost.contains(&above));
    let found = skipped.find(|skipped| {
        let path = text::to_bytes(&skipped.path);
        is_lost(&path) || checkpoint::main_file(&path).is_some_and(is_lost)
    });
    found.map(|skipped| (root.join(&skipped.path), skipped.to_string()))
}
