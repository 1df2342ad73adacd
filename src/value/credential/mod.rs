//! Telling a credential from a setting, by its name and its value. The rules, the masks, the store and the log all ask here.

mod entries;
mod names;
pub mod shapes;
mod values;

use std::ops::Range;

pub use self::entries::{Entry, entries};
pub use self::names::{Naming, may_label_secret, words};
pub use self::values::{looks_random, url_password};
use super::marked::Marked;
use super::text;

/// How sure it is that a value is secret. One that is plainly harmless has no grade.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Grade {
    Doubtful,
    Credential,
}

/// A part of a text that isn't plainly harmless.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// `None`: it stands in no setting.
    pub name: Option<String>,
    pub range: Range<usize>,
    pub grade: Grade,
}

/// What a file of credentials holds.
pub enum Contents {
    /// Its text as a filter gets it, and the parts that mustn't come out.
    Text(String, Vec<Found>),
    /// It is no plain text, or can't be read.
    Opaque,
}

impl Contents {
    /// Takes the parts whose grade is `least` or higher for secret.
    pub fn of(bytes: &[u8], least: Grade) -> Self {
        // A filter's `.` doesn't match a byte that is no character, so even `s/=.*//` may leave a value.
        if bytes.contains(&0) || str::from_utf8(bytes).is_err() {
            return Self::Opaque;
        }
        let text = text::from_bytes(bytes).into_owned();
        let mut found = in_settings(&text);
        found.retain(|found| found.grade >= least);
        Self::Text(text, found)
    }

    /// The text with its secret parts marked.
    pub fn marked(&self) -> Option<Marked> {
        let Self::Text(text, found) = self else { return None };
        Some(Marked::with_marks(text, found.iter().map(|found| (found.range.clone(), '*'))))
    }
}

/// The parts of a file of settings that aren't plainly harmless, in order.
pub fn in_settings(text: &str) -> Vec<Found> {
    let entries = entries(text);
    // A file without any setting is of some other format, in which nothing is known to be a comment.
    let has_settings = entries.iter().any(|entry| entry.name.is_some());
    let graded = |entry: Entry<'_>| {
        let value = &text[entry.value.clone()];
        let (part, grade) = match entry.name {
            Some(name) => grade(Naming::of(name).max(Naming::of_section(entry.section)), value)?,
            None if shapes::find(value).next().is_some() || values::has_login(value) => {
                (0..value.len(), Grade::Credential)
            }
            None if entry.is_remark && has_settings && values::is_plain(value) => return None,
            None => (0..value.len(), Grade::Doubtful),
        };
        let range = entry.value.start + part.start..entry.value.start + part.end;
        Some(Found { name: entry.name.map(str::to_owned), range, grade })
    };
    entries.into_iter().filter_map(graded).collect()
}

/// Whether a file of settings holds a credential.
pub fn is_in(text: &str) -> bool {
    in_settings(text).iter().any(|found| found.grade == Grade::Credential)
}

/// The part of a variable of the environment that is a credential.
pub fn in_variable(name: &str, value: &str) -> Option<Range<usize>> {
    let naming = Naming::of(name);
    // Most variables are told by this alone, and every call is followed by a look at all of them.
    if naming <= Naming::Silent && !value.contains('@') && shapes::token_at_start(value).is_none() {
        return None;
    }
    grade(naming, value).filter(|(_, grade)| *grade == Grade::Credential).map(|(part, _)| part)
}

