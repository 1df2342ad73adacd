//! Secret values after a call and at rest: masks, what is never stored, and exceptions.

mod support;

use rstest::rstest;
use serde_json::{Value, json};
use support::{Ran, User};

const KEY: &str = "Zq81Lm04Xw57Rt92";
const MASK: &str = "[masked by rootfence: API_KEY]";

fn user_with_key() -> User {
    let user = User::new();
    user.write(".env", format!("PORT=3000\nNODE_ENV=development\nDB_PASSWORD=postgres\nPIN_KEY=Zq81\nAPI_KEY={KEY}\n"));
    user
}

/// The pieces are put together here, so that no scanner takes this file for a leak.
fn private_key() -> String {
    let armour = |edge: &str| format!("-----{edge} OPENSSH PRIVATE {}-----\n", "KEY");
    [armour("BEGIN"), format!("{}\n", KEY.repeat(4)), armour("END")].concat()
}

fn report(user: &User, command: &str, printed: &str) -> Value {
    json!({"hook_event_name": "PostToolUse", "cwd": user.project, "tool_name": "Bash", "tool_input": {"command": command},
           "tool_response": {"stdout": printed, "stderr": "", "interrupted": false}})
}

fn read_by_model(reply: &Ran, printed: &str) -> String {
    if reply.out.is_empty() {
        return printed.to_owned();
    }
    reply.json()["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap().to_owned()
}

/// What Claude Code's model reads of a command's output.
fn shown_after(user: &User, command: &str, printed: &str) -> String {
    let reply = user.send("claude", report(user, command, printed)).succeeded();
    user.settle();
    read_by_model(&reply, printed)
}

fn shown(user: &User, printed: &str) -> String {
    shown_after(user, "some-tool", printed)
}

#[test]
fn a_known_value_is_masked_and_the_rest_stays() {
    let user = user_with_key();
    let reply = user.send("claude", report(&user, "ls", &format!("é {KEY}, on 3000\n{KEY}"))).json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedToolOutput"],
        json!({"stdout": format!("é {MASK}, on 3000\n{MASK}"), "stderr": "", "interrupted": false})
    );
    assert!(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("masked API_KEY"), "{reply}");
}

#[test]
fn short_and_ordinary_values_stay() {
    let printed = "development on 3000, as postgres with Zq81";
    assert_eq!(shown(&user_with_key(), printed), printed);
}

#[rstest]
#[case("codex", json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": KEY}), "/reason")]
#[case("gemini", json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": "ls"}, "tool_response": {"llmContent": KEY}}), "/reason")]
#[case("copilot", json!({"toolName": "bash", "toolArgs": {"command": "ls"}, "toolResult": {"textResultForLlm": KEY}}), "/modifiedResult/textResultForLlm")]
#[case("claude", json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "app.log"}, "tool_response": {"file": {"content": KEY}}}), "/hookSpecificOutput/updatedToolOutput/file/content")]
#[case("claude", json!({"hook_event_name": "PostToolUse", "tool_name": "mcp__logs__get", "tool_input": {}, "tool_response": [{"type": "text", "text": KEY}]}), "/hookSpecificOutput/updatedToolOutput/0/text")]
fn each_host_gets_the_output_in_its_own_form(#[case] host: &str, #[case] payload: Value, #[case] place: &str) {
    let user = user_with_key();
    let reply = user.send(host, payload).succeeded();
    user.settle();
    assert!(
        reply.json().pointer(place).unwrap().as_str().unwrap().contains(MASK) && !reply.out.contains(KEY),
        "{reply:?}"
    );
}

#[test]
fn the_user_is_told_of_what_cant_be_masked() {
    let user = user_with_key();
    let failure = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "error": format!("Exit code 1\n{KEY}")});
    let reply = user.event("s", "PostToolUseFailure", failure);
    assert!(reply.message().contains("the agent has seen API_KEY") && !reply.out.contains(KEY), "{reply:?}");
}

#[rstest]
#[case(".env.local", "\u{feff}export API_KEY='%' # mine\r\n", "some-tool")]
#[case("packages/web/.env", "API_KEY=%\n", "cd packages/web && some-tool")]
#[case("packages/web/.env", "API_KEY=%\n", "node packages/web/src/main.js")]
#[case("backend/.env", "API_KEY=%\n", "pytest backend")]
#[case("prod.tfvars", "API_KEY = \"%\"\n", "some-tool")]
#[case("../../.aws/credentials", "[default]\nAPI_KEY = %\n", "some-tool")]
fn values_are_known_from_the_files_at_hand(#[case] file: &str, #[case] text: &str, #[case] command: &str) {
    let user = User::new();
    user.write(file, text.replace('%', KEY));
    assert_eq!(shown_after(&user, command, KEY), MASK);
}

