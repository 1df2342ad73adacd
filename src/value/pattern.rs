//! Shell patterns: `*`, `?`, bracket expressions and extglob groups.

use std::collections::BTreeSet;

use super::text;

/// Deeper groups are text. Real patterns nest two or three.
const GROUP_DEPTH: usize = 6;
/// Groups are tried from every position, so against longer texts they are taken to match anything.
const GROUP_TEXT: usize = 256;

#[derive(Clone, Debug)]
pub struct Pattern {
    tokens: Vec<Token>,
    case: Case,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    Exact,
    Folded,
}

#[derive(Clone, Debug)]
enum Token {
    Char(char),
    Any,
    Star,
    Class { negated: bool, members: Vec<Member> },
    Group(Repeat, Vec<Vec<Token>>),
}

/// How often the options of an extglob group match, by the character before its parenthesis.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Repeat {
    /// `@`
    Once,
    /// `?`
    AtMostOnce,
    /// `+`
    AtLeastOnce,
    /// `*`
    AnyNumber,
    /// `!`: anything but one of them.
    Not,
}

impl Repeat {
    fn of(mark: char) -> Option<Self> {
        match mark {
            '@' => Some(Self::Once),
            '?' => Some(Self::AtMostOnce),
            '+' => Some(Self::AtLeastOnce),
            '*' => Some(Self::AnyNumber),
            '!' => Some(Self::Not),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
enum Member {
    Range(char, char),
    Named(fn(char) -> bool),
}

/// Writes `text` into `pattern` so that it matches only itself.
pub fn push_escaped(pattern: &mut String, text: &str) {
    for c in text.chars() {
        if "\\*?[]()|!+@^".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
}

/// The text that a pattern without wildcards matches.
pub fn unescaped(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c })).collect()
}

/// The pattern for a path with Windows' wildcards, which are `*` and `?`. There `name.*` matches `name` too.
pub fn of_windows(written: &str) -> String {
    let (stem, any_extension) = written.strip_suffix(".*").map_or((written, false), |stem| (stem, true));
    let mut pattern = String::new();
    for c in stem.chars() {
        if matches!(c, '*' | '?') { pattern.push(c) } else { push_escaped(&mut pattern, c.encode_utf8(&mut [0; 4])) }
    }
    match any_extension {
        true if stem.is_empty() || stem.ends_with('/') => pattern + ".*",
        true if !stem.ends_with('*') => pattern + "?(.*)",
        _ => pattern,
    }
}

/// `glob` with each `{a,b}` written as the group `@(a|b)`.
pub fn braces_as_groups(glob: &str) -> String {
    let (mut pattern, mut open) = (String::new(), 0_usize);
    for c in glob.chars() {
        match c {
            '{' => {
                open += 1;
                pattern.push_str("@(");
            }
            '}' if open > 0 => {
                open -= 1;
                pattern.push(')');
            }
            ',' if open > 0 => pattern.push('|'),
            other => pattern.push(other),
        }
    }
    pattern
}

/// Whether one name of a glob has a wildcard. A hole is text here: whatever it holds, the directory can't be listed.
pub fn is_wild(name: &str) -> bool {
    !Pattern::new(&name.replace(text::is_hole, "x"), Case::Exact).is_literal()
}

/// Whether `pattern` matches all of `text`, letter case included.
pub fn matches(pattern: &str, text: &str) -> bool {
    Pattern::new(pattern, Case::Exact).matches(text)
}

impl Pattern {
    /// A backslash quotes the next character, and a hole matches anything.
    pub fn new(pattern: &str, case: Case) -> Self {
        let chars: Vec<char> = pattern.chars().map(|c| fold(c, case)).collect();
        Self { tokens: tokens(&chars, 0), case }
    }

    pub fn is_literal(&self) -> bool {
        self.tokens.iter().all(|token| matches!(token, Token::Char(_)))
    }

    /// Whether it picks no names in particular: `*`, `?*`, or all but some, as `!(dist)` does.
    pub fn is_indiscriminate(&self) -> bool {
        let wide = |token: &Token| matches!(token, Token::Star | Token::Group(Repeat::Not, _));
        let narrow = self.tokens.iter().filter(|token| !wide(token));
        let picks = |token: &Token| !matches!(token, Token::Any | Token::Class { negated: true, .. });
        self.tokens.iter().any(wide) && narrow.clone().count() <= 1 && !narrow.clone().any(picks)
    }

