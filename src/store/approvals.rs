//! The user's way to say yes where an ask can only be a refusal. `docs/hosts.md` describes it.
//!
//! A refused ask is a file, which `rootfence approve` moves to another shelf. Its name is a hash of the call.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::guard::{Guard, Report};
use crate::hosts::{Act, ToolCall};
use crate::limits;
use crate::store::log;
use crate::system::AbsPath;
use crate::system::folders::{Folders, drop_older, make_private, write_private};
use crate::value::digest::{hash_of_all, short_hash};
use crate::value::text;

const FORMAT: u32 = 1;
/// How long a refusal waits for a yes, and a single yes for its call.
const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);
/// The start of a key that people see and type.
const ID_DIGITS: usize = 8;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shelf {
    Refused,
    Once,
    Always,
}

/// A call that the user may say yes to.
#[derive(Serialize, Deserialize)]
pub struct Ask {
    format: u32,
    /// A hash of the call, its directory and its project.
    key: String,
    /// When it was put on its shelf, in microseconds since 1970.
    time: i64,
    pub host: String,
    pub project: String,
    pub directory: String,
    /// The call, without its credentials.
    pub call: String,
    /// One line for each.
    pub findings: Vec<String>,
    rules: BTreeSet<String>,
    /// A hash of what those rules found.
    losses: String,
    /// The files that were read to judge it, and a hash of their content.
    pub scripts: Vec<String>,
    content: String,
}

pub struct Approvals<'a>(pub &'a Folders);

/// What names a call: the same text in another directory is another call.
pub fn key(guard: &Guard<'_>, call: &ToolCall) -> String {
    let (kind, what) = match &call.act {
        Act::Command(command) => ("shell", command.clone()),
        Act::PowerShell(script) => ("powershell", script.clone()),
        // Parsing puts the members in one order.
        _ => (
            call.tool.as_str(),
            serde_json::from_str(&call.input).map_or(call.input.clone(), |input: serde_json::Value| input.to_string()),
        ),
    };
    hash_of_all([guard.project_directory().as_str(), guard.context.cwd.as_str(), kind, &what])
}

impl Ask {
    pub fn new(guard: &Guard<'_>, call: &ToolCall, report: &Report) -> Self {
        let stopped = report.targets.iter().filter(|target| target.verdict.stops());
        let stops = report.distinct_stops();
        let paths = stopped.map(|target| target.origin.shown.as_str());
        let losses: BTreeSet<&str> = paths.chain(stops.iter().map(|finding| finding.headline.as_str())).collect();
        let told = stops.iter().map(|finding| {
            let words = log::safe_to_keep(guard, format!("{}. {}", finding.sentence(), finding.cause).trim());
            format!("[{}]: {words}", text::printable(&finding.rule))
        });
        let counted = report.omitted.iter().map(|(rule, count)| format!("[{}]: {count} more.", text::printable(rule)));
        Self {
            format: FORMAT,
            key: key(guard, call),
            time: Timestamp::now().as_microsecond(),
            host: guard.context.host.title.to_owned(),
            project: text::lossy(guard.project_directory().as_str()),
            directory: text::lossy(guard.context.cwd.as_str()),
            call: shown(guard, call, report),
            findings: told.chain(counted).collect(),
            rules: report
                .findings
                .iter()
                .filter(|found| found.verdict.stops())
                .map(|found| found.rule.clone())
                .collect(),
            losses: hash_of_all(losses),
            scripts: report.sources.iter().map(|path| text::lossy(path.as_str())).collect(),
            content: hash_of_all(report.sources.iter().flat_map(|path| [path.as_str().into(), content(guard, path)])),
        }
    }

    pub fn id(&self) -> &str {
        self.key.get(..ID_DIGITS).unwrap_or(&self.key)
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_microsecond(self.time).unwrap_or_default()
    }

    /// Whether a yes to this, on `shelf`, is a yes to `call`. A single one is to the very findings that were shown.
    fn covers(&self, call: &Self, shelf: Shelf) -> bool {
        self.content == call.content
            && call.rules.is_subset(&self.rules)
            && (shelf == Shelf::Always || self.losses == call.losses)
    }
}

/// The call as the user is shown it, saying so where that isn't all of it.
fn shown(guard: &Guard<'_>, call: &ToolCall, report: &Report) -> String {
    /// More than anybody reads before a yes.
    const CHARS: usize = 20_000;
    if guard.writes_secret(report) {
        return "(The call writes to a credential file, so its text isn't kept. Read it in the agent's window.)"
            .to_owned();
    }
    let whole = call.command().map_or_else(|| format!("{} {}", call.tool, call.input), str::to_owned);
    let rest = if whole.chars().nth(CHARS).is_some() {
        "\n(The call goes on. Read the rest in the agent's window.)"
    } else {
        ""
    };
    log::redacted_start(guard, &whole, CHARS) + rest
}

