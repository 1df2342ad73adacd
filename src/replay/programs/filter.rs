//! Line filters, and what they make of known text.

use std::ops::RangeInclusive;

use super::lines::{Does, Expression, Fidelity, Fields, Script, Step, When};
use super::options::Options;
use super::writers::overwrite;
use super::*;
use crate::effect::{Order, Search};
use crate::value::marked::Marked;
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

#[derive(PartialEq)]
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
    Lines(Script),
    /// The first bytes, or the last.
    Bytes(End, usize),
    Translate {
        from: Vec<char>,
        to: Vec<char>,
    },
    Reverse,
    DecodeBase64,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Start,
    Finish,
}

impl Filter {
    /// What the filter makes of each line, if it makes one line of each.
    pub fn rewritten(&self, lines: &[&str]) -> Option<Vec<String>> {
        match self {
            Self::Reverse => Some(lines.iter().map(|line| line.chars().rev().chain(['\n']).collect()).collect()),
            Self::Lines(script) if script.only_rewrites() => {
                let (printed, _) =
                    script.run(lines.iter().map(|line| Marked::plain(line)).collect(), Order::Unknown)?;
                Some(printed.iter().map(|line| line.as_str().to_owned()).collect())
            }
            _ => None,
        }
    }

    /// Whether it prints some of its lines as they are, and which those are isn't followed in text without secrets.
    pub fn shuffles(&self) -> bool {
        matches!(self, Self::Shuffle) || matches!(self, Self::Lines(script) if script.only_selects())
    }

    /// What the filter prints of the file with this name, and whether that is exact. `None` if it can't be worked out.
    pub fn of_marked(&self, file: &str, input: &Marked, order: Order) -> Option<(Marked, Order)> {
        let (lines, text) = (input.lines(), input.as_str());
        let joined = |lines: &[Marked]| {
            let mut all = Marked::default();
            lines.iter().for_each(|line| all.push_line(line));
            all
        };
        let is_known = order == Order::Known;
        let output = match self {
            Self::Copy => input.clone(),
            Self::First(count) if is_known => joined(&lines[..lines.len().min(*count)]),
            Self::Last(count) if is_known => joined(&lines[lines.len().saturating_sub(*count)..]),
            Self::From(start) if is_known => joined(&lines[lines.len().min(*start)..]),
            Self::First(_) | Self::Last(_) | Self::From(_) | Self::Shuffle => {
                return Some((joined(&lines), Order::Unknown));
            }
            Self::Bytes(End::Start, count) if is_known => input.part(0..text.ceil_char_boundary(*count)),
            Self::Bytes(End::Finish, count) if is_known => {
                input.part(text.floor_char_boundary(text.len().saturating_sub(*count))..text.len())
            }
            Self::Select(search) | Self::Report(search) => {
                let output = search.output(file, &lines, order)?;
                return Some((output, if search.is_exact() { order } else { Order::Unknown }));
            }
            Self::Lines(script) => {
                let (printed, order) = script.run(lines, order)?;
                let mut all = Marked::default();
                printed.iter().for_each(|line| all.push(line));
                return (script.fidelity != Fidelity::SomeParts || !all.is_marked()).then_some((all, order));
            }
            // Lines of an unknown order that are run together could stand anywhere in the one line.
            Self::Translate { from, to } if is_known || !from.contains(&'\n') => {
                input.translated(|c| translated(from, to, c))
            }
            _ => return None,
        };
        Some((output, order))
    }

    /// What the filter makes of the whole text, for those that ignore lines.
    pub fn transform(&self, input: &str) -> Option<String> {
        match self {
            Self::Copy => Some(input.to_owned()),
            Self::Translate { from, to } => Some(input.chars().filter_map(|c| translated(from, to, c)).collect()),
            Self::DecodeBase64 => {
                let digits: String = input.split_whitespace().collect();
                let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, digits).ok()?;
                Some(text::from_bytes(&bytes).into_owned())
            }
            _ => None,
        }
    }
}

fn translated(from: &[char], to: &[char], c: char) -> Option<char> {
    from.iter().rposition(|known| *known == c).map_or(Some(c), |at| to.get(at).or(to.last()).copied())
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
        _ if options.has("z zero-terminated") => Filter::Unknown,
        _ if let Some(bytes) = options.text("c") => {
            let end = if call.name == "head" { End::Start } else { End::Finish };
            bytes
                .parse()
                .ok()
                .filter(|_| !bytes.starts_with('+'))
                .map_or(Filter::Unknown, |bytes| Filter::Bytes(end, bytes))
        }
        _ if options.has("c") => Filter::Unknown,
        _ if options.has("v r verbose") => Filter::Shuffle,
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
    let options = Options::parse("d,delimiter= f,fields= c,b,characters,bytes= s,only-delimited", call.args);
    let delimiter = options.text("d").map_or(Some('\t'), |text| text.parse().ok().filter(|c| *c != '\n'));
    let fields = match (options.text("f"), options.text("c")) {
        (Some(list), None) => {
            delimiter.zip(positions(&list)).map(|(between, wanted)| Fields::Delimited(between, wanted))
        }
        (None, Some(list)) => positions(&list).map(Fields::Characters),
        _ => None,
    };
    let when = match delimiter.filter(|_| options.has("s")) {
        Some(between) => When::Matches(Fields::All, Expression::exact(regex_lite::escape(&between.to_string()))),
        None => When::Always,
    };
    let fields = fields.filter(|_| options.keys().all(|key| listed(&["d", "f", "c", "s"], key)));
    let script = fields.map(|fields| Script::exact(vec![Step { when, does: Does::print(fields) }]));
    vec![Op::Filter(script.map_or(Filter::Unknown, Filter::Lines), options.operands)]
}

/// A list such as `1,3-`.
fn positions(list: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let number = |digits: &str, if_none| if digits.is_empty() { Some(if_none) } else { digits.parse().ok() };
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(number(first, 1)?..=number(last, usize::MAX)?)
    };
    if list.len() < crate::limits::PATH_BYTES { list.split(',').map(range).collect() } else { None }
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
