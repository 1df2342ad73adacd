//! The result of judging, as programs and people get it.

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::effect::{self, Action, Effect, Location, Step, What};
use crate::fs::AbsPath;
use crate::place::Place;
use crate::policy::{Match, Risk, Verdict};
use crate::value::{Span, text};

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
    #[serde(skip)]
    pub(crate) steps: Vec<Step>,
    #[serde(skip)]
    pub(crate) at_risk: Vec<Risk>,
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
    OtherChange,
}

impl Does {
    pub fn of(action: &Action) -> Self {
        match action {
            _ if action.only_reads() => Self::Read,
            Action::Remove | Action::RemoveTree | Action::RemoveEmptyDirectory => Self::Remove,
            Action::Empty | Action::Sweep => Self::Empty,
            Action::Overwrite => Self::Overwrite,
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
    #[serde(skip)]
    pub(crate) headline: String,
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
}

/// A refused agent tends to respell the command.
const LEAVE_IT: &str = "Don't try another way to do this: leave it to the user.";

impl Origin {
    pub fn of(effect: &Effect, home: &AbsPath) -> Self {
        let (path, shown) = match &effect.what {
            What::Path(_, effect::Target { location: Location::Resolved(resolved), .. }) => {
                (Some(resolved.path.clone()), resolved.path.abbreviated(home))
            }
            What::Path(_, effect::Target { location: Location::Unresolved(unresolved), .. }) => {
                (None, unresolved.described.clone())
            }
            _ => (None, String::new()),
        };
        Self { span: effect.site.span, step: effect.site.step, path, shown }
    }
}

impl Finding {
    pub(crate) fn new(matched: Match, program: &str, cause: &str, origin: Origin) -> Self {
        let Match { rule, verdict, consequence, advice } = matched;
        let headline = text::printable(&text::shorten(format!("{program} {consequence}").trim(), 600));
        let last = [advice.as_str(), if verdict == Verdict::Deny { LEAVE_IT } else { "" }].join(" ");
        let lines = [
            format!("rootfence [{}]: {headline}.", text::printable(&rule)),
            text::printable(cause),
            last.trim().to_owned(),
        ];
        let reason = lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        Self { rule, verdict, reason, headline, advice, origin }
    }

    /// How the word came to mean the path, and through which scripts.
    pub(crate) fn cause(effect: &Effect) -> String {
        let meaning = match &effect.what {
            What::Path(_, effect::Target { word, location: Location::Resolved(resolved) })
                if **word != *resolved.path.as_str() =>
            {
                let because = if resolved.because.is_empty() {
                    String::new()
                } else {
                    format!(", as {}", resolved.because.join(" and "))
                };
                format!("That is what `{word}` comes to{because}.")
            }
            _ => String::new(),
        };
        let chain = if effect.site.chain.is_empty() {
            String::new()
        } else {
            format!("Reached through {}.", effect.site.chain)
        };
        [meaning, chain].join(" ").trim().to_owned()
    }
}

impl Report {
    pub(super) fn empty() -> Self {
        Self {
            verdict: Verdict::Silent,
            targets: Vec::new(),
            findings: Vec::new(),
            notices: Vec::new(),
            steps: Vec::new(),
            at_risk: Vec::new(),
        }
    }

    /// A report with one finding that no command of the line is to blame for.
    pub(crate) fn of(matched: Match) -> Self {
        let mut report = Self::empty();
        report.add(Finding::new(matched, "", "", Origin::default()));
        report
    }

    pub(crate) fn add(&mut self, finding: Finding) {
        self.verdict = self.verdict.max(finding.verdict);
        let position = self.findings.partition_point(|other| other.verdict >= finding.verdict);
        self.findings.insert(position, finding);
    }

    /// The reason for the verdict, if it is anything but `Silent`.
    pub fn reason(&self) -> Option<&str> {
        self.findings.first().filter(|first| first.verdict == self.verdict).map(|first| first.reason.as_str())
    }
}
