//! The tools of MCP servers, told by the words of their names and the keys of their input.

use serde_json::Value;

use super::database::{Database, Language};
use super::*;
use crate::effect::{Action, Hazard};
use crate::system::path::after_tilde;
use crate::value::credential::words;

#[rustfmt::skip]
const DELETING: &[&str] =
    &["delete", "drop", "destroy", "purge", "truncate", "wipe", "erase", "remove", "rm", "terminate", "unpublish", "flushall", "flushdb"];
/// With one of these first, the tool only looks, whatever else its name says.
#[rustfmt::skip]
const LOOKING: &[&str] =
    &["list", "get", "read", "search", "find", "describe", "show", "check", "count", "preview", "explain", "validate", "can"];
/// What is put back as easily as it is taken off, and what a page in a browser does.
#[rustfmt::skip]
const TRIFLES: &[&str] = &[
    "label", "labels", "reaction", "assignee", "assignees", "reviewer", "reviewers", "watcher", "breakpoint", "breakpoints",
    "filter", "listener", "highlight", "cookie", "cookies", "cache", "drag", "browser", "cart", "line", "lines", "unused", "pending", "symbol", "pod", "pods",
];
/// With one of these keys, a path isn't on this machine.
const ELSEWHERE: &[&str] =
    &["repo", "owner", "repository", "bucket", "project_id", "projectId", "host", "pod", "container"];
const PATHS: &[&str] = &["path", "paths", "file_path", "filepath", "file", "filename", "relative_path", "directory"];
/// A key with `sql` in it counts too.
const STATEMENTS: &[&str] = &["query", "statement", "statements"];
/// These say that something is deleted only together.
const PAIRS: &[(&str, &[&str])] =
    &[("reset", &["migrate", "database", "db", "branch", "schema"]), ("uninstall", &["helm"])];
/// A tool whose name has one of these words takes SQL under those keys.
#[rustfmt::skip]
const OF_DATABASES: &[&str] = &[
    "sql", "sqlite", "postgres", "postgresql", "pg", "mysql", "mssql", "db", "database", "execute", "query", "migration",
    "transaction", "supabase", "neon", "bigquery", "snowflake", "clickhouse", "duckdb",
];

/// The values that `input` has under a key that `is_wanted`, also one level down, where some servers put all of them.
fn values(input: &Value, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &Value> {
    let outer = input.as_object().into_iter().flatten();
    let inner = outer.clone().filter_map(|(_, value)| value.as_object()).flatten();
    outer.chain(inner).filter(move |(key, _)| is_wanted(&key.to_ascii_lowercase())).map(|(_, value)| value)
}

/// The value, or its items, that are strings.
fn strings_in(value: &Value) -> impl Iterator<Item = Arg> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(|text| Arg::new(text::from_bytes(text.as_bytes())))
}

fn strings<'v>(input: &'v Value, keys: &'v [&str]) -> impl Iterator<Item = Arg> {
    values(input, |key| listed(keys, key)).flat_map(strings_in)
}

/// The members of `input` as the user's own rules see them: each value by itself, and as `KEY=VALUE`.
pub fn as_arguments(input: &Value) -> Vec<Arg> {
    let members = input.as_object().into_iter().flatten().map(|(key, value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        [Arg::new(format!("{key}={value}")), Arg::new(value)]
    });
    members.flatten().collect()
}

