//! What the user's config changes about policy.

use std::collections::BTreeMap;

use super::secrets::SecretPattern;
use super::{Match, Rule, Verdict};
use crate::effect::program::Shape;
use crate::system::PathGlob;

#[derive(Default)]
pub struct Settings {
    pub protect: Vec<PathGlob>,
    pub secrets: Vec<SecretPattern>,
    pub disposable: Vec<PathGlob>,
    /// Verdicts that replace a rule's default, by id.
    pub verdicts: BTreeMap<String, Verdict>,
    /// Turns every ask into a deny.
    pub unattended: bool,
    /// The hook only logs an ask.
    pub observes: bool,
    pub custom: Vec<CustomRule>,
}

/// A user's own rule.
#[derive(Clone, Debug)]
pub struct CustomRule {
    pub id: String,
    pub shape: Shape,
    pub verdict: Verdict,
    pub reason: String,
    /// Commands that it must match, and commands that it must not.
    pub matches: Vec<String>,
    pub passes: Vec<String>,
}

impl Settings {
    pub fn verdict(&self, id: &str, default: Verdict) -> Verdict {
        match self.attended_verdict(id, default) {
            Verdict::Ask if self.unattended => Verdict::Deny,
            verdict => verdict,
        }
    }

    fn attended_verdict(&self, id: &str, default: Verdict) -> Verdict {
        match self.verdicts.get(id).copied().unwrap_or(default) {
            // An allow approves the whole line, so no config can hand it to another rule.
            Verdict::Allow if default != Verdict::Allow => Verdict::Silent,
            verdict => verdict,
        }
    }

    pub fn matched(&self, rule: &Rule, consequence: String) -> Match {
        self.match_of(rule.id, rule.verdict, consequence, rule.advice)
    }

    fn match_of(&self, id: &str, default: Verdict, consequence: String, advice: &str) -> Match {
        let (verdict, attended) = (self.verdict(id, default), self.attended_verdict(id, default));
        let why = if verdict == attended { "" } else { " The config is `unattended`, so nobody is asked." };
        Match {
            rule: id.to_owned(),
            verdict,
            attended,
            consequence,
            subject: None,
            advice: format!("{advice}{why}").trim().to_owned(),
        }
    }
}

impl CustomRule {
    pub(super) fn matched(&self, settings: &Settings) -> Match {
        let consequence = format!("matches a rule of this user's: {}", self.reason.trim_end_matches('.'));
        settings.match_of(&self.id, self.verdict, consequence, "")
    }
}
