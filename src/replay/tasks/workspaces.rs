//! Finding and reading the `package.json` files that a command means.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde_json::Value;

use crate::limits::{self, Limit};
use crate::replay::machine::{Machine, World};
use crate::replay::programs::Arg;
use crate::system::{AbsPath, Cut, Follow, Kind, listing};
use crate::value::pattern;
use crate::value::text;

/// Levels below the top at which a package is looked for even if nothing declares it.
const USUAL_DEPTH: usize = 3;

pub(super) struct Manifest {
    pub directory: AbsPath,
    /// The file, unless the line has written it.
    pub files: Rc<[AbsPath]>,
    pub scripts: BTreeMap<String, String>,
    name: String,
    /// The patterns for its workspaces' directories.
    workspaces: Vec<String>,
}

/// The nearest package, or those of the workspaces around it that `filters` name.
pub(super) fn packages(machine: &mut Machine<'_>, world: &mut World, filters: &[String]) -> Vec<Manifest> {
    let here = machine.locate(world, ".", Follow::Last);
    let mut above = here.iter().flat_map(AbsPath::ancestors).filter_map(|directory| read(machine, world, directory));
    let Some(nearest) = above.next() else { return Vec::new() };
    if filters.is_empty() {
        return vec![nearest];
    }
    let declaring =
        if nearest.workspaces.is_empty() { above.find(|manifest| !manifest.workspaces.is_empty()) } else { None };
    let top = declaring.unwrap_or(nearest);
    let is_named = |package: &Manifest| {
        let place = package.directory.relative_to(&top.directory).unwrap_or("");
        let names = [&package.name, package.name.rsplit('/').next().unwrap_or(""), place];
        filters.iter().map(|filter| filter.trim_matches(['.', '/', '{', '}', '^'])).any(|filter| {
            // A directory stands for the workspaces in it.
            names.iter().any(|name| pattern::matches(filter, name)) || place.starts_with(&format!("{filter}/"))
        })
    };
    let is_one_name = matches!(filters, [name] if !name.contains(['*', '?', '[', '{', '.']));
    members(machine, world, &top, |found| is_one_name && found.name == filters[0])
        .into_iter()
        .filter(is_named)
        .collect()
}

/// The packages below `top`: near it, and wherever it declares some. The search ends at one that `is_last`.
fn members(
    machine: &mut Machine<'_>,
    world: &mut World,
    top: &Manifest,
    is_last: impl Fn(&Manifest) -> bool,
) -> Vec<Manifest> {
    let (mut members, mut pending) = (Vec::new(), VecDeque::from([top.directory.clone()]));
    let mut allowance = machine.budget.entries();
    while let Some(directory) = pending.pop_front() {
        let (entries, cut) = listing::apart(machine.view(world).list(&directory, allowance));
        machine.budget.spend_entries(entries.len());
        allowance = allowance.saturating_sub(entries.len());
        match cut {
            Some(Cut::TooMany) => {
                machine.exceed(Limit::DirectoryEntries);
                break;
            }
            // The package manager can't look into it either.
            Some(Cut::Unreadable(_)) | None => {}
        }
        for (name, kind) in entries
            .iter()
            .filter(|(name, kind)| matches!(kind, Kind::Directory | Kind::Symlink) && name != "node_modules")
        {
            let inner = directory.join(name);
            let names: Vec<&str> = inner.relative_to(&top.directory).unwrap_or("").split('/').collect();
            let declares = |deeper| top.workspaces.iter().any(|declared| reaches(declared, &names, deeper));
            if name.starts_with('.') && !declares(0) {
                continue;
            }
            // Most directories have none, and a look is much cheaper than resolving the path.
            let is_lacking =
                *kind == Kind::Directory && machine.view(world).node(&inner.join("package.json")).kind.is_none();
            let member = if is_lacking { None } else { read(machine, world, inner.clone()) };
            if *kind == Kind::Directory && (declares(1) || (member.is_none() && names.len() < USUAL_DEPTH)) {
                pending.push_back(inner.clone());
            }
            let has_ended = member.as_ref().is_some_and(&is_last) && declares(0);
            members.extend(member);
            if has_ended {
                return members;
            }
        }
    }
    members
}

/// Whether the pattern `declared` can match a directory at least `deeper` levels below the one of these `names`.
fn reaches(declared: &str, names: &[&str], deeper: usize) -> bool {
    let wanted: Vec<&str> = declared.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let fixed = wanted.iter().take_while(|name| **name != "**").count();
    let fits = |(wanted, name): (&&str, &&str)| pattern::matches(&pattern::braces_as_groups(wanted), name);
    let is_hidden_below = names.iter().skip(fixed).any(|name| name.starts_with('.'));
    wanted[..fixed].iter().zip(names).all(fits)
        && !is_hidden_below
        && (fixed < wanted.len() || names.len() + deeper <= fixed)
}

fn read(machine: &mut Machine<'_>, world: &mut World, directory: AbsPath) -> Option<Manifest> {
    let mut read =
        |name: &str| machine.script_up_to(world, &Arg::new(directory.join(name).as_str()), limits::SEARCHED_BYTES);
    let frame = read("package.json")?.frame;
    // Bun takes comments and trailing commas, and where the line writes the file, a number in it may be a hole.
    let leniently =
        || jsonc_parser::parse_to_serde_value(&frame.text.replace(text::is_hole, "0"), &Default::default()).ok();
    let fields: Value = serde_json::from_str(&frame.text).ok().or_else(leniently).unwrap_or_default();
    let (name, scripts, workspaces) = (&fields["name"], &fields["scripts"], &fields["workspaces"]);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let declared = workspaces.get("packages").unwrap_or(workspaces).as_array().into_iter().flatten().filter_map(text);
    let of_pnpm = read("pnpm-workspace.yaml").map(|script| listed_in(&script.frame.text));
    Some(Manifest {
        files: frame.files(),
        scripts: scripts
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, line)| Some((name.clone(), text(line)?)))
            .collect(),
        name: text(name).unwrap_or_default(),
        workspaces: declared.chain(of_pnpm.into_iter().flatten()).collect(),
        directory,
    })
}

/// Every word of a YAML file that may be a pattern. One too many only makes the search wider.
fn listed_in(yaml: &str) -> Vec<String> {
    let words = yaml.split(|c: char| c.is_whitespace() || "'\"[]".contains(c));
    let items =
        yaml.lines().filter_map(|line| line.trim().strip_prefix("- ")).map(|item| item.trim_matches(['\'', '"']));
    let patterns = words.filter(|word| word.contains(['/', '*'])).chain(items.filter(|item| text::is_name(item)));
    patterns.map(|word| word.trim_matches(',').to_owned()).collect()
}
