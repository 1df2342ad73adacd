//! Changes to a path that is partly unknown, judged by what is known of it.

use super::{Exposure, Match, Policy, Ruling, Verdict, rules};
use crate::effect::{Action, Author, Presence, Resolved, ShellKind, Unresolved};
use crate::limits;
use crate::policy::place::Place;
use crate::system::{AbsPath, View, case};
use crate::value::{Selection, Unknown, text};

impl Policy<'_> {
    pub(super) fn judge_unresolved(&self, action: &Action, target: &Unresolved, author: Author) -> Ruling {
        if matches!(action, Action::Append | Action::ChangeAccess) {
            return Ruling::default();
        }
        let would = format!("would {} {}", action.verb(), named(target));
        let around = target.directory.as_ref().map(|directory| self.place_to_judge(&directory.join("…")));
        let is_dangerous = around.is_some_and(|place| !matches!(place, Place::Project | Place::Temp));
        let stays_temporary = around == Some(Place::Temp)
            && target.if_empty.as_ref().is_none_or(|path| self.place_to_judge(path) == Place::Temp);
        let is_write = action.writes() && (*action != Action::Clobber || matches!(target.unknown, Unknown::Output(_)));
        let is_device =
            target.directory.as_ref().is_some_and(|directory| directory.is_within(&AbsPath::root().join("dev")));
        let has_telling_start = !target.start.is_empty() && !is_device && (is_write || author == Author::Script);
        let ruling = match &target.unknown {
            Unknown::Below(selection) => self.judge_selection(action, target, *selection, around),
            // Each file that such a name can be now has an effect of its own.
            Unknown::Output(_) if target.is_one_name && is_write && around == Some(Place::Project) => {
                return Ruling::default();
            }
            Unknown::Output(_) if target.is_one_name && is_dangerous && has_telling_start => return Ruling::default(),
            Unknown::Varying(_) | Unknown::OneOfMany(_)
                if target.is_one_name && is_dangerous && has_telling_start && author == Author::Script =>
            {
                return Ruling::default();
            }
            _ if stays_temporary => Ruling::default(),
            Unknown::Exceeded(limit) => self.by(&rules::LIMIT, format!("{would}, which goes past {limit}")),
            Unknown::Unread(file) => self.by(
                &rules::UNKNOWN_TARGET,
                format!("{would}, as {} couldn't be read within the limits", text::printable(file)),
            ),
            Unknown::Variable(_) | Unknown::Settled(_)
                if is_write
                    && !is_device
                    && let Some(ruling) = self.harmless_if_empty(action, target) =>
            {
                ruling
            }
            Unknown::Variable(name) => {
                let empty =
                    target.if_empty.as_ref().map_or(String::new(), |path| format!(": if it is empty, that is {path}"));
                let variable = target.shell.variable(name);
                let advice = match target.shell {
                    ShellKind::Bash | ShellKind::Zsh => rules::UNSET_VARIABLE.advice.replace("NAME", name),
                    ShellKind::PowerShell => format!("Set it, or begin with `if (-not {variable}) {{ throw }}`."),
                    ShellKind::Cmd => format!("Set it, or put `if defined {name}` before the command."),
                };
                let consequence = format!("{would}, and nothing here sets {variable}{empty}");
                match self.unobservable(action, target) {
                    Some(worst) => {
                        Ruling { matched: Some(Match { consequence, advice, ..worst }), ..Ruling::default() }
                    }
                    None => self.by(&rules::UNSET_VARIABLE, consequence).advising(&advice),
                }
            }
            _ if is_dangerous
                && !is_device
                && let Some(ruling) = self.spared_anywhere_in(target, author) =>
            {
                ruling
            }
            _ if is_dangerous => {
                self.by(&rules::UNKNOWN_TARGET, format!("{would}, which is outside the project and not fully known"))
            }
            Unknown::Settled(_) | Unknown::Computed => Ruling::default(),
            _ if author == Author::Script => Ruling::default(),
            _ => self.by(&rules::UNKNOWN_TARGET, format!("{would}, which can't be known before it runs")),
        };
        let may_lose = action.destroys()
            && around == Some(Place::Project)
            && !matches!(target.unknown, Unknown::Below(Selection::NoneYet | Selection::Visible));
        let Some(directory) =
            target.directory.as_ref().filter(|directory| may_lose && !self.build_output.holds(directory))
        else {
            return ruling;
        };
        let exposure =
            if target.unknown == Unknown::Below(Selection::Tracked) { Exposure::Tracked } else { Exposure::Partly };
        ruling.risking(self.candidates(directory, &target.start), exposure)
    }

    /// Under `observe` nobody is asked, so a removal that is a catastrophe if its variable is empty counts as one.
    fn unobservable(&self, action: &Action, target: &Unresolved) -> Option<Match> {
        let path = target.if_empty.clone().filter(|_| self.settings.observes && action.takes_away())?;
        let presence = Presence::There(self.places.disk.kind(&path)?);
        let ruling =
            self.judge_change(action, &Resolved { spelled: path.clone(), path, presence, because: Vec::new() });
        ruling.matched.filter(|matched| matched.attended == Verdict::Deny)
    }

    /// The ruling on a write whose variables are empty, unless that would overwrite something.
    fn harmless_if_empty(&self, action: &Action, target: &Unresolved) -> Option<Ruling> {
        // The variable may well be set, to home or to a project.
        let in_home = self.places.home.join(&target.end);
        if !target.end.is_empty() && (self.protection(&in_home).is_some() || self.is_secret(&in_home)) {
            return None;
        }
        let Some(path) = &target.if_empty else {
            // Either it is no path at all then, or other parts of it are unknown too.
            let is_in_project =
                target.directory.as_ref().is_some_and(|directory| self.places.root_of(directory).is_some());
            let is_set = matches!(target.unknown, Unknown::Settled(_));
            return (target.is_wholly_unknown || is_in_project || is_set).then(Ruling::default);
        };
        let presence = self.places.disk.kind(path).map_or(Presence::Missing, Presence::There);
        let path = View::real_path(self.places.disk, path);
        let ruling =
            self.judge_change(action, &Resolved { spelled: path.clone(), path, presence, because: Vec::new() });
        (!ruling.verdict().stops() && ruling.at_risk.is_empty()).then(Ruling::default)
    }

    /// The ruling on an unknown path outside the project, if no path in its directory would be a loss.
    fn spared_anywhere_in(&self, target: &Unresolved, author: Author) -> Option<Ruling> {
        let directory = target.directory.as_ref()?;
        if author == Author::Script && self.places.disk.metadata(directory).is_none() {
            return Some(Ruling::default());
        }
        self.spared_below(directory)
    }

    /// What to save for an unknown path in `directory`: the entries whose names begin with `start`, or else all of it.
    fn candidates(&self, directory: &AbsPath, start: &str) -> Vec<AbsPath> {
        if !start.is_empty()
            && let Ok(entries) = self.places.disk.list(directory, limits::FOLLOWED_ITEMS)
        {
            let named = entries.iter().filter(|(name, _)| case::starts_with(name.as_bytes(), start));
            return named.map(|(name, _)| directory.join(name)).filter(|path| !self.build_output.holds(path)).collect();
        }
        vec![directory.clone()]
    }

    /// Some paths below a known directory: a partial removal.
    fn judge_selection(
        &self,
        action: &Action,
        target: &Unresolved,
        selection: Selection,
        around: Option<Place>,
    ) -> Ruling {
        let Some(directory) = &target.directory else {
            return self.by(
                &rules::UNKNOWN_TARGET,
                format!("would {} {}, which can't be known before it runs", action.verb(), named(target)),
            );
        };
        let rule = match around {
            Some(Place::Project) if selection == Selection::Unlisted && action.destroys() => {
                return self.look_inside(action, directory);
            }
            Some(Place::Project | Place::Temp) => return Ruling::default(),
            Some(Place::Git) if selection == Selection::NoneYet => return Ruling::default(),
            _ if self.places.disk.metadata(directory).is_none() => return Ruling::default(),
            Some(Place::Git) => &rules::CHANGE_GIT,
            _ if let Some(ruling) = self.spared_below(directory) => return ruling,
            _ if action.takes_away() => &rules::REMOVE_OUTSIDE,
            _ if *action == Action::ChangeAccessBelow => &rules::CHANGE_ACCESS_OUTSIDE,
            _ => &rules::OVERWRITE_OUTSIDE,
        };
        let ruling = self.by(rule, format!("would {} whatever matches below {directory}", action.verb()));
        let is_saved = action.destroys() && around != Some(Place::Git);
        ruling.risking(is_saved.then(|| directory.clone()), Exposure::Partly)
    }
}

/// The target in words.
fn named(target: &Unresolved) -> String {
    text::printable(&match &target.unknown {
        Unknown::Output(producer) if target.is_wholly_unknown => format!("the paths that `{producer}` prints"),
        Unknown::Download(program) if target.is_wholly_unknown => format!("the paths that `{program}` prints"),
        _ => target.described.clone(),
    })
}