/// The part of a setting's value that isn't plainly harmless. Of a URL that may be the password alone.
fn grade(naming: Naming, value: &str) -> Option<(Range<usize>, Grade)> {
    let whole = |grade| Some((0..value.len(), grade));
    let unless_placeholder = |secret| if values::is_placeholder(secret) { Grade::Doubtful } else { Grade::Credential };
    if naming == Naming::Says && value.len() == 1 {
        return whole(Grade::Doubtful);
    } else if values::is_flag(value) || values::is_reference(value) {
        return None;
    } else if let Some(password) = url_password(value) {
        let is_rest_plain = values::is_plain(&value[..password.start]) && values::is_plain(&value[password.end..]);
        let grade = unless_placeholder(&value[password.clone()]);
        return if is_rest_plain && naming < Naming::Says { Some((password, grade)) } else { whole(grade) };
    } else if shapes::find(value).next().is_some() {
        return whole(Grade::Credential);
    }
    let is_plain = values::is_plain(value);
    match (naming, is_plain || values::is_address(value) || values::is_code(value)) {
        _ if is_plain && values::is_path(value) => None,
        (Naming::Public | Naming::Silent | Naming::Describes, true) => None,
        (Naming::Hints, true) if is_plain => whole(Grade::Doubtful),
        (Naming::Public | Naming::Silent, false) => whole(Grade::Doubtful),
        _ if values::is_path(value) => whole(Grade::Doubtful),
        _ => whole(unless_placeholder(value)),
    }
}

