//! The answers to replay's questions about the environment, secrets and git.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::Context;
use crate::effect::git::Address;
use crate::limits::{self, Limit};
use crate::policy::Policy;
use crate::replay::Oracle;
use crate::system::AbsPath;
use crate::system::git::Repo;

/// Where git is run, and its arguments.
type Question = (Address, Vec<String>);

pub(super) struct Knowledge<'a, 'p> {
    context: &'a Context,
    policy: &'a Policy<'p>,
    /// A loop asks the same again and again.
    answers: RefCell<BTreeMap<Question, Option<String>>>,
}

impl<'a, 'p> Knowledge<'a, 'p> {
    pub fn new(context: &'a Context, policy: &'a Policy<'p>) -> Self {
        Self { context, policy, answers: RefCell::default() }
    }

    /// What git prints, or nothing if it fails.
    fn ask_git(&self, address: &Address, args: &[&str]) -> Result<Option<String>, Limit> {
        let question = (address.clone(), args.iter().copied().map(str::to_owned).collect());
        let mut answers = self.answers.borrow_mut();
        if let Some(answer) = answers.get(&question) {
            return Ok(answer.clone());
        } else if answers.len() >= limits::GIT_COMMANDS {
            return Err(Limit::GitCommands);
        }
        let answer = self.policy.git(address).text(args).ok();
        if self.policy.is_git_late() {
            return Err(Limit::GitTime);
        }
        answers.insert(question, answer.clone());
        Ok(answer)
    }
}

impl Oracle for Knowledge<'_, '_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.context.variable(name)
    }

    fn is_secret(&self, path: &AbsPath) -> bool {
        self.policy.is_secret(path)
    }

    fn top_level(&self, directory: &AbsPath) -> Option<AbsPath> {
        Repo::around(self.policy.places.disk, directory).map(|repo| repo.top)
    }

    fn git_alias(&self, address: &Address, name: &str) -> Result<Option<String>, Limit> {
        let alias = self.ask_git(address, &["config", "--get", &format!("alias.{name}")])?;
        Ok(alias.map(|alias| alias.trim_end().to_owned()))
    }

    fn git_listing(&self, address: &Address, args: &[String]) -> Option<String> {
        let (subcommand, rest) = args.split_first()?;
        let mut words = match subcommand.as_str() {
            "diff" => vec!["diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"],
            other => vec![other, "--no-recurse-submodules"],
        };
        words.extend(rest.iter().map(String::as_str));
        self.ask_git(address, &words).ok().flatten()
    }
}
