//! Brace expansion.

use std::borrow::Cow;

use super::{Expander, Shell};
use crate::limits::{self, Limit};
use crate::replay::bash::syntax::Part;
use crate::value::{Holes, Token, Unknown};

#[derive(Clone)]
pub(super) enum Piece<'w> {
    Bare(Cow<'w, str>),
    Other(&'w Part),
}

/// Braces and commas count only where they are unquoted, so bare text is taken apart and the rest kept whole.
#[derive(Clone, Copy)]
enum Atom<'w> {
    Char(char),
    Other(&'w Part),
}

/// The characters of all the words that one word expands to.
const MOST_ATOMS: usize = 1 << 18;

type Words<'w> = Vec<Vec<Atom<'w>>>;

impl<'w> Piece<'w> {
    pub fn of(part: &'w Part) -> Self {
        if let Part::Bare(text) = part { Self::Bare(Cow::Borrowed(text)) } else { Self::Other(part) }
    }
}

impl<S: Shell> Expander<'_, S> {
    pub(super) fn braces<'w>(&mut self, parts: &'w [Part]) -> Vec<Vec<Piece<'w>>> {
        let has = |wanted: &str| parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(wanted)));
        let mut whole: Vec<Piece<'w>> = parts.iter().map(Piece::of).collect();
        if !has("{") || !(has(",") || has("..")) {
            return vec![whole];
        }
        let atoms = parts.iter().flat_map(|part| match part {
            Part::Bare(text) => text.chars().take(limits::PATH_BYTES + 1).map(Atom::Char).collect(),
            other => vec![Atom::Other(other)],
        });
        let atoms: Vec<Atom<'w>> = atoms.take(limits::PATH_BYTES + 1).collect();
        let words = (atoms.len() <= limits::PATH_BYTES && !self.shell.budget().is_spent())
            .then(|| expand(&atoms, self.holes, 0))
            .flatten();
        match words
            .filter(|words| self.shell.budget().affords(words.iter().map(|word| limits::WORD_BYTES + word.len()).sum()))
        {
            Some(words) => words.iter().map(|word| pieces(word)).collect(),
            None => {
                whole.insert(0, Piece::Bare(self.holes.text(Unknown::Exceeded(Limit::Expansion)).into()));
                vec![whole]
            }
        }
    }
}

fn pieces<'w>(atoms: &[Atom<'w>]) -> Vec<Piece<'w>> {
    let mut pieces = Vec::new();
    for atom in atoms {
        match (atom, pieces.last_mut()) {
            (Atom::Char(c), Some(Piece::Bare(text))) => text.to_mut().push(*c),
            (Atom::Char(c), _) => pieces.push(Piece::Bare(c.to_string().into())),
            (Atom::Other(part), _) => pieces.push(Piece::Other(part)),
        }
    }
    pieces
}

/// `None` if there would be too many words.
fn expand<'w>(atoms: &[Atom<'w>], holes: &Holes, depth: usize) -> Option<Words<'w>> {
    let (mut words, mut at) = (vec![Vec::new()], 0);
    while at < atoms.len() {
        let Some(items) = matches!(atoms[at], Atom::Char('{')).then(|| items(&atoms[at + 1..])).flatten() else {
            words.iter_mut().for_each(|word| word.push(atoms[at]));
            at += 1;
            continue;
        };
        let alternatives = match items.as_slice() {
            _ if depth > limits::NESTING => return None,
            [only] => sequence(only, holes).unwrap_or_default(),
            many => many.iter().map(|item| expand(item, holes, depth + 1)).collect::<Option<Vec<_>>>()?.concat(),
        };
        if alternatives.is_empty() {
            words.iter_mut().for_each(|word| word.push(atoms[at]));
            at += 1;
            continue;
        }
        let count = words.len() * alternatives.len();
        if count > limits::COUNTED_WORDS || count * atoms.len() > MOST_ATOMS {
            return None;
        }
        words = words.iter().flat_map(|word| alternatives.iter().map(move |tail| [&word[..], tail].concat())).collect();
        at += 1 + items.iter().map(|item| item.len() + 1).sum::<usize>();
    }
    Some(words)
}

/// The comma-separated items up to the closing brace.
fn items<'a, 'w>(inside: &'a [Atom<'w>]) -> Option<Vec<&'a [Atom<'w>]>> {
    let (mut items, mut start, mut open) = (Vec::new(), 0, 0);
    for (at, atom) in inside.iter().enumerate() {
        match atom {
            Atom::Char('{') => open += 1,
            Atom::Char('}') if open > 0 => open -= 1,
            Atom::Char(end @ ('}' | ',')) if open == 0 => {
                items.push(&inside[start..at]);
                start = at + 1;
                if *end == '}' {
                    return Some(items);
                }
            }
            _ => {}
        }
    }
    None
}

/// `1..5`, `01..10..2` or `a..e`. A long run of numbers is one unknown number.
fn sequence<'w>(atoms: &[Atom<'w>], holes: &Holes) -> Option<Words<'w>> {
    let text: String =
        atoms.iter().map(|atom| if let Atom::Char(c) = atom { Some(*c) } else { None }).collect::<Option<_>>()?;
    let mut ends = text.split("..");
    let (from, to) = (ends.next()?, ends.next()?);
    let step = ends.next().map_or(Some(1), |step| step.parse::<i64>().ok())?.unsigned_abs().max(1);
    let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| i64::from(c as u8));
    let letters = letter(from).zip(letter(to));
    let (first, last) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let count = first.abs_diff(last) / step;
    if count >= limits::COUNTED_WORDS as u64 || count * text.len() as u64 > MOST_ATOMS as u64 {
        return Some(vec![vec![Atom::Char(holes.hole(Unknown::Token(Token::Number)))]]);
    }
    let width =
        if [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0')) { from.len().max(to.len()) } else { 0 };
    let values = (0..=count).map(|n| {
        if first <= last { first.wrapping_add_unsigned(n * step) } else { first.wrapping_sub_unsigned(n * step) }
    });
    let spelled =
        |value: i64| if letters.is_some() { char::from(value as u8).to_string() } else { format!("{value:0width$}") };
    Some(values.map(|value| spelled(value).chars().map(Atom::Char).collect()).collect())
}
