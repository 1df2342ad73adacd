//! Effects to findings, through one table of rules.

pub mod build_output;
mod caches;
mod conclusion;
pub mod config;
mod established;
mod git;
pub mod place;
mod protected;
mod remote;
mod risk;
pub mod rules;
pub mod secrets;
pub mod session;
mod settings;
mod spared;
mod targets;
pub mod transient;
mod unresolved;

use std::cell::{Cell, LazyCell, RefCell};
use std::rc::Rc;

use self::build_output::BuildOutput;
pub use self::conclusion::{Conclusion, Coverage};
pub use self::risk::{Doomed, Exposure, GitThing, Risk};
pub use self::rules::Rule;
use self::session::Session;
pub use self::settings::{CustomRule, Settings};
use crate::effect::gap::{Gap, Part};
pub use crate::effect::verdict::Verdict;
use crate::effect::{Effect, Hazard, Location, What};
use crate::limits;
use crate::policy::place::{Place, Places};
use crate::system::{AbsPath, Cut};

/// A rule that an effect matched.
#[derive(Clone, Debug)]
pub struct Match {
    pub rule: String,
    pub verdict: Verdict,
    /// The verdict if the config weren't `unattended`.
    pub attended: Verdict,
    /// What would happen, to follow the program's name: "would remove /usr, a top-level directory".
    pub consequence: String,
    /// What it is about, where that was found inside the target.
    pub subject: Option<AbsPath>,
    pub advice: String,
}

/// What policy makes of one effect.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    pub matched: Option<Match>,
    /// The matches of other things that go with it, such as a secret in a directory.
    pub besides: Vec<Match>,
    /// The files that would be destroyed, and so should be saved first.
    pub at_risk: Vec<Risk>,
    /// Likewise what a repository would drop.
    pub doomed: Vec<Doomed>,
    /// What wasn't read, where that is no reason to stop the call. It follows "this command".
    pub unread: Option<String>,
}

/// Makes a value when it is first needed, so that a command which changes nothing is spared the system calls.
type OnDemand<'a, T> = Box<dyn FnOnce() -> T + 'a>;

pub struct Policy<'a> {
    pub places: &'a Places<'a>,
    pub settings: &'a Settings,
    pub build_output: BuildOutput<'a>,
    /// Whether a call may be approved in the user's place at all.
    pub may_allow: bool,
    /// rootfence's own binary, config and state.
    own_paths: LazyCell<Vec<AbsPath>, OnDemand<'a, Vec<AbsPath>>>,
    pub session: LazyCell<Session, OnDemand<'a, Session>>,
    /// Directory entries that may still be read to look inside what is removed.
    entries: Cell<usize>,
    /// The worktrees and clones that have been looked at.
    checkouts: Cell<usize>,
    is_git_stalled: Rc<Cell<bool>>,
    committed: RefCell<established::Committed>,
    secrets: RefCell<secrets::Secrets>,
    /// The paths that the call destroys, if they are all known.
    destroyed: RefCell<Option<Vec<AbsPath>>>,
}

impl Ruling {
    pub fn verdict(&self) -> Verdict {
        self.matched.as_ref().map_or(Verdict::Silent, |matched| matched.verdict)
    }

    fn matches(&self) -> impl Iterator<Item = &Match> {
        self.matched.iter().chain(&self.besides)
    }

    /// For two rulings on the same thing: only the stricter match is told, this one on a tie. The risks of both stay.
    fn or(mut self, other: Self) -> Self {
        if other.matched.is_some() && (self.matched.is_none() || other.verdict() > self.verdict()) {
            self.matched = other.matched;
        }
        self.besides.extend(other.besides);
        self.at_risk.extend(other.at_risk);
        self.doomed.extend(other.doomed);
        self
    }

    /// For rulings on two things: as `or`, but if both stop the call, the milder match is told `besides`.
    fn and(mut self, mut other: Self) -> Self {
        if self.verdict().stops() && other.verdict().stops() {
            let milder = if other.verdict() > self.verdict() { &mut self.matched } else { &mut other.matched };
            let milder = milder.take();
            self.besides.extend(milder);
        }
        self.or(other)
    }

    fn about(mut self, subject: &AbsPath) -> Self {
        self.matched.iter_mut().for_each(|matched| matched.subject = Some(subject.clone()));
        self
    }

    fn advising(mut self, advice: &str) -> Self {
        self.matched.iter_mut().for_each(|matched| advice.clone_into(&mut matched.advice));
        self
    }

    fn risking(mut self, paths: impl IntoIterator<Item = AbsPath>, exposure: Exposure) -> Self {
        self.at_risk.extend(paths.into_iter().map(|path| Risk { path, exposure }));
        self
    }
}

