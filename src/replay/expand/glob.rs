//! Pathname expansion against the disk as the line has left it.

use std::collections::BTreeSet;

use super::Field;
use crate::limits::{self, Limit};
use crate::replay::Replay;
use crate::replay::budget::LAST_ENTRIES;
use crate::replay::programs::Arg;
use crate::replay::state::State;
use crate::system::path::below;
use crate::system::{Follow, Kind};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::{Selection, Unknown};

struct Glob {
    hidden: bool,
    recursive: bool,
    case: Case,
    /// zsh's `(.)`, `(/)` and `(@)`.
    only: Option<Kind>,
    /// Directory entries that may still be read.
    entries: usize,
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

impl Replay<'_> {
    pub(in crate::replay) fn globbed(&mut self, state: &mut State, fields: Vec<Field>) -> Vec<Arg> {
        let mut args = Vec::with_capacity(fields.len());
        let mut fields = fields.into_iter();
        while let Some(field) = fields.next() {
            let globs = field.may_glob()
                && !state.has("noglob")
                && field.text.len() <= limits::PATH_BYTES
                && !self.skims_operand(fields.len());
            match globs.then(|| self.glob(state, &field.pattern(pattern::push_escaped))).flatten() {
                Some(paths) => args.extend(paths.into_iter().map(|text| Arg { text, span: field.span })),
                None => args.push(field.into()),
            }
        }
        args
    }

    /// The paths that `pattern` matches, or nothing if the word stays as it is.
    fn glob(&mut self, state: &mut State, pattern: &str) -> Option<Vec<String>> {
        let (pattern, qualifiers) = if state.is_zsh() { split_qualifiers(pattern) } else { (pattern, "") };
        let ignores = !self.text_of(state, "GLOBIGNORE").is_empty();
        let allowance = self.budget.entries();
        let mut glob = Glob {
            hidden: state.has("dotglob") || ignores || qualifiers.contains('D'),
            recursive: state.is_zsh() || state.has("globstar"),
            case: if state.has("nocaseglob") { Case::Folded } else { Case::Exact },
            only: [('.', Kind::File), ('/', Kind::Directory), ('@', Kind::Symlink)].into_iter().find_map(
                |(mark, kind)| (qualifiers.contains(mark) && !qualifiers.contains(['^', ',', '-'])).then_some(kind),
            ),
            entries: allowance,
        };
        let pattern = &if state.is_zsh() { zsh_groups(pattern, state.has("extendedglob")) } else { pattern.to_owned() };
        let first = pattern.split('/').position(is_wild).or((!qualifiers.is_empty()).then_some(0))?;
        let components: Vec<&str> = pattern.split('/').collect();
        let start = pattern::unescaped(&components[..first].iter().flat_map(|name| [*name, "/"]).collect::<String>());
        let matched = self.matching(state, vec![start.clone()], &components[first..], &mut glob);
        self.budget.spend_entries(allowance - glob.entries);

        let takes_all = components[first..]
            .iter()
            .all(|name| name.is_empty() || Pattern::new(name, Case::Exact).is_indiscriminate());
        let summary = |selection| Some(vec![format!("{start}{}", self.holes.hole(Unknown::Below(selection)))]);
        match matched {
            Err(TooMany) if takes_all => summary(Selection::All),
            Err(TooMany) => {
                Some(vec![format!("{start}{}", self.holes.hole(Unknown::Exceeded(Limit::DirectoryEntries)))])
            }
            Ok(paths) if !paths.is_empty() => Some(paths),
            Ok(_) if takes_all && components[first..].iter().filter(|name| !name.is_empty()).count() == 1 => {
                summary(Selection::Visible)
            }
            Ok(_) if !state.has("nullglob") && !qualifiers.contains('N') => None,
            // Where the directory isn't known, or a program may have filled it, the word may match after all.
            Ok(_) if state.overlay.unsettled || self.locate(state, &below(&start, "."), Follow::Last).is_none() => {
                (self.choose(2) == Some(0)).then(Vec::new)
            }
            Ok(_) => Some(Vec::new()),
        }
    }

