//! What is remembered of the agent's session, and what follows from it: which files are the agent's own work.
//!
//! The disk's times tell. A file is the agent's if it was born, and last changed, while one of its calls was at work there.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use super::Policy;
use super::build_output::ALWAYS_BUILT;
use crate::system::{self, AbsPath, Cut, Kind, Visit};

#[derive(Default)]
pub struct Session {
    /// The directories that the user has added.
    pub directories: Vec<AbsPath>,
    /// What the agent's calls have made outside the project, and the repositories that they have made in it.
    pub made: Vec<AbsPath>,
    /// When its calls were making these, or working in them.
    pub at_work: Vec<RangeInclusive<SystemTime>>,
    /// The files outside the project that the user has let it write to.
    pub approved: Vec<AbsPath>,
    pub turn: Option<Turn>,
}

/// The start of the current turn.
pub struct Turn {
    pub time: SystemTime,
    /// The work tree that the agent was in, and the commit of its checkpoint.
    pub top: AbsPath,
    pub commit: String,
}

impl Session {
    pub fn turn_in(&self, top: &AbsPath) -> Option<&Turn> {
        self.turn.as_ref().filter(|turn| turn.top == *top)
    }

    pub fn has_made(&self, path: &AbsPath) -> bool {
        self.made.iter().any(|made| path.is_within(made))
    }

    fn was_at_work(&self, time: SystemTime) -> bool {
        self.at_work.iter().any(|span| span.contains(&time))
    }
}

impl Policy<'_> {
    /// Whether the agent has made `path`, and all that is in it.
    pub fn is_own(&self, path: &AbsPath) -> bool {
        let (disk, session) = (self.places.disk, &*self.session);
        let is_made = |path: &AbsPath| disk.times(path).is_some_and(|times| session.was_at_work(times.born));
        let is_untouched = |path: &AbsPath| disk.times(path).is_some_and(|times| session.was_at_work(times.changed));
        if !session.has_made(path) || !is_made(path) {
            return false;
        } else if disk.kind(path) != Some(Kind::Directory) {
            return is_untouched(path);
        }
        self.holds_only(path, |file| {
            // A file with another name outlives this one, as the objects of a local clone do. And a mere `git status`
            // writes the index anew.
            let is_replaceable = disk.times(file).is_some_and(|times| times.links > 1) || is_gits_note(file);
            is_replaceable || (is_made(file) && is_untouched(file))
        })
    }

    /// Whether neither `path` nor anything in it was there when the turn began.
    pub(super) fn is_new_in_turn(&self, top: &AbsPath, path: &AbsPath) -> bool {
        let Some(turn) = self.session.turn_in(top) else { return false };
        let is_new = |path: &AbsPath| self.places.disk.times(path).is_some_and(|times| times.born > turn.time);
        // An editor saves by making a new file, so the turn's checkpoint is asked too.
        let name = format!("{}:{}", turn.commit, path.relative_to(top).unwrap_or(""));
        is_new(path)
            && self.holds_only(path, is_new)
            && self.git_at(top).ids(&[turn.commit.clone(), name]).is_ok_and(|ids| matches!(ids[..], [Some(_), None]))
    }

    /// Whether every file below `top` passes `test`, but for those that tools have built.
    fn holds_only(&self, top: &AbsPath, test: impl Fn(&AbsPath) -> bool) -> bool {
        let (mut entries, mut holds) = (self.entries.get(), true);
        let walked: Result<(), Cut> = system::walk(self.places.disk, top, &mut entries, |entry, kind| match kind {
            Kind::Directory if ALWAYS_BUILT.contains(&entry.name()) => Visit::Skip,
            Kind::Directory => Visit::Enter,
            _ => {
                holds = test(entry);
                if holds { Visit::Enter } else { Visit::Stop }
            }
        });
        self.entries.set(entries);
        holds && walked.is_ok()
    }
}

fn is_gits_note(file: &AbsPath) -> bool {
    ["/.git/index", "/.git/FETCH_HEAD"].iter().any(|ending| file.as_str().ends_with(ending))
}
