//! sed and awk: editing in place, and the simplest of their scripts as filters.

use super::filter::{Fields, Filter};
use super::options::Options;
use super::*;
use crate::value::escape::{Escapes, unescape};
use crate::value::regex::{self, Flavor};

pub const PROGRAMS: Family = &[(&["sed"], sed), (&["awk", "gawk", "mawk", "nawk"], awk)];

/// A longer script isn't worth compiling.
const LONGEST_SCRIPT: usize = 512;

fn sed(call: &Call<'_>) -> Vec<Op> {
    let spec = "i,I,in-place? e,expression= f,file= E,r,regexp-extended n,quiet,silent l=";
    let mut options = Options::parse(spec, call.args);
    // BSD's sed takes the backup suffix as a word of its own. An agent may write the usual ones so for GNU's too.
    let may_be_suffix = options.has("i") && options.value("i").is_none() && options.operands.len() > 1;
    let is_suffix = matches!(options.word(0), "" | ".bak" | ".orig" | ".backup")
        || (call.userland == Userland::Bsd && options.word(0).starts_with(['.', '~', '_']));
    if may_be_suffix && is_suffix {
        options.operands.remove(0);
    }
    let files = options.from(usize::from(!options.has("e f"))).to_vec();
    if options.has("i") {
        return then(files.into_iter().map(Op::Edit).collect(), Op::Unknown);
    }
    let script = options.text("e").unwrap_or_else(|| options.word(0).to_owned());
    let flavor = if options.has("E") { Flavor::Extended } else { Flavor::Basic };
    let simple = !options.has("n f") && options.values("e").count() <= 1;
    let selects = script.ends_with(['p', 'd', 'q']) && !script.contains(['s', 'y', ';']);
    let otherwise = if selects { Filter::Shuffle } else { Filter::Unknown };
    vec![Op::Filter(substitution(&script, flavor).filter(|_| simple).unwrap_or(otherwise), files)]
}

/// A script that is a single `s` command.
fn substitution(script: &str, flavor: Flavor) -> Option<Filter> {
    let mut chars = script.strip_prefix('s').filter(|script| script.len() < LONGEST_SCRIPT)?.chars();
    let delimiter = chars.next()?;
    let hidden = chars.as_str().replace(&format!("\\{delimiter}"), "\0");
    let parts: Vec<String> = hidden.split(delimiter).map(|part| part.replace('\0', &delimiter.to_string())).collect();
    let [pattern, replacement, flags] = parts.as_slice() else { return None };
    let mut with = String::new();
    let mut chars = replacement.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some(digit @ '0'..='9')) => with.push_str(&format!("${{{digit}}}")),
            (_, Some('n')) => with.push('\n'),
            ('&', None) => with.push_str("${0}"),
            ('$', None) | (_, Some('$')) => with.push_str("$$"),
            (c, None) | (_, Some(c)) => with.push(c),
        }
    }
    let expression = regex::translate(pattern, flavor);
    (flags.is_empty() || flags == "g").then(|| Filter::Substitute { expression, with, everywhere: flags == "g" })
}

fn awk(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("F= v= f= i,include=", call.args);
    let files = options.from(usize::from(!options.has("f"))).iter().filter(|file| !file.text.contains('='));
    let files: Vec<Arg> = files.cloned().collect();
    if options.text("i").is_some_and(|library| library == "inplace") {
        return then(files.into_iter().map(Op::Edit).collect(), Op::Unknown);
    }
    let program: String = options.word(0).split_whitespace().collect();
    let separator = options.text("F").map_or_else(|| " ".to_owned(), |written| unescape(&written, Escapes::Format));
    // A separator of several characters is a regular expression.
    let is_literal = separator.len() == 1 || (!separator.is_empty() && regex_lite::escape(&separator) == separator);
    let column =
        |position| if is_literal { Filter::Fields(Fields::Column { separator, position }) } else { Filter::Unknown };
    let filter = match program.strip_prefix("{print").and_then(|rest| rest.strip_suffix('}')) {
        Some("" | "$0") => Filter::Copy,
        Some("$NF") => column(None),
        Some(field) if let Some(Ok(position @ 1..)) = field.strip_prefix('$').map(str::parse) => column(Some(position)),
        _ => Filter::Unknown,
    };
    vec![Op::Filter(filter, files)]
}
