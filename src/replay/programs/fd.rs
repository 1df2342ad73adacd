//! fd, as the `find` that does the same.

use super::find::Find;
use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[(&["fd", "fdfind"], fd)];

const SPEC: &str = "H,hidden I,no-ignore,no-ignore-vcs u,unrestricted g,glob F,fixed-strings p,full-path 0,print0 L,follow \
    d,max-depth= min-depth= exact-depth= E,exclude= t,type= e,extension= S,size= changed-within= changed-before= o,owner= \
    c,color= j,threads= max-results= search-path= base-directory= ignore-file= batch-size= and= path-separator=";
/// fd leaves out what git ignores, which these nearly always are.
const IGNORED: &[&str] = &["node_modules", "target", "dist", "build", "__pycache__", "venv", ".venv", ".git"];

fn fd(call: &Call<'_>) -> Vec<Op> {
    let at = call.args.iter().position(|arg| listed(&["-x", "--exec", "-X", "--exec-batch"], &arg.text));
    let (before, after) = call.args.split_at(at.unwrap_or(call.args.len()));
    let mut parts = after.get(1..).unwrap_or_default().splitn(2, |arg| arg.text == ";");
    let (command, rest) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let options = Options::parse(SPEC, &[before, rest].concat());

    let mut words = tests(&options);
    if command.is_empty() {
        words.push(if options.has("0") { "-print0" } else { "-print" }.to_owned());
    } else {
        // `{.}` and `{/}` are other paths, which aren't worked out.
        let is_placed = command.iter().any(|arg| arg.text.contains('{'));
        words.extend(
            ["-exec".to_owned()].into_iter().chain(texts(command)).chain((!is_placed).then(|| "{}".to_owned())),
        );
        let is_batched =
            listed(&["-X", "--exec-batch"], &after[0].text) && words.last().is_some_and(|last| last == "{}");
        words.push(if is_batched { "+" } else { ";" }.to_owned());
    }
    let roots = options.from(1).iter().chain(options.values("search-path base-directory")).cloned();
    vec![Op::Find(Find::parse(&Vec::from_iter(roots.chain(words.into_iter().map(Arg::new)))))]
}

fn tests(options: &Options) -> Vec<String> {
    let mut words =
        vec!["-mindepth".to_owned(), options.text("min-depth exact-depth").unwrap_or_else(|| "1".to_owned())];
    let mut add = |test: &[&str]| words.extend(test.iter().map(|word| (*word).to_owned()));
    options.values("d exact-depth").for_each(|depth| add(&["-maxdepth", &depth.text]));
    options.values("E").for_each(|glob| add(&["-exclude", "-name", glob.text.trim_matches('/')]));
    IGNORED.iter().filter(|_| !options.has("I u")).for_each(|name| add(&["-exclude", "-name", name]));
    add(if options.has("H u") { &[] } else { &["-nohidden"] });
    add(if options.has("L") { &["-L"] } else { &["-H"] });
    let kinds: String = options.values("t").filter_map(|kind| kind.text.chars().next()).collect();
    if kinds.contains('e') {
        add(&["-empty"]);
    } else if !kinds.is_empty() {
        add(&["-type", &kinds.replace('x', "f")]);
    }
    let endings = Vec::from_iter(options.values("e").map(|ending| ending.text.trim_start_matches('.')));
    if !endings.is_empty() {
        add(&["-iname", &format!("*.@({})", endings.join("|"))]);
    }
    match options.word(0) {
        "" | "." | ".*" => {}
        pattern if options.has("g") => add(&[if options.has("p") { "-ipath" } else { "-iname" }, pattern]),
        pattern if options.has("F") => add(&["-iname", &format!("*{pattern}*")]),
        pattern if options.has("p") => add(&["-iregex", &format!(".*({pattern}).*")]),
        pattern => match pattern.strip_prefix('^') {
            Some(start) => add(&["-iregex", &format!(".*/({start})[^/]*")]),
            None => add(&["-iregex", &format!(".*/[^/]*({pattern})[^/]*")]),
        },
    }
    words
}
