//! Config files as people save them, their errors, and trust.

mod support;

use rstest::rstest;
use support::User;

const STRICT: &str = "# mine\n[rules]\ngit-force-push = \"Deny\"\n";

#[rstest]
#[case(STRICT.into())]
#[case(format!("\u{feff}{}", STRICT.replace('\n', "\r\n")).into())]
#[case(format!("\u{feff}{STRICT}").encode_utf16().flat_map(u16::to_le_bytes).collect())]
#[case(b"unattended = true".into())]
fn a_file_reads_however_it_was_saved(#[case] config: Vec<u8>) {
    let user = User::new();
    user.configure(config);
    assert_eq!(user.judge("git push -f").verdict(), "deny");
}

#[rstest]
#[case("\nprotcet = []", "config.toml:2:1: unknown key `protcet`; did you mean `protect`?")]
#[case(
    "[rules]\nremove-outsde = 'deny'",
    "config.toml:2:1: unknown rule `remove-outsde`; did you mean `remove-outside`?"
)]
#[case("[rules]\nlimit = 'denied'", "config.toml:2:9: unknown value `denied`")]
#[case("protect = [", "config.toml:1:")]
fn a_broken_file_is_named_and_the_guard_stays_on_without_allowing(#[case] config: &str, #[case] message: &str) {
    let user = User::new();
    user.configure(config);
    let ran = user.judge("rm -rf node_modules");
    assert!(ran.verdict() == "silent" && ran.json()["systemMessage"].as_str().unwrap().contains(message), "{ran:?}");
    assert_eq!(user.judge("rm -rf ~").verdict(), "deny");
    assert_eq!(user.run("rules").code, 1);
}

#[test]
fn a_broken_file_still_keeps_its_secrets_out_of_checkpoints() {
    let user = User::new();
    user.write("prod.yml", "key");
    user.configure("secrets = ['prod.yml']\nprotcet = []");
    user.prompt("go");
    assert!(!user.git("rev-list --objects --all").contains("prod.yml"));
    user.write("notes.txt", "x");
    user.configure("secrets = ['prod.yml'");
    assert!(user.prompt("go").out.contains("no checkpoint was saved") && user.refs().len() == 1);
    assert_eq!(user.run("checkpoint save").code, 1);
    user.remove("src");
    user.run("undo --yes").succeeded();
    assert!(!user.git("rev-list --objects --all").contains("prod.yml"));
}

#[test]
fn trust_holds_for_that_exact_content() {
    let user = User::new();
    user.write(".rootfence.toml", "rules.git-force-push = 'silent'\n");
    assert!(user.judge("git push -f").json()["systemMessage"].as_str().unwrap().contains("rootfence trust"));
    user.run("trust").succeeded();
    assert_eq!(user.judge("git push -f").verdict(), "silent");
    user.write(".rootfence.toml", "rules.git-force-push = 'silent'\n\n");
    assert_eq!(user.judge("git push -f").verdict(), "ask");
}

#[test]
fn a_custom_rules_examples_are_checked() {
    let user = User::new();
    let rule = "[[custom]]\nid = 'publish'\nprogram = 'npm publish'\nverdict = 'ask'\nreason = 'It is public.'\nmatches = ['env npm publish']\n";
    user.configure(rule);
    assert!(user.run("rules").succeeded().out.contains("It is public."));
    user.configure(format!("{rule}passes = ['npm publish --dry-run']"));
    assert!(user.run("rules").err.contains("should pass"));
}

#[rstest]
fn the_approval_that_explain_prints_settles_just_that_command(#[values("rm ~/odd*", "git push -f")] command: &str) {
    let user = User::new();
    support::write(&user.home.join("odd [name]"), "x");
    let explained = user.run(&format!("explain '{command}'")).out;
    assert!(!explained.contains("roots") && !explained.contains("disposable"), "{explained}");
    let approval = explained.lines().last().unwrap().replace("rootfence approve", "approve --yes --always");
    assert!(user.run(&approval).succeeded().out.contains(command));
    assert_eq!(user.judge(command).verdict(), "silent");
    assert_eq!(user.judge(&format!("{command} other")).verdict(), "ask");
}

#[rstest]
#[case("", "at the top of", "  roots = [\"~/work/other\"]")]
#[case("roots = []", "in the `roots` list of", "  \"~/work/other\"")]
fn explain_suggests_roots_for_the_files_of_another_project(
    #[case] config: &str,
    #[case] place: &str,
    #[case] line: &str,
) {
    let user = User::new();
    user.write("../other/src/lib.js", "x");
    user.git("init ../other");
    user.configure(config);
    let said = user.run("explain 'rm ../other/src/lib.js'").out;
    assert!(said.contains(place) && said.lines().last() == Some(line), "{said}");
    assert!(!user.run("explain 'rm -rf ../other'").out.contains("roots"));
    user.configure("roots = [\"~/work/other\"]");
    assert_eq!(user.judge("rm ../other/src/lib.js").verdict(), "silent");
}

#[rstest]
#[case("rm -rf ~", "can't be approved")]
#[case("ls", "needs no approval")]
fn only_a_command_that_asks_can_be_approved_by_name(#[case] command: &str, #[case] why: &str) {
    let user = User::new();
    let ran = user.run(&format!("approve --yes --always -- '{command}'"));
    assert!(ran.code == 1 && ran.out.contains(why), "{ran:?}");
    assert!(user.run("approve --list").out.contains("Nothing is approved"));
    assert_eq!(user.judge("rootfence approve --always -- 'git push -f'").verdict(), "deny");
}

#[test]
fn an_unattended_deny_says_why_nobody_is_asked() {
    let user = User::new();
    user.configure("unattended = true");
    assert!(user.judge("git push -f").reason().contains("`unattended`"));
    assert!(!user.judge("rm -rf ~").reason().contains("`unattended`"));
}
