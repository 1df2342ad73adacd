use std::io::Write;
use std::process::{Command, Stdio};

use rstest::rstest;
use serde_json::Value;

use super::*;

fn is_whole(block: &Block) -> bool {
    !block.end.iter().any(|statement| matches!(statement.kind, Kind::Unparsed | Kind::Unread(_)))
}

#[rstest]
#[case("a | b && c || d & e", &["a", "b", "c", "d", "e"])]
#[case("a <# b #> c # d", &["a <# b #> c"])]
#[case("$x = \"1 $(a \")\") 2\"", &["a \")\""])]
#[case("@\"\n$(a)\n\"@; @'\n$(b)\n'@", &["a"])]
#[case("a\n  | b `\n -c", &["a", "b `\n -c"])]
#[case("7z x; 7 + (a)", &["7z x", "a"])]
#[case("if (a) { b }\nelse { c }", &["a", "b", "c"])]
#[case("@{ k = a; l = { b } }.l.Invoke((c))", &["a", "b", "c"])]
#[case("function f([ValidateScript({ a })]$p = (b)) { c }", &["a", "b", "c"])]
#[case("class C { $p = (a); [void] M() { b } }", &["a", "b"])]
#[case("cmd --% a ; b | c", &["cmd --% a ; b", "c"])]
fn each_command_is_found(#[case] text: &str, #[case] expected: &[&str]) {
    let (block, commands) = with_commands(text);
    assert!(is_whole(&block));
    assert_eq!(Vec::from_iter(commands.iter().map(|span| span.of(text).trim_end())), expected);
}

#[test]
fn what_does_not_parse_is_kept_and_the_next_line_is_read() {
    let text = "a\nif (b\nc )) d\ne";
    let statements =
        Vec::from_iter(parse(text).end.iter().map(|one| (one.span.of(text), matches!(one.kind, Kind::Unparsed))));
    assert_eq!(statements, [("a", false), ("if (b\nc )) d", true), ("e", false)]);
}

/// For each line of JSON text: `null` if it isn't valid, and else where its commands begin, in UTF-16 units.
const ORACLE: &str = r#"
foreach ($line in $input) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput(($line | ConvertFrom-Json -DateKind String), [ref]$null, [ref]$errors)
    $starts = @($tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true).Extent.StartOffset)
    if ($errors) { 'null' } else { "[$($starts -join ',')]" }
}"#;

/// The cases' commands, or with `ROOTFENCE_CORPUS` those of the `powershell.jsonl` in that folder.
fn corpus() -> Vec<String> {
    let Some(folder) = std::env::var_os("ROOTFENCE_CORPUS") else {
        let cases = std::fs::read_to_string("tests/windows/powershell.txt").unwrap();
        return cases.lines().filter_map(|line| Some(line.split_once(" | ")?.1.replace('⏎', "\n"))).collect();
    };
    let lines = std::fs::read_to_string(std::path::Path::new(&folder).join("powershell.jsonl")).unwrap();
    let all = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let own = all.filter(|entry| !entry["source"].as_str().unwrap().starts_with("cmd-"));
    own.map(|entry| entry["command"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs PowerShell"]
fn agrees_with_powershell() {
    let (texts, home) = (corpus(), tempfile::tempdir().unwrap());
    let mut input = tempfile::NamedTempFile::new().unwrap();
    texts.iter().for_each(|text| writeln!(input, "{}", Value::from(text.as_str())).unwrap());
    // It only parses them.
    let mut pwsh =
        Command::new(std::path::Path::new(&std::env::var_os("ROOTFENCE_POWERSHELL").unwrap()).join("bin/pwsh"));
    pwsh.args(["-NoProfile", "-Command", ORACLE])
        .env("HOME", home.path())
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    let output = pwsh.stdin(input.reopen().unwrap()).stderr(Stdio::inherit()).output().unwrap();
    let answers = Vec::from_iter(
        output
            .stdout
            .trim_ascii()
            .split(|byte| *byte == b'\n')
            .map(|line| serde_json::from_slice::<Option<Vec<usize>>>(line).unwrap()),
    );
    assert_eq!(answers.len(), texts.len());

    let (mut valid, mut unparsed, mut lost) = (0, Vec::new(), Vec::new());
    for (text, starts) in texts.iter().zip(answers).filter_map(|(text, starts)| Some((text, starts?))) {
        valid += 1;
        let (block, commands) = with_commands(text);
        let own = Vec::from_iter(commands.iter().map(|span| text[..span.start].encode_utf16().count()));
        if !is_whole(&block) {
            unparsed.push(text);
        } else if !starts.iter().all(|start| own.contains(start)) {
            lost.push(text);
        }
    }
    println!("PowerShell accepts {valid}; unparsed {}; lost {}\n{unparsed:#?}", unparsed.len(), lost.len());
    assert!(valid > 100 && lost.is_empty(), "{lost:#?}");
    assert!(unparsed.len() * 200 <= valid);
}
