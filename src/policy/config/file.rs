//! The syntax of a config file.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use crate::policy::{Verdict, rules};
use crate::value::text;

pub const MEGABYTE: u64 = 1_000_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub protect: Vec<String>,
    pub secrets: Vec<String>,
    pub disposable: Vec<String>,
    pub roots: Vec<String>,
    pub unattended: Option<bool>,
    pub observe: Option<bool>,
    pub mask: Option<bool>,
    pub rules: BTreeMap<Spanned<String>, AnyCase<Verdict>>,
    pub custom: Vec<Custom>,
    pub checkpoints: Option<CheckpointKeys>,
    pub verify: Option<Verify>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    pub id: Spanned<String>,
    #[serde(default)]
    pub program: String,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub subcommand: Vec<String>,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub unless: Vec<String>,
    #[serde(default)]
    pub args: Vec<String>,
    pub verdict: AnyCase<Verdict>,
    pub reason: String,
    #[serde(default)]
    pub matches: Vec<String>,
    #[serde(default)]
    pub passes: Vec<String>,
}

/// How much is saved, and for how long.
pub struct Checkpoints {
    pub enabled: bool,
    pub keep_days: u32,
    pub keep_count: usize,
    pub max_file_mb: u64,
    /// What one checkpoint may add to the store.
    pub max_save_mb: u64,
    /// What a whole checkpoint takes of the files that git ignores, or of a project without git.
    pub max_ignored_mb: u64,
    /// What a project's checkpoints may take, in its private store and its repository, before some go.
    pub max_store_mb: u64,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self {
            enabled: true,
            keep_days: 14,
            keep_count: 200,
            max_file_mb: 100,
            max_save_mb: 500,
            max_ignored_mb: 100,
            max_store_mb: 2000,
        }
    }
}

impl Checkpoints {
    pub fn max_file_bytes(&self) -> u64 {
        self.max_file_mb.saturating_mul(MEGABYTE)
    }

    pub fn max_save_bytes(&self) -> u64 {
        self.max_save_mb.saturating_mul(MEGABYTE)
    }

    pub fn max_ignored_bytes(&self) -> u64 {
        self.max_ignored_mb.saturating_mul(MEGABYTE)
    }

    pub fn max_store_bytes(&self) -> u64 {
        self.max_store_mb.saturating_mul(MEGABYTE)
    }
}

/// The keys of [`Checkpoints`] that one file sets.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckpointKeys {
    enabled: Option<bool>,
    keep_days: Option<u32>,
    keep_count: Option<usize>,
    max_file_mb: Option<u64>,
    max_save_mb: Option<u64>,
    max_ignored_mb: Option<u64>,
    max_store_mb: Option<u64>,
}

impl CheckpointKeys {
    pub fn over(self, old: &Checkpoints) -> Checkpoints {
        Checkpoints {
            enabled: self.enabled.unwrap_or(old.enabled),
            keep_days: self.keep_days.unwrap_or(old.keep_days),
            keep_count: self.keep_count.unwrap_or(old.keep_count),
            max_file_mb: self.max_file_mb.unwrap_or(old.max_file_mb),
            max_save_mb: self.max_save_mb.unwrap_or(old.max_save_mb),
            max_ignored_mb: self.max_ignored_mb.unwrap_or(old.max_ignored_mb),
            max_store_mb: self.max_store_mb.unwrap_or(old.max_store_mb),
        }
    }
}

/// The check that runs after a turn.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Verify {
    pub command: String,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: u64,
    #[serde(default)]
    pub on_failure: AnyCase<OnFailure>,
}

fn default_timeout() -> u64 {
    120
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Report,
    Restore,
}

/// One of a few words, in any letter case.
#[derive(Clone, Copy, Default)]
pub struct AnyCase<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?.trim().to_lowercase();
        T::deserialize(serde::de::value::StringDeserializer::new(word)).map(Self)
    }
}

impl File {
    /// The `secrets` of a file that has an error, if they can be made out.
    pub fn secrets_in(source: &str) -> Option<Vec<String>> {
        #[derive(Deserialize)]
        struct Secrets {
            secrets: Vec<String>,
        }
        if !source.contains("secrets") {
            return Some(Vec::new());
        }
        toml::from_str::<Secrets>(source).ok().map(|file| file.secrets)
    }

    /// An error starts with the line and column. `other_ids` are the custom rules of another file.
    pub fn parse(source: &str, other_ids: &[&str]) -> Result<Self, String> {
        let located = |span: Range<usize>, message: String| {
            let before = &source[..source.floor_char_boundary(span.start)];
            let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
            format!("{}:{column}: {}", before.matches('\n').count() + 1, text::printable(&message))
        };
        let file: Self =
            toml::from_str(source).map_err(|error| located(error.span().unwrap_or(0..0), reworded(error.message())))?;
        let mut ids: Vec<&str> = rules::ALL.iter().map(|rule| rule.id).chain(other_ids.iter().copied()).collect();
        for rule in &file.custom {
            if ids.contains(&rule.id.as_ref().as_str()) {
                return Err(located(rule.id.span(), format!("there is already a rule `{}`", rule.id.as_ref())));
            } else if rule.program.trim().is_empty() == rule.tool.is_empty() {
                return Err(located(rule.id.span(), "a rule needs either a `program` or a `tool`".to_owned()));
            }
            ids.push(rule.id.as_ref());
        }
        match file.rules.keys().find(|id| !ids.contains(&id.as_ref().as_str())) {
            Some(id) => {
                let hint = suggestion(id.as_ref(), &ids).unwrap_or_else(|| "`rootfence rules` lists them".to_owned());
                Err(located(id.span(), format!("unknown rule `{}`; {hint}", id.as_ref())))
            }
            None => Ok(file),
        }
    }
}

/// serde lists every name that it expected. The near one is more use.
fn reworded(message: &str) -> String {
    let message = ["u32", "u64", "usize"]
        .iter()
        .fold(message.to_owned(), |message, kind| message.replace(kind, "a whole number"));
    let message =
        message.trim().replacen("unknown field", "unknown key", 1).replacen("unknown variant", "unknown value", 1);
    let names: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let hint = names
        .split_first()
        .filter(|_| message.starts_with("unknown"))
        .and_then(|(given, known)| suggestion(given, known));
    match (hint, message.split_once(", expected")) {
        (Some(hint), Some((problem, _))) => format!("{problem}; {hint}"),
        _ => message.replace('\n', "; "),
    }
}

fn suggestion(given: &str, known: &[&str]) -> Option<String> {
    const NEAR: f64 = 0.6;
    let given = given.to_lowercase();
    let nearness = |name: &str| {
        let likeness = strsim::normalized_damerau_levenshtein(&given, name);
        // The end of a name, such as `home` for `remove-home`, is always near enough.
        if !given.is_empty() && name.ends_with(&given) { likeness.max(NEAR) } else { likeness }
    };
    let nearest =
        known.iter().rev().max_by(|a, b| nearness(a).total_cmp(&nearness(b))).filter(|name| nearness(name) >= NEAR)?;
    Some(format!("did you mean `{nearest}`?"))
}
