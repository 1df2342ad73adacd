//! Puts the parts together: a command and its context in, a report out.

mod calls;
mod context;
mod fate;
mod knowledge;
#[cfg(test)]
mod macos_tests;
mod reason;
mod report;
mod secrets;
mod stakes;
#[cfg(test)]
mod unreadable_tests;
#[cfg(test)]
mod windows_tests;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

pub(crate) use self::calls::{may_change_files, paths_of};
pub use self::context::Context;
pub(crate) use self::context::absolute;
pub(crate) use self::fate::AskFate;
use self::knowledge::Knowledge;
pub(crate) use self::report::Does;
pub use self::report::{Finding, Report, Target};
use crate::hosts;
use crate::policy::config::{Config, PROJECT_FILE, SettingsFiles};
use crate::policy::place::{Places, Project};
use crate::policy::{Coverage, Policy, Verdict};
use crate::replay::{Replayed, Scene};
use crate::system::{AbsPath, FileSystem, Recording, View};
use crate::value::text;

/// Judges a shell command without running it, saving anything or writing to the log.
///
/// It never panics: a failure inside is a finding that asks.
pub fn judge(command: &str, context: &Context) -> Report {
    /// What a main thread usually has. The bounds on nesting are set for that, and the caller's may have less.
    const STACK_BYTES: usize = 8 << 20;
    let judge = || Guard::new(context, &context.disk()).command(command);
    let judged = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, judge).ok()?.join().ok()
    });
    judged.unwrap_or_else(judge)
}

/// A context with its project found and its config loaded.
pub(crate) struct Guard<'a> {
    pub context: &'a Context,
    pub places: Places<'a>,
    pub config: Config,
}

impl<'a> Guard<'a> {
    pub fn new(context: &'a Context, disk: &'a dyn FileSystem) -> Self {
        let home = View::real_path(disk, &context.folders.home);
        let project = Project::find(disk, &View::real_path(disk, &context.project), &home);
        let mut config = Config::load(disk, &context.folders, project.as_ref().map(|project| &project.root));
        let mut places = Places::new(disk, home, project);
        places.roots = std::mem::take(&mut config.roots);
        places.temporary =
            context.variable(disk.platform().temporary_variable).and_then(|folder| AbsPath::parse(&folder));
        let moved = |host: &'static hosts::Host| {
            let folder = host.files.moved_folder(|name| context.variable(name))?;
            Some((&host.files, View::real_path(disk, &folder)))
        };
        places.moved_hosts = hosts::ALL.into_iter().filter_map(moved).collect();
        let root = places.project.as_ref().map_or(&context.project, |project| &project.root).clone();
        places.find_added = Box::new(move || added_directories(context, disk, &root));
        Self { context, places, config }
    }

    /// The project root, or without a project the directory that the agent was started in.
    pub fn project_directory(&self) -> &AbsPath {
        self.places.project.as_ref().map_or(&self.context.project, |project| &project.root)
    }

    pub fn host_settings(&self) -> SettingsFiles<'a> {
        host_settings(self.context, self.places.disk, self.project_directory())
    }

    pub fn policy(&self) -> Policy<'_> {
        let mut policy = Policy::new(
            &self.places,
            &self.config.settings,
            Box::new(|| self.own_paths()),
            Box::new(|| (self.context.recall)(self.context)),
        );
        // A broken config may have been meant to stop the call, and while the agent plans the host allows nothing.
        policy.may_allow = self.config.errors.is_empty() && !self.context.is_planning;
        policy
    }

    /// The project root, linked worktree or configured root that the agent is working in.
    pub fn work_tree(&self) -> Option<AbsPath> {
        let cwd = View::real_path(self.places.disk, &self.context.cwd);
        let own = self.places.project.as_ref().map(|project| project.root.clone());
        self.places.worktrees().iter().filter(|top| cwd.is_within(top)).max().cloned().or(own)
    }

    fn own_paths(&self) -> Vec<AbsPath> {
        let Context { folders, .. } = self.context;
        let own = [&folders.config, &folders.state].into_iter().map(|path| View::real_path(self.places.disk, path));
        own.chain(std::env::current_exe().ok().and_then(AbsPath::from_os)).collect()
    }

    fn judge(&self, replay: impl FnOnce(&Scene<'_>) -> Replayed) -> Report {
        let judged = catch_unwind(AssertUnwindSafe(|| {
            let (policy, disk) = (self.policy(), Recording::of(self.places.disk));
            let scene = Scene {
                disk: &disk,
                home: &self.context.folders.home,
                cwd: &self.context.cwd,

                watched: self.config.settings.custom.iter().map(|rule| &rule.shape).collect(),
                oracle: &Knowledge::new(self.context, &policy),
            };
            let Replayed { effects, steps, is_plain, gathers_files, reached } = replay(&scene);
            let conclusion = policy.conclude(&effects, if is_plain { Coverage::Whole } else { Coverage::Partial });
            let mut report = Report { steps, sources: disk.opened(), gathers_files, reached, ..Report::empty() };
            report.add_conclusion(&policy, conclusion);
            stakes::state(&policy, &mut report);
            report
        }));
        let failure = || Report::of(self.config.settings.on_failure()("an internal error occurred"));
        let mut report = judged.unwrap_or_else(|_| failure());
        report.notices = self.notices(report.verdict);
        report
    }

    /// What is wrong with the config. That a project's isn't trusted is only said when it might have changed the answer.
    pub fn notices(&self, verdict: Verdict) -> Vec<String> {
        let mut notices: Vec<String> = (self.config.errors.iter())
            .map(|error| format!("{error} (rootfence is guarding without this file until it is mended)"))
            .collect();
        if verdict.stops() && !self.config.untrusted.is_empty() {
            let keys = text::printable(&self.config.untrusted.join(", "));
            notices.push(format!("{PROJECT_FILE} sets {keys}, and that counts only after you run `rootfence trust`"));
        }
        notices
    }

    /// Any word of a call that writes to a secret may be its new content.
    pub fn writes_secret(&self, report: &Report) -> bool {
        let policy = self.policy();
        report.written().any(|path| policy.is_place_for_secrets(path) || policy.is_secret(path))
    }
}

fn host_settings<'a>(context: &Context, disk: &'a dyn FileSystem, root: &AbsPath) -> SettingsFiles<'a> {
    let start = View::real_path(disk, &context.project);
    SettingsFiles::new(disk, &context.host.files, &context.host_folder(), root, &start)
}

/// The directories that the user has given the agent besides the project: in the host's settings, in the event, and
/// during the session.
fn added_directories(context: &Context, disk: &dyn FileSystem, root: &AbsPath) -> Vec<AbsPath> {
    let files = host_settings(context, disk, root).added(&context.folders);
    let in_settings = files
        .iter()
        .filter(|added| added.counts(disk))
        .flat_map(|added| added.paths(&context.folders.home, &context.project));
    let in_session = (context.recall)(context).directories;
    let all = in_settings.chain(in_session).chain(context.workspace.iter().cloned());
    all.map(|directory| View::real_path(disk, &directory)).collect()
}
