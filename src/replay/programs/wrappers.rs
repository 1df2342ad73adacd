//! Programs that run another program.

use super::options::Options;
use super::*;
use crate::value::text::is_name;

/// A wrapper's options are written as for [`Options`], under these keys where it has them: `chdir` for the
/// directory to run in, `clear` for an empty environment, `unset` for a variable to drop, `split` for a string of
/// further arguments, `shell` for a command line, `env-file` for a file of variables, and `query` for options with which nothing runs.
pub(super) struct Wrapper {
    pub names: &'static [&'static str],
    /// The subcommands that run a program, if it has subcommands.
    subcommands: &'static [&'static str],
    pub options: &'static str,
    /// Operands before the command, such as the duration of `timeout`.
    skipped: usize,
    brings: Brings,
}

/// What a wrapper puts into the environment without being told.
#[derive(Clone, Copy, PartialEq)]
enum Brings {
    Nothing,
    /// `.env`, unless it is given another file.
    Settings,
    Secrets,
}

const fn wrapper(names: &'static [&'static str], options: &'static str, skipped: usize) -> Wrapper {
    Wrapper { names, subcommands: &[], options, skipped, brings: Brings::Nothing }
}

const fn runner(
    names: &'static [&'static str],
    subcommands: &'static [&'static str],
    options: &'static str,
) -> Wrapper {
    Wrapper { names, subcommands, options, skipped: 0, brings: Brings::Nothing }
}

#[rustfmt::skip]
pub(super) const WRAPPERS: &[Wrapper] = &[
    wrapper(&["sudo", "doas", "run0", "pkexec"],
        "u,user= g,group= h,host= p,prompt= C,close-from= R,chroot= T,command-timeout= U,other-user= r,role= t,type= \
         chdir,D= query,l,v,K,V preserve-env? non-interactive set-home login stdin .", 0),
    wrapper(&["env"], "chdir,C= clear,i,ignore-environment unset,u= split,S,split-string= P= a,argv0= .", 0),
    wrapper(&["timeout"], "s,signal= k,kill-after= foreground preserve-status verbose .", 1),
    wrapper(&["nice"], "n,adjustment= .", 0),
    wrapper(&["ionice"], "c,class= n,classdata= query,p,pid,P,pgid,u,uid= .", 0),
    wrapper(&["chrt", "taskset"], "query,p,pid cpu-list .", 1),
    wrapper(&["stdbuf"], "i,input= o,output= e,error= .", 0),
    wrapper(&["time"], "f,format= o,output= verbose .", 0),
    wrapper(&["flock"], "w,wait,timeout= E,conflict-exit-code= shell,c,command= nonblock exclusive shared .", 1),
    wrapper(&["strace", "ltrace"], "o= e= s= p= u= E= a= b= I= O= P= S= U= X= .", 0),
    wrapper(&["caffeinate"], "t= w= .", 0),
    wrapper(&["sshpass"], "p= f= d= P= .", 0),
    wrapper(&["xvfb-run"], "s,server-args= n,server-num= e= f= p= w= auto-servernum .", 0),
    wrapper(&["systemd-run"],
        "u,unit= p,property= E,setenv= H,host= M,machine= chdir,working-directory= user system scope wait pipe pty \
         collect quiet same-dir .", 0),
    wrapper(&["nohup", "setsid", "unbuffer", "chronic", "fakeroot", "eatmydata", "arch", "xcrun", "noglob",
              "nocorrect", "valgrind", "systemd-inhibit", "dbus-run-session", "unshare"], "", 0),
    wrapper(&["busybox", "toybox", "coreutils", "shx", "cross-env"], "", 0),
    wrapper(&["dotenv", "env-cmd"], "env-file,e,f,file= v= c? override .", 0).bringing(Brings::Settings),
    wrapper(&["npx", "bunx", "pnpx", "uvx"],
        "p,package= from= with= w,workspace= shell,c,call= yes no no-install quiet bun .", 0),
    wrapper(&["script"], "shell,c,command= .", 1),
    runner(&["uv"], &["run"],
        "w,with= with-requirements= with-editable= p,python= project= chdir,directory= env-file= extra= group= \
         only-group= no-group= package= index= i,index-url= cache-dir= config-file= f= P= C= script,s module,m frozen \
         locked no-sync no-dev dev only-dev all-extras all-groups all-packages no-project isolated active exact offline \
         quiet verbose no-cache no-default-groups no-editable upgrade refresh reinstall .",
    ),
    runner(&["pipx"], &["run"], "spec= python="),
    runner(&["poetry", "pdm", "hatch", "rye", "pixi", "op"], &["run"], "e= f= env-file="),
    runner(&["pipenv", "dotenvx"], &["run"], "e= env-file,f=").bringing(Brings::Settings),
    runner(&["doppler", "infisical", "railway"], &["run"], "p,project= c,config= e,env,environment= s,service= \
           shell,command=").bringing(Brings::Secrets),
    runner(&["conda", "mamba", "micromamba"], &["run"], "n,name= p,prefix= chdir,cwd="),
    runner(&["go"], &["tool"], ""),
    runner(&["bundle", "rbenv", "pyenv", "asdf", "mise"], &["exec"], ""),
];

