//! The order in which Claude Code decides on a Bash call, as its documentation gives it and its client shows it.

use serde::Serialize;

use super::HostSettings;
use super::rule::Rule;
use crate::guard::{AskFate, Does, Report, absolute};
use crate::hosts;
use crate::policy::Verdict;
use crate::policy::place::Place;
use crate::replay::bash::syntax::{self, Outline};
use crate::replay::programs::listed;
use crate::system::AbsPath;

#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "ls", "cat", "echo", "printf", "pwd", "head", "tail", "grep", "rg", "wc", "which", "diff", "stat", "du", "df", "cd",
    "true", "false", "sort", "uniq", "cut", "basename", "dirname", "date", "sleep", "test",
];
#[rustfmt::skip]
const READ_ONLY_GIT: &[&str] = &[
    "status", "log", "diff", "show", "blame", "rev-parse", "ls-files", "describe", "shortlog",
];
/// What `acceptEdits` runs unasked inside the project.
const EDITING: &[&str] = &["mkdir", "touch", "rm", "rmdir", "mv", "cp", "sed"];
/// Stripped from a command before rules are matched, with how many operands each has.
const WRAPPERS: [(&str, usize); 5] = [("timeout", 1), ("time", 0), ("nice", 0), ("nohup", 0), ("stdbuf", 0)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
#[value(rename_all = "camelCase")]
pub enum Mode {
    Default,
    AcceptEdits,
    Plan,
    Auto,
    DontAsk,
    BypassPermissions,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Run,
    Ask,
    Refuse,
    /// The host's model of safety decides.
    Classify,
}

#[derive(Serialize)]
pub struct Prediction {
    pub mode: Mode,
    pub decision: Decision,
    pub why: String,
}

/// One simple command of the line.
struct Subcommand {
    /// Without wrappers, as rules see it.
    text: String,
    words: Vec<String>,
    /// No allow rule matches a command with an environment prefix, or one that doesn't parse.
    is_opaque: bool,
    writes_file: bool,
}

/// What the hook makes of the command.
pub struct Hook<'r> {
    pub report: &'r Report,
    pub fate_of_ask: AskFate,
    /// By the user, or by `observe`.
    pub is_approved: bool,
    /// Whether the command is for the tool `Bash`. The host's rules on commands are predicted for no other.
    pub is_bash: bool,
}

impl Mode {
    fn without_a_rule(self) -> Decision {
        if self == Self::Auto { Decision::Classify } else { Decision::Ask }
    }

    /// As the host's payloads spell it.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}

impl std::fmt::Display for Prediction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.decision {
            Decision::Run => "runs it",
            Decision::Ask => "asks the user",
            Decision::Refuse => "refuses it",
            Decision::Classify => "leaves it to its classifier",
        };
        write!(f, "In {} mode, Claude Code {what}: {}.", self.mode.name(), self.why)
    }
}

fn subcommands(command: &str) -> Vec<Subcommand> {
    let of = |Outline { words, has_prefix, writes_file, is_unparsed, .. }: Outline| {
        let mut words: Vec<String> = words.iter().map(|word| word.of(command).to_owned()).collect();
        while let Some((_, operands)) =
            WRAPPERS.iter().find(|(name, _)| words.first().is_some_and(|first| first == name))
        {
            let options = words[1..].iter().take_while(|word| word.starts_with('-')).count();
            words.drain(..words.len().min(1 + options + operands));
        }
        Subcommand { text: words.join(" "), words, is_opaque: has_prefix || is_unparsed, writes_file }
    };
    syntax::outline(&syntax::parse(command)).into_iter().map(of).collect()
}

impl HostSettings {
    pub fn default_mode(&self) -> Mode {
        let configured = self.winning("/permissions/defaultMode");
        configured.and_then(|(mode, _)| serde_json::from_value(mode.clone()).ok()).unwrap_or(Mode::Default)
    }