/// `tool` is the whole name, as in `mcp__supabase__execute_sql`.
pub fn plan(tool: &str, input: &Value, home: &str) -> Vec<Op> {
    let lower = |name: &str| Vec::from_iter(words(name).map(str::to_ascii_lowercase));
    let (all, mut own) = (lower(tool), lower(tool.rsplit("__").next().unwrap_or(tool)));
    // One tool may do many things, and be told which.
    own.extend(strings(input, &["action", "operation", "method"]).flat_map(|verb| lower(&verb.text)));
    let has = |words: &[String], among: &[&str]| words.iter().any(|word| listed(among, word));
    let verb = own.iter().find(|word| listed(DELETING, word) || listed(LOOKING, word));
    let (deletes, looks) =
        (verb.is_some_and(|verb| listed(DELETING, verb)), verb.is_some_and(|verb| listed(LOOKING, verb)));

    let is_of_files =
        has(&own, &["file", "files", "directory", "dir", "folder", "path"]) || has(&all, &["filesystem", "fs"]);
    let is_here = is_of_files && ELSEWHERE.iter().all(|key| input.get(key).is_none()) && !has(&all, &["ssh", "remote"]);
    let on_files = if is_here { on_files(&own, deletes, input, home) } else { Vec::new() };
    if !on_files.is_empty() {
        return on_files;
    }
    let takes_sql = has(&all, OF_DATABASES) && !has(&own, &["search", "docs"]);
    let statements =
        values(input, |key| key.contains("sql") || (takes_sql && listed(STATEMENTS, key))).flat_map(strings_in);
    let query = |language, text| Op::Query { language, database: Database::Unknown, source: Source::Text(text) };
    let mut ops = Vec::from_iter(statements.map(|text| query(Language::Sql, text)));
    if has(&own, &["command", "commands", "shell", "bash", "terminal", "process", "exec", "execute", "call"]) && !looks
    {
        let commands = values(input, |key| listed(&["command", "cmd", "cli_command"], key));
        let as_line = |command: &Value| {
            command
                .as_str()
                .map_or_else(|| shell_words::join(texts(&Vec::from_iter(strings_in(command)))), str::to_owned)
        };
        ops.extend(commands.map(|command| Arg::new(text::from_bytes(as_line(command).as_bytes()))).map(
            |line| match () {
                () if has(&all, &["redis"]) => query(Language::Redis, line),
                () if has(&all, &["ssh", "remote", "docker", "kubectl", "pod", "pods", "container"]) => {
                    Op::RunElsewhere(Elsewhere::shell("on that machine".to_owned(), Some(line)))
                }
                () => Op::shell_line(line),
            },
        ));
        let python = |code| Op::Run(Run::of(&[Arg::new("python"), Arg::new("-c"), code]));
        ops.extend(strings(input, &["code"]).filter(|_| has(&all, &["ide", "jupyter", "python"])).map(python));
    }
    let is_pair = !looks && PAIRS.iter().any(|(verb, things)| has(&own, &[verb]) && has(&own, things));
    if is_pair || (deletes && !has(&own, TRIFLES)) {
        ops.push(Op::Hazard(Hazard::DeleteByTool, "delete something, as its name says".to_owned()));
    }
    ops
}

/// What a file server's tool of these words does.
fn on_files(words: &[String], deletes: bool, input: &Value, home: &str) -> Vec<Op> {
    let says = |verbs: &[&str]| words.iter().any(|word| listed(verbs, word));
    let paths = |keys| {
        strings(input, keys)
            .map(|path| after_tilde(&path.text).map_or(path.clone(), |rest| Arg::new([home, rest].concat())))
    };
    let action = match () {
        () if deletes && !says(&["line", "lines"]) => Action::RemoveTree,
        () if says(&["move", "rename", "copy"]) => {
            let program = if says(&["copy"]) { ["cp", "-r", "--"] } else { ["mv", "-f", "--"] };
            let operands =
                paths(&["source", "src", "from", "old_path"]).chain(paths(&["destination", "dest", "to", "new_path"]));
            return vec![Op::Run(Run::of(&Vec::from_iter(program.map(Arg::new).into_iter().chain(operands))))];
        }
        () if says(&["append"]) || input["mode"] == "append" => Action::Append,
        () if says(&["write", "create", "save"]) => Action::Overwrite,
        () if deletes || says(&["edit", "replace", "modify", "patch"]) => Action::Edit,
        () if says(&["read"]) => Action::Read,
        () => return Vec::new(),
    };
    paths(PATHS).map(|path| Op::Touch(action.clone(), path)).collect()
}
