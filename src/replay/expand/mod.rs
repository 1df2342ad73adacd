//! Word expansion: braces, tildes, parameters, substitutions, field splitting and globs, in the shell's order.

mod arithmetic;
mod brace;
mod fields;
mod glob;
mod operators;
mod parameter;

use std::rc::Rc;

use self::brace::Piece;
pub(super) use self::fields::Field;
use self::fields::{Fields, Quoting};
use super::Replay;
use super::flow::{FAILURE, SUCCESS};
use super::state::State;
use super::stream::{Audience, Sink};
use super::ways::Expanded;
use crate::limits;
use crate::replay::bash::syntax::{FileMode, Kind, List, Part, RedirectKind, Word};
use crate::replay::programs::Arg;
use crate::system::{AbsPath, Change};
use crate::value::pattern::{Case, Pattern};
use crate::value::{Unknown, Value, text};

impl Replay<'_> {
    /// Everything but globs.
    pub(super) fn fields(&mut self, state: &mut State, words: &[Word]) -> Expanded<Vec<Field>> {
        let mut all = Vec::with_capacity(words.len());
        for (later, word) in (0..words.len()).rev().zip(words) {
            // The first words say what the command is.
            if all.len() > limits::LAST_OPERANDS && self.skims_operand(later) {
                continue;
            }
            self.current.word = word.span;
            for pieces in self.braces(&word.parts) {
                let mut fields = Fields::splitting();
                self.pieces(state, &pieces, Quoting::Bare, &mut fields)?;
                all.extend(fields.finish(word.span));
            }
        }
        Ok(all)
    }

    pub(super) fn arguments(&mut self, state: &mut State, words: &[Word]) -> Expanded<Vec<Arg>> {
        let fields = self.fields(state, words)?;
        Ok(self.globbed(state, fields))
    }

    fn single(&mut self, state: &mut State, parts: &[Part]) -> Expanded<Field> {
        let mut fields = Fields::single();
        self.parts(state, parts, Quoting::Bare, &mut fields)?;
        Ok(fields.finish(self.current.word).pop().unwrap_or_default())
    }

    /// One string, without splitting or globs.
    pub(super) fn text(&mut self, state: &mut State, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(state, parts)?.text)
    }

    /// As `text`, for what ends up in a variable.
    pub(super) fn assigned_text(&mut self, state: &mut State, parts: &[Part]) -> Expanded<String> {
        self.with(|replay| &mut replay.current.audience, Audience::Variables, |replay| replay.text(state, parts))
    }

    /// One string in which only the unquoted wildcards are live.
    pub(super) fn pattern(&mut self, state: &mut State, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(state, parts)?.pattern(crate::value::pattern::push_escaped))
    }

    pub(super) fn regex(&mut self, state: &mut State, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(state, parts)?.pattern(|regex, quoted| regex.push_str(&regex_lite::escape(quoted))))
    }

    /// Whether `pattern` matches `subject`, if that can be told.
    pub(super) fn pattern_matches(&mut self, pattern: &str, subject: &str) -> Option<bool> {
        if pattern == "*" {
            return Some(true);
        }
        let affordable = self.budget.affords(pattern.len().saturating_mul(subject.len()));
        (affordable && text::is_known(pattern) && text::is_known(subject))
            .then(|| Pattern::new(pattern, Case::Exact).decide(subject))?
    }

    fn parts(&mut self, state: &mut State, parts: &[Part], quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        self.pieces(state, &parts.iter().map(Piece::of).collect::<Vec<_>>(), quoting, out)
    }

    fn pieces(&mut self, state: &mut State, pieces: &[Piece<'_>], quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        // zsh reads `$name:h` and `$name[1]` from the text that follows the name.
        let mut taken = 0;
        for (position, piece) in pieces.iter().enumerate() {
            let skipped = std::mem::take(&mut taken);
            match piece {
                Piece::Bare(text) if position == 0 && text.starts_with(['~', '=']) && quoting != Quoting::Double => {
                    let rest = self.tilde(state, text, pieces.len() == 1, out);
                    self.push_bare(state, rest, quoting, out);
                }
                // bash expands a tilde in an argument that looks like an assignment, such as dd's `of=~/file`.
                Piece::Bare(text)
                    if let Some(end) = text.find("=~").filter(|end| {
                        position == 0 && crate::value::text::is_name(&text[..*end]) && out.splits() && !state.is_zsh()
                    }) =>
                {
                    out.push_live(&text[..=end]);
                    let rest = self.tilde(state, &text[end + 1..], pieces.len() == 1, out);
                    self.push_bare(state, rest, quoting, out);
                }
                Piece::Bare(text) => self.push_bare(state, &text[skipped..], quoting, out),
                Piece::Other(Part::Quoted(text)) => out.push_quoted(&text[skipped..]),
                Piece::Other(Part::Parameter(parameter)) => {
                    let following = match pieces.get(position + 1) {
                        Some(Piece::Bare(text)) => text,
                        Some(Piece::Other(Part::Quoted(text))) if quoting == Quoting::Double => text.as_str(),
                        _ => "",
                    };
                    taken = self.parameter(state, parameter, following, quoting, out)?;
                }
                Piece::Other(part) => self.part(state, part, quoting, out)?,
            }
        }
        Ok(())
    }

    fn part(&mut self, state: &mut State, part: &Part, quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        match part {
            Part::Double(parts) if parts.is_empty() => out.push_quoted(""),
            Part::Double(parts) => self.parts(state, parts, Quoting::Double, out)?,
            Part::Arithmetic(parts) => {
                let value = self.arithmetic(state, parts)?;
                out.push_quoted(&self.number(value));
            }
            Part::Substitution(list) => {
                let printed = self.substitution(state, list);
                self.push_result(state, printed.trim_end_matches('\n').replace('\0', "").as_str(), quoting, out);
            }
            Part::ReadFrom(list) | Part::WriteTo(list) => {
                let printed = self.with(
                    |replay| &mut replay.current.substituted,
                    None,
                    |replay| replay.substitution(state, list),
                );
                let pipe = AbsPath::root()
                    .join(&format!("dev/fd/{}", self.holes.hole(Unknown::Fresh(self.current.word.start))));
                state.overlay.set(&pipe, Change::File(Value::one(printed)));
                out.push_quoted(pipe.as_str());
            }
            Part::Bare(_) | Part::Quoted(_) | Part::Parameter(_) => {
                self.parts(state, std::slice::from_ref(part), quoting, out)?
            }
        }
        Ok(())
    }

    fn push_bare(&mut self, state: &mut State, text: &str, quoting: Quoting, out: &mut Fields) {
        match quoting {
            Quoting::Bare => out.push_live(text),
            _ => self.push_result(state, text, quoting, out),
        }
    }

    /// Adds the result of an expansion, which outside quotes is split into fields.
    fn push_result(&mut self, state: &mut State, text: &str, quoting: Quoting, out: &mut Fields) {
        if quoting == Quoting::Double {
            out.push_quoted(text);
        } else if out.splits() {
            let separators = self.separators(state);
            out.push_split(text, &separators, self.holes);
        } else {
            out.push_live(text);
        }
    }

    /// Expands the tilde prefix of `text`, if it has a valid one, and gives the rest.
    fn tilde<'t>(&mut self, state: &mut State, text: &'t str, is_whole_word: bool, out: &mut Fields) -> &'t str {
        // zsh replaces `=name` with the program's path, of which only the name matters.
        if let Some(program) = text.strip_prefix('=') {
            return if state.is_zsh() && out.splits() && crate::replay::programs::is_known(program) {
                program
            } else {
                text
            };
        }
        let Some(end) = text.find(['/', ':']).or(is_whole_word.then_some(text.len())) else { return text };
        let directory = match &text[1..end] {
            "" => Some(self.lookup(state, "HOME").first().unwrap_or_else(|| self.setting.home.as_str().into())),
            "+" => Some(self.cwd(state)),
            "-" => self.lookup(state, "OLDPWD").first(),
            user => self.home_of(state, user),
        };
        let Some(directory) = directory else { return text };
        out.push_quoted(&directory);
        &text[end..]
    }

    fn home_of(&mut self, state: &mut State, user: &str) -> Option<Rc<str>> {
        let disk = self.setting.disk;
        let accounts = disk.read(&AbsPath::root().join("etc/passwd"), limits::SCRIPT_BYTES).unwrap_or_default();
        let accounts = text::from_bytes(&accounts);
        let listed =
            accounts.lines().find(|line| line.split(':').next() == Some(user)).and_then(|line| line.split(':').nth(5));
        // A Mac keeps its users in a directory service, and their homes side by side.
        let beside = self.setting.home.parent()?.join(user);
        let is_own = *self.text_of(state, "USER") == *user;
        let found =
            listed.or(is_own.then_some(self.setting.home.as_str())).or(disk.metadata(&beside).map(|_| beside.as_str()));
        found.map(Into::into)
    }

    /// What `list` prints on this way. Its changes to the world stay, and its status is the assignment's.
    pub(super) fn substitution(&mut self, state: &mut State, list: &List) -> Rc<str> {
        let sink = Sink { wanted: true, audience: self.current.audience.clone() };
        let mut flow = self.with_sink(sink, |replay| {
            replay.subshell(&Self::collecting(state), |replay, mut state| {
                state.turn_off("errexit");
                match bare_input(list) {
                    Some(file) => replay.each_way(state, |replay, mut state| {
                        let file = replay.arguments(&mut state, std::slice::from_ref(file))?;
                        Ok(replay.run_program(state, &[vec![Arg::new("cat")], file].concat()))
                    }),
                    None => replay.list(list, state),
                }
            })
        });
        let ends = [flow.take(SUCCESS, self.holes), flow.take(FAILURE, self.holes)];
        let Some(mut end) = ends.iter().flatten().cloned().reduce(|all, end| all.join(&end, self.holes)) else {
            return "".into();
        };
        let printed = self.pick(&end.output.text);
        let [succeeds, fails] = ends.map(|end| end.filter(|end| end.output.text.strings().contains(&printed)));
        self.current.substituted = (succeeds.is_some() != fails.is_some()).then_some(succeeds.is_some());
        if self.current.substituted.is_some() {
            end = succeeds.or(fails).unwrap_or(end);
        }
        (state.overlay, state.history) = (end.overlay, end.history);
        printed
    }

    fn number(&self, value: Option<i64>) -> String {
        value.map_or_else(|| self.holes.text(Unknown::Token("number".into())), |value| value.to_string())
    }
}

/// The file of `$(< file)`.
fn bare_input(list: &List) -> Option<&Word> {
    let ([item], true) = (list.as_slice(), list.first()?.rest.is_empty()) else { return None };
    let [command] = item.first.stages.as_slice() else { return None };
    match (&command.kind, command.redirects.as_slice()) {
        (Kind::Simple(simple), [redirect]) if simple.words.is_empty() && simple.assignments.is_empty() => {
            if let RedirectKind::File(FileMode::Read, file) = &redirect.kind {
                Some(file)
            } else {
                None
            }
        }
        _ => None,
    }
}
