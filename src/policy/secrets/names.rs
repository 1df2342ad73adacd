//! The names under which credentials are kept.

use crate::hosts;
use crate::policy::place::Places;
use crate::system::path::basename;
use crate::system::{AbsPath, case};

/// What a file's name says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Named {
    /// It is for credentials, so all in it is secret that isn't plainly harmless.
    Secret,
    /// Likewise, if it holds this text.
    SecretWith(&'static str),
    /// It is for settings, and a secret only while there is a credential among them.
    Settings,
}

/// Files below home that hold tokens. Their values are masked too.
#[rustfmt::skip]
pub(super) const TOKEN_FILES: &[&str] = &[
    ".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json",
    ".aws/credentials", ".docker/config.json", ".config/gh/hosts.yml", ".pypirc", ".cargo/credentials.toml", ".netrc",
    ".git-credentials", ".vault-token", ".cache/huggingface/token", ".config/pypoetry/auth.toml", ".env",
    ".pgpass", ".my.cnf", ".kube/config",
];
/// The other files, and the folders, below home that hold credentials.
#[rustfmt::skip]
const IN_HOME: &[&str] = &[
    ".ssh", ".aws", ".gnupg", ".azure", ".config/gcloud", ".cargo/credentials", ".gem/credentials",
    ".terraform.d/credentials.tfrc.json", ".password-store", "Library/Keychains", ".config/git/credentials",
    ".config/containers/auth.json", ".config/glab-cli/config.yml", ".config/hub", ".config/rclone/rclone.conf",
    ".config/doctl/config.yaml", ".config/sops/age", ".config/github-copilot", ".config/stripe/config.toml",
    ".config/netlify/config.json", ".config/configstore/firebase-tools.json", ".fly/config.yml", ".railway/config.json",
    ".pulumi/credentials.json", ".supabase/access-token", ".kaggle/kaggle.json", ".databrickscfg", ".s3cfg",
    ".wrangler/config", ".config/.wrangler/config", ".local/share/keyrings",
    "Library/Application Support/pypoetry/auth.toml", "_netrc", "AppData/Roaming/GitHub CLI/hosts.yml",
    "AppData/Roaming/gcloud", "AppData/Roaming/gnupg", "AppData/Roaming/postgresql/pgpass.conf",
    "AppData/Roaming/rclone/rclone.conf", "AppData/Roaming/pypoetry/auth.toml", "AppData/Roaming/Microsoft/UserSecrets",
    "AppData/Roaming/Microsoft/Credentials", "AppData/Roaming/Microsoft/Protect", "AppData/Local/Microsoft/Credentials",
];
/// Settings below home, some of them in those folders.
#[rustfmt::skip]
const SETTINGS_IN_HOME: &[&str] = &[
    ".ssh/config", ".ssh/config.d", ".ssh/authorized_keys", ".ssh/allowed_signers", ".aws/config", ".gnupg/gpg.conf",
    ".gnupg/gpg-agent.conf", ".gradle/gradle.properties", ".bundle/config", ".config/pip/pip.conf", ".cursor/mcp.json",
    "AppData/Roaming/NuGet/NuGet.Config",
];
/// Names that hold credentials wherever they are, besides `.env` and its like.
pub(super) const ANYWHERE: &[&str] =
    &[".netrc", ".git-credentials", ".pgpass", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
#[rustfmt::skip]
const ENDINGS: &[(&[&str], Named)] = &[
    (&[".pem", ".key"], Named::SecretWith("PRIVATE KEY")),
    (&[".env"], Named::SecretWith("=")),
    (&["credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml", "service-account.json",
       "secrets.json", "secrets.toml", "secrets.yml", "secrets.yaml", "auth.json"], Named::Settings),
    (&[".npmrc", ".yarnrc.yml", ".envrc", ".tfvars", ".tfvars.json", "mcp.json", "local.settings.json", ".sentryclirc"],
     Named::Settings),
];
const TEMPLATES: &[&str] = &["example", "sample", "template", "dist", "defaults", "tpl", "tmpl", "schema"];
const PUBLIC: &[&str] = &["known_hosts", "known_hosts.old"];

fn is_template(name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|part| TEMPLATES.contains(&part))
}

