//! Line filters, and what they make of known text.

use super::options::Options;
use super::writers::overwrite;
use super::*;
use crate::effect::Search;
use crate::value::pattern::Case;
use crate::value::regex::{self, Flavor};
use crate::value::text;

pub const PROGRAMS: Family = &[
    ("cat", cat),
    ("head tail", head_or_tail),
    ("sort uniq tac", reorder),
    ("rev", |call| vec![Op::Filter(Filter::Reverse, Options::parse("", call.args).operands)]),
    ("base64", base64),
    ("cut", cut),
    ("tr", tr),
    ("sed", sed),
    ("awk gawk mawk nawk", awk),
];

pub enum Filter {
    Copy,
    First(usize),
    Last(usize),
    /// From this line on, counted from zero.
    From(usize),
    /// Keeps the lines, or some of them, in an order that isn't modelled.
    Shuffle,
    Select(Search),
    /// A search that prints more or less than the matching lines.
    Report(Search),
    Substitute {
        expression: String,
        with: String,
        everywhere: bool,
    },
    /// Without a delimiter, fields are separated by blanks. Counted from one; zero is the last.
    Fields {
        delimiter: Option<char>,
        first: usize,
        last: usize,
    },
    Translate {
        from: Vec<char>,
        to: Vec<char>,
    },
    Reverse,
    DecodeBase64,
    Unknown,
}

type Rewriter<'f> = Box<dyn Fn(&str) -> String + 'f>;

impl Filter {
    /// What the filter makes of one line, for those that rewrite lines.
    pub fn rewriter(&self) -> Option<Rewriter<'_>> {
        Some(match self {
            Self::Reverse => Box::new(|line| line.chars().rev().collect()),
            Self::Substitute { expression, with, everywhere } => {
                let regex = regex::compile(expression, Case::Exact)?;
                let most = if *everywhere { crate::limits::PATH_BYTES } else { 1 };
                Box::new(move |line| regex.replacen(line, most, with.as_str()).into_owned())
            }
            Self::Fields { delimiter, first, last } => Box::new(move |line| {
                let fields: Vec<&str> = match delimiter {
                    Some(delimiter) if line.contains(*delimiter) => line.split(*delimiter).collect(),
                    Some(_) => return line.to_owned(),
                    None => line.split_whitespace().collect(),
                };
                let (first, last) = if *first == 0 { (fields.len().max(1), fields.len()) } else { (*first, *last) };
                let chosen = fields.get(first - 1..last.min(fields.len())).unwrap_or_default();
                chosen.join(&delimiter.unwrap_or(' ').to_string())
            }),
            _ => return None,
        })
    }

    /// What the filter makes of the whole text, for those that ignore lines.
    pub fn transform(&self, input: &str) -> Option<String> {
        match self {
            Self::Copy => Some(input.to_owned()),
            Self::Translate { from, to } => {
                let translated =
                    |c| from.iter().position(|f| *f == c).map_or(Some(c), |at| to.get(at).or(to.last()).copied());
                Some(input.chars().filter_map(translated).collect())
            }
            Self::DecodeBase64 => {
                let digits: String = input.split_whitespace().collect();
                let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, digits).ok()?;
                Some(text::from_bytes(&bytes).into_owned())
            }
            _ => None,
        }
    }
}

fn cat(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("", call.args);
    vec![Op::Filter(if options.keys().next().is_none() { Filter::Copy } else { Filter::Unknown }, options.operands)]
}

fn head_or_tail(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("n,lines= c,bytes=", call.args);
    let digits: String = options.keys().filter(|key| key.parse::<u8>().is_ok()).collect();
    let count = options.text("n").unwrap_or(if digits.is_empty() { "10".to_owned() } else { digits });
    let filter = match (call.name, count.parse::<usize>()) {
        _ if options.has("c") => Filter::Unknown,
        (_, Err(_)) => Filter::Shuffle,
        ("head", Ok(count)) => Filter::First(count),
        (_, Ok(from)) if count.starts_with('+') => Filter::From(from.saturating_sub(1)),
        (_, Ok(count)) => Filter::Last(count),
    };
    vec![Op::Filter(filter, options.operands)]
}

