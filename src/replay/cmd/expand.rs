//! `%NAME%`, `%1`, a loop's `%f` and `!NAME!`.

use super::{Cmd, DELAYED};
use crate::limits::{self, Limit};
use crate::replay::machine::{Binding, Machine, Status, Work, World};
use crate::replay::programs::Arg;
use crate::system::path::{basename, dirname, normalized};
use crate::value::{Token, Unknown, text};

/// cmd.exe refuses a line that expands to more.
const LINE_BYTES: usize = 4 * 8191;
const MODIFIERS: &str = "fdpnxsatz";

/// In the command line `for %f in (*) do move %f %f.bak`, the text between two percent signs is no variable.
fn may_name_variable(reference: &str) -> bool {
    reference.split(':').next().is_some_and(|name| text::is_name(&name.replace(['(', ')'], "")))
}

impl Cmd<'_, '_> {
    pub(super) fn delay_expansion(&self, world: &mut World) {
        world.variables.bind(DELAYED, Binding::Text("on".into()));
    }

    /// `None` if it isn't set.
    pub(super) fn variable(&mut self, world: &mut World, name: &str, status: Option<Status>) -> Option<String> {
        let (name, holes) = (name.to_uppercase(), self.machine.holes);
        self.machine.budget.spend(1, Work::Word);
        let token = |token| Some(holes.text(Unknown::Token(token)));
        let inherited = |machine: &mut Machine<'_>, world: &mut World, name: &str| machine.in_environment(world, name);
        match (self.machine.lookup(world, &name, inherited), name.as_str()) {
            (Binding::Inherited, "CD") => Some(self.machine.cwd(world)).map(|cwd| self.machine.spelled(&cwd)),
            (Binding::Inherited, "RANDOM" | "DATE" | "TIME") => token(Token::Variable(name.as_str().into())),
            (Binding::Inherited, "ERRORLEVEL") => match status {
                Some(Status::Success) => Some("0".to_owned()),
                Some(Status::Failure) => token(Token::FailedStatus),
                None => token(Token::Status),
            },
            (Binding::Inherited, _) if world.variables.sourced_unknown || self.machine.budget.is_spent() => {
                Some(holes.text(Unknown::Varying(format!("%{name}%").into())))
            }
            // It isn't set, or something that came before has set it.
            (Binding::Inherited, _) => {
                let value =
                    (self.machine.choose(2) != Some(0)).then(|| holes.text(Unknown::Variable(name.as_str().into())));
                self.machine.budget.spend(1, Work::Forgotten);
                world.variables.bind(&name, value.as_deref().map_or(Binding::Unset, |hole| Binding::Text(hole.into())));
                value
            }
            (known, _) => known.first().map(|value| value.to_string()),
        }
    }

    /// `NAME`, `NAME:~START,LENGTH` or `NAME:OLD=NEW`.
    fn reference(&mut self, world: &mut World, reference: &str, status: Option<Status>) -> Option<String> {
        let (name, edit) = reference.split_once(':').unwrap_or((reference, ""));
        let value = self.variable(world, name, status)?;
        if self.machine.current.reads.len() < limits::ALTERNATIVES {
            self.machine.current.reads.push((Default::default(), name.into(), value.as_str().into()));
        }
        Some(match (edit.strip_prefix('~'), edit.split_once('=')) {
            (Some(range), _) if text::is_known(&value) => {
                let (start, length) = range.split_once(',').unwrap_or((range, ""));
                let count = value.chars().count() as i64;
                let from_either_end =
                    |at: i64, start: i64| if at < 0 { count + at } else { start + at }.clamp(0, count) as usize;
                let start = from_either_end(start.parse::<i32>().map_or(0, i64::from), 0);
                let end =
                    length.parse::<i32>().map_or(count as usize, |length| from_either_end(length.into(), start as i64));
                value.chars().take(end).skip(start).collect()
            }
            (None, Some((old, new))) if !old.is_empty() && new.len() < limits::PATH_BYTES => {
                let in_any_case = regex_lite::Regex::new(&format!("(?i){}", regex_lite::escape(old))).ok()?;
                in_any_case.replace_all(&value, regex_lite::NoExpand(new)).into_owned()
            }
            _ => value,
        })
    }

    /// `text` with each `%NAME%` replaced. One that isn't set is empty in a batch file, and stays as it is in a command line.
    pub(super) fn with_percents(&mut self, world: &mut World, text: &str, status: Option<Status>) -> String {
        let (is_batch, mut expanded, mut rest) = (self.scope.batch.is_some(), String::new(), text);
        while let Some((before, after)) = rest.split_once('%') {
            expanded += before;
            let closed = after.split_once('%').filter(|(name, _)| !name.contains('\n') && !name.is_empty());
            let (value, next) = match (self.argument(world, after), closed) {
                _ if is_batch && after.starts_with('%') => ("%".to_owned(), &after[1..]),
                (Some(found), _) => found,
                (_, Some((name, next))) if is_batch => (self.reference(world, name, status).unwrap_or_default(), next),
                (_, Some((name, next))) if may_name_variable(name) => {
                    self.reference(world, name, status).map_or(("%".to_owned(), after), |value| (value, next))
                }
                _ => ((if is_batch { "" } else { "%" }).to_owned(), after),
            };
            expanded += &value;
            rest = next;
            if expanded.len() > text.len() + LINE_BYTES {
                self.machine.exceed(Limit::Count(LINE_BYTES, "bytes that variables add to a line of cmd.exe"));
                break;
            }
        }
        expanded + rest
    }

