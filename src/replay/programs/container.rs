//! Commands that are run in a container or on another machine.

use super::form::Word::{Any, Is};
use super::form::{Form, form};
use super::options::Options;
use super::*;

pub const PROGRAMS: Family = &[
    (&["docker", "podman", "nerdctl", "docker-compose", "podman-compose"], docker),
    (&["kubectl", "oc", "lxc", "incus", "multipass"], after_dashes),
];

/// In a list of containers' ids, this stands for all of them.
pub(super) const EVERY_CONTAINER: &str = "every-container";

const RUN_OPTIONS: &str = "v,volume= mount= w,workdir= e,env= env-file= u,user= p,publish= name= network,net= \
                           entrypoint= platform= l,label= h,hostname= m,memory= cpus= add-host= restart= pull= \
                           cap-add= cap-drop= security-opt= device= gpus= tmpfs= shm-size= ulimit= index= link= \
                           dns= pid= ipc= userns= group-add= volumes-from= expose= runtime= log-driver= log-opt= sysctl= \
                           cidfile= ip= stop-signal= health-cmd= memory-swap= pids-limit= a,attach= c,cpu-shares= rm \
                           interactive tty no-tty no-TTY detach privileged init read-only no-deps build service-ports .";
/// The options before a subcommand, of docker and of compose.
const GLOBAL: &str =
    "f,file= p,project-name= profile= env-file= project-directory= H,host= c,context= config= l,log-level= .";

/// Other tools that run a command on another machine: their names, the form that does, their options, and the operand
/// at which the command begins (`usize::MAX`: at none). An option under the key `line` holds the command instead.
#[rustfmt::skip]
const CONSOLES: &[(&[&str], Form<'_>, &str, usize)] = &[
    (&["fly", "flyctl"], form(&[Is(&["ssh"]), Is(&["console"])]), "line,C,command= a,app=", usize::MAX),
    (&["gcloud"], form(&[Is(&["compute"]), Is(&["ssh"]), Any]), "line,command= zone= project=", 3),
    (&["aws"], form(&[Is(&["ecs"]), Is(&["execute-command"])]), "line,command=", usize::MAX),
    (&["vagrant"], form(&[Is(&["ssh"])]), "line,c,command=", usize::MAX),
    (&["ansible"], form(&[Any]), "line,a,args= m,module-name= i,inventory=", usize::MAX),
    (&["heroku"], form(&[Is(&["run"])]), "a,app= r,remote= s,size= e,env=", 1),
    (&["ddev", "railway"], form(&[Is(&["exec", "ssh"])]), "s,service= d,dir=", 1),
    (&["oc"], form(&[Is(&["rsh"])]), "c,container= n,namespace=", 2),
];
/// A project's own container is taken to have the project, so these find their scripts there.
const RUNNERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "make", "just", "task", "composer"];

/// The command that one of the [`CONSOLES`] runs, besides whatever else it does.
pub(super) fn console(call: &Call<'_>) -> Option<Op> {
    let (_, form, spec, first) = CONSOLES.iter().find(|(names, ..)| listed(names, call.name))?;
    let options = Some(Options::parse(spec, call.args)).filter(|options| form.fits(options))?;
    let from = options.operands.get(*first).and_then(|first| call.args.iter().position(|arg| arg == first));
    let rest = from.map(|from| Arg::new(texts(&call.args[from..]).join(" ")));
    let line = options.value("line").or(rest)?;
    Some(Op::RunElsewhere(Elsewhere::shell("on that machine".to_owned(), Some(line))))
}

