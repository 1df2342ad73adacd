//! PowerShell's own arguments.

use super::*;

pub(super) fn plan(call: &Call<'_>) -> Vec<Op> {
    vec![Op::Start(Start::PowerShell(source(call.args))), Op::Opaque]
}

/// An option is named by any start of its name, in any letter case. Without one that gives the text, the first operand
/// is a script if it is a path, as is any that is named so.
fn source(args: &[Arg]) -> Source {
    let names = |arg: &Arg, option: &str| arg.text.len() > 1 && option.starts_with(&arg.text.to_ascii_lowercase());
    let is_named_so = |arg: &&Arg| arg.text.to_ascii_lowercase().ends_with(".ps1") && !arg.text.contains(' ');
    let is_script = |arg: &&Arg| (is_named_so(arg) || arg.text.starts_with(['/', '.'])) && !arg.text.contains(' ');
    match args.iter().position(|arg| names(arg, "-command")).map(|at| &args[at + 1..]) {
        Some([only]) if only.text == "-" => Source::Input,
        Some(words) => Source::Text(Arg::new(texts(words).join(" "))),
        None if let Some([_, script]) = args.windows(2).find(|pair| names(&pair[0], "-file")) => {
            Source::File(script.clone())
        }
        None if let Some(script) = args
            .iter()
            .find(|arg| !arg.text.starts_with('-'))
            .filter(is_script)
            .or_else(|| args.iter().find(is_named_so)) =>
        {
            Source::File(script.clone())
        }
        None if args.iter().all(|arg| arg.text.starts_with('-')) => Source::Input,
        None => Source::Text(Arg::new(texts(args).join(" "))),
    }
}
