//! The objects that checkpoints put into the repository. They are written down, so that they can be taken out again
//! when their checkpoints go: git would leave them for weeks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use super::Store;
use super::objects::{Id, Loose, Type};
use crate::system::git::Repo;
use crate::system::git::run::Git;
use crate::system::os;

/// Writes objects into the repository.
pub struct Lender {
    objects: Loose,
    ledger: File,
    pub bytes: u64,
}

struct Loan {
    id: Id,
    /// Seconds since 1970.
    time: u64,
}

impl Lender {
    pub fn write(&mut self, id: Id, kind: Type, size: u64, content: impl Read) -> io::Result<()> {
        self.ledger.write_all(format!("{id} {}\n", Timestamp::now().as_second()).as_bytes())?;
        self.objects.write(id, kind, size, content)?;
        self.bytes += self.objects.room([id]);
        Ok(())
    }
}

impl Loan {
    fn parse(line: &str) -> Option<Self> {
        let (id, time) = line.split_once(' ')?;
        Some(Self { id: Id::parse(id).ok()?, time: time.parse().ok()? })
    }

    /// git renews the time of an object that it would otherwise have written, so a newer one is the user's too.
    fn is_untouched(&self, objects: &Loose) -> bool {
        const WRITING: Duration = Duration::from_secs(2);
        let written = objects.path(self.id).metadata().and_then(|file| file.modified());
        written.is_ok_and(|time| time <= SystemTime::UNIX_EPOCH + Duration::from_secs(self.time) + WRITING)
    }
}

/// The loose objects that nothing holds, each with its kind. `roots` count as held.
fn unreachable(git: &Git, roots: &[String]) -> io::Result<Vec<(Id, String)>> {
    let args = ["prune", "--dry-run", "--expire=now", "--"].into_iter().chain(roots.iter().map(String::as_str));
    let listing = git.text(&args.collect::<Vec<_>>())?;
    let lines = listing.lines().filter_map(|line| line.split_once(' '));
    Ok(lines.filter_map(|(id, kind)| Some((Id::parse(id).ok()?, kind.to_owned()))).collect())
}

impl Store<'_> {
    fn ledger_file(&self) -> PathBuf {
        self.directory.join("lent")
    }

    fn objects_of(&self, repo: &Repo<'_>) -> Loose {
        Loose { directory: self.disk.host_path(&repo.common_dir.join("objects")) }
    }

    pub(super) fn lender(&self, repo: &Repo<'_>) -> io::Result<Lender> {
        Ok(Lender { objects: self.objects_of(repo), ledger: os::open_to_append(&self.ledger_file())?, bytes: 0 })
    }

    /// Removes those of the lent objects that nothing needs, if they all take more than `tolerated` bytes. Finding
    /// them makes git read the whole history.
    pub(super) fn take_back(&self, tolerated: u64) -> io::Result<()> {
        /// As many as fit any system's command line.
        const ROOTS: usize = 2_000;
        let (Some((repo, git)), Ok(ledger)) = (&self.repo, fs::read_to_string(self.ledger_file())) else {
            return Ok(());
        };
        let objects = self.objects_of(repo);
        let mut loans: Vec<Loan> =
            ledger.lines().filter_map(Loan::parse).filter(|loan| loan.is_untouched(&objects)).collect();
        if objects.room(loans.iter().map(|loan| loan.id)) > tolerated {
            let own: BTreeSet<Id> = loans.iter().map(|loan| loan.id).collect();
            let mut unneeded = unreachable(git, &[])?;
            // A dropped stash or an amended commit may share an object with a checkpoint.
            let others = unneeded.iter().filter(|(id, kind)| !own.contains(id) && kind != "blob");
            match &others.map(|(id, _)| id.to_string()).collect::<Vec<_>>()[..] {
                [] => {}
                others if others.len() > ROOTS => unneeded.clear(),
                others => unneeded = unreachable(git, others)?,
            }
            let unneeded: BTreeSet<Id> = unneeded.into_iter().map(|(id, _)| id).collect();
            // A tree goes before what is in it, since one that is there is taken to be complete.
            for loan in loans.iter().rev().filter(|loan| unneeded.contains(&loan.id) && loan.is_untouched(&objects)) {
                fs::remove_file(objects.path(loan.id))?;
            }
            loans.retain(|loan| !unneeded.contains(&loan.id));
        }
        let ledger: String = loans.iter().map(|loan| format!("{} {}\n", loan.id, loan.time)).collect();
        self.write_file(&self.ledger_file(), ledger.as_bytes())
    }
}
