//! Programs that fetch, send and synchronise.

use super::options::Options;
use super::writers::overwrite;
use super::*;
use crate::effect::{Action, Hazard};
use crate::system::path::{basename, below};
use crate::value::{Unknown, text};

pub const PROGRAMS: Family = &[
    (&["curl"], curl),
    (&["wget"], wget),
    (&["http", "https", "xh"], httpie),
    (&["rsync"], rsync),
    (&["scp"], scp),
    (&["ssh"], ssh),
    (&["nc", "ncat", "netcat", "socat", "telnet", "mail", "sendmail"], |_| {
        vec![Op::Touch(Action::Send, Arg::new("-")), Op::Unknown]
    }),
];

fn curl(call: &Call<'_>) -> Vec<Op> {
    let spec = "o,output= O,remote-name output-dir= T,upload-file= d,data,data-binary,data-ascii,data-urlencode,json= \
                data-raw= F,form= I,head H,header= X,request= u,user= A,user-agent= e,referer= b,cookie= c,cookie-jar= \
                w,write-out= m,max-time= x,proxy= E,cert= key= cacert= K,config= D,dump-header= retry= proto= url= \
                v,verbose trace,trace-ascii= oauth2-bearer= stderr= r,range= C= z= Y= y= U= P= Q= t= .";
    let options = Options::parse(spec, call.args);
    let attached = options.values("d F H").filter_map(|value| {
        let (before, file) = value.text.split_once(['@', '<'])?;
        let names_file = !before.contains(['&', ' ', '"', ':']) && !before.trim_end_matches('=').contains('=');
        names_file.then(|| value.with(file.split(';').next().unwrap_or(file)))
    });
    let sent: Vec<Arg> = attached.chain(options.values("T").cloned()).collect();
    let mut ops = touch_all(&Action::Send, &sent);
    let urls: Vec<&Arg> = options.operands.iter().chain(options.values("url")).collect();
    ops.extend(
        urls.iter().filter_map(|url| {
            hazards::api_deletion(&options.text("X").filter(|_| url.text.contains("://"))?, &url.text)
        }),
    );
    let is_traced = options.text("trace").is_some_and(|file| listed(&["-", "%", "/dev/stdout", "/dev/stderr"], &file));
    if is_traced || (options.has("v") && !options.has("stderr")) {
        let words = options.values(if is_traced { "H u b oauth2-bearer d data-raw F" } else { "H u b oauth2-bearer" });
        ops.push(Op::Reveal(Revealed::Logged(words.chain(urls.iter().copied()).cloned().collect())));
    }
    ops.push(Op::SendText(options.values("d data-raw F H").chain(urls.iter().copied()).cloned().collect()));
    ops.extend(
        urls.iter().filter_map(|url| Some(Op::Touch(Action::Read, url.with(url.text.strip_prefix("file://")?)))),
    );
    let named = urls.iter().filter(|_| options.has("O")).map(|url| url.with(below(".", remote_name(&url.text))));
    let outputs = options.values("o").cloned().chain(named).filter(|output| output.text != "-");
    let directory = options.text("output-dir").unwrap_or_default();
    fetch(call, ops, outputs.map(|output| overwrite(output.with(below(&directory, &output.text)), Data::Download)))
}

fn wget(call: &Call<'_>) -> Vec<Op> {
    let spec = "O,output-document= P,directory-prefix= o,output-file= post-file,body-file= header= t,tries= T,timeout= a= i= e= U= w= l= A= R= D= I= X= Q= B= n? .";
    let options = Options::parse(spec, call.args);
    let directory = options.text("P").unwrap_or_default();
    let saves: Vec<Op> = match options.value("O") {
        Some(output) if output.text == "-" => Vec::new(),
        Some(output) => vec![overwrite(output, Data::Download)],
        // Without -O, wget never replaces a file.
        None => {
            let paths = options.operands.iter().map(|url| url.with(below(&directory, remote_name(&url.text))));
            paths.map(|path| Op::Write(Action::Append, path, Data::Download)).collect()
        }
    };
    fetch(call, touch_all(&Action::Send, options.values("post-file")), saves.into_iter())
}

fn httpie(call: &Call<'_>) -> Vec<Op> {
    let files = call.args.iter().filter(|arg| !arg.text.contains("://"));
    let sent: Vec<Arg> = files.filter_map(|arg| Some(arg.with(arg.text.split_once('@')?.1))).collect();
    let mut ops = then(touch_all(&Action::Send, &sent), Op::Touch(Action::Send, Arg::new("-")));
    if call.args.iter().any(|arg| listed(&["-v", "--verbose", "--offline"], &arg.text)) {
        ops.push(Op::Reveal(Revealed::Logged(call.args.to_vec())));
    }
    fetch(call, ops, std::iter::empty())
}

fn fetch(call: &Call<'_>, mut ops: Vec<Op>, saves: impl Iterator<Item = Op>) -> Vec<Op> {
    let before = ops.len();
    ops.extend(saves);
    if ops.len() == before {
        ops.push(Op::PrintUnknown(Unknown::Download(call.name.into())));
    }
    then(ops, Op::Unknown)
}

