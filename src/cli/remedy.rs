//! What `explain` suggests for a false alarm: the least that lets the command through.

use crate::guard::{Guard, Report};
use crate::limits;
use crate::policy::rules;
use crate::system::AbsPath;
use crate::system::git::Repo;
use crate::value::{pattern, text};

/// A longer command isn't repeated.
const REPEATED_CHARS: usize = 200;

pub fn suggest(guard: &Guard<'_>, report: &Report, command: &str) -> Option<String> {
    if !report.verdict.stops() {
        return None;
    } else if !report.is_approvable() {
        return Some("A deny can't be approved. If the command is meant, run it yourself.".to_owned());
    }
    let is_repeated = command.chars().count() <= REPEATED_CHARS && text::printable(command) == command;
    let quoted = if is_repeated { shell_words::quote(command) } else { "COMMAND".into() };
    let directory = text::printable(&guard.context.cwd.abbreviated(&guard.places.home));
    let approval = format!(
        "If this is a false alarm, approve just this command: for one run, or with `--always` from now on. In {directory}:\n  rootfence approve -- {quoted}"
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
    pattern::push_escaped(&mut glob, &top.abbreviated(&guard.places.home));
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
