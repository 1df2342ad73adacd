//! PowerShell, whose text isn't replayed. It is only searched for words that can destroy something.

use super::*;

pub const PROGRAMS: Family =
    &[("pwsh powershell pwsh.exe powershell.exe", |call| vec![Op::PowerShell(source(call.args)), Op::Opaque])];

/// An option is named by any start of its name, in any letter case. Without one that gives the text, the first operand
/// is a script if it is named so.
fn source(args: &[Arg]) -> Source {
    let names = |arg: &Arg, option: &str| arg.text.len() > 1 && option.starts_with(&arg.text.to_ascii_lowercase());
    let is_script = |arg: &&Arg| arg.text.to_ascii_lowercase().ends_with(".ps1") && !arg.text.contains(' ');
    match args.iter().position(|arg| names(arg, "-command")).map(|at| &args[at + 1..]) {
        Some([only]) if only.text == "-" => Source::Input,
        Some(words) => Source::Text(Arg::new(texts(words).join(" "))),
        None if let Some(script) = args.iter().find(is_script) => Source::File(script.clone()),
        None if args.iter().all(|arg| arg.text.starts_with('-')) => Source::Input,
        None => Source::Text(Arg::new(texts(args).join(" "))),
    }
}

/// `script` with its paths and its call operator spelled as bash would.
pub fn as_bash(script: &str) -> String {
    let statements = script.split_inclusive(['\n', ';', '|', '{', '(']);
    let called = statements.map(|statement| statement.trim_start().strip_prefix("& ").unwrap_or(statement));
    called.collect::<String>().replace('\\', "/")
}

/// Cmdlets, their aliases, .NET's methods and cmd.exe's commands, besides the words of any shell.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "Remove-Item", "ri", "del", "erase", "rd", "Move-Item", "mi", "move", "Rename-Item", "rni", "ren", "Copy-Item", "cpi", "copy",
    "Clear-Content", "clc", "Clear-Item", "Set-Content", "Add-Content", "Out-File", "Tee-Object", "Clear-RecycleBin",
    "Format-Volume", "Clear-Disk", "Initialize-Disk", "Remove-Partition", "diskpart", "robocopy",
    "Delete", "DeleteDirectory", "DeleteFile", "WriteAllText", "WriteAllBytes", "WriteAllLines",
    "Invoke-Expression", "iex", "-EncodedCommand", "-enc",
];

/// A phrase for what `script` may do, if it holds a destructive word.
pub fn hazard_in(script: &str) -> Option<String> {
    // A backslash separates names in a path here, and a backtick is the escape character.
    let script = script.replace('\\', " ").replace('`', "");
    // With `-Force`, `New-Item` replaces a file.
    let replaces = || word_among(&["-Force"], &script).is_some() && word_among(&["Directory"], &script).is_none();
    let new_item = || word_among(&["New-Item", "ni"], &script).filter(|_| replaces());
    let word = word_among(WORDS, &script).or_else(new_item).or_else(|| destructive_word(&script))?;
    Some(format!("run PowerShell that holds `{word}`, and rootfence can't read PowerShell to tell what that touches"))
}
