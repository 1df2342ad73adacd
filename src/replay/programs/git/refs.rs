//! The subcommands that make, move and drop refs.

use super::*;

/// The options with which `branch` and `tag` list refs, and make none.
const LISTING: &str = "l contains no-contains merged no-merged points-at";

pub(super) fn branch(args: &[Arg]) -> Vec<GitOp> {
    let spec = "d,delete f,force r,remotes m,move c,copy l,list u,set-upstream-to= format= sort=";
    let options = Options::parse(spec, args);
    let words = texts(&options.operands);
    let moved = |name: &String, to: Option<&str>| {
        GitOp::Discard(Discard::Branch { name: Some(name.clone()), to: to.map(str::to_owned) })
    };
    let is_plain = |word: &String| !word.starts_with('-') || listed(&["--merged", "--format=%(refname:short)"], word);
    match words.as_slice() {
        _ if options.has("merged") && texts(args).iter().all(is_plain) => {
            vec![GitOp::PrintFiles([&["branch".to_owned()], &texts(args)[..]].concat())]
        }
        _ if options.has("r") => Vec::new(),
        names if options.has("D") || (options.has("d") && options.has("f")) => {
            let deleted =
                |name: &String| crate::value::text::is_known(name).then(|| Event::DeletedBranch(name.clone()));
            names.iter().flat_map(|name| [Some(moved(name, None)), deleted(name).map(GitOp::Event)]).flatten().collect()
        }
        [from @ .., name] if options.has("M C") || (options.has("m c") && options.has("f")) => {
            vec![moved(name, Some(from.first().map_or("HEAD", String::as_str)))]
        }
        _ if options.has("d m c u unset-upstream edit-description") || options.has(LISTING) => Vec::new(),
        [name, start @ ..] => {
            let start = start.first().map_or("HEAD", String::as_str);
            let keep = GitOp::Event(Event::Keep { name: Some(name.clone()), commit: start.to_owned() });
            options.has("f").then(|| moved(name, Some(start))).into_iter().chain([keep]).collect()
        }
        [] => Vec::new(),
    }
}

/// A refspec that is forced may move a branch here.
pub(super) fn fetch(args: &[Arg]) -> Vec<GitOp> {
    let options =
        Options::parse("f,force dry-run depth= deepen= j,jobs= filter= refmap= shallow-since= s,strategy= X=", args);
    let moved = options.from(1).iter().filter(|_| !options.has("dry-run")).filter_map(|refspec| {
        let (source, target) =
            refspec.text.split_once(':').filter(|_| options.has("f") || refspec.text.starts_with('+'))?;
        let name = target.strip_prefix("refs/heads/").or((!target.starts_with("refs/")).then_some(target))?;
        let source = source.trim_start_matches('+').trim_start_matches("refs/heads/");
        let to = if options.word(0) == "." { source.to_owned() } else { format!("{}/{source}", options.word(0)) };
        Some(GitOp::Discard(Discard::Branch { name: Some(name.to_owned()), to: Some(to) }))
    });
    moved.chain([GitOp::Event(Event::Fetched)]).collect()
}

pub(super) fn push(args: &[Arg]) -> Vec<GitOp> {
    let spec = "f,force force-with-lease? force-if-includes d,delete mirror prune n,dry-run no-dry-run o,push-option= repo= receive-pack,exec=";
    let options = Options::parse(spec, args);
    let refspec = |test: fn(&str) -> bool| options.from(1).iter().any(|refspec| test(&refspec.text));
    match () {
        () if options.last_of("n no-dry-run") == Some("n") => Vec::new(),
        () if options.has("mirror") => {
            hazard(Hazard::ForcePush, "replace every ref of the remote, and publish the checkpoints")
        }
        () if options.has("f") || refspec(|text| text.starts_with('+')) => {
            hazard(Hazard::ForcePush, "replace the remote's history, with whatever others have pushed")
        }
        () if options.has("prune") => hazard(Hazard::DeleteRemoteRef, "delete the remote's branches that aren't here"),
        () => {
            let names = options.from(1).iter().filter_map(|refspec| match options.has("d") {
                true => Some(refspec.text.as_str()),
                false => refspec.text.strip_prefix(':').filter(|name| !name.is_empty()),
            });
            let deleted = |name: &str| Discard::RemoteRef { remote: options.word(0).to_owned(), name: name.to_owned() };
            names.map(deleted).map(GitOp::Discard).collect()
        }
    }
}

