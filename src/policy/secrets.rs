//! Credential files: which they are, and what may be done with them.

use std::fmt::Display;
use std::io::{ErrorKind, Read};

use super::place::{Place, Places};
use super::{Policy, Ruling, rules};
use crate::effect::{Action, Author, Presence, Resolved, Search, Unresolved};
use crate::system::{self, AbsPath, Cut, Kind, PathGlob, Visit, case};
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

/// Whether one of the search's globs asks for the name of a secret.
pub(super) fn is_asked_for(search: &Search) -> bool {
    ANYWHERE.iter().chain(&[".env.local", "a.pem", "a.key"]).any(|name| search.names(name))
        || search.include.iter().any(|glob| glob.starts_with(".env."))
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
        /// Keys and credential files are a few kilobytes, so the start of a larger file is enough.
        const LARGEST: u64 = 64 << 10;
        let name = path.name();
        let mut signs = BY_CONTENT.iter().filter(|(ending, _)| case::ends_with(name.as_bytes(), ending)).peekable();
        let is_candidate = signs.peek().is_some() && !name.split('.').any(|part| TEMPLATES.contains(&part));
        if !is_candidate {
            return false;
        }
        let mut start = Vec::new();
        match self.places.disk.open(path).and_then(|file| file.take(LARGEST).read_to_end(&mut start)) {
            Ok(_) => signs.any(|(_, sign)| memchr::memmem::find(&start, sign.as_bytes()).is_some()),
            // What the user may not read, `sudo` may.
            Err(error) => error.kind() == ErrorKind::PermissionDenied,
        }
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
                match self.secret_found_by(search, path) {
                    (None, unseen) => return unseen,
                    (found, _) => found,
                }
            }
            _ if !self.names_secret(target) => None,
            Action::Search(search) if search.is_sweeping && !self.would_print(search, path) => None,
            _ => Some(path.clone()),
        };
        match (secret, action) {
            (None, _) => Ruling::default(),
            (Some(_), Action::Copy(Some(copy))) if self.is_secret(copy) || target.presence == Presence::Missing => {
                Ruling::default()
            }
            (Some(secret), Action::Load) if self.is_committed(&secret) => Ruling::default(),
            (Some(secret), _) => self.exposure_of(&secret, action),
        }
    }

    /// A read in a directory that isn't known, by the names that are.
    pub(super) fn judge_unresolved_read(&self, action: &Action, target: &Unresolved, author: Author) -> Ruling {
        if let Some(directory) = target.directory.as_ref().filter(|_| target.may_be_any()) {
            return self.judge_read_of_all(action, directory);
        }
        // Of a path such as `.aws/credentials`, the unknown start may be home.
        let base = if target.end.contains('/') { &self.places.home } else { &self.places.home.join("…") };
        let is_secret = has_secret_name(&base.join(&target.end), self.places, &[]);
        match action {
            Action::Copy(_) => Ruling::default(),
            Action::Load if author == Author::Script => Ruling::default(),
            _ if is_secret => self.exposure_of(&text::printable(&target.described), action),
            _ => Ruling::default(),
        }
    }

    /// A read of any file below `directory`, by the first secret there.
    fn judge_read_of_all(&self, action: &Action, directory: &AbsPath) -> Ruling {
        let mut found = Ruling::default();
        let visit = |path: &AbsPath, kind| {
            if kind == Kind::File && self.is_secret(path) {
                let (path, spelled) = (path.clone(), path.clone());
                let file = Resolved { path, spelled, presence: Presence::There(kind), because: Vec::new() };
                found = self.judge_read(action, &file);
            }
            match kind {
                _ if found.matched.is_some() => Visit::Stop,
                Kind::Directory if path.name() != ".git" && !self.build_output.holds(path) => Visit::Enter,
                _ => Visit::Skip,
            }
        };
        // What the user can't list, the program can't either.
        let unseen = self.looking(|entries| match system::walk(self.places.disk, directory, entries, visit) {
            Err(Cut::Unreadable(_)) => Ok(()),
            walked => walked,
        });
        found.or(unseen)
    }

    fn exposure_of(&self, secret: &dyn Display, action: &Action) -> Ruling {
        match action {
            Action::Send => {
                self.by(&rules::SEND_SECRET, format!("would send the credentials in {secret} to the network"))
            }
            Action::Load => {
                self.by(&rules::LOAD_SECRET, format!("would load the credentials in {secret} into the shell"))
            }
            Action::Copy(copy) if copy.as_ref().is_none_or(|copy| !copy.as_str().starts_with("/dev/")) => self.by(
                &rules::COPY_SECRET,
                format!("would copy the credentials in {secret} to where nothing guards them"),
            ),
            _ => self.by(&rules::READ_SECRET, format!("would show the credentials in {secret} to the agent")),
        }
    }

    pub(super) fn judge_secret_change(&self, action: &Action, target: &Resolved, place: Place) -> Ruling {
        let is_lost = action.destroys() && matches!(target.presence, Presence::There(_)) && place != Place::Temp;
        if is_lost && self.names_secret(target) { self.lost_secret(action, &target.path) } else { Ruling::default() }
    }

    pub(super) fn lost_secret(&self, action: &Action, secret: &AbsPath) -> Ruling {
        if self.is_committed(secret) {
            return Ruling::default();
        }
        let verb = if matches!(action, Action::Empty | Action::Sweep) { Action::Remove.verb() } else { action.verb() };
        self.by(&rules::CHANGE_SECRET, format!("would {verb} {secret}, which holds credentials")).about(secret)
    }
}
