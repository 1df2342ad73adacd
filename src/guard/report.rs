//! The result of judging, as programs and people get it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use camino::Utf8PathBuf;
use serde::Serialize;

use super::reason;
use crate::effect::{self, Action, Effect, Location, Traced, What};
use crate::policy::place::Place;
use crate::policy::{Conclusion, Doomed, Match, Policy, Risk, Verdict, rules};
use crate::system::AbsPath;
use crate::value::{Span, text};

/// The findings of one rule that a report keeps. The rest are counted.
const FINDINGS_A_RULE: usize = 100;

/// What a command would do, and the answer to it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The strictest finding's verdict. It is `Allow` only if the whole line is certainly harmless.
    pub verdict: Verdict,
    /// The paths that the command would change, and the secrets that it would read.
    pub targets: Vec<Target>,
    /// The rules that stop or allow the command, strictest first.
    pub findings: Vec<Finding>,
    /// What is wrong with the config, for the user.
    pub notices: Vec<String>,
    /// What wasn't read, where that didn't stop the command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) unread: Vec<String>,
    #[serde(skip)]
    pub(crate) steps: Vec<Traced>,
    #[serde(skip)]
    pub(crate) at_risk: Vec<Risk>,
    #[serde(skip)]
    pub(crate) doomed: Vec<Doomed>,
    /// The files and folders whose content, or some of it, it puts into another file.
    #[serde(skip)]
    pub(crate) copied: Vec<AbsPath>,
    /// The scripts and other files that were read to tell what the command does.
    #[serde(skip)]
    pub(crate) sources: Vec<AbsPath>,
    /// Whether it has git stage or stash files.
    #[serde(skip)]
    pub(crate) gathers_files: bool,
    /// Where it may make or change files that aren't among the targets.
    #[serde(skip)]
    pub(crate) reached: BTreeSet<AbsPath>,
    /// How many findings that stop the command there was no room for, by rule.
    #[serde(skip)]
    pub(crate) omitted: BTreeMap<String, usize>,
    #[serde(skip)]
    pub(super) reason: OnceLock<Option<String>>,
}

/// A path that a command would touch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// The word as it was written.
    pub word: String,
    /// What the word resolves to, if that can be known.
    pub path: Option<Utf8PathBuf>,
    /// Where the path lies.
    pub place: Place,
    /// What would be done to it: `remove`, `empty`, `move`, `overwrite`, `write`, `read` and so on.
    pub action: &'static str,
    /// The verdict for this target alone.
    pub verdict: Verdict,
    /// The id of the rule that gave that verdict.
    pub rule: Option<String>,
    /// The scripts and shells that lead to it, as in `npm run clean → package.json → ./tidy.sh:4`.
    pub chain: String,
    #[serde(skip)]
    pub(crate) origin: Origin,
    #[serde(skip)]
    pub(crate) does: Does,
}

/// What [`Target::action`] comes to, for the code that shows or logs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Does {
    Read,
    Remove,
    Empty,
    Overwrite,
    Append,
    Move,
    OtherChange,
}

impl Does {
    pub fn of(action: &Action) -> Self {
        match action {
            _ if action.only_reads() => Self::Read,
            Action::Remove | Action::RemoveTree | Action::RemoveEmptyDirectory => Self::Remove,
            Action::Empty | Action::Sweep => Self::Empty,
            Action::Overwrite | Action::Clobber | Action::Edit => Self::Overwrite,
            Action::Move(_) => Self::Move,
            Action::Append => Self::Append,
            _ => Self::OtherChange,
        }
    }
}

/// A rule that a command matched.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id, such as `remove-home`.
    pub rule: String,
    /// The rule's verdict under the config in force.
    pub verdict: Verdict,
    /// At most three lines: what would be lost, how the word came to mean that, and what to do instead.
    pub reason: String,
    /// The verdict if the config weren't `unattended`.
    #[serde(skip)]
    pub(crate) attended: Verdict,
    /// Whether what it is about is saved before the command runs, as far as the limits allow.
    #[serde(skip)]
    pub(crate) is_saved: bool,
    /// The path that it is about: the target's, or one inside that.
    #[serde(skip)]
    pub(super) subject: Option<AbsPath>,
    #[serde(skip)]
    pub(crate) headline: String,
    /// How much is at stake, or which command is meant. It may be empty.
    #[serde(skip)]
    pub(super) stakes: String,
    #[serde(skip)]
    pub(crate) cause: String,
    #[serde(skip)]
    pub(crate) advice: String,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// Where in the line and its trace something comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub span: Span,
    pub step: usize,
    pub path: Option<AbsPath>,
    /// The path for people, with unknown parts named.
    pub shown: String,
    /// For a hazard, the program with its arguments.
    pub invocation: String,
    pub does: Option<Does>,
}

impl Origin {
    pub fn of(effect: &Effect, home: &AbsPath) -> Self {
        let (path, shown) = match &effect.what {
            What::Path(_, effect::Target { location: Location::Resolved(resolved), .. }) => {
                (Some(resolved.path.clone()), resolved.path.abbreviated(home))
            }
            What::Path(_, effect::Target { location: Location::Unresolved(unresolved), .. }) => {
                (None, unresolved.described.clone())
            }
            What::Unsaved(path, _) => (Some(path.clone()), String::new()),
            _ => (None, String::new()),
        };
        let does = if let What::Path(action, _) = &effect.what { Some(Does::of(action)) } else { None };
        Self {
            span: effect.site.span,
            step: effect.site.step,
            path,
            shown,
            does,
            invocation: effect.site.invocation.to_string(),
        }
    }
}