/// The strings by which `found` is known again in any text. A short or ordinary value has none.
pub fn telltales<'t>(found: &Found, text: &'t str) -> Vec<&'t str> {
    const SHORTEST: usize = 8;
    /// A passphrase of plain words is at least this long.
    const SHORTEST_PHRASE: usize = 16;
    const SHORTEST_NUMBER: usize = 12;
    let value = &text[found.range.clone()];
    let password = url_password(value).map(|password| &value[password]);
    let strings: Vec<&str> = match (&found.name, found.grade) {
        (Some(name), Grade::Doubtful) if Naming::of(name) == Naming::Public => Vec::new(),
        (Some(_), Grade::Credential) if !value.contains('\n') => {
            let parts = value.split([' ', ',', ';', '=']).filter(|part| *part != value && looks_random(part));
            [value].into_iter().chain(password).chain(parts).collect()
        }
        _ => {
            let words = value.split(|c: char| c.is_whitespace() || "\"',:@;".contains(c));
            // Of a URL, the host is no secret.
            let words = words.map(|word| {
                word.strip_prefix("//")
                    .and_then(|url| url.split_once('/'))
                    .map_or(word.trim_start_matches("//"), |(_, path)| path)
            });
            let labelled = value.split_whitespace().skip_while(|word| *word != "password").nth(1);
            words.filter(|word| looks_random(word)).chain(password).chain(labelled).collect()
        }
    };
    let is_ordinary = |string: &str| {
        let is_long_number = string.len() >= SHORTEST_NUMBER && string.bytes().all(|byte| byte.is_ascii_digit());
        values::is_placeholder(string)
            || (string.len() < SHORTEST_PHRASE && values::is_plain(string) && !is_long_number)
    };
    strings.into_iter().filter(|string| string.len() >= SHORTEST && !is_ordinary(string)).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn parts(text: &str, least: Grade) -> Vec<&str> {
        in_settings(text).into_iter().filter(|found| found.grade >= least).map(|found| &text[found.range]).collect()
    }

    #[rstest]
    #[case("PORT=3000\nDEBUG=true\nNODE_ENV=development\nEMPTY_KEY=\n")]
    #[case("BASE_URL=http://localhost:3000/api/v2\nAPP_NAME=\"My App\" # shown in the title\n")]
    #[case("MAX_TOKENS=4096\nTOKEN_TTL=3600\nKEYCLOAK_REALM=shop\nAUTH_URL=https://example.com/login\n")]
    #[case("# Get your API key from the dashboard\n\n[default]\nregion = eu-west-1\n")]
    #[case("//packages.example.com/:_authToken=${NPM_TOKEN}\nalways-auth=true\n")]
    #[case("JWT_EXPIRES_IN=7d\nJWT_ALGORITHM=HS256\nSSH_KEY=~/.ssh/deploy\nSSH_KEY_PATH=/home/dev/.ssh/id_ed25519\n")]
    #[case(
        "API=https://xkqzvtbnwplmrdcf.example.co\nDB_HOST=shop.c9akciq32xyz.example.com\nTOKEN_URL=https://a.io/oauth2/token\n"
    )]
    fn plain_settings_are_harmless(#[case] text: &str) {
        assert_eq!(parts(text, Grade::Doubtful), [""; 0]);
    }

    #[rstest]
    #[case("API_KEY=abc\n", "abc")]
    #[case("\u{feff}export API_KEY='a b' # mine\r\n", "a b")]
    #[case("API_KEY = abc \r\nPORT=1\r\n", "abc")]
    #[case("DB_PASS=\"a\\\"b\nPORT=1\"\nPORT=2\n", "a\\\"b\nPORT=1")]
    #[case("# OLD_SECRET=abc\n", "abc")]
    #[case("DATABASE_URL=postgres://app:Tr0ub4dor@db/app\n", "Tr0ub4dor")]
    #[case("[pypi-token]\npypi = \"made-up\"\n", "made-up")]
    #[case("example.com:\n    oauth_token: abc\n    user: dev\n", "abc")]
    #[case(r#"{"servers": {"a": {"url": "http://x", "env": {"apiKey": "a\"b"}}}}"#, r#"a\"b"#)]
    #[case("machine example.com login dev password abc\n", "machine example.com login dev password abc")]
    fn a_credential_is_found_as_people_write_it(#[case] text: &str, #[case] value: &str) {
        assert_eq!(parts(text, Grade::Credential), [value]);
    }

    #[rstest]
    #[case("SECRET_KEY=changethis\n")]
    #[case("API_KEY=your-api-key-here\n")]
    #[case("PROJECT=Zq81Lm04Xw57\n")]
    #[case("TOKEN=1\n")]
    #[case("DATABASE_URL=postgres://postgres:postgres@db/app\n")]
    #[case("some words\n")]
    fn a_doubtful_value_is_no_credential(#[case] text: &str) {
        assert_eq!((parts(text, Grade::Doubtful).len(), is_in(text)), (1, false));
    }

    #[rstest]
    #[case("GH_TOKEN", "abc", true)]
    #[case("PGPASSWORD", "1234", true)]
    #[case("CACHE", "redis://:Zq81Lm04@cache", true)]
    #[case("PWD", "/home/dev/a1b2c3d4", false)]
    #[case("SSH_AUTH_SOCK", "/tmp/ssh-Zq81Lm04/agent.1", false)]
    #[case("GIT_CONFIG_KEY_0", "safe.directory", false)]
    #[case("TERM_SESSION_ID", "Zq81Lm04Xw57Rt92", false)]
    fn a_variable_is_told_by_name_and_value(#[case] name: &str, #[case] value: &str, #[case] is_secret: bool) {
        assert_eq!(in_variable(name, value).is_some(), is_secret);
    }

    #[rstest]
    #[case("API_KEY=Zq81Lm04Xw57", &["Zq81Lm04Xw57"])]
    #[case("PASSWORD=correct horse battery", &["correct horse battery"])]
    #[case("https://dev:Zq81Lm04@example.com", &["Zq81Lm04"])]
    #[case("AUTH_TOKEN='Bearer Zq81Lm04Xw57Rt92'", &["Bearer Zq81Lm04Xw57Rt92", "Zq81Lm04Xw57Rt92"])]
    #[case("HOOK=https://example.com/in/Zq81Lm04Xw57Rt92", &["in/Zq81Lm04Xw57Rt92"])]
    #[case("PASSWORD=development", &[])]
    #[case("API_KEY=Zq81", &[])]
    #[case("CLIENT_ID=Zq81Lm04Xw57Rt92Vb13", &[])]
    fn only_a_value_that_is_its_own_is_known_again(#[case] text: &str, #[case] strings: &[&str]) {
        assert_eq!(telltales(&in_settings(text)[0], text), strings);
    }
}