impl<'a> Policy<'a> {
    pub fn new(
        places: &'a Places<'a>,
        settings: &'a Settings,
        own_paths: OnDemand<'a, Vec<AbsPath>>,
        session: OnDemand<'a, Session>,
    ) -> Self {
        let build_output = BuildOutput::new(places, &settings.disposable);
        Self {
            places,
            settings,
            build_output,
            own_paths: LazyCell::new(own_paths),
            session: LazyCell::new(session),
            entries: Cell::new(limits::DIRECTORY_ENTRIES),
            checkouts: Cell::new(0),
            may_allow: false,
            is_git_stalled: Rc::default(),
            committed: RefCell::default(),
            secrets: RefCell::default(),
            destroyed: RefCell::default(),
        }
    }

    fn judge(&self, effect: &Effect) -> Ruling {
        match &effect.what {
            What::Path(action, target) => match &target.location {
                Location::Resolved(resolved) if action.only_reads() => self.judge_read(action, resolved),
                Location::Resolved(resolved) => self.judge_change(action, resolved),
                Location::Unresolved(unresolved) if action.only_reads() => {
                    self.judge_unresolved_read(action, unresolved, effect.site.author)
                }
                Location::Unresolved(unresolved) => self.judge_unresolved(action, unresolved, effect.site.author),
            },
            What::Git(call) => self.judge_git(call),
            What::Hazard(hazard, what) => self.by(rule_for(*hazard), format!("would {what}")),
            What::Remote(action, remote) => self.judge_remote(action, remote),
            What::OwnRule(position) => {
                let matched = self.settings.custom.get(*position).map(|rule| rule.matched(self.settings));
                Ruling { matched, ..Ruling::default() }
            }
            What::Leak(source, outlet) => self.judge_leak(source, outlet, effect.site.author),
            What::WritesMask(file) => {
                self.by(&rules::WRITE_MASK, format!("would write a mask into {file}, in the place of a real value"))
            }
            What::Unparsed(word) => self.by(&rules::UNPARSED, format!("can't parse this text, which holds `{word}`")),
            What::Unchecked(gap) => self.judge_gap(gap),
            What::Unsaved(path, why) => {
                self.by(&rules::UNSAVED, format!("would destroy {path}, which can't be saved first: {why}")).about(path)
            }
        }
    }

    pub fn place_of(&self, location: &Location) -> Place {
        match location {
            Location::Resolved(resolved) => self.places.of(&resolved.path),
            Location::Unresolved(_) => Place::Unknown,
        }
    }

    /// Lets `look` walk directories, within what is left of this call's entries. The ruling is on what it couldn't see.
    fn looking(&self, look: impl FnOnce(&mut usize) -> Result<(), Cut>) -> Ruling {
        let mut entries = self.entries.get();
        let looked = look(&mut entries);
        self.entries.set(entries);
        match looked {
            Ok(()) => Ruling::default(),
            Err(cut) => self.judge_cut(cut),
        }
    }

    /// The ruling on a directory that couldn't be listed to its end.
    fn judge_cut(&self, cut: Cut) -> Ruling {
        self.judge_gap(&Gap { cause: cut.into(), part: Part::Other })
    }

    fn by(&self, rule: &Rule, consequence: String) -> Ruling {
        Ruling { matched: Some(self.settings.matched(rule, consequence)), ..Ruling::default() }
    }
}

fn rule_for(hazard: Hazard) -> &'static Rule {
    match hazard {
        Hazard::ForcePush => &rules::GIT_FORCE_PUSH,
        Hazard::DeleteRemoteRef => &rules::GIT_DELETE_REMOTE,
        Hazard::RewriteHistory => &rules::GIT_REWRITE_HISTORY,
        Hazard::ExpireHistory => &rules::GIT_EXPIRE_HISTORY,
        Hazard::DeleteCheckpoints => &rules::GIT_DELETE_CHECKPOINTS,
        Hazard::WipeDatabase => &rules::WIPE_DATABASE,
        Hazard::DeleteVolumes => &rules::DELETE_VOLUMES,
        Hazard::DestroyInfrastructure => &rules::DESTROY_INFRASTRUCTURE,
        Hazard::DeleteContainers => &rules::DELETE_CONTAINERS,
        Hazard::DeleteStorage => &rules::DELETE_STORAGE,
        Hazard::DeleteSchedule => &rules::DELETE_SCHEDULE,
        Hazard::Unpublish => &rules::UNPUBLISH,
        Hazard::DeleteByTool => &rules::DELETE_BY_TOOL,
        Hazard::EndProcesses => &rules::END_PROCESSES,
        Hazard::ChangeSystem => &rules::CHANGE_SYSTEM,
        Hazard::DisableHooks => &rules::GIT_DISABLE_HOOKS,
        Hazard::Scaffold => &rules::SCAFFOLD_OVERWRITE,
        Hazard::FormatDevice => &rules::WRITE_DEVICE,
        Hazard::RunDownload => &rules::RUN_DOWNLOAD,
        Hazard::SyncToUnknown => &rules::SYNC_REMOTE,
        Hazard::ControlGuard => &rules::CONTROL_GUARD,
        Hazard::SelfApprove => &rules::SELF_APPROVE,
        Hazard::UnreadShell => &rules::UNREAD_SHELL,
    }
}
