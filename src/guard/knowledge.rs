//! The answers to replay's questions about the environment, secrets and git.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Context;
use crate::effect::gap::Cause;
use crate::effect::git::Address;
use crate::limits::{self, Limit};
use crate::policy::{Policy, secrets};
use crate::replay::Oracle;
use crate::system::git::Repo;
use crate::system::{AbsPath, Kind};
use crate::value::credential::{self, Contents};

/// Where git is run, and its arguments.
type Question = (Address, Vec<String>);
type Answer = Result<Option<String>, Cause>;

pub(super) struct Knowledge<'a, 'p> {
    context: &'a Context,
    policy: &'a Policy<'p>,
    /// A loop asks the same again and again.
    answers: RefCell<BTreeMap<Question, Answer>>,
}

impl<'a, 'p> Knowledge<'a, 'p> {
    pub fn new(context: &'a Context, policy: &'a Policy<'p>) -> Self {
        Self { context, policy, answers: RefCell::default() }
    }

    /// What git prints. `None` if it says that there is no such thing.
    fn ask_git(&self, address: &Address, args: &[&str]) -> Answer {
        let question = (address.clone(), args.iter().copied().map(str::to_owned).collect());
        let mut answers = self.answers.borrow_mut();
        if answers.len() >= limits::GIT_COMMANDS && !answers.contains_key(&question) {
            return Err(Cause::Limit(Limit::GitCommands));
        }
        let ask = || self.policy.git(address).look_up(args).map_err(|error| Cause::Git(error.to_string()));
        answers.entry(question).or_insert_with(ask).clone()
    }
}

impl Oracle for Knowledge<'_, '_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.context.variable(name)
    }

    fn is_secret(&self, path: &AbsPath) -> bool {
        self.policy.is_secret(path)
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.context.variables()
    }

    fn secret_contents(&self, file: &AbsPath) -> Option<Rc<Contents>> {
        self.policy.secret_contents(file)
    }

    fn is_named_as_secret(&self, path: &str) -> bool {
        secrets::is_named_as_secret(path)
    }

    fn git_shows_credential(&self, address: &Address, file: &AbsPath, args: &[&str]) -> bool {
        let is_in = |printed: String| {
            let unmarked: Vec<&str> =
                printed.lines().map(|line| line.strip_prefix(['+', '-']).unwrap_or(line)).collect();
            credential::is_in(&printed) || credential::is_in(&unmarked.join("\n"))
        };
        self.policy.is_place_for_secrets(file) && self.ask_git(address, args).ok().flatten().is_some_and(is_in)
    }

    fn is_established(&self, file: &AbsPath) -> bool {
        self.policy.is_established(file)
    }

    fn top_level(&self, directory: &AbsPath) -> Option<AbsPath> {
        Repo::around(self.policy.places.disk, directory).map(|repo| repo.top)
    }

    fn git_setting(&self, address: &Address, key: &str) -> Answer {
        // In a directory that the line has yet to make, git sees the config of the one around it.
        let disk = self.policy.places.disk;
        let directory = address.directory.ancestors().find(|above| disk.kind(above) == Some(Kind::Directory));
        let address = Address { directory: directory.unwrap_or_else(AbsPath::root), ..address.clone() };
        self.ask_git(&address, &["config", "--get", key])
    }

    fn git_listing(&self, address: &Address, args: &[String]) -> Result<String, Cause> {
        let Some((subcommand, rest)) = args.split_first() else { return Ok(String::new()) };
        let mut words = match subcommand.as_str() {
            "diff" => vec!["diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"],
            "branch" => vec!["branch", "--no-color", "--no-column"],
            other => vec![other, "--no-recurse-submodules"],
        };
        words.extend(rest.iter().map(String::as_str));
        let listing = self.ask_git(address, &words)?.unwrap_or_default();
        Ok(if listing.is_empty() || listing.ends_with('\0') { listing } else { listing + "\n" })
    }
}
