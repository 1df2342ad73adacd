//! Reading a settings file as its host does, which leaves out the whole of one that it finds fault with.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Value, json};

use super::document::{PLAIN_JSON, located};
use crate::hosts::schema::{Laxity, Schema, Step};
use crate::value::text;

/// The settings, or each fault and where it is.
pub fn read_as_host(bytes: &[u8], schema: &Schema) -> Result<Value, Vec<String>> {
    let (source, tolerates) = (text::from_file(bytes), |laxity| schema.tolerates.contains(&laxity));
    if let Some(largest) = schema.largest.filter(|largest| bytes.len() > *largest) {
        return Err(vec![format!("it is larger than {} MB", largest >> 20)]);
    } else if matches!(bytes, [0xEF | 0xFE | 0xFF, ..]) && !tolerates(Laxity::ByteOrderMark) {
        return Err(vec!["it starts with a byte order mark; save it as UTF-8 without one".to_owned()]);
    }
    let options = ParseOptions { allow_comments: tolerates(Laxity::Comments), ..PLAIN_JSON };
    let parsed = jsonc_parser::parse_to_ast(&source, &CollectOptions::default(), &options);
    let Some(tree) = parsed.map_err(|error| vec![located(&error)])?.value else { return Ok(json!({})) };
    if !tolerates(Laxity::Comments) {
        // That parser lets more pass, such as a tab in a string.
        serde_json::from_str::<serde::de::IgnoredAny>(&source).map_err(|error| vec![error.to_string()])?;
    }
    let settings = Value::from(tree.clone());
    let at = |place: &[Step]| source[..start_of(&tree, place)].matches('\n').count() + 1;
    let faults: Vec<String> = match settings.is_object() {
        true => schema.faults(&settings).iter().map(|fault| format!("line {}: {fault}", at(&fault.place))).collect(),
        false => vec!["the settings must be a JSON object".to_owned()],
    };
    if faults.is_empty() { Ok(settings) } else { Err(faults) }
}

/// The byte at which the value at `place` starts. Where a key comes twice, the last counts.
fn start_of(tree: &ast::Value<'_>, place: &[Step]) -> usize {
    let below = place.first().and_then(|step| match step {
        Step::Key(key) => {
            tree.as_object()?.properties.iter().rfind(|member| member.name.as_str() == key).map(|member| &member.value)
        }
        Step::Item(index) => tree.as_array()?.elements.get(*index),
    });
    below.map_or(tree.start(), |value| start_of(value, &place[1..]))
}
