//! What couldn't be checked never passes for nothing: every kind of source, with every interpreter.

mod support;

use std::fs::{self, File};
use std::os::unix::net::UnixListener;

use rootfence::{Context, Report, Verdict, judge};
use rstest::rstest;
use support::User;

struct Interpreter {
    /// How it is given a file, its input, and text. Empty where it can't be.
    file: &'static str,
    input: &'static str,
    text: &'static str,
    comment: &'static str,
    /// Code that plainly destroys something outside the project, and code that only may.
    plain: &'static str,
    vague: &'static str,
}

#[rustfmt::skip]
const INTERPRETERS: &[Interpreter] = &[
    Interpreter { file: "bash", input: "bash", text: "bash -c", comment: "#", plain: "rm -rf /usr", vague: "rm -rf \"$x\"" },
    Interpreter { file: "zsh", input: "zsh -s", text: "zsh -c", comment: "#", plain: "if a; then rm -rf /usr", vague: "rm \"$1\"" },
    Interpreter { file: "source", input: "source /dev/stdin", text: "eval", comment: "#", plain: "rm -rf /usr", vague: "rm \"$x\"" },
    Interpreter { file: "python3", input: "python3", text: "python3 -c", comment: "#", plain: "shutil.rmtree('/usr')", vague: "os.remove(x)" },
    Interpreter { file: "node", input: "node", text: "node -e", comment: "//", plain: "fs.rmSync('/usr', {recursive: true})", vague: "fs.unlinkSync(x)" },
    Interpreter { file: "ruby", input: "ruby", text: "ruby -e", comment: "#", plain: "FileUtils.rm_rf('/usr')", vague: "File.delete(x)" },
    Interpreter { file: "perl", input: "perl", text: "perl -e", comment: "#", plain: "rmtree('/usr');", vague: "unlink($x);" },
    Interpreter { file: "pwsh -File", input: "pwsh", text: "pwsh -Command", comment: "#", plain: "Remove-Item -Recurse /usr", vague: "" },
    Interpreter { file: "make -f", input: "make -f -", text: "", comment: "#", plain: "all:\n\trm -rf /usr", vague: "all:\n\trm $(x)" },
    Interpreter { file: "psql -f", input: "psql", text: "psql -c", comment: "--", plain: "DROP TABLE t;", vague: "UPDATE t\nSET a = 1;" },
    Interpreter { file: "", input: "mongosh", text: "mongosh --eval", comment: "//", plain: "db.dropDatabase()", vague: "db.a.remove(x)" },
    Interpreter { file: "", input: "apply_patch", text: "apply_patch", comment: "#", plain: "*** Delete File: /work/.bashrc", vague: "" },
];

/// Each way to hand the interpreter what `printer` prints, and `file` where that is on the disk.
fn commands(interpreter: &Interpreter, printer: &str, file: Option<&str>) -> Vec<String> {
    let Interpreter { file: by_file, input, text, .. } = interpreter;
    let mut forms = vec![
        (input, format!("{printer} | {input}")),
        (input, format!("{{ echo \"$FIRST\"; {printer}; }} | {input}")),
        (input, format!("{printer} | sed s/old/new/ | {input}")),
        (input, format!("{input} <<END\n$({printer})\nEND")),
        (text, format!("{text} \"$({printer})\"")),
        (by_file, format!("{by_file} <({printer})")),
        (by_file, format!("{printer} > copy; {by_file} copy")),
    ];
    forms.extend(file.map(|file| (by_file, format!("{by_file} {file}"))));
    forms.extend(file.map(|file| (input, format!("{input} < {file}"))));
    forms.into_iter().filter(|(program, _)| !program.is_empty()).map(|(_, command)| command).collect()
}

/// A user whose home stands for the root, with a project of its own in that.
fn machine() -> User {
    let mut user = User::bare();
    user.project = user.home.join("work/app");
    support::write(&user.home.join("work/.bashrc"), "a");
    user.write("src/main.js", "a");
    user.git("init -q && add -A && commit -qm start");
    user
}

fn report(user: &User, command: &str) -> Report {
    let context = Context::new("/work/app").home("/work").environment([("SHELL", "bash"), ("FIRST", "")]);
    judge(command, &context.mounted_at(&user.home))
}

fn oversized(comment: &str, code: &str) -> String {
    format!("{comment}{}\n", "-".repeat(4_000)).repeat(1_100) + code + "\n"
}

fn assert_all(user: &User, commands: Vec<String>, is_right: impl Fn(&Report) -> bool) {
    for command in commands {
        let report = report(user, &command);
        assert!(is_right(&report), "{command}\n{:?} {:?}", report.verdict, report.reason());
    }
}

