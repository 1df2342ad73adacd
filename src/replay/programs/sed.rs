//! sed: editing in place, and its usual scripts as filters.

use super::filter::Filter;
use super::lines::{Does, Expression, Fidelity, Fields, Piece, Script, Step, When};
use super::options::Options;
use super::writers::overwrite;
use super::*;
use crate::value::pattern::Case;
use crate::value::regex::{self, Flavor};

pub const PROGRAMS: Family = &[(&["sed"], sed)];

/// A longer script isn't worth compiling.
const LONGEST_SCRIPT: usize = 512;
/// BSD's sed takes each of these for a plain character.
const GNU_ESCAPES: &[&str] = &["\\s", "\\S", "\\w", "\\W", "\\b", "\\B", "\\+", "\\?", "\\|", "\\<", "\\>"];

fn sed(call: &Call<'_>) -> Vec<Op> {
    let spec = "i,I,in-place? e,expression= f,file= E,r,regexp-extended n,quiet,silent l=";
    let mut options = Options::parse(spec, call.args);
    // BSD's sed takes the backup suffix as a word of its own. An agent may write the usual ones so for GNU's too.
    let may_be_suffix = options.has("i") && options.value("i").is_none() && options.operands.len() > 1;
    let is_suffix = matches!(options.word(0), "" | ".bak" | ".orig" | ".backup")
        || (call.userland == Userland::Bsd && options.word(0).starts_with(['.', '~', '_']));
    if may_be_suffix && is_suffix {
        options.operands.remove(0);
    }
    let files = options.from(usize::from(!options.has("e f"))).to_vec();
    if options.has("i") {
        let scripts = Vec::from_iter(
            options.values("e").chain(options.operands.first().filter(|_| !options.has("e f"))).cloned(),
        );
        let edits = files.into_iter().flat_map(|file| [Op::PutText(scripts.clone(), file.clone()), Op::Edit(file)]);
        return then(edits.collect(), Op::Unknown);
    }
    let given: Vec<&str> = options.values("e").map(|script| script.text.as_str()).collect();
    let written = if given.is_empty() { options.word(0).to_owned() } else { given.join("\n") };
    let is_plain = written.len() < LONGEST_SCRIPT && options.keys().all(|key| listed(&["e", "E", "n"], key));
    let is_of_bsd = call.userland == Userland::Bsd;
    let mut reader = Reader {
        rest: &written,
        flavor: if options.has("E") { Flavor::Extended } else { Flavor::Basic },
        is_quiet: options.has("n"),
        is_unsure: is_of_bsd && GNU_ESCAPES.iter().any(|escape| written.contains(escape)),
    };
    let filter = match is_plain.then(|| reader.steps()).flatten() {
        Some(mut steps) => {
            steps.extend((!options.has("n")).then(|| Step::always(Does::print(Fields::All))));
            Filter::Lines(Script { steps, fidelity: if reader.is_unsure { Fidelity::Unsure } else { Fidelity::Exact } })
        }
        None if written.ends_with(['p', 'd', 'q']) && !written.contains(['s', 'y', ';', '\n']) => Filter::Shuffle,
        None => Filter::Unknown,
    };
    then(
        written.lines().filter_map(written_file).map(|file| overwrite(Arg::new(file), Data::Unknown)).collect(),
        Op::Filter(filter, files),
    )
}

/// The file of the command `w`, or of that flag of `s`, which takes the rest of the line.
fn written_file(line: &str) -> Option<&str> {
    let (before, file) = line.rsplit_once("w ")?;
    let command = before.rsplit(';').next()?.trim().trim_end_matches(['g', 'p', 'I', '!', ' ']);
    let is_whole = match command.strip_prefix('s') {
        Some(rest) => rest.chars().next().is_some_and(|mark| rest.ends_with(mark) && rest.matches(mark).count() >= 3),
        None => {
            command.chars().all(|c| c.is_ascii_digit() || ",$".contains(c))
                || (command.len() > 1 && command.starts_with('/') && command.ends_with('/'))
        }
    };
    Some(file.trim()).filter(|file| is_whole && !file.starts_with("/dev/std"))
}

struct Reader<'t> {
    rest: &'t str,
    flavor: Flavor,
    /// Whether it is `sed -n`.
    is_quiet: bool,
    is_unsure: bool,
}

