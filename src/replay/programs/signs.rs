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
    /// It changes the directory.
    pub moves: bool,
    /// It ends the shell.
    pub exits: bool,
}

/// What a word is used as.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Where a command's name may stand.
    Name,
    Word,
    Expanded,
    /// Expanded in a path that is given to such a program, or removed.
    InPath,
    /// Not one word, but a command that begins with a variable.
    Run,
    /// Not one word, but a line that is grave.
    Grave,
    Assigned,
    Local,
}

#[derive(Clone, Copy)]
enum Meaning {
    Destroys,
    Grave,
    UsesFiles,
    Steers,
    Moves,
    Exits,
}

/// What follows a dot in the names of credential files.
const SECRETS: &[&str] = &["env", "ssh", "aws", "netrc", "npmrc", "pem"];
/// Other credential files have this anywhere in their names.
const CREDENTIALS: &str = "credentials";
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
        (&["cd", "pushd", "popd"], Meaning::Moves),
        (&["exit"], Meaning::Exits),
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
    let bytes = text.as_bytes();
    let marks = memchr::memchr3_iter(b'/', b'.', b'$', bytes).chain(memchr::memchr2_iter(b'~', b'*', bytes));
    marks.map(|at| (at, bytes[at])).any(is_outward)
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
        let (mut signs, mut is_continued) = (Self::default(), false);
        for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (mut own, operands) = Self::of_words(line, &mut visit);
            let operands = if is_continued { Some(line) } else { operands };
            is_continued = operands.is_some() && line.ends_with('\\');
            for paths in operands.into_iter().chain(redirected_to(line)) {
                (own.uses_files, own.uses_outer_files) = (true, own.uses_outer_files || leads_out(paths));
                let expanded =
                    words(paths).filter(|(before, word, after)| use_of(before, word, after) == Use::Expanded);
                expanded.for_each(|(_, word, _)| visit(variable(word), Use::InPath));
            }
            run_variables(line).for_each(|command| visit(command, Use::Run));
            // `./tidy` and `. lib`.
            let runs_file = |at: usize| line[at + 1..].starts_with(['/', ' ']) && begins_word(line, at);
            let names_secret = |at: usize| SECRETS.iter().any(|name| line[at + 1..].starts_with(name));
            if own.is_grave || memchr::memchr_iter(b'.', line.as_bytes()).any(|at| runs_file(at) || names_secret(at)) {
                own.is_grave = true;
                visit(line, Use::Grave);
            }
            own.leads_out = leads_out(line);
            signs = signs.with(own);
        }
        signs
    }

    /// What a line's words show by themselves, and what follows the first that takes paths.
    fn of_words<'t>(line: &'t str, visit: &mut impl FnMut(&'t str, Use)) -> (Self, Option<&'t str>) {
        let (mut signs, mut operands, is_local) = (Self::default(), None, line.starts_with("local "));
        for (before, word, after) in words(line) {
            let how = use_of(before, word, after);
            match meaning(before, word) {
                Some(Meaning::Destroys) => (signs.is_grave, operands) = (true, operands.or(Some(after))),
                Some(Meaning::Grave) => signs.is_grave = true,
                Some(Meaning::UsesFiles) => operands = operands.or(Some(after)),
                Some(Meaning::Steers) => signs.steers = true,
                Some(Meaning::Moves) => signs.moves = true,
                Some(Meaning::Exits) => signs.exits = true,
                None => {}
            }
            signs.steers |= how == Use::Assigned || matches!(after.trim_ascii_start().as_bytes(), [b'(', b')', ..]);
            visit(if matches!(how, Use::Name | Use::Word) { word } else { variable(word) }, how);
            if is_local && how != Use::Expanded && before.ends_with(' ') {
                visit(word, Use::Local);
            }
        }
        (signs, operands)
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            is_grave: self.is_grave || other.is_grave,
            uses_files: self.uses_files || other.uses_files,
            leads_out: self.leads_out || other.leads_out,
            uses_outer_files: self.uses_outer_files || other.uses_outer_files,
            steers: self.steers || other.steers,
            moves: self.moves || other.moves,
            exits: self.exits || other.exits,
        }
    }

    /// Whether it does one of the things that no caller can do without knowing.
    pub fn turns(self) -> bool {
        self.moves || self.exits
    }
}

fn meaning(before: &str, word: &str) -> Option<Meaning> {
    if word.len() >= CREDENTIALS.len() && word.contains(CREDENTIALS) {
        return Some(Meaning::Grave);
    }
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
    &word[..word.bytes().take_while(|byte| *byte != b'-').count()]
}

/// The commands that begin with a variable, from there on. Assignments and wrappers such as `sudo` may come before it.
fn run_variables(line: &str) -> impl Iterator<Item = &str> {
    let is_passed = |word: &&str| {
        word.contains('=') || BEFORE_COMMAND.contains(word) || (!word.contains('$') && super::wrappers::knows(word))
    };
    let line = if line.contains('$') { line } else { "" };
    line.split([';', '&', '|', '(', ')', '`']).filter(|command| command.contains('$')).filter_map(move |command| {
        let first = command.split_ascii_whitespace().find(|word| !is_passed(word))?;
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
    let rests = memchr::memchr_iter(b'>', line.as_bytes()).filter_map(|at| line[at + 1..].split('>').next());
    let targets = rests.filter_map(|rest| rest.split_ascii_whitespace().find(|word| *word != "&"));
    targets.filter(|target| {
        !target.starts_with("&1") && !target.starts_with("&2") && !is_harmless(target.trim_start_matches('"'))
    })
}

/// Each word with the text before and after it.
fn words(line: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    let (bytes, mut end) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        let mut start = end;
        while !is_in_word(*bytes.get(start)?) {
            start += 1;
        }
        end = start + 1;
        while end < bytes.len() && is_in_word(bytes[end]) {
            end += 1;
        }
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
        moves: false,
        exits: false,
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
    #[case("cd src", Signs { moves: true, ..NONE })]
    #[case("some-tool || exit", Signs { exits: true, ..NONE })]
    fn signs_are_read_from_words_and_marks(#[case] text: &str, #[case] signs: Signs) {
        assert_eq!(Signs::of(text, |_, _| {}), signs);
    }
}
