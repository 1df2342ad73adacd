//! The SQL statements that wipe data.

use sqlparser::dialect::Dialect as SqlDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Expendable, Language, is_test_name};
use crate::limits::{self, Limit};
use crate::replay::programs::listed;
use crate::value::text;

const STATEMENT_SHOWN: usize = 60;

/// Only the tokenizer is used. The crate's own dialects would link its whole parser, which is larger than rootfence.
impl SqlDialect for Language {
    fn supports_hash_comment(&self) -> bool {
        *self == Self::MySql
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_' || c == '$'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        *self == Self::MySql
    }

    fn supports_string_escape_constant(&self) -> bool {
        *self == Self::Sql
    }
}

pub(super) fn wipes_in(language: Language, text: &str, expendable: Expendable) -> Result<Vec<String>, Limit> {
    let lower = text.to_ascii_lowercase();
    if !["drop", "truncate", "delete", "update"].iter().any(|word| lower.contains(word)) {
        return Ok(Vec::new());
    }
    if text.len() > limits::SCRIPT_BYTES {
        return Err(Limit::ScriptSize);
    }
    let is_rolled_back =
        lower.trim_start().starts_with("begin") && lower.trim_end_matches([';', ' ', '\n']).ends_with("rollback");
    if is_rolled_back && language == Language::Sql && !lower.contains("commit") && !lower.contains("end;") {
        return Ok(Vec::new());
    }
    let mut temporary = Vec::new();
    let found = statements(&language, text).filter_map(|words| {
        let keywords: Vec<String> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
        let keywords: Vec<&str> = keywords.iter().map(String::as_str).collect();
        let is_filler =
            |word: &&&str| listed(&["table", "if", "not", "exists", "from", "only", "temp", "temporary"], word);
        let subject = keywords.iter().skip(1).find(|word| !is_filler(word)).map(|word| (*word).to_owned());
        if matches!(keywords[..], ["create", "temp" | "temporary", ..]) {
            temporary.extend(subject);
            return None;
        }
        let is_listed_too =
            |word: &&&str| matches!(keywords[0], "drop" | "truncate") && !listed(&[",", "cascade", "restrict"], word);
        let mut others = keywords.iter().skip(1).filter(|word| !is_filler(word)).skip(1).filter(is_listed_too);
        let is_temporary = subject.is_some_and(|name| temporary.contains(&name))
            && others.all(|name| temporary.iter().any(|known| known == name));
        let is_expendable = match dropped_database(language, &keywords) {
            Some(name) => expendable != Expendable::Nothing && is_test_name(name),
            None => expendable == Expendable::All,
        };
        (wipes(&keywords) && !is_temporary && !is_expendable)
            .then(|| format!("run {}", text::shorten(&words.join(" "), STATEMENT_SHOWN)))
    });
    Ok(found.collect())
}

fn dropped_database<'k>(language: Language, keywords: &[&'k str]) -> Option<&'k str> {
    let (["drop", kind, "if", "exists", name, ..] | ["drop", kind, name, ..]) = keywords else { return None };
    (*kind == "database" || (*kind == "schema" && language == Language::MySql)).then_some(name)
}

fn wipes(keywords: &[&str]) -> bool {
    match keywords {
        ["drop", "temporary", ..] => false,
        // A migration makes these again, and they hold no rows.
        ["drop", "index" | "view" | "trigger" | "policy" | "function" | "procedure", ..] => {
            keywords.contains(&"cascade")
        }
        ["drop" | "truncate", ..] => true,
        ["alter", "table", ..] => {
            // `COLUMN` may be left out, so it is whatever else can't be dropped.
            #[rustfmt::skip]
            const HOLD_NO_DATA: &[&str] = &[
                "constraint", "default", "not", "index", "key", "primary", "foreign", "check", "identity", "expression",
                "trigger",
            ];
            keywords.windows(2).any(|pair| pair[0] == "drop" && !listed(HOLD_NO_DATA, pair[1]))
        }
        ["delete" | "update", ..] => !keywords.contains(&"where"),
        ["explain", "analyze", "verbose", rest @ ..] | ["explain", "analyze", rest @ ..]
            if rest.first() != Some(&"explain") =>
        {
            wipes(rest)
        }
        ["with", rest @ ..] => rest
            .iter()
            .position(|word| listed(&["select", "insert", "delete", "update"], word))
            .is_some_and(|at| wipes(&rest[at..])),
        _ => false,
    }
}