    /// Whether it spells out a leading dot, which a glob needs to match a hidden name.
    pub fn starts_with_dot(&self) -> bool {
        fn dotted(tokens: &[Token]) -> bool {
            match tokens.first() {
                Some(Token::Char('.')) => true,
                Some(Token::Group(kind, options)) => {
                    *kind != Repeat::Not && options.iter().any(|option| dotted(option))
                }
                _ => false,
            }
        }
        dotted(&self.tokens)
    }

    pub fn matches(&self, text: &str) -> bool {
        let differs = |token: Option<&Token>, own: Option<char>| matches!(token, Some(Token::Char(wanted)) if own.is_none_or(|c| fold(c, self.case) != *wanted));
        if differs(self.tokens.first(), text.chars().next()) || differs(self.tokens.last(), text.chars().next_back()) {
            return false;
        }
        let chars: Vec<char> = text.chars().map(|c| fold(c, self.case)).collect();
        self.ends(&chars).last() == Some(&chars.len())
    }

    /// As `matches`, but `None` for a match that is only assumed, since a group is nested or the text too long for one.
    pub fn decide(&self, text: &str) -> Option<bool> {
        let is_rough = |token: &Token| matches!(token, Token::Group(_, options) if text.len() > GROUP_TEXT || holds_group(options));
        let matches = self.matches(text);
        if matches && self.tokens.iter().any(is_rough) { None } else { Some(matches) }
    }

    /// The lengths of the prefixes of `text` that match, shortest first.
    pub fn ends(&self, text: &[char]) -> Vec<usize> {
        advance(&self.tokens, text, vec![0])
    }

