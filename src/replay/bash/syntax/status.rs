//! Whether a command reads the status of the one before it.

use super::tree::*;

impl Item {
    /// Whether the first command to run expands `$?`. A later one would see another status.
    pub fn reads_status(&self) -> bool {
        self.first.stages.iter().any(command_reads)
    }
}

fn command_reads(command: &Command) -> bool {
    let first_reads = |list: &List| list.first().is_some_and(Item::reads_status);
    match &command.kind {
        Kind::Simple(Simple { assignments, words, declared }) => {
            let is_assigned =
                |one: &Assignment| matches!(&one.value, Assigned::Scalar(word) if parts_read(&word.parts));
            words.iter().any(|word| parts_read(&word.parts)) || assignments.iter().chain(declared).any(is_assigned)
        }
        Kind::Subshell(list) | Kind::Group(list) => first_reads(list),
        Kind::While { condition, .. } | Kind::Until { condition, .. } => first_reads(condition),
        Kind::If { branches, .. } => branches.first().is_some_and(|(condition, _)| first_reads(condition)),
        Kind::Case { subject, .. } => parts_read(&subject.parts),
        Kind::Test(condition) => condition_reads(condition),
        Kind::Arithmetic(parts) => parts_read(parts),
        _ => false,
    }
}

fn condition_reads(condition: &Condition) -> bool {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().any(condition_reads),
        Condition::Not(inner) => condition_reads(inner),
        Condition::Primary(words) => words.iter().any(|word| parts_read(&word.parts)),
    }
}

fn parts_read(parts: &[Part]) -> bool {
    parts.iter().any(|part| match part {
        Part::Parameter(parameter) => parameter.name == "?",
        Part::Double(parts) | Part::Arithmetic(parts) => parts_read(parts),
        _ => false,
    })
}
