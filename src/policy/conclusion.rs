//! From all of a call's effects, and what couldn't be checked, to its one verdict.

use super::{Match, Policy, Ruling, Settings, Verdict, rules};
use crate::effect::gap::{Cause, Content, Gap, Part};
use crate::effect::{Action, Effect, What};
use crate::limits::Limit;

/// How much of a call its effects are.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// It does nothing else, so it may be approved in the user's place if each of them is allowed.
    Whole,
    /// It may do more, which the host's own rules must decide on.
    Partial,
}

pub struct Conclusion<'e> {
    pub verdict: Verdict,
    /// The widest loss leads, so emptying a directory comes before the entries that make it up.
    pub rulings: Vec<(&'e Effect, Ruling)>,
}

impl Policy<'_> {
    /// The strictest ruling holds. Only the user's approval, and a host that can't ask, change what comes of it.
    pub fn conclude<'e>(&self, effects: &'e [Effect], coverage: Coverage) -> Conclusion<'e> {
        self.destroyed.replace(super::secrets::destroyed_by(effects));
        let (sweeps, others): (Vec<&Effect>, Vec<&Effect>) =
            effects.iter().partition(|effect| matches!(effect.what, What::Path(Action::Sweep, _)));
        let rulings: Vec<_> = sweeps.into_iter().chain(others).map(|effect| (effect, self.judge(effect))).collect();
        let strictest = rulings.iter().map(|(_, ruling)| ruling.verdict()).max().unwrap_or(Verdict::Silent);
        let mildest = if coverage == Coverage::Whole && self.may_allow { Verdict::Allow } else { Verdict::Silent };
        Conclusion { verdict: strictest.max(mildest), rulings }
    }

    pub(super) fn judge_gap(&self, gap: &Gap) -> Ruling {
        let advice = match gap.cause {
            Cause::Unreadable(_) => "Make that readable, or check it yourself.",
            Cause::Git(_) => "See what `git status` says, and try again.",
            Cause::Limit(Limit::ScriptSize | Limit::SearchedSize) => "Check that file yourself.",
            Cause::Limit(_) => rules::LIMIT.advice,
        };
        let mut ruling = self.weigh_gap(gap);
        if let Some(matched) = &mut ruling.matched {
            advice.clone_into(&mut matched.advice);
        }
        ruling
    }

    fn weigh_gap(&self, gap: &Gap) -> Ruling {
        let cause = &gap.cause;
        let Part::Code { files, content } = &gap.part else {
            return self.by(&rules::LIMIT, format!("{cause}, so part of what it does wasn't checked"));
        };
        let code = match &files[..] {
            [] => "it".to_owned(),
            [file] => file.to_string(),
            [file, ..] => format!("{file} or what that includes"),
        };
        let unread = match cause {
            Cause::Unreadable(_) => cause.to_string(),
            _ => format!("{cause}, so part of {code} wasn't read"),
        };
        let passed = |why: &str| Ruling { unread: Some(format!("{unread}; {why}")), ..Ruling::default() };
        match content {
            Content::Harmless => passed("that holds no destructive word"),
            // Reading half of a script mustn't be worse than reading none of it.
            _ if !files.is_empty() && files.iter().all(|file| self.is_established(file)) => {
                passed("it is installed or committed, so that part counts as an unknown program")
            }
            Content::Holds(word) => self.by(&rules::LIMIT, format!("{unread}, and the code holds `{word}`")),
            Content::Unknown => self.by(&rules::LIMIT, unread),
        }
    }
}

impl Settings {
    /// The match for a call that couldn't be judged at all, given the cause. No config lets that pass.
    pub fn on_failure(&self) -> impl Fn(&str) -> Match + Send + use<> {
        let matched = self.matched(&rules::LIMIT, String::new());
        move |cause| Match {
            consequence: format!("this call wasn't checked, because {cause}"),
            verdict: matched.verdict.max(Verdict::Ask),
            attended: matched.attended.max(Verdict::Ask),
            ..matched.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_asks_even_where_the_config_lets_limits_pass() {
        let mut settings = Settings::default();
        settings.verdicts.insert(rules::LIMIT.id.to_owned(), Verdict::Silent);
        let matched = settings.on_failure()("of a test");
        assert_eq!((matched.verdict, matched.attended), (Verdict::Ask, Verdict::Ask));
        assert_eq!(matched.consequence, "this call wasn't checked, because of a test");
    }
}
