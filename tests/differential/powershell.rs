//! The same with PowerShell, whose folder `ROOTFENCE_POWERSHELL` names. It is slow to start, so one stays in the sandbox
//! and runs each command in a new session.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rootfence::{Context, ShellKind};

use crate::compose::{PROJECT, build};
use crate::support;

const SERVER: &str = r#"
[Console]::Out.WriteLine('<done>')
while ($line = [Console]::In.ReadLine()) {
    [Environment]::CurrentDirectory = '/home/dev/work/app'
    $env:T = $null
    $session = [powershell]::Create()
    if (-not $session.AddScript(($line | ConvertFrom-Json)).BeginInvoke().AsyncWaitHandle.WaitOne(5000)) {
        [Console]::Error.WriteLine("too slow: $line")
    }
    $session.Dispose()
    [Console]::Out.WriteLine('<done>')
}"#;

#[test]
#[ignore = "needs bubblewrap and PowerShell"]
fn no_loss_goes_unpredicted_in_powershell() {
    let (top, prefix) = (tempfile::tempdir().unwrap(), std::env::var("ROOTFENCE_POWERSHELL").unwrap());
    build(top.path(), "pwsh");
    support::write(&top.path().join("etc/passwd"), "dev:x:1000:1000::/home/dev:/bin/sh\n");
    let mut sandbox = support::sandbox(top.path(), "/");
    sandbox.args(["--ro-bind", &prefix, &prefix, "--setenv", "PATH", &format!("/usr/bin:{prefix}/bin")]);
    sandbox.args([
        "--setenv",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
        "1",
        "--setenv",
        "POWERSHELL_TELEMETRY_OPTOUT",
        "1",
    ]);
    // Its own files must outlast the commands.
    sandbox.args(
        ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
            .into_iter()
            .flat_map(|name| ["--setenv", name, "/dev/shm"]),
    );
    sandbox.args(["pwsh", "-NoProfile", "-NonInteractive", "-Command", SERVER]);
    let mut server = sandbox.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());

    assert!(output.any(|line| line.unwrap() == "<done>"), "the sandbox didn't start");

    let context = Context::new(PROJECT).environment([("USER", "dev")]).shell(ShellKind::PowerShell);
    crate::compare("pwsh", context, top.path(), |command| {
        writeln!(input, "{}", serde_json::Value::from(command)).unwrap();
        assert!(output.any(|line| line.unwrap().ends_with("<done>")), "the sandbox has ended, on: {command}");
    });
    drop(input);
    assert!(server.wait().unwrap().success());
}
