//! grep, ripgrep and their like.

use std::rc::Rc;

use super::filter::Filter;
use super::options::Options;
use super::*;
use crate::effect::{Action, Reach, Search};
use crate::value::pattern::Case;
use crate::value::regex::{self, Flavor};

pub const PROGRAMS: Family =
    &[(&["grep", "egrep", "fgrep", "zgrep", "ggrep", "ugrep"], grep), (&["rg", "ag", "ack"], ripgrep)];

const SHARED: &str = "e,regexp= f,file= F,fixed-strings i,ignore-case v,invert-match w,word-regexp x,line-regexp \
                      l,files-with-matches files-without-match c,count q,quiet,silent m,max-count= A,after-context= \
                      B,before-context= C,context= color,colour?";

fn grep(call: &Call<'_>) -> Vec<Op> {
    let spec = "r,R,recursive,dereference-recursive E,P,extended-regexp,perl-regexp include= exclude= exclude-dir= d=";
    let options = Options::parse(&format!("{SHARED} {spec}"), call.args);
    let flavor = match call.name {
        _ if options.has("F") || call.name == "fgrep" => Flavor::Fixed,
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
                r,replace= j,threads= M,max-columns= d,max-depth= sort=";
    let options = Options::parse(&format!("{SHARED} {spec}"), call.args);
    if options.has("files") {
        return vec![Op::Unknown];
    }
    let unrestricted = options.keys().filter(|key| *key == "u").count();
    let mut search = search(&options, if options.has("F") { Flavor::Fixed } else { Flavor::Extended });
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
    let lines = given.iter().flat_map(|pattern| pattern.text.split('\n'));
    let any = lines.map(|line| regex::translate(line, flavor)).collect::<Vec<_>>().join("|");
    let expression = match () {
        // The patterns are in a file, so any line may match.
        () if options.has("f") => String::new(),
        () if options.has("x") => format!("^(?:{any})$"),
        () if options.has("w") => format!(r"\b(?:{any})\b"),
        () => any,
    };
    Search {
        expression,
        case: if options.has("i S") { Case::Folded } else { Case::Exact },
        inverted: options.has("v") && !options.has("f"),
        include: Vec::new(),
        exclude: Vec::new(),
        reach: Reach { hidden: true, ignored: true },
        is_sweeping: false,
    }
}

fn line_filter(options: &Options, search: Search, paths: Vec<Arg>) -> Op {
    let prints_lines = paths.len() <= 1
        && options.keys().all(|key| listed(&["e", "E", "F", "i", "v", "w", "x", "s", "a", "h", "z", "color"], key));
    Op::Filter(if prints_lines { Filter::Select(search) } else { Filter::Report(search) }, paths)
}

fn outcome(options: &Options, search: Search, paths: Vec<Arg>) -> Vec<Op> {
    match () {
        () if options.has("l") && !paths.is_empty() => vec![Op::ListMatches(search, paths)],
        () if options.has("l L c q files-without-match") => vec![Op::Unknown],
        () => then(touch_all(&Action::Search(Rc::new(search)), &paths), Op::Unknown),
    }
}
