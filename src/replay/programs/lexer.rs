//! Tokens of Python, JavaScript and their like: enough to tell code from strings and comments.

use super::interpreters::Language;
use crate::limits;
use crate::value::escape::{Escapes, unescape};

#[derive(Debug, PartialEq)]
pub enum Token<'t> {
    Name(&'t str),
    Text(String),
    /// An f-string or template literal, with `{…}` around each expression.
    Template(String),
    /// A command line that Perl or Ruby runs where it stands, written as a `Template` is.
    Command(String),
    Symbol(char),
    /// The end of a line outside brackets.
    End,
}

/// Punctuation counts here, so a word of code is a few tokens.
pub const MOST_TOKENS: usize = limits::SYNTAX_NODES * 4;

pub fn tokens(code: &str, language: Language) -> Vec<Token<'_>> {
    let script = language == Language::JavaScript;
    let (mut tokens, mut rest, mut depth) = (Vec::new(), code, 0_usize);
    while let Some(c) = rest.chars().next().filter(|_| tokens.len() < MOST_TOKENS) {
        let name = rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(rest.len());
        let (word, after) = rest.split_at(name);
        let is_prefix = language == Language::Python && word.len() <= 2 && word.chars().all(|c| "rRbBfFuU".contains(c));
        rest = match c {
            _ if after.starts_with(['"', '\'', '`']) && (word.is_empty() || is_prefix) => {
                string(after, word, language, &mut tokens)
            }
            '%' | 'q' if let Some((line, after)) = quoted_command(rest, language) => {
                tokens.push(Token::Command(with_braces(line, language)));
                after
            }
            '#' if !script => skip_to(rest, "\n"),
            '/' if script && rest.starts_with("//") => skip_to(rest, "\n"),
            '/' if script && rest.starts_with("/*") => skip_to(rest, "*/").get(2..).unwrap_or(""),
            '/' if script && expects_operand(tokens.last()) => until_unescaped(&rest[1..], "/", Lines::One).1,
            _ if !word.is_empty() => {
                tokens.push(Token::Name(word));
                after
            }
            _ => {
                match c {
                    '(' | '[' => depth += 1,
                    ')' | ']' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                if !c.is_whitespace() {
                    tokens.push(Token::Symbol(c));
                } else if c == '\n' && depth == 0 {
                    tokens.push(Token::End);
                }
                &rest[c.len_utf8()..]
            }
        };
    }
    tokens
}

/// Ruby's `%x(…)` and Perl's `qx(…)`, and the text after it.
fn quoted_command(text: &str, language: Language) -> Option<(&str, &str)> {
    let rest = text.strip_prefix(if language == Language::Ruby { "%x" } else { "qx" })?;
    let closer = ["()", "{}", "[]", "//"].iter().find(|pair| rest.starts_with(&pair[..1]))?;
    matches!(language, Language::Perl | Language::Ruby).then(|| until_unescaped(&rest[1..], &closer[1..], Lines::Many))
}

/// A string of Ruby's or Perl's as a template. Perl's `$name` becomes an expression too.
fn with_braces(body: &str, language: Language) -> String {
    let body = body.replace('{', "{{");
    if language == Language::Ruby { body.replace("#{{", "{") } else { body.replace('$', "{$}") }
}

/// Whether a slash here starts a regular expression, rather than a division.
fn expects_operand(last: Option<&Token<'_>>) -> bool {
    matches!(last, None | Some(Token::End | Token::Symbol('(' | ',' | '=' | ':' | '[' | '!' | '&' | '|' | '?' | ';')))
}

fn skip_to<'t>(text: &'t str, end: &str) -> &'t str {
    &text[text.find(end).unwrap_or(text.len())..]
}

#[derive(PartialEq)]
enum Lines {
    One,
    Many,
}

/// The text before `end`, and the text after it.
fn until_unescaped<'t>(text: &'t str, end: &str, lines: Lines) -> (&'t str, &'t str) {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '\n' if lines == Lines::One => return text.split_at(at),
            _ if let Some(after) = text[at..].strip_prefix(end) => return (&text[..at], after),
            _ => {}
        }
    }
    (text, "")
}

fn string<'t>(text: &'t str, prefix: &str, language: Language, tokens: &mut Vec<Token<'t>>) -> &'t str {
    let tripled = language == Language::Python && (text.starts_with("'''") || text.starts_with("\"\"\""));
    let (quote, inside) = text.split_at(if tripled { 3 } else { 1 });
    let (body, rest) = until_unescaped(inside, quote, if tripled || quote == "`" { Lines::Many } else { Lines::One });
    let body = if prefix.contains(['r', 'R']) { body.to_owned() } else { unescape(body, Escapes::Format) };
    tokens.push(match quote {
        "`" if matches!(language, Language::Perl | Language::Ruby) => Token::Command(with_braces(&body, language)),
        "\"" if language == Language::Ruby && body.contains("#{") => Token::Template(with_braces(&body, language)),
        "`" => Token::Template(body.replace('{', "{{").replace("${{", "{")),
        _ if prefix.contains(['f', 'F']) => Token::Template(body),
        _ => Token::Text(body),
    });
    rest
}