    /// The same pattern for text that is read backwards.
    pub fn reversed(mut self) -> Self {
        fn reverse(tokens: &mut [Token]) {
            tokens.reverse();
            for token in tokens {
                if let Token::Group(_, options) = token {
                    options.iter_mut().for_each(|option| reverse(option));
                }
            }
        }
        reverse(&mut self.tokens);
        self
    }
}

fn fold(c: char, case: Case) -> char {
    if case == Case::Folded { c.to_lowercase().next().unwrap_or(c) } else { c }
}

fn tokens(mut rest: &[char], depth: usize) -> Vec<Token> {
    let mut tokens = Vec::new();
    // Once a bracket or group is found unclosed, later ones aren't searched, so parsing stays linear.
    let (mut classes, mut groups) = (true, depth < GROUP_DEPTH);
    while let [first, after @ ..] = rest {
        let mut special = None;
        if groups
            && after.first() == Some(&'(')
            && let Some(kind) = Repeat::of(*first)
        {
            special = group(kind, &after[1..], depth);
            groups = special.is_some();
        } else if classes && *first == '[' {
            special = class(after);
            classes = special.is_some();
        }
        let (token, after) = special.unwrap_or(match (first, after) {
            ('\\', [quoted, after @ ..]) => (Token::Char(*quoted), after),
            ('?', _) => (Token::Any, after),
            _ if *first == '*' || text::is_hole(*first) => (Token::Star, after),
            _ => (Token::Char(*first), after),
        });
        if !matches!((&token, tokens.last()), (Token::Star, Some(Token::Star))) {
            tokens.push(token);
        }
        rest = after;
    }
    tokens
}

fn group(kind: Repeat, inside: &[char], depth: usize) -> Option<(Token, &[char])> {
    let (mut options, mut start, mut open, mut at) = (Vec::new(), 0, 0, 0);
    loop {
        match inside.get(at)? {
            '\\' => at += 1,
            '(' => open += 1,
            ')' if open > 0 => open -= 1,
            end @ (')' | '|') if open == 0 => {
                options.push(tokens(&inside[start..at], depth + 1));
                start = at + 1;
                if *end == ')' {
                    return Some((Token::Group(kind, options), &inside[start..]));
                }
            }
            _ => {}
        }
        at += 1;
    }
}

fn class(inside: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(inside.first(), Some('!' | '^'));
    let mut rest = &inside[usize::from(negated)..];
    let mut members = Vec::new();
    loop {
        let (member, after) = match rest {
            [] => return None,
            [']', after @ ..] if !members.is_empty() => return Some((Token::Class { negated, members }, after)),
            ['[', ':', after @ ..] => {
                let length = after.iter().take("xdigit:".len()).position(|c| *c == ':')?;
                (Member::Named(named_class(&after[..length].iter().collect::<String>())), after.get(length + 2..)?)
            }
            ['\\', quoted, after @ ..] => (Member::Range(*quoted, *quoted), after),
            [low, '-', high, after @ ..] if *high != ']' => (Member::Range(*low, *high), after),
            [single, after @ ..] => (Member::Range(*single, *single), after),
        };
        members.push(member);
        rest = after;
    }
}

fn named_class(name: &str) -> fn(char) -> bool {
    match name {
        "alpha" => char::is_alphabetic,
        "alnum" => char::is_alphanumeric,
        "upper" => char::is_uppercase,
        "lower" => char::is_lowercase,
        "space" | "blank" => char::is_whitespace,
        "cntrl" => char::is_control,
        "digit" => |c| c.is_ascii_digit(),
        "xdigit" => |c| c.is_ascii_hexdigit(),
        "punct" => |c| c.is_ascii_punctuation(),
        _ => |c| !c.is_control(),
    }
}

/// Where in `text` the tokens can end if they start at any of `positions`. Both lists are sorted.
fn advance(tokens: &[Token], text: &[char], mut positions: Vec<usize>) -> Vec<usize> {
    for token in tokens {
        let Some(&first) = positions.first() else { break };
        match token {
            Token::Group(kind, options) if text.len() <= GROUP_TEXT => {
                positions = advance_group(*kind, options, text, &positions);
            }
            Token::Star | Token::Group(..) => positions = (first..=text.len()).collect(),
            single => positions.retain_mut(|at| {
                *at += 1;
                text.get(*at - 1).is_some_and(|c| accepts(single, *c))
            }),
        }
    }
    positions
}

fn holds_group(options: &[Vec<Token>]) -> bool {
    options.iter().flatten().any(|token| matches!(token, Token::Group(..)))
}

fn advance_group(kind: Repeat, options: &[Vec<Token>], text: &[char], positions: &[usize]) -> Vec<usize> {
    let repeats = matches!(kind, Repeat::AtLeastOnce | Repeat::AnyNumber);
    // Repetition and negation around another group would cost a power of the text's length.
    if holds_group(options) && (repeats || kind == Repeat::Not) {
        return (positions[0]..=text.len()).collect();
    }
    let once = |from: &[usize]| -> BTreeSet<usize> {
        options.iter().flat_map(|option| advance(option, text, from.to_vec())).collect()
    };
    let mut ends = BTreeSet::new();
    if kind == Repeat::Not {
        for &start in positions {
            let matched = once(&[start]);
            ends.extend((start..=text.len()).filter(|end| !matched.contains(end)));
        }
        return ends.into_iter().collect();
    }
    let mut frontier = positions.to_vec();
    while !frontier.is_empty() {
        frontier = once(&frontier).into_iter().filter(|end| ends.insert(*end) && repeats).collect();
    }
    if matches!(kind, Repeat::AtMostOnce | Repeat::AnyNumber) {
        ends.extend(positions);
    }
    ends.into_iter().collect()
}

fn accepts(token: &Token, c: char) -> bool {
    let holds = |member: &Member| match member {
        Member::Range(low, high) => (*low..=*high).contains(&c),
        Member::Named(test) => test(c),
    };
    match token {
        Token::Char(wanted) => *wanted == c,
        Token::Class { negated, members } => members.iter().any(holds) != *negated,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("*.log", "a.log", true)]
    #[case("*.log", "a.log.1", false)]
    #[case(".[!.]*", ".git", true)]
    #[case(".[!.]*", "..", false)]
    #[case("[[:digit:]]?", "1a", true)]
    #[case("[]a]", "]", true)]
    #[case("[a", "[a", true)]
    #[case(r"\*", "a", false)]
    #[case("!(dist|src)", "dist", false)]
    #[case("!(dist|src)", "docs", true)]
    #[case("+(ab)c", "ababc", true)]
    #[case("?(a)b", "aab", false)]
    #[case("@(a|b*(c))", "bcc", true)]
    fn matches_as_bash_does(#[case] pattern: &str, #[case] text: &str, #[case] expected: bool) {
        assert_eq!(Pattern::new(pattern, Case::Exact).matches(text), expected);
    }
}
