//! What `explain` suggests for a false alarm: the least that lets the command through.

use crate::effect::ShellKind;
use crate::guard::{Guard, Report};
use crate::limits;
use crate::policy::rules;
use crate::replay::programs::windows;
use crate::system::AbsPath;
use crate::system::git::Repo;
use crate::system::platform::NATIVE;
use crate::value::{pattern, text};

/// A longer command isn't repeated.
const REPEATED_CHARS: usize = 200;

pub fn suggest(guard: &Guard<'_>, report: &Report, command: &str, shell: Option<ShellKind>) -> Option<String> {
    // No host has a tool for cmd.exe, so there is no such call to approve.
    if !report.verdict.stops() || shell == Some(ShellKind::Cmd) {
        return None;
    } else if !report.is_approvable() {
        return Some("A deny can't be approved. If the command is meant, run it yourself.".to_owned());
    }
    let is_repeated = command.chars().count() <= REPEATED_CHARS && text::printable(command) == command;
    let quoted = match is_repeated {
        true if NATIVE.is_windows() => windows::quoted_for_powershell(command).into(),
        true => shell_words::quote(command),
        false => "COMMAND".into(),
    };
    let option = if shell == Some(ShellKind::PowerShell) { " --powershell" } else { "" };
    let directory = text::printable(&guard.context.cwd.abbreviated(&guard.places.home));
    let approval = format!(
        "If this is a false alarm, approve just this command: for one run, or with `--always` from now on. In {directory}:\n  rootfence approve{option} -- {quoted}"
    );
    Some(
        [approval]
            .into_iter()
            .chain(other_project(guard, report).map(|top| as_root(guard, &top)))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// The repository whose files are all that the command is stopped for.
fn other_project(guard: &Guard<'_>, report: &Report) -> Option<AbsPath> {
    let mut tops = report.distinct_stops().into_iter().map(|finding| {
        let is_by_place =
            [&rules::REMOVE_OUTSIDE, &rules::OVERWRITE_OUTSIDE].iter().any(|rule| rule.id == finding.rule);
        let path = finding.origin.path.as_ref().filter(|_| is_by_place)?;
        let top = Repo::around(guard.places.disk, path)?.top;
        let is_a_file_of_it = path.is_below(&top) && !path.is_within(&top.join(".git"));
        (is_a_file_of_it && !guard.places.home.is_within(&top)).then_some(top)
    });
    let first = tops.next()??;
    tops.all(|top| top.as_ref() == Some(&first)).then_some(first)
}

fn as_root(guard: &Guard<'_>, top: &AbsPath) -> String {
    let folders = &guard.context.folders;
    let mut glob = String::new();
    pattern::push_escaped(&mut glob, &top.abbreviated(&guard.places.home).replace(std::path::MAIN_SEPARATOR, "/"));
    let glob = serde_json::Value::from(text::lossy(&glob)).to_string();
    // TOML refuses a key that is there twice.
    let config = guard.places.disk.read(&folders.config_file(), limits::SCRIPT_BYTES).unwrap_or_default();
    let (place, line) = match text::from_file(&config).lines().any(|line| line.trim_start().starts_with("roots")) {
        true => ("in the `roots` list of", glob),
        false => ("at the top of", format!("roots = [{glob}]")),
    };
    let file = folders.config_file().abbreviated(&folders.home);
    format!(
        "Or, if the agent is to work in that project too, put this {place} {}:\n  {}",
        text::printable(&file),
        text::printable(&line)
    )
}
