//! What the words of a piece of shell text show that it may do. Sifting goes by these.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::concern::{DESTRUCTIVE, DESTRUCTIVE_IN_CODE};
use super::hazards::GENERATORS;
use crate::value::text;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signs {
    /// It removes something, names a secret, or runs other code or a program that reaches beyond this machine's files.
    pub is_grave: bool,
    /// It redirects into a file, or runs a program that writes or shows those that it is given.
    pub uses_files: bool,
    /// It spells a path that [may lead out](leads_out), anywhere in its text.
    pub leads_out: bool,
    /// Such a path is among the files that it uses.
    pub uses_outer_files: bool,
    /// It assigns, ends a loop or the shell, or otherwise changes what later commands do.
    pub steers: bool,
    /// It changes the directory or ends the shell, which no caller can do without knowing.
    pub turns: bool,
}

/// What a word is used as.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// Where a command's name may stand.
    Name,
    Word,
    Expanded,
    /// Expanded in a path that is given to such a program, or removed.
    InPath,
    /// Not one word, but a command that begins with a variable.
    Run,
    Assigned,
    Local,
}

#[derive(Clone, Copy)]
enum Meaning {
    Destroys,
    Grave,
    UsesFiles,
    Steers,
    Turns,
}

/// What follows a dot in the names of credential files.
const SECRETS: &[&str] = &["env", "ssh", "aws", "netrc", "npmrc", "pem"];
const RUNNING_CODE: &[&str] = &["source", "eval", "trap", "py", "pl", "rb"];
#[rustfmt::skip]
const STEERING: &[&str] = &[
    "return", "break", "continue", "exec", "shift", "set", "shopt", "unset", "export", "local", "declare",
    "typeset", "readonly", "read", "mapfile", "readarray", "getopts", "let", "function",
];
const BEFORE_COMMAND: &[&str] =
    &["if", "then", "else", "elif", "while", "until", "do", "!", "{", "command", "exec", "time"];
/// Paths that scripts name all the time, and that hold nothing.
const HARMLESS_PATHS: &[&str] = &["/dev/null", "/dev/zero", "/dev/std", "/dev/urandom", "/dev/tty", "/tmp/"];

/// Only a call that sifts pays for this.
static MEANINGS: LazyLock<FxHashMap<&str, Meaning>> = LazyLock::new(|| {
    let lists = [
        (DESTRUCTIVE, Meaning::Destroys),
        (DESTRUCTIVE_IN_CODE, Meaning::Grave),
        (RUNNING_CODE, Meaning::Grave),
        (STEERING, Meaning::Steers),
        (&["cd", "pushd", "popd", "exit"], Meaning::Turns),
        (&["mkdir"], Meaning::Steers),
        (&["--hidden"], Meaning::Grave),
    ];
    let words = lists.into_iter().flat_map(|(words, meaning)| words.iter().map(move |word| (*word, meaning)));
    let on_files = super::names_of_file_programs().map(|name| (name, Meaning::UsesFiles));
    on_files.chain(super::far_reaching_names().map(|name| (name, Meaning::Grave))).chain(words).collect()
});

/// Whether a word of `text` may be a path that leaves the working directory, is all of it, or is a hidden file's.
pub fn leads_out(text: &str) -> bool {
    let is_outward = |(at, byte): (usize, u8)| match byte {
        b'~' | b'/' => begins_word(text, at) && !is_harmless(&text[at..]),
        b'.' => begins_word(text, at) || text[..at].ends_with('/'),
        b'*' => begins_word(text, at) && text[at + 1..].chars().next().is_none_or(char::is_whitespace),
        b'$' => text[at + 1..].trim_start_matches('{').starts_with("HOME"),
        _ => false,
    };
    text.bytes().enumerate().any(is_outward)
}

fn begins_word(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches(['"', '\'']);
    before.is_empty() || before.ends_with([' ', '\t', '=', '>', '<', '(', '`', ';', '&', '|', '-'])
}

fn is_harmless(path: &str) -> bool {
    HARMLESS_PATHS.iter().any(|harmless| path.starts_with(harmless))
}

