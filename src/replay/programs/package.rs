//! JavaScript package managers, as runners of scripts.

use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[
    (&["npm", "pnpm", "yarn", "bun"], manager),
    (&["npm-run-all", "run-s", "run-p"], run_all),
    (&["concurrently"], concurrently),
];

/// Subcommands that are never a script's name, although these managers let `run` be left out.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "add", "remove", "rm", "up", "update", "upgrade", "link", "unlink", "list", "ls", "why", "outdated", "audit",
    "init", "config", "cache", "store", "info", "view", "prune", "dedupe", "import", "patch",
];

/// The scripts that a subcommand runs besides its own work.
const LIFECYCLES: &[(&str, &[&str])] = &[
    ("pack", &["prepack", "prepare", "postpack"]),
    ("publish", &["prepublishOnly", "prepack", "prepare", "postpack", "publish", "postpublish"]),
    ("version", &["preversion", "version", "postversion"]),
];

fn manager(call: &Call<'_>) -> Vec<Op> {
    const SHARED: &str = "C,dir,prefix,cwd= r,recursive,workspaces,ws ignore-scripts loglevel= p,package= c,call= version,v \
        silent quiet global force save save-dev save-exact save-peer no-save dev legacy-peer-deps parallel if-present yes";
    // To pnpm, -w is a flag that means the workspace's root.
    let spec =
        format!("{SHARED} {} .", if call.name == "npm" { "F,w,filter,workspace=" } else { "F,filter,workspace=" });
    if call.name == "bun" && call.args.first().is_some_and(|first| listed(&["-e", "--eval"], &first.text)) {
        let args = [&[Arg::new("--env-file=.env")], call.args].concat();
        return super::plan(&Call { name: "node", args: &args, ..*call });
    }
    // npm reads `-ws` as one option.
    let args: Vec<Arg> =
        call.args.iter().map(|arg| if arg.text == "-ws" { arg.with("--ws") } else { arg.clone() }).collect();
    let before = Options::leading(&spec, &args);
    // npm takes its own options anywhere before `--`; the others pass on whatever follows the script's name.
    let after = if call.name == "npm" {
        Options::parse(&spec, before.from(1))
    } else {
        Options::leading(&spec, before.from(1))
    };
    let directory = before.value("C").or_else(|| after.value("C"));
    let mut workspaces = texts(&before.values("F").chain(after.values("F")).cloned().collect::<Vec<_>>());
    if before.has("r") || after.has("r") {
        workspaces.push("*".to_owned());
    }
    let (scripts, args, otherwise) = match before.word(0) {
        "exec" | "x" | "dlx" => return execute(&Options::leading(&spec, before.from(1)), directory, workspaces),
        "create" | "init" if !after.operands.is_empty() => {
            let program = before.operands[1].with(format!("create-{}", after.word(0)));
            let rest = before.from(2).iter().filter(|arg| arg.text != "--").cloned();
            return vec![Op::Run(Run::of(&[program].into_iter().chain(rest).collect::<Vec<_>>()))];
        }
        "workspace" if call.name == "yarn" => {
            let filter = ["--filter", after.word(0)].map(Arg::new);
            return manager(&Call { name: "pnpm", args: &[&filter, after.from(1)].concat(), ..*call });
        }
        "workspaces" if call.name == "yarn" => {
            let each = Options::leading(
                "include= exclude= from= j,jobs= .",
                before.from(1 + usize::from(after.word(0) == "foreach")),
            );
            return manager(&Call { name: "pnpm", args: &[&[Arg::new("-r")], each.from(0)].concat(), ..*call });
        }
        "run" | "run-script" => (vec![after.word(0)], after.from(1), after.from(0)),
        "unpublish" => return hazards::plan(call),
        name if let Some((_, scripts)) = LIFECYCLES.iter().find(|(known, _)| *known == name) => {
            // Without an operand, `version` only prints it.
            let runs_none =
                after.has("ignore-scripts") || (name == "version" && after.operands.is_empty() && call.name != "yarn");
            (if runs_none { Vec::new() } else { scripts.to_vec() }, &[][..], &[][..])
        }
        "" | "install" | "i" | "ci" | "clean-install" | "rebuild"
            if after.operands.is_empty() && !after.has("ignore-scripts") && !before.only_informs() =>
        {
            (vec!["preinstall", "install", "postinstall", "prepublish", "prepare"], &[][..], &[][..])
        }
        "t" => (vec!["test"], after.from(0), &[][..]),
        "restart" => (vec!["stop", "restart", "start"], after.from(0), &[][..]),
        name @ ("test" | "start" | "stop") => (vec![name], after.from(0), &[][..]),
        name if call.name == "npm" || listed(BUILT_IN, name) => return vec![Op::Opaque],
        name => (vec![name], before.from(1), before.from(0)),
    };
    let otherwise = match otherwise.first() {
        _ if call.name == "npm" => Vec::new(),
        Some(first) if call.name == "bun" && first.text.contains(['.', '/']) => {
            [&[Arg::new("node")], otherwise].concat()
        }
        _ => otherwise.to_vec(),
    };
    let args = args.iter().filter(|arg| arg.text != "--").cloned().collect();
    let scripts = scripts.into_iter().map(str::to_owned).collect();
    vec![Op::Start(Start::Package(Package { directory, workspaces, scripts, args, otherwise }))]
}

fn execute(command: &Options, directory: Option<Arg>, workspaces: Vec<String>) -> Vec<Op> {
    let argv =
        command.value("c").map_or_else(|| command.operands.clone(), |line| vec![Arg::new("sh"), Arg::new("-c"), line]);
    if workspaces.is_empty() {
        return vec![Op::Run(Run { argv, directory, ..Run::default() }), Op::MayFail];
    }
    vec![Op::Start(Start::Package(Package { directory, workspaces, otherwise: argv, ..Package::default() }))]
}

fn run_all(call: &Call<'_>) -> Vec<Op> {
    let scripts = texts(&Options::parse("", call.args).operands);
    vec![Op::Start(Start::Package(Package { scripts, ..Package::default() }))]
}

fn concurrently(call: &Call<'_>) -> Vec<Op> {
    let lines = Options::parse("n,names= c,prefix-colors= p,prefix= s,success=", call.args).operands.into_iter();
    let expanded =
        |line: Arg| line.text.strip_prefix("npm:").map(|script| line.with(format!("run-s '{script}'"))).unwrap_or(line);
    then(lines.map(|line| Op::shell_line(expanded(line))).collect(), Op::Opaque)
}
