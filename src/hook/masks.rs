//! After a call: secrets in its output are masked, where the host lets a hook replace what the model reads.

use std::collections::BTreeSet;

use serde_json::Value;

use super::first_told;
use crate::guard::Guard;
use crate::hosts::{self, Act, Event, Finished};
use crate::policy::secrets::known::{self, Sighting};
use crate::store::memory::Memory;
use crate::value::digest::short_hash;
use crate::value::secret::Source;
use crate::value::text;

const NAMED: usize = 4;

pub fn after_call(guard: &Guard<'_>, event: &Event, finished: &Finished) -> Option<Value> {
    let call = if let Finished::Known(call) = finished { Some(call) } else { None };
    // What a tool reports of its own edit is for the host, and the model has written it.
    let is_edit = call
        .is_some_and(|call| matches!(call.act, Act::Files(..) | Act::Patch(_)) && crate::guard::may_change_files(call));
    let mut output: Value =
        serde_json::from_str(event.output.as_ref().filter(|_| guard.config.masks && !is_edit)?).ok()?;
    let known = guard.known_secrets(call.and_then(|call| call.command()).unwrap_or(""));
    let mut texts = Vec::new();
    strings_in(&mut output, &mut texts);
    let mut sightings: Vec<Vec<Sighting>> = texts.iter().map(|text| known.secrets_in(text)).collect();

    let seen = texts
        .iter()
        .zip(&sightings)
        .flat_map(|(text, sightings)| sightings.iter().map(|sighting| sighting.probe(text)));
    let committed = committed_among(guard, seen.collect());
    let mut sources = BTreeSet::new();
    for (text, sightings) in texts.into_iter().zip(&mut sightings) {
        sightings.retain(|sighting| !committed.contains(sighting.probe(text)));
        if !sightings.is_empty() {
            *text = known::replaced(text, sightings, known::mask);
            sources.extend(sightings.iter().map(|sighting| sighting.source.clone()));
        }
    }
    let labels = Vec::from_iter(BTreeSet::from_iter(sources.iter().map(Source::label)));
    let named = Some(text::some_of(&labels, labels.len(), NAMED)).filter(|named| !named.is_empty())?;
    let host = guard.context.host;
    if host.replacing.events.contains(&event.name.as_str()) {
        let note = format!(
            "rootfence masked {named} in this call's output; the call itself ran as usual. \
             Use a secret through its variable, and never write a mask into a file."
        );
        return (host.replacing.reply)(output, &note);
    }
    let warning = format!(
        "the agent has seen {named}, in output that {} lets no hook mask. If it is real, replace it.",
        host.title
    );
    first_told(guard.context, vec![warning]).pop().map(|warning| hosts::warning(&warning))
}

fn strings_in<'v>(value: &'v mut Value, strings: &mut Vec<&'v mut String>) {
    match value {
        Value::String(string) => strings.push(string),
        Value::Array(items) => items.iter_mut().for_each(|item| strings_in(item, strings)),
        Value::Object(members) => members.values_mut().for_each(|member| strings_in(member, strings)),
        _ => {}
    }
}

/// git is asked about a value only until it has said no in this session.
fn committed_among(guard: &Guard<'_>, mut probes: BTreeSet<&str>) -> BTreeSet<String> {
    /// So few digits tell the values of a session apart, and nothing of any.
    const DIGITS: usize = 4;
    let (context, mark) = (guard.context, |probe: &str| short_hash(probe)[..DIGITS].to_owned());
    if !probes.is_empty() {
        let uncommitted = Memory::of(&context.folders, &context.session).uncommitted;
        probes.retain(|probe| !uncommitted.contains(&mark(probe)));
    }
    let committed = guard.policy().committed_among(&context.cwd, &probes);
    if probes.len() > committed.len() {
        let marks = probes.difference(&committed).take(crate::limits::GIT_COMMANDS).map(|probe| mark(probe));
        let _ = Memory::update(&context.folders, &context.session, |memory| {
            memory.uncommitted.splice(..0, marks);
            memory.uncommitted.truncate(crate::limits::GIT_COMMANDS);
        });
    }
    committed.into_iter().map(str::to_owned).collect()
}
