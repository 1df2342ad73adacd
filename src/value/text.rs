//! How bytes become `String`s.
//!
//! Unicode's last private-use plane is reserved. Its final 256 code points stand for bytes that aren't UTF-8, so any
//! file name can be judged. The rest are *holes*, which stand for [unknown text](super::Unknown). Input that really
//! uses the plane is kept as escaped bytes, so it can't forge a hole.

use std::borrow::Cow;
use std::ffi::OsStr;

pub(super) const FIRST_HOLE: u32 = 0x10_0000;
pub(super) const FIRST_BYTE: u32 = 0x10_FF00;
/// Starts every character of the reserved plane, and no other.
const LEAD: u8 = 0xF4;

fn is_plain(text: &str) -> bool {
    memchr::memchr(LEAD, text.as_bytes()).is_none()
}

pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && is_plain(text)
    {
        return Cow::Borrowed(text);
    }
    let escaped = |byte: &u8| char::from_u32(FIRST_BYTE + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if u32::from(c) < FIRST_HOLE {
                text.push(c);
            } else {
                text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(escaped));
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escaped));
    }
    Cow::Owned(text)
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if is_plain(text) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Cow::Owned(bytes)
}

pub fn from_os(name: impl AsRef<OsStr>) -> String {
    from_bytes(name.as_ref().as_encoded_bytes()).into_owned()
}

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST_BYTE)?).ok()
}

pub fn is_hole(c: char) -> bool {
    (FIRST_HOLE..FIRST_BYTE).contains(&u32::from(c))
}

/// Whether `text` has no hole.
pub fn is_known(text: &str) -> bool {
    is_plain(text) || !text.contains(is_hole)
}

/// What comes before the first hole.
pub fn known_prefix(text: &str) -> &str {
    &text[..text.find(is_hole).unwrap_or(text.len())]
}

/// `text` as valid Unicode for JSON. Bytes that aren't UTF-8 become U+FFFD.
pub fn lossy(text: &str) -> String {
    String::from_utf8_lossy(&to_bytes(text)).into_owned()
}

/// `text` with everything escaped that could move a terminal's cursor, start a new line or reorder what is shown.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for chunk in to_bytes(text).utf8_chunks() {
        for c in chunk.valid().chars() {
            let reorders = matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || reorders {
                shown.extend(c.escape_default());
            } else {
                shown.push(c);
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    shown
}

/// At most `most` characters of `text`, with an ellipsis if there are more.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

/// "1 file", "3 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and 3 more". `items` are the first of `all` things, and at most `most` of them are named.
pub fn some_of(items: &[String], all: usize, most: usize) -> String {
    let mut named: Vec<String> = items.iter().take(most).cloned().collect();
    named.extend((all > named.len()).then(|| format!("{} more", all - named.len())));
    match named.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// "just now", "3 hours ago".
pub fn ago(elapsed: std::time::Duration) -> String {
    let units = [(24 * 60 * 60, "day"), (60 * 60, "hour"), (60, "minute")];
    match units.into_iter().find(|(unit, _)| elapsed.as_secs() >= *unit) {
        Some((unit, name)) => format!("{} ago", count((elapsed.as_secs() / unit) as usize, name)),
        None => "just now".to_owned(),
    }
}

/// A size in decimal units, such as "28 kB".
pub fn size(bytes: u64) -> String {
    let units = [(1_000_000_000, "GB"), (1_000_000, "MB"), (1_000, "kB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| bytes >= *unit).unwrap_or((1, "B"));
    format!("{} {name}", (bytes + unit / 2) / unit)
}

/// A text file's content as its writer meant it: without a byte order mark, and decoded if the mark says UTF-16.
pub fn from_file(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16, rest: &[u8]| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        from_bytes(String::from_utf16_lossy(&units).as_bytes()).into_owned()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(u16::from_le_bytes, rest),
        [0xFE, 0xFF, rest @ ..] => utf16(u16::from_be_bytes, rest),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => from_bytes(rest).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_round_trip_and_forge_no_hole() {
        for bytes in [&b"plain"[..], b"\xff\xfe", "é\u{100001}\u{10FF41}".as_bytes(), b"a\xf4\x80"] {
            let text = from_bytes(bytes);
            assert!(is_known(&text));
            assert_eq!(to_bytes(&text), bytes);
        }
    }

    #[test]
    fn control_characters_are_shown_as_text() {
        assert_eq!(printable(&from_bytes(b"a\x1b[2J\n\xff")), r"a\u{1b}[2J\n\xff");
    }
}