impl Reader<'_> {
    /// The commands `s`, `p` and `d`, each with at most a pattern or line numbers before it.
    fn steps(&mut self) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', ';']);
            if self.rest.is_empty() {
                return Some(steps);
            }
            let when = self.address()?;
            match self.next()? {
                'p' => steps.push(Step { when, does: Does::print(Fields::All) }),
                'd' => steps.push(Step { when, does: Does::Skip }),
                's' => steps.extend(self.substitution(when)?),
                _ => return None,
            }
            if self.rest.trim_start_matches(' ').starts_with(|c| c != ';' && c != '\n') {
                return None;
            }
        }
    }

    fn next(&mut self) -> Option<char> {
        let first = self.rest.chars().next()?;
        self.rest = &self.rest[first.len_utf8()..];
        Some(first)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.starts_with(wanted) && self.next().is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok()
    }

    fn address(&mut self) -> Option<When> {
        let when = if self.eat('/') {
            When::Matches(Fields::All, Expression::exact(self.pattern('/')?))
        } else if let Some(first) = self.number() {
            let last = match self.eat(',') {
                true if self.eat('$') => usize::MAX,
                true => self.number()?,
                false => first,
            };
            When::Lines(first..=last.max(first))
        } else {
            When::Always
        };
        self.rest = self.rest.trim_start_matches(' ');
        Some(if self.eat('!') { When::Not(Box::new(when)) } else { when })
    }

    /// The text up to `delimiter`, in which that is no longer escaped.
    fn part(&mut self, delimiter: char) -> Option<String> {
        let mut part = String::new();
        loop {
            match self.next()? {
                c if c == delimiter => return Some(part),
                '\\' if self.eat(delimiter) => part.push(delimiter),
                '\\' => part.extend(['\\', self.next()?]),
                c => part.push(c),
            }
        }
    }

    /// An empty pattern stands for the last one used.
    fn pattern(&mut self, delimiter: char) -> Option<String> {
        let pattern = self.part(delimiter).filter(|pattern| !pattern.is_empty())?;
        self.is_unsure |= !regex::is_read_alike(&pattern, self.flavor);
        Some(regex::translate(&pattern, self.flavor))
    }

    fn substitution(&mut self, when: When) -> Option<Vec<Step>> {
        let delimiter = self.next()?;
        let (translated, with) = (self.pattern(delimiter)?, replacement(&self.part(delimiter)?)?);
        let (flags, rest) = self.rest.split_at(self.rest.find(|c| !"gpIi".contains(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        let case = if flags.contains(['I', 'i']) { Case::Folded } else { Case::Exact };
        let expression = || Expression { translated: translated.clone(), case };
        // A line with more matches than a path has bytes is no path, and could grow without bound.
        let most = if flags.contains('g') { crate::limits::PATH_BYTES } else { 1 };
        let does = Does::Substitute { expression: expression(), with, most };
        if !flags.contains('p') {
            return Some(vec![Step { when, does }]);
        }
        // As the last command of `sed -n`, `s///p` prints the lines that it changes.
        let unmatched = When::Not(Box::new(When::Matches(Fields::All, expression())));
        let steps = [(When::Not(Box::new(when)), Does::Skip), (unmatched, Does::Skip), (When::Always, does)];
        let steps = steps.into_iter().chain([(When::Always, Does::print(Fields::All))]);
        (self.is_quiet && self.rest.is_empty()).then(|| steps.map(|(when, does)| Step { when, does }).collect())
    }
}

fn replacement(written: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut chars) = (Vec::new(), written.chars());
    while let Some(c) = chars.next() {
        pieces.push(match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some(digit)) if let Some(group) = digit.to_digit(10) => Piece::Group(group as usize),
            (_, Some('t')) => Piece::Text("\t".to_owned()),
            (_, Some('n')) => Piece::Text("\n".to_owned()),
            // `\U` and its like change the letter case.
            (_, Some(letter)) if letter.is_ascii_alphabetic() => return None,
            ('&', None) => Piece::Group(0),
            (c, None) | (_, Some(c)) => Piece::Text(c.to_string()),
        });
    }
    Some(pieces)
}
