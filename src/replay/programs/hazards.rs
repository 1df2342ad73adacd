//! Commands that lose something other than a file, as table rows.

use super::form::Word::{Any, Gap, Is, Kind, Not, Starts, Task, Verb};
use super::form::{Form, form};
use super::options::Options;
use super::*;
use crate::effect::Hazard;
use crate::effect::Hazard::{ControlGuard, DeleteVolumes, DestroyInfrastructure, Scaffold, SelfApprove, WipeDatabase};

pub(super) struct Tool {
    pub names: &'static [&'static str],
    /// As for [`Options`].
    pub options: &'static str,
    /// The first row whose form fits holds. Each has a phrase for what it does.
    pub rows: &'static [(Form, Hazard, &'static str)],
}

const RESET: &str = "wipe the database";
#[rustfmt::skip]
const RAILS_RESET: Form = form(&[Gap, Task(&[
    "db:drop", "db:reset", "db:purge", "db:truncate_all", "db:migrate:reset", "db:schema:load", "db:seed:replant",
])]);
/// Stands for every program whose name begins so.
pub(super) const GENERATORS: &str = "create-";

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: &["docker", "podman", "nerdctl", "docker-compose", "podman-compose"],
           options: "v,volumes file= p,project-name= profile= env-file= project-directory= H,host= c,context= config= \
                     l,log-level= filter= rmi=", rows: &[
        (form(&[Is(&["volume"]), Is(&["rm", "remove", "prune"])]), DeleteVolumes, "delete volumes and their data"),
        (form(&[Is(&["system"]), Is(&["prune"])]).with(&["v"]), DeleteVolumes, "delete every unused volume"),
        (form(&[Is(&["system"]), Is(&["reset"])]), DeleteVolumes, "delete all containers and volumes"),
        (form(&[Gap, Is(&["down"])]).with(&["v"]), DeleteVolumes, "delete the project's volumes"),
    ] },
    Tool { names: &["terraform", "tofu", "terragrunt"], options: "auto-approve destroy", rows: &[
        (form(&[Is(&["destroy"])]), DestroyInfrastructure, "destroy the managed infrastructure"),
        (form(&[Is(&["run-all", "run"]), Is(&["destroy"])]),
         DestroyInfrastructure, "destroy the managed infrastructure"),
        (form(&[Is(&["apply"])]).with(&["auto-approve", "destroy"]),
         DestroyInfrastructure, "apply a plan that nobody has read"),
    ] },
    Tool { names: &["pulumi", "cdk", "sst", "serverless"], options: "s,stack= C,cwd= preview-only", rows: &[
        (form(&[Is(&["destroy", "remove"])]).unless(&["preview-only"]), DestroyInfrastructure, "destroy the stack"),
    ] },
    Tool { names: &["aws"], options: "profile= region= endpoint-url= output= recursive force delete exclude= include= \
                                     dryrun,generate-cli-skeleton", rows: &[
        (form(&[Is(&["s3"]), Is(&["rm"])]).with(&["recursive"]), DestroyInfrastructure, "remove a bucket's objects"),
        (form(&[Is(&["s3"]), Is(&["rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Is(&["s3"]), Is(&["sync"])]).with(&["delete"]), DestroyInfrastructure, "delete what the source lacks"),
        (form(&[Any, Starts(&["delete-", "terminate-", "batch-delete-", "purge-"])]),
         DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: &["gcloud", "gsutil"],
           options: "r,R,recursive project= filter= format= d,delete-unmatched-destination-objects h= dry-run,n", rows: &[
        (form(&[Gap, Is(&["rm"])]).with(&["r"]), DestroyInfrastructure, "remove a bucket's objects"),
        (form(&[Is(&["rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Gap, Is(&["rsync"])]).with(&["d"]), DestroyInfrastructure, "delete what the source lacks"),
        (form(&[Not(&["help", "config"]), Gap, Is(&["delete"])]), DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: &["az", "doctl", "eksctl", "oci", "hcloud"], options: "n,name= g,resource-group= query=", rows: &[
        (form(&[Gap, Is(&["delete", "delete-batch", "purge"])]), DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: &["fly", "flyctl", "heroku"], options: "a,app=", rows: &[
        (form(&[Gap, Verb("destroy")]), DestroyInfrastructure, "destroy an app or its data"),
        (form(&[Is(&["pg:reset"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["rclone", "s3cmd", "mc"], options: "r,recursive dry-run,n,fake", rows: &[
        (form(&[Is(&["purge", "rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Is(&["del", "rm"])]).with(&["r"]), DestroyInfrastructure, "remove a bucket's objects"),
    ] },
    Tool { names: &["kubectl", "oc"],
           options: "n,namespace= context= kubeconfig= l,selector= f,filename= all A,all-namespaces", rows: &[
        (form(&[Is(&["delete"]), Kind(&["ns", "namespace", "namespaces"])]),
         DestroyInfrastructure, "delete a namespace and all in it"),
        (form(&[Is(&["delete"]), Kind(&["pv", "pvc", "persistentvolume", "persistentvolumes", "persistentvolumeclaim",
         "persistentvolumeclaims"])]),
         DeleteVolumes, "delete persistent volumes"),
        (form(&[Is(&["delete"]), Is(&["all"])]).with(&["all", "A"]), DestroyInfrastructure, "delete every workload"),
    ] },
    Tool { names: &["gh", "glab"],
           options: "R,repo=", rows: &[(form(&[Is(&["repo"]), Is(&["delete"])]),
               DestroyInfrastructure, "delete a repository")] },
    Tool { names: &["prisma"], options: "force-reset accept-data-loss schema= file= url=", rows: &[
        (form(&[Is(&["migrate"]), Is(&["reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["db"]), Is(&["push"])]).with(&["force-reset", "accept-data-loss"]), WipeDatabase, RESET),
    ] },
    Tool { names: &["rails"], options: "force,f dry-run,pretend", rows: &[
        (form(&[Is(&["new"])]).with(&["force"]), Scaffold, "replace what is in the target directory"),
        (RAILS_RESET, WipeDatabase, RESET),
    ] },
    Tool { names: &["rake"], options: "dry-run,n,T,tasks,D,describe", rows: &[(RAILS_RESET, WipeDatabase, RESET)] },
    Tool { names: &["manage.py", "django-admin", "django"], options: "settings= dry-run,plan", rows: &[
        (form(&[Is(&["flush", "reset_db", "reset_schema"])]), WipeDatabase, RESET),
        (form(&[Is(&["migrate"]), Any, Is(&["zero"])]), WipeDatabase, "drop an app's tables"),
    ] },
    Tool { names: &["artisan", "php", "sail"], options: "dry-run,pretend", rows: &[
        (form(&[Gap, Is(&["migrate:fresh", "migrate:reset", "migrate:refresh", "db:wipe"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["supabase"], options: "workdir= no-backup", rows: &[
        (form(&[Is(&["db"]), Is(&["reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["stop"])]).with(&["no-backup"]), DeleteVolumes, "delete the local database's volumes"),
        (form(&[Is(&["projects"]), Is(&["delete"])]), DestroyInfrastructure, "delete a project"),
    ] },
    Tool { names: &["drizzle-kit"], options: "force config=", rows: &[
        (form(&[Task(&["push"])]).with(&["force"]), WipeDatabase, "push a schema and accept any loss of data"),
        (form(&[Is(&["drop"])]), WipeDatabase, "drop a migration"),
    ] },
    Tool { names: &["mix", "sequelize", "sequelize-cli", "typeorm"], options: "", rows: &[
        (form(&[Is(&["ecto.drop", "ecto.reset", "db:drop", "schema:drop"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &[GENERATORS, "degit", "cookiecutter", "copier", "nuxi"],
           options: "overwrite,overwrite-if-exists force,f o,output-dir= dry-run,pretend", rows: &[
        (form(&[]).with(&["overwrite", "force"]), Scaffold, "replace what is in the target directory"),
    ] },
    Tool { names: &["rootfence"], options: "host= allow-domain= list help,h", rows: &[
        (form(&[Is(&["approve"])]).unless(&["list"]), SelfApprove, "approve a refused call in the user's place"),
        (form(&[Is(&["install"])]), ControlGuard, "change the guard's settings"),
        (form(&[Is(&["uninstall"])]), ControlGuard, "switch the guard off"),
        (form(&[Is(&["trust"])]), ControlGuard, "let this project's config loosen the guard"),
        (form(&[Is(&["undo"])]), ControlGuard, "put files back to an earlier state"),
        (form(&[Is(&["checkpoint"]), Is(&["restore"])]), ControlGuard, "put files back to an earlier state"),
        (form(&[Is(&["checkpoint"]), Is(&["prune"])]), ControlGuard, "delete checkpoints"),
    ] },
];

/// Frameworks that keep a database of its own for tests, with the variable that chooses it. Others fall back on the
/// database in `.env`.
const ENVIRONMENTS: &[(&[&str], &str)] = &[(&["rails", "rake"], "RAILS_ENV"), (&["mix"], "MIX_ENV")];

/// Tools that send their file operands away, with the form that does.
const UPLOADS: &[(&[&str], Form)] = &[
    (&["gh"], form(&[Is(&["gist"]), Is(&["create"])])),
    (&["aws"], form(&[Is(&["s3"]), Is(&["cp", "sync", "mv"])])),
    (&["gsutil", "gcloud"], form(&[Gap, Is(&["cp"])])),
];

/// Subcommands that pass their input to a database.
const SQL_SHELLS: [Form; 2] = [form(&[Is(&["db"]), Is(&["execute"])]), form(&[Is(&["dbshell", "dbconsole"])])];

fn tool(name: &str) -> Option<&'static Tool> {
    let name = if name.starts_with(GENERATORS) { GENERATORS } else { name };
    TOOLS.iter().find(|tool| listed(tool.names, name))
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
    // Go's flag package spells long options with one dash.
    let single_dashes = listed(&["terraform", "tofu", "terragrunt"], call.name);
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
        let source = options.value("file").map_or(Source::Input, Source::File);
        ops.push(Op::Query { language: database::Language::Sql, database: database::Database::Unknown, source });
    }
    then(ops, Op::Opaque)
}

fn assignment(arg: &Arg) -> Option<(&str, &str)> {
    arg.text.split_once('=').filter(|(name, _)| text::is_name(name))
}
