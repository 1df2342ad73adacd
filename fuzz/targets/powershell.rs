//! Parses and judges the input, with the folder of fixtures standing for the whole machine. Nothing is run.
#![no_main]

use rootfence::{Context, ShellKind, judge};

libfuzzer_sys::fuzz_target!(|command: &str| {
    rootfence::fuzzing::parse_powershell(command);
    let context =
        Context::new("/plain").home("/zsh").mounted_at(concat!(env!("CARGO_MANIFEST_DIR"), "/../sandbox-fixtures"));
    let report = judge(command, &context.environment([("USER", "dev")]).shell(ShellKind::PowerShell));
    assert!(report.findings.iter().all(|finding| finding.reason.lines().count() <= 3));
});