impl Signs {
    /// `visit` is given each word.
    pub fn of<'t>(text: &'t str, mut visit: impl FnMut(&'t str, Use)) -> Self {
        let mut signs = Self::default();
        let mut is_continued = false;
        for line in text.lines().map(str::trim_start).filter(|line| !line.starts_with('#')) {
            let mut paths = Vec::from_iter(is_continued.then_some(line));
            for (before, word, after) in words(line) {
                let how = use_of(before, word, after);
                match meaning(before, word) {
                    Some(Meaning::Destroys) => {
                        signs.is_grave = true;
                        paths.push(after);
                    }
                    Some(Meaning::Grave) => signs.is_grave = true,
                    Some(Meaning::UsesFiles) => paths.push(after),
                    Some(Meaning::Steers) => signs.steers = true,
                    Some(Meaning::Turns) => signs.turns = true,
                    None => {}
                }
                signs.steers |= how == Use::Assigned || after.trim_start().starts_with("()");
                visit(if matches!(how, Use::Name | Use::Word) { word } else { variable(word) }, how);
                if how != Use::Expanded && line.starts_with("local ") && before.ends_with(' ') {
                    visit(word, Use::Local);
                }
            }
            paths.truncate(1);
            is_continued = !paths.is_empty() && line.ends_with('\\');
            for target in paths.into_iter().chain(redirected_to(line)) {
                (signs.uses_files, signs.uses_outer_files) = (true, signs.uses_outer_files || leads_out(target));
                let expanded =
                    words(target).filter(|(before, word, after)| use_of(before, word, after) == Use::Expanded);
                expanded.for_each(|(_, word, _)| visit(variable(word), Use::InPath));
            }
            run_variables(line).for_each(|command| visit(command, Use::Run));
            // `./tidy` and `. lib`.
            let runs_file = |at: usize| line[at + 1..].starts_with(['/', ' ']) && begins_word(line, at);
            let names_secret = |at: usize| SECRETS.iter().any(|name| line[at + 1..].starts_with(name));
            signs.is_grave = signs.is_grave
                || memchr::memchr_iter(b'.', line.as_bytes()).any(|at| runs_file(at) || names_secret(at))
                || line.contains("credentials");
            signs.leads_out = signs.leads_out || leads_out(line);
        }
        signs
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            is_grave: self.is_grave || other.is_grave,
            uses_files: self.uses_files || other.uses_files,
            leads_out: self.leads_out || other.leads_out,
            uses_outer_files: self.uses_outer_files || other.uses_outer_files,
            steers: self.steers || other.steers,
            turns: self.turns || other.turns,
        }
    }
}

fn meaning(before: &str, word: &str) -> Option<Meaning> {
    let lower = word.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| word.to_ascii_lowercase());
    let word = lower.as_deref().unwrap_or(word);
    let plainer = match word {
        _ if word.starts_with(GENERATORS) => Some(GENERATORS),
        // In a format, a word may follow `\n` or `\t`.
        _ if before.ends_with('\\') => word.strip_prefix(['n', 't']),
        _ => word.strip_suffix(['2', '3']),
    };
    MEANINGS.get(word).or_else(|| MEANINGS.get(plainer?)).copied()
}

fn use_of(before: &str, word: &str, after: &str) -> Use {
    let (before, after) = (before.as_bytes(), after.as_bytes());
    let is_expanded = before.iter().rfind(|byte| !matches!(byte, b'{' | b'!' | b'#')) == Some(&b'$');
    match (before.last(), after) {
        (Some(b'{'), [b'=', ..] | [b':', b'=', ..]) if is_expanded => Use::Assigned,
        _ if is_expanded => Use::Expanded,
        (None | Some(b' ' | b'\t' | b';' | b'(' | b'&' | b'|'), [b'=', ..] | [b'+', b'=', ..])
            if !word.contains('-') =>
        {
            Use::Assigned
        }
        _ if may_begin_command(before) => Use::Name,
        _ => Use::Word,
    }
}

