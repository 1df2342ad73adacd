//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

use std::iter::Peekable;
use std::str::Chars;

use crate::value::text;

#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// `$'…'`: a NUL ends the string.
    AnsiC,
    /// A `printf` format.
    Format,
    /// `echo -e` and `%b`: octal is written `\0nnn`, and `\c` ends the output.
    Echo,
}

pub fn unescape(written: &str, escapes: Escapes) -> String {
    let mut out = String::with_capacity(written.len());
    let mut bytes = Vec::new();
    let mut chars = written.chars().peekable();
    while let Some(next) = chars.next() {
        if next == '\\' {
            if escapes == Escapes::Echo && chars.peek() == Some(&'c') {
                break;
            }
            if escape(&mut chars, escapes, &mut bytes).is_some() {
                continue;
            }
        }
        out.push_str(&text::from_bytes(&std::mem::take(&mut bytes)));
        out.push(next);
    }
    out.push_str(&text::from_bytes(&bytes));
    if escapes == Escapes::AnsiC {
        out.truncate(out.find('\0').unwrap_or(out.len()));
    }
    out
}

/// Reads the escape after a backslash into `bytes`, if it is one.
fn escape(chars: &mut Peekable<Chars<'_>>, escapes: Escapes, bytes: &mut Vec<u8>) -> Option<()> {
    let mut ahead = chars.clone();
    let letter = ahead.next()?;
    let code = match letter {
        'a' => '\x07'.into(),
        'b' => '\x08'.into(),
        'e' | 'E' => '\x1b'.into(),
        'f' => '\x0c'.into(),
        'n' => '\n'.into(),
        'r' => '\r'.into(),
        't' => '\t'.into(),
        'v' => '\x0b'.into(),
        '\\' => '\\'.into(),
        '\'' | '"' | '?' if escapes != Escapes::Echo => u32::from(letter),
        'c' if escapes == Escapes::AnsiC => u32::from(ahead.next()?) & 0x1f,
        'x' => number(&mut ahead, 16, 2)?,
        'u' => number(&mut ahead, 16, 4)?,
        'U' => number(&mut ahead, 16, 8)?,
        '0' if escapes == Escapes::Echo => number(&mut ahead, 8, 3).unwrap_or(0),
        '0'..='7' => {
            ahead = chars.clone();
            number(&mut ahead, 8, 3)?
        }
        _ => return None,
    };
    if matches!(letter, 'u' | 'U') {
        bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes());
    } else {
        bytes.push(code.to_le_bytes()[0]);
    }
    *chars = ahead;
    Some(())
}

fn number(chars: &mut Peekable<Chars<'_>>, radix: u32, most: usize) -> Option<u32> {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    digits.take(most).reduce(|sum, digit| sum * radix + digit)
}
