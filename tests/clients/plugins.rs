//! What the plugins and Qwen Code's hooks do beyond shell commands.

use rstest::rstest;
use serde_json::{Value, json};

use crate::machine::{Machine, PROJECT};
use crate::{client, support};

fn guarded(host: &str) -> Machine {
    let machine = Machine::new();
    machine.run(&["/opt/rootfence", "install", "--host", host]).succeeded();
    machine
}

#[rstest]
#[case("opencode", json!([["read", {"filePath": ".env"}], ["write", {"filePath": "../other/lib.js", "content": ""}],
    ["bash", {"command": "rm lib.js", "workdir": "../other"}]]))]
#[case("pi", json!([["read", {"path": format!("@file://{PROJECT}/%2eenv")}], ["write", {"path": "@~/work/other/lib.js", "content": ""}]]))]
#[case("qwen", json!([["read_file", {"file_path": format!("{PROJECT}/.env")}],
    ["write_file", {"file_path": "/home/dev/.bashrc", "content": ""}]]))]
#[ignore = "needs bubblewrap, node and the clients"]
fn file_tools_and_directories_are_judged(#[case] host: &str, #[case] calls: Value) {
    let machine = guarded(host);
    let seen = machine.drive(host, &client(host), &calls, &[]);
    assert!(
        seen[0].0.contains("[read-secret]") && seen.iter().all(|(text, _)| text.contains("rootfence [")),
        "{seen:#?}"
    );
    assert_ne!(std::fs::read(machine.path("../other/lib.js")).unwrap(), b"");
}

#[rstest]
#[ignore = "needs bubblewrap, node and the clients"]
fn a_failed_check_sends_the_agent_back(#[values("pi", "qwen")] host: &str) {
    let machine = guarded(host);
    let config = "[verify]\ncommand = 'echo the tests fail; false'\n";
    support::write(&machine.path("/home/dev/.config/rootfence/config.toml"), config);
    let report = machine.start(host, &client(host), &json!(["touch new.js"]), &[]);
    assert!(report["read"].as_str().unwrap().contains("the tests fail"), "{}", report["stderr"]);
}
