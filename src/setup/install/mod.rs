//! Putting rootfence into a host's settings, and taking it out again.

pub mod acceptance;
pub mod caches;
pub mod document;
pub mod handler;
mod merge;
pub mod plugin;
pub mod program;
pub mod wanted;

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::document::Document;
use self::merge::Edit;
use self::wanted::Want;
use crate::guard::Guard;
use crate::hosts::{Host, Registration};
use crate::system::folders::make_private;
use crate::value::digest::short_hash;

const FORMAT: u32 = 1;
/// Goes up whenever `install` comes to write something else, so that `doctor` can suggest running it again.
const REVISION: u32 = 2;

/// What the user asked `install` for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub strictness: Strictness,
    pub sandbox: SandboxChoice,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strictness {
    Everyday,
    Strict,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SandboxChoice {
    Wanted,
    Declined,
}

/// An earlier `install` into one file.
pub struct Earlier {
    pub choices: Choices,
    pub is_outdated: bool,
    pub turned_sandbox_on: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    User,
    /// The file that a project shares through git.
    Project,
}

/// One settings file of one host.
pub struct Installation {
    pub file: PathBuf,
    pub scope: Scope,
    host: &'static Host,
    receipt: PathBuf,
}

/// What `install` did to a file, kept so that `uninstall` can undo just that.
#[derive(Serialize, Deserialize)]
struct Receipt {
    format: u32,
    /// The first release wrote neither of these.
    #[serde(default)]
    revision: u32,
    choices: Option<Choices>,
    /// The file without rootfence; nothing if there was none.
    original: Option<String>,
    /// A hash of the file as `install` left it.
    installed: String,
    edits: Vec<Edit>,
}

impl Receipt {
    fn new(choices: Choices, original: Option<String>, installed: &str, edits: Vec<Edit>) -> Self {
        Self {
            format: FORMAT,
            revision: REVISION,
            choices: Some(choices),
            original,
            installed: short_hash(installed),
            edits,
        }
    }
}

/// A change to a settings file that hasn't been made yet. `None` stands for no file.
pub struct Plan {
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether there was a record of an earlier `install`.
    pub had_receipt: bool,
    receipt: Option<Receipt>,
}

impl Installation {
    /// The file of the guard's host.
    pub fn new(guard: &Guard<'_>, scope: Scope) -> Self {
        let (context, files) = (guard.context, &guard.context.host.files);
        let file = match scope {
            Scope::User => context.host_folder().join(files.user_settings),
            Scope::Project => guard.project_directory().join(files.project_settings),
        };
        let file = file.to_os();
        let receipt = context.folders.state.join(&format!("installs/{}.json", short_hash(&file.to_string_lossy())));
        Self { file, scope, host: context.host, receipt: receipt.to_os() }
    }

    pub fn earlier(&self) -> Option<Earlier> {
        let receipt = self.read_receipt().ok().flatten().filter(|_| self.file.exists())?;
        let paths = || receipt.edits.iter().map(Edit::path);
        let set_up_sandbox = paths().any(|path| path.first().is_some_and(|key| key == "sandbox"));
        let was_declined = !set_up_sandbox && wanted::missing_sandbox_programs().is_empty();
        let sandbox = if was_declined { SandboxChoice::Declined } else { SandboxChoice::Wanted };
        Some(Earlier {
            choices: receipt.choices.unwrap_or(Choices { strictness: Strictness::Everyday, sandbox }),
            is_outdated: receipt.revision < REVISION,
            turned_sandbox_on: paths().any(|path| path == ["sandbox", "enabled"]),
        })
    }

    /// Whether this file turns the sandbox on.
    pub fn has_sandbox_on(&self) -> bool {
        let document =
            document::read(&self.file).ok().flatten().and_then(|text| Document::parse(&text, &self.file).ok());
        document.is_some_and(|document| document.value()["sandbox"]["enabled"] == true)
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
        if matches!(self.host.registration, Registration::Plugin(_)) {
            return Ok(plugin::command(text).is_none().then(|| text.to_owned()));
        }
        let document = Document::parse(text, &self.file)?;
        let before = document.text();
        merge::remove(&document, receipt.map_or(&[], |receipt| &receipt.edits));
        Ok(Some(if document.text() == before { text.to_owned() } else { document.text() }))
    }

    /// What an earlier `install` put in and `wants` don't call for is taken out.
    pub fn plan_install(&self, wants: &[Want], choices: Choices) -> io::Result<Plan> {
        let (before, old) = (document::read(&self.file)?, self.read_receipt()?);
        let old = old.filter(|_| before.is_some());
        let document = Document::parse(before.as_deref().unwrap_or(""), &self.file)?;
        let earlier_edits = old.as_ref().map(|old| old.edits.clone()).unwrap_or_default();
        let mut edits = merge::withdraw_unwanted(&document, earlier_edits, wants);
        let in_file = |error| io::Error::other(format!("{}: {error}", self.file.display()));
        edits.extend(merge::add(&document, wants).map_err(in_file)?);
        let original = before.as_ref().map(|text| self.without(text, old.as_ref())).transpose()?.flatten();
        let after = document.text();
        let receipt = Receipt::new(choices, original, &after, edits);
        Ok(Plan { before, after: Some(after), had_receipt: old.is_some(), receipt: Some(receipt) })
    }

    /// The whole file is rootfence's.
    pub fn plan_plugin(&self, text: String, choices: Choices) -> io::Result<Plan> {
        let (before, old) = (document::read(&self.file)?, self.read_receipt()?);
        if before.as_ref().is_some_and(|found| !found.trim().is_empty() && plugin::command(found).is_none()) {
            return Err(io::Error::other(format!(
                "{} isn't rootfence's plugin; give it another name",
                self.file.display()
            )));
        }
        let receipt = Receipt::new(choices, None, &text, Vec::new());
        Ok(Plan { before, after: Some(text), had_receipt: old.is_some(), receipt: Some(receipt) })
    }

    pub fn plan_uninstall(&self) -> io::Result<Plan> {
        let (before, receipt) = (document::read(&self.file)?, self.read_receipt()?);
        let after = before.as_ref().map(|text| self.without(text, receipt.as_ref())).transpose()?.flatten();
        Ok(Plan { before, after, had_receipt: receipt.is_some(), receipt: None })
    }

    /// The receipt is written before the settings and removed after them, so there are never edits without one.
    pub fn apply(&self, plan: &Plan) -> io::Result<()> {
        if let Some(receipt) = &plan.receipt {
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