fn remote_name(url: &str) -> &str {
    basename(url.split(['?', '#']).next().unwrap_or(url))
}

/// The path in `host:path`.
fn remote_path(operand: &Arg) -> Option<&str> {
    operand.text.split_once(':').filter(|(host, _)| !host.contains('/')).map(|(_, path)| path)
}

pub(super) const RSYNC: &str = "n,dry-run,list-only delete,del,delete-before,delete-during,delete-delay,delete-after \
    delete-excluded ignore-existing remove-source-files b,backup exclude= include= f,filter= exclude-from= files-from= \
    include-from= e,rsh= rsync-path= chmod= chown= usermap= groupmap= copy-as= link-dest= compare-dest= copy-dest= \
    backup-dir= suffix= partial-dir= T,temp-dir= timeout= contimeout= port= address= sockopts= bwlimit= log-file= \
    log-file-format= out-format= outbuf= info= debug= stderr= max-size= min-size= max-delete= max-alloc= password-file= \
    early-input= @,modify-window= B,block-size= M,remote-option= checksum-choice,cc= checksum-seed= compress-choice,zc= \
    compress-level,zl= compress-threads,zt= skip-compress= stop-after= stop-at= write-batch= only-write-batch= \
    read-batch= protocol= iconv= confine-root= links partial compress checksum group .";

fn rsync(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse(RSYNC, call.args);
    let Some((destination, sources)) = options.operands.split_last().filter(|_| !options.has("n help")) else {
        return vec![Op::Unknown];
    };
    let mirrors = options.has("delete delete-excluded");
    let mut ops = match remote_path(destination) {
        Some(path) => {
            let mut ops = send(sources, spared(&options, "f F C exclude-from files-from"));
            let is_top = listed(&["/", "~", "~/", ".", "./"], path) || path.is_empty();
            let unsure = !text::is_known(path) || sources.iter().any(|source| !text::is_known(&source.text));
            if mirrors && (is_top || unsure) {
                let what = format!("delete whatever the source lacks in {}", destination.text);
                ops.push(Op::Hazard(Hazard::SyncToUnknown, what));
            } else if options.has("delete-excluded") && options.has("exclude exclude-from f F") {
                let what = format!("delete the very files that are excluded, in {}", destination.text);
                ops.push(Op::Hazard(Hazard::SyncToUnknown, what));
            }
            ops
        }
        None => {
            let excluded = options.values("exclude").filter(|_| !options.has("delete-excluded include"));
            vec![Op::Transfer(Transfer {
                kind: if mirrors { TransferKind::Mirror } else { TransferKind::CopyTrees },
                sources: sources.to_vec(),
                destination: destination.clone(),
                into: Placement::BySlash,
                existing: if options.has("ignore-existing") { Existing::Kept } else { Existing::Replaced },
                spared: excluded.map(|glob| glob.text.trim_matches('/').to_owned()).collect(),
            })]
        }
    };
    if options.has("remove-source-files") {
        ops.extend(touch_all(&Action::RemoveTree, sources.iter().filter(|source| remote_path(source).is_none())));
    }
    then(ops, Op::Unknown)
}

/// The patterns of `--exclude`. With one of the `others` among the options, any name may be left out.
pub(super) fn spared(options: &Options, others: &str) -> Vec<String> {
    let any = options.has(others).then(|| "*".to_owned());
    options.values("exclude").map(|glob| glob.text.clone()).chain(any).collect()
}

pub(super) fn send(sources: &[Arg], spared: Vec<String>) -> Vec<Op> {
    touch_all(&Action::SendAll(spared.into()), sources.iter().filter(|source| remote_path(source).is_none()))
}

fn scp(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("i= P= o= F= J= l= c= S= D= X= .", call.args);
    let Some((destination, sources)) = options.operands.split_last() else { return vec![Op::Unknown] };
    if remote_path(destination).is_some() {
        return then(send(sources, Vec::new()), Op::Unknown);
    }
    let arriving = |source: &Arg| match remote_path(source) {
        Some(path) => Op::Arrive { name: basename(path).to_owned(), destination: destination.clone() },
        None => Op::Run(Run::of(&[Arg::new("cp"), Arg::new("-r"), source.clone(), destination.clone()])),
    };
    then(sources.iter().map(arriving).collect(), Op::Opaque)
}

fn ssh(call: &Call<'_>) -> Vec<Op> {
    const SPEC: &str = "i= p= l= o= F= J= L= R= D= b= c= E= e= m= O= S= W= w= B= I= P= Q= .";
    let operands = Options::leading(SPEC, call.args);
    let command = Options::leading(SPEC, operands.from(1)).operands;
    let line = (!command.is_empty()).then(|| Arg::new(texts(&command).join(" ")));
    let there = Elsewhere::shell(format!("on {}", operands.word(0)), line);
    vec![Op::Touch(Action::Send, Arg::new("-")), Op::RunElsewhere(there)]
}
