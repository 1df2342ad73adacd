//! grep, ripgrep and their like.

use std::rc::Rc;

use super::filter::Filter;
use super::options::Options;
use super::*;
use crate::effect::{Action, Extent, Layout, Reach, Search};
use crate::value::pattern::Case;
use crate::value::regex::{self, Flavor};

pub const PROGRAMS: Family =
    &[(&["grep", "egrep", "fgrep", "zgrep", "ggrep", "ugrep"], grep), (&["rg", "ag", "ack"], ripgrep)];

const SHARED: &str = "e,regexp= f,file= F,fixed-strings i,ignore-case v,invert-match w,word-regexp x,line-regexp \
                      l,files-with-matches files-without-match c,count q,quiet,silent m,max-count= A,after-context= \
                      B,before-context= C,context= color,colour? o,only-matching n,line-number H,with-filename \
                      P,perl-regexp,pcre2 s,no-messages a,text";
/// The options that change nothing, or nothing but what a [`Layout`] has.
#[rustfmt::skip]
const LAID_OUT: &[&str] = &[
    "e", "f", "E", "F", "P", "i", "v", "w", "x", "m", "A", "B", "C", "o", "n", "H", "h", "s", "a", "r", "I", "include",
    "exclude", "exclude-dir", "line-buffered", "binary-files", "color", "g", "t", "T", ".", "no-ignore", "u", "S", "N",
    "no-heading",
];

fn grep(call: &Call<'_>) -> Vec<Op> {
    let spec = "r,R,recursive,dereference-recursive E,extended-regexp include= exclude= exclude-dir= d= \
                h,no-filename";
    let options = Options::parse(&format!("{SHARED} {spec}"), call.args);
    let flavor = match call.name {
        _ if options.has("F") || call.name == "fgrep" => Flavor::Fixed,
        _ if options.has("P") => Flavor::Perl,
        name if options.has("E") || name == "egrep" => Flavor::Extended,
        _ => Flavor::Basic,
    };
    let globs = |keys| options.values(keys).map(|glob| glob.text.clone()).collect();
    let search =
        Search { include: globs("include"), exclude: globs("exclude exclude-dir"), ..search(&options, flavor) };
    let paths = paths(&options);
    match () {
        () if options.has("r") && paths.is_empty() => outcome(&options, search, vec![Arg::new(".")]),
        () if options.has("r l L c q files-without-match") => outcome(&options, search, paths),
        () => vec![line_filter(&options, search, paths)],
    }
}

fn ripgrep(call: &Call<'_>) -> Vec<Op> {
    let spec = "g,glob,iglob= t,type= T,type-not= .,hidden no-ignore,no-ignore-vcs u,unrestricted S,smart-case files \
                replace,r= h,I,no-filename N,no-line-number j,threads= M,max-columns= d,max-depth= sort=";
    let options = Options::parse(&format!("{SHARED} {spec}"), call.args);
    if options.has("files") {
        return vec![Op::Unknown];
    }
    let unrestricted = options.keys().filter(|key| *key == "u").count();
    let mut search = search(&options, if options.has("F") { Flavor::Fixed } else { Flavor::Perl });
    search.reach =
        Reach { hidden: options.has(".") || unrestricted > 1, ignored: options.has("no-ignore") || unrestricted > 0 };
    options.values("g").for_each(|glob| search.add_glob(&glob.text));
    // A file type is taken to cover the extensions that start with its first letter, as `rust` does `.rs`.
    search
        .include
        .extend(options.values("t").map(|kind| format!("?*.{}*", kind.text.chars().take(1).collect::<String>())));
    let paths = paths(&options);
    if !paths.is_empty() {
        return outcome(&options, search, paths);
    }
    let piped = vec![line_filter(&options, search.clone(), Vec::new())];
    vec![Op::IfInput(piped, outcome(&options, search, vec![Arg::new(".")]))]
}

fn paths(options: &Options) -> Vec<Arg> {
    options.from(usize::from(!options.has("e f"))).to_vec()
}

