//! Tokens and private keys that can be told by their shape alone.

use std::ops::Range;

use memchr::memmem;

/// How each issuer's tokens begin, and the fewest characters after that.
#[rustfmt::skip]
const TOKENS: &[(&[&str], usize, &str)] = &[
    (&["ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"], 30, "a GitHub token"),
    (&["glpat-"], 20, "a GitLab token"),
    (&["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-", "sk-", "gsk_", "xai-", "hf_"], 32, "an API key"),
    (&["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"], 20, "a Stripe key"),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xapp-"], 20, "a Slack token"),
    (&["AKIA", "ASIA"], 16, "an AWS key"),
    (&["AIza", "GOCSPX-"], 28, "a Google key"),
    (&["npm_"], 36, "an npm token"),
    (&["pypi-AgE"], 50, "a PyPI token"),
    (&["dop_v1_", "shpat_", "lin_api_", "sbp_", "dckr_pat_"], 24, "an access token"),
    (&["AGE-SECRET-KEY-1"], 50, PRIVATE_KEY),
];
const PRIVATE_KEY: &str = "a private key";
const SHORTEST_TOKEN: usize = 20;
const DASHES: &str = "-----";
const BEGIN: &str = "-----BEGIN ";

/// A token or key in a text, with words for what it is.
pub type Shape = (Range<usize>, &'static str);

/// The keys, and then the tokens.
pub fn find(text: &str) -> impl Iterator<Item = Shape> {
    private_keys(text).map(|key| (key, PRIVATE_KEY)).chain(tokens(text))
}

/// The passwords in URLs that are too long and odd to be examples.
pub fn url_passwords(text: &str) -> impl Iterator<Item = Shape> {
    const SHORTEST: usize = 12;
    const LONGEST_LOGIN: usize = 200;
    memmem::find_iter(text.as_bytes(), "://").filter_map(move |at| {
        let url = &text[at..text.floor_char_boundary(at + LONGEST_LOGIN)];
        let login = url.split(['"', '\'', '\\', ',']).next()?;
        let range = super::url_password(login)?;
        let password = &login[range.clone()];
        let is_real = password.bytes().all(|byte| is_in_token(&byte) || b"%.+=".contains(&byte))
            && !super::values::is_plain(password)
            && !super::values::is_placeholder(password);
        (password.len() >= SHORTEST && is_real).then_some((at + range.start..at + range.end, "a password"))
    })
}

fn is_in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || *byte == b'-'
}

fn tokens(text: &str) -> impl Iterator<Item = Shape> {
    let mut next = 0;
    text.as_bytes().split(|byte| !is_in_token(byte)).filter_map(move |word| {
        let range = next..next + word.len();
        next = range.end + 1;
        (word.len() >= SHORTEST_TOKEN).then(|| token_at_start(&text[range.clone()]))?.map(|what| (range, what))
    })
}

/// What the token is that `text` begins with.
pub fn token_at_start(text: &str) -> Option<&'static str> {
    TOKENS.iter().find_map(|(starts, shortest, what)| {
        let rest = starts.iter().find_map(|start| text.strip_prefix(start))?;
        let rest = &rest[..rest.bytes().take_while(is_in_token).count()];
        let is_real = !super::values::is_placeholder(rest) && !super::values::is_plain(rest);
        // `sk-` and `npm_` begin names too, which have no long run without a dash.
        let has_run = rest.split(['-', '_']).any(|run| run.len() >= 10 && run.contains(|c: char| !c.is_lowercase()));
        (rest.len() >= *shortest && is_real && has_run).then_some(*what)
    })
}

/// Whether `word` may be a token or a part of one.
pub fn begins_like_token(word: &str) -> bool {
    const SHORTEST: usize = 12;
    word.len() >= SHORTEST && TOKENS.iter().flat_map(|(starts, ..)| *starts).any(|start| word.starts_with(start))
}

/// Where the armour line of a private key ends, if `text` begins with one.
fn after_armour(text: &str) -> Option<usize> {
    let rest = text.strip_prefix(BEGIN)?;
    let label = &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b' ').count()];
    (label.contains("PRIVATE KEY") && rest[label.len()..].starts_with(DASHES))
        .then_some(BEGIN.len() + label.len() + DASHES.len())
}

/// Each armoured key, also one that is cut short or has line numbers in it. Code that only names the armour has none.
pub(super) fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    /// The headers of an encrypted key fit into this, with its first line.
    const HEAD_BYTES: usize = 256;
    let is_encoded = |text: &str| {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/').any(|run| run.len() >= 40)
    };
    memmem::find_iter(text.as_bytes(), BEGIN).filter_map(move |start| {
        let body = start + after_armour(&text[start..])?;
        let rest = &text[body..];
        let (inside, after) = rest.split_at(rest.find(DASHES).unwrap_or(rest.len()));
        let length = match after.strip_prefix("-----END ").and_then(|label| label.find(DASHES)) {
            Some(label) if label < HEAD_BYTES => inside.len() + "-----END ".len() + label + DASHES.len(),
            _ => {
                let lines = inside.split_inclusive('\n').take_while(|line| is_encoded(line) || line.trim().is_empty());
                inside[..lines.map(str::len).sum()].trim_end().len()
            }
        };
        is_encoded(&rest[..rest.floor_char_boundary(length.min(HEAD_BYTES))]).then_some(start..body + length)
    })
}

/// Whether a file that begins with `start` is a private key, rather than a text with one in it.
pub fn is_key_file(start: &str) -> bool {
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    match lines.clone().next() {
        Some(first) if first.starts_with(BEGIN) || first == "Bag Attributes" => {
            lines.any(|line| after_armour(line).is_some())
        }
        Some(first) if first.starts_with('{') => start.contains("\"private_key\"") && start.contains("PRIVATE KEY"),
        Some(first) => first.starts_with("PuTTY-User-Key-File-") || token_at_start(first) == Some(PRIVATE_KEY),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const RANDOM: &str = "Zq81Lm04Xw57Rt92Vb13Hh27Kp90Nc68Zq81Lm04";

    /// The pieces are put together here, so that no scanner takes this file for a leak.
    fn spelled(text: &str) -> String {
        text.replace('%', RANDOM)
            .replace('<', &[BEGIN, "RSA PRIVATE KEY", DASHES].concat())
            .replace('>', "-----END X-----")
    }

    #[rstest]
    #[case("token: ghp_%, and more", "ghp_%")]
    #[case("é=sk-ant-api03-%\n", "sk-ant-api03-%")]
    #[case("a\n<\n%\n%\n>\nb", "<\n%\n%\n>")]
    #[case("1\t<\n2\t%\n3\t>\n", "<\n2\t%\n3\t>")]
    #[case("<\n%\n%\ncut short", "<\n%\n%")]
    fn a_shape_is_found_whole(#[case] text: &str, #[case] shape: &str) {
        let text = spelled(text);
        assert_eq!(find(&text).map(|(range, _)| &text[range]).collect::<Vec<_>>(), [spelled(shape)]);
    }

    #[rstest]
    #[case("ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx AKIAIOSFODNN7EXAMPLE")]
    #[case("sk-learn-compatible-estimator-for-time-series-2024 npm_package_devDependencies_typescript_eslint_parser")]
    #[case("task-% %")]
    #[case("if line == \"<\" { read() } else if line == \">\" { stop() }")]
    fn a_name_or_an_example_is_none(#[case] text: &str) {
        assert_eq!(find(&spelled(text)).count(), 0);
    }
}
