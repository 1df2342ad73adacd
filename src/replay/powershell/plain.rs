//! The narrow form of line that may be approved whole: changes of location, plain assignments and `Remove-Item`.

use std::collections::BTreeSet;

use super::cmdlets;
use super::syntax::{Block, Chain, Element, Expression, Form, Kind, Stage, Statement, Work};
use crate::value::Span;

const STATEMENTS: [&str; 2] = ["Remove-Item", "Set-Location"];
const IN_PARENTHESES: [&str; 1] = ["Join-Path"];

/// Where the line's statements are, if all are plain.
pub(super) fn commands(block: &Block, is_windows: bool) -> Option<BTreeSet<Span>> {
    let span = |statement: &Statement| match &statement.kind {
        Kind::Assign { target, operator: None, value } => {
            let is_own = matches!(&target.form, Form::Variable(variable) if variable.qualifier.is_empty() && !variable.name.to_lowercase().starts_with("ps"));
            (is_own && is_plain_value(value, is_windows)).then_some(statement.span)
        }
        _ => plain_command(statement, &STATEMENTS, is_windows).map(|stage| stage.span),
    };
    let is_only_statements = block.parameters.is_empty() && block.begin.is_empty() && block.process.is_none();
    block.end.iter().map(span).collect::<Option<_>>().filter(|_| is_only_statements)
}

/// The command, if `statement` is just one of the cmdlets that are `allowed`.
fn plain_command<'s>(statement: &'s Statement, allowed: &[&str], is_windows: bool) -> Option<&'s Stage> {
    let Kind::Chain(Chain { first, rest, is_job: false }) = &statement.kind else { return None };
    let [stage @ Stage { work: Work::Command { name, is_dotted: false, elements }, redirects, .. }] = &first[..] else {
        return None;
    };
    let is_allowed = allowed.contains(&cmdlets::named(name.as_text()?, is_windows, &[])?.name);
    let are_plain = elements.iter().all(|element| match element {
        Element::Parameter(_, _, value) => value.iter().all(|value| is_plain(value, is_windows)),
        Element::Argument(argument) => is_plain(argument, is_windows),
        Element::Splat(..) | Element::Verbatim(_) => false,
    });
    let are_dropped = redirects
        .iter()
        .all(|redirect| matches!(&redirect.file.form, Form::Variable(variable) if variable.name == "null"));
    (is_allowed && are_plain && are_dropped && rest.is_empty()).then_some(stage)
}

fn is_plain_value(statement: &Statement, is_windows: bool) -> bool {
    statement.as_expression().is_some_and(|value| is_plain(value, is_windows))
        || plain_command(statement, &IN_PARENTHESES, is_windows).is_some()
}

fn is_plain(expression: &Expression, is_windows: bool) -> bool {
    match &expression.form {
        // A drive with a longer name than a letter holds something other than files.
        Form::Literal(text) => text.rfind(':').is_none_or(|colon| colon == 1),
        Form::Number(_) | Form::Variable(_) => true,
        Form::Expanded(parts) | Form::Word(parts) | Form::List(parts) => {
            parts.iter().all(|part| is_plain(part, is_windows))
        }
        Form::Parenthesised(statement) => is_plain_value(statement, is_windows),
        _ => false,
    }
}