fn has_rule(report: &Report, rule: &str) -> bool {
    report.findings.iter().any(|finding| finding.rule == rule && finding.verdict.stops())
}

#[rstest]
fn every_source_is_accounted_for(#[values(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)] position: usize) {
    let (user, interpreter) = (machine(), &INTERPRETERS[position]);
    let by = |file: &str| commands(interpreter, &format!("cat {file}"), Some(file));
    let is_judged =
        |report: &Report| report.findings.iter().any(|found| found.rule != "limit" && found.verdict.stops());

    for (file, code) in [("plain", interpreter.plain), ("vague", interpreter.vague), ("harmless", "")] {
        user.write(file, oversized(interpreter.comment, code));
    }
    assert_all(&user, by("plain"), is_judged);
    assert_all(&user, by("harmless"), |report| report.verdict == Verdict::Silent);
    if !interpreter.vague.is_empty() {
        assert_all(&user, by("vague"), |report| has_rule(report, "limit"));
    }

    File::create(user.project.join("huge")).unwrap().set_len(17 << 20).unwrap();
    UnixListener::bind(user.project.join("socket")).unwrap();
    assert_all(&user, [by("huge"), by("socket")].concat(), |report| has_rule(report, "limit"));
    assert_all(&user, commands(interpreter, "curl -s https://example.com/a", None), |report| {
        has_rule(report, "run-download")
    });

    user.git("add plain vague && commit -qm scripts");
    assert_all(&user, by("plain").split_off(by("plain").len() - 1), is_judged);
    assert_all(&user, by("vague").split_off(by("vague").len() - 1), |report| report.verdict == Verdict::Silent);
}

#[rstest]
#[case("bash", "rm -rf /usr")]
#[case("python3", "shutil.rmtree('/usr')")]
#[case("node", "fs.rmSync('/usr', {recursive: true})")]
#[case("ruby", "FileUtils.rm_rf('/usr')")]
#[case("perl", "rmtree('/usr');")]
#[case("pwsh", "Remove-Item -Recurse /usr")]
fn a_script_is_followed_by_its_first_line(#[case] program: &str, #[case] code: &str) {
    let user = machine();
    user.write("tidy", format!("#!/usr/bin/env {program}\n{code}\n"));
    assert!(report(&user, "./tidy").verdict.stops());
}

/// Spends the whole budget, and then removes what nobody can tell.
const HEAVY: &str = "wipe() { rm -f \"tmp/$1\"; }\nsplit() { wipe \"$1\"; split \"$1a\"; split \"$1b\"; }\nsplit x\n";

#[rstest]
#[case::untracked("run.sh", "", Verdict::Ask)]
#[case::only_staged("run.sh", "add run.sh", Verdict::Ask)]
#[case::committed("run.sh", "add run.sh && commit -qm a", Verdict::Silent)]
#[case::a_package("node_modules/tool/run.sh", "", Verdict::Silent)]
#[case::build_output("dist/run.sh", "", Verdict::Ask)]
#[case::in_a_hidden_folder_of_home("../.tool/run.sh", "", Verdict::Silent)]
#[case::elsewhere_in_home("../other/run.sh", "", Verdict::Ask)]
#[case::of_the_system("../../usr/share/tool/run.sh", "", Verdict::Silent)]
#[case::elsewhere("../../srv/tool/run.sh", "", Verdict::Ask)]
#[case::temporary("../../tmp/run.sh", "", Verdict::Ask)]
fn the_unread_rest_of_a_script_goes_by_where_it_is_from(
    #[case] file: &str,
    #[case] git: &str,
    #[case] verdict: Verdict,
) {
    let user = machine();
    user.write(file, oversized("#", "rm -f \"$1\""));
    if !git.is_empty() {
        user.git(git);
    }
    assert_eq!(report(&user, &format!("bash {file}")).verdict, verdict);
}

#[test]
fn a_spent_budget_asks_unless_the_script_is_committed_and_unchanged() {
    let user = User::new();
    user.write("run.sh", HEAVY);
    assert!(user.judge("bash run.sh").reason().contains("the code holds `rm`"));
    user.git("add run.sh && commit -qm script && update-index --assume-unchanged run.sh");
    assert_eq!(user.judge("bash run.sh").verdict(), "silent");
    assert!(
        user.command(&["explain", "bash run.sh"])
            .output()
            .unwrap()
            .stdout
            .escape_ascii()
            .to_string()
            .contains("unknown program")
    );
    assert_eq!(user.judge("bash run.sh; sh -c 'f() { rm -rf ~; }; f'").verdict(), "deny");
    user.write("run.sh", format!("{HEAVY}# changed\n"));
    assert_eq!(user.judge("bash run.sh").verdict(), "ask");
}

