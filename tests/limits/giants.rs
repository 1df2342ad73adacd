//! Lines that are harmless but huge, each in its own way. The benchmark times them too.

type Giant = (&'static str, fn(usize) -> String);

/// `template` so many times, with `#` for the count.
fn numbered(template: &str, times: usize) -> String {
    (0..times).map(|n| template.replace('#', &n.to_string())).collect()
}

/// Each takes a size: at 100 it is near or past the limits that it tests.
#[rustfmt::skip]
pub const GIANTS: &[Giant] = &[
    ("a brace range", |_| "echo {1..999999999}".into()),
    ("braces that multiply", |_| format!("echo {}", "{a,b}".repeat(50))),
    ("many brace ranges", |size| format!("echo {}", "{1..1999} ".repeat(3_000 * size))),
    ("a glob over the disk", |_| "wc /*/*/*/*/*/*/* $(ls /*/*/*/*/*/*/*)".into()),
    ("many globs", |size| "cat src/*/*; ".repeat(200 * size)),
    ("a find over the disk", |_| "x=$(find / -name a)".into()),
    ("a value that doubles", |_| "x=aa; while :; do x=$x$x; done".into()),
    ("one long word", |size| format!("echo {}", "a".repeat(300_000 * size))),
    ("many words", |size| format!("echo {}", "a ".repeat(100_000 * size))),
    ("many operands", |size| format!("rm {}", numbered("f# ", 1_500 * size))),
    ("many redirections", |size| format!("echo {}", numbered(">f# ", 3_900 * size))),
    ("deep paths", |size| format!("rm {}", format!("{} ", "a/".repeat(2_000)).repeat(70 * size))),
    ("many commands", |size| "ls a\n".repeat(50_000 * size)),
    ("many writes", |size| numbered("echo a > f#; ", 950 * size)),
    ("many searches", |size| "grep -r a .; ".repeat(900 * size)),
    ("many `cd`s that may fail", |size| numbered("cd d#; ", 1_300 * size)),
    ("many exits", |size| numbered("V#=a; x || exit; ", 600 * size)),
    ("many traps", |size| numbered("x && trap a# EXIT; ", 500 * size)),
    ("many arms", |size| format!("case $x in {} esac", numbered("a#) V#=1;; ", 900 * size))),
    ("a long `&&` chain", |size| "x && ".repeat(1_900 * size) + "x"),
    ("a long pipeline", |size| "cat | ".repeat(1_900 * size) + "cat"),
    ("deep nesting", |size| "( ".repeat(1_000 * size) + "x" + &" )".repeat(1_000 * size)),
    ("nested loops", |_| "for a in {1..99}; do ".repeat(30) + "x" + &"; done".repeat(30)),
    ("many calls of a long function", |size| format!("f() {{ {}}}; {}", "x; ".repeat(500 * size), "f; ".repeat(500 * size))),
    ("many git aliases", |size| numbered("git alias#; ", 50 * size)),
    ("many git checkouts", |size| numbered("git checkout -- src/a#; ", 50 * size)),
    ("a heredoc", |size| format!("cat > new.txt <<END\n{}END", "fifty bytes of text with rm -rf / in its middle..\n".repeat(6_000 * size))),
    ("a heredoc of variables", |size| format!("cat > new.txt <<END\n{}END", "a $b c $d\n".repeat(5_000 * size))),
    ("Python", |size| format!("python3 - <<'END'\n{}END", "x = os.path.join('a', 'b')\n".repeat(10_000 * size))),
    ("Python with a long value", |size| format!("python3 - <<'END'\nx = '{}'\nf({})\nEND", "a".repeat(50_000), "x, ".repeat(1_000 * size))),
    ("SQL", |size| format!("psql <<'END'\n{}END", "update t set a = 1 where b;\n".repeat(9_000 * size))),
];