/// `.env`, `.env.local` and `.env-prod`, and the copies that editors make: `.env~`, `#.env#`, `.env copy`.
fn is_env_file(name: &str) -> bool {
    let rest =
        name.trim_start_matches(['#', '.']).strip_prefix("env").filter(|rest| name.ends_with(&[".env", rest].concat()));
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

fn by_own_name(name: &str) -> Option<Named> {
    let by_ending = || ENDINGS.iter().find(|(endings, _)| endings.iter().any(|ending| name.ends_with(ending)));
    let named = if is_env_file(name) || ANYWHERE.contains(&name) { Named::Secret } else { by_ending()?.1 };
    (!is_template(name)).then_some(named)
}

pub(super) fn of(path: &AbsPath, places: &Places<'_>) -> Option<Named> {
    let name = case::guarded(path.name());
    let is_among = |rest: &str, list: &[&str]| list.iter().any(|listed| case::is_guarded_by(rest, listed));
    let in_home = places.in_home(path).unwrap_or("");
    let in_host = places.in_host_folder(path);
    let is_of_host = |files: &hosts::Files| {
        let is_here = |listed: &str| path.as_str().strip_suffix(listed).is_some_and(|above| above.ends_with('/'));
        files.in_project().any(is_here) || files.in_home.contains(&in_home)
    };
    if name.ends_with(".pub") || PUBLIC.contains(&name.as_str()) {
        None
    } else if is_among(in_home, SETTINGS_IN_HOME) {
        Some(Named::Settings)
    } else if is_among(in_home, TOKEN_FILES)
        || is_among(in_home, IN_HOME)
        || in_host.is_some_and(|(files, rest)| is_among(rest, files.secrets))
        || path.as_str() == "/etc/shadow"
        || path.as_str().ends_with("/.aws/credentials")
    {
        Some(Named::Secret)
    } else if in_host.is_some_and(|(files, rest)| files.in_folder().any(|listed| listed == rest))
        || hosts::ALL.iter().any(|host| is_of_host(&host.files))
    {
        Some(Named::Settings)
    } else {
        by_own_name(&name)
    }
}

/// The files and folders that hold credentials whatever their own names say.
pub(super) fn listed(places: &Places<'_>) -> Vec<AbsPath> {
    let of_hosts =
        places.host_folders().flat_map(|(files, folder)| files.secrets.iter().map(move |name| folder.join(name)));
    let in_home = IN_HOME.iter().chain(TOKEN_FILES).map(|listed| places.home.join(listed));
    in_home.chain(of_hosts).chain(AbsPath::parse("/etc/shadow")).collect()
}

/// Whether a file of this name can be a secret outside the folders of secrets, unless it is a private key. It allocates
/// nothing.
pub fn may_be_named(name: &[u8]) -> bool {
    name.starts_with(b".")
        || name.starts_with(b"#")
        || ["id_", "credentials", "settings.", "config.toml"].iter().any(|start| case::starts_with(name, start))
        || ENDINGS.iter().flat_map(|(endings, _)| *endings).any(|ending| case::ends_with(name, ending))
}

/// Whether a file that can't be looked into is for credentials, by its path.
pub fn is_named_as_secret(path: &str) -> bool {
    let name = case::guarded(basename(path));
    let is_below =
        |listed: &&str| path.split_once(listed).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('/'));
    let is_listed = TOKEN_FILES.iter().chain(IN_HOME).chain(&["/run/secrets", "/etc/shadow"]).any(is_below);
    let is_own = match by_own_name(&name) {
        Some(Named::Settings) => name.contains("credentials") || name.contains("secrets") || name.contains("account"),
        Some(Named::SecretWith(_)) => !name.ends_with(".pem") || name.contains("key"),
        named => named.is_some(),
    };
    let is_public = name.ends_with(".pub") || PUBLIC.contains(&name.as_str()) || SETTINGS_IN_HOME.iter().any(is_below);
    (is_listed || is_own) && !is_public
}

/// Whether a file of this name and size is worth a look for a private key.
pub fn may_be_key(name: &[u8], size: u64) -> bool {
    const SIZES: std::ops::RangeInclusive<u64> = 28..=16 << 10;
    #[rustfmt::skip]
    const OTHER_KINDS: &[&str] = &[
        "rs", "js", "jsx", "mjs", "cjs", "ts", "tsx", "map", "py", "pyc", "go", "c", "h", "cc", "cpp", "o", "d", "java",
        "class", "kt", "cs", "rb", "php", "swift", "sh", "md", "html", "css", "scss", "vue", "svg", "png", "jpg",
    ];
    let extension = name.rsplit(|byte| *byte == b'.').next().filter(|extension| extension.len() < name.len());
    SIZES.contains(&size)
        && !extension.is_some_and(|extension| OTHER_KINDS.iter().any(|kind| kind.as_bytes() == extension))
}
