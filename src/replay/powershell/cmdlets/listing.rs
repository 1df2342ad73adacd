//! Finding files.

use super::Run::Gives;
use super::{Cmdlet, cmdlet};
use crate::replay::machine::{Listed, Succeeds, Walk};
use crate::replay::powershell::binding::Bound;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::paths::{Named, Reading, filter_pattern, wildcard};
use crate::replay::powershell::state::State;
use crate::replay::powershell::{Ended, Evaluated, PowerShell};
use crate::replay::programs::Arg;
use crate::system::path::{basename, dirname, normalized};
use crate::system::{Follow, Kind};
use crate::value::pattern::{self, Case, Pattern};
use crate::value::{Unknown, text};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Get-ChildItem", "gci dir ls!",
           "Path# Filter# LiteralPath,PSPath,LP= Recurse,s Include= Exclude= Depth= Force Name File,af Directory,ad Hidden,ah,h \
            ReadOnly,ar System,as Attributes= FollowSymlink", Gives(children)),
    cmdlet("Get-Item", "gi", "Path# LiteralPath,PSPath,LP= Force Filter= Include= Exclude= Stream=", Gives(items)),
    cmdlet("Resolve-Path", "rvpa", "Path# LiteralPath,PSPath,LP= Relative RelativeBasePath= Force", Gives(resolve)),
    cmdlet("Convert-Path", "cvpa", "Path# LiteralPath,PSPath,LP= Force", Gives(resolve)),
    cmdlet("Test-Path", "", "Path# LiteralPath,PSPath,LP= PathType,Type= IsValid Filter= Include= Exclude= OlderThan= NewerThan=", Gives(test)),
];

