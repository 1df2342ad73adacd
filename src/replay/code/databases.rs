//! What code hands to a database's driver.

use super::object::{Argument, Object, by_keyword};
use crate::effect::Hazard;
use crate::replay::programs::database::{Connection, Database, Language};
use crate::replay::programs::lexer::Token::{self, Name, Symbol};
use crate::replay::programs::{Arg, Op, Source, listed, word_among};
use crate::value::credential::words;

/// The functions and methods that run the SQL which is their first argument, or the template after them.
#[rustfmt::skip]
const RUNNING: &[&str] = &[
    "execute", "executemany", "executescript", "exec", "exec_driver_sql", "execute_sql", "query", "run", "raw", "unsafe",
    "prepare", "none", "sql", "$executeRaw", "$executeRawUnsafe", "$queryRaw", "$queryRawUnsafe",
];
/// The functions that open a database.
#[rustfmt::skip]
const OPENING: &[&str] = &[
    "connect", "Database", "DatabaseSync", "create_engine", "create_async_engine", "Client", "Pool", "postgres",
    "createConnection", "createPool", "better-sqlite3", "MongoClient",
];
/// The drivers whose databases are files.
const OF_FILES: &[&str] = &["sqlite", "duckdb", "Database"];

/// The methods that wipe data when they get no argument or an empty filter, each with a word that the code must hold.
#[rustfmt::skip]
const WIPING: &[(&[&str], &str)] = &[
    (&["drop", "remove"], "mongo"),
    (&["dropDatabase", "delete_many", "deleteMany", "flushall", "flushdb", "flushAll", "flushDb", "drop_all"], ""),
];
/// Those that do so whatever they get.
const DROPPING: &[&str] = &[
    "drop_database",
    "drop_collection",
    "dropCollection",
    "drop_all",
    "dropTable",
    "dropTableIfExists",
    "delete_collection",
];

/// The database that a call of `dotted` opens, if it is one that does.
pub(super) fn opened(dotted: &str, arguments: &[Argument<'_>]) -> Option<Object> {
    if !listed(OPENING, dotted.rsplit('.').next()?) {
        return None;
    }
    let given = |keys: &[&str]| {
        Some(by_keyword(arguments, keys)?.strings().map_or_else(|| "?".to_owned(), |strings| strings[0].clone()))
    };
    let first = arguments.first().filter(|first| first.keyword.is_none()).and_then(|first| first.value.strings());
    let address =
        first.map(|strings| strings[0].clone()).or_else(|| given(&["dbname", "database", "connectionString", "dsn"]));
    let is_file = OF_FILES.iter().any(|driver| dotted.contains(driver));
    Some(Object::Database(match address {
        None if is_file && arguments.is_empty() => Database::InMemory,
        None => Database::Unknown,
        Some(address) => match address.split_once("://").filter(|(scheme, _)| scheme.starts_with("sqlite")) {
            Some((_, path)) => Database::at(&Arg::new(path.strip_prefix('/').unwrap_or(path))),
            None if is_file => Database::at(&Arg::new(address)),
            None => Database::Server(Connection {
                host: given(&["host"]),
                database: Some(address),
                ..Connection::default()
            }),
        },
    }))
}

/// What the function or method of this name does to `database`, given `text`.
pub(super) fn run(function: &str, database: Database, text: &Object) -> Vec<Op> {
    let statements = text.strings().filter(|_| listed(RUNNING, function)).unwrap_or_default().iter();
    // `run` and `exec` also take text that isn't SQL, so it must hold one of SQL's words.
    let statements = statements
        .filter(|text| word_among(&["table", "from", "set", "database", "schema", "truncate"], text).is_some());
    let query = |text: &String| Op::Query {
        language: Language::Sql,
        database: database.clone(),
        source: Source::Text(Arg::new(text)),
    };
    statements.map(query).collect()
}

/// The calls among `tokens` that wipe a collection, a store or a model's tables, whatever they are called on.
pub(super) fn wipes(code: &str, tokens: &[Token<'_>]) -> Vec<Op> {
    let wipe = |at: usize| match &tokens[at..] {
        [Symbol('.'), Name(method), Symbol('('), ..] if listed(DROPPING, method) => Some(*method),
        [Symbol('.'), Name(method), Symbol('('), Symbol(')'), ..]
        | [Symbol('.'), Name(method), Symbol('('), Symbol('{'), Symbol('}'), ..] => {
            let (_, sign) = WIPING.iter().find(|(methods, _)| listed(methods, method))?;
            (sign.is_empty() || code.to_ascii_lowercase().contains(sign)).then_some(*method)
        }
        [Name("objects"), Symbol('.'), Name("all"), Symbol('('), Symbol(')'), Symbol('.'), Name("delete"), ..] => {
            Some("delete")
        }
        // A whole table, with no filter before or after.
        [
            Name("query" | "knex"),
            Symbol('('),
            _,
            Symbol(')'),
            Symbol('.'),
            Name(method @ ("delete" | "del" | "truncate")),
            Symbol('('),
            Symbol(')'),
            rest @ ..,
        ]
        | [Name("db"), Symbol('.'), Name(method @ "delete"), Symbol('('), Name(_), Symbol(')'), rest @ ..]
            if !matches!(rest, [Symbol('.'), ..] | [Token::End, Symbol('.'), ..])
                && (tokens[at] != Name("db") || code.contains("drizzle")) =>
        {
            Some(*method)
        }
        [Name(method @ "sync"), Symbol('('), Symbol('{'), Name("force"), Symbol(':'), Name("true"), ..] => {
            Some(*method)
        }
        [Name(model), Symbol('.'), Name(method @ ("delete_all" | "destroy_all")), ..]
            if model.starts_with(char::is_uppercase) =>
        {
            Some(*method)
        }
        _ => None,
    };
    let methods = std::collections::BTreeSet::from_iter((0..tokens.len()).filter_map(wipe));
    methods.into_iter().map(|method| Op::Hazard(Hazard::WipeDatabase, format!("wipe data with {method}()"))).collect()
}

/// Whether a database that the code doesn't name is taken to be one for trying things: it sets one up in memory, or
/// it is a test or a migration.
pub(super) fn is_for_trying(file: Option<&str>, code: &str) -> bool {
    let own_names = file.into_iter().flat_map(|file| file.rsplit('/').take(2)).flat_map(words);
    code.contains(":memory:")
        || own_names.into_iter().any(|word| listed(&["test", "tests", "spec", "migrations"], word))
}

/// Whether a wipe in the code waits for a request, or for a subcommand that `args` don't give. Control flow isn't followed.
pub(super) fn waits(code: &str, args: &[Arg]) -> bool {
    const SERVING: &[&str] = &[".listen(", ".route(", "FastAPI(", "Flask(", "createServer(", "express(", ".serve("];
    const CHOOSING: &[&str] =
        &["add_subparsers", ".command(", "if sys.argv[1]", "if (process.argv[2]", "switch (process.argv"];
    const ASKING: &[&str] =
        &["reset", "drop", "wipe", "clear", "clean", "purge", "delete", "truncate", "init", "seed", "nuke"];
    let is_asked = args.iter().flat_map(|arg| words(&arg.text)).any(|word| listed(ASKING, word));
    SERVING.iter().any(|sign| code.contains(sign)) || (!is_asked && CHOOSING.iter().any(|sign| code.contains(sign)))
}
