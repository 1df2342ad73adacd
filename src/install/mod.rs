//! Putting rootfence into a host's settings, and taking it out again.

pub mod document;
pub mod handler;
mod merge;
pub mod wanted;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::document::Document;
use self::merge::Edit;
use self::wanted::Want;
use crate::config::{Folders, make_private};
use crate::hosts::Host;
use crate::value::digest::short_hash;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    User,
    /// The file that a project shares through git.
    Project,
}

/// One settings file of one host.
pub struct Target {
    pub file: PathBuf,
    pub scope: Scope,
    home: PathBuf,
    receipt: PathBuf,
}

/// What `install` did to a file, kept so that `uninstall` can undo just that.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    format: u32,
    /// The file without rootfence; nothing if there was none.
    original: Option<String>,
    /// A hash of the file as `install` left it.
    installed: String,
    edits: Vec<Edit>,
}

/// A change to a settings file that hasn't been made yet. Nothing stands for no file.
pub struct Plan {
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether there was a record of an earlier `install`.
    pub had_receipt: bool,
    receipt: Option<Receipt>,
}

impl Target {
    pub fn new(host: &Host, scope: Scope, folders: &Folders, project: &Path) -> Self {
        let (home, folder) = (folders.home.to_os(), host.registration.folder);
        let moved = host.registration.folder_variable.and_then(std::env::var_os).filter(|path| !path.is_empty());
        let file = match scope {
            Scope::User => moved.map_or_else(|| home.join(folder), PathBuf::from).join(host.registration.user_file),
            Scope::Project => project.join(host.registration.project_file),
        };
        let receipt =
            folders.state.to_os().join("installs").join(format!("{}.json", short_hash(&file.to_string_lossy())));
        Self { file, scope, home, receipt }
    }

    fn read_receipt(&self) -> io::Result<Option<Receipt>> {
        let parsed = document::read(&self.receipt)?.map(|text| serde_json::from_str::<Receipt>(&text));
        match parsed.and_then(Result::ok) {
            Some(receipt) if receipt.format > FORMAT => {
                Err(io::Error::other("a newer rootfence installed these settings; use that one to change them"))
            }
            receipt => Ok(receipt),
        }
    }

    /// The text without rootfence. It is the old bytes if the file is still as `install` left it.
    fn without(&self, text: &str, receipt: Option<&Receipt>) -> io::Result<Option<String>> {
        if let Some(receipt) = receipt.filter(|receipt| receipt.installed == short_hash(text)) {
            return Ok(receipt.original.clone());
        }
        let document = Document::parse(text, &self.file)?;
        let before = document.text();
        merge::remove(&document, receipt.map_or(&[], |receipt| &receipt.edits));
        Ok(Some(if document.text() == before { text.to_owned() } else { document.text() }))
    }

    pub fn plan_install(&self, wants: &[Want]) -> io::Result<Plan> {
        let (before, old) = (document::read(&self.file)?, self.read_receipt()?);
        let old = old.filter(|_| before.is_some());
        let document = Document::parse(before.as_deref().unwrap_or(""), &self.file)?;
        let added = merge::add(&document, wants)
            .map_err(|error| io::Error::other(format!("{}: {error}", self.file.display())))?;
        let original = before.as_ref().map(|text| self.without(text, old.as_ref())).transpose()?.flatten();
        let (had_receipt, after) = (old.is_some(), document.text());
        let edits = old.into_iter().flat_map(|old| old.edits).chain(added).collect();
        let receipt = Receipt { format: FORMAT, original, installed: short_hash(&after), edits };
        Ok(Plan { before, after: Some(after), had_receipt, receipt: Some(receipt) })
    }

    pub fn plan_uninstall(&self) -> io::Result<Plan> {
        let (before, receipt) = (document::read(&self.file)?, self.read_receipt()?);
        let after = before.as_ref().map(|text| self.without(text, receipt.as_ref())).transpose()?.flatten();
        Ok(Plan { before, after, had_receipt: receipt.is_some(), receipt: None })
    }

    /// The receipt is written before the settings and removed after them, so there are never edits without one.
    pub fn apply(&self, plan: &Plan) -> io::Result<()> {
        if let Some(receipt) = plan.receipt.as_ref().filter(|_| plan.after != plan.before) {
            // It holds a copy of the settings, which may hold keys.
            make_private(self.receipt.parent().unwrap_or(&self.receipt))?;
            document::write(&self.receipt, &serde_json::to_string(receipt)?, 0o600)?;
        }
        match &plan.after {
            _ if plan.after == plan.before => {}
            Some(text) => document::write(&self.file, text, 0o644)?,
            None => std::fs::remove_file(document::through_links(&self.file))?,
        }
        if plan.receipt.is_none() && plan.had_receipt { std::fs::remove_file(&self.receipt) } else { Ok(()) }
    }
}
