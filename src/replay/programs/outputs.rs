//! The options with which other programs write a file or empty a folder, as table rows.

use super::form::Word::{Any, Is};
use super::form::{Form, form};
use super::options::Options;
use super::writers::overwrite;
use super::*;

/// In `options`, the key `out` is for a file that is replaced, and `into` for a folder that is emptied.
pub(super) struct Tool {
    pub names: &'static [&'static str],
    options: &'static str,
    /// When it does so.
    form: Form<'static>,
    operand: Operand,
}

/// What its last operand is.
#[derive(PartialEq)]
enum Operand {
    Other,
    Output,
    /// The folder of a virtual environment, which is emptied.
    Environment,
}

const fn when(names: &'static [&'static str], options: &'static str, form: Form<'static>) -> Tool {
    Tool { names, options, form, operand: Operand::Other }
}

const fn always(names: &'static [&'static str], options: &'static str) -> Tool {
    when(names, options, form(&[]))
}

const BUILD: Form<'_> = form(&[Is(&["build"])]);
const CLEAR: &str = "clear,c p,python= prompt=";

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    always(&["iconv", "shuf", "pandoc", "patch", "gpg", "age", "base64", "dot", "psql"], "out,o,output="),
    always(&["pg_dump", "pg_dumpall"], "out,f,file="),
    always(&["mysqldump", "mariadb-dump"], "out,r,result-file= p?"),
    always(&["curl"], "out,dump-header,cookie-jar,trace,trace-ascii,stderr="),
    always(&["wget"], "out,output-file="),
    when(&["docker", "podman"], "out,o,output=", form(&[Is(&["save", "export"])])),
    Tool { operand: Operand::Output, ..when(&["ffmpeg"], "y", form(&[Any]).with(&["y"])) },
    Tool { operand: Operand::Output, ..when(&["convert", "magick", "pdftotext", "xxd"], "l= s= c= g=", form(&[Any, Any])) },
    when(&["vite"], "into,outDir= emptyOutDir", BUILD.with(&["emptyOutDir"])),
    when(&["webpack"], "into,o,output-path= output-clean", form(&[]).with(&["output-clean"])),
    when(&["tsup", "tsdown"], "into,d,out-dir= clean", form(&[]).with(&["clean"])),
    when(&["babel"], "into,d,out-dir= delete-dir-on-start", form(&[]).with(&["delete-dir-on-start"])),
    when(&["hugo"], "into,d,destination= cleanDestinationDir", form(&[]).with(&["cleanDestinationDir"])),
    when(&["jekyll", "mkdocs", "mdbook", "zensical"], "into,d,destination,site-dir,dest-dir= dirty", BUILD.unless(&["dirty"])),
    when(&["storybook", "ng", "astro", "docusaurus"], "into,o,output-dir,output-path,outDir,out-dir=", BUILD),
    always(&["pytest"], "into,basetemp="),
    when(&["cargo"], "into,target-dir= n,dry-run", form(&[Is(&["clean"])]).unless(&["n"])),
    Tool { operand: Operand::Environment, ..when(&["venv", "virtualenv"], CLEAR, form(&[Any]).with(&["clear"])) },
    Tool { operand: Operand::Environment, ..when(&["uv"], CLEAR, form(&[Is(&["venv"]), Any]).with(&["clear"])) },
];

fn tool(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| listed(tool.names, name))
}

pub(super) fn knows(name: &str) -> bool {
    tool(name).is_some()
}

/// What the call replaces, besides whatever else it does.
pub(super) fn replaced(call: &Call<'_>) -> Vec<Op> {
    let Some(tool) = tool(call.name) else { return Vec::new() };
    let options = Options::parse(tool.options, call.args);
    if !tool.form.fits(&options) || options.only_informs() {
        return Vec::new();
    }
    let last = |operand| options.operands.last().filter(|_| tool.operand == operand);
    let files = options.values("out").chain(last(Operand::Output));
    let files =
        files.filter(|file| !listed(&["-", "%"], &file.text)).map(|file| overwrite(file.clone(), Data::Unknown));
    let folders = options.values("into").chain(last(Operand::Environment));
    files.chain(folders.cloned().map(Op::Clear)).collect()
}
