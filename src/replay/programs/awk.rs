//! awk: editing in place, and programs that only print fields, as filters.

use super::filter::Filter;
use super::interpreters::Language;
use super::lexer::{self, Token};
use super::lines::{Does, Expression, Fidelity, Fields, Piece, Script, Step, When};
use super::options::Options;
use super::*;
use crate::value::escape::{Escapes, unescape};
use crate::value::regex::{self, Flavor};

pub const PROGRAMS: Family = &[(&["awk", "gawk", "mawk", "nawk"], awk)];

const LONGEST_PROGRAM: usize = 512;
/// The names that an action may hold, none of which changes a field or prints one by itself.
const HARMLESS: &[&str] = &["printf", "if", "else", "NR", "FNR", "NF", "length", "FILENAME"];

fn awk(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("F= v= f= i,include=", call.args);
    let operands = options.from(usize::from(!options.has("f")));
    let files: Vec<Arg> = operands.iter().filter(|file| !file.text.contains('=')).cloned().collect();
    if options.text("i").is_some_and(|library| library == "inplace") {
        return then(files.into_iter().map(Op::Edit).collect(), Op::Unknown);
    }
    let acts = acts(call, options.word(0));
    let separator = options.text("F").map_or_else(|| " ".to_owned(), |written| unescape(&written, Escapes::Format));
    // A separator of several characters is a regular expression.
    let is_literal = separator.len() == 1 || (!separator.is_empty() && regex_lite::escape(&separator) == separator);
    let is_plain = is_literal && options.keys().all(|key| key == "F") && files.len() == operands.len();
    let program = Some(options.word(0).trim()).filter(|program| is_plain && program.len() < LONGEST_PROGRAM);
    let filter = match program.and_then(|program| Reader { separator }.script(program)) {
        Some(script) if script.only_rewrites() && script.only_selects() => Filter::Copy,
        Some(script) => Filter::Lines(script),
        None => Filter::Unknown,
    };
    then(acts, Op::Filter(filter, files))
}

/// The commands that `program` runs, and the files that it writes by name.
fn acts(call: &Call<'_>, program: &str) -> Vec<Op> {
    use Token::{Name, Symbol, Text};
    if !program.contains("system") && !program.contains(['>', '|']) {
        return Vec::new();
    }
    let (tokens, mut ops) = (lexer::tokens(program, Language::Python), Vec::new());
    let mut printing = None;
    for at in 0..tokens.len() {
        let is_printing = || {
            tokens[..at]
                .iter()
                .rev()
                .take_while(|token| !matches!(token, Symbol('{' | ';' | '}')))
                .any(|token| matches!(token, Name("print" | "printf")))
        };
        match &tokens[at..] {
            [Name("system"), Symbol('('), Text(line), Symbol(')'), ..] => ops.push(Op::shell_line(Arg::new(line))),
            [Name("system"), Symbol('('), ..] => printing = as_print(program),
            [Symbol('|'), Text(shell), ..]
                if interpreters::named(&name_of(shell)).is_some_and(|known| known.is_shell) =>
            {
                printing = program.rsplit_once('|').map(|(before, _)| format!("{before} }}"));
            }
            [Symbol('>'), Text(file), Symbol('}' | ';'), ..] if is_printing() && tokens[at - 1] != Symbol('>') => {
                ops.push(writers::overwrite(Arg::new(file), Data::Unknown))
            }
            _ => {}
        }
    }
    // The lines that it would run are what it prints in that form, handed to a shell.
    ops.extend(printing.map(|printing| {
        let args = call.args.iter().map(|arg| if arg.text == program { arg.with(&printing) } else { arg.clone() });
        let line = Shell::running(Arg::new("awk \"$@\" | sh"));
        Op::Start(Start::Shell(Shell { args: [Arg::new("awk")].into_iter().chain(args).collect(), ..line }))
    }));
    ops
}

/// `program` with `print` for `system`.
fn as_print(program: &str) -> Option<String> {
    let (before, rest) = program.split_once("system")?;
    let (line, after) = rest.trim_start().strip_prefix('(')?.rsplit_once(')')?;
    Some(format!("{before}print {line}{after}").replace("system", "print"))
}

struct Reader {
    separator: String,
}

