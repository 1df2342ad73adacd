//! Puts the parts together: a command and its context in, a report out.

mod context;
mod knowledge;
#[cfg(test)]
mod macos_tests;
mod report;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::context::Context;
pub(crate) use self::context::{AgentShell, absolute};
use self::knowledge::Knowledge;
pub(crate) use self::report::{Does, Origin};
pub use self::report::{Finding, Report, Target};
use crate::checkpoint::Store;
use crate::config::{Config, PROJECT_FILE};
use crate::effect::{Action, Effect, Step, What};
use crate::fs::{AbsPath, FileSystem, View};
use crate::place::{Places, Project};
use crate::policy::{Policy, Verdict, rules};
use crate::replay::{self, Replayed, Setting};
use crate::value::text;

/// Findings kept in a report. One is shown to the agent, and a few more to `explain`.
const FINDINGS: usize = 100;

/// Judges a shell command without running it, saving anything or writing to the log.
///
/// It never panics: a failure inside is a finding that asks.
pub fn judge(command: &str, context: &Context) -> Report {
    Guard::new(context, &context.disk()).command(command)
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
        places.temporary = context.variable("TMPDIR").and_then(|directory| AbsPath::parse(&directory));
        Self { context, places, config }
    }

    pub fn policy(&self) -> Policy<'_> {
        Policy::new(&self.places, &self.config.settings, Box::new(|| self.own_paths()))
    }

    /// The project root, linked worktree or configured root that the agent is working in.
    pub fn work_tree(&self) -> Option<AbsPath> {
        let cwd = View::real_path(self.places.disk, &self.context.cwd);
        let own = self.places.project.as_ref().map(|project| project.root.clone());
        self.places.worktrees().iter().filter(|top| cwd.is_within(top)).max().cloned().or(own)
    }

    /// The checkpoints of the work tree at `root`.
    pub fn store<'s>(&'s self, policy: &'s Policy<'_>, root: AbsPath) -> Store<'s> {
        Store::new(root, policy, &self.context.folders, &self.config)
    }

    fn own_paths(&self) -> Vec<AbsPath> {
        let Context { folders, .. } = self.context;
        let moved = [
            ("CLAUDE_CONFIG_DIR", "settings.json"),
            ("CODEX_HOME", "hooks.json"),
            ("CODEX_HOME", "config.toml"),
            ("COPILOT_HOME", "hooks"),
        ];
        let moved = moved
            .into_iter()
            .filter_map(|(name, file)| Some(AbsPath::parse(&self.context.variable(name)?)?.join(file)));
        let own = [folders.config.clone(), folders.state.clone()]
            .into_iter()
            .chain(moved)
            .map(|path| View::real_path(self.places.disk, &path));
        own.chain(std::env::current_exe().ok().and_then(AbsPath::from_os)).collect()
    }

    pub fn command(&self, command: &str) -> Report {
        self.judge(|setting| replay::replay(&text::from_bytes(command.as_bytes()), setting))
    }

    /// Judges a call to one of a host's own file tools.
    pub fn files(&self, tool: &str, touched: &[(Action, String)]) -> Report {
        self.judge(|setting| {
            let effects = touched
                .iter()
                .flat_map(|(action, path)| replay::touch(tool, action, &text::from_bytes(path.as_bytes()), setting));
            Replayed { effects: effects.collect(), steps: Vec::new(), is_plain: false }
        })
    }

    fn judge(&self, replay: impl FnOnce(&Setting<'_>) -> Replayed) -> Report {
        let judged = catch_unwind(AssertUnwindSafe(|| {
            let policy = self.policy();
            let setting = Setting {
                disk: self.places.disk,
                home: &self.context.folders.home,
                cwd: &self.context.cwd,
                dialect: self.context.dialect(),
                honours_errexit: self.context.shell != AgentShell::Wrapped,
                watched: self.config.settings.custom.iter().map(|rule| rule.program.as_str()).collect(),
                oracle: &Knowledge::new(self.context, &policy),
            };
            let Replayed { effects, steps, is_plain } = replay(&setting);
            let mut report = self.report(&policy, &effects, steps);
            let all_allowed = report.targets.len() == effects.len()
                && report.targets.iter().all(|target| target.verdict == Verdict::Allow);
            if is_plain && all_allowed && !effects.is_empty() && self.config.errors.is_empty() {
                report.verdict = Verdict::Allow;
            }
            report
        }));
        let failure = || {
            Report::of(
                self.config
                    .settings
                    .matched(&rules::LIMIT, "an internal error kept this command from being checked".to_owned()),
            )
        };
        let mut report = judged.unwrap_or_else(|_| failure());
        report.notices = self.notices(report.verdict);
        report
    }

    fn report(&self, policy: &Policy<'_>, effects: &[Effect], steps: Vec<Step>) -> Report {
        let mut report = Report { steps, ..Report::empty() };
        // The widest loss leads, so emptying a directory comes before the entries that make it up.
        let (sweeps, others): (Vec<&Effect>, Vec<&Effect>) =
            effects.iter().partition(|effect| matches!(effect.what, What::Path(Action::Sweep, _)));
        for effect in sweeps.into_iter().chain(others) {
            let ruling = policy.judge(effect);
            let verdict = ruling.matched.as_ref().map_or(Verdict::Silent, |matched| matched.verdict);
            let origin = || Origin::of(effect, &self.places.home);
            if let What::Path(action, target) = &effect.what
                && (ruling.matched.is_some() || !action.only_reads())
            {
                let origin = origin();
                report.targets.push(Target {
                    word: text::lossy(&target.word),
                    path: origin.path.as_ref().map(|path| text::lossy(path.as_str()).into()),
                    place: policy.place_of(&target.location),
                    action: action.verb(),
                    verdict,
                    rule: ruling.matched.as_ref().map(|matched| matched.rule.clone()),
                    chain: text::lossy(&effect.site.chain),
                    origin,
                    does: Does::of(action),
                });
            }
            let is_wanted =
                verdict != Verdict::Silent && (report.findings.len() < FINDINGS || verdict > report.verdict);
            if let Some(matched) = ruling.matched.filter(|_| is_wanted) {
                report.add(Finding::new(matched, &effect.site.program, &Finding::cause(effect), origin()));
            }
            report.at_risk.extend(ruling.at_risk);
        }
        report
    }

    /// A broken config is always worth a word. An untrusted one is when it might have changed the answer.
    pub fn notices(&self, verdict: Verdict) -> Vec<String> {
        let broken = self
            .config
            .errors
            .iter()
            .map(|error| format!("{error} (rootfence is guarding without this file until it is mended)"));
        let untrusted = (verdict.stops() && !self.config.untrusted.is_empty()).then(|| {
            format!(
                "{PROJECT_FILE} sets {}, and that counts only after you run `rootfence trust`",
                text::printable(&self.config.untrusted.join(", "))
            )
        });
        broken.chain(untrusted).collect()
    }
}
