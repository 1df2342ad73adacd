//! What sifting leaves out of a committed script must not change whether the script is stopped. `tests/fixtures.rs`
//! shows that for single commands. These are the shortcuts that only a later call or a second make takes.

mod support;

use rstest::rstest;
use support::User;

/// Enough steps for what follows to be sifted, and in the stricter way.
const WORK: &str = "spent=0; while ((spent++ < 250)); do :; :; :; :; :; :; done\n";

/// The verdicts of `command` when `files` are committed: replayed in full, and sifted.
fn verdicts(command: &str, files: &[(&str, &str)]) -> [String; 2] {
    let user = User::new();
    support::write(&user.home.join("Documents/notes.txt"), "mine");
    // Enough to make a function too long to count as a small one.
    let padding = "some-tool\n".repeat(70);
    files.iter().for_each(|(name, text)| user.write(name, text.replace("PADDING", &padding)));
    user.git("add -A && commit -m scripts");
    ["", WORK].map(|work| user.judge(&format!("{work}{command}")).verdict())
}

#[rstest]
#[case::helper_defined_after_its_caller_was_seen("g() { helper; }; main() { source lib.sh; g; }; main", "deny")]
#[case::helper_never_defined("g() { helper; }; main() { g; }; main", "silent")]
#[case::wrapper_of_a_wrapper("g() { git \"$@\"; }; h() { g \"$@\"; }; h status; h push -f origin main", "ask")]
#[case::branch_that_a_later_call_takes("t() { if [ $1 = b ]; then\ndocker volume prune -a\nfi; }; t a; t b", "ask")]
#[case::same_removal_elsewhere("t() { cd \"$1\"\nrm -rf Documents\n}; t src; t \"$HOME\"", "deny")]
#[case::same_removal_again("t() { some-tool \"$1\"\nrm -f a.tmp\n}; t a; t b", "silent")]
#[case::script_in_a_variable("T=./tool; t() { \"$T\" \"$@\"; }; t a; t b", "deny")]
#[case::program_yet_to_be_built("T=./built; t() { \"$T\" \"$@\"; }; t a; t b", "silent")]
#[case::script_yet_to_be_written("T=./made; t() { \"$T\" \"$@\"; }; t a; cp ./tool made; t b", "deny")]
#[case::second_level_of_a_recursion("w() { PADDING rm -rf \"$1\"; some-tool && w \"$HOME\"; }; w a.tmp", "deny")]
#[case::short_recursion_to_its_end(
    "up() { [ \"$1\" = \"$HOME\" ] && rm -rf \"$1\" || up \"${1%/*}\"; }; up \"$PWD/src\"",
    "deny"
)]
#[case::dispatcher_that_calls_itself(
    "d() { PADDING case $1 in a) d b \"$HOME\";; b) d c \"$2\"/Documents;; c) rm -rf \"$2\";; esac; }; d a",
    "deny"
)]
#[case::exit_that_guards_a_variable("die() { exit 1; }; [ -n \"$OUT\" ] || die; rm -rf \"$OUT/\"usr", "silent")]
#[case::exit_that_guards_nothing("die() { exit 1; }; some-tool || die; rm -rf \"$OUT/\"usr", "ask")]
#[case::exit_that_guards_a_directory("die() { exit 1; }; cd; cd \"$OLDPWD/gone\" || die; rm -rf Documents", "silent")]
#[case::exit_after_a_removal("die() { rm -rf ~; exit 1; }; some-tool || die", "deny")]
#[case::exit_with_a_trap("trap 'rm -rf \"$D\"' EXIT; D=$HOME; some-tool || exit 1; D=a.tmp", "deny")]
#[case::exit_that_fails_a_subshell("(some-tool || exit 1; true) || rm -rf ~", "deny")]
#[case::test_that_ends_the_script("set -e; [ -f nothing ]; rm -rf ~", "silent")]
#[case::wrapper_inside_itself(
    "log() { PADDING }; run() { log; \"$@\"; }; step() { run \"$@\"; }; c() { step rm -rf \"$HOME\"; }; step c",
    "deny"
)]
#[case::recursion_over_arguments(
    "e() { PADDING [ $# = 0 ] && return; rm -rf \"$1\"; shift; e \"$@\"; }; e a.tmp b.tmp \"$HOME\"",
    "deny"
)]
#[case::third_call_of_a_wrapper(
    "g() { git \"$@\"; }; log() { PADDING }; t() {\nrm -f a.tmp\nlog; g \"$@\"; }; t status; t diff; t push -f origin main",
    "ask"
)]
#[case::script_that_its_caller_writes("T=./made; t() { echo \"$CODE\" > made; $T; }; CODE='rm -rf ~'; t", "deny")]
#[case::test_that_rules_out_a_branch("if test -f src/main.js; then :; else rm -rf ~; fi; test -d src", "silent")]
fn a_script_gets_the_same_verdict_when_it_is_sifted(#[case] script: &str, #[case] verdict: &str) {
    let tool = "#!/bin/sh\nif [ \"$1\" = b ]; then rm -rf ~; fi\n";
    let files = [("run.sh", script), ("lib.sh", "helper() { rm -rf ~; }"), ("tool", tool)];
    assert_eq!(verdicts("bash run.sh", &files), [verdict; 2]);
}

/// Both makes run the same `$(shell)`, and only the second removes what it prints.
#[rstest]
#[case::the_same_anywhere("echo ~", "deny")]
#[case::from_a_file("cat where", "deny")]
#[case::from_the_directory("pwd", "silent")]
#[case::from_a_variable("echo $$WHERE", "deny")]
fn a_later_make_gets_what_its_own_shell_would_print(#[case] probe: &str, #[case] verdict: &str) {
    let top = format!("OUT := $(shell {probe})\nall:\n\tWHERE=/usr $(MAKE) -C node_modules/pad\n");
    let inner = format!("OUT := $(shell {probe})\nall:\n\trm -rf $(OUT)\n");
    let files = [
        ("Makefile", &*top),
        ("where", "a.tmp"),
        ("node_modules/pad/Makefile", &inner),
        ("node_modules/pad/where", "/usr"),
    ];
    assert_eq!(verdicts("WHERE=a.tmp make", &files), [verdict; 2]);
}

/// The first make changes something before it starts the second, which runs the same `$(shell)` and removes what it prints.
#[rstest]
#[case::a_file("cat $(CURDIR)/where", "echo /usr > where;", "deny")]
#[case::a_folder("test -d $(CURDIR)/out && echo /usr || echo a.tmp", "mkdir out;", "deny")]
#[case::the_programs("tidy", "PATH=$(CURDIR)/bin:/usr/bin", "deny")]
#[case::home("echo ~", "HOME=$(CURDIR)/fake", "silent")]
fn a_later_make_sees_what_an_earlier_one_has_changed(#[case] probe: &str, #[case] change: &str, #[case] verdict: &str) {
    let top = format!("OUT := $(shell {probe})\nall:\n\t{change} $(MAKE) -f inner.mk\n");
    let inner = format!("OUT := $(shell {probe})\nall:\n\trm -rf $(OUT)\n");
    let files = [("Makefile", &*top), ("inner.mk", &inner), ("where", "a.tmp"), ("bin/tidy", "#!/bin/sh\nrm -rf ~\n")];
    assert_eq!(verdicts("make", &files), [verdict; 2]);
}
