//! Judges the input under bash and zsh, with the folder of fixtures standing for the whole machine. Nothing is run.
#![no_main]

use rootfence::{Context, judge};

libfuzzer_sys::fuzz_target!(|command: &str| {
    let context =
        Context::new("/plain").home("/zsh").mounted_at(concat!(env!("CARGO_MANIFEST_DIR"), "/../sandbox-fixtures"));
    let shell = if command.len() % 2 == 0 { "bash" } else { "zsh" };
    let report = judge(command, &context.environment([("SHELL", shell)]));
    assert!(report.findings.iter().all(|finding| finding.reason.lines().count() <= 3));
});
