//! PowerShell, whose text isn't replayed. It is searched for destructive words, and read as bash, in which other
//! programs and redirections are written much alike.

use super::machine::{Flow, Machine, Script, World};
use super::programs::{Arg, Op, Source, destructive_word, word_among};
use crate::effect::{Author, Effect, Hazard, What};
use crate::value::Span;

pub fn start(machine: &mut Machine<'_>, mut world: World, source: &Source) -> Flow {
    let Some(Script { frame, excerpt }) = machine.source(&mut world, source) else { return Flow::either(world) };
    let code = [&*frame.text, &excerpt.lines.join("\n")].join("\n");
    // Its own removals depend on commands and variables that bash doesn't know. They are stopped by their word.
    let is_meant = |effect: &Effect| match &effect.what {
        What::Path(action, _) => !action.takes_away() || effect.site.author == Author::Script,
        what => !matches!(what, What::Unparsed(_)),
    };
    let line = Op::shell_line(Arg::new(as_bash(&code)));
    machine.keeping_effects(is_meant, |machine| machine.perform(line, world.clone()));
    if let Some(what) = hazard_in(&code) {
        machine.record(What::Hazard(Hazard::UnreadShell, what), Span::default());
    }
    Flow::either(world)
}

/// `script` with its paths and its call operator spelled as bash would.
fn as_bash(script: &str) -> String {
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
fn hazard_in(script: &str) -> Option<String> {
    // A backslash separates names in a path here, and a backtick is the escape character.
    let script = script.replace('\\', " ").replace('`', "");
    // With `-Force`, `New-Item` replaces a file.
    let replaces = || word_among(&["-Force"], &script).is_some() && word_among(&["Directory"], &script).is_none();
    let new_item = || word_among(&["New-Item", "ni"], &script).filter(|_| replaces());
    let word = word_among(WORDS, &script).or_else(new_item).or_else(|| destructive_word(&script))?;
    Some(format!("run PowerShell that holds `{word}`, and rootfence can't read PowerShell to tell what that touches"))
}
