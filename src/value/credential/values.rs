//! What a value looks like, whatever its name.

use std::ops::Range;

use crate::value::text;

const FLAGS: &[&str] = &["", "0", "1", "true", "false", "yes", "no", "on", "off", "null", "none"];
/// What stands in a template, or is every development database's password.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    "password", "secret", "postgres", "mysql", "root", "admin", "test", "dev", "guest", "pass", "todo", "minioadmin",
];
#[rustfmt::skip]
const IN_PLACEHOLDERS: &[&str] = &[
    "changeme", "change-me", "change_me", "changethis", "your-", "your_", "example", "placeholder", "replace", "dummy",
    "xxxx", "****", "...", "${", "{{",
];

fn pieces(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_alphanumeric()).filter(|piece| !piece.is_empty())
}

pub(super) fn is_flag(value: &str) -> bool {
    FLAGS.iter().any(|flag| value.eq_ignore_ascii_case(flag))
}

/// `${NAME}` or `$NAME`.
pub(super) fn is_reference(value: &str) -> bool {
    let name = value.strip_prefix('$').map(|name| name.trim_start_matches('{').trim_end_matches('}'));
    name.is_some_and(|name| text::is_name(name) && !name.contains(char::is_lowercase) && is_plain(name))
}

pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    DEFAULTS.contains(&lower.as_str())
        || IN_PLACEHOLDERS.iter().any(|part| lower.contains(part) && !lower.contains("://"))
        || (value.starts_with('<') && value.ends_with('>'))
        || value.starts_with("$(")
        || is_reference(value)
}

pub(super) fn is_path(value: &str) -> bool {
    let below = value.trim_start_matches(['~', '.']).strip_prefix('/');
    below.is_some_and(|below| is_plain(below.split('/').next().unwrap_or("")) && !value.contains(['+', '=']))
}

/// Whether it is only numbers and words, as a host, a path or a title is.
pub(super) fn is_plain(value: &str) -> bool {
    /// `s3`, `utf8`, `i18n`.
    const LONGEST_CODE: usize = 4;
    /// More of those than this are a serial number.
    const CODES: usize = 2;
    let mut others = pieces(value).filter(|piece| !piece.bytes().all(|byte| byte.is_ascii_digit()) && !is_word(piece));
    others.by_ref().take(CODES).all(|piece| piece.len() <= LONGEST_CODE) && others.next().is_none()
}

/// A name with a version or size after it, as `HS256` and `oauth2` are.
pub(super) fn is_code(piece: &str) -> bool {
    const LONGEST: usize = 9;
    let name = piece.trim_end_matches(|c: char| c.is_ascii_digit());
    piece.len() <= LONGEST && !name.is_empty() && is_word(name)
}

/// A path, a host's name or a URL without a login, in which only the host may look random.
pub(super) fn is_address(value: &str) -> bool {
    let rest = value.split_once("://").map_or(value, |(_, rest)| rest);
    let (host, path) = rest.split_at(rest.find(['/', ':', '?']).unwrap_or(rest.len()));
    let has_domain = host.rsplit_once('.').is_some_and(|(_, top)| (2..=8).contains(&top.len()) && is_word(top));
    let is_host = has_domain && host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    (is_host || is_path(value)) && pieces(path).all(|piece| is_plain(piece) || is_code(piece)) && !path.contains('@')
}

/// Letters that could be spoken, in a case that people write.
fn is_word(piece: &str) -> bool {
    const LONGEST: usize = 20;
    const MOST_CONSONANTS: usize = 5;
    const LETTERS_A_CAPITAL: usize = 4;
    let capitals = piece.chars().skip(1).filter(|c| c.is_uppercase()).count();
    let mut consonants = piece.split(|c: char| !c.is_ascii() || "aeiouyAEIOUY".contains(c));
    piece.chars().all(char::is_alphabetic)
        && piece.chars().count() <= LONGEST
        && (!piece.contains(char::is_lowercase) || capitals * LETTERS_A_CAPITAL < piece.len())
        && consonants.all(|run| run.len() <= MOST_CONSONANTS)
}

/// Whether it holds a long run of letters and digits that is no word or number.
pub fn looks_random(value: &str) -> bool {
    const SHORTEST_RUN: usize = 16;
    pieces(value).any(|piece| piece.len() >= SHORTEST_RUN && !is_plain(piece))
}

/// The password in `scheme://user:password@host`. People leave all sorts of characters unescaped in it.
pub fn url_password(value: &str) -> Option<Range<usize>> {
    let start = value.find("://")? + "://".len();
    let rest = value[start..].split(char::is_whitespace).next()?;
    let (user, password) = rest[..rest.rfind('@')?].split_once(':')?;
    // `https://host:8443/@scope`
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let at = start + user.len() + 1;
    (!user.contains('/') && !password.is_empty() && !is_port).then_some(at..at + password.len())
}

/// Whether a line holds a URL with a password, or one as `.netrc` has it.
pub(super) fn has_login(line: &str) -> bool {
    let is_of_netrc = ["machine ", "default ", "login ", "password "].iter().any(|start| line.starts_with(start));
    url_password(line).is_some_and(|password| !is_placeholder(&line[password]))
        || (is_of_netrc && line.split_whitespace().any(|word| word == "password"))
}
