//! A tool's arguments to what it does. The hosts name the same few things differently, so one reader knows all the names.

use std::rc::Rc;

use super::{Act, Host, Missing, Payload};
use crate::effect::{Action, Layout, Reach, Search};
use crate::value::pattern::Case;

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Shell,
    /// A shell that can also be called without a command.
    Watcher,
    PowerShell,
    Write,
    Edit,
    /// Edits a file, which it looks for if it isn't where the path says.
    FindAndEdit,
    Read,
    Search(SearchShows),
    Delete,
    Patch,
    /// Leaves the worktree that the agent is in, or the one of a given name in this folder.
    LeaveWorktree(Option<&'static str>),
}

/// What a search tool prints unless it is told otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum SearchShows {
    Lines,
    Names,
}

#[derive(Clone, Copy)]
pub enum Rewrite {
    DropsNul,
    /// `@src/a` and `@/src/a` become `src/a`.
    DropsAtAndSlashes,
    DropsAt,
    DecodesPercent,
    /// `file:///a` becomes `/a`.
    DropsScheme,
    /// Blanks around the path go, and `a\ b` becomes `a b`.
    Unescapes,
}

impl Rewrite {
    fn apply(self, path: &str) -> String {
        match self {
            Self::DropsNul => path.replace('\0', ""),
            Self::DropsAt => path.strip_prefix('@').unwrap_or(path).to_owned(),
            Self::DropsScheme => path.strip_prefix("file://").unwrap_or(path).to_owned(),
            Self::Unescapes => path.trim().replace('\\', ""),
            Self::DropsAtAndSlashes => {
                path.strip_prefix('@').map_or(path, |rest| rest.trim_start_matches('/')).to_owned()
            }
            Self::DecodesPercent => percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned(),
        }
    }
}

impl Tool {
    /// What a call with `input` does. `None`: nothing that rootfence judges.
    pub(super) fn act(self, input: &Payload<'_>, host: &Host) -> Result<Option<Act>, String> {
        let file = || {
            input.required(&["file_path", "filePath", "notebook_path", "path", "absolute_path"]).map(|path| vec![path])
        };
        let (action, paths) = match self {
            Self::Watcher if input.raw(&["command"]).is_none() => return Ok(None),
            Self::Shell | Self::Watcher => return Ok(Some(Act::Command(input.required(&["command"])?))),
            Self::PowerShell => return Ok(Some(Act::PowerShell(input.required(&["command"])?))),
            Self::Patch => return Ok(Some(Act::Patch(input.required(&["command", "input", "patch", "patchText"])?))),
            Self::LeaveWorktree(folder) => {
                // Unless it is told to discard them, the host refuses to remove a worktree with changes or commits.
                let discards = input.raw(&["discard_changes"]).is_some_and(|discards| discards != "false");
                if !discards || input.required(&["action"])? != "remove" {
                    return Ok(None);
                }
                let directory = match folder {
                    Some(folder) => format!("{folder}/{}", input.required(&["name"])?),
                    None => ".".to_owned(),
                };
                return Ok(Some(Act::RemoveWorktree(directory)));
            }
            Self::Write => (Action::Overwrite, file()?),
            Self::Edit | Self::FindAndEdit => (Action::Edit, file()?),
            Self::Read => (Action::Read, input.get(&["include", "paths"]).map_or_else(file, Ok)?),
            Self::Delete => (Action::RemoveTree, file()?),
            Self::Search(usually) => {
                let paths = input.one_or_many(&["path", "dir_path", "paths"]).unwrap_or_else(|| vec![".".to_owned()]);
                (Action::Search(Rc::new(search(input, usually))), paths)
            }
        };
        let touched = paths.into_iter().flat_map(|path| readings(path, host)).map(|path| (action.clone(), path));
        let missing = if self == Self::FindAndEdit { Missing::LookedUp } else { Missing::AsWritten };
        Ok(Some(Act::Files(touched.collect(), missing)))
    }
}

/// `path`, and all that the host may turn it into. Whether a rewrite applies depends on the tool and on the disk.
fn readings(path: String, host: &Host) -> Vec<String> {
    let mut readings = vec![path];
    for rewrite in host.rewrites {
        let rewritten: Vec<String> = readings.iter().map(|path| rewrite.apply(path)).collect();
        readings.extend(rewritten);
        readings.sort();
        readings.dedup();
    }
    readings
}

/// The hosts search with ripgrep: hidden files included, ignored ones not.
fn search(input: &Payload<'_>, usually: SearchShows) -> Search {
    let is_set = |key: &str| input.get(&[key]).unwrap_or(false);
    let lines = |side: [&str; 2]| {
        let counts = side.into_iter().chain(["-C", "context"]).filter_map(|key| input.get::<u32>(&[key]));
        counts.max().unwrap_or(0) as usize
    };
    let shows = match input.get::<String>(&["output_mode"]) {
        Some(mode) if mode == "content" => SearchShows::Lines,
        Some(_) => SearchShows::Names,
        None if is_set("names_only") => SearchShows::Names,
        None => usually,
    };
    let pattern: String = input.get(&["pattern"]).unwrap_or_default();
    let expression = match shows {
        SearchShows::Names => Search::NO_LINE.to_owned(),
        // A match across lines isn't worked out, so any line may be shown.
        SearchShows::Lines if is_set("multiline") => String::new(),
        SearchShows::Lines if is_set("literal") || is_set("fixed_strings") => regex_lite::escape(&pattern),
        SearchShows::Lines => pattern,
    };
    let mut search = Search {
        expression,
        // Some of those that show lines ignore case unless they are told not to.
        case: if is_set("-i") || (usually == SearchShows::Lines && !is_set("case_sensitive")) {
            Case::Folded
        } else {
            Case::Exact
        },
        inverted: false,
        include: Vec::new(),
        exclude: Vec::new(),
        reach: Reach { hidden: true, ignored: is_set("no_ignore") },
        layout: Layout { context: (lines(["-B", "before"]), lines(["-A", "after"])), ..Layout::default() },
    };
    let globs = input.one_or_many(&["glob", "include", "include_pattern"]).unwrap_or_default();
    globs.iter().flat_map(|globs| split_globs(globs)).for_each(|glob| search.add_glob(glob));
    search
}

/// Spaces, and commas outside braces, separate globs.
fn split_globs(globs: &str) -> impl Iterator<Item = &str> {
    let mut open_braces = 0_usize;
    let separates = move |c: char| {
        match c {
            '{' => open_braces += 1,
            '}' => open_braces = open_braces.saturating_sub(1),
            _ => {}
        }
        c.is_whitespace() || (c == ',' && open_braces == 0)
    };
    globs.split(separates).filter(|glob| !glob.is_empty())
}
