//! Line filters, and what they make of known text.

use super::options::Options;
use super::writers::overwrite;
use super::*;
use crate::effect::Search;
use crate::value::pattern::Case;
use crate::value::regex;
use crate::value::text;

pub const PROGRAMS: Family = &[
    (&["cat"], cat),
    (&["head", "tail"], head_or_tail),
    (&["sort", "tac"], sort),
    (&["uniq"], uniq),
    (&["rev"], |call| vec![Op::Filter(Filter::Reverse, Options::parse("", call.args).operands)]),
    (&["base64"], base64),
    (&["cut"], cut),
    (&["tr"], tr),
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
    Fields(Fields),
    Translate {
        from: Vec<char>,
        to: Vec<char>,
    },
    Reverse,
    DecodeBase64,
    Unknown,
}

/// Some fields of a line, counted from one.
pub enum Fields {
    /// As `cut` takes them: a line without the delimiter passes whole.
    Range { delimiter: char, first: usize, last: usize },
    /// As awk takes one: a space stands for any run of blanks, and no position for the last.
    Column { separator: String, position: Option<usize> },
}

impl Fields {
    fn of(&self, line: &str) -> String {
        match *self {
            Self::Range { delimiter, .. } if !line.contains(delimiter) => line.to_owned(),
            Self::Range { delimiter, first, last } => line
                .split(delimiter)
                .take(last)
                .skip(first.saturating_sub(1))
                .collect::<Vec<_>>()
                .join(&delimiter.to_string()),
            Self::Column { ref separator, position } => {
                let fields: Vec<&str> =
                    if separator == " " { line.split_whitespace().collect() } else { line.split(separator).collect() };
                position.map_or(fields.last(), |position| fields.get(position - 1)).copied().unwrap_or("").to_owned()
            }
        }
    }
}

type Rewriter<'f> = Box<dyn Fn(&str) -> String + 'f>;

impl Filter {
    /// What the filter makes of one line, for those that rewrite lines.
    pub fn rewriter(&self) -> Option<Rewriter<'_>> {
        Some(match self {
            Self::Reverse => Box::new(|line| line.chars().rev().collect()),
            Self::Substitute { expression, with, everywhere } => {
                let regex = regex::compile(expression, Case::Exact)?;
                // A line with more matches than a path has bytes is no path, and could grow without bound.
                let most = if *everywhere { crate::limits::PATH_BYTES } else { 1 };
                Box::new(move |line| regex.replacen(line, most, with.as_str()).into_owned())
            }
            Self::Fields(fields) => Box::new(|line| fields.of(line)),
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

fn sort(call: &Call<'_>) -> Vec<Op> {
    let options =
        Options::parse("o,output= k,key= t,field-separator= S,buffer-size= T,temporary-directory=", call.args);
    reorder(&options, options.operands.clone(), options.value("o"))
}

fn uniq(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("c,count f,skip-fields= s,skip-chars= w,check-chars=", call.args);
    reorder(&options, options.operands.iter().take(1).cloned().collect(), options.operands.get(1).cloned())
}

fn reorder(options: &Options, inputs: Vec<Arg>, output: Option<Arg>) -> Vec<Op> {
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
        let delimiter = options.text("d").and_then(|text| text.chars().next()).unwrap_or('\t');
        Some(Filter::Fields(Fields::Range { delimiter, first: first.parse().ok()?, last }))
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
    let written: Vec<char> =
        crate::value::escape::unescape(&set, crate::value::escape::Escapes::Format).chars().collect();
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