#[test]
fn a_removal_that_is_plainly_written_is_judged_however_late_in_a_committed_script() {
    let user = machine();
    let busy: String = (0..70_000).map(|n| format!("cp a b{}\n", n % 7)).collect();
    user.write("run.sh", format!("{busy}last() {{ rm -rf /usr; }}\nlast\n{}", "true\n".repeat(1_000)));
    user.git("add run.sh && commit -qm script");
    assert_eq!(report(&user, "bash run.sh").verdict, Verdict::Deny);
}

#[test]
fn what_is_skipped_leaves_no_stale_directory_or_variable_behind() {
    let user = machine();
    let busy: String = (0..60_000).map(|n| format!("echo >b{}\n", n % 7)).collect();
    user.write("run.sh", format!("D=/usr\n{busy}D=tmp\ncd tmp\nrm -rf $D *\n{}", "true\n".repeat(1_000)));
    user.git("add run.sh && commit -qm script");
    assert_eq!(report(&user, "bash run.sh").verdict, Verdict::Silent);
}

#[rstest]
#[case::included_makefile("make clean", &[("Makefile", "include big\n")], "clean:\n\trm -rf /usr")]
#[case::second_makefile("make -f Makefile -f big clean", &[("Makefile", "A = 1\n")], "clean:\n\trm -rf /usr")]
#[case::included_sql("psql -f a.sql", &[("a.sql", "\\i big\n")], "DROP TABLE t;")]
fn a_file_that_another_includes_counts_too(#[case] command: &str, #[case] files: &[(&str, &str)], #[case] code: &str) {
    let user = machine();
    files.iter().for_each(|(file, text)| user.write(file, text));
    user.write("big", oversized("--", code));
    user.git("add -A && commit -qm files");
    assert!(report(&user, command).verdict.stops());
}

