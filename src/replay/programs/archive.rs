//! Archivers and compressors.

use super::options::{LONGEST_CLUSTER, Options};
use super::writers::overwrite;
use super::*;
use crate::effect::Action;
use crate::system::path::below;

pub const PROGRAMS: Family = &[
    (&["tar", "bsdtar"], tar),
    (&["zip"], zip),
    (&["unzip"], unzip),
    (&["gzip", "bzip2", "xz", "zstd", "gunzip", "bunzip2", "unxz", "unzstd"], compress),
];

pub(super) const TAR: &str = "c,create r,append u,update x,extract,get f,file= C,directory= T,files-from= X,exclude-from= \
    exclude= exclude-vcs-ignores remove-files strip-components= transform,xform= keeps,k,keep-old-files,skip-old-files \
    O,to-stdout to-command= I,use-compress-program= g,listed-incremental= F,info-script,new-volume-script= L,tape-length= \
    b,blocking-factor= H,format= V,label= K,starting-file= N,newer,after-date= newer-mtime= owner= owner-map= group= \
    group-map= mode= mtime= sort= suffix= level= hole-detection= sparse-version= add-file= exclude-ignore= \
    exclude-ignore-recursive= exclude-tag= exclude-tag-all= exclude-tag-under= xattrs-exclude= xattrs-include= \
    rmt-command= rsh-command= volno-file= record-size= pax-option= checkpoint-action= index-file= no-quote-chars= \
    quote-chars= quoting-style= warning= sparse xattrs list checkpoint? .";

fn tar(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse(TAR, &with_dashes(call.args));
    // Each -C holds for the members after it, and starts from the one before.
    let located = |position: usize, path: &Arg| {
        let steps = options.values_before("C", position).chain([path]);
        path.with(steps.fold(String::new(), |from, step| {
            if step.text.starts_with('/') { step.text.clone() } else { below(&from, &step.text) }
        }))
    };
    if options.has("x") && !options.has("keeps O to-command transform") {
        let unpack = Unpack {
            archive: options.value("f").unwrap_or_else(|| Arg::new("-")),
            directory: located(usize::MAX, &Arg::new(".")),
            members: texts(&options.operands),
            spared: super::network::spared(&options, ""),
            stripped: Some(options.text("strip-components").and_then(|count| count.parse().ok()).unwrap_or(0)),
        };
        return vec![Op::Unpack(unpack), Op::Opaque];
    } else if !options.has("c r u") {
        return vec![Op::Opaque];
    }
    let members: Vec<Arg> =
        options.operands.iter().enumerate().map(|(position, path)| located(position, path)).collect();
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
    let options = Options::parse("m,move P= b= n= t= .", &call.args[..end.unwrap_or(call.args.len())]);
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

/// Without `-o` it asks before it replaces a file, and takes the end of its input for a no.
fn unzip(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("d= P= x= .", call.args);
    let Some(archive) = options.operands.first().filter(|_| options.has("o") && !options.has("n l t p c v Z")) else {
        return vec![Op::Opaque];
    };
    let unpack = Unpack {
        archive: archive.clone(),
        directory: options.value("d").unwrap_or_else(|| Arg::new(".")),
        members: if options.has("x") { Vec::new() } else { texts(options.from(1)) },
        spared: options
            .values("x")
            .chain(options.from(1).iter().filter(|_| options.has("x")))
            .map(|glob| glob.text.clone())
            .collect(),
        stripped: (!options.has("j")).then_some(0),
    };
    vec![Op::Unpack(unpack), Op::Opaque]
}

/// Compressing in place loses nothing, so only what is printed, written elsewhere or forced counts.
fn compress(call: &Call<'_>) -> Vec<Op> {
    let options = Options::parse("c,stdout,to-stdout o= S,suffix= d,decompress f,force T? D= .", call.args);
    match options.value("o") {
        Some(output) => vec![overwrite(output, Data::From(options.operands)), Op::Unknown],
        None if options.operands.is_empty() => vec![Op::ShowInput, Op::Unknown],
        None if options.has("c") => then(touch_all(&Action::Read, &options.operands), Op::Unknown),
        None if options.has("f") && (options.has("d") || call.name.contains("un")) => {
            let unpacked = options.operands.iter().filter_map(|file| Some(file.with(file.text.rsplit_once('.')?.0)));
            then(unpacked.map(|file| overwrite(file, Data::Unknown)).collect(), Op::Opaque)
        }
        None => vec![Op::Opaque],
    }
}
