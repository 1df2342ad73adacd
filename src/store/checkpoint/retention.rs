//! Which records stay. They get their room in the order of their worth, so the only copy of something is the last to go.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use super::objects::{Id, Loose};
use super::record::{Cause, Record, Worth};
use super::snapshot::Storage;
use super::{Store, room_of, tree};

/// Each is counted apart, so that a busy turn can't push out every prompt's checkpoint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Whole,
    Partial,
    /// Steps without a loss, and prompts without a checkpoint.
    Story,
}

/// The most precious first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The newest whole and the newest partial checkpoint, which stay whatever the limits.
    Newest,
    OnlyCopy,
    Whole,
    Command,
    Story,
    Log,
}

pub struct Retained<'r> {
    pub dropped: Vec<&'r Record>,
    /// The private objects that the rest need.
    pub needed: HashSet<Id>,
    /// What the rest take in the private store, and in the repository.
    pub private_bytes: u64,
    pub lent_bytes: u64,
}

impl Group {
    fn of(record: &Record) -> Self {
        match record.cause {
            _ if record.is_whole() => Self::Whole,
            Cause::Step | Cause::Turn if record.story.lost.is_empty() => Self::Story,
            _ => Self::Partial,
        }
    }
}

/// How many records the largest group has.
pub fn largest_group(records: &[Record]) -> usize {
    let count = |group| records.iter().filter(|record| Group::of(record) == group).count();
    [Group::Whole, Group::Partial, Group::Story].map(count).into_iter().max().unwrap_or(0)
}

/// The positions of the records that hold a dropped ref, or the first, the last or the largest lost version of some
/// file. The other versions are those of a file that is written again and again.
fn only_copies(records: &[Record], sizes: &BTreeMap<usize, u64>) -> HashSet<usize> {
    let mut versions: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for (position, record) in records.iter().enumerate() {
        for path in &record.story.lost {
            let [_, last, largest] = versions.entry(path).or_insert([position; 3]);
            (*last, *largest) = (position, std::cmp::max_by_key(*largest, position, |position| sizes[position]));
        }
    }
    let with_refs = (0..records.len()).filter(|position| !records[*position].story.dropped.is_empty());
    versions.into_values().flatten().chain(with_refs).collect()
}

/// The private objects of `record` that aren't `known`.
fn objects_of(record: &Record, objects: &Loose, known: &HashSet<Id>) -> io::Result<HashSet<Id>> {
    let trees = record.trees().map(|tree| (tree, tree::DIRECTORY));
    let roots = trees.chain(record.story.dropped.pack.iter().map(|pack| (pack.as_str(), tree::FILE)));
    let mut pending = roots.map(|(id, mode)| Ok((Id::parse(id)?, mode))).collect::<io::Result<Vec<_>>>()?;
    let mut found = HashSet::new();
    while let Some((id, mode)) = pending.pop() {
        if known.contains(&id) || !found.insert(id) {
            continue;
        }
        // A damaged tree leads nowhere, and mustn't keep the store from ever being pruned.
        let mut listing = Vec::new();
        if tree::kind(mode) == tree::DIRECTORY
            && let Ok(Some((_, mut content))) = objects.open(id)
            && content.read_to_end(&mut listing).is_ok()
        {
            let entries = tree::parse(&listing, id.as_bytes().len()).unwrap_or_default();
            pending.extend(entries.into_iter().map(|(_, entry)| (entry.id, entry.mode)));
        }
    }
    Ok(found)
}

impl Store<'_> {
    /// Sorts out `records`, oldest first, so that the rest take at most `room` bytes and none is from before `oldest`.
    pub(super) fn retain<'r>(&self, records: &'r [Record], room: u64, oldest: i64) -> io::Result<Retained<'r>> {
        let (objects, manifest) = (self.objects(), self.manifest());
        let present =
            manifest.iter().flat_map(|manifest| manifest.rows()).filter(|(_, row)| row.storage != Storage::Index);
        let needed: HashSet<Id> = present.map(|(_, row)| row.entry.id).collect();
        let private_bytes = objects.room(needed.iter().copied()) + self.room_of_lists();
        let mut retained = Retained { dropped: Vec::new(), needed, private_bytes, lent_bytes: 0 };
        let mut counts: BTreeMap<Group, usize> = BTreeMap::new();
        for (rank, position) in self.in_order_of_worth(records, &objects)? {
            let record = &records[position];
            // An unchanged work tree adds no checkpoint, so a whole one ages from when the next was made.
            let next_whole = records[position + 1..].iter().find(|next| record.is_whole() && next.is_whole());
            let count = counts.entry(Group::of(record)).or_default();
            let is_within_limits =
                *count < self.config.checkpoints.keep_count && next_whole.unwrap_or(record).time >= oldest;
            if rank == Rank::Newest || is_within_limits {
                let own = objects_of(record, &objects, &retained.needed)?;
                let (content, lent) = (objects.room(own.iter().copied()), record.story.lent_bytes);
                let private = content + room_of(&self.record_path(&record.name));
                let fits = retained.private_bytes + retained.lent_bytes + private + lent <= room;
                if rank == Rank::Newest || content + lent == 0 || fits {
                    retained.needed.extend(own);
                    retained.private_bytes += private;
                    retained.lent_bytes += lent;
                    *count += 1;
                    continue;
                }
            }
            retained.dropped.push(record);
        }
        Ok(retained)
    }

    fn in_order_of_worth(&self, records: &[Record], objects: &Loose) -> io::Result<Vec<(Rank, usize)>> {
        let losses = records
            .iter()
            .enumerate()
            .filter(|(_, record)| !record.story.lost.is_empty() || !record.story.dropped.is_empty());
        let sizes = losses.map(|(position, record)| {
            let own = objects_of(record, objects, &HashSet::new())?;
            Ok((position, own.into_iter().filter_map(|id| objects.size(id)).sum()))
        });
        let sizes: BTreeMap<usize, u64> = sizes.collect::<io::Result<_>>()?;
        let only_copies = only_copies(records, &sizes);
        let is_newest = |position: usize| {
            let (record, group) = (&records[position], Group::of(&records[position]));
            let counts = |other: &Record| Group::of(other) == group && other.story.worth != Worth::Log;
            group != Group::Story && counts(record) && !records[position + 1..].iter().any(counts)
        };
        let rank = |position: usize| match Group::of(&records[position]) {
            _ if is_newest(position) => Rank::Newest,
            _ if only_copies.contains(&position) => Rank::OnlyCopy,
            Group::Whole => Rank::Whole,
            Group::Story => Rank::Story,
            Group::Partial if records[position].story.worth == Worth::Log => Rank::Log,
            Group::Partial => Rank::Command,
        };
        let mut order: Vec<(Rank, usize)> =
            (0..records.len()).rev().map(|position| (rank(position), position)).collect();
        order.sort_by_key(|(rank, _)| *rank);
        // Half the places go to the newest only copies and the rest to the largest, so that a flood of scratch files
        // can't push out a database.
        let start = order.partition_point(|(rank, _)| *rank < Rank::OnlyCopy) + self.config.checkpoints.keep_count / 2;
        let end = order.partition_point(|(rank, _)| *rank <= Rank::OnlyCopy);
        if let Some(older) = order.get_mut(start..end) {
            older.sort_by_key(|(_, position)| std::cmp::Reverse(sizes[position]));
        }
        Ok(order)
    }
}
