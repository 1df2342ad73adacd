//! Commands that lose something other than a file, as table rows.

mod frameworks;
mod hosted;
mod local;

use super::database::{Connection, Variables, is_test_name};
use super::form::Word::{Any, Gap, Is, Kind, Matches, Not, Starts, Task, Verb};
use super::form::{Form, form};
use super::interpreters::Language;
use super::options::Options;
use super::*;
use crate::effect::Hazard::{Scaffold, WipeDatabase};
use crate::effect::{Action, Hazard};

pub(super) struct Tool {
    pub names: &'static [&'static str],
    /// As for [`Options`].
    pub options: &'static str,
    /// The first row whose form fits holds. Each has a phrase for what it does.
    pub rows: &'static [(Form<'static>, Hazard, &'static str)],
}

/// Where the last operand is a folder on this machine, that is judged instead.
const MIRROR: &str = "delete what the source lacks";
const RESET: &str = "wipe the database";
/// Stands for every program whose name begins so.
pub(super) const GENERATORS: &str = "create-";

/// Frameworks that keep a database of its own for tests, with the variable that chooses it. Others fall back on the
/// database in `.env`.
const ENVIRONMENTS: &[(&[&str], &str)] = &[(&["rails", "rake"], "RAILS_ENV"), (&["mix"], "MIX_ENV")];

/// Tools whose database is that of `--database-url`, or else of `DATABASE_URL`.
const BY_URL: &[&str] = &["sqlx", "diesel", "cargo", "dbmate"];

/// Tools that send their file operands away, with the form that does.
const UPLOADS: &[(&[&str], Form<'_>)] = &[
    (&["gh"], form(&[Is(&["gist"]), Is(&["create"])])),
    (&["aws"], form(&[Is(&["s3"]), Is(&["cp", "sync", "mv"])])),
    (&["gsutil", "gcloud"], form(&[Gap, Is(&["cp"])])),
];

/// Subcommands that run the SQL of `--command`, `--file` or their input.
const SQL_SHELLS: [Form<'_>; 3] = [
    form(&[Is(&["db"]), Is(&["execute"])]),
    form(&[Is(&["d1"]), Is(&["execute"])]),
    form(&[Is(&["dbshell", "dbconsole"])]),
];

/// Tools whose options are those of Go's flag package, which spells a long one with one dash.
const SINGLE_DASHES: &[&str] = &["terraform", "tofu", "terragrunt", "migrate", "goose", "vault", "bao"];

pub(super) fn tools() -> impl Iterator<Item = &'static Tool> {
    [hosted::TOOLS, frameworks::TOOLS, local::TOOLS].into_iter().flatten()
}

fn tool(name: &str) -> Option<&'static Tool> {
    let name = if name.starts_with(GENERATORS) { GENERATORS } else { name };
    tools().find(|tool| listed(tool.names, name))
}

pub fn knows(name: &str) -> bool {
    tool(name).is_some()
}

/// Whether the tool manages a database, and so may have one of the [`SQL_SHELLS`].
pub fn may_run_sql(name: &str) -> bool {
    tool(name).is_some_and(|tool| tool.rows.iter().any(|(_, hazard, _)| *hazard == WipeDatabase))
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    let Some(tool) = tool(call.name) else { return vec![Op::Opaque] };
    // rake takes variables among its tasks.
    let (assignments, tasks): (Vec<Arg>, Vec<Arg>) =
        call.args.iter().cloned().partition(|arg| assignment(arg).is_some());
    if listed(&["rails", "rake"], call.name) && !assignments.is_empty() {
        let environment =
            assignments.iter().filter_map(assignment).map(|(name, value)| (name.into(), Some(value.into())));
        let argv = [&[Arg::new(call.name)], &tasks[..]].concat();
        return vec![Op::Run(Run { environment: environment.collect(), ..Run::of(&argv) })];
    }
    let single_dashes = listed(SINGLE_DASHES, call.name);
    let doubled = |arg: &Arg| match arg.text.strip_prefix('-') {
        Some(long) if single_dashes && !long.starts_with('-') => arg.with(format!("--{long}")),
        _ => arg.clone(),
    };
    let options = Options::parse(
        tool.options,
        &call.args.iter().filter(|arg| !arg.text.ends_with("=false")).map(doubled).collect::<Vec<_>>(),
    );
    let rehearses = options.has("dry-run dryrun") && options.text("dry-run").is_none_or(|mode| mode != "none");
    if rehearses
        || options.has("help")
        || (options.has("h") && options.value("h").is_none())
        || options.operands.last().is_some_and(|word| word.text == "help")
    {
        return vec![Op::Unknown];
    }
    let row = tool.rows.iter().find(|(form, ..)| form.fits(&options));
    let environment = ENVIRONMENTS.iter().find(|(names, _)| listed(names, call.name));
    let is_chosen_otherwise = options.has("e environment") || call.args.iter().any(|arg| arg.text.ends_with(":all"));
    let hazard = row.map(|(_, hazard, what)| match environment {
        Some((_, variable)) if *hazard == WipeDatabase && !is_chosen_otherwise => {
            Op::ResetDatabase(variable, (*what).to_owned())
        }
        _ if *hazard == WipeDatabase
            && options.text("database").is_some_and(|name| !name.contains('/') && is_test_name(&name)) =>
        {
            Op::Unknown
        }
        _ if *hazard == WipeDatabase && listed(BY_URL, call.name) && !options.has("e env") => {
            let variables = Variables { hosts: &[], databases: &["DATABASE_URL"] };
            Op::DropDatabase(Connection { host: None, database: options.text("D"), variables }, (*what).to_owned())
        }
        _ if *what == MIRROR
            && let Some(folder) = options.operands.last().filter(|last| !last.text.contains(':')) =>
        {
            Op::Clear(folder.clone())
        }
        // cookiecutter's operands are its template and that one's settings.
        _ if *hazard == Scaffold && call.name == "cookiecutter" => {
            Op::Generate(options.values("o").cloned().collect(), what)
        }
        _ if *hazard == Scaffold => {
            Op::Generate(options.operands.iter().chain(options.values("o")).cloned().collect(), what)
        }
        _ => Op::Hazard(*hazard, (*what).to_owned()),
    });
    let mut ops = Vec::from_iter(hazard);
    if UPLOADS.iter().any(|(names, form)| listed(names, call.name) && form.fits(&options)) {
        let sources = if call.name == "gh" { options.from(2) } else { &options.operands[..options.operands.len() - 1] };
        ops.extend(network::send(sources, network::spared(&options, "x")));
    }
    if SQL_SHELLS.iter().any(|form| form.fits(&options)) {
        let source = options.value("command").map(Source::Text).or(options.value("file").map(Source::File));
        let source = source.unwrap_or(Source::Input);
        ops.push(Op::Query { language: database::Language::Sql, database: database::Database::Unknown, source });
    }
    ops.extend(handed_on(call, &options));
    then(ops, Op::Opaque)
}

