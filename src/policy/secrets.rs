//! Credential files: which they are, and what may be done with them.

use super::{Policy, Ruling, rules};
use crate::effect::{Action, Presence, Resolved, Search};
use crate::limits;
use crate::policy::place::{Place, Places};
use crate::system::case;
use crate::system::git::Repo;
use crate::system::{self, AbsPath, Kind, PathGlob, Visit};
use crate::value::text;

/// Folders and files below home that hold credentials.
#[rustfmt::skip]
const IN_HOME: [&str; 19] = [
    ".ssh", ".aws", ".gnupg", ".azure", ".kube/config", ".docker/config.json", ".config/gcloud", ".config/gh/hosts.yml",
    ".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".my.cnf", ".vault-token",
    ".terraform.d/credentials.tfrc.json", ".password-store", "Library/Keychains", ".config/git/credentials",
];
/// Names that hold credentials wherever they are.
const ANYWHERE: [&str; 9] =
    [".env", ".netrc", ".git-credentials", ".pgpass", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// Endings of names that hold credentials only sometimes, and the text that shows that one does.
const BY_CONTENT: [(&str, &str); 7] = [
    (".pem", "PRIVATE KEY"),
    (".key", "PRIVATE KEY"),
    (".npmrc", "_authToken=npm_"),
    (".env", "="),
    ("credentials.json", "private_key"),
    ("credentials.json", "client_secret"),
    ("service-account.json", "private_key"),
];
const TEMPLATES: [&str; 8] = ["example", "sample", "template", "dist", "defaults", "tpl", "tmpl", "schema"];
const PUBLIC: [&str; 2] = ["known_hosts", "known_hosts.old"];

/// Whether `path` is a credential file or a folder of them, by its name alone.
fn has_secret_name(path: &AbsPath, places: &Places<'_>, configured: &[PathGlob]) -> bool {
    let name = case::guarded(path.name());
    let is_listed =
        |listed: &&str| path.relative_to(&places.home).is_some_and(|rest| case::is_guarded_by(rest, listed));
    let is_usual = match name.strip_prefix(".env.") {
        Some(suffix) => !suffix.split('.').any(|part| TEMPLATES.contains(&part)),
        None if name.ends_with(".pub") || PUBLIC.contains(&name.as_str()) => false,
        None => ANYWHERE.contains(&name.as_str()) || IN_HOME.iter().any(is_listed) || path.as_str() == "/etc/shadow",
    };
    let is_a_hosts = || {
        places
            .in_host_folder(path)
            .is_some_and(|(files, rest)| files.secrets.iter().any(|listed| case::is_guarded_by(rest, listed)))
    };
    is_usual || is_a_hosts() || configured.iter().any(|glob| glob.covers(path))
}

/// Whether a file of this name can be a secret outside the folders of secrets. It allocates nothing.
pub fn may_be_named(name: &[u8]) -> bool {
    name.starts_with(b".")
        || case::starts_with(name, "id_")
        || BY_CONTENT.iter().any(|(ending, _)| case::ends_with(name, ending))
}

impl Policy<'_> {
    /// Whether a file below `root` may be a secret whatever its name.
    pub fn has_secrets_of_any_name_near(&self, root: &AbsPath) -> bool {
        let of_hosts = self
            .places
            .host_folders()
            .flat_map(|(files, folder)| files.secrets.iter().map(move |name| folder.join(name)));
        let in_home = IN_HOME.iter().map(|listed| self.places.home.join(listed));
        let folders = in_home.chain(of_hosts).chain(AbsPath::parse("/etc/shadow"));
        !self.settings.secrets.is_empty()
            || folders.into_iter().any(|folder| folder.is_within(root) || root.is_within(&folder))
    }

    pub fn is_secret(&self, path: &AbsPath) -> bool {
        // Python users often call their virtual environment `.env`.
        let is_environment = || path.name().starts_with(".env") && self.places.disk.kind(path) == Some(Kind::Directory);
        (has_secret_name(path, self.places, &self.settings.secrets) && !is_environment())
            || self.shows_credentials(path)
    }

    fn shows_credentials(&self, path: &AbsPath) -> bool {
        /// Keys and credential files are a few kilobytes.
        const LARGEST: usize = 64 << 10;
        let name = path.name();
        let mut signs = BY_CONTENT.iter().filter(|(ending, _)| case::ends_with(name.as_bytes(), ending)).peekable();
        let is_candidate = signs.peek().is_some() && !name.split('.').any(|part| TEMPLATES.contains(&part));
        let content = is_candidate.then(|| self.places.disk.read(path, LARGEST).ok()).flatten();
        content.is_some_and(|content| signs.any(|(_, sign)| memchr::memmem::find(&content, sign.as_bytes()).is_some()))
    }

    fn names_secret(&self, target: &Resolved) -> bool {
        target.presence != Presence::MadeByLine
            && (self.is_secret(&target.path) || (target.spelled != target.path && self.is_secret(&target.spelled)))
    }

    pub(super) fn judge_read(&self, action: &Action, target: &Resolved) -> Ruling {
        let path = &target.path;
        let is_directory = target.presence == Presence::There(Kind::Directory);
        let secret = match action {
            Action::Search(search) if is_directory && !self.names_secret(target) => {
                self.secret_found_in(search, path).or_else(|| self.secret_named_below(search, path))
            }
            _ if !self.names_secret(target) => None,
            Action::Search(search) if search.is_sweeping && !self.would_print(search, path) => None,
            _ => Some(path.clone()),
        };
        let Some(secret) = secret else { return Ruling::default() };
        match action {
            Action::Send => {
                self.by(&rules::SEND_SECRET, format!("would send the credentials in {secret} to the network"))
            }
            Action::Load => {
                self.by(&rules::LOAD_SECRET, format!("would load the credentials in {secret} into the shell"))
            }
            Action::Copy(Some(copy)) if self.is_secret(copy) || target.presence == Presence::Missing => {
                Ruling::default()
            }
            Action::Copy(copy) if copy.as_ref().is_none_or(|copy| !copy.as_str().starts_with("/dev/")) => self.by(
                &rules::COPY_SECRET,
                format!("would copy the credentials in {secret} to where nothing guards them"),
            ),
            _ => self.by(&rules::READ_SECRET, format!("would show the credentials in {secret} to the agent")),
        }
    }

    /// A secret at the top of `directory` of which the search would print a line.
    fn secret_found_in(&self, search: &Search, directory: &AbsPath) -> Option<AbsPath> {
        if !search.reach.hidden && search.include.is_empty() && self.settings.secrets.is_empty() {
            return None;
        }
        let entries = self.places.disk.list(directory, limits::SPELLED_OUT).into_iter();
        let mut secrets =
            entries.map(|(name, kind)| (directory.join(&name), kind)).filter(|(path, _)| self.is_secret(path));
        secrets.find_map(|(path, kind)| {
            let is_ignored =
                || Repo::around(self.places.disk, directory).is_some_and(|repo| repo.ignores(&path, &self.places.home));
            let is_reached =
                !search.skips(path.name()) && (search.reach.ignored || search.names(path.name()) || !is_ignored());
            let files = match kind {
                Kind::Directory => {
                    self.places.disk.list(&path, limits::SPELLED_OUT).iter().map(|(name, _)| path.join(name)).collect()
                }
                _ => vec![path],
            };
            files.into_iter().find(|file| {
                is_reached && search.opens(file.name()) && self.is_secret(file) && self.would_print(search, file)
            })
        })
    }

    /// Likewise at any depth, where one of the search's globs asks for the name of a secret.
    fn secret_named_below(&self, search: &Search, directory: &AbsPath) -> Option<AbsPath> {
        const ENTRIES: usize = 20_000;
        let asks_for_secret = ANYWHERE.iter().chain(&[".env.local", "a.pem", "a.key"]).any(|name| search.names(name))
            || search.include.iter().any(|glob| glob.starts_with(".env."));
        if !asks_for_secret {
            return None;
        }
        let (repo, mut found) = (Repo::around(self.places.disk, directory), None);
        let is_ignored = |path: &AbsPath| repo.as_ref().is_some_and(|repo| repo.ignores(path, &self.places.home));
        system::walk(self.places.disk, directory, &mut { ENTRIES }, |path, kind| {
            let name = path.name();
            if kind == Kind::Directory {
                let is_reached = !search.skips(name) && (search.reach.ignored || !is_ignored(path));
                return if is_reached && name != ".git" && !self.build_output.holds(path) {
                    Visit::Enter
                } else {
                    Visit::Skip
                };
            }
            if search.opens(name) && self.is_secret(path) && self.would_print(search, path) {
                found = Some(path.clone());
                return Visit::Stop;
            }
            Visit::Skip
        });
        found
    }

    fn would_print(&self, search: &Search, file: &AbsPath) -> bool {
        let Ok(bytes) = self.places.disk.read(file, limits::SCRIPT_BYTES) else { return false };
        search.line_test().is_none_or(|test| text::from_file(&bytes).lines().any(test))
    }

    pub(super) fn judge_secret_change(&self, action: &Action, target: &Resolved, place: Place) -> Ruling {
        let is_lost = action.destroys() && matches!(target.presence, Presence::There(_)) && place != Place::Temp;
        if is_lost && self.names_secret(target) { self.lost_secret(action, &target.path) } else { Ruling::default() }
    }

    pub(super) fn lost_secret(&self, action: &Action, secret: &AbsPath) -> Ruling {
        let verb = if matches!(action, Action::Empty | Action::Sweep) { Action::Remove.verb() } else { action.verb() };
        self.by(&rules::CHANGE_SECRET, format!("would {verb} {secret}, which holds credentials")).about(secret)
    }
}
