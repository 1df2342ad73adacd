//! The paths that an argument with unknown parts may be.

use super::Machine;
use super::world::World;
use crate::limits;
use crate::system::{Follow, Kind, listing};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::{Selection, Unknown, text};

/// A path with more alternatives stays partly unknown.
const MOST_READINGS: usize = 2 * limits::MERGED_STRINGS;
/// The same bound for a sifted script, once half of the budget is used.
const SIFTED_READINGS: usize = 16;

/// One thing that an argument may mean.
pub(super) struct Reading {
    pub text: String,
    /// Whether it counts only if something is there.
    pub if_present: bool,
}

impl Machine<'_> {
    pub(super) fn readings(&mut self, world: &mut World, path: &str) -> Vec<Reading> {
        let full = self.absolute(world, path);
        let mut pending = vec![self.with_settled(world, full.into()).to_string()];
        let most = if self.is_in_sifted() && self.budget.should_summarise() { SIFTED_READINGS } else { MOST_READINGS };
        let mut readings = Vec::new();
        while let Some(path) = pending.pop() {
            if self.skims_operand(readings.len()) {
                break;
            }
            let choice = self.holes.within(&path).find_map(|(at, unknown)| match unknown {
                Unknown::OneOf(strings) if pending.len() + readings.len() + strings.len() <= most => {
                    Some((at, strings))
                }
                _ => None,
            });
            if let Some((at, strings)) = choice {
                let (before, after) = (&path[..at], &path[path.ceil_char_boundary(at + 1)..]);
                let spelled = strings
                    .iter()
                    .flat_map(|string| string.trim_end_matches(['\n', '\0']).split(['\n', '\0']))
                    .map(|string| [before, string, after].concat())
                    .filter(|path| !path.is_empty());
                pending.extend(spelled.collect::<Vec<_>>().into_iter().map(|path| self.absolute(world, &path)));
            } else if text::is_known(&path) {
                readings.push(Reading { text: path, if_present: false });
            } else {
                readings.extend(self.guesses(world, &path));
            }
        }
        readings
    }

    /// The readings of a path with holes: itself, and what its holes are likely to hold.
    fn guesses(&mut self, world: &mut World, path: &str) -> Vec<Reading> {
        let usual = self.with_usual_temporary(path);
        let without_temp = self.holes.fill(path, |unknown| (*unknown == Unknown::TempDir).then(String::new));
        let from_environment = self.holes.fill(&usual, |unknown| match unknown {
            Unknown::Variable(name) | Unknown::Settled(name) => {
                self.scene.oracle.variable(name).filter(|set| !set.is_empty())
            }
            _ => None,
        });
        let mut others: Vec<String> =
            [without_temp, from_environment].into_iter().filter(|other| *other != usual && !other.is_empty()).collect();
        others.extend(self.token_matches(world, &usual));
        let others: Vec<Reading> = others
            .iter()
            .map(|other| Reading { text: self.absolute(world, other), if_present: !self.stands_for_unlisted(other) })
            .collect();
        std::iter::once(Reading { text: usual, if_present: false }).chain(others).collect()
    }

    fn stands_for_unlisted(&self, path: &str) -> bool {
        matches!(self.holes.within(path).last(), Some((_, Unknown::Below(Selection::Some))))
    }

    /// The existing paths that one with a date, a counter or a version in one of its names may be.
    fn token_matches(&mut self, world: &mut World, path: &str) -> Vec<String> {
        let Some((at, unknown)) = self.holes.within(path).next() else { return Vec::new() };
        let (directory, rest) = path.split_at(path[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (name, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let may_exist = match unknown {
            Unknown::Token(token) => token.may_name_old_file(),
            Unknown::Varying(_) | Unknown::OneOfMany(_) => {
                after.is_empty() && self.frame.is_script() && !name.starts_with(text::is_hole)
            }
            other => matches!(other, Unknown::Output(_)) && after.is_empty(),
        };
        let Some(located) = may_exist.then(|| self.locate(world, directory, Follow::Last)).flatten() else {
            return Vec::new();
        };
        let mut glob = String::new();
        pattern::push_escaped(&mut glob, name);
        let glob = Pattern::new(
            &self.holes.fill(&glob, |unknown| Some(if unknown.is_name() { "[0-9]*" } else { "*" }.to_owned())),
            Case::Exact,
        );
        let (entries, cut) = listing::apart(self.view(world).list(&located, self.budget.entries()));
        self.budget.spend_entries(entries.len());
        // A program's output alone would match every directory, and turn an ask into a deny.
        let fits = |(name, kind): &&(String, Kind)| {
            glob.matches(name)
                && (glob.starts_with_dot() || !name.starts_with('.'))
                && (*kind != Kind::Directory || !glob.is_indiscriminate())
        };
        let unseen = cut.map(|_| self.selection(directory, Selection::Some));
        entries.iter().filter(fits).map(|(name, _)| [directory, name, after].concat()).chain(unseen).collect()
    }
}
