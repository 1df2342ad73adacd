//! The narrow form of line that may be approved whole: `cd`, plain assignments and the system's removal programs.

use std::collections::BTreeSet;

use crate::replay::bash::syntax::{Assigned, Assignment, Command, FileMode, Kind, List, Operator, Part, RedirectKind};
use crate::replay::machine::Oracle;
use crate::replay::programs::listed;
use crate::value::Span;

const PROGRAMS: &[&str] = &["cd", "rm", "rmdir", "/bin/rm", "/usr/bin/rm", "/bin/rmdir", "/usr/bin/rmdir"];
/// Variables through which an assignment changes what a later command is or does.
#[rustfmt::skip]
const POWERFUL: &[&str] = &[
    "PATH", "IFS", "ENV", "CDPATH", "FPATH", "GLOBIGNORE", "SHELLOPTS", "PS4", "HOME", "PWD", "OLDPWD", "NULLCMD",
    "READNULLCMD", "OPTIND", "RANDOM", "SRANDOM", "SECONDS", "POSIXLY_CORRECT", "EXECIGNORE",
];
const POWERFUL_PREFIXES: [&str; 5] = ["HIST", "LD_", "DYLD_", "BASH", "ZSH"];

/// Where the line's commands are, if all are plain.
pub(super) fn commands(list: &List, oracle: &dyn Oracle) -> Option<BTreeSet<Span>> {
    let mut spans = BTreeSet::new();
    for item in list {
        for pipeline in item.pipelines() {
            let [command] = pipeline.stages.as_slice() else { return None };
            if item.background || pipeline.negated || !is_plain(command, oracle) {
                return None;
            }
            spans.insert(command.span);
        }
    }
    Some(spans)
}

fn is_plain(command: &Command, oracle: &dyn Oracle) -> bool {
    let Kind::Simple(simple) = &command.kind else { return false };
    let silences = command.redirects.iter().all(|redirect| match &redirect.kind {
        RedirectKind::File(FileMode::Truncate | FileMode::Append, word) | RedirectKind::Both(_, word) => {
            word.bare() == Some("/dev/null")
        }
        RedirectKind::DuplicateOutput(word) => matches!(word.bare(), Some("1" | "2")),
        _ => false,
    });
    silences
        && match simple.words.first() {
            None => simple.assignments.iter().all(|assignment| is_plain_assignment(assignment, oracle)),
            Some(program) => {
                simple.assignments.is_empty()
                    && program.bare().is_some_and(|name| listed(PROGRAMS, name))
                    && simple.words.iter().all(|word| are_plain(&word.parts))
            }
        }
}

fn is_plain_assignment(assignment: &Assignment, oracle: &dyn Oracle) -> bool {
    // zsh ties `path` to `PATH`, and others likewise.
    let name = assignment.name.to_ascii_uppercase();
    let is_powerful = listed(POWERFUL, &name) || POWERFUL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    !is_powerful
        && oracle.variable(&assignment.name).is_none()
        && assignment.index.is_none()
        && matches!(&assignment.value, Assigned::Scalar(word) if are_plain(&word.parts))
}

fn are_plain(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        // A zsh glob qualifier can run code.
        Part::Bare(text) => !text.contains('('),
        // A shell evaluates some variables' values as arithmetic, which runs the substitutions in them.
        Part::Quoted(text) => !text.contains(['$', '`']),
        Part::Double(parts) => are_plain(parts),
        Part::Parameter(parameter) => {
            parameter.index.is_none()
                && !parameter.indirect
                && parameter.flags.is_empty()
                && match &parameter.operator {
                    Operator::Unbraced | Operator::Plain => true,
                    Operator::Fallback { kind, word, .. } => {
                        *kind != crate::replay::bash::syntax::Fallback::Assign && are_plain(word)
                    }
                    _ => false,
                }
        }
        _ => false,
    })
}
