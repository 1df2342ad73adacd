//! Commands that print credentials, as table rows.

use super::form::Word::{Any, Gap, Is, Kind, Matches, Starts};
use super::form::{Form, form};
use super::options::Options;
use super::*;

struct Tool {
    names: &'static [&'static str],
    /// As for [`Options`].
    options: &'static str,
    /// The first row whose form fits holds.
    rows: &'static [(Form<'static>, Prints)],
}

#[derive(Clone, Copy)]
enum Prints {
    /// One secret, with what the reason calls it.
    Secret(&'static str),
    /// Lines of `NAME=value`.
    Variables(&'static str),
    /// The credentials in these files, if there are any.
    Stored(&'static [&'static str]),
    /// Those of `.env` and the environment that a compose file takes in.
    Composed,
}

use Prints::{Composed, Secret, Stored, Variables};

const TOKEN: Prints = Secret("an access token");
const PASSWORD: Prints = Secret("a stored password");
const MANAGED: Prints = Secret("stored secrets");
const HOSTED: Prints = Variables("the app's variables");
const SECRET_NAME: &str = "*@(KEY|TOKEN|SECRET|PASS|URL|URI|DSN|_key|token|secret|password)*";
const COMPOSE_FILES: &[&str] = &["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];
const NO_VALUES: &[&str] = &["q", "services", "volumes", "networks", "images", "profiles", "hash", "variables", "o"];
/// Stands for every program whose name begins with one of [`HELPERS`].
const HELPER: &str = "credential helper";
const HELPERS: &[&str] = &["docker-credential-", "git-credential-"];

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    Tool { names: &["gh", "glab"], options: "t,show-token h,hostname= u,user=", rows: &[
        (form(&[Is(&["auth"]), Is(&["token", "git-credential"])]), TOKEN),
        (form(&[Is(&["auth"]), Is(&["status"])]).with(&["t"]), TOKEN),
        (form(&[Is(&["config"]), Is(&["get"]), Is(&["token", "oauth_token"])]), TOKEN),
    ] },
    Tool { names: &["git"], options: "C= c=", rows: &[
        (form(&[Starts(&["credential"]), Is(&["fill", "get"])]), PASSWORD),
    ] },
    Tool { names: &[HELPER], options: "", rows: &[(form(&[Is(&["get"])]), PASSWORD)] },
    Tool { names: &["security"], options: "s= a= l= c= C= D= G= j= p= P= r= t=", rows: &[
        (form(&[Is(&["find-generic-password", "find-internet-password"])]).with(&["w", "g"]), PASSWORD),
        (form(&[Is(&["dump-keychain"])]).with(&["d"]), PASSWORD),
    ] },
    Tool { names: &["secret-tool", "keyring"], options: "", rows: &[(form(&[Is(&["lookup", "search", "get"])]), PASSWORD)] },
    Tool { names: &["pass", "gopass"], options: "c,clip", rows: &[
        (form(&[Is(&["show", "grep"]), Any]).unless(&["c"]), PASSWORD),
    ] },
    Tool { names: &["op"], options: "reveal o,out-file= account= vault= fields= format=", rows: &[
        (form(&[Is(&["read", "inject"])]).unless(&["o"]), PASSWORD),
        (form(&[Is(&["item"]), Is(&["get"])]).with(&["reveal", "format"]), PASSWORD),
    ] },
    Tool { names: &["bw", "bws"], options: "session=", rows: &[
        (form(&[Is(&["get"]), Is(&["password", "item", "notes", "totp"])]), PASSWORD),
        (form(&[Is(&["secret"]), Is(&["get", "list"])]), MANAGED),
    ] },
    Tool { names: &["gpg"], options: "export export-secret-keys,export-secret-subkeys o,output=", rows: &[
        (form(&[]).with(&["export-secret-keys"]).unless(&["o"]), Secret("private keys")),
    ] },
    Tool { names: &["sops"], options: "d,decrypt i,in-place output=", rows: &[
        (form(&[]).with(&["d"]).unless(&["i", "output"]), MANAGED),
        (form(&[Is(&["decrypt"])]).unless(&["i", "output"]), MANAGED),
    ] },
    Tool { names: &["vault", "bao"], options: "", rows: &[
        (form(&[Is(&["kv"]), Is(&["get"])]), MANAGED),
        (form(&[Is(&["read"]), Starts(&["secret", "kv"])]), MANAGED),
        (form(&[Is(&["print"]), Is(&["token"])]), TOKEN),
    ] },
    Tool { names: &["ansible-vault"], options: "", rows: &[(form(&[Is(&["view"])]), MANAGED)] },
    Tool { names: &["rails"], options: "", rows: &[(form(&[Is(&["credentials:show", "credentials:fetch"])]), MANAGED)] },
    Tool { names: &["pulumi"], options: "show-secrets", rows: &[(form(&[]).with(&["show-secrets"]), MANAGED)] },
    Tool { names: &["terraform", "tofu"], options: "", rows: &[(form(&[Is(&["output"]), Matches(SECRET_NAME)]), MANAGED)] },
    Tool { names: &["aws"], options: "profile= region= output= query= with-decryption", rows: &[
        (form(&[Is(&["configure"]), Is(&["export-credentials"])]), TOKEN),
        (form(&[Is(&["configure"]), Is(&["get"]), Is(&["aws_secret_access_key", "aws_session_token"])]), TOKEN),
        (form(&[Is(&["sts"]), Starts(&["get-session-token", "get-federation-token", "assume-role"])]), TOKEN),
        (form(&[Any, Is(&["get-login-password", "get-authorization-token", "get-token", "create-access-key"])]), TOKEN),
        (form(&[Is(&["secretsmanager"]), Is(&["get-secret-value", "batch-get-secret-value"])]), MANAGED),
        (form(&[Is(&["ssm"]), Starts(&["get-parameter"])]).with(&["with-decryption"]), MANAGED),
    ] },
    Tool { names: &["gcloud"], options: "project= out-file=", rows: &[
        (form(&[Gap, Is(&["print-access-token", "print-identity-token"])]), TOKEN),
        (form(&[Gap, Is(&["secrets"]), Is(&["versions"]), Is(&["access"])]).unless(&["out-file"]), MANAGED),
    ] },
    Tool { names: &["az"], options: "", rows: &[
        (form(&[Is(&["account"]), Is(&["get-access-token"])]), TOKEN),
        (form(&[Is(&["keyvault"]), Is(&["secret"]), Is(&["show"])]), MANAGED),
        (form(&[Gap, Is(&["keys", "appsettings"]), Is(&["list"])]), MANAGED),
    ] },
    Tool { names: &["kubectl", "oc"], options: "n,namespace= context= kubeconfig= o,output= l,selector= raw flatten",
           rows: &[
        (form(&[Is(&["get"]), Kind(&["secret", "secrets"])]).with(&["o", "template"]), MANAGED),
        (form(&[Is(&["config"]), Is(&["view"])]).with(&["raw", "flatten"]), TOKEN),
        (form(&[Is(&["create"]), Is(&["token"])]), TOKEN),
    ] },
    Tool { names: &["heroku"], options: "a,app= r,remote=", rows: &[
        (form(&[Is(&["config"])]), HOSTED),
        (form(&[Is(&["config:get"]), Matches(SECRET_NAME)]), MANAGED),
        (form(&[Is(&["pg:credentials:url", "redis:credentials"])]), MANAGED),
        (form(&[Is(&["auth:token"])]), TOKEN),
    ] },
    Tool { names: &["railway"], options: "set= s,service= e,environment=", rows: &[
        (form(&[Is(&["variables", "variable", "vars"]), Is(&["list", "ls"])]), HOSTED),
        (form(&[Is(&["variables", "variable", "vars"])]).alone().unless(&["set"]), HOSTED),
    ] },
    Tool { names: &["fly", "flyctl"], options: "", rows: &[
        (form(&[Is(&["auth"]), Is(&["token"])]), TOKEN),
        (form(&[Is(&["tokens"]), Is(&["create"])]), TOKEN),
    ] },
    Tool { names: &["netlify", "ntl"], options: "", rows: &[
        (form(&[Is(&["env:list"])]).with(&["plain", "json"]), HOSTED),
        (form(&[Is(&["env:get"])]), MANAGED),
    ] },
    Tool { names: &["doppler", "infisical"], options: "p,project= c,config= e,env= format= only-names no-file", rows: &[
        (form(&[Is(&["secrets", "export"])]).alone().unless(&["only-names"]), HOSTED),
        (form(&[Is(&["secrets"]), Is(&["get"])]), MANAGED),
        (form(&[Is(&["secrets"]), Is(&["download"])]).with(&["no-file"]), HOSTED),
    ] },
    Tool { names: &["claude"], options: "", rows: &[
        (form(&[Is(&["mcp"]), Is(&["get"])]), Stored(&["~/.claude.json", ".mcp.json"])),
    ] },
    Tool { names: &["dotenv", "dotenvx"], options: "", rows: &[(form(&[Is(&["list", "get"])]).alone(), Stored(&[".env"]))] },
    Tool { names: &["docker", "podman", "nerdctl", "docker-compose", "podman-compose"],
           options: "f,file= p,project-name= profile= env-file= q,quiet o,output= format= hash=", rows: &[
        (form(&[Is(&["compose"]), Is(&["config", "convert"])]).unless(NO_VALUES), Composed),
        (form(&[Is(&["config", "convert"])]).alone().unless(NO_VALUES), Composed),
    ] },
];

/// What the call prints of credentials, besides whatever else it does.
pub(super) fn printed(call: &Call<'_>) -> Option<Op> {
    let name = if HELPERS.iter().any(|start| call.name.starts_with(start)) { HELPER } else { call.name };
    let tool = TOOLS.iter().find(|tool| listed(tool.names, name))?;
    let options = Options::parse(tool.options, call.args);
    let (_, prints) = tool.rows.iter().find(|(form, _)| form.fits(&options))?;
    let only_names = options.text("o").is_some_and(|format| listed(&["name", "wide"], &format))
        || options.text("o").is_some_and(|format| format.contains("metadata") && !format.contains(".data"));
    let has_no_store = options.text("c").as_deref() == Some("credential.helper=");
    let given_or = |key, usual: &[&str]| match options.value(key) {
        Some(_) => options.values(key).cloned().collect(),
        None => usual.iter().copied().map(Arg::new).collect(),
    };
    Some(Op::Reveal(match *prints {
        _ if only_names || has_no_store || options.has("help") => return None,
        Secret(what) => Revealed::Secret(what),
        Variables(what) => Revealed::Variables(what),
        Stored(files) => Revealed::Stored(files.iter().copied().map(Arg::new).collect()),
        Composed => {
            Revealed::Composed { settings: given_or("env-file", &[".env"]), users: given_or("f", COMPOSE_FILES) }
        }
    }))
}
