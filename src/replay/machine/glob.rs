//! Pathname expansion against the disk as the line has left it.

use std::collections::BTreeSet;

use crate::limits::Limit;
use crate::replay::machine::Machine;
use crate::replay::machine::world::World;
use crate::system::path::below;
use crate::system::{Cut, Follow, Kind, listing};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::{Selection, Unknown};

/// How a language reads its wildcards.
#[derive(Clone, Copy)]
pub struct Glob {
    /// Whether a wildcard matches a leading dot.
    pub hidden: bool,
    pub recursion: Recursion,
    pub case: Case,
    /// The one kind of entry that the last name may match.
    pub only: Option<Kind>,
}

/// What `**` matches.
#[derive(Clone, Copy, PartialEq)]
pub enum Recursion {
    /// One name, as `*` does.
    None,
    /// Any number of directories, where a name follows it.
    Directories,
    /// Those, of which the last may be a link. At the end of the pattern it matches files too.
    Everything,
}

pub enum Matched {
    /// The paths, or one text that stands for them.
    Paths(Vec<String>),
    Nothing,
    /// Nothing now. But the directory isn't known, or a program may have filled it.
    NothingYet,
}

/// One glob being matched.
struct Matching {
    glob: Glob,
    /// Directory entries that may still be read.
    entries: usize,
    /// The directories that it couldn't look into, as `sudo` may.
    unreadable: Vec<String>,
}

/// Where a component stands in its pattern.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// More names follow.
    Inner,
    /// Only a slash follows.
    BeforeSlash,
    Last,
}

/// The directory entries ran out.
struct TooMany;

