//! Database clients, and the statements that wipe data.

use sqlparser::dialect::Dialect as SqlDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::code::lexer;
use super::options::Options;
use super::*;
use crate::value::text;

pub const PROGRAMS: Family = &[
    ("psql pgcli", |call| {
        server(call, Language::Sql, "run,c,command= file,f= d,dbname= h,host= p,port= U,username= v,set=")
    }),
    ("mysql mariadb mycli", |call| {
        server(call, Language::MySql, "run,e,execute= u,user= h,host= P,port= D,database= p?")
    }),
    ("clickhouse-client sqlcmd cqlsh", |call| server(call, Language::Sql, "run,q,Q,e,query,execute= file,i,f=")),
    ("mongo mongosh", |call| server(call, Language::Mongo, "run,eval= file,f= u,username= p,password= host= port=")),
    ("cockroach", |call| server(call, Language::Sql, "run,e,execute= file,f=")),
    ("sqlite3 sqlite duckdb", embedded),
    ("redis-cli valkey-cli keydb-cli", redis),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Sql,
    MySql,
    Mongo,
    Redis,
}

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

fn queries(language: Language, database: Option<&Arg>, mut sources: Vec<Source>) -> Vec<Op> {
    if sources.is_empty() {
        sources.push(Source::Input);
    }
    let query = |source| Op::Query { language, database: database.cloned(), source };
    then(sources.into_iter().map(query).collect(), Op::Opaque)
}

fn server(call: &Call<'_>, language: Language, spec: &str) -> Vec<Op> {
    let options = Options::parse(spec, call.args);
    let scripts =
        options.operands.iter().filter(|operand| language == Language::Mongo && operand.text.ends_with(".js"));
    let files = options.values("file").chain(scripts).cloned().map(Source::File);
    queries(language, None, options.values("run").cloned().map(Source::Text).chain(files).collect())
}

/// These spell every option with one dash or two, and take statements as operands after the database.
fn embedded(call: &Call<'_>) -> Vec<Op> {
    let (mut database, mut sources, mut reads_input) = (None, Vec::new(), true);
    let mut args = call.args.iter().cloned();
    while let Some(arg) = args.next() {
        match arg.text.strip_prefix('-').map(|option| option.trim_start_matches('-')) {
            Some("readonly") => return vec![Op::Unknown],
            Some("cmd" | "c" | "s") => sources.extend(args.next().map(Source::Text)),
            Some("init" | "f") => sources.extend(args.next().map(Source::File)),
            Some("separator" | "newline" | "nullvalue" | "vfs") => drop(args.next()),
            Some(option) if !option.contains([' ', '\n']) => {}
            _ if database.is_none() => database = Some(arg),
            _ => {
                reads_input = false;
                sources.push(
                    arg.text
                        .strip_prefix(".read ")
                        .map(|file| Source::File(arg.with(file)))
                        .unwrap_or(Source::Text(arg)),
                );
            }
        }
    }
    sources.extend(reads_input.then_some(Source::Input));
    let in_memory = |name: &str| name.is_empty() || name.contains(":memory:") || name.contains("mode=memory");
    match database.filter(|database| !in_memory(&database.text)) {
        Some(file) => {
            let path = file.text.strip_prefix("file:").and_then(|uri| uri.split('?').next()).unwrap_or(&file.text);
            queries(Language::Sql, Some(&file.with(path)), sources)
        }
        None => vec![Op::Unknown],
    }
}

fn redis(call: &Call<'_>) -> Vec<Op> {
    let command = Options::leading("h= p= a,pass= n= u= s= user= r= i=", call.args).operands.into_iter().next();
    queries(Language::Redis, None, command.map(Source::Text).into_iter().collect())
}