#[test]
fn values_are_known_from_the_environment() {
    let user = User::new();
    let mut hook = user.command(&["hook"]);
    hook.env("API_KEY", KEY).env("BUILD", "Hh27Kp90Vb13Nc68");
    let printed = format!("{KEY} Hh27Kp90Vb13Nc68");
    let reply = support::finish(hook, report(&user, "ls", &printed).to_string().as_bytes());
    assert_eq!(read_by_model(&reply, &printed), format!("{MASK} Hh27Kp90Vb13Nc68"));
}

#[test]
fn a_token_or_a_private_key_is_masked_by_its_shape() {
    let printed = format!("ghp_{}\n{}", KEY.repeat(2), private_key());
    assert_eq!(
        shown(&User::new(), &printed),
        "[masked by rootfence: a GitHub token]\n[masked by rootfence: a private key]\n"
    );
}

#[test]
fn a_password_in_a_url_is_masked_unless_it_is_an_example() {
    let printed = format!("https://dev:{KEY}@example.com/a.git postgres://app:correct-horse-battery@db/app");
    assert_eq!(shown(&User::new(), &printed), printed.replace(KEY, "[masked by rootfence: a password]"));
}

#[test]
fn what_is_committed_is_never_masked() {
    let user = user_with_key();
    let printed = format!("{KEY} {}", private_key());
    user.write("tests/fixture.txt", &printed);
    assert!(!shown(&user, &printed).contains(KEY));
    user.git("add -A && commit -m fixture");
    let mut later = report(&user, "ls", &printed);
    later["session_id"] = json!("later");
    assert_eq!(user.send("claude", later).out, "");
}

#[test]
fn only_the_user_can_switch_masks_off() {
    let user = user_with_key();
    user.write(".rootfence.toml", "mask = false\n");
    assert_eq!(shown(&user, KEY), MASK);
    user.configure("mask = false\n");
    assert_eq!(shown(&user, KEY), KEY);
}

#[test]
fn a_mask_is_never_written_into_a_file() {
    let user = user_with_key();
    let write = |file: &str| user.tool("Write", json!({"file_path": file, "content": format!("key: {MASK}\n")}));
    assert!(write("app.yml").reason().contains("[write-mask]"));
    let edit = |old: &str, new: &str| json!({"file_path": "src/main.js", "old_string": old, "new_string": new});
    assert_eq!(user.tool("Edit", edit("main", MASK)).verdict(), "deny");
    assert_eq!(user.tool("Edit", edit(MASK, "main")).verdict(), "silent");
    assert_eq!(user.judge(&format!("cat > app.yml <<'X'\nkey: {MASK}\nX")).verdict(), "deny");
    user.write("about-masks.md", MASK);
    assert_eq!(write("about-masks.md").verdict(), "silent");
}

#[test]
fn no_value_reaches_a_reason_a_trace_or_the_state_folder() {
    let user = user_with_key();
    user.write("notes.txt", "my notes");
    user.write("deploy_key", private_key());
    user.write("keys/AuthKey.p8", private_key());
    for copy in [".env~", "#.env#", ".env copy", ".env.swp", ".aws/credentials"] {
        user.write(copy, format!("API_KEY={KEY}\n"));
    }
    user.prompt(&format!("use {KEY}"));
    shown(&user, KEY);
    for command in ["source .env; rm -rf ~/$API_KEY; echo $API_KEY", "grep API_KEY .env", "rm -rf keys deploy_key"] {
        let said = [user.judge(command), support::finish(user.command(&["explain", command]), b"")];
        assert!(said.iter().all(|said| said.out.contains("secret]") && !said.out.contains(KEY)), "{said:?}");
    }
    assert_eq!(user.judge(&format!("some-tool {KEY}; rm -rf ~")).verdict(), "deny");

    let (stored, objects) = (support::contents(&user.state()), user.git("cat-file --batch-all-objects --batch-check"));
    let is_saved = |file: &str| {
        let id = user.git(&format!("hash-object {file}"));
        objects.contains(&id) || stored.keys().any(|path| path.ends_with(&id[2..]))
    };
    assert_eq!(["notes.txt", "deploy_key", ".env~", ".env"].map(is_saved), [true, false, false, false]);
    assert!(stored.values().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains(KEY)));
}

#[test]
fn an_exception_takes_a_file_out_of_the_secrets() {
    let user = user_with_key();
    user.write(".env.test", "TEST_KEY=Hh27Kp90Vb13Nc68\n");
    user.write("certs/a.p12", "x");
    user.write("certs/demo.p12", "x");
    let config = "secrets = ['*.p12', '!demo.p12', '!.env.test']\n";
    let verdicts = || {
        [".env", ".env.test", "certs/a.p12", "certs/demo.p12"].map(|file| user.judge(&format!("cat {file}")).verdict())
    };
    user.write(".rootfence.toml", config);
    assert_eq!(verdicts(), ["deny"; 4]);
    user.configure(config);
    user.remove(".rootfence.toml");
    assert_eq!(verdicts(), ["deny", "silent", "deny", "silent"]);
    assert_eq!(shown(&user, "Hh27Kp90Vb13Nc68"), "Hh27Kp90Vb13Nc68");
}