impl Machine<'_> {
    /// What `pattern` matches.
    pub fn glob(&mut self, world: &mut World, pattern: &str, glob: Glob) -> Matched {
        let first = pattern.split('/').position(pattern::is_wild).unwrap_or(0);
        let components: Vec<&str> = pattern.split('/').collect();
        let start = pattern::unescaped(&components[..first].iter().flat_map(|name| [*name, "/"]).collect::<String>());
        let allowance = self.budget.entries();
        let mut matching = Matching { glob, entries: allowance, unreadable: Vec::new() };
        let matched = self.matching(world, vec![start.clone()], &components[first..], &mut matching);
        self.budget.spend_entries(allowance - matching.entries);

        let names: Vec<&str> = components[first..].iter().copied().filter(|name| !name.is_empty()).collect();
        let takes_all = names.iter().all(|name| Pattern::new(name, Case::Exact).is_indiscriminate());
        let summary = |unknown| Matched::Paths(vec![format!("{start}{}", self.holes.hole(unknown))]);
        match matched {
            Err(TooMany) if takes_all => summary(Unknown::Below(Selection::All)),
            Err(TooMany) => summary(Unknown::Exceeded(Limit::DirectoryEntries)),
            Ok(_) if takes_all && matching.unreadable.contains(&start) => summary(Unknown::Below(Selection::All)),
            Ok(mut paths) if !matching.unreadable.is_empty() => {
                paths.extend(matching.unreadable.iter().map(|directory| self.selection(directory, Selection::Some)));
                Matched::Paths(paths)
            }
            Ok(paths) if !paths.is_empty() => Matched::Paths(paths),
            Ok(_) if takes_all && names.len() == 1 => summary(Unknown::Below(Selection::Visible)),
            Ok(_) if world.overlay.unsettled || self.locate(world, &below(&start, "."), Follow::Last).is_none() => {
                Matched::NothingYet
            }
            Ok(_) => Matched::Nothing,
        }
    }

    fn matching(
        &mut self,
        world: &mut World,
        mut paths: Vec<String>,
        components: &[&str],
        matching: &mut Matching,
    ) -> Result<Vec<String>, TooMany> {
        let named = components.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        for (at, component) in components.iter().enumerate() {
            let position = match at {
                _ if at + 1 == components.len() => Position::Last,
                _ if at == named => Position::BeforeSlash,
                _ => Position::Inner,
            };
            let recurses = match matching.glob.recursion {
                Recursion::None => false,
                Recursion::Directories => position != Position::Last,
                Recursion::Everything => true,
            };
            let mut next = Vec::new();
            for directory in &paths {
                if *component == "**" && recurses {
                    if position != Position::Last {
                        next.push(directory.clone());
                    }
                    self.descend(world, directory, position, matching, &mut next)?;
                } else if pattern::is_wild(component) {
                    next.extend(self.entries_matching(world, directory, component, position, matching)?);
                } else {
                    let path = below(directory, &pattern::unescaped(component));
                    matching.entries = matching.entries.checked_sub(1).ok_or(TooMany)?;
                    if self.kind_at(world, &path, Follow::NotLast).is_none_or(|node| node.kind.is_some()) {
                        next.push(path);
                    }
                }
            }
            paths = next;
        }
        paths.retain(|path| !path.is_empty());
        paths.sort_unstable();
        Ok(paths)
    }

    fn read_directory(
        &mut self,
        world: &mut World,
        directory: &str,
        matching: &mut Matching,
    ) -> Result<Vec<(String, Kind)>, TooMany> {
        let Some(located) = self.locate(world, &below(directory, "."), Follow::Last) else { return Ok(Vec::new()) };
        let (entries, cut) = listing::apart(self.view(world).list(&located, matching.entries));
        if cut.is_some() {
            matching.unreadable.push(directory.to_owned());
        }
        let cost = entries.len() + 1;
        if cut == Some(Cut::TooMany) || cost > matching.entries {
            matching.entries = 0;
            return Err(TooMany);
        }
        matching.entries -= cost;
        Ok(entries)
    }

    fn entries_matching(
        &mut self,
        world: &mut World,
        directory: &str,
        component: &str,
        position: Position,
        matching: &mut Matching,
    ) -> Result<Vec<String>, TooMany> {
        let (pattern, is_last) = (Pattern::new(component, matching.glob.case), position == Position::Last);
        let mut entries = self.read_directory(world, directory, matching)?;
        entries.retain(|(name, kind)| {
            let fits = if is_last { matching.glob.only.is_none_or(|only| only == *kind) } else { *kind != Kind::File };
            fits && (matching.glob.hidden || !self.is_hidden(name) || pattern.starts_with_dot())
                && pattern.matches(name)
        });
        if position != Position::Inner
            && pattern.is_indiscriminate()
            && let Some(located) = self.locate(world, &below(directory, "."), Follow::Last)
        {
            // With a trailing slash, a link among the matches leads away, and so is never seen removed.
            let swept = entries.iter().filter(|(_, kind)| is_last || *kind != Kind::Symlink);
            let swept: BTreeSet<_> = swept.map(|(name, _)| located.join(name)).collect();
            world.sweeps.add(located, swept);
        }
        Ok(entries.iter().map(|(name, _)| below(directory, name)).collect())
    }

    /// What `**` matches below `top`: directories, and as the last component files too.
    fn descend(
        &mut self,
        world: &mut World,
        top: &str,
        position: Position,
        matching: &mut Matching,
        found: &mut Vec<String>,
    ) -> Result<(), TooMany> {
        let mut pending = vec![top.to_owned()];
        while let Some(directory) = pending.pop() {
            for (name, kind) in self.read_directory(world, &directory, matching)? {
                if matching.glob.hidden || !self.is_hidden(&name) {
                    let path = below(&directory, &name);
                    if kind == Kind::Directory {
                        pending.push(path.clone());
                    }
                    let takes_link = matching.glob.recursion == Recursion::Everything && !top.is_empty();
                    let enters = kind == Kind::Directory || (kind == Kind::Symlink && takes_link);
                    if position == Position::Last || enters {
                        found.push(path);
                    }
                }
            }
        }
        Ok(())
    }
}
