//! Word expansion: braces, tildes, parameters, substitutions, field splitting and globs, in the shell's order.

mod arithmetic;
mod brace;
mod fields;
mod glob;
mod operators;
mod parameter;

use std::rc::Rc;

use self::brace::Piece;
use self::fields::{Fields, Quoting};
use super::syntax::{List, Part, Word};
use crate::limits;
use crate::replay::machine::{Binding, Budget, Expanded, Glob, Matched, Succeeds, Work};
use crate::replay::programs::{Arg, Dialect, ShellOptions};
use crate::system::{AbsPath, Follow};
use crate::value::pattern::{Case, Pattern};
use crate::value::{Holes, Span, Token, Unknown, text};

pub use self::arithmetic::is_true;
pub use self::fields::Field;

/// All that expansion may ask of the shell around it.
pub trait Shell {
    fn budget(&mut self) -> &mut Budget;
    /// Whether a word that has `later` more after it must be left out.
    fn skims_operand(&mut self, later: usize) -> bool;
    /// Which of `count` alternatives this way takes. `None` if there would be too many ways.
    fn choose(&mut self, count: usize) -> Option<usize>;

    fn lookup(&mut self, name: &str) -> Binding;
    fn assign(&mut self, name: &str, binding: Binding);
    /// Whether a script's default for this variable holds, since nothing shows it to be set.
    fn is_left_to_default(&self, name: &str) -> bool;
    fn is_associative(&self, name: &str) -> bool;
    /// Takes note that `text` isn't empty on this way.
    fn settle(&mut self, text: &str);
    /// `text` with the variables that are known not to be empty marked so.
    fn with_settled(&self, text: Rc<str>) -> Rc<str>;
    /// Takes note that `word` has read a variable, for the reason that is given.
    fn note_read(&mut self, word: Span, name: &str, value: &Rc<str>);

    fn cwd(&mut self) -> Rc<str>;
    /// The home of the user of this name, or with the empty name of the shell's own.
    fn home_of(&mut self, user: &str) -> Option<Rc<str>>;
    fn usual_temporary(&self) -> &'static str;
    fn locate(&mut self, path: &str, follow: Follow) -> Option<AbsPath>;
    fn glob(&mut self, pattern: &str, glob: Glob) -> Matched;

    /// What `$(list)` prints on this way.
    fn substitute(&mut self, list: &List) -> Rc<str>;
    /// The path of a file that holds what `<(list)` prints.
    fn pipe(&mut self, list: &List) -> AbsPath;
}

pub struct Expander<'a, S> {
    shell: S,
    holes: &'a Holes,
    is_zsh: bool,
    options: ShellOptions,
    /// The word being expanded, if it gives arguments.
    word: Option<Span>,
}

impl<'a, S: Shell> Expander<'a, S> {
    pub fn new(shell: S, holes: &'a Holes, dialect: Dialect, options: ShellOptions) -> Self {
        Self { shell, holes, is_zsh: dialect == Dialect::Zsh, options, word: None }
    }

    fn text_of(&mut self, name: &str) -> Rc<str> {
        self.shell.lookup(name).first().unwrap_or_else(|| "".into())
    }

    /// Everything but globs.
    pub fn fields(&mut self, words: &[Word]) -> Expanded<Vec<Field>> {
        let mut all = Vec::with_capacity(words.len());
        for (later, word) in (0..words.len()).rev().zip(words) {
            // The first words say what the command is.
            if all.len() > limits::LAST_OPERANDS && self.shell.skims_operand(later) {
                continue;
            }
            self.word = Some(word.span);

            for pieces in self.braces(&word.parts) {
                self.shell.budget().spend(1, Work::Word);
                let mut fields = Fields::splitting();
                self.pieces(&pieces, Quoting::Bare, &mut fields)?;
                all.extend(fields.finish(word.span));
            }
        }
        Ok(all)
    }

    pub fn arguments(&mut self, words: &[Word]) -> Expanded<Vec<Arg>> {
        let fields = self.fields(words)?;
        Ok(self.globbed(fields))
    }

    fn single(&mut self, parts: &[Part]) -> Expanded<Field> {
        let mut fields = Fields::single();
        self.parts(parts, Quoting::Bare, &mut fields)?;
        Ok(fields.finish(Span::default()).pop().unwrap_or_default())
    }