    fn matching(
        &mut self,
        state: &mut State,
        mut paths: Vec<String>,
        components: &[&str],
        glob: &mut Glob,
    ) -> Result<Vec<String>, TooMany> {
        let named = components.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        for (at, component) in components.iter().enumerate() {
            let position = match at {
                _ if at + 1 == components.len() => Position::Last,
                _ if at == named => Position::BeforeSlash,
                _ => Position::Inner,
            };
            let mut next = Vec::new();
            for directory in &paths {
                if *component == "**" && glob.recursive && !(position == Position::Last && state.is_zsh()) {
                    next.extend((position != Position::Last).then(|| directory.clone()));
                    self.descend(state, directory, position, glob, &mut next)?;
                } else if is_wild(component) {
                    next.extend(self.entries_matching(state, directory, component, position, glob)?);
                } else {
                    let path = below(directory, &pattern::unescaped(component));
                    glob.entries = glob.entries.checked_sub(1).ok_or(TooMany)?;
                    next.extend(
                        self.kind_at(state, &path, Follow::NotLast)
                            .is_none_or(|(kind, _)| kind.is_some())
                            .then_some(path),
                    );
                }
            }
            paths = next;
        }
        paths.retain(|path| !path.is_empty());
        Ok(paths)
    }

    fn read_directory(
        &mut self,
        state: &mut State,
        directory: &str,
        glob: &mut Glob,
    ) -> Result<Vec<(String, Kind)>, TooMany> {
        let Some(located) = self.locate(state, &below(directory, "."), Follow::Last) else { return Ok(Vec::new()) };
        let entries = self.view(state).list(&located, glob.entries + 1);
        let left = glob
            .entries
            .checked_sub(entries.len() + 1)
            .filter(|_| !self.budget.is_spent() || entries.len() < LAST_ENTRIES);
        glob.entries = left.unwrap_or(0);
        left.map(|_| entries).ok_or(TooMany)
    }

    fn entries_matching(
        &mut self,
        state: &mut State,
        directory: &str,
        component: &str,
        position: Position,
        glob: &mut Glob,
    ) -> Result<Vec<String>, TooMany> {
        let (pattern, is_last) = (Pattern::new(component, glob.case), position == Position::Last);
        let mut entries = self.read_directory(state, directory, glob)?;
        entries.retain(|(name, kind)| {
            let fits = if is_last { glob.only.is_none_or(|only| only == *kind) } else { *kind != Kind::File };
            fits && (glob.hidden || !name.starts_with('.') || pattern.starts_with_dot()) && pattern.matches(name)
        });
        if position != Position::Inner
            && pattern.is_indiscriminate()
            && let Some(located) = self.locate(state, &below(directory, "."), Follow::Last)
        {
            // With a trailing slash, a link among the matches leads away, and so is never seen removed.
            let swept = entries.iter().filter(|(_, kind)| is_last || *kind != Kind::Symlink);
            let swept: BTreeSet<_> = swept.map(|(name, _)| located.join(name)).collect();
            self.sweeps.add(located, swept);
        }
        Ok(entries.iter().map(|(name, _)| below(directory, name)).collect())
    }

    /// What `**` matches below `top`: directories, and as the last component files too.
    fn descend(
        &mut self,
        state: &mut State,
        top: &str,
        position: Position,
        glob: &mut Glob,
        found: &mut Vec<String>,
    ) -> Result<(), TooMany> {
        let mut pending = vec![top.to_owned()];
        while let Some(directory) = pending.pop() {
            for (name, kind) in self.read_directory(state, &directory, glob)? {
                if glob.hidden || !name.starts_with('.') {
                    let path = below(&directory, &name);
                    pending.extend((kind == Kind::Directory).then(|| path.clone()));
                    // bash lets the last directory that `**` matches be a link; zsh doesn't.
                    let enters =
                        kind == Kind::Directory || (kind == Kind::Symlink && !state.is_zsh() && !top.is_empty());
                    found.extend((position == Position::Last || enters).then_some(path));
                }
            }
        }
        Ok(())
    }
}

/// A hole is text here: whatever it holds, the directory can't be listed.
fn is_wild(component: &str) -> bool {
    !Pattern::new(&component.replace(crate::value::text::is_hole, "x"), Case::Exact).is_literal()
}

/// A zsh pattern, and the qualifiers in parentheses at its end.
fn split_qualifiers(pattern: &str) -> (&str, &str) {
    let split =
        pattern.strip_suffix(')').filter(|inside| !inside.ends_with('\\')).and_then(|inside| inside.rsplit_once('('));
    split.filter(|(_, qualifiers)| !qualifiers.contains('|')).unwrap_or((pattern, ""))
}

/// zsh's `(a|b)` and `^name` in bash's spelling.
fn zsh_groups(pattern: &str, extended: bool) -> String {
    let component = |name: &str| {
        let grouped = name.replace("\\(", "\0").replace('(', "@(").replace('\0', "\\(");
        grouped.strip_prefix('^').filter(|_| extended).map(|rest| format!("!({rest})")).unwrap_or(grouped)
    };
    pattern.split('/').map(component).collect::<Vec<_>>().join("/")
}