impl Finding {
    fn new(matched: Match, program: &str, cause: String, origin: Origin) -> Self {
        let Match { rule, verdict, attended, consequence, subject, advice } = matched;
        let headline = text::printable(&text::shorten(format!("{program} {consequence}").trim(), 600));
        let finding = Self {
            rule,
            verdict,
            reason: String::new(),
            attended,
            is_saved: false,
            subject: subject.or_else(|| origin.path.clone()),
            headline,
            stakes: String::new(),
            cause,
            advice,
            origin,
        };
        Self { reason: finding.own_reason(), ..finding }
    }

    pub(super) fn add_stakes(&mut self, stakes: &str) {
        self.stakes = format!(" ({stakes})");
        self.reason = self.own_reason();
    }

    /// Whether this tells of a whole directory, and so of a finding of `rule` inside it.
    pub(super) fn covers(&self, rule: &str, origin: &Origin) -> bool {
        let paths = self.origin.path.as_ref().zip(origin.path.as_ref());
        self.rule == rule && paths.is_some_and(|(whole, part)| part.is_below(whole))
    }
}

impl Report {
    /// A report that nothing has been concluded for yet.
    pub(super) fn empty() -> Self {
        Self {
            verdict: Verdict::Allow,
            targets: Vec::new(),
            findings: Vec::new(),
            notices: Vec::new(),
            unread: Vec::new(),
            steps: Vec::new(),
            at_risk: Vec::new(),
            doomed: Vec::new(),
            copied: Vec::new(),
            sources: Vec::new(),
            gathers_files: false,
            reached: BTreeSet::new(),
            omitted: BTreeMap::new(),
            reason: OnceLock::new(),
        }
    }

    /// A report with one finding that no command of the line is to blame for.
    pub(crate) fn of(matched: Match) -> Self {
        let mut report = Self { verdict: matched.verdict, ..Self::empty() };
        report.add(Finding::new(matched, "", String::new(), Origin::default()));
        report
    }

    /// Adds what policy has concluded of some of the call's effects.
    pub(super) fn add_conclusion(&mut self, policy: &Policy<'_>, conclusion: Conclusion<'_>) {
        self.verdict = self.verdict.max(conclusion.verdict);
        for (effect, ruling) in conclusion.rulings {
            let origin = || Origin::of(effect, &policy.places.home);
            if let What::Path(action, target) = &effect.what
                && (ruling.matched.is_some() || !action.only_reads())
            {
                let origin = origin();
                self.targets.push(Target {
                    word: text::lossy(&target.word),
                    path: origin.path.as_ref().map(|path| text::lossy(&path.native()).into()),
                    place: policy.place_of(&target.location),
                    action: action.verb(),
                    verdict: ruling.verdict(),
                    rule: ruling.matched.as_ref().map(|matched| matched.rule.clone()),
                    chain: text::lossy(&effect.site.chain),
                    origin,
                    does: Does::of(action),
                });
            }
            if let What::Path(Action::Copy(Some(_)), target) = &effect.what
                && let Location::Resolved(source) = &target.location
            {
                self.copied.push(source.path.clone());
            }
            let is_saved = !ruling.doomed.is_empty() || ruling.at_risk.iter().any(|risk| risk.exposure.is_certain());
            for matched in ruling.matched.into_iter().chain(ruling.besides) {
                if matched.verdict != Verdict::Silent {
                    self.offer(matched, effect, is_saved, origin());
                }
            }
            self.at_risk.extend(ruling.at_risk);
            self.doomed.extend(ruling.doomed);
            self.unread.extend(ruling.unread.map(|unread| format!("This command {unread}.")));
        }
    }

    /// Adds the finding that `effect` gives, or only counts it if its rule has enough.
    fn offer(&mut self, matched: Match, effect: &Effect, is_saved: bool, origin: Origin) {
        if self.findings.iter().filter(|finding| finding.rule == matched.rule).count() < FINDINGS_A_RULE {
            let is_saved = is_saved && !rules::is_never_saved(&matched.rule);
            self.add(Finding {
                is_saved,
                ..Finding::new(matched, &effect.site.program, reason::cause(effect), origin)
            });
        } else if matched.verdict.stops() && !self.findings.iter().any(|finding| finding.covers(&matched.rule, &origin))
        {
            *self.omitted.entry(matched.rule).or_default() += 1;
        }
    }

    fn add(&mut self, finding: Finding) {
        let position = self.findings.partition_point(|other| other.attended >= finding.attended);
        self.findings.insert(position, finding);
        self.reason.take();
    }

    /// The files that the call writes to.
    pub(crate) fn written(&self) -> impl Iterator<Item = &AbsPath> {
        let written = self.targets.iter().filter(|target| matches!(target.does, Does::Overwrite | Does::Append));
        written.filter_map(|target| target.origin.path.as_ref())
    }

    /// Those, and the files whose mode or place it changes.
    pub(crate) fn changed(&self) -> impl Iterator<Item = &AbsPath> {
        let changed = self.targets.iter().filter(|target| matches!(target.does, Does::Move | Does::OtherChange));
        changed.filter_map(|target| target.origin.path.as_ref()).chain(self.written())
    }

    pub(crate) fn moved(&self) -> impl Iterator<Item = &AbsPath> {
        self.targets.iter().filter(|target| target.does == Does::Move).filter_map(|target| target.origin.path.as_ref())
    }

    /// Whether the call is stopped, and only by what the user may say yes to.
    pub(crate) fn is_approvable(&self) -> bool {
        self.findings.first().is_some_and(|strictest| strictest.attended == Verdict::Ask)
    }

    /// The reason for the verdict, if it is anything but `Silent`. For an ask it names every finding that a yes would
    /// approve, or counts those that don't fit in a few lines.
    pub fn reason(&self) -> Option<&str> {
        self.reason.get_or_init(|| self.compose_reason()).as_deref()
    }
}