/// Each statement's words, without those in parentheses. Strings and comments are left out, and quoted names keep a quote.
fn statements<'t>(dialect: &'t dyn SqlDialect, text: &'t str) -> impl Iterator<Item = Vec<String>> + 't {
    /// Tokens take some fifty times the room of their text, so a dump is read in pieces of about this size.
    const PIECE: usize = 1 << 18;
    let mut rest = text;
    let pieces = std::iter::from_fn(move || {
        let from = rest.ceil_char_boundary(PIECE);
        let end = rest[from..]
            .find(";\n")
            .filter(|at| *at < PIECE)
            .map_or(rest.ceil_char_boundary(2 * PIECE), |at| from + at + 2);
        let piece;
        (piece, rest) = rest.split_at(end);
        (!piece.is_empty()).then_some(piece)
    });
    let mut is_in_rows = false;
    pieces.flat_map(move |piece| {
        let sql: String = piece.split_inclusive('\n').filter(|line| is_sql(line, &mut is_in_rows)).collect();
        let mut tokens = Vec::new();
        // The client runs the statements before a malformed one, so the tokens up to there count.
        let _ = Tokenizer::new(dialect, &sql).tokenize_with_location_into_buf(&mut tokens);
        let (mut statements, mut words, mut outer) = (Vec::new(), Vec::<String>::new(), Vec::new());
        for token in tokens {
            match token.token {
                Token::SemiColon => statements.push(std::mem::take(&mut words)),
                Token::LParen => outer.push(std::mem::take(&mut words)),
                // `WITH gone AS (DELETE …)` holds a statement of its own.
                Token::RParen => {
                    let inner = std::mem::replace(&mut words, outer.pop().unwrap_or_default());
                    let is = |word: Option<&String>, keyword: &str| {
                        word.is_some_and(|word| word.eq_ignore_ascii_case(keyword))
                    };
                    if is(words.last(), "as") {
                        statements.push(inner);
                    } else if is(words.last(), "explain") {
                        let runs = inner.iter().position(|word| is(Some(word), "analyze"));
                        words.extend(
                            runs.filter(|at| !is(inner.get(at + 1), "false") && !is(inner.get(at + 1), "off"))
                                .map(|at| inner[at].clone()),
                        );
                    }
                }
                Token::DollarQuotedString(block)
                    if words.first().is_some_and(|first| first.eq_ignore_ascii_case("do")) =>
                {
                    let body =
                        block.value.replace('$', "").to_ascii_lowercase().replace("begin", ";").replace(" then", ";");
                    statements.extend(self::statements(dialect, &body).collect::<Vec<_>>());
                }
                Token::Period => words.last_mut().into_iter().for_each(|last| last.push('.')),
                Token::Word(word) => match words.last_mut().filter(|last| last.ends_with('.')) {
                    Some(last) => last.push_str(&word.to_string()),
                    None => words.push(word.to_string()),
                },
                _ => {}
            }
        }
        statements.push(words);
        statements
    })
}

/// Whether `line` is neither one of a client's own commands (`\c db`, `.mode csv`) nor a row after `COPY … FROM stdin`.
fn is_sql(line: &str, is_in_rows: &mut bool) -> bool {
    let line = line.trim();
    if *is_in_rows {
        *is_in_rows = line != "\\.";
        return false;
    }
    let is_copy =
        line.trim_start_matches('\\').get(.."copy ".len()).is_some_and(|start| start.eq_ignore_ascii_case("copy "));
    *is_in_rows = is_copy && line.to_ascii_lowercase().contains("from stdin");
    !line.starts_with(['\\', '.'])
}
