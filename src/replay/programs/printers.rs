//! Programs whose output follows from their arguments and the disk.

use super::options::Options;
use super::*;
use crate::limits;
use crate::system::path;
use crate::value::escape::{Escapes, unescape};
use crate::value::{Token, Unknown, text};

pub const PROGRAMS: Family = &[
    (&["echo"], echo),
    (&["printf"], |call| vec![Op::Print(printf(call.args))]),
    (&["dirname"], dirname),
    (&["which"], which),
    (&["basename"], basename),
    (&["realpath", "readlink"], real_path),
    (&["seq"], seq),
    (&["date", "uuidgen"], token),
    (&["ls"], ls),
    (&["printenv"], printenv),
];

fn lines<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Op> {
    vec![Op::Print(lines.flat_map(|line| [line, "\n"]).collect())]
}

fn echo(call: &Call<'_>) -> Vec<Op> {
    let is_flags = |arg: &&Arg| {
        arg.text
            .strip_prefix('-')
            .is_some_and(|flags| !flags.is_empty() && flags.chars().all(|flag| "neE".contains(flag)))
    };
    let count = call.args.iter().take_while(is_flags).count();
    let flags = texts(&call.args[..count]).concat();
    let mut line = call.args[count..].iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ");
    if !flags.contains('n') {
        line.push('\n');
    }
    vec![Op::Print(if flags.contains('e') { unescape(&line, Escapes::Echo) } else { line })]
}

/// What `printf` prints. The format is used again until the arguments run out.
pub fn printf(args: &[Arg]) -> String {
    let args = if args.first().is_some_and(|arg| arg.text == "--") { &args[1..] } else { args };
    let Some((format, values)) = args.split_first() else { return String::new() };
    let mut values = values.iter().map(|value| value.text.as_str());
    let mut out = String::new();
    loop {
        let (left, mut rest) = (values.len(), format.text.as_str());
        while let Some((literal, directive)) = rest.split_once('%') {
            out.push_str(&unescape(literal, Escapes::Format));
            let (flags, after) =
                directive.split_at(directive.bytes().take_while(|b| b"-+ #.0123456789".contains(b)).count());
            let mut chars = after.chars();
            match chars.next() {
                Some('%') => out.push('%'),
                Some(conversion) => out.push_str(&convert(conversion, flags, values.next().unwrap_or(""))),
                None => {}
            }
            rest = chars.as_str();
        }
        out.push_str(&unescape(rest, Escapes::Format));
        if values.len() == 0 || values.len() == left || out.len() > limits::VALUE_BYTES {
            return out;
        }
    }
}

fn convert(conversion: char, flags: &str, value: &str) -> String {
    /// A longer padded word is no file's name.
    const WIDEST: usize = 256;
    let (width, precision) = flags.split_once('.').unwrap_or((flags, ""));
    let converted = match conversion {
        'b' => unescape(value, Escapes::Echo),
        'q' => shell_words::quote(value).into_owned(),
        'c' => value.chars().take(1).collect(),
        's' => {
            value.chars().take(if flags.contains('.') { precision.parse().unwrap_or(0) } else { usize::MAX }).collect()
        }
        _ if value.is_empty() => "0".to_owned(),
        _ => value.to_owned(),
    };
    let columns = width.trim_start_matches(['-', '+', ' ', '#']).parse().unwrap_or(0).min(WIDEST);
    match width.chars().next() {
        _ if !text::is_known(&converted) => converted,
        Some('-') => format!("{converted:<columns$}"),
        Some('0') if conversion != 's' => format!("{converted:0>columns$}"),
        _ => format!("{converted:>columns$}"),
    }
}

fn dirname(call: &Call<'_>) -> Vec<Op> {
    Options::parse("", call.args).operands.into_iter().map(|path| Op::PrintPath(PathForm::Directory, path)).collect()
}

/// Only the name matters of a program that is then run, so one that the tables know is taken to be the system's.
fn which(call: &Call<'_>) -> Vec<Op> {
    match call.args {
        [program] if is_known(&program.text) => vec![Op::Print(format!("/usr/bin/{}\n", program.text)), Op::MayFail],
        _ => vec![Op::Unknown],
    }
}

fn basename(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("a,multiple s,suffix=", call.args);
    let (paths, suffix) = match options.text("s") {
        None if !options.has("a") => (options.operands.get(..1).unwrap_or_default(), options.word(1).to_owned()),
        suffix => (options.from(0), suffix.unwrap_or_default()),
    };
    let names = paths.iter().map(|arg| path::basename(&arg.text));
    lines(names.map(|name| name.strip_suffix(&suffix).filter(|stem| !stem.is_empty()).unwrap_or(name)))
}

fn real_path(call: &Call<'_>) -> Vec<Op> {
    let spec = "f,canonicalize e,canonicalize-existing m,canonicalize-missing s,strip,no-symlinks q,quiet n,no-newline";
    let options = Options::parse(spec, call.args);
    let form = match () {
        () if options.keys().any(|key| !listed(&["f", "e", "m", "s", "q", "n", "P"], key)) => return vec![Op::Unknown],
        () if options.has("s") && call.name == "realpath" => PathForm::Lexical,
        () if options.has("m") => PathForm::RealMissing,
        () if options.has("e") => PathForm::RealExisting,
        () if options.has("f") || call.name == "realpath" => PathForm::Real,
        () => PathForm::LinkTarget,
    };
    options.operands.into_iter().map(|path| Op::PrintPath(form, path)).collect()
}

fn seq(call: &Call<'_>) -> Vec<Op> {
    let numbers: Option<Vec<i32>> = call.args.iter().map(|arg| arg.text.parse().ok()).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) => (first, step, last),
        _ => (0, 0, 0),
    };
    let (first, step, last) = (i64::from(first), i64::from(step), i64::from(last));
    match (last - first).checked_div(step).filter(|steps| *steps < limits::COUNTED_WORDS as i64) {
        Some(steps) => vec![Op::Print((0..=steps).map(|n| format!("{}\n", first + n * step)).collect())],
        None => vec![Op::PrintUnknown(Unknown::Token(Token::Number))],
    }
}

fn token(call: &Call<'_>) -> Vec<Op> {
    let has_slash =
        call.args.iter().any(|arg| arg.text.starts_with('+') && (arg.text.contains('/') || arg.text.contains("%D")));
    vec![if has_slash { Op::Unknown } else { Op::PrintUnknown(Unknown::Token(Token::Printed(call.name.into()))) }]
}

fn printenv(call: &Call<'_>) -> Vec<Op> {
    match Options::parse("", call.args).operands.as_slice() {
        [] => vec![Op::Reveal(Revealed::Environment), Op::Unknown],
        names => texts(names).into_iter().map(Revealed::Variable).map(Op::Reveal).collect(),
    }
}

fn ls(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("a,all A,almost-all d,directory color?", call.args);
    if options.keys().any(|key| !listed(&["a", "A", "d", "1", "t", "r", "S", "U", "v", "color"], key)) {
        return vec![Op::Unknown];
    }
    let (hidden, themselves, by_name) = (options.has("a A"), options.has("d"), !options.has("a t r S U v"));
    vec![Op::List(Listing { paths: options.operands, hidden, themselves, by_name })]
}
