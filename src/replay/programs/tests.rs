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
    let hands_on = |name| {
        find_in(&[container::PROGRAMS, package::PROGRAMS, shells::PROGRAMS], name).is_some() || wrappers::knows(name)
    };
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

/// Each option that `--help` lists, and whether it takes the next word. One whose value is optional doesn't.
fn options_in_help(program: &str) -> Vec<(String, bool)> {
    let said = std::process::Command::new(program).arg("--help").env("LC_ALL", "C").output().unwrap().stdout;
    let line = regex_lite::Regex::new(r"(?m)^ {0,8}(-\S.*?)(?:  |$)").unwrap();
    let alias = regex_lite::Regex::new(r"(?:^|, )(--?[a-zA-Z][\w-]*)(\[|=| [A-Z<])?").unwrap();
    let mut options = Vec::new();
    for found in line.captures_iter(&String::from_utf8_lossy(&said)) {
        let aliases = Vec::from_iter(alias.captures_iter(&found[1]));
        let takes_value = aliases.iter().any(|alias| alias.get(2).is_some()) && !found[1].contains('[');
        let plain = aliases.iter().filter(|_| takes_value || !found[1].contains('='));
        options.extend(plain.map(|alias| (alias[1].to_owned(), takes_value)));
    }
    options
}

#[test]
#[ignore = "needs GNU's core programs, make and rsync"]
fn the_core_programs_tables_agree_with_their_help() {
    /// These say in their help that they take a word, and do so only with an `=`.
    const ATTACHED_ONLY: &[&str] = &["--max-lines"];
    let of_wrapper =
        |name| (name, wrappers::WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name)).unwrap().options);
    let tables = [
        ("rm", files::RM),
        ("mv", files::MV),
        ("cp", files::CP),
        ("ln", files::LN),
        ("install", files::INSTALL),
        ("rsync", network::RSYNC),
        ("tar", archive::TAR),
        ("xargs", shells::XARGS),
        ("make", make::MAKE),
    ];
    let mut wrong = Vec::new();
    for (program, spec) in
        tables.into_iter().chain(["env", "timeout", "nice", "stdbuf", "flock", "ionice"].map(of_wrapper))
    {
        let options = options_in_help(program);
        assert!(options.len() > 2, "{program}: {options:?}");
        for (option, takes_value) in options.into_iter().filter(|(option, _)| !listed(ATTACHED_ONLY, option)) {
            if options::Options::parse(spec, &[Arg::new(&option), Arg::new("word")]).operands.is_empty() != takes_value
            {
                wrong.push(format!("{program} {option}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