/// `-Filter`, `-Include` and `-Exclude`.
pub(super) struct Selecting {
    filters: Vec<Pattern>,
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl Selecting {
    pub fn of(shell: &PowerShell<'_, '_>, bound: &Bound) -> Self {
        let given = |name: &str| shell.texts_of(bound, name).into_iter().filter(|written| !written.is_empty());
        let pattern = |written: String| Pattern::new(&wildcard(&written), Case::Folded);
        Self {
            filters: given("Filter").map(|written| filter_pattern(&written)).collect(),
            included: given("Include").map(pattern).collect(),
            // One that isn't known may match nothing.
            excluded: given("Exclude").filter(|written| text::is_known(written)).map(pattern).collect(),
        }
    }

    pub fn is_given(&self) -> bool {
        [&self.filters, &self.included, &self.excluded].iter().any(|patterns| !patterns.is_empty())
    }

    /// Whether PowerShell itself matches the names. It then follows links.
    fn is_beyond_filter(&self) -> bool {
        !self.included.is_empty() || !self.excluded.is_empty()
    }

    pub fn spares(&self, name: &str) -> bool {
        self.excluded.iter().any(|pattern| pattern.matches(name))
    }

    pub fn takes(&self, name: &str) -> bool {
        let is_included = self.included.is_empty() || self.included.iter().any(|pattern| pattern.matches(name));
        !text::is_known(name)
            || (is_included && self.filters.iter().all(|filter| filter.matches(name)) && !self.spares(name))
    }

    /// All but some names count as all.
    fn is_indiscriminate(&self) -> bool {
        self.filters.iter().chain(&self.included).all(Pattern::is_indiscriminate)
    }
}

fn environment(shell: &mut PowerShell<'_, '_>, state: &mut State, names: &str) -> Vec<Object> {
    let entry = |name: Object, value: Object| Object::table([("Name", name.clone()), ("Key", name), ("Value", value)]);
    if !names.is_empty() && !pattern::is_wild(names) {
        return vec![entry(names.into(), shell.read_environment(state, names))];
    }
    let wanted = Pattern::new(if names.is_empty() { "*" } else { names }, Case::Folded);
    let secrets = shell
        .machine
        .secret_variables(&state.world, Listed::Environment)
        .into_iter()
        .filter(|(name, _)| wanted.matches(name));
    let others = shell.hole(Unknown::Varying("the environment".into()));
    secrets.map(|(name, value)| entry(Object::Text(name), Object::Text(value))).chain([others]).collect()
}

/// The objects for what isn't a file, and the files.
fn apart(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> (Vec<Object>, Vec<(Arg, Reading)>) {
    let (mut objects, mut files) = (Vec::new(), Vec::new());
    for (named, reading) in shell.given_paths(state, bound) {
        match named {
            Named::File(file) => files.push((file, reading)),
            Named::Environment(names) => objects.extend(environment(shell, state, &names)),
            Named::Registry(key) => objects.push(Object::from(format!("Registry::{key}")).perhaps()),
            Named::Other => objects.push(Object::from("Variable:").perhaps()),
        }
    }
    (objects, files)
}

fn children(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let (mut objects, mut files) = apart(shell, state, bound);
    // An empty path is the current location.
    if objects.is_empty() && files.is_empty() && bound.input.is_none() {
        files.push((Arg::new("."), Reading::Literal));
    }
    if bound.is_unneeded {
        files.clear();
    }
    for (file, reading) in files {
        let top = normalized(shell.machine.absolute(&mut state.world, &file.text));
        for (path, kind) in children_of(shell, state, bound, file, reading) {
            let path = normalized(shell.machine.absolute(&mut state.world, &path));
            let name =
                || path.strip_prefix(&top).and_then(|rest| rest.strip_prefix('/')).unwrap_or(basename(&path)).into();
            objects.push(if shell.may_have(bound, "Name") { name() } else { Object::item(path, kind) });
        }
    }
    if ["Hidden", "ReadOnly", "System", "Attributes"].iter().any(|name| bound.get(name).is_some()) {
        objects = shell.some_of(state, &objects);
    }
    Ok(objects)
}

fn children_of(
    shell: &mut PowerShell<'_, '_>,
    state: &mut State,
    bound: &Bound,
    file: Arg,
    reading: Reading,
) -> Vec<(String, Option<Kind>)> {
    let mut selecting = Selecting::of(shell, bound);
    let recurses = shell.may_have(bound, "Recurse") || bound.get("Depth").is_some();
    let is_wild = reading == Reading::WithWildcards && pattern::is_wild(&wildcard(basename(&file.text)));
    // Windows PowerShell ignores these with a literal path.
    if bound.get("LiteralPath").is_some() && shell.is_windows() {
        (selecting.included, selecting.excluded) = (Vec::new(), Vec::new());
    }
    let (only_files, only_folders) = (shell.switch_of(bound, "File"), shell.switch_of(bound, "Directory"));
    let is_of_kind = |kind| (if kind == Kind::Directory { only_files } else { only_folders }) != Succeeds::Yes;
    let has_selection = selecting.is_given();
    let (mut found, mut folders, mut is_any_folder) = (Vec::new(), Vec::new(), false);
    for matched in shell.matches(state, file.clone(), reading, bound) {
        let node = shell.machine.kind_at(&mut state.world, &matched.text, Follow::Last).map(|node| node.kind);
        // An unknown part at its end stands for the entries themselves.
        let is_summary = matches!(shell.machine.holes.within(&matched.text).last(), Some((_, Unknown::Below(_))));
        let may_be_folder = match node {
            Some(None) => state.world.overlay.unsettled,
            Some(Some(kind)) => kind == Kind::Directory,
            None => !is_summary,
        };
        let is_taken =
            node != Some(None) && node.flatten().is_none_or(is_of_kind) && selecting.takes(basename(&matched.text));
        found.extend((is_taken && (is_wild || !may_be_folder)).then(|| (matched.text.clone(), node.flatten())));
        is_any_folder |= may_be_folder && node != Some(None);
        folders.extend((may_be_folder && (!is_wild || has_selection)).then_some(matched.text));
    }
    let mut list = |shell: &mut PowerShell<'_, '_>, state: &mut State, folder: &str, selecting: &Selecting| {
        let walk = Walk {
            depth: if recurses { shell.count_of(bound, "Depth").unwrap_or(usize::MAX) } else { 0 },
            hidden: ["Force", "Hidden", "Attributes"].iter().any(|name| shell.may_have(bound, name)),
            enters_links: selecting.is_beyond_filter() || bound.get("FollowSymlink").is_some(),
            keeps: &|name, kind| is_of_kind(kind) && selecting.takes(name),
            is_indiscriminate: selecting.is_indiscriminate() && only_folders != Succeeds::Yes,
        };
        found.extend(shell.machine.list_below(&mut state.world, folder, &walk));
    };
    folders.iter().for_each(|folder| list(shell, state, folder, &selecting));
    // With `-Recurse`, a last name that is no folder is looked for at any depth.
    if recurses && reading == Reading::WithWildcards && (is_wild || !is_any_folder) {
        let last = Pattern::new(&wildcard(basename(&file.text)), Case::Folded);
        if selecting.included.is_empty() {
            selecting.included.push(last)
        } else {
            selecting.filters.push(last)
        }
        for folder in shell.matches(state, file.with(dirname(&file.text)), reading, bound) {
            list(shell, state, &folder.text, &selecting);
        }
    }
    found.sort();
    found.dedup();
    found
}

fn items(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    refuse_empty(shell, bound)?;
    let ((mut objects, files), selecting) = (apart(shell, state, bound), Selecting::of(shell, bound));
    for (file, reading) in files {
        for matched in shell
            .matches(state, file, reading, bound)
            .into_iter()
            .filter(|matched| selecting.takes(basename(&matched.text)))
        {
            let node = shell.machine.kind_at(&mut state.world, &matched.text, Follow::NotLast);
            let item = shell.item_at(state, matched.text);
            match node.map(|node| node.kind) {
                Some(None) if !state.world.overlay.unsettled => {}
                Some(None) => objects.push(item.perhaps()),
                _ => objects.push(item),
            }
        }
    }
    Ok(objects)
}

/// A parameter that is mandatory can't be empty.
pub(super) fn refuse_empty(shell: &PowerShell<'_, '_>, bound: &Bound) -> Evaluated<()> {
    let path = bound.path();
    if path.is_some_and(|path| shell.text(path).is_empty()) { Err(Ended::Failed) } else { Ok(()) }
}

fn resolve(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let found = items(shell, state, bound)?;
    let as_text = |item: &Object| Object::from(shell.shown(std::slice::from_ref(item)).trim_end_matches('\n'));
    Ok(found.iter().map(|item| if item.is_choice() { as_text(item).perhaps() } else { as_text(item) }).collect())
}

fn test(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let kind = shell.text_of(bound, "PathType").and_then(|kind| match kind.to_lowercase().chars().next()? {
        'c' => Some(Kind::Directory),
        'l' => Some(Kind::File),
        _ => None,
    });
    if let Some(path) = bound.path() {
        shell.tested(state, path);
    }
    let is_simple = bound
        .all()
        .all(|(name, _)| !["IsValid", "Filter", "Include", "Exclude", "OlderThan", "NewerThan"].contains(&name));
    let mut answers = Vec::new();
    for (named, reading) in shell.given_paths(state, bound) {
        answers.push(match named {
            Named::File(file) if is_simple => {
                let matched = shell.matches(state, file, reading, bound);
                matched.iter().map(|file| shell.exists(state, &file.text, kind)).fold(Succeeds::No, Succeeds::or)
            }
            _ => Succeeds::Maybe,
        });
    }
    Ok(if answers.is_empty() {
        vec![Object::Flag(false)]
    } else {
        answers.into_iter().map(|holds| shell.flag(holds)).collect()
    })
}
