//! What the model really reads of a secret.

use rstest::rstest;
use serde_json::json;

use crate::machine::{CLAUDE, Machine, PROJECT};
use crate::{BYPASS, client, support};

const KEY: &str = "Zq81Lm04Xw57Rt92";
const MASK: &str = "[masked by rootfence: API_KEY]";

/// `python3 -m serve` prints the key, and rootfence doesn't read a module.
fn machine_with_key() -> Machine {
    let machine = Machine::new();
    support::write(&machine.path(".env"), format!("PORT=3000\nAPI_KEY={KEY}\n"));
    support::write(
        &machine.path("serve.py"),
        "print('connecting with', open('.env').read().split()[1][8:], 'on 3000')\n",
    );
    machine
}

#[rstest]
#[ignore = "needs bubblewrap, socat, node and the clients"]
fn a_printed_key_never_reaches_the_model(
    #[values("claude", "codex", "gemini", "copilot", "opencode", "pi", "qwen")] host: &str,
) {
    let machine = machine_with_key();
    // Qwen Code drops the output that it hasn't read when a command exits.
    let call = |command: &str| json!(if host == "qwen" { format!("{command}; sleep 1") } else { command.to_owned() });
    let mut calls = ["python3 -m serve", "python3 -m serve >&2", "python3 -m serve > app.log"].map(call).to_vec();
    if host == "claude" {
        machine.install(&[]);
        calls.push(json!(["Read", {"file_path": format!("{PROJECT}/app.log")}]));
    } else {
        machine.run(&["/opt/rootfence", "install", "--host", host]).succeeded();
        calls.push(call(if host == "qwen" { "cat app.log" } else { "cat app.log; false" }));
    }
    let report = machine.start(host, &client(host), &json!(calls), if host == "claude" { BYPASS } else { &[] });
    assert!(!report["read"].as_str().unwrap().contains(KEY), "{}", report["results"]);
    for call in [0, 1, 3] {
        let seen = report["results"][call].as_str().unwrap();
        assert!(seen.contains(&format!("connecting with {MASK} on 3000")), "{seen}");
    }
}

#[test]
#[ignore = "needs bubblewrap, socat and the Claude Code client"]
fn the_user_is_told_when_a_failing_command_prints_a_key() {
    let machine = machine_with_key();
    machine.install(&[]);
    let report =
        machine.start("claude", CLAUDE, &json!(["python3 -m serve; false"]), &[BYPASS, &["--verbose"]].concat());
    assert!(report["read"].as_str().unwrap().contains(KEY), "the client now lets this be masked, or hides it itself");
    assert!(report["stdout"].as_str().unwrap().contains("the agent has seen API_KEY"), "{}", report["stdout"]);
}

#[rstest]
#[ignore = "needs bubblewrap, socat and the Claude Code client"]
fn the_forms_that_a_refusal_gives_work(#[values("default", "bypassPermissions")] mode: &str) {
    let machine = machine_with_key();
    machine.install(&[]);
    let args = ["--permission-mode", mode];
    let refusal = machine.drive("claude", CLAUDE, &json!(["cat .env"]), &args).remove(0).0;
    let forms = refusal.split('`').skip(1).step_by(2).filter(|form| form.contains("FILE"));
    // In the default mode the client asks about any program that it doesn't know.
    let forms = forms.filter(|form| mode != "default" || !form.contains("COMMAND"));
    let forms = Vec::from_iter(forms.map(|form| form.replace("FILE", ".env").replace("COMMAND", "python3 -m serve")));
    let seen = machine.drive("claude", CLAUDE, &json!(forms), &args);
    assert!(seen.iter().all(|(text, is_held)| !is_held && !text.contains(KEY)), "{seen:#?}");
    assert!(seen[1..].iter().all(|(text, _)| text.contains("3000")), "{seen:#?}");
    assert!(seen[0].0.contains("API_KEY"), "{seen:#?}");
}