    pub fn predict(&self, command: &str, cwd: &AbsPath, hook: &Hook<'_>, mode: Mode) -> Prediction {
        let parts = if hook.is_bash { subcommands(command) } else { Vec::new() };
        let (decision, why) = self.decide(command, &parts, cwd, hook, mode);
        match (decision, mode) {
            (Decision::Ask, Mode::DontAsk) => Prediction {
                mode,
                decision: Decision::Refuse,
                why: format!("{why}, and this mode refuses where it would ask"),
            },
            _ => Prediction { mode, decision, why },
        }
    }

    fn decide(
        &self,
        command: &str,
        parts: &[Subcommand],
        cwd: &AbsPath,
        hook: &Hook<'_>,
        mode: Mode,
    ) -> (Decision, String) {
        let report = hook.report;
        let [mut denying, mut asking] = ["/permissions/deny", "/permissions/ask"].map(|key| self.rules(key));
        for rules in [&mut denying, &mut asking] {
            rules.retain(|rule| hook.is_bash || rule.tool != "Bash");
        }
        let changed = || report.targets.iter().filter(|target| target.does != Does::Read);
        let changed_paths: Vec<&AbsPath> = changed()
            .filter_map(|target| target.origin.path.as_ref())
            .filter(|path| path.as_str() != "/dev/null")
            .collect();
        let read_paths = self.read_paths(parts, cwd);
        let hits = |rule: &&Rule<'_>| {
            let names = |tool, path: &AbsPath| rule.matches_path(tool, path) && !rule.has_exception_for(path);
            rule.matches_command(command.trim())
                || parts.iter().any(|part| rule.matches_command(&part.text))
                || read_paths.iter().any(|path| names("Read", path))
                || changed_paths.iter().any(|path| names("Edit", path))
        };
        let verdict = match report.verdict {
            _ if hook.is_approved => Verdict::Silent,
            Verdict::Allow if mode == Mode::Plan => Verdict::Silent,
            verdict => verdict,
        };
        let over_hook = if verdict == Verdict::Allow { ", which a hook's allow never beats" } else { "" };
        let is_critical = |place| {
            matches!(place, Place::Root | Place::TopLevel | Place::Home | Place::ProjectParent | Place::ProjectRoot)
        };

