//! Each kind of tool call, to its effects.

use std::collections::BTreeSet;

use super::{Guard, Report};
use crate::effect::gap::{Cause, Gap, Part};
use crate::effect::git::{Address, Call, Discard, Force};
use crate::effect::{Action, Effect, ShellKind, Site, What};
use crate::hosts::{Act, AgentShell, Missing, ToolCall};
use crate::limits::{self, Limit};
use crate::policy::Coverage;
use crate::replay::programs::patch;
use crate::replay::{self, Replayed, Scene, TopShell};
use crate::system::AbsPath;
use crate::system::git::Repo;
use crate::system::{self, Cut, Kind, View, Visit, platform};
use crate::value::text;

impl Guard<'_> {
    pub fn call(&self, call: &ToolCall) -> Report {
        match &call.act {
            Act::Command(command) => self.command(command),
            Act::PowerShell(script) => self.command_in(script, &[ShellKind::PowerShell]),
            Act::Server => self.judge(|scene| {
                let input = serde_json::from_str(&call.input).unwrap_or_default();
                let mut effects = replay::server_tool(&call.tool, &input, scene);
                self.add_written(&mut effects, &|| call.new_text());
                without_trace(effects)
            }),
            Act::RemoveWorktree(directory) => {
                self.judge(|_| without_trace(self.worktree_removal(&call.tool, directory)))
            }
            Act::Files(touched, missing) => self.file_tool(call, touched, *missing),
            Act::Patch(patch) => self.file_tool(call, &patch::touched(patch), Missing::AsWritten),
        }
    }

    /// Adds that these paths, each with the reason, couldn't be saved before the call that `report` is about.
    pub fn add_unsaved(&self, report: &mut Report, unsaved: Vec<(AbsPath, String)>) {
        let effects: Vec<Effect> =
            unsaved.into_iter().map(|(path, why)| of_tool("this command", What::Unsaved(path, why))).collect();
        if !effects.is_empty() {
            let policy = self.policy();
            report.add_conclusion(&policy, policy.conclude(&effects, Coverage::Partial));
        }
    }

    fn file_tool(&self, call: &ToolCall, touched: &[(Action, String)], missing: Missing) -> Report {
        let mut report = self.judge(|scene| {
            let mut replayed = self.files(&call.tool, touched, missing, scene);
            self.add_written(&mut replayed.effects, &|| call.new_text());
            replayed
        });
        // An edit keeps the rest of its file, and the step after it has the old text. No step follows outside.
        if !report.verdict.stops() && touched.iter().all(|(action, _)| *action == Action::Edit) {
            report.at_risk.retain(|risk| self.places.work_tree_of(&risk.path).is_none());
        }
        report
    }

    pub fn command(&self, command: &str) -> Report {
        self.command_in(command, &self.context.shells(self.places.disk.platform()))
    }

    /// Judges `command` as each of `shells` would run it.
    fn command_in(&self, command: &str, shells: &[ShellKind]) -> Report {
        let command = text::from_bytes(command.as_bytes());
        let shell = |kind| TopShell { kind, honours_errexit: self.context.host.shell != AgentShell::Wrapped };
        self.judge(|scene| {
            let mut replayed = replay::command(&command, shell(shells[0]), scene);
            for kind in &shells[1..] {
                add_reading(&mut replayed, &command, shell(*kind), scene);
            }
            self.add_written(&mut replayed.effects, &|| command.to_string());
            replayed
        })
    }

    fn files(&self, tool: &str, touched: &[(Action, String)], missing: Missing, scene: &Scene<'_>) -> Replayed {
        let mut effects = Vec::new();
        for (action, path) in touched {
            let path = text::from_bytes(path.as_bytes()).into_owned();
            let (found, unseen) = if missing == Missing::LookedUp { self.looked_up(&path) } else { (Vec::new(), None) };
            effects.extend([path].iter().chain(&found).flat_map(|path| replay::touch(tool, action, path, scene)));
            effects
                .extend(unseen.map(|cut| of_tool(tool, What::Unchecked(Gap { cause: cut.into(), part: Part::Other }))));
        }
        without_trace(effects)
    }

    /// The files that a tool may take for `path`, if that is relative and nothing is there, and why there may be more.
    fn looked_up(&self, path: &str) -> (Vec<String>, Option<Cut>) {
        /// Gemini looks into 50 directories, the nearest first. Which those are depends on what it ignores.
        const DIRECTORIES: usize = 1_000;
        let (disk, policy, mut found) = (self.places.disk, self.policy(), Vec::new());
        if AbsPath::parse(path).is_some() || disk.metadata(&self.context.cwd.join(path)).is_some() {
            return (found, None);
        }
        for top in std::iter::once(&self.context.project).chain(self.places.added()) {
            let mut directories = 0;
            let walked = system::walk(disk, top, &mut { limits::DIRECTORY_ENTRIES }, |entry, kind| {
                if entry.as_str().ends_with(path) && path.ends_with(entry.name()) {
                    found.push(entry.as_str().to_owned());
                }
                let is_entered =
                    kind == Kind::Directory && directories < DIRECTORIES && !policy.build_output.holds(entry);
                directories += usize::from(is_entered);
                if is_entered { Visit::Enter } else { Visit::Skip }
            });
            // What the user can't read, the tool can't either.
            if walked == Err(Cut::TooMany) {
                return (found, Some(Cut::TooMany));
            }
        }
        (found, None)
    }

    fn worktree_removal(&self, tool: &str, directory: &str) -> Vec<Effect> {
        let disk = self.places.disk;
        let repo = Repo::around(disk, &View::real_path(disk, &self.context.cwd.join(directory)));
        let Some(worktree) = repo.filter(|repo| repo.git_dir != repo.common_dir) else { return Vec::new() };
        let discards = [
            Discard::Worktree(worktree.top.as_str().to_owned(), Force::Forced),
            Discard::Branch { name: None, to: None },
        ];
        let address = Address::of(worktree.top);
        let as_effect =
            |discard| of_tool(tool, What::Git(Call { address: Some(address.clone()), discard, earlier: Vec::new() }));
        discards.map(as_effect).into()
    }
}

