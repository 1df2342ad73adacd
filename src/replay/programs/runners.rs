//! The arguments of the task runners other than make and npm.

use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[
    (&["just"], just),
    (&["task", "go-task"], task),
    (&["composer", "composer.phar"], composer),
    (&["turbo"], turbo),
    (&["lerna"], lerna),
    (&["nx"], nx),
];

/// A call of just or Task.
#[derive(PartialEq)]
pub struct Recipes {
    /// `None`: the usual one, here or above.
    pub file: Option<Arg>,
    pub directory: Option<Arg>,
    /// Variables from the command line.
    pub overrides: Vec<(String, String)>,
    /// The recipes, and for just the arguments of each.
    pub words: Vec<String>,
    /// What Task is given after `--`.
    pub args: Vec<String>,
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=').filter(|(name, _)| text::is_name(&name.replace('-', "_")))?;
    Some((name.to_owned(), value.to_owned()))
}

fn just(call: &Call<'_>) -> Vec<Op> {
    const SPEC: &str = "f,justfile= d,working-directory= E,dotenv-path= c,command yes quiet verbose unstable no-dotenv \
        looks,n,dry-run,l,list,s,show,summary,dump,json,evaluate,variables,groups,e,edit,fmt,init,h,help,V,version,usage .";
    // `--set NAME VALUE` is the one option with two values.
    let (mut args, mut rest) = (Vec::new(), call.args);
    while let Some(first) = rest.split_off_first() {
        args.push(match (first.text == "--set").then(|| rest.split_off(..2)).flatten() {
            Some([name, value]) => name.with(format!("{}={}", name.text, value.text)),
            _ => first.clone(),
        });
    }
    let options = Options::leading(SPEC, &args);
    let words = texts(&options.operands);
    let overrides: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
    let (file, directory, words) = (options.value("f"), options.value("d"), words[overrides.len()..].to_vec());
    match options.last_of("looks c") {
        Some("c") => vec![Op::Run(Run::of(&options.operands))],
        Some(_) => vec![Op::Unknown],
        None => {
            vec![Op::Start(Start::Just(Recipes { file, directory, overrides, words, args: Vec::new() })), Op::Opaque]
        }
    }
}

fn task(call: &Call<'_>) -> Vec<Op> {
    const SPEC: &str = "t,taskfile= d,dir= C,concurrency= I,interval= o,output= yes force parallel silent verbose watch \
        looks,n,dry,l,list,a,list-all,summary,status,i,init,h,help,version .";
    let options = Options::parse(SPEC, call.args);
    let mut words = texts(&options.operands);
    let args = words.split_off(options.dashes.unwrap_or(words.len()));
    let overrides = words.iter().filter_map(|word| assignment(word)).collect();
    words.retain(|word| assignment(word).is_none());
    let recipes = Recipes { file: options.value("t"), directory: options.value("d"), overrides, words, args };
    if options.has("looks") { vec![Op::Unknown] } else { vec![Op::Start(Start::Task(recipes)), Op::Opaque] }
}

fn composer(call: &Call<'_>) -> Vec<Op> {
    const AUTOLOAD: [&str; 2] = ["pre-autoload-dump", "post-autoload-dump"];
    let options = Options::parse(
        "d,working-dir= timeout= no-scripts dry-run l,list no-interaction no-dev dev quiet .",
        call.args,
    );
    let (scripts, args) = match options.word(0) {
        "exec" => return vec![Op::Run(Run::of(options.from(1))), Op::Opaque],
        _ if options.has("no-scripts dry-run l") || options.only_informs() => return vec![Op::Opaque],
        "run" | "run-script" => (vec![options.word(1)], options.from(2)),
        "install" | "i" => ([&["pre-install-cmd"], &AUTOLOAD[..], &["post-install-cmd"]].concat(), &[][..]),
        "update" | "u" | "upgrade" | "require" | "remove" => {
            ([&["pre-update-cmd"], &AUTOLOAD[..], &["post-update-cmd"]].concat(), &[][..])
        }
        "dump-autoload" | "dumpautoload" => (AUTOLOAD.into(), &[][..]),
        name => (vec![name], options.from(1)),
    };
    let scripts = scripts.into_iter().map(str::to_owned).collect();
    let package = Package { directory: options.value("d"), scripts, args: args.to_vec(), ..Package::default() };
    vec![Op::Start(Start::Composer(package)), Op::Opaque]
}

fn turbo(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse(
        "F,filter= cwd= concurrency= dry,dry-run,graph force parallel only continue affected .",
        call.args,
    );
    if options.has("dry") || options.only_informs() {
        return vec![Op::Unknown];
    }
    let (tasks, args) = options.operands.split_at(options.dashes.unwrap_or(options.operands.len()));
    let scripts = texts(tasks).split_off(usize::from(listed(&["run", "watch"], options.word(0))).min(tasks.len()));
    let package = Package { directory: options.value("cwd"), args: args.to_vec(), ..in_workspaces(&options, scripts) };
    vec![Op::Start(Start::Turbo(package))]
}

fn lerna(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("F,scope= concurrency= parallel stream", call.args);
    let package = match options.word(0) {
        "run" => in_workspaces(&options, vec![options.word(1).to_owned()]),
        "exec" => Package { otherwise: options.from(1).to_vec(), ..in_workspaces(&options, Vec::new()) },
        _ => return vec![Op::Opaque],
    };
    vec![Op::Start(Start::Package(package))]
}

/// Only the targets that are scripts of a `package.json`.
fn nx(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("t,target,targets= p,projects= c,configuration=", call.args);
    let (workspace, scripts) = match options.word(0) {
        "run" => options.word(1).split_once(':').unwrap_or(("*", options.word(1))),
        "run-many" | "affected" => ("*", options.values("t").next().map_or("", |targets| &targets.text)),
        target => (options.word(1), target),
    };
    let workspaces = Vec::from_iter((!workspace.is_empty()).then(|| workspace.to_owned()));
    let scripts = scripts.split(',').map(str::to_owned).collect();
    vec![Op::Start(Start::Package(Package { workspaces, scripts, ..Package::default() }))]
}

/// A filter that goes by dependencies, changes or what to leave out may choose any workspace.
fn in_workspaces(options: &Options, scripts: Vec<String>) -> Package {
    let mut workspaces: Vec<String> = options.values("F").map(|filter| filter.text.clone()).collect();
    if workspaces.is_empty() || workspaces.iter().any(|filter| filter.contains(['!', '[']) || filter.contains("...")) {
        workspaces = vec!["*".to_owned()];
    }
    Package { workspaces, scripts, ..Package::default() }
}
