//! Lines that are harmless but huge, each in its own way. The benchmark times them too.

pub type Giant = (&'static str, fn(usize) -> String);

/// `template` so many times, with `#` for the count.
fn numbered(template: &str, times: usize) -> String {
    (0..times).map(|n| template.replace('#', &n.to_string())).collect()
}

/// Doubles `value` again and again, once more on one branch, and reads it in a loop.
fn read_often(value: &str, size: usize) -> String {
    let (doubled, reads) = ("x=$x$x; ".repeat(11 + size / 10), "\"$x\" ".repeat(size));
    format!("x={value}; {doubled}y && x=$x$x; for i in {{1..64}}; do : {reads}; done")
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
    ("many reads of one of two long lists", |size| read_often("$'a\\n'", size)),
    ("many reads of one of two long numbers", |size| read_often("11", size)),
    ("one long word", |size| format!("echo {}", "a".repeat(300_000 * size))),
    ("many words", |size| format!("echo {}", "a ".repeat(100_000 * size))),
    ("many operands", |size| format!("rm {}", numbered("f# ", 1_500 * size))),
    ("many redirections", |size| format!("echo {}", numbered(">f# ", 3_900 * size))),
    ("deep paths", |size| format!("rm {}", format!("{} ", "a/".repeat(2_000)).repeat(70 * size))),
    ("many commands", |size| "ls a\n".repeat(50_000 * size)),
    ("many writes", |size| numbered("echo a > f#; ", 950 * size)),
    ("many searches", |size| "grep -r a .; ".repeat(900 * size)),
    ("many `cd`s that may fail", |size| numbered("cd d#; ", 1_300 * size)),
    ("operands under many directories", |size| numbered("cd d#$x; ", 6 + size / 12) + &format!("rm {}; ", "a ".repeat(60)).repeat(size)),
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

#[rustfmt::skip]
pub const IN_POWERSHELL: &[Giant] = &[
    ("a range", |_| "1..999999999 | % { $_ }".into()),
    ("a text that doubles", |_| "$x = 'aa'; while ($true) { $x += $x }".into()),
    ("a list that doubles", |_| "$a = 1; foreach ($i in 1..99) { $a = $a, $a }; \"$a\"".into()),
    ("one long word", |size| format!("echo {}", "a".repeat(30_000 * size))),
    ("many operands", |size| format!("ri {}f", numbered("f#,", 1_500 * size))),
    ("many commands", |size| "ls a\n".repeat(7_000 * size)),
    ("many writes", |size| numbered("1 > f#; ", 950 * size)),
    ("many `cd`s that may fail", |size| numbered("cd d#; ", 1_300 * size)),
    ("many arms", |size| format!("switch (x) {{ {} }}", numbered("a# { $v# = 1 } ", 500 * size))),
    ("a long `&&` chain", |size| "x && ".repeat(1_000 * size) + "x"),
    ("a long pipeline", |size| "cat | ".repeat(1_000 * size) + "cat"),
    ("deep nesting", |size| "( ".repeat(1_000 * size) + "x" + &" )".repeat(1_000 * size)),
    ("nested loops", |_| "1..99 | % { ".repeat(20) + "x" + &"}".repeat(20)),
    ("endless calls", |_| "function f($a) { f \"$a a\"; f \"$a b\" }; f".into()),
    ("increments inside increments", |_| "++".repeat(40) + "$a.b"),
    ("many faults", |size| ")\n".repeat(5_000 * size)),
    ("many variables", |size| numbered("$v# + ", 1_000 * size) + "1"),
    ("a here-string", |size| format!("@'\n{}'@ > new.txt", "fifty bytes of text with rm -rf / in its middle..\n".repeat(600 * size))),
];

#[rustfmt::skip]
pub const IN_CMD: &[Giant] = &[
    ("many operands", |size| format!("del {}", numbered("f# ", 1_500 * size))),
    ("many commands", |size| "dir a\n".repeat(6_000 * size)),
    ("a long `||` chain", |size| "x || ".repeat(1_900 * size) + "x"),
    ("a long pipeline", |size| "x | ".repeat(1_900 * size) + "x"),
    ("deep nesting", |size| "(".repeat(1_000 * size) + "x" + &")".repeat(1_000 * size)),
    ("nested loops", |_| "for %a in (1 2 3 4 5 6 7 8 9) do ".repeat(30) + "x"),
    ("a value that doubles", |_| "set x=aa\n".to_owned() + &"set x=%x%%x%\n".repeat(100)),
    ("many variables", |size| format!("echo {}", numbered("%v#% ", 2_000 * size))),
    ("many redirections", |size| format!("echo {}", numbered(">f# ", 3_900 * size))),
    ("many ways to many files", |_| numbered("cd d# & ", 12) + &numbered("rd /s /q %v#%x >f# & ", 40) + "x"),
    ("shells in shells", |size| "cmd /c ".repeat(1_000 * size) + "x"),
];
