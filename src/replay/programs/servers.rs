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
    "filter", "listener", "highlight", "cookie", "cookies", "cache", "drag", "browser", "cart", "line", "lines", "unused",
];
/// With one of these keys, a path isn't on this machine.
const ELSEWHERE: &[&str] =
    &["repo", "owner", "repository", "bucket", "project_id", "projectId", "host", "pod", "container"];
const PATHS: &[&str] = &["path", "paths", "file_path", "filePath", "file", "filename", "relative_path", "directory"];
const STATEMENTS: &[&str] =
    &["sql", "query", "statement", "statements", "sqlstatements", "sql_statements", "sql_query"];
/// A tool whose name has one of these words takes SQL under any of those keys, and another only under those with `sql`.
#[rustfmt::skip]
const OF_DATABASES: &[&str] = &[
    "sql", "sqlite", "postgres", "postgresql", "pg", "mysql", "mssql", "db", "database", "execute", "query", "migration",
    "transaction", "supabase", "neon", "bigquery", "snowflake", "clickhouse", "duckdb",
];

/// The strings that `input` has under one of `keys`.
fn strings<'v>(input: &'v Value, keys: &'v [&str]) -> impl Iterator<Item = (&'v str, Arg)> {
    let members = input.as_object().into_iter().flatten();
    let wanted = members.filter(|(key, _)| keys.iter().any(|wanted| wanted.eq_ignore_ascii_case(key)));
    wanted.flat_map(|(key, value)| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_str).map(|text| (key.as_str(), Arg::new(text::from_bytes(text.as_bytes()))))
    })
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
    own.extend(strings(input, &["action", "operation", "method"]).flat_map(|(_, verb)| lower(&verb.text)));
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
    let statements = strings(input, STATEMENTS)
        .filter(|(key, _)| {
            key.to_ascii_lowercase().contains("sql") || (has(&all, OF_DATABASES) && !has(&own, &["search", "docs"]))
        })
        .map(|(_, text)| Op::Query {
            language: Language::Sql,
            database: Database::Unknown,
            source: Source::Text(text),
        });
    let runs = has(&own, &["command", "shell", "bash", "terminal", "process", "exec"]) && !looks;
    let lines = strings(input, &["command", "cmd"]).filter(|_| runs).map(|(_, line)| {
        match has(&all, &["ssh", "remote", "docker", "kubectl", "pod"]) {
            true => Op::RunElsewhere(Elsewhere::shell("on that machine".to_owned(), Some(line))),
            false => Op::shell_line(line),
        }
    });
    let deletion = (deletes && !has(&own, TRIFLES))
        .then(|| Op::Hazard(Hazard::DeleteByTool, "delete something, as its name says".to_owned()));
    statements.chain(lines).chain(deletion).collect()
}

/// What a file server's tool of these words does.
fn on_files(words: &[String], deletes: bool, input: &Value, home: &str) -> Vec<Op> {
    let says = |verbs: &[&str]| words.iter().any(|word| listed(verbs, word));
    let paths = |keys| {
        strings(input, keys)
            .map(|(_, path)| after_tilde(&path.text).map_or(path.clone(), |rest| Arg::new([home, rest].concat())))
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
