//! Database clients, and the statements that wipe data.

mod connection;
mod sql;

pub use self::connection::{Connection, Expendable, Variables, is_test_name};
use self::connection::{MYSQL, POSTGRES};
use super::options::Options;
use super::*;
use crate::effect::Hazard;
use crate::limits::Limit;

pub const PROGRAMS: Family = &[
    (&["psql", "pgcli"], |call| {
        let spec = "run,c,command= file,f= database,d,dbname= host,h= p,port= U,username= v,set,variable= P,pset= \
                    F,field-separator= o,output= L,log-file= R,record-separator= T,table-attr= .";
        server(call, Language::Sql, spec, Some(POSTGRES))
    }),
    (&["mysql", "mariadb", "mycli"], |call| {
        let spec = "run,e,execute= u,user= host,h,login-path,defaults-file,defaults-extra-file= P,port= database,D= \
                    S,socket= p? .";
        server(call, Language::MySql, spec, Some(MYSQL))
    }),
    (&["clickhouse-client", "sqlcmd", "cqlsh"], |call| {
        server(call, Language::Sql, "run,q,Q,e,query,execute= file,i,f=", None)
    }),
    (&["mongo", "mongosh"], |call| {
        let spec = "run,eval= file,f= u,username= p,password= host= port= authenticationDatabase=";
        server(call, Language::Mongo, spec, Some(Variables::default()))
    }),
    (&["cockroach"], |call| server(call, Language::Sql, "run,e,execute= file,f=", None)),
    (&["sqlite3", "sqlite", "duckdb"], embedded),
    (&["redis-cli", "valkey-cli", "keydb-cli"], redis),
    (&["dropdb"], |call| {
        let options = Options::parse("host,h,maintenance-db= p,port= U,username=", call.args);
        drop_database(&options, options.operands.first(), POSTGRES)
    }),
    (&["mysqladmin", "mariadb-admin"], |call| {
        let options = Options::parse("u,user= host,h,login-path,defaults-file= P,port= S,socket= p?", call.args);
        drop_database(&options, options.operands.get(1).filter(|_| options.word(0) == "drop"), MYSQL)
    }),
];

/// What statements are run on.
#[derive(Clone, PartialEq)]
pub enum Database {
    File(Arg),
    InMemory,
    Server(Connection),
    /// One of which the arguments say too little.
    Unknown,
}

impl Database {
    /// SQLite's or DuckDB's, by the name that it is opened with.
    pub fn at(name: &Arg) -> Self {
        if name.text.is_empty() || name.text.contains(":memory:") || name.text.contains("mode=memory") {
            return Self::InMemory;
        }
        Self::File(
            name.with(name.text.strip_prefix("file:").and_then(|uri| uri.split('?').next()).unwrap_or(&name.text)),
        )
    }

    /// The one that `text` opens in its place, if any.
    pub fn opened_by(text: &str) -> Option<Self> {
        let name = text.lines().find_map(|line| line.trim().strip_prefix(".open "))?.split_whitespace().last()?;
        Some(Self::at(&Arg::new(name.trim_matches(['\'', '"']))))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Sql,
    MySql,
    Mongo,
    Redis,
}

fn queries(language: Language, database: &Database, mut sources: Vec<Source>) -> Vec<Op> {
    if sources.is_empty() {
        sources.push(Source::Input);
    }
    let query = |source| Op::Query { language, database: database.clone(), source };
    then(sources.into_iter().map(query).collect(), Op::Opaque)
}

/// Without `variables`, the spec doesn't tell which database is meant.
fn server(call: &Call<'_>, language: Language, spec: &str, variables: Option<Variables>) -> Vec<Op> {
    let options = Options::parse(spec, call.args);
    let (scripts, others): (Vec<&Arg>, Vec<&Arg>) =
        options.operands.iter().partition(|operand| language == Language::Mongo && operand.text.ends_with(".js"));
    let database = options.text("database").or_else(|| others.first().map(|operand| operand.text.clone()));
    // A word that isn't known may be an option that names a host.
    let is_clear = others.iter().all(|operand| text::is_known(&operand.text))
        && !options.values("run").any(|statement| statement.text.trim_start().starts_with("\\c"));
    let database = variables.filter(|_| is_clear).map_or(Database::Unknown, |variables| {
        Database::Server(Connection { host: options.text("host"), database, variables })
    });
    let files = options.values("file").chain(scripts).cloned().map(Source::File);
    queries(language, &database, options.values("run").cloned().map(Source::Text).chain(files).collect())
}

fn drop_database(options: &Options, name: Option<&Arg>, variables: Variables) -> Vec<Op> {
    let Some(name) = name.filter(|_| !options.only_informs()) else { return vec![Op::Unknown] };
    let is_clear = options.operands.iter().all(|operand| text::is_known(&operand.text));
    let connection = Connection { host: options.text("host"), database: Some(name.text.clone()), variables };
    let what = format!("drop the database {}", name.text);
    vec![
        if is_clear { Op::DropDatabase(connection, what) } else { Op::Hazard(Hazard::WipeDatabase, what) },
        Op::Unknown,
    ]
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
    // `.open` in one operand holds for the later ones.
    let opened = call.args.iter().find_map(|arg| Database::opened_by(&arg.text));
    queries(Language::Sql, &opened.unwrap_or_else(|| Database::at(&database.unwrap_or_default())), sources)
}

fn redis(call: &Call<'_>) -> Vec<Op> {
    let command =
        Options::leading("h= p= a,pass= n= u= s= user= r= i= t= d= D= .", call.args).operands.into_iter().next();
    queries(Language::Redis, &Database::Unknown, command.map(Source::Text).into_iter().collect())
}

/// The files that a client's own commands in `text` run.
pub fn included(text: &str) -> Vec<String> {
    let commands = text
        .lines()
        .filter_map(|line| line.trim().split_once(' '))
        .filter(|(command, _)| listed(&["\\i", "\\ir", "\\include", "\\.", "source", ".read"], command));
    commands.map(|(_, file)| file.trim_matches([' ', ';', '\'', '"']).to_owned()).collect()
}

/// What each statement in `text` that wipes data would do, as a phrase.
pub fn wipes(language: Language, text: &str, expendable: Expendable) -> Result<Vec<String>, Limit> {
    let expendable = match expendable {
        Expendable::Nothing => expendable,
        _ if word_among(&["connect", "mongo", "dblink"], text).is_some() || text.contains("\\c ") => {
            Expendable::Nothing
        }
        // In MySQL a name with a dot may lead into another database.
        _ if word_among(&["use", "getSiblingDB", "getDB"], text).is_some() => Expendable::TestDatabases,
        _ if language == Language::MySql && text.contains('.') => Expendable::TestDatabases,
        _ => expendable,
    };
    match language {
        Language::Sql | Language::MySql => sql::wipes_in(language, text, expendable),
        Language::Redis => Ok(redis_wipes(text)),
        Language::Mongo if expendable == Expendable::All => Ok(Vec::new()),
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
