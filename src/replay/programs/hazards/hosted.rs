//! Clouds, clusters, code hosts and registries.

use super::*;
use crate::effect::Hazard::{DeleteRemoteRef, DeleteVolumes, DestroyInfrastructure, Unpublish, WipeDatabase};

const STACK: &str = "destroy the stack";
const RESOURCES: &str = "delete cloud resources";
const OBJECTS: &str = "remove a bucket's objects";
const APP: &str = "delete an app or its data";
const DATABASE: &str = "delete a hosted database";
const PACKAGE: &str = "take a published package back";
const DELETE: &[&str] = &["delete", "destroy", "remove", "rm"];

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: &["terraform", "tofu", "terragrunt"], options: "auto-approve destroy force", rows: &[
        (form(&[Is(&["destroy"])]), DestroyInfrastructure, "destroy the managed infrastructure"),
        (form(&[Is(&["run-all", "run"]), Is(&["destroy"])]), DestroyInfrastructure, "destroy the managed infrastructure"),
        (form(&[Is(&["apply"])]).with(&["destroy"]), DestroyInfrastructure, "destroy the managed infrastructure"),
        (form(&[Is(&["apply"])]).with(&["auto-approve"]), DestroyInfrastructure, "apply a plan that nobody has read"),
        (form(&[Is(&["workspace"]), Is(&["delete"])]).with(&["force"]), DestroyInfrastructure, "delete a workspace's state"),
    ] },
    Tool { names: &["pulumi", "cdk", "cdktf", "sst", "serverless", "sls", "sam", "amplify", "azd", "helmfile"],
           options: "s,stack= C,cwd= preview-only f,force", rows: &[
        (form(&[Is(&["destroy", "down", "dn", "remove", "delete"])]).unless(&["preview-only"]), DestroyInfrastructure, STACK),
        (form(&[Is(&["stack"]), Is(&["rm"])]).with(&["f"]), DestroyInfrastructure, "delete a stack's state"),
    ] },
    Tool { names: &["aws"], options: "profile= region= endpoint-url= output= recursive force delete exclude= include= \
                                      dryrun,generate-cli-skeleton", rows: &[
        (form(&[Is(&["s3"]), Is(&["rm"])]).with(&["recursive"]), DestroyInfrastructure, OBJECTS),
        (form(&[Is(&["s3"]), Is(&["rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Is(&["s3"]), Is(&["sync"])]).with(&["delete"]), DestroyInfrastructure, MIRROR),
        (form(&[Any, Starts(&["delete-", "terminate-", "batch-delete-", "purge-", "schedule-key-deletion"])]),
         DestroyInfrastructure, RESOURCES),
    ] },
    Tool { names: &["gcloud", "gsutil"],
           options: "r,R,recursive project= filter= format= d,delete-unmatched-destination-objects h= dry-run,n quiet",
           rows: &[
        (form(&[Gap, Is(&["rm"])]).with(&["r"]), DestroyInfrastructure, OBJECTS),
        (form(&[Is(&["rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Gap, Is(&["rsync"])]).with(&["d"]), DestroyInfrastructure, MIRROR),
        (form(&[Not(&["help", "config"]), Gap, Is(&["delete", "destroy"])]), DestroyInfrastructure, RESOURCES),
    ] },
    Tool { names: &["bq"], options: "", rows: &[(form(&[Is(&["rm"])]), WipeDatabase, "delete a table or dataset")] },
    Tool { names: &["az", "doctl", "eksctl", "oci", "hcloud", "linode-cli", "scw", "vultr-cli", "openstack", "render"],
           options: "n,name= g,resource-group= query=", rows: &[
        (form(&[Not(&["context", "extension", "config"]), Gap, Is(&["delete", "delete-batch", "purge", "terminate", "rm"])]),
         DestroyInfrastructure, RESOURCES),
        (form(&[Is(&["delete"])]), DestroyInfrastructure, RESOURCES),
    ] },
    Tool { names: &["fly", "flyctl", "heroku", "dokku"], options: "a,app=", rows: &[
        (form(&[Gap, Verb("destroy")]), DestroyInfrastructure, "destroy an app or its data"),
        (form(&[Is(&["volumes", "volume", "vol", "v", "apps", "app", "postgres", "pg", "mpg", "redis", "storage"]), Is(DELETE)]),
         DestroyInfrastructure, APP),
        (form(&[Is(&["apps:delete", "addons:remove"])]), DestroyInfrastructure, APP),
        (form(&[Is(&["pg:reset", "pg:backups:restore", "pg:copy"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["vercel", "vc", "netlify", "ntl", "railway", "modal", "eas"], options: "t,token= S,scope=", rows: &[
        (form(&[Is(&["remove", "rm", "delete", "sites:delete"])]), DestroyInfrastructure, APP),
        (form(&[Is(&["project", "projects", "domains", "volume", "environment", "service"]), Is(DELETE)]),
         DestroyInfrastructure, APP),
    ] },
    Tool { names: &["wrangler"], options: "local remote c,config= e,env= command= file=", rows: &[
        (form(&[Is(&["delete"])]), DestroyInfrastructure, "delete a worker"),
        (form(&[Is(&["d1", "vectorize", "queues", "kv:namespace"]), Is(&["delete"])]), WipeDatabase, DATABASE),
        (form(&[Any, Is(&["namespace", "bucket", "project"]), Is(&["delete"])]), DestroyInfrastructure, RESOURCES),
    ] },
    Tool { names: &["firebase"], options: "P,project=", rows: &[
        (form(&[Is(&["firestore:delete", "firestore:bulkdelete", "firestore:databases:delete", "database:remove"])]),
         WipeDatabase, "delete hosted data"),
        (form(&[Is(&["hosting:sites:delete", "functions:delete", "functions:secrets:destroy"])]), DestroyInfrastructure, APP),
    ] },
    Tool { names: &["supabase"], options: "workdir= no-backup", rows: &[
        (form(&[Is(&["db"]), Is(&["reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["stop"])]).with(&["no-backup"]), DeleteVolumes, "delete the local database's volumes"),
        (form(&[Is(&["projects", "branches"]), Is(&["delete"])]), DestroyInfrastructure, "delete a project or branch"),
    ] },
    Tool { names: &["neonctl", "neon", "pscale", "turso", "atlas", "upstash", "xata", "influx"], options: "", rows: &[
        (form(&[Is(&["projects", "project", "branches", "branch", "databases", "database", "db", "dbs", "group", "clusters",
                     "cluster", "redis", "bucket"]), Is(&["delete", "destroy", "rm", "reset"])]), WipeDatabase, DATABASE),
        (form(&[Is(&["schema"]), Is(&["clean"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["vault", "bao"], options: "", rows: &[
        (form(&[Is(&["kv"]), Is(&["destroy"])]), DestroyInfrastructure, "destroy stored secrets"),
        (form(&[Is(&["kv"]), Is(&["metadata"]), Is(&["delete"])]), DestroyInfrastructure, "destroy stored secrets"),
        (form(&[Is(&["secrets"]), Is(&["disable"])]), DestroyInfrastructure, "destroy stored secrets"),
    ] },
    Tool { names: &["s3cmd", "mc"], options: "r,recursive dry-run,n,fake delete-removed,remove", rows: &[
        (form(&[Is(&["rb"])]), DestroyInfrastructure, "remove a bucket"),
        (form(&[Is(&["del", "rm"])]).with(&["r"]), DestroyInfrastructure, OBJECTS),
        (form(&[Is(&["sync", "mirror"])]).with(&["delete-removed"]), DestroyInfrastructure, MIRROR),
    ] },
    Tool { names: &["rclone"], options: "dry-run,n backup-dir= exclude= include= config= .", rows: &[
        (form(&[Is(&["purge"])]), DestroyInfrastructure, "remove a folder and all in it"),
        (form(&[Is(&["delete"]), Any]), DestroyInfrastructure, OBJECTS),
        (form(&[Is(&["sync"]), Any, Any]).unless(&["backup-dir"]), DestroyInfrastructure, MIRROR),
    ] },
    Tool { names: &["kubectl", "oc"],
           options: "n,namespace= context= kubeconfig= l,selector= f,filename= all A,all-namespaces", rows: &[
        (form(&[Is(&["delete"]), Kind(&["ns", "namespace", "namespaces", "project"])]),
         DestroyInfrastructure, "delete a namespace and all in it"),
        (form(&[Is(&["delete"]), Kind(&["pv", "pvc", "persistentvolume", "persistentvolumes", "persistentvolumeclaim",
                                        "persistentvolumeclaims"])]), DeleteVolumes, "delete persistent volumes"),
        (form(&[Is(&["delete"]), Is(&["all"])]).with(&["all", "A"]), DestroyInfrastructure, "delete every workload"),
    ] },
    Tool { names: &["helm"], options: "n,namespace= kube-context= kubeconfig=", rows: &[
        (form(&[Is(&["uninstall", "delete", "del", "un"])]), DestroyInfrastructure, "delete a release and all that it runs"),
    ] },
    Tool { names: &["argocd"], options: "", rows: &[(form(&[Is(&["app", "appset"]), Is(&["delete"])]), DestroyInfrastructure, APP)] },
    Tool { names: &["gh", "glab"], options: "R,repo= d,delete-branch", rows: &[
        (form(&[Is(&["repo"]), Is(&["delete"])]), DestroyInfrastructure, "delete a repository"),
        (form(&[Is(&["issue", "gist", "project"]), Is(&["delete"])]), DestroyInfrastructure, "delete it for good"),
        (form(&[Is(&["release"]), Is(&["delete", "delete-asset"])]), Unpublish, "delete a release or its files"),
        (form(&[Is(&["pr"]), Is(&["close"])]).with(&["d"]), DeleteRemoteRef, "delete a branch that hasn't been merged"),
    ] },
    Tool { names: &["npm", "pnpm", "yarn", "bun"], options: "silent", rows: &[(form(&[Is(&["unpublish"])]), Unpublish, PACKAGE)] },
    Tool { names: &["gem"], options: "", rows: &[(form(&[Is(&["yank"])]), Unpublish, PACKAGE)] },
];

/// The paths of a code host's API whose `DELETE` can't be undone. A `*` is one name.
#[rustfmt::skip]
pub(super) const DELETED_BY_API: &[(&str, Hazard, &str)] = &[
    ("repos/*/*", DestroyInfrastructure, "delete a repository"),
    ("projects/*", DestroyInfrastructure, "delete a project"),
    ("orgs/*", DestroyInfrastructure, "delete an organisation"),
    ("repos/*/*/releases/*", Unpublish, "delete a release and its files"),
    ("repos/*/*/git/refs/**", DeleteRemoteRef, "delete a branch or tag on the remote"),
    ("orgs/*/packages/**", Unpublish, PACKAGE),
    ("user/packages/**", Unpublish, PACKAGE),
];