fn docker(call: &Call<'_>) -> Vec<Op> {
    let mut options = Options::leading(GLOBAL, call.args);
    let distance = if options.has("H c") { Distance::AnotherMachine } else { Distance::ThisMachine };
    let is_composed = call.name.ends_with("compose") || options.word(0) == "compose";
    let is_of_containers = options.word(0) == "container";
    if is_of_containers || options.word(0) == "compose" {
        options = Options::leading(GLOBAL, options.from(1));
    }
    let subcommand = options.word(0);
    if !is_composed && (subcommand == "ps" || (is_of_containers && listed(&["ls", "list"], subcommand))) {
        let options = Options::parse("q,quiet few,f,filter,l,latest,n,last format=", options.from(1));
        let lists_all = options.has("q format") && !options.has("few");
        return then(lists_all.then(|| Op::Print(format!("{EVERY_CONTAINER}\n"))).into_iter().collect(), Op::Unknown);
    } else if !listed(&["run", "exec"], subcommand) {
        return hazards::plan(call);
    }
    let is_running = subcommand == "exec";
    let options = Options::leading(RUN_OPTIONS, options.from(1));
    let mounted: Vec<Mount> =
        options.values("v").filter_map(volume).chain(options.values("mount").filter_map(mount)).collect();
    let (volumes, mounts): (Vec<Mount>, Vec<Mount>) =
        mounted.into_iter().partition(|(source, _)| source.text.starts_with(|c: char| c.is_ascii_alphanumeric()));
    let volumes = volumes.into_iter().map(|(name, place)| (place, format!("in the volume {}", name.text)));
    let own_files = is_running.then(|| ("/".to_owned(), format!("in the container {}", options.word(0))));
    let has_project = is_composed && listed(RUNNERS, options.word(1));
    let starting =
        options.text("w").map_or(if has_project { Starting::InProject } else { Starting::Anywhere }, Starting::At);
    let argv = Vec::from_iter(options.value("entrypoint").into_iter().chain(options.from(1).iter().cloned()));
    let variables = options.values("e").filter_map(|variable| variable.text.split_once('='));
    // What the container is given may point a program in it to any host.
    let is_pointed = options.has("env-file") || options.values("e").any(|variable| variable.text.contains("HOST"));
    vec![Op::RunElsewhere(Elsewhere {
        distance: if is_pointed { Distance::AnotherMachine } else { distance },
        mounts,
        lasting: volumes.chain(own_files).collect(),
        starting,
        environment: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        secrets: (is_composed || is_running || options.has("env-file")).then_some("the container's variables"),
        run: Box::new(Op::Run(Run::of(&argv))),
    })]
}

/// A path or the name of a volume, and its place in the container.
type Mount = (Arg, String);

/// `SOURCE:PLACE[:OPTIONS]`.
fn volume(value: &Arg) -> Option<Mount> {
    let mut fields = value.text.split(':');
    let (source, place) = (fields.next()?, fields.next()?);
    let read_only = fields.next().is_some_and(|flags| flags.split(',').any(|flag| flag == "ro"));
    (!read_only).then(|| (value.with(source), place.to_owned()))
}

fn mount(value: &Arg) -> Option<Mount> {
    let fields = || value.text.split(',').map(|field| field.split_once('=').unwrap_or((field, "true")));
    let field = |names: &[&str]| fields().find(|(key, _)| listed(names, key)).map(|(_, value)| value);
    let (source, place) = (field(&["source", "src"])?, field(&["target", "destination", "dst"])?);
    (field(&["ro", "readonly"]) != Some("true")).then(|| (value.with(source), place.to_owned()))
}

/// `kubectl exec NAME -- COMMAND`.
fn after_dashes(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("n,namespace= context= c,container= kubeconfig= stdin tty", call.args);
    if options.word(0) != "exec" {
        return hazards::plan(call);
    }
    let (kind, secrets) = if listed(&["kubectl", "oc"], call.name) {
        ("pod", "the pod's variables")
    } else {
        ("machine", "that machine's variables")
    };
    vec![Op::RunElsewhere(Elsewhere {
        starting: Starting::Anywhere,
        secrets: Some(secrets),
        run: Box::new(Op::Run(Run::of(options.from(options.dashes.unwrap_or(2))))),
        ..Elsewhere::shell(format!("in the {kind} {}", options.word(1)), None)
    })]
}
