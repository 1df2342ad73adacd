//! The user's and the project's config files, merged. A project's file may only tighten until it is trusted.

mod file;
mod host_settings;

use std::io::ErrorKind;

use sha2::{Digest, Sha256};

use self::file::File;
pub use self::file::{Checkpoints, MEGABYTE, OnFailure, Verify};
pub use self::host_settings::{Added, SettingsFiles};
use crate::effect::program::{Shape, name_of};
use crate::policy::secrets::SecretPattern;
use crate::policy::{CustomRule, Settings, rules};
use crate::system::folders::Folders;
use crate::system::{AbsPath, FileSystem, PathGlob};
use crate::value::digest::hex;
use crate::value::text;

pub const PROJECT_FILE: &str = ".rootfence.toml";
const LARGEST: usize = 1 << 20;

#[derive(Default)]
pub struct Config {
    pub settings: Settings,
    pub roots: Vec<PathGlob>,
    pub checkpoints: Checkpoints,
    pub verify: Option<Verify>,
    /// Whether secrets in a call's output are masked.
    pub masks: bool,
    /// Why a file was left out.
    pub errors: Vec<String>,
    /// Whether a broken file names secrets that can't be made out, so that no whole work tree may be saved.
    pub has_unknown_secrets: bool,
    /// Whether a broken file may say to keep checkpoints longer, so that none may be pruned.
    pub has_unknown_retention: bool,
    /// What the project's file would loosen if it were trusted.
    pub untrusted: Vec<String>,
}

struct Loader<'a> {
    disk: &'a dyn FileSystem,
    folders: &'a Folders,
    root: &'a AbsPath,
    config: Config,
}

/// The file whose existence says that the user trusts exactly `content` in the project at `root`.
pub fn trust_mark(folders: &Folders, root: &AbsPath, content: &[u8]) -> AbsPath {
    let digest = Sha256::new().chain_update(root.as_str()).chain_update([0]).chain_update(content).finalize();
    folders.state.join("trusted").join(&hex(&digest))
}

impl Config {
    pub fn load(disk: &dyn FileSystem, folders: &Folders, root: Option<&AbsPath>) -> Self {
        let mut loader = Loader {
            disk,
            folders,
            root: root.unwrap_or(&folders.home),
            config: Self { masks: true, ..Self::default() },
        };
        if let Some((file, _)) = loader.read(&folders.config_file()) {
            loader.merge(file);
        }
        if let Some((mut file, content)) = root.and_then(|root| loader.read(&root.join(PROJECT_FILE))) {
            let loosening = loader.loosening(&file);
            if !loosening.is_empty() && disk.metadata(&trust_mark(folders, loader.root, &content)).is_none() {
                file = without_loosening(file, &loosening);
                loader.config.untrusted = loosening;
            }
            loader.merge(file);
        }
        loader.config
    }
}

/// What counts of a project's file until it is trusted. `loosening` names the rules whose verdicts it would lower.
fn without_loosening(mut file: File, loosening: &[String]) -> File {
    file.rules.retain(|id, _| !loosening.contains(&format!("rules.{}", id.as_ref())));
    File {
        protect: file.protect,
        secrets: without_exceptions(file.secrets),
        mask: file.mask.filter(|masks| *masks),
        rules: file.rules,
        custom: file.custom,
        unattended: file.unattended.filter(|unattended| *unattended),
        observe: file.observe.filter(|observes| !observes),
        ..File::default()
    }
}

fn without_exceptions(mut secrets: Vec<String>) -> Vec<String> {
    secrets.retain(|glob| !glob.trim().starts_with('!'));
    secrets
}