fn find(name: &str) -> Option<&'static Wrapper> {
    WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name))
}

pub fn knows(name: &str) -> bool {
    find(name).is_some()
}

impl Wrapper {
    const fn bringing(self, brings: Brings) -> Self {
        Self { brings, ..self }
    }

    /// The arguments without the subcommand, if that is one that runs a program.
    fn arguments(&self, args: &[Arg]) -> Option<Vec<Arg>> {
        let (before, after) = args.split_at(args.len() - Options::leading(self.options, args).operands.len());
        // Python's `dotenv` has the subcommand, and Node's has none.
        let has_run = self.brings == Brings::Settings && after.first().is_some_and(|word| word.text == "run");
        if self.subcommands.is_empty() {
            return Some(if has_run { [before, &after[1..]].concat() } else { args.to_vec() });
        }
        let (_, rest) = after.split_first().filter(|(subcommand, _)| listed(self.subcommands, &subcommand.text))?;
        // A version manager takes the tools to use, such as `node@20`, before a `--`.
        let tools = rest.iter().take_while(|arg| arg.text.contains('@')).count();
        let rest = if rest.get(tools).is_some_and(|arg| arg.text == "--") { &rest[tools..] } else { rest };
        Some([before, rest].concat())
    }
}

pub fn plan(call: &Call<'_>) -> Vec<Op> {
    let Some((wrapper, args)) = find(call.name).and_then(|wrapper| Some((wrapper, wrapper.arguments(call.args)?)))
    else {
        return hazards::plan(call);
    };
    let options = Options::leading(wrapper.options, &args);
    // `flock FILE -c LINE` has options after the operand.
    let late = Options::leading(wrapper.options, options.from(wrapper.skipped));
    if let Some(line) = options.value("shell").or_else(|| late.value("shell")) {
        return vec![Op::shell_line(line)];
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
    run.settings = options.values("env-file").cloned().collect();
    run.settings.extend((wrapper.brings == Brings::Settings && run.settings.is_empty()).then(|| Arg::new(".env")));
    run.injected = (wrapper.brings == Brings::Secrets).then_some("the app's variables");
    if run.argv.is_empty() && call.name == "env" {
        run.argv.push(Arg::new("printenv"));
    }
    if run.argv.is_empty() || options.has("query") || options.only_informs() {
        return vec![Op::Unknown];
    }
    if call.name == "uv" && options.has("module") {
        run.argv.splice(..0, ["python", "-m"].map(Arg::new));
    } else if call.name == "uv" && (options.has("script") || run.argv[0].text.ends_with(".py")) {
        run.argv.insert(0, run.argv[0].with("python"));
    }
    // The wrapper itself may fail, or end the command early.
    vec![Op::Run(run), Op::MayFail]
}