impl Reader {
    /// A program of one rule: a pattern, an action, or both.
    fn script(&self, program: &str) -> Option<Script> {
        let (pattern, action) = match program.strip_suffix('}') {
            Some(open) => open.split_once('{')?,
            None => (program, "print"),
        };
        let (when, action) = (self.when(pattern.trim())?, lexer::tokens(action, Language::Python));
        let action = action.strip_suffix(&[Token::Symbol(';')]).unwrap_or(&action);
        let (pieces, fidelity) = match self.printed(action) {
            Some(pieces) => (pieces, if matches!(when, When::Maybe) { Fidelity::SomeLines } else { Fidelity::Exact }),
            None => (self.may_print(action)?, Fidelity::SomeParts),
        };
        Some(Script { steps: vec![Step { when, does: Does::Print(pieces) }], fidelity })
    }

    fn field(&self, name: &str) -> Option<Fields> {
        let position = match name.strip_prefix('$')? {
            "0" => return Some(Fields::All),
            "NF" => None,
            number => Some(number.parse().ok().filter(|position| *position > 0)?),
        };
        Some(Fields::Column { separator: self.separator.clone(), position })
    }

    fn when(&self, pattern: &str) -> Option<When> {
        let matching = |fields, written: &str| {
            let written = written.trim().strip_prefix('/')?.strip_suffix('/')?;
            (!written.contains('/') && regex::is_read_alike(written, Flavor::Extended))
                .then(|| When::Matches(fields, Expression::exact(written.to_owned())))
        };
        let exact = match lexer::tokens(pattern, Language::Python).as_slice() {
            [] => Some(When::Always),
            [Token::Symbol('/'), ..] => matching(Fields::All, pattern),
            [Token::Symbol('!'), Token::Symbol('/'), ..] => {
                matching(Fields::All, &pattern[1..]).map(|when| When::Not(Box::new(when)))
            }
            [Token::Name(field), Token::Symbol('~'), ..] => matching(self.field(field)?, pattern.split_once('~')?.1),
            [Token::Name(field), Token::Symbol('='), Token::Symbol('='), Token::Text(text)] => {
                Some(When::Matches(self.field(field)?, Expression::exact(format!("^{}$", regex_lite::escape(text)))))
            }
            _ => None,
        };
        // Outside its regular expressions, a pattern that only tests has no call and no assignment.
        let tests: String = pattern.split('/').step_by(2).collect();
        let tests = ["==", "!=", "<=", ">=", "length("].iter().fold(tests, |tests, known| tests.replace(known, ""));
        let only_tests = !tests.contains(['=', '(', ';', '}', '\n', '+', '-']) && !tests.contains("getline");
        exact.or((only_tests && !pattern.contains("\\/")).then_some(When::Maybe))
    }

    /// What an action prints that is one `print` of fields and strings.
    fn printed(&self, action: &[Token<'_>]) -> Option<Vec<Piece>> {
        let piece = |token: &Token<'_>| match token {
            Token::Name(name) => self.field(name).map(Piece::Of),
            Token::Text(text) => Some(Piece::Text(text.clone())),
            Token::Symbol(',') => Some(Piece::Text(" ".to_owned())),
            _ => None,
        };
        match action {
            [Token::Name("print")] => Some(vec![Piece::Of(Fields::All)]),
            [Token::Name("print"), items @ ..] => items.iter().map(piece).collect(),
            _ => None,
        }
    }

    /// The fields that an action may print, which are all but those that it only measures or compares.
    fn may_print(&self, mut action: &[Token<'_>]) -> Option<Vec<Piece>> {
        use Token::{End, Name, Symbol, Text};
        let mut pieces = Vec::new();
        while let [first, rest @ ..] = action {
            action = match (first, rest) {
                (Name("length"), [Symbol('('), Name(_), Symbol(')'), rest @ ..])
                | (Name(_) | Symbol(')'), [Symbol('=' | '!'), Symbol('='), rest @ ..])
                | (Symbol('=' | '!'), [Symbol('='), rest @ ..]) => rest,
                (Name(name), [Symbol('?'), ..]) if name.starts_with('$') => rest,
                (Name("print"), [Name(_) | Text(_) | Symbol('('), ..]) if rest[0] != Name("else") => rest,
                (Name(name), _) if listed(HARMLESS, name) || name.parse::<u64>().is_ok() => rest,
                (Name(name), _) => {
                    pieces.push(Piece::Of(self.field(name)?));
                    rest
                }
                (Symbol('>' | '<'), [Name(number), ..]) if number.parse::<u64>().is_ok() => rest,
                (Text(_) | End | Symbol(',' | '(' | ')' | '?' | ':' | ';'), _) => rest,
                _ => return None,
            };
        }
        Some(pieces)
    }
}
