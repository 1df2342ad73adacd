use std::io::Write;
use std::process::{Command as Process, Output, Stdio};

use rstest::rstest;
use serde_json::Value;

use super::*;
use crate::limits::Limit;

/// The first word of every simple command, in the order of the text. `?` stands for unparsed text.
fn programs(text: &str) -> String {
    let mut found = outline(&parse(text));
    found.retain(|command| !command.has_prefix || !command.words.is_empty());
    found.sort_by_key(|command| command.words.first().copied());
    found.iter().map(|command| command.words.first().map_or("?", |word| word.of(text))).collect::<Vec<_>>().join(" ")
}

#[rstest]
#[case("a; b && c || d | e |& f & g", "a b c d e f g")]
#[case("! time -p a", "a")]
#[case("if a; then b; elif c; then d; else e; fi >$(f)", "a b c d e f")]
#[case("while a; do b; done; until c\ndo d\ndone", "a b c d")]
#[case("for x in $(a); do b; done; for ((i = $(c); i < 3; i++)) { d; }; select x; do e; done", "a b c d e")]
#[case("case $(a) in (x | $(b)) c;; y) d;& *) e;;& esac", "a b c d e")]
#[case("x=$(case y in y) a;; esac)", "a")]
#[case("f() { a; }; function g { b; }; function h() ( c ); coproc d; coproc name { e; }", "a b c d e")]
#[case("[[ $(a) =~ ^(x|y z)$ && ! ( -f $(b) || 1 < 2 ) ]]", "a b")]
#[case("(( x = $(a) + (1) )); ((b); c); d $((e) | f) $[$(g)]", "a b c d e f g")]
#[case("a \"${x:-$(b \")\")}\" ${y/$(c)/`d`} ${z[$(e)]} '$(no)' \\$\\(no\\) $'\\'$(no)'", "a b c d e")]
#[case("x=(one [2]=$(a)\n# no\n) y[1]+=$(b); local z=($(c))", "a b local c")]
#[case("a <(b) x>(c) 2>&1 {fd}<>file &>>log <<<$(d)", "a b c d")]
#[case("a <<X <<-'Y'; b\n$(c)\nX\n\t$(no)\n\tY\nd", "a b c d")]
#[case("a \"$(b <<'X'\nit's (odd\nX\n)\"; c", "a b c")]
#[case("x=$(a <<X\ntext\nX)\nb", "a b")]
#[case("a !(x|$(b)) *.js(.) a#b # no", "a b")]
#[case("a \\\n x; b &&\n\n c", "a b c")]
#[case("a\nif then fi )\nb", "? a b")]
#[case("a; b 'unclosed\nc", "? a")]
fn finds_every_command(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(programs(text), expected);
}

#[rstest]
fn deep_nesting_is_unparsed_and_says_so(
    #[values("( ", "$(", "{ ", "\"${x:-", "$((", "if ", "[[ ( ", "[[ ! ")] opener: &str,
) {
    let text = format!(
        "{}{}",
        if opener.starts_with("[[") { "[[ " } else { "" },
        opener.trim_start_matches("[[ ").repeat(50_000)
    );
    assert!(matches!(parse(&text)[0].first.stages[0].kind, Kind::Unparsed(Some(Limit::Nesting))));
}

fn run(program: &str, args: &[&str], input: &str) -> Output {
    let mut child = Process::new(program)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

fn count_calls(node: &Value) -> usize {
    let is_call = (node["Type"] == "CallExpr" && node["Args"].is_array())
        || node["Type"] == "DeclClause"
        || node["Type"] == "LetClause";
    let children =
        node.as_array().into_iter().flatten().chain(node.as_object().into_iter().flat_map(|members| members.values()));
    usize::from(is_call) + children.map(count_calls).sum::<usize>()
}

/// The fixtures' commands, or with `ROOTFENCE_CORPUS` those of a folder of `.txt` and `.jsonl` files.
fn corpus() -> Vec<String> {
    let read = |file| std::fs::read_to_string(file).unwrap();
    let Some(folder) = std::env::var_os("ROOTFENCE_CORPUS") else {
        let cases: String =
            std::fs::read_dir("sandbox-fixtures/plain").unwrap().map(|entry| read(entry.unwrap().path())).collect();
        return cases.lines().filter_map(|line| Some(line.split_once(" | ")?.1.replace('⏎', "\n"))).collect();
    };
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let commands = files.flat_map(|file| match file.extension().and_then(|extension| extension.to_str()) {
        Some("txt") => read(file).lines().map(str::to_owned).collect(),
        Some("jsonl") => read(file)
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["command"].as_str().unwrap().to_owned())
            .collect(),
        _ => Vec::new(),
    });
    commands.collect()
}

#[test]
#[ignore = "needs bash and shfmt"]
fn agrees_with_bash_and_shfmt() {
    let (mut accepted, mut compared, mut unparsed, mut lost) = (0, 0, Vec::new(), Vec::new());
    // With -n, bash only reads the command.
    for text in corpus().into_iter().filter(|text| run("bash", &["-O", "extglob", "-n"], text).status.success()) {
        accepted += 1;
        let found = outline(&parse(&text));
        if found.iter().any(|command| command.is_unparsed) {
            unparsed.push(text);
        } else if let Ok(tree) = serde_json::from_slice(&run("shfmt", &["--to-json", "-ln", "bash"], &text).stdout) {
            compared += 1;
            lost.extend(
                (found.iter().filter(|command| !command.words.is_empty()).count() < count_calls(&tree)).then_some(text),
            );
        }
    }
    println!(
        "bash accepts {accepted}; unparsed {}; compared with shfmt {compared}; lost {}\n{unparsed:#?}",
        unparsed.len(),
        lost.len()
    );
    assert!(compared > 100 && lost.is_empty(), "{lost:#?}");
    assert!(unparsed.len() * 1000 <= accepted);
}
