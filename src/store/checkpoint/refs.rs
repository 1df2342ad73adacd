//! The commits at `refs/checkpoints/`, through which plain git can restore a work tree.

use std::io;

use jiff::Timestamp;

use super::Store;
use super::head::Head;
use super::lent::Lender;
use super::objects::{Id, Type};
use super::record::{Cause, FORMAT, Record, Story};
use crate::system::git::Repo;
use crate::system::git::run::Git;

const PREFIX: &str = "refs/checkpoints/";
const MARK: &str = "[agent-checkpoint]";

/// A ref under the prefix, with its record if rootfence made it for this work tree.
pub struct Ref {
    pub name: String,
    pub own: Option<Record>,
}

/// Tells linked worktrees apart, since they share their refs.
fn worktree_name<'r>(repo: &'r Repo<'_>) -> &'r str {
    if repo.git_dir == repo.common_dir { "." } else { repo.git_dir.name() }
}

impl Store<'_> {
    pub(super) fn refs(&self) -> io::Result<Vec<Ref>> {
        let Some((repo, git)) = &self.repo else { return Ok(Vec::new()) };
        let listing = git.text(&[
            "for-each-ref",
            "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(committerdate:unix)%00%(contents)%00",
            PREFIX,
        ])?;
        let fields: Vec<&str> = listing.split('\0').collect();
        let refs = fields.as_chunks().0.iter().map(|[name, commit, tree, parent, time, message]| {
            let name = name.trim_start().trim_start_matches(PREFIX).to_owned();
            let trailer = |key: &str| message.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "));
            let is_own = message.starts_with(MARK)
                && trailer("Rootfence-Worktree") == Some(worktree_name(repo))
                && trailer("Rootfence-Name") == Some(&name);
            let cause = [Cause::Manual, Cause::Restore]
                .into_iter()
                .find(|cause| trailer("Rootfence-Cause") == Some(cause.name()));
            let own = is_own.then(|| Record {
                format: FORMAT,
                name: name.clone(),
                time: time.parse().unwrap_or(0),
                cause: cause.unwrap_or(Cause::Prompt),
                detail: message
                    .lines()
                    .next()
                    .and_then(|subject| subject.splitn(4, ' ').nth(3))
                    .unwrap_or("")
                    .to_owned(),
                tree: (*tree).to_owned(),
                commit: Some((*commit).to_owned()),
                story: Story {
                    head: Some(Head { branch: None, commit: (!parent.is_empty()).then(|| (*parent).to_owned()) }),
                    ..Story::default()
                },
                is_only_ref: true,
                ..Record::default()
            });
            Ref { name, own }
        });
        Ok(refs.collect())
    }
}

/// Commits `tree` for `record`, and creates its ref. Fails if a ref of that name exists.
pub fn publish(repo: &Repo<'_>, git: &Git, lender: &mut Lender, record: &Record, tree: Id) -> io::Result<Id> {
    let Record { name, time, cause, .. } = record;
    // A command may name what only the private store should know, and a ref can be pushed.
    let detail = if *cause == Cause::Command { String::new() } else { record.detail.replace(char::is_control, " ") };
    let parent = record.story.head.as_ref().and_then(|head| head.commit.as_ref());
    let parent = parent.map_or(String::new(), |parent| format!("parent {parent}\n"));
    let moment = Timestamp::from_second(*time).unwrap_or_default();
    let person = format!("rootfence <rootfence@localhost> {time} +0000");
    let subject = format!("{MARK} {moment} {} {detail}", cause.name());
    let commit = format!(
        "tree {tree}\n{parent}author {person}\ncommitter {person}\n\n{}\n\n\
         Rootfence-Format: {FORMAT}\nRootfence-Name: {name}\nRootfence-Cause: {}\nRootfence-Worktree: {}\n",
        subject.trim_end(),
        cause.name(),
        worktree_name(repo),
    );
    let id = Id::of_content(tree.as_bytes().len(), Type::Commit, commit.as_bytes())?;
    lender.write(id, Type::Commit, commit.len() as u64, commit.as_bytes())?;
    git.run(&["update-ref", "--no-deref", &format!("{PREFIX}{name}"), &id.to_string(), ""], Vec::new())?;
    Ok(id)
}

pub fn delete(git: &Git, records: &[&Record]) -> io::Result<()> {
    let commands = records
        .iter()
        .filter_map(|record| Some(format!("delete {PREFIX}{} {}\n", record.name, record.commit.as_ref()?)));
    let commands: String = commands.collect();
    if commands.is_empty() {
        Ok(())
    } else {
        git.run(&["update-ref", "--no-deref", "--stdin"], commands.into_bytes()).map(drop)
    }
}