pub(super) fn keep(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let strategy = if name == "merge" { "s,strategy=" } else { "s,sign" };
    let options =
        Options::parse(&format!("{strategy} m,message= F,file= X= d,delete l,list v,verify squash no-commit"), args);
    let commit = match (name, first(&options)) {
        ("merge", Some(branch)) if options.has("squash") && !options.has("s X") => {
            return vec![GitOp::Event(Event::AddedWork), GitOp::Event(Event::Squashed(branch))];
        }
        _ if options.has("squash no-commit") => return vec![GitOp::Event(Event::AddedWork)],
        ("tag", Some(_)) if options.has("d") => return vec![GitOp::Discard(Discard::Tags(texts(&options.operands)))],
        ("tag", Some(moved)) if options.has("f force") => return vec![GitOp::Discard(Discard::Tags(vec![moved]))],
        ("tag", Some(_)) if !options.has("n v") && !options.has(LISTING) => {
            options.operands.get(1).map_or("HEAD".to_owned(), |arg| arg.text.clone())
        }
        ("merge", Some(merged)) => {
            let events = [Event::Merged(merged.clone()), Event::Keep { name: None, commit: merged }];
            return events.map(GitOp::Event).into();
        }
        _ => return Vec::new(),
    };
    vec![GitOp::Event(Event::Keep { name: None, commit })]
}

pub(super) fn history(name: &str, args: &[Arg]) -> Vec<GitOp> {
    let options = Options::parse("n,dry-run d prune? expire= m= analyze", args);
    match name {
        _ if options.has("n analyze version") => Vec::new(),
        // Without a date it does what a plain `git gc` does.
        "reflog" if options.word(0) == "expire" && options.keys().all(|key| listed(&["all", "verbose"], key)) => {
            Vec::new()
        }
        "filter-branch" | "filter-repo" => hazard(Hazard::RewriteHistory, "rewrite the repository's history"),
        "reflog" if listed(&["expire", "delete", "drop"], options.word(0)) => {
            hazard(Hazard::ExpireHistory, "drop the reflog, which is the way back to lost commits")
        }
        "gc" if options.text("prune").is_none_or(|date| keeps_recent(&date)) => Vec::new(),
        "prune" if options.text("expire").is_some_and(|date| keeps_recent(&date)) => Vec::new(),
        "gc" | "prune" => hazard(Hazard::ExpireHistory, "delete unreachable commits for good"),
        "update-ref" if options.word(0).starts_with("refs/checkpoints") => {
            hazard(Hazard::DeleteCheckpoints, "delete a checkpoint")
        }
        "update-ref" if options.has("d") && !crate::value::text::is_known(options.word(0)) => {
            hazard(Hazard::DeleteCheckpoints, "delete refs that may be checkpoints")
        }
        "update-ref" if options.has("stdin") => vec![GitOp::Discard(Discard::Rebased(Some("*".to_owned())))],
        "update-ref" => {
            let to = options.operands.get(1).filter(|_| !options.has("d")).map(|arg| arg.text.clone());
            let discard = match options.word(0).strip_prefix("refs/").and_then(|rest| rest.split_once('/')) {
                Some(("heads", branch)) => Discard::Branch { name: Some(branch.to_owned()), to },
                Some(("tags", tag)) => Discard::Tags(vec![tag.to_owned()]),
                _ if options.word(0) == "HEAD" => Discard::Branch { name: None, to },
                _ if options.word(0) == "refs/stash" => Discard::AllStashes,
                _ => return Vec::new(),
            };
            vec![GitOp::Discard(discard)]
        }
        _ => Vec::new(),
    }
}

/// Whether pruning up to this date keeps at least the two weeks that a plain `git gc` does.
fn keeps_recent(date: &str) -> bool {
    const DAYS: [(&str, u32); 4] = [("day", 1), ("week", 7), ("month", 30), ("year", 365)];
    let mut words = date.split(['.', ' ']);
    let count = words.next().and_then(|count| count.parse::<u32>().ok());
    let unit = words.next().and_then(|unit| DAYS.iter().find(|(name, _)| unit.trim_end_matches('s') == *name));
    date == "never" || count.zip(unit).is_some_and(|(count, (_, days))| count.saturating_mul(*days) >= 14)
}
