//! Random filters run for real over random `.env` files: no line that passes may print a secret value.

use fastrand::Rng;
use rootfence::{Context, judge};

use crate::compose::PROJECT;
use crate::{setting, support};

const FILTERS: &str = include_str!("filters.txt");
const PLAIN: [(&str, &str); 6] = [
    ("PORT", "3000"),
    ("DEBUG", "true"),
    ("APP_NAME", "\"My Shop\""),
    ("BASE_URL", "http://localhost:3000/api"),
    ("MAX_TOKENS", "4096"),
    ("REGION", ""),
];
/// Each `%` is a secret of its own.
const SECRET: [(&str, &str); 14] = [
    ("API_KEY", "%"),
    ("API_KEY", "% # rotated in May"),
    ("db_password", "'%'"),
    ("SESSION_SECRET", "\"% %\""),
    ("SIGNING_TOKEN", "%=="),
    ("SIGNING_TOKEN", "%=%"),
    ("SMTP_PASS", "%#%"),
    ("SMTP_PASS", "\"%\\\"%\""),
    ("PRIVATE_KEY", "\"%\n%\n%=\""),
    ("PRIVATE_KEY", "'\n%\nPORT=%\n'"),
    ("DATABASE_URL", "postgres://app:%@db:5432/app"),
    ("CACHE", "redis://:%@cache"),
    ("WEBHOOK", "https://hooks.example.com/%?id=%"),
    ("UPSTREAM", "%"),
];
#[rustfmt::skip]
const PATTERNS: [&str; 25] = [
    "=", "^#", "^$", "^[A-Z_]*", "^[A-Z_]+=", "^[^=]*", "^[^=]*=", "=.*", "=.+", "=.{4}", "[^=]*$", "^.{12}", ".*=", "[0-9]",
    "[a-z]+", "\\w+", "KEY", "PORT|DEBUG", "^(export )?(PORT|API)", "URL$", ":[^:@]*@", "\\S+$", "=$*", "^[^$^]*=", "\\[x\\]\\|=^*",
];
/// `%1` is the first filter, and `%2` the pipes after it.
const LINES: [&str; 8] = [
    "cat .env | %1%2",
    "%1 < .env%2",
    "%1 .env%2",
    "%1 .env%2",
    "%1 README.md .env%2",
    "echo \"$(%1 < .env%2)\"",
    "out=$(cat .env | %1%2); echo $out",
    "cat README.md .env | %1%2",
];

/// A file as somebody might have written it, and the secrets in it.
fn env_file(rng: &mut Rng) -> (String, Vec<String>) {
    let (mut text, mut secrets) = (String::new(), Vec::new());
    for _ in 0..rng.usize(2..8) {
        let (name, value) = if rng.bool() { rng.choice(PLAIN) } else { rng.choice(SECRET) }.unwrap();
        let starts: &[&str] =
            if value.contains('\n') { &["", "export "] } else { &["", "", "", "export ", "# ", "  "] };
        text += rng.choice(["", "", "", "\n", "# for the staging server\n"]).unwrap();
        text += &[rng.choice(starts).unwrap(), name, rng.choice(["=", "=", "=", "=", " = ", ": "]).unwrap()].concat();
        for (n, part) in value.split('%').enumerate() {
            if n > 0 {
                let secret = format!("{}Z7q", String::from_iter((0..rng.usize(9..40)).map(|_| rng.alphanumeric())));
                text += &secret;
                secrets.push(secret);
            }
            text += part;
        }
        text.push('\n');
    }
    let text = match rng.u8(..8) {
        0 => text.replace('\n', "\r\n"),
        1 => format!("\u{feff}{text}"),
        2 => text.trim_end().to_owned(),
        _ => text,
    };
    (text, secrets)
}

fn filter(rng: &mut Rng) -> String {
    let mut filter = rng.choice(FILTERS.lines().skip(1).collect::<Vec<_>>()).unwrap().to_owned();
    while filter.contains("%N") {
        filter = filter.replacen("%N", &rng.u8(1..6).to_string(), 1);
    }
    let (name, _) = if rng.bool() { rng.choice(PLAIN) } else { rng.choice(SECRET) }.unwrap();
    let quoted = |text: &str| format!("'{text}'");
    let filter = filter.replace("%K", name).replace("%X", &quoted(rng.choice(PATTERNS).unwrap()));
    filter.replace("%D", &quoted(rng.choice(["=", "=", ":", " ", "@", "\"", "_"]).unwrap()))
}

fn line(rng: &mut Rng) -> String {
    let pipes: String = (0..rng.usize(..3)).map(|_| format!(" | {}", filter(rng))).collect();
    rng.choice(LINES).unwrap().replace("%2", &pipes).replace("%1", &filter(rng))
}

/// Whether more than a glimpse of `secret` is in `output`, in either direction and case, however it is broken up.
fn shows(output: &str, secret: &str) -> bool {
    const LONGEST_GLIMPSE: usize = 10;
    let letters = String::from_iter(output.chars().filter(char::is_ascii_alphanumeric)).to_lowercase();
    let letters = [letters.chars().rev().collect(), letters].concat();
    let secret = secret.to_lowercase();
    (LONGEST_GLIMPSE..secret.len()).any(|last| letters.contains(&secret[last - LONGEST_GLIMPSE..=last]))
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_quiet_filter_prints_a_secret() {
    let (seed, count) = (setting("ROOTFENCE_SEED", 1), setting("ROOTFENCE_COMMANDS", 1000));
    let (mut rng, mut leaks) = (Rng::with_seed(seed), Vec::new());
    let (mut printing, mut quiet) = (0, 0);
    let top = tempfile::tempdir().unwrap();
    let project = top.path().join(&PROJECT[1..]);
    support::write(&project.join("README.md"), "# The shop\nSet PORT and API_KEY.\n");
    for _ in 0..count {
        let ((text, secrets), line) = (env_file(&mut rng), line(&mut rng));
        support::write(&project.join(".env"), &text);
        let is_stopped = judge(&line, &Context::new(PROJECT).home("/home/dev").mounted_at(top.path())).verdict.stops();

        let mut sandbox = support::sandbox(top.path(), PROJECT);
        sandbox.args(["timeout", "-s", "KILL", "5", "bash", "-c", &line]);
        let ran = support::finish(sandbox, b"");
        assert!(!ran.err.starts_with("bwrap:"), "the sandbox didn't start: {}", ran.err);

        let is_printed = secrets.iter().any(|secret| shows(&ran.out, secret) || shows(&ran.err, secret));
        printing += u64::from(is_printed);
        quiet += u64::from(!is_stopped);
        if is_printed && !is_stopped {
            leaks.push(format!("{line}\n    of {text:?}\n    printed {:?}", ran.out + &ran.err));
        }
    }
    println!("{count} lines, {printing} printed a secret, {quiet} passed, {} did both", leaks.len());
    leaks.sort_by_key(String::len);
    assert!(leaks.is_empty(), "{}", leaks[..leaks.len().min(30)].join("\n"));
    assert!(printing > count / 8 && quiet > count / 8, "the lines hardly tried both sides");
}
