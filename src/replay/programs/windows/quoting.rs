//! The one string in which Windows hands a program its arguments.

use crate::replay::programs::Arg;

/// The string that most programs make of the arguments for another. cmd.exe doesn't know its escapes.
pub(super) fn command_line(args: &[Arg]) -> String {
    let quoted = |arg: &Arg| {
        if !arg.text.is_empty() && !arg.text.contains([' ', '\t', '\n', '"']) {
            return arg.text.clone();
        }
        let doubled = |piece: &str| [piece, &piece[piece.trim_end_matches('\\').len()..]].concat();
        format!("\"{}\"", Vec::from_iter(arg.text.split('"').map(doubled)).join("\\\""))
    };
    Vec::from_iter(args.iter().map(quoted)).join(" ")
}

/// `text` as one word of PowerShell, to which a word processor's quotes are quotes too.
pub fn quoted_for_powershell(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("'{}'", String::from_iter(doubled))
}

/// The arguments that most programs find in such a string. Backslashes escape only before a quote.
pub fn arguments_in(line: &str) -> Vec<String> {
    let (mut args, mut current) = (Vec::new(), None::<String>);
    let (mut chars, mut is_quoted, mut backslashes) = (line.chars().peekable(), false, 0);
    while let Some(c) = chars.next() {
        if !is_quoted && matches!(c, ' ' | '\t') {
            args.extend(current.take());
        } else if c == '"' {
            let arg = current.get_or_insert_default();
            arg.truncate(arg.len() - usize::div_ceil(backslashes, 2));
            if backslashes % 2 == 1 || (is_quoted && chars.next_if_eq(&'"').is_some()) {
                arg.push('"');
            } else {
                is_quoted = !is_quoted;
            }
        } else {
            current.get_or_insert_default().push(c);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    args.into_iter().chain(current).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_come_back_from_their_command_line() {
        let words = ["a b", "", r#"say "hi""#, r"C:\a b\", r#"\""#, r"C:\plain\"];
        assert_eq!(arguments_in(&command_line(&words.map(Arg::new))), words);
    }

    #[test]
    fn a_backslash_before_the_closing_quote_takes_in_what_follows() {
        assert_eq!(arguments_in(r#""C:\a b\" dist /MIR"#), [r#"C:\a b" dist /MIR"#]);
    }
}
