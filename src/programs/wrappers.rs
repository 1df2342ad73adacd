//! Programs that run another program.

use super::options::Options;
use super::*;
use crate::syntax::is_name;

/// A wrapper's options are written as for [`Options`], under these keys where it has them: `chdir` for the
/// directory to run in, `clear` for an empty environment, `unset` for a variable to drop, `split` for a string of
/// further arguments, `shell` for a command line, and `query` for options with which nothing runs.
struct Wrapper {
    names: &'static str,
    /// The subcommands that run a program, if it has subcommands.
    subcommands: &'static str,
    options: &'static str,
    /// Operands before the command, such as the duration of `timeout`.
    skipped: usize,
}

const fn wrapper(names: &'static str, options: &'static str, skipped: usize) -> Wrapper {
    Wrapper { names, subcommands: "", options, skipped }
}

const fn runner(names: &'static str, subcommands: &'static str, options: &'static str) -> Wrapper {
    Wrapper { names, subcommands, options, skipped: 0 }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("sudo doas run0 pkexec", "u,user= g,group= h,host= p,prompt= C= R= T= U= r= t= chdir,D= query,l,v,K,V", 0),
    wrapper("env", "chdir,C= clear,i,ignore-environment unset,u= split,S,split-string= P= a,argv0=", 0),
    wrapper("timeout", "s,signal= k,kill-after=", 1),
    wrapper("nice", "n,adjustment=", 0),
    wrapper("ionice", "c,class= n,classdata= query,p,pid", 0),
    wrapper("chrt taskset", "query,p,pid", 1),
    wrapper("stdbuf", "i,input= o,output= e,error=", 0),
    wrapper("time", "f,format= o,output=", 0),
    wrapper("flock", "w,wait,timeout= E= shell,c,command=", 1),
    wrapper("strace ltrace", "o= e= s= p= u= E=", 0),
    wrapper("caffeinate", "t= w=", 0),
    wrapper("nohup setsid unbuffer chronic fakeroot eatmydata arch xcrun noglob nocorrect", "", 0),
    wrapper("busybox toybox coreutils shx cross-env", "", 0),
    wrapper("dotenv", "e= v= c?", 0),
    wrapper("npx bunx pnpx uvx", "p,package= from= with= shell,c,call=", 0),
    wrapper("su runuser", "shell,c,command= s= g= u,user=", 1),
    wrapper("script", "shell,c,command=", 1),
    runner("uv", "run", "with= p,python= project= chdir,directory= env-file= extra= group= package="),
    runner("poetry pipenv pdm hatch rye pixi dotenvx op doppler", "run", "e= f= env-file="),
    runner("conda mamba micromamba", "run", "n,name= p,prefix= chdir,cwd="),
    runner("bundle rbenv pyenv asdf mise", "exec", ""),
];

pub fn knows(name: &str) -> bool {
    WRAPPERS.iter().any(|wrapper| listed(wrapper.names, name))
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    let Some(wrapper) = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, call.name)) else { return Vec::new() };
    let args = match call.args.split_first() {
        _ if wrapper.subcommands.is_empty() => call.args,
        Some((subcommand, rest)) if listed(wrapper.subcommands, &subcommand.text) => rest,
        _ => return vec![Op::Opaque],
    };
    let options = Options::leading(wrapper.options, args);
    // `flock FILE -c LINE` and `su USER -c LINE` have options after the operand.
    let late = Options::leading(wrapper.options, options.from(wrapper.skipped));
    if let Some(line) = options.value("shell").or_else(|| late.value("shell")) {
        return vec![Op::Shell(Shell::running(line))];
    }
    let split = options.value("split").into_iter().flat_map(|string| {
        shell_words::split(&string.text).unwrap_or_default().into_iter().map(move |word| string.with(word))
    });
    let mut argv: Vec<Arg> = split.chain(late.operands).collect();
    let mut run = Run { directory: options.value("chdir"), clears_environment: options.has("clear"), ..Run::default() };
    run.environment.extend(options.values("unset").map(|name| (name.text.clone(), None)));
    let mut settings = 0;
    for arg in &argv {
        match arg.text.split_once('=').filter(|(name, _)| is_name(name)) {
            Some((name, value)) => run.environment.push((name.to_owned(), Some(value.to_owned()))),
            None if arg.text == "-" => run.clears_environment = true,
            None => break,
        }
        settings += 1;
    }
    run.argv = argv.split_off(settings);
    if run.argv.is_empty() || options.has("query") || options.only_informs() {
        return vec![Op::Unknown];
    }
    // The wrapper itself may fail, or end the command early.
    vec![Op::Run(run), Op::MayFail]
}