/// Whether a command may begin after `before`: at the start, or after an operator, keyword, assignment or redirection.
fn may_begin_command(before: &[u8]) -> bool {
    match before.trim_ascii_end() {
        [] | [.., b';' | b'&' | b'|' | b'(' | b')'] => true,
        [earlier @ .., b'`'] if earlier.last() != Some(&b'\\') => true,
        trimmed if trimmed.len() < before.len() => {
            let last = trimmed.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
            last.iter().any(|byte| matches!(byte, b'=' | b'>' | b'<'))
                || BEFORE_COMMAND.iter().any(|keyword| keyword.as_bytes() == last)
        }
        _ => false,
    }
}

/// A variable's name ends at a dash.
fn variable(word: &str) -> &str {
    word.split('-').next().unwrap_or(word)
}

/// The commands that begin with a variable, from there on. Assignments and wrappers such as `sudo` may come before it.
fn run_variables(line: &str) -> impl Iterator<Item = &str> {
    let is_passed = |word: &&str| {
        word.contains('=') || BEFORE_COMMAND.contains(word) || (!word.contains('$') && super::wrappers::knows(word))
    };
    let line = if line.contains('$') { line } else { "" };
    line.split([';', '&', '|', '(', ')', '`']).filter(|command| command.contains('$')).filter_map(move |command| {
        let first = command.split_whitespace().find(|word| !is_passed(word))?;
        command.find(first).filter(|_| whole_variable(first).is_some()).map(|at| &command[at..])
    })
}

/// The name in a word such as `"$NAME"`, which is `@` for any of the arguments.
pub fn whole_variable(word: &str) -> Option<&str> {
    let name = word.trim_matches('"').strip_prefix('$')?.trim_matches(['{', '}']).trim_end_matches("[@]");
    if name.starts_with(|c: char| c.is_ascii_digit() || "@*".contains(c)) {
        Some("@")
    } else {
        text::is_name(name).then_some(name)
    }
}

/// Whether a command that begins with `value` is told by that, and not by the words after it.
pub fn is_program(value: &str) -> bool {
    text::known_prefix(value).split_whitespace().next().is_some_and(|first| !super::wrappers::knows(first))
}

/// The word after each `>`, unless that is a descriptor or holds nothing.
fn redirected_to(line: &str) -> impl Iterator<Item = &str> {
    let targets = line.split('>').skip(1).filter_map(|rest| rest.split_whitespace().find(|word| *word != "&"));
    targets.filter(|target| {
        !target.starts_with("&1") && !target.starts_with("&2") && !is_harmless(target.trim_start_matches('"'))
    })
}

/// Each word with the text before and after it.
fn words(line: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let is_in_word = |byte: u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-');
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + line[end..].bytes().position(is_in_word)?;
        end = line[start..].bytes().position(|byte| !is_in_word(byte)).map_or(line.len(), |length| start + length);
        Some((&line[..start], &line[start..end], &line[end..]))
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const NONE: Signs = Signs {
        is_grave: false,
        uses_files: false,
        leads_out: false,
        uses_outer_files: false,
        steers: false,
        turns: false,
    };
    const USES_OUTER_FILES: Signs = Signs { uses_files: true, leads_out: true, uses_outer_files: true, ..NONE };

    #[rstest]
    #[case("cc -O2 -o app main.c 2>/dev/null >&2", NONE)]
    #[case("# rm -rf build", NONE)]
    #[case("$RM x", Signs { is_grave: true, uses_files: true, ..NONE })]
    #[case("./tidy", Signs { is_grave: true, leads_out: true, ..NONE })]
    #[case("docker compose down -v", Signs { is_grave: true, ..NONE })]
    #[case("some-tool ../in.txt > out.txt", Signs { uses_files: true, leads_out: true, ..NONE })]
    #[case("cp a \\\n \"$HOME/a\"", USES_OUTER_FILES)]
    #[case("echo x >/etc/hosts", USES_OUTER_FILES)]
    #[case("cat web/.env", Signs { is_grave: true, ..USES_OUTER_FILES })]
    #[case(": ${A:=b}", Signs { steers: true, ..NONE })]
    #[case("cd src", Signs { turns: true, ..NONE })]
    fn signs_are_read_from_words_and_marks(#[case] text: &str, #[case] signs: Signs) {
        assert_eq!(Signs::of(text, |_, _| {}), signs);
    }
}