/// The code, command line or request that the tool is given to carry out.
fn handed_on(call: &Call<'_>, options: &Options) -> Option<Op> {
    let code =
        |language, source| Op::Start(Start::Code(Code { language, source, args: Vec::new(), settings: Vec::new() }));
    match (call.name, options.word(0)) {
        ("manage.py" | "django-admin" | "django", "shell" | "shell_plus") => {
            Some(code(Language::Python, options.value("c").map_or(Source::Input, Source::Text)))
        }
        ("rails", "runner" | "r") => Some(code(Language::Ruby, Source::Text(options.operands.get(1)?.clone()))),
        ("gh" | "glab", "api") => {
            let request = Options::parse("X,method= H,header= f,F,field,raw-field= q,jq= hostname=", call.args);
            api_deletion(&request.text("X")?, request.word(1))
        }
        ("artisan" | "php" | "sail", _) if call.args.iter().any(|arg| arg.text == "tinker") => {
            let line = Options::parse("execute=", call.args).value("execute")?;
            line.text.contains("::truncate(").then(|| Op::Hazard(WipeDatabase, "truncate a table".to_owned()))
        }
        ("rake", _) => Some(Op::Start(Start::Rake(texts(&options.operands)))),
        ("crontab", file) if !options.has("r l e") => {
            Some(Op::Schedule(if file.is_empty() { Source::Input } else { Source::File(Arg::new(file)) }))
        }
        ("visudo", _) if !options.has("c") => {
            Some(Op::Touch(Action::Append, options.value("f").unwrap_or_else(|| Arg::new("/etc/sudoers"))))
        }
        _ => None,
    }
}

/// What a request to a code host's API deletes for good, if anything.
pub fn api_deletion(method: &str, endpoint: &str) -> Option<Op> {
    let path = endpoint.split_once("://").map_or(Some(endpoint), |(_, url)| {
        url.strip_prefix("api.github.com").or_else(|| url.split_once("/api/v4").map(|(_, path)| path))
    })?;
    let names: Vec<&str> = path.split('?').next()?.trim_matches('/').split('/').collect();
    // One variable may hold both the owner and the repository.
    let names = match names[..] {
        ["repos", both, ..] if !text::is_known(both) && names.len() == 2 => vec!["repos", both, both],
        _ => names,
    };
    let fits = |pattern: &str| {
        let wanted: Vec<&str> = pattern.split('/').collect();
        (names.len() == wanted.len() || (pattern.ends_with("**") && names.len() > wanted.len()))
            && wanted.iter().zip(&names).all(|(wanted, name)| wanted.starts_with('*') || wanted == name)
    };
    let (_, hazard, what) = hosted::DELETED_BY_API.iter().find(|(pattern, ..)| fits(pattern))?;
    method.eq_ignore_ascii_case("DELETE").then(|| Op::Hazard(*hazard, (*what).to_owned()))
}

fn assignment(arg: &Arg) -> Option<(&str, &str)> {
    arg.text.split_once('=').filter(|(name, _)| text::is_name(name))
}
