//! The programs that run a script, and how a file that is run by its path finds its own.

use super::options::Options;
use super::*;

pub struct Interpreter {
    pub names: &'static [&'static str],
    /// The endings of the scripts that are taken to be its own where they have no `#!` line.
    extensions: &'static [&'static str],
    pub plan: Planner,
    /// Whether it is a Unix shell.
    pub is_shell: bool,
}

const fn interpreter(
    names: &'static [&'static str],
    extensions: &'static [&'static str],
    plan: Planner,
) -> Interpreter {
    Interpreter { names, extensions, plan, is_shell: false }
}

pub const INTERPRETERS: &[Interpreter] = &[
    Interpreter {
        is_shell: true,
        ..interpreter(&["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"], &[], shells::shell)
    },
    interpreter(&["python", "pypy", "py"], &["py"], python),
    interpreter(&["node", "nodejs", "tsx", "ts-node", "deno"], &["js", "mjs", "cjs", "ts"], node),
    interpreter(&["perl"], &["pl"], |call| line_processor(call, "e,E= i? M,m? I= F? .")),
    interpreter(&["ruby"], &["rb"], |call| line_processor(call, "e= i? r= I= F? C= E,encoding= .")),
    interpreter(&["pwsh", "powershell"], &["ps1"], powershell::plan),
    interpreter(&["cmd"], &["bat", "cmd"], windows::cmd),
];

pub fn named(name: &str) -> Option<&'static Interpreter> {
    INTERPRETERS.iter().find(|interpreter| interpreter.names.contains(&name))
}

/// The command that runs the script at `path`, whose text begins with `start`. Without a `#!` line a shell runs it
/// itself, but one that is named for another language is read as its author meant it.
pub fn command_for(path: &str, start: &str) -> Option<Vec<Arg>> {
    let words: Vec<&str> = match start.trim_start_matches('\u{feff}').strip_prefix("#!") {
        Some(rest) => {
            let belongs_to_env = |word: &&str| word.ends_with("/env") || word.starts_with('-') || word.contains('=');
            rest.lines().next()?.split_whitespace().skip_while(belongs_to_env).collect()
        }
        None => {
            let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
            let owner = INTERPRETERS.iter().find(|interpreter| listed(interpreter.extensions, &extension));
            vec![owner.map_or("sh", |interpreter| interpreter.names[0])]
        }
    };
    let (program, args) = words.split_first()?;
    let name = name_of(program);
    is_known(&name).then(|| std::iter::once(name.as_str()).chain(args.iter().copied()).map(Arg::new).collect())
}

/// The languages whose code is searched for calls, without following its control flow.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    /// These two are read as far as their calls look like Python's, and for the commands that they run.
    Perl,
    Ruby,
}

fn code(language: Language, inline: Option<Arg>, operands: &[Arg], settings: Vec<Arg>) -> Vec<Op> {
    let (source, args) = match (inline, operands.split_first()) {
        (Some(text), _) => (Source::Text(text), operands),
        (None, Some((file, args))) if file.text != "-" => (Source::File(file.clone()), args),
        (None, rest) => (Source::Input, rest.map_or(operands, |(_, args)| args)),
    };
    vec![Op::Start(Start::Code(Code { language, source, args: args.to_vec(), settings })), Op::Opaque]
}

fn python(call: &Call<'_>) -> Vec<Op> {
    // Whatever follows the value of -c or -m belongs to the code.
    let end = call
        .args
        .iter()
        .position(|arg| listed(&["-c", "-m"], &arg.text))
        .map_or(call.args.len(), |at| call.args.len().min(at + 2));
    let mut options = Options::leading("c= m= W= X= version,V .", &call.args[..end]);
    options.operands.extend_from_slice(&call.args[end..]);
    match options.value("m") {
        _ if options.only_informs() => vec![Op::Unknown],
        Some(module) if hazards::knows(&module.text) || outputs::knows(&module.text) => {
            vec![Op::Run(Run::of(&[&[module], options.from(0)].concat()))]
        }
        Some(module) if module.text == "zipfile" && options.word(0) == "-e" && options.operands.len() == 3 => {
            vec![Op::Run(Run::of(&["unzip", "-o", options.word(1), "-d", options.word(2)].map(Arg::new)))]
        }
        Some(module) if listed(&["json.tool", "base64"], &module.text) => {
            vec![Op::Filter(filter::Filter::Unknown, Options::parse("indent=", &options.operands).operands), Op::Opaque]
        }
        Some(_) => vec![Op::Opaque],
        None if name_of(options.word(0)) == "manage.py" => {
            hazards::plan(&Call { name: "manage.py", args: options.from(1), ..*call })
        }
        None => code(Language::Python, options.value("c"), &options.operands, Vec::new()),
    }
}

fn node(call: &Call<'_>) -> Vec<Op> {
    let args: Vec<Arg> = match call.args.split_first() {
        Some((first, rest)) if call.name == "deno" && first.text == "eval" => [&[Arg::new("-e")], rest].concat(),
        Some((first, rest)) if call.name == "deno" && first.text == "run" => rest.to_vec(),
        _ => call.args.iter().map(|arg| if arg.text == "-pe" { arg.with("-p") } else { arg.clone() }).collect(),
    };
    let options = Options::leading(
        "e,eval= p,print= r,require,import,loader= input-type= env-file,env-file-if-exists= C,conditions= check,c test version,v .",
        &args,
    );
    if options.has("check test") || options.only_informs() {
        return vec![Op::Opaque];
    }
    let preloaded =
        options.values("r").filter(|module| module.text == "dotenv/config").map(|module| module.with(".env"));
    let settings = options.values("env-file").cloned().chain(preloaded).collect();
    // `-p` prints what the last statement comes to.
    let printing = |code: Arg| {
        let (before, last) = code.text.trim_end_matches([';', ' ', '\n']).rsplit_once(';').unwrap_or(("", &code.text));
        let is_name = last.trim().starts_with("process.env");
        if is_name { code.with(format!("{before};console.log({last})")) } else { code }
    };
    let inline = options.value("p").map(printing).or(options.value("e"));
    code(Language::JavaScript, inline, &options.operands, settings)
}

/// Perl and Ruby, which can also run their code on each line of some files.
fn line_processor(call: &Call<'_>, spec: &str) -> Vec<Op> {
    let options = Options::leading(spec, call.args);
    let files = options.from(usize::from(!options.has("e")));
    let mut ops = match () {
        () if options.has("i") => files.iter().cloned().map(Op::Edit).collect(),
        () if options.has("n p") && files.is_empty() => vec![Op::ShowInput],
        () if options.has("n p") => touch_all(&crate::effect::Action::Read, files),
        () => Vec::new(),
    };
    let lines = options.values("e").cloned().reduce(|all, line| all.with([all.text.as_str(), &line.text].join("\n")));
    ops.extend(code(
        if call.name == "ruby" { Language::Ruby } else { Language::Perl },
        lines,
        &options.operands,
        Vec::new(),
    ));
    ops
}