        if let Some(rule) = denying.iter().find(|rule| rule.specifier.is_none() && rule.matches_command("")) {
            return (
                Decision::Refuse,
                format!("the deny rule {rule} takes the whole tool away, so no scoped rule matters"),
            );
        } else if verdict == Verdict::Deny {
            return (Decision::Refuse, "the hook denies it, which beats every allow rule and mode".to_owned());
        } else if let (Verdict::Ask, AskFate::Dropped(why)) = (verdict, &hook.fate_of_ask) {
            return (Decision::Refuse, format!("the hook refuses it until you run `rootfence approve`. {why}"));
        } else if let Some(rule) = denying.iter().find(hits) {
            return (
                Decision::Refuse,
                format!(
                    "it matches the deny rule {rule}{over_hook}; deny comes first, however specific another rule is"
                ),
            );
        } else if let Some(rule) = asking.iter().find(hits) {
            return (
                Decision::Ask,
                format!("it matches the ask rule {rule}{over_hook}; ask comes before allow, in every mode"),
            );
        } else if verdict == Verdict::Ask {
            return (Decision::Ask, "the hook asks, which beats every allow rule".to_owned());
        } else if changed().any(|target| matches!(target.does, Does::Remove | Does::Empty) && is_critical(target.place))
        {
            return (Decision::Ask, "it removes a critical path, which is held in every mode".to_owned());
        } else if mode == Mode::BypassPermissions {
            return (Decision::Run, "no deny or ask rule matches, and this mode skips the other checks".to_owned());
        } else if let Some(part) =
            changed_paths.iter().find_map(|path| hosts::CLAUDE_CHECK.protected_part(path.as_str()))
        {
            return (mode.without_a_rule(), format!("it writes to the protected path {part}, which no allow lifts"));
        } else if verdict == Verdict::Allow {
            return (Decision::Run, "the hook allows it, and no deny or ask rule matches".to_owned());
        } else if !hook.is_bash {
            let why = "that is, unless it finds that the command only reads, or one of your `PowerShell` rules decides";
            return (mode.without_a_rule(), why.to_owned());
        }
        let stays_inside = changed_paths.into_iter().chain(&read_paths).all(|path| self.is_working_path(path))
            && changed().all(|target| target.path.is_some());
        self.by_allow_rules(parts, stays_inside, mode)
    }

    fn by_allow_rules(&self, parts: &[Subcommand], stays_inside: bool, mode: Mode) -> (Decision, String) {
        let allowing = self.rules("/permissions/allow");
        let otherwise = mode.without_a_rule();
        let edits = matches!(mode, Mode::AcceptEdits | Mode::Auto);
        if let Some(rule) =
            allowing.iter().find(|rule| rule.specifier.is_none() && rule.matches_command("") && mode != Mode::Auto)
        {
            return (Decision::Run, format!("the allow rule {rule} covers every command"));
        } else if self.flag("/sandbox/enabled", true).is_some()
            && self.flag("/sandbox/autoAllowBashIfSandboxed", true).is_some()
            && !matches!(mode, Mode::Plan | Mode::Auto)
        {
            return (Decision::Run, "the sandbox is on, and commands in it are allowed".to_owned());
        } else if !stays_inside {
            return (otherwise, "it touches a path outside the working directories".to_owned());
        }
        let mut why = "it only reads".to_owned();
        for part in parts {
            let (program, subcommand) =
                (part.words.first().map_or("", String::as_str), part.words.get(1).map_or("", String::as_str));
            match allowing.iter().find(|rule| !part.is_opaque && rule.matches_command(&part.text)) {
                _ if part.writes_file && !edits => {
                    return (otherwise, "it redirects into a file, which a Bash rule doesn't cover".to_owned());
                }
                Some(rule) => why = format!("it matches the allow rule {rule}"),
                None if edits && (listed(EDITING, program) || (part.writes_file && listed(READ_ONLY, program))) => {
                    why = "this mode accepts file operations in the project".to_owned()
                }
                None if listed(READ_ONLY, program) || (program == "git" && listed(READ_ONLY_GIT, subcommand)) => {}
                None => {
                    return (
                        otherwise,
                        format!(
                            "no allow rule matches `{}`",
                            crate::value::text::printable(&crate::value::text::shorten(&part.text, 60))
                        ),
                    );
                }
            }
        }
        (Decision::Run, why)
    }

    /// The files that the commands which Claude Code knows as readers are given.
    fn read_paths(&self, parts: &[Subcommand], cwd: &AbsPath) -> Vec<AbsPath> {
        let readers = parts.iter().filter(|part| {
            part.words
                .first()
                .is_some_and(|program| listed(&["cat", "head", "tail", "ls", "wc", "diff", "stat"], program))
        });
        let operands = readers
            .flat_map(|part| &part.words[1..])
            .filter(|word| !word.starts_with('-'))
            .map(|word| word.trim_matches(['\'', '"']));
        operands
            .map(|word| word.strip_prefix("~/").map_or_else(|| cwd.join(word), |rest| absolute(&self.home).join(rest)))
            .collect()
    }

    fn is_working_path(&self, path: &AbsPath) -> bool {
        path.is_within(&absolute(&self.project))
            || self.additional_directories().any(|directory| path.is_within(&directory))
    }

    fn additional_directories(&self) -> impl Iterator<Item = AbsPath> {
        let (home, project) = (absolute(&self.home), absolute(&self.project));
        self.strings("/permissions/additionalDirectories").map(move |(directory, _)| {
            directory.strip_prefix("~/").map_or_else(|| project.join(directory), |rest| home.join(rest))
        })
    }
}
