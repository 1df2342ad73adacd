//! `rootfence undo`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::checkpoint::{heading, records, report, with_store};
use super::{Consent, diff};
use crate::guard::Guard;
use crate::store::checkpoint::{Change, Comparison, Newer, Portion, Record, Store, Watch};

/// The checkpoint that `undo` would go to in one work tree.
struct Candidate<'s, 'a> {
    store: &'s Store<'a>,
    record: Record,
    changes: Vec<Change>,
}

fn candidate<'s, 'a>(
    store: &'s Store<'a>,
    watch: &'s Watch<'s>,
    newer: Newer,
) -> io::Result<Option<Candidate<'s, 'a>>> {
    let records = records(store)?;
    let target = Comparison::new(store, watch).undo_target(&records, newer)?;
    Ok(target.map(|(record, changes)| Candidate { store, record: record.clone(), changes }))
}

/// Goes to the newest checkpoint of this work tree, or of those that its agent has caused in others.
pub fn run(guard: &Guard<'_>, consent: Consent, newer: Newer, out: &mut dyn Write) -> io::Result<ExitCode> {
    with_store(guard, |store, watch| {
        let policy = guard.policy();
        let others: Vec<_> =
            store.elsewhere().into_iter().map(|(root, names)| (Store::new(guard, &policy, root), names)).collect();
        let mut candidates = Vec::from_iter(candidate(store, watch, newer)?);
        for (other, names) in &others {
            candidates.extend(candidate(other, watch, newer)?.filter(|found| names.contains(&found.record.name)));
        }
        let Some(newest) = candidates.into_iter().max_by_key(|found| found.store.made_at(&found.record)) else {
            let why = if !guard.config.checkpoints.enabled {
                "has checkpoints switched off in the config"
            } else if others.is_empty() && store.checkpoints()?.0.is_empty() {
                "has no checkpoints yet"
            } else {
                "has no earlier checkpoint that would change anything"
            };
            return writeln!(out, "Nothing to undo: {} {why}.", store.root).map(|()| ExitCode::FAILURE);
        };
        if newest.store.root != store.root {
            writeln!(out, "In {}, which has checkpoints of its own:", newest.store.root)?;
        }
        writeln!(out, "Checkpoint {}:", heading(&newest.record))?;
        diff::summary(&newest.changes, out)?;
        if !consent.is_given_to("Restore?")? {
            return writeln!(out, "Nothing was changed.").map(|()| ExitCode::FAILURE);
        }
        report(&Comparison::new(newest.store, watch).restore(&newest.record, newest.changes, Portion::All)?, &[], out)
    })
}