fn reorder(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("o,output= k,key= t,field-separator= c,count", call.args);
    let (inputs, output) = match call.name {
        "uniq" => (options.operands.iter().take(1).cloned().collect(), options.operands.get(1).cloned()),
        _ => (options.operands.clone(), options.value("o")),
    };
    match output {
        Some(output) => vec![overwrite(output, Data::From(inputs))],
        None => vec![Op::Filter(if options.has("c") { Filter::Unknown } else { Filter::Shuffle }, inputs)],
    }
}

fn base64(call: &Call<'_>) -> Vec<Op> {
    let mut options = Options::parse("d,D,decode w,wrap= i,input? b=", call.args);
    options.operands.extend(options.value("i"));
    vec![Op::Filter(if options.has("d") { Filter::DecodeBase64 } else { Filter::Unknown }, options.operands)]
}

fn cut(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("d,delimiter= f,fields= c,characters= b,bytes=", call.args);
    let fields = options.text("f").and_then(|range| {
        let numbers: Vec<usize> = range.split(',').filter_map(|number| number.parse().ok()).collect();
        let is_run = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        let listed = range.split(',').next().zip(range.rsplit(',').next()).filter(|_| is_run);
        let (first, last) = listed.or(range.split_once('-')).unwrap_or((&range, &range));
        let last = if last.is_empty() { usize::MAX } else { last.parse().ok()? };
        let delimiter = Some(options.text("d").and_then(|text| text.chars().next()).unwrap_or('\t'));
        Some(Filter::Fields { delimiter, first: first.parse().ok()?, last })
    });
    vec![Op::Filter(fields.unwrap_or(Filter::Unknown), options.operands)]
}

fn tr(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("d,delete", call.args);
    let (from, to) = (characters(options.word(0)), characters(options.word(1)));
    let sets = from.zip(to).filter(|_| options.keys().all(|key| key == "d"));
    vec![Op::Filter(sets.map_or(Filter::Unknown, |(from, to)| Filter::Translate { from, to }), Vec::new())]
}

/// The characters of one of tr's sets, if it is understood.
fn characters(set: &str) -> Option<Vec<char>> {
    const LARGEST: usize = 256;
    let classes = [("[:upper:]", "A-Z"), ("[:lower:]", "a-z"), ("[:digit:]", "0-9"), ("[:space:]", " \t\n\r")];
    let set = classes.iter().fold(set.to_owned(), |set, (name, members)| set.replace(name, members));
    let written: Vec<char> = crate::syntax::unescape(&set, crate::syntax::Escapes::Format).chars().collect();
    let (mut members, mut rest) = (Vec::new(), written.as_slice());
    loop {
        let (range, after) = match rest {
            [] => return Some(members),
            ['[', ':' | '=', ..] => return None,
            _ if members.len() > LARGEST => return None,
            [low, '-', high, after @ ..] => (*low..=*high, after),
            [single, after @ ..] => (*single..=*single, after),
        };
        members.extend(range.take(LARGEST));
        rest = after;
    }
}

fn sed(call: &Call<'_>) -> Vec<Op> {
    let spec = "i,I,in-place? e,expression= f,file= E,r,regexp-extended n,quiet,silent l=";
    let mut options = Options::parse(spec, call.args);
    // BSD's sed takes the backup suffix as a word of its own.
    if options.has("i") && options.value("i").is_none() && listed(".bak .orig .backup", options.word(0))
        || (options.word(0).is_empty() && options.operands.len() > 1)
    {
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
    let mut chars = script.strip_prefix('s').filter(|script| script.len() < 512)?.chars();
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
    let delimiter = options.text("F").and_then(|text| text.chars().next());
    let filter = match program.strip_prefix("{print").and_then(|rest| rest.strip_suffix('}')) {
        Some("" | "$0") => Filter::Copy,
        Some("$NF") => Filter::Fields { delimiter, first: 0, last: 0 },
        Some(field) if let Some(Ok(n)) = field.strip_prefix('$').map(str::parse) => {
            Filter::Fields { delimiter, first: n, last: n }
        }
        _ => Filter::Unknown,
    };
    vec![Op::Filter(filter, files)]
}
