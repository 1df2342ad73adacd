//! Programs that overwrite the files they are given.

use super::options::Options;
use super::*;
use crate::effect::{Action, Hazard};

pub const PROGRAMS: Family = &[
    (&["tee", "sponge"], tee),
    (&["truncate"], truncate),
    (&["shred"], shred),
    (&["dd"], dd),
    (&["ssh-keygen"], ssh_keygen),
    (&["openssl"], openssl),
    (
        &["mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "wipefs", "blkdiscard", "sgdisk", "parted"],
        format_device,
    ),
    (&["diskutil"], diskutil),
    (&["patch"], patch),
];

pub fn overwrite(path: Arg, data: Data) -> Op {
    Op::Write(Action::Overwrite, path, data)
}

fn tee(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("a,append .", call.args);
    let action = if options.has("a") { Action::Append } else { Action::Overwrite };
    let writes = options.operands.into_iter().map(|path| Op::Write(action.clone(), path, Data::Input));
    then(writes.collect(), Op::Filter(filter::Filter::Copy, Vec::new()))
}

/// A patch that is reversed takes changes back, as git's does.
fn patch(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("R,reverse dry-run d,directory= i,input= p= .", call.args);
    let as_git = Run { directory: options.value("d"), ..Run::of(&["git", "apply", "-R"].map(Arg::new)) };
    then(Vec::from_iter((options.has("R") && !options.has("dry-run")).then_some(Op::Run(as_git))), Op::Opaque)
}

fn truncate(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("s,size= r,reference= .", call.args);
    let grows = options.text("s").is_some_and(|size| size.starts_with(['+', '>', '%']));
    let action = if grows { Action::Append } else { Action::Overwrite };
    options.operands.into_iter().map(|path| Op::Write(action.clone(), path, Data::Unknown)).collect()
}

fn shred(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("n,iterations= s,size= random-source= u remove? .", call.args);
    let mut ops = touch_all(&Action::Clobber, &options.operands);
    if options.has("u remove") {
        ops.extend(touch_all(&Action::Remove, &options.operands));
    }
    then(ops, Op::Unknown)
}

fn dd(call: &Call<'_>) -> Vec<Op> {
    let operand = |key: &str| call.args.iter().rev().find_map(|arg| Some(arg.with(arg.text.strip_prefix(key)?)));
    let appends = operand("oflag=").is_some_and(|flags| flags.text.contains("append"))
        && operand("conv=").is_some_and(|flags| flags.text.contains("notrunc"));
    let action = if appends { Action::Append } else { Action::Overwrite };
    let op = match (operand("if="), operand("of=").filter(|output| output.text != "/dev/stdout")) {
        (input, Some(output)) => Op::Write(action, output, Data::From(input.into_iter().collect())),
        (Some(input), None) => Op::Touch(Action::Read, input),
        (None, None) => Op::ShowInput,
    };
    vec![op, Op::Unknown]
}

fn ssh_keygen(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("f= t= b= C= N= P= m= a= E= F= R= s= I= n= V= O= Y= r= D= z= Z= w= M= .", call.args);
    let generates = !options.has("l y e i p c F R H B L Q s Y r D A k K");
    then(
        options.value("f").filter(|_| generates).map(|key| overwrite(key, Data::Unknown)).into_iter().collect(),
        Op::Opaque,
    )
}

fn openssl(call: &Call<'_>) -> Vec<Op> {
    let after = |names: &'static [&'static str]| {
        call.args.windows(2).filter(move |pair| listed(names, &pair[0].text)).map(|pair| pair[1].clone())
    };
    let mut ops: Vec<Op> = after(&["-out", "-keyout"]).map(|path| overwrite(path, Data::Unknown)).collect();
    let encodes =
        call.args.first().is_some_and(|command| listed(&["base64", "enc", "rsa", "pkey", "ec"], &command.text));
    if encodes && ops.is_empty() && !call.args.iter().any(|arg| listed(&["-pubout", "-noout"], &arg.text)) {
        ops.extend(after(&["-in"]).map(|path| Op::Touch(Action::Read, path)).chain([Op::ShowInput]));
    }
    then(ops, Op::Unknown)
}

fn format_device(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("a,all o,offset n,no-act Z,z,zap-all t,type= L= U= b= d= P,pretend", call.args);
    // To the makers of other file systems, `-n` gives a label or a size.
    let kind = call
        .program
        .split_once("mkfs.")
        .map(|(_, kind)| kind)
        .map(str::to_owned)
        .or_else(|| options.text("t"))
        .unwrap_or_default();
    let writes = match call.name {
        _ if options.only_informs() => false,
        _ if options.has("n")
            && (kind.starts_with("ext") || listed(&["mke2fs", "wipefs"], call.name) || kind == "ntfs") =>
        {
            false
        }
        _ if options.has("N") && (kind == "xfs" || call.name == "newfs") => false,
        "wipefs" => options.has("a o"),
        "parted" => options.operands.iter().any(|word| listed(&["mklabel", "mktable", "mkpart", "rm"], &word.text)),
        "sgdisk" => options.has("Z o d") && !options.has("P"),
        _ => true,
    };
    let is_size = |operand: &&Arg| operand.text.starts_with(|c: char| c.is_ascii_digit());
    let mut operands = options.operands.iter().filter(|operand| writes && !is_size(operand));
    let device = operands.clone().find(|operand| operand.text.starts_with("/dev/")).or(operands.next_back());
    then(touch_all(&Action::Clobber, device), Op::Unknown)
}

fn diskutil(call: &Call<'_>) -> Vec<Op> {
    #[rustfmt::skip]
    const ERASING: &[&str] = &[
        "erasedisk", "erasevolume", "zerodisk", "randomdisk", "secureerase", "reformat", "partitiondisk",
        "deletevolume", "deletecontainer",
    ];
    let verb = call.args.iter().take(2).find(|arg| listed(ERASING, &arg.text.to_ascii_lowercase()));
    then(verb.map(|_| Op::Hazard(Hazard::FormatDevice, "erase a disk".into())).into_iter().collect(), Op::Unknown)
}