impl Loader<'_> {
    fn read(&mut self, path: &AbsPath) -> Option<(File, Vec<u8>)> {
        let parsed = match self.disk.read(path, LARGEST) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
            Err(error) => {
                (self.config.has_unknown_secrets, self.config.has_unknown_retention) = (true, true);
                Err(format!(" {error}"))
            }
            Ok(content) => {
                let ids: Vec<&str> = self.config.settings.custom.iter().map(|rule| rule.id.as_str()).collect();
                let source = text::from_file(&content);
                let parsed = File::parse(&source, &ids);
                if parsed.is_err() {
                    self.salvage(&source);
                }
                parsed.map(|file| (file, content))
            }
        };
        parsed.map_err(|error| self.config.errors.push(format!("{path}:{error}"))).ok()
    }

    /// A slip elsewhere in a file mustn't put its secrets into a checkpoint, or cost the checkpoints that it keeps.
    fn salvage(&mut self, source: &str) {
        self.config.has_unknown_retention |= source.contains("checkpoints");
        match File::secrets_in(source) {
            Some(secrets) => self.merge(File { secrets: without_exceptions(secrets), ..File::default() }),
            None => self.config.has_unknown_secrets = true,
        }
    }

    /// The keys of `file` that would let more through than the config so far does.
    fn loosening(&self, file: &File) -> Vec<String> {
        let settings = &self.config.settings;
        let keys = [
            ("disposable", !file.disposable.is_empty()),
            ("exceptions to secrets", file.secrets.iter().any(|glob| glob.trim().starts_with('!'))),
            ("mask", self.config.masks && file.mask == Some(false)),
            ("roots", !file.roots.is_empty()),
            ("unattended", settings.unattended && file.unattended == Some(false)),
            ("observe", !settings.observes && file.observe == Some(true)),
            ("checkpoints", file.checkpoints.is_some()),
            ("verify", file.verify.is_some()),
        ];
        let in_force = |id: &str| {
            let built_in = rules::find(id).map(|rule| rule.verdict);
            let custom = settings.custom.iter().find(|rule| rule.id == id).map(|rule| rule.verdict);
            settings.verdicts.get(id).copied().or(built_in).or(custom)
        };
        let lowered = file.rules.iter().filter(|(id, new)| in_force(id.as_ref()).is_some_and(|old| new.0 < old));
        let keys = keys.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned());
        keys.chain(lowered.map(|(id, _)| format!("rules.{}", id.as_ref()))).collect()
    }

    fn merge(&mut self, file: File) {
        let glob = |written: &str| PathGlob::new(written.trim(), &self.folders.home, self.root, self.disk);
        let globs = |written: Vec<String>| written.into_iter().map(|written| glob(&written));
        let Config { settings, roots, checkpoints, verify, masks, .. } = &mut self.config;
        settings.observes = file.observe.unwrap_or(settings.observes);
        *masks = file.mask.unwrap_or(*masks);
        settings.protect.extend(globs(file.protect));
        settings.secrets.extend(file.secrets.iter().map(|written| match written.trim().strip_prefix('!') {
            Some(excepted) => SecretPattern::Excepts(glob(excepted)),
            None => SecretPattern::Adds(glob(written)),
        }));
        settings.disposable.extend(globs(file.disposable));
        roots.extend(globs(file.roots));
        settings.unattended = file.unattended.unwrap_or(settings.unattended);
        settings.verdicts.extend(file.rules.into_iter().map(|(id, verdict)| (id.into_inner(), verdict.0)));
        settings.custom.extend(file.custom.into_iter().map(|rule| CustomRule {
            id: rule.id.into_inner(),
            shape: Shape {
                program: name_of(rule.program.split_whitespace().next().unwrap_or("")),
                tool: rule.tool,
                subcommand: rule.subcommand,
                with: rule.with,
                unless: rule.unless,
                args: rule.program.split_whitespace().skip(1).map(str::to_owned).chain(rule.args).collect(),
            },
            verdict: rule.verdict.0,
            reason: rule.reason,
            matches: rule.matches,
            passes: rule.passes,
        }));
        if let Some(keys) = file.checkpoints {
            *checkpoints = keys.over(checkpoints);
        }
        *verify = file.verify.or(verify.take());
    }
}