/// As much of a file as replay would read, and its size.
fn content(guard: &Guard<'_>, path: &AbsPath) -> Vec<u8> {
    let disk = guard.places.disk;
    let mut bytes = disk.metadata(path).map_or(0, |file| file.size).to_le_bytes().to_vec();
    // A file that can't be read now differs from the one that could.
    let _ = disk.open(path).and_then(|file| file.take(limits::SCRIPT_BYTES as u64).read_to_end(&mut bytes));
    bytes
}

impl Approvals<'_> {
    fn folder(&self, name: &str) -> PathBuf {
        self.0.state.join("approvals").join(name).to_os()
    }

    fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.folder(match shelf {
            Shelf::Refused => "refused",
            Shelf::Once => "once",
            Shelf::Always => "always",
        })
    }

    fn file(&self, shelf: Shelf, key: &str) -> PathBuf {
        self.shelf(shelf).join(format!("{key}.json"))
    }

    /// `None` also for one that is damaged, newer than this program or too old: none of those approves anything.
    fn read(file: &Path, shelf: Shelf) -> Option<Ask> {
        let ask: Ask = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        let is_fresh = shelf == Shelf::Always || Timestamp::now().duration_since(ask.time()).unsigned_abs() < PATIENCE;
        (ask.format == FORMAT && is_fresh).then_some(ask)
    }

    /// Oldest first.
    pub fn on(&self, shelf: Shelf) -> Vec<Ask> {
        let files = fs::read_dir(self.shelf(shelf)).into_iter().flatten().flatten();
        let mut asks: Vec<Ask> = files.filter_map(|file| Self::read(&file.path(), shelf)).collect();
        asks.sort_by_key(|ask| ask.time);
        asks
    }

    pub fn put(&self, mut ask: Ask, shelf: Shelf) -> io::Result<Ask> {
        if shelf != Shelf::Always {
            drop_older(&self.shelf(shelf), PATIENCE);
        }
        ask.time = Timestamp::now().as_microsecond();
        write_private(&self.file(shelf, &ask.key), &serde_json::to_vec(&ask)?).map(|()| ask)
    }

    pub fn remove(&self, ask: &Ask, shelf: Shelf) -> io::Result<()> {
        fs::remove_file(self.file(shelf, &ask.key))
    }

    /// Whether the user has said yes to some form of the call with this key. That takes no reading of its scripts.
    pub fn may_cover(&self, key: &str, call: &ToolCall) -> bool {
        [self.file(Shelf::Always, key), self.file(Shelf::Once, key), self.spent(key, call)]
            .iter()
            .any(|file| file.exists())
    }

    /// The shelf with a yes to `ask`.
    pub fn covering(&self, ask: &Ask) -> Option<Shelf> {
        let has_yes =
            |shelf: &Shelf| Self::read(&self.file(*shelf, &ask.key), *shelf).is_some_and(|yes| yes.covers(ask, *shelf));
        [Shelf::Always, Shelf::Once].into_iter().find(has_yes)
    }

    fn spent(&self, key: &str, call: &ToolCall) -> PathBuf {
        self.folder("spent").join(format!("{key}-{}", short_hash(&call.id)))
    }

    /// Whether `call` may pass, using up a single yes.
    ///
    /// A hook that is in both the user's and the project's settings is run twice for one call, under two names. So a yes
    /// that is used up still holds for each other name, once, and only for the call with that id.
    pub fn spend(&self, ask: &Ask, call: &ToolCall, hook_name: &str) -> bool {
        let shelf = self.covering(ask);
        if shelf == Some(Shelf::Always) {
            return true;
        }
        let spent = self.spent(&ask.key, call);
        let is_first = shelf.is_some()
            && make_private(&self.folder("spent")).is_ok()
            && fs::rename(self.file(Shelf::Once, &ask.key), &spent).is_ok();
        let is_same_call =
            !call.id.is_empty() && Self::read(&spent, Shelf::Once).is_some_and(|yes| yes.covers(ask, Shelf::Once));
        let is_new_name = is_same_call && File::create_new(spent.with_extension(short_hash(hook_name))).is_ok();
        if is_first {
            drop_older(&self.folder("spent"), PATIENCE);
        }
        is_first || is_new_name
    }
}
