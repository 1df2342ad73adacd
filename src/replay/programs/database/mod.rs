//! Database clients, and the statements that wipe data.

mod sql;

use super::options::Options;
use super::*;
use crate::limits::Limit;

pub const PROGRAMS: Family = &[
    (&["psql", "pgcli"], |call| {
        server(call, Language::Sql, "run,c,command= file,f= d,dbname= h,host= p,port= U,username= v,set=")
    }),
    (&["mysql", "mariadb", "mycli"], |call| {
        server(call, Language::MySql, "run,e,execute= u,user= h,host= P,port= D,database= p?")
    }),
    (&["clickhouse-client", "sqlcmd", "cqlsh"], |call| {
        server(call, Language::Sql, "run,q,Q,e,query,execute= file,i,f=")
    }),
    (&["mongo", "mongosh"], |call| {
        server(call, Language::Mongo, "run,eval= file,f= u,username= p,password= host= port=")
    }),
    (&["cockroach"], |call| server(call, Language::Sql, "run,e,execute= file,f=")),
    (&["sqlite3", "sqlite", "duckdb"], embedded),
    (&["redis-cli", "valkey-cli", "keydb-cli"], redis),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Sql,
    MySql,
    Mongo,
    Redis,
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
        .filter(|(command, _)| listed(&["\\i", "\\ir", "\\include", "\\.", "source", ".read"], command));
    commands.map(|(_, file)| file.trim_matches([' ', ';', '\'', '"']).to_owned()).collect()
}

/// What the first statement in `text` that wipes data would do, as a phrase.
pub fn wipes(language: Language, text: &str) -> Result<Vec<String>, Limit> {
    match language {
        Language::Sql | Language::MySql => sql::wipes_in(&language, text),
        Language::Redis => Ok(redis_wipes(text)),
        Language::Mongo => mongo_wipes(text),
    }
}

fn redis_wipes(text: &str) -> Vec<String> {
    let commands = text.lines().filter_map(|line| line.split_whitespace().next());
    let wipes = commands.filter(|command| listed(&["flushall", "flushdb"], &command.to_ascii_lowercase()));
    wipes.map(|command| format!("run {command}")).collect()
}

fn mongo_wipes(text: &str) -> Result<Vec<String>, Limit> {
    use lexer::Token::{Name, Symbol};
    let tokens = lexer::tokens(text, interpreters::Language::JavaScript);
    let wipes = (0..tokens.len()).filter_map(|at| match &tokens[at..] {
        [Symbol('.'), Name(method @ ("dropDatabase" | "drop")), Symbol('('), ..]
        | [Symbol('.'), Name(method @ ("deleteMany" | "remove")), Symbol('('), Symbol(')'), ..]
        | [
            Symbol('.'),
            Name(method @ ("deleteMany" | "remove" | "updateMany")),
            Symbol('('),
            Symbol('{'),
            Symbol('}'),
            ..,
        ] => Some(match at.checked_sub(1).map(|before| &tokens[before]) {
            Some(Name(subject)) => format!("run {method}() on all the data in {subject}"),
            _ => format!("run {method}() on all the data"),
        }),
        _ => None,
    });
    let wipes: Vec<String> = wipes.collect();
    if tokens.len() >= lexer::MOST_TOKENS { Err(Limit::SyntaxNodes) } else { Ok(wipes) }
}