/// The files that a client's own commands in `text` run.
pub fn included(text: &str) -> Vec<String> {
    let commands = text
        .lines()
        .filter_map(|line| line.trim().split_once(' '))
        .filter(|(command, _)| listed(r"\i \ir \include \. source .read", command));
    commands.map(|(_, file)| file.trim_matches([' ', ';', '\'', '"']).to_owned()).collect()
}

/// What the first statement in `text` that wipes data would do, as a phrase.
pub fn wipe(language: Language, text: &str) -> Option<String> {
    match language {
        Language::Sql | Language::MySql => sql_wipe(&language, text),
        Language::Redis => {
            let mut commands = text.lines().filter_map(|line| line.split_whitespace().next());
            commands
                .find(|command| listed("flushall flushdb", &command.to_ascii_lowercase()))
                .map(|command| format!("run {command}"))
        }
        Language::Mongo => mongo_wipe(text),
    }
}

fn mongo_wipe(text: &str) -> Option<String> {
    use lexer::Token::{Name, Symbol};
    let tokens = lexer::tokens(text, code::Language::JavaScript);
    (0..tokens.len()).find_map(|at| match &tokens[at..] {
        [Symbol('.'), Name(method @ ("dropDatabase" | "drop")), Symbol('('), ..]
        | [Symbol('.'), Name(method @ ("deleteMany" | "remove")), Symbol('('), Symbol(')'), ..]
        | [
            Symbol('.'),
            Name(method @ ("deleteMany" | "remove" | "updateMany")),
            Symbol('('),
            Symbol('{'),
            Symbol('}'),
            ..,
        ] => Some(format!("run {method}() on all the data")),
        _ => None,
    })
}

fn sql_wipe(dialect: &dyn SqlDialect, text: &str) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    if !["drop", "truncate", "delete", "update"].iter().any(|word| lower.contains(word)) {
        return None;
    }
    let mut temporary = Vec::new();
    statements(dialect, text).find_map(|words| {
        let keywords: Vec<String> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
        let keywords: Vec<&str> = keywords.iter().map(String::as_str).collect();
        let is_filler = |word: &&&str| listed("table if not exists from only temp temporary", word);
        let subject = keywords.iter().skip(1).find(|word| !is_filler(word)).map(|word| (*word).to_owned());
        if matches!(keywords[..], ["create", "temp" | "temporary", ..]) {
            temporary.extend(subject);
            return None;
        }
        let is_temporary = subject.is_some_and(|name| temporary.contains(&name));
        (wipes(&keywords) && !is_temporary).then(|| format!("run {}", text::shorten(&words.join(" "), 60)))
    })
}

fn wipes(keywords: &[&str]) -> bool {
    match keywords {
        ["drop", "temporary", ..] => false,
        ["drop" | "truncate", ..] => true,
        ["alter", "table", ..] => keywords.windows(2).any(|pair| pair == ["drop", "column"]),
        ["delete" | "update", ..] => !keywords.contains(&"where"),
        ["explain", "analyze", rest @ ..] if rest.first() != Some(&"explain") => wipes(rest),
        ["with", rest @ ..] => {
            rest.iter().position(|word| listed("delete update", word)).is_some_and(|at| wipes(&rest[at..]))
        }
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
    pieces.flat_map(move |piece| {
        // A client's own commands (`\c db`, `.mode csv`) end at the line, without a semicolon.
        let sql: String =
            piece.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(['\\', '.'])).collect();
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
                    statements
                        .extend(words.last().is_some_and(|last| last.eq_ignore_ascii_case("as")).then_some(inner));
                }
                Token::DollarQuotedString(block)
                    if words.first().is_some_and(|first| first.eq_ignore_ascii_case("do")) =>
                {
                    let body =
                        block.value.replace('$', "").to_ascii_lowercase().replace("begin", ";").replace(" then", ";");
                    statements.extend(self::statements(dialect, &body).collect::<Vec<_>>());
                }
                Token::Word(word) => words.push(word.to_string()),
                _ => {}
            }
        }
        statements.push(words);
        statements
    })
}
