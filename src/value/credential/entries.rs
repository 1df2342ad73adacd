//! The settings in a file, with the place of each value: `.env` files as people write them, INI, TOML, YAML and JSON.
//!
//! The crates for these formats give values without their places, and refuse a file with one odd line.

use std::ops::Range;

use super::shapes;

pub struct Entry<'t> {
    /// `None`: the value is a line, or the rest of one, that is no setting.
    pub name: Option<&'t str>,
    /// The heading above it, or the empty string.
    pub section: &'t str,
    /// Without its quotes.
    pub value: Range<usize>,
    /// Whether it is in a comment.
    pub is_remark: bool,
}

pub fn entries(text: &str) -> Vec<Entry<'_>> {
    let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    if text[start..].trim_start().starts_with('{') { of_json(text) } else { of_lines(text, start) }
}

/// Each string that is a value, under the last name before it.
fn of_json(text: &str) -> Vec<Entry<'_>> {
    let (mut entries, mut name, mut at) = (Vec::new(), None, 0);
    while let Some(open) = text[at..].find('"').map(|open| at + open) {
        let value = open + 1..closing_quote(text, open).unwrap_or(text.len());
        at = (value.end + 1).min(text.len());
        if text[at..].trim_start().starts_with(':') {
            name = Some(&text[value]);
        } else {
            entries.push(Entry { name, section: "", value, is_remark: false });
        }
    }
    entries
}

/// Where the quote at `open` is closed.
fn closing_quote(text: &str, open: usize) -> Option<usize> {
    let (quote, mut bytes) = (text.as_bytes()[open], text.as_bytes()[open + 1..].iter().zip(open + 1..));
    while let Some((byte, at)) = bytes.next() {
        if *byte == quote {
            return Some(at);
        } else if *byte == b'\\' && quote == b'"' {
            bytes.next();
        }
    }
    None
}

fn of_lines(text: &str, mut at: usize) -> Vec<Entry<'_>> {
    let (mut entries, mut section) = (Vec::new(), "");
    let mut keys = shapes::private_keys(text).peekable();
    while at < text.len() {
        let start = text.len() - text[at..].trim_start().len();
        let line = text[start..line_end(text, start)].trim_end();
        let is_remark = line.starts_with(['#', ';']);
        at = start + line.len();
        if let Some(heading) = heading(line) {
            section = heading;
            continue;
        }
        let setting = setting(line);
        let mut value = setting.map_or(start, |(_, rest)| at - rest.len())..at;
        let mut after = None;
        if text[value.clone()].starts_with(['"', '\'', '`']) && setting.is_some() {
            // A quote that is never closed takes the rest of the file, as it does in a shell.
            let searched = if is_remark { &text[..at] } else { text };
            let close = closing_quote(searched, value.start).unwrap_or(searched.len());
            at = line_end(text, close);
            let rest = text[(close + 1).min(at)..at].trim_end();
            match rest.trim_start_matches([',', ';']).chars().next() {
                Some(next) if !next.is_whitespace() => value.end = close + 1 + rest.len(),
                _ => (value, after) = (value.start + 1..close, Some((close + 1).min(at)..at)),
            }
        } else if let Some(comment) = text[value.clone()].find(" #").filter(|_| setting.is_some()) {
            after = Some(value.start + comment..at);
            value.end = value.start + text[value.start..value.start + comment].trim_end().len();
        } else {
            while text[value.clone()].ends_with('\\') && !is_remark && line_end(text, at) < text.len() {
                at = line_end(text, line_end(text, at) + 1);
                value.end = text[..at].trim_end().len();
            }
        }
        // People paste a key without quotes.
        while let Some(key) = keys.next_if(|key| key.start < value.end) {
            if key.end > value.end {
                (at, after) = (line_end(text, key.end), None);
                value.end = text[..at].trim_end().len();
            }
        }
        entries.extend((!line.is_empty()).then_some(Entry {
            name: setting.map(|(name, _)| name),
            section,
            value,
            is_remark,
        }));
        entries.extend(after.map(|value| Entry { name: None, section, value, is_remark: true }));
    }
    entries
}

fn line_end(text: &str, from: usize) -> usize {
    text[from..].find('\n').map_or(text.len(), |end| from + end)
}

fn heading(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']').filter(|heading| !super::looks_random(heading))
}

/// The name of `NAME=value`, `export NAME = value` or `name: value`, also in a comment, and the rest of the line.
fn setting(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['#', ';', '-', ' ', '\t']);
    let line = line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).map_or(line, str::trim_start);
    let (word, rest) = line.split_at(line.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(line.len()));
    let (name, value) = match rest.trim_start().strip_prefix('=') {
        Some(value) => (word, value),
        None => (word.strip_suffix(':')?, rest),
    };
    // A line of base64 may end in `=`, and a URL has one in its query.
    let is_name = !name.is_empty() && !name.contains("://") && !super::looks_random(name);
    is_name.then(|| (name.trim_matches(['"', '\'']), value.trim_start()))
}
