//! Commands run in containers. A path there counts only through a bind mount.

use super::options::Options;
use super::*;

pub const PROGRAMS: Family =
    &[(&["docker", "podman", "nerdctl", "docker-compose", "podman-compose"], docker), (&["kubectl", "oc"], kubectl)];

const RUN_OPTIONS: &str = "v,volume= mount= w,workdir= e,env= env-file= u,user= p,publish= name= network,net= \
                           entrypoint= platform= l,label= h,hostname= m,memory= cpus= add-host= restart= pull= \
                           cap-add= cap-drop= security-opt= device= gpus= tmpfs= shm-size= ulimit= index= link= \
                           dns= pid= ipc= userns= group-add= volumes-from= expose= runtime= log-driver= log-opt= sysctl= \
                           cidfile= ip= stop-signal= health-cmd= memory-swap= pids-limit= a,attach=";
/// The options before a subcommand, of docker and of compose.
const GLOBAL: &str =
    "f,file= p,project-name= profile= env-file= project-directory= H,host= c,context= config= l,log-level=";

fn docker(call: &Call<'_>) -> Vec<Op> {
    let mut options = Options::leading(GLOBAL, call.args);
    let distance = if options.has("H c") { Distance::AnotherMachine } else { Distance::ThisMachine };
    let is_composed = call.name.ends_with("compose") || options.word(0) == "compose";
    if listed(&["compose", "container"], options.word(0)) {
        options = Options::leading(GLOBAL, options.from(1));
    }
    if !listed(&["run", "exec"], options.word(0)) {
        return hazards::plan(call);
    }
    let is_set_up = is_composed || options.word(0) == "exec";
    let options = Options::leading(RUN_OPTIONS, options.from(1));
    let mounts = options.values("v").filter_map(volume).chain(options.values("mount").filter_map(mount)).collect();
    let argv = options.value("entrypoint").into_iter().chain(options.from(1).iter().cloned()).collect();
    // What the container is given may point a program in it to any host.
    let is_pointed = options.has("env-file") || options.values("e").any(|variable| variable.text.contains("HOST"));
    let distance = if is_pointed { Distance::AnotherMachine } else { distance };
    let secrets = (is_set_up || options.has("env-file")).then_some("the container's variables");
    vec![Op::RunElsewhere { distance, mounts, directory: options.text("w"), secrets, argv }]
}

/// `SOURCE:PLACE[:OPTIONS]`, where a source that isn't a path names a volume.
fn volume(value: &Arg) -> Option<(Arg, String)> {
    let mut fields = value.text.split(':');
    let (source, place) = (fields.next()?, fields.next()?);
    let read_only = fields.next().is_some_and(|flags| flags.split(',').any(|flag| flag == "ro"));
    let is_path = !source.starts_with(|c: char| c.is_ascii_alphanumeric());
    (is_path && !read_only).then(|| (value.with(source), place.to_owned()))
}

fn mount(value: &Arg) -> Option<(Arg, String)> {
    let fields = || value.text.split(',').map(|field| field.split_once('=').unwrap_or((field, "true")));
    let field = |names: &[&str]| fields().find(|(key, _)| listed(names, key)).map(|(_, value)| value);
    let binds = field(&["type"])? == "bind" && field(&["ro", "readonly"]) != Some("true");
    binds.then_some((value.with(field(&["source", "src"])?), field(&["target", "destination", "dst"])?.to_owned()))
}

fn kubectl(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("n,namespace= context= c,container= kubeconfig=", call.args);
    match options.dashes.filter(|_| options.word(0) == "exec") {
        Some(start) => {
            vec![Op::RunElsewhere {
                distance: Distance::AnotherMachine,
                mounts: Vec::new(),
                directory: None,
                secrets: Some("the pod's variables"),
                argv: options.from(start).to_vec(),
            }]
        }
        None => hazards::plan(call),
    }
}
