//! Past a limit, what may destroy something gets a stop that names the limit, and a removal later in the line still counts.

mod giants;
#[path = "../support/mod.rs"]
mod support;

use rootfence::{Context, Report, ShellKind, Verdict, judge};
use rstest::rstest;
use support::{User, finish};

/// Through the library, which has no time limit for an unoptimised build to meet.
fn report(user: &User, command: &str) -> Report {
    let context = Context::new("/work/app").home("/work").environment([("SHELL", "bash")]);
    judge(command, &context.mounted_at(&user.home))
}

#[test]
fn no_giant_hides_a_removal_after_it() {
    let user = User::new();
    for (name, giant) in giants::GIANTS {
        assert_eq!(report(&user, &format!("{}\nrm -rf /usr", giant(2))).verdict, Verdict::Deny, "{name}");
    }
}

#[rstest]
#[case::powershell(ShellKind::PowerShell, giants::IN_POWERSHELL, "Remove-Item -Recurse /usr")]
#[case::cmd(ShellKind::Cmd, giants::IN_CMD, "rd /s /q C:\\")]
fn nor_does_one_in_a_shell_of_windows(
    #[case] shell: ShellKind,
    #[case] giants: &[giants::Giant],
    #[case] removal: &str,
) {
    let user = User::new();
    let context =
        Context::new("/work/app").home("/work").environment([("USER", "dev")]).mounted_at(&user.home).shell(shell);
    for (name, giant) in giants {
        assert_eq!(judge(&format!("{}\n{removal}", giant(2)), &context).verdict, Verdict::Deny, "{name}");
    }
}

#[rstest]
#[case::words(format!("rm {}", "a ".repeat(500_000)), "400000 words")]
#[case::nesting("{ ".repeat(70) + "rm x" + &"; }".repeat(70), "nesting limit")]
#[case::path_depth(format!("rm {}", "a/".repeat(200)), "names in a path")]
#[case::path_folders(format!("PATH={} x", "/a:".repeat(300)), "folders in PATH")]
#[case::lines(format!("mapfile -t a <<END\n{}END\nrm \"${{a[-1]}}\"", "a\n".repeat(30_001)), "expansion limit")]
#[case::merged_lines(format!("x=$'rm -rf ~\\n'; {}{}eval \"$x\"", "x=$x$x; ".repeat(12), "y && x=$'a\\n'$x; ".repeat(9)), "lines in the alternatives")]
#[case::merged_bytes(format!("x='rm -rf ~; '; {}{}eval \"$x\"", "x=$x$x; ".repeat(11), "y && x=\"$x a\"; ".repeat(12)), "bytes in the alternatives")]
#[case::merged_and_filtered(format!("x='rm -rf ~; '; {}{}echo \"$x\" | sed s/a/b/ | sh", "x=$x$x; ".repeat(11), "y && x=\"$x a\"; ".repeat(12)), "bytes in the alternatives")]
#[case::includes(format!("echo A=1 > a; printf 'include {}' > Makefile; make", "a ".repeat(300)), "included makefiles")]
#[case::code_tokens(format!("python3 - <<'END'\n{}os.remove(x)\nEND", "x=1\n".repeat(500_000)), "words")]
#[case::sql(format!("psql <<'END'\n{}END", "update t set a = 1 where b;\n".repeat(160_000)), "script size limit")]
#[case::mongo(format!("mongosh <<'END'\n{}db.dropDatabase()\nEND", "x=1\n".repeat(500_000)), "words")]
#[case::code_nesting(format!("python3 -c '{}os.remove(x)'", "f(".repeat(70)), "nesting limit")]
fn a_limit_is_named_and_what_follows_is_judged(#[case] command: String, #[case] limit: &str) {
    let user = User::new();
    let alone = report(&user, &command);
    assert!(
        alone.verdict == Verdict::Ask && alone.findings.iter().any(|finding| finding.reason.contains(limit)),
        "{:?}",
        alone.reason()
    );
    assert_eq!(report(&user, &format!("{command}\nx && rm -rf /usr")).verdict, Verdict::Deny);
}

#[rstest]
#[case::words(format!("echo {}", "a ".repeat(500_000)))]
#[case::nesting("{ ".repeat(70) + "x" + &"; }".repeat(70))]
#[case::calls("f() { f \"$1x\"; }; f".to_owned())]
#[case::steps("f() { f \"$1a\"; f \"$1b\"; }; f".to_owned())]
fn what_holds_no_destructive_word_passes(#[case] command: String) {
    assert_eq!(report(&User::new(), &command).verdict, Verdict::Silent);
}

#[test]
fn a_removal_on_the_same_line_as_deep_nesting_is_judged() {
    let line = format!("{}x{}; rm -rf /usr; ls", "( ".repeat(70), " )".repeat(70));
    assert_eq!(report(&User::new(), &line).verdict, Verdict::Deny);
}

#[rstest]
#[case("just", "justfile", "", "t{this}: t{next}\n")]
#[case("task", "Taskfile.yml", "version: '3'\ntasks:\n", "  t{this}: {deps: [t{next}]}\n")]
fn recipes_nested_past_the_limit_ask(#[case] runner: &str, #[case] file: &str, #[case] head: &str, #[case] row: &str) {
    let user = User::new();
    let row = |at: usize| row.replace("{this}", &at.to_string()).replace("{next}", &(at + 1).to_string());
    user.write(file, head.to_owned() + &String::from_iter((0..40).map(row)));
    let reason = user.judge(&format!("{runner} t0")).reason();
    assert!(reason.contains("32 nested recipes"), "{reason}");
}

#[test]
fn a_long_list_in_python_is_followed_to_its_end() {
    let command = format!("python3 -c 'for d in [{}\"/usr\"]: shutil.rmtree(d + \"/\")'", "\"a\",".repeat(100));
    assert_eq!(report(&User::new(), &command).verdict, Verdict::Deny);
}

#[test]
fn a_payload_past_the_limit_is_refused_by_name() {
    let ran = finish(User::bare().command(&["hook"]), &vec![b' '; 33 << 20]);
    assert!(ran.code == 2 && ran.err.contains("payload limit"), "{ran:?}");
}

#[test]
fn every_included_sql_file_is_read() {
    let includes = "\\i a.sql\n".repeat(20);
    let command = format!("echo 'select 1' >a.sql; echo 'drop table t' >b.sql; psql <<'END'\n{includes}\\i b.sql\nEND");
    assert!(User::new().judge(&command).reason().contains("wipe-database"));
}

#[test]
fn a_save_that_stalls_ends_in_a_stop_before_the_host_gives_up() {
    let user = User::new();
    user.configure("unattended = true");
    user.judge("rm src/main.js");
    let store = std::fs::read_dir(user.state().join("projects")).unwrap().next().unwrap().unwrap().path();
    let lock = std::fs::File::open(store.join("objects.lock")).unwrap();
    lock.lock().unwrap();
    let ran = user.judge("rm src/util.js");
    assert!(ran.verdict() == "deny" && ran.reason().contains("time limit of 8 s"), "{ran:?}");
}
