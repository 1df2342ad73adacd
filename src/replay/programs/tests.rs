//! What holds of the tables as a whole.

use std::collections::BTreeMap;

use super::*;

/// Every name that a table has, with the number of rows that have it.
fn names() -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    super::names().chain(readers::INERT.iter().copied()).for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

#[test]
fn no_row_hides_behind_another_of_the_same_name() {
    // These hand what they don't run themselves to the table of hazards.
    let hands_on = |name| find_in(&[container::PROGRAMS, package::PROGRAMS, shells::PROGRAMS], name).is_some();
    let hidden: Vec<_> = names().into_iter().filter(|(name, rows)| *rows > 1 + usize::from(hands_on(name))).collect();
    assert_eq!(hidden, []);
}

#[test]
fn every_name_is_spelled_as_it_is_looked_up() {
    let unreachable: Vec<_> = names().into_keys().filter(|name| name_of(name) != *name || name.contains(' ')).collect();
    assert!(unreachable.is_empty(), "{unreachable:?}");
}

#[test]
fn a_hazard_names_each_option_by_the_key_that_its_tool_gives_it() {
    for tool in hazards::tools() {
        for key in tool.rows.iter().flat_map(|(form, ..)| [form.with, form.unless]).flatten() {
            let is_key = |option: &str| option.split([',', '=', '?']).next() == Some(key);
            assert!(tool.options.split_whitespace().any(is_key), "{:?} has no option {key}", tool.names);
        }
    }
}
