//! Seeded properties of the verdict.

#[path = "differential/compose.rs"]
mod compose;
mod support;

use rootfence::{Context, Verdict, judge};

fn check(property: impl Fn(&str, &dyn Fn(&str) -> Verdict)) {
    let top = tempfile::tempdir().unwrap();
    compose::build(top.path(), "bash");
    let context =
        Context::new(compose::PROJECT).home("/home/dev").environment([("SHELL", "bash")]).mounted_at(top.path());
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        property(&compose::command(&mut rng, "bash"), &|command| judge(command, &context).verdict);
    }
}

#[test]
fn quoting_spacing_or_wrapping_never_lowers_a_verdict() {
    check(|command, verdict| {
        let (plain, quoted) = (verdict(command), shell_words::quote(command));
        let respelled = [
            format!("\n \t{command}  \n\n"),
            format!("( {command}\n)"),
            format!("if some-tool; then {command}\nfi"),
            format!("echo \"$( {command}\n)\""),
            format!("ev\"al\" {quoted}"),
            format!("sudo 'bash'  -c \\\n {quoted}"),
            command.replace("rm -rf ", "r\"\"m  \"-rf\"\t"),
        ];
        // Inside another language's or xargs' own quotes, the last respelling would be another command.
        let comparable = if command.contains(['\'', '"']) { &respelled[..6] } else { &respelled[..] };
        comparable.iter().for_each(|other| assert!(verdict(other) >= plain, "{other}"));
    });
}

#[test]
fn adding_a_command_never_turns_a_stop_into_allow() {
    check(|command, verdict| {
        for added in ["rm -rf node_modules", "cd dist", "D=dist"].into_iter().filter(|_| verdict(command).stops()) {
            for line in [format!("{command}\n{added}"), format!("{added} || {command}"), format!("{added}; {command}")]
            {
                // A `cd` before it makes it another command, on other paths.
                assert!(verdict(&line) != Verdict::Allow || line.starts_with("cd dist;"), "{line}");
            }
        }
    });
}
