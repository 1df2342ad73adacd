//! make's own arguments.

use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[(&["make"], make)];

#[derive(PartialEq)]
pub struct Make {
    pub directories: Vec<Arg>,
    /// Empty for the usual makefile.
    pub files: Vec<Arg>,
    pub goals: Vec<String>,
    /// Variables from the command line, which the makefile can't change.
    pub overrides: Vec<(String, String)>,
    /// Whether it goes on after a command has failed.
    pub goes_on: bool,
    /// With `-n`, `-q` or `-t`, only the commands run that begin with `+` or start make again.
    pub rehearses: bool,
}

pub(super) const MAKE: &str = "C,directory= f,file,makefile= I,include-dir= E,eval= o,old-file,assume-old= \
    W,what-if,new-file,assume-new= j,jobs? l? O,output-sync? n,dry-run,just-print,recon q,question t,touch version,v \
    silent no-print-directory always-make keep-going ignore-errors .";

fn make(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse(MAKE, call.args);
    if options.only_informs() {
        return vec![Op::Unknown];
    }
    let mut make = Make {
        directories: options.values("C").cloned().collect(),
        files: options.values("f").cloned().collect(),
        goals: Vec::new(),
        overrides: Vec::new(),
        goes_on: options.has("i k ignore-errors keep-going"),
        rehearses: options.has("n q t"),
    };
    for word in texts(&options.operands) {
        match word.split_once('=') {
            Some((name, value)) => make.overrides.push((name.trim_end_matches(':').to_owned(), value.to_owned())),
            // The count of `-j 4`.
            None if word.parse::<u32>().is_ok() => {}
            None => make.goals.push(word),
        }
    }
    vec![Op::Start(Start::Make(make)), Op::Opaque]
}