/// Whether the call may have changed files.
pub fn may_change_files(call: &ToolCall) -> bool {
    match &call.act {
        Act::Command(command) => !replay::bash::only_looks(command, platform::NATIVE.userland),
        Act::Files(touched, _) => touched.iter().any(|(action, _)| !action.only_reads()),
        Act::PowerShell(_) | Act::Patch(_) | Act::RemoveWorktree(_) | Act::Server => true,
    }
}

/// The paths that a file tool was given.
pub fn paths_of(call: &ToolCall) -> Vec<String> {
    match &call.act {
        Act::Files(touched, _) => touched.iter().map(|(_, path)| path.clone()).collect(),
        Act::Patch(patch) => patch::touched(patch).into_iter().map(|(_, path)| path).collect(),
        Act::Command(_) | Act::PowerShell(_) | Act::RemoveWorktree(_) | Act::Server => Vec::new(),
    }
}

fn of_tool(tool: &str, what: What) -> Effect {
    Effect { what, site: Site { program: tool.into(), ..Site::default() } }
}

fn without_trace(effects: Vec<Effect>) -> Replayed {
    Replayed { effects, ..Replayed::default() }
}

/// Adds what only `shell` would do. A line that was too much for one replay gets no second.
fn add_reading(replayed: &mut Replayed, command: &str, shell: TopShell, scene: &Scene<'_>) {
    let is_spent = |effect: &Effect| matches!(effect.what, What::Unchecked(Gap { cause: Cause::Limit(limit), .. }) if limit != Limit::ScriptSize);
    if replayed.effects.iter().any(is_spent) {
        return;
    }
    let known: BTreeSet<&What> = replayed.effects.iter().map(|effect| &effect.what).collect();
    let mut new = replay::command(command, shell, scene).effects;
    new.retain(|effect| !known.contains(&effect.what));
    let shell = shell.kind.name();
    for Effect { site, .. } in &mut new {
        let onwards = if site.chain.is_empty() { "" } else { " → " };
        site.chain = format!("{shell} (if that is the shell){onwards}{}", site.chain);
    }
    replayed.effects.extend(new);
}
