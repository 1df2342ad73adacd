//! Taking credentials out of a command before it is written down. It errs towards taking out too much.

use crate::value::credential::{self, shapes};

pub(super) const HIDDEN: &str = "[redacted]";
/// How a JSON web token begins.
const WEB_TOKEN: &str = "eyJ";
/// Programs whose `-p` or `-a` takes a password.
const SHORT_OPTION_USERS: [&str; 7] = ["mysql", "mariadb", "sshpass", "redis-cli", "mongo", "login", "zip"];

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "'\"`=;&|<>(){}?".contains(c)
}

/// `command` without the user and password of each URL, which may hold any character but a slash or a blank.
fn without_logins(command: &str) -> String {
    let mut pieces = command.split_inclusive("://");
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |out, after_scheme| {
        let authority = after_scheme.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or("");
        match authority.rfind('@') {
            Some(at) => out + HIDDEN + &after_scheme[at..],
            None => out + after_scheme,
        }
    })
}

pub fn redact(command: &str) -> String {
    let command = &without_logins(command);
    let (command, key) =
        command.split_once("-----BEGIN").map_or((command.as_str(), ""), |(before, _)| (before, HIDDEN));
    // What is piped to such an option is a password without any label.
    let piped = command.find("-password-stdin").or(command.find("sudo -S")).and_then(|at| command[..at].rfind('|'));
    let (start, command) = piped.map_or(("", command), |pipe| (HIDDEN, &command[pipe..]));
    let has_short_option = SHORT_OPTION_USERS.iter().any(|program| command.contains(program));
    let (mut out, mut rest, mut hides_next) = (start.to_owned(), command, false);
    while !rest.is_empty() {
        let (gap, after) = rest.split_at(rest.find(|c| !is_separator(c)).unwrap_or(rest.len()));
        out.push_str(gap);
        hides_next &= !gap.contains([';', '&', '|', '\n']);
        // A quoted value is hidden whole, spaces and all.
        let quote = gap.chars().next_back().filter(|c| hides_next && gap.len() > 1 && "'\"".contains(*c));
        let (word, after) =
            after.split_at(after.find(|c| quote.map_or(is_separator(c), |quote| c == quote)).unwrap_or(after.len()));
        rest = after;
        let is_scheme = ["bearer", "basic", "token", "by", "is", ":", "]", "]:", "str"]
            .contains(&word.to_ascii_lowercase().as_str());
        if hides_next && !is_scheme && !word.is_empty() {
            out.push_str(HIDDEN);
            hides_next = false;
            continue;
        }
        let is_short_option =
            has_short_option && (word.starts_with("-p") || word.starts_with("-a") || word.starts_with("-P"));
        out.push_str(&if (is_short_option || word.starts_with("-u") && word.contains(':')) && word.len() > 2 {
            [&word[..2], HIDDEN].concat()
        } else {
            hide_within(word)
        });
        let is_label = word.starts_with('-')
            || word.ends_with(':')
            || after.starts_with(" is ")
            || after.trim_start_matches(['"', '\'', ']', ' ', '\t']).starts_with(['=', ':']);
        let is_keyword = ["password", "identified", "bearer"].contains(&word.to_ascii_lowercase().as_str())
            || word.ends_with("_key")
            || word.ends_with("Token");
        hides_next = (hides_next && is_scheme)
            || is_keyword
            || (is_label && credential::may_label_secret(word))
            || ["-u", "--user"].contains(&word)
            || (is_short_option && word.len() == 2);
    }
    out + key
}

fn hide_within(word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((_, host)) = rest.rsplit_once('@')
    {
        return format!("{scheme}://{HIDDEN}@{}", hide_tokens(host));
    } else if let Some((name, _)) =
        word.split_once(':').filter(|(name, value)| credential::may_label_secret(name) && !value.is_empty())
    {
        return format!("{name}:{HIDDEN}");
    }
    hide_tokens(word)
}

fn hide_tokens(word: &str) -> String {
    let is_token = |part: &str| {
        let is_of_mixed_case = part.contains(char::is_lowercase) && part.contains(char::is_uppercase);
        let is_random = is_of_mixed_case && !part.contains('.') && credential::looks_random(part);
        is_random || part.starts_with(WEB_TOKEN) || shapes::begins_like_token(part)
    };
    word.split('/').map(|part| if is_token(part) { HIDDEN } else { part }).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::redact;

    #[rstest]
    #[case("API_KEY=hunter2 deploy")]
    #[case("git push https://u:p@example.com/ghp_hunter2Ab12Cd34Ef56Gh78Ij90Ab12Cd34E/x")]
    #[case("PGPASSWORD='two hunter2 words' psql")]
    #[case("curl -H 'Authorization: Bearer hunter2' x")]
    #[case("curl -H \"X-Api-Key:hunter2\" x")]
    #[case("curl -u dev:hunter2 x")]
    #[case("curl 'https://x/?token=hunter2&page=2'")]
    #[case(r#"curl -d '{"password": "hunter2"}' x"#)]
    #[case("psql postgres://dev:hunter2@db/shop")]
    #[case("psql 'postgres://dev:a&hunter2@db/shop'")]
    #[case("mysql -uroot -phunter2 -e 'drop database x'")]
    #[case("redis-cli -a hunter2 flushall")]
    #[case("curl -udev:hunter2 x")]
    #[case("PASSWORD=ab,hunter2 tool")]
    #[case("echo hunter2 | docker login --password-stdin")]
    #[case("tool --password hunter2")]
    #[case("DATABASE_PASSWORD = 'hunter2'")]
    #[case("const apiKey = \"a hunter2\";")]
    #[case("settings['SECRET_KEY'] = 'hunter2'")]
    #[case("token: str = 'hunter2'")]
    #[case("password := \"hunter2\"")]
    #[case("the password is hunter2")]
    #[case("my API key is hunter2, so go on")]
    #[case("echo ghp_hunter2hunter2hunter2")]
    #[case("mysql -e \"create user a identified by 'hunter2'\"")]
    #[case("echo '-----BEGIN PRIVATE KEY-----\nhunter2'")]
    fn credentials_are_hidden(#[case] command: &str) {
        assert!(!redact(command).contains("hunter2"), "{}", redact(command));
    }

    #[test]
    fn an_ordinary_command_stays() {
        let command = "cd src && rm -rf ../keys/old.txt \"$OUT/\"; git push -f origin main";
        assert_eq!(redact(command), command);
    }
}
