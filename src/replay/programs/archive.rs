//! Archivers and compressors.

use super::options::{LONGEST_CLUSTER, Options};
use super::writers::overwrite;
use super::*;
use crate::effect::Action;
use crate::system::path::below;

pub const PROGRAMS: Family =
    &[(&["tar", "bsdtar"], tar), (&["zip"], zip), (&["gzip", "bzip2", "xz", "zstd"], compress)];

fn tar(call: &Call<'_>) -> Vec<Op> {
    let spec = "c,create r,append u,update f,file= C,directory= T,files-from= X,exclude-from= exclude= \
                exclude-vcs-ignores I,use-compress-program= transform= owner= group= mtime= strip-components= remove-files";
    let options = Options::parse(spec, &with_dashes(call.args));
    if !options.has("c r u") {
        return vec![Op::Opaque];
    }
    let directory = options.text("C").unwrap_or_default();
    let located =
        |path: &Arg| if path.text.starts_with('/') { path.clone() } else { path.with(below(&directory, &path.text)) };
    let members: Vec<Arg> = options.operands.iter().map(located).collect();
    let action = if options.has("c") { Action::Overwrite } else { Action::Append };
    let spared = super::network::spared(&options, "X T exclude-vcs-ignores");
    let mut ops = match options.value("f").filter(|file| !listed(&["-", "/dev/stdout"], &file.text)) {
        Some(file) => vec![Op::Write(action, file, Data::Archive(members.clone(), spared))],
        None => vec![Op::Reveal(Revealed::Archive(members.clone(), spared))],
    };
    if options.has("remove-files") {
        ops.extend(touch_all(&Action::RemoveTree, &members));
    }
    then(ops, Op::Unknown)
}

/// In tar's old style the first word is a cluster without a dash, and its letters take their values in order.
fn with_dashes(args: &[Arg]) -> Vec<Arg> {
    let Some((letters, rest)) = args.split_first().filter(|(first, _)| !first.text.starts_with('-')) else {
        return args.to_vec();
    };
    let mut rest = rest.iter().cloned();
    let mut dashed = Vec::new();
    for letter in letters.text.chars().take(LONGEST_CLUSTER) {
        dashed.push(letters.with(format!("-{letter}")));
        dashed.extend("fCTXIb".contains(letter).then(|| rest.next()).flatten());
    }
    dashed.extend(rest);
    dashed
}

fn zip(call: &Call<'_>) -> Vec<Op> {
    // Every word after -x or -i is a pattern.
    let end = call.args.iter().position(|arg| listed(&["-x", "--exclude", "-i", "--include"], &arg.text));
    let options = Options::parse("m,move P= b= n= t=", &call.args[..end.unwrap_or(call.args.len())]);
    let spared = match end.map(|end| call.args.split_at(end).1) {
        Some([option, patterns @ ..]) if listed(&["-x", "--exclude"], &option.text) => texts(patterns),
        Some(_) => vec!["*".to_owned()],
        None => Vec::new(),
    };
    let mut ops = match options.operands.first() {
        Some(archive) if archive.text != "-" => {
            vec![Op::Write(Action::Append, archive.clone(), Data::Archive(options.from(1).to_vec(), spared))]
        }
        _ => vec![Op::Reveal(Revealed::Archive(options.from(1).to_vec(), spared))],
    };
    if options.has("m") {
        ops.extend(touch_all(&Action::RemoveTree, options.from(1)));
    }
    then(ops, Op::Unknown)
}

/// Compressing in place loses nothing, so only what is printed or written elsewhere counts.
fn compress(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("c,stdout,to-stdout o= S,suffix=", call.args);
    match options.value("o") {
        Some(output) => vec![overwrite(output, Data::From(options.operands)), Op::Unknown],
        None if options.operands.is_empty() => vec![Op::ShowInput, Op::Unknown],
        None if options.has("c") => then(touch_all(&Action::Read, &options.operands), Op::Unknown),
        None => vec![Op::Opaque],
    }
}
