//! `explain`, `selftest`, and what is generated from the code.

mod support;

use std::fmt::Write;

use rstest::rstest;
use support::{User, finish};

#[test]
fn explain_underlines_targets_and_shows_each_step() {
    let ran = User::new().run("explain 'D=..; cd src && rm -rf $D/.git ../node_modules'");
    assert_eq!(ran.code, 1);
    for part in [
        "deny[remove-git]",
        "^^^^^^^",
        "D is \"..\"",
        "now in ~/work/app/src",
        "$D/.git → ~/work/app/.git",
        " files, ",
        "ignored build output",
    ] {
        assert!(ran.out.contains(part), "{}", ran.out);
    }
}

#[test]
fn explain_shows_the_chain() {
    let user = User::new();
    user.write("package.json", r#"{"scripts": {"clean": "./tidy.sh"}}"#);
    user.write("tidy.sh", "#!/bin/sh\n\n\nrm -rf ~\n");
    assert!(user.run("explain 'npm run clean'").out.contains("npm run clean → package.json → ./tidy.sh:4"));
}

#[test]
fn explain_reads_a_file_or_standard_input_and_prints_no_control_characters() {
    let user = User::new();
    user.write("go.sh", "\u{feff}cd /\r\nrm -rf usr\r\n");
    assert_eq!(user.run("explain --json --file go.sh").json()["targets"][0]["path"], "/usr");
    let ran = finish(user.command(&["explain", "-"]), b"rm -rf ~/$'\\e[2J' ~/'\x1b]0;x\x07'");
    assert!(ran.code == 1 && !ran.out.contains(['\x1b', '\x07']), "{ran:?}");
}

#[rstest]
#[case("explain ls", 0)]
#[case("explain", 2)]
#[case("explain --file missing", 2)]
#[case("explain --cwd missing ls", 2)]
#[case("hook --host nobody", 2)]
#[case("completions zsh", 0)]
#[case("man", 0)]
fn exit_statuses(#[case] args: &str, #[case] code: i32) {
    assert_eq!(User::bare().run(args).code, code);
}

#[test]
fn every_rules_examples_hold() {
    let ran = User::bare().run("selftest");
    assert!(ran.code == 0 && ran.out.lines().count() > 40, "{}", ran.out);
}

/// `ROOTFENCE_BLESS=1 cargo test` writes the page anew.
#[test]
fn the_rule_reference_is_up_to_date() {
    let mut page = "# Rules\n\nGenerated from the table in `src/policy/rules.rs`. `[rules]` in the [config](configuration.md) changes a verdict by id.\n\
                    `rootfence selftest` runs the examples, in a project with uncommitted work, a stash and an unmerged branch.\n\n\
                    | id | default | what | matches | doesn't match (another rule may) |\n|---|---|---|---|---|\n".to_owned();
    for rule in User::bare().run("rules --json").json().as_array().unwrap() {
        let text = |key: &str| rule[key].as_str().unwrap();
        let examples = |key: &str| {
            rule[key]
                .as_array()
                .unwrap()
                .iter()
                .map(|command| format!("`{}`", command.as_str().unwrap().replace('|', "\\|")))
                .collect::<Vec<_>>()
                .join("<br>")
        };
        writeln!(
            page,
            "| `{}` | {} | {} | {} | {} |",
            text("id"),
            text("default"),
            text("summary"),
            examples("matches"),
            examples("passes")
        )
        .unwrap();
    }
    if std::env::var_os("ROOTFENCE_BLESS").is_some() {
        std::fs::write("docs/rules.md", &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string("docs/rules.md").unwrap(), page);
}
