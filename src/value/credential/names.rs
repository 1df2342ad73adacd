//! What a setting's name says of its value.

/// From the least secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// `CLIENT_ID`, `NEXT_PUBLIC_KEY`.
    Public,
    /// `PORT`.
    Silent,
    /// `TOKEN_URL`: it is about a secret.
    Describes,
    /// `KEY`, `SECRET_KEY_BASE`.
    Hints,
    /// `API_KEY`, `PGPASSWORD`.
    Says,
}

/// A word that ends in one of these names a secret.
const ENDINGS: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "phrase",
    "mnemonic",
    "credential",
    "credentials",
    "authorization",
];
const WORDS: &[&str] = &["pass", "pwd", "pw", "auth", "pat", "salt", "jwt", "cookie", "secrets", "keys", "webhook"];
/// Variables that tools set, and that only sound secret.
const PUBLIC_NAMES: &[&str] = &["GPG_KEY", "GPG_KEYS", "STARSHIP_SESSION_KEY"];
const PUBLIC: &[&str] = &["public", "publishable"];
#[rustfmt::skip]
const DESCRIBING: &[&str] = &[
    "url", "uri", "host", "port", "domain", "endpoint", "path", "file", "dir", "sock", "name", "type", "header", "ttl",
    "expiry", "expires", "expiration", "timeout", "seconds", "minutes", "days", "length", "size", "limit", "enabled",
    "mode", "method", "provider", "algorithm", "prefix", "helper", "process", "source", "var", "user", "username",
];
/// In a command, a word that holds one of these may stand before a credential too.
const LABELS: &[&str] = &["pass", "pwd", "auth", "cookie", "bearer", "basic", "signature", "identified"];

impl Naming {
    pub fn of(name: &str) -> Self {
        let is_among = |list: &[&str], word: &str| list.iter().any(|listed| word.eq_ignore_ascii_case(listed));
        let ends_in = |word: &str, ending: &str| {
            word.len().checked_sub(ending.len()).is_some_and(|at| word[at..].eq_ignore_ascii_case(ending))
        };
        let is_secret = |word: &str| is_among(WORDS, word) || ENDINGS.iter().any(|ending| ends_in(word, ending));
        let Some(last) = words(name).last() else { return Self::Silent };
        if last.eq_ignore_ascii_case("id")
            || PUBLIC_NAMES.contains(&name)
            || words(name).any(|word| is_among(PUBLIC, word))
        {
            Self::Public
        } else if !words(name).any(is_secret) {
            Self::Silent
        } else if is_among(DESCRIBING, last) || last.eq_ignore_ascii_case("in") {
            Self::Describes
        } else if is_secret(last) && !name.eq_ignore_ascii_case("key") && name.ends_with(last) {
            Self::Says
        } else {
            Self::Hints
        }
    }

    /// What a heading such as `[pypi-token]` says of the settings below it.
    pub(super) fn of_section(section: &str) -> Self {
        if Self::of(section) == Self::Says { Self::Says } else { Self::Public }
    }
}

/// The words of `API_KEY2` and of `apiKey`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut end) = (name.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphabetic)?;
        let ends_word = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic() || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        end = bytes[start..].windows(2).position(ends_word).map_or(bytes.len(), |at| start + at + 1);
        Some(&name[start..end])
    })
}

/// Whether what follows this word in a command may be a credential. It errs towards yes.
pub fn may_label_secret(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    !word.contains('/') && ENDINGS.iter().chain(LABELS).any(|part| word.contains(part))
}