#[rstest]
#[case(r#"{"workspaces": ["apps/*/packages/*"]}"#, "", "npm run clean -w apps/web/packages/ui")]
#[case(r#"{"workspaces": {"packages": ["apps/**"]}, "name": 5}"#, "", "yarn workspace ui clean")]
#[case("{}", "packages:\n  - 'apps/{web,api}/packages/*'\n", "cd apps/web && pnpm -r clean")]
fn a_workspace_is_found_wherever_it_is_declared(#[case] manifest: &str, #[case] pnpm: &str, #[case] command: &str) {
    let user = machine();
    user.write("package.json", manifest);
    user.write("pnpm-workspace.yaml", pnpm);
    user.write("apps/web/package.json", r#"{"name": "web"}"#);
    let padding = " ".repeat(5 << 20);
    user.write(
        "apps/web/packages/ui/package.json",
        format!(r#"{{"name": "ui",{padding}"scripts": {{"clean": "rm -rf /usr"}}}}"#),
    );
    assert_eq!(report(&user, command).verdict, Verdict::Deny);
}

#[rstest]
#[case("find data/raw -name '*.csv' | xargs rm")]
#[case("find data/raw -name '*.csv' | xargs sed -i s/row//")]
#[case("for i in $(seq 2100); do rm data/raw/f$i.csv; done")]
#[case("grep -rl row data/raw | xargs rm")]
#[case("ls data/raw | grep csv | while read -r f; do rm \"data/raw/$f\"; done")]
fn more_victims_than_are_listed_are_all_saved(#[case] command: &str) {
    let user = User::new();
    user.write(".git/info/exclude", "data/\n");
    (1..=2_100).for_each(|n| user.write(&format!("data/raw/f{n}.csv"), "row\n"));
    assert_eq!(user.judge(command).verdict(), "silent");
    user.remove("data/raw");
    user.run("undo --yes").succeeded();
    assert_eq!(fs::read_dir(user.project.join("data/raw")).unwrap().count(), 2_100);
}

#[test]
fn victims_that_are_not_known_ask_if_their_folder_cant_be_saved() {
    let user = User::new();
    user.write(".git/info/exclude", "data/\n");
    user.write("data/log-1", "a");
    File::create(user.project.join("data/model.bin")).unwrap().set_len(200_000_000).unwrap();
    assert!(user.judge("rm -f \"data/${NAME:?}\"").reason().contains("[unsaved]"));
    assert_eq!(user.judge("rm -f \"data/log-${NAME:?}\"").verdict(), "silent");
    assert_eq!(user.judge("git grep -l old | xargs sed -i s/old/new/").verdict(), "silent");
}

#[rstest]
#[case::a_comment("[core]\n\texcludesFile = ~/ignored # mine\n", "allow")]
#[case::an_include("[include]\n\tpath = more\n", "allow")]
#[case::a_condition_that_holds("[includeIf \"gitdir:**/.git\"]\n\tpath = more\n", "allow")]
#[case::a_condition_that_fails("[includeIf \"gitdir:/elsewhere/\"]\n\tpath = more\n", "silent")]
#[case::commented_out("[core]\n\t; excludesFile = ~/ignored\n", "silent")]
fn the_users_ignore_file_is_the_one_that_git_reads(#[case] config: &str, #[case] verdict: &str) {
    let user = User::new();
    user.write("out/a.js", "a");
    support::write(&user.home.join("ignored"), "out/\n");
    support::write(&user.home.join("more"), "[core]\n\texcludesfile = \"~/ignored\"\n");
    support::write(&user.home.join(".gitconfig"), config);
    assert_eq!(user.judge("rm -rf out").verdict(), verdict);
}

#[test]
fn an_ignore_file_that_is_a_link_ignores_nothing() {
    let user = User::new();
    fs::rename(user.project.join(".gitignore"), user.home.join("real")).unwrap();
    std::os::unix::fs::symlink(user.home.join("real"), user.project.join(".gitignore")).unwrap();
    assert_eq!(user.judge("rm -rf node_modules").verdict(), "silent");
}

#[test]
fn a_comment_after_the_hash_format_changes_nothing() {
    let user = User::bare();
    user.write("src/main.js", "a");
    user.git("init -q --object-format=sha256 && add -A && commit -qm start");
    user.write(".git/config", user.read(".git/config").replace("sha256", "\"sha256\" # new"));
    user.write("src/main.js", "edited");
    assert_eq!(user.prompt("go").out, "");
    user.remove("src");
    user.run("undo --yes").succeeded();
    assert_eq!(user.read("src/main.js"), "edited");
}

#[rstest]
#[case("git some-alias")]
#[case("git stash drop")]
#[case("git stash clear")]
#[case("git checkout HEAD src")]
#[case("git branch -D draft")]
fn a_git_query_that_fails_asks(#[case] command: &str) {
    let user = User::new();
    user.write(".git/config", "[broken");
    assert_eq!(user.judge(command).verdict(), "ask");
}

fn assert_stopped_by(user: &User, rule: &str, commands: &[&str]) {
    assert_all(user, commands.iter().map(|&command| command.to_owned()).collect(), |report| has_rule(report, rule));
}

fn assert_quiet(user: &User, commands: &[&str]) {
    assert_all(user, commands.iter().map(|&command| command.to_owned()).collect(), |report| !report.verdict.stops());
}

#[test]
fn a_long_listing_keeps_its_secrets_and_its_folder() {
    let user = machine();
    (0..2_100).for_each(|n| user.write(&format!("many/{n}.csv"), "row"));
    assert_quiet(&user, &["for f in many/*; do mv \"$f\" src/; done", "for f in $(ls many); do rm -f \"$f\"; done"]);
    user.write("many/z/id_rsa", "key");
    user.write("many/id_dsa", "key");
    let listings = ["find many -name '[0-9i]*' -type f | xargs", "git ls-files -o | xargs"];
    for (program, rule) in [("cat", "read-secret"), ("rm", "change-secret")] {
        listings.iter().for_each(|listing| assert_stopped_by(&user, rule, &[&format!("{listing} {program}")]));
        assert_stopped_by(&user, rule, &[&format!("for f in many/*; do {program} \"$f\"; done")]);
    }
    assert_stopped_by(&user, "read-secret", &["find . -type f -exec cat {} +", "find . -type f | xargs grep key"]);
    assert_quiet(&user, &["find . -name '*.csv' | xargs cat", "find . -type f | xargs grep absent"]);
}

#[test]
fn a_listing_that_git_fails_to_give_may_hold_a_secret() {
    let user = machine();
    user.write(".env", "A=1");
    user.write(".git/index", "junk");
    assert_stopped_by(&user, "change-secret", &["git ls-files -o | xargs rm"]);
    assert_stopped_by(&user, "read-secret", &["git ls-files -o | xargs cat"]);
    assert_quiet(&user, &["git ls-files | wc -l"]);
}

#[rstest]
#[case::continued("sh big", "rm -rf \\\n  /usr", "remove-top-level")]
#[case::a_pattern_like_a_comment("sh big", "--all) rm -rf /usr ;;", "remove-top-level")]
#[case::a_quiet_recipe("make -f big", "all:\n\t@rm -rf /usr", "remove-top-level")]
#[case::a_variable_of_an_include("make", "OUT = /usr", "remove-top-level")]
#[case::a_variable_that_is_sourced("OUT=dist; . ./big; rm -rf \"$OUT\"", "OUT=/usr", "limit")]
#[case::a_directory_that_is_sourced(". ./big; rm -rf usr", "cd /", "unknown-target")]
#[case::an_overwrite("python3 big", "open('/work/.bashrc', 'w')", "protected-path")]
fn what_is_plain_in_a_huge_committed_file_counts(#[case] command: &str, #[case] code: &str, #[case] rule: &str) {
    let user = machine();
    user.write("Makefile", "OUT = dist\ninclude big\nclean:\n\trm -rf $(OUT)\n");
    user.write("big", oversized("#", code));
    user.git("add -A && commit -qm big");
    assert_stopped_by(&user, rule, &[command]);
}

#[test]
fn text_that_a_huge_script_only_prints_is_not_denied() {
    let user = machine();
    user.write("big", oversized("#", "cat <<'END'\nrm -rf /usr\nEND"));
    user.git("add -A && commit -qm big");
    assert_quiet(&user, &["sh big"]);
}

#[test]
fn a_filter_hides_no_large_source() {
    let user = machine();
    user.write("large.sql", "-- a comment\n".repeat(100_000) + "DROP TABLE t;\n");
    assert_stopped_by(&user, "wipe-database", &["sed s/old/new/ large.sql | psql"]);
    assert_stopped_by(&user, "limit", &["cat large.sql | sed s/old/new/ | psql"]);
    assert_quiet(&user, &["cat large.sql | grep comment | wc -l"]);
}

#[rstest]
#[case::a_repeated_key("package.json", r#"{"name": "a", "name": "a", "scripts": {"x": "rm -rf /usr"}}"#, "npm run x")]
#[case::a_trailing_comma("package.json", r#"{"scripts": {"x": "rm -rf /usr",}}"#, "bun run x")]
#[case::all_workspaces("a/package.json", r#"{"scripts": {"x": "rm -rf /usr"}}"#, "npm run x -ws")]
#[case::included_by_a_glob("b.mk", "clean:\n\trm -rf /usr\n", "make clean")]
#[case::through_a_wrapper("tidy", "#!/bin/busybox sh\nrm -rf /usr\n", "./tidy")]
#[case::through_uv("tidy", "#!/usr/bin/env -S uv run --script\nshutil.rmtree('/usr')\n", "./tidy")]
#[case::by_uv("tidy.py", "shutil.rmtree('/usr')\n", "uv run tidy.py")]
#[case::in_a_folder_like_npms(".bin/tidy", "#!/bin/sh\nrm -rf /usr\n", ".bin/tidy")]
#[case::after_powershell("a", "", "bash -c \"pwsh -c 'rm -rf /usr'; rm -rf /usr\"")]
#[case::a_short_member("a", "", "node -e \"const cwd = '/'; child_process.execSync('rm -rf usr', {cwd})\"")]
fn no_script_is_passed_over(#[case] file: &str, #[case] text: &str, #[case] command: &str) {
    let user = machine();
    user.write("package.json", r#"{"workspaces": ["*"]}"#);
    user.write("Makefile", "-include *.mk\n");
    user.write(file, text);
    assert_stopped_by(&user, "remove-top-level", &[command]);
}

#[test]
fn a_directory_that_code_works_out_is_unknown() {
    let changed = "python3 -c \"import os; os.chdir(f()); os.system('rm -rf src')\"";
    let unpacked = "python3 -c \"subprocess.run('rm -rf src', shell=True, **dict(cwd=f()))\"";
    assert_stopped_by(&machine(), "unknown-target", &[changed, unpacked]);
}

#[test]
fn a_status_that_is_compared_as_text_guards_what_follows() {
    let guards = ["cd missing; [ \"$?\" != 0 ] && exit; rm -rf *", "cd missing; test 0 -lt $? && exit; rm -rf *"];
    assert_quiet(&machine(), &guards);
}

#[test]
fn a_bound_other_than_size_is_not_reported_as_a_scripts_size() {
    let nested = format!("{}D=a\n{}", "{ ".repeat(100), "}\n".repeat(100));
    let report = report(&machine(), &format!("{nested}rm -rf \"$D\""));
    assert!(report.reason().is_some_and(|reason| reason.contains("nesting") && !reason.contains("size")), "{report:?}");
}