    /// The value of the batch file's argument that `after` a percent sign names, and what follows that.
    fn argument<'t>(&mut self, world: &mut World, after: &'t str) -> Option<(String, &'t str)> {
        self.scope.batch.as_ref()?;
        let args = self.scope.args.clone();
        if let Some(rest) = after.strip_prefix('*') {
            return Some((args.get(1..).unwrap_or_default().join(" "), rest));
        }
        let shifts = self.remembered(world, super::builtins::SHIFTS).first();
        let unknown = shifts.as_ref().filter(|shifts| !text::is_known(shifts)).map(|hole| hole.to_string());
        let shifts: usize = shifts.and_then(|shifts| shifts.parse().ok()).unwrap_or(0);
        let value = |digit: char| {
            let position = digit.to_digit(10)? as usize + shifts;
            Some(unknown.clone().or_else(|| args.get(position).cloned()).unwrap_or_default())
        };
        self.modified(world, after, value)
    }

    /// The value that `after` a percent sign names by one character, with the modifiers before that applied.
    fn modified<'t>(
        &mut self,
        world: &mut World,
        after: &'t str,
        value_of: impl Fn(char) -> Option<String>,
    ) -> Option<(String, &'t str)> {
        let Some(modified) = after.strip_prefix('~') else {
            let name = after.chars().next()?;
            return Some((value_of(name)?, &after[name.len_utf8()..]));
        };
        // A loop's letter may be a modifier too, and the last that fits is the name.
        let letters =
            modified.chars().take(MODIFIERS.len()).take_while(|c| MODIFIERS.contains(c.to_ascii_lowercase())).count();
        let (at, value) = (0..=letters).rev().find_map(|at| Some((at, value_of(modified[at..].chars().next()?)?)))?;
        let (modifiers, bare) = (modified[..at].to_lowercase(), value.trim_matches('"'));
        let rest = &modified[modified.ceil_char_boundary(at + 1)..];
        if modifiers.is_empty() || bare.is_empty() {
            return Some((bare.to_owned(), rest));
        }
        let path = self.path(world, bare);
        let full = normalized(self.machine.absolute(world, &path.text));
        let folder = self.machine.spelled(dirname(&full)).trim_end_matches('\\').to_owned() + "\\";
        let (drive, folder) = folder.split_at(if folder.get(1..2) == Some(":") { 2 } else { 0 });
        let (stem, extension) = basename(&full).split_at(basename(&full).rfind('.').unwrap_or(basename(&full).len()));
        let is_whole = !modifiers.contains(['d', 'p', 'n', 'x']);
        let parts = [('d', drive), ('p', folder), ('n', stem), ('x', extension)].into_iter();
        let chosen: String =
            parts.filter(|(letter, _)| is_whole || modifiers.contains(*letter)).map(|(_, part)| part).collect();
        Some((
            if modifiers.contains(['a', 't', 'z']) {
                self.machine.holes.text(Unknown::Token(Token::Number))
            } else {
                chosen
            },
            rest,
        ))
    }

    /// `text` as a command gets it: with the variables of the open loops, and then with `!NAME!` if that is on.
    pub(super) fn at_run_time(&mut self, world: &mut World, text: &str) -> String {
        let letters = self.scope.letters.clone();
        let value_of = |name: char| letters.iter().rfind(|(letter, _)| *letter == name).map(|(_, value)| value.clone());
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) =
            rest.split_once('%').filter(|_| !letters.is_empty() && expanded.len() < text.len() + LINE_BYTES)
        {
            let (value, next) = self.modified(world, after, value_of).unwrap_or(("%".to_owned(), after));
            expanded.extend([before, &value]);
            rest = next;
        }
        expanded += rest;
        if !expanded.contains('!') || self.remembered(world, DELAYED) == Binding::Unset {
            return expanded;
        }
        let last = expanded.matches('!').count();
        let mut delayed = String::new();
        for (at, piece) in expanded.split('!').enumerate() {
            let is_name = at % 2 == 1 && at < last && delayed.len() < expanded.len() + LINE_BYTES;
            delayed += &if is_name { self.reference(world, piece, None).unwrap_or_default() } else { piece.to_owned() };
        }
        delayed
    }

    /// The path that `word` is. Quotes only group.
    pub(super) fn path(&mut self, world: &mut World, word: &str) -> Arg {
        Arg::new(self.machine.windows_path(world, &word.replace('"', "")))
    }
}
