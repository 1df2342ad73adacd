//! Code in other languages: the calls that remove, move, write or shell out, where their path can be worked out.

mod calls;
mod evaluate;
pub mod lexer;
mod library;
mod object;

pub use evaluate::plan;
pub use library::Surroundings;

use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[
    ("python pypy", python),
    ("node nodejs tsx ts-node deno", node),
    ("perl", |call| line_processor(call, "e,E= i? M,m? I= F?")),
    ("ruby", |call| line_processor(call, "e= i? r= I= F? C= E,encoding=")),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    /// Perl and Ruby, read as far as their calls look like Python's.
    Other,
}

impl Language {
    /// The interpreter that a script without a `#!` line is probably for, by its extension.
    pub fn interpreter_for(path: &str) -> Option<&'static str> {
        match path.rsplit_once('.')?.1 {
            "py" => Some("python"),
            "js" | "mjs" | "cjs" | "ts" => Some("node"),
            _ => None,
        }
    }
}

fn code(language: Language, inline: Option<Arg>, operands: &[Arg]) -> Vec<Op> {
    let (source, args) = match (inline, operands.split_first()) {
        (Some(text), _) => (Source::Text(text), operands),
        (None, Some((file, args))) if file.text != "-" => (Source::File(file.clone()), args),
        (None, rest) => (Source::Input, rest.map_or(operands, |(_, args)| args)),
    };
    vec![Op::Code { language, source, args: args.to_vec() }, Op::Opaque]
}

fn python(call: &Call<'_>) -> Vec<Op> {
    // Whatever follows the value of -c or -m belongs to the code.
    let end = call
        .args
        .iter()
        .position(|arg| listed("-c -m", &arg.text))
        .map_or(call.args.len(), |at| call.args.len().min(at + 2));
    let mut options = Options::leading("c= m= W= X= version,V", &call.args[..end]);
    options.operands.extend_from_slice(&call.args[end..]);
    match options.value("m") {
        _ if options.only_informs() => vec![Op::Unknown],
        Some(module) if module.text == "django" => hazards::plan(&Call { name: "django", args: &options.operands }),
        Some(_) => vec![Op::Opaque],
        None if name_of(options.word(0)) == "manage.py" => {
            hazards::plan(&Call { name: "manage.py", args: options.from(1) })
        }
        None => code(Language::Python, options.value("c"), &options.operands),
    }
}

fn node(call: &Call<'_>) -> Vec<Op> {
    let args: Vec<Arg> = match call.args.split_first() {
        Some((first, rest)) if call.name == "deno" && first.text == "eval" => [&[Arg::new("-e")], rest].concat(),
        Some((first, rest)) if call.name == "deno" && first.text == "run" => rest.to_vec(),
        _ => call.args.iter().map(|arg| if arg.text == "-pe" { arg.with("-e") } else { arg.clone() }).collect(),
    };
    let options = Options::leading(
        "e,p,eval,print= r,require,import,loader= input-type= env-file= check,c test version,v",
        &args,
    );
    if options.has("check test") || options.only_informs() {
        return vec![Op::Opaque];
    }
    code(Language::JavaScript, options.value("e"), &options.operands)
}

/// Perl and Ruby, which can also run their code on each line of some files.
fn line_processor(call: &Call<'_>, spec: &str) -> Vec<Op> {
    let options = Options::leading(spec, call.args);
    let files = options.from(usize::from(!options.has("e")));
    let mut ops = match () {
        () if options.has("i") => files.iter().cloned().map(Op::Edit).collect(),
        () if options.has("n p") => touch_all(&crate::effect::Action::Read, files),
        () => Vec::new(),
    };
    let lines = options.values("e").cloned().reduce(|all, line| all.with([all.text.as_str(), &line.text].join("\n")));
    ops.extend(code(Language::Other, lines, &options.operands));
    ops
}
