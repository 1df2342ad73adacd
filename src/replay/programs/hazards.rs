//! Commands that lose something other than a file, as table rows.
//!
//! A row's form is matched against the operands from the first: `a|b` is either word, globs are live, and `..` is
//! any number of words. `+key` needs one of those options, and `!key` rules them out.

use super::options::Options;
use super::*;
use crate::effect::Hazard::{ControlGuard, DeleteVolumes, DestroyInfrastructure, Scaffold, SelfApprove, WipeDatabase};
use crate::effect::{Action, Hazard};
use crate::value::{pattern, text};

struct Tool {
    names: &'static str,
    options: &'static str,
    rows: &'static [(&'static str, Hazard, &'static str)],
}

const RESET: &str = "wipe the database";

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    Tool { names: "docker podman nerdctl docker-compose podman-compose",
           options: "v,volumes file= p,project-name= profile= env-file= project-directory= H,host= c,context= config= \
                     l,log-level= filter= rmi=", rows: &[
        ("volume rm|remove|prune", DeleteVolumes, "delete volumes and their data"),
        ("system prune +v", DeleteVolumes, "delete every unused volume"),
        ("system reset", DeleteVolumes, "delete all containers and volumes"),
        (".. down +v", DeleteVolumes, "delete the project's volumes"),
    ] },
    Tool { names: "terraform tofu terragrunt", options: "auto-approve destroy", rows: &[
        ("destroy", DestroyInfrastructure, "destroy the managed infrastructure"),
        ("run-all|run destroy", DestroyInfrastructure, "destroy the managed infrastructure"),
        ("apply +auto-approve|destroy", DestroyInfrastructure, "apply a plan that nobody has read"),
    ] },
    Tool { names: "pulumi cdk sst serverless", options: "s,stack= C,cwd= preview-only", rows: &[
        ("destroy|remove !preview-only", DestroyInfrastructure, "destroy the stack"),
    ] },
    Tool { names: "aws", options: "profile= region= endpoint-url= output= recursive force delete", rows: &[
        ("s3 rm +recursive", DestroyInfrastructure, "remove a bucket's objects"),
        ("s3 rb", DestroyInfrastructure, "remove a bucket"),
        ("s3 sync +delete", DestroyInfrastructure, "delete what the source lacks"),
        ("* delete-*|terminate-*|batch-delete-*|purge-*", DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: "gcloud gsutil", options: "r,R,recursive project= filter= format= d,delete-unmatched-destination-objects", rows: &[
        (".. rm +r", DestroyInfrastructure, "remove a bucket's objects"),
        ("rb", DestroyInfrastructure, "remove a bucket"),
        (".. rsync +d", DestroyInfrastructure, "delete what the source lacks"),
        ("!(help|config) .. delete", DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: "az doctl eksctl oci hcloud", options: "n,name= g,resource-group= query=", rows: &[
        (".. delete|delete-batch|purge", DestroyInfrastructure, "delete cloud resources"),
    ] },
    Tool { names: "fly flyctl heroku", options: "a,app=", rows: &[
        (".. destroy|*:destroy", DestroyInfrastructure, "destroy an app or its data"),
        ("pg:reset", WipeDatabase, RESET),
    ] },
    Tool { names: "rclone s3cmd mc", options: "r,recursive", rows: &[
        ("purge|rb", DestroyInfrastructure, "remove a bucket"),
        ("del|rm +r", DestroyInfrastructure, "remove a bucket's objects"),
    ] },
    Tool { names: "kubectl oc", options: "n,namespace= context= kubeconfig= l,selector= f,filename= all A,all-namespaces", rows: &[
        ("delete ?(*,)@(ns|namespace|namespaces)?([/,]*)", DestroyInfrastructure, "delete a namespace and all in it"),
        ("delete ?(*,)@(pv|pvc|persistentvolume*)?([/,]*)", DeleteVolumes, "delete persistent volumes"),
        ("delete all +all|A", DestroyInfrastructure, "delete every workload"),
    ] },
    Tool { names: "gh glab", options: "R,repo=", rows: &[("repo delete", DestroyInfrastructure, "delete a repository")] },
    Tool { names: "dropdb", options: "", rows: &[("*", WipeDatabase, "drop a database")] },
    Tool { names: "mysqladmin mariadb-admin", options: "u= h= P=", rows: &[("drop", WipeDatabase, "drop a database")] },
    Tool { names: "prisma", options: "force-reset accept-data-loss schema= file= url=", rows: &[
        ("migrate reset", WipeDatabase, RESET),
        ("db push +force-reset|accept-data-loss", WipeDatabase, RESET),
    ] },
    Tool { names: "rails rake", options: "force,f", rows: &[
        ("new +force", Scaffold, "replace what is in the target directory"),
        (".. db:@(drop|reset|purge|truncate_all|migrate:reset|schema:load|seed:replant)?(:*)", WipeDatabase, RESET),
    ] },
    Tool { names: "manage.py django-admin django", options: "settings=", rows: &[
        ("flush|reset_db|reset_schema", WipeDatabase, RESET),
        ("migrate * zero", WipeDatabase, "drop an app's tables"),
    ] },
    Tool { names: "artisan php sail", options: "", rows: &[
        (".. migrate:fresh|migrate:reset|migrate:refresh|db:wipe", WipeDatabase, RESET),
    ] },
    Tool { names: "supabase", options: "workdir= no-backup", rows: &[
        ("db reset", WipeDatabase, RESET),
        ("stop +no-backup", DeleteVolumes, "delete the local database's volumes"),
        ("projects delete", DestroyInfrastructure, "delete a project"),
    ] },
    Tool { names: "drizzle-kit", options: "force config=", rows: &[
        ("push|push:* +force", WipeDatabase, "push a schema and accept any loss of data"),
        ("drop", WipeDatabase, "drop a migration"),
    ] },
    Tool { names: "mix sequelize sequelize-cli typeorm", options: "", rows: &[
        ("ecto.drop|ecto.reset|db:drop|schema:drop", WipeDatabase, RESET),
    ] },
    Tool { names: "create-* degit cookiecutter copier nuxi", options: "overwrite,overwrite-if-exists force,f", rows: &[
        ("+overwrite|force", Scaffold, "replace what is in the target directory"),
    ] },
    Tool { names: "rootfence", options: "host= allow-domain= help,h", rows: &[
        ("approve !list", SelfApprove, "approve a refused call in the user's place"),
        ("install", ControlGuard, "change the guard's settings"),
        ("uninstall", ControlGuard, "switch the guard off"),
        ("trust", ControlGuard, "let this project's config loosen the guard"),
        ("undo", ControlGuard, "put files back to an earlier state"),
        ("checkpoint restore", ControlGuard, "put files back to an earlier state"),
        ("checkpoint prune", ControlGuard, "delete checkpoints"),
    ] },
];

/// Tools that send their file operands away, with the form that does.
const UPLOADS: &[(&str, &str)] = &[("gh", "gist create"), ("aws", "s3 cp|sync|mv"), ("gsutil gcloud", ".. cp")];

/// Subcommands that pass their input to a database.
const SQL_SHELLS: [&str; 2] = ["db execute", "dbshell|dbconsole"];

fn tool(name: &str) -> Option<&'static Tool> {
    let names_it = |listed: &str| listed.strip_suffix('*').map_or(listed == name, |prefix| name.starts_with(prefix));
    TOOLS.iter().find(|tool| tool.names.split(' ').any(names_it))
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
    // Go's flag package spells long options with one dash.
    let single_dashes = listed("terraform tofu terragrunt", call.name);
    let doubled = |arg: &Arg| match arg.text.strip_prefix('-') {
        Some(long) if single_dashes && !long.starts_with('-') => arg.with(format!("--{long}")),
        _ => arg.clone(),
    };
    let options = Options::parse(
        tool.options,
        &call.args.iter().filter(|arg| !arg.text.ends_with("=false")).map(doubled).collect::<Vec<_>>(),
    );
    let rehearses = options.has("dry-run dryrun") && options.text("dry-run").is_none_or(|mode| mode != "none");
    if rehearses || options.has("help") || options.operands.last().is_some_and(|word| word.text == "help") {
        return vec![Op::Unknown];
    }
    let row = tool.rows.iter().find(|(form, ..)| fits(form, &options));
    let mut ops: Vec<Op> = row.map(|(_, hazard, what)| Op::Hazard(*hazard, (*what).to_owned())).into_iter().collect();
    if UPLOADS.iter().any(|(names, form)| listed(names, call.name) && fits(form, &options)) {
        let sources = if call.name == "gh" { options.from(2) } else { &options.operands[..options.operands.len() - 1] };
        ops.extend(touch_all(&Action::Send, sources));
    }
    if SQL_SHELLS.iter().any(|form| fits(form, &options)) {
        let source = options.value("file").map_or(Source::Input, Source::File);
        ops.push(Op::Query { language: database::Language::Sql, database: None, source });
    }
    then(ops, Op::Opaque)
}

fn fits(form: &str, options: &Options) -> bool {
    let is_flag = |token: &&str| token.starts_with('+') || (token.starts_with('!') && !token.starts_with("!("));
    let (flags, words): (Vec<&str>, Vec<&str>) = form.split(' ').partition(is_flag);
    flags.iter().all(|flag| options.has(&flag[1..].replace('|', " ")) == flag.starts_with('+'))
        && starts_with(&options.operands, &words)
}

fn starts_with(operands: &[Arg], words: &[&str]) -> bool {
    /// Subcommands come early, so `..` needn't search a long list of operands.
    const GAP: usize = 8;
    /// Every form is told by the start of a word.
    const COMPARED: usize = 128;
    match words {
        [] => true,
        ["..", rest @ ..] => (0..operands.len().min(GAP))
            .take_while(|at| !listed("list read describe show logs", &operands[at.saturating_sub(1)].text) || *at == 0)
            .any(|skipped| starts_with(&operands[skipped..], rest)),
        [word, rest @ ..] => operands.split_first().is_some_and(|(first, others)| {
            let glob = if word.contains('(') { (*word).to_owned() } else { format!("@({word})") };
            pattern::matches(&glob, &text::shorten(&first.text, COMPARED)) && starts_with(others, rest)
        }),
    }
}