fn search(options: &Options, flavor: Flavor) -> Search {
    let given: Vec<&Arg> =
        if options.has("e") { options.values("e").collect() } else { options.operands.iter().take(1).collect() };
    let patterns: Vec<&str> = given.iter().flat_map(|pattern| pattern.text.split('\n')).collect();
    let mut layout = layout(options);
    let any = match patterns[..] {
        [only]
            if flavor == Flavor::Perl
                && let Some((before, kept, after)) = around_kept(only) =>
        {
            if layout.extent == Extent::Group(0) {
                layout.extent = Extent::Group(1);
            }
            format!("(?:{before})({kept})(?:{after})")
        }
        _ => patterns.iter().map(|line| regex::translate(line, flavor)).collect::<Vec<_>>().join("|"),
    };
    if !patterns.iter().all(|pattern| regex::is_read_alike(pattern, flavor)) {
        layout.extent = Extent::Unknown;
    }
    let expression = match () {
        // The patterns are in a file, so any line may match.
        () if options.has("f") => String::new(),
        () if options.has("x") => format!("^(?:{any})$"),
        () if options.has("w") => format!(r"(?:^|\W)(?:{any})(?:\W|$)"),
        () => any,
    };
    Search {
        expression,
        case: if options.has("i S") { Case::Folded } else { Case::Exact },
        inverted: options.has("v") && !options.has("f"),
        include: Vec::new(),
        exclude: Vec::new(),
        reach: Reach { hidden: true, ignored: true },
        layout,
    }
}

/// The parts of Perl's `before\Kkept(?=after)`, if the pattern has one of those two.
fn around_kept(pattern: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = pattern.split_once("\\K").unwrap_or(("", pattern));
    let (kept, after) = rest.strip_suffix(')').and_then(|open| open.split_once("(?=")).unwrap_or((rest, ""));
    let is_plain = !before.contains(['(', '|']) && !after.contains(['(', ')']) && !kept.contains('|');
    (kept != pattern && is_plain).then_some((before, kept, after))
}

fn layout(options: &Options) -> Layout {
    /// More lines than a file of credentials has.
    const ALL: usize = 1 << 20;
    let digits: String = options.keys().filter(|key| key.parse::<u8>().is_ok()).collect();
    let lines = |side| {
        let count = options.text(side).or_else(|| options.text("C")).unwrap_or_else(|| format!("0{digits}"));
        count.parse().map_or(ALL, |count: usize| count.min(ALL))
    };
    let is_known = options.keys().all(|key| listed(LAID_OUT, key) || key.parse::<u8>().is_ok())
        && options.text("color").is_none_or(|when| when != "always")
        && !(options.has("S") && options.has("v"));
    let extent = match (options.has("o"), options.has("m S f")) {
        _ if !is_known => Extent::Unknown,
        (true, false) if !options.has("w v") => Extent::Group(0),
        (true, _) => Extent::Unknown,
        (false, true) => Extent::SomeLines,
        (false, false) => Extent::Line,
    };
    let is_named = options.last_of("h H").map_or(paths(options).len() > 1, |last| last == "H");
    Layout { extent, context: (lines("B"), lines("A")), is_numbered: options.last_of("n N") == Some("n"), is_named }
}

fn line_filter(options: &Options, search: Search, paths: Vec<Arg>) -> Op {
    let prints_lines = paths.len() <= 1
        && options
            .keys()
            .all(|key| listed(&["e", "E", "P", "F", "i", "v", "w", "x", "s", "a", "h", "z", "color"], key));
    Op::Filter(if prints_lines { Filter::Select(search) } else { Filter::Report(search) }, paths)
}

fn outcome(options: &Options, search: Search, paths: Vec<Arg>) -> Vec<Op> {
    match () {
        () if options.has("l") && !paths.is_empty() => vec![Op::ListMatches(search, paths)],
        () if options.has("l L c q files-without-match") => vec![Op::Unknown],
        () => then(touch_all(&Action::Search(Rc::new(search)), &paths), Op::Unknown),
    }
}
