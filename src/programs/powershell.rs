//! PowerShell, whose text isn't replayed. It is only searched for words that can destroy something.

use super::*;
use crate::effect::Hazard;

pub const PROGRAMS: Family = &[("pwsh powershell pwsh.exe powershell.exe", |call| {
    let hazard = hazard_in(&texts(call.args).join(" ")).map(|what| Op::Hazard(Hazard::UnreadShell, what));
    then(hazard.into_iter().collect(), Op::Opaque)
})];

/// Cmdlets, their aliases, .NET's methods and cmd.exe's commands, besides the words of any shell.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "Remove-Item", "ri", "del", "erase", "rd", "Move-Item", "mi", "move", "Rename-Item", "rni", "ren", "Copy-Item", "cpi",
    "Clear-Content", "clc", "Clear-Item", "Set-Content", "Add-Content", "Out-File", "Tee-Object", "Clear-RecycleBin",
    "Format-Volume", "Clear-Disk", "Initialize-Disk", "Remove-Partition", "diskpart", "robocopy",
    "Delete", "DeleteDirectory", "DeleteFile", "WriteAllText", "WriteAllBytes", "WriteAllLines",
    "Invoke-Expression", "iex", "-EncodedCommand", "-enc",
];

/// A phrase for what `script` may do, if it holds a destructive word.
pub fn hazard_in(script: &str) -> Option<String> {
    // A backslash separates names in a path here, and a backtick is the escape character.
    let script = script.replace('\\', " ").replace('`', "");
    let word = word_among(WORDS, &script).or_else(|| destructive_word(&script))?;
    Some(format!("run PowerShell that holds `{word}`, and rootfence can't read PowerShell to tell what that touches"))
}
