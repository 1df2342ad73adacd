//! PowerShell's own arguments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

/// The options that take a value, each with the fewest letters that name it.
#[rustfmt::skip]
const WITH_VALUE: &[(&str, usize)] = &[
    ("executionpolicy", 2), ("ep", 2), ("windowstyle", 1), ("outputformat", 1), ("of", 2),
    ("inputformat", 3), ("if", 2), ("configurationname", 6), ("settingsfile", 8), ("psconsolefile", 3), ("version", 1),
];

/// An option is named by any start of its name, in any letter case, after a dash or a slash.
pub(super) fn plan(call: &Call<'_>) -> Vec<Op> {
    let mut args = call.args;
    let (source, args) = loop {
        let Some((first, rest)) = args.split_first() else { break (Source::Input, args) };
        let option = first.text.trim_start_matches(['-', '/']).to_ascii_lowercase();
        let is_option = option.len() < first.text.len() && !option.is_empty() && text::is_name(&option);
        let names = |name: &str, fewest: usize| is_option && option.len() >= fewest && name.starts_with(&option);
        match rest.split_first() {
            Some((only, [])) if only.text == "-" && (names("command", 1) || names("file", 1)) => {
                break (Source::Input, &[]);
            }
            Some((text, args)) if names("commandwithargs", 8) || names("cwa", 3) => {
                break (Source::Text(text.clone()), args);
            }
            _ if names("command", 1) => break (joined(rest), &[]),
            Some((file, args)) if names("file", 1) => break (Source::File(file.clone()), args),
            Some((encoded, _)) if names("encodedcommand", 1) || names("ec", 2) => break (decoded(encoded), &[]),
            Some((directory, rest)) if names("workingdirectory", 2) || names("wd", 2) => {
                let argv = [&[Arg::new(call.program)], rest].concat();
                return vec![Op::Run(Run { directory: Some(directory.clone()), ..Run::of(&argv) })];
            }
            Some((_, rest)) if WITH_VALUE.iter().any(|(name, fewest)| names(name, *fewest)) => args = rest,
            _ if is_option => args = rest,
            _ if first.text == "-" => break (Source::Input, &[]),
            // The first operand of pwsh is a file, and that of Windows PowerShell a command.
            _ if call.name == "pwsh" && !first.text.contains(' ') || is_script(first) => {
                break (Source::File(first.clone()), rest);
            }
            _ => break (joined(args), &[]),
        }
    };
    vec![Op::Start(Start::PowerShell(PowerShell { source, args: args.to_vec() })), Op::MayFail]
}

fn is_script(arg: &Arg) -> bool {
    arg.text.to_ascii_lowercase().ends_with(".ps1") && !arg.text.contains([';', '&']) && !arg.text.contains(" -")
}

fn joined(words: &[Arg]) -> Source {
    Source::Text(Arg::new(texts(words).join(" ")))
}

/// The text is UTF-16 in base64. One that isn't known stays as it is.
fn decoded(encoded: &Arg) -> Source {
    let as_file = |bytes: Vec<u8>| text::from_file(&[&[0xFF, 0xFE], &bytes[..]].concat());
    Source::Text(
        STANDARD.decode(encoded.text.trim()).map_or_else(|_| encoded.clone(), |bytes| encoded.with(as_file(bytes))),
    )
}