    /// One string, without splitting or globs.
    pub fn text(&mut self, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(parts)?.text)
    }

    /// One string in which only the unquoted wildcards are live.
    pub fn pattern(&mut self, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(parts)?.pattern(crate::value::pattern::push_escaped))
    }

    pub fn regex(&mut self, parts: &[Part]) -> Expanded<String> {
        Ok(self.single(parts)?.pattern(|regex, quoted| regex.push_str(&regex_lite::escape(quoted))))
    }

    /// Whether `pattern` matches `subject`.
    pub fn pattern_matches(&mut self, pattern: &str, subject: &str) -> Succeeds {
        if pattern == "*" {
            return Succeeds::Yes;
        }
        let affordable = self.shell.budget().affords(pattern.len().saturating_mul(subject.len()));
        if !affordable || !text::is_known(pattern) || !text::is_known(subject) {
            return Succeeds::Maybe;
        }
        Pattern::new(pattern, Case::Exact).decide(subject).map_or(Succeeds::Maybe, Succeeds::when)
    }

    fn parts(&mut self, parts: &[Part], quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        self.pieces(&parts.iter().map(Piece::of).collect::<Vec<_>>(), quoting, out)
    }

    fn pieces(&mut self, pieces: &[Piece<'_>], quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        // zsh reads `$name:h` and `$name[1]` from the text that follows the name.
        let mut taken = 0;
        for (position, piece) in pieces.iter().enumerate() {
            let skipped = std::mem::take(&mut taken);
            match piece {
                Piece::Bare(text) if position == 0 && text.starts_with(['~', '=']) && quoting != Quoting::Double => {
                    let rest = self.tilde(text, pieces.len() == 1, out);
                    self.push_bare(rest, quoting, out);
                }
                // bash expands a tilde in an argument that looks like an assignment, such as dd's `of=~/file`.
                Piece::Bare(text)
                    if let Some(end) = text.find("=~").filter(|end| {
                        position == 0 && crate::value::text::is_name(&text[..*end]) && out.splits() && !self.is_zsh
                    }) =>
                {
                    out.push_live(&text[..=end]);
                    let rest = self.tilde(&text[end + 1..], pieces.len() == 1, out);
                    self.push_bare(rest, quoting, out);
                }
                Piece::Bare(text) => self.push_bare(&text[skipped..], quoting, out),
                Piece::Other(Part::Quoted(text)) => out.push_quoted(&text[skipped..]),
                Piece::Other(Part::Parameter(parameter)) => {
                    let following = match pieces.get(position + 1) {
                        Some(Piece::Bare(text)) => text,
                        Some(Piece::Other(Part::Quoted(text))) if quoting == Quoting::Double => text.as_str(),
                        _ => "",
                    };
                    taken = self.parameter(parameter, following, quoting, out)?;
                }
                Piece::Other(part) => self.part(part, quoting, out)?,
            }
        }
        Ok(())
    }

    fn part(&mut self, part: &Part, quoting: Quoting, out: &mut Fields) -> Expanded<()> {
        match part {
            Part::Double(parts) if parts.is_empty() => out.push_quoted(""),
            Part::Double(parts) => self.parts(parts, Quoting::Double, out)?,
            Part::Arithmetic(parts) => {
                let value = self.arithmetic(parts)?;
                out.push_quoted(&self.number(value));
            }
            Part::Substitution(list) => {
                let printed = self.shell.substitute(list);
                self.push_result(printed.trim_end_matches('\n').replace('\0', "").as_str(), quoting, out);
            }
            Part::ReadFrom(list) | Part::WriteTo(list) => out.push_quoted(self.shell.pipe(list).as_str()),
            Part::Bare(_) | Part::Quoted(_) | Part::Parameter(_) => {
                self.parts(std::slice::from_ref(part), quoting, out)?
            }
        }
        Ok(())
    }

    fn push_bare(&mut self, text: &str, quoting: Quoting, out: &mut Fields) {
        match quoting {
            Quoting::Bare => out.push_live(text),
            _ => self.push_result(text, quoting, out),
        }
    }

    /// Adds the result of an expansion, which outside quotes is split into fields.
    fn push_result(&mut self, text: &str, quoting: Quoting, out: &mut Fields) {
        if quoting == Quoting::Double {
            out.push_quoted(text);
        } else if out.splits() {
            let separators = separators(self.shell.lookup("IFS"));
            out.push_split(text, &separators, self.holes);
        } else {
            out.push_live(text);
        }
    }

    /// Expands the tilde prefix of `text`, if it has a valid one, and gives the rest.
    fn tilde<'t>(&mut self, text: &'t str, is_whole_word: bool, out: &mut Fields) -> &'t str {
        // zsh replaces `=name` with the program's path, of which only the name matters.
        if let Some(program) = text.strip_prefix('=') {
            return if self.is_zsh && out.splits() && crate::replay::programs::is_known(program) {
                program
            } else {
                text
            };
        }
        let Some(end) = text.find(['/', ':']).or(is_whole_word.then_some(text.len())) else { return text };
        let directory = match &text[1..end] {
            "" => self.shell.lookup("HOME").first().or_else(|| self.shell.home_of("")),
            "+" => Some(self.shell.cwd()),
            "-" => self.shell.lookup("OLDPWD").first(),
            user => self.shell.home_of(user),
        };
        let Some(directory) = directory else { return text };
        out.push_quoted(&directory);
        &text[end..]
    }

    fn number(&self, value: Option<i64>) -> String {
        value.map_or_else(|| self.holes.text(Unknown::Token(Token::Number)), |value| value.to_string())
    }
}

/// The positional parameters are an array under this name.
pub const ARGUMENTS: &str = "@";
pub const USUAL_SEPARATORS: &str = " \t\n";

/// The characters at which fields are split, given what `IFS` holds.
pub fn separators(held: Binding) -> Rc<str> {
    held.first().unwrap_or_else(|| USUAL_SEPARATORS.into())
}
